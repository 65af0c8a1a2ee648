"""Works out what stored answers, verdicts, verified answers and evaluation cases depend on."""

from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import Count

from knowledge.text.terms import terms_of

TURNS_IN_HISTORY = 6

FROM_PASSAGES = """
INSERT INTO chat_answerdependency (answer_id, extraction_id)
SELECT DISTINCT answer_id, extraction_id FROM chat_answersource JOIN knowledge_chunk c ON c.id = chunk_id;

INSERT INTO chat_verdictdependency (verdict_id, extraction_id)
SELECT DISTINCT verdict_id, extraction_id FROM chat_verdict_evidence
JOIN chat_evidence e ON e.id = evidence_id JOIN knowledge_chunk c ON c.id = chunk_id;

INSERT INTO chat_verifieddependency (verified_id, extraction_id)
SELECT DISTINCT verifiedanswer_id, extraction_id FROM chat_verifiedanswer_evidence
JOIN chat_evidence e ON e.id = evidence_id JOIN knowledge_chunk c ON c.id = chunk_id;

INSERT INTO chat_casedependency (case_id, extraction_id)
SELECT DISTINCT evalcase_id, extraction_id FROM chat_evalcase_reviewed_evidence
JOIN chat_evidence e ON e.id = evidence_id JOIN knowledge_chunk c ON c.id = chunk_id;
"""
LINK_LABELS = """
INSERT INTO chat_evalresult_labelled_from (evalresult_id, document_id)
SELECT r.id, written_from_id FROM chat_evalresult r JOIN chat_evalcase c ON c.id = r.case_id
WHERE written_from_id IS NOT NULL
UNION
SELECT r.id, v.document_id FROM chat_evalresult r JOIN chat_casedependency d USING (case_id)
JOIN knowledge_extraction e ON e.id = d.extraction_id JOIN knowledge_documentversion v ON v.id = e.version_id
"""
CHUNKS_WITH_TERMS = """
SELECT c.extraction_id, v.document_id,
       ARRAY(SELECT unnest(tsvector_to_array(c.terms)) INTERSECT SELECT unnest(%(terms)s::text[]))
FROM knowledge_chunk c JOIN knowledge_extraction e ON e.id = c.extraction_id
JOIN knowledge_documentversion v ON v.id = e.version_id
WHERE e.created_at <= %(before)s AND tsvector_to_array(c.terms) && %(terms)s::text[]
"""


def trace_histories(apps: Any, schema_editor: Any) -> None:
    """An answer inherits from those that may have been in its history."""
    Answer, AnswerDependency = apps.get_model("chat", "Answer"), apps.get_model("chat", "AnswerDependency")
    conversations = apps.get_model("chat", "Conversation").objects.alias(length=Count("turns")).filter(length__gt=1)
    for conversation in conversations.values_list("pk", flat=True).iterator():
        answers = Answer.objects.filter(turn__conversation=conversation).exclude(writer="courtesy")
        own = defaultdict(set)
        for answer, extraction in AnswerDependency.objects.filter(answer__in=answers).values_list(
            "answer", "extraction"
        ):
            own[answer].add(extraction)
        earlier, rows = list[Any](), []
        for answer in answers.select_related("turn").order_by("turn"):
            inherited = {
                pk for each in history_of(answer, earlier) if each.outcome == "answered" for pk in own[each.pk]
            }
            rows += [AnswerDependency(answer=answer, extraction_id=pk) for pk in inherited - own[answer.pk]]
            own[answer.pk] |= inherited
            earlier.append(answer)
        AnswerDependency.objects.bulk_create(rows, batch_size=5000)


def history_of(answer: Any, earlier: list[Any]) -> list[Any]:
    """When a turn was replaced is not stored, so any earlier turn may have been in a replaced turn's history."""
    if answer.writer == "verified":
        return []
    if answer.turn.is_replaced:
        return earlier
    return [each for each in earlier if not each.turn.is_replaced][-TURNS_IN_HISTORY:]


