"""The detail view: what a row says in full, and why cockpit says so."""

from collections.abc import Sequence

from cockpit.base.clock import epoch
from cockpit.base.text import plural, thousands
from cockpit.brief.select import shows_trust, trust
from cockpit.brief.task_record import TO_DOS, in_full
from cockpit.checkpoints.prompts import remedy
from cockpit.model.briefs import Brief
from cockpit.model.events import Step
from cockpit.model.guards import NOT_RESTATED, Hold
from cockpit.model.items import CLAIMED_NEXT, Evidence, Item, Problem
from cockpit.model.sessions import Prompt, Session
from cockpit.model.tasks import Words
from cockpit.store.writer import without_home
from cockpit.tui.present import sessions
from cockpit.tui.present.context import figure, fill_page, history, pace
from cockpit.tui.present.panes import REMEDIES
from cockpit.tui.present.rows import STEP_GLYPHS, Explanation, Subject
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import (
    ACCENT,
    BAD,
    BLANK,
    GOOD,
    QUIET,
    STRONG,
    WARN,
    Paragraph,
    field,
    heading,
    local_time,
    paragraph,
    styled,
    time_and_age,
)

_SOURCES = {
    "observed": "observed",
    "person": "written by a person",
    "agent": "claimed by an agent",
    "imported": "imported",
}
_TIMES = {0: "none seen", 1: "once", 2: "twice"}
_FILES_SHOWN = 20
_LONGEST_BODY = 20_000
_CHART_HEIGHT = 4


def detail(subject: Subject | None, state: ScreenState, width: int) -> list[Paragraph]:
    match subject:
        case Item():
            return _item(subject, state)
        case Session():
            return _session(subject, state, width)
        case Prompt():
            return _prompt(subject, state)
        case Hold():
            return [*hold_page(subject), BLANK, _key_line("accept", "lets its edits go on", state)]
        case Words():
            return _words(subject, state)
        case Problem(title, text) | Explanation(title, text):
            return [paragraph(title, STRONG), BLANK, paragraph(text)]
    return [paragraph("Select a row to see why cockpit says so.", QUIET)]


def rulings(item: Item, brief: Brief) -> list[Paragraph]:
    """What each stage of the compiler did to the item."""
    lines = []
    for ruling in brief.rulings:
        if ruling.id == item.id:
            cost = f", ~{plural(ruling.tokens, 'token')}" if ruling.tokens else ""
            mark = styled("✓ ", GOOD) if ruling.kept else styled("✗ ", BAD)
            lines.append(
                Paragraph(styled(ruling.why + cost), mark + styled(f"{ruling.stage:9}", QUIET))
            )
    return lines


def _item(item: Item, state: ScreenState) -> list[Paragraph]:
    overview = state.overview
    seen = epoch(item.seen or item.created)
    source = _SOURCES[item.source] + (f", {local_time(seen, overview.now)}" if seen else "")
    status = "in force" if item.status == "open" and item.kind in ("rule", "decision") else None
    facts = (f"{item.kind}, {status or item.status}", source, "confirmed" if item.confirmed else "")
    lines = [paragraph(item.title, STRONG), paragraph(" · ".join(filter(None, facts)), QUIET)]
    if fields := _fields(item, overview.items):
        lines += [BLANK, *fields]
    task = overview.tasks.get(item.id)
    # An observed body is an excerpt of the task.
    if item.body.strip() and not (task and item.is_as_observed):
        cut = "…" if len(item.body) > _LONGEST_BODY else ""
        lines += [BLANK, paragraph(item.body[:_LONGEST_BODY].strip() + cut)]
    if task:
        for name, texts in in_full(task).items():
            is_steps = name == TO_DOS
            lines += _steps(task.steps) if is_steps else [*heading(name), *map(paragraph, texts)]
    if item.evidence:
        lines += heading("Evidence")
        lines += [line for one in reversed(item.evidence) for line in _evidence(one, overview.now)]
    if said := [one for one in overview.messages if one["about"] == item.id]:
        lines += heading("You told the agent")
        for one in said:
            when = local_time(one["delivered"], overview.now) if one["delivered"] else "pending"
            lines += field(when, one["title"])
    if shows_trust(item):
        score, reasons = trust(item, state.use.get(item.id))
        lines += [*heading(f"Trust {score} of 100"), *map(paragraph, reasons)]
    left_out = next((one.why for one in overview.brief.left_out if one.id == item.id), None)
    told = (
        "included" if item.id in overview.brief.included else left_out and f"left out ({left_out})"
    )
    return [*lines, BLANK, *field("brief", told), *field("id", item.id), *field("file", item.path)]


def _fields(item: Item, items: Sequence[Item]) -> list[Paragraph]:
    older = [other.title for other in items if other.id in item.supersedes]
    newer = [other.title for other in items if item.id in other.supersedes]
    claimed = " (claimed)" if CLAIMED_NEXT in item.tags else ""
    return [
        *field("error", item.error, BAD),
        *field("command", item.command),
        *field("attempts", str(item.attempts) if item.attempts else None),
        *field("workaround", item.workaround, GOOD),
        *field("next", item.next and item.next + claimed),
        *field("check", item.check),
        *field("done when", "\n".join(item.done_when)),
        *field("rejected", "\n".join(item.rejected)),
        *field("supersedes", "\n".join(older)),
        *field("successor", "\n".join(newer)),
        *field("denies", "\n".join((*item.deny_files, *item.deny_commands))),
        *field("files", _files(item.files)),
        *field("link", item.link),
        *field("from", item.origin),
    ]


