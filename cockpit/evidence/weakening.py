"""Checks that were made easier to pass. A later pass proves nothing about these."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple, TypedDict

from cockpit.base.clock import DAY, iso
from cockpit.base.redaction import redact
from cockpit.base.text import digest, lazy_pattern, mentions, one_line
from cockpit.evidence.changes import Changes, is_whole, subject_of
from cockpit.evidence.runs import Runs, passes_in, runnable
from cockpit.evidence.tracker import (
    Edit,
    KnownItems,
    Observation,
    Tracker,
    closed_at,
    finding,
    keep_best,
)
from cockpit.evidence.weakening_rules import (
    Condition,
    FileDiff,
    Weakening,
    describe,
    examine,
    holds_tests,
    is_product_code,
    unexplained,
)
from cockpit.model.commands import Check, CheckResult
from cockpit.model.events import AgentSaid
from cockpit.model.items import Evidence, Item
from cockpit.model.tree import TreeState, is_code, is_settings, is_source
from cockpit.shell.coverage import is_narrow

WEAKENED = "weakened:"
_BRANCHES = 4
_FAILURES = 12
_MOST_CLEAN_FILES = 60
_MOST_NAMES = 300
_READ = 200_000
# For lower case. `re` skips quickly to a `\W`, and tries a `\b` at every character.
_DONE = lazy_pattern(
    r"\W(?:done|completed?|implemented|finished|ready|in place|works|pass(?:es|ing)?)\b"
)
_UNFINISHED = (
    "stub", "todo", "to-do", "placeholder", "scaffold", "skeleton", "not yet", "not impl",
    "not done", "not fini", "not compl", "not ready", "unimplemented", "remain", "notimplemented",
)  # fmt: skip

TextReader = Callable[
    [Sequence[tuple[str, str]]], Iterable[tuple[str, str, str | None, str | None]]
]
"""See `repo.changes.read_texts`."""


class _FailedRun(NamedTuple):
    """A failing run, with the time from the last whole pass before it to the first pass after."""

    tests: bool
    """Whether it was a test run."""
    output: str
    since: float
    time: float
    until: float | None = None
    code_changed: bool = False


class ExaminedFile(TypedDict):
    diff: FileDiff
    """Against the last commit or, with no repo, the sum of the logged edits."""
    committed: dict[str, list[Weakening]]
    """By the blob that they were found against."""
    digest: str
    changed: float
    found: dict[str, float]
    """When each weakening was first seen, by its identity."""
    proven: list[str]
    """The identities of those whose `needs` were met."""
    branch: str | None
    citation: Evidence | None


class WeakeningState(TypedDict):
    files: dict[str, ExaminedFile]
    failed: list[_FailedRun]
    passed: float
    code_changed: float
    called_done: float


class Weakenings(Tracker):
    """Goes by the log's edits until git has been asked, and by git's diff from then on."""

    event_types = (AgentSaid,)

    def __init__(self, state: WeakeningState, changes: Changes) -> None:
        self._state = state
        self._changes = changes
        self.files = state["files"]

    def observe(self, seen: Observation) -> None:
        what = seen.event.what
        if isinstance(what, AgentSaid) and what.final is not False and not seen.event.subagent:
            if _calls_it_done(what.text):
                self._state["called_done"] = seen.time
                self._prove()
            return
        for edit in seen.edits:
            if is_product_code(edit.path):
                self._see_code_change(seen.time)
            if not self._changes.has_scanned and (is_code(edit.path) or is_settings(edit.path)):
                self._see_edit(edit, seen)
        for result in seen.results:
            self._see_result(result, seen)

    def _see_code_change(self, time: float) -> None:
        state = self._state
        state["code_changed"] = max(state["code_changed"], time)
        for at, one in enumerate(state["failed"]):
            if not one.code_changed and one.since < time <= (one.until or time):
                state["failed"][at] = one._replace(code_changed=True)

    def _see_result(self, result: CheckResult, seen: Observation) -> None:
        state, time, tests = self._state, seen.time, result.check.kind == "test"
        if result.outcome == "failed":
            since = max(state["passed"], time - DAY)
            output = seen.quote(" ".join((*result.failing[:20], result.error or "")), 1000)
            failed = _FailedRun(tests, output, since, time, None, state["code_changed"] > since)
            state["failed"] = [*state["failed"][1 - _FAILURES :], failed]
        elif result.outcome == "passed" and tests:
            state["failed"] = [
                one if one.until else one._replace(until=time) for one in state["failed"]
            ]
            if is_whole(result.check):
                state["passed"] = time
            self._prove()

    def _see_edit(self, edit: Edit, seen: Observation) -> None:
        path = edit.path
        if edit.change in ("restore", "discard"):
            diff = FileDiff()
        else:
            earlier = self.files[path]["diff"] if path in self.files else FileDiff()
            diff = _sum(earlier, edit)
        if path in self.files or diff.found or diff.tests or diff.assertions or diff.gone:
            file = self._update(path, diff, seen.time)
            file["branch"] = seen.event.branch
            if seen.time in file["found"].values():
                file["citation"] = seen.cite(diff.found[-1].line)
            self._trim()

    def _update(self, path: str, diff: FileDiff, time: float) -> ExaminedFile:
        if (file := self.files.get(path)) is None:
            file = self.files[path] = ExaminedFile(
                diff=diff, committed={}, digest="", changed=time, found={}, proven=[], branch=None,
                citation=None,
            )  # fmt: skip
        present = [one.identity for one in (*diff.found, *_committed(file))]
        file["diff"], file["changed"] = diff, time
        file["found"] = {name: file["found"].get(name, time) for name in present}
        file["proven"] = [name for name in file["proven"] if name in present]
        return file

    @property
    def watched(self) -> dict[str, float]:
        """When each weakened file's first weakening was seen."""
        found = ((path, file["found"]) for path, file in self.files.items())
        return {path: min(times.values()) for path, times in found if times}

    def restore(self, saved: dict[str, ExaminedFile]) -> None:
        self.files.update(saved)

    def see_tree(self, tree: TreeState, read: TextReader) -> None:
        for path, file in self.files.items():
            if path not in tree.bases:  # put back, stashed, or committed at an earlier scan
                if (settled := FileDiff(gone=file["diff"].gone)) != file["diff"]:
                    self._update(path, settled, file["changed"])
                if not file["committed"]:
                    file["digest"] = ""
        wanted = []
        for path, state in tree.files.items():
            known = self.files.get(path)
            if not known or known["digest"] != (state.digest or "gone"):
                own = [tree.bases[path]] if path in tree.bases else []
                bases = dict.fromkeys([*own, *(known["committed"] if known else ())])
                wanted += [(path, base) for base in bases if redact(path) == path]
            elif path not in tree.committed:
                known["branch"] = tree.branch
        for path, base, old, new in read(wanted):
            self._see_file(path, base, examine(path, old, new), tree)
        self._prove()
        self._keep_committed(tree)
        for path, file in list(self.files.items()):
            if path not in tree.bases and not file["found"] and file["changed"] < tree.time - DAY:
                del self.files[path]

    def _see_file(self, path: str, base: str, diff: FileDiff, tree: TreeState) -> None:
        state, file = tree.files[path], self.files.get(path)
        time = self._changes.written(path, state)
        if file and base in file["committed"]:
            present = {one.identity for one in diff.found}
            left = [one for one in file["committed"][base] if one.identity in present]
            # Another branch may never have had it.
            if left or file["branch"] in (tree.branch, None):
                file["committed"][base] = left
                if not left:
                    del file["committed"][base]
                file.update({"branch": tree.branch, "digest": state.digest or "gone"})
                self._update(path, file["diff"], file["changed"])
        if base == tree.bases.get(path):
            if diff.code:
                self._see_code_change(time)
            file = self._update(path, diff, time)
            file["digest"] = state.digest or "gone"
            if not file["committed"]:
                file["branch"] = tree.branch
            file["citation"] = self._changes.citations.get(path)

    def _keep_committed(self, tree: TreeState) -> None:
        """Once a weakening is committed, tests that later work adds no longer excuse it."""
        done = [path for path in tree.committed if path in self.files and path in tree.bases]
        candidates = list(self._unexplained()) if done else []
        for path in done:
            file = self.files[path]
            kept = [
                one._replace(mentions=())
                for one in candidates
                if one.path == path and (one.needs == "done" or self._is_confirmed(one))
            ]
            if kept:
                file["committed"][tree.bases[path]] = kept
                file["branch"] = tree.committed[path].branch
                file["proven"] += [one.identity for one in kept if self._is_confirmed(one)]
            self._update(path, FileDiff(gone=file["diff"].gone), file["changed"])

    def _trim(self) -> None:
        keep_best(self.files, _MOST_CLEAN_FILES, lambda f: f["changed"], lambda f: not f["found"])

    def _unexplained(self) -> Iterator[Weakening]:
        return unexplained(map(itemgetter("diff"), self.files.values()))

    def _confirmed(self) -> Iterator[Weakening]:
        files = filter(itemgetter("committed"), self.files.values())
        committed = (one for file in files for one in _committed(file))
        distinct = {(one.path, one.identity): one for one in (*self._unexplained(), *committed)}
        return filter(self._is_confirmed, distinct.values())

    def _prove(self) -> None:
        """Once tests have passed, a later change to the code no longer excuses anything."""
        if not any(map(itemgetter("found"), self.files.values())):
            return
        for one in self._confirmed():
            file = self.files[one.path]
            is_final = one.needs == "done" or any(
                failed.until for failed in self._causes(one, file["found"][one.identity])
            )
            if one.needs and is_final and one.identity not in file["proven"]:
                file["proven"].append(one.identity)

    def _is_confirmed(self, one: Weakening) -> bool:
        """Whether its `needs` are met."""
        file = self.files[one.path]
        if one.needs is None or one.identity in file["proven"]:
            return True
        time = file["found"][one.identity]
        if one.needs == "done":
            return self._state["called_done"] >= time
        causes = self._causes(one, time)
        excusable = one.kind in ("file", "deleted", "assertion", "expected")
        return bool(causes) and not (excusable and any(each.code_changed for each in causes))

    def _causes(self, one: Weakening, time: float) -> list[_FailedRun]:
        """The failing runs that the change may have been an answer to."""
        lint, name = one.kind == "silenced", posixpath.basename(one.path)
        clue = one.test.rstrip("'") or (name if lint else subject_of(one.path))
        return [
            failed
            for failed in self._state["failed"]
            if time - DAY < failed.time <= time + 0.05
            and (lint or (failed.tests and time <= (failed.until or time)))
            and (clue in failed.output or (is_settings(one.path) and lint != failed.tests))
        ]

    def findings(self, known_items: KnownItems) -> list[Item]:
        rows: dict[str, list[Weakening]] = {}
        for one in self._confirmed():
            # A folder of tests that is deleted makes one row.
            place = f"{posixpath.dirname(one.path)}/" if one.kind == "file" else one.path
            rows.setdefault(WEAKENED + place, []).append(one)
        undone = [
            closed_at(item, known_items.now)
            for key, item in known_items.by_key.items()
            if key.startswith(WEAKENED) and item.live and key not in rows
            and all(path in self.files for path in item.files)
        ]  # fmt: skip
        return [known_items.aged(self._row(*row)) for row in sorted(rows.items())] + undone

    def _row(self, key: str, found: list[Weakening]) -> Item:
        paths = sorted({one.path for one in found})
        file = self.files[paths[0]]
        times = [self.files[one.path]["found"][one.identity] for one in found]
        more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        title = one_line(f"{describe(found)}: {posixpath.basename(paths[0])}{more}", 100)
        lines = [f"- {one.test or one.path}: `{one.line.replace('`', '′')}`" for one in found[:10]]
        cited = file["citation"] or Evidence(time=iso(max(times)))
        stubs = all(one.kind == "stub" for one in found)
        return finding("gap", key, title)._replace(
            body="\n".join(lines),
            files=tuple(paths),
            next=f"{'Finish it' if stubs else 'Put it back'}, or close this if it was meant",
            branch=file["branch"],
            session=cited.session,
            created=iso(min(times)),
            seen=iso(max(times), precise=True),
            evidence=(cited._replace(quote=found[-1].line),),
        )


