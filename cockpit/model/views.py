"""What the front ends show, and the JSON that other programs read."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from cockpit.base.clock import iso
from cockpit.model.briefs import Brief
from cockpit.model.commands import Outcome
from cockpit.model.hooks import Message
from cockpit.model.items import Item, Problem
from cockpit.model.sessions import Prompt, Session
from cockpit.model.tasks import Task


class Delivery(NamedTuple):
    """A brief that a hook handed to a session."""

    session: str
    time: float
    arrived: bool | None = None
    """Whether the session's log shows it. None until the log could."""
    tokens: int = 0
    """Its estimated size."""


class Overview(NamedTuple):
    """Everything that the panes and `status` show, at one moment."""

    now: float
    project: str
    branch: str | None
    sessions: tuple[Session, ...]
    """This worktree's, newest first, and then those running in the clone's others."""
    items: tuple[Item, ...]
    """Closed and superseded ones too."""
    prompts: tuple[Prompt, ...]
    problems: tuple[Problem, ...]
    brief: Brief
    delivery: Delivery | None = None
    """The latest one."""
    updates: Mapping[str, str] = {}
    """`pending` or `delivered`, by id, for a person's changes on their way to live sessions."""
    connected: bool = False
    """Whether some agent's hooks call cockpit in this repo."""
    log_folders: tuple[str, ...] = ()
    """Where cockpit looked for logs."""
    logged_sessions: int = 0
    """How many were found there, old ones too."""
    catching_up: bool = False
    progress: float | None = None
    """While catching up: the share of the logs that has been read, from 0 to 1."""
    messages: tuple[Message, ...] = ()
    """From the person to these sessions, oldest first."""
    tasks: Mapping[str, Task] = {}
    """What the logs said of the newest work items, by id."""
    everywhere: tuple[Session, ...] = ()
    """The live sessions of every worktree and repo, this one included, in order of need."""


# The timeline of a session.

Sort = Literal[
    "prompt", "reply", "edit", "check", "command", "compaction", "guard", "checkpoint", "told",
    "change",
]  # fmt: skip

LOOP_FROM = 3
LONG_UNCHECKED_FROM = 5


class SessionMoment(NamedTuple):
    """Its text is redacted and short, and is never stored."""

    key: str
    time: float
    sort: Sort
    title: str
    facts: tuple[tuple[str, str], ...] = ()
    """Labels and values."""
    quote: str = ""
    outcome: Outcome | None = None
    """For a guard, `failed` means that it blocked."""
    repeats: int = 0
    """How many times this failure has come since its check last passed."""
    repeats_from: str = ""
    """The key of the first of those."""
    unchecked: int = 0
    """Edits to source files since a check last ran, this one included."""

    @property
    def failed(self) -> bool:
        return self.outcome == "failed"

    @property
    def loops(self) -> bool:
        return self.repeats >= LOOP_FROM

    @property
    def long_unchecked(self) -> bool:
        return self.unchecked >= LONG_UNCHECKED_FROM


class Stretch(NamedTuple):
    """A loop, with its attempts, or a long run of edits with no check, with their number."""

    sort: Literal["loop", "unchecked"]
    first: SessionMoment
    last: SessionMoment
    amount: int


def stretches(moments: Sequence[SessionMoment]) -> list[Stretch]:
    """In the order in which they came to count."""
    found: dict[tuple[str, str], Stretch] = {}
    earlier: dict[str, SessionMoment] = {}
    first_edit: SessionMoment | None = None
    for one in moments:
        earlier[one.key] = one
        if one.loops:
            first = earlier.get(one.repeats_from, moments[0])
            found["loop", one.repeats_from] = Stretch("loop", first, one, one.repeats)
        if one.sort == "check":
            first_edit = None
        elif one.sort == "edit" and one.unchecked:
            first_edit = first_edit or one
            if one.long_unchecked:
                found["edit", first_edit.key] = Stretch("unchecked", first_edit, one, one.unchecked)
    return list(found.values())


# The JSON that other programs read. Fields may be added; none may change or go.

PublicJson = dict[str, Any]


def item_json(item: Item) -> PublicJson:
    fields = item._asdict()
    fields["path"] = item.path or None
    fields["evidence"] = [evidence._asdict() for evidence in item.evidence]
    return fields


def session_json(session: Session) -> PublicJson:
    return session._asdict() | {
        "context": session.context._asdict(),
        "steps": [step._asdict() for step in session.steps],
        "started": _time(session.started),
        "last_active": _time(session.last_active),
        "since": _time(session.since),
        "limits": [one._asdict() | {"resets_at": _time(one.resets_at)} for one in session.limits],
        "terminal": session.terminal and session.terminal._asdict(),
    }


def prompt_json(prompt: Prompt) -> PublicJson:
    fields = prompt._asdict() | {"time": _time(prompt.time)}
    del fields["about"], fields["cause"]
    return fields


def status_json(overview: Overview) -> PublicJson:
    delivery = overview.delivery
    return {
        "sessions": [
            session_json(session)
            for session in sorted(overview.sessions, key=lambda one: -(one.last_active or 0))
        ],
        "items": [item_json(item) for item in overview.items if item.live],
        "prompts": [prompt_json(prompt) for prompt in overview.prompts],
        "problems": [problem._asdict() for problem in overview.problems],
        "branch": overview.branch,
        "connected": overview.connected,
        "delivery": delivery and delivery._asdict() | {"time": _time(delivery.time)},
        "updates": overview.updates,
    }


def brief_json(brief: Brief) -> PublicJson:
    return {
        "text": brief.text,
        "tokens": brief.tokens,
        "budget": brief.budget,
        "over_budget": brief.over_budget,
        "included": brief.included,
        "left_out": [{"id": one.id, "why": one.why, "stage": one.stage} for one in brief.left_out],
    }


def _time(moment: float | None) -> str | None:
    return None if moment is None else iso(moment)
