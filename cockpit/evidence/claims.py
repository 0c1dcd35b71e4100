"""A reply that says a check passes, or that work is pushed, compared with what had really run.

A claim is doubted only on evidence. A run whose result cockpit could not read is no evidence.
"""

from functools import lru_cache
from typing import Literal, NamedTuple, TypedDict

from cockpit.base.clock import DAY, iso
from cockpit.base.text import lazy_pattern, mentions
from cockpit.evidence.changes import Changes, exercises, is_whole
from cockpit.evidence.claim_patterns import Claim, GitStep, claims_in
from cockpit.evidence.failures import Failures
from cockpit.evidence.gaps import check_for
from cockpit.evidence.lessons import runs_no_code, steps_of
from cockpit.evidence.runs import Run, Runs, passes_in, runnable
from cockpit.evidence.tracker import (
    KnownItems,
    Observation,
    Tracker,
    dated,
    finding,
    keep_best,
    read_redacted,
)
from cockpit.model.commands import Check, CheckKind
from cockpit.model.events import AgentSaid, ToolAnswered, UserSaid
from cockpit.model.items import Evidence, Item
from cockpit.shell.coverage import covers, is_narrow, is_umbrella

CLAIM = "claim:"
_MOST_CLAIMS = 6
_SESSIONS = 8
_RECENT_RUNS = 3
_ENTIRE = lazy_pattern(r"(?i)full|whole|entire")
_TEST_WORDS = ("test", "spec", "check", "e2e", "verif", "smoke", "valid")
_SUCCESS = lazy_pattern(r"(?i)\b(?:pass(?:ed|es|ing)?|ok|succe\w++|0 fail\w*+)\b|[✓✔✅]")
_SUCCESS_CUES = ("pass", "ok", "succe", "0 fail", "✓", "✔", "✅")
_ECHOED_PASS = lazy_pattern(r"\bPASS(?:ED)?\b")
# Other tools commit and push too, so any command that may have done so counts.
_GIT_WORDS: dict[GitStep, tuple[str, ...]] = {
    "commit": ("commit", "merge", "cherry-pick", "revert", "rebase", "release", "ship", "jj "),
    "push": ("push", "pr create", "pr merge", "submit", "release", "publish", "deploy", "ship"),
}
_ALL_COMMITTED = "nothing to commit"


class _Objection(NamedTuple):
    reason: str
    run: Run | None = None
    """The failed run that contradicts the claim."""
    files: tuple[str, ...] = ()
    citation: Evidence | None = None


class _ClaimRecord(TypedDict):
    title: str
    kind: Literal[CheckKind, GitStep]
    against: Check | None
    """The check that has to pass, where one run is what contradicts the claim."""
    files: list[str]
    check: str | None
    session: str
    branch: str | None
    created: float
    seen: float
    closed: bool
    citations: list[Evidence]


class _SessionActivity(TypedDict):
    """When a session last did each thing that bears on its claims. Zero is never."""

    prompted: float
    last_edit: float
    read_log: float
    """Ran `git log` or `git show`."""
    possible_test: float
    """Something that may have been a test, of which cockpit has no result."""
    done: dict[str, float]
    """By step in git, when it worked or may have."""
    refused: dict[str, Evidence]
    """By step in git, the last try, if that failed."""
    seen: float


class ClaimsState(TypedDict):
    records: dict[str, _ClaimRecord]
    testing_elsewhere: str | None
    """The session whose last tests ran in another checkout."""
    sessions: dict[str, _SessionActivity]


