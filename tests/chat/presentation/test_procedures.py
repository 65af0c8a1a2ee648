"""An answer that has code, and that reaches beyond the passage that was found."""

import lxml.html
from django.core.management import call_command

from chat.actions.answers import append_sources, record_closest
from chat.answering import pipeline
from chat.answering.request import AnswerRequest
from chat.answering.strategies.verified import VerifiedStrategy
from chat.models import Answer, Citation, Verdict, VerifiedAnswer
from chat.presentation.answers import show_answer
from chat.reviewing.workbench import unused_passages
from knowledge.retrieval.loading import passage_of
from ragsite.accounts.actions import create_token
from ragsite.accounts.identity import OPERATOR
from tests.support.answers import start_answer_to
from tests.support.documents import publish
from tests.support.protocols import openai_client
from tests.support.quoting import PreparedAnswer, Quote, answer_with
from tests.support.reviews import flag, judge, tokens_in
from tests.support.runbook import CODE, QUESTION, RUNBOOK, quote_the_runbook


def code_on(html):
    return [each.text_content() for each in lxml.html.fromstring(html).xpath("//div[@class='code']/pre")]


def publish_verdict(reviewer, monkeypatch):
    reviewer.post(f"/review/verdicts/{Verdict.objects.last().pk}/publish", question=QUESTION)
    monkeypatch.setattr(pipeline, "STRATEGIES", [VerifiedStrategy()])


def test_code_is_exact_in_every_way_out(database, eli, rae, monkeypatch, capsys):
    quote_the_runbook(monkeypatch)
    chat = eli.converse(QUESTION)
    assert code_on(eli.get(chat["url"]).text) == code_on(rae.get(flag(eli, chat)).text) == [CODE]
    call_command("ask", QUESTION)
    receipt = lxml.html.fromstring(eli.get(f"/answers/{chat['answer']}/receipt").text).find_class("text")[0].text
    for text in (eli.get(f"/answers/{chat['answer']}/text").text, capsys.readouterr().out, receipt):
        assert text.count(f"argv[1].\n````sh\n{CODE}\n````\n2. Check") == 1
        assert "Restore\n\nTo restore the index_*, follow the plan (https://ops.example/plan):" in text
    assert Answer.objects.get(pk=chat["answer"]).text in eli.get(f"{chat['url']}/markdown").text


def test_an_answer_with_a_rule_in_its_code_is_known_again_as_history(site, people, monkeypatch):
    document, messages = quote_the_runbook(monkeypatch), [{"role": "user", "content": QUESTION}]
    other = publish("other.md", b"Nothing.")
    answer_with(monkeypatch, [document], Quote(f"````\n{CODE}\n````", "cat <<", "```\nEOF"))
    completions = openai_client(site, create_token(OPERATOR, people.eli)).chat.completions
    messages += [completions.create(model="ragsite", messages=messages).choices[0].message, *messages]
    seen = []
    monkeypatch.setattr(PreparedAnswer, "accepts", lambda _, request: not seen.append(request.history_dependencies))
    answer_with(monkeypatch, [other], "Nothing.")
    completions.create(model="ragsite", messages=messages)
    assert [set(each) for each in seen] == [{document.live_extraction_id}]


def test_the_viewer_and_the_reviewer_get_the_whole_quote(people, eli, rae, monkeypatch):
    chunks = list(quote_the_runbook(monkeypatch).live_extraction.chunks.order_by("position"))
    chat = eli.converse(QUESTION)
    cited = Citation.objects.get()
    assert cited.end > cited.source.end
    marked = [each.text_content() for each in lxml.html.fromstring(eli.get(cited.get_absolute_url()).text).iter("mark")]
    assert (CODE in marked, marked[-1]) == (True, "Open the index again.")
    judge(rae, flag(eli, chat), result="right", cause="")
    assert [each.quote for each in Verdict.objects.get().evidence.all()] == [cited.quote]
    cited.answer.runners_up = [[each.pk, each.start, each.end] for each in chunks[1:]]
    assert (len(chunks) > 1, unused_passages(people.rae, cited.answer)) == (True, [])


def test_a_verified_answer_keeps_its_code_links_and_stance(ask, eli, rae, monkeypatch):
    quote_the_runbook(monkeypatch, stance="yes")
    quoted, review = ask(QUESTION), flag(eli, eli.converse(QUESTION))
    judge(rae, review, result="right", cause="")
    publish_verdict(rae, monkeypatch)
    judge(rae, review, result="right", cause="")
    served = ask(QUESTION)
    assert (served["writer"], served["stance"], served["answer"]) == ("verified", "yes", quoted["answer"])
    assert served["citations"][0]["links"] == {"https://ops.example/plan": "https://ops.example/plan"}
    judge(rae, flag(eli, eli.converse(QUESTION)))
    assert VerifiedAnswer.objects.get().is_retired


def test_a_correction_may_give_code(eli, rae, monkeypatch):
    quote_the_runbook(monkeypatch)
    review = flag(eli, chat := eli.converse(QUESTION))
    judge(rae, review, "Use <b>this</b>:\n```sh\n  restore *[1]\n```", evidence=tokens_in(rae.get(review))[:1])
    page = eli.get(chat["url"]).text
    assert (code_on(page), "&lt;b&gt;this" in page) == (["  restore *[1]", CODE], True)
    assert "\n```sh\n  restore *[1]\n```\n" in eli.get(f"/answers/{chat['answer']}/text").text
    publish_verdict(rae, monkeypatch)
    html = eli.converse(QUESTION)["frames"][-1]["html"]
    assert (code_on(html), 'data-citation="1"' in html) == (["  restore *[1]"], True)


def test_a_change_in_a_long_quote_is_shown_alone(people, eli, monkeypatch):
    quote_the_runbook(monkeypatch)
    chat = eli.converse(QUESTION)
    publish("runbook.md", RUNBOOK.replace("Open the index", "Open the alias").encode())
    [source] = show_answer(people.eli, chat["answer"]).stale
    assert [piece for piece in source.difference if piece.kind != "same"] == [("removed", "index"), ("added", "alias")]


def test_the_closest_passage_shows_its_code_as_code(people, monkeypatch):
    extraction = quote_the_runbook(monkeypatch).live_extraction
    start, end = extraction.text.index("1. Write"), extraction.text.index("3. Check") - 1
    answer = start_answer_to(AnswerRequest(people.eli, QUESTION))
    append_sources(answer.pk, [passage_of(extraction.chunks.earliest("position"))])
    record_closest(answer.pk, 0, (start, end), extraction.text[start:end])
    html = show_answer(people.eli, answer.pk).closest.quote_html
    assert (code_on(html), "1. Write the settings to argv[1]." in html, "2. Check" in html) == ([CODE], True, True)
