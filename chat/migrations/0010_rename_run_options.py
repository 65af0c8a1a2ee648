"""Gives the options of stored evaluation runs their new names, and drops the two that are constants now."""

from typing import Any

from django.db import migrations

RENAMED = {
    "read_closely": "cascade_candidates",
    "rewrite_with_model": "query_rewriting",
    "mend_wording": "query_expansion",
    "deep_by_itself": "query_decomposition",
    "mind_language": "language_weighting",
    "follow_names": "title_mentions",
    "collapse_repeats": "deduplication",
    "follow_run_ons": "context_expansion",
    "strictly_on_point": "relevance_check",
}
DROPPED = ("deep_steps", "deep_seconds")


def rename_options(apps: Any, schema_editor: Any) -> None:
    for run in apps.get_model("chat", "EvalRun").objects.only("options").iterator():
        run.options = {RENAMED.get(name, name): value for name, value in run.options.items() if name not in DROPPED}
        run.save(update_fields=["options"])


class Migration(migrations.Migration):
    dependencies = [("chat", "0009_finish_purges")]

    operations = [migrations.RunPython(rename_options, migrations.RunPython.noop)]
