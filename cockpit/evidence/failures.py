"""One item for each cause of failure, from the run that shows it to its fix or workaround.

`Failures.observe` first checks each open failure against the new edit or command (`_follow`), then
records the failures that the command shows (`_sightings`). One with the same cause continues its
record. A pass that covers the failed check closes it (`_recovery`). If a change of set-up got it
past, and not an edit, that is kept as its workaround, and the item becomes a lesson.
"""

import posixpath
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypedDict

from cockpit.base.clock import DAY, HOUR, iso
from cockpit.base.text import digest, lazy_pattern, one_line
from cockpit.evidence import lessons
from cockpit.evidence.changes import Changes
from cockpit.evidence.gaps import common_folder
from cockpit.evidence.runs import Runs, redacted, results, whole_command
from cockpit.evidence.tracker import (
    FOLDERS,
    STALE_AFTER,
    KnownItems,
    Observation,
    Tracker,
    error_signature,
    finding,
    keep_best,
    last_seen,
)
from cockpit.model.commands import Check, CheckResult, Verdict
from cockpit.model.items import LESSON, REGRESSION, Evidence, Item
from cockpit.model.tree import is_code
from cockpit.shell.coverage import covers, is_narrow, is_umbrella

_OPEN = 12
_FIXED = 20
_FIXED_LONG_AGO = 5
_LESSONS = 12
_PATIENCE = 15
"""Commands after a failure that may still be about it."""
_CUTS_SHORT = lazy_pattern(r" (?:-[a-z]{0,3}x[a-z]{0,3}|--maxfail|--bail|--?fail-?fast)\b|\|")

_Doubt = Literal["rerun's result unknown", "passed with other options", "a narrower run passed"]


class Failure(TypedDict):
    key: str
    title: str
    cause: str
    names: list[str]
    """Digests of the failing tests' names."""
    checks: list[Check]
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
    doubt: _Doubt | None
    """What has happened since then that may have fixed it, without proving so."""
    commands_since: int
    prepared: list[str]
    """What has been installed, built or started since then."""
    workaround: str | None
    branch: str | None
    created: float
    seen: float
    closed: float | None
    citations: list[Evidence]


class Failures(Tracker):
    def __init__(self, records: dict[str, Failure], runs: Runs, changes: Changes) -> None:
        self.records = records
        self._runs = runs
        self._changes = changes

    def _open(self) -> list[Failure]:
        return [record for record in self.records.values() if record["closed"] is None]

    def observe(self, seen: Observation) -> None:
        verdict = seen.verdict
        if verdict is None and not seen.edits:
            return
        for record in self._open():
            if record["seen"] > seen.time:
                continue
            if _is_back_to_green(record, seen, self._runs, self._changes):
                _close(record, seen.time, seen.cite("The edit that broke it was undone"))
            else:
                _follow(record, seen)
        if verdict:
            for sighting, result in _sightings(verdict, seen):
                self._failed(sighting, result, seen)
            self._trim(seen.time)

    def _failed(self, new: Failure, result: CheckResult | None, seen: Observation) -> None:
        old = self._same_cause(new)
        if result and new["started"]:
            old = self._gives_way(old, new, result, seen)
        if old is None:
            old = self.records.setdefault(new["key"], new)
        if old is not new:
            if seen.time < max(old["seen"], old["closed"] or 0):
                return
            _continue(old, new)
        # A late log can bring a failure whose fix is already known.
        run = self._runs.pass_over(result.check, seen.time) if result else None
        if run:
            _close(old, run.time, run.citation)

    def _same_cause(self, new: Failure) -> Failure | None:
        newest = sorted(self.records.values(), key=lambda r: (r["closed"] is not None, -r["seen"]))
        for record in newest:
            if record["names"] and new["names"]:
                if set(record["names"]) & set(new["names"]):
                    return record
            elif record["cause"] == new["cause"] or _is_retry(record, new):
                return record
        return None

    def _gives_way(
        self, same: Failure | None, new: Failure, result: CheckResult, seen: Observation
    ) -> Failure | None:
        """Closes what a complete run shows to be fixed, and returns the item that it carries on."""
        cut_short = _CUTS_SHORT.search(seen.ran.command) or len(result.failing) > len(new["names"])
        complete = result.summary and not cut_short
        for record in self._open():
            if record is same or not record["started"] or record["seen"] > seen.time:
                continue
            checks = [check for check in record["checks"] if check.kind == result.check.kind]
            rerun = any(covers(result.check, check) for check in checks)
            within = any(covers(check, result.check) for check in checks)
            named = record["names"] and new["names"]
            if rerun and named and complete and not set(record["names"]) & set(new["names"]):
                _close(record, seen.time, seen.cite("Other tests fail now, but not this"))
            elif (same is None or same["closed"]) and (rerun or (within and not named)):
                same = record
        return same

    def _trim(self, now: float) -> None:
        def fixed(record: Failure) -> bool:
            return record["closed"] is not None and not record["workaround"]

        def latest(record: Failure) -> float:
            return record["seen"]

        keep_best(self.records, _OPEN, latest, lambda r: r["closed"] is None)
        keep_best(self.records, _LESSONS, latest, lambda r: r["closed"] and r["workaround"])
        keep_best(self.records, _FIXED, latest, fixed)
        keep_best(
            self.records, _FIXED_LONG_AGO, latest, lambda r: fixed(r) and r["seen"] < now - DAY
        )

    def learn_from(self, other: "Failures") -> None:
        for key, lesson in other.records.items():
            if lesson["workaround"]:
                own = self.records.setdefault(key, {**lesson, "closed": lesson["seen"]})
                own["workaround"] = own["workaround"] or lesson["workaround"]
        self._trim(0)

    def unchanged(self, since: float, most_commands: int) -> set[str]:
        """Keys of the open failures that a rerun would only repeat."""
        return {
            record["key"]
            for record in self._open()
            if not (record["edited"] or record["prepared"])
            and record["commands_since"] <= most_commands
            and record["seen"] >= since
        }

    def findings(self, known_items: KnownItems) -> list[Item]:
        items = []
        for key, record in self.records.items():
            item = _as_item(record)
            known = known_items.by_key.get(key)
            if known and known.workaround and not item.workaround:
                item = item._replace(workaround=known.workaround, tags=known.tags)
            if known and item.live and not item.tags and _came_back(known, record):
                item = item._replace(tags=(REGRESSION,))
            lifetime = 12 * HOUR if _is_one_off(record) else STALE_AFTER
            if item.live and known_items.has_outlived(key, record["seen"], lifetime):
                item = item._replace(status="closed", closed=iso(record["seen"] + lifetime))
            items.append(item)
        return items


