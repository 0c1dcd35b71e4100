"""Works out which of a line's commands printed what, and how much of it the pipes let through."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from cockpit.base.text import lazy_pattern
from cockpit.model.commands import Check, Outcome
from cockpit.shell.command import (
    GIT_LOOK_UPS,
    HARMLESS,
    LOOK_UPS,
    PACKAGE_MANAGERS,
    SEARCHES,
    Command,
    names,
    program_of,
    split_options,
)
from cockpit.shell.effects import git_verb
from cockpit.shell.output import Sign
from cockpit.shell.runners import runner_named, signs_for


class ShellRun(NamedTuple):
    """One run of a line: its commands, and their output after `cleaned`."""

    commands: tuple[Command, ...]
    text: str
    status: Outcome
    """The whole line's, by its exit status alone."""
    finished: bool


class Part(NamedTuple):
    """The stretch of output that some commands share."""

    indexes: range
    text: str


class Share(NamedTuple):
    """What one check is taken to have printed."""

    text: str
    signs: list[Sign]
    alone: bool = True
    """False where another command, or an old log, may have printed some of `text`."""


def is_look_up(command: Command) -> bool:
    words = command.words
    if command.program == "sed":
        return not any(word.startswith("-i") for word in words)
    if command.program == "gh":
        reads_api = words[1:2] == ("api",) and {"-X", "-f", "-F", "--method"}.isdisjoint(words)
        viewing = {"view", "list", "checks", "status", "diff", "watch"}
        return reads_api or not viewing.isdisjoint(words[1:3])
    shows_log = command.program == "journalctl" or not {"log", "logs"}.isdisjoint(words[1:3])
    return shows_log or command.program in LOOK_UPS or git_verb(command)[0] in GIT_LOOK_UPS


_LISTERS = names("ls find fd stat file wc which test [ [[ tree du ps lsof pgrep type command")


def prints_old_text(run: ShellRun, index: int) -> bool:
    """Whether it prints stored text, which may hold the results of some earlier run."""
    command = run.commands[index]
    if command.piped_into or command.program in _LISTERS or not is_look_up(command):
        return False
    if git_verb(command)[0] in ("status", "rev-parse") or _saved_to(command, tee=False):
        return False
    return all(_saved_to(each).isdisjoint(command.words) for each in run.commands[:index])


def does_work(command: Command) -> bool:
    """Whether it does something, and so may fail in a way that matters."""
    idle = command.piped_into or command.program in HARMLESS or command.program in ("cd", "source")
    return not idle and not is_look_up(command)


# What pipes and redirections left of a command's output.

_COUNT = lazy_pattern(r"(?:-n|-|--lines=)?(\d{1,9})")
# A group after other text, as in `--- (PASS|FAIL)`, does not match a bare `FAIL`.
_NESTED = lazy_pattern(r"(?<=[^^|(\\])\([^()]*+\)")
_REGEX_NUMBER = lazy_pattern(r"(?:\[0-9\]|\\d|\\s)\\?[+*]?")
_WHOLE = names("cat tee sort uniq cut sed tr Out-String Tee-Object Out-Host")


def _saved_to(command: Command, tee: bool = True) -> set[str]:
    files = {to for how, to in command.redirections if how in (">", ">>", "&>", "1>", "*>")}
    return files | set(command.words[1:] if tee and command.program == "tee" else ())


