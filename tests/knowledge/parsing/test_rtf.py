import pytest

from knowledge.parsing import Unreadable
from tests.knowledge.parsing.test_powerpoint import kinds, marks, png

TABLES = r"""{\fonttbl{\f0 Arial;}{\f1\fcharset2 Wingdings;}{\f2\fmodern{\*\panose 0207}Courier New;}}
{\colortbl;\red0\green0\blue0;\red255\green255\blue255;\red31\green56\blue100;}
{\stylesheet{\s0 Normal;}{\s1\v Secret;}{\s2\sbasedon1 Heir;}{\s3 Title;}{\*\cs4\v Aside;}{\s5 heading 2;}}"""


@pytest.fixture
def shown(read):
    return lambda body, **options: read("a.rtf", rf"{{\rtf1\ansi\deff0{TABLES}{body}}}".encode(), **options)


def shape(text="", place=r"\shpleft0\shptop0\shpright6000\shpbottom900", **properties):
    stated = "".join(rf"{{\sp{{\sn {name}}}{{\sv {value}}}}}" for name, value in properties.items())
    return rf"{{\shp{{\*\shpinst{place}{stated}{{\shptxt {text}\par}}}}}}"


def field(instruction, result=""):
    return rf"{{\field{{\*\fldinst {instruction}}}{{\fldrslt {result}}}}}"


def test_encodings_changes_notes_lists_and_tables(read):
    source = rb"""{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}{\f2\fcharset128 Mincho;}}
{\stylesheet{\s0 Normal;}{\s1 heading 1;}}{\*\generator Writer;}
\pard\s1 Caf\'e9\par\pard You get {\deleted 20}{\revised 25} days\u8482?{\v draft}.{\footnote\pard A note.}\par
{\f1\'e4\'e0} {\f2\'93\'fa\'96\{} {\field{\*\fldinst HYPERLINK "x"}{\fldrslt link}}{\pict\bin2 }}}\par
{\listtext 1.\tab}First\par\pard\intbl Site\cell Staff\cell\row\pard\intbl Lyon\cell 12\cell\row}"""
    parsed = read("a.doc", source)
    assert (parsed.title, parsed.layout.text.split("\n\n")[1:]) == (
        "Café",
        ["You get 25 days™.", "A note.", "да 日本 link", "1. First", "Site | Staff\nLyon | 12"],
    )


def test_hidden_text_is_left_out_until_a_manager_lets_it_in(shown):
    body = rf"\pard\s2 By its parent.\par\pard Seen {{\cs4 by style }}{{\cf2 white }}here.{shape('Box', fHidden=1)}\par"
    parsed = shown(body)
    assert parsed.layout.text == "Seen here."
    assert set(parsed.hidden) == {"text formatted as hidden", "text in the colour of its background", "hidden shapes"}
    assert shown(body, reads_hidden=True).layout.text == "By its parent.\n\nSeen by style white here.\n\nBox"


@pytest.mark.parametrize(
    "body",
    [
        r"\cbpat3\cf2 Seen\par",
        r"\cbpat1 Seen\par",
        r"{\highlight1\cf2 Seen}",
        r"\intbl\cf2 Seen\cell\trowd\clcbpat3\cellx900\row",
        shape(r"\cf2 Seen", fillColor=0x64381F),
        shape(fillColor=0, fBehindDocument=1) + r"\cf2 Seen\par",
    ],
)
def test_light_text_on_something_dark_is_read(shown, body):
    parsed = shown(body)
    assert (parsed.layout.text, parsed.hidden, parsed.covered) == ("Seen", [], [])


@pytest.mark.parametrize(
    "secret",
    [
        r"{\highlight1 12,000}",
        r"{\chcbpat1\cf1 12,000}",
        "12,000" + shape(place=r"\shpleft800\shptop0\shpright1580\shpbottom280", fillColor=0),
    ],
)
def test_blacked_out_words_are_never_read(shown, secret):
    parsed = shown(rf"Bonus: {secret} a year\par", reads_hidden=True)
    assert (parsed.layout.text, parsed.covered) == ("Bonus: [redacted] a year", ["blacked-out text"])


def test_a_black_shape_that_cannot_be_placed_gets_a_warning(shown):
    parsed = shown("Text" + shape(place=r"\shpleft0\shptop0\shpright900\shpbottom300\shpbypage", fillColor=0))
    assert parsed.warnings == ["A black shape is drawn over the page; any words beneath it were read like the rest."]


def test_struck_raised_and_lowered_text_and_footnote_marks(shown):
    notes = r"$50{\super\chftn{\footnote{\super\chftn} Net.}} or $60{\super 2}{\footnote{\super 2} Gross.}"
    parsed = shown(rf"{{\strike 5}}25 for 10\super 3\nosupersub  t of CO{{\sub 2}}: {notes}\par")
    assert parsed.layout.text == "25 for 10³ t of CO₂: $50 or $60\n\nNet.\n\nGross."
    assert parsed.warnings == ["Text that is struck out was left out."]


