"""The same content is read alike, whichever format holds it."""

import pytest

from knowledge.parsing import Unreadable
from knowledge.parsing.office import pictures
from knowledge.text.blocks import Block, Kind
from tests.knowledge.parsing import test_opendocument as odf
from tests.knowledge.parsing import test_rtf
from tests.knowledge.parsing.structure import blocks_of, marks_of
from tests.knowledge.parsing.test_powerpoint import png
from tests.knowledge.parsing.word.markup import drawing, field, p, parts, run, shading, word
from tests.support.files import archive


def rtf(body):
    return rf"{{\rtf1\ansi\deff0{test_rtf.TABLES}{body}}}".encode()


def odt(body, header="", **members):
    master = f'<style:master-page style:name="Standard"><style:header>{header}</style:header></style:master-page>'
    styles = f"<office:styles>{odf.STYLES}</office:styles><office:master-styles>{master}</office:master-styles>"
    content = f"<office:body><office:text>{body}</office:text></office:body>"
    files = {"content.xml": odf.document(content), "styles.xml": odf.document(styles)}
    return archive({"mimetype": "application/vnd.oasis.opendocument.text", **files, **members})


def html(body):
    return f"<html>{body}".encode()


def with_header(header):
    section = '<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>'
    return word(p("Body."), section, header=header)


@pytest.mark.parametrize(
    "write",
    [
        lambda lines: word(*map(p, lines)),
        lambda lines: odt("".join(map(odf.p, lines))),
        lambda lines: rtf(r"\par ".join(lines)),
    ],
)
def test_warnings_and_typed_bullets(read, write):
    parsed = read("a", write(["WARNING", "It is hot.", "Achtung: Glas.", "Warning lights are red.", "* Gloves"]))
    assert [(kind, text) for kind, _, _, text in blocks_of(parsed)] == [
        ("warning", "WARNING\nIt is hot."),
        ("warning", "Achtung: Glas."),
        ("paragraph", "Warning lights are red."),
        ("item", "- Gloves"),
    ]


@pytest.mark.parametrize(
    "content",
    [
        word(p("Pay ", run("91,000", shading("000000")))),
        rtf(r"Pay {\chcbpat1 91,000}"),
        odt(odf.p("Pay " + odf.span("Marker", "91,000"))),
        html("<p style='color:#333'>Pay <span style='background:black'>91,000</span>"),
        html("<p>Pay <mark style='background:#000'>91,000</mark>"),
    ],
)
def test_ordinary_text_on_a_black_bar_is_never_read(read, content):
    assert read("a", content, reads_hidden=True).layout.text == "Pay [redacted]"


@pytest.mark.parametrize(
    "body",
    [
        "<p><span style='background:black;color:white'>Seen</span>",
        "<div style='background:#111'><span style='color:#666'>Seen</span></div>",
        "<div style='background:#111'><span style='color:#666;background:#000'>Seen</span></div>",
        "<p style='color:white'><mark>Seen</mark>",
    ],
)
def test_text_that_shows_on_its_background_is_read(read, body):
    assert read("a", html(body)).layout.text == "Seen"


def word_link(unseen):
    bookmarks = '<w:bookmarkStart w:name="_Ask_Ana"/><w:bookmarkStart w:name="_Toc12"/>'
    link = f'<w:hyperlink r:id="link">{run("Ask ")}{unseen}</w:hyperlink>'
    return word(p(bookmarks, link), links={"link": "https://example.com/ana"})


def rtf_link(unseen):
    link = test_rtf.field('HYPERLINK "https://example.com/ana"', f"Ask {unseen}")
    return rtf(rf"{{\*\bkmkstart _Ask_Ana}}{{\*\bkmkstart _Toc12}}{link}")


@pytest.mark.parametrize(
    "content",
    [
        word_link(run("Ana", highlight="black")),
        word_link(run("Ana", vanish=1)),
        rtf_link(r"{\highlight1 Ana}"),
        rtf_link(r"{\v Ana}"),
        html("<h2 id=ask-ana><a name=_Toc12 href=mailto:ana@example.com>Ask <span hidden>Ana</span></a></h2>"),
        html("<title>Ask Ana</title><h1 id=ask-ana><a name=_Toc12></a>Ask <b style='background:#000'>Ana</b></h1>"),
    ],
)
def test_links_anchors_and_titles_do_not_repeat_unseen_words(read, content):
    parsed = read("a", content)
    assert marks_of(parsed) == [("anchor", "", "_Toc12")]
    assert "ana" not in (parsed.title + parsed.layout.text).lower()


