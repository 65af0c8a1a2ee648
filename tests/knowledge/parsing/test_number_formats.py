from datetime import date, datetime, time, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.datetime import to_excel

from knowledge.parsing.sheets import as_displayed

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
SCALED = '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0'
PHONE = "[<=9999999]###-####;(###) ###-####"
EVENING = datetime(2026, 3, 4, 18, 5, 9, 250_000)
CASES = [
    (2.675, "0.00", "2.68"),
    (2.5, "0", "3"),
    (-0.004, "0.00", "0.00"),
    (-1234.567, "#,##0.0", "-1,234.6"),
    (0.5, "#.##", ".5"),
    (12, "#.##", "12"),
    (1.5, "0.0#", "1.5"),
    (12.5, ".00", "12.50"),
    (7, "00000", "00007"),
    (123456789, "000-00-0000", "123-45-6789"),
    (0.075, "+0.0%;-0.0%", "+7.5%"),
    (-0.075, "+0.0%;-0.0%", "-7.5%"),
    (-1234, "#,##0;[Red](#,##0)", "(1,234)"),
    (0, '"Yes";"Yes";"No"', "No"),
    (5, ";;;", ""),
    (1234.5, ACCOUNTING, "$1,234.50"),
    (-1234.5, ACCOUNTING, "$(1,234.50)"),
    (0, ACCOUNTING, "$-"),
    (-5, "[$€-407]#,##0.00", "-€5.00"),
    (5, "#,##0.00\\ [$€-1]", "5.00 €"),
    (5, "0.00 USD", "5.00 USD"),
    (1.5, 'General" days"', "1.5 days"),
    (1234567, SCALED, "1.2M"),
    (1250, SCALED, "1.3K"),
    (-12, SCALED, "-12"),
    (-12, "[Red][<0](0);0", "(12)"),
    (5551234, PHONE, "555-1234"),
    (2125551234, PHONE, "(212) 555-1234"),
    (12345, "0.00E+00", "1.23E+04"),
    (0.000999999, "0.00E+00", "1.00E-03"),
    (12345, "##0.0E+0", "12.3E+3"),
    (1.75, "# ?/?", "1 3/4"),
    (2, "# ?/?", "2"),
    (0.3125, "# ??/??", "5/16"),
    (1.5, "?/?", "3/2"),
    (0.5, "# ?/8", "4/8"),
    (EVENING, "dd.mm.yyyy", "04.03.2026"),
    (EVENING, "DD/MM/YY HH:MM", "04/03/26 18:05"),
    (EVENING, "[$-F800]dddd\\,\\ mmmm\\ d, yyyy", "Wednesday, March 4, 2026"),
    (EVENING, 'yyyy"年"m"月"d"日"', "2026年3月4日"),
    (EVENING, "ddd mmmmm", "Wed M"),
    (EVENING, "mm:ss.00", "05:09.25"),
    (time(0, 30), "h:mm AM/PM;@", "12:30 AM"),
    (date(1900, 2, 28), "yyyy-mm-dd", "1900-02-28"),
    (46085, "d mmm yyyy", "4 Mar 2026"),
    (timedelta(hours=37, minutes=30), "[h]:mm:ss", "37:30:00"),
    (timedelta(minutes=-90), "[h]:mm", "-1:30"),
    ("Tea", ACCOUNTING, "Tea"),
    ("17", '"Room "@', "Room 17"),
    ("Tea", ";;;", ""),
    ("Tea", ";;", "Tea"),
    (12, ";;", ""),
    # What Excel cannot show keeps its plain value.
    (-1, "yyyy-mm-dd", "-1"),
    (1e20, "yyyy-mm-dd", "1e+20"),
]


@pytest.mark.parametrize(("value", "code", "expected"), CASES)
def test_a_value_is_shown_as_its_format_says(value, code, expected):
    assert as_displayed(to_excel(value) if isinstance(value, date | time | timedelta) else value, code) == expected


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.floats(), st.text('0#?.,;%/E+-[]<>=$"\\_*@ hmsdy18', max_size=12))
def test_no_format_costs_the_workbook(value, code):
    assert isinstance(as_displayed(value, code), str)
