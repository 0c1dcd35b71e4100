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
from cockpit.checkpoints.prompts import Attention
from cockpit.demo.player import Caption, ReplayWorkspace, scratch_folder
from cockpit.evidence.tracker import Observation, relative
from cockpit.model import events
from cockpit.model.events import Event
from cockpit.model.views import Overview
from cockpit.workspace.timeline import LogTimeline
from cockpit.workspace.workspace import Workspace

# A session's events, cut into steps and paced for watching.

SHORTEST_WAIT, LONGEST_WAIT = 2.0, 20.0
"""Seconds between two steps, at normal speed. Some logs give no times, and most have long rests."""

_TIME = attrgetter("time")


class Cut(NamedTuple):
    due: float
    end: int
    """How many events have been played once this step has."""
    main: events.Event
    """The one that makes it a step."""


class Reel(NamedTuple):
    logs: list[Log]
    events: list[events.Event]
    cuts: list[Cut]
    skipped_lines: int


def load_reel(path: str) -> Reel:
    """All of it at once, so that a log which is still in use is neither held open nor chased."""
    logs = registry.logs_at(path)
    stream = registry.read_session(logs)
    found = list(stream)
    if not found:
        raise CockpitError(f"{path} holds nothing to replay.", "Give the log of another session.")
    return Reel(logs, found, _cuts(found), stream.skipped_lines)


def _cuts(found: list[events.Event]) -> list[Cut]:
    """What soon follows a step's main event, such as a compaction's summary, is played with it."""
    starts = [at for at, event in enumerate(found) if _is_step(event)] or [0]
    cuts: list[Cut] = []
    for start, end in zip(starts, [*starts[1:], len(found)], strict=True):
        due = 0.0
        if cuts:
            wait = found[start].time - cuts[-1].main.time
            due = cuts[-1].due + min(max(wait, SHORTEST_WAIT), LONGEST_WAIT)
        end = bisect_right(found, found[start].time + LONGEST_WAIT, start, end, key=_TIME)
        cuts.append(Cut(due, end, found[start]))
    return [*cuts[:-1], cuts[-1]._replace(end=len(found))]


def _is_step(event: events.Event) -> bool:
    return _deed(event, "") is not None


def told(event: events.Event, root: str) -> str:
    """In one redacted line."""
    words, subject = _deed(event, root) or ("The session began", "")
    said = Observation(event, root).quote(subject, 240)
    who = "Subagent: " if event.subagent else ""
    return quote(f"{who}{words} {said}", 260)


def _deed(event: events.Event, root: str) -> tuple[str, str] | None:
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


# Puts the last change in the panes into words, for a replay's caption.

_KINDS = {"failure": "Failure", "gap": "Unverified", "rule": "Proposed rule"}


class News:
    def __init__(self) -> None:
        self._findings: dict[str, str] = {}
        self._prompts: set[str] = set()
        self._latest = ""

    def latest(self, workspace: Workspace) -> str:
        """It stays, with its time, until there is something newer."""
        prompts = Attention(workspace.store, workspace.sync).prompts()
        items = [item for item in workspace.items if item.kind in _KINDS and item.live]
        findings = {item.id: f"{_KINDS[item.kind]}: {item.title}" for item in items}
        news = [prompt.message for prompt in prompts if prompt.key not in self._prompts]
        news += [text for name, text in findings.items() if name not in self._findings]
        news += [f"Settled. {was}" for name, was in self._findings.items() if name not in findings]
        self._findings, self._prompts = findings, {prompt.key for prompt in prompts}
        if news:
            more = f" (and {len(news) - 1} more)" if news[1:] else ""
            when = time.strftime("%H:%M", time.localtime(workspace.clock()))
            self._latest = f"{when} {news[0]}{more}"
        return self._latest


# A replay's timeline, which ends where the replay has got to.

_SLICE = 500


class TimelineSoFar(LogTimeline):
    def __init__(
        self, root: str, settings: Settings, events: Sequence[Event], played: Callable[[], int]
    ) -> None:
        super().__init__(root, settings)
        self._events = events
        self._played = played
        self._taken = 0

    def read_on(self, logs: Sequence[Log]) -> float | None:
        played = self._played()
        for event in self._events[self._taken : min(self._taken + _SLICE, played)]:
            self._take(event)
            self._taken += 1
        return None if self._taken == played else self._taken / played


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


class Replay:
    name = "Replay"
    guided = False

    def __init__(self, reel: Reel, folder: Path) -> None:
        self.reel = reel
        self.root = reel.logs[0].cwd
        self.caption = Caption("")
        self.cues = [cut.due for cut in reel.cuts]
        self.played = 0
        self.refusals: Mapping[str, str] = _REFUSALS
        self._heard = 0
        self._now = reel.events[0].time
        self._branch = reel.logs[0].branch
        self._head = _empty_repo(folder)
        self.stage = ReplayWorkspace(str(folder), lambda: self._now, self.root)
        self._news = News()

    def play_to(self, steps: int) -> None:
        cuts = self.reel.cuts[self.played : steps]
        if not cuts:
            return
        fresh = self.reel.events[self._heard : cuts[-1].end]
        self._now = max(self._now, *(event.time for event in fresh))
        self._follow_branch(fresh)
        self.stage.hear([log._replace(modified=self._now) for log in self.reel.logs], fresh)
        self.played, self._heard = self.played + len(cuts), cuts[-1].end
        self.caption = Caption(told(cuts[-1].main, self.root), self._news.latest(self.stage))
        if self.played == len(self.cues):
            unread = self.reel.skipped_lines
            note = f" {plural(unread, 'line')} could not be read." if unread else ""
            self.caption = self.caption._replace(noticed=f"That is the end of the log.{note}")

    def timeline(self) -> LogTimeline:
        return TimelineSoFar(self.root, self.stage.settings, self.reel.events, lambda: self._heard)

    def position(self) -> str:
        when = time.strftime(" · %b %d %H:%M", time.localtime(self._now)) if self._now else ""
        return f"{self.played}/{len(self.cues)}{when}"

    def dressed(self, overview: Overview) -> Overview:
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
    reel = load_reel(path)
    with scratch_folder("cockpit-replay-") as folder:
        replay = Replay(reel, folder / "replay")
        with closing(replay.stage):
            yield replay
