import io
import zipfile

import pptx
import pytest
from lxml import etree
from PIL import Image
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.oxml import parse_xml
from pptx.util import Cm, Pt

from knowledge.parsing.office import pictures
from knowledge.text.blocks import Block, Kind
from knowledge.text.layout import page_at
from tests.support.files import archive, saved, scan

NAMESPACES = """xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"
xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main"
xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"
xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"
xmlns:a14="http://schemas.microsoft.com/office/drawing/2010/main"
xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" """
BLACK, NAVY, WHITE = "000000", "1F3864", "FFFFFF"


def deck():
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Plans", "Hire two people\nOpen in Lyon"
    slide.notes_slide.notes_text_frame.text = "Mention the lease."
    return presentation


@pytest.fixture
def presentation():
    return pptx.Presentation()


@pytest.fixture
def slide(presentation):
    slide = presentation.slides.add_slide(presentation.slide_layouts[5])
    slide.shapes.title.text = "Title"
    return slide


@pytest.fixture
def shown(read, presentation):
    return lambda **options: read("a.pptx", saved(presentation), **options)


def body(parsed):
    return parsed.layout.text.removeprefix("Title").strip()


def marks(parsed):
    return [(mark.kind, parsed.layout.text[mark.start : mark.end], mark.target) for mark in parsed.layout.marks]


def kinds(parsed):
    return [(span.kind, span.level, parsed.layout.text[span.start : span.end]) for span in parsed.layout.spans]


def png(size=(200, 100), colour="red"):
    return saved(Image.new("RGB", size, colour), "PNG")


def element(markup):
    return parse_xml(f"<root {NAMESPACES}>{markup}</root>")[0]


def text_box(holder, text, colour=None, left=2, top=6):
    box = holder.shapes.add_textbox(Cm(left), Cm(top), Cm(20), Cm(1.2))
    box.text = text
    if colour:
        box.text_frame.paragraphs[0].runs[0].font.color.rgb = RGBColor.from_string(colour)
    return box


def add_paragraphs(slide, *paragraphs):
    text = text_box(slide, "").text_frame._txBody
    text.extend(element(f"<a:p>{each}</a:p>") for each in paragraphs)


def run(text, attributes="", children=""):
    return f"<a:r><a:rPr {attributes}>{children}</a:rPr><a:t>{text}</a:t></a:r>"


def paint(fill, colour):
    fill.solid()
    fill.fore_color.rgb = RGBColor.from_string(colour)


def rectangle(slide, colour, left=1, top=5.5, width=23, height=2.5):
    shape = slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, Cm(left), Cm(top), Cm(width), Cm(height))
    paint(shape.fill, colour)
    return shape


def add_table(slide, *rows):
    table = slide.shapes.add_table(len(rows), len(rows[0]), 0, Cm(5), Cm(6 * len(rows[0])), Cm(len(rows))).table
    for cell, text in zip(table.iter_cells(), (text for row in rows for text in row), strict=True):
        cell.text = text
    return table


def test_slides_with_groups_tables_and_charts(read):
    presentation = deck()
    slide = presentation.slides.add_slide(presentation.slide_layouts[6])
    figures = CategoryChartData(number_format="0%")
    figures.categories = ["North", "South"]
    figures.add_series("Growth", [0.12, 0.3])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, Cm(10), Cm(5), Cm(5), figures)
    add_table(slide, ["Site", "Staff"], ["Lyon", "12"])
    text_box(slide.shapes.add_group_shape(), "Drawn last, read first.", top=1)
    layout = read("a.pptx", saved(presentation)).layout
    assert layout.text.split("\n\n") == [
        *("Plans", "- Hire two people\n- Open in Lyon", "Slide 2"),
        *("Drawn last, read first.", "Site | Staff\nLyon | 12", "Category | Growth\nNorth | 12%\nSouth | 30%"),
    ]
    assert page_at(layout.page_starts, layout.text.index("Staff")) == 2


