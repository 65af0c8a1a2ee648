"""Leaves one vector index. The worker makes the new codes from the stored vectors; until then, search is exact."""

from typing import Any

import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


def drop_hnsw_indexes(apps: Any, schema_editor: Any) -> None:
    for pk in apps.get_model("knowledge", "EmbeddingSpace").objects.values_list("pk", flat=True):
        schema_editor.execute(f"DROP INDEX IF EXISTS embedding_hnsw_{pk:d}")


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0015_defaults_in_python"),
    ]

    operations = [
        migrations.CreateModel(
            name="BinaryCodes",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "segment", "space", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("centroid", django.contrib.postgres.fields.ArrayField(base_field=models.FloatField(), size=None)),
                ("norms", models.BinaryField()),
                ("signs", models.BinaryField()),
                (
                    "segment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="codes",
                        to="knowledge.segment",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="knowledge.embeddingspace",
                    ),
                ),
            ],
        ),
        migrations.DeleteModel(name="Sketch"),
        migrations.RunPython(drop_hnsw_indexes, migrations.RunPython.noop),
    ]
