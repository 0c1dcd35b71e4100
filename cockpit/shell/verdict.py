"""The judgement on one run of a shell line."""

from collections import Counter
from typing import NamedTuple

from cockpit.base.redaction import quote
from cockpit.base.settings import CheckSettings
from cockpit.model.commands import Check, CheckResult, Outcome, Verdict
from cockpit.model.events import CommandRan
from cockpit.shell.checks import placed_checks
from cockpit.shell.classify_failure import (
    Symptom,
    culprit_of,
    diagnose_check,
    diagnose_command,
    symptom_in,
)
from cockpit.shell.command import TASK_RUNNERS, Command, LogPaths, names
from cockpit.shell.effects import WRITERS, git_verb, is_stashed_after, with_effects
from cockpit.shell.outcome import (
    CheckRun,
    ShellRun,
    any_error_in,
    examined,
    read,
    runners_for,
    unlabelled,
)
from cockpit.shell.parser import parse
from cockpit.shell.programs import TOOL_NAMES
from cockpit.shell.runners import RUNNERS, TASK

_SEPARATORS = str.maketrans(dict.fromkeys("/\\;&|()`\"'@.=", " "))
_RELEVANT_WORDS = (TOOL_NAMES | TASK_RUNNERS | WRITERS) - {"sed"} | names(
    "commit push merge rebase am cherry-pick checkout restore reset -i -Ei -ri --in-place"
    " sh bash zsh ps1 py python python3 ruby php perl script scripts bin tools"
)
_PASSED = Verdict("passed")
# Stopped by `timeout`, Ctrl-C, `kill` or a closed pipe: this says nothing about the code.
_CUT_SHORT = frozenset((124, 130, 137, 141, 143, -1, -2, -9, -15))


class _Attribution(NamedTuple):
    check_runs: list[CheckRun]
    culprit: int | None
    """The index of the command that failed, where that can be told."""
    skipped: set[int]
    """The commands that its failure kept from running."""
    symptom: Symptom | None


def judge(
    run: CommandRan, cwd: str, root: str, settings: CheckSettings, stashed: bool = False
) -> Verdict:
    """`cwd` and `root` are absolute, as the log spells them. For `stashed`, see `leaves_stash`."""
    status = _status(run)
    if status == "passed" and not any(settings) and _is_plain(run.command):
        return _PASSED
    commands = parse(run.command)
    checks = placed_checks(run.command, cwd, root, settings, stashed)
    if run.state in ("refused", "interrupted"):
        return Verdict("unknown", tuple(CheckResult(check, "unknown") for _, check in checks))
    paths = LogPaths(cwd, root)
    if not checks and status != "failed":
        return with_effects(Verdict(status), commands, paths)
    text = examined(run.output)
    if any(check.runner not in RUNNERS for _, check in checks):
        text = unlabelled(text)
    finished = run.state == "finished" and run.exit_code not in _CUT_SHORT
    whole = ShellRun(commands, text, status, finished)
    attribution = _attribute(whole, checks)
    ran = [
        command
        for index, command in enumerate(commands)
        if index not in attribution.skipped
        and not (index == attribution.culprit and _is_edit(command))
    ]
    return with_effects(_verdict_of(whole, attribution), ran, paths)


def leaves_stash(run: CommandRan, stashed: bool) -> bool:
    """Whether the next command will run with the changes under way set aside."""
    if "stash" not in run.command or run.state == "refused":
        return stashed
    if "No local changes to save" in run.output:
        return False
    cut_off = _status(run) == "failed" and "Dropped " not in run.output
    for command in parse(run.command):
        # In `git stash && pytest && git stash pop`, a failure leaves the stash where it is.
        if not (stashed and cut_off and command.needs is not None):
            stashed = is_stashed_after(command, stashed)
    return stashed


def _is_edit(command: Command) -> bool:
    return command.program in WRITERS or git_verb(command)[0] in ("checkout", "restore", "rm", "mv")


def _status(run: CommandRan) -> Outcome:
    if run.state != "finished" or run.exit_code in _CUT_SHORT:
        return "unknown"
    if run.exit_code is not None:
        return "failed" if run.exit_code else "passed"
    return "unknown" if run.errored is None else "failed" if run.errored else "passed"


def _is_plain(line: str) -> bool:
    """A quick look that rules out any check or change, which spares most lines the parser."""
    redirects = line.count(">") > line.count(">&") + line.count(">/dev/null")
    if redirects or "./" in line or ".\\" in line:
        return False
    return _RELEVANT_WORDS.isdisjoint(line.translate(_SEPARATORS).split())


