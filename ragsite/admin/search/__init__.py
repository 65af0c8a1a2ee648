"""One search over everything in the console."""
