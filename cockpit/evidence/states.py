"""What a session is doing, and how much of the account it has used.

The log, the hooks and the client's status each miss something: an interrupt fires no hook, and a
permission dialog writes no line. `advance` follows the log, and `combine` adds the rest.
"""

from collections.abc import Iterable
from typing import NamedTuple, cast, get_args

from cockpit.model import events
from cockpit.model.events import Event, Limit, UsageReported
from cockpit.model.sessions import NEAR_LIMIT, State

_QUESTION_MARKS = ("?", "\uff1f", "\u061f")
_CLOSING = " \t\n*_\"')\u201d\u300d\uff09"
_DIALOGS = ("permission", "answer")
_STEPS = frozenset((
    events.ToolAnswered, events.FileEdited, events.FileRead, events.StepsChanged,
    events.UserAnswered,
))  # fmt: skip


class LoggedState(NamedTuple):
    """A session's state, going by its log alone."""

    state: State = "unknown"
    since: float = 0.0
    in_turn: bool = False
    moved: float = 0.0
    """When the session last did something that it cannot do while a dialog is open."""
    subagent_moved: float = 0.0
    prompted: float = 0.0
    asks: bool = False
    """Whether its last words were a question."""


class Report(NamedTuple):
    """A state that a hook or the client gave."""

    state: State
    time: float
    subagent: bool = False
    current: bool = False
    """Whether its source would have withdrawn it by now, were it no longer true."""


def advance(logged: LoggedState, event: Event) -> LoggedState:
    what, time = event.what, event.time
    if event.subagent:
        return logged._replace(subagent_moved=time)
    if type(what) in _STEPS:
        # A result may be logged after its turn has ended.
        return _moved(logged, time, "working", in_turn=True) if logged.in_turn else logged
    if isinstance(what, events.AgentSaid):
        asks = what.text.rstrip(_CLOSING).endswith(_QUESTION_MARKS)
        state: State = "working" if not what.final else "answer" if asks else "finished"
        return _moved(logged, time, state, in_turn=not what.final, asks=asks)
    if isinstance(what, events.UserSaid):
        return _moved(logged, time, "working", in_turn=True)._replace(prompted=time)
    if isinstance(what, events.TurnEnded):
        if not (logged.in_turn or what.interrupted or logged.state == "unknown"):
            return logged._replace(moved=time)
        asks = logged.asks and not what.interrupted
        return _moved(logged, time, "answer" if asks else "finished", in_turn=False)
    if isinstance(what, events.Blocked):
        return _moved(logged, time, what.need, in_turn=logged.in_turn and what.need in _DIALOGS)
    if isinstance(what, (events.Resumed, events.PlanApproved)):
        return _moved(logged, time, "working", in_turn=True)
    return logged


def _moved(
    logged: LoggedState, time: float, state: State, *, in_turn: bool, asks: bool = False
) -> LoggedState:
    since = logged.since if state == logged.state else time
    return LoggedState(state, since, in_turn, time, logged.subagent_moved, logged.prompted, asks)


def combine(logged: LoggedState, reports: Iterable[Report]) -> tuple[State, float]:
    """The state and when it began. A report counts unless the log has moved on since."""
    state, since, in_turn = logged.state, logged.since, logged.in_turn
    for report in sorted(reports, key=lambda one: one.time):
        # The log knows more of how a turn ended: with a question, or with an error.
        says_less = report.state == "finished" and not in_turn and state not in ("ended", "unknown")
        if says_less or _is_outdated(report, logged):
            continue
        in_turn = report.state in ("working", *_DIALOGS)
        if report.state != state:
            state, since = report.state, report.time
    return state, since


def _is_outdated(report: Report, logged: LoggedState) -> bool:
    if report.state == "ended":
        # A client may write its last lines after the end, so only a prompt revives it.
        return logged.prompted > report.time
    if report.state in _DIALOGS and report.current:
        return False
    return report.time < (logged.subagent_moved if report.subagent else logged.moved)


def need_in(state: State) -> events.Need | None:
    return cast(events.Need, state) if state in get_args(events.Need) else None


class Usage(NamedTuple):
    limits: tuple[Limit, ...] = ()
    cost_usd: float | None = None
    near_since: float | None = None
    """When a limit came near, while one is."""


def updated(usage: Usage, report: UsageReported, time: float) -> Usage:
    limits = {one.name: one for one in (*usage.limits, *report.limits) if in_force(one, time)}
    near = any(one.used_percent >= NEAR_LIMIT for one in limits.values())
    cost = usage.cost_usd if report.cost_usd is None else report.cost_usd
    return Usage(tuple(limits.values())[-6:], cost, (usage.near_since or time) if near else None)


def in_force(limit: Limit, now: float) -> bool:
    """After its reset, a figure says nothing."""
    return limit.resets_at is None or limit.resets_at > now
