"""Steps by which people ask and share. They do not wait for the worker."""

from tests.properties.cast import PEOPLE
from tests.properties.driver import accepted
from tests.properties.files import question_about, words_in
from tests.properties.run import Conversation


def ask(run):
    conversation = Conversation(run.pick(PEOPLE), len(run.steps) + 1)
    _take_turn(run, conversation, _question_within_reach(run, conversation.owner))
    run.conversations.append(conversation)
    if run.chance(0.5):
        _share(run, conversation)


def follow_up(run):
    conversation = run.pick(run.conversations)
    question = "And what is its code word?" if run.chance(0.4) else _question_within_reach(run, conversation.owner)
    _take_turn(run, conversation, question)


def share(run):
    _share(run, run.pick(run.conversations))


def _question_within_reach(run, person):
    words = run.model.must_find(person)
    return question_about(run.pick(file.topic for file in run.files if file.word in words))


def _take_turn(run, conversation, question):
    person, site = conversation.owner, run.site
    run.log(f"{person} {f'follows up in {conversation}' if conversation.id else 'asks'}: {question}")
    reply = site.pages[person].converse(question, conversation.id)
    said = words_in(str(reply["frames"]).encode())
    allowed = run.model.may_find(person) if run.is_settled else run.model.may_find_meanwhile(person)
    run.check("no leak by the chat", said <= allowed, f"{person} was told {said - allowed}")
    answer = accepted(site.api[person].get(f"/answers/{reply['answer']}")).json()["answer"] or {"citations": []}
    conversation.id = reply["conversation"]
    conversation.answers.append(reply["answer"])
    conversation.citations += [each["url"].removeprefix(site.address) for each in answer["citations"]]
    conversation.said |= words_in(answer.get("answer", "").encode())
    conversation.within_reach |= allowed


def _share(run, conversation):
    run.log(f"{conversation.owner} shares {conversation}")
    conversation.link = run.site.pages[conversation.owner].share(conversation.id)
    conversation.said_when_shared = set(conversation.said)
