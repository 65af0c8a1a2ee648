import pytest

from knowledge.parsing import Unreadable


def drawing(content):
    return f'<?xml version="1.0"?>\n<!-- Plan -->\n<svg xmlns="http://www.w3.org/2000/svg">{content}</svg>'.encode()


def test_a_drawing_is_a_picture_with_its_text(read):
    parsed = read(
        "upload",
        drawing("""<title>Untitled</title><defs><text>Spare</text><text id="exit">Exit</text></defs><use href="#exit"/>
            <text y="1"><tspan x="0" y="1">Load</tspan><tspan x="9" y="1">ing</tspan><tspan y="9">bay</tspan></text>
            <text>40 m<tspan baseline-shift="super">2</tspan> <tspan text-decoration="line-through">free</tspan></text>
            <switch><foreignObject><div xmlns="http://www.w3.org/1999/xhtml" style="color: #fff">Cold<br/>store
            </div></foreignObject><text>Cold st...</text></switch>"""),
    )
    assert parsed.layout.text == "Exit\n\nLoading bay\n\n40 m²\n\nCold\nstore"
    assert [parsed.media_type, *(each.media_type for each in parsed.pictures.values())] == ["image/svg+xml"] * 2


def test_hidden_text_is_left_out_until_it_is_let_in(read):
    data = drawing("""<style>.off, .old { display: none }</style><g class="off"><text display="inline">One</text></g>
        <g visibility="hidden"><text>Two</text><text visibility="visible">Shown</text></g>
        <text style="opacity:0">Three</text><g fill="none"><text>Four</text><text stroke="red">Outlined</text></g>""")
    parsed = read("a.svg", data)
    assert (parsed.layout.text.split(), parsed.hidden) == (["Shown", "Outlined"], ["hidden text in the drawing"])
    assert len(read("a.svg", data, reads_hidden=True).layout.text.split()) == 6


def test_a_drawing_without_words_is_kept_beside_documents(read):
    parsed = read("a.svg", drawing("<circle r='4'/>"), keeps_wordless_picture=True)
    assert (parsed.layout.text, len(parsed.pictures), parsed.warnings) == ("", 1, [])


def test_an_entity_cannot_bring_in_a_file(read, tmp_path):
    (tmp_path / "secret").write_text("sesame")
    doctype = f'<!DOCTYPE svg [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    with pytest.raises(Unreadable, match="SVG file is damaged"):
        read("a.svg", f"{doctype}<svg><text>&x;</text></svg>".encode())


def test_markdown_that_opens_with_a_drawing_is_markdown(read):
    assert read("a.md", b'<svg width="9"></svg>\n\n# Guide').media_type == "text/markdown"