def _is_retry(old: Failure, new: Failure) -> bool:
    return bool(new["aim"]) and (old["aim"], old["environment"]) == (new["aim"], new["environment"])


def _came_back(known: Item, record: Failure) -> bool:
    """The store remembers a fixed failure for longer than the ledger does."""
    return REGRESSION in known.tags or (not known.live and last_seen(known) < record["created"])


def _follow(record: Failure, seen: Observation) -> None:
    """Notes what an edit or a command means for an open failure."""
    verdict = seen.verdict
    if any(is_code(edit.path) for edit in seen.edits) or (
        verdict and lessons.may_have_edited(seen)
    ):
        record["edited"] = True
    if _was_scratch(record, seen):
        _close(record, seen.time, seen.cite("The file that failed was thrown away"))
    if verdict is None or record["closed"] or seen.ran.state != "finished":
        return
    record["commands_since"] += 1
    if verdict.outcome != "failed" and record["commands_since"] <= _PATIENCE:
        retried = {check.command for check in record["checks"]} | {record["spelled"]}
        steps = [step for step in lessons.preparations(seen) if step not in retried]
        record["prepared"] = list(dict.fromkeys(record["prepared"] + steps))[-2:]
    if found := _recovery(record, verdict, seen):
        record["workaround"] = found.workaround or record["workaround"]
        _close(record, seen.time, seen.cite(found.proof))
    elif _is_one_off(record) and record["commands_since"] > _PATIENCE * record["attempts"]:
        _close(record, seen.time, seen.cite("The work moved on without it"))
    if record["edited"]:
        record["doubt"] = _doubt(record, seen) or record["doubt"]


def _is_one_off(record: Failure) -> bool:
    """No check, or a linter that is not installed: seldom run again, so no pass would clear it."""
    return not (record["started"] or any(check.kind == "test" for check in record["checks"]))


def _close(record: Failure, time: float, citation: Evidence) -> None:
    record.update({"closed": time, "seen": time, "prepared": [], "aim": []})
    record["citations"] = [record["citations"][-1], citation]


