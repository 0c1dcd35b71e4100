"""One item for each cause of failure, from the run that shows it to its fix or workaround.

`Failures.observe` first checks each open failure against the new edit or command (`_follow`), then
records the failures that the command shows (`failure_records.py`). One with the same cause
continues its record. A pass that ran the failed check closes it (`_recovery`). If a change of
set-up fixed it, and not an edit, that is kept as its workaround, and the item becomes a lesson.
"""

from typing import NamedTuple

from cockpit.base.clock import DAY, HOUR
from cockpit.base.text import digest, lazy_pattern, one_line
from cockpit.evidence import lessons
from cockpit.evidence.changes import Changes
from cockpit.evidence.failure_records import (
    Doubt,
    FailingTest,
    Failure,
    failures_in,
    got_started,
    is_conflict,
    is_informative,
    title_of,
)
from cockpit.evidence.runs import Run, Runs, whole_command
from cockpit.evidence.tracker import (
    STALE_AFTER,
    KnownItems,
    Observation,
    Tracker,
    closed_at,
    dated,
    finding,
    keep_best,
    last_seen,
)
from cockpit.model.commands import Check, CheckResult, Verdict
from cockpit.model.items import LESSON, REGRESSION, Evidence, Item
from cockpit.model.tree import common_folder, is_code
from cockpit.shell.command import FORGE_CLIENTS
from cockpit.shell.coverage import covers, is_narrow, is_same_job, is_umbrella, overlaps, runs_test

_OPEN = 24
"""Open failures beyond this many stay in the store, where `auto_close.py` follows them."""
_FIXED = 20
_FIXED_LONG_AGO = 5
_LESSONS = 12
_TESTS_ONCE_FIXED = 12
_FOLLOW_FOR = 15
"""Commands after a failure that may still be about it."""
_FOLLOW_MINOR_FOR = 5
_NEW_BRANCH = lazy_pattern(
    r"\bgit (?:checkout (?:-q )?-q?[bB]|switch (?:-q )?-q?[cC]|branch -[mM](?: [\w./-]++(?= \w))?)"
    r" ([\w./-]++) *+(?:$|[;&|\n]|2>)"
)
_TESTS_HEADING = "Failing tests:"


