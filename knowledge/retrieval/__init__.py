"""question → vector and keyword search under the reader's rights → fuse → rerank."""
