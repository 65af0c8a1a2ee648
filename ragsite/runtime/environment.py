"""Typed readers for environment variables. An empty variable counts as unset."""

import ipaddress
import os
from pathlib import Path
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo

from ragsite.errors import SetupError
from ragsite.text import TRUTH
from ragsite.translation import gettext


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def names(name: str) -> list[str]:
    return text(name).replace(",", " ").replace("+", " ").split()


def phrases(name: str) -> list[str]:
    """Separated by commas, or by semicolons if they hold commas themselves, as LDAP names do."""
    value = text(name)
    return [part.strip() for part in value.split(";" if ";" in value else ",") if part.strip()]


def pairs(name: str) -> list[tuple[str, str]]:
    found = [(left.strip(), right.strip()) for left, _, right in (each.rpartition("=") for each in phrases(name))]
    if not all(map(all, found)):
        raise SetupError(gettext("{name} must list pairs such as theirs=ours, separated by commas.").format(name=name))
    return found


def flag(name: str) -> bool:
    value = text(name, "off")
    if value.lower() not in TRUTH:
        raise SetupError(gettext("{name} must be on or off, not {value}.").format(name=name, value=repr(value)))
    return TRUTH[value.lower()]


def mail_server(name: str) -> SplitResult:
    try:
        parts = urlsplit(text(name))
        if not text(name) or (parts.scheme in {"smtp", "smtp+tls", "smtps"} and parts.hostname and parts.port):
            return parts
    except ValueError:
        pass
    raise SetupError(
        gettext("{name} must look like smtp+tls://user:password@host:587, or start with smtp:// or smtps://.").format(
            name=name
        )
    )


def choice(name: str, choices: list[str]) -> str:
    """The first is the default."""
    value = text(name, choices[0]).lower()
    if value not in choices:
        allowed = gettext(" or ").join(choices)
        raise SetupError(
            gettext("{name} must be {allowed}, not {value}.").format(name=name, allowed=allowed, value=repr(value))
        )
    return value


def folders(name: str) -> list[Path]:
    paths = [Path(part).expanduser() for part in text(name).split(os.pathsep) if part]
    if not all(path.is_absolute() for path in paths):
        raise SetupError(
            gettext("{name} must list full paths, separated by “{separator}”.").format(name=name, separator=os.pathsep)
        )
    return paths


def networks(name: str) -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    try:
        return [ipaddress.ip_network(value, strict=False) for value in names(name)]
    except ValueError:
        raise SetupError(
            gettext("{name} must list networks such as 10.1.0.0/16, separated by commas.").format(name=name)
        ) from None


def number(name: str, default: int, minimum: int = 1) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < minimum:
        raise SetupError(
            gettext("{name} must be a whole number of at least {minimum}, not {value}.").format(
                name=name, minimum=minimum, value=repr(value)
            )
        )
    return int(value)


def time_zone(name: str) -> str:
    value = text(name, "UTC")
    try:
        return str(ZoneInfo(value))
    except (KeyError, ValueError, OSError):
        raise SetupError(gettext("{name} must name a time zone, such as Europe/Berlin.").format(name=name)) from None


def web_address(name: str) -> str:
    value = text(name).rstrip("/")
    if value and not is_web_address(value):
        raise SetupError(gettext("{name} must be an address that starts with http:// or https://.").format(name=name))
    return value


def is_web_address(value: str) -> bool:
    try:
        parts = urlsplit(value)
        return parts.scheme in {"http", "https"} and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
