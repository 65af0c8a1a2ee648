import pytest

from tests.knowledge.parsing.word.markup import BREAK, cell, marks, p, row, run, shading, shape, style, table, val, word

STYLES = (
    style("Secret", "<w:rPr><w:vanish/></w:rPr>", "character")
    + style("Inherits", kind="character", basedOn="Secret")
    + style("Notes", "<w:rPr><w:vanish/></w:rPr>")
    + style("Circle", basedOn="Circle")
    + style("Banner", f"<w:pPr>{shading('1F3864')}</w:pPr><w:rPr>{val(color='FFFFFF')}</w:rPr>")
    + style(
        "Dark",
        f'<w:tblStylePr w:type="firstRow"><w:rPr>{val(color="FFFFFF")}</w:rPr>'
        f"<w:tcPr>{shading('000000')}</w:tcPr></w:tblStylePr>",
        "table",
    )
)
BOX = f"<w:txbxContent>{p('salary')}</w:txbxContent>"
WHITE = run("salary", color="FFFFFF")


@pytest.mark.parametrize(
    "hidden",
    [
        p(run("salary", "<w:vanish/>")),
        p(run("salary", rStyle="Inherits")),
        p("salary", pStyle="Notes"),
        p(WHITE),
        p(run("salary", '<w:color w:val="000000" w:themeColor="background1"/>')),
        p(run("salary", color="FFFF00", highlight="yellow")),
        p(run("salary", sz=2)),
        table(row(cell(p(run("salary", color="D9E2F3")), shading("D9E2F3")))),
        p(shape("FFFFFF", p(WHITE))),
        p(shape("1F3864")) + p(WHITE),
        p(shape("", p("salary"), names='hidden="1"')),
        p(f'<w:r><w:pict><v:shape style="visibility:hidden">{BOX}</v:shape></w:pict></w:r>'),
        p("<m:oMath><m:r><w:rPr><w:vanish/></w:rPr><m:t>salary</m:t></m:r></m:oMath>"),
    ],
)
def test_hidden_text_is_left_out_until_it_is_let_in(read, hidden):
    content = word(p("Shown."), hidden, styles=STYLES)
    parsed = read("a.docx", content)
    assert (parsed.layout.text, len(parsed.hidden), parsed.covered) == ("Shown.", 1, [])
    assert read("a.docx", content, reads_hidden=True).layout.text == "Shown.\n\nsalary"


@pytest.mark.parametrize(
    "visible",
    [
        p(run("salary", vanish=0), pStyle="Notes"),
        p(run("salary", rStyle="Secret"), pStyle="Notes"),
        p("salary", pStyle="Circle"),
        p("salary", pStyle="Banner"),
        p("salary", properties=shading("000000")),
        p(run("salary", color="FFFFFF", highlight="black")),
        p(run("salary", color="BFBFBF")),
        p(run("salary", color="000000", highlight="yellow")),
        table(row(cell("salary", shading("000000")))),
        table(row(cell(p(run("salary", color="000000")), shading("4472C4")))),
        table(row(cell(table(row(p(WHITE))), shading("1F3864")))),
        table(row("salary"), tblStyle="Dark"),
        p(shape("1F3864", p(WHITE))),
        p(shape("1F3864", is_behind=True)) + p(WHITE),
        p("salary", run(" ", color="FFFFFF"), run("_", "<w:vanish/>")),
    ],
)
def test_text_that_stands_out_from_its_background_is_read(read, visible):
    parsed = read("a.docx", word(visible, styles=STYLES))
    assert (parsed.layout.text, parsed.hidden, parsed.covered) == ("salary", [], [])


def test_a_cover_picture_does_not_vouch_for_white_text_on_later_pages(read):
    cover = p(shape("1F3864", is_behind=True)) + p(run("Report", color="FFFFFF"))
    parsed = read("a.docx", word(cover, p(BREAK, "Shown."), p(WHITE), p(BREAK), p(WHITE)))
    assert parsed.layout.text == "Report\n\nShown."
    assert parsed.hidden == ["text in the colour of its background on pages 2–3"]


@pytest.mark.parametrize(
    "properties",
    [val(highlight="black"), val(highlight="black", color="1F3864"), shading("000000") + val(color="000000")],
)
def test_blacked_out_words_are_never_read(read, properties):
    secret = f'<w:hyperlink r:id="hyperlink">{run("Ann", properties)}{run(" Lee", properties)}</w:hyperlink>'
    content = word(p("We paid ", secret, " in May."), links={"hyperlink": "mailto:ann@example.com"})
    parsed = read("a.docx", content, reads_hidden=True)
    assert (parsed.layout.text, marks(parsed)) == ("We paid [redacted] in May.", [])
    assert parsed.covered == ["blacked-out text"]


def test_a_black_cell_covers_black_text(read):
    secret = cell(p(run("91,000", color="000000")), shading("000000"))
    parsed = read("a.docx", word(table(row("Name", "Pay"), row("Ann", secret))))
    assert parsed.layout.text == "Name | Pay\nAnn | [redacted]"


def test_the_words_under_a_black_shape_are_left_out(read):
    covered = read("a.docx", word(p(shape("000000", top=0, size=(42, 14)), "Ann ", "Lee", " was paid in May.")))
    assert (covered.layout.text, covered.covered) == ("[redacted] was paid in May.", ["blacked-out text"])
    apart = read("a.docx", word(p(shape("000000", top=200), "Shown.")))
    assert (apart.layout.text, apart.covered) == ("Shown.", [])
    assert "black shape" in apart.warnings[0]


def test_tracked_changes_read_as_accepted(read):
    changes = f"<w:del><w:r><w:delText>20</w:delText></w:r></w:del><w:ins>{run('25')}</w:ins>"
    opening = p("You get ", changes, properties="<w:rPr><w:del/></w:rPr>")
    rows = table(row("Grade", "Days"), row("A", "20", properties="<w:del/>"), row("A", "25"))
    parsed = read("a.docx", word(opening, p(f"<w:moveFrom>{run(' weeks')}</w:moveFrom>", " days."), rows))
    assert parsed.layout.text == "You get 25 days.\n\nGrade | Days\nA | 25"
