require ["vnd.dovecot.filter", "fileinto", "mailbox"];

# If the filter cannot even run, the message keeps whatever headers its sender
# wrote, so they count only after a success.
if filter "score" {
  if header :is "X-Sluice-Label" "spam" {
    fileinto :create "Junk";
    stop;
  }
}
