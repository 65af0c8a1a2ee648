import pytest
from PIL import Image

from knowledge.parsing.office import pictures
from knowledge.text.blocks import Block, Kind
from tests.knowledge.parsing.word.markup import NAMESPACES, drawing, p, shape, spans, word
from tests.support.files import saved, scan

PROSE = "The terms below apply to every lease. " * 6


def picture(name, crop="", **options):
    return drawing(f'<a:blipFill><a:blip r:embed="{name}"/><a:srcRect {crop}/></a:blipFill>', **options)


def test_the_text_of_a_picture_is_read_once_where_it_stands_and_as_cropped(read):
    page = scan("The lease ends in March.", *[""] * 5, "The rent is secret.").crop((100, 300, 1100, 700))
    shown = p(picture("image", 'b="50000"', names='descr="A lease"'))
    parsed = read("a.docx", word(p(PROSE), shown, p("Signed."), shown, image=saved(page, "PNG")))
    assert [text for _, _, text in spans(parsed)[1:]] == ["", "The lease ends in March.", "Signed.", ""]
    assert [span.label for span in parsed.layout.spans if span.kind == Kind.PICTURE] == ["A lease"] * 2
    assert [(each.width, each.height) for each in parsed.pictures.values()] == [(1000, 200)]


def test_a_word_file_of_pasted_scans_is_recognised(read):
    content = word(p(picture("image")), image=saved(scan("The lease ends in March."), "PNG"))
    assert read("a.docx", content).layout.text == "The lease ends in March."


def test_icons_are_not_recognised_and_pictures_past_the_limit_get_a_warning(read, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_RECOGNISED", 1)
    monkeypatch.setattr(pictures, "text_in_picture", lambda data, context: [Block(Kind.HEADING, "Seen")])
    images = {f"image{n}": saved(Image.new("L", (200, 200), n), "PNG") for n in range(3)}
    body = p(PROSE), p(picture("image0", size=(20, 20))), p(picture("image1"), picture("image2"))
    parsed = read("a.docx", word(*body, **images))
    assert [kind for kind, _, _ in spans(parsed)[1:]] == ["picture", "picture", "paragraph", "picture"]
    assert parsed.warnings == ["Text was looked for in only the first 1 of 2 pictures."]


def test_a_text_box_that_is_stored_twice_is_read_once(read):
    old = f"<w:r><w:pict><v:shape><w:txbxContent>{p('In a box.')}</w:txbxContent></v:shape></w:pict></w:r>"
    both = f'<mc:Choice Requires="wps">{shape("", p("In a box."))}</mc:Choice><mc:Fallback>{old}</mc:Fallback>'
    content = word(p(f"<mc:AlternateContent>{both}</mc:AlternateContent>", "Main text."))
    assert read("a.docx", content).layout.text == "Main text.\n\nIn a box."


def test_charts_diagrams_and_merged_files_are_read(read):
    point = '<c:strCache><c:pt idx="0"><c:v>{}</c:v></c:pt></c:strCache>'.format
    series = f"<c:ser><c:tx>{point('Sales')}</c:tx><c:cat>{point('May')}</c:cat><c:val>{point(12)}</c:val></c:ser>"
    chart = f"<c:chart><c:plotArea><c:barChart>{series}</c:barChart></c:plotArea></c:chart>"
    body = p(drawing('<c:chart r:id="chart"/>'), drawing('<dgm:relIds r:dm="diagramData"/>'))
    content = word(
        body,
        '<w:altChunk r:id="aFChunk"/>',
        chart=f"<c:chartSpace {NAMESPACES}>{chart}</c:chartSpace>".encode(),
        diagramData="<dgm:ptLst><dgm:pt><dgm:t><a:p><a:r><a:t>Plan</a:t></a:r></a:p></dgm:t></dgm:pt></dgm:ptLst>",
        aFChunk=b"<html><p>Merged in.</p></html>",
    )
    parsed = read("a.docx", content)
    assert (parsed.layout.text, parsed.warnings) == ("Category | Sales\nMay | 12\n\n- Plan\n\nMerged in.", [])


@pytest.mark.parametrize(
    ("content", "text", "warning"),
    [
        (
            '<w:r><w:object><o:OLEObject ProgID="Equation.3"/></w:object></w:r>',
            "See [equation]",
            "Equations in an old format were not read; “[equation]” stands for each.",
        ),
        (
            '<w:r><w:object><o:OLEObject ProgID="Excel.Sheet.12"/></w:object></w:r>',
            "See",
            "Not read: embedded objects.",
        ),
        (drawing('<c:chart r:id="lost"/>'), "See", "Not read: charts."),
        (picture("lost"), "See", "Not read: missing pictures."),
    ],
)
def test_what_cannot_be_read_is_named(read, content, text, warning):
    parsed = read("a.docx", word(p("See ", content)))
    assert (parsed.layout.text, parsed.warnings) == (text, [warning])