class Failures(Tracker):
    def __init__(self, records: dict[str, Failure], runs: Runs, changes: Changes) -> None:
        self.records = records
        self._runs = runs
        self._changes = changes

    def _open(self) -> list[Failure]:
        return [record for record in self.records.values() if record["closed"] is None]

    def observe(self, seen: Observation) -> None:
        for record in self._open():
            if record["seen"] > seen.time:
                continue
            if _is_back_to_green(record, seen, self._runs, self._changes):
                _close(record, seen.time, seen.cite("The edit that broke it was undone"))
            else:
                _follow(record, seen, self._runs)
                self._merge_repeated_workaround(record)
        if seen.verdict:
            for new, result in failures_in(seen.verdict, seen):
                self._failed(new, result, seen)
            self._trim(seen.time)

    def _merge_repeated_workaround(self, record: Failure) -> None:
        """A workaround that is already a lesson renews that lesson, and makes no second one."""
        if not (record["closed"] and record["workaround"]):
            return
        for other in self.records.values():
            if other is not record and other["workaround"] == record["workaround"]:
                other["attempts"] += 1
                if other["closed"]:
                    other["seen"] = max(other["seen"], record["seen"])
                record["workaround"] = None
                return

    def _failed(self, new: Failure, result: CheckResult | None, seen: Observation) -> None:
        old = self._same_cause(new)
        if old is None and result is None and self._repeats_an_outage(seen):
            return
        if result and new["started"]:
            old = self._close_superseded(old, new, self._runs.as_run(result, seen), seen)
        if old is None:
            if new["key"] in self.records and new["checks"]:
                check = new["checks"][0]
                place = check.folder, *check.packages, *check.targets, *new["files"]
                new["key"] = f"failure:{digest(new['key'], *place)}"
            old = self.records.setdefault(new["key"], new)
        if old is not new:
            if seen.time < max(old["seen"], old["closed"] or 0):
                return
            _merge(old, new)
        # A late log can bring a failure whose fix is already known.
        run = result and self._runs.pass_over(result.check, seen.time, old["branch"], _names(old))
        if run:
            _close(old, run.time, run.citation)

    def _repeats_an_outage(self, seen: Observation) -> bool:
        """Whether another command has just met the same error, as when the network is down."""
        recent = (r for r in self._open() if not r["checks"] and r["commands_since"] <= _FOLLOW_FOR)
        errors = (record["error"] or "" for record in recent if not record["is_slip"])
        output = " ".join(seen.ran.output[-20_000:].split())  # as an error is kept
        return any(len(error) > 30 and error in output for error in errors)

    def _same_cause(self, new: Failure) -> Failure | None:
        newest = sorted(self.records.values(), key=lambda r: (r["closed"] is not None, -r["seen"]))
        for record in newest:
            if record["tests"] and new["tests"]:
                if _in_one_place(record, new) and _shared_tests(record, new):
                    return record
            elif _is_retry(record, new) or (
                record["cause"] == new["cause"]
                and (not new["started"] or _in_one_place(record, new))
            ):
                return record
        return None

    def _close_superseded(
        self, same: Failure | None, new: Failure, run: Run, seen: Observation
    ) -> Failure | None:
        """Closes what a complete run shows to be fixed. Returns the record that `new` continues."""
        for record in self._open():
            if record is same or not record["started"] or record["seen"] > seen.time:
                continue
            if not run.is_on(record["branch"]):
                continue
            checks = [check for check in record["checks"] if check.kind == run.check.kind]
            rerun = any(covers(run.check, check) for check in checks)
            # A closer look at code that has not changed finds what the first run did not name.
            vague = not _is_specific(record)
            within = not (record["edited"] and new["tests"]) and any(
                covers(check, run.check) or (vague and overlaps(check, run.check) and new["tests"])
                for check in checks
            )
            named = record["tests"] and new["tests"]
            complete = new["all_named"] and not run.may_have_skipped(_names(record), record["seen"])
            if rerun and named and complete and not _shared_tests(record, new):
                _close(record, seen.time, seen.cite("Other tests fail now, but not this"))
            elif rerun and new["tests"] and same and not same["closed"] and not record["tests"]:
                _close(record, seen.time, seen.cite("The tests get further now"))
            elif (same is None or same["closed"]) and (rerun or (within and not named)):
                same = record
        return same

    def _trim(self, now: float) -> None:
        if len(self.records) <= _FIXED_LONG_AGO:  # the lowest of the limits
            return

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
        known = {record["workaround"] for record in self.records.values()}
        for key, lesson in other.records.items():
            if lesson["workaround"] and lesson["workaround"] not in known:
                own = self.records.setdefault(key, {**lesson, "closed": lesson["seen"]})
                own["workaround"] = own["workaround"] or lesson["workaround"]
        self._trim(0)

    def is_open(self, run: Run, about: str = "") -> bool:
        """Whether what a failed run showed is still open, and has that word in its tests' names."""
        return any(
            overlaps(check, run.check) and check.kind == run.check.kind
            for record in self._open()
            if about in " ".join((record["title"], *_names(record), *record["files"])).lower()
            for check in record["checks"]
        )

    def unchanged(self, since: float, most_commands: int) -> set[str]:
        """Keys of the open failures that a rerun would only repeat."""
        return {
            record["key"]
            for record in self._open()
            if not (record["edited"] or record["prepared"] or record["is_slip"])
            and record["commands_since"] <= most_commands
            and record["seen"] >= since
        }

    def findings(self, known_items: KnownItems) -> list[Item]:
        items = []
        for key, record in self.records.items():
            if record["is_slip"] and not record["workaround"]:
                continue
            item = _as_item(record)
            known = known_items.by_key.get(key)
            if known and known.workaround and not item.workaround:
                item = item._replace(workaround=known.workaround, tags=known.tags)
            if known and item.live and not item.tags and _came_back(known, record):
                item = item._replace(tags=(REGRESSION,))
            lifetime = STALE_AFTER if record["checks"] and record["needs_fix"] else 12 * HOUR
            if item.live and not record["needs_fix"]:
                if known_items.has_outlived(key, record["seen"], lifetime):
                    item = closed_at(item, record["seen"] + lifetime)
            elif _was_abandoned(record) and (
                not record["checks"] or record["doubt"] == "rerun's result unknown"
            ):
                lifetime = -1  # quiet at once
            items.append(known_items.aged(item, lifetime))
        return items


