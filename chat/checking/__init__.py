"""Checks of an answer and its sources: groundedness, conflicts between sources, and prompt injection."""
