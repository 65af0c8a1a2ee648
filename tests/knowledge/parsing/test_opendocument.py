import pytest

from knowledge.parsing import Unreadable
from tests.knowledge.parsing.test_powerpoint import kinds, marks, png
from tests.support.files import archive

PREFIXES = ("office", "text", "table", "draw", "style", "fo", "svg", "xlink", "form", "field", "presentation", "chart")
NAMESPACES = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in PREFIXES)


def document(content):
    return f"<office:document {NAMESPACES}>{content}</office:document>"


def style(name, family="text", parent="", text="", other=""):
    return f"""<style:style style:name="{name}" style:family="{family}" style:parent-style-name="{parent}">
    <style:graphic-properties {other}/><style:text-properties {text}/></style:style>"""


def p(content, style=""):
    return f'<text:p text:style-name="{style}">{content}</text:p>'


def span(style, content):
    return f'<text:span text:style-name="{style}">{content}</text:span>'


def items(*contents, attributes=""):
    listed = "".join(f"<text:list-item>{each}</text:list-item>" for each in contents)
    return f"<text:list {attributes}>{listed}</text:list>"


def cell(content, attributes=""):
    return f"<table:table-cell {attributes}>{p(content)}</table:table-cell>"


def frame(content, attributes="", x=2, y=5):
    return (
        f'<draw:frame svg:x="{x}cm" svg:y="{y}cm" svg:width="15cm" svg:height="2cm" {attributes}>{content}</draw:frame>'
    )


def box(text, attributes="", **place):
    return frame(f"<draw:text-box>{p(text)}</draw:text-box>", attributes, **place)


STYLES = "".join(
    [
        style("White", text='fo:color="#ffffff"'),
        style("Marker", text='fo:background-color="#000000"'),
        style("Secret", "paragraph", text='text:display="none"'),
        style("Heir", "paragraph", "Secret"),
        style("Shown", text='text:display="true"'),
        style("Band", "paragraph", other='fo:background-color="#000000"'),
        style("Struck", text='style:text-line-through-style="solid"'),
        style("Up", text='style:text-position="super 58%"'),
        style("Down", text='style:text-position="-33% 58%"'),
        style("Signs", text='style:font-name="Wingdings"'),
        style("Source_20_Text"),
        style("Listing", "paragraph", text="fo:font-family=\"'Liberation Mono'\""),
        style("Navy", "table-cell", other='fo:background-color="#1f3864"'),
        style("Bar", "graphic", other='draw:fill="solid" draw:fill-color="#000000"'),
        style("Behind", "graphic", other='style:wrap="run-through" style:run-through="background"'),
        style("Cropped", "graphic", other='fo:clip="rect(0in, 1in, 0in, 0in)"'),
        style("Skipped", "drawing-page", other='presentation:visibility="hidden"'),
        style("Night", "drawing-page", other='draw:fill="solid" draw:fill-color="#1f3864"'),
        style("Title", "paragraph"),
    ]
)
PAGE = """<style:page-layout style:name="Page">
<style:page-layout-properties fo:page-width="28cm" fo:page-height="21cm"/></style:page-layout>"""


@pytest.fixture
def shown(read):
    def shown(body, styles="", master="", kind="text", members=None, **options):
        package = {
            "mimetype": f"application/vnd.oasis.opendocument.{kind.replace('drawing', 'graphics')}",
            "content.xml": document(
                f"<office:body><office:{kind.split('-')[0]}>{body}</office:{kind.split('-')[0]}></office:body>"
            ),
            "styles.xml": document(
                f"""<office:styles>{STYLES}{styles}</office:styles>
                <office:automatic-styles>{PAGE}</office:automatic-styles><office:master-styles>
                <draw:layer-set><draw:layer draw:name="Off" draw:display="none"/></draw:layer-set>
                <style:master-page style:name="Standard" style:page-layout-name="Page">{master}</style:master-page>
                <style:master-page style:name="Unused"><style:header>{p("Unused")}</style:header></style:master-page>
                </office:master-styles>"""
            ),
        }
        return read("upload", archive(package | (members or {})), **options)

    return shown


