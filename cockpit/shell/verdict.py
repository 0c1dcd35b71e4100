"""The judgement on one run of a shell line."""

from collections.abc import Sequence
from functools import lru_cache

from cockpit.base.redaction import quote
from cockpit.base.settings import CheckSettings
from cockpit.base.text import lazy_pattern
from cockpit.model.commands import Check, CheckKind, CheckResult, Outcome, Verdict
from cockpit.model.events import CommandRan
from cockpit.shell.attribution import (
    ShellRun,
    VisibleOutput,
    does_work,
    prints_old_text,
    shares_of,
    split_output,
)
from cockpit.shell.checks import check_by_output, may_hold_check, placed_checks
from cockpit.shell.classify_failure import (
    Symptom,
    culprit_of,
    diagnose_check,
    diagnose_command,
    is_throw_away,
    symptom_in,
)
from cockpit.shell.command import NEVER_CHECKS, Command, LogPaths, names, paths_of, program_of
from cockpit.shell.coverage import is_umbrella
from cockpit.shell.effects import WRITERS, git_verb, is_stashed_after, with_effects
from cockpit.shell.outcome import JudgedCheck, ends_in_crash, ends_in_traceback, kind_shown
from cockpit.shell.output import any_error_in, cleaned, signs_in
from cockpit.shell.parser import parse
from cockpit.shell.programs import TOOLS
from cockpit.shell.tasks import kind_of, script_in

_SEPARATORS = str.maketrans(dict.fromkeys("/\\;&|()`\"'@.=", " "))
_CHANGING_WORDS = (WRITERS - {"sed"}) | names(
    "commit push pull merge rebase am apply cherry-pick checkout restore reset -i -Ei -ri"
    " --in-place curl wget"
)
# Windows PowerShell wraps the first line of a program's standard error like this, and exits 1.
_WRAPS_STDERR = "NativeCommandError"
_WRAPPED_STDERR = lazy_pattern(
    r"\n(?:At line:\d.*|\+ .*| +\+ (?:CategoryInfo|FullyQualifiedErrorId) .*)"
)
_PASSED = Verdict("passed")
_LOG_VERBS = names("log logs trace")
_FETCHERS = names("curl wget http xh")
_TRUSTED_STATUS = NEVER_CHECKS - _FETCHERS
"""When one of these exits 0, nothing that it printed says otherwise."""
_ERROR_REPLY = lazy_pattern(r'\{\s*+"(?:error"\s*+:\s*+["{]|type"\s*+:\s*+"error")|\n\S+:\d+:in ')
_LAST_CHARACTERS = 8000
_OF_CODE = lazy_pattern(r"\.\w{1,5}[:(]\d|\d:\d++ |(?i:lint|offense|problem|\bfiles?\b|:[()])")
_LINTER_WORDS = lazy_pattern(r"\b\d++ (?:source )?files?\b|\b0 errors and \d++ warnings")
_TEST_WORDS = lazy_pattern(r"(?i)(?<![/.])(?:test|spec)s?\b(?![/.])|(?<!checks )\bpass|\bok\b")
# How tox and nox sum up each environment.
_SUBTASK_PASSED = lazy_pattern(r"\n(?:  ([\w.-]++): OK \(|nox > \* ([\w.-]++): success)")
_ONE_PASS = lazy_pattern(r"\n *+(?:\[?(?:PASS(?:ED)?|OK|ok)\]?:?|[✓✔✅]) ++\S")
# What a shell says of a file that it cannot run.
_NOT_RUN = lazy_pattern(
    r"\n(?:\S*sh: (?:line \d++: )?(\S+): (?:No such file|Permission denied|cannot execute)"
    r"|(\S+): line \d++: syntax error)"
)
# Stopped by `timeout`, Ctrl-C, `kill` or a closed pipe: this says nothing about the code.
_CUT_SHORT = frozenset((124, 130, 137, 141, 143, -1, -2, -9, -15))


def judge(
    run: CommandRan, cwd: str, root: str, settings: CheckSettings, stashed: bool = False
) -> Verdict:
    """`cwd` and `root` are absolute, as the log spells them. For `stashed`, see `follow_stash`."""
    status = _status(run)
    if status == "passed" and not any(settings) and _is_plain(run.command):
        return _PASSED
    commands = parse(run.command)
    checks = placed_checks(run.command, cwd, root, settings, stashed, run.output)
    if run.state in ("refused", "interrupted"):
        return Verdict("unknown", tuple(CheckResult(check, "unknown") for _, check in checks))
    paths = paths_of(cwd, root)
    if not checks and not _output_matters(run, commands, status):
        return with_effects(Verdict(status), commands, paths)
    whole = _shell_run(run, commands, status)
    checks = checks or _checks_by_output(whole, paths, stashed)
    if not checks and whole.status != "failed":
        return with_effects(_without_checks(whole), commands, paths)
    verdict, ran = _with_checks(whole, checks)
    return with_effects(verdict, ran, paths)


