"""The REST routes for collections, documents, sources and groups."""