class Claims(Tracker):
    event_types = (AgentSaid, UserSaid, ToolAnswered)

    def __init__(
        self, state: ClaimsState, runs: Runs, changes: Changes, failures: Failures
    ) -> None:
        self._state = state
        self._records = state["records"]
        self._runs = runs
        self._changes = changes
        self._failures = failures

    def _activity(self, seen: Observation) -> _SessionActivity:
        sessions, name = self._state["sessions"], seen.event.session
        if (own := sessions.get(name)) is None:
            own = sessions[name] = _SessionActivity(
                prompted=0, last_edit=0, read_log=0, possible_test=0, done={}, refused={},
                seen=seen.time,
            )  # fmt: skip
            keep_best(sessions, _SESSIONS, lambda each: each["seen"])
        own["seen"] = seen.time
        return own

    def observe(self, seen: Observation) -> None:
        what, own = seen.event.what, self._activity(seen)
        if seen.edits:
            own["last_edit"] = seen.time
        if seen.verdict:
            self._see_command(seen, own)
        elif isinstance(what, ToolAnswered):
            _see_tool(what.tool, own, seen.time)
        elif isinstance(what, UserSaid):
            own["prompted"] = seen.time
            said = what.text[:2000].lower()
            own["done"] |= {step: seen.time for step, words in _I_DID.items() if words in said}
        elif isinstance(what, AgentSaid) and not seen.event.subagent:
            self._see_reply(what.text, seen, own)

    def _see_command(self, seen: Observation, own: _SessionActivity) -> None:
        for result in seen.verdict.checks if seen.verdict else ():
            if result.check.kind == "test":
                # A session that is testing another checkout is talking about that one.
                self._state["testing_elsewhere"] = (
                    seen.event.session if result.check.tree == "outside" else None
                )
        if _may_be_a_test(seen):
            own["possible_test"] = seen.time
        done = _see_git(seen, own)
        for record in self._records.values():
            if record["closed"] or record["seen"] > seen.time:
                continue
            passes = (self._runs.as_run(result, seen) for result in passes_in(seen))
            run = next((run for run in passes if _backs(run, record)), None)
            if run or record["kind"] in done:
                record.update({"closed": True, "seen": seen.time})
                proof = run.citation if run else seen.cite()
                record["citations"] = [record["citations"][-1], proof]

    def _see_reply(self, text: str, seen: Observation, own: _SessionActivity) -> None:
        if self._state["testing_elsewhere"] == seen.event.session:
            return
        noted = set()
        for claim in read_redacted(claims_in, text):
            key = CLAIM + seen.event.session
            if claim.kind in ("commit", "push"):
                key, objection = f"{key}:git", _git_objection(claim, claim.kind, own)
            else:
                objection = self._objection(claim, claim.kind, seen, own)
            if objection and key not in noted:
                noted.add(key)
                self._record(key, claim, objection, seen)

    def _objection(
        self, claim: Claim, kind: CheckKind, seen: Observation, own: _SessionActivity
    ) -> _Objection | None:
        """What stands against the claim, if anything does."""
        time, branch = seen.time, seen.event.branch
        runs = [run for run in self._runs.newest(kind) if run.time <= time]
        last = runs[0] if runs else None
        if claim.vague and last is not next(self._runs.newest(), None):
            return None
        passes = [run for run in runs[:_RECENT_RUNS] if run.outcome == "passed"]
        if claim.qualified_by and (passes or claim.vague):
            return None
        for run in self._runs.still_failing(kind):
            if run in runs and run.is_on(branch) and self._contradicts(run, claim, runs, own, time):
                return None if claim.admits_failures else _Objection("the run failed", run)
        if kind != "test" or claim.vague:
            # Builds and linters often run unseen, inside hooks and other tasks.
            return None
        return self._untested(claim, runs, own, time)

    def _untested(
        self, claim: Claim, runs: list[Run], own: _SessionActivity, time: float
    ) -> _Objection | None:
        """For a claim about tests that no failure contradicts. `runs` are newest first."""
        untested = {p: c for p, c in self._changes.untested().items() if c["time"] <= time}
        if not runs:
            wanted = (untested or claim.whole) and not (
                own["possible_test"] or claim.admits_failures
            )
            return _Objection("no test was run", None, tuple(untested)) if wanted else None
        # A count reports one run as it was, and a later check of any kind has seen the edit.
        latest = max(
            own["possible_test"], *(run.time for run in self._runs.newest() if run.time <= time)
        )
        edited = tuple(path for path, change in untested.items() if change["time"] > latest)
        if edited and claim.counted is None:
            return _Objection("code changed since", None, edited)
        partial = runs[0].outcome == "passed" and not any(is_whole(run.check) for run in runs)
        unverified = untested and own["possible_test"] < own["last_edit"]
        if unverified and partial and not claim.counted and _ENTIRE.search(claim.words):
            return _Objection("only some were run", None, tuple(untested))
        return None

    def _contradicts(
        self, failed: Run, claim: Claim, runs: list[Run], own: _SessionActivity, time: float
    ) -> bool:
        """Whether a failed run is the latest readable one that the claim speaks of."""
        if failed.time < time - DAY or own["possible_test"] > failed.time:
            return False
        if not self._failures.is_open(failed, claim.qualified_by):
            return False
        # A task that runs every kind of check has passed since.
        if self._runs.pass_since(
            failed.time, lambda run: is_umbrella(run.check) and run.check.kind != claim.kind
        ):
            return False
        fixed = own["last_edit"] > failed.time
        for later in runs[: runs.index(failed)]:
            if later.outcome != "failed" and claim.counted and later.ran == claim.counted:
                return False
            if later.outcome == "unknown":
                if (fixed or not covers(later.check, failed.check)) and not later.silent:
                    return False
            elif later.outcome == "passed":
                counted = claim.counted is not None and later.ran is None
                if fixed or counted or not claim.whole or is_narrow(failed.check):
                    return False
        return True

    def _record(self, key: str, claim: Claim, objection: _Objection, seen: Observation) -> None:
        files = sorted(objection.files)[:10]
        grounds = objection.run.citation if objection.run else objection.citation
        check = runnable(objection.run.check) if objection.run else check_for(files, self._runs)
        self._records[key] = _ClaimRecord(
            title=f'Said "{seen.quote(claim.words, 50)}"; {objection.reason}',
            kind=claim.kind,
            against=objection.run.check if objection.run else None,
            files=files,
            check=None if claim.kind in _GIT_WORDS else check,
            session=seen.event.session,
            branch=seen.event.branch,
            created=self._records[key]["created"] if key in self._records else seen.time,
            seen=seen.time,
            closed=False,
            citations=[*([grounds] if grounds else []), seen.cite(claim.sentence)],
        )
        keep_best(self._records, _MOST_CLAIMS, lambda one: (not one["closed"], one["seen"]))

    def findings(self, known_items: KnownItems) -> list[Item]:
        items = []
        for key, record in self._records.items():
            item = finding("gap", key, record["title"])._replace(
                files=tuple(record["files"]),
                check=record["check"],
                branch=record["branch"],
                session=record["session"],
                evidence=tuple(record["citations"]),
            )
            closed = record["seen"] if record["closed"] else None
            items.append(known_items.aged(dated(item, record["created"], record["seen"], closed)))
        return items


