"""How a session's state, limits and cost read, and which sessions the screen speaks of."""

from cockpit.base.clock import MINUTE, age
from cockpit.base.text import one_line
from cockpit.model.events import Limit
from cockpit.model.sessions import (
    BLOCKED,
    FINISHED,
    FINISHED_BADLY,
    RUNNING_WITHIN,
    STRUGGLING,
    WORKING,
    Session,
    SessionConcern,
    State,
    need_rank,
)
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import ACCENT, BAD, GOOD, QUIET, WARN, local_time

_STATES: dict[State, str] = {
    "permission": "needs permission",
    "answer": "asked a question",
    "limit": "hit a limit",
    "error": "hit an error",
    "working": "working",
    "finished": "finished",
    "ended": "ended",
    "unknown": "state unknown",
}
_CONCERNS: dict[SessionConcern, str] = {
    "unbacked": "claim not backed",
    "looping": "looping",
    "full": "nearly full",
}
_SIGNS = {
    BLOCKED: ("!", f"bold {BAD}"),
    FINISHED_BADLY: ("›", WARN),
    STRUGGLING: ("›", WARN),
    FINISHED: ("✓", GOOD),
    WORKING: ("●", ACCENT),
}
_NEARLY_USED, _USED = 80, 95


def leading_session(state: ScreenState) -> Session | None:
    """This worktree's. Of two that take turns to write, it stays the one that began later."""
    since = state.overview.now - RUNNING_WITHIN
    own = [one for one in state.overview.sessions if not is_elsewhere(one, state)]
    running = [one for one in own if not one.ended and (one.last_active or 0) > since]
    return max(running, key=lambda one: one.started or 0, default=own[0] if own else None)


def other_sessions(state: ScreenState) -> list[Session]:
    """The live ones beside the leading one, wherever they work, in order of need."""
    lead = leading_session(state)
    return [one for one in state.overview.everywhere if not lead or one.id != lead.id]


def sessions_in_view(state: ScreenState) -> list[Session]:
    return [*filter(None, [leading_session(state)]), *other_sessions(state)]


def is_elsewhere(session: Session, state: ScreenState) -> bool:
    return session.folder not in ("", state.root)


def needs_attention(session: Session) -> bool:
    return need_rank(session) <= STRUGGLING


def sign(session: Session) -> tuple[str, str]:
    return _SIGNS.get(need_rank(session), ("○", QUIET))


def place(session: Session) -> str:
    return one_line("/".join(filter(None, (session.repo, session.branch))) or session.agent, 60)


def state_words(session: Session) -> str:
    return _STATES[session.state]


def need_words(session: Session) -> str:
    """Its state, or else what is wrong with it."""
    if session.needs or not needs_attention(session):
        return state_words(session)
    if session.concern:
        return _CONCERNS[session.concern]
    return "finished, failing" if session.failures else "finished, with gaps"


def need_and_wait(session: Session, now: float) -> str:
    """With how long it has waited, once that is a minute."""
    if session.state == "working" or not session.since or now - session.since < MINUTE:
        return need_words(session)
    return f"{need_words(session)}, {age(now - session.since).removesuffix(' ago')}"


def figures(session: Session) -> list[tuple[str, str]]:
    """Its failures, gaps and context, with their styles."""
    counts = (("✗", session.failures, BAD), ("?", session.gaps, WARN))
    parts = [(f"{glyph} {count}", style) for glyph, count, style in counts if count]
    context = session.context
    top = context.compacts_at or context.window
    percent = 100 * context.tokens // top if context.tokens and top else context.percent
    if percent is not None:
        parts.append((f"{min(percent, 100)}% full", BAD if session.concern == "full" else QUIET))
    return parts


def current_limits(session: Session, now: float) -> list[Limit]:
    """The most used first. A share from before the reset says nothing of the present."""
    current = (one for one in session.limits if not one.resets_at or one.resets_at > now)
    return sorted(current, key=lambda one: -one.used_percent)


def limit_words(limit: Limit, now: float) -> tuple[str, str]:
    used = limit.used_percent
    resets = f", resets {local_time(limit.resets_at, now)}" if limit.resets_at else ""
    style = BAD if used >= _USED else WARN if used >= _NEARLY_USED else QUIET
    return f"{one_line(limit.name.replace('_', ' '), 30)} limit {used:.0f}%{resets}", style


def cost_words(session: Session) -> str:
    return "" if session.cost_usd is None else f"${session.cost_usd:,.2f}"


def usage(session: Session, now: float) -> list[tuple[str, str]]:
    """The nearest limit and the cost, as far as the client reports them."""
    parts = [limit_words(one, now) for one in current_limits(session, now)[:1]]
    if cost := cost_words(session):
        parts.append((cost, QUIET))
    return parts
