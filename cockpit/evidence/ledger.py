"""Everything that has been observed in one worktree, across its sessions and agents."""

import json
from collections.abc import Sequence
from functools import lru_cache

from cockpit.base.clock import iso
from cockpit.base.settings import Settings
from cockpit.base.text import digest
from cockpit.evidence.auto_close import AutoClose
from cockpit.evidence.changes import Changes
from cockpit.evidence.claims import Claims
from cockpit.evidence.failures import Failures
from cockpit.evidence.gaps import Gaps
from cockpit.evidence.loops import Loops
from cockpit.evidence.runs import Runs
from cockpit.evidence.sessions import Sessions
from cockpit.evidence.slips import Slips
from cockpit.evidence.tasks import Tasks
from cockpit.evidence.tracker import Json, KnownItems, Tracker, keep_best, observe
from cockpit.evidence.weakening import Bypasses, Weakening
from cockpit.model.commands import Verdict
from cockpit.model.events import AgentSaid, CommandRan, Event, UserSaid
from cockpit.model.items import Item
from cockpit.model.sessions import Session, Signal
from cockpit.model.tree import TreeState

# Tells a new event from one that has been fed before, without keeping every id.

_LOGS = 60
_EVENTS_AT_ONE_TIME = 1000
_log_name = lru_cache(maxsize=_LOGS)(digest)


class Replays:
    """Time never runs backwards within a log, so one mark for each log is enough."""

    def __init__(self, state: Json) -> None:
        self._state = state
        self._marks: dict[str, tuple[float, list[str]]] = state.setdefault("marks", {})

    def admit(self, event: Event) -> bool:
        """Whether the event is new. From now on it is not."""
        # What a hook or a status line reports has no line, and runs ahead of the log.
        log = _log_name(event.agent, event.session, event.subagent, event.line is None)
        name = digest(f"{event.id}|{type(event.what).__name__}")
        if log not in self._marks and event.time <= self._state.get("forgotten", -1):
            return False
        time, names = self._marks.get(log, (event.time, []))
        # `cockpit run` has no log, and two of its results may arrive in either order.
        ordered = bool(event.session)
        if name in names or (ordered and event.time < time):
            return False
        if event.time > time:
            names = [] if ordered else names[-50:]
        self._marks[log] = (max(time, event.time), [*names[-_EVENTS_AT_ONE_TIME:], name])
        for last, _ in keep_best(self._marks, _LOGS, lambda mark: mark[0]):
            self._state["forgotten"] = max(last, self._state.get("forgotten", last))
        return True


_FORMAT = 3