def tests_in(item: Item) -> list[str]:
    """The failing tests that a stored item names."""
    listed = item.body.partition(_TESTS_HEADING)[2].split("\n")
    one = item.title.rpartition(" fails")[0]
    return [line.strip() for line in listed if line.startswith("    ")] or [one] * bool(one)


def _names(record: Failure) -> list[str]:
    return [test.name for test in record["tests"]]


def _in_one_place(old: Failure, new: Failure) -> bool:
    pairs = [(one, other) for one in old["checks"] for other in new["checks"]]
    return not pairs or any(overlaps(*pair) for pair in pairs)


def _shared_tests(old: Failure, new: Failure) -> list[FailingTest]:
    """The old tests that fail again. A task may print paths from within any of its packages."""
    checks = *old["checks"], *new["checks"]
    loosely = any(check.packages or check.runner.startswith("task:") for check in checks)
    files: dict[str, list[str]] = {}
    for name, file in new["tests"]:
        files.setdefault(name, []).append(file)

    def same_file(one: str, other: str) -> bool:
        short, long = sorted((one, other), key=len)
        return not short or short == long or (loosely and long.endswith(f"/{short}"))

    return [t for t in old["tests"] if any(same_file(t.file, f) for f in files.get(t.name, ()))]


def _is_retry(old: Failure, new: Failure) -> bool:
    return bool(new["keywords"]) and (old["keywords"], old["environment"]) == (
        new["keywords"],
        new["environment"],
    )


def _came_back(known: Item, record: Failure) -> bool:
    """The store remembers a fixed failure for longer than the ledger does."""
    return REGRESSION in known.tags or (not known.live and last_seen(known) < record["created"])


def _follow(record: Failure, seen: Observation, runs: Runs) -> None:
    """Notes what an edit or a command means for an open failure."""
    verdict = seen.verdict
    if not record["edited"]:
        edits_code = any(is_code(edit.path) for edit in seen.edits)
        record["edited"] = edits_code or bool(verdict and lessons.may_have_edited(seen))
    if _was_scratch(record, seen):
        _close(record, seen.time, seen.cite("The file that failed was thrown away"))
    elif gone := {edit.path for edit in seen.edits if edit.change in ("discard", "delete")}:
        # No later run can name a file that was thrown away or renamed.
        record["checks"] = [
            check._replace(targets=tuple(each for each in check.targets if each not in gone))
            for check in record["checks"]
        ]
    if verdict is None or record["closed"] or seen.ran.state != "finished":
        return
    record["commands_since"] += 1
    if verdict.outcome != "failed" and record["commands_since"] <= _FOLLOW_FOR:
        steps = lessons.preparations(seen, record["command"])
        record["prepared"] = list(dict.fromkeys(record["prepared"] + steps))[-2:]
    if verdict.outcome != "failed" and "git " in seen.ran.command:
        _follow_new_branch(record, seen)
    checked = [(result, runs.as_run(result, seen)) for result in seen.results]
    # A machine's set-up is the same on every branch, and a branch's code is not.
    checked = [pair for pair in checked if not record["started"] or pair[1].is_on(record["branch"])]
    if found := _recovery(record, verdict, seen, checked):
        record["workaround"] = found.workaround or record["workaround"]
        _close(record, seen.time, seen.cite(found.proof))
    elif _was_abandoned(record) and not record["needs_fix"]:
        _close(record, seen.time, seen.cite("The work moved on without it"))
    else:
        record["doubt"] = _doubt(record, [run for _, run in checked]) or record["doubt"]


def _follow_new_branch(record: Failure, seen: Observation) -> None:
    """A failure moves with its code when the line creates or renames a branch."""
    new, here = _NEW_BRANCH.search(seen.ran.command), seen.event.branch
    if new and record["branch"]:
        own = record["citations"][-1].session == seen.event.session
        if record["branch"] == here or (own and here == new[1]):
            record["branch"] = seen.quote(new[1])


