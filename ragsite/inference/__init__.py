"""Fetching, converting and running models, here or on a model server. It has no tables."""
