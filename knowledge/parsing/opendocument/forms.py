"""What form controls and Word's form fields show."""

from typing import Any

from knowledge.parsing.elements import attributes, name_of
from knowledge.parsing.inline import TICKED, UNTICKED
from knowledge.parsing.opendocument.package import integer


def control_text(control: Any) -> str:
    stated = attributes(control)
    match name_of(control):
        case "checkbox" | "radio":
            # LibreOffice leaves out the current state when it is "off", whatever the default.
            is_on = stated.get("current-state") == "checked" or stated.get("current-selected") == "true"
            return f"{TICKED if is_on else UNTICKED} {stated.get('label', '')}"
        case "listbox":
            options = map(attributes, control.iterfind("{*}option"))
            return ", ".join(each.get("label", "") for each in options if each.get("current-selected") == "true")
        case "fixed-text" | "frame":
            return stated.get("label", "")
        case "text" | "textarea" | "formatted-text" | "number" | "date" | "time" | "combobox":
            paragraphs = " ".join("".join(each.itertext()) for each in control.iterfind("{*}p"))
            return "" if "echo-char" in stated else stated.get("current-value") or paragraphs or stated.get("value", "")
    return ""


def fieldmark_text(fieldmark: Any) -> str:
    kind = attributes(fieldmark).get("type", "")
    parameters = [(each.get("name"), each.get("value", "")) for each in map(attributes, fieldmark)]
    if kind.endswith("FORMCHECKBOX"):
        return TICKED if dict(parameters).get("Checkbox_Checked") == "true" else UNTICKED
    entries = dict(enumerate(value for name, value in parameters if name == "Dropdown_ListEntry"))
    return entries.get(integer(dict(parameters).get("Dropdown_Selected"), 0), "")