class Ledger:
    def __init__(self, root: str, settings: Settings, saved: Json | None = None) -> None:
        """A `saved` ledger in another format is left behind, as if the index had been deleted."""
        self._root = root
        self._settings = settings
        usable = saved is not None and saved.get("format") == _FORMAT
        self._state: Json = _copy(saved) if saved and usable else {"format": _FORMAT}
        self._replays = Replays(self._part("replays"))
        self._runs = runs = Runs(self._part("runs"))
        self._changes = changes = Changes(self._part("changes"), runs)
        self._failures = Failures(self._part("failures"), runs, changes)
        self._sessions = Sessions(self._part("sessions"), settings)
        self._work = Tasks(self._part("work"), changes)
        self._slips = Slips(self._part("slips"))
        self._settling = AutoClose(root, settings.checks, runs, changes)
        # Each sees an event after those that it consults.
        self._trackers: tuple[Tracker, ...] = (
            runs,
            changes,
            self._sessions,
            self._work,
            self._failures,
            Loops(self._part("loops"), self._failures),
            self._slips,
            Gaps(runs, changes),
            Claims(self._part("claims"), runs, changes),
            Weakening(self._part("weakening")),
            Bypasses(self._part("bypasses"), runs),
            self._settling,
        )
        self._listeners: dict[type, list[Tracker]] = {}

    def _part(self, name: str) -> Json:
        part: Json = self._state.setdefault(name, {})
        return part

    def dump(self) -> Json:
        return _copy(self._state)

    def feed(self, event: Event) -> Verdict | None:
        """Returns the verdict on a command, whether or not the event was new."""
        verdict = None
        stashed = self._state.get("stashed_by") == event.session
        if isinstance(event.what, CommandRan):
            # The tables of runners are costly to import, and most prompts bring no command.
            from cockpit.shell.verdict import judge, leaves_stash

            verdict = judge(event.what, event.cwd, self._root, self._settings.checks, stashed)
            stashed = leaves_stash(event.what, stashed)
        if self._replays.admit(event):
            seen = observe(event, self._root, verdict, lambda: self._work.files(event.session))
            acts = verdict or seen.edits
            for tracker in self._trackers if acts else self._hearing(type(event.what)):
                tracker.observe(seen)
            # A stash may never be popped, or be popped unseen: new work ends it too.
            if stashed and event.session and not (seen.edits or isinstance(event.what, UserSaid)):
                self._state["stashed_by"] = event.session
            elif self._state.get("stashed_by") == event.session:
                del self._state["stashed_by"]
        return verdict

    def _hearing(self, kind: type) -> list[Tracker]:
        if kind not in self._listeners:
            self._listeners[kind] = [one for one in self._trackers if issubclass(kind, one.hears)]
        return self._listeners[kind]

    @property
    def tree(self) -> TreeState | None:
        """What to give `read_tree` as the previous state. Feed the logs first."""
        return self._changes.tree

    def see_tree(self, tree: TreeState) -> None:
        self._changes.see_tree(tree)

    @property
    def from_git(self) -> Json | None:
        """To keep outside the index, and give to `restore` when that is rebuilt."""
        changes = self._changes.from_git
        return changes and {"format": _FORMAT, "changes": changes}

    def restore(self, saved: Json) -> None:
        if saved.get("format") == _FORMAT:
            self._changes.restore(saved["changes"])

    def findings(self, known: Sequence[Item], now: float) -> list[Item]:
        """The observed items as they stand, and the `known` ones that the evidence has closed."""
        outlook = KnownItems({item.key or item.id: item for item in known}, now)
        found = {
            item.key or item.id: item
            for tracker in self._trackers
            for item in tracker.findings(outlook)
        }
        for key, item in outlook.known.items():
            if key not in found and (closed := self._settling.settle(item, outlook)):
                found[key] = closed
        return list(found.values())

    def sessions(self) -> list[Session]:
        """Newest first."""
        return self._sessions.sessions()

    def signals(self) -> list[Signal]:
        """Oldest first, those whose cause has gone included."""
        signals = (signal for tracker in self._trackers for signal in tracker.signals())
        return sorted(signals, key=lambda signal: (signal.time, signal.key))

    def unchanged_failures(self, most_commands: int) -> set[str]:
        files = self.tree.files.values() if self.tree else ()
        changed = max((file.modified for file in files), default=0.0)
        return {
            key
            for key, failure in self._failures.records.items()
            if not (failure["closed"] or failure["edited"] or failure["prepared"])
            and failure["commands_since"] <= most_commands
            and failure["seen"] >= changed
        }

    def unbacked_claim(self, session: str, reply: str, now: float) -> Item | None:
        """The gap that the reply would open, tried on a copy."""
        trial = Ledger(self._root, self._settings, self._state)
        moment = max([now, *(one.last_active or 0 for one in self.sessions())]) + 0.001
        trial.feed(Event(f"final:{moment}", "", session, moment, "", AgentSaid(reply, final=True)))
        wanted = f"claim:{session}", iso(round(moment, 3), precise=True)
        gaps = trial.findings((), moment)
        return next((gap for gap in gaps if gap.live and (gap.key, gap.seen) == wanted), None)

    def learn_from(self, other: "Ledger") -> None:
        """Takes what lasts from the ledger of an older session."""
        other = Ledger(other._root, other._settings, other._state)
        self._failures.learn_from(other._failures)
        self._slips.learn_from(other._slips)
        self._runs.learn_from(other._runs)


def _copy(state: Json) -> Json:
    copy: Json = json.loads(json.dumps(state))
    return copy
