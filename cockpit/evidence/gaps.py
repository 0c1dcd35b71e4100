"""One row for each branch's untested changes, and one for a result that could not be read."""

import posixpath
from collections.abc import Callable, Sequence
from itertools import groupby

from cockpit.base.clock import DAY, epoch, iso
from cockpit.base.text import digest, one_line
from cockpit.evidence.changes import Changes, exercises
from cockpit.evidence.runs import Run, Runs, runnable
from cockpit.evidence.tracker import KnownItems, Tracker, closed_at, dated, finding, last_seen
from cockpit.model.checkpoints import is_accepted_copy
from cockpit.model.items import Evidence, Item
from cockpit.model.tree import common_folder
from cockpit.shell.coverage import covers, is_narrow, reaches

CHANGED = "changed:"
MERGED = f"{CHANGED}merged "
_UNREAD = "unread:"
_LISTED = 1000


class Gaps(Tracker):
    def __init__(self, runs: Runs, changes: Changes) -> None:
        self._runs = runs
        self._changes = changes

    def findings(self, known_items: KnownItems) -> list[Item]:
        untested = self._changes.untested()
        rows: dict[str, dict[str, float]] = {}
        for path, change in untested.items():
            branch = change.get("branch") or self._changes.branch
            # No test can run on a deleted branch, so one on any other has to do.
            here = known_items.lineage
            gone = branch and here and branch != here.branch and here.is_gone(branch)
            if not (gone and self._pass_over([path], change["time"])):
                rows.setdefault(branch or "", {})[path] = change["time"]
        for key, item in known_items.by_key.items():
            if key.startswith(CHANGED) and item.live:
                others = (path for path in item.files if path not in untested)
                carried = [
                    path for path in others if self._is_still_untested(path, item, known_items)
                ]
                times = dict.fromkeys(carried, last_seen(item))
                rows.setdefault(key.removeprefix(CHANGED), {}).update(times)
        found = [self._row(branch, times, known_items) for branch, times in sorted(rows.items())]
        items = [item for item in found if item]
        # The row of changed files says as much as one for an unknown result would.
        changed = any(item.live for item in items)
        unknown = [] if changed else self._unknown_result()
        answered = [
            closed_at(item, known_items.now)
            for key, item in known_items.by_key.items()
            if key.startswith(_UNREAD) and item.live and (changed or self._was_answered(item))
        ]
        return [known_items.aged(item) for item in items + unknown] + answered

    def _was_answered(self, item: Item) -> bool:
        """A run that plainly failed leaves nothing unknown: the failure has a row of its own."""
        return any(run.time > last_seen(item) for run in self._runs.still_failing("test"))

    def _is_still_untested(self, path: str, item: Item, known_items: KnownItems) -> bool:
        """Whether a file in a stored gap, which this ledger may never have seen, is untested."""
        if (item.key or "").startswith(MERGED):
            return not self._runs.pass_since(
                last_seen(item) - 0.001,
                lambda run: exercises(run.check, path) and _had_the_merge(run, item, known_items),
            )
        change = self._changes.files.get(path)
        if change and ("tested" in change or change.get("undone")):
            return False
        return self._pass_over([path], last_seen(item) - 0.001) is None

    def _pass_over(self, paths: list[str], since: float) -> Run | None:
        return self._runs.pass_since(
            since, lambda run: any(exercises(run.check, path) for path in paths)
        )

    def _row(self, branch: str, times: dict[str, float], known_items: KnownItems) -> Item | None:
        key = CHANGED + branch
        known = known_items.by_key.get(key)
        since = _checked_elsewhere_until(known)
        times = {path: time for path, time in times.items() if time > since}
        if not times:
            return self._closed(known, known_items.now) if known and known.live else None
        paths, latest = sorted(times), max(times.values())
        tried = next((run for run in self._runs.newest("test") if _ran_after(run, latest)), None)
        citations = (one for path, one in sorted(self._changes.citations.items()) if path in times)
        cited = tuple(sorted(citations, key=lambda each: each.time or ""))[-3:]
        session = cited[-1].session if cited else None
        if not cited:
            quote = f"git shows a change to {max(paths, key=times.__getitem__)}"
            cited = (Evidence(time=iso(latest), quote=quote),)
        title, body = _describe(paths, tried)
        return finding("gap", key, title)._replace(
            body=body,
            files=_listed(paths),
            check=check_for(paths, self._runs),
            area=common_folder(paths),
            # An accepted gap moves to this branch when its own is gone.
            branch=(known.branch if known and is_accepted_copy(known) else branch) or None,
            session=session,
            created=iso(min(times.values())),
            seen=iso(max(latest, last_seen(known) if known else 0), precise=True),
            since=iso(since, precise=True) if since else None,
            evidence=cited + ((tried.citation,) if tried else ()),
        )

    def _closed(self, item: Item, now: float) -> Item:
        """It keeps no files, which is how it differs from a gap that a person closed."""
        if not item.files:
            return item
        run = self._pass_over(list(item.files), last_seen(item) - 0.001)
        return closed_at(item, run.time if run else now)._replace(
            body="Tests have passed over it." if run else "The change is gone.",
            files=(),
            seen=iso(run.time, precise=True) if run else item.seen,
            evidence=(*item.evidence[-2:], *([run.citation] if run else [])),
        )

    def _unknown_result(self) -> list[Item]:
        """The last test run, if its result is hidden and no other recent run covers it."""
        earlier = self._runs.newest("test")
        last = next(earlier, None)
        if last is None or last.outcome != "unknown":
            return []
        changed = max((change["time"] for change in self._changes.files.values()), default=0.0)
        for run in earlier:
            same_scope = covers(run.check, last.check) or run.outcome == "failed"
            recent = run.time >= max(changed, last.time - DAY)
            if run.outcome != "unknown" and recent and same_scope:
                return []
        key = f"{_UNREAD}{digest(last.check.runner, last.check.folder)}"
        title = one_line(f"Result unknown: {last.check.command}", 100)
        item = finding("gap", key, title)._replace(
            body="The log shows neither this run's own exit code nor its summary.",
            check=runnable(last.check),
            branch=last.branch,
            session=last.citation.session,
            evidence=(last.citation,),
        )
        return [dated(item, last.time, last.time)]