def _was_abandoned(record: Failure) -> bool:
    """Whether so many commands have run since that the session has moved on."""
    serious = record["needs_fix"] or record["environment"]
    limit = _FOLLOW_FOR if serious else _FOLLOW_MINOR_FOR
    return record["commands_since"] > limit * record["attempts"]


def _close(record: Failure, time: float, citation: Evidence) -> None:
    record.update({"closed": time, "seen": time, "prepared": [], "keywords": [], "hook": []})
    record["tests"] = record["tests"][:_TESTS_ONCE_FIXED]
    record["citations"] = [*record["citations"][-3:], citation]


def _merge(old: Failure, new: Failure) -> None:
    """Folds another occurrence into a record, which keeps the widest check that showed it."""
    returned = old["closed"] is not None
    checks = [] if returned else old["checks"]
    for check in new["checks"]:
        if not any(covers(other, check) and not covers(check, other) for other in checks):
            checks = [*(other for other in checks if not covers(check, other)), check]
    checks = [check for check in checks if not is_narrow(check)] or checks
    # Two runs that name no fault need not have met the same one.
    earlier = [] if returned and not _is_specific(new) else old["citations"][-2:]
    same_fault = old["started"] and not old["workaround"] and _is_specific(new)
    merged: Failure = {
        **new,
        "key": old["key"],
        "created": old["created"],
        "attempts": old["attempts"] + (old["call"] != new["call"]),
        "regression": old["regression"] or (returned and same_fault),
        "workaround": old["workaround"],
        "checks": checks[-3:],
        "citations": [*earlier, *new["citations"]],
    }
    if not returned and _is_less_informative(new, old):
        merged.update({"title": old["title"], "error": old["error"], "cause": old["cause"]})
        merged.update({"tests": old["tests"], "files": old["files"], "command": old["command"]})
        merged.update({"environment": old["environment"], "all_named": old["all_named"]})
    elif not returned and old["tests"] and new["tests"]:
        _keep_tests_not_rerun(merged, old, new)
    old.update(merged)


def _keep_tests_not_rerun(merged: Failure, old: Failure, new: Failure) -> None:
    """A narrower or shorter run says nothing of the tests that it did not reach."""
    check, again = new["checks"][0], _shared_tests(old, new)
    if new["all_named"] and any(covers(check, each) for each in old["checks"]):
        return
    left = [
        test
        for test in old["tests"]
        if test not in again and not (new["all_named"] and _ran_test(check, old, test))
    ]
    if left and (again or not old["edited"] or old["all_named"]):
        merged["tests"] = sorted({*left, *new["tests"]})[:200]
        merged["title"] = title_of(merged["tests"])
        merged["files"] = list(dict.fromkeys(new["files"] + old["files"]))[:5]
    merged["all_named"] = old["all_named"]


def _ran_test(check: Check, record: Failure, test: FailingTest) -> bool:
    return any(runs_test(check, failed, *test) for failed in record["checks"])


def _is_less_informative(new: Failure, old: Failure) -> bool:
    """Output that was thrown away, or a filtered second look at code that has not changed."""
    if new["tests"] or old["prepared"] or not _is_specific(old):
        return False
    return not _is_specific(new) or ("|" in new["command"] and not old["edited"])


def _is_specific(record: Failure) -> bool:
    return bool(record["tests"]) or is_informative(record["error"])


def _as_item(record: Failure) -> Item:
    check = next(reversed(record["checks"]), None)
    closed = record["closed"]
    doubt = record["doubt"] if closed is None else None
    title = f"{one_line(record['title'], 70)} ({doubt})" if doubt else record["title"]
    notes = ["No run that covers this is known to have passed since."] if doubt else []
    if closed is None and len(record["tests"]) > 1:
        notes.append("\n".join((_TESTS_HEADING, "", *(f"    {name}" for name in _names(record)))))
    item = finding("failure", record["key"], title)._replace(
        body="\n\n".join(notes),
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
        evidence=tuple(record["citations"]),
    )
    return dated(item, record["created"], record["seen"], closed)


# Whether a later command got past a failure, and how

