"""Chooses and ranks a brief's items, by what the session is working on.

These are the compiler's first four stages: `gather`, `current`, `merge` and `rank`.
"""

from collections.abc import Callable, Hashable, Sequence
from heapq import nlargest
from math import log2
from typing import NamedTuple

from cockpit.base.clock import DAY, epoch, iso
from cockpit.base.text import plural
from cockpit.brief.scope import PathSet, paths_in, touches
from cockpit.model.briefs import RELEVANT, Ruling, Situation, Use
from cockpit.model.items import HANDOFF_TAG, KINDS, LESSON, QUIET, WORKTREE_KINDS, Item, Source
from cockpit.model.tasks import Task
from cockpit.store.view import Succession

NOTE_DAYS = 14
_FINDING_DAYS = 30
_LESSON_DAYS = 90
_NEWEST = 20


class Focus:
    """What every stage needs: the leading task, the files in play and the items' ages."""

    def __init__(self, items: Sequence[Item], situation: Situation) -> None:
        self.items = items
        self.situation = situation
        self.ages = Ages(situation)
        succession = Succession(items)
        self.retired_by = succession.retired_by
        self.rivals = succession.rivals()
        self.relevance = dict(situation.relevance)
        # A task in the words of an old decision calls for the one that replaced it.
        for old, new in self.retired_by.items():
            if self.relevance.get(old, 0) > self.relevance.get(new, 0):
                self.relevance[new] = self.relevance[old]
        self.newness = _newness(items)
        work = [item for item in items if item.kind == "work" and item.brief != "drop"]
        self.own = max(filter(self._is_own, work), key=self._last_worked, default=None)
        """The work that this very session did last, finished or not."""
        self.lead = self._leading_task(work)
        candidate = self.own or self.lead
        self.quoted = candidate if candidate and self._needs_quoting(candidate) else None
        """The work whose task record is quoted under its bullet."""
        self.leading = {item.id for item in (self.lead, self.quoted) if item}
        """The ids of the work that goes under the brief's first heading."""
        self.in_play = PathSet(
            (
                *situation.files_in_play,
                *(self.lead.files if self.lead else ()),
                *paths_in(situation.task or ""),
                situation.subfolder,
            )
        )

    def calls_for(self, item: Item) -> bool:
        return self.relevance.get(item.id, 0) >= RELEVANT or self.in_play.meet(item.files)

    def held_elsewhere(self, item: Item) -> bool:
        situation = self.situation
        return item.session in situation.live_sessions and item.session != situation.session

    def lead_depends_on_reader(self) -> bool:
        """Whether a new session could get another lead, as it takes no task from a live one."""
        return any(
            self.held_elsewhere(item) and not item.picked
            for item in self.items
            if item is self.lead or item.id in self.situation.handed_over
        )

    def quotes(self, item: Item) -> bool:
        return self.quoted is not None and item.id == self.quoted.id

    def why_elsewhere(self, item: Item) -> str | None:
        """Why the item belongs to another branch than this one, if it does."""
        situation = self.situation
        if not item.branch or item.branch == situation.branch or item.brief == "pin":
            return None
        if situation.session and item.session == situation.session:
            return None
        if item.kind == "failure" and (item.workaround or item.source != "observed"):
            return None
        if branch_is_gone(item, situation):
            return f"its branch, {item.branch}, is gone"
        if situation.branch is None or item.id in situation.handed_over:
            return None
        return f"belongs to the branch {item.branch}"

    def _leading_task(self, work: Sequence[Item]) -> Item | None:
        candidates = [
            (priority, item.picked or self._last_worked(item), item.id, item)
            for item in work
            if is_open(item)
            and (priority := self._lead_priority(item))
            and item.id not in self.retired_by
            and touches(item, self.situation.subfolder)
            and not self.why_elsewhere(item)
            and not self.ages.faded(item)
        ]
        return max(candidates, key=lambda candidate: candidate[:3])[3] if candidates else None

    def _lead_priority(self, item: Item) -> int:
        """The highest leads the brief. At 0 it may not."""
        situation, held = self.situation, self.held_elsewhere(item)
        if item.picked:
            return 6 if held else 8
        if item is self.own:
            return 7
        task = situation.tasks.get(item.id)
        if task is None or not self._may_take_up(item, task):
            displaces_own = task and self.own
            return 3 if item.id in situation.handed_over and not displaces_own else 0
        if situation.follows in task.sessions:
            return 5
        # A question that was asked and answered does not displace work.
        if not (task.edited or task.steps or task.plan or item.id in situation.handed_over):
            return 1
        return 2 if held else 3

    def _may_take_up(self, item: Item, task: Task) -> bool:
        """Whether it is unfinished, and the reader has no other work and takes it from no one."""
        situation = self.situation
        if task.ended or self.own or situation.occasion in ("resume", "fork"):
            return False
        if situation.session and self.held_elsewhere(item):
            return False
        return (
            not situation.new_subject
            or self.relevance.get(item.id, 0) >= RELEVANT
            or PathSet(paths_in(situation.task or "")).meet(item.files)
        )

    def _is_own(self, item: Item) -> bool:
        session, task = self.situation.session, self.situation.tasks.get(item.id)
        return bool(session) and session in (task.sessions if task else (item.session,))

    def _last_worked(self, item: Item) -> str:
        task = self.situation.tasks.get(item.id)
        return iso(task.last_active, precise=True) if task else last_touched(item)

    def _needs_quoting(self, item: Item) -> bool:
        """Not for a session that still has the conversation itself."""
        situation, task = self.situation, self.situation.tasks.get(item.id)
        if task is None or situation.occasion == "fork":
            return False
        if situation.occasion == "resume":
            return task.sessions[-1:] != (situation.session,)
        return situation.occasion != "prompt" or task.sessions != (situation.session,)