@pytest.mark.parametrize("kind", ["text", "text-template"])
def test_changes_comments_notes_and_repeated_cells(shown, kind):
    body = f"""<text:tracked-changes>{p("20")}</text:tracked-changes><text:h text:outline-level="1">Leave</text:h>
    <text:p>You get<text:s/>25<text:note><text:note-citation>1</text:note-citation><text:note-body>{p("A note.")}
    </text:note-body></text:note><office:annotation>{p("Sure?")}</office:annotation> days.</text:p>
    <table:table><table:table-row>{cell("Site")}{cell("Staff", 'table:number-columns-repeated="2"')}</table:table-row>
    <table:table-row table:number-rows-repeated="1000000"><table:table-cell/></table:table-row></table:table>"""
    assert shown(body, kind=kind).layout.text == "Leave\n\nYou get 25 days.\n\nA note.\n\nSite | Staff | Staff"


def test_hidden_text_is_left_out_until_a_manager_lets_it_in(shown):
    body = "".join(
        [
            p(f"By its parent. {span('Shown', 'Seen.')}", "Heir"),
            p(span("White", "White.")),
            f'<text:section text:display="none">{p("Section.")}</text:section>',
            f'<text:section text:display="condition">{p("Open.")}</text:section>',
            p('<text:hidden-paragraph text:is-hidden="true"/>Paragraph.'),
            p('<text:hidden-text text:is-hidden="true" text:string-value="Field."/>'),
        ]
    )
    parsed = shown(body)
    assert parsed.layout.text == "Seen.\n\nOpen."
    assert parsed.hidden == [
        *("text formatted as hidden", "text in the colour of its background", "hidden sections, paragraphs or rows")
    ]
    assert shown(body, reads_hidden=True).layout.text.split("\n\n") == [
        *("By its parent. Seen.", "White.", "Section.", "Open.", "Paragraph.", "Field.")
    ]


WHITE_WORD = span("White", "Seen")
NAVY_CELL = cell(WHITE_WORD, 'table:style-name="Navy"')


@pytest.mark.parametrize(
    "body",
    [
        p(WHITE_WORD, "Band"),
        p("Seen", "Band"),
        p(span("Marker", WHITE_WORD)),
        f"<table:table><table:table-row>{NAVY_CELL}</table:table-row></table:table>",
        p(box(WHITE_WORD, 'draw:style-name="Bar"')),
        p(frame('<draw:image xlink:href="../cover.png"/>', 'draw:style-name="Behind"') + WHITE_WORD),
    ],
)
def test_light_text_on_something_dark_is_read(shown, body):
    parsed = shown(body)
    assert (parsed.layout.text, parsed.hidden, parsed.covered) == ("Seen", [], [])


def test_blacked_out_words_are_never_read(shown):
    bar = '<draw:rect draw:style-name="Bar" svg:x="1.4cm" svg:y="0cm" svg:width="1.4cm" svg:height="0.5cm"/>'
    parsed = shown(p(f"Pay is {span('Marker', '91,000')}.") + p(f"{bar}Bonus: 12,000 a year"), reads_hidden=True)
    assert parsed.layout.text == "Pay is [redacted].\n\nBonus: [redacted] a year"
    assert parsed.covered == ["blacked-out text"]


def test_struck_raised_and_lowered_text_and_equations(shown):
    formula = '<math xmlns="http://www.w3.org/1998/Math/MathML"><msup><mi>r</mi><mn>2</mn></msup></math>'
    equation = frame('<draw:object xlink:href="./Object 1"/>', 'text:anchor-type="as-char"')
    body = p(f"{span('Struck', '5')}25 for 10{span('Up', '3')} t of CO{span('Down', '2')}, by {equation}.")
    parsed = shown(body, members={"Object 1/content.xml": formula})
    assert parsed.layout.text == "25 for 10³ t of CO₂, by r²."
    assert parsed.warnings == ["Text that is struck out was left out."]


