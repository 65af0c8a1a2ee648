import base64
import io

import pytest
from PIL import Image

from knowledge.parsing import Context, Unreadable
from knowledge.parsing.html import read_markup
from knowledge.text.blocks import Kind
from tests.knowledge.parsing.structure import blocks_of, marks_of
from tests.support.files import archive


def png(color="red"):
    output = io.BytesIO()
    Image.new("RGB", (20, 20), color).save(output, "PNG")
    return output.getvalue()


@pytest.fixture
def page(read):
    return lambda markup: read("page.html", markup.encode())


def test_links_code_and_anchors_are_marks_in_every_kind_of_block(page):
    parsed = page("""<base href="https://example.com/docs/"><h2 id=top>See <a href=a.html>plans</a></h2>
        <ul><li><a name=run></a><a href=#top>Run <code>ls</code></a> or see www.example.org.</ul>
        <table><tr><th>Team<th>Page<tr><td>IT<td><a href=/it>Desk</a></table>""")
    assert marks_of(parsed) == [
        ("anchor", "", "top"),
        ("link", "plans", "https://example.com/docs/a.html"),
        ("anchor", "", "run"),
        ("link", "Run ls", "#top"),
        ("code", "ls", ""),
        ("link", "www.example.org", "https://www.example.org"),
        ("link", "Desk", "https://example.com/it"),
    ]


@pytest.mark.parametrize(
    "markup",
    [
        "<pre><code class='language-python'>if a:\n    b()\n\nc()\n</code><button>Copy</button></pre>",
        "<div class='highlight-python'><div class=highlight><pre>if a:<br>    b()<br><br>c()</pre></div></div>",
        "<pre data-lang=python><div>if a:</div><div>    b()</div><div><br></div><div>c()</div></pre>",
        "<table><tr><td class=linenos>1\n2<td><pre class='brush: python'>if a:\n    b()\n\nc()</pre></table>",
    ],
)
def test_code_keeps_its_lines_and_its_language(page, markup):
    assert blocks_of(page(markup)) == [("code", 0, "python", "if a:\n    b()\n\nc()")]


def test_blocks_within_items_have_their_level(page):
    markup = "<ol><li><p>Stop.<p>Wait.<ul><li>Then<pre>go</pre></ul><li><pre>end</pre></ol><p>Done."
    assert blocks_of(page(markup)) == [
        ("item", 0, "1", "1. Stop."),
        ("paragraph", 1, "", "Wait."),
        ("item", 1, "", "- Then"),
        ("code", 2, "", "go"),
        ("item", 0, "2", "2."),
        ("code", 1, "", "end"),
        ("paragraph", 0, "", "Done."),
    ]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<ol reversed><li>a<li>b<li value=7>c<li>d</ol>", "4. a\n3. b\n7. c\n6. d"),
        ("<ol type=I start=9><li>a<li>b</ol><ol style='list-style:lower-alpha'><li>c</ol>", "IX. a\nX. b\na. c"),
        ("<p style='mso-list:l0 level1'>1.&nbsp; One<p style='mso-list:l0 level2'>o&nbsp; Two", "1. One\n- Two"),
        (
            "<p>H<sub>2</sub>O, 10<sup>-3</sup>, 1<sup>st</sup>, 2<span style='vertical-align:super'>8",
            "H₂O, 10⁻³, 1st, 2⁸",
        ),
        ("<p><input type=checkbox checked>Laptop<input type=checkbox>Car", "☒ Laptop ☐ Car"),
        ("<p><font face=Wingdings>þ</font> Laptop <span role=checkbox aria-checked=false>Car</span>", "☒ Laptop ☐ Car"),
        ("<p>Plan <select><option>Basic<option>Full</select><textarea>By post</textarea>", "Plan Basic By post"),
        ("<p>10<span style='font-size:.6em;position:relative;top:-.33em'>3</span>", "10³"),
        ("<ol><li><span style='display:block;float:left'>1.</span>One</ol>", "1. One"),
        ("<p>Allowed <img src=tick.png alt=✅>", "Allowed ✅"),
        (
            "<table><tfoot><tr><td>All<td>3<tbody><tr><th>Team<th>Size<tr><td>IT<td>3</table>",
            "Team | Size\nIT | 3\nAll | 3",
        ),
        ("<table>Stray<tbody><form><tr><td>a<td>b</form></table>", "Stray\n\na | b"),
        ("<title>T</title><main><p>No body tag</main>", "No body tag"),
    ],
)
def test_text(page, markup, expected):
    assert page(markup).layout.text == expected


