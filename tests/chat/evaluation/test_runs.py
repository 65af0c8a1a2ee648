import datetime
import io
import json

import pytest
from django.core.management import call_command

from chat.evaluation import formats
from chat.models import Conversation, EvalCase, EvalRun, EvalSet
from knowledge.actions.documents import withdraw_document
from knowledge.actions.purging import purge_documents
from knowledge.models import Document
from knowledge.readers.audiences import Audience
from knowledge.retrieval.options import Options, live_options
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import UserError
from tests.ragsite.operations.test_upkeep import everything_stored
from tests.support.clients import Visitor
from tests.support.documents import LEAVE, LEAVE_QUESTION, PARKING, publish, run_jobs

SETS, RUNS = "/admin/chat/evalset/", "/admin/chat/evalrun/"
QUESTIONS = f"""question,answer,evidence,answerable
{LEAVE_QUESTION},27 days,27 days of paid,yes
Where do bicycles go?,basement,in the basement,yes
Who won the world cup in 1998?,,,no
"""
DEFAULTS = {"helpfulness": 0.5, "checking": "warn", "vector_weight": 0.66, "reranked": 30}


@pytest.fixture
def admin(site, people):
    publish("leave.md", LEAVE)
    publish("parking.md", PARKING, audience=Audience(users=[people.hana]))
    return Visitor(site, people.admin)


def new_set(admin):
    return admin.post(f"{SETS}add/", name="Basics").headers["Location"]


def test_from_questions_to_two_runs_compared_and_options_gone_live(admin, people):
    page = new_set(admin)
    assert "has no questions" in admin.post(page, do="run", **DEFAULTS).text
    assert "no column named" in admin.post(page, do="import", files={"file": ("q.csv", b"a,b")}).text
    admin.post(page, do="import", files={"file": ("q.csv", QUESTIONS)})
    typed = {
        "question": "Do I need a note on the first day of illness?",
        "evidence": "fourth day",
        "is_answerable": "on",
        "stance": "no",
    }
    admin.post("/admin/chat/evalcase/add/", eval_set=EvalSet.objects.get().pk, **typed)
    exported = formats.read_cases(admin.get(f"{page}export/csv/").content)[-1]
    assert (exported.evidence, exported.stance) == (["fourth day"], "no")

    admin.post(page, do="run", with_answers="on", **DEFAULTS)
    admin.post(page, do="run", user=people.eli.pk, **DEFAULTS | {"reranked": 7})
    assert "0 of 4" in admin.get(page).text
    run_jobs()
    second, first = EvalRun.objects.all()
    assert first.figures.items() >= {"recall@1": 1, "correctness": 1, "right_refusals": 1, "faithfulness": 1}.items()
    assert (second.figures["recall@10"], "correctness" in second.figures) == (0.6667, False)
    assert (live_options(), Conversation.objects.count()) == (Options(), 0)

    assert admin.get(page).text.count('r="3.5"><title>') == 2 * 7 + 10
    report = admin.get(f"{RUNS}{first.pk}/").text
    assert all(words in report for words in ("Opens with the answer", "Wrong answers", "Wrong yes or no", ": No. "))
    compared = admin.get(f"{RUNS}{second.pk}/?against={first.pk}").text
    assert compared.index("Where do bicycles go?") < compared.index(LEAVE_QUESTION)
    assert "1.00 → <b>0.67</b>" in compared
    row = json.loads(admin.get(f"{RUNS}{first.pk}/ragas/").text.split("\n")[0])
    assert (row["user_input"], row["reference"], row["reference_contexts"]) == (
        LEAVE_QUESTION,
        "27 days",
        ["27 days of paid"],
    )
    assert "27 days" in row["response"] and "27 days" in row["retrieved_contexts"][0]
    admin.post(f"{RUNS}{second.pk}/do/go_live/")
    assert live_options() == Options(reranked=7)
    EvalRun.objects.filter(pk=first.pk).update(options={"title_mentions": False})
    assert "Make these options live" not in admin.get(f"{RUNS}{first.pk}/").text
    assert "cannot go live: title_mentions" in admin.post(f"{RUNS}{first.pk}/do/go_live/").text
    assert live_options() == Options(reranked=7)

    purge_documents(OPERATOR, Document.objects.filter(path="parking.md"))
    run_jobs()
    assert "18 spaces" not in everything_stored()


def test_writing_questions_needs_a_language_model(admin):
    page = new_set(admin)
    assert "Writing questions needs a language model" in admin.get(page).text
    assert "set one up under Settings" in admin.post(page, do="generate", count=1).text
    assert "Generating questions" not in admin.get(page).text


def test_a_real_model_writes_questions_that_are_marked_as_its_own(admin, local_model):
    page = new_set(admin)
    admin.post(page, do="generate", count=1)
    run_jobs()
    case = EvalCase.objects.get()
    assert (case.question[-1], case.is_model_labelled) == ("?", True)
    assert case.evidence[0] in case.written_from.live_extraction.text
    assert "1 model-labelled" in admin.get(page).text


