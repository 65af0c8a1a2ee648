"""How documents are cut into blocks, and how a block is written."""

import re

from chat.quoting.completing import completed, partial_notice
from chat.quoting.formatting import add_block
from chat.text.drafts import Draft
from chat.text.rendering import render

LONG_STEPS = "# Moving house\n\n## Changing your address\n\nDo these in order:\n\n" + "\n".join(
    f"{number}. Tell office number {number} of the new address, and wait until it has confirmed that in writing."
    for number in range(1, 13)
)


def quoted(block):
    draft = add_block(Draft(), block)
    assert draft.citations
    assert all(block.passage.quote(cite.start, cite.end).strip() for cite in draft.citations)
    return draft.text


def test_a_quote_stands_under_the_headings_that_govern_it(cut):
    [block] = cut("# Gifts\n\n## Suppliers\n\n### Not OK\n\nAccepting a weekend trip.")
    assert quoted(block) == "#### Suppliers › Not OK\n\nAccepting a weekend trip. [1]"


def test_a_list_keeps_its_lead_in_and_steps_keep_their_code(cut):
    [block] = cut(
        "# Pump\n\nTo prime it:\n\n1. Open the valve.\n\n   ```sh\n   pump open *all* \\\n     --slow <id>\n   ```\n\n"
        "2. Wait for `READY`.\n   - It can take a minute.\n"
    )
    assert quoted(block) == (
        "To prime it:\n1. Open the valve.\n   ```sh\n   pump open *all* \\\n     --slow <id>\n   ```\n"
        "2. Wait for `READY`.\n   - It can take a minute. [1]"
    )


def test_a_command_keeps_its_sections_warning_wherever_that_stands(cut):
    blocks = cut(
        "# Cache\n\n> WARNING: users are signed out.\n\nIt is rebuilt at night.\n\nRun:\n\n```\ncache drop\n```"
    )
    wanted = "> WARNING: users are signed out. [1]\n\nRun:\n```\ncache drop\n```\n[2]"
    assert quoted(blocks[-1]) == quoted(completed("Is that safe?", blocks[0])) == wanted


def test_a_long_paragraph_is_cut_between_sentences_and_keeps_an_exception(cut):
    filler = "The desk on the ground floor hands out the forms and takes them back each working day of the week. "
    text = f"{filler * 3}Taxis are repaid in full after ten at night, on any day. "
    text += f"However, tips are never repaid, whatever their size. {filler * 4}"
    blocks = cut(f"# Travel\n\n{text}")
    assert len(blocks) > 2
    assert all(len(block.text) <= 400 and block.text.endswith(".") for block in blocks)
    assert "Taxis" in blocks[0].text and "However" not in blocks[0].text
    assert quoted(blocks[0]).endswith("on any day. However, tips are never repaid, whatever their size. [1]")


def test_a_row_keeps_its_header_and_unit_and_a_small_table_comes_whole_unless_a_row_is_named(cut):
    north, south = cut("# Sales\n\n(in thousands)\n\n| Region | 2025 |\n|---|---|\n| North | 40 |\n| South | 55 |")
    assert south.text == "(in thousands)\nRegion: South, 2025: 55."
    header = "(in thousands) [1]\n| Region | 2025 |\n| --- | --- |\n"
    assert quoted(completed("sales in the south", south)) == f"{header}| South | 55 [2] |"
    assert quoted(completed("sales by region", north)) == f"{header}| North | 40 |\n| South | 55 [2] |"


def test_a_row_far_below_its_header_still_has_it(cut):
    rows = "\n".join(f"Part {number},{number + 7} in stock at the northern depot" for number in range(200))
    last = cut(f"Name,Count\n{rows}".encode(), "parts.csv")[-1]
    assert quoted(last).endswith(
        "| Name | Count |\n| --- | --- |\n| Part 199 | 206 in stock at the northern depot [1] |"
    )


def test_a_long_procedure_comes_whole_when_it_is_asked_for(cut):
    part = cut(LONG_STEPS)[1]
    whole = completed("How do I change my address?", part)
    assert re.findall(r"(?m)^(\d+)\. ", quoted(whole)) == [str(number) for number in range(1, 13)]
    assert (partial_notice(whole), "longer sequence" in partial_notice(part)) == ("", True)
    assert completed("Must office number 5 confirm in writing?", part) is not whole
    assert re.findall(r"(?m)^(\d+)\. ", quoted(completed("What is the eighth step?", part))) == ["8"]


def test_code_too_long_to_load_is_left_out_and_never_cut(cut):
    block = cut("# Import\n\nRun this:\n\n```\n" + "insert into t values (1);\n" * 400 + "```")[0]
    assert (quoted(block), "too long" in partial_notice(block)) == ("Run this: [1]", True)


def test_a_documents_text_stays_text(cut):
    page = (
        "<h1>Notes</h1><h2>[1] <b>#</b></h2><p>Wow!<a href='https://a.example/x_(y)'>see</a> "
        "<a href='javascript:x()'>this</a> "
        "<a href='https://a.example/n'>2</a> <code>a`b</code> &lt;img src=x&gt; *so* [3]</p><pre>```\n[1]</pre>"
    )
    [block] = cut(page.encode(), "notes.html")
    html = render(quoted(block), {1: ("/c", "Notes"), 2: ("/c", "Notes"), 3: ("/c", "Notes")})
    assert (html.count("data-citation"), "<img" in html, "javascript" in html, "<em>" in html) == (
        1,
        False,
        False,
        False,
    )
    assert "<code>a`b</code>" in html and "```\n[1]" in html
    assert "Wow\\![see](<https://a.example/x_(y)>)" in quoted(block)


def test_a_run_that_refers_back_starts_with_what_it_refers_to(cut):
    filler = "The desk on the ground floor hands out the forms and takes them back each working day of the week. "
    text = f"{filler * 3}Contractors get a red badge. They must give it back at the gate every evening. {filler * 6}"
    run = cut(f"# Site\n\n{text}")[1]
    assert run.text.startswith("They must")
    assert quoted(completed("Who gives a badge back?", run)).startswith("Contractors get a red badge. They must")