def test_form_fields_and_symbols(shown):
    parts = [
        field(r"FORMCHECKBOX{\*\formfield{\fftype1\ffres1\ffdefres0}}"),
        field(r"FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres0}}"),
        field(r"FORMDROPDOWN{\*\formfield{\fftype2\ffres1{\*\ffl Oslo}{\*\ffl Lyon}}}"),
        field(r"FORMTEXT{\*\formfield{\fftype0{\*\ffname Name}}}", "Ana"),
        field(r'SYMBOL 254 \\f "Wingdings"'),
        r"{\f1\'a8}",
    ]
    assert shown(" ".join(parts)).layout.text == "☒ ☐ Lyon Ana ☒ ☐"


def test_an_equation(shown):
    brackets = r"{\md{\mdPr{\mbegChr [}{\mendChr ]}}{\me{\mr y}}}"
    fraction = r"{\mf{\mfPr{\mctrlPr\i }}{\mnum{\i\mr\mscr0 a+b}}{\mden{\mr 2}}}"
    equation = rf"{{\mmath{{\*\moMath {brackets}{{\mr =}}{fraction}}}{{\mmathPict{{\pict 00}}}}}}"
    parsed = shown(f"Mean: {equation}")
    assert (parsed.layout.text, parsed.warnings) == ("Mean: [y]=(a+b)/2", [])


def test_numbered_headings_lists_code_and_links(shown):
    link = field(r'HYPERLINK "guide.rtf" \\l "pumps"', "the guide")
    parsed = shown(
        rf"""{{\listtext 2.4\tab}}\s5 Restart\par\pard
{{\listtext 1.\tab}}Stop\par{{\listtext\f1\'fe\tab}}\ilvl1 Done\par
\pard\bullet\tab Typed\par{{\f2 if up:\par\par   halt\par}}Run {{\f2 go}}; see {link}.\par"""
    )
    assert kinds(parsed) == [
        *(("heading", 2, "2.4 Restart"), ("item", 0, "1. Stop"), ("item", 1, "- ☒ Done"), ("item", 0, "- Typed")),
        *(("code", 0, "if up:\n\n  halt"), ("paragraph", 0, "Run go; see the guide.")),
    ]
    assert marks(parsed) == [("code", "go", ""), ("link", "the guide", "guide.rtf#pumps")]


def test_a_typewritten_document_is_not_code(shown):
    assert kinds(shown(r"\f2 Dear Ana,\par Thank you.\par")) == [
        ("paragraph", 0, "Dear Ana,"),
        ("paragraph", 0, "Thank you."),
    ]


@pytest.mark.parametrize(("cells", "rest"), [(r"\cellx3000", ""), (r"\clmgf\cellx2000\clmrg\cellx3000", r"\cell")])
def test_merged_cells(shown, cells, rest):
    body = rf"""\trowd\trhdr\clvmgf\cellx1000{cells}\intbl Site\cell Staff\cell{rest}\row
\trowd\trhdr\clvmrg\cellx1000\cellx2000\cellx3000\cell 2024\cell 2025\cell\row
\trowd\cellx1010\cellx2010\cellx3010 Lyon\cell 9\cell 12\cell\row"""
    assert shown(body).layout.text == "Site | Staff 2024 | Staff 2025\nLyon | 9 | 12"


def test_headers_and_footers_are_read_once_after_the_title(shown):
    footer = rf"{{\footer Acme | Page {field('PAGE', '1')} of {field('NUMPAGES', '9')}\par}}"
    parsed = shown(rf"{{\header DRAFT\par}}{{\headerf Off\par}}{footer}\s3 Leave\par\pard One\sect{{\header DRAFT}}Two")
    assert (parsed.title, parsed.layout.text) == ("Leave", "Leave\n\nDRAFT\n\nOne\n\nTwo\n\nAcme")


def test_pictures_and_embedded_files(shown):
    picture = rf"{{\*\shppict{{\pict\pngblip\picwgoal1000\pichgoal100\piccropl250 {png((120, 12)).hex()}}}}}"
    parsed = shown(rf"Text{picture}{{\nonshppict{{\pict\wmetafile8 00}}}}{{\object\objemb{{\*\objdata 00}}}}")
    assert ([each.width for each in parsed.pictures.values()], parsed.warnings) == (
        [90],
        ["Not read: embedded objects."],
    )


def test_deep_nesting_is_read_or_refused_by_name(shown):
    assert shown("{" * 20_000 + "Deep").layout.text == "Deep"
    with pytest.raises(Unreadable, match="nested more than 40 deep"):
        shown(r"{\footnote " * 100)


def test_a_note_in_a_cell_follows_the_table(shown):
    body = r"\intbl Item\cell Fee\cell\row\intbl Visa\cell 50{\super\footnote 12 days ahead.}\cell\row"
    assert shown(body).layout.text == "Item | Fee\nVisa | 50\n\n12 days ahead."
