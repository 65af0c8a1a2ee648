import datetime
import os
import stat
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from django import forms
from django.conf import settings
from django.utils.translation import gettext, gettext_lazy

from knowledge.sources.connector import Connector, Found, Known, Problem, Unreachable
from knowledge.text.paths import is_hidden_or_temporary
from ragsite.text import clean


class Folder(Connector):
    kind = "folder"
    label = gettext_lazy("Folder")
    description = gettext_lazy("A folder or mounted share on the server, with everything under it.")

    class Settings(forms.Form):
        folder = forms.CharField(
            max_length=1000,
            help_text=gettext_lazy("Its full path, under one of RAGSITE_SOURCE_ROOTS."),
            label=gettext_lazy("Folder"),
        )

        def clean_folder(self) -> str:
            try:
                _allowed_folder(self.cleaned_data["folder"])
            except Unreachable as error:
                raise forms.ValidationError(str(error)) from error
            return str(self.cleaned_data["folder"])

    def survey(self, known: Mapping[str, Known]) -> Iterator[Found | Problem]:
        root = _allowed_folder(self.settings["folder"])
        errors: list[OSError] = []
        for folder, subfolders, names in os.walk(root, onerror=errors.append):
            subfolders[:] = sorted(name for name in subfolders if _is_wanted(Path(folder, name)))
            for link in (Path(folder, name) for name in subfolders if Path(folder, name).is_symlink()):
                yield Problem(gettext("{path}: Links to folders are not followed.").format(path=_key(link, root)))
            for file in (Path(folder, name) for name in sorted(names) if _is_wanted(Path(folder, name))):
                yield _examine(file, root)
        for error in errors:
            if Path(error.filename) == root:
                raise Unreachable(gettext("The folder cannot be read ({reason}).").format(reason=error.strerror))
            prefix = _key(Path(error.filename), root) + "/"
            yield Problem(f"{prefix}: {error.strerror}.", [key for key in known if key.startswith(prefix)])


def _allowed_folder(name: str) -> Path:
    """Resolve a folder and check that it may be synced. Call at every sync: links and settings change."""
    if not settings.SOURCE_ROOTS:
        raise Unreachable(gettext("No folder may be synced until the operator sets RAGSITE_SOURCE_ROOTS."))
    folder = Path(os.path.realpath(name))
    is_allowed = any(folder.is_relative_to(root.resolve()) for root in settings.SOURCE_ROOTS)
    if not Path(name).is_absolute() or not is_allowed or folder.is_relative_to(settings.DATA_DIR):
        roots = gettext(" or ").join(map(str, settings.SOURCE_ROOTS))
        raise Unreachable(gettext("The folder must lie under {roots}.").format(roots=roots))
    if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises when a mount has gone stale.
        raise Unreachable(
            gettext("There is no folder at {name}; if it is a share, check that it is mounted.").format(name=name)
        )
    return folder


def _is_wanted(path: Path) -> bool:
    return not is_hidden_or_temporary(path.name) and path != settings.DATA_DIR


def _key(path: Path, root: Path) -> str:
    return clean(os.fsencode(path.relative_to(root)).decode(errors="backslashreplace").replace("\\x", "%"))


def _examine(file: Path, root: Path) -> Found | Problem:
    key, target = _key(file, root), Path(os.path.realpath(file))
    if not target.is_relative_to(root) or target.is_relative_to(settings.DATA_DIR):
        return Problem(gettext("{path}: It is a link to somewhere outside the folder.").format(path=key))
    try:
        facts = target.stat()
    except OSError as error:
        return Problem(f"{key}: {error.strerror}.", [key])
    if not stat.S_ISREG(facts.st_mode):
        return Problem(gettext("{path}: It is not an ordinary file.").format(path=key))
    # Copying tools keep the time of modification, but not the time of change.
    fingerprint = f"{facts.st_size}:{facts.st_mtime_ns}:{facts.st_ctime_ns}"
    changed_at = datetime.datetime.fromtimestamp(min(max(facts.st_mtime, 0), time.time()), datetime.UTC)
    return Found(key, key, fingerprint, lambda: target.open("rb"), changed_at=changed_at)
