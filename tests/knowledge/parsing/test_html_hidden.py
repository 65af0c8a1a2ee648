import pytest

from knowledge.parsing import Unreadable

PLACE = "text under the heading “Pay”"


@pytest.fixture
def page(read):
    def page(body, sheet="", **options):
        markup = f"<html><head><style>{sheet}</style></head><body><h2>Pay</h2>{body}<p>End.</p></body></html>"
        return read("page.html", markup.encode(), **options)

    return page


@pytest.mark.parametrize(
    "style",
    [
        "display:none",
        "DISPLAY : None !important; display: block",
        "visibility:hidden",
        "opacity:0",
        "font-size:0",
        "font:0/0 a",
        "font-size:1px",
        "position:absolute;left:-9999px",
        "text-indent:-999em",
        "height:0;overflow:hidden",
        "position:absolute;clip:rect(0,0,0,0)",
        "transform:scale(0)",
        "color:#fefefe",
        "color:transparent",
        "color:rgb(0 0 255);background:blue",
        "--ink:white;color:var(--ink)",
    ],
)
@pytest.mark.parametrize("is_inline", [True, False])
def test_hidden_text_is_left_out_until_it_is_let_in(page, style, is_inline):
    source = (
        (f"<p style='{style}'>It is <b>90,000</b></p>", "")
        if is_inline
        else ("<p class=a>It is <b>90,000</b></p>", f".a {{ {style} }}")
    )
    parsed = page(*source)
    assert (parsed.layout.text, parsed.hidden) == ("Pay\n\nEnd.", [PLACE])
    assert page(*source, reads_hidden=True).layout.text == "Pay\n\nIt is 90,000\n\nEnd."


@pytest.mark.parametrize(
    ("body", "sheet"),
    [
        ("<p hidden>Secret</p>", ""),
        ("<font color=FFFFFF>Secret</font>", ""),
        ("<div id=a><p class=b>Secret</p></div>", "#a > p { display: none } p.b { display: block }"),
        ("<p class=a style='display:block'>Secret</p>", "@media screen { .a { display: none !important } }"),
        (
            "<p class=a>Secret</p>",
            ".a { display: none } .a:hover { display: block } @media print { .a { display: block } }",
        ),
        ("<a href='mailto:secret@example.com' style='color:white'>Secret</a>", ""),
        ("<link rel=stylesheet href=site.css><p class=d-none>Secret</p>", ""),
        ("<div class=accordion></div><div hidden>Secret</div>", ""),
        ("<div class=tab-pane><span hidden>Secret</span></div>", ""),
        ("<a href=#a></a><div id=a hidden>Secret</div>", ""),
    ],
)
def test_other_ways_of_hiding(page, body, sheet):
    parsed = page(body, sheet)
    assert (parsed.layout.text, parsed.hidden) == ("Pay\n\nEnd.", [PLACE])


@pytest.mark.parametrize(
    ("columns", "sheet"),
    [("", "tr > :nth-child(2) { display: none }"), ("<colgroup><col><col style='visibility:collapse'></colgroup>", "")],
)
def test_a_hidden_column(page, columns, sheet):
    parsed = page(f"<table>{columns}<tr><th>Name<th>Salary<th>Team<tr><td>Ana<td>90<td>IT</table>", sheet)
    assert (parsed.layout.text, len(parsed.hidden)) == ("Pay\n\nName | Team\nAna | IT\n\nEnd.", 1)


