"""Which failures one command shows, and what each is called. `failures.py` follows them."""

import posixpath
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypedDict

from cockpit.base.text import digest, lazy_pattern, one_line
from cockpit.evidence import lessons
from cockpit.evidence.runs import redacted
from cockpit.evidence.tracker import FOLDERS, Observation, error_signature
from cockpit.model.commands import Check, CheckResult, Verdict
from cockpit.model.items import Evidence
from cockpit.model.tree import is_settings, is_source
from cockpit.shell.counts import counts_in
from cockpit.shell.coverage import is_umbrella

_MOST_TESTS = 200
_QUERY_TOOLS = ("gh", "glab", "curl", "wget", "jq", "kill", "pkill", "lsof", "open", "sleep", "rm")
_SUBMISSIONS = [[what, verb] for what in ("pr", "mr", "release") for verb in ("create", "merge")]
_CONFLICT = lazy_pattern(r"CONFLICT|[Mm]erge conflict|could not apply")
_FROM_CODE = lazy_pattern(r"(?i:module)|find package|\b(?!ERR_)[A-Z]++_[A-Z]")
_REFUSED = lazy_pattern(r"(?i)permission denied|not permitted|read-only file system")
_NOTHING_TO_DO = lazy_pattern(
    r"nothing (?:added )?to commit|no changes added|index\.lock|no upstream"
)
_SET_UP = lazy_pattern(r"no matches found|No module named|Cannot find (?:module|package)")
_CRASH = lazy_pattern(r"[a-z](?:Error|Exception)\b|\.\w{1,4}(?::|: line )\d|\bpanic|Traceback|FAIL")
_DRY_RUN = lazy_pattern(r" --?(?i:dry-?run|whatif|check|verify|validate|self-?test)(?: |$)")
_HOOK_STEP = lazy_pattern(r"(?m)^(?:- hook id: |[$>] |✖ )(.{1,80})|^(.{1,80}?)\.{3,}+Failed")
_WORD = lazy_pattern(r"[a-z][\w:]++")

Doubt = Literal[
    "rerun's result unknown",
    "passed with other options",
    "a narrower run passed",
    "skipped since",
    "hook bypassed",
]


class FailingTest(NamedTuple):
    name: str
    """As it is named from any folder."""
    file: str
    """Relative to the repo. Empty if the runner does not say."""


class Failure(TypedDict):
    key: str
    title: str
    cause: str
    """A digest that is the same whenever the same error comes again."""
    tests: list[FailingTest]
    all_named: bool
    """Whether `tests` is known to hold every test that failed."""
    checks: list[Check]
    """A pass that covers any of these closes it."""
    keywords: list[str]
    """For a command that is no check, the words by which a retry is recognised."""
    with_setup: str
    """That command, as `ShellStep.with_setup`."""
    hook: list[str]
    """For a commit or a push, the words that name the step of its hooks that failed last."""
    needs_fix: bool
    """Whether it is about the project's code or history, so that only a fix ends it."""
    is_slip: bool
    """A slip, which is shown only if its correction turns out to be a lesson."""
    environment: bool
    missing: str | None
    """The program that was not found."""
    started: bool
    """Whether the check's runner got as far as the code."""
    call: str
    command: str
    error: str | None
    files: list[str]
    attempts: int
    regression: bool
    edited: bool
    """Whether code has changed since it last failed."""
    doubt: Doubt | None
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


def failures_in(verdict: Verdict, seen: Observation) -> list[tuple[Failure, CheckResult | None]]:
    """A new record for each failure that a command shows, with its check if it has one."""
    if not (seen.results or verdict.trouble):
        return []
    failed = [result for result in seen.results if result.outcome == "failed"]
    if failed:
        return [(_of_check(result, verdict, seen), result) for result in failed]
    elsewhere = any(r.check.tree != "working" and r.outcome != "passed" for r in verdict.checks)
    if verdict.trouble in (None, "probe") or elsewhere or not verdict.error:
        return []
    may_be_lesson = _SET_UP.search(verdict.error) or lessons.finds_no_project(verdict.error)
    if verdict.trouble == "slip" and not may_be_lesson:
        return []
    step = lessons.culprit_of(seen)
    if step is None or not step.keywords or step.folder is None or _is_harmless(step, verdict):
        return []
    return [(_of_command(step, verdict, seen), None)]


