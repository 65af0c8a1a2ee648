from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import migrations, models

from chat.text.questions import question_key, question_terms


def recompute_forms(apps: Any, schema_editor: Any) -> None:
    """Keys now keep signs and symbols, and no longer depend on contractions or on how a number is spelled."""
    answers = apps.get_model("chat", "VerifiedAnswer").objects
    for pk, question in answers.values_list("pk", "question"):
        answers.filter(pk=pk).update(key=question_key(question), terms=question_terms(question))


class Migration(migrations.Migration):
    dependencies = [("chat", "0015_links_and_code")]

    operations = [
        migrations.AddField("verifiedanswer", "terms", ArrayField(models.TextField(), default=list)),
        migrations.RunPython(recompute_forms, migrations.RunPython.noop),
    ]
