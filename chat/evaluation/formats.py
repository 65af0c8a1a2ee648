"""Question sets as CSV, JSON Lines and BEIR, and from Excel workbooks."""

import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, zip_longest
from pathlib import PurePosixPath
from typing import Any

import olefile
from django.utils.translation import gettext

from chat.evaluation.retrieval_metrics import holds, is_named
from chat.evaluation.workbooks import is_workbook, sheets_of
from chat.text.cases import Case
from knowledge.parsing.decoding import decode
from knowledge.parsing.delimited import rows_of
from knowledge.parsing.reading import MAX_UNPACKED_BYTES
from ragsite import spreadsheets
from ragsite.errors import UserError, first_line
from ragsite.text import BOOLEAN_WORDS, clean

MAX_CASES = 20_000
MAX_HEADER_ROW = 20
# The first name is ours; the others are what RAGAS and other tools call it.
_NAMES = {
    "question": ("question", "questions", "user_input", "query", "text"),
    "answers": (
        *("answers", "expected_answer", "expected_answers", "correct_answer", "reference_answer"),
        *("answer", "reference", "ground_truth"),
    ),
    "evidence": ("evidence", "reference_contexts"),
    "documents": ("documents", "document", "expected_document", "expected_documents", "source_document", "relevant"),
    "answerable": ("answerable",),
    "model_labelled": ("model_labelled",),
    "history": ("history",),
    "stance": ("stance",),
}
_FIELDS = {"answerable": "is_answerable", "model_labelled": "is_model_labelled"}


def read_cases(data: bytes) -> list[Case]:
    """Parse a question set, detecting its format from the content. One bad row rejects the whole file."""
    cases = []
    for place, row in _rows(data):
        try:
            cases.append(_case(row))
        except ValueError as error:
            # Translators: as in “Row 3” and “has no question”.
            message = gettext("{place} {error}; nothing was imported.").format(place=place, error=error)
            raise UserError(message) from None
        if len(cases) > MAX_CASES:
            message = gettext("The file has more than {limit:,} questions; split it into parts.")
            raise UserError(message.format(limit=MAX_CASES))
    if not cases:
        raise UserError(gettext("The file holds no questions."))
    return cases


