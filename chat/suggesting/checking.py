"""Tries one candidate question with a user's rights, and queues the next while that user lacks suggestions."""

import logging
from collections import Counter

from django.db import InterfaceError, OperationalError

from chat import access
from chat.actions.suggestions import has_checks_left, queue_check, save_suggestion
from chat.answering.request import AnswerRequest
from chat.models import Answer, Suggestion
from chat.suggesting.candidates import Candidate, candidates_of
from chat.suggesting.dry_run import Outcome, dry_run
from knowledge.actions.reading import INGEST_TASK
from ragsite.accounts.models import User
from ragsite.errors import SetupError, Unavailable
from ragsite.jobs import open_jobs

logger = logging.getLogger(__name__)

Kind = Suggestion.Kind
WANTED = dict.fromkeys(Kind, 1) | {Kind.FACT: 3}  # For one user.
TRIES_EACH = 4  # For each that is wanted. Then the kind is given up until some of those checks lapse.
LOAD_POLL_S = 30
MIN_CONFIDENCE = 0.7


def check_next_suggestion(user_id: int) -> None:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user is None or not has_checks_left():
        return
    if open_jobs(INGEST_TASK).exists():
        queue_check(user, LOAD_POLL_S)
        return
    if (chosen := _next_candidate(user)) is None:
        return
    kind, candidate = chosen
    suggestion = Suggestion(extraction_id=candidate.extraction_id, kind=kind, offset=candidate.start, is_answered=False)
    dependencies = {candidate.other_id or candidate.extraction_id}
    try:
        if (question := candidate.question()) and _answers(outcome := dry_run(AnswerRequest(user, question)), *chosen):
            suggestion.question, suggestion.is_answered = question, True
            dependencies.update(outcome.dependencies)
    except (Unavailable, SetupError, OperationalError, InterfaceError) as error:
        logger.warning("A suggested question could not be checked: %s", error)  # The next visit tries again.
        return
    except Exception:
        logger.exception("The check of a suggested question failed")  # Stored as failed, or it would block the others.
    save_suggestion(suggestion, dependencies)
    queue_check(user)


def _next_candidate(user: User) -> tuple[Kind, Candidate] | None:
    """Return an untried candidate of the least tried kind that the user lacks."""
    rows = list(access.suggestions_within(user).values_list("kind", "is_answered"))
    tries, answered = Counter(kind for kind, _ in rows), Counter(kind for kind, is_answered in rows if is_answered)
    lacking = [kind for kind in Kind if answered[kind] < WANTED[kind] and tries[kind] < TRIES_EACH * WANTED[kind]]
    for kind in sorted(lacking, key=lambda kind: tries[kind]):
        # Also those that this user cannot be shown, since a candidate is tried once for the whole site.
        tried = set(Suggestion.objects.filter(kind=kind).values_list("extraction", "offset"))
        for candidate in candidates_of(kind, user):
            if (candidate.extraction_id, candidate.start) not in tried:
                return kind, candidate
    return None


def _answers(outcome: Outcome, kind: Kind, candidate: Candidate) -> bool:
    """Return whether the answer is of the kind meant, comes with no caveat, and cites what the question came from."""
    draft = outcome.draft
    is_sure = not (draft.is_unsure or draft.withheld or draft.is_cut_off) and all(c.is_confirmed for c in draft.checks)
    is_likely = draft.confidence is None or draft.confidence >= MIN_CONFIDENCE
    # A long procedure's notice tells how to go through it. A plain question may be answered with steps.
    is_plain = not draft.notice or (kind == Kind.STEPS and draft.confidence is None)
    is_of_kind = draft.kind == kind or (kind == Kind.FACT and draft.kind == Answer.Kind.STEPS)
    cites_origin = any(
        extraction == candidate.extraction_id
        and (not candidate.end or (start < candidate.end and candidate.start < end))
        for extraction, start, end in outcome.cited
    )
    cites_other = candidate.other_id is None or any(each[0] == candidate.other_id for each in outcome.cited)
    return bool(draft.text) and is_sure and is_likely and is_plain and is_of_kind and cites_origin and cites_other
