"""Suggested questions: made from documents, tried in the background, and chosen for a reader."""
