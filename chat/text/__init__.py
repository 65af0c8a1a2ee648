"""Drafts, Markdown and plain values. Nothing here needs the database."""
