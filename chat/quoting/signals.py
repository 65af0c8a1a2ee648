"""Measures how well each block matches a question: cheaply for all of them, and by the judge for the likeliest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy

from chat.quoting.blocks import Block
from chat.quoting.questions import asks_for_link, asks_yes_or_no
from knowledge.index.embedding_models import active_space, embedder_of, reranker_of
from knowledge.text.blocks import MarkKind
from knowledge.text.languages import is_foreign
from knowledge.text.terms import terms_of
from ragsite.inference import judge

MAX_QUESTION_LENGTH = 600  # Characters, from the end, where a long message has its question.
MAX_BLOCK_LENGTH = 1200  # That the judge reads.
MAX_LINKS = 3
MAX_CANDIDATES, MAX_SEARCH_GAP = 10, 4.0
OPEN_PROMPT = "Question: {question}\nText: {text}\nDoes the text contain the answer?"
# Given the prompt above, the judge would answer a yes-or-no question itself, and so reject every block that says no.
CLOSED_PROMPT = (
    "{text}\n\nBased on the paragraph above, answer the question: {question}\n"
    "OPTIONS:\n- Yes\n- No\n- It's impossible to say"
)

# Another task that FLAN was tuned on. Its errors differ enough from the first prompt's for the two to help each other.
SECOND_PROMPT = '{place}: {text}\n{question} (If the question is unanswerable, say "unanswerable")'
SECOND_SCALE = 1.15  # Of its log-odds, against the first prompt's.


@dataclass(eq=False)
class Candidate:
    block: Block
    signals: dict[str, float]  # docs/quoting.md lists them.
    log_odds: float = 0.0  # That it holds the answer.
    is_judged: bool = False
    yes_odds: float = 0.0  # For a yes-or-no question, the log-odds of yes against no.

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.log_odds))


def candidates_for(question: str, blocks: Sequence[Block]) -> list[Candidate]:
    """Return a candidate for each block that stands a chance, with every signal but the judge's."""
    space, asked, reranked = active_space(), set(terms_of(question)), _reranked(question, blocks)
    blocks, texts = list(reranked), [block.placed_text for block in reranked]
    embedder = embedder_of(space)
    if space.is_remote:  # A server would be sent every block, and may limit its rate.
        similarities = [block.passage.scores.vector or 0.0 for block in blocks]
    else:
        [vector] = embedder.embed_queries([question])
        similarities = [embedder.closeness(float(vector @ other)) for other in embedder.embed_passages(texts)]
    candidates = []
    for block, rerank, similarity in zip(blocks, reranked.values(), similarities, strict=True):
        signals = {
            "rerank": rerank,
            "similarity": similarity,
            "search": block.passage.scores.final,
            "length": math.log(len(block.text)),
            "in_headings": len(asked.intersection(terms_of(block.passage.place))) / (len(asked) or 1),
            "has_figure": float(any(map(str.isdigit, block.text))),
        }
        if is_foreign(block.passage.language):  # Models know other languages less well, so shared words count.
            shared = len(asked.intersection(terms_of(block.text))) / (len(asked) or 1)
            signals |= {"foreign": 1.0, "foreign_words": shared}
        candidates.append(Candidate(block, signals))
    for name in ("rerank", "similarity", "search"):
        best = max((each.signals[name] for each in candidates), default=0.0)
        for each in candidates:
            each.signals[f"{name}_gap"] = best - each.signals[name]
    return candidates


def _reranked(question: str, blocks: Sequence[Block]) -> dict[Block, float]:
    """Return the likeliest blocks with the reranker's scores. The others seldom win, and cost time."""
    best = max((block.passage.scores.final for block in blocks), default=0.0)
    near = [block for block in blocks if block.passage.scores.final >= best - MAX_SEARCH_GAP]
    scores = zip(near, reranker_of(active_space()).score(question, [block.placed_text for block in near]), strict=True)
    return dict(sorted(scores, key=lambda pair: -pair[1] / 2 - pair[0].passage.scores.final)[:MAX_CANDIDATES])


def can_be_judged(question: str, candidates: Sequence[Candidate]) -> bool:
    return judge.can_read(question) and judge.can_read(" ".join(each.block.text for each in candidates))


def ask_judge(question: str, candidates: Sequence[Candidate]) -> None:
    """Add the judge's signal to each candidate."""
    is_closed = asks_yes_or_no(question)
    template, replies = (CLOSED_PROMPT, ("Yes", "No", "It")) if is_closed else (OPEN_PROMPT, ("yes", "no", "Yes", "No"))
    prompts = [
        template.format(
            question=question[-MAX_QUESTION_LENGTH:],
            text=f"{each.block.passage.place}. {_text_for(question, each.block)}",
        )
        for each in candidates
    ]
    for candidate, (yes, no, *others) in zip(candidates, judge.log_probabilities(prompts, replies), strict=True):
        candidate.is_judged = True
        if is_closed:
            candidate.yes_odds = yes - no
            candidate.signals |= {"yes_or_no": 1.0, "settles": float(numpy.logaddexp(yes, no)) - others[0]}
        else:
            candidate.signals["holds_answer"] = float(numpy.logaddexp(yes, others[0]) - numpy.logaddexp(no, others[1]))


def ask_again(question: str, candidates: Sequence[Candidate]) -> None:
    """Add how far the second prompt's log-odds lie above the first's. Where it is not asked, it counts as agreeing."""
    waiting = [each for each in candidates if "holds_answer" in each.signals and "second_opinion" not in each.signals]
    question = question[-MAX_QUESTION_LENGTH:]
    prompts = [
        SECOND_PROMPT.format(place=each.block.passage.place, text=_text_for(question, each.block), question=question)
        for each in waiting
    ]
    for candidate, [refusal] in zip(waiting, judge.log_probabilities(prompts, ["unanswerable"]), strict=True):
        odds = math.log(max(1 - math.exp(refusal), 1e-6)) - refusal
        candidate.signals["second_opinion"] = odds - SECOND_SCALE * candidate.signals["holds_answer"]


def _text_for(question: str, block: Block) -> str:
    """Return what the judge reads. Addresses are long, so it gets them only if one is asked for."""
    links = block.marks(MarkKind.LINK)[:MAX_LINKS] if asks_for_link(question) else []
    named = (
        f" The link to {block.surroundings.text_between(each.start, each.end)} is {each.target[:100]}" for each in links
    )
    return block.text[:MAX_BLOCK_LENGTH] + "".join(named)
