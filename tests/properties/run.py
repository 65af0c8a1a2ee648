"""The state of one run: the model, the site, the steps so far and the faults found."""

import datetime
import random
from collections import Counter
from dataclasses import dataclass, field

from tests.properties.arrivals import require
from tests.properties.cast import ADMIN
from tests.properties.driver import checksum
from tests.properties.files import TOPICS, File, words_in
from tests.properties.model import Model

COMMON_PATHS = ["notes.md", "holidays.md", "team/pay.md"]  # So that origins collide.


@dataclass(eq=False)
class Conversation:
    owner: str
    line: int
    id: str = ""
    answers: list = field(default_factory=list)
    citations: list = field(default_factory=list)
    said: set = field(default_factory=set)
    within_reach: set = field(default_factory=set)  # The words that its answers could have drawn on.
    may_be_erased: bool = False  # It stays so, even if the purged bytes are uploaded again.
    link: str = ""
    said_when_shared: set = field(default_factory=set)

    def __repr__(self):
        return f"the conversation begun on line {self.line}"


class Run:
    def __init__(self, site, seed, is_thorough):
        self.site, self.seed, self.random = site, seed, random.Random(seed)
        self.is_thorough, self.sampler = is_thorough, random.Random(seed)  # Apart, so that the steps stay the same.
        self.model = Model(datetime.datetime.now(datetime.UTC).date())
        self.days = [self.model.today - datetime.timedelta(days=400)]
        self.topics = self.random.sample(TOPICS, len(TOPICS))
        self.files, self.conversations, self.open_forms, self.touched = [], [], [], []
        self.unpacking = set()  # Archives that the worker may not have got to.
        self.fixed = set()  # Documents whose bytes were copied. The manual does not say what later acts do to a copy.
        self.is_settled = True
        self.steps, self.faults, self.taken, self.checks = [], [], Counter(), Counter()

    def log(self, step):
        self.steps.append(step)

    def check(self, name, holds, fault):
        self.checks[name] += 1
        if not holds:
            self.faults.append((name, f"after line {len(self.steps)}, {fault}"))

    def compare(self, route, person, reply, allowed, granted=frozenset(), detail=None):
        """Requires that a reply, or a text, has all the granted words and only allowed ones."""
        where = f"{route} ({detail})" if detail else route
        if not isinstance(reply, str):
            self.check("no request fails", not reply.is_server_error, f"{where} gave {person} {reply.status_code}")
        found = words_in(reply.encode() if isinstance(reply, str) else reply.content)
        self.check(f"no leak by {route}", found <= allowed, f"{person} finds {sorted(found - allowed)} by {where}")
        if granted:
            self.check(f"granted by {route}", granted <= found, f"{person} lacks {sorted(granted - found)} by {where}")

    def some(self, choices, count):
        """All of them in a thorough run, and otherwise this many."""
        return choices if self.is_thorough else self.sampler.sample(choices, min(count, len(choices)))

    def pick(self, choices):
        choices = list(choices)
        require(choices)
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share

    def new_file(self, topic=None):
        require(topic or self.topics)
        self.files.append(File.make(self.random, topic or self.topics.pop()))
        return self.files[-1]

    def new_path(self, file):
        return self.pick(COMMON_PATHS) if self.chance(0.3) else f"{file.topic}.md"

    def new_name(self, stem):
        return f"{stem}-{self.seed}-{len(self.steps)}"

    def next_day(self):
        """Effective dates lie in the past and only go forward."""
        self.days.append(self.days[-1] + datetime.timedelta(days=1))
        return self.days[-1]

    def actor_in(self, *collections):
        managers = frozenset.intersection(*(collection.managers for collection in collections))
        return self.pick([ADMIN, *sorted(managers)])

    def settle(self):
        """Waits for the worker. What it has lost is a fault, and is then read again so that the run can go on."""
        if self.is_settled:
            return
        self.log("wait for the worker")
        stuck = True
        while stuck:
            stuck = self.site.storage.wait_until_idle_or_stuck()
            self.check("nothing waits", not stuck, f"documents are queued with no job: {len(stuck)}")
            for document_id in stuck:
                self.site.admin.press("document", document_id, "reprocess")
        self.is_settled, self.unpacking = True, set()
        for document in self.model.documents:
            if document.state == "live" and document.versions:
                document.versions[-1].is_read = True
        strangers = self.identify()
        self.check("one document for each file", not strangers, f"the model has no place for {strangers}")

    def identify(self):
        """Gives the files of archives and sources their ids, by checksum. Returns the ids that match none."""
        known, strangers = {document.id for document in self.model.documents}, []
        for document_id in [each for each in self.site.listed_ids() if each not in known]:
            newest = self.site.newest_checksum(document_id)
            nameless = [each for each in self.model.documents if not each.id and each.state == "live" and each.versions]
            if match := next((each for each in nameless if checksum(each.versions[-1].file) == newest), None):
                match.id = document_id
            else:
                strangers.append([file for file in self.files if checksum(file) == newest] or document_id)
        return strangers

    def report(self):
        steps = [f"{number:3}. {step}" for number, step in enumerate(self.steps, 1)]
        return "\n".join([f"Seed {self.seed}:", *steps, *(f"FAULT ({name}): {fault}" for name, fault in self.faults)])