def test_a_chart_with_an_axis_title_and_grouped_categories(slide, shown):
    figures = CategoryChartData()
    for year in ("2024", "2025"):
        category = figures.add_category(year)
        category.add_sub_category("H1")
        category.add_sub_category("H2")
    figures.add_series("Sales", [1, 2, 3, 4])
    chart = slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, Cm(5), Cm(9), Cm(9), figures).chart
    chart.value_axis.axis_title.text_frame.text = "€ million"
    assert body(shown()) == "€ million\n\nCategory | Sales\n2024 H1 | 1\n2024 H2 | 2\n2025 H1 | 3\n2025 H2 | 4"


def test_series_with_their_own_x_values_have_their_own_tables(slide, shown):
    figures = XyChartData()
    for name, x, y in (("Old", 1, 10), ("New", 2, 30)):
        figures.add_series(name).add_data_point(x, y)
    slide.shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, 0, Cm(5), Cm(9), Cm(9), figures)
    assert body(shown()) == "Category | Old\n1 | 10\n\nCategory | New\n2 | 30"


@pytest.mark.parametrize(
    "kind",
    [
        *(f"openxmlformats-officedocument.presentationml.{kind}" for kind in ("slideshow", "template")),
        *(f"ms-powerpoint.{kind}.macroEnabled" for kind in ("presentation", "slideshow", "template")),
    ],
)
def test_shows_templates_and_files_with_macros(read, kind):
    with zipfile.ZipFile(io.BytesIO(saved(deck()))) as package:
        members = {name: package.read(name) for name in package.namelist()}
    usual = b"openxmlformats-officedocument.presentationml.presentation.main"
    members["[Content_Types].xml"] = members["[Content_Types].xml"].replace(usual, f"{kind}.main".encode())
    assert read("upload", archive(members)).layout.text == "Plans\n\n- Hire two people\n- Open in Lyon"


