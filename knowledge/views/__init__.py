"""The source viewer and downloads."""
