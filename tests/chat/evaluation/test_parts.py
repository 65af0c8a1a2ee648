import math

import pytest

from chat.evaluation import formats
from chat.evaluation.retrieval_metrics import Retrieved, retrieval_metrics
from chat.text.cases import Case
from ragsite.errors import UserError

CASES = [
    Case('=Is "it", é?', [{"role": "user", "content": "Hi"}], True, ["-5", "two"], ["a, b"], ["hr/a.md"], True),
    Case("Unknown?", is_answerable=False),
    Case("May I?", stance="no"),
]
SOURCE = "Employees get 27 days of paid annual leave each year. Unused days expire on 31 March."


def test_retrieval_metrics_by_evidence():
    ranked = [Retrieved("a", text) for text in ("no", "The LIMIT is 160.", "no", "limit is 160", "book by phone")]
    assert retrieval_metrics(
        Case("?", evidence=["limit is 160", "by phone", "absent"]), ranked, given=4
    ) == pytest.approx(
        {
            "recall@1": 0,
            "recall@5": 2 / 3,
            "recall@10": 2 / 3,
            "mrr": 1 / 2,
            "ndcg@10": (1 / math.log2(3) + 1 / math.log2(6)) / (1 + 1 / math.log2(3) + 1 / 2),
            "context_precision": (1 / 2 + 2 / 4) / 2,
            "context_recall": 1 / 3,
        }
    )


def test_by_document_each_takes_one_place():
    ranked = [Retrieved(path, "") for path in ("x.md", "x.md", "x.md", "hr/17.txt")]
    assert retrieval_metrics(Case("?", documents=["17"]), ranked, 3)["mrr"] == 1 / 2
    assert retrieval_metrics(Case("?"), ranked, 3) == {}


@pytest.mark.parametrize("write", [formats.as_csv, formats.as_jsonl])
def test_what_is_exported_imports_the_same(write):
    assert formats.read_cases(write(CASES)) == CASES


def test_a_stance_is_any_word_for_yes_or_no():
    assert [case.stance for case in formats.read_cases(b"question,stance\nA?,YES\nB?,false\nC?, ")] == ["yes", "no", ""]
    assert formats.read_cases(b'{"question": "A?", "stance": false}')[0].stance == "no"


def test_a_spreadsheet_gets_no_formula():
    assert "\"'=Is" in formats.as_csv(CASES).decode()


def test_beir_carries_questions_judgements_and_corpus():
    cases = [Case("Leave?", evidence=["27 days"])]
    data = formats.as_beir(cases, [("17.txt", "Leave", SOURCE), ("b.md", "", "Other.")])
    assert formats.read_cases(data) == [Case("Leave?", evidence=["27 days"], documents=["17"])]
    assert dict(formats.beir_corpus(data))["17.txt"] == f"Leave\n\n{SOURCE}".encode()


def test_a_csv_however_it_was_saved():
    data = "Our questions\r\n\r\nQuestion;Answer;Answerable\r\nCafé?;1,5;Yes\r\n;;\r\n".encode("cp1252")
    assert formats.read_cases(data) == [Case("Café?", answers=["1,5"])]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "no questions"),
        (b"a,b\n1,2", "no column named"),
        (b"question,answerable\nWhy?,perhaps", "Row 2 has “perhaps”"),
        (b"question,stance\nMay I?,maybe", "Row 2 has “maybe”"),
        (b"question,answer\nWhy, then?,Because", "Row 2 has more cells"),
        (b'{"question": "A?"}\n{oops', "Line 2 is not valid JSON"),
        (b'{"question": "A?", "history": [1]}', "Line 1 has a history"),
        (b"[3]", "Item 1 is not an object"),
        (b"PK broken", "cannot be read"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(data, reason):
    with pytest.raises(UserError, match=reason):
        formats.read_cases(data)
