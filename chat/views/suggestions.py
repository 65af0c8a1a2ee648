"""Suggested first questions, made from the headings of documents that the reader may read."""

import random
from collections import Counter
from dataclasses import dataclass

from django.utils import timezone
from django.utils.translation import gettext

from knowledge.access import searchable_documents
from knowledge.models import Chunk
from ragsite.accounts.models import User

MAX_SUGGESTIONS = 4
NEWEST_DOCUMENTS = 60
FIRST_CHUNKS = 12
MAX_QUESTION_CHARS = 90


@dataclass(frozen=True)
class Suggestion:
    question: str
    title: str


def suggestions_for(user: User) -> list[Suggestion]:
    """Return questions spread over several documents, the same all day. Headings that are questions come first."""
    newest = searchable_documents(user).order_by("-updated_at").values("live_extraction")[:NEWEST_DOCUMENTS]
    chunks = Chunk.objects.filter(extraction__in=newest, position__lt=FIRST_CHUNKS, term_count__gte=15)
    rows = list(chunks.order_by("pk").values_list("extraction__title", "headings"))
    random.Random(f"{user.pk} {timezone.localdate()}").shuffle(rows)
    topics = [(title, headings[-1] if headings else title) for title, headings in rows]
    taken, turns = Counter[str](), dict[str, tuple[int, str]]()
    for title, topic in sorted(topics, key=lambda each: -_topic_score(*each)):
        question = topic if topic.endswith("?") else _question_about(topic, title)
        if len(question) <= MAX_QUESTION_CHARS and question not in turns:
            taken[title] += 1
            turns[question] = taken[title], title
    in_turn = sorted(turns, key=lambda question: turns[question][0])
    return [Suggestion(question, turns[question][1]) for question in in_turn[:MAX_SUGGESTIONS]]


def _topic_score(title: str, topic: str) -> int:
    """Score a heading as a suggestion. A short question, such as "Any questions?", needs its context and ranks last."""
    words = len(topic.split())
    return (2 if words > 5 else -1) if topic.endswith("?") else int(topic != title and 1 < words < 6)


def _question_about(topic: str, title: str) -> str:
    if topic == title:
        return gettext("What should I know about “%s”?") % title
    return gettext("What should I know about “%(topic)s” in %(title)s?") % {"topic": topic.rstrip(":."), "title": title}