class VisibleOutput:
    """What reached the log of one command's output."""

    def __init__(self, run: ShellRun, index: int) -> None:
        self._command = command = run.commands[index]
        filters = command.filters
        self.hidden = False
        """Whether it went to a file that the line does not read again."""
        if files := _saved_to(command, tee=False):
            later = run.commands[index + 1 :]
            reader = next((each for each in later if not files.isdisjoint(each.words)), None)
            self.hidden = reader is None
            filters = (reader.words, *reader.filters) if reader else ()
        self.filters = [_as_posix(words) for words in filters if words]
        self.searched = any(words[0] in SEARCHES for words in self.filters)

    @property
    def keeps_errors(self) -> bool:
        """Whether its standard error was kept, and nothing could have stopped it silently."""
        dropped = any(how in ("2>", "2>>") for how, _ in self._command.redirections)
        return not dropped and not any("timeout" in each for each in self._command.launchers)

    def may_stop_early(self, text: str) -> bool:
        return self._may_be_cut(text, "head")

    def may_start_late(self, text: str) -> bool:
        return self._may_be_cut(text, "tail")

    def _may_be_cut(self, text: str, by: str) -> bool:
        # Blank lines at either end may have been dropped from the log.
        lines = text.strip("\n").count("\n") + 3
        for words in self.filters:
            counts = [match[1] for word in words[1:] if (match := _COUNT.fullmatch(word))]
            if words[0] == by and ("-c" in words or lines >= int(counts[0] if counts else 10)):
                return True
        return False

    def shows_end(self, text: str, *failures: str) -> bool:
        """Whether its last lines are in `text`, or a search would have kept one of `failures`."""
        if self.hidden or self.may_stop_early(text):
            return False
        for words in self.filters:
            if words[0] in SEARCHES:
                if not any(_keeps(each, words) for each in failures):
                    return False
            elif words[0] not in ("head", "tail") and (
                words[0] not in _WHOLE or (words[0] == "sed" and not words[-1].startswith("s"))
            ):
                return False
        return True


def _as_posix(words: tuple[str, ...]) -> tuple[str, ...]:
    program = program_of(words[0])
    if program == "Select-Object":
        return ("tail" if "-last" in map(str.lower, words) else "head", *words[1:])
    if program == "Select-String":
        inverted = "-notmatch" in map(str.lower, words)
        sought = (word for word in words[1:] if not word.startswith("-"))
        return ("grep", "-iv" if inverted else "-i", "|".join(sought))
    return (program, *words[1:])


def _keeps(failure: str, words: tuple[str, ...]) -> bool:
    options, operands = split_options(words[1:], ("-A", "-B", "-C", "-e"))
    letters = "".join(flag for flag, _ in options if not flag.startswith("--"))
    pattern = "|".join([value for flag, value in options if flag == "-e"] or operands[:1])
    if any(letter in letters for letter in "cmoql") or not pattern:
        return False
    if "i" in letters:
        pattern, failure = pattern.lower(), failure.lower()
    plain = _REGEX_NUMBER.sub("", _NESTED.sub("", pattern))
    sought = [each.replace("\\", "").strip("^()") for each in plain.split("|")]
    if "v" in letters:
        hides = "fail" in pattern.lower() or "error" in pattern.lower()
        return not hides and not any(each in failure for each in sought if each)
    # A count in the summary would have been another.
    return any(each in failure and not any(map(str.isdigit, each)) for each in sought if each)


# Cutting the output at the lines that the shell line itself echoed.

_VARIABLE = lazy_pattern(r"\$\{[^}]*+\}|\$\([^)]*+\)|\$(?:\?|\w++)")
_BANNER = lazy_pattern(r"\n(?:\$ \S|> \S+@\S+ )")


def split_output(run: ShellRun) -> list[Part]:
    """The echoed lines are left out, so `echo "All tests passed"` proves nothing."""
    text, parts, first, start = run.text + "\n", [], 0, 0
    for index, command in enumerate(run.commands[:200]):
        if command.program not in ("echo", "printf") or command.filters or _saved_to(command):
            continue
        words = [word for word in command.words[1:] if word not in ("-e", "-n")]
        said = " ".join(words).replace("\\n", "\n").strip().rpartition("\n")[2][:200]
        opening, *rest = _VARIABLE.split(said)
        at = text.find(f"\n{opening}" if rest else f"\n{opening}\n", start) if opening else -1
        if at >= 0:
            parts.append(Part(range(first, index), text[start:at]))
            first, start = index + 1, text.index("\n", at + 1)
    return [*parts, Part(range(first, len(run.commands)), text[start:-1])]


def _by_banners(run: ShellRun, part: Part, indexes: list[int]) -> list[Part]:
    """A package manager prints each script before it runs it."""
    scripts = [index for index in indexes if run.commands[index].program in PACKAGE_MANAGERS]
    if len(indexes) < 2 or indexes[-1] not in scripts:
        return [part]
    if not (starts := [match.start() for match in _BANNER.finditer(part.text)]):
        return [part]
    if scripts != indexes or len(starts) != len(indexes) or part.text[: starts[0]].strip():
        if not is_only_banners(part.text[starts[-1] :]):
            return [part]
        indexes, starts = [part.indexes.start, indexes[-1]], [0, starts[-1]]
    spans = zip(pairwise([*indexes, part.indexes.stop]), pairwise([*starts, None]), strict=True)
    return [Part(range(*which), part.text[slice(*where)]) for which, where in spans]


