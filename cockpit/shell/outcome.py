"""One check's outcome: by its exit status where that can be believed, or else by its output."""

import re
from collections.abc import Sequence

from cockpit.base.text import lazy_pattern
from cockpit.model.commands import Check, CheckKind, CheckResult, Outcome
from cockpit.shell.attribution import Share, ShellRun, VisibleOutput, is_blamed, is_only_banners
from cockpit.shell.output import (
    Sign,
    any_error_in,
    first_line,
    holds,
    names_in,
    signs_in,
    summary_of,
    tests_counted,
)
from cockpit.shell.runners import error_for, runner_named, signs_for

# Output that a silent tool's neighbours may have printed.
_NOT_ITS_OWN = lazy_pattern(r"\n(?:(?:ok|\?) +\t.+|0 issues\.)")
_OF_TESTS = "pass|test|assert|example|spec|ok|!|failure|result"
# The last two are how tox ends, whatever its environment is called.
_OF_LINT = "problem|issue|offense|lint|congratulations :)|evaluation failed :("
_LOGGED_ERROR = r"(?:time=\S+ )?level=(?:error|fatal) msg=(.+)"
_COMPLAINTS = "error|ELIFECYCLE|ERR_"
# In a summary that goes on over several lines, the failures come before a line like these.
_CONTINUATION = lazy_pattern(r" *(?:\d+ passed \(.*\)$|Tests:? {2,})")
# Where each count has a line of its own, only the count of failures tells.
_PASSES_ALONE = lazy_pattern(r"[\Wℹ]*(?:(?i:pass|succe)\w*:? +\d+|\d+ pass)")


