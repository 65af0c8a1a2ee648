"""Puts each tab's label in its panel, since a row of labels above all the panels would not say which is which."""

from xml.etree.ElementTree import Element

from knowledge.parsing.html.tree import empty

MAX_LABEL_LENGTH = 100


def label_panels(root: Element) -> None:
    """Call it after styling, when a label no longer holds what is hidden."""
    elements = list(root.iter())
    panels = [each for each in elements if each.get("role") == "tabpanel"]
    by_id = {each.get("id"): each for each in panels if each.get("id")}
    by_label = {each.get("aria-labelledby"): each for each in panels if each.get("aria-labelledby")}
    for tab in (each for each in elements if each.get("role") == "tab"):
        target = tab.get("aria-controls") or tab.get("data-bs-target") or tab.get("href") or ""
        panel = by_id.get(target.removeprefix("#"), by_label.get(tab.get("id")))
        if panel is not None and 0 < len(text := "".join(tab.itertext()).strip()) <= MAX_LABEL_LENGTH:
            label = Element("p")
            label.text, label.tail, panel.text = f"{text.removesuffix(':')}:", panel.text, None
            panel.insert(0, label)
            empty(tab)
