import posixpath
import zipfile
from pathlib import Path
from urllib.parse import unquote

from django.utils.translation import gettext
from lxml import etree

from knowledge.parsing.html import read_page
from knowledge.parsing.reading import Context, Reading, Unreadable

_PARSER = etree.XMLParser(resolve_entities=False, recover=True)


def read(path: Path, context: Context) -> Reading:
    with zipfile.ZipFile(path) as book:
        names = set(book.namelist())
        container = etree.fromstring(book.read("META-INF/container.xml"), _PARSER)
        package_name = container.find(".//{*}rootfile").get("full-path")
        package = etree.fromstring(book.read(package_name), _PARSER)
        files = {item.get("id"): unquote(item.get("href")) for item in package.iter("{*}item")}
        # Fonts are often listed here too, which is no obstacle.
        locked = book.read("META-INF/encryption.xml").decode() if "META-INF/encryption.xml" in names else ""
        reading = Reading([], title=package.findtext(".//{*}title") or "")
        for entry in package.iter("{*}itemref"):
            relative = files.get(entry.get("idref"), entry.get("idref"))
            name = posixpath.normpath(posixpath.join(posixpath.dirname(package_name), relative))
            if name in unquote(locked):
                raise Unreadable(gettext("The book is encrypted against copying (DRM); upload a copy that is not."))
            if name in names:
                reading.blocks += read_page(book.read(name), context).blocks
            else:
                reading.warnings.append(
                    gettext("The chapter “{relative}” is missing from the book.").format(relative=relative)
                )
    return reading
