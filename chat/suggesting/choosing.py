"""Chooses the suggested questions that a user is shown."""

import random
from collections import Counter

from django.utils import timezone

from chat import access
from chat.models import Suggestion
from knowledge.models import Extraction
from ragsite.accounts.models import User

MAX_SUGGESTIONS = 4


def suggestions_for(user: User) -> list[Suggestion]:
    """Return a plain question and then others, of as many kinds and documents as there are; the same all day."""
    answered = access.suggestions_within(user).filter(is_answered=True).select_related("extraction").order_by("pk")
    left = list({each.question: each for each in answered.defer(*Extraction.bulky_fields("extraction"))}.values())
    random.Random(f"{user.pk} {timezone.localdate()}").shuffle(left)
    chosen = list[Suggestion]()
    while left and len(chosen) < MAX_SUGGESTIONS:
        kinds, documents = Counter(each.kind for each in chosen), Counter(each.extraction_id for each in chosen)
        ranks = [(kinds[each.kind], documents[each.extraction_id], each.kind != Suggestion.Kind.FACT) for each in left]
        chosen.append(left.pop(ranks.index(min(ranks))))
    return chosen
