"""Reads a command's output, and finds in it how the checks went."""

import re
from functools import cache
from itertools import islice
from typing import NamedTuple

from cockpit.base.redaction import quote, redact
from cockpit.base.text import inert, lazy_pattern
from cockpit.model.commands import Check, CheckResult, Outcome
from cockpit.shell.command import SEARCHES, Command, program_of, split_options
from cockpit.shell.runners import ANY_ERROR, RUNNERS, TASK, Runner

_HEAD, _TAIL, _LONGEST_LINE, _MAX_NAMES = 24_000, 40_000, 400, 20
# What mise, turbo, pnpm and bun put before each line of a task's output.
_LABEL = lazy_pattern(
    r"\n(?:\[(?!warn\]|error\])[a-z][\w:.-]{0,40}\]"
    r"|[@\w][\w@/.-]{0,60}+[: ](?:test|lint|build|type|check)[\w:-]{0,30}:)(?: |(?=\n))"
)
_OPEN_PLACE = lazy_pattern(r"(?:\(|:\[)(\d+)$")


class ParsedOutput(NamedTuple):
    """What one runner's patterns found."""

    runner: Runner
    failed: str | None
    passed: str | None
    passes: int
    failing: tuple[str, ...]
    empty: str | None

    @property
    def shows_failure(self) -> bool:
        return bool(self.failed or (self.failing and not (self.passed and self.runner.whole)))


def examined(output: str) -> str:
    """Both ends of the output, without colour, and with no line long enough to slow a pattern.

    Every line follows a newline, which patterns find far faster than `^`.
    """
    if len(output) > _HEAD + _TAIL:
        output = output[:_HEAD].rpartition("\n")[0] + "\n" + output[-_TAIL:].partition("\n")[2]
    lines = inert(output.replace("\r\n", "\n").replace("\r", "\n")).split("\n")
    if max(map(len, lines)) <= _LONGEST_LINE:
        return "\n" + "\n".join(map(str.rstrip, lines))
    return "\n" + "\n".join(
        line.rstrip() if len(line) <= _LONGEST_LINE else redact(line)[:_LONGEST_LINE]
        for line in lines
    )


def unlabelled(text: str) -> str:
    return _LABEL.sub("\n", text)


@cache
def line_pattern(source: str) -> "re.Pattern[str]":
    return re.compile(f"\n(?:{source})", re.MULTILINE)


def first_line(text: str, *sources: str) -> str | None:
    """A quotation of what the first pattern to match found, or of its groups."""
    for source in sources:
        if match := line_pattern(source).search(text):
            return quote(" ".join(filter(None, match.groups())) or match[0])
    return None


def any_error_in(text: str) -> str | None:
    """For a run that is already known to have failed."""
    return first_line(text, *ANY_ERROR) or quote(text.strip().rpartition("\n")[2]) or None


def error_of(parsed: ParsedOutput, text: str) -> str | None:
    if parsed.runner is TASK:
        return any_error_in(text)
    return first_line(text, *parsed.runner.errors) or parsed.failed or parsed.failing[0]


def read(runner: Runner, text: str) -> ParsedOutput:
    matches = line_pattern(runner.failing).finditer(text) if runner.failing else ()
    found = dict.fromkeys(match[match.lastindex or 0] for match in matches)
    failing = (_OPEN_PLACE.sub(r":\1", quote(name, 160)) for name in islice(found, _MAX_NAMES))
    passes = _lines(runner.passed, text)
    failed, empty = _last(_lines(runner.failed, text)), _last(_lines(runner.empty, text))
    return ParsedOutput(runner, failed, _last(passes), len(passes), tuple(failing), empty)


def _lines(source: str, text: str) -> list[str]:
    return [match[0] for match in line_pattern(source).finditer(text)] if source else []


def _last(lines: list[str]) -> str | None:
    # Go's closing `FAIL` says less than the line before it.
    telling = [line for line in lines if len(line.split()) > 1] or lines
    return quote(telling[-1].strip("=\n ")) if lines else None


def runners_seen_in(text: str, language: str | None = None) -> list[Runner]:
    """The runners that a task or a hook may have called, to judge by its output."""
    return [
        runner
        for runner in dict.fromkeys((*RUNNERS.values(), TASK))
        if language is None or runner.language in (language, None)
        if any(cue in text for cue in runner.cues)
    ]


