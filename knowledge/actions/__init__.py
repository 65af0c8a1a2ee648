"""Every write to documents and collections: one plain function each."""
