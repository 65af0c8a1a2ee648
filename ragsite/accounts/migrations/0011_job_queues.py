"""Move the jobs of the single queue, `default`, which no worker serves any more, to the queues of their tasks."""

import json

from django.db import migrations

QUEUES = {
    "knowledge.ingest": "ingestion",
    "knowledge.sync_source": "syncing",
    "knowledge.fill_space": "models",
    "chat.advance_run": "models",
    "chat.generate_case": "models",
    "chat.purge_document": "purges",
    # One task, which a migration of `knowledge` renames, before or after this one.
    "chat.situate": "models",
    "knowledge.contextualize": "models",
}
MOVE_JOBS = """
    UPDATE procrastinate_jobs SET queue_name = coalesce(%s::jsonb ->> task_name, 'upkeep') WHERE queue_name = 'default'
"""


class Migration(migrations.Migration):
    dependencies = [("accounts", "0010_user_verbose_name"), ("procrastinate", "0001_initial")]

    operations = [migrations.RunSQL([(MOVE_JOBS, [json.dumps(QUEUES)])], migrations.RunSQL.noop)]
