"""What each session has been told, whether that arrived, and whether it was of use."""

import zlib
from collections.abc import Iterable
from typing import Any, TypedDict

from cockpit.agents.registry import blind_to
from cockpit.base.files import relative
from cockpit.model import events
from cockpit.model.briefs import Use
from cockpit.model.commands import Verdict
from cockpit.model.items import Item
from cockpit.model.views import Delivery
from cockpit.store.index import Index
from cockpit.sync.agent_writes import WriteSpan, write_span

_SESSIONS = 12
_USED_ITEMS = 500
_SPANS = 30


class Told(TypedDict):
    time: float
    probe: str
    """A line of the brief, to look for in the log."""
    checksum: int
    arrived: bool | None
    occasion: str
    lost: bool
    """Whether a compaction has dropped the brief, in an agent that calls no hook after one."""
    said: list[str]
    """Keys of the prompts that have been put to the person or the agent."""
    items: dict[str, list[str]]
    """Each item in the session's present context, with its files and commands."""
    journal: int
    """How far into the journal the session has been kept up to date."""
    updated: list[str]
    used: dict[str, bool]
    """The items that it went on to use, and whether a check passed after that."""


def subjects(item: Item) -> list[str]:
    """The files and commands by which its use will be known."""
    return [*item.files[:10], *filter(None, (item.check, item.workaround))]


class Deliveries:
    def __init__(self, root: str, saved: dict[str, Any] | None) -> None:
        self._root = root
        self.sessions: dict[str, Told] = saved["sessions"] if saved else {}
        self._use: dict[str, list[Any]] = saved["use"] if saved else {}
        self._spans = [WriteSpan(*span) for span in (saved or {}).get("spans", ())]
        self.fresh_writes: list[WriteSpan] = []
        """The calls that may have written an item's file, until they are dealt with."""

    def agent_wrote(self, path: str, saved: float) -> bool:
        """Whether the logs show an agent writing that file at about that time."""
        return any(span.covers(path, saved) for span in self._spans)

    def dump(self) -> dict[str, Any]:
        return {"sessions": self.sessions, "use": self._use, "spans": self._spans}

    def still_has(self, session: str, text: str) -> bool:
        """Whether the session's log shows this very brief, with no compaction since."""
        told = self.sessions.get(session)
        if not told or not told["arrived"] or told["lost"]:
            return False
        return told["checksum"] == zlib.crc32(text.encode())

    def brief_sent(self, session: str, text: str, now: float, journal: int, occasion: str) -> None:
        earlier = self.sessions.pop(session, None)
        probe = max(text.splitlines(), key=len, default="")[:300]
        # On a resume, what the session was told before is still in its context.
        kept = earlier if occasion == "resume" else None
        self.sessions[session] = Told(
            time=now,
            probe=probe,
            checksum=zlib.crc32(text.encode()),
            arrived=None,
            items=kept["items"] if kept else {},
            occasion=occasion,
            lost=False,
            said=earlier["said"] if earlier else [],
            journal=journal,
            updated=[],
            used=earlier["used"] if earlier else {},
        )
        for old in list(self.sessions)[:-_SESSIONS]:
            del self.sessions[old]

    def items_sent(self, session: str, items: Iterable[Item]) -> None:
        self.sessions[session]["items"].update((item.id, subjects(item)) for item in items)

    def latest(self) -> Delivery | None:
        for session, told in reversed(self.sessions.items()):
            if told["probe"]:
                return Delivery(session, told["time"], told["arrived"])
        return None

    def use(self) -> dict[str, Use]:
        return {item_id: Use(*figures) for item_id, figures in self._use.items()}

    def observe(self, event: events.Event, verdict: Verdict | None) -> None:
        told, what = self.sessions.get(event.session), event.what
        if span := write_span(event, verdict, self._root):
            self._spans = [*self._spans, span][-_SPANS:]
            self.fresh_writes.append(span)
        if told is None:
            return
        if isinstance(what, events.ContextAdded):
            # Clients stamp a hook's text with about the time at which the hook started.
            if told["probe"] in what.text and event.time > told["time"] - 60:
                # Some clients keep the last prompt through a compaction, and the brief with it.
                told["arrived"], told["lost"] = True, False
        elif isinstance(what, events.ContextMeasured):
            replied = event.time > told["time"] and not event.subagent
            if told["arrived"] is None and replied and "delivery" not in blind_to(event.agent):
                told["arrived"] = False
        elif isinstance(what, events.Compacted):
            # The hook that follows a compaction may run before the log shows it.
            told["lost"] |= told["occasion"] != "compact" and event.time > told["time"]
        elif isinstance(what, events.FileEdited):
            self._note_use(told, relative(what.path, self._root) or "", event.time)
        elif isinstance(what, events.CommandRan) and verdict:
            for command in (what.command, *(result.check.command for result in verdict.checks)):
                self._note_use(told, command, event.time)
            if verdict.checks and verdict.outcome == "passed":
                self._note_pass(told)

    def _note_use(self, told: Told, subject: str, time: float) -> None:
        for item_id, known_by in told["items"].items():
            if subject in known_by and item_id not in told["used"]:
                told["used"][item_id] = False
                times, passed, _ = self._use.pop(item_id, (0, 0, None))
                self._use[item_id] = [times + 1, passed, time]
        for old in list(self._use)[:-_USED_ITEMS]:
            del self._use[old]

    def _note_pass(self, told: Told) -> None:
        for item_id, passed in told["used"].items():
            if not passed and item_id in self._use:
                told["used"][item_id] = True
                self._use[item_id][1] += 1


def items_in_context(index: Index, session: str) -> set[str]:
    """The ids of the items that a session still has, for a caller with no `Sync`."""
    told = Deliveries("", index.get("deliveries")).sessions.get(session)
    return set(told["items"]) if told and not told["lost"] else set()
