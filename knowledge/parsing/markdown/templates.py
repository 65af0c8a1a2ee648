"""Replaces the Liquid tags and Hugo shortcodes of site generators with what they print."""

import html
import re
from dataclasses import dataclass, field

from knowledge.parsing.markdown.callouts import callout_opening

_MARKUP = re.compile(
    r"""(?=[{`~])(?:
      \{%-?\s*raw\s*-?%\}(?P<raw>.*?)(?:\{%-?\s*endraw\s*-?%\}|\Z)
    | \{%-?\s*comment\s*-?%\}.*?(?:(?P<comment_end>\{%-?\s*endcomment\s*-?%\})|\Z)
    | \{(?:%-?|\{[<%])\s*highlight\ +"?(?P<language>[\w+-]+)[^{}]*\}\}?(?P<listing>.*?)
      (?:\{(?:%-?\s*end|\{[<%]\s*/\s*)highlight[^{}]*\}\}?|\Z)
    | (?P<code>(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n.*?(?:^[ \t>]*+(?P=fence)|\Z)
      | (?P<ticks>`{1,3}+)[^\n]{1,500}?(?P=ticks) | ~+ | `+)
    | \{\{[<%](?P<shortcode>[^{}]{0,1000}?)[>%]\}\}
    | \{%-?(?P<tag>(?:[^%{]|%(?!\})|\{(?!%)){0,1000}?)-?%\}
    | \{\{-?(?P<variable>[^{}\n]{1,300}?)-?\}\}
    )""",
    re.S | re.M | re.VERBOSE,
)
_RAW_TAG = re.compile(r"^[ \t]*\{%-?\s*(?:end)?raw\s*-?%\}\n|\{%-?\s*(?:end)?raw\s*-?%\}", re.M)
_END_TAG = re.compile(r"\{%-?\s*end_?([\w-]+)|\{\{[<%]\s*/\s*([\w-]+)")
_ARGUMENT = re.compile(r"""(?:([\w-]+)\s*[=:]\s*(?=["'])|([\w-]+)=)?(?:"([^"]*)"|'([^']*)'|([^\s,"']+))""")
_BEFORE_ADDRESS = re.compile(r"""(?:\]\(|\]: |(?:href|src)=["'])\s?(?:\{\{[^{}]*\}\})?/?\Z""")
_SITE_ROOT = re.compile(r"[\w.]*base_?url|site\.(?:github\.)?(?:url|root)", re.I)
_FILTERED_ADDRESS = re.compile(r"""["']([^"']*)["']\s*\|\s*(?:(?:relative_|absolute_|asset_)?url|prepend)\b.*""")
_PICTURE = re.compile(r"[^\n]+\.(?:png|jpe?g|gif|svg|webp)", re.I)
_CALLOUTS = {"alert", "admonition", "callout", "hint", "notice", "note", "tip", "info", "details", "expand", "tab"}
_CALLOUTS |= {"warning", "caution", "danger", "important", "pageinfo"}
_KINDS = _CALLOUTS | {"error", "success", "primary", "secondary"}
_LINKS = {"link", "post_url", "ref", "relref"}
_SILENT = {"if", "elsif", "elif", "unless", "case", "when", "for", "assign", "set", "capture", "cycle"}


