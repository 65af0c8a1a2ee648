"""Reads that several pages and actions share. Nothing here writes."""