def trace_corrections(apps: Any, schema_editor: Any) -> None:
    """A correction inherits from the one before it. One without ticks depends on what its reviewer was shown."""
    Chunk, VerdictDependency = apps.get_model("knowledge", "Chunk"), apps.get_model("chat", "VerdictDependency")
    for verdict in apps.get_model("chat", "Verdict").objects.exclude(correction="").order_by("pk").iterator():
        answer, ticked = verdict.review.answer, _dependencies(verdict)
        earlier = verdict.review.verdicts.filter(pk__lt=verdict.pk)
        earlier = earlier.exclude(correction="").order_by("-pk")[:1] if ticked else earlier
        shown = {pk for each in earlier for pk in _dependencies(each)}
        if not ticked:
            runners_up = Chunk.objects.filter(pk__in=[place[0] for place in answer.runners_up])
            shown |= set(runners_up.values_list("extraction", flat=True))
            shown |= _likely_found(schema_editor, verdict, _dependencies(answer))
        VerdictDependency.objects.bulk_create(
            VerdictDependency(verdict=verdict, extraction_id=pk) for pk in shown - ticked
        )


def _likely_found(schema_editor: Any, verdict: Any, known: set[int]) -> set[int]:
    """A reviewer's searches were not stored, so they are inferred from the words that the answer's sources lack.

    Returns the extractions of a document that alone holds such a word, and those whose passage holds the most.
    """
    chunks = _chunks_with(schema_editor, verdict.correction, verdict.created_at)
    explained = {term for extraction, _, terms in chunks if extraction in known for term in terms}
    chunks = [(extraction, document, set(terms) - explained) for extraction, document, terms in chunks]
    holders = defaultdict(set)
    for _, document, terms in chunks:
        for term in terms:
            holders[term].add(document)
    most = max([2, *(len(terms) for _, _, terms in chunks)])
    return {
        extraction
        for extraction, _, terms in chunks
        if len(terms) == most or any(len(holders[term]) == 1 for term in terms)
    }


def trace_copies(apps: Any, schema_editor: Any) -> None:
    """A verified answer or a case also depends on what lay behind its verdict, where it uses words from there."""
    Verdict = apps.get_model("chat", "Verdict")
    for verified in apps.get_model("chat", "VerifiedAnswer").objects.exclude(verdict=None).iterator():
        _add_borrowed(schema_editor, verified, f"{verified.question} {verified.text}", verified.verdict)
    for case in apps.get_model("chat", "EvalCase").objects.filter(eval_set__name="From reviews").iterator():
        for verdict in Verdict.objects.filter(review__answer__turn__query=case.question):
            _add_borrowed(schema_editor, case, " ".join([case.question, *case.answers]), verdict)


def _add_borrowed(schema_editor: Any, row: Any, text: str, verdict: Any) -> None:
    declared = _dependencies(row)
    behind = (_dependencies(verdict) | _dependencies(verdict.review.answer)) - declared
    chunks = _chunks_with(schema_editor, text, verdict.created_at) if behind else []
    explained = {term for extraction, _, terms in chunks if extraction in declared for term in terms}
    for pk in {extraction for extraction, _, terms in chunks if extraction in behind and set(terms) - explained}:
        row.dependencies.create(extraction_id=pk)


def _chunks_with(schema_editor: Any, text: str, before: Any) -> list[Any]:
    """Return (extraction, document, the text's terms that it holds) for each chunk that holds any."""
    with schema_editor.connection.cursor() as cursor:
        cursor.execute(CHUNKS_WITH_TERMS, {"terms": list(set(terms_of(text))), "before": before})
        return list(cursor.fetchall())


def _dependencies(row: Any) -> set[int]:
    return set(row.dependencies.values_list("extraction", flat=True))


class Migration(migrations.Migration):
    dependencies = [("chat", "0007_dependencies")]

    operations = [
        migrations.RunSQL(FROM_PASSAGES, migrations.RunSQL.noop),
        migrations.RunPython(trace_histories, migrations.RunPython.noop),
        migrations.RunPython(trace_corrections, migrations.RunPython.noop),
        migrations.RunPython(trace_copies, migrations.RunPython.noop),
        migrations.RunSQL(LINK_LABELS, migrations.RunSQL.noop),
    ]
