from typing import Any
from uuid import UUID

from django import template

from chat import access
from chat.actions.referrals import may_be_referred
from chat.models import Answer, Referral

register = template.Library()


@register.simple_tag(takes_context=True)
def referral_of(context: template.Context, answer: Answer) -> dict[str, Any]:
    """Return whether the answer's question can be sent to an owner, and its referral. Only for the asker's eyes."""
    if not may_be_referred(answer):
        return {}
    # The outermost frame lasts for the whole page, so a conversation's referrals are loaded once.
    loaded: dict[Any, Any] = context.render_context.dicts[0]
    if (key := (__name__, answer.turn.conversation_id)) not in loaded:
        loaded[key] = _referrals_in(answer.turn.conversation_id)
    referral, is_readable = loaded[key].get(answer.pk, (None, False))
    return {"may_send": referral is None, "referral": referral if is_readable else None}


def _referrals_in(conversation_id: UUID) -> dict[UUID, tuple[Referral, bool]]:
    """Return each answer's referral, and whether the asker may still read it."""
    sent = Referral.objects.filter(answer__turn__conversation=conversation_id)
    rows = list(sent.select_related("collection", "closed_by", "answer__turn__conversation__owner"))
    asker = rows[0].answer.turn.conversation.owner if rows else None
    readable = set((access.own_referrals(asker) & sent).values_list("pk", flat=True)) if asker else set()
    return {each.answer_id: (each, each.pk in readable) for each in rows}
