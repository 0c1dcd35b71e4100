"""Plays any agent's log into an empty repo, with the clock at the log's own time."""

import time
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from operator import attrgetter
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from cockpit.agents import registry
from cockpit.agents.adapter import Log
from cockpit.base.errors import CockpitError
from cockpit.base.redaction import quote
from cockpit.base.settings import Settings
from cockpit.base.text import one_line, plural
from cockpit.demo.player import Caption, ReplayWorkspace, scratch_folder
from cockpit.evidence.tracker import Observation, relative
from cockpit.model import events
from cockpit.model.events import Event
from cockpit.model.views import Overview
from cockpit.workspace.timeline import LogTimeline
from cockpit.workspace.workspace import Workspace

SHORTEST_WAIT, LONGEST_WAIT = 2.0, 20.0
"""Seconds between two steps, at normal speed. Some logs give no times, and most have long rests."""

_KINDS = {"failure": "Failure", "gap": "Gap", "rule": "Proposed rule"}
_EVENTS_AT_ONCE = 500
_NO_CODE = "A replay has the log and not the code"
_REFUSALS = {
    "verify": f"{_NO_CODE}, so a check would prove nothing. Run `cockpit verify` in the repo.",
    "diff": f"{_NO_CODE}, so there is no diff. The timeline quotes each edit.",
    "file": f"{_NO_CODE}, so there is no file to open.",
    **dict.fromkeys(
        ("checkpoint", "handoff", "review"),
        "A replay keeps nothing and has no repo. Do this in the panes of the repo itself.",
    ),
}
_TIME = attrgetter("time")


class ReplayStep(NamedTuple):
    due: float
    end: int
    """How many events have been played once this step has."""
    main: Event
    """The one that makes it a step."""


class Recording(NamedTuple):
    logs: list[Log]
    events: list[Event]
    steps: list[ReplayStep]
    skipped_lines: int


def _load_recording(path: str) -> Recording:
    """All of it at once, so that a log which is still in use is neither held open nor chased."""
    logs = registry.logs_at(path)
    stream = registry.read_session(logs)
    found = list(stream)
    if not found:
        raise CockpitError(f"{path} holds nothing to replay.", "Give the log of another session.")
    return Recording(logs, found, _split_into_steps(found), stream.skipped_lines)


def _split_into_steps(found: list[Event]) -> list[ReplayStep]:
    """What soon follows a step's main event, such as a compaction's summary, is played with it."""
    starts = [at for at, event in enumerate(found) if _summary(event, "")] or [0]
    steps: list[ReplayStep] = []
    for start, end in zip(starts, [*starts[1:], len(found)], strict=True):
        due = 0.0
        if steps:
            wait = found[start].time - steps[-1].main.time
            due = steps[-1].due + min(max(wait, SHORTEST_WAIT), LONGEST_WAIT)
        end = bisect_right(found, found[start].time + LONGEST_WAIT, start, end, key=_TIME)
        steps.append(ReplayStep(due, end, found[start]))
    return [*steps[:-1], steps[-1]._replace(end=len(found))]


def _describe(event: Event, root: str) -> str:
    """In one redacted line."""
    words, subject = _summary(event, root) or ("The session began", "")
    said = Observation(event, root).quote(subject, 240)
    who = "Subagent: " if event.subagent else ""
    return quote(f"{who}{words} {said}", 260)


def _summary(event: Event, root: str) -> tuple[str, str] | None:
    match event.what:
        case events.UserSaid(text):
            return "User:", text
        case events.AgentSaid(text) if text.strip():
            return "Said:", text
        case events.CommandRan(command=command, state=state):
            return "Refused:" if state == "refused" else "$", command
        case events.FileEdited(path, change):
            verb = {"add": "Created", "update": "Edited", "delete": "Deleted"}[change]
            return verb, root and (relative(path, root) or path)
        case events.FileRead(path):
            return "Read", root and (relative(path, root) or path)
        case events.StepsChanged():
            return "Updated its to-do list", ""
        case events.Compacted():
            return "Compacted the conversation", ""
    return None


