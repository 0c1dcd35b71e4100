"""Moments at which a session is a good one to end: a task done, a new subject, a long run."""

import time
import zlib
from typing import Literal, NamedTuple, TypedDict

from cockpit.base.clock import DAY, MINUTE
from cockpit.base.redaction import quote
from cockpit.base.settings import Settings
from cockpit.base.text import lazy_pattern
from cockpit.model import events
from cockpit.model.commands import Verdict
from cockpit.model.sessions import Reason, Signal
from cockpit.store.state import Key

_SIGNALS = 12
_SESSIONS = 6
_REMEMBERED = 200
_CLOSING_WORDS = 2000
_LONGEST_PAUSE = 5 * MINUTE
# The person has seen the prompt and carried on, so its moment has passed.
_PROMPTS_UNTIL_PAST = 3

_WRAPPED_UP = {"commit": "the work is committed", "steps": "every to-do is ticked"}

_WORD = lazy_pattern(r"[^\W\d]{4,}")
_NEW_SUBJECT = lazy_pattern(
    r"(?i)^\W*(?:(?:ok(?:ay)?|now|great|good|thanks|and|next)\W+){0,3}(?:on )?(?:an? |something )?"
    r"(?:unrelated|different (?:topic|subject|task)|new (?:topic|task)|separate (?:note|task)"
    r"|switching (?:gears|topics?|to)|moving on|completely different)"
)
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


class _Course(TypedDict):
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
    strange: str
    """This turn's prompt, if its words were new to the session."""
    asked: bool
    """Whether the agent's last reply put a question, which the next prompt answers."""
    finished_steps: list[int]
    wrapped_up: Literal["commit", "steps"] | None
    """What showed, in this turn, that a task was finished."""
    failing: bool
    subject: int
    signals: dict[str, _Raised]


class TurningPointsState(TypedDict):
    courses: dict[str, _Course]
    day: _Day


TURNING_POINTS = Key[TurningPointsState]("turning points")


class TurningPoints:
    def __init__(self, settings: Settings, saved: TurningPointsState | None = None) -> None:
        self._settings = settings
        self.state = saved or TurningPointsState(
            courses={}, day=_Day(date="", worked=0, last_edit=0)
        )
        self._courses = self.state["courses"]

    def signals(self) -> list[Signal]:
        return [
            one.signal for course in self._courses.values() for one in course["signals"].values()
        ]

    def worked(self, session: str) -> float:
        """Seconds, with breaks left out."""
        return self._courses[session]["worked"] if session in self._courses else 0.0

    def day_so_far(self, now: float) -> tuple[float, float]:
        """Seconds worked today, and when the last edit was made."""
        day = self.state["day"]
        return (day["worked"], day["last_edit"]) if day["date"] == local_date(now) else (0.0, 0.0)

    def feed(self, event: events.Event, verdict: Verdict | None) -> None:
        if not event.session:
            return
        course, what = self._courses.get(event.session) or self._begin(event), event.what
        if event.time < course["last"]:
            return
        if isinstance(what, events.FileEdited):
            self._edited(course, event, what.path)
        elif verdict:
            tests = [result.outcome for result in verdict.checks if result.check.kind == "test"]
            course["failing"] = "failed" in tests if tests else course["failing"]
            if verdict.commits and verdict.outcome == "passed":
                course["wrapped_up"] = "commit"
        elif isinstance(what, events.ContextMeasured):
            course["model"] = quote(what.model or "", 60)
        elif isinstance(what, events.UserSaid) and not what.mid_turn:
            self._prompted(course, event, what.text[:2000])
        elif isinstance(what, events.AgentSaid) and not event.subagent:
            course["asked"] = "?" in what.text[-_CLOSING_WORDS:]
        elif isinstance(what, events.StepsChanged):
            _steps_changed(course, event, what.steps)
        elif isinstance(what, events.TurnEnded):
            _turn_ended(course, event)
        if event.time - course["last"] >= 10:
            self._clock(course, event)

    def _begin(self, event: events.Event) -> _Course:
        for old in sorted(self._courses, key=lambda one: -self._courses[one]["last"])[_SESSIONS:]:
            del self._courses[old]
        course = self._courses[event.session] = _new_course(event)
        return course

    def _clock(self, course: _Course, event: events.Event) -> None:
        spent = min(event.time - course["last"], _LONGEST_PAUSE)
        course["last"] = event.time
        course["worked"] += spent
        self._today(event.time)["worked"] += spent
        settings = self._settings.for_session(course["agent"], course["model"])
        minutes = int(course["worked"] // MINUTE)
        if minutes >= settings.prompts.long_session_minutes:
            _raise_signal(course, event, "long-session", "", amount=minutes)

    def _today(self, now: float) -> _Day:
        if local_date(now) > self.state["day"]["date"]:
            self.state["day"] = _Day(date=local_date(now), worked=0, last_edit=0)
        return self.state["day"]

    def _edited(self, course: _Course, event: events.Event, path: str) -> None:
        self._today(event.time)["last_edit"] = event.time
        if path.startswith(event.cwd):
            course["turn"] = list(dict.fromkeys([*course["turn"], _checksum_path(path)]))[-20:]
            _end_signal(course, "task-done")

    def _prompted(self, course: _Course, event: events.Event, text: str) -> None:
        course["prompts"] += 1
        for key, (signal, prompts) in course["signals"].items():
            if (
                course["prompts"] - prompts >= _PROMPTS_UNTIL_PAST
                and signal.reason != "long-session"
            ):
                course["signals"][key] = _Raised(signal._replace(active=False), prompts)
        words = {zlib.crc32(word[:6].encode()) % 9973 for word in _WORD.findall(text.lower())}
        familiar = len(words.intersection(course["words"]))
        is_strange = (
            len(words) >= 6
            and familiar * 8 <= len(words)
            and not (_ANSWER.match(text) or (course["asked"] and _LIST.match(text)))
        )
        course["strange"] = quote(text, 80) if is_strange else ""
        course["words"] = list(dict.fromkeys([*course["words"], *sorted(words)]))[-_REMEMBERED:]
        if course["folders"] and _NEW_SUBJECT.match(text):
            _change_subject(course, event, quote(text, 80))
        elif _is_active(course, "task-done") and _NOT_FIXED.search(text[:300]):
            _end_signal(course, "task-done")
            _raise_signal(course, event, "reopened", quote(text, 80))
        before = max(
            (other for other in self._courses.values() if other is not course and other["prompts"]),
            key=lambda other: other["last"],
            default=None,
        )
        takes_over = before and before["agent"] != event.agent and course["prompts"] == 1
        if before and takes_over and event.time - before["last"] < DAY:
            _raise_signal(
                course, event, "agent-switch", f"{event.agent} took over from {before['agent']}"
            )


def local_date(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))


