"""A load test on loopback: each user keeps an answer streaming from a scripted endpoint to 10 sockets.

    python -m benchmarks.load [MINUTES]

Every word names its answer and its place, so text that is lost, doubled or sent to the wrong person is noticed.
"""

import asyncio
import itertools
import json
import re
import sys
import tempfile
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

import httpx
import psutil
from websockets.asyncio.client import connect

from benchmarks.common import megabytes_of, spread
from tests.support.clients import text_of
from tests.support.endpoint import FINISH, chunk
from tests.support.loopback import LoopbackServer
from tests.support.processes import Installation

PEOPLE, SOCKETS_PER_USER = 54, 10  # So that 50 stream, while a few are between two answers.
WORDS, WORDS_PER_SECOND = 480, 4
LEAVE = "# Leave\n\nFull-time employees get 27 days of annual leave each year."
LEAVE_QUESTION = "How many days of annual leave do employees get?"
CSRF = "x" * 32
# Checking is off: two cores cannot check 50 answers as fast as they come, and made-up words have no source.
SIGN_IN = f"""
from django.test import Client
from knowledge.retrieval.options import Options, make_live
from ragsite.accounts.actions import save_user
from ragsite.accounts.identity import OPERATOR
make_live(OPERATOR, Options(check_sentences=False))
for number in range({PEOPLE}):
    client = Client()
    client.force_login(save_user(OPERATOR, f"person{{number}}", "employee")[0])
    print(client.session.session_key)
"""
sent_at: dict[str, float] = {}


def words_for(mark: str) -> list[str]:
    return [f"{mark}w{place}" for place in range(WORDS)]


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        [mark] = set(re.findall(r"p\d+a\d+", self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for word in words_for(mark):
            sent_at[word] = time.monotonic()
            self.wfile.write(f"data: {json.dumps(chunk(f'{word} '))}\n\n".encode())
            time.sleep(1 / WORDS_PER_SECOND)
        self.wfile.write(f"data: {json.dumps(FINISH)}\n\n".encode())

    def log_message(self, *_: Any) -> None:
        pass


class Crowd:
    def __init__(self, address: str, minutes: int) -> None:
        self.address, self.until = address, time.monotonic() + 60 * minutes
        self.counts: Counter[str] = Counter()
        self.delays: list[float] = []

    async def keep_asking(self, person: int, session: str) -> None:
        headers = {"Cookie": f"ragsite_session={session}; ragsite_csrf={CSRF}", "X-CSRFToken": CSRF}
        await asyncio.sleep(person * WORDS / WORDS_PER_SECOND / PEOPLE)
        async with httpx.AsyncClient(headers=headers, timeout=120, trust_env=False) as http:
            for mark in (f"p{person}a{number}" for number in itertools.count()):
                if time.monotonic() > self.until:
                    return
                reply = await http.post(f"{self.address}/ask", data={"question": f"{LEAVE_QUESTION} ({mark})"})
                answer = reply.raise_for_status().json()["html"].split('data-answer="')[1].split('"')[0]
                self.counts["answers"] += 1
                await asyncio.gather(*(self.follow(answer, mark, headers) for _ in range(SOCKETS_PER_USER)))

    async def follow(self, answer: str, mark: str, headers: dict[str, str]) -> None:
        url, events = f"{self.address.replace('http', 'ws')}/ws/answers/{answer}", []
        async with connect(url, origin=self.address, additional_headers=headers, proxy=None, open_timeout=60) as socket:
            self.counts["open"] += 1
            async for message in socket:
                events += (new := json.loads(message)["events"])
                if first := next((each for each in text_of(new).split() if each in sent_at), None):
                    self.delays.append(1000 * (time.monotonic() - sent_at[first]))
            self.counts["open"] -= 1
        is_in_order = [event["number"] for event in events] == list(range(1, len(events) + 1))
        self.counts["exact" if is_in_order and text_of(events).split() == words_for(mark) else "wrong"] += 1

    async def watch(self, server: psutil.Process, database: psutil.Process) -> None:
        for minute in itertools.count(1):
            sockets = connections = 0
            for _ in range(20):
                await asyncio.sleep(3)
                backends = [child for child in database.children() if "[local]" in _title_of(child)]
                sockets, connections = max(sockets, self.counts["open"]), max(connections, len(backends))
            print(
                f"Minute {minute}: up to {sockets} sockets and {connections} database connections; "
                f"web and worker {megabytes_of(server):,.0f} MB; a word's delay {spread(self.delays or [0])}",
                flush=True,
            )
            self.delays.clear()


def _title_of(process: psutil.Process) -> str:
    try:
        return " ".join(process.cmdline())
    except psutil.NoSuchProcess:
        return ""


async def run(crowd: Crowd, sessions: list[str], *processes: psutil.Process) -> None:
    watching = asyncio.create_task(crowd.watch(*processes))
    await asyncio.gather(*itertools.starmap(crowd.keep_asking, enumerate(sessions)))
    watching.cancel()


def main(minutes: int) -> None:
    with tempfile.TemporaryDirectory() as folder, LoopbackServer(Endpoint) as endpoint:
        model = {"RAGSITE_LLM_URL": f"http://127.0.0.1:{endpoint.server_port}/v1", "RAGSITE_LLM_MODEL": "scripted"}
        ragsite = Installation(Path(folder), DATABASE_URL="", **model)
        Path(folder, "leave.md").write_text(LEAVE)
        with ragsite.serve() as server:
            ragsite.run("ingest", "leave.md")
            sessions = ragsite.run("shell", "-v0", "-c", SIGN_IN).stdout.split()
            crowd = Crowd(server.address, minutes)
            asyncio.run(run(crowd, sessions, psutil.Process(server.pid), ragsite.database_process()))
            print(
                "{answers} answers; sockets with the exact text: {exact}; with any other: {wrong}".format_map(
                    crowd.counts
                )
            )
            if crowd.counts["wrong"] or "Traceback" in server.output():
                sys.exit(server.output()[-4000:])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
