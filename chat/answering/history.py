from chat import access
from chat.models import Conversation, Turn
from chat.models.answers import COURTESY
from knowledge.retrieval.followups import Message
from ragsite.accounts.identity import Reader

MOST_TURNS = 6


def history_of(conversation: Conversation, reader: Reader, before: Turn | None = None) -> list[Message]:
    """The latest questions, each with its answer if the reader could still be given that answer today."""
    standing = conversation.turns.filter(is_replaced=False).exclude(answers__writer=COURTESY)
    turns = list((standing.filter(pk__lt=before.pk) if before else standing).order_by("-pk")[:MOST_TURNS])
    usable = access.answers_fit_for_prompts(reader).filter(turn__in=turns).order_by("created_at")
    answers = dict(usable.values_list("turn", "text"))
    history = []
    for turn in reversed(turns):
        history.append(Message("user", turn.question))
        if turn.pk in answers:
            history.append(Message("assistant", answers[turn.pk]))
    return history
