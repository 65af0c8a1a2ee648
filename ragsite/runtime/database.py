"""Connections outside Django's request cycle."""

from typing import Any

from django.db import connection


def release_connection() -> None:
    """Hand this thread's connection back to the pool, ahead of a long wait."""
    if not connection.in_atomic_block:
        connection.close()


def direct_connection_parameters() -> dict[str, Any]:
    """For a psycopg connection of one's own, which LISTEN and session locks need."""
    parameters = connection.get_connection_params()
    return {key: value for key, value in parameters.items() if key not in {"cursor_factory", "context"}}