_ENDS_A_MERGE = lazy_pattern(r"git (?:commit|push|\w++ --(?:continue|abort|skip))\b")
_SWITCH = lazy_pattern(r"(?i)-(?!.*(?:watch|colou?r|cache|cover|parallel))(?:.*=false$|.*skip)")
_ONLY_REPORTS = ("--check", "--verify-no-changes", "--list-different", "--dry-run", "-l")


class _Recovery(NamedTuple):
    proof: str | None = None
    """The line of output to quote."""
    workaround: str | None = None


def _recovery(
    record: Failure, verdict: Verdict, seen: Observation, checked: list[tuple[CheckResult, Run]]
) -> _Recovery | None:
    if not record["checks"]:
        hooks = (result for result, _ in checked if _covers_hook_step(record, result))
        return next(
            (_Recovery(each.summary) for each in hooks), _command_recovery(record, verdict, seen)
        )
    for result, run in checked:
        if record["started"] and run.may_have_skipped(_names(record), record["seen"]):
            continue
        for check in record["checks"]:
            if _gets_past(record, check, result, verdict):
                return _Recovery(result.summary, _workaround_for(record, check, result.check, seen))
        if result.outcome == "passed" and _drop_passed_tests(record, result.check):
            return _Recovery(result.summary)
    if verdict.outcome == "failed":
        return None
    if any(_formats(each, seen) for each in record["checks"]):
        return _Recovery("The formatter has rewritten the files")
    if verdict.outcome == "passed" and any(_is_silent_rerun(c, seen) for c in record["checks"]):
        return _Recovery()
    return None


def _drop_passed_tests(record: Failure, passed: Check) -> bool:
    """Drops the tests that a narrower run passed after a fix. True if that was all of them."""
    if not (record["edited"] and record["tests"]):
        return False
    left = [test for test in record["tests"] if not _ran_test(passed, record, test)]
    if left and left != record["tests"]:
        # The error that was kept may be that of a test which now passes.
        record.update({"tests": left, "title": title_of(left), "error": None})
    return not left and record["all_named"]


def _covers_hook_step(record: Failure, result: CheckResult) -> bool:
    """Whether the step at which a hook stopped has now passed whole."""
    check = result.check
    runners = (each.removeprefix("task:").split()[-1] for each in (check.runner, *check.includes))
    named = any(runner in record["hook"] for runner in runners)
    whole = not is_narrow(check) or any(t in (record["error"] or "") for t in check.targets)
    return named and whole and result.outcome == "passed"


def _is_silent_rerun(failed: Check, seen: Observation) -> bool:
    """A script that is known as a check only by its output may print none when it passes."""
    if not failed.runner.startswith("script:") or seen.results:
        return False
    wanted = lessons.keywords(lessons.last_command(failed.command).replace("'", ""))
    return any(wanted[-len(step.keywords) :] == step.keywords for step in lessons.steps_of(seen))


def _formats(failed: Check, seen: Observation) -> bool:
    """Whether the line runs a formatter for real, where the check only asked what it would do."""
    words = lessons.last_command(failed.command).split()
    if failed.kind != "lint" or not any(flag in words for flag in _ONLY_REPORTS):
        return False
    return any(
        lessons.keywords(lessons.last_command(step.with_setup)) == lessons.keywords(" ".join(words))
        and not any(flag in step.bare.split() for flag in _ONLY_REPORTS)
        for step in lessons.steps_of(seen)
    )


def _doubt(record: Failure, runs: list[Run]) -> Doubt | None:
    """A run that suggests the failure is fixed, without proving so."""
    for run in runs:
        for check in record["checks"]:
            if run.outcome == "passed" and covers(run.check, check):
                switched = _switches_off(record, check, run.check)
                return "passed with other options" if switched else "skipped since"
            if not record["edited"]:
                continue
            if run.outcome == "unknown" and covers(run.check, check):
                return "rerun's result unknown"
            if run.outcome == "passed" and covers(run.check, check._replace(extras=())):
                return "passed with other options"
            if run.outcome == "passed" and covers(check, run.check):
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
        return not _switches_off(record, failed, check)
    # A task that runs every check failed in its tests, and those have now passed by themselves.
    in_umbrella = is_umbrella(failed) and record["tests"]
    if passed and in_umbrella and covers(check, failed._replace(runner="task:test")):
        return True
    # With nothing but an install between, a run that named no fault now gets far enough to.
    blank = not (record["tests"] or record["files"] or record["edited"])
    if blank and record["prepared"] and result.failing and covers(check, failed):
        return True
    # The runner was misdirected, and has now been given the same job another way.
    if passed and blank and is_informative(record["error"]) and is_same_job(check, failed):
        return True
    if not record["environment"] or check.kind != failed.kind:
        return False
    if record["started"]:
        fixed = lessons.is_set_up_differently(failed, check) and not record["tests"]
        return passed and fixed and check.runner == failed.runner
    # The check never started, so any run that reaches its tests shows the way past.
    in_its_place = check.folder == failed.folder and not _are_other_tasks(failed, check)
    fewer_packages = not set(check.packages) <= set(failed.packages)
    same_job = (check.runner == failed.runner or in_its_place) and not fewer_packages
    return same_job and (passed or (result.outcome == "failed" and got_started(result, verdict)))


