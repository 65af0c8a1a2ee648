"""Tells a conversation's owner which of its turns a link does not show to everyone, and why."""

from dataclasses import dataclass
from enum import IntEnum

from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext

from chat import access
from chat.models import Answer, AnswerDependency, Conversation
from knowledge.access import citable_documents
from knowledge.models import Document, DocumentVersion, Extraction
from ragsite.accounts.identity import Reader


class Withheld(IntEnum):
    """From whom a turn is withheld."""

    SOME = 1
    EMPLOYEES = 2
    ALL = 3


@dataclass(frozen=True)
class Limit:
    question: str  # The first that it applies to. It applies to all later ones too.
    reason: str


def limits_of(owner: Reader, conversation: Conversation) -> list[Limit]:
    """Return each point from which the link, or one made now, shows the conversation to fewer people."""
    answers = access.shared_answers(conversation, conversation.shared_at or timezone.now())
    turns = list(answers.order_by("turn").values_list("turn", "turn__question"))
    # A replaced turn is not shown, but the next question may repeat its answer.
    causes = [
        (next(((pk, question) for pk, question in turns if pk >= turn), None), withheld, reason)
        for turn, withheld, reason in _causes(owner, conversation)
    ]
    limits, reached = [], 0
    for (_, question), withheld, reason in sorted(
        ((turn, withheld, reason) for turn, withheld, reason in causes if turn), key=lambda each: (each[0], -each[1])
    ):
        if withheld > reached:
            limits.append(Limit(question, reason))
            reached = withheld
    return limits


def is_behind(conversation: Conversation) -> bool:
    """Return whether sharing again would add turns to the link."""
    now = access.shared_answers(conversation, timezone.now())
    return conversation.shared_at is not None and now.filter(finished_at__gt=conversation.shared_at).exists()


def _causes(owner: Reader, conversation: Conversation) -> list[tuple[int, Withheld, str]]:
    document = "extraction__version__document"
    dependencies = access.sharing_dependencies(conversation).annotate(
        is_citable=Exists(citable_documents(owner).filter(pk=OuterRef(document))),
        is_live=Exists(Extraction.objects.filter(version=OuterRef("extraction__version"), live_for__isnull=False)),
        is_mirrored=Exists(Document.source_readers.through.objects.filter(document=OuterRef(document))),
        had_fewer_readers=Exists(
            DocumentVersion.former_readers.through.objects.filter(documentversion=OuterRef("extraction__version"))
        ),
    )
    loaded = dependencies.select_related("answer", f"{document}__collection").order_by("pk")
    erased = Answer.objects.filter(turn__conversation=conversation, is_erased=True).values_list("turn", flat=True)
    purged = gettext("nobody sees it, because an answer drew on a document that was purged.")
    return [(turn, Withheld.ALL, purged) for turn in erased] + [
        (each.answer.turn_id, *cause)
        for each in loaded.defer(*Extraction.bulky_fields("extraction"))
        if (cause := _cause_in(each, each.is_citable, each.is_live, each.is_mirrored or each.had_fewer_readers))
    ]


def _cause_in(
    dependency: AnswerDependency, is_citable: bool, is_live: bool, has_lists: bool
) -> tuple[Withheld, str] | None:
    version, title = dependency.extraction.version, dependency.extraction.title
    document = version.document
    if document.collection.owner_id:
        return Withheld.ALL, gettext("nobody sees it, because an answer drew on your attachment.")
    if not is_citable:
        return Withheld.SOME, gettext("only those see it who may read a document that you no longer can.")
    if document.withdrawn_at or version.withdrawn_at:
        return Withheld.ALL, gettext("nobody sees it, because “{title}” has been withdrawn.").format(title=title)
    if dependency.is_hidden_content:
        reason = gettext("nobody sees it, because an answer repeats hidden content of “{title}”.")
        return Withheld.ALL, reason.format(title=title)
    if version.replaced_at and not (is_live or document.collection.open_history):
        reason = gettext("only admins and its managers see it, because “{title}” has a new version.")
        return Withheld.EMPLOYEES, reason.format(title=title)
    if has_lists or document.narrowed_to_id or not document.collection.everyone:
        return Withheld.SOME, gettext("only those who may read “{title}” see it.").format(title=title)
    return None