def _of_command(step: lessons.ShellStep, verdict: Verdict, seen: Observation) -> Failure:
    error = seen.quote(verdict.error or "", 200)
    named = [word for word in step.keywords if word.strip(".")]
    inline = verdict.missing_program or verdict.trouble == "slip"
    record = _new_record(verdict, seen, error, _command_title(named[: 1 if inline else 2], error))
    runs_hooks = step.keywords in (["git", "commit"], ["git", "push"])
    record.update(
        {
            "keywords": step.keywords,
            "with_setup": step.with_setup,
            "is_slip": verdict.trouble == "slip",
        }
    )
    # A script that exits with its own message has done its job. One that crashes has a fault.
    own = step.runs_project_code and verdict.trouble not in ("environment", "slip")
    # So has one that fails in a dry run.
    own = own and bool(_CRASH.search(seen.ran.output[-4000:]) or _DRY_RUN.search(step.bare))
    record["needs_fix"] = runs_hooks or own or is_conflict(error)
    if runs_hooks:
        steps = [a or b for a, b in _HOOK_STEP.findall(seen.ran.output[-20_000:])]
        words = _WORD.findall(seen.quote("".join(steps[-1:])).lower())
        record["hook"] = list(dict.fromkeys(words))[:20]
    if verdict.trouble != "environment":
        record["cause"] = digest(record["cause"], *step.keywords[:2])
    record["key"] = f"failure:{record['cause']}"
    return record


def _is_harmless(step: lessons.ShellStep, verdict: Verdict) -> bool:
    """A query that a service turned down, or git with nothing to do."""
    if verdict.trouble == "environment":
        return "index.lock" in (verdict.error or "")
    if step.keywords[0] == "git":
        return bool(_NOTHING_TO_DO.search(verdict.error or ""))
    submits = step.keywords[1:3] in _SUBMISSIONS and "already exists" not in (verdict.error or "")
    return (step.keywords[0] in _QUERY_TOOLS and not submits) or "--help" in step.bare


def is_conflict(error: str | None) -> bool:
    return bool(error and _CONFLICT.search(error))


def got_started(result: CheckResult, verdict: Verdict) -> bool:
    """Whether the runner got as far as the code, whatever stopped it there."""
    loads = _FROM_CODE.search(result.error or "") and not verdict.missing_program
    # A compiler that may not write its cache still names the line that it had reached.
    refused = _REFUSED.search(result.error or "") and all(map(_place_in, result.failing))
    return verdict.trouble != "environment" or bool((result.failing and not refused) or loads)


def _of_check(result: CheckResult, verdict: Verdict, seen: Observation) -> Failure:
    printed = result.error or verdict.error or result.summary
    error = seen.quote(printed, 200) if printed else None
    check, tests, started = result.check, _tests(result, seen), got_started(result, verdict)
    if not started:
        title = _command_title(_program(check), error or "")
    else:
        title = title_of(tests) if tests else _check_title(check, error)
    record = _new_record(verdict, seen, error, title)
    if not is_informative(error):
        record["cause"] = digest(check.runner, check.folder, *check.packages, *check.targets)
    record.update(
        {
            "key": f"failure:{digest(tests[0].name) if tests else record['cause']}",
            "tests": tests,
            "all_named": _names_all(result, tests, seen.ran.command),
            "checks": [redacted(check)],
            "started": started,
            # A linter that is not installed is seldom run again, so no pass would clear it.
            "needs_fix": started or check.kind == "test",
            "files": [seen.quote(path) for path in _files_named(result)],
        }
    )
    return record


_STOPS_EARLY = lazy_pattern(r" (?:-[a-z]{0,3}x[a-z]{0,3}|--maxfail|--bail|--?fail-?fast)\b")


def _names_all(result: CheckResult, tests: list[FailingTest], line: str) -> bool:
    if not (tests and result.summary) or len(tests) < len(result.failing):
        return False
    if _STOPS_EARLY.search(line):
        return False
    counts = counts_in(result.summary.lower())
    counted = counts.bad if counts else 0
    return counted == len(tests) if "|" in line else counted <= len(tests)


def _program(check: Check) -> list[str]:
    if not check.runner.startswith("task:"):
        return check.runner.split()
    return [lessons.last_command(" ".join(lessons.launcher(check)[-4:]))]


