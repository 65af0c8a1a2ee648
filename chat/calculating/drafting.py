"""Writes a calculation's answer: the figure, then how the question was read, then any table and chart."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from django.utils.translation import gettext, ngettext

from chat.calculating.queries import Aggregate, NotMapped, Query
from chat.calculating.running import Result
from chat.calculating.sheets import Column, Sheet
from chat.calculating.wording import aggregate_text, figure_text, group_text, percentage_text, reading_of
from chat.text.drafts import Chart, CitedRows, Draft
from chat.text.markdown import escape, table
from ragsite.text import shorten

MAX_ROWS, MAX_GROUPS, MAX_INLINE, MAX_COLUMNS = 20, 40, 3, 6
MAX_INLINE_GROUPS = 5
MAX_CELL_LENGTH = 200


def draft_of(query: Query, sheet: Sheet, result: Result, source: int) -> Draft:
    """Return the answer. Its one citation opens the rows that it rests on."""
    lead, rest, chart = _groups(query, sheet, result) if result.groups else (*_plain(query, sheet, result), None)
    used = [*(each.column for each in query.conditions), query.measure, query.group_by, query.shown]
    rows = CitedRows.of(result.rows, {number for number in used if number is not None})
    draft = Draft(lead).with_citation(source, *quoted_range(sheet, result), (0, len(lead)), rows)
    reading = escape(reading_of(query, sheet, result))
    draft = draft.with_paragraph(reading)
    draft = draft.with_citation(
        source, *quoted_range(sheet, result), (len(draft.text) - len(reading), len(draft.text)), rows
    )
    return replace(draft.with_paragraph(rest) if rest else draft, chart=chart)


def quoted_range(sheet: Sheet, result: Result) -> tuple[int, int]:
    """Return the one row that is the result, or else the table's first line."""
    own = sheet.table
    if len(result.rows) == 1 or own.row_starts[0] == own.start:
        cells = own.cells(result.rows[0] if len(result.rows) == 1 else 0)
        return cells[0].start, cells[-1].end
    return own.start, own.row_starts[0] - 1


def _plain(query: Query, sheet: Sheet, result: Result) -> tuple[str, str]:
    if query.aggregate is None and result.rows:
        return _rows(query, sheet, result.rows)
    if result.figure is None:
        raise NotMapped(reading_of(query, sheet, result))
    return _bold(_figure(result.figure, query, sheet)), ""


def _figure(figure: float, query: Query, sheet: Sheet) -> str:
    if query.aggregate == Aggregate.SHARE:
        return percentage_text(figure)
    is_count = query.measure is None or query.aggregate == Aggregate.DISTINCT
    is_mean = query.aggregate in (Aggregate.AVERAGE, Aggregate.MEDIAN)
    return figure_text(figure, None if is_count else sheet.columns[query.measure or 0], is_mean)


def _groups(query: Query, sheet: Sheet, result: Result) -> tuple[str, str, Chart]:
    groups = {name or gettext("(empty)"): value for name, value in result.groups.items()}
    texts = {name: _figure(value, query, sheet) for name, value in groups.items()}
    if query.aggregate == Aggregate.DIFFERENCE:
        if result.figure is None:
            raise NotMapped(reading_of(query, sheet, result))
        lead = _bold(_figure(result.figure, query, sheet))
    else:
        named = [f"{_bold(name)} ({escape(texts[name])})" for name in result.leaders or groups]
        lead = _listed(named, max(MAX_INLINE, query.ranking.count) if query.ranking else MAX_INLINE_GROUPS)
    names = list(groups)[:MAX_GROUPS]
    header = [group_text(query, sheet), aggregate_text(query, sheet)]
    rest = _table(header, ([name, texts[name]] for name in names), len(groups))
    bars = tuple((shorten(name, 40), groups[name], texts[name]) for name in names)
    return lead, rest, Chart(header[1], bars, is_series=bool(query.period and not query.ranking))


def _rows(query: Query, sheet: Sheet, rows: Sequence[int]) -> tuple[str, str]:
    shown = [] if query.shown is None else [sheet.columns[query.shown]]
    measure = [] if query.measure is None else [sheet.columns[query.measure]]
    main = shown or sheet.labels
    beside = [each for each in (*(sheet.labels if query.ranking else ()), *measure) if each not in main]
    if not any(column.texts[row] for column in main for row in rows):
        raise NotMapped(gettext("The table has nothing under “{name}” there.").format(name=main[0].header))

    def named(row: int) -> str:
        details = "; ".join(f"{each.header}: {_cell(each, row)}" for each in beside if each.texts[row])
        return _bold(" ".join(_cell(each, row) for each in main)) + (f" ({escape(details)})" if details else "")

    items = list(dict.fromkeys(map(named, rows[: MAX_ROWS + 1])))
    if len(rows) == 1 and (shown or query.ranking):
        return items[0], ""
    count = ngettext("{count:,} row", "{count:,} rows", len(rows)).format(count=len(rows))
    lead = _listed(items, MAX_INLINE) if len(items) <= MAX_INLINE and len(rows) <= MAX_ROWS else _bold(count)
    conditions = [sheet.columns[each.column] for each in query.conditions]
    columns = list(dict.fromkeys([*sheet.labels, *shown, *measure, *conditions, *([] if shown else sheet.columns)]))
    columns = sorted(columns[:MAX_COLUMNS], key=lambda each: each.number)
    cells = ([_cell(each, row) for each in columns] for row in rows[:MAX_ROWS])
    return lead, _table([each.header for each in columns], cells, len(rows))


def _cell(column: Column, row: int) -> str:
    return shorten(column.texts[row], MAX_CELL_LENGTH)


def _bold(text: str) -> str:
    text = text.strip() or gettext("(empty)")
    return f"**{escape(text)}**"


def _listed(items: Sequence[str], limit: int) -> str:
    more = [gettext("{count} more").format(count=len(items) - limit)] * (len(items) > limit)
    return ", ".join([*items[:limit], *more])


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], count: int) -> str:
    cells = [list(map(escape, row)) for row in rows]
    note = gettext("These are the first {shown} of {count:,}.").format(shown=len(cells), count=count)
    return table(list(map(escape, header)), cells) + (f"\n\n{note}" if count > len(cells) else "")
