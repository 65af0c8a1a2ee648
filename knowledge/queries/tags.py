from django.db.models import CharField, Func, QuerySet

from knowledge.models import Document


def tags_of(documents: QuerySet[Document]) -> list[str]:
    tagged = documents.annotate(tag=Func("tags", function="unnest", output_field=CharField()))
    return sorted(map(str, tagged.values_list("tag", flat=True).distinct()))
