"""What every stage of the compiler needs: the leading task, the files in play, items' ages."""

from collections.abc import Sequence
from heapq import nlargest

from cockpit.base.clock import DAY, epoch
from cockpit.brief.scope import PathSet, paths_in, touches
from cockpit.model.briefs import RELEVANT, Situation
from cockpit.model.items import LESSON, RESUMED, Item
from cockpit.store.supersession import Succession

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
        self.lead = self._leading_task(items)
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

    def why_elsewhere(self, item: Item) -> str | None:
        """Why work, a gap or a failure belongs to another branch than this, if it does."""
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

    def _leading_task(self, items: Sequence[Item]) -> Item | None:
        candidates = [
            (priority, item.picked or last_touched(item), item.id, item)
            for item in items
            if item.kind == "work"
            and item.status in ("open", "blocked")
            and (priority := self._lead_priority(item))
            and item.brief != "drop"
            and item.id not in self.retired_by
            and touches(item, self.situation.subfolder)
            and not self.why_elsewhere(item)
            and not self.ages.faded(item)
        ]
        return max(candidates, key=lambda candidate: candidate[:3])[3] if candidates else None

    def _lead_priority(self, item: Item) -> int:
        if item.picked:
            return 3 if self.held_elsewhere(item) else 5
        if item.session and item.session == self.situation.session:
            return 4
        if item.id in self.situation.handed_over:
            return 2
        return int(RESUMED in item.tags and not self.held_elsewhere(item))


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
