from django.db import connection, transaction

FILLED_BY_MIGRATING = {"django_migrations", "django_content_type", "auth_permission"}


def empty_database():
    """Django's flush truncates every table and makes the permissions anew, which takes longer than most tests."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")  # No foreign key or trigger objects.
        tables = set(connection.introspection.table_names(cursor)) - FILLED_BY_MIGRATING
        cursor.execute("; ".join(f"DELETE FROM {table}" for table in sorted(tables)))


def tables_holding(word):
    with connection.cursor() as cursor:
        return {
            table
            for table in connection.introspection.table_names(cursor)
            if cursor.execute(f"SELECT 1 FROM {table} t WHERE t::text ILIKE %s", [f"%{word}%"]).fetchone()
        }