@pytest.mark.parametrize(
    "struck",
    [
        "<s>5</s>",
        "<del>5</del>",
        "<strike>5</strike>",
        "<b style='text-decoration:line-through'>5</b>",
        "<i class=old>5</i>",
    ],
)
def test_struck_text_is_left_out_with_a_warning(page, struck):
    parsed = page(f"<style>.old {{ text-decoration-line: line-through }}</style><p>Pay {struck}25 pounds")
    assert (parsed.layout.text, parsed.warnings) == ("Pay 25 pounds", ["Text that is struck out was left out."])


@pytest.mark.parametrize(
    ("reference", "note"),
    [
        ("<sup><a href=#n id=r>1</a></sup>", "<ol><li id=n><p>Per day. <a href=#r>↩</a></ol>"),
        ("<a href=#_ftn1 name=_ftnref1>[1]</a>", "<div><p><a href=#_ftnref1 name=_ftn1>[1]</a> Per day.</div>"),
        ("<a epub:type=noteref href=#n>1</a>", "<aside id=n hidden><sup>1</sup> Per day.</aside>"),
    ],
)
def test_a_footnote_follows_its_paragraph(page, reference, note):
    assert page(f"<p>$50{reference} each.<p>Next.</p>{note}").layout.text == "$50 each.\n\nPer day.\n\nNext."


def test_a_reference_to_a_note_elsewhere_does_not_join_the_figure(page):
    assert page("<p>$50<a href=notes.html#n1><sup>1</sup></a>").layout.text == "$50 [1]"


SQUARE = """<math><mi>A</mi><mo>=</mo>
    <mfrac><msup><mi>r</mi><mn>2</mn></msup><mrow><mi>n</mi><mo>-</mo><mn>1</mn></mrow></mfrac></math>"""


@pytest.mark.parametrize(
    "markup",
    [
        SQUARE,
        f"<span class=katex><span class=katex-mathml>{SQUARE}</span><span class=katex-html>A=n−1r2</span></span>",
        f"<mjx-container><mjx-math>A</mjx-math><mjx-assistive-mml>{SQUARE}</mjx-assistive-mml></mjx-container>",
        f"<span class=mwe-math-element><span style=display:none>{SQUARE}</span><img src=a.svg></span>",
        r"<span class=MathJax id=m-Frame>A=r2</span><script type=math/tex id=m>A=\frac{r^2}{n-1}</script>",
        r"<span class='math inline'>\(A=\frac{r^2}{n-1}\)</span>",
    ],
)
def test_an_equation_is_read_once(page, markup):
    parsed = page(f"<p>So {markup}.")
    assert (blocks_of(parsed), parsed.hidden) == ([("paragraph", 0, "", "So A = r²/(n − 1).")], [])


@pytest.mark.parametrize(
    ("markup", "kind", "text"),
    [
        ("<div class='admonition danger'><p class=admonition-title>Hot<p>Wait.</div>", "warning", "Hot\nWait."),
        (
            "<div class='usa-alert usa-alert--warning'><h4 class=usa-alert__heading>Hot</h4>Wait.</div>",
            "warning",
            "Hot\nWait.",
        ),
        ("<p><b>Caution:</b> hot.", "warning", "Caution: hot."),
        ("<div class='alert alert-info'>Wait.</div>", "paragraph", "Wait."),
        ("<p>Warning lights are red.", "paragraph", "Warning lights are red."),
    ],
)
def test_warnings(page, markup, kind, text):
    assert blocks_of(page(markup)) == [(kind, 0, "", text)]


def test_header_cells_and_spans_are_passed_on(monkeypatch):
    given = []
    monkeypatch.setattr("knowledge.parsing.html.blocks.table_blocks", lambda rows: given.extend(rows) or [])
    read_markup(
        "<table><tr><th rowspan=2>Team<th colspan=2>Pay<tr><th>Low<th>High<tr><th>IT<td>1<td>2</table>", Context()
    )
    assert [[(cell.text, cell.column_span, cell.is_header) for cell in row] for row in given] == [
        [("Team", 1, True), ("Pay", 2, True), ("", 1, False)],
        [("Team", 1, True), ("Low", 1, True), ("High", 1, True)],
        [("IT", 1, False), ("1", 1, False), ("2", 1, False)],
    ]


