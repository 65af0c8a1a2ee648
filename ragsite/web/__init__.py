"""The ASGI application: middleware, the API root and health checks."""
