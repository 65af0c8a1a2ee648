"""What keeps a collection from being deleted, and what to do about each thing."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext, ngettext

from knowledge.admin.locations import Location
from knowledge.models import Collection, Document
from knowledge.queries.folders import totals_of


@dataclass(frozen=True)
class Obstacle:
    text: str
    link: str = ""
    url: str = ""
    actions_url: str = ""  # Of the list whose actions can move or purge it.


def obstacles_to_deleting(collection: Collection) -> Iterator[Obstacle]:
    totals = totals_of(collection.documents.filter(purged_at=None))
    if count := totals.with_withdrawn:
        text = ngettext("It holds {count:,} document.", "It holds {count:,} documents.", count).format(count=count)
        if totals.withdrawn:
            text += " " + gettext("Withdrawn documents count too, since old citations open them.")
        url = Location(collection).url
        yield Obstacle(text, gettext("Show them"), url, actions_url=url)
    elif collection.documents.exists():
        yield Obstacle(gettext("Its purged documents are still being erased. Try again in a moment."))
    # Sources, and the question sets of the app above this one.
    for relation in Collection._meta.related_objects:
        model = relation.related_model
        if relation.on_delete is models.PROTECT and model is not Document and isinstance(model, type):
            options = model._meta
            for row in model._default_manager.filter(**{relation.field.name: collection}):
                text = gettext("The {kind} “{name}” uses it.").format(kind=options.verbose_name, name=row)
                url = reverse(f"admin:{options.app_label}_{options.model_name}_change", args=[row.pk])
                yield Obstacle(text, gettext("Change or delete it"), url)
