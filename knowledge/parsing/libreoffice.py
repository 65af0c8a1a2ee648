"""Reads Word and PowerPoint 97–2003 files, by having LibreOffice convert them to DOCX and PPTX."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import olefile
from django.utils.translation import gettext

from knowledge.parsing import formats
from knowledge.parsing.dispatch import read_as
from knowledge.parsing.reading import PASSWORD_PROTECTED, Context, Reading, Unreadable

PROGRAMS = ("soffice", "libreoffice", "/Applications/LibreOffice.app/Contents/MacOS/soffice")
_ENCRYPTED_PRESENTATION = b"\xdf\xc4\xd1\xf3"
# Left to itself, LibreOffice fetches the pictures that a document links to.
_PROFILE = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="BlockUntrustedRefererLinks" oor:op="fuse"><value>true</value></prop>
<prop oor:name="DisableMacrosExecution" oor:op="fuse"><value>true</value></prop>
</item></oor:items>"""


def read(path: Path, context: Context) -> Reading:
    with olefile.OleFileIO(str(path)) as compound:
        if is_word := compound.exists("WordDocument"):
            is_encrypted = bool(compound.openstream("WordDocument").read(12)[11] & 1)
        else:
            user = compound.openstream("Current User").read(16) if compound.exists("Current User") else b""
            is_encrypted = user[12:] == _ENCRYPTED_PRESENTATION
    if is_encrypted:
        raise Unreadable(PASSWORD_PROTECTED)
    old, new, newer_format = ("doc", "docx", formats.DOCX) if is_word else ("ppt", "pptx", formats.PPTX)
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        raise Unreadable(
            gettext(
                "Reading the old {old} format needs LibreOffice, which the server lacks; install it there, or "
                "save the file as {new}."
            ).format(old=old.upper(), new=new.upper())
        )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "profile/user").mkdir(parents=True)
        (folder / "profile/user/registrymodifications.xcu").write_text(_PROFILE)
        source = shutil.copy(path, folder / f"file.{old}")
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = [program, profile, "--headless", "--norestore", "--convert-to", new, "--outdir", name, str(source)]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if not (converted := folder / f"file.{new}").exists():  # It exits with 0 either way.
            part = "Writer" if is_word else "Impress"
            raise Unreadable(
                gettext(
                    "LibreOffice could not convert the file: it is damaged, or {part} is not installed; "
                    "save it as {new}."
                ).format(part=part, new=new.upper())
            )
        return read_as(newer_format, converted, context)