class TestWhatIsNotShown:
    def test_it_is_left_out_until_a_manager_lets_it_in(self, presentation, slide, shown):
        group = slide.shapes.add_group_shape()
        text_box(group, "In a hidden group", top=5)
        group.element.xpath(".//p:cNvPr")[0].set("hidden", "1")
        text_box(slide, "Parked", left=30)
        text_box(slide, "White", WHITE, top=8)
        text_box(slide, "Pasted over", top=10)
        rectangle(slide, WHITE, top=9.5)
        text_box(slide, "Over the edge", left=-2, top=14)
        slide.notes_slide.notes_text_frame.text = "Say nothing."
        for number in range(2):
            skipped = presentation.slides.add_slide(presentation.slide_layouts[5])
            skipped.shapes.title.text = f"Skipped {number}"
            skipped.element.set("show", "0")
        parsed = shown()
        assert body(parsed) == "Over the edge"
        assert set(parsed.hidden) == {
            *("hidden shapes on slide 1", "shapes beyond the edge on slide 1", "text behind a shape on slide 1"),
            *("text in the colour of its background on slide 1", "speaker notes on slide 1", "hidden slides 2–3"),
        }
        assert body(shown(reads_hidden=True)).split("\n\n") == [
            *("In a hidden group", "Parked", "White", "Pasted over", "Over the edge"),
            *("Speaker notes: Say nothing.", "Skipped 0", "Skipped 1"),
        ]

    def test_empty_shapes_and_notes_are_not_noted(self, slide, shown):
        rectangle(slide, NAVY, left=40)
        rectangle(slide, NAVY).element.xpath(".//p:cNvPr")[0].set("hidden", "1")
        slide.notes_slide.notes_text_frame.text = " "
        assert shown().hidden == []

    def test_a_group_moves_its_members_onto_the_slide(self, slide, shown):
        group = slide.shapes.add_group_shape()
        text_box(group, "Moved", left=50)
        group.left = Cm(1)
        assert body(shown()) == "Moved"

    @pytest.mark.parametrize("behind", ["shape", "part of a shape", "picture", "slide", "master", "layout's shape"])
    def test_white_text_on_something_dark_is_read(self, slide, shown, behind):
        if behind == "picture":
            slide.shapes.add_picture(io.BytesIO(png((20, 20))), 0, 0, Cm(25), Cm(19))
        elif behind in ("slide", "master"):
            paint((slide if behind == "slide" else slide.slide_layout.slide_master).background.fill, NAVY)
        else:
            panel = rectangle(slide, NAVY, width=4 if behind == "part of a shape" else 23)
            if behind == "layout's shape":
                slide.slide_layout.shapes._spTree.append(panel.element)
        text_box(slide, "Seen", WHITE)
        parsed = shown()
        assert (body(parsed), parsed.hidden) == ("Seen", [])

    def test_theme_colours_follow_the_masters_map(self, slide, shown):
        slide.slide_layout.slide_master.element.xpath("p:clrMap")[0].attrib.update({"bg1": "dk2", "tx1": "lt1"})
        text_box(slide, "Light on dark")
        font = text_box(slide, "Dark on dark", top=9).text_frame.paragraphs[0].runs[0].font
        font.color.theme_color = MSO_THEME_COLOR.BACKGROUND_1
        assert body(shown()) == "Light on dark"

    def test_black_highlight_and_black_on_black_are_never_read(self, slide, shown):
        black = f'<a:highlight><a:srgbClr val="{BLACK}"/></a:highlight>'
        white = f'<a:solidFill><a:srgbClr val="{WHITE}"/></a:solidFill>'
        add_paragraphs(
            slide,
            run("Pay is ") + run("91,", "", black) + run("000 ", 'b="1"', black) + run("a year."),
            run("Inverse", "", white + black),
        )
        paint(text_box(slide, "Black on black", top=12).fill, BLACK)
        parsed = shown(reads_hidden=True)
        assert body(parsed) == "Pay is [redacted] a year.\n\nInverse\n\n[redacted]"
        assert parsed.covered == ["blacked-out text on slide 1"]

    def test_only_the_words_under_a_black_shape_are_covered(self, slide, shown):
        frame = text_box(slide, "Bonus: 91,000 a year\nPaid in March").text_frame
        frame.paragraphs[0].font.name, frame.paragraphs[0].font.size = "Arial", Pt(20)
        rectangle(slide, BLACK, left=4.55, top=6.1, width=2.3, height=0.9)
        assert body(shown()) == "Bonus: [redacted] a year\n\nPaid in March"

    def test_text_that_overflows_its_box_is_covered_where_it_stands(self, slide, shown):
        box = text_box(slide, "Bonus: 91,000 a year")
        box.width, font = Cm(1), box.text_frame.paragraphs[0].font
        font.name, font.size = "Arial", Pt(20)
        rectangle(slide, BLACK, left=4.55, top=6.1, width=2.3, height=0.9)
        assert body(shown()) == "Bonus: [redacted] a year"

    def test_a_black_shape_over_a_cell(self, slide, shown):
        add_table(slide, ["Name", "Pay"], ["Ana", "91,000"], ["Ben", "40,000"])
        rectangle(slide, BLACK, left=6, top=6, width=6, height=1)
        assert body(shown()) == "Name | Pay\nAna | [redacted]\nBen | 40,000"

    def test_an_animated_shape_covers_nothing(self, slide, shown):
        text_box(slide, "The answer")
        cover = rectangle(slide, BLACK)
        slide.element.append(element(f'<p:timing><p:spTgt spid="{cover.shape_id}"/></p:timing>'))
        assert body(shown()) == "The answer"