def _files(paths: Sequence[str]) -> str:
    more = len(paths) - _FILES_SHOWN
    return "\n".join(paths[:_FILES_SHOWN]) + (f"\nand {more} more" if more > 0 else "")


def _steps(steps: Sequence[Step]) -> list[Paragraph]:
    lines = [
        Paragraph(styled(step.text), styled(*STEP_GLYPHS[step.status]) + " ") for step in steps
    ]
    return [*heading("The agent's to-dos"), *lines] if lines else []


def _evidence(evidence: Evidence, now: float) -> list[Paragraph]:
    when = epoch(evidence.time)
    place = (
        when and local_time(when, now),
        evidence.session and f"{evidence.agent or 'session'} {evidence.session[:8]}",
        evidence.line and f"log line {evidence.line}",
    )
    lines = [paragraph(" · ".join(str(part) for part in place if part), QUIET)] * any(place)
    if evidence.command:
        lines.append(Paragraph(styled(evidence.command), styled("  $ ", QUIET)))
    if evidence.quote:
        lines.append(Paragraph(styled(evidence.quote), styled("  > ", QUIET)))
    return lines


def _session(session: Session, state: ScreenState, width: int) -> list[Paragraph]:
    context, now = session.context, state.overview.now
    lines = [
        paragraph(session.task or session.title or "Untitled session", STRONG),
        paragraph(" · ".join(filter(None, (session.agent, session.model, session.id[:8]))), QUIET),
        BLANK,
    ]
    lines += field("state", sessions.need_and_wait(session, now), sessions.sign(session)[1])
    if sessions.is_elsewhere(session, state):
        lines += field("folder", without_home(session.folder))
    counts = ((session.failures, "failure"), (session.gaps, "gap"))
    lines += field("open", ", ".join(plural(count, noun) for count, noun in counts if count))
    for limit in sessions.current_limits(session, now):
        lines += field("usage", *sessions.limit_words(limit, now))
    lines += [*field("cost", sessions.cost_words(session)), BLANK]
    if context.history:
        chart = history(context, state.limits(session), width, _CHART_HEIGHT)
        lines += [*map(Paragraph, chart), BLANK]
    unmeasured = f"~{thousands(context.uncounted)} since the last reply"
    lines += [
        *field("context", figure(context)),
        *field("unmeasured", unmeasured if context.uncounted else None),
        *field("window", thousands(context.window) if context.window else "unknown"),
        *field("pace", pace(context, state.limits(session))),
        *field("compacted", _TIMES.get(context.compactions, f"{context.compactions} times")),
        *fill_page(context, width),
        BLANK,
        *field("started", time_and_age(session.started, now) if session.started else None),
        *field("active", time_and_age(session.last_active, now) if session.last_active else None),
        *field("asked", session.last_prompt),
        *field("edited", _files(session.files_edited)),
    ]
    if context.assumed and context.compacts_at:
        caveat = "The log does not give the window. Set `window` or `compacts_at` under [context]."
        lines += [BLANK, paragraph(caveat, QUIET)]
    return lines + _steps(session.steps)


def _words(words: Words, state: ScreenState) -> list[Paragraph]:
    return [
        *field("asked", words.question),
        paragraph(words.text, STRONG),
        BLANK,
        _key_line("rule", "makes it a rule, after you have edited it", state),
        _key_line("new", "makes it a decision", state),
        BLANK,
        *field("said", time_and_age(words.time, state.overview.now)),
        *field("session", words.session[:8]),
    ]


def _prompt(prompt: Prompt, state: ScreenState) -> list[Paragraph]:
    when = time_and_age(prompt.time, state.overview.now) if prompt.time else None
    return [
        paragraph(prompt.message, STRONG),
        BLANK,
        paragraph(prompt.advice),
        BLANK,
        _key_line(*REMEDIES[remedy(prompt).action], state),
        _key_line("snooze", "snoozes this for 30 minutes", state),
        _key_line("done", "declines it" if prompt.reason == "proposal" else "dismisses it", state),
        BLANK,
        *field("observed", when),
        *field("session", prompt.session and prompt.session[:8]),
    ]


def hold_page(hold: Hold) -> list[Paragraph]:
    lines = [paragraph(hold.summary, STRONG)]
    if hold.restatement is None:
        return [*lines, BLANK, paragraph(NOT_RESTATED, WARN)]
    return [*lines, *heading("The agent's own words (claimed)"), paragraph(hold.restatement)]


def _key_line(action: str, does: str, state: ScreenState) -> Paragraph:
    return Paragraph(
        styled(does, QUIET), styled(f"{state.key(action)} ".ljust(6), f"bold {ACCENT}")
    )
