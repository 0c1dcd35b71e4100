"""What a checkpoint's draft needs from the logs, beyond the items, sessions and tasks."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple, TypedDict

from cockpit.base.redaction import quote, redact
from cockpit.base.text import lazy_pattern, shortened, without_code_blocks
from cockpit.evidence.sentences import LONGEST, typed_decisions
from cockpit.evidence.tracker import Observation, keep_best
from cockpit.model.checkpoints import DEAD_ENDS, DECISIONS, HYPOTHESIS, QUESTIONS
from cockpit.model.commands import Outcome, Verdict
from cockpit.model.events import AgentSaid, Event, FileEdited, UserAnswered, UserSaid
from cockpit.model.tree import is_code

_SESSIONS = 4
_CHECKS = 10
_DECISIONS = 8
_SUMMARY = 400
_WORDS = frozenset((UserSaid, UserAnswered, AgentSaid))


class CheckNote(NamedTuple):
    command: str
    outcome: Outcome
    output: str | None
    time: float
    branch: str | None
    source: str
    """Who ran it: an agent's name, or `user`."""


class Said(NamedTuple):
    decisions: tuple[str, ...] = ()
    """As the user typed them, or chose them in a dialog."""
    summary: str | None = None
    """How the agent summed up its last turn that changed a file."""


class _SessionNote(TypedDict):
    """One session's. See `Said`."""

    time: float
    asked: bool
    """Whether the last prompt was `REQUEST`."""
    edited: bool
    """Whether a file has changed since the last summary."""
    decisions: list[str]
    summary: str | None


class NotesState(TypedDict):
    checks: dict[str, CheckNote]
    sessions: dict[str, _SessionNote]
    edited: float


class SessionNotes:
    def __init__(self, saved: NotesState | None = None) -> None:
        self._state = saved or NotesState(checks={}, sessions={}, edited=0)
        self._replies: dict[str, str] = {}
        """By session, the reply to take its summary from. Most are replaced before that is read."""

    @property
    def state(self) -> NotesState:
        self._flush()
        return self._state

    def feed(self, event: Event, verdict: Verdict | None) -> None:
        what = event.what
        if verdict:
            self._edited(event, verdict.writes)
            if verdict.checks:
                self._checked(event, verdict)
        elif isinstance(what, FileEdited):
            self._edited(event, (what.path.replace("\\", "/").rpartition("/")[2],))
        elif type(what) in _WORDS and not event.subagent:
            self._heard(event)

    def _heard(self, event: Event) -> None:
        what, session = event.what, self._session(event)
        if event.time < session["time"]:
            return
        session["time"] = event.time
        if isinstance(what, UserSaid):
            session["asked"] = asks_for_account(what.text)
            _note_decisions(session, typed_decisions(what.text))
        elif isinstance(what, UserAnswered):
            _note_decisions(session, [as_decision(what.question, what.answer)])
        elif isinstance(what, AgentSaid) and _sums_up(what, session):
            self._replies[event.session] = what.text
            session["edited"] = not what.final

    def _flush(self) -> None:
        for session, reply in self._replies.items():
            self._state["sessions"][session]["summary"] = _summary(reply)
        self._replies.clear()

    def checks(self, *branches: str | None) -> list[CheckNote]:
        """The latest result of each on those branches, oldest first."""
        notes = self._state["checks"].values()
        here = [note for note in notes if None in branches or note.branch in (*branches, None)]
        return sorted(here, key=lambda note: note.time)

    @property
    def code_edited(self) -> float:
        """When an agent last changed code."""
        return self._state["edited"]

    def said(self, session: str) -> Said:
        notes = self.state["sessions"].get(session)
        if notes is None:
            return Said()
        return Said(tuple(notes["decisions"]), notes["summary"])

    def _session(self, event: Event) -> _SessionNote:
        sessions = self._state["sessions"]
        if event.session not in sessions:
            self._flush()
            keep_best(sessions, _SESSIONS - 1, lambda notes: notes["time"])
            sessions[event.session] = {
                "time": event.time, "asked": False, "edited": False,
                "decisions": [], "summary": None,
            }  # fmt: skip
        return sessions[event.session]

    def _edited(self, event: Event, paths: tuple[str, ...]) -> None:
        if not paths:
            return
        if event.session:
            self._session(event)["edited"] = True
        if any(map(is_code, paths)):
            self._state["edited"] = max(self._state["edited"], event.time)

    def _checked(self, event: Event, verdict: Verdict) -> None:
        checks = self._state["checks"]
        seen = Observation(event, "", verdict)
        for result in seen.results:
            command, output = quote(result.check.command, 300), result.summary or result.error
            known = checks.get(command)
            if not known or known.time <= event.time:
                output = output and quote(output, 160)
                source = event.agent if event.session and not seen.ran.by_user else "user"
                checks[command] = CheckNote(
                    command, result.outcome, output, event.time, event.branch, source
                )
        keep_best(checks, _CHECKS, attrgetter("time"))


