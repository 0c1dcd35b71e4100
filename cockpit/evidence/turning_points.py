"""Moments at which a session is a good one to end: a task done, a new subject, a long run."""

import time
import zlib
from typing import Any, TypedDict

from cockpit.base.clock import DAY, MINUTE
from cockpit.base.redaction import quote
from cockpit.base.settings import Settings
from cockpit.base.text import lazy_pattern
from cockpit.model import events
from cockpit.model.commands import Verdict
from cockpit.model.sessions import Reason, Signal

# What is remembered of one session's course, and the signals that it has raised.

_SIGNALS = 12


class Course(TypedDict):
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
    wrapped_up: str
    """What showed, in this turn, that a task was finished."""
    failing: bool
    subject: int
    signals: dict[str, dict[str, Any]]


def new_course(event: events.Event) -> Course:
    return Course(
        agent=event.agent, model=None, last=event.time, worked=0, prompts=0, words=[], folders=[],
        turn=[], strange="", asked=False, finished_steps=[], wrapped_up="", failing=False,
        subject=0, signals={},
    )  # fmt: skip


def raise_signal(
    course: Course, event: events.Event, reason: Reason, detail: str, amount: int = 0
) -> None:
    """Once for each subject, so that a dismissal holds while the same work goes on."""
    subject = 0 if reason == "long-session" else course["subject"]
    key = f"{reason}:{event.session}:{subject}"
    signal = Signal(key, reason, event.session, event.time, detail, amount)
    if reason == "long-session" and key in course["signals"]:
        signal = signal._replace(time=course["signals"][key]["signal"]["time"])
    course["signals"][key] = {"signal": signal._asdict(), "prompts": course["prompts"]}
    for old in list(course["signals"])[:-_SIGNALS]:
        del course["signals"][old]


def stands(course: Course, reason: Reason) -> bool:
    return any(
        raised["signal"]["reason"] == reason and raised["signal"]["active"]
        for raised in course["signals"].values()
    )


def end_signal(course: Course, reason: Reason) -> None:
    for raised in course["signals"].values():
        if raised["signal"]["reason"] == reason:
            raised["signal"]["active"] = False


_SESSIONS = 6
_REMEMBERED = 200
_CLOSING_WORDS = 2000
_LONGEST_PAUSE = 5 * MINUTE
# The person has seen the prompt and carried on, so its moment has passed.
_PROMPTS_UNTIL_PAST = 3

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