class JudgedCheck:
    """One check within a line. `result` may be revised once the other checks are known."""

    def __init__(self, run: ShellRun, index: int, check: Check, share: Share) -> None:
        self.run, self.index, self.check, self.share = run, index, check, share
        self.command = run.commands[index]
        self.direct = ":" not in check.runner
        """Whether the line names the tool itself, and not a task or a script that may run any."""
        self._view = VisibleOutput(run, index)
        self._status = self._own_status()
        self._passes = [sign for sign in share.signs if sign.says == "passed"]
        self.failures = self._failures()
        """The signs that it failed."""
        self.empty = self._empty()
        """The line in which it says that there was nothing to run."""
        self.result = self._result()

    @property
    def printed_verdict(self) -> bool:
        """Whether a verdict that can only be its own shows that it ran."""
        verdicts = (sign for sign in self.share.signs if sign.weight == "verdict")
        return is_blamed(self.check, self.run.text) or any(map(self._is_own, verdicts))

    @property
    def tool_failed(self) -> bool:
        """Whether the tool got as far as reporting on the code."""
        return any(sign.weight != "hint" and sign.about != "task" for sign in self.failures)

    def _is_own(self, sign: Sign) -> bool:
        return sign.about in ("run", "tests" if self.check.kind == "test" else "code")

    def _failures(self) -> list[Sign]:
        failed = [sign for sign in self.share.signs if sign.says == "failed"]
        if self._status == "passed":
            return failed if self._contradicts_status(failed) else []
        if any(sign.weight == "verdict" for sign in failed):
            return failed
        # A summary without failures outweighs what the tests printed, and a retry that worked.
        summed = [sign for sign in self._passes if sign.counts and sign.about == "tests"]
        if summed and (runner_named(self.check.runner).once or not self._view.searched):
            failed = [sign for sign in failed if sign.at > summed[-1].at]
        if any(sign.weight == "item" for sign in failed):
            return failed
        # A hint may be a test's own output, so it counts only where the run ended on it.
        cut = self._view.may_stop_early(self.share.text) or not self.run.finished
        doubtful = self._passes or cut or self._view.hidden or not self.share.alone
        hinted = any(sign.weight == "hint" for sign in failed)
        ended = self._view.searched or ends_in_crash(self.share.text, failed, 60)
        return failed if self._status == "failed" or (hinted and ended and not doubtful) else []

    def _contradicts_status(self, failed: list[Sign]) -> bool:
        """A tool's exit status is believed unless it ends on a failure. A script may lose one."""
        last_pass = max((sign.at for sign in self._passes if self._is_own(sign)), default=-1)
        for sign in filter(self._is_own, failed):
            late = sign.at > last_pass
            if sign.weight == "verdict" and (late or not self.direct or not sign.counts):
                return True
            if sign.weight == "item" and sign.about == "tests" and late and not self.direct:
                return True
        return not self.direct and not self._passes and ends_in_traceback(self.share.text)

    def _empty(self) -> str | None:
        empties = [sign for sign in self.share.signs if sign.says == "empty"]
        ran = any(sign.about == "tests" and _counts_a_test(sign) for sign in self._passes)
        tests = self.check.kind == "test"
        return summary_of(empties) if tests and not ran and not self.tool_failed else None

    def _result(self) -> CheckResult:
        signs, text = self.share.signs, self.share.text
        ran, left_out = tests_counted(signs) if self.check.kind == "test" else (None, 0)
        result = CheckResult(
            self.check, "unknown", skipped=names_in(signs, "skipped"), ran=ran, left_out=left_out
        )
        if self.empty:
            return result._replace(summary=self.empty, ran=0)
        if self.failures:
            verdicts = [sign for sign in self.failures if sign.weight == "verdict"]
            return result._replace(
                outcome="failed",
                failing=names_in(self.failures, "failed"),
                error=error_for(text, self.failures, self.check.runner),
                summary=summary_of(verdicts),
            )
        if self._status == "failed":
            return result._replace(outcome="failed", error=any_error_in(text or self.run.text))
        if error := self._logged_error():
            return result._replace(outcome="failed", error=error)
        if self._status == "passed" or (self.run.finished and self._output_proves_pass()):
            own = [sign for sign in self._passes if self._is_own(sign)]
            return result._replace(outcome="passed", summary=summary_of(own or self._passes))
        return result

    def _logged_error(self) -> str | None:
        """A linter that could not load the code logs why, and may still count no issues."""
        if self.check.kind != "lint" or self._status == "passed" or not self.direct:
            return None
        text = self.share.text
        if "level=" not in text or any(sign.about == "tests" for sign in signs_in(text)):
            return None  # tests in the same line may log errors too
        return first_line(text, _LOGGED_ERROR)

    def _own_status(self) -> Outcome:
        """Its own exit status, where the line's gives it or an `echo` after it does."""
        command, commands, text = self.command, self.run.commands, self.run.text
        if self.run.status == "passed" and command.passes_with_line:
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
        proofs = [sign for sign in self._passes[-50:] if self._is_proof(sign)]
        if not proofs:
            return self._passed_in_silence()
        last = proofs[-1]
        if runner_named(self.check.runner).once and not self._view.hidden and "%]" not in last.line:
            return True
        crashed = any(
            sign.at > last.at and sign.says == "failed" and sign.weight == "hint"
            for sign in self.share.signs
        )
        if crashed and not (self.direct and last.counts):
            return False
        return (self._view.keeps_errors or bool(last.counts)) and self._view.shows_end(
            self.share.text, *(each for sign in proofs[-5:] for each in self._failing_forms(sign))
        )

    def _is_proof(self, sign: Sign) -> bool:
        text, view = self.share.text, self._view
        if view.filters and _PASSES_ALONE.fullmatch(sign.line):
            return False
        if _CONTINUATION.match(sign.line):
            earlier = (line for line in text[: sign.at].split("\n") if line)
            cut = view.may_start_late(text) and all(line.startswith("    ") for line in earlier)
            if cut or (view.searched and not view.shows_end(text, "1 failed")):
                return False
        if sign.about == "task" or self._is_own(sign):
            return True
        # A task such as `check` may end with its linter, but a test run builds before it tests.
        mixed = not self.direct and not holds(self.check.runner, "test|spec")
        closes = not text[sign.at + len(sign.line) + 1 :].strip()
        return mixed and closes and not view.searched and self.share.alone

    def _failing_forms(self, sign: Sign) -> list[str]:
        """Lines that a failure would have printed. A search must let one of them through."""
        if sign.about == "task":
            return []
        if sign.counts is None:
            opposite = re.sub(r"(?i:succe\w+|pass\w*|^ok\b.*)", "", sign.line)
            shouts = sign.line.isupper() or not opposite
            failed = opposite.rstrip("*! ") + (" FAILED" if shouts else " failed")
            lines = [failed if opposite else "FAIL"] if opposite != sign.line else []
            return [*lines, "Found error:"] if sign.about == "code" else lines
        # The verdict before the counts, as in `ok. 3 passed`, would have been another.
        counts = re.sub(r"^.*?(?:\bok\b|[!！])", "", sign.line)
        if not {"failed", "errors", "problems"}.isdisjoint(sign.counts.by_role):
            # `Failed! - Failed: 1` repeats its first label as the verdict.
            label = re.match(r"(.+: )ok\b", sign.line)
            verdict = f"{label[1]}FAILED" if label else counts.strip(" -–").partition(":")[0] + "!"
            return [counts, verdict]
        # A task at the top of a workspace may run other packages' tests as well.
        alone = self.direct or self.check.folder or len(self.check.packages) == 1
        return [counts.replace("pass", "fail") if alone else "1 failed"]

    def _passed_in_silence(self) -> bool:
        """Tools like `tsc` say nothing when they pass, so no line may be unaccounted for."""
        text, view = self.share.text, self._view
        bare = is_only_banners(_NOT_ITS_OWN.sub("", text))
        if self.direct:
            silent = bare and runner_named(self.check.runner).silent
        else:
            # The script's own line is there, and neither it nor its package manager complained.
            no_error = self.command.program in ("bun", "pnpm") and not holds(text, _COMPLAINTS)
            merged = any(how.startswith("2>&") for how, _ in self.command.redirections)
            shared = no_error and merged and not self.share.alone
            started = text.lstrip().startswith(("$ ", "> "))
            silent = self.check.kind != "test" and started and (bare or shared)
        if not silent or self.run.status != "passed" or self.command.conditional:
            return False
        return self._surely_ran() and view.keeps_errors and view.shows_end("")

    def _surely_ran(self) -> bool:
        needs = self.command.needs
        before = None if needs is None else self.run.commands[needs]
        return (
            before is None
            or before.passes_with_line
            or before.program in ("cd", "echo", "tail", "head")
        )


