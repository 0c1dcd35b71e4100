"""Moments at which a session is a good one to end: a task done, a new subject, a long run."""

import time
import zlib
from functools import cache, lru_cache
from typing import Literal, NamedTuple, TypedDict

from cockpit.base.clock import DAY, MINUTE
from cockpit.base.redaction import quote
from cockpit.base.settings import Settings
from cockpit.base.text import lazy_pattern, mentions
from cockpit.model import events
from cockpit.model.commands import Verdict
from cockpit.model.sessions import Reason, Signal

_SIGNALS = 12
_SESSIONS = 6
_REMEMBERED = 200
_CLOSING_WORDS = 2000
_LONGEST_PAUSE = 5 * MINUTE
# After this many prompts the person has seen the alert and carried on.
_PROMPTS_UNTIL_PAST = 3

_WRAPPED_UP = {"commit": "the work is committed", "steps": "every to-do is ticked"}

_STEM = lazy_pattern(r"([^\W\d]{4,6}+)[^\W\d]*+")
_NEW_SUBJECT = lazy_pattern(
    r"(?i)^\W*(?:(?:ok(?:ay)?|now|great|good|thanks|and|next)\W+){0,3}(?:on )?(?:an? |something )?"
    r"(?:unrelated|different (?:topic|subject|task)|new (?:topic|task)|separate (?:note|task)"
    r"|switching (?:gears|topics?|to)|moving on|completely different)"
)
_NEW_SUBJECT_CUES = ("unrelated", "different", "new t", "separate", "switching", "moving on")
_ANSWER = lazy_pattern(r"(?i)\W*(?:yes|yeah|yep|no|nope|agreed|go ahead|option \w)\b")
_LIST = lazy_pattern(r"\s*(?:[-*]|Q?\d{1,2}[.):]|[a-z]\))\s")
_NOT_FIXED = lazy_pattern(
    r"(?i)\b(?:still|again) (?:broken|fail(?:s|ing)|crash|(?:is|does|do)n'?t work|not work)"
    r"|\b(?:broken|failing) again\b|\bdid(?: not|n'?t) (?:fix|work)\b"
)


class _Raised(NamedTuple):
    signal: Signal
    prompts: int
    """How many prompts the session had had by then."""


class _Day(TypedDict):
    date: str
    worked: float
    last_edit: float


class _SessionHistory(TypedDict):
    """How one session has gone so far."""

    agent: str
    model: str | None
    last: float
    worked: float
    prompts: int
    words: list[int]
    """Checksums of the words in its prompts."""
    folders: list[str]
    """Where it had edited before this turn."""
    turn: list[str]
    """The files edited in this turn."""
    unfamiliar: str
    """This turn's prompt, if its words were new to the session."""
    asked: bool
    """Whether the agent's last reply put a question, which the next prompt answers."""
    finished_steps: list[int]
    wrapped_up: Literal["commit", "steps"] | None
    """What showed, in this turn, that a task was finished."""
    failing: bool
    subject: int
    """How many times the subject has changed."""
    signals: dict[str, _Raised]


class TurningPointsState(TypedDict):
    histories: dict[str, _SessionHistory]
    day: _Day


