"""Tells a ledger a story, one event at a time, and keeps its findings as a store would."""

import json

from cockpit.agents.registry import logs_at, read_session
from cockpit.base.clock import iso
from cockpit.base.settings import Settings
from cockpit.evidence.ledger import Ledger, LedgerState
from cockpit.model import events
from cockpit.model.items import LESSON
from cockpit.store.state import StateKey, encode

PASSED = "3 passed in 0.02s"


def failed(*names, error="assert 190 == 180"):
    """What pytest prints."""
    names = names or ("test_discount",)
    lines = [f"FAILED tests/test_cart.py::{name} - {error}" for name in names]
    return "\n".join([f"E   {error}", *lines, f"{len(names)} failed, 2 passed in 0.03s"])


def read_log(path):
    """A log's working folder and its events, through the real readers."""
    logs = logs_at(str(path))
    return logs[0].cwd, list(read_session(logs))


def reloaded(kind, state):
    return StateKey[kind]("saved").decode(json.loads(encode(state)))


def ledger_of(root, happenings):
    ledger = Ledger(root, Settings())
    for event in happenings:
        ledger.feed(event)
    return ledger


class Story:
    def __init__(self, root="/work/shop", settings=None, session="s1", now=1_800_000_000.0):
        self.root, self.settings = str(root), settings or Settings()
        self.session, self.branch, self.now = session, "main", now
        self.ledger = Ledger(self.root, self.settings)
        self.stored = {}
        self.told = []

    def tick(self):
        self.now += 1
        return self.now

    def tell(self, what, **fields):
        """Every event is followed by a save and a load, as between two hooks."""
        usual = {"agent": "claude-code", "session": self.session, "time": self.tick()}
        usual |= {"cwd": self.root, "branch": self.branch, "id": f"{self.now}/{len(self.told)}"}
        self.told.append(events.Event(what=what, **usual | fields))
        self.ledger.feed(self.told[-1])
        self.reload()
        return self

    def reload(self):
        self.ledger = Ledger(self.root, self.settings, reloaded(LedgerState, self.ledger.state))

    def ask(self, text):
        return self.tell(events.UserSaid(text))

    def say(self, text):
        return self.tell(events.AgentSaid(text, final=True))

    def edit(self, path="shop/cart.py", old=None, new=None, change="update", **fields):
        texts = (old, new) if old or new else (f"v{len(self.told)}", f"w{len(self.told)}")
        return self.tell(events.FileEdited(f"{self.root}/{path}", change, *texts), **fields)

    def run(self, command, output="", code=0, **fields):
        ran = events.CommandRan(f"call{len(self.told)}", command, output, code)
        return self.tell(ran._replace(**fields))

    def passes(self, command="pytest"):
        return self.run(command, PASSED)

    def fails(self, command="pytest", *names, **error):
        return self.run(command, failed(*names, **error), 1)

    def items(self, kind=None):
        for found in self.ledger.findings(list(self.stored.values()), self.now):
            key = found.key or found.id
            old = self.stored.get(key)
            if old is None and not (found.live or LESSON in found.tags):
                continue
            if old and old.corrected == "status" and (found.seen or "") <= (old.seen or ""):
                continue
            self.stored[key] = found
        return [item for item in self.stored.values() if kind in (None, item.kind)]

    def open(self, kind):
        return [item for item in self.items(kind) if item.live]

    def titles(self, kind):
        return [item.title for item in self.open(kind)]

    def lessons(self):
        return [item.workaround for item in self.items("failure") if LESSON in item.tags]

    def signals(self, reason):
        return [signal for signal in self.ledger.signals() if signal.reason == reason]

    def add(self, item):
        self.stored[item.key or item.id] = item._replace(created=iso(self.tick()))
        return self.stored[item.key or item.id]

    def close(self, item):
        closed = item._replace(status="closed", closed=iso(self.tick()), corrected="status")
        self.stored[item.key or item.id] = closed

    def lose_ledger(self):
        self.items()
        self.ledger = Ledger(self.root, self.settings)
        return self