def _continue(old: Failure, new: Failure) -> None:
    """Folds another sighting into an item, which keeps the widest check that showed it."""
    returned = old["closed"] is not None
    checks = [] if returned else old["checks"]
    for check in new["checks"]:
        if not any(covers(other, check) and not covers(check, other) for other in checks):
            checks = [*(other for other in checks if not covers(check, other)), check]
    checks = [check for check in checks if not is_narrow(check)] or checks
    same_fault = old["started"] and not old["workaround"] and _is_specific(new)
    merged: Failure = {
        **new,
        "key": old["key"],
        "created": old["created"],
        "attempts": old["attempts"] + (old["call"] != new["call"]),
        "regression": old["regression"] or (returned and same_fault),
        "workaround": old["workaround"],
        "checks": checks[-3:],
        "citations": [*old["citations"][-2:], *new["citations"]],
    }
    if not returned and _says_less(new, old):
        merged.update({"title": old["title"], "error": old["error"], "cause": old["cause"]})
        merged.update({"names": old["names"], "files": old["files"], "command": old["command"]})
        merged["environment"] = old["environment"]
    old.update(merged)


def _says_less(new: Failure, old: Failure) -> bool:
    """Output that was thrown away, or a filtered second look at code that has not changed."""
    second_look = "|" in new["command"] and not (old["edited"] or old["prepared"])
    return not new["names"] and _is_specific(old) and (second_look or not _is_specific(new))


def _is_specific(record: Failure) -> bool:
    return bool(record["names"]) or _is_telling(record["error"])


def _as_item(record: Failure) -> Item:
    check = next(reversed(record["checks"]), None)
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
        session=record["citations"][-1].session,
        created=iso(record["created"]),
        closed=None if closed is None else iso(closed),
        seen=iso(record["seen"], precise=True),
        evidence=tuple(record["citations"]),
    )


# Which failures a command shows

_NAMES = 12
_ENQUIRIES = ("gh", "glab", "curl", "wget", "jq", "kill", "pkill", "lsof", "open", "sleep", "rm")
_CONFLICT = lazy_pattern(r"CONFLICT|[Mm]erge conflict|could not apply")
_FROM_CODE = lazy_pattern(r"(?i:module)|find package|\b(?!ERR_)[A-Z]++_[A-Z]")
_REFUSED = lazy_pattern(r"(?i)permission denied|not permitted|read-only file system")
_IDLE_GIT = lazy_pattern(r"nothing (?:added )?to commit|no changes added|index\.lock|no upstream")


def _sightings(verdict: Verdict, seen: Observation) -> list[tuple[Failure, CheckResult | None]]:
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
        verdict, seen, error, _command_title([w for w in step.aim if w.strip(".")], error)
    )
    record.update({"aim": step.aim, "spelled": step.spelled})
    if verdict.trouble != "environment":
        record["cause"] = digest(record["cause"], *step.aim[:2])
    record["key"] = f"failure:{record['cause']}"
    return [(record, None)]


def _is_passing_trouble(step: lessons.RecoveryStep, verdict: Verdict) -> bool:
    """A question that a service turned down, or git with nothing to do."""
    if verdict.trouble == "environment":
        return "index.lock" in (verdict.error or "")
    if step.aim[0] == "git":
        lands = step.aim[-1] in ("commit", "push") and not _IDLE_GIT.search(verdict.error or "")
        return not (lands or _is_conflict(verdict.error))
    return step.aim[0] in _ENQUIRIES or "--help" in step.bare


def _is_conflict(error: str | None) -> bool:
    return bool(error and _CONFLICT.search(error))


def _got_started(result: CheckResult, verdict: Verdict) -> bool:
    """Whether the runner got as far as the code, whatever stopped it there."""
    loads = _FROM_CODE.search(result.error or "") and not verdict.missing_program
    # A compiler that may not write its cache still names the line that it had reached.
    refused = _REFUSED.search(result.error or "") and not _test_names(result)
    return verdict.trouble != "environment" or bool((result.failing and not refused) or loads)


def _of_check(result: CheckResult, verdict: Verdict, seen: Observation) -> Failure:
    said = result.error or verdict.error or result.summary
    error = seen.quote(said, 200) if said else None
    names = sorted(seen.quote(name) for name in _test_names(result))
    started = _got_started(result, verdict)
    if started:
        title = _check_title(result, names, error)
    else:
        title = _command_title(_program(result.check), error or "")
    record = _sighting(verdict, seen, error, title)
    if not _is_telling(error):
        check = result.check
        record["cause"] = digest(check.runner, check.folder, *check.packages, *check.targets)
    record.update(
        {
            "key": f"failure:{digest(names[0]) if names else record['cause']}",
            "names": [digest(name) for name in names[:_NAMES]],
            "checks": [redacted(result.check)],
            "started": started,
            "files": [seen.quote(path) for path in _files_named(result)],
        }
    )
    return record


def _program(check: Check) -> list[str]:
    if not check.runner.startswith("task:"):
        return check.runner.split()
    return [" ".join(lessons.launcher(check)[-4:]).rpartition("&& ")[2]]


