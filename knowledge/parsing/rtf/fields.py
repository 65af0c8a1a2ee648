"""What the tick boxes and drop-down lists of a form show."""

from knowledge.parsing.inline import TICKED, UNTICKED
from knowledge.parsing.rtf.groups import Group

UNSET = 25  # As a form field's result, it stands for the default.


def form_value(name: str, form: Group) -> str | None:
    """Return the state of a tick box or a drop-down list, or None for any other field."""
    words = {word: number for group in (form, *form.groups) for word, number in group.words.items()}
    choice = words.get("ffdefres", 0) if words.get("ffres", UNSET) == UNSET else words["ffres"]
    if name == "FORMCHECKBOX":
        return TICKED if choice else UNTICKED
    if name == "FORMDROPDOWN":
        return dict(enumerate(entry.text for entry in form.find_all("ffl"))).get(choice)
    return None
