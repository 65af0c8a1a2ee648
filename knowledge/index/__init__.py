"""BM25 and vector storage, and first-stage search."""
