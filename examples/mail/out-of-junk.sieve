require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment"];

# Deleting junk is no sign that it was wanted.
if not environment :is "imap.mailbox" ["Junk", "Trash", "Deleted Items", "Deleted Messages"] {
  pipe :copy :try "correct" ["ham"];
}
