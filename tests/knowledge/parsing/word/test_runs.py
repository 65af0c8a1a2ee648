import pytest

from tests.knowledge.parsing.word.markup import field, font, marks, p, row, run, style, table, val, word

STYLES = style("Old", "<w:rPr><w:strike/></w:rPr>", "character") + style(
    "Raised", f"<w:rPr>{val(vertAlign='superscript')}</w:rPr>", "character"
)
NOTE = '<w:r><w:rPr><w:rStyle w:val="Raised"/></w:rPr><w:footnoteReference w:id="2"/></w:r>'
NOTES = f'<w:footnote w:id="2">{p("<w:r><w:footnoteRef/></w:r>", " Before tax.")}</w:footnote>'
CHOICES = val(listEntry="Low") + val(listEntry="High")


def control(properties, text):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{run(text)}</w:sdtContent></w:sdt>"


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (["Pay £", run("5", "<w:strike/>"), "25."], "Pay £25."),
        (["Pay", run(" at most ", "<w:dstrike/>"), "25."], "Pay 25."),
        (["Pay ", run("5", rStyle="Old"), run("25", rStyle="Old", strike="false")], "Pay 25"),
    ],
)
def test_struck_text_is_dropped_with_a_warning(read, runs, expected):
    parsed = read("a.docx", word(p(*runs), styles=STYLES))
    assert (parsed.layout.text, parsed.warnings) == (expected, ["Text that is struck out was left out."])


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (["10", run("-", rStyle="Raised"), run("3", vertAlign="superscript")], "10⁻³"),
        (["10", run("3", position=8), " or 10", run("3", position=1)], "10³ or 103"),
        (["Total ", run("500", position=8)], "Total 500"),
        ([run("See", font("Symbol").replace("/>", ' w:asciiTheme="minorHAnsi"/>'))], "See"),
        ([run("a", font("Webdings")), " Done"], "✓ Done"),
        (["CO", run("2", vertAlign="subscript")], "CO₂"),
        (["1", run("s", rStyle="Raised"), run("t", rStyle="Raised")], "1st"),
        ([run("Terms of 2024 apply", rStyle="Raised")], "Terms of 2024 apply"),
        ([field("FORMCHECKBOX", form=f"<w:checkBox>{val(default=1)}</w:checkBox>"), "Yes"], "☒ Yes"),
        ([field("FORMCHECKBOX", form=f"<w:checkBox>{val(default=1, checked=0)}</w:checkBox>"), " No"], "☐ No"),
        ([field("FORMCHECKBOX", "X", f"<w:checkBox>{val(default=0)}<w:checked/></w:checkBox>"), " Yes"], "☒ Yes"),
        (["Risk: ", field("FORMDROPDOWN", form=f"<w:ddList>{val(result=1)}{CHOICES}</w:ddList>")], "Risk: High"),
        (["Risk: ", field("FORMDROPDOWN", form=f"<w:ddList>{CHOICES}</w:ddList>")], "Risk: Low"),
        (["Name: ", field("FORMTEXT", "Ann", "<w:textInput/>")], "Name: Ann"),
        ([control('<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>', "a"), "Yes"], "☒ Yes"),
        (["Due ", control("<w:date/>", "4 May"), control("<w:showingPlcHdr/>", "Choose an item.")], "Due 4 May"),
        (
            ['<w:r><w:sym w:font="Wingdings 2" w:char="F052"/></w:r>', "A ", run("o", font("Wingdings")), " B"],
            "☒ A ☐ B",
        ),
        (["5 ", run("m", font("Symbol")), "g ", field(r"SYMBOL 177 \f Symbol"), " 1"], "5 μg ± 1"),
        (
            [
                "Use",
                "<m:oMath><m:f><m:num><m:r><m:t>a</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f></m:oMath>",
                "here.",
            ],
            "Use a/2 here.",
        ),
        (["A", '<w:r><w:fldChar w:fldCharType="end"/></w:r>', "B"], "AB"),
    ],
)
def test_formatting_and_fields_keep_their_meaning(read, runs, expected):
    assert read("a.docx", word(p(*runs), styles=STYLES)).layout.text == expected


def test_a_note_follows_its_paragraph_and_leaves_no_mark(read):
    custom = '<w:r><w:endnoteReference w:customMarkFollows="1" w:id="1"/><w:t>7</w:t></w:r>'
    endnotes = f'<w:endnote w:id="1">{p("From June.")}</w:endnote>'
    content = word(p("It costs $50", NOTE, " or €45", custom, "."), p("Next."), footnotes=NOTES, endnotes=endnotes)
    assert read("a.docx", content).layout.text == "It costs $50 or €45.\n\nBefore tax.\n\nFrom June.\n\nNext."


def test_the_note_of_a_cell_follows_its_table(read):
    content = word(table(row("Item", "Price"), row("Desk", p("50", NOTE))), footnotes=NOTES)
    assert read("a.docx", content).layout.text == "Item | Price\nDesk | 50\n\nBefore tax."


def test_links_keep_their_addresses_and_bookmarks_their_places(read):
    related = f'<w:hyperlink r:id="hyperlink" w:anchor="top">{run("the ")}{run("guide", b=1)}</w:hyperlink>'
    simple = f'<w:fldSimple w:instr="REF fees \\h">{run("fees")}</w:fldSimple>'
    opening = p("See ", related, ", ", field(r'HYPERLINK \o "Tip" "https://example.com/a b"', "this"), " and ", simple)
    content = word(opening, p('<w:bookmarkStart w:name="fees"/>'), p("Fees"), links={"hyperlink": "../guide.docx"})
    parsed = read("a.docx", content)
    assert marks(parsed) == [
        ("link", "the guide", "../guide.docx#top"),
        ("link", "this", "https://example.com/a b"),
        ("link", "fees", "#fees"),
        ("anchor", "", "fees"),
    ]
    assert parsed.layout.marks[-1].start == parsed.layout.text.index("Fees")
