"""The ways to answer a request."""
