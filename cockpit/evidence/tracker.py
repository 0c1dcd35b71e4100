"""The base class of the trackers, the observation that each is given, and shared helpers."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, cast

from cockpit.base import paths
from cockpit.base.clock import DAY, epoch, iso
from cockpit.base.redaction import quote, redact
from cockpit.base.settings import CheckSettings
from cockpit.base.text import digest, lazy_pattern, one_line
from cockpit.model.commands import CheckResult, Verdict
from cockpit.model.events import CommandRan, Event, FileEdited, UserSaid
from cockpit.model.items import QUIET, Evidence, Item, Kind
from cockpit.model.sessions import Signal
from cockpit.model.tree import is_source
from cockpit.shell.command import within

if TYPE_CHECKING:
    from cockpit.repo.branches import Lineage

STALE_AFTER = 14 * DAY
_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"
_MOST_WRITES = 200
_HOME = lazy_pattern(r"/(?<![\w.~-]/)(?:Users|home)/[\w.-]++")
FOLDERS = lazy_pattern(r"(?<![\w.@~/\\-])(?:[A-Za-z]:)?[/\\]?(?:[\w.@~-]++[/\\])++")
_LINE_NUMBER = lazy_pattern(r"(?<=\w)(?::\d++(?::\d++)?(?![\w.])|\(\d++,\d++\))|\bline \d++")
_VOLATILE = lazy_pattern(
    r"\b0x[0-9a-fA-F]++|\b[0-9a-f]{7,}+(?:-[0-9a-f]{4,}+)*+\b|\b\d{4}-\d\d-\d\d[T ]?[\d:.]*+Z?"
    r"|\b\d\d:\d\d:\d\d[.\d]*+|(?<![\w.])\d++(?:\.\d++)? ?(?:[mµn]?s|seconds?)\b"
    r"|\b(?:pid|port|PID) \d++|\btmp\w{6,}+"
)

T = TypeVar("T")


class Edit(NamedTuple):
    path: str
    """Relative to the repo."""
    change: Literal["add", "update", "delete", "restore", "discard"] = "update"
    """To `discard` is to delete a file that the same work had created."""
    removed: str | None = None
    added: str | None = None


class Observation:
    """An event, with what every tracker would otherwise work out for itself."""

    def __init__(
        self, event: Event, root: str, verdict: Verdict | None = None, edits: tuple[Edit, ...] = ()
    ) -> None:
        self.event = event
        self.root = root
        self.verdict = verdict
        self.edits = edits
        self.time = (event.time * 1000 + 0.5) // 1 / 1000  # a fifth of the cost of `round`
        """To the millisecond, which is all that an item's `seen` keeps."""
        self.is_work = bool(verdict or edits)
        """Whether it is a command or an edit."""
        self.results: tuple[CheckResult, ...] = ()
        """What a command showed about the code as it stands."""
        self.commits = False
        self.unstashes = False
        """Whether it brings back the changes that this session had put in a stash."""
        if verdict:
            self.ran = cast(CommandRan, event.what)
            """Only an observation with a verdict has it."""
            self.commits = bool(verdict.commits) and verdict.outcome != "failed"
            if verdict.checks:
                self.results = _results(verdict, self.ran)

    @property
    def command(self) -> str | None:
        what = self.event.what
        return quoted(what.command, 160, self.root) if isinstance(what, CommandRan) else None

    @property
    def actor(self) -> str:
        """Tells a session and each of its subagents apart."""
        event = self.event
        return event.session[-6:] + event.subagent[-6:] if event.subagent else event.session[-6:]

    def quote(self, text: str, limit: int = 160) -> str:
        return quoted(text, limit, self.root)

    def cite(self, text: str | None = None) -> Evidence:
        event = self.event
        said = quoted(text, 160, self.root) if text else None
        line = event.line or None
        return Evidence(
            event.session or None, iso(self.time), self.command, said, event.agent, line
        )


def _results(verdict: Verdict, ran: CommandRan) -> tuple[CheckResult, ...]:
    finished = ran.state == "finished"
    mistyped = verdict.trouble in ("slip", "probe")
    return tuple(
        result
        for result in verdict.checks
        if result.check.tree == "working"
        and (finished or result.outcome == "failed")
        and (result.outcome == "passed" or not mistyped)
        and not result.ran_nothing
    )


def quoted(text: str, limit: int, root: str) -> str:
    """Redacted and short, without this machine's paths."""
    return _quoted(text[: limit + 4000], limit, root)


@lru_cache(maxsize=512)
def _quoted(text: str, limit: int, root: str) -> str:
    """Several trackers quote the same command, and a to-do list comes whole at every change."""
    if len(root) > 1:
        text = text.replace(f"cd {root} && ", "")
    return quote(without_local_paths(text, root), limit)


def read_redacted(read: Callable[[str], T], text: str) -> T:
    """What `read` finds in the redacted text. If it finds nothing, as is usual, none is redacted.

    A reader drops markup and cuts out sentences, which parts a secret from the words that mark it.
    """
    found = read(text)
    redacted = redact(text) if found else text
    return found if redacted == text else read(redacted)


def without_local_paths(text: str, root: str) -> str:
    if len(root) > 1:
        text = text.replace(f"{root}/", "")
    return _HOME.sub("~", text) if "/home/" in text or "/Users/" in text else text


