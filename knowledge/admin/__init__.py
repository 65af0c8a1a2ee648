from knowledge.admin import collections, decisions, documents, sources, spaces

__all__ = ["collections", "decisions", "documents", "sources", "spaces"]
