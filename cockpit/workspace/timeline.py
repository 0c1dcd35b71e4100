"""What happened, in order: the journal as rows, and a session's timeline."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from cockpit.agents import registry
from cockpit.agents.adapter import Json, Log
from cockpit.base.clock import HOUR, epoch
from cockpit.base.errors import CockpitError
from cockpit.base.redaction import redact
from cockpit.base.settings import Settings
from cockpit.base.text import lazy_pattern, one_line, thousands
from cockpit.evidence.tracker import Observation, observe
from cockpit.model import events
from cockpit.model.commands import Verdict
from cockpit.model.sessions import Session
from cockpit.model.tree import is_source
from cockpit.model.views import SessionMoment, Sort
from cockpit.store.journal import Actor, JournalChange, JournalEntry
from cockpit.store.store import Store
from cockpit.sync.logs import until_gone
from cockpit.workspace.workspace import Workspace

# The journal as a timeline: who changed what, what sessions were told, what guards answered.

_WORD = lazy_pattern(r"[\w-]+")
_DELIVERY_ACTIONS = ("brief", "tell", "remind", "notify")
_BOOKKEEPING = ("seen", "evidence", "corrected", "closed", "reopened", "session", "path", "local")


class FieldChange(NamedTuple):
    name: str
    before: str
    after: str

    @property
    def text(self) -> str:
        return f"{self.before or '(none)'} → {self.after or '(none)'}"


class JournalRow(NamedTuple):
    """One row of the timeline. An action that changed several items gives a row for each."""

    time: str
    topic: Literal["change", "told", "guard", "action"]
    actor: Actor
    action: str
    """For a guard, its decision."""
    summary: str = ""
    """The item's title, or what was said."""
    items: tuple[str, ...] = ()
    fields: tuple[FieldChange, ...] = ()
    author: str | None = None
    session: str | None = None
    worktree: str | None = None
    boundary: str | None = None
    subject: str | None = None
    """The command or the files that a guard was asked about."""


def journal_rows(
    store: Store,
    *,
    since: float | None = None,
    session: str | None = None,
    item: str | None = None,
    limit: int | None = None,
) -> list[JournalRow]:
    """The latest `limit` rows, oldest first. `session` and `item` may be the start of an id."""
    known = set(store.view.items)
    rows: list[JournalRow] = []
    for entry in store.journal.entries():
        known.update(change.id for change in entry.changes)
        if since is None or (epoch(entry.time) or 0) >= since:
            rows += _rows(entry, known)
    wanted = _full_id(item, known) if item else None
    chosen = [
        row
        for row in rows
        if (wanted is None or wanted in row.items) and (row.session or "").startswith(session or "")
    ]
    return chosen[-limit:] if limit else chosen


def _full_id(prefix: str, known: set[str]) -> str:
    """Of any item that there has ever been."""
    if prefix in known:
        return prefix
    matches = sorted(one for one in known if one.lower().startswith(prefix.lower()))
    if not matches:
        raise CockpitError(f"No item has had the id {prefix!r}.", "See `cockpit list --all`.")
    if len(matches) > 1:
        raise CockpitError(f"The id {prefix} is ambiguous: {', '.join(matches[:6])}.", "Type more.")
    return matches[0]


def _rows(entry: JournalEntry, known: set[str]) -> Iterator[JournalRow]:
    detail = entry.detail or ""
    row = JournalRow(
        entry.time, "action", entry.actor, entry.action, one_line(detail),
        author=entry.author, session=entry.session, worktree=entry.worktree,
    )  # fmt: skip
    if entry.changes:
        yield from (_changed(row, change) for change in entry.changes)
        return
    row = row._replace(items=tuple(dict.fromkeys(w for w in _WORD.findall(detail) if w in known)))
    match entry.action.split():
        case ["guard", decision, boundary]:
            said, _, subject = detail.partition("\n")
            row = row._replace(topic="guard", action=decision, boundary=boundary, summary=said)
            yield row._replace(subject=one_line(subject) or None)
        case [verb, *_] if verb in _DELIVERY_ACTIONS:
            yield row._replace(topic="told")
        case _:
            yield row


