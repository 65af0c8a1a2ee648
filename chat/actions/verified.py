"""Publishing and retiring verified answers."""

import re

from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.text import slugify
from django.utils.translation import gettext

from chat import access
from chat.models import Answer, Evidence, VerifiedAnswer, VerifiedDependency
from chat.models.answers import VERIFIED
from chat.queries.reference_answers import reference_answer_for
from chat.text.markdown import escape
from chat.text.questions import question_key, question_terms
from knowledge.access import searchable_documents
from knowledge.actions.uploads import upload_file
from knowledge.models import Chunk, Collection, Document, Extraction, Status
from ragsite.accounts.identity import OPERATOR, Reader, user_of
from ragsite.errors import NotFound, UserError
from ragsite.jobs import enqueue
from ragsite.text import clean, clean_line

VERIFY_TASK = "chat.verify_owner_answer"
OWNER_ANSWERS_FOLDER = "Verified answers"
MAX_OWNER_QUESTION_CHARS = 200  # It becomes a document's title.
MAX_OWNER_ANSWER_CHARS = 4000


@transaction.atomic
def publish_verified_answer(reader: Reader, verdict_id: int, question: str) -> VerifiedAnswer:
    reference, question = reference_answer_for(reader, access.get_verdict(reader, verdict_id)), clean_line(question)
    if not re.search(r"\w", question):
        raise UserError(gettext("The question is empty."))
    if not (reference.text and reference.evidence):
        message = gettext("A verified answer needs its text and its sources: give a correction, and tick a passage.")
        raise UserError(message)
    verified = VerifiedAnswer.objects.create(
        question=question,
        key=question_key(question),
        terms=question_terms(question),
        text=reference.text,
        markdown=reference.markdown,
        stance=reference.stance,
        verdict=reference.verdict,
        published_by=user_of(reader),
    )
    verified.evidence.set(reference.evidence)
    VerifiedDependency.objects.bulk_create(
        VerifiedDependency(verified=verified, extraction_id=pk) for pk in reference.dependencies_with(question)
    )
    everything = Chunk.objects.filter(extraction__live_for__in=searchable_documents(OPERATOR))
    if not verified_answers_within(reader, everything).filter(pk=verified.pk).exists():
        message = gettext(
            "A passage that it draws on has changed or been withdrawn; tick one from the current version."
        )
        raise UserError(message)
    earlier = access.readable_verified_answers(reader).filter(key=verified.key).exclude(pk=verified.pk)
    earlier.update(is_retired=True)
    return verified


@transaction.atomic
def publish_owner_answer(owner: Reader, collection: Collection, question: str, text: str) -> Document:
    """Store an owner's answer as a document of the collection, and queue the job that makes it a verified answer.

    As a document it has the collection's readers, can be cited, and is withdrawn and purged like any other.
    """
    question, lines = clean_line(question), list(filter(None, map(clean_line, clean(text).split("\n"))))
    if not re.search(r"\w", question):
        raise UserError(gettext("The question is empty."))
    if len(question) > MAX_OWNER_QUESTION_CHARS:
        message = gettext("A published question may have at most {limit} characters.")
        raise UserError(message.format(limit=MAX_OWNER_QUESTION_CHARS))
    if not re.search(r"\w", "".join(lines)):
        raise UserError(gettext("The answer is empty."))
    if sum(map(len, lines)) > MAX_OWNER_ANSWER_CHARS:
        raise UserError(
            gettext("The answer may have at most {limit:,} characters.").format(limit=MAX_OWNER_ANSWER_CHARS)
        )
    # The same question gets the same path, so a new answer to it is the next version.
    path = f"{OWNER_ANSWERS_FOLDER}/{slugify(question, allow_unicode=True)[:60]}-{question_key(question)[:8]}.md"
    markdown = "\n\n".join([f"# {escape(question)}", *map(escape, lines)])
    document = upload_file(owner, collection, path, ContentFile(f"{markdown}\n".encode())).document
    enqueue(VERIFY_TASK, delay_s=2, version_id=document.versions.latest("number").pk)
    return document


@transaction.atomic
def verify_owner_answer(version_id: int) -> None:
    """Make a version that `publish_owner_answer` stored a verified answer, once it has been read. Idempotent."""
    readings = Extraction.objects.filter(version=version_id).select_related("version")
    extraction = readings.select_for_update(of=["self"], no_key=True).order_by("pk").last()
    if extraction and extraction.status in Extraction.PENDING:
        enqueue(VERIFY_TASK, delay_s=5, version_id=version_id)
    if not extraction or extraction.status != Status.READY:
        return
    question, _, text = extraction.text.partition("\n")
    text, serving = text.strip(), VerifiedAnswer.objects.filter(is_retired=False)
    start = extraction.text.index(text, len(question))
    chunk = extraction.chunks.filter(end__gt=start).order_by("position").first()
    if not (text and chunk) or serving.filter(verdict=None, dependencies__extraction__version=version_id).exists():
        return
    verified = VerifiedAnswer.objects.create(
        question=question,
        key=question_key(question),
        terms=question_terms(question),
        text=text,
        published_by_id=extraction.version.uploaded_by_id,
    )
    verified.evidence.create(chunk=chunk, start=start, end=start + len(text), quote=text)
    VerifiedDependency.objects.create(verified=verified, extraction=extraction)


def retire_verified_answer(reader: Reader, verified_id: int) -> None:
    access.require_reviewer(reader)
    if not access.readable_verified_answers(reader).filter(pk=verified_id).update(is_retired=True):
        raise NotFound(gettext("There is no such verified answer."))


def verified_answers_behind(reader: Reader, answer: Answer) -> QuerySet[VerifiedAnswer]:
    """Return the unretired verified answers that were served as this answer, or published from a verdict on it."""
    unretired = access.readable_verified_answers(reader).filter(is_retired=False)
    related = Q(verdict__in=access.readable_verdicts(reader).filter(review=answer.pk))
    if answer.writer == VERIFIED:
        for served in VerifiedAnswer.objects.filter(evidence__chunk__in=answer.sources.values("chunk")).distinct():
            if re.fullmatch(rf"{re.escape(served.served_text)}(\s*\[\d+\])+", answer.text):
                # The same text may have been published for other wordings of the question.
                related |= Q(text=served.text, evidence__in=served.evidence.all())
    return unretired.filter(pk__in=VerifiedAnswer.objects.filter(related).values("pk"))


def verified_answers_within(reader: Reader, chunks: QuerySet[Chunk]) -> QuerySet[VerifiedAnswer]:
    """Return the servable verified answers whose evidence lies wholly in the versions of these chunks."""
    same_version = chunks.filter(extraction__version=OuterRef("chunk__extraction__version"))
    outside = Evidence.objects.filter(~Exists(same_version), verified_answers=OuterRef("pk"))
    return access.servable_verified_answers(reader).filter(~Exists(outside))
