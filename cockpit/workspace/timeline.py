"""A session's timeline, read on demand from its logs and from the journal."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence

from cockpit.agents import registry
from cockpit.agents.adapter import Json, Log
from cockpit.base.clock import HOUR, epoch
from cockpit.base.redaction import redact
from cockpit.base.settings import Settings
from cockpit.base.text import thousands
from cockpit.evidence.tracker import Observation, observe
from cockpit.model import events
from cockpit.model.commands import Verdict
from cockpit.model.sessions import Session
from cockpit.model.tree import is_source
from cockpit.model.views import Moment, Sort
from cockpit.shell.verdict import judge, leaves_stash
from cockpit.sync.logs import until_gone
from cockpit.workspace import audit
from cockpit.workspace.workspace import Workspace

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
    """Touches no workspace, so any one thread may read on."""

    def __init__(self, root: str, settings: Settings) -> None:
        self._root, self._settings = root, settings
        self._cursors: dict[str, Json] = {}
        self._bytes_read: Counter[str] = Counter()
        self._moments: dict[str, Moment] = {}
        self._failures: dict[str, dict[str, tuple[int, str]]] = {}
        """By runner and failure: how often it has come, and the key of the first time."""
        self._unchecked = 0
        self._stashed = False

    @property
    def moments(self) -> list[Moment]:
        return list(self._moments.values())

    def read_on(self, logs: Sequence[Log]) -> float | None:
        """Reads one slice. Returns the share read so far, or None at the end of the logs."""
        readers = [
            registry.log_source(log.agent).reader(log, self._cursors.get(log.id)) for log in logs
        ]
        streams = [list(until_gone(reader.read(_SLICE_BYTES))) for reader in readers]
        for event in heapq.merge(*streams, key=lambda event: event.time):
            self._take(event)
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

    def _take(self, event: events.Event) -> None:
        what, verdict = event.what, None
        if isinstance(what, events.CommandRan):
            verdict = judge(what, event.cwd, self._root, self._settings.checks, self._stashed)
            self._stashed = leaves_stash(what, self._stashed)
        seen = observe(event, self._root, verdict, dict)
        self._stashed &= not (seen.edits or isinstance(what, events.UserSaid))
        place = (("subagent", event.subagent or ""), ("log line", str(event.line or "")))
        for moment in self._moments_in(seen):
            moment = moment._replace(facts=(*moment.facts, *place), unchecked=self._unchecked)
            self._moments.setdefault(moment.key, moment)

    def _moments_in(self, seen: Observation) -> Iterator[Moment]:
        event = seen.event

        def moment(sort: Sort, title: str, quote: str = "") -> Moment:
            return Moment(event.id, event.time, sort, seen.quote(title), quote=_head(quote))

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

    def _run(self, seen: Observation, verdict: Verdict) -> Iterator[Moment]:
        """Other commands than checks count only when they fail, and not as a mere probe or slip."""
        if not verdict.checks and verdict.trouble not in ("environment", "other"):
            return
        failing = [name for result in verdict.checks for name in result.failing]
        runner = " ".join(result.check.runner for result in verdict.checks) or seen.command or ""
        repeats, first = 0, ""
        if verdict.outcome == "failed":
            counts = self._failures.setdefault(runner, {})
            for sign in (signs := set(failing) or {verdict.error or seen.command or ""}):
                count, since = counts.get(sign, (0, seen.event.id))
                counts[sign] = count + 1, since
            repeats, first = max(counts[sign] for sign in signs)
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
        yield Moment(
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


def journal_moments(workspace: Workspace, session: Session) -> list[Moment]:
    """What names this session, and what people and agents changed while it ran."""
    start, end = session.started or 0.0, (session.last_active or 0.0) + HOUR
    titles = {item.id: item.title for item in workspace.items}
    moments = []
    for number, row in enumerate(audit.journal_rows(workspace.store, since=start - HOUR)):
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


def _journal_moment(key: str, time: float, row: audit.JournalRow, named: str) -> Moment:
    who, summary = row.author or row.actor, redact(row.summary)
    if row.topic == "guard":
        blocked = row.action == "block"
        facts = (
            ("answer", row.action),
            ("boundary", row.boundary or ""),
            ("on", row.subject or ""),
        )
        return Moment(key, time, "guard", summary, facts, outcome="failed" if blocked else None)
    if row.topic == "told":
        title = _DELIVERY_TITLES.get(row.action, row.action.capitalize())
        said = summary if row.action == "notify" else summary.partition(":")[0] * (":" in summary)
        return Moment(key, time, "told", f"{title}: {said}" if said else title, quote=named)
    if row.action in _CHECKPOINTS:
        title, _, path = summary.rpartition(": ")
        if row.action == "acknowledge":
            return Moment(key, time, "checkpoint", f"Acknowledged by {who}", quote=summary)
        return Moment(key, time, "checkpoint", title, (("file", path),))
    fields = (
        (one.name, f"{one.before or '(none)'} → {one.after or '(none)'}") for one in row.fields
    )
    return Moment(key, time, "change", f"{who}: {row.action} {summary}", tuple(fields))
