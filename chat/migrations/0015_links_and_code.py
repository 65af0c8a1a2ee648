import re
from typing import Any

from django.db import migrations, models

_ADDRESS = re.compile(r"""https?://[^\s<>"]*[^\s<>".,;:!?)\]]""")


def note_links(apps: Any, schema_editor: Any) -> None:
    """Keep the links that were live: those whose address stands in one of the answer's passages or quotes."""
    answers = apps.get_model("chat", "Answer").objects.filter(text__contains="://").only("text")
    for answer in answers.iterator():
        texts = [
            *answer.sources.values_list("chunk__text", flat=True),
            *answer.citations.values_list("quote", flat=True),
        ]
        links = sorted(address for address in set(_ADDRESS.findall("\n".join(texts))) if address in answer.text)
        answer.citations.filter(is_closest=False).update(links=links)


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0014_case_stance"),
    ]

    operations = [
        migrations.AddField(
            model_name="citation",
            name="links",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="citation",
            name="code_blocks",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="verifiedanswer",
            name="markdown",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="verifiedanswer",
            name="stance",
            field=models.CharField(blank=True, choices=[("yes", "Yes"), ("no", "No")], max_length=3),
        ),
        migrations.RunPython(note_links, migrations.RunPython.noop),
    ]