class TestFormatting:
    def test_struck_raised_and_lowered_text_and_symbols(self, slide, shown):
        add_paragraphs(
            slide,
            run("It costs ") + run("5", 'strike="sngStrike"') + run("25", 'strike="noStrike"'),
            run("10") + run("3", 'baseline="30000"') + run(" t of CO") + run("2", 'baseline="-25000"'),
            run("\uf0fe Signed", "", '<a:sym typeface="Wingdings"/>')
            + run(" o", "", '<a:latin typeface="Wingdings"/>'),
        )
        parsed = shown()
        assert body(parsed) == "It costs 25\n\n10³ t of CO₂\n\n☒ Signed ☐"
        assert parsed.warnings == ["Text that is struck out was left out."]

    def test_a_shape_with_an_equation(self, slide, shown):
        fraction = "<m:f><m:num><m:r><m:t>a+b</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"
        add_paragraphs(slide, run("Mean: ") + f"<a14:m><m:oMath>{fraction}</m:oMath></a14:m>")
        shape = slide.shapes[-1].element
        choices = f"<mc:Choice>{etree.tostring(shape).decode()}</mc:Choice><mc:Fallback/>"
        shape.getparent().replace(shape, element(f"<mc:AlternateContent>{choices}</mc:AlternateContent>"))
        assert body(shown()) == "Mean: (a+b)/2"

    def test_numbers_tick_boxes_code_and_warnings(self, slide, shown):
        first, lettered = '<a:pPr><a:buAutoNum type="arabicPeriod" startAt="3"/></a:pPr>', 'type="alphaLcParenR"'
        code = '<a:latin typeface="Consolas"/>'
        add_paragraphs(
            slide,
            first + run("Stop"),
            f'<a:pPr lvl="1"><a:buAutoNum {lettered}/></a:pPr>' + run("Gently"),
            first + run("Start"),
            '<a:pPr><a:buFont typeface="Wingdings"/><a:buChar char="þ"/></a:pPr>' + run("Tested"),
            run("if up:", "", code),
            run("    go()", "", code),
            run("WARNING: it is hot"),
        )
        assert kinds(shown())[1:] == [
            *(("item", 0, "3. Stop"), ("item", 1, "a) Gently"), ("item", 0, "4. Start"), ("item", 0, "- ☒ Tested")),
            *(("code", 0, "if up:\n    go()"), ("warning", 0, "WARNING: it is hot")),
        ]

    def test_smart_art(self, slide, shown):
        points = "".join(f"<pt><t><a:p>{run(text)}</a:p></t></pt>" for text in ("Plan", "", "Build"))
        markup = f"<dataModel {NAMESPACES}><ptLst>{points}</ptLst></dataModel>".encode()
        data = Part(PackURI("/ppt/diagrams/data1.xml"), "application/xml", slide.part.package, markup)
        link = f'<relIds r:dm="{slide.part.relate_to(data, RELATIONSHIP_TYPE.DIAGRAM_DATA)}"/>'
        graphic = f'<a:graphic><a:graphicData uri="/diagram">{link}</a:graphicData></a:graphic>'
        slide.shapes._spTree.append(element(f"<p:graphicFrame>{graphic}</p:graphicFrame>"))
        assert body(shown()) == "- Plan\n- Build"

    def test_links(self, presentation, slide, shown):
        last = presentation.slides.add_slide(presentation.slide_layouts[5])
        last.shapes.title.text = "End"
        runs = [
            text_box(slide, text, top=top).text_frame.paragraphs[0].runs[0] for top, text in ((6, "Site"), (8, "Skip"))
        ]
        runs[0].hyperlink.address = "https://example.com/a"
        runs[1]._r.get_or_add_rPr().add_hlinkClick(slide.part.relate_to(last.part, RELATIONSHIP_TYPE.SLIDE))
        assert marks(shown()) == [
            ("link", "Site", "https://example.com/a"),
            ("link", "Skip", "#slide-2"),
            ("anchor", "", "slide-2"),
        ]

    def test_merged_cells(self, slide, shown):
        table = add_table(slide, ["Site", "Staff", ""], ["", "2024", "2025"], ["Lyon", "9", "12"], ["", "1", "2"])
        for start, end in [((0, 0), (1, 0)), ((0, 1), (0, 2)), ((2, 0), (3, 0))]:
            table.cell(*start).merge(table.cell(*end))
        assert body(shown()) == "Site | Staff 2024 | Staff 2025\nLyon | 9 | 12\nLyon | 1 | 2"

    def test_a_footer_is_read_once(self, presentation, shown):
        for title in ("One", "Two"):
            slide = presentation.slides.add_slide(presentation.slide_layouts[5])
            slide.shapes.title.text = title
            for kind, text in (("ftr", "DRAFT"), ("sldNum", "7")):
                text_box(slide, text, top=17).element.xpath(".//p:nvPr")[0].append(element(f'<p:ph type="{kind}"/>'))
        assert shown().layout.text == "One\n\nDRAFT\n\nTwo"


