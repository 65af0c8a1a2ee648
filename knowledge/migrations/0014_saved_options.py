"""Keeps live only the options that an admin can still set. Earlier rows stay as they are, as history."""

from typing import Any

from django.db import migrations

KEPT = ("helpfulness", "check_sentences", "strict", "vector_weight", "reranked", "hyde", "whole_collection")


def drop_other_options(apps: Any, schema_editor: Any) -> None:
    rows = apps.get_model("knowledge", "SavedOptions").objects
    if (live := rows.order_by("pk").last()) and live.options.keys() - set(KEPT):
        rows.create(options={name: value for name, value in live.options.items() if name in KEPT})


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0013_generated_context")]

    operations = [
        migrations.RenameModel("Tuning", "SavedOptions"),
        migrations.RunPython(drop_other_options, migrations.RunPython.noop),
    ]