def test_pictures_are_embedded_or_keep_their_address():
    context = Context()
    markup = f"""<p>Map: <img src="data:image/png;base64,{base64.b64encode(png()).decode()}" alt=Map> here.
        <p><img src=cid:logo><img src=https://example.com/a.png alt=Far><img src=pixel.gif width=1 height=1>"""
    blocks = read_markup(markup, context, {"cid:logo": png("blue")}.get).blocks
    first, second = context.pictures
    assert [(block.kind, block.label, block.target) for block in blocks] == [
        (Kind.PARAGRAPH, "", ""),
        (Kind.PICTURE, "Map", f"cid:{first}"),
        (Kind.PICTURE, "", f"cid:{second}"),
        (Kind.PICTURE, "Far", "https://example.com/a.png"),
    ]


def test_a_drawing_is_shown_and_its_labels_are_read_but_an_icon_is_not(page):
    parsed = page("<p>Flow<svg width=16><path d='M0 0'/></svg><p><svg viewBox='0 0 200 90'><text>Start</text></svg>")
    [picture] = parsed.pictures.values()
    assert parsed.layout.text == "Flow\n\nStart"
    assert picture.data == b'<svg viewBox="0 0 200 90" xmlns="http://www.w3.org/2000/svg"><text>Start</text></svg>'


def test_a_frame_is_named_in_a_warning(page):
    [warning] = page("<p>Watch.<iframe src='https://example.com/film?key=1'></iframe>").warnings
    assert warning.endswith("was not read: https://example.com/film.")


def test_meta_elements_are_properties():
    markup = "<meta name=author content=Ana><meta property=article:modified_time content=2026-01-02><p>Text"
    assert read_markup(markup, Context()).properties == {"author": "Ana", "article:modified_time": "2026-01-02"}


@pytest.mark.parametrize("opening", ["<div>", "<span class=a>", "<blockquote>", "<table><tr><td>", "<ul><li>", "<sup>"])
def test_a_deep_page_is_read_whole(page, opening):
    deep = opening * (5000 // opening.count("<"))
    text = page(f"<style>body .a {{ color: red }}</style><p>First.</p>{deep}<p>Deep.</p><p>Last.").layout.text
    assert text.replace("- ", "") == "First.\n\nDeep.\n\nLast."


def test_a_page_past_the_limit_of_depth_is_refused(page):
    with pytest.raises(Unreadable, match="more than 10,000 deep"):
        page("<div>" * 10_001 + "Deep.")


def test_a_book_has_its_own_pictures_styles_and_links(read):
    files = {
        "META-INF/container.xml": "<container><rootfile full-path='all.opf'/></container>",
        "all.opf": """<package><item id="a" href="text/a.xhtml"/><item id="b" href="text/b.xhtml"/>
            <itemref idref="a"/><itemref idref="b"/></package>""",
        "text/a.xhtml": """<link rel="stylesheet" href="../book.css"/><p><a href="b.xhtml#end">On</a></p>
            <p class="draft">Secret</p><img src="../map.png"/>""",
        "text/b.xhtml": "<p id='end'>End.</p>",
        "book.css": ".draft { display: none }",
        "map.png": png(),
    }
    parsed = read("a.epub", archive(files))
    assert (parsed.layout.text, len(parsed.pictures), len(parsed.hidden)) == ("On\n\nEnd.", 1, 1)
    assert {("link", "On", "#text-b-xhtml--end"), ("anchor", "", "text-b-xhtml--end")} <= set(marks_of(parsed))


@pytest.mark.parametrize(("label", "expected"), [("Fire exit", "Plan\n\nFire exit"), ("i", "Plan")])
def test_a_drawing_that_screen_readers_skip_keeps_its_labels_unless_it_is_an_icon(page, label, expected):
    assert page(f"<p>Plan</p><svg aria-hidden=true><text>{label}</text></svg>").layout.text == expected


def test_a_note_of_many_elements_follows_only_its_first_reference(page):
    reference = "<p>Pay<sup><a href=#n>1</a></sup></p>"
    parsed = page(f"{reference * 2}<p id=n>Gross.{'<b></b>' * 600}</p>")
    assert parsed.layout.text == "Pay\n\nGross.\n\nPay [1]"
