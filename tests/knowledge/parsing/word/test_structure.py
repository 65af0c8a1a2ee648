import docx

from tests.knowledge.parsing.word.markup import (
    BREAK,
    cell,
    field,
    font,
    marks,
    p,
    row,
    run,
    spans,
    style,
    table,
    val,
    word,
)
from tests.support.files import saved

HEADINGS = "".join(
    style(f"heading {n + 1}", f"<w:pPr><w:numPr>{val(ilvl=n, numId=1)}</w:numPr></w:pPr>") for n in range(2)
)
MONOSPACED = font("Consolas")


def level(index, number_format, text, more="", start=1, indent=720):
    settings = val(start=start, numFmt=number_format, lvlText=text)
    return f'<w:lvl w:ilvl="{index}">{settings}{more}<w:pPr><w:ind w:left="{indent * (index + 1)}"/></w:pPr></w:lvl>'


def definition(number, *content):
    abstract = f'<w:abstractNum w:abstractNumId="{number}">{"".join(content)}</w:abstractNum>'
    return f'{abstract}<w:num w:numId="{number}">{val(abstractNumId=number)}</w:num>'


def item(text, number=1, depth=0):
    return p(text, properties=f"<w:numPr>{val(ilvl=depth, numId=number)}</w:numPr>")


def test_items_have_their_depths_and_numbers(read):
    levels = (
        level(0, "decimal", "%1.", start=3),
        level(1, "lowerLetter", "(%2)"),
        level(2, "lowerRoman", "%3)", start=4),
    )
    override = f'<w:lvlOverride w:ilvl="0">{val(startOverride=1)}</w:lvlOverride>'
    restart = f'<w:num w:numId="2">{val(abstractNumId=1)}{override}</w:num>'
    body = item("A"), item("B", depth=1), item("C", depth=2), item("D"), item("E", depth=1), item("F", 2)
    assert spans(read("a.docx", word(*body, numbering=definition(1, *levels) + restart))) == [
        ("item", 0, "3. A"),
        ("item", 1, "(a) B"),
        ("item", 2, "iv) C"),
        ("item", 0, "4. D"),
        ("item", 1, "(a) E"),
        ("item", 0, "1. F"),
    ]


def test_headings_have_their_numbers_also_from_a_list_style_with_legal_numbering(read):
    levels = level(0, "upperRoman", "Article %1"), level(1, "decimal", "%1.%2", "<w:isLgl/>")
    numbering = definition(1, val(numStyleLink="Articles")) + definition(2, val(styleLink="Articles"), *levels)
    body = p("Scope", pStyle="heading1"), p("Pay", pStyle="heading1"), p("Overtime", pStyle="heading2")
    styles = HEADINGS + style("Annex", f"<w:pPr>{val(outlineLvl=0)}</w:pPr>")
    assert spans(read("a.docx", word(*body, p("Forms", pStyle="Annex"), styles=styles, numbering=numbering))) == [
        ("heading", 1, "Article I Scope"),
        ("heading", 1, "Article II Pay"),
        ("heading", 2, "2.1 Overtime"),
        ("heading", 1, "Forms"),
    ]


def test_numbers_run_through_tables_and_struck_items_but_not_deleted_ones(read):
    deleted = item("").replace("</w:pPr>", "<w:rPr><w:del/></w:rPr></w:pPr>")
    body = item("A"), deleted, table(row(item("B"), "x")), item(run("C", strike=1)), item("D")
    text = read("a.docx", word(*body, numbering=definition(1, level(0, "chineseCounting", "%1.")))).layout.text
    assert text == "1. A\n\n2. B | x\n\n4. D"


def test_indents_put_lists_paragraphs_and_code_inside_an_item(read):
    boxes = level(0, "bullet", "\uf0a8", f"<w:rPr>{font('Wingdings')}</w:rPr>", indent=1440)
    numbering = definition(1, level(0, "decimal", "%1.")) + definition(2, boxes)
    indent = '<w:ind w:left="720"/>'
    inside = p("Then run:", properties=indent), p(run("ls", MONOSPACED), properties=indent)
    body = item("Check"), item("Fuel", 2), *inside, p("Done."), p("•\tTyped"), p("- 5 degrees")
    assert spans(read("a.docx", word(*body, numbering=numbering))) == [
        ("item", 0, "1. Check"),
        ("item", 1, "- ☐ Fuel"),
        ("paragraph", 1, "Then run:"),
        ("code", 1, "ls"),
        ("paragraph", 0, "Done."),
        ("item", 0, "- Typed"),
        ("paragraph", 0, "- 5 degrees"),
    ]


