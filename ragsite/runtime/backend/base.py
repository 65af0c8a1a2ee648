"""Django's PostgreSQL backend, made to start the embedded server and to outlive a restart."""

from collections.abc import Iterable
from typing import Any

import psycopg
from django.conf import settings
from django.db.backends.postgresql import base, client
from psycopg_pool import ConnectionPool

from ragsite.runtime.postgres import embedded_postgres


def _join_embedded_server() -> None:
    if settings.EMBEDDED_DATABASE:
        embedded_postgres(settings.DATA_DIR).join()


class DatabaseClient(client.DatabaseClient):
    def runshell(self, parameters: Iterable[str]) -> None:
        _join_embedded_server()
        super().runshell(parameters)


class DatabaseWrapper(base.DatabaseWrapper):
    client_class = DatabaseClient

    def get_connection_params(self) -> dict[str, Any]:
        _join_embedded_server()
        return super().get_connection_params()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        if pool := self.pool:
            try:
                ConnectionPool.check_connection(connection)
            except psycopg.OperationalError:
                # After a restart they are all dead. The pool's own check would find that out one
                # connection at a time, with a growing pause between them.
                pool.putconn(connection)
                pool.check()
                return super().get_new_connection(conn_params)
        return connection
