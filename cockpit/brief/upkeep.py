"""What a person should look over: items that have outlived their use, and decisions that clash."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from cockpit.base.text import lazy_pattern, one_line
from cockpit.brief.select import LIBRARY, Focus, branch_is_gone, is_open, merge
from cockpit.evidence.sentences import forbids, share, subject
from cockpit.model.briefs import Situation
from cockpit.model.items import Item
from cockpit.store.view import retired_by

Likeness = Literal["repeat", "reversal"]

_MOST_SIMILAR = 3
_CLOSE = 0.6
"""The share of their words that two decisions about one thing have in common."""
_REJECTS = lazy_pattern(r"(?i),? (?:instead of|rather than|in place of)\b|, (?:not|never)\b")
_MOVES = lazy_pattern(
    r"(?i)\b(?:(?:switch|move|migrate)\b.*?\bfrom|replace) (?P<old>.+?) (?:to|with|by) "
)
_PURPOSE = lazy_pattern(r"(?i) (?:for|in|on|as|with|to|via|per|at|is|are) |: ")


class Orphan(NamedTuple):
    """Work or a gap whose branch is gone, and what to ask its author."""

    key: str
    """Record it once the question has been put."""
    item: Item
    question: str


def prunable(items: Sequence[Item], situation: Situation) -> list[tuple[Item, str]]:
    """The items that `prune` would close, each with the reason. Never a rule in force."""
    focus = Focus(items, situation)
    candidates = [
        item
        for item in items
        if item.live and item.id not in focus.retired_by and LIBRARY not in item.tags
        if item.kind not in ("rule", "decision") or item.status == "proposed"
        if item.brief != "pin" and item.session not in situation.live_sessions
    ]
    reasons = {item.id: _why_outlived(item, focus) for item in candidates}
    # The brief may merge items whose bodies differ, but closing one would hide what it says.
    alike: dict[tuple[str, str | None], list[Item]] = {}
    for item in candidates:
        if not reasons[item.id]:
            alike.setdefault((item.body.strip(), item.branch), []).append(item)
    for group in alike.values():
        reasons.update((ruling.id, ruling.why) for ruling in merge(group, focus).rulings)
    return [(item, why) for item in candidates if (why := reasons[item.id])]


def orphans(items: Sequence[Item], situation: Situation, author: str | None) -> list[Orphan]:
    """Those of `author`'s, or of nobody's."""
    return [
        Orphan(
            f"branch-gone:{item.id}:{item.branch}",
            item,
            f'The branch {one_line(item.branch or "")} is gone, so "{one_line(item.title, 80)}" '
            f"has left the brief. If it is finished, run `cockpit close {item.id}`; "
            f"if not, change its `branch` with `cockpit edit {item.id}`.",
        )
        for item in items
        if _is_orphan(item, situation) and item.author in (None, author)
    ]


def _is_orphan(item: Item, situation: Situation) -> bool:
    return (
        item.kind in ("work", "gap")
        and item.live
        and item.brief != "pin"
        and branch_is_gone(item, situation)
    )


def _why_outlived(item: Item, focus: Focus) -> str | None:
    if _is_orphan(item, focus.situation):
        return f"its branch, {item.branch}, is gone"
    return focus.ages.faded(item)


# Decisions in force that a new one seems to repeat or reverse. A person has the last word.


class _Stance:
    """What a decision is for, and what it is against."""

    def __init__(self, item: Item) -> None:
        chosen, *refused = _REJECTS.split(item.title, 1)
        if move := _MOVES.search(chosen):
            refused.append(move["old"])
            chosen = chosen[: move.start()] + chosen[move.end() :]
        self.words = subject(chosen)
        self.negative = forbids(chosen)
        self.sides = [subject(side) for side in _PURPOSE.split(chosen, 1)]
        # A rejected option may go on to give its reason or its purpose.
        self.refused = [subject(_PURPOSE.split(text)[0]) for text in (*refused, *item.rejected)]

    def refuses(self, other: "_Stance") -> bool:
        return not other.negative and any(
            option and option <= other.words and not option <= self.words for option in self.refused
        )


def resembling(new_decision: Item, items: Sequence[Item]) -> list[tuple[Item, Likeness]]:
    """The closest first. Those that it already supersedes need no asking about."""
    retired = retired_by(items)
    new = _Stance(new_decision)
    found = []
    for item in items:
        if item.kind != "decision" or not is_open(item):
            continue
        if item.id in retired or item.id in (new_decision.id, *new_decision.supersedes):
            continue
        old = _Stance(item)
        if likeness := _likeness(new, old):
            found.append((-_closeness(new, old), item.id, item, likeness))
    found.sort(key=lambda entry: entry[:2])
    return [(item, likeness) for _, _, item, likeness in found[:_MOST_SIMILAR]]


def _likeness(new: _Stance, old: _Stance) -> Likeness | None:
    if new.refuses(old) or old.refuses(new):
        return "reversal"
    contained = max(share(new.words, old.words), share(old.words, new.words)) == 1
    closeness = _closeness(new, old)
    if new.negative != old.negative:
        return "reversal" if contained or closeness >= _CLOSE else None
    if contained:
        return "repeat" if closeness >= _CLOSE else None
    if new.negative:
        return None
    # One question with another answer: "Use Redis for sessions", "Use Postgres for sessions".
    if len(new.sides) == len(old.sides) == 2:
        if new.sides[1] == old.sides[1]:
            return "reversal" if new.sides[1] and len(new.sides[0]) <= 2 else None
        return "reversal" if new.sides[0] == old.sides[0] and len(new.sides[0]) > 1 else None
    return "reversal" if closeness >= _CLOSE else None


def _closeness(new: _Stance, old: _Stance) -> float:
    return share(new.words | old.words, new.words & old.words)