def test_the_built_in_styles_give_the_outline(read):
    document = docx.Document()
    for name in ("Title", "Subtitle", "Heading 2", "List Number", "List Bullet 2", "List Continue", "Normal"):
        document.add_paragraph(name, name)
    parsed = read("a.docx", saved(document))
    assert spans(parsed) == [
        ("heading", 0, "Title"),
        ("paragraph", 0, "Subtitle"),
        ("heading", 2, "Heading 2"),
        ("item", 0, "1. List Number"),
        ("item", 1, "- List Bullet 2"),
        ("paragraph", 1, "List Continue"),
        ("paragraph", 0, "Normal"),
    ]


def test_code_is_found_by_its_style_or_its_font(read):
    lines = [p(line, pStyle="SourceCode") for line in ("if ready:", "", "    go()")]
    body = p("Run ", run("make", MONOSPACED), " first."), *lines, p("Be kind.", pStyle="CodeofConduct")
    parsed = read("a.docx", word(*body, styles=style("Source Code") + style("Code of Conduct")))
    assert spans(parsed)[1:] == [("code", 0, "if ready:\n\n    go()"), ("paragraph", 0, "Be kind.")]
    assert marks(parsed) == [("code", "make", "")]


def test_a_document_that_is_monospaced_throughout_has_no_code(read):
    parsed = read("a.docx", word(p(run("Dear Ann,", MONOSPACED)), p(run("Thank you.", MONOSPACED))))
    assert (spans(parsed), marks(parsed)) == ([("paragraph", 0, "Dear Ann,"), ("paragraph", 0, "Thank you.")], [])


def test_warnings_are_found_by_their_style_or_their_opening(read):
    boxed = table(row(cell(p("DANGER") + p("High voltage."))))
    body = p("Hot.", pStyle="CautionBox"), p("Warning: sharp."), boxed, p("Warning lights are red.")
    assert spans(read("a.docx", word(*body, styles=style("Caution Box")))) == [
        ("warning", 0, "Hot."),
        ("warning", 0, "Warning: sharp."),
        ("warning", 0, "DANGER\nHigh voltage."),
        ("paragraph", 0, "Warning lights are red."),
    ]


def test_a_table_keeps_merged_cells_nested_tables_and_links(read):
    header = "<w:tblHeader/>"
    link = p(field('HYPERLINK "https://example.com"', "5"))
    rows = [
        row(cell("Depot", vMerge="restart"), cell("2025", gridSpan=2), properties=header),
        row(cell("", "<w:vMerge/>"), "Orders", "Returns", properties=header),
        row(cell("North", vMerge="restart"), "40", link),
        row(cell("", "<w:vMerge/>"), "41", table(row("May", "2"), row("June", "4"))),
    ]
    parsed = read("a.docx", word(table(*rows)))
    assert parsed.layout.text == "Depot | 2025 Orders | 2025 Returns\nNorth | 40 | 5\nNorth | 41 | May, 2; June, 4"
    assert marks(parsed) == [("link", "5", "https://example.com")]


def test_pages_are_counted_through_paragraphs_tables_and_blank_pages(read):
    rows = row("Name", "Note"), row(p("Ann", BREAK, "e"), p("a", BREAK, "b")), row("Bob", "c")
    end = p("End.", properties="<w:sectPr/>")
    body = (
        p("One ", BREAK, "whole."),
        table(*rows),
        end,
        p(BREAK, "Odd."),
        f"<w:sectPr>{val(type='oddPage')}</w:sectPr>",
    )
    layout = read("a.docx", word(*body)).layout
    starts = [(layout.text[offset : offset + 3], page) for offset, page in layout.page_starts]
    assert starts == [("One", 1), ("Nam", 2), ("Bob", 3), ("Odd", 5)]
    assert read("a.docx", word(p("Never laid out."))).layout.page_starts == []
