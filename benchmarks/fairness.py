"""Measures how long an answer takes beside someone else's heavy work, and the answers a second of many people.

python -m benchmarks.fairness FOLDER QUESTIONS [--count N] [--processes N]
"""

import argparse
import itertools
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from benchmarks.common import milliseconds, read_questions, spread
from benchmarks.sites import SETTINGS
from tests.support.clients import api_client
from tests.support.processes import Installation

PEOPLE = 20
TOKENS = f"""
from ragsite.accounts.actions import create_token
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import User
for number in range({PEOPLE} + 1):
    user = User.objects.create(username=f"person{{number}}", role="employee" if number else "admin")
    print(create_token(OPERATOR, user, "", None))
"""
Work = Callable[[], object]


def ask(api: httpx.Client, question: str, **fields: object) -> str:
    return api.post("/ask", json={"question": question, **fields}).raise_for_status().json()["answer"]


def heavy_work(api: httpx.Client, folder: Path, questions: list[str], stop: threading.Event) -> dict[str, list[Work]]:
    """Return each kind of heavy work, as calls that are each repeated on a thread."""
    long, text = " ".join(questions * 20)[:4000], "\n\n".join(path.read_text() for path in folder.rglob("*.md"))
    history = [{"role": "user", "content": text[:100_000]}, {"role": "assistant", "content": text[-100_000:]}]
    claim = {"claim": " ".join(f"Staff may take {n} days of paid leave." for n in range(25)), "evidence": text[:99_000]}

    def grid() -> None:
        address = "/grids/" + api.post("/grids", json={"questions": questions[:3]}).raise_for_status().json()["id"]
        stop.wait()
        api.post(f"{address}/stop").raise_for_status()

    def upload() -> None:
        fields = {"path": "large.md", "collection": "other"}
        api.post("/documents", data=fields, files={"file": (text * 10)[:3_000_000].encode()}).raise_for_status()
        stop.wait()

    return {
        "A follow-up to 200,000 characters": [lambda: ask(api, "And how long is it?", history=history)],
        "A deep question of 4,000 characters": [lambda: ask(api, long, deep=True)],
        "Four of those at once": [lambda: ask(api, long, deep=True)] * 4,
        "Checking a claim of 25 sentences": [lambda: api.post("/verify", json=claim).raise_for_status()],
        "A grid": [grid],
        "An upload of 3 MB": [upload],  # Last, since it cannot be stopped.
    }


def repeat(work: Work, stop: threading.Event) -> None:
    while not stop.is_set():
        work()


def main(folder: Path, questions: list[str], count: int, ragsite: Installation, flags: list[str]) -> None:
    ragsite.run("ingest", str(folder))
    tokens = ragsite.run("shell", "-v0", "-c", TOKENS).stdout.split()
    with ragsite.serve(*flags) as server, ThreadPoolExecutor(PEOPLE) as threads:
        admin, *people = (api_client(server.address, token=token) for token in tokens)
        for api in (admin, *people):
            api.timeout = httpx.Timeout(600)
        answers: dict[str, set[str]] = {question: set() for question in questions[:count]}

        def timed(api: httpx.Client, question: str) -> float:
            return milliseconds(lambda: answers[question].add(ask(api, question, collections=["General"])))

        def in_turn() -> list[float]:
            return list(map(timed, itertools.cycle(people), answers))

        ask(admin, questions[-1])
        alone = in_turn()
        print(f"Alone: {spread(alone)}, {1000 / statistics.fmean(alone):.2f} answers a second", flush=True)
        started, rounds = time.monotonic(), list(answers) * PEOPLE
        shares = [rounds[3 * index : 3 * index + 3] for index in range(PEOPLE)]
        crowd = threads.map(lambda api, own: [timed(api, question) for question in own], people, shares)
        times = list(itertools.chain.from_iterable(crowd))
        seconds, by_question = time.monotonic() - started, dict(zip(answers, alone, strict=True))
        gain = sum(by_question[question] for own in shares for question in own) / 1000 / seconds
        print(f"{PEOPLE} people: {spread(times)}, {len(times) / seconds:.2f} answers a second, {gain:.2f} times")
        stop = threading.Event()
        for name, calls in heavy_work(admin, folder, questions, stop).items():
            stop.clear()
            running = [threads.submit(repeat, call, stop) for call in calls]
            time.sleep(3)
            ratios = [beside / own for beside, own in zip(in_turn(), alone, strict=True)]
            stop.set()
            for each in running:
                each.result()
            print(f"{name}: median {statistics.median(ratios):.2f} times as long, worst {max(ratios):.2f}", flush=True)
        print(f"Questions whose answer ever differed: {sum(len(each) > 1 for each in answers.values())} of {count}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Markdown documents")
    parser.add_argument("questions", type=Path)
    parser.add_argument("--count", type=int, default=20, help="questions for each figure")
    parser.add_argument("--processes", default="1", help="as for serve")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        installation = Installation(Path(scratch), **SETTINGS)
        asked, flags = read_questions(options.questions), ["--processes", options.processes]
        main(options.folder.resolve(), asked, options.count, installation, flags)
