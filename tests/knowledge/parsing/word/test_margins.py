import pytest

from tests.knowledge.parsing.word.markup import field, p, row, run, shape, spans, style, table, word

PAGE, PAGES = field("PAGE", "1"), field("NUMPAGES", "9")


def section(*names, first=""):
    references = [f'<w:{name[:6]}Reference w:type="default" r:id="{name}"/>' for name in names]
    return f'<w:sectPr>{"".join(references)}<w:headerReference w:type="first" r:id="{first}"/></w:sectPr>'


def test_headers_and_footers_that_are_shown_are_read_once_around_the_body(read):
    body = p("Leave", pStyle="heading1"), p("One.", properties=section("header1", "footer")), p("Two.")
    draft = p("DRAFT - NOT APPROVED")
    margins = {"header1": draft, "header2": draft + p("Leave"), "header3": p("Unused"), "footer": draft + p("Acme")}
    parsed = read("a.docx", word(*body, section("header2", first="header3"), styles=style("heading 1"), **margins))
    assert (parsed.title, parsed.layout.text) == ("Leave", "Leave\n\nDRAFT - NOT APPROVED\n\nOne.\n\nTwo.\n\nAcme")


@pytest.mark.parametrize(
    ("footer", "expected"),
    [
        (p("Page ", PAGE, " of ", PAGES), ""),
        (p("- ", PAGE, " -"), ""),
        (p(PAGE, " | Page"), ""),
        (p("Page 3"), ""),
        (p("Version 2 | Seite ", PAGE, " von ", PAGES), "Version 2"),
        (p("DRAFT ", PAGE, "/", PAGES), "DRAFT"),
        (table(row("Owner:", "HR", p(PAGE))), "Owner: HR"),
    ],
)
def test_page_numbers_are_left_out(read, footer, expected):
    assert (
        read("a.docx", word(p("Body."), section("footer"), footer=footer)).layout.text == f"Body.\n\n{expected}".strip()
    )


@pytest.mark.parametrize(
    "header",
    [
        p('<w:r><w:pict><v:shape><v:textpath string="SUPERSEDED"/></v:shape></w:pict></w:r>'),
        p(shape("", p("SUPERSEDED")).replace("</wps:wsp>", '<a:prstTxWarp prst="textPlain"/></wps:wsp>')),
    ],
)
def test_a_watermark_is_a_property_and_no_text(read, header):
    parsed = read("a.docx", word(p("Body."), section("header"), header=header))
    assert "SUPERSEDED" in parsed.metadata.properties.values()
    assert ("paragraph", 0, "Body.") in spans(parsed)
    assert [kind for kind, _, _ in spans(parsed) if kind != "properties"] == ["paragraph"]


@pytest.mark.parametrize(("size", "expected"), [((595, 140), "Report\n\nBody."), ((120, 50), "Body.")])
def test_white_text_may_stand_on_a_banner_in_the_header_but_not_on_a_logo(read, size, expected):
    body = p(run("Report", color="FFFFFF")), p("Body."), section("header")
    assert read("a.docx", word(*body, header=p(shape("1F3864", size=size)))).layout.text == expected
