"""Every document and source has an origin by now, and a narrowing is a list of readers."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0011_fill_origins_and_decisions"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="document",
            name="allowed_groups",
        ),
        migrations.RemoveField(
            model_name="document",
            name="allowed_users",
        ),
        migrations.RemoveField(
            model_name="document",
            name="restricted",
        ),
        migrations.AlterField(
            model_name="document",
            name="origin",
            field=models.ForeignKey(
                editable=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="documents",
                to="knowledge.origin",
            ),
        ),
        migrations.AlterField(
            model_name="document",
            name="origin_path",
            field=models.CharField(editable=False, max_length=500),
        ),
        migrations.AlterField(
            model_name="source",
            name="origin",
            field=models.OneToOneField(
                editable=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="source",
                to="knowledge.origin",
            ),
        ),
        # The planner has no statistics for the new columns, and autovacuum would wait until the rows change.
        migrations.RunSQL(
            "ANALYZE knowledge_collection, knowledge_document, knowledge_documentversion, knowledge_extraction",
            migrations.RunSQL.noop,
        ),
    ]
