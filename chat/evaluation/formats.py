"""Question sets as CSV, JSON Lines and BEIR."""

import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from django.utils.translation import gettext

from chat.evaluation.retrieval_metrics import holds, is_named
from chat.text.cases import Case
from knowledge.parsing.decoding import decode
from knowledge.parsing.delimited import rows_of
from knowledge.parsing.reading import MAX_UNPACKED_BYTES
from ragsite import spreadsheets
from ragsite.errors import UserError, first_line
from ragsite.text import BOOLEAN_WORDS, clean

MAX_CASES = 20_000
# The first name is ours; the others are what RAGAS and other tools call it.
_NAMES = {
    "question": ("question", "user_input", "query", "text"),
    "answers": ("answers", "answer", "reference", "ground_truth"),
    "evidence": ("evidence", "reference_contexts"),
    "documents": ("documents", "document", "relevant"),
    "answerable": ("answerable",),
    "model_labelled": ("model_labelled",),
    "history": ("history",),
    "stance": ("stance",),
}
_FIELDS = {"answerable": "is_answerable", "model_labelled": "is_model_labelled"}


def read_cases(data: bytes) -> list[Case]:
    """Parse a question set, detecting its format from the content. One bad row rejects the whole file."""
    text = "" if data.startswith(b"PK") else clean(decode(data)).strip()
    rows = _beir_rows(data) if data.startswith(b"PK") else _json_rows(text) if text[:1] in "{[" else _csv_rows(text)
    cases = []
    for place, row in rows:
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
    names = [[re.sub(r"[ -]", "_", cell.strip().lower()) for cell in row] for row in rows[:20]]
    header = next((index for index, row in enumerate(names) if set(row) & set(_NAMES["question"])), None)
    if header is None:
        raise UserError(gettext("The file has no column named “question”."))
    for number, row in enumerate(rows[header + 1 :], header + 2):
        if any(cell.strip() for cell in row[len(names[header]) :]):
            message = gettext("Row {number} has more cells than the header; put text with commas in quotes.")
            raise UserError(message.format(number=number))
        cells = [cell[1:] if cell.startswith("'") and spreadsheets.FORMULA.match(cell) else cell for cell in row]
        if "".join(cells).strip():
            yield gettext("Row {number}").format(number=number), dict(zip(names[header], cells, strict=False))


def _beir_rows(data: bytes) -> Iterator[tuple[str, Any]]:
    relevant: dict[str, list[str]] = {}
    judgements = _beir_file(data, r"qrels/test\.tsv") or _beir_file(data, r"qrels/[^/]+\.tsv")
    for row in (line.split("\t") for line in judgements.split("\n")):
        if len(row) >= 3 and row[-1].strip().isdecimal() and int(row[-1]):
            relevant.setdefault(row[0], []).append(row[-2])
    if not relevant:
        raise UserError(gettext("A BEIR archive needs queries.jsonl and judgements in qrels/test.tsv."))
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
    given = {
        ours: next((row[n] for n in names if row.get(n) not in (None, "")), None) for ours, names in _NAMES.items()
    }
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
        omitted=frozenset(_FIELDS.get(ours, ours) for ours, names in _NAMES.items() if row.keys().isdisjoint(names)),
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
