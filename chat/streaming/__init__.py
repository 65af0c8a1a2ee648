"""An answer's events, by websocket and by server-sent events."""