def observe(
    event: Event,
    root: str,
    checks: CheckSettings,
    stashed: bool,
    changed: Callable[[str], Mapping[str, bool]],
) -> tuple[Observation, bool]:
    """`stashed` is whether the session's changes are in a stash, and is returned as it is after the
    event. `changed` gives the files edited so far, and whether that session created each."""
    what, verdict, unstashes = event.what, None, False
    if isinstance(what, CommandRan):
        # The tables of runners are costly to import, and most prompts bring no command.
        from cockpit.shell.verdict import follow_stash, judge

        verdict = judge(what, event.cwd, root, checks, stashed)
        stashed, unstashes = follow_stash(what, stashed)
    edits: tuple[Edit, ...] = ()
    if isinstance(what, FileEdited) and (path := relative(what.path, root)):
        discards = what.change == "delete" and changed(event.session).get(path)
        edits = (Edit(path, "discard" if discards else what.change, what.removed, what.added),)
    elif verdict and (verdict.writes or verdict.restored):
        edits = tuple(_shell_edits(verdict, changed(event.session)))
    # A stash may never be popped, or be popped unseen: new work ends it too.
    stashed = stashed and not (edits or isinstance(what, UserSaid))
    seen = Observation(event, root, verdict, edits)
    seen.unstashes = unstashes
    return seen, stashed


def _shell_edits(verdict: Verdict, changed: Mapping[str, bool]) -> Iterator[Edit]:
    for target in verdict.restored[:_MOST_WRITES]:
        yield from (Edit(path, "restore") for path in changed if within(path, target))
    for target in verdict.writes[:_MOST_WRITES]:
        if target not in verdict.deleted:
            # A line does not say which names are folders.
            if target in changed or "." in posixpath.basename(target):
                yield Edit(target)
        elif known := [path for path in changed if within(path, target)]:
            yield from (Edit(path, "discard" if changed[path] else "delete") for path in known)
        elif is_source(target):
            # Whatever else gets removed is mostly output. Git shows the exceptions.
            yield Edit(target, "delete")


@lru_cache(maxsize=512)
def relative(path: str, root: str) -> str | None:
    """None for a path outside the repo."""
    inside = paths.relative(posixpath.normpath(path.replace("\\", "/")), root)
    return redact(inside) if inside else None


def error_signature(error: str | None) -> str:
    """The error without its folders, line numbers, times and addresses."""
    return one_line(_VOLATILE.sub("#", _LINE_NUMBER.sub("", FOLDERS.sub("", (error or "")[:300]))))


class KnownItems(NamedTuple):
    """The store's items, by key or else by id, and the time at which findings are asked for."""

    by_key: Mapping[str, Item]
    now: float
    lineage: "Lineage | None" = None

    def has_outlived(self, key: str, seen: float, lifetime: float = STALE_AFTER) -> bool:
        """Whether a finding is old enough to go. One that a person has adopted never is."""
        item = self.by_key.get(key)
        return self.now - seen > lifetime and not (item and is_adopted(item))

    def aged(self, item: Item, lifetime: float = STALE_AFTER) -> Item:
        """Tags an old failure or gap as `QUIET`. Age alone closes neither."""
        tags = tuple(tag for tag in item.tags if tag != QUIET)
        quiet = item.live and self.has_outlived(item.key or item.id, last_seen(item), lifetime)
        return item._replace(tags=tags + (QUIET,) * quiet)


class Tracker:
    """Turns events into findings. Its state is its part of `LedgerState`, changed in place."""

    event_types: tuple[type, ...] = ()
    """The kinds of event that it is given besides commands and edits. `object` means all."""

    def observe(self, seen: Observation) -> None:
        """Updates its state with the next event."""

    def flush(self) -> None:
        """Finishes any work that it has put off, before its state is read."""

    def findings(self, known_items: KnownItems) -> list[Item]:
        return []

    def signals(self) -> list[Signal]:
        return []


def finding(kind: Kind, key: str, title: str) -> Item:
    number = int(digest(key), 16)
    letters = "".join(_ID_LETTERS[number >> shift & 31] for shift in range(0, 30, 5))
    return Item(f"{kind[0]}-{letters}", kind, title, source="observed", key=key)


def dated(item: Item, created: float, seen: float, closed: float | None = None) -> Item:
    """The item with these times, and open unless `closed` is given."""
    item = item._replace(created=iso(created), seen=iso(seen, precise=True))
    return item if closed is None else closed_at(item, closed)


def closed_at(item: Item, time: float) -> Item:
    return item._replace(status="closed", closed=iso(time))


def is_adopted(item: Item) -> bool:
    """Whether a person has confirmed, corrected, picked or pinned it."""
    return bool(item.confirmed or item.corrected or item.picked or item.brief == "pin")


def last_seen(item: Item) -> float:
    return epoch(item.seen) or epoch(item.created) or 0.0


def keep_best(
    records: dict[str, T],
    limit: int,
    worth: Callable[[T], Any],
    among: Callable[[T], object] | None = None,
) -> None:
    """Of the records that `among` selects, drops those of least worth past the limit."""
    if len(records) <= limit:
        return
    ranked = [(worth(one), key) for key, one in records.items() if not among or among(one)]
    for _, key in [min(ranked)] if len(ranked) == limit + 1 else sorted(ranked)[:-limit]:
        del records[key]


def latest(items: Sequence[T], most: int) -> tuple[T, ...]:
    """The last few distinct items, each at the place of its last occurrence."""
    return tuple(dict.fromkeys(items[::-1]))[:most][::-1]
