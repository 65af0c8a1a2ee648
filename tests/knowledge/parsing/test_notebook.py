import base64
import json

import pytest
from PIL import Image

from knowledge.parsing import Unreadable
from knowledge.text.blocks import Kind
from tests.support.files import saved

PNG = base64.encodebytes(saved(Image.new("RGB", (40, 30), "teal"), "PNG")).decode()


def notebook(*cells):
    return json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": "R"}}, "nbformat": 4}).encode()


def markdown(source, **fields):
    return {"cell_type": "markdown", "source": source, **fields}


def code(source, *outputs, **metadata):
    return {"cell_type": "code", "source": source, "outputs": outputs, "metadata": metadata}


def stream(text):
    return {"output_type": "stream", "name": "stdout", "text": text}


def shown(data):
    return {"output_type": "display_data", "data": data}


def structure(parsed):
    return [(span.kind, span.label, parsed.layout.text[span.start : span.end]) for span in parsed.layout.spans]


def test_cells_and_their_outputs(read):
    table = "<table><thead><tr><th>site</th><th>n</th></tr></thead><tr><td>Leeds</td><td>7</td></tr></table>"
    data = notebook(
        markdown(["# Stock\n", "It is\n", "low.\n\n![Shelf](attachment:my%20shelf.png)"])
        | {"attachments": {"my shelf.png": {"image/png": PNG}}},
        code(""),
        code(
            ["if (low)\n", "  count()"],
            *(stream("10%\r100%\nTot"), stream(["al: 7\n"])),
            shown({"text/html": table, "text/plain": "site n"}),
            shown({"text/plain": "[<matplotlib.lines.Line2D at 0x7f3a>]"}),
            shown({"image/png": PNG, "text/plain": "<Figure>"}),
            {"output_type": "error", "traceback": ["\x1b[0;31mKeyError\x1b[0m: 'Hull'"]},
        ),
    )
    parsed = read("upload", data)
    assert structure(parsed) == [
        *((Kind.HEADING, "", "Stock"), (Kind.PARAGRAPH, "", "It is low."), (Kind.PICTURE, "Shelf", "")),
        *((Kind.CODE, "r", "if (low)\n  count()"), (Kind.CODE, "output", "100%\nTotal: 7")),
        *((Kind.HEADER_ROW, "", "site | n"), (Kind.ROW, "", "Leeds | 7")),
        *((Kind.PICTURE, "", ""), (Kind.CODE, "output", "KeyError: 'Hull'")),
    ]
    assert [position for _, position in parsed.layout.positions] == ["Cell 1", "Cell 3"]
    assert (parsed.title, len(parsed.pictures), parsed.warnings) == ("Stock", 1, [])
    assert parsed.media_type == "application/x-ipynb+json"


def test_version_3(read):
    outputs = [{"output_type": "pyout", "text": ["7"]}, {"output_type": "display_data", "png": PNG}]
    cells = [
        {"cell_type": "heading", "level": 2, "source": ["Stock"]},
        {"cell_type": "code", "language": "python", "input": ["count()"], "outputs": outputs},
    ]
    parsed = read("upload", json.dumps({"metadata": {}, "nbformat": 3, "worksheets": [{"cells": cells}]}).encode())
    assert structure(parsed) == [
        *((Kind.HEADING, "", "Stock"), (Kind.CODE, "python", "count()")),
        *((Kind.CODE, "output", "7"), (Kind.PICTURE, "", "")),
    ]


def test_hidden_cells_and_outputs_are_left_out_until_they_are_let_in(read):
    data = notebook(
        code("key()", stream("one"), jupyter={"source_hidden": True}),
        code("pay()", stream("two"), tags=["remove-output"]),
        markdown("Draft", metadata={"tags": ["remove_cell"]}),
        code("", tags=["hide-cell"]),
    )
    parsed = read("a.ipynb", data)
    assert (parsed.layout.text, parsed.hidden) == ("one\n\npay()", ["the source of cells 1, 3", "the output of cell 2"])
    assert read("a.ipynb", data, reads_hidden=True).layout.text.split() == ["key()", "one", "pay()", "two", "Draft"]


def test_what_cannot_be_read_is_named(read):
    chart = shown({"application/vnd.plotly.v1+json": {}, "text/html": "<script>draw()</script>"})
    parsed = read("a.ipynb", notebook(code("plot()", chart), {"source": 7}, markdown("Done.")))
    assert parsed.layout.text == "plot()\n\nDone."
    assert parsed.warnings == [
        "The notebook is damaged in cell 2, which could not be read.",
        "The interactive output of cell 1 was not read.",
    ]


def test_a_notebook_that_is_cut_short_is_not_read_as_text(read):
    with pytest.raises(Unreadable, match="notebook file is damaged"):
        read("a.ipynb", notebook(markdown("Stock"))[:-9])


def test_other_json_with_cells_is_no_notebook(read):
    assert read("a.json", b'{"cells": [{"battery": "A"}]}').media_type == "application/json"
