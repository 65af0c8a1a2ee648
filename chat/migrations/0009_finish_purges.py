"""Erases what earlier purges left in the chat, and retires verified answers that were judged wrong."""

import re
from importlib import import_module
from typing import Any
from uuid import UUID

from django.db import migrations
from django.db.models import Min, Q

from chat.text.markdown import as_plain_text
from knowledge.text.terms import terms_of

history_of = import_module("chat.migrations.0008_trace_dependencies").history_of

TERMS_HELD = """
SELECT DISTINCT term FROM knowledge_chunk, unnest(tsvector_to_array(terms)) term
WHERE tsvector_to_array(terms) && %(terms)s::text[] AND term = ANY(%(terms)s)
"""


def finish_purges(apps: Any, schema_editor: Any) -> None:
    Answer, Turn = apps.get_model("chat", "Answer"), apps.get_model("chat", "Turn")
    # The notice may be in any language, but only a purge takes an answer's events away.
    purged = Answer.objects.filter(text="", event_count__gt=0, events=None).exclude(notice="")
    purged.update(is_erased=True)
    notices = dict(purged.values_list("turn__conversation", "notice"))
    for conversation, notice in notices.items():
        answers = Answer.objects.filter(turn__conversation=conversation)
        answers.filter(pk__in=_following_erased(apps, answers)).update(is_erased=True, notice=notice)
    erased = Answer.objects.filter(is_erased=True)
    _erase_copies(apps, schema_editor, erased)
    erased.filter(status="running").update(status="interrupted")
    erased.update(text="", step="", searches=[], checks=[], runners_up=[], withheld=0, outcome="")
    Turn.objects.filter(answers__in=erased).update(query="")
    for name in ("AnswerDependency", "AnswerEvent", "AnswerSource", "Feedback", "Notice", "Review"):
        apps.get_model("chat", name).objects.filter(answer__in=erased).delete()
    _erase_unticked_corrections(apps)
    apps.get_model("chat", "Evidence").objects.filter(verdicts=None, verified_answers=None, cases=None).delete()


def _following_erased(apps: Any, answers: Any) -> set[UUID]:
    """Return the answers whose history held an erased one before the purge, or held one of these."""
    earlier, purged_at, following = list[Any](), {}, set[UUID]()
    for answer in answers.exclude(writer="courtesy").select_related("turn").order_by("turn"):
        if answer.is_erased:
            purged_at[answer.pk] = _time_of_purge(apps, answer)
        for each in history_of(answer, earlier):
            was_shown = each.is_erased and answer.created_at <= (purged_at[each.pk] or answer.created_at)
            if not answer.is_erased and (was_shown or (each.pk in following and each.outcome == "answered")):
                following.add(answer.pk)
        earlier.append(answer)
    return following


def _time_of_purge(apps: Any, answer: Any) -> Any:
    """Return when the first of the answer's documents was purged, or None if the audit log does not say."""
    events = apps.get_model("accounts", "AuditEvent").objects
    answered = (
        events.filter(action="answered", subject=str(answer.pk), at__gte=answer.created_at).order_by("at").first()
    )
    documents = [each["id"] for each in answered.details["documents"]] if answered else []
    return events.filter(action="purged", details__id__in=documents).aggregate(at=Min("at"))["at"]


def _erase_copies(apps: Any, schema_editor: Any, erased: Any) -> None:
    """Erase the verified answers and cases made from erased answers, if they hold a word that no document holds."""
    queries = erased.values("turn__query")
    verified = apps.get_model("chat", "VerifiedAnswer").objects
    for each in verified.filter(Q(verdict__review__answer__in=erased) | Q(verdict=None)):
        is_from_erased = each.verdict_id or _lost_its_verdict_to_a_purge(apps, each)
        if is_from_erased and _has_orphaned_term(schema_editor, f"{each.question} {each.text}"):
            each.delete()
    for case in apps.get_model("chat", "EvalCase").objects.filter(eval_set__name="From reviews", question__in=queries):
        if _has_orphaned_term(schema_editor, " ".join([case.question, *case.answers])):
            case.results.all().delete()
            case.delete()


def _lost_its_verdict_to_a_purge(apps: Any, verified: Any) -> bool:
    since = apps.get_model("accounts", "AuditEvent").objects.filter(at__gte=verified.created_at)
    return bool(since.filter(action="purged").exists()) and not since.filter(action="conversations_deleted").exists()


def _has_orphaned_term(schema_editor: Any, text: str) -> bool:
    terms = set(terms_of(text))
    with schema_editor.connection.cursor() as cursor:
        cursor.execute(TERMS_HELD, {"terms": list(terms)})
        return bool(terms - {term for (term,) in cursor.fetchall()})


def _erase_unticked_corrections(apps: Any) -> None:
    """Erase those written beside a runner-up that has been purged since."""
    chunks, events = apps.get_model("knowledge", "Chunk").objects, apps.get_model("accounts", "AuditEvent").objects
    for verdict in apps.get_model("chat", "Verdict").objects.filter(evidence=None).exclude(correction=""):
        shown = {place[0] for place in verdict.review.answer.runners_up}
        is_missing_one = chunks.filter(pk__in=shown).count() < len(shown)
        if is_missing_one and events.filter(action="purged", at__gte=verdict.created_at).exists():
            verdict.delete()
            apps.get_model("chat", "Review").objects.filter(pk=verdict.review_id, verdicts=None).update(is_open=True)


def erase_untraceable_steps(apps: Any, schema_editor: Any) -> None:
    """An answer that ended before its sources were stored does not say what its searches repeat."""
    answers = apps.get_model("chat", "Answer").objects.filter(sources=None).exclude(searches=[])
    apps.get_model("chat", "AnswerEvent").objects.filter(answer__in=answers, kind="step").update(data={"step": ""})
    answers.update(searches=[], step="")


def retire_those_judged_wrong(apps: Any, schema_editor: Any) -> None:
    verified = apps.get_model("chat", "VerifiedAnswer").objects
    for review in apps.get_model("chat", "Review").objects.filter(answer__writer="verified"):
        if (verdict := review.verdicts.order_by("pk").last()) and verdict.result != "right":
            served = as_plain_text(re.sub(r"(\s*\[\d+\])+$", "", review.answer.text))
            verified.filter(text=served, created_at__lte=verdict.created_at).update(is_retired=True)


class Migration(migrations.Migration):
    dependencies = [("chat", "0008_trace_dependencies"), ("accounts", "0005_translatable_labels")]

    operations = [
        migrations.RunPython(finish_purges, migrations.RunPython.noop),
        migrations.RunPython(erase_untraceable_steps, migrations.RunPython.noop),
        migrations.RunPython(retire_those_judged_wrong, migrations.RunPython.noop),
    ]