def test_form_controls_and_fields(shown):
    controls = """<office:forms><form:form><form:checkbox form:id="a" form:label="Paid" form:current-state="checked"/>
    <form:radio form:id="b" form:label="Late"/><form:text form:id="c" form:current-value="Ana"/>
    <form:password form:id="d" form:value="secret"/></form:form></office:forms>"""
    fields = """<field:fieldmark field:type="vnd.oasis.opendocument.field.FORMCHECKBOX">
    <field:param field:name="Checkbox_Checked" field:value="true"/></field:fieldmark> Signed in
    <field:fieldmark field:type="vnd.oasis.opendocument.field.FORMDROPDOWN">
    <field:param field:name="Dropdown_ListEntry" field:value="Oslo"/>
    <field:param field:name="Dropdown_ListEntry" field:value="Lyon"/>
    <field:param field:name="Dropdown_Selected" field:value="1"/></field:fieldmark>"""
    placed = "".join(f'<draw:control draw:control="{name}"/>' for name in "abcd")
    body = controls + p(placed) + p(fields) + p(span("Signs", "o") + " Filed")
    assert shown(body).layout.text == "☒ Paid ☐ Late Ana\n\n☒ Signed in Lyon\n\n☐ Filed"


def test_numbered_headings_lists_code_and_links(shown):
    numbering = """<text:outline-style><text:outline-level-style text:level="1" style:num-format="1"/>
    <text:outline-level-style text:level="2" style:num-format="1" text:display-levels="2"/></text:outline-style>
    <text:list-style style:name="Steps">
    <text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="." text:start-value="4"/>
    <text:list-level-style-number text:level="2" style:num-format="i" style:num-prefix="(" style:num-suffix=")"/>
    </text:list-style>"""
    steps = 'text:style-name="Steps"'
    body = "".join(
        [
            '<text:h text:outline-level="1">Pumps</text:h><text:h text:outline-level="2">Restart</text:h>',
            items(
                p("Stop")
                + p("if up:", "Listing")
                + p('<text:s text:c="2"/>halt', "Listing")
                + items(p("Wait"), p("Look")),
                attributes=steps,
            ),
            p(f"Run {span('Source_20_Text', 'go')}; see <text:a xlink:href='../guide.odt'>the guide</text:a>."),
            items(p("Start"), attributes=f'{steps} text:continue-numbering="true"'),
            items(p("Anew"), attributes=steps),
        ]
    )
    parsed = shown(body, numbering)
    assert kinds(parsed) == [
        *(
            ("heading", 1, "1 Pumps"),
            ("heading", 2, "1.1 Restart"),
            ("item", 0, "4. Stop"),
            ("code", 1, "if up:\n  halt"),
        ),
        *(("item", 1, "(i) Wait"), ("item", 1, "(ii) Look"), ("paragraph", 0, "Run go; see the guide.")),
        *(("item", 0, "5. Start"), ("item", 0, "4. Anew")),
    ]
    assert marks(parsed) == [("code", "go", ""), ("link", "the guide", "guide.odt")]


def test_a_table_with_two_header_rows(shown):
    covered, row = "<table:covered-table-cell/>", "<table:table-row>{}</table:table-row>".format
    upper = cell("Site", 'table:number-rows-spanned="2"') + cell("Staff", 'table:number-columns-spanned="2"') + covered
    header = row(upper) + row(covered + cell("2024") + cell("2025"))
    rows = f"<table:table-header-rows>{header}</table:table-header-rows>{row(cell('Lyon') + cell('9') + cell('12'))}"
    assert shown(f"<table:table>{rows}</table:table>").layout.text == "Site | Staff 2024 | Staff 2025\nLyon | 9 | 12"


def test_headers_and_footers_are_read_once_after_the_title(shown):
    number = "Page <text:page-number>1</text:page-number> of <text:page-count>9</text:page-count>"
    master = f"""<style:header>{p("DRAFT")}</style:header><style:header-first>{p("DRAFT")}</style:header-first>
    <style:header-left style:display="false">{p("Off")}</style:header-left>
    <style:footer>{p(f"Acme – {number}")}</style:footer>"""
    parsed = shown(p("Leave", "Title") + p("Text."), master=master)
    assert (parsed.title, parsed.layout.text) == ("Leave", "Leave\n\nDRAFT\n\nText.\n\nAcme")


