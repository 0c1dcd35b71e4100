"""The top of the screen: the verdict, the repo, the agent's state and the brief's."""

from collections.abc import Sequence

from textual.content import Content

from cockpit.base.clock import age
from cockpit.base.text import one_line, plural
from cockpit.model.sessions import FINISHED_BADLY, RUNNING_WITHIN, STRUGGLING, Session, need_rank
from cockpit.model.views import Overview
from cockpit.tui.present import sessions
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import (
    BAD,
    GOOD,
    QUIET,
    STRONG,
    WARN,
    joined,
    local_time,
    spread,
    styled,
)

_GAP = Content("  ")
_ONE_LINE_FROM = 106
_TWO_LINES_FROM_HEIGHT = 16
_LOCATION_KEPT = 24


def header(
    state: ScreenState, width: int, height: int, exact_tokens: int | None = None
) -> list[Content]:
    """Each part has shorter variants, and takes the longest that there is room for."""
    overview = state.overview
    location = joined(
        (styled(one_line(overview.project), STRONG), styled(one_line(overview.branch or "")))
    )
    agent, verdicts = _agent(state), _verdicts(state)
    brief = [Content()] if state.loading else _briefs(overview, exact_tokens)
    kept = min(location.cell_length, _LOCATION_KEPT, width // 3)
    if width >= _ONE_LINE_FROM:
        room = width - kept - agent.cell_length - 7
        verdict_text = _longest(verdicts, room - brief[-1].cell_length)
        brief_text = _longest(brief, room - verdict_text.cell_length)
        room += kept - verdict_text.cell_length - brief_text.cell_length
        left = joined((location.truncate(max(room, 4), ellipsis=True), agent))
        return [spread(verdict_text + _GAP + left if verdict_text else left, brief_text, width)]
    activity = _longest(
        [agent, agent.split(", ")[-1], Content()], width - verdicts[-1].cell_length - 2
    )
    verdict_text = _longest(verdicts, width - activity.cell_length - 2)
    brief_text = _longest(brief, width - kept - 2)
    if not verdict_text:
        lines = [spread(location, activity, width), spread(brief[0], Content(), width)]
    else:
        lines = [spread(verdict_text, activity, width), spread(location, brief_text, width)]
    return lines[: 2 if height >= _TWO_LINES_FROM_HEIGHT else 1]


def _verdicts(state: ScreenState) -> list[Content]:
    """Whether to step in, in ever fewer words. What waits for a person is in reverse video."""
    overview = state.overview
    failing = sum(item.failing for item in overview.items)
    gaps = sum(item.live and item.kind == "gap" for item in overview.items)
    counts = (
        ("✗", failing, f"{failing:,} failing", f"bold {BAD}"),
        ("?", gaps, plural(gaps, "gap"), WARN),
    )
    full = [styled(f"{sign} {words}", style) for sign, n, words, style in counts if n]
    short = [styled(f"{sign} {n:,}", style) for sign, n, _, style in counts if n]
    others = sessions.other_sessions(state)
    away = [one for one in others if sessions.is_elsewhere(one, state)]
    if _blocked(state) or state.holds or any(prompt.urgent for prompt in overview.prompts):
        lead = styled(" ! Step in ", f"bold reverse {BAD}")
    elif overview.prompts or overview.problems or any(map(sessions.needs_attention, others)):
        lead = styled(" › Take a look ", f"bold reverse {WARN}")
    elif not failing and any(one.failures for one in away):
        lead = styled("✗ Failing elsewhere", f"bold {BAD}")
    elif full:
        lead, full, short = full[0], full[1:], short[1:]
    elif any(one.gaps for one in away):
        lead = styled("? Gaps elsewhere", WARN)
    else:
        known = state.logs_read or (away and not overview.catching_up)
        return [styled("✓ All clear" if known else "", GOOD)]
    return [_GAP.join((lead, *full)), _GAP.join((lead, *short)), lead]


def _blocked(state: ScreenState) -> list[Session]:
    return [one for one in sessions.sessions_in_view(state) if one.needs]


def window_title(state: ScreenState) -> str:
    """The verdict first, since a tab shows only the start."""
    blocked = sorted(_blocked(state), key=lambda one: one.since or 0)
    verdict = _verdicts(state)[-1].plain.strip()
    if blocked:
        verdict = f"! {sessions.place(blocked[0])} {sessions.state_words(blocked[0])}"
    return " · ".join(filter(None, (verdict, state.overview.project, "cockpit")))


def notifications(state: ScreenState) -> dict[str, str]:
    """What deserves a notification, by a key that lasts as long as its cause."""
    overview, found = state.overview, {}
    for one in sessions.sessions_in_view(state):
        unbacked = need_rank(one) == FINISHED_BADLY and one.concern == "unbacked"
        # In this worktree, a loop or a full context is an urgent alert.
        struggling = need_rank(one) == STRUGGLING and sessions.is_elsewhere(one, state)
        if one.needs or unbacked or struggling:
            words = sessions.need_words(one)
            found[f"{one.id} {words}"] = f"{sessions.place(one)}, {one.agent}: {words}"
    for hold in state.holds:
        if hold.restatement:
            found[f"{hold.session} {hold.why}"] = f"{overview.project}: edits are paused"
    # An alert's message may quote a prompt or a log, and the desktop keeps its notifications.
    urgent = (one for one in overview.prompts if one.urgent)
    return found | {one.key: f"{overview.project}: {one.reason} alert" for one in urgent}


def _longest(variants: Sequence[Content], room: int) -> Content:
    return next((one for one in variants if one.cell_length <= room), variants[-1])


def _agent(state: ScreenState) -> Content:
    overview = state.overview
    if overview.catching_up:
        share = "…" if overview.progress is None else f" {overview.progress:.0%}"
        return styled(f"{'stopped reading at' if state.stopped else 'reading logs'}{share}", WARN)
    lead, others = sessions.leading_session(state), sessions.other_sessions(state)
    if others:
        return _all_sessions([lead, *others] if lead and not lead.ended else others)
    if not lead:
        return styled("no session yet", QUIET)
    silence = overview.now - (lead.last_active or overview.now)
    if silence >= RUNNING_WITHIN and not lead.needs and lead.state != "working":
        return styled(f"{lead.agent}, {age(silence)}", QUIET)
    styles = {"working": f"bold {GOOD}", "finished": f"bold {WARN}"}
    style = f"bold {BAD}" if lead.needs else styles.get(lead.state, QUIET)
    return styled(f"{lead.agent}, ") + styled(sessions.state_words(lead), style)


def _all_sessions(live: Sequence[Session]) -> Content:
    count = styled(plural(len(live), "session"))
    if blocked := sum(bool(one.needs) for one in live):
        return count + ", " + styled(f"{blocked} need{'s' * (blocked == 1)} you", f"bold {BAD}")
    if working := sum(one.state == "working" for one in live):
        return count + ", " + styled(f"{working} working", f"bold {GOOD}")
    return count


def _briefs(overview: Overview, exact_tokens: int | None) -> list[Content]:
    brief, delivery = overview.brief, overview.delivery
    tokens = delivery.tokens if delivery else brief.tokens
    figure = f"~{tokens:,}" if exact_tokens is None or delivery else f"{exact_tokens:,}"
    when = ""
    if delivery is None:
        state, style = ("not sent yet", QUIET) if overview.connected else ("not connected", WARN)
    elif delivery.arrived is False:
        state, style = "did not arrive", f"bold {BAD}"
    else:
        state, style = ("delivered", GOOD) if delivery.arrived else ("sent", QUIET)
        when = f" {local_time(delivery.time, overview.now)}"
    size_style = f"bold {BAD}" if brief.over_budget and tokens == brief.tokens else QUIET

    def variant(size: str, status: str) -> Content:
        label, comma = styled("brief: ", QUIET), styled(", ", QUIET)
        return label + styled(size, size_style) + comma + styled(status, style)

    in_tokens = f"{figure} tokens"
    return [variant(in_tokens, state + when), variant(in_tokens, state), variant(figure, state)]