def follow_stash(run: CommandRan, stashed: bool) -> tuple[bool, bool]:
    """Whether the changes under way are now set aside, and whether they have just come back."""
    if "stash" not in run.command or run.state == "refused":
        return stashed, False
    if "No local changes to save" in run.output:
        return False, False
    cut_off = _status(run) == "failed" and "Dropped " not in run.output
    went = stashed or "Applied autostash" in run.output
    for command in parse(run.command):
        # In `git stash && pytest && git stash pop`, a failure leaves the stash where it is.
        if not (stashed and cut_off and command.needs is not None):
            stashed = is_stashed_after(command, stashed)
            went = went or stashed
    return stashed, went and not stashed


def _is_edit(command: Command) -> bool:
    return command.program in WRITERS or git_verb(command)[0] in ("checkout", "restore", "rm", "mv")


def _status(run: CommandRan) -> Outcome:
    if run.state != "finished" or run.exit_code in _CUT_SHORT:
        return "unknown"
    if run.exit_code is not None:
        return "failed" if run.exit_code else "passed"
    return "unknown" if run.errored is None else "failed" if run.errored else "passed"


@lru_cache(maxsize=512)
def _is_plain(line: str) -> bool:
    """A quick look that rules out any check or change, which spares most lines the parser."""
    redirects = line.count(">") > line.count(">&") + line.count(">/dev/null")
    if redirects or "./" in line or ".\\" in line:
        return False
    return not may_hold_check(line) and _CHANGING_WORDS.isdisjoint(
        line.translate(_SEPARATORS).split()
    )


def _output_matters(run: CommandRan, commands: tuple[Command, ...], status: Outcome) -> bool:
    """False for look-ups, and where the status vouches for everyday programs such as `git add`."""
    if status == "failed":
        return True
    vouches = status == "passed" and _WRAPS_STDERR not in run.output
    return any(
        does_work(each)
        for each in commands
        if not (vouches and each.passes_with_line and each.program in _TRUSTED_STATUS)
    )


def _shell_run(run: CommandRan, commands: tuple[Command, ...], status: Outcome) -> ShellRun:
    text = cleaned(run.output)
    if _WRAPS_STDERR in text:
        text = _WRAPPED_STDERR.sub("", text)
        for program in {command.program for command in commands}:
            text = text.replace(f"\n{program} : ", "\n").replace(f"\n{program}.exe : ", "\n")
        status = "unknown" if run.exit_code in (1, None) else status
    finished = run.state == "finished" and run.exit_code not in _CUT_SHORT
    return ShellRun(commands, text, status, finished)


def _last_actors(run: ShellRun) -> list[tuple[int, str]]:
    """In each stretch of output, the last command that did something, unless a log follows it."""
    found = []
    for part in split_output(run):
        actors = [index for index in part.indexes if does_work(run.commands[index])]
        if actors and not any(
            prints_old_text(run, index) for index in part.indexes if index > actors[-1]
        ):
            found.append((actors[-1], part.text))
    return found


def _end_of(text: str) -> str:
    return text[text.find("\n", max(len(text) - _LAST_CHARACTERS, 0)) :]


def _prints_a_log(command: Command) -> bool:
    """As `zcat` and `glab ci trace` do. The results in it are those of an earlier run."""
    return command.program.endswith("cat") or not _LOG_VERBS.isdisjoint(command.words[1:3])


def _checks_by_output(
    run: ShellRun, paths: LogPaths, stashed: bool
) -> tuple[tuple[int, Check], ...]:
    """A command that nothing names as a check is one if its output has the shape of one."""
    found = []
    for index, text in _last_actors(run):
        command = run.commands[index]
        if (
            command.program in NEVER_CHECKS
            or is_throw_away(command)
            or VisibleOutput(run, index).hidden
        ):
            continue
        if _prints_a_log(command) or any(prints_old_text(run, each) for each in range(index)):
            continue
        kind = kind_shown(signs_in(_end_of(text))) or _kind_by_passes(command, text)
        # An issue tracker counts issues too. A linter that finds some says where, or fails.
        if kind == "lint" and run.status != "failed" and not _OF_CODE.search(text):
            continue
        if kind:
            for earlier in run.commands[:index]:
                stashed = is_stashed_after(earlier, stashed)
            check = check_by_output(command, paths, kind)
            found.append((index, check._replace(tree="stashed") if stashed else check))
    return tuple(found)


def _kind_by_passes(command: Command, text: str) -> CheckKind | None:
    """A script with a test's name may list what passed, and never sum it up."""
    if len(_ONE_PASS.findall(_end_of(text))) < 2:
        return None
    script = script_in(command)
    return "test" if script and kind_of(program_of(script[0])) == "test" else None


def _without_checks(run: ShellRun) -> Verdict:
    """For a line that did not fail by its exit status, which may not be the one that matters."""
    for index, text in _last_actors(run) if run.finished else ():
        command, text = run.commands[index], _end_of(text)
        if command.program in _FETCHERS:
            if _ERROR_REPLY.search(text):
                return Verdict("unknown")
        elif _shows_failure(run, index, text):
            verdict = diagnose_command(command, text, symptom_in(text))
            return verdict._replace(culprit=quote(" ".join(command.words)))
    if run.status == "unknown":
        return Verdict("unknown", masked=run.finished)
    masked = any(
        each.filters and not each.passes_with_line and does_work(each) for each in run.commands
    )
    return Verdict("unknown", masked=True) if masked else Verdict("passed")