def test_pictures_charts_and_embedded_files(shown):
    rows = "".join(f"<table:table-row>{cell(a)}{cell(b)}</table:table-row>" for a, b in [("", "Sales"), ("May", "7")])
    chart = (
        f"<chart:chart><chart:title>{p('Sales by month')}</chart:title><table:table>{rows}</table:table></chart:chart>"
    )
    members = {
        "Pictures/a.png": png((120, 12)),
        "Chart/content.xml": document(f"<office:body><office:chart>{chart}</office:chart></office:body>"),
    }
    picture = frame('<draw:image xlink:href="Pictures/a.png"/><svg:desc>A bar</svg:desc>', 'draw:style-name="Cropped"')
    parsed = shown(
        p(picture + frame('<draw:object xlink:href="./Chart"/>') + frame("<draw:object-ole/>")), members=members
    )
    assert parsed.layout.text == "Sales by month\n\nCategory | Sales\nMay | 7"
    assert (parsed.layout.spans[0].label, [each.width for each in parsed.pictures.values()]) == ("A bar", [24])
    assert parsed.warnings == ["Not read: embedded objects.", "No text was found in picture 1."]


def page(content, style=""):
    return f'<draw:page draw:master-page-name="Standard" draw:style-name="{style}">{content}</draw:page>'


def test_slides(shown):
    bar = '<draw:rect draw:style-name="Bar" svg:x="1cm" svg:y="11cm" svg:width="20cm" svg:height="4cm"/>'
    first = [
        box("Below", y=8) + box("Plans", 'presentation:class="title"', y=18) + box("Above"),
        box("Parked", x=40) + box(span("White", "White")) + box("Layered", 'draw:layer="Off"'),
        box("Click to add text", 'presentation:placeholder="true"') + box("Covered", y=12) + bar,
        f"<presentation:notes>{box('Say nothing.')}</presentation:notes>",
    ]
    body = page("".join(first)) + page(box("Skipped"), "Skipped") + page(box(WHITE_WORD), "Night")
    parsed = shown(body, kind="presentation")
    assert parsed.layout.text.split("\n\n") == ["Plans", "Above", "Below", "[redacted]", "Slide 3", "Seen"]
    assert [number for _, number in parsed.layout.page_starts] == [1, 3]
    assert set(parsed.hidden) == {
        *("hidden shapes on slide 1", "shapes beyond the edge on slide 1", "speaker notes on slide 1"),
        *("text in the colour of its background on slide 1", "hidden slide 2"),
    }


def test_a_drawing_has_pages(shown):
    parsed = shown(page(box("Pump")) + page(box("Valve") + box("Old", 'draw:display="none"')), kind="drawing")
    assert (parsed.layout.text, parsed.hidden) == ("Pump\n\nValve", ["hidden shapes on page 2"])


@pytest.mark.parametrize("wrap", [items, lambda inner: p(frame(f"<draw:text-box>{inner}</draw:text-box>"))])
def test_deep_nesting_is_read_or_refused_by_name(shown, wrap):
    nested = [p("Deep")]
    while len(nested) < 200:
        nested.append(wrap(nested[-1]))
    assert shown(nested[60]).layout.text.endswith("Deep")
    with pytest.raises(Unreadable, match="nested more than 200 deep"):
        shown(nested[-1])


def test_white_text_in_a_header_with_a_background_is_read(shown):
    layout = """<style:page-layout style:name="Banded"><style:header-style>
    <style:header-footer-properties fo:background-color="#1f3864"/></style:header-style></style:page-layout>"""
    master = f"""</style:master-page><style:master-page style:name="Standard" style:page-layout-name="Banded">
    <style:header>{p(WHITE_WORD)}</style:header>"""
    assert shown(p("Text"), layout, master).layout.text == "Seen\n\nText"


def test_repeats_within_repeats_are_refused(shown):
    content = "word " * 400
    for _ in range(3):
        content = f"""<table:table><table:table-row table:number-rows-repeated="1000">
        <table:table-cell>{content if "<" in content else p(content)}</table:table-cell>{cell("b")}
        </table:table-row></table:table>"""
    with pytest.raises(Unreadable, match="unpacks to more than"):
        shown(content)