def runners_for(check: Check, text: str) -> list[Runner]:
    if check.runner in RUNNERS:
        return [RUNNERS[check.runner]]
    return runners_seen_in(text, check.language)


# One check's outcome: by its exit status where that can be believed, or else by its output.

# A group after other text, as in `--- (PASS|FAIL)`, does not match a bare `FAIL`.
_NESTED = lazy_pattern(r"(?<=[^^|(])\([^()]*+\)")
_COUNT = lazy_pattern(r"(?:-n|-|--lines=)?(\d{1,9})")


# A package manager names the script, and then the command that it stands for.
_BANNER = r"> \S+@\S+ .+|[$>] (?:tsc|tsgo|vue-tsc|eslint|go (?:build|vet))\b[^&|;\n]*$"


class ShellRun(NamedTuple):
    commands: tuple[Command, ...]
    text: str
    status: Outcome
    """The whole line's, by its exit status alone."""
    finished: bool


class CheckRun:
    """One check within a line. `result` may be revised once the other checks are known."""

    def __init__(
        self,
        run: ShellRun,
        index: int,
        check: Check,
        outputs: list[ParsedOutput],
        same_runner_count: int,
    ) -> None:
        self.run, self.index, self.check, self.same_runner_count = (
            run,
            index,
            check,
            same_runner_count,
        )
        self.command = run.commands[index]
        self.direct = check.runner in RUNNERS
        self.outputs = sorted(
            outputs,
            key=lambda each: (not self._is_own(each), not each.failed, each.runner is TASK),
        )
        own = [each for each in self.outputs if self._is_own(each) or each.runner is TASK]
        self.passing = next((each for each in own if each.passed), None)
        self.empty = next((each.empty for each in own if each.empty), None)
        if self.passing and self.passing.runner is not TASK:
            self.empty = None
        self.status = self._own_status()
        self.failure = next(filter(self._shows_own_failure, self.outputs), None)
        self.result = self._failed() or self.result_without_failure()

    @property
    def printed_verdict(self) -> bool:
        """Whether a verdict that can only be its own shows that it ran."""
        own = filter(self._is_own, self.outputs)
        return self.blamed_by_name or any(each.failed or each.passed for each in own)

    @property
    def blamed_by_name(self) -> bool:
        """Whether its task runner says that this task failed."""
        task = self.check.runner.partition(":")[2]
        said = " ".join(each.failed or "" for each in self.outputs if each.runner is TASK)
        return bool(task and re.search(rf"[\"`#: ]{re.escape(task)}[\]\"`]", said))

    @property
    def owns_failure(self) -> bool:
        return self.failure is not None and self._is_own(self.failure)

    def _is_own(self, parsed: ParsedOutput) -> bool:
        runner = parsed.runner
        return runner is not TASK and (self.direct or runner.kind == self.check.kind)

    def _shows_own_failure(self, parsed: ParsedOutput) -> bool:
        if self.status == "passed":
            return bool(parsed.failed) and self._is_own(parsed)
        return parsed.shows_failure

    def _failed(self) -> CheckResult | None:
        if failure := self.failure:
            error = error_of(failure, self.run.text)
            return CheckResult(self.check, "failed", failure.failing, error, failure.failed)
        if self.status == "failed" and not self.empty:
            return CheckResult(self.check, "failed", error=any_error_in(self.run.text))
        return None

    def result_without_failure(self) -> CheckResult:
        if self.empty:
            return CheckResult(self.check, "unknown", summary=self.empty)
        if self.status == "passed" or (self.run.finished and self._output_proves_pass()):
            return CheckResult(self.check, "passed", summary=self.passing and self.passing.passed)
        return CheckResult(self.check, "unknown")

    def _own_status(self) -> Outcome:
        """Its own exit status, where the line's gives it or an `echo` after it does."""
        command, commands, text = self.command, self.run.commands, self.run.text
        if self.run.status == "passed" and command.vouched:
            return "passed"
        after = self.index + len(command.filters) + 1
        if after >= len(commands) or commands[after].program != "echo":
            return "unknown"
        said = " ".join(commands[after].words[1:])[:200].strip()
        for mark in ("${PIPESTATUS[0]}", "${pipestatus[1]}") if command.filters else ("$?",):
            before, found, rest = said.partition(mark)
            pattern = rf"\n{re.escape(before)}(\d+){re.escape(rest)}(?=\n)"
            if found and len(codes := set(re.findall(pattern, text + "\n"))) == 1:
                return "passed" if codes == {"0"} else "failed"
        printed = said and f"\n{said}\n" in text + "\n"
        return "passed" if printed and commands[after].needs == self.index else "unknown"

    def _output_proves_pass(self) -> bool:
        passing, command, text = self.passing, self.command, self.run.text
        if passing is None:
            return self._passed_in_silence()
        if passing.passes < self.same_runner_count:
            return False
        if self.direct and passing.runner.whole:
            return True
        complete = passing.runner.whole or _shows_errors(command)
        return complete and _shows_end(command, text, self._had_it_failed(passing))

    def _had_it_failed(self, passing: ParsedOutput) -> str:
        """What a search would have to let through, where one line is sure to tell."""
        if passing.runner is RUNNERS["go test"] and "test" in self.check.runner:
            return "FAIL"
        # A task at the top of a workspace may run other packages' tests as well.
        alone = passing.passes == 1 and (self.check.folder or len(self.check.packages) == 1)
        summary = passing.passed or ""
        return summary.replace("pass", "fail") if alone and passing.runner.whole else ""

    def _passed_in_silence(self) -> bool:
        """Tools like `tsc` say nothing when they pass, so no line may be unaccounted for."""
        text, command = self.run.text, self.command
        banners = line_pattern(_BANNER)
        if self.direct:
            silent = RUNNERS[self.check.runner].silent
        else:
            silent = any("@" not in banner for banner in banners.findall(text))
        if not silent or self.run.status != "passed" or command.conditional:
            return False
        echoed = {" ".join(each.words[1:]) for each in self.run.commands if each.program == "echo"}
        expected = line_pattern(rf"{_BANNER}|(?:ok|\?) +\t.+|0 issues\.$")
        left = set(expected.sub("", text).split("\n")) - echoed - {""}
        return (
            not left and self._surely_ran() and _shows_errors(command) and _shows_end(command, "")
        )

    def _surely_ran(self) -> bool:
        needs = self.command.needs
        before = None if needs is None else self.run.commands[needs]
        return before is None or before.vouched or before.program in ("cd", "echo")


