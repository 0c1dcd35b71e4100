"""Results from CI that the agent fetched. Each counts for the commit that it tested."""

import json
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

from cockpit.base.text import digest, inert, lazy_pattern
from cockpit.evidence.lessons import steps_of
from cockpit.evidence.runs import Run, Runs
from cockpit.evidence.tracker import KnownItems, Observation, Tracker, dated, finding, keep_best
from cockpit.model.commands import Check, CheckKind, Outcome, Verdict
from cockpit.model.items import Evidence, Item

_MOST_COMMITS = 12
_MOST_JOBS = 12
_FETCH = lazy_pattern(r"gh (?:pr (?:checks|view)|run (?:view|watch|list))(?: (?P<of>[^ -]\S*+))?")
_COMMIT_LINE = lazy_pattern(r"(?m)^\[(?P<branch>\S++) (?:\(\S++\) )?(?P<commit>[0-9a-f]{7,40})\]")
_PUSHED = lazy_pattern(r"(?m)^[ +]++[0-9a-f]{7,40}\.{2,3}(?P<commit>[0-9a-f]{7,40}) ")
_PULL_REQUEST = lazy_pattern(r"/pull/(\d++)")
_TABLE_ROW = lazy_pattern(r"(?m)^(?P<job>[^\t\n]{1,100})\t(?P<state>pass|fail|pending)\t")
_JOB_ROW = lazy_pattern(r"(?m)^(?P<state>[✓X*]) (?P<job>.{1,100}?)(?: in [\dhms]++)? \(ID \d++\)")
_RUN_HEADING = lazy_pattern(r"(?m)^[✓X*-] (?P<branch>\S++) .*· \d++$")
_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("pass", "success", "✓"), "passed"),
    **dict.fromkeys(("fail", "failure", "timed_out", "x"), "failed"),
}
_KINDS: dict[CheckKind, tuple[str, ...]] = {
    "types": ("type", "mypy", "tsc"),
    "lint": ("lint", "clippy", "ruff"),
    "test": ("test", "spec"),
    "build": ("build", "compile"),
}


class _LocalCommit(NamedTuple):
    id: str
    branch: str | None
    time: float
    pushed: float = 0.0


class _Job(NamedTuple):
    name: str
    outcome: Outcome
    commit: str | None = None
    branch: str | None = None


class _FailedJob(TypedDict):
    job: str
    commit: str | None
    made: float
    """When that commit was made, so that a result for an older one changes nothing."""
    branch: str | None
    created: float
    seen: float
    closed: bool
    citations: list[Evidence]


class CiState(TypedDict):
    commits: list[_LocalCommit]
    """Those that the logs show being made, oldest first."""
    pull_requests: dict[str, str]
    """The branch of each, by number."""
    runs: dict[str, str]
    """The commit of each workflow run, by id."""
    failed: dict[str, _FailedJob]


