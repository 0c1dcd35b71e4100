"""What a session is told between briefs: at a prompt, after a correction, before a compaction."""

from collections.abc import Container, Sequence

from cockpit.brief.compiler import estimate
from cockpit.brief.render import (
    RECORD,
    TASK,
    BriefPage,
    inline,
    line,
    render,
    section_of,
    statement,
)
from cockpit.brief.select import (
    Focus,
    current,
    gather,
    in_force,
    is_open,
    merge,
    rank,
    task_in_hand,
)
from cockpit.brief.task_record import ESSENTIALS, EXTRAS, Extent, Steps, record_of
from cockpit.model.briefs import HOOK_BYTES, STRONGLY_RELEVANT, Brief, Situation
from cockpit.model.items import Item

_TOP_UP_TOKENS = 300
_TOP_UP_TITLE = "From cockpit, as it bears on this prompt:"
_UPDATE_TITLE = "The user has just changed this in cockpit. It overrides what you were told before:"
_MOST_ITEMS = 3
_TAKEN_OVER_TOKENS = 600
_MOST_REMINDERS = 8

Update = tuple[Item | None, Item | None]
"""An item before and after a person's action. None where it did not, or does not, exist."""


def top_up(items: Sequence[Item], situation: Situation, sent: Container[str]) -> Brief:
    """The few items that `situation.task` calls for strongly. Its text is usually empty."""
    focus = Focus(items, situation)
    wanted = [
        item
        for item in items
        if focus.relevance.get(item.id, 0) >= STRONGLY_RELEVANT
        or (in_force(item) and focus.in_play.meet(item.files))
    ]
    # Copies merge before `sent` is consulted, so that nothing comes back under another id.
    candidates = merge(current(gather(wanted, focus).kept, focus).kept, focus).kept
    # A session needs no reminder of what it has just done itself.
    fresh = [
        item
        for item in rank(candidates, focus).kept
        if item.id not in sent and not (item.session and item.session == situation.session)
    ]
    fresh.sort(key=lambda item: item.kind != "rule")
    chosen: list[Item] = []
    for item in fresh[: 2 * _MOST_ITEMS]:
        if len(chosen) < _MOST_ITEMS and estimate(_page([*chosen, item], focus)) <= _TOP_UP_TOKENS:
            chosen.append(item)
    text = _page(chosen, focus, full=True)
    if estimate(text) > _TOP_UP_TOKENS:
        text = _page(chosen, focus)
    return Brief(text, estimate(text), _TOP_UP_TOKENS, included=tuple(item.id for item in chosen))


def update_line(before: Item | None, after: Item | None) -> str | None:
    """One change in words, or None if it is nothing that a live session must be told."""
    old, new = _instruction(before), _instruction(after)
    item = after or before
    if item is None or old == new:
        return None
    if item.kind == "work":
        text = f"Next action for {new}" if new else f"No longer the next action for {old}"
    elif old and new:
        text = f"Changed {item.kind}, now: {new}"
    else:
        text = f"New {item.kind}: {new}" if new else f"Retired {item.kind}, no longer holds: {old}"
    return f"- {text} [{inline(item.id)}]"


def updates(changes: Sequence[Update], room: int = HOOK_BYTES // 2) -> str:
    """The changes for one live session, within `room` bytes. Empty if none matters to it."""
    lines = list(filter(None, (update_line(*change) for change in changes)))
    shown = _within(lines, room - len(_UPDATE_TITLE) - 80)
    if len(shown) < len(lines):
        shown.append(f"- And {len(lines) - len(shown):,} more: run `cockpit brief`.")
    return "\n".join((_UPDATE_TITLE, *shown)) if lines else ""


def summariser_note(items: Sequence[Item], situation: Situation) -> str:
    """What the summary should keep. The next brief restores the rules and the user's words."""
    parts = [
        "In the summary, keep the objective and the next step, every constraint that the user "
        "gave, the approaches that failed and why, and which changes no check has covered yet. "
        "Do not copy the cockpit brief: a current one follows the summary."
    ]
    if lead := Focus(items, situation).lead:
        step = f" Its next action: {inline(lead.next, 200)}" if lead.next else ""
        parts.append(f'The task is "{inline(lead.title, 200)}".{step}')
    return "\n".join(parts)


def task_taken_over(items: Sequence[Item], situation: Situation) -> str:
    """The task that would have led the brief, had a live session not held it."""
    focus = Focus(items, situation._replace(live_sessions=frozenset()))
    item = focus.quoted
    if not item or situation.tasks[item.id].sessions == (situation.session,):
        return ""
    top = f"From cockpit. {RECORD}\n\n{TASK.heading}\n{line(item, focus)}"
    return top + _quoted(item, situation, (*ESSENTIALS, *EXTRAS), _TAKEN_OVER_TOKENS)


def _quoted(item: Item, situation: Situation, steps: Steps, tokens: int) -> str:
    record = record_of(item, situation)
    return record.text(record.grow(Extent(), steps, lambda text: estimate(text) <= tokens))


def _page(items: Sequence[Item], focus: Focus, *, full: bool = False) -> str:
    sections = {
        section: [line(item, focus, full=full) for item in items if section_of(item) == section]
        for section in map(section_of, items)
    }
    return render(_TOP_UP_TITLE, BriefPage(sections), "") if items else ""


def _instruction(item: Item | None) -> str | None:
    """What an item asks of the agent now, if anything."""
    if item is None or not is_open(item):
        return None
    if item.kind == "work":
        return f'"{inline(item.title, 100)}": {inline(item.next, 300)}' if item.next else None
    if item.kind not in ("rule", "decision"):
        return None
    return statement(item)


def _within(lines: list[str], room: int) -> list[str]:
    kept = []
    for text in lines:
        if (size := len(text.encode()) + 1) <= room:
            kept.append(text)
            room -= size
    return kept


def reminder(items: Sequence[Item], situation: Situation) -> str:
    """What an agent is told again once its session has run long."""
    task = task_in_hand(items, situation.session)
    if not task:
        return ""
    lines = ["From cockpit: this session has run long, so check that the work still fits this."]
    lines.append(f"Objective: {inline(task.title, 200)}")
    lines += [f"Done when: {inline(one, 200)}" for one in task.done_when[:_MOST_REMINDERS]]
    if own := Focus(items, situation).quoted:
        words = ("request", 300), ("messages", _MOST_REMINDERS)
        lines.append("On record:" + _quoted(own, situation, words, _TOP_UP_TOKENS))
    return "\n".join([*lines, "The rules in the brief still hold."])