def _new_record(verdict: Verdict, seen: Observation, error: str | None, title: str) -> Failure:
    return Failure(
        key="", title=seen.quote(title, 100), cause=digest(error_signature(error)), tests=[],
        all_named=False, checks=[], keywords=[], with_setup="", hook=[], needs_fix=False,
        is_slip=False, environment=verdict.trouble == "environment",
        missing=verdict.missing_program, started=False, command=seen.command or "", error=error,
        call=digest(seen.event.session, seen.ran.call), files=[], attempts=1, regression=False,
        edited=False, doubt=None, commands_since=0, prepared=[], workaround=None,
        branch=seen.event.branch, created=seen.time, seen=seen.time, closed=None,
        citations=[seen.cite(error)],
    )  # fmt: skip


# Titles, test names and files

_FILE_FOLDERS = lazy_pattern(r"(?<![\w.@~/-])/?(?:[\w.@~-]++/)++(?=[\w-]++\.\w|(?:ba|z)?sh:)")
_PREAMBLE = lazy_pattern(
    r"^(?:(?:\w*sh|\(eval\))(?:: ?(?:line )?\d++)?: |(?i:error|fatal): |[×✗❌] |ERR_PNPM_\w++ )++"
)
_CODED = lazy_pattern(r"(?:\(\d++,\d++\):|[: ]\d++:\d++(?: -)?) error(?: TS\d++)?:? (?:Error: )?")
_ONLY_COUNTS = lazy_pattern(
    r"(?i)(?:[^a-z\"]|(?:test|file|suite|error|warning|second)s?|evaluation|(?:fail|pass|skipp)(?:ed|ing)?|total|in|s\b"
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


def is_informative(error: str | None) -> bool:
    """Whether it says what went wrong, as `2 failed, 5 passed` and an exit code do not."""
    return not _ONLY_COUNTS.fullmatch(error or "")


def _tests(result: CheckResult, seen: Observation) -> list[FailingTest]:
    """Empty for a compiler's errors."""
    tests = []
    for name in result.failing[:_MOST_TESTS] if result.check.kind == "test" else ():
        if match := _TEST_FILE.match(name):
            file = _in_repo(result.check, match["file"])
            tests.append(FailingTest(seen.quote(FOLDERS.sub("", name, 1)), seen.quote(file)))
        elif not _place_in(name):
            tests.append(FailingTest(seen.quote(name), ""))
    return sorted(set(tests))


def _place_in(name: str) -> "re.Match[str] | None":
    """`Cart.Adds` is a test, though it is spelled like a file."""
    match = _IS_PLACE.match(name)
    dotted = match and match["file"] == name and "/" not in name and "\\" not in name
    return None if dotted and not (is_source(name) or is_settings(name)) else match


def _in_repo(check: Check, printed: str) -> str:
    """Some runners print paths from the top of the project, wherever they are started."""
    folder = "" if printed.startswith(check.folder + "/") else check.folder
    path = posixpath.normpath(posixpath.join(folder, printed))
    return "" if path.startswith(("/", "..")) else path


def _files_named(result: CheckResult) -> list[str]:
    matches = (_place_in(name) or _TEST_FILE.match(name) for name in result.failing[:50])
    paths = (_in_repo(result.check, match["file"]) for match in matches if match)
    return list(dict.fromkeys(filter(None, paths)))[:5]


def _check_title(check: Check, error: str | None) -> str:
    label = "Checks fail" if is_umbrella(check) else _LABELS[check.kind]
    return f"{label}: {_gist(error) if error and is_informative(error) else check.command}"


def title_of(tests: Sequence[FailingTest]) -> str:
    """As many of their names as fit."""
    # Go reports a test as failing along with each of its subtests.
    parents = {test.name.rpartition("/")[0] for test in tests}
    names = [
        one_line(test.name.rpartition("::")[2].rpartition(" > ")[2], 80)
        for test in tests
        if test.name not in parents
    ]
    if len(names) == 1:
        return f"{names[0]} fails"
    shown = names[:1]
    for name in names[1:]:
        if len(", ".join((*shown, name))) > 80:
            break
        shown.append(name)
    more = len(shown) < len(names) and not shown[-1].endswith("…")
    return f"{len(names)} tests fail: {', '.join(shown)}{', …' * more}"


def _command_title(words: Sequence[str], error: str) -> str:
    gist = _gist(error)
    return (
        gist
        if words and words[0] in gist.split(":")[0].split()
        else f"{' '.join(words[:2])}: {gist}"
    )


def _gist(error: str) -> str:
    return _CODED.sub(": ", _PREAMBLE.sub("", _FILE_FOLDERS.sub("", error))).strip("= ")
