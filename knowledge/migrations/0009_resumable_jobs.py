"""What lets a job resume, and lets the sweep find work that has lost its job."""

import django.db.models.deletion
import pgvector.django.halfvec
from django.db import migrations, models

# The extractions whose contexts were neither written nor given up on.
MARK_AWAITING_CONTEXT = """
UPDATE knowledge_extraction AS extraction SET awaits_context = true
FROM knowledge_document AS document JOIN knowledge_collection AS collection ON collection.id = document.collection_id
WHERE document.live_extraction_id = extraction.id AND collection.writes_context
  AND EXISTS (SELECT FROM knowledge_chunk WHERE extraction_id = extraction.id AND situation = '')
  AND strpos(array_to_string(extraction.warnings, ' '), 'Some passages have no written context.') = 0
"""


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0008_translatable_labels"),
    ]

    operations = [
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "extraction",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="knowledge.extraction",
                    ),
                ),
                ("parsed", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("sha256", models.CharField(max_length=64)),
                ("purged_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True, db_default="")),
            ],
        ),
        migrations.CreateModel(
            name="PendingVector",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(max_length=64)),
                ("vector", pgvector.django.halfvec.HalfVectorField()),
            ],
        ),
        migrations.CreateModel(
            name="StalledJob",
            fields=[
                ("job_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("deaths", models.PositiveSmallIntegerField(default=0)),
            ],
        ),
        migrations.AddField(
            model_name="embeddingspace",
            name="retry_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="embeddingspace",
            name="waiting_for",
            field=models.TextField(blank=True, db_default="", default="", editable=False),
        ),
        migrations.AddField(
            model_name="extraction",
            name="awaits_context",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="extraction",
            name="retry_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="extraction",
            name="waiting_for",
            field=models.TextField(blank=True, db_default="", default="", editable=False),
        ),
        migrations.AddIndex(
            model_name="extraction",
            index=models.Index(
                condition=models.Q(("awaits_context", True)), fields=["id"], name="extraction_awaits_context"
            ),
        ),
        migrations.AddField(
            model_name="pendingvector",
            name="extraction",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="knowledge.extraction"
            ),
        ),
        migrations.AddField(
            model_name="pendingvector",
            name="space",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="knowledge.embeddingspace"
            ),
        ),
        migrations.RunSQL([MARK_AWAITING_CONTEXT], migrations.RunSQL.noop),
    ]
