"""However a stream is cut up, and wherever it is taken up again, the answer is the same."""

import json
import re
import threading
from itertools import pairwise

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chat.models import Answer
from chat.writers.generative import GenerativeWriter
from chat.writers.protocol import WriterInput
from chat.writers.replies import ReplyReader
from knowledge.llm.factory import configured_model
from knowledge.llm.protocol import Capabilities, ChatRequest, Completion, Job, ModelFailure
from knowledge.models import ServerProfile
from tests.support.clients import events_in, frames_until, text_of
from tests.support.documents import LEAVE_QUESTION
from tests.support.endpoint import FINISH, chunk
from tests.support.passages import passage
from tests.support.reasoning import without_reasoning

seeded = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
SOURCES = [passage("You get 27 days of leave. Unused days expire in March."), passage("Parking is free.", start=55)]
PIECES = [
    *("You get 27 days", " Parking is free", " in März 休暇", ". ", "\n", " [1]", " [2, 1]", " [9]", "【source 2】"),
    *(' [1: "27 days of leave"]', "<think>A secret [1].</think>", " https://elsewhere.example/a "),
]
replies = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)
cuts = st.sets(st.integers(1, 400), max_size=60)


def cut(whole, places):
    edges = [0, *sorted(place for place in places if place < len(whole)), len(whole)]
    return [whole[start:end] for start, end in pairwise(edges)]


class Replay:
    kind = name = "replay"

    def __init__(self, pieces):
        self.pieces = pieces

    def capabilities(self):
        return Capabilities(8192, 1024)

    count_tokens = staticmethod(len)

    def complete(self, request):
        completion = Completion()
        for piece in self.pieces:
            completion.text += piece
            yield completion
        completion.finish_reason = "stop"
        yield completion


def drafts_of(pieces):
    try:
        return list(GenerativeWriter(Replay(pieces)).write(WriterInput("Leave?", "Leave?", (), SOURCES)))
    except ModelFailure as failure:
        return [str(failure)]


@settings(seeded, max_examples=200)
@given(replies, cuts)
def test_markers_and_links(reply, places):
    reply = without_reasoning(reply, True)
    *early, last = drafts_of(cut(reply, places))
    assert last == drafts_of([reply])[-1]
    for draft in early:
        assert not any(leak in draft.text for leak in ("secret", "<", "elsewhere", "[9", '"', "【"))


@settings(seeded, max_examples=200)
@given(replies)
def test_appending_plain_words_gives_what_parsing_anew_would(reply):
    reader, reply = ReplyReader(SOURCES), without_reasoning(reply, True)
    for end in (word.end() for word in re.finditer(r"\w+|\S", reply)):
        assert reader.so_far(reply[:end]) == reader.parse(reply[:end], is_complete=False)


@settings(seeded, max_examples=15)
@given(replies, cuts, cuts, st.sampled_from(["\n", "\r\n"]))
def test_the_bytes_of_an_endpoints_stream(database, endpoint, reply, tokens, packets, newline):
    events = [json.dumps(each, ensure_ascii=False) for each in [*map(chunk, cut(reply, tokens)), FINISH]]
    stream = "".join(f"data: {event}{newline}{newline}" for event in events).encode()
    within_characters = {place for place, byte in enumerate(stream) if byte >> 6 == 2}
    endpoint.will([step for piece in cut(stream, packets | within_characters) for step in (piece, 0.001)])
    *_, completion = configured_model().complete(ChatRequest(Job.ANSWER, [], 1000))
    assert (completion.text, completion.finish_reason) == (without_reasoning(reply, True), "stop")


@settings(seeded, max_examples=5)
@given(st.lists(st.sampled_from(["", "</think>", " [1].", " [7]"]), min_size=2, max_size=5), st.data())
def test_resuming_from_any_cursor(eli, leave, endpoint, endings, data):
    ServerProfile.objects.all().delete()  # Once bare thoughts are expected, text is held until their end.
    gates = [threading.Event() for _ in endings]
    steps = [(f"{ending} word{number}", gate) for number, (ending, gate) in enumerate(zip(endings, gates, strict=True))]
    endpoint.will([*(step for pair in steps for step in pair), FINISH])
    answer, seen = eli.ask(LEAVE_QUESTION)["answer"], []
    for number, gate in enumerate(gates):
        with eli.socket(answer, len(seen)) as socket:
            seen += events_in(frames_until(socket, f"word{number}"))
        del seen[data.draw(st.integers(0, 99)) % len(seen) :]  # What the dropped socket never delivered.
        gate.set()
    seen += events_in(eli.frames(answer, len(seen)))
    assert seen == events_in(eli.frames(answer))
    assert text_of(seen) == Answer.objects.get(pk=answer).text