def as_decision(question: str, answer: str) -> str:
    return f"{quote(question, 160)} → {quote(answer, LONGEST)}"


def _note_decisions(session: _SessionNote, new: Iterable[str]) -> None:
    decisions = dict.fromkeys([*session["decisions"], *new])
    session["decisions"] = list(decisions)[-_DECISIONS:]


def _sums_up(reply: AgentSaid, session: _SessionNote) -> bool:
    if session["asked"] or not session["edited"] or reply.final is False:
        return False
    return bool(reply.text.strip()) and not is_account(reply.text)


def _summary(reply: str) -> str | None:
    """Its opening. Line breaks stay, since it may hold a list."""
    paragraphs = [part for part in redact(reply[:8000])[:4000].split("\n\n") if part.strip()]
    prose = [part for part in paragraphs if not part.startswith(("#", "```"))]
    opening = prose[: 2 if prose and len(prose[0].split()) < 3 else 1]
    if prose[len(opening) :] and opening[-1].rstrip().endswith(":"):
        opening.append(prose[len(opening)])
    text = "\n".join(opening).replace("**", "")
    return shortened(redact(text).strip(), _SUMMARY) or None


# Asking the agent for what no log shows, and reading its reply

_OPENING = "I am writing a cockpit checkpoint"
REQUEST = f"""\
{_OPENING}. Could you answer from memory, in a few one-line bullets under these headings?
Hypothesis: (what you now believe about the problem)
Decisions: (what you chose, and why)
Dead ends: (what you tried and gave up, and why)
Open questions:
Next step:"""

_MOST_EACH = 6
_LONGEST_REPLY = 12_000
_SECTIONS = {"hypothes": HYPOTHESIS, "decision": DECISIONS, "dead": DEAD_ENDS, "open": QUESTIONS}
_HEADING = lazy_pattern(
    r"(?i)[#*_\s\d.)-]{0,12}(?:(?:current|working|key) )?"
    r"(hypothes|decision|dead|open|next)(?:[ie]s|s?(?: made)?|[ -]ends?| questions?| steps?)"
    r"(?: ?\([^)]{0,80}\))?[*_]*+(?:(?::| [—–-] )[*_]*+(.*)|\s*)"
)
_MARKER = lazy_pattern(r"^\s*(?:[-*+•]|\d{1,2}[.)])\s+")
_NOTHING = lazy_pattern(r"(?i)\W*(?:(?:none|nothing|n/a)(?: (?:yet|so far))?\W*)?")


def asks_for_account(prompt: str) -> bool:
    """Whether it is cockpit's own `REQUEST`."""
    return _OPENING in prompt[:2000]


def is_account(reply: str) -> bool:
    """Whether it answers `REQUEST`.

    Only its headings tell, since a request that a hook carried is not in every agent's log.
    """
    if "ypothes" not in reply and "YPOTHES" not in reply:
        return False
    headings = (_HEADING.fullmatch(line.rstrip()) for line in reply[:_LONGEST_REPLY].splitlines())
    return {"hypothes", "dead"} <= {found[1].lower() for found in headings if found}


def account_in(reply: str) -> list[tuple[str, str]]:
    """Pairs of a section and a redacted line. The ledger finds the next step by itself."""
    found: list[tuple[str, str]] = []
    for section, line in _headed_lines(redact(reply[: 2 * _LONGEST_REPLY])[:_LONGEST_REPLY]):
        text = quote(_MARKER.sub("", line).replace("**", ""), 300)
        if not _NOTHING.fullmatch(text) and sum(s == section for s, _ in found) < _MOST_EACH:
            found.append((section, text))
    return found


def _headed_lines(reply: str) -> Iterator[tuple[str, str]]:
    section, answered, after_break = None, False, False
    for line in without_code_blocks(reply).splitlines():
        if heading := _HEADING.fullmatch(line.rstrip()):
            section, answered = _SECTIONS.get(heading[1].lower()), False
            line = heading[2] or ""
        elif line.startswith("#") or (
            answered and after_break and line and not _MARKER.match(line)
        ):
            section = None  # a closing remark
        after_break = not line.strip()
        if section and not after_break:
            answered = True
            yield section, line
