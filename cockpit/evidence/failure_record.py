"""What is remembered of one failure, and how it reads as an item."""

from typing import TypedDict

from cockpit.base.clock import iso
from cockpit.base.patterns import lazy_pattern
from cockpit.base.text import digest, one_line
from cockpit.evidence import causes, lessons
from cockpit.evidence.observation import Citation, Observation, evidence
from cockpit.evidence.runs import SavedCheck, freeze, results, thaw, whole_command
from cockpit.evidence.suggestions import common_folder
from cockpit.evidence.tracker import finding
from cockpit.model.commands import Check, CheckResult, Verdict
from cockpit.model.items import LESSON, REGRESSION, Item

_NAMES = 12
_ENQUIRIES = ("gh", "glab", "curl", "wget", "jq", "kill", "pkill", "lsof", "open", "sleep", "rm")
_CONFLICT = lazy_pattern(r"CONFLICT|[Mm]erge conflict|could not apply")
_FROM_CODE = lazy_pattern(r"(?i:module)|find package|\b(?!ERR_)[A-Z]++_[A-Z]")
_REFUSED = lazy_pattern(r"(?i)permission denied|not permitted|read-only file system")
_IDLE_GIT = lazy_pattern(r"nothing (?:added )?to commit|no changes added|index\.lock|no upstream")


class Failure(TypedDict):
    key: str
    title: str
    cause: str
    names: list[str]
    """Digests of the failing tests' names."""
    checks: list[SavedCheck]
    """A pass that covers any of these closes it."""
    aim: list[str]
    """For a command that is no check, the words by which another try is known."""
    spelled: str
    environment: bool
    started: bool
    call: str
    command: str
    error: str | None
    files: list[str]
    attempts: int
    regression: bool
    edited: bool
    """Whether code has changed since it last failed."""
    doubt: str | None
    """What has happened since then that may have fixed it, without proving so."""
    commands_since: int
    prepared: list[str]
    """What has been installed, built or started since then."""
    workaround: str | None
    branch: str | None
    created: float
    seen: float
    closed: float | None
    citations: list[Citation]


def sightings(verdict: Verdict, seen: Observation) -> list[tuple[Failure, CheckResult | None]]:
    """The failures that a command shows, each with its check if it has one. Noise is left out."""
    failed = [result for result in results(seen) if result.outcome == "failed"]
    if failed:
        return [(_of_check(result, verdict, seen), result) for result in failed]
    elsewhere = any(r.check.tree != "working" and r.outcome != "passed" for r in verdict.checks)
    if verdict.trouble in (None, "probe", "slip") or elsewhere or not verdict.error:
        return []
    step = lessons.culprit_of(seen)
    if step is None or not step.aim or not step.in_repo or _is_passing_trouble(step, verdict):
        return []
    error = seen.quote(verdict.error, 200)
    record = _sighting(
        verdict, seen, error, causes.command_title([w for w in step.aim if w.strip(".")], error)
    )
    record.update({"aim": step.aim, "spelled": step.spelled})
    if verdict.trouble != "environment":
        record["cause"] = digest(record["cause"], *step.aim[:2])
    record["key"] = f"failure:{record['cause']}"
    return [(record, None)]


def _is_passing_trouble(step: lessons.Step, verdict: Verdict) -> bool:
    """A question that a service turned down, or git with nothing to do."""
    if verdict.trouble == "environment":
        return "index.lock" in (verdict.error or "")
    if step.aim[0] == "git":
        lands = step.aim[-1] in ("commit", "push") and not _IDLE_GIT.search(verdict.error or "")
        return not (lands or is_conflict(verdict.error))
    return step.aim[0] in _ENQUIRIES or "--help" in step.bare


def is_conflict(error: str | None) -> bool:
    return bool(error and _CONFLICT.search(error))


def got_started(result: CheckResult, verdict: Verdict) -> bool:
    """Whether the runner got as far as the code, whatever stopped it there."""
    loads = _FROM_CODE.search(result.error or "") and not verdict.missing_program
    # A compiler that may not write its cache still names the line that it had reached.
    refused = _REFUSED.search(result.error or "") and not causes.test_names(result)
    return verdict.trouble != "environment" or bool((result.failing and not refused) or loads)


def _of_check(result: CheckResult, verdict: Verdict, seen: Observation) -> Failure:
    said = result.error or verdict.error or result.summary
    error = seen.quote(said, 200) if said else None
    names = sorted(seen.quote(name) for name in causes.test_names(result))
    started = got_started(result, verdict)
    if started:
        title = causes.check_title(result, names, error)
    else:
        title = causes.command_title(_program(result.check), error or "")
    record = _sighting(verdict, seen, error, title)
    if not causes.is_telling(error):
        check = result.check
        record["cause"] = digest(check.runner, check.folder, *check.packages, *check.targets)
    record.update(
        {
            "key": f"failure:{digest(names[0]) if names else record['cause']}",
            "names": [digest(name) for name in names[:_NAMES]],
            "checks": [freeze(result.check)],
            "started": started,
            "files": [seen.quote(path) for path in causes.files_named(result)],
        }
    )
    return record


def _program(check: Check) -> list[str]:
    if not check.runner.startswith("task:"):
        return check.runner.split()
    return [" ".join(lessons.launcher(check)[-4:]).rpartition("&& ")[2]]


def _sighting(verdict: Verdict, seen: Observation, error: str | None, title: str) -> Failure:
    return Failure(
        key="", title=seen.quote(title, 100), cause=digest(causes.signature(error)), names=[],
        checks=[], aim=[], spelled="", environment=verdict.trouble == "environment",
        started=False, call=digest(seen.event.session, seen.ran.call), command=seen.command or "",
        error=error, files=[], attempts=1, regression=False, edited=False, doubt=None,
        commands_since=0, prepared=[], workaround=None, branch=seen.event.branch,
        created=seen.time, seen=seen.time, closed=None, citations=[seen.cite(error)],
    )  # fmt: skip


def checks_of(record: Failure) -> list[Check]:
    return [thaw(saved) for saved in record["checks"]]


def as_item(record: Failure) -> Item:
    check = next(reversed(checks_of(record)), None)
    closed = record["closed"]
    doubt = record["doubt"] if closed is None else None
    title = f"{one_line(record['title'], 70)} ({doubt})" if doubt else record["title"]
    return finding("failure", record["key"], title)._replace(
        body="Code has changed since, but no run that covers this is known to pass."
        if doubt
        else "",
        status="open" if closed is None else "closed",
        files=tuple(record["files"]),
        check=whole_command(check) if check else None,
        command=record["command"],
        error=record["error"],
        area=common_folder(record["files"]) or (check and check.folder) or None,
        attempts=record["attempts"],
        workaround=record["workaround"],
        tags=(REGRESSION,) * record["regression"] + (LESSON,) * bool(record["workaround"]),
        branch=record["branch"],
        session=record["citations"][-1][0],
        created=iso(record["created"]),
        closed=None if closed is None else iso(closed),
        seen=iso(record["seen"], precise=True),
        evidence=evidence(record["citations"]),
    )
