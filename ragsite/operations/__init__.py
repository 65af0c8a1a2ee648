"""Commands, the demo, process supervision, backups and `doctor`. It serves no HTTP."""
