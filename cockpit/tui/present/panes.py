"""What each pane lists, and what it says while it is empty."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from cockpit.base.text import one_line, plural
from cockpit.brief.select import shows_trust, trust
from cockpit.checkpoints.prompts import remedy
from cockpit.model.guards import Hold
from cockpit.model.hooks import Message
from cockpit.model.items import LESSON, Item, Kind
from cockpit.model.items import QUIET as GONE_QUIET
from cockpit.model.sessions import Prompt
from cockpit.model.tasks import Words
from cockpit.tui.present import sessions
from cockpit.tui.present.rows import (
    Explanation,
    Row,
    full_session_row,
    gauge_row,
    item_row,
    problem_row,
    session_row,
)
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import (
    ACCENT,
    BAD,
    GOOD,
    QUIET,
    WARN,
    local_time,
)

_QUIET_ROWS = 3
# By a prompt's remedy: the action that carries it out, and how the detail describes that.
REMEDIES = {
    "checkpoint": ("checkpoint", "drafts a checkpoint"),
    "accept": ("accept", "shows it, to accept"),
    "review": ("review", "opens the review"),
    "rules": ("rules", "opens the rules, to confirm or add it"),
    "close": ("confirm", "on this row closes the work"),
    "decide": ("confirm", "accepts the change"),
    "restore": ("restore", "offers to bring it back"),
}


def remedy_action(prompt: Prompt) -> str:
    return REMEDIES[remedy(prompt).action][0]


def prompt_row(prompt: Prompt, state: ScreenState) -> Row:
    glyph, style = ("!", f"bold {BAD}") if prompt.urgent else ("›", WARN)
    flags = _key_flag(remedy_action(prompt), state)
    return Row(prompt.key, prompt, prompt.message, glyph, style, flags, prompt.time)


def hold_row(hold: Hold, state: ScreenState) -> Row:
    title = f"Edits are paused after {hold.why}"
    return Row(f"hold:{hold.session}", hold, title, "!", f"bold {BAD}", _key_flag("accept", state))


def words_row(words: Words) -> Row:
    key, glyph = f"{words.session} {words.time} {words.question}", "◇" if words.question else "›"
    text, note = one_line(words.text, 300), one_line(words.question or "", 200)
    return Row(key, words, text, glyph, QUIET, time=words.time, note=note, quiet=True)


def _message_row(message: Message, state: ScreenState) -> Row:
    when, session = message["delivered"], message["session"][:8]
    status = (
        f"Delivered to session {session} at {local_time(when, state.overview.now)}."
        if when
        else f"Waits for the next hook of session {session}. If its agent is idle, type anything."
    )
    about = Explanation(message["title"], f"{status}\n\n{message['text']}")
    flags = (("delivered", GOOD) if when else ("pending", WARN),)
    key = f"message:{session}:{message['written']}"
    return Row(key, about, about.title, "→", QUIET, flags, when, quiet=True)


def _unpushed_rows(state: ScreenState) -> list[Row]:
    counts = Counter(reach for reach in state.unpushed.values() if reach != "local")
    if not counts:
        return []
    title = f"{plural(counts.total(), 'checkpoint file')} not pushed"
    text = "Nobody else has these until you commit and push them.\n" + "".join(
        f"\n{name}: {reach}" for name, reach in state.unpushed.items() if reach in counts
    )
    flags = _key_flag("checkpoints", state)
    return [Row("unpushed", Explanation(title, text), title, "↑", WARN, flags, quiet=True)]


def _key_flag(action: str, state: ScreenState) -> tuple[tuple[str, str], ...]:
    return ((f"[{state.key(action)}]", f"bold {ACCENT}"),)


# The panes


class PaneSpec(NamedTuple):
    title: str
    rows: Callable[[ScreenState, bool], list[Row]]
    """The flag asks for closed items too."""
    empty: Callable[[ScreenState], str]
    kind: Kind = "work"
    """What a new item starts as here."""
    actions: tuple[str, ...] = ()
    """What the footer and the help offer first."""
    counted: bool = True


def _items(kind: Kind, state: ScreenState, closed: bool) -> list[Item]:
    """The task and proposals first, then the newest. Nothing that a log changes reorders them."""
    items = [item for item in reversed(state.overview.items) if item.kind == kind]
    live = [item for item in items if item.live]
    live.sort(key=lambda item: not (item.picked or item.status == "proposed"))
    gone = [item for item in items if not item.live]
    if closed:
        return live + gone
    lessons = [item for item in gone if item.workaround and LESSON in item.tags]
    return live + lessons[:_QUIET_ROWS]


def _finding_rows(kind: Kind, state: ScreenState, closed: bool) -> list[Row]:
    items = _items(kind, state, closed)
    old = set() if closed else {one.id for one in items if one.live and GONE_QUIET in one.tags}
    rows = [item_row(item, state) for item in items if item.id not in old]
    if old:
        title = f"{len(old)} old and still open"
        text = f"No run has shown these to be fixed. Press {state.key('closed')} to list them."
        flags = _key_flag("closed", state)
        rows.append(Row("old", Explanation(title, text), title, "·", QUIET, flags, quiet=True))
    return rows


def _written_rows(kind: Kind, state: ScreenState, closed: bool) -> list[Row]:
    titles = {item.id: item.title for item in state.overview.items}
    rows = []
    for item in _items(kind, state, closed):
        row, score = item_row(item, state), trust(item, state.use.get(item.id)).score
        replaced = "; ".join(titles.get(old, old) for old in item.supersedes)
        flags = row.flags or ((f"trust {score}", QUIET),) * shows_trust(item)
        rows.append(row._replace(flags=flags, note=f"supersedes: {replaced}" if replaced else ""))
    return rows


def _context_rows(state: ScreenState, _: bool) -> list[Row]:
    rows = []
    if lead := sessions.leading_session(state):
        rows.append(gauge_row(lead))
        if usage := sessions.usage(lead, state.overview.now):
            title = " · ".join(text for text, _ in usage)
            rows.append(Row("usage", lead, title, style=usage[0][1], quiet=True, shape="prose"))
    return rows + [session_row(one, state) for one in sessions.other_sessions(state)]


def _blocked_rows(state: ScreenState) -> list[Row]:
    """For the leading session, whose own row is a gauge, unless an alert says the same."""
    lead = sessions.leading_session(state)
    said = {(prompt.session, prompt.reason) for prompt in state.overview.prompts}
    if not (lead and lead.needs) or (lead.id, lead.needs) in said:
        return []
    title = f"{lead.agent} {sessions.state_words(lead)}"
    flags = _key_flag("jump", state) * bool(lead.terminal)
    return [Row(f"needs:{lead.id}", lead, title, "!", f"bold {BAD}", flags, lead.since)]


def _is_about(prompt: Prompt, rule: Item) -> bool:
    if prompt.reason == "rule-dropped":
        return rule.title.rstrip(".") in prompt.message
    return prompt.reason == "proposal" and prompt.about == rule.id


def _alert_rows(state: ScreenState, _: bool) -> list[Row]:
    overview = state.overview
    rows = _blocked_rows(state) + [hold_row(hold, state) for hold in state.holds]
    rows += [prompt_row(prompt, state) for prompt in overview.prompts]
    rows += map(problem_row, overview.problems)
    rules = [item for item in reversed(overview.items) if item.kind == "rule"]
    rows += [
        item_row(rule, state)
        for rule in rules
        if rule.status == "proposed" and not any(_is_about(one, rule) for one in overview.prompts)
    ]
    # A rule added here has no other row on this board to show its way to the agent.
    sent = [rule for rule in rules if rule.status == "open" and rule.id in overview.updates]
    rows += [item_row(rule, state)._replace(quiet=True) for rule in sent[:_QUIET_ROWS]]
    live = {session.id for session in sessions.sessions_in_view(state) if not session.ended}
    # A message about an item shows on that item's row.
    messages = [one for one in overview.messages if one["session"] in live and not one["about"]]
    rows += [_message_row(message, state) for message in messages[::-1][:_QUIET_ROWS]]
    rows += _unpushed_rows(state)
    if not (overview.connected or state.loading):
        advice = Explanation("Run `cockpit init` to connect the agent", _how_to_connect(state))
        rows.append(Row("connect", advice, advice.title, "›", ACCENT, quiet=True))
    return rows


def _how_to_connect(state: ScreenState) -> str:
    return (
        "Cockpit reads the agent's logs with no set-up. After `cockpit init` the agent also gets "
        f"the brief, at every start and after every compaction.\n\n{_looked_in(state)}"
    )


def _looked_in(state: ScreenState) -> str:
    return "\n  ".join(("Logs are looked for in:", *state.overview.log_folders))


def _no_work(state: ScreenState) -> str:
    if sessions.leading_session(state):
        return "The agent's task will appear here."
    if others := sessions.other_sessions(state):
        count = plural(len(others), "session")
        return (
            f"No session here, and {count} elsewhere. Press {state.key('sessions')} for the list."
        )
    if earlier := state.overview.logged_sessions:
        count, key = plural(earlier, "earlier session"), state.key("search")
        return f"No session on this branch yet. Press {key} to search the tasks of {count}."
    return f"No agent has worked here yet. Start one, and its task appears.\n{_looked_in(state)}"


def _no_alerts(state: ScreenState) -> str:
    if any(map(sessions.needs_attention, sessions.other_sessions(state))):
        return f"None here. Press {state.key('sessions')} for the other sessions."
    return "Nothing waits for you." if state.logs_read else "Moments to step in will appear here."


def _empty_text(after_logs: str, before_logs: str) -> Callable[[ScreenState], str]:
    return lambda state: after_logs if state.logs_read else before_logs


def _findings(
    title: str, kind: Kind, empty: Callable[[ScreenState], str], *actions: str
) -> PaneSpec:
    return PaneSpec(title, partial(_finding_rows, kind), empty, kind, actions)


def _written(title: str, kind: Kind, empty: str) -> PaneSpec:
    actions = ("new", "edit", "confirm", "done", "pin", "drop")
    return PaneSpec(title, partial(_written_rows, kind), lambda _: empty, kind, actions)


WORK = _findings("Work", "work", _no_work, "say", "done", "new", "edit")
FAILURES = _findings(
    "Failures",
    "failure",
    _empty_text("No known failure.", "Failing checks stay here until they pass."),
    *("say", "verify", "done", "file"),
)
GAPS = _findings(
    "Gaps",
    "gap",
    _empty_text("No untested change or claim.", "Untested changes and claims appear here."),
    *("say", "verify", "diff", "done"),
)
CONTEXT = PaneSpec(
    "Context",
    _context_rows,
    lambda _: "A running session's size appears here.",
    actions=("open", "checkpoint", "timeline"),
    counted=False,
)
ALERTS = PaneSpec(
    "Alerts", _alert_rows, _no_alerts, "rule", ("checkpoint", "done", "snooze", "confirm")
)
SESSIONS = PaneSpec(
    "Sessions",
    lambda state, _: [full_session_row(one, state) for one in state.overview.everywhere],
    lambda _: "No session is running, here or in another repo where cockpit is in use.",
    actions=("open", "jump"),
)
RULES = _written("Rules", "rule", "A rule is in every brief until you close it.")
DECISIONS = _written("Decisions", "decision", "What was chosen, why, and what was rejected.")
NOTES = _written("Notes", "note", "Pointers and procedures, loaded on demand.")
