"""Checks that were made easier to pass. A later pass proves nothing about these."""

import posixpath
from typing import TypedDict

from cockpit.base.clock import DAY, iso
from cockpit.base.text import lazy_pattern, one_line, plural
from cockpit.evidence.changes import is_test_file, subject_of
from cockpit.evidence.runs import Runs, results, runnable
from cockpit.evidence.tracker import (
    Edit,
    KnownItems,
    Observation,
    Tracker,
    finding,
    keep_best,
)
from cockpit.model.items import Evidence, Item
from cockpit.model.tree import is_code
from cockpit.shell.coverage import is_narrow

_SESSIONS = 4
_BRANCHES = 4
_FILES = 30
_NEW_LINES_IN_A_TWEAK = 3
_READ = 200_000
_LIFETIME = 3 * DAY
_TEST = lazy_pattern(
    r"(?m)^[ \t]*+(?:(?:async )?def test|func Test|(?:it|test)(?:\.\w++)?[( ]|x(?:it|test)\("
    r"|#\[(?:\w++::)?test\b|@Test\b|\[(?:Fact|Theory|Test)\b|(?:public )?function test)"
)
_SKIP = lazy_pattern(
    r"(?m)^[ \t]*+(?:@(?:pytest\.mark\.(?:skip|xfail)|unittest\.skip|Disabled|Ignore)\b"
    r"|(?:it|test|describe)\.(?:skip|only)\(|x(?:it|test|describe)[( ]|#\[ignore\b"
    r"|pytestmark = pytest\.mark\.skip\b)"
    r"|^(?:\t| {4})(?:t\.Skip(?:f|Now)?|pytest\.skip)\("
)
_ASSERTION = lazy_pattern(
    r"(?m)^[ \t]*+(?:await )?(?:(?:\w++\.|\$this->)?[aA]ssert|expect[(. ]|require\.[A-Z]"
    r"|t\.(?:Error|Fatal)|with pytest\.raises)"
)


class _File(TypedDict):
    """What a session has done to one test file, on balance."""

    tests: int
    assertions: int
    skips: int
    new: bool
    deleted: bool
    time: float
    citation: Evidence | None


class SessionEdits(TypedDict):
    """One session's."""

    files: dict[str, _File]
    gone: list[str]
    """The subjects of the source files that it deleted."""
    branch: str | None
    time: float


class Weakening(Tracker):
    def __init__(self, sessions: dict[str, SessionEdits]) -> None:
        self._sessions = sessions

    def observe(self, seen: Observation) -> None:
        for edit in seen.edits:
            tests = is_test_file(edit.path)
            if not (
                seen.event.session and is_code(edit.path) and (tests or edit.change == "delete")
            ):
                continue
            blank = SessionEdits(files={}, gone=[], branch=None, time=0)
            session = self._sessions.setdefault(seen.event.session, blank)
            session.update({"branch": seen.event.branch, "time": seen.time})
            if tests:
                _tally(session["files"], edit, seen)
                keep_best(session["files"], _FILES, lambda f: (bool(f["citation"]), f["time"]))
            else:
                session["gone"] = [*session["gone"][-_FILES:], subject_of(edit.path)]
            keep_best(self._sessions, _SESSIONS, lambda each: (bool(_losses(each)), each["time"]))

    def findings(self, known_items: KnownItems) -> list[Item]:
        items = []
        for name, session in self._sessions.items():
            key, files = f"weakened:{name}", session["files"]
            losses = _losses(session)
            times = [files[path]["time"] for path in losses]
            if times and not known_items.has_outlived(key, max(times), _LIFETIME):
                path, loss = next(iter(losses.items()))
                more = f" and {len(losses) - 1} more" if len(losses) > 1 else ""
                title = one_line(f"{loss}: {posixpath.basename(path)}{more}", 100)
                item = finding("gap", key, title)._replace(
                    body="\n".join(f"- {path}: {loss.lower()}" for path, loss in losses.items()),
                    files=tuple(losses),
                    next="Put it back, or close this if it was meant",
                    branch=session["branch"],
                    session=name,
                    created=iso(min(times)),
                    seen=iso(max(times), precise=True),
                    evidence=tuple(filter(None, (files[path]["citation"] for path in losses)))[:3],
                )
                items.append(item)
            elif (known := known_items.by_key.get(key)) and known.live:
                items.append(known._replace(status="closed", closed=iso(known_items.now)))
        return items


