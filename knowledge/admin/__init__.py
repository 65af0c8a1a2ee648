from knowledge.admin import collections, documents, sources, spaces

__all__ = ["collections", "documents", "sources", "spaces"]
