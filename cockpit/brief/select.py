"""Chooses and orders the items for a brief: what belongs here, still holds and is no copy."""

from collections.abc import Sequence
from math import log2
from operator import itemgetter
from typing import NamedTuple

from cockpit.base.text import plural
from cockpit.brief.focus import Focus, in_force, is_lesson, last_touched
from cockpit.brief.scope import touches
from cockpit.model.briefs import Ruling, Use
from cockpit.model.items import KINDS, WORKTREE_KINDS, Item, Source

# Tags on notes.
LIBRARY = "library"
"""Found in the repo, and not stored."""
SKILL = "skill"
PROCEDURE = "procedure"

# The points that `rank` gives.
_KIND = {"rule": 0.0, "failure": 3.0, "gap": 3.0, "work": 2.6, "decision": 2.4, "note": 1.0}
_CHOSEN = 100.0
_TASK = 12.0
_FILES = 3.0
_HANDED_OVER = 3.0
_BRANCH = 0.5
_RECENCY = 1.0
_NEWNESS = 3.0
_HALF_LIFE_DAYS = 7
_STALE = -1.0
_CROWDING = 0.4
"""Taken off at each doubling of an item's place in its kind, so that no kind fills the brief."""
_CHEAPEST_LINE = 6
_AUTHORS: dict[Source, tuple[int, str]] = {
    "person": (70, "written by a person"),
    "observed": (60, "observed in a log"),
    "imported": (45, "imported from other notes"),
    "agent": (35, "claimed by an agent"),
}
_MOST_USES = 5
_FACTORS = (
    "kind",
    "chosen",
    "task",
    "files",
    "branch",
    "recency",
    "among the newest",
    "trust",
    "possibly stale",
)

_Scored = tuple[float, str, str, Item]
"""Score, creation time, id, item: of two equals, the newer goes first."""
_ORDER = itemgetter(0, 1, 2)


class Selection(NamedTuple):
    """What a stage passes on, and a ruling on each item that it does not."""

    kept: list[Item]
    rulings: list[Ruling]


# Stage 1: takes what belongs here. Scoped rules and pointers wait until they are called for.


def gather(items: Sequence[Item], focus: Focus) -> Selection:
    kept, rulings = [], []
    for item in items:
        # The next stage has a plainer reason to give for whatever is not open.
        why = _why_waiting(item, focus) if item.status in ("open", "blocked") else None
        if why is None and (item.brief or focus.situation.subfolder):
            why = _why_unwanted(item, focus.situation.subfolder)
        if why:
            rulings.append(Ruling(item.id, "gather", False, why))
        else:
            kept.append(item)
    return Selection(kept, rulings)


def is_pointer(item: Item) -> bool:
    """Whether a note only says where a doc, a skill or a procedure is."""
    return item.kind == "note" and bool(
        item.files or item.link or SKILL in item.tags or PROCEDURE in item.tags
    )


def why_gathered(item: Item, focus: Focus) -> str:
    if item.brief == "pin":
        return "pinned"
    if item.kind == "rule" and not item.files:
        return "a rule for the whole repo, always loaded"
    if item.kind == "rule" or is_pointer(item):
        return "the task or the files in play call for it"
    return "belongs to this part of the repo"


def _why_waiting(item: Item, focus: Focus) -> str | None:
    if item.kind == "rule":
        why = "a rule for files that are not in play" if item.files else None
    elif item.kind == "note":
        why = "a pointer that the task does not call for" if is_pointer(item) else None
    else:
        return None
    return None if not why or item.brief == "pin" or focus.calls_for(item) else why


def _why_unwanted(item: Item, subfolder: str) -> str | None:
    if item.brief == "drop" and not in_force(item):
        return "dropped from the brief by a person"
    if item.brief != "pin" and not touches(item, subfolder):
        return f"does not touch {subfolder}"
    return None


# Stage 2: keeps only what still holds, on this branch.


def current(items: Sequence[Item], focus: Focus) -> Selection:
    kept, rulings = [], []
    for item in items:
        if why := _why_not_current(item, focus):
            rulings.append(Ruling(item.id, "current", False, why))
        else:
            kept.append(item)
    return Selection(kept, rulings)


def why_current(item: Item, focus: Focus) -> str:
    if item.id in focus.situation.stale:
        return f"possibly stale: {focus.situation.stale[item.id]}"
    if is_lesson(item):
        return "closed, but its workaround still helps"
    return "an open question" if item.status == "proposed" else "still holds"


def _why_not_current(item: Item, focus: Focus) -> str | None:
    if item.id in focus.retired_by:
        return f"superseded by {focus.retired_by[item.id]}"
    if item.status != "open":
        if item.status == "proposed":
            if item.kind == "rule":
                return "proposed: not in force until a person confirms it"
            if item.kind != "decision" or item.source == "imported":
                return "proposed: waits for a person to confirm it"
        elif not item.live and not is_lesson(item):
            return item.status
    if item.kind in WORKTREE_KINDS and (why := focus.why_elsewhere(item)):
        return why
    why = focus.ages.faded(item)
    return why if why and not focus.calls_for(item) else None


