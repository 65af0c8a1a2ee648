from collections import defaultdict
from collections.abc import Iterable

from django import template

from chat.models import Citation, Notice
from chat.queries.staleness import with_staleness

register = template.Library()


@register.filter
def with_titles(notices: Iterable[Notice]) -> list[tuple[Notice, list[str]]]:
    """Pair each notice with the titles of the cited documents that it is about. The caller has checked the rights."""
    notices, titles = list(notices), defaultdict(list)
    citations = with_staleness(
        Citation.objects.filter(answer__in=[each.answer_id for each in notices], is_closest=False)
    )
    for answer, kind, title in citations.values_list("answer", "staleness", "source__chunk__extraction__title"):
        titles[answer, kind].append(title)
    return [(each, sorted(set(titles[each.answer_id, each.kind]))) for each in notices]
