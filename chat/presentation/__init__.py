"""Answers as they are shown and exported."""