class TestPictures:
    def test_they_are_recognised_or_reported(self, read):
        presentation = deck()
        words = scan("The lease ends in March.").crop((0, 300, 900, 500))
        presentation.slides[0].shapes.add_picture(io.BytesIO(saved(words, "PNG")), 0, Cm(12))
        presentation.slides.add_slide(presentation.slide_layouts[6]).shapes.add_picture(io.BytesIO(png((20, 20))), 0, 0)
        parsed = read("a.pptx", saved(presentation))
        assert parsed.layout.text.endswith("Open in Lyon\n\nThe lease ends in March.")
        assert parsed.warnings == ["No text was found in the pictures on slide 2."]

    def test_they_are_kept_as_cropped_and_as_blacked_out(self, slide, shown, monkeypatch):
        def recognise(data, context):
            is_covered = Image.open(io.BytesIO(data)).convert("RGB").getpixel((10, 10)) == (0, 0, 0)
            return [Block(Kind.PARAGRAPH, "Pay" if is_covered else "Pay 91,000")]

        monkeypatch.setattr(pictures, "text_in_picture", recognise)
        slide.shapes.add_picture(io.BytesIO(png((400, 100))), Cm(2), Cm(6), Cm(10), Cm(5)).crop_right = 0.5
        rectangle(slide, BLACK, left=2, top=6, width=5, height=5)
        parsed = shown()
        (picture,) = parsed.pictures.values()
        image = Image.open(io.BytesIO(picture.data)).convert("RGB")
        assert (image.size, max(image.getpixel((50, 50))) < 9, image.getpixel((150, 50))[0] > 240) == (
            (200, 100),
            True,
            True,
        )
        assert (body(parsed), parsed.covered) == ("Pay", ["blacked-out text on slide 1"])

    def test_icons_and_repeats_are_not_recognised_nor_those_past_the_limit(self, slide, shown, monkeypatch):
        monkeypatch.setattr(pictures, "text_in_picture", lambda data, context: [Block(Kind.PARAGRAPH, "Words")])
        monkeypatch.setattr(pictures, "MAX_RECOGNISED", 2)
        text_box(slide, "Text", top=4)
        for colour, width in [("red", 9), ("red", 9), ("blue", 1), ("green", 9), ("grey", 9)]:
            slide.shapes.add_picture(io.BytesIO(png(colour=colour)), 0, Cm(8), Cm(width))
        parsed = shown()
        assert (body(parsed), len(parsed.pictures)) == ("Text\n\nWords\n\nWords", 4)
        assert parsed.warnings == ["Text was looked for in only the first 2 of 3 pictures."]

    def test_video_and_embedded_files_are_named(self, slide, shown):
        slide.shapes.add_movie(io.BytesIO(b"film"), 0, Cm(5), Cm(2), Cm(2), mime_type="video/mp4")
        slide.shapes.add_ole_object(io.BytesIO(b"x"), "Package", 0, Cm(9), icon_file=io.BytesIO(png((20, 20))))
        assert shown().warnings == ["Not read: video or sound on slide 1; embedded objects on slide 1."]