def _switches_off(record: Failure, failed: Check, passed: Check) -> bool:
    """Whether the same code passed only once an option had turned a step off."""
    added = set(passed.command.split()) - set(failed.command.split())
    return not record["edited"] and any(map(_SWITCH.match, added))


def _are_other_tasks(one: Check, other: Check) -> bool:
    return one.runner != other.runner and all(c.runner.startswith("task:") for c in (one, other))


def _workaround_for(record: Failure, failed: Check, passed: Check, seen: Observation) -> str | None:
    if record["edited"] and not record["environment"]:
        return None
    if lessons.is_misspelling(record["missing"], passed.command):
        return None
    changed = lessons.is_set_up_differently(failed, passed)
    explained_by_edits = record["started"] and record["edited"]
    coincides = _are_other_tasks(failed, passed) and (record["prepared"] or not is_umbrella(passed))
    if record["environment"] and not explained_by_edits and not coincides:
        changed = changed or lessons.launcher(failed) != lessons.launcher(passed)
    changed = changed or lessons.changes_manager(failed.command, passed.command)
    worked = seen.quote(lessons.general_check(failed, passed), lessons.LONGEST_ADVICE)
    # Running the same tool over a part of the code prepares nothing.
    prepared = [each for each in record["prepared"] if not each.startswith(f"{failed.runner} ")]
    if failed.kind == "lint" and record["files"]:
        prepared = []
    return lessons.workaround(worked if changed else None, prepared)


def _command_recovery(record: Failure, verdict: Verdict, seen: Observation) -> _Recovery | None:
    if not lessons.got_through(verdict):
        return None
    error, steps = record["error"] or "", lessons.steps_of(seen)
    if is_conflict(error) and any(_ENDS_A_MERGE.match(step.bare) for step in steps):
        return _Recovery()
    step = lessons.retry_of(record["keywords"], seen, error)
    if step is None:
        # Any answer from the service shows that the login and the network are back.
        outage = record["environment"] and record["keywords"][0] in FORGE_CLIENTS
        answered = outage and any(s.keywords[:1] == record["keywords"][:1] for s in steps)
        return _Recovery() if answered else None
    if record["is_slip"] and lessons.finds_no_project(error):
        advice = step.folder and seen.quote(f"Run `{step.keywords[0]}` in `{step.folder}`")
        return _Recovery(workaround=advice or None)
    if record["keywords"][0] == "git" and record["needs_fix"] and not record["environment"]:
        if verdict.skipped_hooks:
            record["doubt"] = "hook bypassed"
        # Hooks look at what is being committed, so a later commit alone says nothing of it.
        unproven = verdict.skipped_hooks or (record["doubt"] and not record["edited"])
        return None if unproven else _Recovery()
    if (record["edited"] and not record["environment"]) or verdict.skipped_hooks:
        return _Recovery()
    if lessons.is_misspelling(record["missing"], step.bare):
        return _Recovery()
    if record["is_slip"] and "no matches found" in error:
        return _Recovery(workaround=lessons.QUOTE_PATTERNS)
    worked = lessons.what_changed(record["with_setup"], record["keywords"][0], error, step)
    same_job = set(step.keywords[:2])
    prepared = [each for each in record["prepared"] if not same_job <= set(lessons.keywords(each))]
    return _Recovery(workaround=lessons.workaround(worked, prepared))