# Stage 3: says each thing once. Only sure copies merge; a likeness is for a person to judge.


def merge(items: Sequence[Item], focus: Focus) -> Selection:
    same_finding = _one_of_each([(item.key or "", item) for item in items], focus)
    same_words = _one_of_each([(wording(item.title), item) for item in same_finding.kept], focus)
    return Selection(same_words.kept, same_finding.rulings + same_words.rulings)


def wording(text: str) -> str:
    return text.casefold().strip(" .!")


def _one_of_each(keyed: list[tuple[str, Item]], focus: Focus) -> Selection:
    kept, rulings = [item for key, item in keyed if not key], []
    groups: dict[tuple[object, ...], list[Item]] = {}
    for key, item in keyed:
        if key:
            substance = () if key == item.key else _substance(item)
            groups.setdefault((key, item.kind, *substance), []).append(item)
    for group in groups.values():
        best = max(group, key=lambda item: _precedence(item, focus)) if group[1:] else group[0]
        kept.append(best)
        why = f"says the same as {best.id}"
        rulings += [Ruling(item.id, "merge", False, why) for item in group if item is not best]
    return Selection(kept, rulings)


def _substance(item: Item) -> tuple[object, ...]:
    """What must also agree before two items with one title are the same."""
    terms = (item.body.strip(), item.deny_files, item.deny_commands) if item.kind == "rule" else ()
    return item.status, item.files, item.next, item.workaround, item.rejected, item.link, terms


def _precedence(item: Item, focus: Focus) -> tuple[bool, bool, int, str, str]:
    score = trust(item, focus.situation.use.get(item.id)).score
    return item is focus.lead, item.brief == "pin", score, last_touched(item), item.id


# Stage 4: orders items by what they are worth to this task.


def rank(items: Sequence[Item], focus: Focus) -> Selection:
    """Best first. What could not fit, however short its line, goes no further."""
    by_kind: dict[str, list[_Scored]] = {kind: [] for kind in KINDS}
    for item in items:
        by_kind[item.kind].append((sum(_points(item, focus)), item.created or "", item.id, item))
    most = max(0, focus.situation.budget) // _CHEAPEST_LINE + 1
    shortlist, rulings = [], []
    for kind, scored in by_kind.items():
        scored.sort(key=_ORDER, reverse=True)
        cut = len(scored) if kind == "rule" else most
        shortlist += [
            (score - _CROWDING * log2(place), created, item_id, item)
            for place, (score, created, item_id, item) in enumerate(scored[:cut], 1)
        ]
        why = "ranked below more items of its kind than the budget could hold"
        rulings += [Ruling(item_id, "rank", False, why) for _, _, item_id, _ in scored[cut:]]
    shortlist.sort(key=_ORDER, reverse=True)
    return Selection([item for *_, item in shortlist], rulings)


def why_ranked(item: Item, focus: Focus) -> str:
    points = _points(item, focus)
    parts = (f"{name} {value:+.1f}" for name, value in zip(_FACTORS, points, strict=True) if value)
    return f"scores {sum(points):.1f}: {', '.join(parts)}"


def _points(item: Item, focus: Focus) -> tuple[float, ...]:
    """One figure for each of `_FACTORS`."""
    situation, item_id = focus.situation, item.id
    if item is focus.lead or item.brief == "pin":
        chosen = _CHOSEN
    else:
        chosen = _HANDED_OVER * (item_id in situation.handed_over)
    lasting = item.kind in ("rule", "decision") and item.status != "proposed"
    idle_days = 0 if lasting else focus.ages.idle_days(item)
    return (
        _KIND[item.kind],
        chosen,
        _TASK * focus.relevance.get(item_id, 0.0),
        _FILES if item.files and focus.in_play.meet(item.files) else 0.0,
        _BRANCH if item.branch and item.branch == situation.branch else 0.0,
        _RECENCY * _HALF_LIFE_DAYS / (_HALF_LIFE_DAYS + idle_days),
        _NEWNESS * focus.newness.get(item.created, 0.0),
        trust(item, situation.use.get(item_id)).score / 100,
        _STALE if item_id in situation.stale else 0.0,
    )


class Trust(NamedTuple):
    score: int
    """From 0 to 100."""
    reasons: tuple[str, ...]
    """Each with its points."""


def trust(item: Item, use: Use | None = None) -> Trust:
    """How far an item can be relied on, and why."""
    times, passed = (use.times, use.passed) if use else (0, 0)
    factors = [_AUTHORS[item.source]]
    if item.confirmed:
        factors.append((25, "confirmed by a person"))
    if item.corrected:
        factors.append((10, "corrected by a person"))
    if times:
        weight = min(times, _MOST_USES)
        factors.append((weight, f"used in {plural(times, 'session')}"))
        outcome = round(3 * weight * (2 * passed / times - 1))
        factors.append((outcome, f"checks then passed in {passed} of {times}"))
    score = max(0, min(100, sum(points for points, _ in factors)))
    return Trust(score, tuple(f"{reason} ({points:+})" for points, reason in factors))
