"""What every tracker is given, and what it may answer."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeVar, cast

from cockpit.base.clock import DAY, epoch, iso
from cockpit.base.redaction import quote, redact
from cockpit.base.text import digest, lazy_pattern
from cockpit.model.commands import Verdict
from cockpit.model.events import CommandRan, Event, FileEdited
from cockpit.model.items import Evidence, Item, Kind
from cockpit.model.sessions import Signal
from cockpit.model.tree import is_source
from cockpit.shell.paths import within

# An event with what every tracker would otherwise work out for itself.

Citation = list[Any]
"""An `Evidence`, as it is saved."""

_MOST_WRITES = 200
_HOME = lazy_pattern(r"/(?<![\w.~-]/)(?:Users|home)/[\w.-]++")


class Edit(NamedTuple):
    path: str
    """Relative to the repo."""
    change: Literal["add", "update", "delete", "restore", "discard"] = "update"
    """To `discard` is to delete a file that the same work had created."""
    removed: str | None = None
    added: str | None = None


class Observation(NamedTuple):
    event: Event
    root: str
    verdict: Verdict | None = None
    edits: tuple[Edit, ...] = ()

    @property
    def time(self) -> float:
        """To the millisecond, which is all that an item's `seen` keeps."""
        return round(self.event.time, 3)

    @property
    def command(self) -> str | None:
        what = self.event.what
        return self.quote(what.command) if isinstance(what, CommandRan) else None

    @property
    def actor(self) -> str:
        """Tells a session and each of its subagents apart."""
        return f"{self.event.session[-6:]}{(self.event.subagent or '')[-6:]}"

    @property
    def ran(self) -> CommandRan:
        """Only for an observation with a verdict."""
        return cast(CommandRan, self.event.what)

    @property
    def commits(self) -> bool:
        return bool(self.verdict and self.verdict.commits and self.verdict.outcome != "failed")

    def quote(self, text: str, limit: int = 160) -> str:
        """Redacted and short, without this machine's paths."""
        return _quoted(text[: limit + 4000], limit, self.root)

    def cite(self, text: str | None = None) -> Citation:
        event = self.event
        said = self.quote(text) if text else None
        line = event.line or None
        return [event.session or None, iso(self.time), self.command, said, event.agent, line]


@lru_cache(maxsize=512)
def _quoted(text: str, limit: int, root: str) -> str:
    """Several trackers quote the same command, and a to-do list comes whole at every change."""
    if len(root) > 1:
        text = text.replace(f"cd {root} && ", "").replace(f"{root}/", "")
    return quote(_HOME.sub("~", text), limit)


def observe(
    event: Event, root: str, verdict: Verdict | None, changed: Callable[[], Mapping[str, bool]]
) -> Observation:
    """`changed` gives the files edited so far, and whether this session created each."""
    what = event.what
    edits: list[Edit] = []
    if isinstance(what, FileEdited) and (path := relative(what.path, root)):
        discards = what.change == "delete" and changed().get(path)
        edits.append(Edit(path, "discard" if discards else what.change, what.removed, what.added))
    elif verdict and (verdict.writes or verdict.restored):
        edits.extend(_shell_edits(verdict, changed()))
    return Observation(event, root, verdict, tuple(edits))


def _shell_edits(verdict: Verdict, changed: Mapping[str, bool]) -> Iterator[Edit]:
    for place in verdict.restored[:_MOST_WRITES]:
        yield from (Edit(path, "restore") for path in changed if within(path, place))
    for place in verdict.writes[:_MOST_WRITES]:
        if place not in verdict.deleted:
            # A line does not say which names are folders.
            if place in changed or "." in posixpath.basename(place):
                yield Edit(place)
        elif known := [path for path in changed if within(path, place)]:
            yield from (Edit(path, "discard" if changed[path] else "delete") for path in known)
        elif is_source(place):
            # Whatever else gets removed is mostly output. Git tells of the exceptions.
            yield Edit(place, "delete")


@lru_cache(maxsize=512)
def relative(path: str, root: str) -> str | None:
    """None for a path outside the repo."""
    prefix = root.replace("\\", "/").rstrip("/") + "/"
    path = posixpath.normpath(path.replace("\\", "/"))
    return redact(path[len(prefix) :]) if path.startswith(prefix) else None


def evidence(citations: list[Citation]) -> tuple[Evidence, ...]:
    return tuple(Evidence(*citation) for citation in citations)


Json = dict[str, Any]
Record = TypeVar("Record")

STALE_AFTER = 14 * DAY
_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"


class KnownItems(NamedTuple):
    """The store's items, by key or else by id, and the time at which findings are asked for."""

    known: Mapping[str, Item]
    now: float

    def has_outlived(self, key: str, seen: float, lifetime: float = STALE_AFTER) -> bool:
        """Whether a finding is old enough to go. One that a person has adopted never is."""
        item = self.known.get(key)
        return self.now - seen > lifetime and not (item and is_adopted(item))


class Tracker:
    """Follows one idea. It keeps all that it knows as JSON in the `state` it was built with."""

    hears: tuple[type, ...] = ()
    """The happenings that it is given besides commands and edits. With `object`, all of them."""

    def observe(self, seen: Observation) -> None:
        """Takes in the next event."""

    def findings(self, outlook: KnownItems) -> list[Item]:
        return []

    def signals(self) -> list[Signal]:
        return []


def finding(kind: Kind, key: str, title: str) -> Item:
    number = int(digest(key), 16)
    letters = "".join(_ID_LETTERS[number >> shift & 31] for shift in range(0, 30, 5))
    return Item(f"{kind[0]}-{letters}", kind, title, source="observed", key=key)


def is_adopted(item: Item) -> bool:
    return bool(item.confirmed or item.corrected or item.picked or item.brief == "pin")


def last_seen(item: Item) -> float:
    return epoch(item.seen) or epoch(item.created) or 0.0


def keep_best(
    records: dict[str, Record],
    limit: int,
    worth: Callable[[Record], Any],
    among: Callable[[Record], object] = lambda _: True,
) -> list[Record]:
    """Drops, and returns, the records of least worth past the limit."""
    if len(records) <= limit:
        return []
    keys = [key for key, record in records.items() if among(record)]
    ranked = sorted((worth(records[key]), key) for key in keys) if len(keys) > limit else []
    return [records.pop(key) for _, key in ranked[:-limit]]