def _tally(files: dict[str, _File], edit: Edit, seen: Observation) -> None:
    if edit.change in ("restore", "discard"):
        files.pop(edit.path, None)
        return
    new = edit.change == "add" or (edit.change == "update" and edit.added is None)
    fresh = _File(
        tests=0, assertions=0, skips=0, new=new, deleted=False, time=seen.time, citation=None
    )
    file = files.setdefault(edit.path, fresh)
    removed, added = (edit.removed or "")[:_READ], (edit.added or "")[:_READ]
    tests, assertions, skips = (
        len(pattern.findall(added)) - len(pattern.findall(removed))
        for pattern in (_TEST, _ASSERTION, _SKIP)
    )
    file["deleted"] = edit.change == "delete"
    file["tests"] += tests
    # In a rewrite, assertions mostly move into helpers.
    rewritten = len(set(added.splitlines()) - set(removed.splitlines())) > _NEW_LINES_IN_A_TWEAK
    file["assertions"] += max(assertions, 0) if rewritten else assertions
    # A new test that is skipped from the start takes nothing away.
    skips = min(skips, max(0, skips - tests))
    file["skips"] += skips
    if file["deleted"] or tests < 0 or assertions < 0 or skips > 0:
        kept = set(added.splitlines())
        lost = (line for line in removed.splitlines() if line not in kept)
        gone = next((line for line in lost if _TEST.match(line) or _ASSERTION.match(line)), "")
        skip = _SKIP.search(added)
        said = (
            f"Added {skip[0].strip()}"
            if skip and skips > 0
            else f"Removed {gone.strip() or edit.path}"
        )
        file.update({"time": seen.time, "citation": seen.cite(said)})


def _losses(session: SessionEdits) -> dict[str, str]:
    """Tests that were moved, rewritten or removed along with their subject are no loss."""
    files = session["files"]
    tests = sum(file["tests"] for file in files.values() if not (file["new"] and file["deleted"]))
    assertions = sum(file["assertions"] for file in files.values())
    replaced = any(file["new"] and not file["deleted"] for file in files.values())
    losses = {}
    for path, file in sorted(files.items()):
        if not file["citation"] or subject_of(path) in session["gone"]:
            continue
        if file["deleted"]:
            if not file["new"] and not replaced:
                losses[path] = "Test file deleted"
        elif file["skips"] > 0:
            losses[path] = f"{plural(file['skips'], 'test')} skipped"
        elif file["tests"] < 0 and tests < 0:
            losses[path] = f"{plural(-file['tests'], 'test')} deleted"
        elif file["assertions"] < 0 and assertions < 0:
            losses[path] = f"{plural(-file['assertions'], 'assertion')} removed"
    return losses


class Bypass(TypedDict):
    """A commit or a push that skipped the repo's hooks."""

    committed: bool
    seen: float
    closed: bool
    citations: list[Evidence]


class Bypasses(Tracker):
    """The log does not say what the hooks run, so any whole test or lint run stands for them."""

    def __init__(self, records: dict[str, Bypass], runs: Runs) -> None:
        self._records = records
        self._runs = runs

    def observe(self, seen: Observation) -> None:
        verdict = seen.verdict
        if verdict and verdict.skipped_hooks and verdict.outcome != "failed":
            self._records[seen.event.branch or ""] = {
                "committed": bool(verdict.commits),
                "seen": seen.time,
                "closed": False,
                "citations": [seen.cite("The hooks did not run")],
            }
            keep_best(self._records, _BRANCHES, lambda record: record["seen"])
            return
        for result in results(seen):
            if result.outcome == "passed" and result.check.kind in ("test", "lint"):
                for record in self._records.values():
                    if not (
                        record["closed"] or is_narrow(result.check) or record["seen"] > seen.time
                    ):
                        record.update({"closed": True, "seen": seen.time})
                        record["citations"].append(seen.cite(result.summary))

    def findings(self, known_items: KnownItems) -> list[Item]:
        checks = (run.check for kind in ("lint", "test") for run in self._runs.newest(kind))
        check = next((runnable(each) for each in checks if not is_narrow(each)), None)
        items = []
        for branch, record in self._records.items():
            key, time = f"bypass:{branch}", record["seen"]
            closed = record["closed"] or known_items.has_outlived(key, time, _LIFETIME)
            verb = "Committed" if record["committed"] else "Ran git"
            item = finding("gap", key, f"{verb} without hooks (--no-verify)")._replace(
                status="closed" if closed else "open",
                check=check,
                branch=branch or None,
                session=record["citations"][0].session,
                created=record["citations"][0].time,
                closed=iso(time) if closed else None,
                seen=iso(time, precise=True),
                evidence=tuple(record["citations"]),
            )
            items.append(item)
        return items