class TurningPoints:
    def __init__(self, settings: Settings, saved: dict[str, Any] | None) -> None:
        self._settings = settings
        self._courses: dict[str, Course] = saved["courses"] if saved else {}
        self._day: list[Any] = saved["day"] if saved else ["", 0.0, 0.0]

    def dump(self) -> dict[str, Any]:
        return {"courses": self._courses, "day": self._day}

    def signals(self) -> list[Signal]:
        return [
            Signal(**raised["signal"])
            for course in self._courses.values()
            for raised in course["signals"].values()
        ]

    def worked(self, session: str) -> float:
        """Seconds, with breaks left out."""
        return self._courses[session]["worked"] if session in self._courses else 0.0

    def day_so_far(self, now: float) -> tuple[float, float]:
        """Seconds worked today, and when the last edit was made."""
        return (self._day[1], self._day[2]) if self._day[0] == local_date(now) else (0.0, 0.0)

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
                course["wrapped_up"] = "the work is committed"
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

    def _begin(self, event: events.Event) -> Course:
        for old in sorted(self._courses, key=lambda one: -self._courses[one]["last"])[_SESSIONS:]:
            del self._courses[old]
        course = self._courses[event.session] = new_course(event)
        return course

    def _clock(self, course: Course, event: events.Event) -> None:
        spent = min(event.time - course["last"], _LONGEST_PAUSE)
        course["last"] = event.time
        course["worked"] += spent
        self._today(event.time)[1] += spent
        settings = self._settings.for_session(course["agent"], course["model"])
        minutes = int(course["worked"] // MINUTE)
        if minutes >= settings.prompts.long_session_minutes:
            raise_signal(course, event, "long-session", "", amount=minutes)

    def _today(self, now: float) -> list[Any]:
        if local_date(now) > self._day[0]:
            self._day = [local_date(now), 0.0, 0.0]
        return self._day

    def _edited(self, course: Course, event: events.Event, path: str) -> None:
        self._today(event.time)[2] = event.time
        if path.startswith(event.cwd):
            course["turn"] = list(dict.fromkeys([*course["turn"], _checksum_path(path)]))[-20:]
            end_signal(course, "task-done")

    def _prompted(self, course: Course, event: events.Event, text: str) -> None:
        course["prompts"] += 1
        for raised in course["signals"].values():
            overtaken = course["prompts"] - raised["prompts"] >= _PROMPTS_UNTIL_PAST
            if overtaken and raised["signal"]["reason"] != "long-session":
                raised["signal"]["active"] = False
        words = {zlib.crc32(word[:6].encode()) % 9973 for word in _WORD.findall(text.lower())}
        familiar = len(words.intersection(course["words"]))
        answers = _ANSWER.match(text) or (course["asked"] and _LIST.match(text))
        is_strange = len(words) >= 6 and familiar * 8 <= len(words) and not answers
        course["strange"] = quote(text, 80) if is_strange else ""
        course["words"] = list(dict.fromkeys([*course["words"], *sorted(words)]))[-_REMEMBERED:]
        if course["folders"] and _NEW_SUBJECT.match(text):
            _change_subject(course, event, quote(text, 80))
        elif stands(course, "task-done") and _NOT_FIXED.search(text[:300]):
            end_signal(course, "task-done")
            raise_signal(course, event, "reopened", quote(text, 80))
        before = max(
            (other for other in self._courses.values() if other is not course and other["prompts"]),
            key=lambda other: other["last"],
            default=None,
        )
        takes_over = before and before["agent"] != event.agent and course["prompts"] == 1
        if before and takes_over and event.time - before["last"] < DAY:
            raise_signal(
                course, event, "agent-switch", f"{event.agent} took over from {before['agent']}"
            )


def local_date(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))


def _steps_changed(course: Course, event: events.Event, steps: tuple[events.Step, ...]) -> None:
    named = {zlib.crc32(step.text.encode(errors="replace")): step for step in steps}
    for name in course["finished_steps"]:
        if name in named and named[name].status != "completed":
            raise_signal(course, event, "reopened", quote(named[name].text, 80))
    course["finished_steps"] = [name for name, step in named.items() if step.status == "completed"]
    if len(named) > 1 and len(course["finished_steps"]) == len(named):
        course["wrapped_up"] = "every to-do is ticked"


def _turn_ended(course: Course, event: events.Event) -> None:
    folders = {path.partition("/")[0] for path in course["turn"]}
    elsewhere = course["folders"] and not folders.intersection(course["folders"])
    if course["strange"] and len(course["turn"]) > 1 and elsewhere:
        _change_subject(course, event, course["strange"])
    course["folders"] = list(dict.fromkeys([*course["folders"], *sorted(folders)]))[-40:]
    if course["wrapped_up"] and course["folders"] and not course["failing"]:
        end_signal(course, "reopened")
        raise_signal(course, event, "task-done", course["wrapped_up"])
    course.update({"turn": [], "strange": "", "wrapped_up": ""})


def _checksum_path(path: str) -> str:
    """Only sameness matters here, of the folder and of the file."""
    folder, _, name = path.replace("\\", "/").rpartition("/")
    return "/".join(f"{zlib.crc32(part.encode(errors='replace')):x}" for part in (folder, name))


def _change_subject(course: Course, event: events.Event, prompt: str) -> None:
    end_signal(course, "task-done")
    course["subject"] += 1
    course["strange"] = ""
    raise_signal(course, event, "scope-change", prompt)