def _changed(row: JournalRow, change: JournalChange) -> JournalRow:
    before, after = change.before, change.after
    row = row._replace(
        topic="change",
        summary=one_line(f"{change.kind}: {change.title}"),
        items=(change.id,),
        session=row.session or (after or {}).get("session"),
    )
    if before is None or after is None:
        automatic = row.actor in ("observed", "outside")
        return row._replace(action="remove" if after is None else "add") if automatic else row
    fields = tuple(
        FieldChange(name, _shown(before.get(name)), _shown(value))
        for name, value in after.items()
        if name not in _BOOKKEEPING
    )
    return row._replace(fields=fields)


def _shown(value: object) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return one_line(text, 200)


# A session's timeline, read on demand from its logs and from the journal.

_SLICE_BYTES = 256 * 1024
_MOST_MOMENTS = 10_000
_QUOTED_CHARACTERS, _SECRET_MARGIN = 800, 4000
_CHECKPOINTS = ("checkpoint", "handoff", "acceptance", "review", "acknowledge")
_DELIVERY_TITLES = {
    "tell": "Told of changes",
    "remind": "Reminded of the objective",
    "notify": "Told you",
}


class LogTimeline:
    """Touches no workspace, so it can be read off the workspace's thread."""

    def __init__(self, root: str, settings: Settings) -> None:
        self._root, self._settings = root, settings
        self._cursors: dict[str, Json] = {}
        self._bytes_read: Counter[str] = Counter()
        self._moments: dict[str, SessionMoment] = {}
        self._failures: dict[str, dict[str, tuple[int, str]]] = {}
        """By runner and failure: how often it has come, and the key of the first time."""
        self._unchecked = 0
        self._stashed = False

    @property
    def moments(self) -> list[SessionMoment]:
        return list(self._moments.values())

    def read_slice(self, logs: Sequence[Log]) -> float | None:
        """Returns the share read so far, or None at the end of the logs."""
        readers = [
            registry.log_source(log.agent).reader(log, self._cursors.get(log.id)) for log in logs
        ]
        streams = [list(until_gone(reader.read(_SLICE_BYTES))) for reader in readers]
        for event in heapq.merge(*streams, key=lambda event: event.time):
            self._add(event)
        for key in list(self._moments)[:-_MOST_MOMENTS]:
            del self._moments[key]
        for log, reader in zip(logs, readers, strict=True):
            self._cursors[log.id] = reader.cursor()
            self._bytes_read[log.id] += _SLICE_BYTES
        done = sum(min(self._bytes_read[log.id], log.size) for log in logs)
        total = sum(log.size for log in logs)
        # A log that has gone never finishes, and one in a database is not measured in bytes.
        stuck = done == total and not any(map(len, streams))
        return None if stuck or all(reader.finished for reader in readers) else done / (total or 1)

    def _add(self, event: events.Event) -> None:
        checks = self._settings.checks
        seen, self._stashed = observe(event, self._root, checks, self._stashed, lambda _: {})
        place = (("subagent", event.subagent or ""), ("log line", str(event.line or "")))
        for moment in self._moments_in(seen):
            moment = moment._replace(facts=(*moment.facts, *place), unchecked=self._unchecked)
            self._moments.setdefault(moment.key, moment)

    def _moments_in(self, seen: Observation) -> Iterator[SessionMoment]:
        event = seen.event

        def moment(sort: Sort, title: str, quote: str = "") -> SessionMoment:
            return SessionMoment(event.id, event.time, sort, seen.quote(title), quote=_head(quote))

        for edit in seen.edits:
            self._unchecked += is_source(edit.path)
            lines = [f"- {line}" for line in _head(edit.removed or "").splitlines()]
            lines += [f"+ {line}" for line in _head(edit.added or "").splitlines()]
            yield moment("edit", edit.path)._replace(
                key=f"{event.id} {edit.path}",
                facts=(("change", edit.change), ("command", seen.command or "")),
                quote="\n".join(lines),
            )
        match event.what:
            case events.UserSaid(text):
                yield moment("prompt", text, text)
            case events.AgentSaid(text, final) if final and not event.subagent:
                yield moment("reply", text, text)
            case events.Compacted(automatic, tokens):
                size = f" at {thousands(tokens)}" if tokens else ""
                yield moment("compaction", "Compacted" + " by hand" * (automatic is False) + size)
            case events.Summarised(text):
                yield moment("told", "The summary that it went on from", text)
            case events.CommandRan(state="finished") if seen.verdict:
                yield from self._run(seen, seen.verdict)

    def _run(self, seen: Observation, verdict: Verdict) -> Iterator[SessionMoment]:
        """A command that is no check is shown only if it failed, and was no probe or typo."""
        if not verdict.checks and verdict.trouble not in ("environment", "other"):
            return
        failing = [name for result in verdict.checks for name in result.failing]
        runner = " ".join(result.check.runner for result in verdict.checks) or seen.command or ""
        repeats, first = 0, ""
        if verdict.outcome == "failed":
            counts = self._failures.setdefault(runner, {})
            for cause in (causes := set(failing) or {verdict.error or seen.command or ""}):
                count, since = counts.get(cause, (0, seen.event.id))
                counts[cause] = count + 1, since
            repeats, first = max(counts[cause] for cause in causes)
        elif verdict.outcome == "passed":
            self._failures.pop(runner, None)
        if verdict.checks:
            self._unchecked = 0
        ran = seen.ran
        facts = (
            ("command", seen.quote(ran.command, _QUOTED_CHARACTERS)),
            ("exit code", "" if ran.exit_code is None else str(ran.exit_code)),
            ("failing", "\n".join(seen.quote(name) for name in failing[:10])),
            ("error", verdict.error or ""),
        )
        yield SessionMoment(
            seen.event.id, seen.event.time, "check" if verdict.checks else "command",
            seen.command or "", facts, _tail(ran.output), verdict.outcome, repeats, first,
        )  # fmt: skip