def _sighting(verdict: Verdict, seen: Observation, error: str | None, title: str) -> Failure:
    return Failure(
        key="", title=seen.quote(title, 100), cause=digest(error_signature(error)), names=[],
        checks=[], aim=[], spelled="", environment=verdict.trouble == "environment",
        started=False, call=digest(seen.event.session, seen.ran.call), command=seen.command or "",
        error=error, files=[], attempts=1, regression=False, edited=False, doubt=None,
        commands_since=0, prepared=[], workaround=None, branch=seen.event.branch,
        created=seen.time, seen=seen.time, closed=None, citations=[seen.cite(error)],
    )  # fmt: skip


# Whether a later command got past a failure, and how

_ENDS_A_MERGE = lazy_pattern(r"git (?:commit|push|\w++ --(?:continue|abort|skip))\b")


class _Recovery(NamedTuple):
    proof: str | None
    workaround: str | None = None


def _recovery(record: Failure, verdict: Verdict, seen: Observation) -> _Recovery | None:
    if not record["checks"]:
        return _of_command(record, verdict, seen)
    for result in results(seen):
        for check in record["checks"]:
            if _gets_past(record, check, result, verdict):
                return _Recovery(result.summary, _means(record, check, result.check, seen))
    return None


def _doubt(record: Failure, seen: Observation) -> _Doubt | None:
    """A run that suggests the failure is fixed, without proving so."""
    for result in results(seen):
        for check in record["checks"]:
            if result.outcome == "unknown" and covers(result.check, check):
                return "rerun's result unknown"
            if result.outcome == "passed" and covers(result.check, check._replace(extras=())):
                return "passed with other options"
            if result.outcome == "passed" and covers(check, result.check):
                return "a narrower run passed"
    return None


def _is_back_to_green(record: Failure, seen: Observation, runs: Runs, changes: Changes) -> bool:
    """Whether this edit makes the code what last passed, as after breaking a test on purpose."""
    if record["edited"] or not seen.edits:
        return False
    run = runs.pass_since(0, lambda run: run.check.kind == "test")
    if not run or not any(covers(run.check, check) for check in record["checks"]):
        return False
    since = {path: change for path, change in changes.files.items() if change["time"] > run.started}
    undone = all(change.get("undone") for change in since.values())
    return undone and any(edit.path in since for edit in seen.edits)


def _was_scratch(record: Failure, seen: Observation) -> bool:
    discarded = {edit.path for edit in seen.edits if edit.change == "discard"}
    checks = record["checks"] if discarded else []
    return any(check.targets and discarded.issuperset(check.targets) for check in checks)


def _gets_past(record: Failure, failed: Check, result: CheckResult, verdict: Verdict) -> bool:
    check, passed = result.check, result.outcome == "passed"
    if passed and covers(check, failed):
        return True
    # A task that runs every check failed in its tests, and those have now passed by themselves.
    in_umbrella = is_umbrella(failed) and record["names"]
    if passed and in_umbrella and covers(check, failed._replace(runner="task:test")):
        return True
    # With nothing but an install between, a run that named no fault now gets far enough to.
    blank = not (record["names"] or record["files"] or record["edited"])
    if blank and record["prepared"] and result.failing and covers(check, failed):
        return True
    if not record["environment"] or check.kind != failed.kind:
        return False
    if record["started"]:
        fixed = lessons.is_set_up_differently(failed, check) and not record["names"]
        return passed and fixed and check.runner == failed.runner
    # The check never started, so any run that reaches its tests shows the way past.
    in_its_place = check.folder == failed.folder and not _are_other_tasks(failed, check)
    fewer_packages = not set(check.packages) <= set(failed.packages)
    same_job = (check.runner == failed.runner or in_its_place) and not fewer_packages
    return same_job and (passed or (result.outcome == "failed" and _got_started(result, verdict)))


def _are_other_tasks(one: Check, other: Check) -> bool:
    return one.runner != other.runner and all(c.runner.startswith("task:") for c in (one, other))


def _means(record: Failure, failed: Check, passed: Check, seen: Observation) -> str | None:
    if record["edited"] and not record["environment"]:
        return None
    changed = lessons.is_set_up_differently(failed, passed)
    explained_by_edits = record["started"] and record["edited"]
    coincides = _are_other_tasks(failed, passed) and (record["prepared"] or not is_umbrella(passed))
    if record["environment"] and not explained_by_edits and not coincides:
        changed = changed or lessons.is_launched_differently(failed, passed)
    return lessons.workaround(
        seen.quote(passed.command, lessons.LONGEST_ADVICE) if changed else None, record["prepared"]
    )


