"""Asking by REST, by OpenAI's protocol and by MCP."""
