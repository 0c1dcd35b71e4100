"""Which code has changed since tests last passed over it, by the log's account and by git's."""

from cockpit.base.redaction import redact
from cockpit.evidence import trail
from cockpit.evidence.change_record import (
    Change,
    after_edit,
    in_place_since,
    is_tested_by,
    mark_tested,
    see_clean,
    see_written,
)
from cockpit.evidence.observation import Citation, Edit, Observation
from cockpit.evidence.runs import Runs, results
from cockpit.evidence.tracker import Json, Tracker, keep_best
from cockpit.model.commands import Check, CheckResult
from cockpit.model.tree import FileState, TreeState, is_code

_UNTESTED = 200
_SETTLED = 60


class Changes(Tracker):
    hears = (object,)

    def __init__(self, state: Json, runs: Runs) -> None:
        self._state = state
        self._runs = runs
        self.files: dict[str, Change] = state.setdefault("files", {})
        self.citations: dict[str, Citation] = state.setdefault("citations", {})
        """For the latest few files that a log shows being edited."""

    @property
    def branch(self) -> str | None:
        branch: str | None = self._state.get("branch")
        return branch

    def untested(self) -> dict[str, Change]:
        return {
            path: change
            for path, change in self.files.items()
            if change["trail"] and not self._has_passed(path, change)
        }

    def observe(self, seen: Observation) -> None:
        if seen.event.branch and seen.time >= self._state.get("looked", 0):
            self._state["branch"] = seen.event.branch
        if not (seen.edits or seen.verdict):
            return
        for edit in seen.edits:
            if is_code(edit.path):
                self._edit(edit, seen)
        if seen.commits:
            for change in self.files.values():
                change["trail"] = trail.after_commit(change["trail"])
        for result in results(seen):
            if result.outcome == "passed":
                self._settle(result, seen)
        self._trim()

    def _edit(self, edit: Edit, seen: Observation) -> None:
        self.files[edit.path] = after_edit(self.files.get(edit.path), edit, seen)
        verb = {"add": "Created", "delete": "Deleted"}.get(edit.change, "Edited")
        self.citations[edit.path] = seen.cite(f"{verb} {edit.path}")
        keep_best(self.citations, 5, lambda citation: citation[1])

    def _settle(self, result: CheckResult, seen: Observation) -> None:
        run = self._runs.as_run(result, seen)
        # Calls sent together run in turn, so an edit before the result in one log was in the run.
        in_turn = run if self._runs.in_background(seen) else run._replace(started=run.time)
        afterwards, actor = _written_after(result.check, seen), seen.actor
        for path, change in self.files.items():
            waiting = change["trail"] and path not in afterwards
            own = change.get("by") == actor
            if waiting and is_tested_by(in_turn if own else run, path, change):
                mark_tested(change)

    def _has_passed(self, path: str, change: Change) -> bool:
        since = in_place_since(change)
        return self._runs.pass_since(since, lambda run: is_tested_by(run, path, change)) is not None

    def _trim(self) -> None:
        keep_best(self.files, _UNTESTED, lambda c: c["time"], lambda c: c["trail"])
        keep_best(
            self.files, _SETTLED, lambda c: ("digest" in c, c["time"]), lambda c: not c["trail"]
        )

    @property
    def tree(self) -> TreeState | None:
        watched = frozenset(path for path, change in self.files.items() if change["trail"])
        if "looked" not in self._state:
            return TreeState(watched=watched) if watched else None
        dirty = {path: FileState(*saved) for path, saved in self._state["dirty"].items()}
        head = self._state["head"]
        return TreeState(
            self._state["looked"], head, self.branch, frozenset(dirty), {}, watched, dirty
        )

    @property
    def from_git(self) -> Json | None:
        """What no log can tell again, once git has been asked."""
        return self._state if "looked" in self._state else None

    def restore(self, saved: Json) -> None:
        """Takes back an earlier `from_git`, after the logs have been read again."""
        for path, change in saved["files"].items():
            if path not in self.files or self.files[path]["time"] <= change["time"]:
                self.files[path] = change
        self._state.update({name: saved[name] for name in ("looked", "head", "dirty")})

    def see_tree(self, tree: TreeState) -> None:
        previous = self.tree or TreeState()
        for path, file in tree.files.items():
            commit = tree.committed.get(path)
            if redact(path) != path or not (commit or path in tree.dirty):
                continue
            before = previous.files.get(path)
            if path in self.files or not before or before.digest != file.digest:
                if path in tree.dirty:
                    self._see_written(path, file)
                elif commit and previous.time:
                    self._see_written(path, file._replace(modified=min(file.modified, commit.time)))
            change = self.files.get(path)
            if commit and change and change["trail"] and change["time"] <= commit.time:
                change.update(
                    {"branch": commit.branch, "trail": trail.after_commit(trail.unknown())}
                )
        for path, change in self.files.items():
            if change["trail"] and path not in tree.dirty and change["time"] <= tree.time:
                see_clean(change, path, tree)
            elif "branch" in change and path in tree.dirty:
                change["branch"] = tree.branch
            if change["trail"] and self._has_passed(path, change):
                mark_tested(change)
        dirty = {p: list(tree.files[p]) for p in sorted(tree.dirty) if redact(p) == p}
        self._state.update(looked=tree.time, head=tree.head, dirty=dirty)
        self._state["branch"] = tree.branch or self.branch
        self._trim()

    def _see_written(self, path: str, file: FileState) -> None:
        unlogged = Change(time=round(file.modified, 3), trail=trail.unknown())
        change = self.files.setdefault(path, unlogged)
        see_written(change, file)
        if "by" not in change:
            self.citations.pop(path, None)


def _written_after(check: Check, seen: Observation) -> set[str]:
    """The files that a line names only after the check, as in `pytest && sed -i ... tax.py`."""
    line = seen.ran.command
    at = line.rfind(check.runner.removeprefix("task:"))
    return {e.path for e in seen.edits if line.find(e.path.rpartition("/")[2]) > at >= 0}
