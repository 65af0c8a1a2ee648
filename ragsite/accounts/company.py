"""The company name and logo shown on every page."""

import base64
import io
from dataclasses import dataclass
from typing import IO, Any

from django.db import Error as DatabaseError
from django.db import transaction
from django.http import HttpRequest
from django.templatetags.static import static
from django.utils.functional import SimpleLazyObject
from django.utils.translation import gettext

from ragsite.accounts import access, audit
from ragsite.accounts.identity import Reader
from ragsite.accounts.models import Company
from ragsite.errors import UserError
from ragsite.text import clean_line

LOGO_SIZE = (192, 56)  # Twice the displayed size, for high-density screens.
MAX_PIXELS = 25_000_000


@dataclass(frozen=True)
class Brand:
    name: str
    logo_url: str


def current_company() -> Company:
    return Company.objects.filter(pk=1).first() or Company(pk=1)


def current_brand() -> Brand:
    try:
        company = current_company()
    except DatabaseError:  # The error page shows the brand too.
        company = Company()
    inline = f"data:image/png;base64,{base64.b64encode(company.logo).decode()}"
    return Brand(str(company), inline if company.logo else static("logo.svg"))


def brand_context(request: HttpRequest) -> dict[str, Any]:
    return {"brand": SimpleLazyObject(current_brand)}


@transaction.atomic
def change_company(actor: Reader, name: str, logo: bytes | None) -> None:
    """Save the name and logo. None keeps the current logo."""
    access.require_admin(actor)
    changes: dict[str, Any] = {"name": clean_line(name)} | ({} if logo is None else {"logo": logo})
    Company.objects.update_or_create(pk=1, defaults=changes)
    audit.record(actor, audit.Action.SETTINGS_CHANGED, "company", name=changes["name"], new_logo=logo is not None)


def hide_checklist(actor: Reader) -> None:
    access.require_admin(actor)
    Company.objects.update_or_create(pk=1, defaults={"hides_checklist": True})


def logo_as_png(file: IO[bytes]) -> bytes:
    """Re-encode an uploaded image as a small PNG, so that only its pixels are ever served."""
    from PIL import Image, ImageOps

    try:
        picture = Image.open(file, formats=["PNG", "JPEG", "WEBP", "GIF"])
        if picture.width * picture.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        logo = ImageOps.exif_transpose(picture).convert("RGBA")
    except Image.DecompressionBombError:
        raise UserError(gettext("The logo has more than 25 million pixels; save it smaller.")) from None
    except (OSError, ValueError, SyntaxError):
        raise UserError(gettext("The logo is not a readable PNG, JPEG, WebP or GIF picture.")) from None
    logo.thumbnail(LOGO_SIZE)
    logo.info.clear()
    logo.save(png := io.BytesIO(), "PNG", optimize=True)
    return png.getvalue()
