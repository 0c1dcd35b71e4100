"""What later runs mean for items that are already in the store."""

from cockpit.base.clock import HOUR, epoch, iso
from cockpit.base.settings import CheckSettings
from cockpit.base.text import one_line
from cockpit.evidence.changes import Changes
from cockpit.evidence.runs import Runs
from cockpit.evidence.tracker import KnownItems, Tracker, finding, last_seen
from cockpit.model.items import Evidence, Item
from cockpit.shell.coverage import covers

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
            if not (work.check and closed) or known_items.has_outlived(key, closed):
                if stored and stored.live:
                    gaps.append(stored._replace(status="closed", closed=iso(known_items.now)))
            elif (stored or closed > self._runs.began - HOUR) and not self._was_checked(
                work, closed
            ):
                gaps.append(_unchecked(work, key, closed))
            elif stored and stored.live:
                gaps.append(self.settle(stored, known_items) or stored._replace(status="closed"))
        return gaps

    def _was_checked(self, work: Item, closed: float) -> bool:
        files = self._changes.files
        edits = [files[path]["time"] for path in work.files or files if path in files]
        since = max((time for time in edits if time <= closed + 1), default=0.0)
        return self._passed(work.check or "", max(since, epoch(work.created) or 0.0)) is not None

    def settle(self, item: Item, known_items: KnownItems) -> Item | None:
        """The stored item, closed, if its check has passed since or it has gone stale."""
        if not item.live:
            return None
        seen = last_seen(item)
        if item.kind != "work" and item.check and (passed := self._passed(item.check, seen)):
            time, proof = passed
            return item._replace(
                status="closed",
                closed=iso(time),
                seen=iso(time, precise=True),
                evidence=(*item.evidence[-2:], proof),
            )
        if item.source != "observed" or not item.key or not seen:
            return None
        stale = known_items.has_outlived(item.key, seen)
        return item._replace(status="closed", closed=iso(known_items.now)) if stale else None

    def _passed(self, line: str, since: float) -> tuple[float, Evidence] | None:
        """When every check in the line had passed, with none of them failing afterwards."""
        if not self._runs.anything_passed(since):
            return None
        # The tables of runners are costly to import, and most prompts bring no new pass.
        from cockpit.shell.checks import checks_in

        checks = checks_in(line, self._root, self._root, self._settings)
        if not checks:
            time = self._runs.succeeded(line) or 0.0
            proof = Evidence(time=iso(time), command=line, quote="Passed")
            return (time, proof) if time > since else None
        passes = []
        for check in checks:
            run = self._runs.pass_over(check, since)
            failures = self._runs.unsettled(check.kind, "failed")
            if run is None or any(f.time > run.time and covers(check, f.check) for f in failures):
                return None
            passes.append(run)
        last = max(passes, key=lambda run: run.time)
        return last.time, last.citation


def _unchecked(work: Item, key: str, closed: float) -> Item:
    return finding("gap", key, one_line(f"Closed unchecked: {work.title}", 100))._replace(
        body=f"{work.id} was closed, but its check has not passed since the last change.",
        files=work.files,
        check=work.check,
        branch=work.branch,
        created=iso(closed),
        seen=iso(closed, precise=True),
        evidence=(Evidence(time=iso(closed), command=work.check, quote=f"Closed {work.id}"),),
    )