def _calls_it_done(reply: str) -> bool:
    is_done = _DONE.search(f" {reply[:600].lower()}")
    return bool(is_done) and not mentions(reply[:6000], *_UNFINISHED)


def _committed(file: ExaminedFile) -> list[Weakening]:
    return [one for found in file["committed"].values() for one in found]


def _sum(earlier: FileDiff, edit: Edit) -> FileDiff:
    """A file's logged edits so far, and one more."""
    path = edit.path
    old = None if edit.removed is None else edit.removed[:_READ]
    new = None if edit.change == "delete" else (edit.added or "")[:_READ]
    if new is None and not old:  # the log does not say what the file held
        if not (holds_tests(path) and is_source(path)):
            return FileDiff(gone=(digest(subject_of(path)),))
        # At the top of the repo, such a name is mostly a scratch script's.
        needs: Condition | None = None if "/" in path else "failure"
        return FileDiff((Weakening(path, "file", path, "", needs, (digest(subject_of(path)),)),))
    if edit.added is None and edit.change != "delete":
        return (
            earlier._replace(tests=(*earlier.tests, digest(path))) if holds_tests(path) else earlier
        )
    diff = examine(path, old, new)
    kept = [one for one in earlier.found if not _is_undone(one, old, new or "")]
    # Changing what the same work wrote takes nothing from the project.
    own = {*earlier.tests, *earlier.assertions} if diff.found else set()
    found = [
        one._replace(needs="failure")
        if one.needs != "done" and not own.isdisjoint((digest(one.test), digest(one.line)))
        else one
        for one in diff.found
        if len(kept) == len(earlier.found) or one.kind != "expected"
    ]
    return FileDiff(
        (*kept, *found),
        (earlier.tests + diff.tests)[-_MOST_NAMES:],
        (earlier.assertions + diff.assertions)[-_MOST_NAMES:],
        (earlier.gone + diff.gone)[-_MOST_NAMES:],
    )


