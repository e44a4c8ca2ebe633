require ["vnd.dovecot.pipe", "copy"];

pipe :copy :try "correct" ["spam"];