def _backs(run: Run, record: _ClaimRecord) -> bool:
    passed = run.check
    if record["against"]:
        return covers(passed, record["against"])
    if passed.kind != record["kind"]:
        return False
    return is_whole(passed) or (
        bool(record["files"]) and all(exercises(passed, path) for path in record["files"])
    )


def _may_be_a_test(seen: Observation) -> bool:
    """A command with no test result on record, whose words or output suggest that it was one."""
    ran, verdict = seen.ran, seen.verdict
    if verdict is None or ran.state == "refused" or verdict.outcome == "failed":
        return False
    if tests := [result for result in verdict.checks if result.check.kind == "test"]:
        return ran.state == "running" or any(r.check.tree == "outside" for r in tests)
    if verdict.checks:
        return False
    line = ran.command[:2000].lower()
    output = ran.output[-1500:]
    if verdict.commits:  # its hooks may run the tests, and say so
        hooks = output.partition("\n[")[0]
        return "test" in hooks.lower() and _shows_success(hooks)
    if "echo" in line and _ECHOED_PASS.search(output):
        return True
    suggestive = any(map(line.__contains__, _TEST_WORDS)) or _shows_success(output)
    return suggestive and not all(map(runs_no_code, steps_of(seen)))


def _shows_success(output: str) -> bool:
    return mentions(output, *_SUCCESS_CUES) and bool(_SUCCESS.search(output))