def _steps_changed(course: _Course, event: events.Event, steps: tuple[events.Step, ...]) -> None:
    named = {zlib.crc32(step.text.encode(errors="replace")): step for step in steps}
    for name in course["finished_steps"]:
        if name in named and named[name].status != "completed":
            _raise_signal(course, event, "reopened", quote(named[name].text, 80))
    course["finished_steps"] = [name for name, step in named.items() if step.status == "completed"]
    if len(named) > 1 and len(course["finished_steps"]) == len(named):
        course["wrapped_up"] = "steps"


def _turn_ended(course: _Course, event: events.Event) -> None:
    folders = {path.partition("/")[0] for path in course["turn"]}
    elsewhere = course["folders"] and not folders.intersection(course["folders"])
    if course["strange"] and len(course["turn"]) > 1 and elsewhere:
        _change_subject(course, event, course["strange"])
    course["folders"] = list(dict.fromkeys([*course["folders"], *sorted(folders)]))[-40:]
    if course["wrapped_up"] and course["folders"] and not course["failing"]:
        _end_signal(course, "reopened")
        _raise_signal(course, event, "task-done", _WRAPPED_UP[course["wrapped_up"]])
    course.update({"turn": [], "strange": "", "wrapped_up": None})


def _checksum_path(path: str) -> str:
    """Only sameness matters here, of the folder and of the file."""
    folder, _, name = path.replace("\\", "/").rpartition("/")
    return "/".join(f"{zlib.crc32(part.encode(errors='replace')):x}" for part in (folder, name))


def _change_subject(course: _Course, event: events.Event, prompt: str) -> None:
    _end_signal(course, "task-done")
    course["subject"] += 1
    course["strange"] = ""
    _raise_signal(course, event, "scope-change", prompt)


def _new_course(event: events.Event) -> _Course:
    return _Course(
        agent=event.agent, model=None, last=event.time, worked=0, prompts=0, words=[], folders=[],
        turn=[], strange="", asked=False, finished_steps=[], wrapped_up=None, failing=False,
        subject=0, signals={},
    )  # fmt: skip


def _raise_signal(
    course: _Course, event: events.Event, reason: Reason, detail: str, amount: int = 0
) -> None:
    """Once for each subject, so that a dismissal holds while the same work goes on."""
    subject = 0 if reason == "long-session" else course["subject"]
    key = f"{reason}:{event.session}:{subject}"
    signal = Signal(key, reason, event.session, event.time, detail, amount)
    if reason == "long-session" and key in course["signals"]:
        signal = signal._replace(time=course["signals"][key].signal.time)
    course["signals"][key] = _Raised(signal, course["prompts"])
    for old in list(course["signals"])[:-_SIGNALS]:
        del course["signals"][old]


def _is_active(course: _Course, reason: Reason) -> bool:
    return any(
        signal.reason == reason and signal.active for signal, _ in course["signals"].values()
    )


def _end_signal(course: _Course, reason: Reason) -> None:
    for key, (signal, prompts) in course["signals"].items():
        if signal.reason == reason:
            course["signals"][key] = _Raised(signal._replace(active=False), prompts)
