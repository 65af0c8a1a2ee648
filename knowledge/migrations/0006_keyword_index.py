"""The worker fills the index within minutes. Until then, search reads the chunks themselves."""

import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0005_model_servers"),
    ]

    operations = [
        migrations.CreateModel(
            name="Segment",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("size", models.PositiveIntegerField()),
                ("directory", models.BinaryField()),
                (
                    "outdated",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, size=None
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Postings",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "segment", "term", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "segment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="postings",
                        to="knowledge.segment",
                    ),
                ),
                ("term", models.TextField(db_collation="C")),
                ("data", models.BinaryField()),
            ],
        ),
        # Decompressing would cost each search more than it saves.
        migrations.RunSQL(
            "ALTER TABLE knowledge_postings ALTER COLUMN data SET STORAGE EXTERNAL", migrations.RunSQL.noop
        ),
        migrations.RemoveIndex(
            model_name="chunk",
            name="chunk_terms",
        ),
        migrations.AddField(
            model_name="extraction",
            name="segment",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="extractions",
                to="knowledge.segment",
            ),
        ),
        migrations.AddIndex(
            model_name="extraction",
            index=models.Index(
                condition=models.Q(("chunk_count__gt", 0), ("segment", None)), fields=["id"], name="extraction_is_loose"
            ),
        ),
    ]