def is_only_banners(text: str) -> bool:
    return all(line.startswith(("$ ", "> ", "npm warn")) for line in text.split("\n") if line)


# Dividing one stretch of output among the checks that may have printed it.

_EXTENSIONS = {
    "python": (".py",), "go": (".go",), "rust": (".rs",), "js": (".ts", ".js", ".vue", ".mjs"),
}  # fmt: skip


def shares_of(run: ShellRun, checks: Sequence[tuple[int, Check]]) -> list[Share]:
    shares = [Share("", []) for _ in checks]
    for stretch in split_output(run):
        indexes = sorted({index for index, _ in checks if index in stretch.indexes})
        for part in _by_banners(run, stretch, indexes):
            here = [at for at, (index, _) in enumerate(checks) if index in part.indexes]
            assigned = _divided(run, part, [checks[at] for at in here]) if here else []
            for at, share in zip(here, assigned, strict=True):
                shares[at] = share
    return shares


def _divided(run: ShellRun, part: Part, checks: list[tuple[int, Check]]) -> list[Share]:
    signs = signs_for(part.text, *(check.runner for _, check in checks))
    replayed = [index for index in part.indexes if prints_old_text(run, index)]
    if replayed:
        signs = _without_replayed(run, signs, checks, replayed)
    if len(checks) == 1:
        actors = sum(does_work(run.commands[index]) for index in part.indexes)
        return [Share(part.text, signs, not replayed and actors <= 1)]
    assigned: list[list[Sign]] = [[] for _ in checks]
    tests = [at for at, (_, check) in enumerate(checks) if check.kind == "test"]
    others = [at for at in range(len(checks)) if at not in tests]
    for about, group in (("tests", tests or others), ("code", others or tests)):
        blocks = list(_blocks([sign for sign in signs if sign.about == about]))
        for at, block in _matched(run, blocks, [checks[at] for at in group]):
            assigned[group[at]] += block
    for sign in signs:
        if sign.about in ("run", "task"):
            for at in _owners(run, sign, checks, assigned):
                assigned[at].append(sign)
    return [Share(part.text, sorted(each, key=lambda sign: sign.at), False) for each in assigned]


def _without_replayed(
    run: ShellRun, signs: list[Sign], checks: list[tuple[int, Check]], replayed: list[int]
) -> list[Sign]:
    """With an old log in the same stretch, only the block at the checks' end of it is theirs."""
    silent = (
        VisibleOutput(run, at).hidden or runner_named(check.runner).silent for at, check in checks
    )
    if all(silent) or (
        run.status == "passed" and all(run.commands[at].passes_with_line for at, _ in checks)
    ):
        return []
    blocks = list(_blocks([sign for sign in signs if sign.about in ("tests", "code")]))
    before, after = replayed[0] < checks[-1][0], replayed[-1] > checks[0][0]
    if len(blocks) <= len(checks):
        return [sign for sign in signs if sign.weight != "hint"]
    kept = [] if before and after else blocks[-len(checks) :] if before else blocks[: len(checks)]
    return [sign for block in kept for sign in block]


def _blocks(signs: list[Sign]) -> Iterator[list[Sign]]:
    """The signs of one run after another. A run's summary may take several lines."""
    block: list[Sign] = []
    for sign in signs:
        verdicts = [each for each in block[-8:] if each.weight == "verdict"]
        if verdicts:
            last = verdicts[-1]
            near = sign.at - last.at - len(last.line) < 3
            again = sign.line != "FAIL" and any(_repeats(sign, each) for each in verdicts)
            fits = sign.says == last.says or (sign.about == "tests" and sign.weight != "item")
            continues = near and fits and not again
            ends = not continues and not (sign.says == last.says == "failed" and not again)
        else:
            ends = sign.says == "passed" and any(each.weight == "item" for each in block[-8:])
        if ends:
            yield block
            block = []
        block.append(sign)
    if block:
        yield block