class LatestChange:
    """Puts the last change in the panes into words, for a replay's caption."""

    def __init__(self) -> None:
        self._findings: dict[str, str] = {}
        self._prompts: set[str] = set()
        self._latest = ""

    def latest(self, workspace: Workspace) -> str:
        """It stays, with its time, until there is something newer."""
        prompts = workspace.attention.prompts()
        items = [item for item in workspace.items if item.kind in _KINDS and item.live]
        findings = {item.id: f"{_KINDS[item.kind]}: {item.title}" for item in items}
        changes = [prompt.message for prompt in prompts if prompt.key not in self._prompts]
        changes += [text for name, text in findings.items() if name not in self._findings]
        changes += [
            f"Settled. {was}" for name, was in self._findings.items() if name not in findings
        ]
        self._findings, self._prompts = findings, {prompt.key for prompt in prompts}
        if changes:
            more = f" (and {len(changes) - 1} more)" if changes[1:] else ""
            when = time.strftime("%H:%M", time.localtime(workspace.clock()))
            self._latest = f"{when} {changes[0]}{more}"
        return self._latest


class TimelineSoFar(LogTimeline):
    """A replay's timeline, which ends where the replay has got to."""

    def __init__(
        self, root: str, settings: Settings, events: Sequence[Event], played: Callable[[], int]
    ) -> None:
        super().__init__(root, settings)
        self._events = events
        self._played = played
        self._added = 0

    def read_slice(self, logs: Sequence[Log]) -> float | None:
        played = self._played()
        for event in self._events[self._added : min(self._added + _EVENTS_AT_ONCE, played)]:
            self._add(event)
            self._added += 1
        return None if self._added == played else self._added / played


class Replay:
    name = "Replay"
    guided = False

    def __init__(self, recording: Recording, folder: Path) -> None:
        self.recording = recording
        self.root = recording.logs[0].cwd
        self.caption = Caption("")
        self.due_times = [step.due for step in recording.steps]
        self.played = 0
        self.refusals: Mapping[str, str] = _REFUSALS
        self._events_played = 0
        self._now = recording.events[0].time
        self._branch = recording.logs[0].branch
        self._head = _empty_repo(folder)
        self.workspace = ReplayWorkspace(str(folder), lambda: self._now, self.root)
        self._latest_change = LatestChange()

    def play_to(self, steps: int) -> None:
        due = self.recording.steps[self.played : steps]
        if not due:
            return
        fresh = self.recording.events[self._events_played : due[-1].end]
        self._now = max(self._now, *(event.time for event in fresh))
        self._follow_branch(fresh)
        self.workspace.feed(
            [log._replace(modified=self._now) for log in self.recording.logs], fresh
        )
        self.played, self._events_played = self.played + len(due), due[-1].end
        self.caption = Caption(
            _describe(due[-1].main, self.root), self._latest_change.latest(self.workspace)
        )
        if self.played == len(self.due_times):
            unread = self.recording.skipped_lines
            note = f" {plural(unread, 'line')} could not be read." if unread else ""
            self.caption = self.caption._replace(noticed=f"That is the end of the log.{note}")

    def timeline(self) -> LogTimeline:
        return TimelineSoFar(
            self.root, self.workspace.settings, self.recording.events, lambda: self._events_played
        )

    def position(self) -> str:
        when = time.strftime(" · %b %d %H:%M", time.localtime(self._now)) if self._now else ""
        return f"{self.played}/{len(self.due_times)}{when}"

    def for_display(self, overview: Overview) -> Overview:
        # This flavour of path takes either kind of slash.
        project = one_line(PureWindowsPath(self.root).name) or "replay"
        return overview._replace(project=project, connected=True)

    def _follow_branch(self, fresh: list[Event]) -> None:
        own = [event.branch for event in fresh if event.branch and not event.subagent]
        self._branch = own[-1] if own else self._branch
        if self._branch:
            self._head.write_text(f"ref: refs/heads/{one_line(self._branch)}\n", encoding="utf-8")


def _empty_repo(folder: Path) -> Path:
    """Without one, cockpit would keep its state in the user's folder. Returns its HEAD."""
    for name in ("objects", "refs"):
        (folder / ".git" / name).mkdir(parents=True)
    head = folder / ".git" / "HEAD"
    head.write_text("0" * 40 + "\n", encoding="utf-8")
    return head


@contextmanager
def open_replay(path: str) -> Iterator[Replay]:
    recording = _load_recording(path)
    with scratch_folder("cockpit-replay-") as folder:
        replay = Replay(recording, folder / "replay")
        with closing(replay.workspace):
            yield replay