def test_the_command_fails_a_pipeline_under_its_floor(admin, tmp_path):
    def evaluate(*arguments):
        call_command("evaluate", *map(str, arguments), "--search-only", "--json", stdout=(output := io.StringIO()))
        return json.loads(output.getvalue())

    (file := tmp_path / "q.csv").write_text(QUESTIONS)
    assert evaluate(file, "--fail-under", "mrr=1", "--ragas", tmp_path / "out.jsonl")["mrr"] == 1
    assert (tmp_path / "out.jsonl").read_text().count("user_input") == 3
    for arguments, reason in [
        ([file, "--as", "eli", "--fail-under", "mrr=0.9"], "mrr is 0.5, which is under 0.9"),
        (["q.csv", "--fail-under", "correctness=0.5"], "No question of this run gives"),
        (["q.csv", "--option", "reranked=many"], "whole number"),
        (["other"], "no question set or file"),
    ]:
        with pytest.raises(UserError, match=reason):
            evaluate(*arguments)
    assert EvalCase.objects.count() == 3


def test_the_playground_shows_the_stages_and_says_why_a_document_was_not_used(admin, people):
    extra = [
        publish(f"{number}.md", f"Annual leave note {number}: employees get {number} days.") for number in range(6)
    ]
    unrelated, old, gone = (publish(f"{name}.md", f"The {name} is blue.") for name in ("door", "old", "gone"))
    Document.objects.filter(pk=old.pk).update(superseded_by=extra[0], superseded_from=datetime.date(2020, 1, 1))
    withdraw_document(OPERATOR, gone)
    for document, reason in [
        (Document.objects.get(path="parking.md"), "No access: it is narrowed"),
        (publish("closed.md", "Text.", "Board"), "No access: they may not read the collection Board"),
        (old, "Superseded"),
        (gone, "Withdrawn"),
        (publish("bad.pdf", b"%PDF-1"), "Not indexed: The PDF is damaged"),
        (unrelated, "Ranked number 9"),
        (Document.objects.get(path="leave.md"), "It was used"),
    ]:
        page = admin.post(
            f"{SETS}playground/", question=LEAVE_QUESTION, user=people.eli.pk, document=document.pk, **DEFAULTS
        ).text
        assert reason in page
    assert all(words in page for words in ("Rerank ", "In context", "&lt;source number="))
    assert "18 spaces" not in page


def test_evaluation_is_for_admins(admin, site, people):
    page = new_set(admin)
    admin.post(page, do="import", files={"file": ("q.csv", QUESTIONS)})
    admin.post(page, do="run", **DEFAULTS)
    run = f"{RUNS}{EvalRun.objects.get().pk}/"
    urls = [SETS, page, f"{page}export/zip/", f"{SETS}playground/", "/admin/chat/evalcase/", run, f"{run}ragas/"]
    for visitor, status in [(admin, 200), (Visitor(site, people.rae), 403)]:
        assert {visitor.get(url, follow_redirects=True).status_code for url in urls} == {status}
    admin.post(f"{run}do/stop/")
    run_jobs()
    assert (EvalRun.objects.get().status, EvalRun.objects.get().figures) == ("stopped", {})


def test_importing_again_keeps_the_labels_whose_columns_are_missing(admin):
    def labels():
        return list(EvalCase.objects.values_list("answers", "evidence", "is_answerable", "history"))

    page, history = new_set(admin), [{"role": "user", "content": "Where do cars go?"}]
    admin.post(page, do="import", files={"file": ("q.csv", QUESTIONS)})
    follow_up = json.dumps({"question": "And vans?", "answer": "outside", "history": history})
    admin.post(page, do="import", files={"file": ("q.jsonl", follow_up)})
    before = labels()
    only_questions = "\n".join(["question", *EvalCase.objects.values_list("question", flat=True), "New?"])
    admin.post(page, do="import", files={"file": ("q.csv", only_questions)})
    assert labels() == [*before, ([], [], True, [])]
    admin.post(page, do="import", files={"file": ("q.csv", f"question,answer\n{LEAVE_QUESTION},")})
    assert labels()[0] == ([], ["27 days of paid"], True, [])


def test_files_of_one_name_in_two_folders_are_two_sets(admin, tmp_path):
    def evaluate(folder, *questions):
        (file := tmp_path / folder / "questions.csv").parent.mkdir(exist_ok=True)
        file.write_text("\n".join(["question", *questions]))
        call_command("evaluate", str(file), "--search-only", stdout=io.StringIO())

    EvalSet.objects.create(name="questions.csv").cases.create(question="Typed in?")
    evaluate("it", "Which laptop?")
    evaluate("hr", "Typed in?", "How much leave?")
    evaluate("it", "Which phone?")
    assert sorted(EvalCase.objects.values_list("eval_set__name", "question")) == [
        ("it/questions.csv", "Which phone?"),
        ("questions.csv", "How much leave?"),
        ("questions.csv", "Typed in?"),
    ]