def _of_command(record: Failure, verdict: Verdict, seen: Observation) -> _Recovery | None:
    if verdict.outcome != "passed" and verdict.trouble != "check":
        return None
    if _is_conflict(record["error"]) and any(
        _ENDS_A_MERGE.match(step.bare) for step in lessons.steps_of(seen)
    ):
        return _Recovery(None)
    step = lessons.another_try(record["aim"], seen)
    if step is None:
        return None
    if not record["environment"]:
        return _Recovery(None)
    # Other arguments alone explain nothing, unless the error was about one of them.
    before, after = record["spelled"].split(), step.spelled.split()
    blamed = [word for word in before if word[0] == "-" and word in (record["error"] or "")]
    launch = lessons.up_to(record["spelled"], record["aim"][0])
    changed = launch != lessons.up_to(step.spelled, step.aim[0]) or any(
        word not in after for word in blamed
    )
    return _Recovery(
        None, lessons.workaround(step.spelled if changed else None, record["prepared"])
    )


# Titles, test names and files

_FILE_FOLDERS = lazy_pattern(r"(?<![\w.@~/-])/?(?:[\w.@~-]++/)++(?=[\w-]++\.\w|(?:ba|z)?sh:)")
_PREAMBLE = lazy_pattern(
    r"^(?:(?:\w*sh|\(eval\))(?:: ?(?:line )?\d++)?: |(?i:error|fatal): |[×✗❌] |ERR_PNPM_\w++ )++"
)
_CODED = lazy_pattern(r"(?:\(\d++,\d++\):|[: ]\d++:\d++(?: -)?) error(?: TS\d++)?:? (?:Error: )?")
_TALLY = lazy_pattern(
    r"(?i)(?:[^a-z\"]|(?:test|file|suite|error|warning)s?|(?:fail|pass|skipp)(?:ed|ing)?|total|in|s\b"
    r"|\"[\w:-]++\" exited|script|task|command|ELIFECYCLE|with|exit(?:ed)?|code)*+"
)
_IS_PLACE = lazy_pattern(r"^(?P<file>[\w./@\\\[\]-]+\.[A-Za-z]{1,6})(?:[:(]\d[\d:,)]*+(?: .*)?)?$")
_TEST_FILE = lazy_pattern(r"^(?P<file>[\w./@-]+\.[A-Za-z]{1,6})(?:::| > )")
_LABELS = {
    "test": "Tests fail",
    "build": "Build fails",
    "lint": "Lint fails",
    "types": "Types fail",
}


def _is_telling(error: str | None) -> bool:
    """Whether it says what went wrong, as `2 failed, 5 passed` and an exit code do not."""
    return not _TALLY.fullmatch(error or "")


def _test_names(result: CheckResult) -> list[str]:
    """The failing tests, as they are named from any folder. None for a compiler's errors."""
    if result.check.kind != "test":
        return []
    return [
        FOLDERS.sub("", n, 1) if _TEST_FILE.match(n) else n
        for n in result.failing[:200]
        if not _IS_PLACE.match(n)
    ]


def _files_named(result: CheckResult) -> list[str]:
    matches = (_IS_PLACE.match(name) or _TEST_FILE.match(name) for name in result.failing[:50])
    paths = (posixpath.join(result.check.folder, match["file"]) for match in matches if match)
    inside = (path for path in map(posixpath.normpath, paths) if not path.startswith(("/", "..")))
    return list(dict.fromkeys(inside))[:5]


def _check_title(result: CheckResult, names: Sequence[str], error: str | None) -> str:
    if not names:
        label = "Checks fail" if is_umbrella(result.check) else _LABELS[result.check.kind]
        return f"{label}: {_gist(error) if error and _is_telling(error) else result.check.command}"
    # Go reports a test as failing along with each of its subtests.
    parents = {name.rpartition("/")[0] for name in names}
    names = [name for name in names if name not in parents]
    first = one_line(names[0].rpartition("::")[2].rpartition(" > ")[2], 80)
    if len(names) == 1:
        return f"{first} fails"
    return f"{len(names)} tests fail: {first}{'' if first.endswith('…') else ', …'}"


def _command_title(words: Sequence[str], error: str) -> str:
    gist = _gist(error)
    return (
        gist
        if words and words[0] in gist.split(":")[0].split()
        else f"{' '.join(words[:2])}: {gist}"
    )


def _gist(error: str) -> str:
    return _CODED.sub(": ", _PREAMBLE.sub("", _FILE_FOLDERS.sub("", error))).strip("= ")
