"""Makers of files to read."""

import io
import struct
import subprocess
import zipfile

import pypdfium2 as pdfium
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

END, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def saved(document, *arguments, **options):
    output = io.BytesIO()
    document.save(output, *arguments, **options)
    return output.getvalue()


def archive(members):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in members.items():
            package.writestr(name, content)
    return output.getvalue()


def drawn(*pages, **options):
    """Return a PDF. Each page is a function that draws it."""
    output = io.BytesIO()
    canvas = Canvas(output, **options)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return output.getvalue()


def lines(*texts, x=72, y=700):
    def draw(canvas):
        for number, text in enumerate(texts):
            canvas.drawString(x, y - 14 * number, text)

    return draw


def photographed(pdf):
    return pdfium.PdfDocument(pdf)[0].render(200 / 72, grayscale=True).to_pil()


def scan(*texts):
    return photographed(drawn(lines(*texts)))


def picture(image):
    return lambda canvas: canvas.drawImage(ImageReader(image), 0, 0, 595, 842)


def compound_file(streams):
    """Return an OLE container, as of old Office and Outlook files, of up to 50 kB. A nested dict is a folder."""
    entries, small, small_chain = [], bytearray(), []

    def add(name, content):
        entry = {"name": name, "kind": 1, "sibling": FREE, "child": FREE, "start": END, "size": 0}
        entries.append(entry)
        index = len(entries) - 1
        if isinstance(content, dict):
            for child in [add(*item) for item in content.items()]:
                entries[child]["sibling"], entry["child"] = entry["child"], child
        else:
            assert 0 < len(content) < 4096
            first, count = len(small_chain), -(-len(content) // 64)
            entry.update(kind=2, start=first, size=len(content))
            small_chain.extend([*range(first + 1, first + count), END])
            small.extend(content.ljust(count * 64, b"\0"))
        return index

    add("Root Entry", streams)
    chain, body = [0xFFFFFFFD], bytearray()

    def store(data, padding=b"\0"):
        first, count = len(chain), -(-len(data) // 512)
        chain.extend([*range(first + 1, first + count), END])
        body.extend(data.ljust(count * 512, padding))
        return first, count

    entries[0].update(kind=5, start=store(small)[0], size=len(small))
    small_table = store(struct.pack(f"<{len(small_chain)}I", *small_chain), b"\xff")
    fields = [
        (
            e["name"].encode("utf-16-le"),
            2 * len(e["name"]) + 2,
            e["kind"],
            1,
            FREE,
            e["sibling"],
            e["child"],
            e["start"],
            e["size"],
        )
        for e in entries
    ]
    directory, _ = store(b"".join(struct.pack("<64sHBBIII36xIQ", *each) for each in fields))
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H10x9I", 0x3E, 3, 0xFFFE, 9, 6, 1, directory, 0, 4096, *small_table, END, 0, 0
    )
    return header.ljust(512, b"\xff") + struct.pack(f"<{len(chain)}I", *chain).ljust(512, b"\xff") + body


def converted(folder, name, content, suffix):
    """Return a file as LibreOffice saves it in another format."""
    (folder / name).write_bytes(content)
    profile = f"-env:UserInstallation={folder.as_uri()}/profile"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", suffix, name], cwd=folder, check=True)
    return (folder / name).with_suffix(f".{suffix}").read_bytes()
