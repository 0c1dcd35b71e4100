"""What each session has been told, whether that arrived, and whether it was of use."""

import contextlib
import os
import zlib
from collections.abc import Iterable
from typing import NamedTuple, TypedDict

from cockpit.agents.registry import blind_to
from cockpit.base.files import UnreadableError, read_bytes
from cockpit.base.paths import relative
from cockpit.model import events
from cockpit.model.briefs import Brief, Use
from cockpit.model.checkpoints import RuleGiven
from cockpit.model.commands import Verdict
from cockpit.model.items import Item
from cockpit.model.views import Delivery
from cockpit.store.paths import StorePaths
from cockpit.store.state import StateFile, StateKey, encode
from cockpit.store.store import Store
from cockpit.sync.agent_writes import WriteSpan, write_span

_SESSIONS = 12
_USED_ITEMS = 500
_SPANS = 30
_RULE_VERSIONS = 200
_LARGEST_RULE = 1024 * 1024


class Sent(TypedDict):
    """What has been sent to one session."""

    time: float
    probe: str
    """A line of the brief, to look for in the log."""
    checksum: int
    tokens: int
    arrived: bool | None
    occasion: str
    """The client's own word for how the session started, or `prompt`."""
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
    rules: list[RuleGiven]
    """Every version of a rule that it has been sent."""


def subjects(item: Item) -> list[str]:
    """The files and commands by which its use will be known."""
    return [*item.files[:10], *filter(None, (item.check, item.workaround))]


def rule_versions(root: str, items: Iterable[Item]) -> list[RuleGiven]:
    found = []
    for item in items:
        if item.kind == "rule" and item.status == "open" and not item.private:
            with contextlib.suppress(UnreadableError):
                saved = read_bytes(os.path.join(root, item.path), _LARGEST_RULE) or b""
                found.append(
                    RuleGiven(item.id, _blob_id(saved.replace(b"\r\n", b"\n")), item.title)
                )
    return found


def _blob_id(content: bytes) -> str:
    """As `git hash-object` gives it, which would cost a hook a process."""
    try:  # `hashlib` takes 4 ms to load OpenSSL
        from _sha1 import sha1  # type: ignore[import-not-found]
    except ImportError:
        from hashlib import sha1

    return str(sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest())


class _Kept(NamedTuple):
    sessions: dict[str, Sent]
    use: dict[str, Use]


_WRITE_SPANS = StateKey[list[WriteSpan]]("write spans")


def _kept_file(paths: StorePaths, *, writable: bool) -> StateFile[_Kept]:
    """Outside the cache, since no log says what a hook sent."""
    path = paths.for_worktree("deliveries.json")
    return StateFile[_Kept](path, lambda: _Kept({}, {}), writable=writable)


