"""What managers are told of the hidden and covered content in a file."""

from django.utils.translation import gettext

from knowledge.models import Extraction


def hidden_content_warnings(extraction: Extraction) -> list[str]:
    version, warnings = extraction.version, []
    if extraction.hidden and not version.reads_hidden:
        warnings.append(gettext("Hidden content was left out: {places}.").format(places="; ".join(extraction.hidden)))
    if extraction.covered:
        message = gettext("The original still holds words that are blacked out, which were not read: {places}.")
        warnings.append(message.format(places="; ".join(extraction.covered)))
    if warnings and not version.opens_original:
        warnings.append(gettext("Readers cannot download the original until a manager allows it."))
    return warnings
