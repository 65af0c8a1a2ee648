import io
import zipfile
from datetime import date

import docx
import openpyxl
import pytest

from knowledge.text.blocks import Kind
from tests.support.files import archive, drawn, lines, saved

MARCH = date(2025, 3, 1)
PROSE = "Staff who drive their own car are paid for each mile."


def text(*blocks):
    return "\n\n".join(["# Travel policy", *blocks]).encode()


@pytest.mark.parametrize(
    "statement",
    [
        "Effective from 1 March 2025",
        "**Effective date:** March 1st, 2025",
        "Version 3 · Effective 2025-03-01 · Owner: Finance",
        "Owner: Finance\nEffective date: 01-Mar-2025",
        "Effective March 2025",
        "Effective Saturday, 1 March 2025. It replaces the policy of 5 May 2019.",
        "Effective 1 March 2025, staff are paid for each mile that they drive.",
        "Last updated: 9 June 2025\n\nValid from 01.03.2025 until 31.12.2025",
        "Gültig ab 1. März 2025",
        "En vigueur à compter du 1er mars 2025",
        "Vigente desde el 1 de marzo de 2025",
        "Действует с 1 марта 2025 г.",
        "| Owner | Finance |\n|---|---|\n| Effective date | 1 Mar 2025 |\n| Approved | 2 February 2025 |",
        "| Version | Effective date |\n|---|---|\n| 3 | 1 March 2025 |",
        f"{PROSE}\n\n## Effective date\n\n1 March 2025",
        f"{PROSE}\n\n## Scope\n\nThis travel policy comes into force on the 1st of March 2025 in every office.",
        f"{PROSE}\n\n## Rates\n\n{PROSE}\n\n_Last updated 1 March 2025_",
        "To: All staff\\\nDate: 1 March 2025",
        "This Agreement is made as of March 1, 2025 between the parties named below.",
    ],
)
def test_a_stated_date_is_the_documents(read, statement):
    assert read("a.md", text(statement, PROSE)).metadata.effective_date == MARCH


@pytest.mark.parametrize(
    "mention",
    [
        "The office moved on 1 March 2025.",
        "The old rate was effective from 1 March 2019.",
        "This policy replaces the one that was effective from 1 March 2019.",
        "Staff may claim the higher rate for electric cars, effective 1 March 2025.",
        f"{PROSE}\n\nEffective 1 March 2025, electric cars get the higher rate.",
        f"{PROSE}\n\n## Electric cars\n\nEffective from 1 March 2025",
        "## Cars\n\nEffective from 1 March 2025\n\n## Vans\n\nEffective from 1 May 2024",
        "| Rate | Effective from |\n|---|---|\n| 45p | 1 March 2025 |\n| 40p | 1 May 2024 |",
        "Summer party\n\nDate: 1 March 2199",
        "Valid until 1 March 2025",
        "Effective from 31 February 2025",
        "Edition 2025",
        "```\nDate: 1 March 2025\n```",
    ],
)
def test_a_date_that_is_only_mentioned_changes_nothing(read, mention):
    parsed = read("a.md", text(mention, PROSE))
    assert (parsed.metadata.effective_date, parsed.warnings) == (None, [])


def test_an_ambiguous_date_is_named_and_not_guessed(read):
    parsed = read("a.md", text("Effective date: 03/04/2025", "Last updated: 1 March 2025"))
    assert parsed.metadata.effective_date is None
    assert "“Effective date: 03/04/2025” could mean more than one day" in parsed.warnings[0]
    for written in ("25/04/2025", "04/25/2025"):
        metadata = read("a.md", text(f"Effective date: {written}")).metadata
        assert (metadata.effective_date, metadata.date_evidence) == (date(2025, 4, 25), f"Effective date: {written}")


def test_front_matter_gives_dates_and_properties_to_search(read):
    front = (
        "---\nlayout: page\ndate: 2020-01-01\neffectiveDate: 2025-03-01\nowner: Finance\nreview_by: June 2026\n---\n"
    )
    parsed = read("a.md", front.encode() + text(PROSE))
    assert (parsed.metadata.effective_date, parsed.metadata.review_date) == (MARCH, date(2026, 6, 30))
    assert parsed.metadata.properties["Owner"] == "Finance"
    last = parsed.layout.spans[-1]
    assert (last.kind, "Owner: Finance" in parsed.layout.text[last.start :]) == (Kind.PROPERTIES, True)
    assert "layout" not in parsed.layout.text.lower()


def test_a_mail_has_the_day_on_which_it_was_sent(read):
    mail = b"Subject: Rates\nDate: Sat, 01 Mar 2025 23:30:00 -0800\nMIME-Version: 1.0\n\nThey rise on 1 May 2025."
    assert read("a.eml", mail).metadata.effective_date == MARCH


def test_a_mailbox_has_no_date_of_its_own(read):
    message = (
        "From ana Sat Mar  1 10:00:00 2025\nSubject: Rates\nDate: Sat, 01 Mar 2025 10:00:00 +0000\n\nThey rise.\n\n"
    )
    assert read("a.mbox", (message * 2).encode()).metadata.effective_date is None


def test_office_properties_count_and_the_day_of_saving_does_not(read):
    document = docx.Document()
    document.add_paragraph(PROSE)
    document.core_properties.keywords = "mileage"
    plain = read("a.docx", saved(document)).metadata
    assert (plain.effective_date, plain.properties) == (None, {"Keywords": "mileage"})
    custom = """<Properties xmlns="p" xmlns:vt="v"><property name="Owner"><vt:lpwstr>Finance</vt:lpwstr></property>
    <property name="Review date"><vt:filetime>2026-06-30T10:00:00Z</vt:filetime></property>
    <property name="MSIP_Label_Enabled"><vt:lpwstr>true</vt:lpwstr></property></Properties>"""
    with zipfile.ZipFile(io.BytesIO(saved(document))) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    metadata = read("a.docx", archive(parts | {"docProps/custom.xml": custom})).metadata
    assert metadata.properties == {"Keywords": "mileage", "Owner": "Finance", "Review date": "2026-06-30"}
    assert metadata.review_date == date(2026, 6, 30)


@pytest.mark.parametrize(
    ("filename", "stored", "title"),
    [
        ("scan0001.pdf", "Microsoft Word - Mileage_rates.docx", "Mileage rates"),
        ("Microsoft Word - Mileage rates.docx.pdf", "untitled", "Mileage rates"),
        ("mileage-rates.pdf", "Minutes template", "Mileage rates"),
        ("mr-4.pdf", "Staff who drive", "Staff who drive"),
    ],
)
def test_a_title_is_never_a_programs_or_a_templates(read, filename, stored, title):
    def page(canvas):
        canvas.setTitle(stored)
        lines(PROSE)(canvas)

    assert read(filename, drawn(page)).title == title


@pytest.mark.parametrize(
    ("filename", "sheet", "title"),
    [
        ("depot_stock.xlsx", "Sheet", "Depot stock"),
        ("Book1.xlsx", "Stock", "Stock"),
        ("sheet.xlsx", "Sheet", "sheet.xlsx"),
    ],
)
def test_a_workbook_is_not_called_sheet(read, filename, sheet, title):
    workbook = openpyxl.Workbook()
    workbook.active.title = sheet
    for row in (["Part", "Count"], ["Bolt", 4]):
        workbook.active.append(row)
    assert read(filename, saved(workbook)).title == title
