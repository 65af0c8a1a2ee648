from knowledge.admin import collections, decisions, documents, embedding_models, sources

__all__ = ["collections", "decisions", "documents", "embedding_models", "sources"]
