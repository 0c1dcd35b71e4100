"""The top of the screen: the verdict, the repo, the agent's state and the brief's."""

from collections.abc import Sequence

from textual.content import Content

from cockpit.base.clock import age
from cockpit.base.text import one_line
from cockpit.model.views import Overview
from cockpit.sync.backfill import RUNNING_WITHIN
from cockpit.tui.present.state import ScreenState, sessions_to_show
from cockpit.tui.present.text import BAD, GOOD, QUIET, STRONG, WARN, joined, moment, spread, styled

_GAP = Content("  ")
_ONE_LINE_FROM = 106
_TWO_LINES_FROM_HEIGHT = 16
_LOCATION_KEPT = 24


def header(
    state: ScreenState, width: int, height: int, exact_tokens: int | None = None
) -> list[Content]:
    """Each part has shorter wordings, and takes the longest that there is room for."""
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
        location = location.truncate(
            max(room + kept - verdict_text.cell_length - brief_text.cell_length, 4), ellipsis=True
        )
        return [
            spread(
                verdict_text + "  " * bool(verdict_text) + joined((location, agent)),
                brief_text,
                width,
            )
        ]
    activity = _longest(
        [agent, agent.split(", ")[-1], Content()], width - verdicts[-1].cell_length - 2
    )
    verdict_text, brief_text = (
        _longest(verdicts, width - activity.cell_length - 2),
        _longest(brief, width - kept - 2),
    )
    if not verdict_text:
        lines = [spread(location, activity, width), spread(brief[0], Content(), width)]
    else:
        lines = [spread(verdict_text, activity, width), spread(location, brief_text, width)]
    return lines[: 2 if height >= _TWO_LINES_FROM_HEIGHT else 1]


def _verdicts(state: ScreenState) -> list[Content]:
    """Whether to step in, in ever fewer words. What waits for a person is in reverse video."""
    overview = state.overview
    kinds = [item.kind for item in overview.items if item.live]
    counts = (
        ("✗", sum(item.failing for item in overview.items), "failing", f"bold {BAD}"),
        ("?", kinds.count("gap"), "unverified", WARN),
    )
    full = [styled(f"{sign} {n:,} {word}", style) for sign, n, word, style in counts if n]
    short = [styled(f"{sign} {n:,}", style) for sign, n, _, style in counts if n]
    if state.holds or any(prompt.urgent for prompt in overview.prompts):
        lead = styled(" ! Step in ", f"bold reverse {BAD}")
    elif overview.prompts or overview.problems:
        lead = styled(" › Take a look ", f"bold reverse {WARN}")
    elif full:
        lead, full, short = full[0], full[1:], short[1:]
    else:
        return [styled("✓ All clear" if state.informed else "", GOOD)]
    return [_GAP.join((lead, *full)), _GAP.join((lead, *short)), lead]


def _longest(wordings: Sequence[Content], room: int) -> Content:
    return next((one for one in wordings if one.cell_length <= room), wordings[-1])


def _agent(state: ScreenState) -> Content:
    overview = state.overview
    if overview.catching_up:
        share = "…" if overview.progress is None else f" {overview.progress:.0%}"
        return styled(f"{'stopped reading at' if state.stopped else 'reading logs'}{share}", WARN)
    sessions = sessions_to_show(overview)
    if not sessions:
        return styled("no session yet", QUIET)
    working = [session for session in sessions if session.working]
    if working:
        who = working[0].agent if len(working) == 1 else f"{len(working)} sessions"
        return styled(f"{who}, ") + styled("working", f"bold {GOOD}")
    silence = overview.now - (sessions[0].last_active or overview.now)
    if silence < RUNNING_WITHIN:
        return styled(f"{sessions[0].agent}, ") + styled("waiting", f"bold {WARN}")
    return styled(f"{sessions[0].agent}, {age(silence)}", QUIET)


def _briefs(overview: Overview, exact_tokens: int | None) -> list[Content]:
    brief, delivery = overview.brief, overview.delivery
    figure = f"~{brief.tokens:,}" if exact_tokens is None else f"{exact_tokens:,}"
    when = ""
    if delivery is None:
        state, style = ("not sent yet", QUIET) if overview.connected else ("not connected", WARN)
    elif delivery.arrived is False:
        state, style = "did not arrive", f"bold {BAD}"
    else:
        state, style = ("delivered", GOOD) if delivery.arrived else ("sent", QUIET)
        when = f" {moment(delivery.time, overview.now)}"
    return [
        styled("brief: ", QUIET)
        + styled(figure + unit, f"bold {BAD}" if brief.over_budget else QUIET)
        + styled(", ", QUIET)
        + styled(state + time, style)
        for unit, time in ((" tokens", when), (" tokens", ""), ("", ""))
    ]
