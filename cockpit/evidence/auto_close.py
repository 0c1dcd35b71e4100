"""What later runs mean for stored items, and for failures that were seen on another branch."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from cockpit.base.clock import HOUR, epoch, iso
from cockpit.base.settings import CheckSettings
from cockpit.base.text import one_line
from cockpit.evidence.changes import Changes
from cockpit.evidence.failures import tests_in
from cockpit.evidence.runs import Run, Runs
from cockpit.evidence.tracker import KnownItems, Tracker, closed_at, dated, finding, last_seen
from cockpit.model.checkpoints import is_accepted_copy
from cockpit.model.items import QUIET, Evidence, Item
from cockpit.shell.coverage import covers

if TYPE_CHECKING:
    from cockpit.repo.branches import Lineage

_UNCHECKED = "unchecked:"


class AutoClose(Tracker):
    def __init__(self, root: str, settings: CheckSettings, runs: Runs, changes: Changes) -> None:
        self._root = root
        self._settings = settings
        self._runs = runs
        self._changes = changes

    def findings(self, known_items: KnownItems) -> list[Item]:
        """Work that was closed without its check having passed."""
        gaps = []
        for work in known_items.by_key.values():
            key = _UNCHECKED + work.id
            stored = known_items.by_key.get(key)
            closed = epoch(work.closed) if work.kind == "work" and work.status == "closed" else None
            if not (work.check and closed):
                if stored and stored.live:
                    gaps.append(closed_at(stored, known_items.now))
                continue
            if stored and not stored.live and known_items.has_outlived(key, closed):
                continue
            # Of work that was closed before the logs begin, nothing is known.
            in_the_logs = closed > self._runs.began - HOUR
            if (stored or in_the_logs) and not self._was_checked(work, closed):
                gaps.append(known_items.aged(_unchecked(work, key, closed)))
            elif stored and stored.live:
                gaps.append(self._closed(stored, None) or stored._replace(status="closed"))
        return gaps

    def _was_checked(self, work: Item, closed: float) -> bool:
        files = self._changes.files
        edits = [files[path]["time"] for path in work.files or files if path in files]
        since = max((time for time in edits if time <= closed + 1), default=0.0)
        return self._passed(work.check or "", max(since, epoch(work.created) or 0.0)) is not None

    def update_stored(self, item: Item, known_items: KnownItems) -> Item | None:
        """A stored item that no tracker follows, if a pass has closed it or it has grown old."""
        if not item.live:
            return None
        if item.kind != "work" and (closed := self._closed(item, known_items.lineage)):
            return closed
        if item.source != "observed" or not item.key or not last_seen(item):
            return None
        if item.kind != "work":
            aged = known_items.aged(item)
            return aged if QUIET in aged.tags and QUIET not in item.tags else None
        stale = known_items.has_outlived(item.key, last_seen(item))
        return closed_at(item, known_items.now) if stale else None

    def follow_branch(self, item: Item, lineage: "Lineage | None") -> Item:
        """An open failure follows its code to this branch, and a pass here then closes it."""
        if not (item.live and item.branch and lineage and lineage.branch):
            return item
        if item.branch == lineage.branch:
            return item
        if closed := self._closed(item, lineage):
            return closed
        if QUIET not in item.tags and _has_files(item, lineage) and lineage.continues(item.branch):
            return item._replace(branch=lineage.branch)
        return item

    def _closed(self, item: Item, lineage: "Lineage | None") -> Item | None:
        if not item.check:
            return None
        since, tests = last_seen(item), tests_in(item)

        def counts(run: Run) -> bool:
            skipped = item.kind == "failure" and run.may_have_skipped(tests, since)
            return not skipped and _ran_on_its_code(run.branch, item, lineage)

        if not (run := self._passed(item.check, since, counts)):
            return None
        return closed_at(item, run.time)._replace(
            seen=iso(run.time, precise=True),
            tags=tuple(tag for tag in item.tags if tag != QUIET),
            evidence=(*item.evidence[-2:], run.citation),
        )

    def _passed(self, line: str, since: float, counts: Callable[[Run], bool] = bool) -> Run | None:
        """The run by which every check in the line had passed, if none has failed since."""
        if not self._runs.anything_passed(since):
            return None
        # The tables of runners are costly to import, and most prompts bring no new pass.
        from cockpit.shell.checks import checks_in

        checks = checks_in(line, self._root, self._root, self._settings)
        if not checks:
            run = self._runs.succeeded(line)
            return run if run and run.time > since and counts(run) else None
        passes = []
        for check in checks:
            later = (r for r in self._runs.newest() if r.outcome == "passed" and r.time > since)
            run = next((r for r in later if covers(r.check, check) and counts(r)), None)
            failures = self._runs.still_failing(check.kind)
            if run is None or any(f.time > run.time and covers(check, f.check) for f in failures):
                return None
            passes.append(run)
        return max(passes, key=lambda run: run.time)


def _ran_on_its_code(branch: str | None, item: Item, lineage: "Lineage | None") -> bool:
    """Whether a run on that branch had the code and the tests that the item is about."""
    if branch is None or item.branch in (None, branch):
        # A handed-over item is put on this branch when its own is not known here.
        return not (lineage and is_accepted_copy(item)) or _has_files(item, lineage)
    if not (lineage and item.branch) or branch != lineage.branch:
        return False
    return _has_files(item, lineage) and (
        lineage.continues(item.branch) or lineage.is_gone(item.branch)
    )


def _has_files(item: Item, lineage: "Lineage") -> bool:
    return item.kind != "failure" or not item.files or any(map(lineage.has, item.files))


def _unchecked(work: Item, key: str, closed: float) -> Item:
    item = finding("gap", key, one_line(f"Closed unchecked: {work.title}", 100))._replace(
        body=f"{work.id} was closed, but its check has not passed since the last change.",
        files=work.files,
        check=work.check,
        branch=work.branch,
        evidence=(Evidence(time=iso(closed), command=work.check, quote=f"Closed {work.id}"),),
    )
    return dated(item, closed, closed)
