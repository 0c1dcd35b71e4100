"""Chooses and ranks a brief's items, by what the session is working on."""

from collections.abc import Sequence
from heapq import nlargest
from math import log2
from operator import itemgetter
from typing import NamedTuple

from cockpit.base.clock import DAY, epoch, iso
from cockpit.base.text import plural
from cockpit.brief.scope import PathSet, paths_in, touches
from cockpit.model.briefs import RELEVANT, Ruling, Situation, Use
from cockpit.model.items import HANDOFF_TAG, KINDS, LESSON, QUIET, WORKTREE_KINDS, Item, Source
from cockpit.model.tasks import Task
from cockpit.store.view import Succession

# What every stage of the compiler needs: the leading task, the files in play, items' ages.

NOTE_DAYS = 14
_FINDING_DAYS = 30
_LESSON_DAYS = 90
_NEWEST = 20


class Focus:
    def __init__(self, items: Sequence[Item], situation: Situation) -> None:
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
        """The work whose words and traces stand under its bullet."""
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

    def leads(self, item: Item) -> bool:
        return self.quotes(item) or (self.lead is not None and item.id == self.lead.id)

    def quotes(self, item: Item) -> bool:
        return self.quoted is not None and item.id == self.quoted.id

    def why_elsewhere(self, item: Item) -> str | None:
        """Why an item of one line of work belongs to another branch than this, if it does."""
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
            if item.status in ("open", "blocked")
            and (priority := self._lead_priority(item))
            and item.id not in self.retired_by
            and touches(item, self.situation.subfolder)
            and not self.why_elsewhere(item)
            and not self.ages.faded(item)
        ]
        return max(candidates, key=lambda candidate: candidate[:3])[3] if candidates else None

    def _lead_priority(self, item: Item) -> int:
        """0 if it may not lead."""
        situation, held = self.situation, self.held_elsewhere(item)
        if item.picked:
            return 6 if held else 8
        if item is self.own:
            return 7
        task = situation.tasks.get(item.id)
        if task is None or not self._may_take_up(item, task):
            return 3 * (item.id in situation.handed_over and not (task and self.own))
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
        """Days since it was written, seen, vouched for or used; 0 if it carries no date."""
        moment = epoch(f"{last_touched(item)[:10]}T00:00:00Z")
        days = 0 if moment is None else max(0, self._today - int(moment // DAY))
        use = self._use.get(item.id)
        if use and use.last is not None:
            return max(0, min(days, self._today - int(use.last // DAY)))
        return days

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
    work = [item for item in items if item.kind == "work" and item.status in ("open", "blocked")]
    candidates = [
        item for item in work if item.picked or item.done_when or item.session == (session or "")
    ]
    return max(
        candidates,
        key=lambda item: (item.picked or "", bool(item.done_when), item.seen or item.created or ""),
        default=None,
    )


def in_force(item: Item) -> bool:
    return item.kind == "rule" and item.status in ("open", "blocked")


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


# Chooses and orders the items for a brief: what belongs here, still holds and is no copy.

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
        if why and item is not focus.quoted:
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
    if item.kind == "note" and HANDOFF_TAG in item.tags:
        return "points to handoff notes"
    if item.kind == "rule" or is_pointer(item):
        return "the task or the files in play call for it"
    return "belongs to this part of the repo"


def _why_waiting(item: Item, focus: Focus) -> str | None:
    if item.kind == "rule":
        why = "a rule for files that are not in play" if item.files else None
    elif item.kind == "note" and HANDOFF_TAG not in item.tags:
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
    if item is focus.quoted:
        return None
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
    if (item.kind in WORKTREE_KINDS or item.is_working_note) and (why := focus.why_elsewhere(item)):
        return why
    why = focus.ages.faded(item)
    return why if why and not focus.calls_for(item) else None


# Stage 3: says each thing once. Only sure copies merge; a likeness is for a person to judge.


def merge(items: Sequence[Item], focus: Focus) -> Selection:
    same_finding = _one_of_each([(item.key or "", item) for item in items], focus)
    same_words = _one_of_each([(wording(item.title), item) for item in same_finding.kept], focus)
    kept, rulings = _one_of_each_lesson(same_words.kept, focus)
    return Selection(kept, same_finding.rulings + same_words.rulings + rulings)


def _one_of_each_lesson(items: Sequence[Item], focus: Focus) -> Selection:
    """One cure can be learned from several errors."""
    lessons = sorted(filter(is_lesson, items), key=lambda item: _precedence(item, focus))
    if not lessons:
        return Selection(list(items), [])
    best = {wording(item.workaround or ""): item for item in lessons}
    rulings = [
        Ruling(item.id, "merge", False, f"says the same as {other.id}")
        for item in lessons
        if (other := best[wording(item.workaround or "")]) is not item
    ]
    copies = {ruling.id for ruling in rulings}
    return Selection([item for item in items if item.id not in copies], rulings)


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
    return focus.leads(item), item.brief == "pin", score, last_touched(item), item.id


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
    if focus.leads(item) or item.brief == "pin":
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


def shows_trust(item: Item) -> bool:
    """A person weighs what lasts. Work, failures and gaps stand on their evidence."""
    return item.kind in ("rule", "decision") or LESSON in item.tags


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