def logs_of(workspace: Workspace, session: Session) -> list[Log]:
    known = workspace.sync.logs.get(session.id)
    return list(known or registry.log_source(session.agent).logs_of(session.id))


def _head(text: str) -> str:
    shown = redact(text[: _QUOTED_CHARACTERS + _SECRET_MARGIN]).strip("\n")
    return shown[:_QUOTED_CHARACTERS] + "…" * (len(shown) > _QUOTED_CHARACTERS)


def _tail(text: str) -> str:
    shown = redact(text[-_QUOTED_CHARACTERS - _SECRET_MARGIN :]).strip("\n")
    return "…" * (len(shown) > _QUOTED_CHARACTERS) + shown[-_QUOTED_CHARACTERS:]


def journal_moments(workspace: Workspace, session: Session) -> list[SessionMoment]:
    """What names this session, and what people and agents changed while it ran."""
    start, end = session.started or 0.0, (session.last_active or 0.0) + HOUR
    titles = {item.id: item.title for item in workspace.items}
    moments = []
    for number, row in enumerate(journal_rows(workspace.store, since=start - HOUR)):
        time = epoch(row.time) or 0.0
        if row.topic == "change" or row.session is None:
            here = row.worktree == workspace.paths.worktree
            wanted = here and row.actor != "observed" and start <= time <= end
        else:
            wanted = row.session == session.id
        # Each item that a checkpoint shares is a row of its own, and the checkpoint says enough.
        if wanted and row.action != "share":
            named = "\n".join(titles.get(item, item) for item in row.items)
            moments.append(_journal_moment(f"journal {number}", time, row, named))
    return moments


def _journal_moment(key: str, time: float, row: JournalRow, named: str) -> SessionMoment:
    who, summary = row.author or row.actor, redact(row.summary)
    if row.topic == "guard":
        blocked = row.action == "block"
        facts = (
            ("answer", row.action),
            ("boundary", row.boundary or ""),
            ("on", row.subject or ""),
        )
        return SessionMoment(
            key, time, "guard", summary, facts, outcome="failed" if blocked else None
        )
    if row.topic == "told":
        title = _DELIVERY_TITLES.get(row.action, row.action.capitalize())
        said = summary if row.action == "notify" else summary.partition(":")[0] * (":" in summary)
        return SessionMoment(key, time, "told", f"{title}: {said}" if said else title, quote=named)
    if row.action in _CHECKPOINTS:
        title, _, path = summary.rpartition(": ")
        if row.action == "acknowledge":
            return SessionMoment(key, time, "checkpoint", f"Acknowledged by {who}", quote=summary)
        return SessionMoment(key, time, "checkpoint", title, (("file", path),))
    fields = tuple((one.name, one.text) for one in row.fields)
    return SessionMoment(key, time, "change", f"{who}: {row.action} {summary}", fields)