class Ages:
    """How long items have been untouched, in whole days, so that the brief seldom changes."""

    def __init__(self, situation: Situation) -> None:
        self._today = int(situation.now // DAY)
        self._use = situation.use

    def idle_days(self, item: Item) -> int:
        """Days since it was written, seen, confirmed or used; 0 if it carries no date."""
        moment = epoch(f"{last_touched(item)[:10]}T00:00:00Z")
        if moment is None:
            return 0
        use = self._use.get(item.id)
        if use and use.last is not None:
            moment = max(moment, use.last)
        return max(0, self._today - int(moment // DAY))

    def faded(self, item: Item) -> str | None:
        """Why it has outlived its use, if it has."""
        if QUIET in item.tags and item.live and item.brief != "pin":
            return "still open, but old"
        if item.kind in ("rule", "decision") and item.status != "proposed":
            return None
        if item.kind == "note":
            if item.files or item.link or item.confirmed:
                return None
            days, what = NOTE_DAYS, "a passing note"
        elif item.source != "observed" or item.confirmed or item.corrected or item.picked:
            return None
        else:
            days, what = _LESSON_DAYS if LESSON in item.tags else _FINDING_DAYS, "a finding"
        if item.brief == "pin" or self.idle_days(item) <= days:
            return None
        return f"{what}, unused for more than {days} days"


def last_touched(item: Item) -> str:
    if item.seen or item.confirmed or item.corrected:
        return max(item.created or "", item.seen or "", item.confirmed or "", item.corrected or "")
    return item.created or ""


def _newness(items: Sequence[Item]) -> dict[str | None, float]:
    """From 1 down, by the latest times of creation: a task tends to follow on from the last."""
    times = {item.created for item in items if item.created and item.status == "open"}
    return {time: 1 - place / _NEWEST for place, time in enumerate(nlargest(_NEWEST, times))}


def task_in_hand(items: Sequence[Item], session: str | None = None) -> Item | None:
    """The work that a person picked, else the newest with criteria, else the session's own."""
    work = [item for item in items if item.kind == "work" and is_open(item)]
    candidates = [
        item for item in work if item.picked or item.done_when or item.session == (session or "")
    ]
    return max(
        candidates,
        key=lambda item: (item.picked or "", bool(item.done_when), item.seen or item.created or ""),
        default=None,
    )


def is_open(item: Item) -> bool:
    """Unlike `live`, not while it is only proposed."""
    return item.status in ("open", "blocked")


def in_force(item: Item) -> bool:
    return item.kind == "rule" and is_open(item)


def is_lesson(item: Item) -> bool:
    """Whether it is a closed failure whose workaround is still worth telling."""
    return (
        item.status == "closed"
        and item.kind == "failure"
        and LESSON in item.tags
        and bool(item.workaround)
    )


def branch_is_gone(item: Item, situation: Situation) -> bool:
    """Asks only whether the name exists, since a squash merge hides ancestry."""
    return (
        bool(item.branch)
        and situation.branches is not None
        and item.branch != situation.branch
        and item.branch not in situation.branches
    )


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


class Selection(NamedTuple):
    """What a stage passes on, and a ruling on each item that it does not."""

    kept: list[Item]
    rulings: list[Ruling]


def _filtered(
    items: Sequence[Item], focus: Focus, stage: str, why_not: Callable[[Item, Focus], str | None]
) -> Selection:
    """The quoted work passes every filter."""
    kept, rulings = [], []
    for item in items:
        if item is not focus.quoted and (why := why_not(item, focus)):
            rulings.append(Ruling(item.id, stage, False, why))
        else:
            kept.append(item)
    return Selection(kept, rulings)


# Stage 1: takes what belongs here. Scoped rules and pointers wait until they are called for.


def gather(items: Sequence[Item], focus: Focus) -> Selection:
    return _filtered(items, focus, "gather", _why_not_gathered)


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
    if item.kind == "note" and HANDOFF_TAG in item.tags:
        return "points to handoff notes"
    if item.kind == "rule" or is_pointer(item):
        return "the task or the files in play call for it"
    return "belongs to this part of the repo"


def _why_not_gathered(item: Item, focus: Focus) -> str | None:
    if item.brief == "pin":
        return None
    # The next stage has a plainer reason to give for whatever is not open.
    if is_open(item):
        if item.kind == "rule" and item.files and not focus.calls_for(item):
            return "a rule for files that are not in play"
        if is_pointer(item) and HANDOFF_TAG not in item.tags and not focus.calls_for(item):
            return "a pointer that the task does not call for"
    if item.brief == "drop" and not in_force(item):
        return "dropped from the brief by a person"
    subfolder = focus.situation.subfolder
    return None if touches(item, subfolder) else f"does not touch {subfolder}"


# Stage 2: keeps only what still holds, on this branch.


def current(items: Sequence[Item], focus: Focus) -> Selection:
    return _filtered(items, focus, "current", _why_not_current)


def why_current(item: Item, focus: Focus) -> str:
    if item.id in focus.situation.stale:
        return f"possibly stale: {focus.situation.stale[item.id]}"
    if is_lesson(item):
        return "closed, but its workaround still helps"
    return "an open question" if item.status == "proposed" else "still holds"


def _why_not_current(item: Item, focus: Focus) -> str | None:
    if item.id in focus.retired_by:
        return f"superseded by {focus.retired_by[item.id]}"
    if item.status == "proposed":
        if item.kind == "rule":
            return "proposed: not in force until a person confirms it"
        if item.kind != "decision" or item.source == "imported":
            return "proposed: waits for a person to confirm it"
    elif not item.live and not is_lesson(item):
        return item.status
    if (item.kind in WORKTREE_KINDS or item.is_working_note) and (why := focus.why_elsewhere(item)):
        return why
    why = focus.ages.faded(item)
    return why if why and not focus.calls_for(item) else None


# Stage 3: says each thing once. Only sure copies merge; a person judges those that are similar.


def merge(items: Sequence[Item], focus: Focus) -> Selection:
    by_key = _one_of_each(items, focus, lambda item: item.key and (item.kind, item.key))
    by_title = _one_of_each(by_key.kept, focus, _content)
    # One workaround can be learned from several errors.
    by_workaround = _one_of_each(by_title.kept, focus, _workaround)
    return Selection(by_workaround.kept, by_key.rulings + by_title.rulings + by_workaround.rulings)


def normalised(text: str) -> str:
    """The text without its case and final punctuation, for comparing."""
    return text.casefold().strip(" .!")


def _one_of_each(
    items: Sequence[Item], focus: Focus, identity: Callable[[Item], Hashable]
) -> Selection:
    """Keeps the best of the items that share an identity. One with none is no copy."""
    kept, rulings = [], []
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        if shared := identity(item):
            groups.setdefault(shared, []).append(item)
        else:
            kept.append(item)
    for group in groups.values():
        if len(group) == 1:
            kept += group
            continue
        best = max(group, key=lambda item: _precedence(item, focus))
        kept.append(best)
        why = f"says the same as {best.id}"
        rulings += [Ruling(item.id, "merge", False, why) for item in group if item is not best]
    return Selection(kept, rulings)


def _content(item: Item) -> Hashable:
    """The title, and all else that must agree before two items with that title are the same."""
    title = normalised(item.title)
    terms = (item.body.strip(), item.deny_files, item.deny_commands) if item.kind == "rule" else ()
    details = item.status, item.files, item.next, item.workaround, item.rejected, item.link
    return title and (title, item.kind, details, terms)


def _workaround(item: Item) -> str | None:
    return normalised(item.workaround or "") if is_lesson(item) else None


def _precedence(item: Item, focus: Focus) -> tuple[bool, bool, int, str, str]:
    score = trust(item, focus.situation.use.get(item.id)).score
    return item.id in focus.leading, item.brief == "pin", score, last_touched(item), item.id


# Stage 4: orders items by what they are worth to this task.


def rank(items: Sequence[Item], focus: Focus) -> Selection:
    """Best first. What could not fit, however short its line, goes no further."""
    scores = {item.id: sum(_points(item, focus)) for item in items}

    def order(item: Item) -> tuple[float, str, str]:
        """Of two equals, the newer goes first."""
        return scores[item.id], item.created or "", item.id

    most = max(0, focus.situation.budget) // _CHEAPEST_LINE + 1
    why = "ranked below more items of its kind than the budget could hold"
    shortlist, rulings = [], []
    for kind in KINDS:
        of_kind = sorted([item for item in items if item.kind == kind], key=order, reverse=True)
        cut = len(of_kind) if kind == "rule" else most
        for place, item in enumerate(of_kind[:cut], 1):
            scores[item.id] -= _CROWDING * log2(place)
        shortlist += of_kind[:cut]
        rulings += [Ruling(item.id, "rank", False, why) for item in of_kind[cut:]]
    return Selection(sorted(shortlist, key=order, reverse=True), rulings)


def why_ranked(item: Item, focus: Focus) -> str:
    points = _points(item, focus)
    parts = (f"{name} {value:+.1f}" for name, value in zip(_FACTORS, points, strict=True) if value)
    return f"scores {sum(points):.1f}: {', '.join(parts)}"


def _points(item: Item, focus: Focus) -> tuple[float, ...]:
    """One figure for each of `_FACTORS`."""
    situation, item_id = focus.situation, item.id
    if item_id in focus.leading or item.brief == "pin":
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
        _trust_score(_trust_factors(item, situation.use.get(item_id))) / 100,
        _STALE if item_id in situation.stale else 0.0,
    )


class Trust(NamedTuple):
    score: int
    """From 0 to 100."""
    reasons: tuple[str, ...]
    """Each with its points."""


def shows_trust(item: Item) -> bool:
    """A person weighs what lasts. Work, failures and gaps stand on their evidence."""
    return item.kind in ("rule", "decision") or LESSON in item.tags


def trust(item: Item, use: Use | None = None) -> Trust:
    """How far an item can be relied on, and why."""
    factors = _trust_factors(item, use)
    return Trust(_trust_score(factors), tuple(f"{why} ({points:+})" for points, why in factors))


def _trust_score(factors: list[tuple[int, str]]) -> int:
    return max(0, min(100, sum([points for points, _ in factors])))


def _trust_factors(item: Item, use: Use | None) -> list[tuple[int, str]]:
    factors = [_AUTHORS[item.source]]
    if item.confirmed:
        factors.append((25, "confirmed by a person"))
    if item.corrected:
        factors.append((10, "corrected by a person"))
    if use and use.times:
        times, passed = use.times, use.passed
        weight = min(times, _MOST_USES)
        factors.append((weight, f"used in {plural(times, 'session')}"))
        outcome = round(3 * weight * (2 * passed / times - 1))
        factors.append((outcome, f"checks then passed in {passed} of {times}"))
    return factors
