"""What a checkpoint's draft needs from the logs, beyond the ledger's items and sessions."""

import json
from typing import NamedTuple

from cockpit.base.redaction import quote, redact
from cockpit.base.text import inert
from cockpit.checkpoints.account import account_in, is_request
from cockpit.checkpoints.typed_decisions import typed_decisions
from cockpit.evidence.observation import Observation
from cockpit.evidence.runs import results
from cockpit.evidence.tracker import Json, keep_best
from cockpit.model.commands import Outcome, Verdict
from cockpit.model.events import AgentSaid, Event, FileEdited, UserSaid
from cockpit.model.tree import is_code

_SESSIONS = 4
_CHECKS = 10
_DECISIONS = 8
_SUMMARY = 400


class CheckNote(NamedTuple):
    command: str
    outcome: Outcome
    output: str | None
    time: float
    branch: str | None


class Said(NamedTuple):
    decisions: tuple[str, ...] = ()
    """As the user typed them."""
    summary: str | None = None
    """How the agent summed up its last turn that changed a file."""
    account: tuple[tuple[str, str], ...] = ()
    """The agent's reply to the request, as sections and lines."""


class SessionNotes:
    def __init__(self, saved: Json | None = None) -> None:
        self._state: Json = _copy(saved) if saved else {"checks": {}, "sessions": {}, "edited": 0}

    def dump(self) -> Json:
        return _copy(self._state)

    def feed(self, event: Event, verdict: Verdict | None) -> None:
        what = event.what
        if verdict:
            self._edited(event, verdict.writes)
            self._checked(event, verdict)
        elif isinstance(what, FileEdited):
            self._edited(event, (what.path.replace("\\", "/").rpartition("/")[2],))
        elif event.subagent or not isinstance(what, UserSaid | AgentSaid):
            return
        elif event.time >= (session := self._session(event))["time"]:
            session["time"] = event.time
            if isinstance(what, UserSaid):
                _hear_user(session, what.text)
            else:
                _hear_agent(session, what)

    def checks(self, *branches: str | None) -> list[CheckNote]:
        """The latest result of each on those branches, oldest first."""
        notes = (CheckNote(*saved) for saved in self._state["checks"].values())
        here = [note for note in notes if None in branches or note.branch in (*branches, None)]
        return sorted(here, key=lambda note: note.time)

    @property
    def code_edited(self) -> float:
        """When an agent last changed code."""
        return float(self._state["edited"])

    def said(self, session: str) -> Said:
        notes = self._state["sessions"].get(session)
        if notes is None:
            return Said()
        account = tuple((section, text) for section, text in notes["account"])
        return Said(tuple(notes["decisions"]), notes["summary"], account)

    def _session(self, event: Event) -> Json:
        sessions: dict[str, Json] = self._state["sessions"]
        if event.session not in sessions:
            keep_best(sessions, _SESSIONS - 1, lambda notes: notes["time"])
            sessions[event.session] = {
                "time": event.time, "asked": False, "edited": False,
                "decisions": [], "summary": None, "account": [],
            }  # fmt: skip
        return sessions[event.session]

    def _edited(self, event: Event, paths: tuple[str, ...]) -> None:
        if paths and event.session:
            self._session(event)["edited"] = True
        if any(map(is_code, paths)):
            self._state["edited"] = max(self._state["edited"], event.time)

    def _checked(self, event: Event, verdict: Verdict) -> None:
        checks: dict[str, list[object]] = self._state["checks"]
        for result in results(Observation(event, "", verdict)):
            command, output = quote(result.check.command, 300), result.summary or result.error
            known = self._state["checks"].get(command)
            if not known or CheckNote(*known).time <= event.time:
                output = output and quote(output, 160)
                checks[command] = [command, result.outcome, output, event.time, event.branch]
        keep_best(checks, _CHECKS, lambda saved: saved[3])


def _hear_user(session: Json, prompt: str) -> None:
    session["asked"] = is_request(prompt)
    decisions = dict.fromkeys([*session["decisions"], *typed_decisions(prompt)])
    session["decisions"] = list(decisions)[-_DECISIONS:]


def _hear_agent(session: Json, reply: AgentSaid) -> None:
    if session["asked"]:
        session["account"] = account_in(reply.text) or session["account"]
    elif session["edited"] and reply.final is not False and reply.text.strip():
        paragraphs = [part for part in reply.text[:4000].split("\n\n") if part.strip()]
        prose = [part for part in paragraphs if not part.startswith(("#", "```"))]
        opening = prose[: 2 if prose and len(prose[0].split()) < 3 else 1]
        if prose[len(opening) :] and opening[-1].rstrip().endswith(":"):
            opening.append(prose[len(opening)])
        session["summary"] = _summary("\n".join(opening).replace("**", ""))
        session["edited"] = not reply.final


def _summary(text: str) -> str | None:
    """Its line breaks stay, since it may hold a list."""
    text = inert(redact(text)).strip()
    return (text if len(text) <= _SUMMARY else text[: _SUMMARY - 1].rstrip() + "…") or None


def _copy(state: Json) -> Json:
    copy: Json = json.loads(json.dumps(state))
    return copy