@dataclass
class Template:
    source: str
    # Front matter is what makes a generator treat a file as a template. Without it, braces may be the author's own.
    front_matter: dict[str, str] | None
    includes: dict[str, None] = field(default_factory=dict)
    _paired: set[str] = field(default_factory=set)

    def render(self) -> str:
        if "{%" not in self.source and "{{" not in self.source:
            return self.source
        self._paired = {liquid or hugo for liquid, hugo in _END_TAG.findall(self.source)}
        return _MARKUP.sub(self._printed, self.source)

    def _printed(self, match: re.Match[str]) -> str:
        if match["code"]:
            code = match[0] if self.front_matter is None else _RAW_TAG.sub("", match[0])
            return code.replace("{{</*", "{{<").replace("*/>}}", ">}}")
        if match["raw"] is not None:
            return match["raw"]
        before = self.source[max(match.start() - 100, 0) : match.start()].rpartition("\n")[2]
        if match["language"]:
            listing = _RAW_TAG.sub("", match["listing"]).strip("\n").rstrip()
            return f"`{listing}`" if before.strip() else f"~~~~~{match['language']}\n{listing}\n{before}~~~~~"
        if match["variable"]:
            printed = self._variable(match["variable"].strip(), before)
        elif tag := match["tag"] or match["shortcode"]:
            printed = self._tag(tag.strip(), before, is_liquid=bool(match["tag"]))
        else:
            printed = "" if match["comment_end"] else None
        return match[0] if printed is None else printed

    def _variable(self, expression: str, before: str) -> str | None:
        if address := _FILTERED_ADDRESS.fullmatch(expression):
            return _address(address[1])
        if expression.startswith("page.") and self.front_matter and expression[5:] in self.front_matter:
            return self.front_matter[expression[5:]][:300]
        if _BEFORE_ADDRESS.search(before):
            return "" if _SITE_ROOT.fullmatch(expression) else "{{" + expression.replace(" ", "") + "}}"
        return None

    def _tag(self, source: str, before: str, is_liquid: bool) -> str | None:
        """Return what a tag prints, or None to leave it as it is written."""
        name, rest = [*source.split(maxsplit=1), "", ""][:2]
        found = _ARGUMENT.findall(rest)
        named = {key or bare_key: "".join(value) for key, bare_key, *value in found if key or bare_key}
        plain = ["".join(value) for key, bare_key, *value in found if not (key or bare_key)]
        if plain and (name in _LINKS or _BEFORE_ADDRESS.search(before)):
            # Liquid's paths start from the site's root, and Hugo's from the page.
            is_from_root = is_liquid and not re.match(r"[/#.]|\w+:", plain[0]) and not before.endswith("/")
            return "/" * is_from_root + _address(plain[0])
        closed = re.sub(r"^(?:/|end_?)", "", name + rest if name == "/" else name)
        if closed in _CALLOUTS and closed in self._paired:
            return _on_own_lines("</div>" if closed != name else _callout(name, plain, named), before)
        if is_liquid and self.front_matter is None:
            return None
        if picture := next(filter(_PICTURE.fullmatch, [*plain, *named.values()]), ""):
            alt = named.get("alt") or (plain[-1] if plain and plain[-1] != picture else "")
            caption = named.get("caption") or named.get("title", "")
            return f'<span><img src="{html.escape(picture)}" alt="{html.escape(alt)}"></span>{caption}'
        if name in {"include", "include_relative", "include_cached", "render", "readfile"}:
            if content := named.get("content"):
                opening = _on_own_lines(_callout("".join(plain[:1]), [], named), before)
                return f"{opening}{content}\n{_on_own_lines('</div>', '')}"
            self.includes.update(dict.fromkeys(plain[:1] or list(named.values())[:1]))
            return ""
        if name in _SILENT or "icon" in name:
            return ""
        # Most other tags print their last quoted argument, unless they stand alone and it is only a name.
        quoted = re.findall(r'"([^"]*)"', rest)
        is_name = not before and not any(" " in argument for argument in quoted) and name in self._paired
        return str(quoted[-1]) if quoted and not is_name else ""


def _address(path: str) -> str:
    return path.replace(" ", "%20")


def _callout(name: str, plain: list[str], named: dict[str, str]) -> str:
    kinds = [
        value for value in (*plain, *named.values()) if value in _KINDS or (value.lower() in _KINDS and len(plain) == 1)
    ]
    title = named.get("title") or named.get("name") or next((value for value in plain[:2] if value not in kinds), "")
    title = title if plain[:1] != [""] else ""
    return callout_opening(" ".join([name, *kinds]), html.escape(title))


def _on_own_lines(tag: str, before: str) -> str:
    """Return a block's tag with an empty line after it, so that what follows is still read as Markdown."""
    if before.lstrip().startswith("|"):  # A table's row cannot be broken.
        return tag
    margin = re.sub(r"[^\s>]", " ", re.match(r"(?:[\s>]|[-*+] |\d+\. )*", before)[0])  # type: ignore[index]
    opening = f"\n{margin}" if len(margin) < len(before) else ""
    return f"{opening}{tag}\n{margin}\n{margin}"
