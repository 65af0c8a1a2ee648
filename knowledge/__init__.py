"""What the company knows: documents, who may read them, and search."""