class TurningPoints:
    def __init__(self, settings: Settings, saved: TurningPointsState | None = None) -> None:
        self._settings_for = cache(settings.for_session)
        self.state = saved or TurningPointsState(
            histories={}, day=_Day(date="", worked=0, last_edit=0)
        )
        self._histories = self.state["histories"]
        self._minute: float | None = None
        """The last one whose date was looked up."""

    def signals(self) -> list[Signal]:
        return [
            one.signal
            for history in self._histories.values()
            for one in history["signals"].values()
        ]

    def worked(self, session: str) -> float:
        """Seconds, with breaks left out."""
        return self._histories[session]["worked"] if session in self._histories else 0.0

    def day_so_far(self, now: float) -> tuple[float, float]:
        """Seconds worked today, and when the last edit was made."""
        day = self.state["day"]
        return (day["worked"], day["last_edit"]) if day["date"] == local_date(now) else (0.0, 0.0)

    def feed(self, event: events.Event, verdict: Verdict | None) -> None:
        if not event.session:
            return
        history, what = self._histories.get(event.session) or self._begin(event), event.what
        if event.time < history["last"]:
            return
        if isinstance(what, events.ContextMeasured):
            if (model := what.model or "") != history["model"]:
                history["model"] = quote(model, 60)
        elif isinstance(what, events.FileEdited):
            self._edited(history, event, what.path)
        elif verdict:
            tests = [result.outcome for result in verdict.checks if result.check.kind == "test"]
            history["failing"] = "failed" in tests if tests else history["failing"]
            if verdict.commits and verdict.outcome == "passed":
                history["wrapped_up"] = "commit"
        elif isinstance(what, events.UserSaid) and not what.mid_turn:
            self._prompted(history, event, what.text[:2000])
        elif isinstance(what, events.AgentSaid) and not event.subagent:
            history["asked"] = "?" in what.text[-_CLOSING_WORDS:]
        elif isinstance(what, events.StepsChanged):
            _steps_changed(history, event, what.steps)
        elif isinstance(what, events.TurnEnded):
            _turn_ended(history, event)
        if event.time - history["last"] >= 10:
            self._add_time(history, event)

    def _begin(self, event: events.Event) -> _SessionHistory:
        for old in sorted(self._histories, key=lambda one: -self._histories[one]["last"])[
            _SESSIONS:
        ]:
            del self._histories[old]
        history = self._histories[event.session] = _SessionHistory(
            agent=event.agent, model=None, last=event.time, worked=0, prompts=0, words=[],
            folders=[], turn=[], unfamiliar="", asked=False, finished_steps=[], wrapped_up=None,
            failing=False, subject=0, signals={},
        )  # fmt: skip
        return history

    def _add_time(self, history: _SessionHistory, event: events.Event) -> None:
        spent = min(event.time - history["last"], _LONGEST_PAUSE)
        history["last"] = event.time
        history["worked"] += spent
        self._today(event.time)["worked"] += spent
        settings = self._settings_for(history["agent"], history["model"])
        minutes = int(history["worked"] // MINUTE)
        if minutes >= settings.prompts.long_session_minutes:
            _raise_signal(history, event, "long-session", "", amount=minutes)

    def _today(self, now: float) -> _Day:
        # A day begins on a whole minute.
        if (minute := now // MINUTE) != self._minute:
            self._minute = minute
            if local_date(now) > self.state["day"]["date"]:
                self.state["day"] = _Day(date=local_date(now), worked=0, last_edit=0)
        return self.state["day"]

    def _edited(self, history: _SessionHistory, event: events.Event, path: str) -> None:
        self._today(event.time)["last_edit"] = event.time
        if path.startswith(event.cwd):
            _remember(history["turn"], [_checksum_path(path)], 20)
            _end_signal(history, "task-done")

    def _prompted(self, history: _SessionHistory, event: events.Event, text: str) -> None:
        history["prompts"] += 1
        for key, (signal, prompts) in history["signals"].items():
            is_past = history["prompts"] - prompts >= _PROMPTS_UNTIL_PAST
            if is_past and signal.active and signal.reason != "long-session":
                history["signals"][key] = _Raised(signal._replace(active=False), prompts)
        stems = set(_STEM.findall(text.lower()))
        words = {zlib.crc32(stem.encode()) % 9973 for stem in stems}
        new = words.difference(history["words"])
        is_unfamiliar = (
            len(words) >= 6
            and (len(words) - len(new)) * 8 <= len(words)
            and not (_ANSWER.match(text) or (history["asked"] and _LIST.match(text)))
        )
        history["unfamiliar"] = quote(text, 80) if is_unfamiliar else ""
        history["words"] = (history["words"] + sorted(new))[-_REMEMBERED:]
        if history["folders"] and mentions(text, *_NEW_SUBJECT_CUES) and _NEW_SUBJECT.match(text):
            _change_subject(history, event, quote(text, 80))
        elif _is_active(history, "task-done") and _NOT_FIXED.search(text[:300]):
            _end_signal(history, "task-done")
            _raise_signal(history, event, "reopened", quote(text, 80))
        if history["prompts"] == 1:
            self._note_agent_switch(history, event)

    def _note_agent_switch(self, history: _SessionHistory, event: events.Event) -> None:
        others = (one for one in self._histories.values() if one is not history and one["prompts"])
        before = max(others, key=lambda one: one["last"], default=None)
        if before and before["agent"] != event.agent and event.time - before["last"] < DAY:
            detail = f"{event.agent} took over from {before['agent']}"
            _raise_signal(history, event, "agent-switch", detail)


def local_date(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))


def _steps_changed(
    history: _SessionHistory, event: events.Event, steps: tuple[events.Step, ...]
) -> None:
    named = {zlib.crc32(step.text.encode(errors="replace")): step for step in steps}
    for name in history["finished_steps"]:
        if name in named and named[name].status != "completed":
            _raise_signal(history, event, "reopened", quote(named[name].text, 80))
    history["finished_steps"] = [name for name, step in named.items() if step.status == "completed"]
    if len(named) > 1 and len(history["finished_steps"]) == len(named):
        history["wrapped_up"] = "steps"


def _turn_ended(history: _SessionHistory, event: events.Event) -> None:
    folders = {path.partition("/")[0] for path in history["turn"]}
    elsewhere = history["folders"] and not folders.intersection(history["folders"])
    if history["unfamiliar"] and len(history["turn"]) > 1 and elsewhere:
        _change_subject(history, event, history["unfamiliar"])
    _remember(history["folders"], sorted(folders), 40)
    if history["wrapped_up"] and history["folders"] and not history["failing"]:
        _end_signal(history, "reopened")
        _raise_signal(history, event, "task-done", _WRAPPED_UP[history["wrapped_up"]])
    history.update({"turn": [], "unfamiliar": "", "wrapped_up": None})


def _remember(known: list[str], names: list[str], most: int) -> None:
    known += [name for name in names if name not in known]
    del known[:-most]


@lru_cache(maxsize=512)
def _checksum_path(path: str) -> str:
    """Only sameness matters here, of the folder and of the file."""
    folder, _, name = path.replace("\\", "/").rpartition("/")
    return "/".join(f"{zlib.crc32(part.encode(errors='replace')):x}" for part in (folder, name))


def _change_subject(history: _SessionHistory, event: events.Event, prompt: str) -> None:
    _end_signal(history, "task-done")
    history["subject"] += 1
    history["unfamiliar"] = ""
    _raise_signal(history, event, "scope-change", prompt)


def _raise_signal(
    history: _SessionHistory, event: events.Event, reason: Reason, detail: str, amount: int = 0
) -> None:
    """Once for each subject, so that a dismissal holds while the same work goes on."""
    subject = 0 if reason == "long-session" else history["subject"]
    key = f"{reason}:{event.session}:{subject}"
    signals, began = history["signals"], event.time
    if reason == "long-session" and key in signals:
        began = signals[key].signal.time
    signal = Signal(key, reason, event.session, began, detail, amount)
    signals[key] = _Raised(signal, history["prompts"])
    if len(signals) > _SIGNALS:
        del signals[next(iter(signals))]


def _is_active(history: _SessionHistory, reason: Reason) -> bool:
    return any(
        signal.reason == reason and signal.active for signal, _ in history["signals"].values()
    )


def _end_signal(history: _SessionHistory, reason: Reason) -> None:
    for key, (signal, prompts) in history["signals"].items():
        if signal.active and signal.reason == reason:
            history["signals"][key] = _Raised(signal._replace(active=False), prompts)
