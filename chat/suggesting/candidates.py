"""Makes candidate questions of each kind from the documents that a reader may search."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations, zip_longest

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import MD5
from django.utils.translation import gettext

from chat.calculating.sheets import LONG_TABLE, SPREADSHEET, Column, Sheet, load_sheet
from chat.checking.prompt_injection import without_prompt_injection
from chat.models import Suggestion
from chat.quoting.procedures import lists_in
from knowledge.access import readable_extractions, searchable_documents
from knowledge.models import Chunk, Extraction, Status, Table
from knowledge.retrieval.whole_documents import WholeDocument
from knowledge.text.sentences import sentence_spans
from knowledge.text.tables import CellType
from knowledge.text.terms import terms_of
from ragsite.accounts.identity import Reader
from ragsite.inference import judge
from ragsite.text import clean_line

SAMPLE = 30  # Documents that are looked at, for each kind.
MAX_SCANNED = 500  # Documents whose text is searched for a numbered list.
MAX_CHUNKS = 300  # A longer document takes too long to read whole.
MIN_SUMMARY_CHUNKS, MIN_STEPS, MIN_ROWS = 4, 3, 6
MAX_NAME_CHARS, MAX_QUESTION_CHARS, MAX_QUESTION_TOKENS = 50, 110, 28
MIN_QUESTION_WORDS, MIN_TOPIC_TERMS = 5, 2
MIN_FACT_CHARS, MAX_FACT_CHARS = 40, 220
MAX_GROUPS = 12
QUESTION_PROMPT = "{topic}: {fact}\n\nWrite a question about the text above whose answer is {figure}."
_FIGURE = re.compile(
    r"[$€£]\d[\d,.]*\d|\b(?:\d[\d,.]*|two|three|four|five|six|seven|eight|nine|ten|twelve)"
    r"(?: ?%| (?:working |business )?(?:minutes|hours|days|weeks|months|years)\b)"
)
# A question with one of these makes sense only beside its text.
_NEEDS_CONTEXT = re.compile(r"\b(?:this|that|these|those|it|its|they|them|their|he|she|above|text|passage)\b", re.I)
_NUMBERED_ITEM = r"(^|\n)\s*3[.)] "
_ASKING_TERMS = frozenset(terms_of("long much many often take last get need"))  # They name no topic.
_ADDITIVE = re.compile(r"amount|total|hours|days|quantity|qty|units|count\b|sales|revenue", re.I)
_NOT_ADDITIVE = re.compile(r"\b(?:price|rate|per|unit|limit|min|minimum|max|maximum|average|salary)\b", re.I)

Kind = Suggestion.Kind


@dataclass(frozen=True)
class Candidate:
    extraction_id: int
    wording: str | Callable[[], str]  # A function where it takes a model, so that only those tried are worded.
    start: int = 0
    end: int = 0  # If set, the answer must cite this part of the text.
    other_id: int | None = None  # A second extraction that the question names.

    def question(self) -> str:
        """Return the question, or an empty string if it has no usable wording."""
        text = self.wording if isinstance(self.wording, str) else self.wording()
        return text if len(text) <= MAX_QUESTION_CHARS else ""


def candidates_of(kind: Kind, reader: Reader) -> Iterator[Candidate]:
    """Yield the candidates, the likeliest to read well first. Their order is the same each time."""
    live = Extraction.objects.filter(live_for__in=searchable_documents(reader), chunk_count__gt=0)
    live = live.order_by(MD5("title"), "pk")  # Spreads the sample over the site, and keeps it as documents arrive.
    sheets = Table.objects.filter(SPREADSHEET)
    prose = live.filter(~Exists(sheets.filter(extraction=OuterRef("pk"))), chunk_count__lte=MAX_CHUNKS)
    match kind:
        case Kind.FACT:
            return _facts(prose)
        case Kind.SUMMARY:
            return _summaries(prose)
        case Kind.STEPS:
            return _procedures(prose)
        case Kind.CALCULATION:
            return _calculations(live.filter(Exists(sheets.filter(extraction=OuterRef("pk")))))
        case Kind.CHANGES:
            return _changes(prose, reader)
        case Kind.COMPARISON:
            return _comparisons(prose)


def _facts(documents: QuerySet[Extraction]) -> Iterator[Candidate]:
    """Yield a heading that is a question, and a question about a figure, in turn; at most one of each per document."""
    sample = list(documents.values_list("pk", flat=True)[:SAMPLE])
    headings, figures = (filter(None, map(find, sample)) for find in (_asking_heading, _stated_figure))
    for pair in zip_longest(headings, figures):
        yield from filter(None, pair)


def _asking_heading(extraction_id: int) -> Candidate | None:
    chunks = Chunk.objects.filter(extraction=extraction_id).order_by("position")
    for start, end, headings in chunks.values_list("start", "end", "headings"):
        if headings and _stands_alone(question := clean_line(headings[-1])):
            return Candidate(extraction_id, question, start, end)
    return None


def _stated_figure(extraction_id: int) -> Candidate | None:
    """Return a question about the first sentence that states one amount, share or period."""
    document = WholeDocument.load(extraction_id)
    for passage in document.passages:
        if without_prompt_injection(passage) != passage:
            continue
        for start, end in sentence_spans(passage.body):
            fact = passage.body[start:end]
            is_sentence = MIN_FACT_CHARS <= len(fact) <= MAX_FACT_CHARS and fact.endswith(".") and " | " not in fact
            if is_sentence and len(figures := _FIGURE.findall(fact)) == 1:
                topic = ", ".join(dict.fromkeys([document.title, *passage.headings[-1:]]))
                prompt = QUESTION_PROMPT.format(topic=topic, fact=fact, figure=figures[0])
                wording = partial(_generated, prompt, figures[0])
                return Candidate(extraction_id, wording, passage.start + start, passage.start + end)
    return None


def _generated(prompt: str, figure: str) -> str:
    question = clean_line(judge.short_reply(prompt, MAX_QUESTION_TOKENS)) if judge.can_read(prompt) else ""
    return question if _stands_alone(question) and figure not in question else ""


def _stands_alone(text: str) -> bool:
    is_full = len(text.split()) >= MIN_QUESTION_WORDS and len(set(terms_of(text)) - _ASKING_TERMS) >= MIN_TOPIC_TERMS
    return is_full and text[0].isupper() and text.endswith("?") and not _NEEDS_CONTEXT.search(text)


def _summaries(documents: QuerySet[Extraction]) -> Iterator[Candidate]:
    for pk, title in _titled(documents.filter(chunk_count__gte=MIN_SUMMARY_CHUNKS)):
        yield Candidate(pk, gettext("Summarise “{title}”").format(title=title))


def _procedures(documents: QuerySet[Extraction]) -> Iterator[Candidate]:
    with_lists = Extraction.objects.filter(pk__in=documents.values("pk")[:MAX_SCANNED], text__regex=_NUMBERED_ITEM)
    for pk in with_lists.order_by(MD5("title"), "pk").values_list("pk", flat=True)[:SAMPLE]:
        document = WholeDocument.load(pk)
        for section in document.sections:
            name = document.heading_of(section) if section.heading else document.title
            lists = [each for each in lists_in(document, section) if each.is_numbered and len(each.steps) >= MIN_STEPS]
            if lists and _is_name(name) and terms_of(name)[1:]:
                question = gettext("Walk me through “{procedure}”").format(procedure=name)
                yield Candidate(pk, question, lists[0].steps[0][0].start, lists[0].steps[-1][-1].end)
                break


def _calculations(documents: QuerySet[Extraction]) -> Iterator[Candidate]:
    """Yield the totals by group, which come with a chart, and then the rankings."""
    rankings = []
    for pk in documents.values_list("pk", flat=True)[:SAMPLE]:
        tables = Table.objects.filter(extraction=pk, end__lte=F("start") + LONG_TABLE).order_by(F("start") - F("end"))
        for sheet in filter(None, map(load_sheet, tables.values_list("pk", flat=True)[:1])):
            if sheet.size < MIN_ROWS or (amount := _amount_in(sheet)) is None:
                continue
            group = next(filter(_is_category, sheet.columns), None)
            is_additive = amount.measure.type == CellType.MONEY or _ADDITIVE.search(amount.header)
            if group and is_additive and not _NOT_ADDITIVE.search(amount.header):
                question = gettext("What is the total {amount} by {group}?")
                yield Candidate(pk, question.format(amount=_in_sentence(amount), group=_in_sentence(group)))
            if (label := sheet.labels[0]).is_text and not label.is_code and _is_name(label.header):
                question = gettext("Which {thing} has the highest {amount}?")
                question = question.format(thing=_in_sentence(label), amount=_in_sentence(amount))
                rankings.append(Candidate(pk, question, start=sheet.table.end))
    yield from rankings


def _amount_in(sheet: Sheet) -> Column | None:
    numbers = [each for each in sheet.columns if each.is_number and not (each.is_year or each.is_code)]
    numbers = [each for each in numbers if _is_name(each.header) and each.measure.type != CellType.PERCENTAGE]
    return max(numbers, key=lambda each: each.measure.type == CellType.MONEY, default=None)


def _is_category(column: Column) -> bool:
    return (
        column.is_text and _is_name(column.header) and 2 < len(column.distinct) <= MAX_GROUPS and column.variety < 0.5
    )


def _in_sentence(column: Column) -> str:
    header = re.sub(r"\s*\(.*\)|^total\s+", "", column.header, flags=re.I)
    return " ".join(word.lower() if word.istitle() else word for word in header.split())


def _changes(documents: QuerySet[Extraction], reader: Reader) -> Iterator[Candidate]:
    readable = readable_extractions(reader).filter(status=Status.READY, version__withdrawn_at=None)
    earlier = readable.filter(version__document=OuterRef("live_for"), version__number__lt=OuterRef("version__number"))
    superseded = readable.filter(live_for__superseded_by=OuterRef("live_for"))
    for pk, title in _titled(documents.filter(Q(Exists(earlier)) | Q(Exists(superseded)))):
        yield Candidate(pk, gettext("What changed in “{title}”?").format(title=title))


def _comparisons(documents: QuerySet[Extraction]) -> Iterator[Candidate]:
    """Yield pairs of documents of one form, which most of their headings show."""
    titles = dict(_titled(documents))
    outlines = {pk: set[str]() for pk in titles}
    for pk, headings in Chunk.objects.filter(extraction__in=list(titles)).values_list("extraction", "headings"):
        outlines[pk].update(each.casefold() for each in headings[-1:])
    paired = set[int]()
    for one, other in combinations(titles, 2):
        shared, all_ = outlines[one] & outlines[other], outlines[one] | outlines[other]
        if len(shared) > max(len(all_) / 2, 2) and titles[one] != titles[other] and one not in paired:
            paired.add(one)
            question = gettext("Compare “{one}” and “{other}”").format(one=titles[one], other=titles[other])
            yield Candidate(one, question, other_id=other)


def _titled(documents: QuerySet[Extraction]) -> list[tuple[int, str]]:
    """Return the sample's ids and titles. A title of several words comes first, since it says more."""
    titled = [(pk, title) for pk, title in documents.values_list("pk", "title")[:SAMPLE] if _is_name(title)]
    return sorted(titled, key=lambda each: len(each[1].split()) < 2)


def _is_name(text: str) -> bool:
    """Return whether the text reads as a name within a sentence, as a file name or a whole sentence does not."""
    return (
        len(text) <= MAX_NAME_CHARS and bool(re.search(r"[^\W\d_]{3}", text)) and not re.search(r'[_?"“”]|[.:]$', text)
    )
