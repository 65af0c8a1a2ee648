"""What imports and runs say about figures that would otherwise mislead."""

import datetime
import io

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from chat.actions.verified import publish_verified_answer
from chat.evaluation.formats import read_cases
from chat.models import EvalRun, EvalSet
from chat.text.cases import Case
from knowledge.readers.audiences import Audience
from ragsite.errors import UserError
from tests.chat.evaluation.test_runs import DEFAULTS, RUNS, SETS
from tests.support.archives import zipped
from tests.support.documents import LEAVE_QUESTION, LEAVE_QUOTE, narrow, run_jobs
from tests.support.verdicts import reviewed


@pytest.fixture
def page(people, client):
    client.force_login(people.admin)
    return f"{SETS}{EvalSet.objects.create(name='Basics').pk}/"


def workbook(**sheets):
    book, output = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
        sheet["B4"].number_format = "0%"
    book.save(output)
    return output.getvalue()


def test_a_workbook_is_read_as_excel_shows_it():
    data = workbook(
        Notes=[["Fill in the other sheets."]],
        HR=[["Our questions"], ["Question", "Expected answer"], ["Days?", 27], ["Share?", 0.25], [], ["Who?"]],
        IT=[["Question", "Answer", "Answerable"], ["When?", datetime.date(2026, 3, 31), True]],
        Hidden=[["Question"], ["Unseen?"]],
    )
    assert [(case.question, case.answers) for case in read_cases(data)] == [
        ("Days?", ["27"]),
        ("Share?", ["25%"]),
        ("Who?", []),
        ("When?", ["2026-03-31"]),
    ]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (lambda: workbook(HR=[["Ask"], ["Why?"]]), "workbook has no column named"),
        (lambda: workbook(HR=[["Question", "Stance"], [], ["Why?", "maybe"]]), "Row 3 of the sheet “HR” has “maybe”"),
        (lambda: zipped({"xl/workbook.xml": b"<oops"}), "workbook cannot be read"),
        (lambda: zipped({"word/document.xml": b""}), "neither an XLSX workbook nor a BEIR"),
        (lambda: bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600), "old Office format"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_for_what_it_is(data, reason):
    with pytest.raises(UserError, match=reason):
        read_cases(data())


def test_every_value_is_used_or_named():
    [case] = read_cases(b"Question,Answer,Expected answer,Owner,Empty,evidence,evidence,\nWhy?,Got,Due,Ana,,a,b,c")
    assert case == Case("Why?", answers=["Due"], evidence=["a"])
    assert case.ignored == {"Answer", "Owner", "evidence (column 7)", "(column 8)"}
    assert read_cases(b'{"Question": "Why?", "Expected Answer": "Due"}') == [Case("Why?", answers=["Due"])]


def test_ignored_columns_and_unknown_documents_are_named(client, page, leave, tmp_path, capsys):
    data = b"question,documents,Owner\nA?,Leave.html,Ana\nB?,LEAVE.md,\nC?,Benefits,"
    shown = client.post(page, {"do": "import", "file": SimpleUploadedFile("q.csv", data)}, follow=True).text
    warnings = ("Not imported: “Owner”.", "missing them: “Benefits”, “Leave.html” (perhaps leave.md).")
    assert all(words in shown for words in warnings)
    (file := tmp_path / "q.csv").write_bytes(data)
    call_command("evaluate", str(file), "--search-only")
    printed, run = capsys.readouterr().err, EvalRun.objects.get()
    assert all(words in printed for words in warnings)
    assert (run.figures["mrr"], warnings[1] in client.get(f"{RUNS}{run.pk}/").text) == (0.3333, True)


def test_verified_answers_and_different_rights_are_named(people, client, page, leave):
    def run(**fields):
        client.post(page, {"do": "run", **DEFAULTS, **fields})
        run_jobs()
        return EvalRun.objects.first()

    def playground(user):
        return client.post(f"{SETS}playground/", {"question": LEAVE_QUESTION, "user": user.pk, **DEFAULTS}).text

    EvalSet.objects.get().cases.create(question=LEAVE_QUESTION, answers=["27 days"], evidence=["27 days"])
    verdict = reviewed(people.eli, people.rae, LEAVE_QUESTION, "right", (leave, LEAVE_QUOTE), text="It is 27 days.")
    publish_verified_answer(people.rae, verdict.pk, LEAVE_QUESTION)
    first = run(with_answers="on")
    assert "1 question got a verified answer" in client.get(f"{RUNS}{first.pk}/").text
    assert "It is 27 days." in playground(people.eli)
    second = run(user=people.eli.pk)
    assert "different rights" not in client.get(f"{RUNS}{second.pk}/?against={first.pk}").text

    narrow(leave, Audience(users=[people.hana]))
    assert "was verified on" not in playground(people.eli)
    third = run(user=people.eli.pk)
    for address in (f"{RUNS}{third.pk}/?against={second.pk}", f"{SETS}quality/"):
        shown = client.get(address).text
        assert all(words in shown for words in ("different rights", "could not read 1 document", str(second), "worse"))
