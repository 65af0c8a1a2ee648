"""Measures ingestion, search and answers over HTTP, search during a bulk upload, memory and a warm start.

python -m benchmarks.speed FOLDER QUESTIONS
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil

from benchmarks.common import megabytes_of, milliseconds, percentile, read_questions, spread
from tests.support.clients import api_client
from tests.support.processes import Installation

BARE_EMBEDDER = """
import time
from knowledge.models import Chunk
from knowledge.index.embedding_models import active_space, embedder_of
texts, embedder = [chunk.searchable_text for chunk in Chunk.objects.order_by("pk")], embedder_of(active_space())
embedder.embed_passages(texts[:2])
started = time.perf_counter()
embedder.embed_passages(texts[::4])
print(len(texts), len(texts[::4]) / (time.perf_counter() - started))
"""


def load(api: httpx.Client, folder: Path, collection: str) -> None:
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        fields = {"path": str(path.relative_to(folder)), "collection": collection}
        api.post("/documents", data=fields, files={"file": path.read_bytes()}).raise_for_status()
    while any(
        api.get("/documents", params={"status": status, "limit": 1}).json()["count"]
        for status in ("queued", "processing")
    ):
        time.sleep(0.5)


def search_time(api: httpx.Client, question: str) -> float:
    body = {"query": question, "collections": ["first"]}
    return milliseconds(lambda: api.post("/search", json=body).raise_for_status())


def measure_answers(api: httpx.Client, questions: list[str]) -> None:
    replies = [api.post("/ask", json={"question": question}).raise_for_status().json() for question in questions]
    for name, label in (("search_ms", "Sources"), ("first_text_ms", "First text")):
        print(f"{label} of an answer: {spread([each['timings'][name] for each in replies if name in each['timings']])}")


def measure_under_upload(api: httpx.Client, folder: Path, questions: list[str], idle: list[float]) -> None:
    with ThreadPoolExecutor() as threads:
        loading = threads.submit(load, api, folder, "second")
        times = [search_time(api, question) for question in questions if not loading.done()]
        ratio = percentile(times, 0.95) / percentile(idle, 0.95)
        print(f"{len(times)} searches during a bulk upload: {spread(times)}, {ratio:.1f} times the idle p95")
        loading.result()


def main(folder: Path, questions: list[str], ragsite: Installation) -> None:
    ragsite.run("adduser", "boss", "--role", "admin")
    token = ragsite.run("token", "boss").stdout.strip()
    with ragsite.serve() as server:
        api = api_client(server.address, token=token)
        seconds = milliseconds(load, api, folder, "first") / 1000
        passages, bare = map(float, ragsite.run("shell", "-v0", "-c", BARE_EMBEDDER).stdout.split())
        print(
            f"Loading {passages:,.0f} passages: {seconds:.0f} s, {passages / seconds / bare:.0%} of the bare embedder"
        )
        idle = [search_time(api, question) for question in questions]
        print(f"Search: {spread(idle)}")
        processes = psutil.Process(server.pid), ragsite.database_process()
        print(f"Memory after searching: {megabytes_of(*processes):,.0f} MB")
        measure_answers(api, questions[::2])
        print(f"Memory after answering: {megabytes_of(*processes):,.0f} MB")
        measure_under_upload(api, folder, questions, idle)
    started = time.monotonic()
    with ragsite.serve():
        print(f"Warm start: {time.monotonic() - started:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        installation = Installation(Path(scratch), DATABASE_URL="", RAGSITE_REQUESTS_PER_MINUTE="100000")
        main(Path(sys.argv[1]), read_questions(Path(sys.argv[2])), installation)