class Ci(Tracker):
    def __init__(self, state: CiState, runs: Runs) -> None:
        self._state = state
        self._runs = runs

    def observe(self, seen: Observation) -> None:
        if seen.verdict is None or seen.ran.state != "finished":
            return
        line = seen.ran.command
        if seen.verdict.commits or "push" in line or "gh pr create" in line:
            self._see_git(seen, seen.verdict)
        if "gh " in line and _FETCH.search(line):
            fetches = [m for step in steps_of(seen) if (m := _FETCH.match(step.bare))]
            subjects = {match["of"] for match in fetches}
            # With several in one output, a row cannot be tied to its commit.
            if len(subjects) == 1:
                self._see_results(seen, subjects.pop())

    def _see_git(self, seen: Observation, verdict: Verdict) -> None:
        line, output = seen.ran.command, seen.ran.output[-20_000:]
        commits, branch = self._state["commits"], seen.event.branch
        made = list(_COMMIT_LINE.finditer(output)) if verdict.commits else []
        commits += [_LocalCommit(m["commit"][:7], seen.quote(m["branch"]), seen.time) for m in made]
        if seen.commits and not made:
            commits.append(_LocalCommit("", branch, seen.time))
        del commits[:-_MOST_COMMITS]
        pushed = ("git push" in line or "gh pr create" in line) and "--dry-run" not in line
        if commits and pushed and verdict.outcome != "failed":
            named = _PUSHED.search(output)
            last = commits[-1]._replace(pushed=seen.time)
            commits[-1] = last._replace(id=named["commit"][:7]) if named else last
            if "gh pr create" in line and (number := _PULL_REQUEST.search(output)):
                _remember(self._state["pull_requests"], number[1], last.branch or "")

    def _see_results(self, seen: Observation, subject: str | None) -> None:
        output = inert(seen.ran.output[-40_000:])
        by_commit: dict[_LocalCommit, dict[str, Outcome]] = {}
        for job in self._jobs(output, subject):
            if commit := self._tested(job, subject, seen):
                by_commit.setdefault(commit, {})[seen.quote(job.name, 60)] = job.outcome
        for commit, outcomes in sorted(by_commit.items(), key=lambda pair: pair[0].time):
            for name, outcome in outcomes.items():
                self._see_job(name, outcome, commit, seen)
            # A filter may have dropped the rows that failed.
            if commit.pushed and "grep" not in seen.ran.command:
                self._keep_passes(commit, outcomes, seen)
        keep_best(self._state["failed"], _MOST_JOBS, lambda r: (not r["closed"], r["seen"]))

    def _jobs(self, output: str, subject: str | None) -> Iterator[_Job]:
        """Oldest first: `--watch` prints the table again as it changes."""
        if output.lstrip().startswith(("{", "[")):
            try:
                yield from self._jobs_in_json(json.loads(output), _Job("", "unknown"))
            except (ValueError, RecursionError):
                return
        heading = _RUN_HEADING.search(output)
        commit = self._state["runs"].get(subject or "")
        for row in (*_TABLE_ROW.finditer(output), *_JOB_ROW.finditer(output)):
            outcome = _OUTCOMES.get(row["state"].lower(), "unknown")
            yield _Job(row["job"], outcome, commit, heading["branch"] if heading else None)

    def _jobs_in_json(self, value: object, outer: _Job) -> Iterator[_Job]:
        if isinstance(value, list):
            for each in reversed(value):
                yield from self._jobs_in_json(each, outer)
        if not isinstance(value, dict):
            return

        def text(*keys: str) -> str | None:
            return next((v for key in keys if isinstance(v := value.get(key), str) and v), None)

        state = (text("conclusion", "bucket", "state") or "").lower()
        job = _Job(
            text("name", "workflowName", "context") or "CI",
            _OUTCOMES.get(state, "unknown"),
            (text("headSha", "headRefOid") or outer.commit or "")[:7] or None,
            text("headBranch", "headRefName") or outer.branch,
        )
        if job.commit and isinstance(number := value.get("databaseId"), int):
            _remember(self._state["runs"], str(number), job.commit)
        if inner := value.get("jobs") or value.get("statusCheckRollup"):
            yield from self._jobs_in_json(inner, job)
        elif state not in ("skipped", "skipping", "neutral"):
            yield job

    def _tested(self, job: _Job, subject: str | None, seen: Observation) -> _LocalCommit | None:
        """The commit that a result names, or else the last one pushed to the branch it is for."""
        commits, requests = self._state["commits"], self._state["pull_requests"]
        if job.commit:
            return next((c._replace(pushed=c.time) for c in commits if c.id == job.commit), None)
        here = seen.event.branch or (commits[-1].branch if commits else None)
        branch = job.branch or requests.get(subject or "") or (None if subject else here)
        certain = branch is not None or not subject
        if not certain and subject != here and here in requests.values():
            return None
        if "gh run list" in seen.ran.command:
            return None
        pushed = [c for c in commits if c.pushed and c.branch in (branch or here, None)]
        if pushed:
            return pushed[-1]
        return _LocalCommit("", here, 0.0) if certain and branch == here else None

    def _see_job(
        self, name: str, outcome: Outcome, commit: _LocalCommit, seen: Observation
    ) -> None:
        key = f"ci:{digest(commit.branch or '', name)}"
        old = self._state["failed"].get(key)
        if outcome == "unknown" or (old and old["made"] > commit.time):
            return
        citation = seen.cite(f"{name} {outcome} in CI")
        if outcome == "failed":
            self._state["failed"][key] = _FailedJob(
                job=name, commit=commit.id or None, made=commit.time, branch=commit.branch,
                created=old["created"] if old else seen.time, seen=seen.time, closed=False,
                citations=[citation],
            )  # fmt: skip
        elif old and not old["closed"]:
            old.update({"closed": True, "seen": seen.time, "made": commit.time})
            old["citations"].append(citation)

    def _keep_passes(
        self, commit: _LocalCommit, outcomes: dict[str, Outcome], seen: Observation
    ) -> None:
        """Keeps a run for each kind of check whose jobs have all passed."""
        by_kind: dict[CheckKind, set[Outcome]] = {}
        for name, outcome in outcomes.items():
            kinds = (k for k, words in _KINDS.items() if any(w in name.lower() for w in words))
            if kind := next(kinds, None):
                by_kind.setdefault(kind, set()).add(outcome)
        for kind, found in by_kind.items():
            if found == {"passed"}:
                check = Check(kind, f"task:{kind}", "", "")
                citation = seen.cite(f"Passed in CI at {commit.id or 'the pushed commit'}")
                run = Run(check, "passed", commit.time, commit.time, commit.branch, citation)
                self._runs.keep(run._replace(commit=commit.id or "HEAD"))

    def findings(self, known_items: KnownItems) -> list[Item]:
        items = []
        for key, record in self._state["failed"].items():
            where = f" at {record['commit']}" if record["commit"] else ""
            cited = record["citations"][0]
            item = finding("failure", key, f"CI fails{where}: {record['job']}")._replace(
                body="It closes when a later result for this job is fetched, and is a pass.",
                command=cited.command,
                error=cited.quote,
                attempts=1,
                branch=record["branch"],
                session=cited.session,
                evidence=tuple(record["citations"]),
            )
            closed = record["seen"] if record["closed"] else None
            items.append(known_items.aged(dated(item, record["created"], record["seen"], closed)))
        return items


def _remember(names: dict[str, str], key: str, value: str) -> None:
    """Ids only grow, so the lowest are the oldest."""
    names[key] = value
    for old in sorted(names, key=lambda name: (len(name), name))[:-20]:
        del names[old]
