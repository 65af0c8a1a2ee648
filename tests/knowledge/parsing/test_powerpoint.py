import pptx
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

from knowledge.text.layout import page_at
from tests.support.files import saved, scan


def deck():
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Plans", "Hire two people\nOpen in Lyon"
    slide.notes_slide.notes_text_frame.text = "Mention the lease."
    return presentation


def test_slides_with_notes_groups_tables_and_charts(read):
    presentation = deck()
    shapes = presentation.slides.add_slide(presentation.slide_layouts[6]).shapes
    figures = CategoryChartData(number_format="0%")
    figures.categories = ["North", "South"]
    figures.add_series("Growth", [0.12, 0.3])
    shapes.add_chart(XL_CHART_TYPE.PIE, 0, Cm(10), Cm(5), Cm(5), figures)
    table = shapes.add_table(2, 2, 0, Cm(5), Cm(8), Cm(2)).table
    for cell, text in zip(table.iter_cells(), ["Site", "Staff", "Lyon", "12"], strict=True):
        cell.text = text
    shapes.add_group_shape().shapes.add_textbox(0, Cm(1), Cm(5), Cm(1)).text = "Drawn last, read first."
    layout = read("a.pptx", saved(presentation)).layout
    assert layout.text.split("\n\n") == [
        *("Plans", "- Hire two people\n- Open in Lyon", "Speaker notes: Mention the lease.", "Slide 2"),
        *("Drawn last, read first.", "Site | Staff\nLyon | 12", "Category | Growth\nNorth | 12%\nSouth | 30%"),
    ]
    assert page_at(layout.page_starts, layout.text.index("Staff")) == 2


def test_a_slide_that_is_only_a_picture_is_recognised_or_reported(read, tmp_path):
    presentation = deck()
    for number, picture in enumerate([scan("The lease ends in March."), scan()]):
        picture.save(tmp_path / f"{number}.png")
        slide = presentation.slides.add_slide(presentation.slide_layouts[6])
        slide.shapes.add_picture(str(tmp_path / f"{number}.png"), 0, 0)
    parsed = read("a.pptx", saved(presentation))
    assert parsed.layout.text.endswith("Slide 2\n\nThe lease ends in March.")
    assert parsed.warnings == ["No text was found in the pictures on slide 3."]