# What pipes and redirections left of a command's output.


def _shows_end(command: Command, text: str, verdict: str = "") -> bool:
    """Whether the last lines that it printed are in the output.

    A search that would have let the failing `verdict` through is as good.
    """
    if any(operator in (">", ">>", "&>", "1>") for operator, _ in command.redirections):
        return False
    lines = len(text.strip("\n").splitlines())
    for words in command.filters:
        program = program_of(words[0]) if words else ""
        if program == "head":
            counts = [match[1] for word in words[1:] if (match := _COUNT.fullmatch(word))]
            # Blank lines at either end may have been dropped from the log.
            if "-c" in words or lines + 2 >= int(counts[0] if counts else 10):
                return False
        elif program in SEARCHES:
            if not (verdict and _keeps(verdict, words)):
                return False
        elif program not in ("tail", "cat", "tee"):
            return False
    return True


def _shows_errors(command: Command) -> bool:
    """Whether its standard error was kept, and nothing could have stopped it silently."""
    dropped = any(operator in ("2>", "2>>") for operator, _ in command.redirections)
    return not dropped and not any("timeout" in wrapper[0] for wrapper in command.wrappers)


def _keeps(verdict: str, words: tuple[str, ...]) -> bool:
    options, operands = split_options(words[1:], ("-A", "-B", "-C"))
    letters = "".join(flag for flag, _ in options if not flag.startswith("--"))
    if any(letter in letters for letter in "cmoql") or not operands:
        return False
    pattern = operands[0]
    if "i" in letters:
        pattern, verdict = pattern.upper(), verdict.upper()
    sought = (each.strip("^()\\") for each in _NESTED.sub("", pattern).split("|"))
    if "v" in letters:
        return "FAIL" not in pattern.upper() and not any(each in verdict for each in sought)
    # A count in the summary would have been another.
    return any(each in verdict and not any(map(str.isdigit, each)) for each in sought if each)
