from knowledge.models.documents import Collection, Document, DocumentVersion
from knowledge.models.index import Chunk, Embedding, EmbeddingSpace, Extraction, Status
from knowledge.models.sources import Source, SourceItem

__all__ = [
    "Chunk",
    "Collection",
    "Document",
    "DocumentVersion",
    "Embedding",
    "EmbeddingSpace",
    "Extraction",
    "Source",
    "SourceItem",
    "Status",
]