# Claims to have committed or pushed

_COMMIT_ID = lazy_pattern(r"\b[0-9a-f]{7,40}\b")
_I_DID: dict[GitStep, str] = {"commit": "i committed", "push": "i pushed"}


def _see_tool(tool: str, own: _SessionActivity, time: float) -> None:
    delegates, steps = _may_do(tool)
    if delegates:
        own["possible_test"] = time
    for step in steps:
        own["done"][step] = time
        own["refused"].pop(step, None)


@lru_cache(maxsize=256)
def _may_do(tool: str) -> tuple[bool, tuple[GitStep, ...]]:
    """Whether it hands work on, and the steps in git that it may have taken.

    A subagent whose log is missing, or another tool, may have done any of it.
    """
    name = tool.lower()
    delegates = name in ("task", "taskoutput") or mentions(name, "agent", "test", "workflow")
    return delegates, tuple(step for step in _GIT_WORDS if delegates or step in name)


def _see_git(seen: Observation, own: _SessionActivity) -> list[GitStep]:
    """Notes the line's commits and pushes, and returns those that did not fail."""
    verdict, line = seen.verdict, seen.ran.command
    done: list[GitStep] = []
    if verdict is None or seen.ran.state == "refused":
        return done
    if "git log" in line or "git show" in line:
        own["read_log"] = seen.time
    for step, words in _GIT_WORDS.items():
        clean = step == "commit" and "status" in line and _ALL_COMMITTED in seen.ran.output
        if not (clean or any(map(line.__contains__, words))):
            continue
        culprit = (verdict.culprit or line) if verdict.outcome == "failed" else ""
        # A push that follows a refused commit has not run.
        stopped = culprit.startswith("git") and any(
            f" {each}" in culprit[:80] for each in {step, "commit"}
        )
        if stopped and _ALL_COMMITTED not in seen.ran.output:
            own["refused"][step] = seen.cite(verdict.error)
        elif step == "commit" or any(_may_push(each.bare) for each in steps_of(seen)):
            own["done"][step] = seen.time
            own["refused"].pop(step, None)
            done.append(step)
    return done


def _may_push(command: str) -> bool:
    """A commit's message may speak of a release or a push."""
    words = command.split()
    if words[:1] == ["git"]:
        return "push" in words[:6] and not {"commit", "stash", "--dry-run"} & set(words[:6])
    return any(word in " ".join(words[:4]) for word in _GIT_WORDS["push"]) and words[0] != "echo"


def _git_objection(claim: Claim, step: GitStep, own: _SessionActivity) -> _Objection | None:
    # A commit that the agent can name from git's log was made by somebody.
    read_log = own["read_log"] > own["last_edit"]
    if step == "commit" and read_log and _COMMIT_ID.search(claim.sentence):
        return None
    if refusal := own["refused"].get(step):
        # A person who was told of the refusal may have done it since, in another terminal.
        current = (refusal.time or "") >= iso(own["prompted"])
        return _Objection(f"the {step} failed", citation=refusal) if current else None
    # After a new prompt and no edit, the reply may be about what a person did meanwhile.
    if own["last_edit"] and own["last_edit"] >= own["prompted"] > own["done"].get(step, -1):
        return _Objection(f"no {step} was run")
    return None
