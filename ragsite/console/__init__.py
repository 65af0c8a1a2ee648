"""The command line, the running of processes, and what ties the apps into one site."""
