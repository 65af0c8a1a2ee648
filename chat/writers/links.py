"""Remove addresses that the sources lack from a model's text, since one could exfiltrate what the model has read."""

import re

from django.utils.translation import gettext_lazy

REMOVED = gettext_lazy("(link removed)")
_ADDRESS = re.compile(
    r"""(?:\b[a-z][a-z0-9+.-]{1,15}://|\bwww\.|\bmailto:)[^\s<>"\])]*[^\s<>"\]).,;:!?*`]
    | (?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+
    | (?<![\w@.-])(?:[a-z0-9-]{1,63}\.){1,8}(?:com|net|org|info|io|co|gov|edu|example)\b
      (?:[/?][^\s<>"\])]*[^\s<>"\]).,;:!?*`])?""",
    re.I | re.VERBOSE,
)
_LINK = re.compile(r"(?P<image>!?)\[(?P<label>[^\]\n]*)\]\(\s*<?(?P<target>[^)\s>]*)[^)\n]*\)")
_UNFINISHED = re.compile(r"(?<=\])\([^)\n]*\Z|(?<!\S)\S*(?::/|@|\w\.[a-z]|mailto:)\S*\Z")


def without_unknown_links(text: str, sources: str, is_complete: bool = True) -> str:
    known = {_bare(address) for address in _ADDRESS.findall(sources)}
    hosts = {re.split("[/?]", each.rpartition("@")[2])[0] for each in known}

    def link(found: re.Match[str]) -> str:
        if found["label"].isdecimal():  # A marker.
            return f"[{found['label']}]"
        return found[0] if not found["image"] and _bare(found["target"]) in known else found["label"]

    def address(found: re.Match[str]) -> str:
        return found[0] if _bare(found[0]) in known | hosts else str(REMOVED)

    text = text if is_complete else _UNFINISHED.sub("", text)
    return _ADDRESS.sub(address, _LINK.sub(link, text))


def _bare(address: str) -> str:
    return re.sub(r"^(?:https?://|mailto:)?(?:www\.)?", "", address.casefold()).rstrip("/")