@pytest.mark.parametrize(
    ("body", "sheet"),
    [
        ("<p class=a>Shown</p>", "@media print { .a { display: none } } .a:hover, .a::after { display: none }"),
        ("<p class=a>Shown</p>", "@media (max-width: 600px) { .a { display: none } }"),
        (
            "<p class='hidden md:block'>Shown</p>",
            r".hidden { display: none } .md\:block { @media (width >= 48rem) { display: block } }",
        ),
        ("<p hidden class=a>Shown</p>", ".a { display: block }"),
        ("<div style='visibility:hidden'><p style='visibility:visible'>Shown</p></div>", ""),
        ("<div style='font-size:0'><p style='font-size:14px'>Shown</p></div>", ""),
        ("<div class=a><p>Shown</p></div>", ".a { background: navy } .a p { color: white }"),
        ("<table bgcolor=black><tr><td><font color=white>Shown</font></table>", ""),
        ("<p style='color:white;background:url(sky.png)'>Shown</p>", ""),
        ("<p style='color:white;text-shadow:0 0 2px black'>Shown</p>", ""),
        ("<link rel=stylesheet href=site.css><div class=hero><p style='color:white'>Shown</p></div>", ""),
        ("<p style='opacity:0;animation:fade 1s forwards'>Shown</p>", "body { display: none }"),
        ("<p style='color:#999;margin-left:-100%'>Shown</p>", "p:unknown(, @media {{{"),
        ("<details><p>Shown</p></details>", ""),
        ("<div role=tabpanel hidden>Shown</div>", ""),
        ("<div class=tab-pane>Shown</div>", ".tab-pane { display: none }"),
        ("<button aria-controls=a></button><hr><div id=a hidden>Shown</div>", ""),
        ("<button class=accordion></button><div class=panel>Shown</div>", ".panel { display: none }"),
        ("<div class=q><p>Shown</p></div>", ".q p { display: none } .q.open p { display: block }"),
        ("<i></i><div>Shown</div>", "div { display: none } i:checked ~ div { display: block }"),
        ("<p id=more hidden>Shown</p><script>b.onclick = () => show(document.getElementById('more'))</script>", ""),
    ],
)
def test_what_a_reader_sees_or_opens_is_read(page, body, sheet):
    parsed = page(body, sheet)
    assert (parsed.layout.text, parsed.hidden, parsed.covered) == ("Pay\n\nShown\n\nEnd.", [], [])


@pytest.mark.parametrize(
    "body",
    [
        "<button aria-controls=a></button><ul id=a class=dropdown-menu hidden><li>Sign out</ul>",
        "<dialog>Are you sure?</dialog>",
        "<span class=sr-only style='position:absolute;left:-10000px'>Opens a window</span>",
        "<div style='display:none;max-height:0;overflow:hidden'>Our news for May</div>",
        "<!-- Draft: 90,000 --><input type=hidden value=token><p hidden> </p>",
    ],
)
def test_furniture_is_dropped_without_notice(page, body):
    parsed = page(body, reads_hidden=True)
    assert (parsed.layout.text, parsed.hidden) == ("Pay\n\nEnd.", [])


@pytest.mark.parametrize("style", ["background:black", "color:#000;background-color:#000", "background:currentColor"])
def test_blacked_out_words_are_never_read(page, style):
    parsed = page(f"<p>It is <span style='{style}'>90,000</span> a year.</p>", reads_hidden=True)
    assert (parsed.layout.text, parsed.covered) == ("Pay\n\nIt is [redacted] a year.\n\nEnd.", [PLACE])


def test_a_place_does_not_quote_what_a_heading_hides(page):
    assert page("<h3>Ana <span hidden>90,000</span></h3><p hidden>Secret</p>").hidden == [PLACE]


def test_html_within_markdown_hides_text_too(read):
    assert read("a.md", 'Pay is <span style="display:none">90,000 and</span> fair.').layout.text == "Pay is fair."


def test_a_selector_reaches_far_siblings_and_ancestors(page):
    body = f"<div class=a>{'<div>' * 99}<hr>{'<br><i></i>' * 99}<p>Secret</p>{'</div>' * 100}"
    assert page(body, ".a hr ~ p { display: none }").layout.text == "Pay\n\nEnd."


@pytest.mark.parametrize("selector", ["pre div div div", "div:has(pre)"])
def test_selectors_that_would_take_too_long_are_refused(page, monkeypatch, selector):
    monkeypatch.setattr("knowledge.parsing.html.nodes.MAX_STEPS", 1000)
    with pytest.raises(Unreadable, match="too complex"):
        page("<div>" * 100, selector + "{ display: none }")


def test_a_tabs_label_stands_in_its_panel(read):
    page = b"""<div role=tablist><button role=tab aria-controls=a>Linux<i hidden>secret</i></button>
    <button role=tab id=w>Windows</button></div><div id=a role=tabpanel>Run the script.</div>
    <div aria-labelledby=w role=tabpanel hidden>Run the MSI.</div>"""
    assert read("a.html", page).layout.text == "Linux:\n\nRun the script.\n\nWindows:\n\nRun the MSI."