def _counts_a_test(sign: Sign) -> bool:
    return sign.counts is None or bool(sign.counts.ran)


def ends_in_crash(text: str, signs: list[Sign], lines: int) -> bool:
    """Whether at most a few lines, and the frames of a stack, follow the last error."""
    hints = [sign for sign in signs if sign.says == "failed" and sign.weight == "hint"]
    if not hints:
        return False
    after = text[hints[-1].at + 1 :].split("\n")[1:]
    return sum(1 for line in after if line and not line[0].isspace()) <= lines


def ends_in_traceback(text: str) -> bool:
    """A script may catch an error, print it and still exit 0."""
    _, found, rest = text.rpartition("\nTraceback (most recent call last):")
    return bool(found) and sum(1 for line in rest.split("\n") if line[:1].strip()) == 1


def failure_in(text: str) -> str | None:
    """The error of some check whose output is in `text`, as a commit hook's may be."""
    failures = [sign for sign in signs_for(text) if sign.says == "failed"]
    shown = any(sign.weight in ("verdict", "item") for sign in failures)
    return error_for(text, failures) if shown else None


def kind_shown(signs: Sequence[Sign]) -> CheckKind | None:
    """What sort of check has an output like this, if any has."""
    said = [sign for sign in signs if sign.weight in ("verdict", "item")]
    tests = [sign for sign in said if sign.about == "tests"]
    # A job that reports `3 succeeded, 0 failed` need not be a test.
    if any(sign.weight == "item" or holds(sign.line.lower(), _OF_TESTS) for sign in tests):
        return "test"
    verdicts = [sign.line.lower() for sign in said if sign.weight == "verdict"]
    if any(holds(line, _OF_LINT) for line in verdicts):
        return "lint"
    return "build" if any("build " in line for line in verdicts) else None
