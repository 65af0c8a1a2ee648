def test_rich_text(read):
    source = rb"""{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}{\f2\fcharset128 Mincho;}}
{\stylesheet{\s0 Normal;}{\s1 heading 1;}}{\header Confidential\par}{\*\generator Writer;}
\pard\s1 Caf\'e9\par\pard You get {\deleted 20}{\revised 25} days\u8482?{\v draft}.{\footnote\pard A note.}\par
{\f1\'e4\'e0} {\f2\'93\'fa\'96\{} {\field{\*\fldinst HYPERLINK "x"}{\fldrslt link}}{\pict\bin2 }}}\par
{\listtext 1.\tab}First\par\pard\intbl Site\cell Staff\cell\row\pard\intbl Lyon\cell 12\cell\row}"""
    parsed = read("a.doc", source)
    assert (parsed.title, parsed.layout.text.split("\n\n")[1:]) == (
        "Café",
        ["You get 25 days™.", "A note.", "да 日本 link", "1. First", "Site | Staff\nLyon | 12"],
    )