def _had_the_merge(run: Run, gap: Item, known_items: KnownItems) -> bool:
    """A branch that left the main line earlier does not hold the merged code."""
    if run.is_on(gap.branch):
        return True
    here = known_items.lineage
    return bool(here and run.branch == here.branch and here.continues(gap.branch or ""))


def _listed(paths: list[str]) -> tuple[str, ...]:
    """Past the limit, files are taken from each top folder in turn, so that none is missing."""
    folders = groupby(paths, lambda path: path.partition("/")[0] if "/" in path else "")
    ranked = sorted(ranked for _, inside in folders for ranked in enumerate(inside))
    return tuple(sorted(path for _, path in ranked[:_LISTED]))


def _ran_after(run: Run, time: float) -> bool:
    return (run.started if run.outcome == "passed" else run.time) >= time


def _checked_elsewhere_until(item: Item | None) -> float:
    if item is None:
        return 0.0
    if not item.live and item.files:
        return max(epoch(item.closed) or 0.0, last_seen(item))
    return epoch(item.since) or 0.0


def _describe(paths: list[str], tried: Run | None) -> tuple[str, str]:
    subject = (
        one_line(posixpath.basename(paths[0]), 50) if len(paths) == 1 else f"{len(paths)} files"
    )
    if tried is None:
        return f"{subject} changed, no test run since", "No test has run since the last change."
    ran = f"`{one_line(tried.check.command, 100)}` ran after the last change"
    if tried.outcome == "failed":
        return f"{subject} changed, last run failed", f"{ran}, and failed."
    if tried.outcome == "unknown":
        return (
            f"{subject} changed, test result unknown",
            f"{ran}, but its result is not in the log.",
        )
    reach = "only a narrow run" if is_narrow(tried.check) else "only other code tested"
    return f"{subject} changed, {reach}", f"{ran} and passed, but does not cover it."


# The command that would cover some changed files

_USUAL = {
    "py": "pytest",
    "go": "go test ./...",
    "rs": "cargo test",
    "rb": "bundle exec rspec",
    "cs": "dotnet test",
    "php": "vendor/bin/phpunit",
    "ex": "mix test",
    "swift": "swift test",
    **dict.fromkeys(("js", "jsx", "mjs", "cjs", "ts", "tsx", "vue", "svelte"), "npm test"),
}
_LAUNCHERS = ("uv run", "poetry run", "pdm run", "pipenv run", "python -m", "python3 -m")
_MANAGERS = {"pnpm": "pnpm", "yarn": "yarn", "bun": "bun run", "bunx": "bun run"}


def check_for(paths: Sequence[str], runs: Runs) -> str | None:
    """What has been run over these files before, or else their language's usual command."""
    candidates = [run for run in runs.newest("test") if runnable(run.check)]
    candidates.sort(key=lambda run: (is_narrow(run.check), run.outcome != "passed"))
    for run in candidates:
        if all(exercises(run.check, path) for path in paths):
            return run.check.command
    commands: dict[str | None, list[str | None]] = {}
    wide = [run.check for run in candidates if not is_narrow(run.check)]
    usual_for = _usual_commands(runs)
    for path in paths:
        tried = (check.command for check in wide if exercises(check, path))
        commands.setdefault(usual_for(path), []).append(next(tried, None))
    # Where a language's usual command is needed at all, it covers the rest of its files too.
    needed = (
        command
        for usual, known in commands.items()
        for command in ([usual] if usual and None in known else known)
    )
    distinct = [command for command in dict.fromkeys(needed) if command][:3]
    if len(distinct) > 1:
        return " && ".join(f"({each})" if "cd " in each else each for each in distinct)
    return distinct[0] if distinct else None


def _usual_commands(runs: Runs) -> Callable[[str], str | None]:
    """Gives a file's usual command, launched as this repo's checks have been."""
    checks = [run.check for run in runs.newest()]
    words = (word for check in checks for word in check.command.split()[:4])
    manager = next((_MANAGERS[word] for word in words if word in _MANAGERS), "npm")
    setups = (step for check in checks if check.language == "python" for step in check.setup)
    pytest = next((f"{step} pytest" for step in setups if step in _LAUNCHERS), "pytest")
    in_folders = [check for check in checks if check.language and check.folder]

    def usual_for(path: str) -> str | None:
        command = _USUAL.get(path.rpartition(".")[2])
        if command == "pytest":
            return pytest
        if command == "npm test":
            return f"{manager} test"
        own = (check for check in in_folders if reaches(check, path))
        entering = next((check.command.partition(" && ")[0] for check in own), "")
        return f"{entering} && {command}" if command and entering.startswith("cd ") else command

    return usual_for