def _repeats(sign: Sign, earlier: Sign) -> bool:
    """Whether it says again what one run's summary says once."""
    if sign.counts and earlier.counts:
        shared = (sign.counts.by_role.keys() & earlier.counts.by_role.keys()) - {"other"}
        return bool(shared) and sign.counts.of_groups == earlier.counts.of_groups
    first, second = (re.sub(r"[\d\W]+", "", each.line[:14]) for each in (sign, earlier))
    return sign.weight == "verdict" and first == second


def _has_verdict(block: Sequence[Sign]) -> bool:
    return any(sign.weight == "verdict" for sign in block)


def _fails(block: Sequence[Sign]) -> bool:
    return any(sign.says == "failed" and sign.weight in ("verdict", "item") for sign in block)


def _matched(
    run: ShellRun, blocks: list[list[Sign]], checks: list[tuple[int, Check]]
) -> list[tuple[int, list[Sign]]]:
    """Pairs each block with a check: in order where the numbers agree, else a failure alone."""
    if len(checks) == 1:
        return [(0, block) for block in blocks]
    blocks = [block for block in blocks if _has_verdict(block) or _fails(block)]
    printing = [
        at
        for at, (index, check) in enumerate(checks)
        if not _is_quiet(check, run.text) and not VisibleOutput(run, index).hidden
    ]
    failing = [block for block in blocks if _fails(block)]
    if not failing:
        return list(zip(printing, blocks, strict=False)) if len(blocks) >= len(printing) else []
    by_package = any(check.runner in ("go test", "cargo test") for _, check in checks)
    if len(blocks) == len(checks) and not by_package:
        return list(enumerate(blocks))
    owners = [
        max(range(len(checks)), key=lambda at: _likelihood(run, block, checks[at], at == order))
        for block in failing[:20]
        for order in [blocks.index(block)]
    ]
    rest = [at for at in printing if at not in owners]
    passing = [block for block in blocks if not _fails(block)]
    certain = len(rest) == len(passing) and not by_package
    pairs = list(zip(owners, failing, strict=False))
    return [*pairs, *zip(rest, passing, strict=True)] if certain else pairs


def _is_quiet(check: Check, text: str) -> bool:
    return runner_named(check.runner).silent or (check.kind == "types" and "tsc " in text)


def _likelihood(
    run: ShellRun, block: Sequence[Sign], placed: tuple[int, Check], in_order: bool
) -> tuple[bool, ...]:
    """How well a failure fits a check. Of equals, the first is taken."""
    index, check = placed
    command, said = run.commands[index], " ".join(sign.line for sign in block[:50])
    extensions = _EXTENSIONS.get(check.language or "", ("",))
    return (
        not (run.status == "passed" and command.passes_with_line),
        is_blamed(check, run.text),
        any(each in said for each in extensions),
        any(each and each in said for each in (*check.targets[:20], *check.selectors[:20])),
        "error TS" in said and check.kind == "types",
        _is_quiet(check, run.text) != _has_verdict(block),
        run.status == "failed" and command.may_fail_line,
        in_order,
    )


def is_blamed(check: Check, text: str) -> bool:
    """Whether its task runner says that this task failed."""
    task = check.runner.partition(":")[2]
    spellings = (f" {task}] Error", f'"{task}" exited', f"`{task}` failed", f'"{task}": exit')
    return bool(task) and any(each in text for each in spellings)


def _owners(
    run: ShellRun, sign: Sign, checks: list[tuple[int, Check]], assigned: list[list[Sign]]
) -> list[int]:
    """For a sign that any sort of check may have printed."""
    everyone = range(len(checks))
    if sign.says != "failed":
        same = [at for at in everyone if checks[at][0] == checks[-1][0]]
        return same if len(same) == len(checks) or sign.about == "task" else []
    blamed = [at for at in everyone if is_blamed(checks[at][1], "\n" + sign.line)]
    failed = [at for at in everyone if _fails(assigned[at])]
    if blamed or failed:
        return (blamed or failed)[:1]
    undecided = [at for at in everyone if not any(each.says == "passed" for each in assigned[at])]
    tasks = [at for at in undecided if checks[at][1].runner.startswith("task:")]
    likely = (tasks if sign.about == "task" else []) or undecided
    return (
        [max(likely, key=lambda at: _likelihood(run, [sign], checks[at], False))] if likely else []
    )
