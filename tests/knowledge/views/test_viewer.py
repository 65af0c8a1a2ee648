from knowledge.views.viewer import WINDOW, view_of
from ragsite.accounts.identity import OPERATOR
from tests.support.documents import publish


def test_a_long_table_opens_around_the_mark_under_its_header(database):
    rows = "".join(f"| a{number} | b{number} |\n" for number in range(3 * WINDOW))
    extraction = publish("parts.md", f"| Part | Bin |\n|---|---|\n{rows}").live_extraction
    start = extraction.text.index("a700 | b700")
    view = view_of(OPERATOR, extraction, "", (start, start + len("a700 | b700")))
    [table] = view.parts
    assert [run.text for cell in table.rows[0].cells for run in cell] == ["Part", "Bin"]
    assert [run.text for row in table.rows for cell in row.cells for run in cell if run.is_marked] == ["a700", "b700"]
    assert len(table.rows) == WINDOW + 1
    assert view_of(OPERATOR, extraction, "", first=view.later).later is None
    assert view.earlier is not None
