"""The judge: an instruction-tuned T5 model, in int8. It is asked how likely each of a few replies is."""

import ctypes
import functools
import threading
from collections.abc import Sequence
from typing import Any

import numpy
from django.conf import settings

from ragsite.errors import ModelNotLoaded, first_line
from ragsite.inference.judge_files import (
    DECODER,
    EMBEDDINGS,
    ENCODER,
    END_TOKEN,
    START_TOKEN,
    TOKENIZER,
    WINDOW,
    fetch_judge,
)
from ragsite.inference.loading import one_at_a_time
from ragsite.inference.scheduler import THREADS, scheduler
from ragsite.inference.sessions import open_session

AT_ONCE = 2  # Prompts that a caller sends before it looks at their scores. It is fixed, so that answers are too.
MAX_THREADS_PER_PROMPT = 4  # Cores that split one prompt wait for each other on a busy machine.
LAST_LATIN_LETTER = "\u024f"
MAX_UNKNOWN_SHARE = 0.25  # Of a text's letters.
TRANSLATED_LANGUAGES = frozenset({"en", "de", "fr", "ro", "es"})  # Between others, it guesses from the numbers.


def load_judge() -> "Judge":
    _is_wanted.set()
    return _load(settings.JUDGE_MODEL)


def unload_if_unused() -> None:
    """Free the judge's memory, unless it was used since the last call. A prompt that is running keeps its judge."""
    if not _is_wanted.is_set() and _loaded.cache_info().currsize:
        _loaded.cache_clear()
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc would keep half of it.
            trim(0)
    _is_wanted.clear()


def log_odds(prompts: Sequence[str], yes: str = "yes", no: str = "no") -> list[float]:
    """Return, for each prompt, the log-odds that the reply starts with `yes` and not with `no`."""
    return [first - second for first, second in log_probabilities(prompts, (yes, no))]


def log_probabilities(prompts: Sequence[str], replies: Sequence[str]) -> list[list[float]]:
    """Return, for each prompt, the log-probability of each reply's first token. No prompt affects another's."""
    return load_judge().first_tokens(tuple(prompts), tuple(replies)) if prompts else []


def short_reply(prompt: str, max_tokens: int) -> str:
    """Return the likeliest reply, or an empty string if it is longer than this."""
    return load_judge().reply(prompt, max_tokens)


def can_read(text: str) -> bool:
    """Return whether the judge's vocabulary has the text's letters. FLAN-T5's has those of Western Europe alone."""
    tokenizer = load_judge().tokenizer
    encoding, unknown = tokenizer.encode(text), tokenizer.token_to_id("<unk>")
    pieces = ((id_, text[start:end]) for id_, (start, end) in zip(encoding.ids, encoding.offsets, strict=True))
    # It has four in five Cyrillic letters, but no Russian.
    lost = "".join(piece for id_, piece in pieces if id_ == unknown or max(piece, default="") > LAST_LATIN_LETTER)
    return sum(map(str.isalpha, lost)) <= MAX_UNKNOWN_SHARE * sum(map(str.isalpha, text))


class Judge:
    def __init__(self, name: str) -> None:
        from tokenizers import Tokenizer

        folder = fetch_judge(name)
        try:
            self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self.embeddings = numpy.load(folder / EMBEDDINGS, mmap_mode="r")
            threads = min(max(THREADS // AT_ONCE, 1), MAX_THREADS_PER_PROMPT)
            self.encoder, self.decoder = (open_session(folder / graph, threads) for graph in (ENCODER, DECODER))
        except Exception as error:  # The libraries have no error class in common.
            raise ModelNotLoaded(name, first_line(error)) from error
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()

    def first_tokens(self, prompts: tuple[str, ...], replies: tuple[str, ...]) -> list[list[float]]:
        ids = [self.tokenizer.encode(reply).ids[0] for reply in replies]
        rows = scheduler.run_each(lambda prompt: self._next_logits(self._encode(prompt), []), prompts)
        return [(row[ids] - numpy.logaddexp.reduce(row)).tolist() for row in rows]

    def reply(self, prompt: str, max_tokens: int) -> str:
        return scheduler.run_each(functools.partial(self._reply, max_tokens=max_tokens), [prompt])[0]

    def _reply(self, prompt: str, max_tokens: int) -> str:
        states, ids = self._encode(prompt), list[int]()
        while len(ids) <= max_tokens:
            if (best := int(self._next_logits(states, ids).argmax())) == END_TOKEN:
                return str(self.tokenizer.decode(ids))
            ids.append(best)
        return ""

    def _encode(self, prompt: str) -> Any:
        """Run the encoder. A long prompt loses its middle, since the instruction is at its start or its end."""
        ids = self.tokenizer.encode(prompt.replace("<", " ")).ids  # A document's "</s>" would end the prompt.
        if len(ids) > WINDOW:
            ids = [*ids[: WINDOW * 3 // 4], *ids[-WINDOW // 4 :]]
        return self.encoder.run(None, {"tokens": self._embedded(ids)})[0]

    def _next_logits(self, states: Any, reply: list[int]) -> Any:
        return self.decoder.run(None, {"tokens": self._embedded([START_TOKEN, *reply]), "prompt": states})[0][0]

    def _embedded(self, ids: list[int]) -> Any:
        return numpy.asarray(self.embeddings[None, ids], "float32")


_loaded = functools.cache(Judge)
_load = one_at_a_time(_loaded)
_is_wanted = threading.Event()