class Deliveries:
    def __init__(self, store: Store) -> None:
        self._root, self._index = store.paths.root, store.index
        self._file = _kept_file(store.paths, writable=store.can_write_local)
        self.sessions, self._use = self._file.value
        self._saved = encode(self._file.value)
        self.reload()
        self._spans = store.index.get(_WRITE_SPANS) or []
        self.fresh_writes: list[WriteSpan] = []
        """The calls that may have written an item's file, until they are dealt with."""

    def reload(self) -> None:
        """Takes in what another process has saved."""
        if self._file.reload():
            self.sessions, self._use = self._file.value
            self._saved = encode(self._file.value)

    def save(self) -> None:
        """Call it holding the store's lock."""
        self._index.put(_WRITE_SPANS, self._spans)
        if (text := encode(self._file.value)) != self._saved:
            self._file.save(durable=False)
            self._saved = text

    def agent_wrote(self, path: str, saved: float) -> bool:
        """Whether the logs show an agent writing that file at about that time."""
        return any(span.covers(path, saved) for span in self._spans)

    def still_has(self, session: str, text: str) -> bool:
        """Whether the session's log shows this very brief, with no compaction since."""
        sent = self.sessions.get(session)
        if not sent or not sent["arrived"] or sent["lost"]:
            return False
        return sent["checksum"] == zlib.crc32(text.encode())

    def brief_sent(
        self, session: str, brief: Brief, now: float, journal: int, occasion: str
    ) -> None:
        text, earlier = brief.text, self.sessions.pop(session, None)
        probe = max(text.splitlines(), key=len, default="")[:300]
        # On a resume, what the session was told before is still in its context.
        kept = earlier if occasion == "resume" else None
        self.sessions[session] = Sent(
            time=now,
            probe=probe,
            checksum=zlib.crc32(text.encode()),
            tokens=brief.tokens,
            arrived=None,
            items=kept["items"] if kept else {},
            occasion=occasion,
            lost=False,
            said=earlier["said"] if earlier else [],
            journal=journal,
            updated=[],
            used=earlier["used"] if earlier else {},
            rules=earlier["rules"] if earlier else [],
        )
        for old in list(self.sessions)[:-_SESSIONS]:
            del self.sessions[old]

    def items_sent(self, session: str, items: Iterable[Item]) -> None:
        items = list(items)
        self.sessions[session]["items"].update((item.id, subjects(item)) for item in items)
        self.rules_sent(session, rule_versions(self._root, items))

    def rules_sent(self, session: str, rules: Iterable[RuleGiven]) -> None:
        sent = self.sessions[session]
        sent["rules"] = [*dict.fromkeys([*sent["rules"], *rules])][-_RULE_VERSIONS:]

    def latest(self) -> Delivery | None:
        for session, sent in reversed(self.sessions.items()):
            if sent["probe"]:
                return Delivery(session, sent["time"], sent["arrived"], sent["tokens"])
        return None

    def use(self) -> dict[str, Use]:
        return dict(self._use)

    def observe(self, event: events.Event, verdict: Verdict | None) -> None:
        sent, what = self.sessions.get(event.session), event.what
        if span := write_span(event, verdict, self._root):
            self._spans[:] = [*self._spans, span][-_SPANS:]
            self.fresh_writes.append(span)
        if sent is None:
            return
        if isinstance(what, events.ContextAdded):
            # Clients stamp a hook's text with about the time at which the hook started.
            if sent["probe"] in what.text and event.time > sent["time"] - 60:
                # Some clients keep the last prompt through a compaction, and the brief with it.
                sent["arrived"], sent["lost"] = True, False
        elif isinstance(what, events.ContextMeasured):
            replied = event.time > sent["time"] and not event.subagent
            if sent["arrived"] is None and replied and "delivery" not in blind_to(event.agent):
                sent["arrived"] = False
        elif isinstance(what, events.Compacted):
            # The hook that follows a compaction may run before the log shows it.
            sent["lost"] |= sent["occasion"] != "compact" and event.time > sent["time"]
        elif isinstance(what, events.FileEdited):
            self._note_use(sent, relative(what.path, self._root) or "", event.time)
        elif isinstance(what, events.CommandRan) and verdict:
            for command in (what.command, *(result.check.command for result in verdict.checks)):
                self._note_use(sent, command, event.time)
            if verdict.checks and verdict.outcome == "passed":
                self._note_pass(sent)

    def _note_use(self, sent: Sent, subject: str, time: float) -> None:
        for item_id, known_by in sent["items"].items():
            if subject in known_by and item_id not in sent["used"]:
                sent["used"][item_id] = False
                times, passed, _ = self._use.pop(item_id, Use())
                self._use[item_id] = Use(times + 1, passed, time)
        for old in list(self._use)[:-_USED_ITEMS]:
            del self._use[old]

    def _note_pass(self, sent: Sent) -> None:
        for item_id, passed in sent["used"].items():
            if not passed and item_id in self._use:
                sent["used"][item_id] = True
                use = self._use[item_id]
                self._use[item_id] = use._replace(passed=use.passed + 1)


def items_in_context(paths: StorePaths, session: str) -> set[str]:
    """The ids of the items that a session still has, for a caller with no `Sync`."""
    sent = _kept_file(paths, writable=False).load().sessions.get(session)
    return set(sent["items"]) if sent and not sent["lost"] else set()