def _verdict_of(run: ShellRun, attribution: _Attribution) -> Verdict:
    check_runs = attribution.check_runs
    culprit = None if attribution.culprit is None else run.commands[attribution.culprit]
    failed = next((each for each in check_runs if each.result.outcome == "failed"), None)
    diagnosis = None
    if failed:
        diagnosis = diagnose_check(failed, attribution.symptom)
        failed.result = failed.result._replace(error=diagnosis.error)
    elif culprit or run.status == "failed":
        diagnosis = diagnose_command(culprit, run.text, attribution.symptom)
        # A search through a check's output that finds nothing is no failure of the line.
        sifted = culprit and any(culprit.words in each.command.filters for each in check_runs)
        if sifted and diagnosis.trouble == "probe":
            diagnosis = None
    results = tuple(each.result for each in check_runs)
    if diagnosis is None:
        proven = all(each.outcome == "passed" for each in results)
        return Verdict("passed" if proven else "unknown", results)
    return Verdict(
        "failed",
        results,
        diagnosis.trouble,
        diagnosis.error,
        wrong_path=diagnosis.path,
        missing_program=diagnosis.program,
        culprit=quote(" ".join(culprit.words)) if culprit else None,
    )


def _attribute(run: ShellRun, checks: tuple[tuple[int, Check], ...]) -> _Attribution:
    """Weighs the checks together, since they share one output and one exit status."""
    check_runs = _check_runs(run, checks)
    _assign_shared_failures(check_runs)
    if run.status != "failed" and all(each.result.outcome == "passed" for each in check_runs):
        return _Attribution(check_runs, None, set(), None)
    symptom = symptom_in(run.text)
    failed = [each.index for each in check_runs if each.result.outcome == "failed"]
    culprit = failed[0] if failed else culprit_of(run, check_runs, symptom)
    skipped: set[int] = set()
    for index, command in enumerate(run.commands):
        if command.needs is not None and (command.needs == culprit or command.needs in skipped):
            skipped.add(index)
    for each in check_runs:
        if each.index in skipped:
            each.result = CheckResult(each.check, "unknown")
        elif each.index == culprit and not failed:
            error = each.empty or any_error_in(run.text)
            each.result = CheckResult(each.check, "failed", error=error, summary=each.empty)
    _pass_prerequisites(run, [each for each in check_runs if each.index not in skipped])
    return _Attribution(check_runs, culprit, skipped, symptom)


def _check_runs(run: ShellRun, checks: tuple[tuple[int, Check], ...]) -> list[CheckRun]:
    wanted = [runners_for(check, run.text) for _, check in checks]
    if len(checks) == 1 and run.commands[checks[0][0]].wrappers and TASK not in wanted[0]:
        # `pnpm exec` and `bun run` say when the tool that they launched has failed.
        wanted[0].append(TASK)
    outputs = {runner: read(runner, run.text) for runner in set().union(*wanted)}
    same_runner_count = Counter(check.runner for _, check in checks)
    return [
        CheckRun(
            run, index, check, [outputs[each] for each in runners], same_runner_count[check.runner]
        )
        for (index, check), runners in zip(checks, wanted, strict=True)
    ]


def _assign_shared_failures(check_runs: list[CheckRun]) -> None:
    """Where several checks take the same output for their own failure, the likeliest keeps it."""
    claims: dict[str | None, list[CheckRun]] = {}
    owned = any(each.owns_failure for each in check_runs)
    for each in check_runs:
        if each.failure and owned and not each.owns_failure:
            each.result = each.result_without_failure()
        elif each.failure:
            claims.setdefault(each.result.error, []).append(each)
    for rivals in claims.values():
        owner = max(rivals, key=_fit)
        for each in rivals:
            if each is not owner:
                doubtful = each.failure and each.failure.failed and each.owns_failure
                each.result = (
                    CheckResult(each.check, "unknown")
                    if doubtful
                    else each.result_without_failure()
                )


def _fit(check_run: CheckRun) -> tuple[bool, ...]:
    """How well the output fits a failure of this check. Of equals, the first is taken."""
    check = check_run.check
    said = " ".join(each.failed for each in check_run.outputs if each.failed)
    named = " ".join((*check_run.result.failing, said))
    return (
        check_run.status != "passed",
        check_run.blamed_by_name,
        check_run.owns_failure and check_run.result.summary is not None,
        any(each and each in named for each in (*check.targets[:20], *check.selectors[:20])),
        check_run.run.status == "failed" and check_run.command.suspect,
    )


def _pass_prerequisites(run: ShellRun, check_runs: list[CheckRun]) -> None:
    """What `&&` put before a check that gave its verdict must have succeeded."""
    succeeded = {
        each.command.needs
        for each in check_runs
        if each.printed_verdict and each.result.outcome != "unknown" and each.same_runner_count == 1
    }
    for index in reversed(range(len(run.commands))):
        if index in succeeded:
            succeeded.add(run.commands[index].needs)
    for each in check_runs:
        if each.index in succeeded and each.result.outcome == "unknown" and not each.empty:
            each.result = each.result._replace(outcome="passed")
