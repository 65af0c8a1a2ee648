"""gettext for the installation's one language.

It reads the same catalogue as Django's, but works where Django does not: in the parser's process, while the settings
load and at import. Models, forms and the console declare their labels with Django's `gettext_lazy`.
"""

import datetime
import functools
import os
from gettext import NullTranslations, translation

from ragsite.runtime.locations import data_path


def language() -> str:
    return os.environ.get("RAGSITE_LANGUAGE", "").strip() or "en"


def gettext(message: str) -> str:
    return _catalogue().gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue().ngettext(singular, plural, count)


def written_date(date: datetime.date | None) -> str:
    # Translators: a date in the notation of strftime, where %b is always the month's English name.
    return format(date, gettext("%-d %b %Y")) if date else ""


@functools.cache
def _catalogue() -> NullTranslations:
    # Django's pt-br and zh-hans are gettext's pt_BR and zh_Hans.
    name, _, variant = language().replace("_", "-").lower().partition("-")
    locale = f"{name}_{variant.title() if len(variant) > 2 else variant.upper()}" if variant else name
    return translation("django", data_path() / "locale", [locale], fallback=True)