def beir_corpus(data: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield (path, content) for each document of a BEIR archive, and nothing for other formats."""
    if data.startswith(b"PK"):
        for place, row in _json_rows(_beir_file(data, r"corpus\.jsonl")):
            if not (isinstance(row, dict) and "_id" in row and isinstance(row.get("text"), str)):
                message = gettext("{place} of corpus.jsonl lacks “_id” or “text”; nothing was imported.")
                raise UserError(message.format(place=place))
            if content := f"{row.get('title') or ''}\n\n{row['text']}".strip():
                yield f"{row['_id']}.txt", clean(content).encode()


def _rows(data: bytes) -> Iterator[tuple[str, Any]]:
    """Return each row, after the words that say where it is."""
    if data.startswith(olefile.MAGIC):
        raise UserError(gettext("The file is in an old Office format, or has a password; save it as XLSX or CSV."))
    if data.startswith(b"PK"):
        return _workbook_rows(data) if is_workbook(data) else _beir_rows(data)
    text = clean(decode(data)).strip()
    return _json_rows(text) if text[:1] in "{[" else _csv_rows(text)


def _json_rows(text: str) -> Iterator[tuple[str, Any]]:
    is_array = text.startswith("[")
    for number, line in enumerate([text] if is_array else text.split("\n"), 1):
        try:
            value = json.loads(line) if line.strip() else None
        except json.JSONDecodeError as error:
            message = gettext("Line {line} is not valid JSON ({reason}).")
            raise UserError(message.format(line=number + error.lineno - 1, reason=error.msg)) from None
        if is_array:
            for index, item in enumerate(value or [], 1):
                yield gettext("Item {index}").format(index=index), item
        elif value is not None:
            yield gettext("Line {number}").format(number=number), value


def _csv_rows(text: str) -> Iterator[tuple[str, Any]]:
    rows, unclosed = rows_of(text)
    if unclosed:
        raise UserError(gettext("Line {line} has a quotation mark that does not pair up.").format(line=unclosed))
    unescaped = (
        [cell[1:] if cell.startswith("'") and spreadsheets.FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    table = dict(enumerate(unescaped, 1))
    if (header := _header_of(table)) is None:
        raise UserError(gettext("The file has no column named “question”."))
    for number, row in table.items():
        if number > header and any(cell.strip() for cell in row[len(table[header]) :]):
            message = gettext("Row {number} has more cells than the header; put text with commas in quotes.")
            raise UserError(message.format(number=number))
    for number, cells in _records(table, header):
        yield gettext("Row {number}").format(number=number), cells


def _workbook_rows(data: bytes) -> Iterator[tuple[str, Any]]:
    """Yield the rows of every sheet that has a column of questions."""
    tables = {name: (table, header) for name, table in sheets_of(data).items() if (header := _header_of(table))}
    if not tables:
        raise UserError(gettext("The workbook has no column named “question”."))
    for name, (table, header) in tables.items():
        for number, cells in _records(table, header):
            yield gettext("Row {number} of the sheet “{name}”").format(number=number, name=name), cells


def _header_of(table: Mapping[int, list[str]]) -> int | None:
    first = islice(table.items(), MAX_HEADER_ROW)
    return next((number for number, row in first if not set(map(_key, row)).isdisjoint(_NAMES["question"])), None)


def _records(table: Mapping[int, list[str]], header: int) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the rows below the header, by column. A column with no name, or a repeated one, gets its number."""
    labels: dict[str, str] = {}
    widest = max(table.values(), key=len)
    for number, (label, _) in enumerate(zip_longest(table[header], widest, fillvalue=""), 1):
        if not _key(label) or _key(label) in labels:
            label = gettext("{label} (column {number})").format(label=label, number=number).strip()
        labels[_key(label)] = label
    blank = {labels[name]: "" for names in _NAMES.values() for name in names if name in labels}  # For short rows.
    for number, row in table.items():
        if number > header and "".join(row).strip():
            yield number, blank | dict(zip(labels.values(), row, strict=False))


def _key(label: str) -> str:
    return re.sub(r"[\s-]+", "_", label.strip().lower())


def _beir_rows(data: bytes) -> Iterator[tuple[str, Any]]:
    relevant: dict[str, list[str]] = {}
    judgements = _beir_file(data, r"qrels/test\.tsv") or _beir_file(data, r"qrels/[^/]+\.tsv")
    for row in (line.split("\t") for line in judgements.split("\n")):
        if len(row) >= 3 and row[-1].strip().isdecimal() and int(row[-1]):
            relevant.setdefault(row[0], []).append(row[-2])
    if not relevant:
        message = gettext(
            "The file is neither an XLSX workbook nor a BEIR archive, which has queries.jsonl and qrels/test.tsv."
        )
        raise UserError(message)
    for place, row in _json_rows(_beir_file(data, r"queries\.jsonl")):
        if isinstance(row, dict) and str(row.get("_id")) in relevant:
            extra = row["metadata"] if isinstance(row.get("metadata"), dict) else {}
            yield place, {**extra, "question": row.get("text"), "documents": relevant[str(row["_id"])]}


def _beir_file(data: bytes, pattern: str) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.infolist():
                if re.search(rf"(?:^|/){pattern}$", member.filename) and "__MACOSX" not in member.filename:
                    if member.file_size > MAX_UNPACKED_BYTES:
                        message = gettext("{filename} is larger than {megabytes:,} MB.")
                        raise UserError(message.format(filename=member.filename, megabytes=MAX_UNPACKED_BYTES >> 20))
                    return decode(archive.read(member)).replace("\r\n", "\n")
    except (zipfile.BadZipFile, RuntimeError, NotImplementedError) as error:
        raise UserError(gettext("The archive cannot be read ({reason}).").format(reason=first_line(error))) from error
    return ""


def _case(row: Any) -> Case:
    if not isinstance(row, dict):
        raise ValueError(gettext("is not an object"))
    labels = {_key(label): label for label in row}
    filled = {key: label for key, label in labels.items() if row[label] not in (None, "", [])}
    used = {ours: next((filled[name] for name in names if name in filled), None) for ours, names in _NAMES.items()}
    given = {ours: row.get(label) for ours, label in used.items()}
    if not isinstance(given["question"], str) or not clean(given["question"]).strip():
        raise ValueError(gettext("has no question"))
    return Case(
        question=clean(given["question"]).strip(),
        history=_history(given["history"]),
        is_answerable=_flag(given["answerable"], True),
        answers=_texts(given["answers"]),
        evidence=_texts(given["evidence"]),
        documents=_texts(given["documents"]),
        is_model_labelled=_flag(given["model_labelled"], False),
        stance=_stance(given["stance"]),
        omitted=frozenset(_FIELDS.get(ours, ours) for ours, names in _NAMES.items() if labels.keys().isdisjoint(names)),
        ignored=frozenset(filled.values()).difference(used.values()),
    )


def _texts(value: Any) -> list[str]:
    """Return the cleaned items of a list, or of a text with one item to a line."""
    items = value if isinstance(value, list) else str("" if value is None else value).split("\n")
    if any(isinstance(item, dict | list) for item in [*items, None if isinstance(value, list) else value]):
        raise ValueError(gettext("has an object where text belongs"))
    return [text for item in items if item is not None and (text := " ".join(clean(str(item)).split()))]


def _flag(value: Any, default: bool) -> bool:
    if value is not None and str(value).strip().lower() not in BOOLEAN_WORDS:
        raise ValueError(gettext("has “{value}” where yes or no belongs").format(value=value))
    return default if value is None else BOOLEAN_WORDS[str(value).strip().lower()]


def _stance(value: Any) -> str:
    if value is None or not str(value).strip():
        return ""
    return "yes" if _flag(value, False) else "no"


def _history(value: Any) -> list[dict[str, str]]:
    try:
        turns = json.loads(value) if isinstance(value, str) else value or []
        history = [{"role": turn["role"], "content": clean(turn["content"])} for turn in turns]
        if all(turn["role"] in ("user", "assistant") for turn in history):
            return history
    except (ValueError, TypeError, KeyError):
        pass
    raise ValueError(gettext("has a history that is not a list of messages with role and content"))


def _row(case: Case) -> dict[str, Any]:
    lists = {"answers": case.answers, "evidence": case.evidence, "documents": case.documents}
    flags = {"answerable": case.is_answerable, "model_labelled": case.is_model_labelled}
    return {"question": case.question, **lists, **flags, "history": case.history, "stance": case.stance}


def json_lines(rows: Iterable[Mapping[str, Any]]) -> bytes:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def as_jsonl(cases: Iterable[Case]) -> bytes:
    return json_lines(map(_row, cases))


def as_csv(cases: Iterable[Case]) -> bytes:
    rows = [list(_NAMES)]
    for case in cases:
        row = _row(case) | {"history": json.dumps(case.history, ensure_ascii=False) if case.history else ""}
        cells = {name: "\n".join(value) if isinstance(value, list) else str(value) for name, value in row.items()}
        rows.append([cells[name] for name in _NAMES])
    return spreadsheets.as_csv(rows)


def as_beir(cases: Iterable[Case], corpus: Iterable[tuple[str, str, str]]) -> bytes:
    """Write a BEIR archive from (path, title, text) documents. Quoted evidence becomes the documents that hold it."""
    numbered, judgements = list(enumerate(cases, 1)), ["query-id\tcorpus-id\tscore"]
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open("corpus.jsonl", "w", force_zip64=True) as file:
            for path, title, text in corpus:
                name = str(PurePosixPath(path).with_suffix("")) if path.endswith(".txt") else path
                file.write(json_lines([{"_id": name, "title": title, "text": text}]))
                for number, case in numbered:
                    is_listed = any(is_named(path, document) for document in case.documents)
                    if is_listed or (not case.documents and any(holds(text, quote) for quote in case.evidence)):
                        judgements.append(f"{number}\t{name}\t1")
        queries = ({"_id": str(number), "text": case.question, "metadata": _row(case)} for number, case in numbered)
        archive.writestr("queries.jsonl", json_lines(queries))
        archive.writestr("qrels/test.tsv", "\n".join(judgements) + "\n")
    return output.getvalue()