def test_the_address_of_a_struck_link_is_not_written_out(read):
    body = "<p>Write to <a href=mailto:old@example.com><del>old@example.com</del></a> HR."
    assert read("a", html(body)).layout.text == "Write to HR."


def test_a_drawing_in_a_page_hides_text_by_its_attributes(read):
    parsed = read("a", html("<svg><text>Exit</text><g display=none><text>Safe</text></g></svg>"))
    assert (parsed.layout.text, len(parsed.hidden)) == ("Exit", 1)


@pytest.mark.parametrize(("formatting", "expected"), [(r"\v", "x=25"), (r"\strike", "x=25"), (r"\highlight1", None)])
def test_an_equation_in_rtf_shows_only_what_is_seen(read, formatting, expected):
    equation = rf"{{\mmath{{\*\moMath {{\mr x=}}{{{formatting} {{\mr 9}}}}{{\mr 25}}}}}}"
    assert read("a", rtf(equation)).layout.text == (expected or "x=[redacted]25")


@pytest.mark.parametrize(
    "content",
    [
        word(p("Take ", field(r"EQ \f(1,2)"), " daily.")),
        rtf("Take " + test_rtf.field(r"EQ \\f(1,2)") + " daily."),
        rtf(r"Take {\object{\*\objclass Equation.3}{\result}} daily."),
    ],
)
def test_an_old_equation_is_marked(read, content):
    parsed = read("a", content)
    assert parsed.layout.text == "Take [equation] daily."
    assert parsed.warnings == ["Equations in an old format were not read; “[equation]” stands for each."]


@pytest.mark.parametrize(
    "content",
    [html("<math>" + "<msqrt>" * 300 + "x"), rtf(r"{\mmath" + r"{\mrad" * 300 + " x" + "}" * 301)],
)
def test_an_equation_that_is_too_deep_is_refused(read, content):
    with pytest.raises(Unreadable, match="more than 200 deep"):
        read("a", content)


def word_letterhead(width):
    header = p(drawing('<a:blipFill><a:blip r:embed="image"/></a:blipFill>', size=(width, 40)))
    links = '<Relationships><Relationship Id="image" Target="image"/></Relationships>'
    section = '<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>'
    return archive(parts(p("Body."), section, header=header, image=png()) | {"word/_rels/header.xml.rels": links})


def odt_letterhead(width):
    frame = f'<draw:frame svg:width="{width}pt" svg:height="40pt"><draw:image xlink:href="image"/></draw:frame>'
    return odt(odf.p("Body."), odf.p(frame), image=png())


def rtf_letterhead(width):
    return rtf(rf"{{\header{{\pict\pngblip\picwgoal{20 * width}\pichgoal800 {png().hex()}}}}}Body.")


@pytest.mark.parametrize("write", [word_letterhead, odt_letterhead, rtf_letterhead])
@pytest.mark.parametrize(("width", "expected"), [(400, "Lyon office\n\nBody."), (90, "Body.")])
def test_a_letterhead_is_recognised_and_a_logo_is_not(read, monkeypatch, write, width, expected):
    monkeypatch.setattr(pictures, "text_in_picture", lambda data, context: [Block(Kind.PARAGRAPH, "Lyon office")])
    parsed = read("a", write(width))
    assert (parsed.layout.text, parsed.pictures) == (expected, {})


@pytest.mark.parametrize(
    "content",
    [
        with_header(p('<w:r><w:pict><v:shape><v:textpath string="DRAFT"/></v:shape></w:pict></w:r>')),
        rtf(rf"{{\header {test_rtf.shape(gtextUNICODE='DRAFT')}}}Body."),
    ],
)
def test_a_watermark_is_a_property(read, content):
    parsed = read("a", content)
    assert (parsed.layout.text, parsed.metadata.properties) == ("Body.", {"Watermark": "DRAFT"})


@pytest.mark.parametrize("name", ["a.docx", "a.md", "a.txt", "a.html"])
@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("GEFAHR Öl ist heiß.", "warning"),
        ("Caution – it is hot.", "warning"),
        ("“Warning: low” is shown.", "paragraph"),
    ],
)
def test_the_words_that_open_a_warning(read, name, text, kind):
    assert blocks_of(read(name, f"Read this first.\n\n{text}"))[-1][0] == kind
