"""Times a one-line upload and a purge behind a backlog.

python -m benchmarks.backlog [CASE…]
"""

import hashlib
import io
import random
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from benchmarks.large_files import WORDS
from tests.support.clients import PASSWORD, Visitor, api_client
from tests.support.processes import Installation
from tests.support.waiting import wait_for

ROUNDS = 5
DOCUMENTS = "/admin/knowledge/document/"
chance = random.Random(0)


def sentence() -> str:
    return " ".join(chance.sample(WORDS, 11)).capitalize() + "."


def prose(size: int) -> bytes:
    return "\n\n".join(" ".join(sentence() for _ in range(5)) for _ in range(size // 330)).encode()


def scan(pages: int) -> bytes:
    images = [Image.new("1", (1700, 2200), 1) for _ in range(pages)]
    for image in images:
        text = "\n".join(sentence() for _ in range(40))
        ImageDraw.Draw(image).multiline_text((150, 150), text, font=ImageFont.load_default(32), spacing=14)
    images[0].save(buffer := io.BytesIO(), "PDF", save_all=True, append_images=images[1:], resolution=200)
    return buffer.getvalue()


def archive(files: int) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
        for number in range(files):
            zipped.writestr(f"{number}.txt", prose(700))
    return buffer.getvalue()


CASES: dict[str, Callable[[], dict[str, bytes]]] = {
    "idle": lambda: {},
    "scans": lambda: {f"scan-{n}.pdf": scan(100) for n in range(2)},
    "large": lambda: {f"large-{n}.txt": prose(3 * 2**20) for n in range(2)},
    "archive": lambda: {"many.zip": archive(5000)},
    "burst": lambda: {f"{n}.txt": prose(30_000) for n in range(300)},
}


def upload(api: Any, name: str, content: bytes) -> str:
    return str(api.post("/documents", files={"file": (name, content)}).raise_for_status().json()["id"])


def is_ready(api: Any, document: str) -> bool:
    return bool(api.get(f"/documents/{document}").json()["status"] == "ready")


def measure(case: str, installation: Installation) -> None:
    installation.run("adduser", "admin", "--role", "admin", "--password-stdin", stdin=PASSWORD)
    token, files = installation.run("token", "admin").stdout.split()[-1], CASES[case]()
    originals = installation.folder / "data/originals"
    with installation.serve() as server:
        api, admin = api_client(server.address, token=token), Visitor(server.address, "admin")
        first = upload(api, "first.txt", b"This loads the model.")
        wait_for(lambda: is_ready(api, first))
        backlog = [upload(api, name, content) for name, content in files.items()]
        time.sleep(5)  # Until the backlog has taken its slots.
        uploads, purges = [], []
        for number in range(ROUNDS):
            started = time.monotonic()
            document = upload(api, f"line-{number}.txt", line := sentence().encode())
            wait_for(lambda document=document: is_ready(api, document), timeout=900)
            uploads.append(time.monotonic() - started)
            [original] = originals.glob(f"*/{hashlib.sha256(line).hexdigest()}")
            started = time.monotonic()
            admin.post(DOCUMENTS, action="purge", _selected_action=document, confirmed=1)
            wait_for(lambda original=original: not original.exists(), timeout=900)
            purges.append(time.monotonic() - started)
        left = sum(not is_ready(api, document) for document in backlog)
    print(
        f"{case}: upload {median(uploads):.1f} s (at most {max(uploads):.1f}), "
        f"purge {median(purges):.1f} s (at most {max(purges):.1f}); {left} of {len(backlog)} uploads still unread",
        flush=True,
    )


def main() -> None:
    for case in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as folder:
            measure(case, Installation(Path(folder), DATABASE_URL=""))


if __name__ == "__main__":
    main()