def _is_undone(one: Weakening, old: str | None, new: str) -> bool:
    line = one.line.rstrip("…")
    if one.kind in ("file", "deleted", "assertion"):
        return one.kind == "file" or line in one_line(new)
    return (old is None or line in one_line(old)) and line not in one_line(new)


# Hooks that were left out

_LEFT_OUT = lazy_pattern(r"\b(?:SKIP|LEFTHOOK_EXCLUDE|PREK_SKIP)=[\"']?([\w,.-]++)")


class Bypass(TypedDict):
    """A commit or a push that skipped the repo's hooks."""

    committed: bool
    hooks: list[str]
    """Those that it named and that have not run since. Empty if it skipped them all."""
    how: str
    seen: float
    closed: bool
    citations: list[Evidence]


class Bypasses(Tracker):
    """The log does not say what the hooks run, so any whole test or lint run counts instead.

    A hook that was left out by name needs a pass of that tool, or a commit that runs the hooks.
    """

    def __init__(self, records: dict[str, Bypass], runs: Runs) -> None:
        self._records = records
        self._runs = runs

    def observe(self, seen: Observation) -> None:
        verdict = seen.verdict
        if verdict and verdict.skipped_hooks and verdict.outcome != "failed":
            named = _LEFT_OUT.search(seen.ran.command)
            how = named[0].replace('"', "").replace("'", "") if named else "--no-verify"
            self._records[seen.event.branch or ""] = {
                "hooks": seen.quote(named[1]).split(",") if named else [],
                "how": seen.quote(how),
                "committed": verdict.commits,
                "seen": seen.time,
                "closed": False,
                "citations": [seen.cite("The hooks did not run")],
            }
            keep_best(self._records, _BRANCHES, lambda record: record["seen"])
            return
        for branch, record in self._records.items():
            if record["closed"] or record["seen"] > seen.time:
                continue
            proofs = (each for each in passes_in(seen) if _covers_hooks(each.check, record))
            proof = next(proofs, None)
            ran_again = record["hooks"] and seen.commits and branch == (seen.event.branch or "")
            if proof or ran_again:
                left = [one for one in record["hooks"] if proof and not _runs(proof.check, one)]
                if left:
                    record["hooks"] = left
                else:
                    record.update({"closed": True, "seen": seen.time})
                    record["citations"].append(seen.cite(proof.summary if proof else None))

    def findings(self, known_items: KnownItems) -> list[Item]:
        checks = (run.check for kind in ("lint", "test") for run in self._runs.newest(kind))
        check = next((runnable(each) for each in checks if not is_narrow(each)), None)
        items = []
        for branch, record in self._records.items():
            verb = "Committed" if record["committed"] else "Ran git"
            title, time = f"{verb} without hooks ({record['how']})", record["seen"]
            item = finding("gap", f"bypass:{branch}", title)._replace(
                check=None if record["hooks"] else check,
                branch=branch or None,
                session=record["citations"][0].session,
                created=record["citations"][0].time,
                seen=iso(time, precise=True),
                evidence=tuple(record["citations"]),
            )
            items.append(known_items.aged(closed_at(item, time) if record["closed"] else item))
        return items


def _covers_hooks(check: Check, record: Bypass) -> bool:
    if record["hooks"]:
        return any(_runs(check, hook) for hook in record["hooks"])
    return check.kind in ("test", "lint") and not is_narrow(check)


def _runs(check: Check, hook: str) -> bool:
    return hook in check.command or check.runner == "pre-commit"