def _shows_failure(run: ShellRun, index: int, text: str) -> bool:
    command = run.commands[index]
    believed = run.status == "passed" and command.passes_with_line
    if (believed and command.program in NEVER_CHECKS) or "--help" in command.words:
        return False
    if believed:
        return ends_in_traceback(text)
    if any(command.words[0] in named for named in _NOT_RUN.findall(text)):
        return True
    failed = [sign for sign in signs_in(text) if sign.says == "failed" and sign.about != "tests"]
    if any(prints_old_text(run, each) for each in range(index)):
        return ends_in_crash(text, failed, 0)
    told = any(sign.weight != "hint" for sign in failed) and command.program != "git"
    missing = "not found" in text and (symptom := symptom_in(text)) and symptom.program
    return told or missing == command.program or ends_in_crash(text, failed, 6)


def _by_what_it_ran(run: JudgedCheck) -> CheckResult:
    """A task's name says less than its script and its output do."""
    result, check, text = run.result, run.check, run.run.text
    if result.outcome == "passed" and check.runner.startswith("task:"):
        passed = {f"task:{one or other}" for one, other in _SUBTASK_PASSED.findall(run.share.text)}
        if passed:
            check = check._replace(includes=tuple(sorted(passed.union(check.includes))))
    if check.kind == "test" and is_umbrella(check) and result.ran is None:
        signs = run.share.signs
        tested = any(sign.about == "tests" for sign in signs) or bool(_TEST_WORDS.search(text))
        tested = tested or any(map(_runs_tests, check.includes))
        whole = not run.command.filters and any(sign.about == "code" for sign in signs)
        if not tested and (check.includes or whole or _LINTER_WORDS.search(text)):
            check = check._replace(kind="lint")
    return result if check is result.check else result._replace(check=check)


def _runs_tests(runner: str) -> bool:
    return (TOOLS[runner].kind if runner in TOOLS else kind_of(runner)) == "test"


def _with_checks(
    run: ShellRun, checks: Sequence[tuple[int, Check]]
) -> tuple[Verdict, Sequence[Command]]:
    """The verdict, and the commands that ran. The checks share one output and one exit status."""
    judged = [
        JudgedCheck(run, index, check, share)
        for (index, check), share in zip(checks, shares_of(run, checks), strict=True)
    ]
    if run.status != "failed" and all(each.result.outcome == "passed" for each in judged):
        return Verdict("passed", tuple(map(_by_what_it_ran, judged))), run.commands
    failed = [each.index for each in judged if each.result.outcome == "failed"]
    symptom = None if failed else symptom_in(run.text)
    culprit = failed[0] if failed else culprit_of(run, judged, symptom)
    skipped: set[int] = set()
    ran = []
    for index, command in enumerate(run.commands):
        if command.needs is not None and (command.needs == culprit or command.needs in skipped):
            skipped.add(index)
        elif index != culprit or not _is_edit(command):
            ran.append(command)
    for each in judged:
        if each.index in skipped:
            each.result = CheckResult(each.check, "unknown")
        elif each.index == culprit and not failed:
            error = each.empty or any_error_in(run.text)
            each.result = each.result._replace(outcome="failed", error=error, summary=each.empty)
    _pass_prerequisites(run, [each for each in judged if each.index not in skipped])
    blamed = None if culprit is None else run.commands[culprit]
    return _verdict_of(run, judged, blamed, symptom), ran


def _verdict_of(
    run: ShellRun, judged: list[JudgedCheck], culprit: Command | None, symptom: Symptom | None
) -> Verdict:
    failure = None
    if failed := next((each for each in judged if each.result.outcome == "failed"), None):
        failure = diagnose_check(failed)
        failed.result = failed.result._replace(error=failure.error)
    elif culprit or run.status == "failed":
        failure = diagnose_command(culprit, run.text, symptom)
        # A search through a check's output that finds nothing is no failure of the line.
        filters = culprit and any(culprit.words in each.command.filters for each in judged)
        if filters and failure.trouble == "probe":
            failure = None
    results = tuple(map(_by_what_it_ran, judged))
    if failure is None:
        proven = all(each.outcome == "passed" for each in results)
        return Verdict("passed" if proven else "unknown", results)
    return failure._replace(
        checks=results, culprit=quote(" ".join(culprit.words)) if culprit else None
    )


def _pass_prerequisites(run: ShellRun, judged: list[JudgedCheck]) -> None:
    """What `&&` put before a check that gave its verdict must have succeeded."""
    succeeded = {
        each.command.needs
        for each in judged
        if each.printed_verdict and each.result.outcome != "unknown"
    }
    for index in reversed(range(len(run.commands))):
        if index in succeeded:
            succeeded.add(run.commands[index].needs)
    for each in judged:
        if each.index in succeeded and each.result.outcome == "unknown" and not each.empty:
            each.result = each.result._replace(outcome="passed")
