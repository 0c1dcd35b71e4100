"""The simple commands of a shell line, and how each one's exit status reaches the line's."""

from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from cockpit.base.redaction import is_harmless
from cockpit.base.text import lazy_pattern
from cockpit.shell.command import (
    SHELLS,
    UNKNOWN,
    Command,
    Redirection,
    joined,
    leading_options,
    program_of,
)
from cockpit.shell.programs import unwrap
from cockpit.shell.syntax import (
    MAX_DEPTH,
    Chain,
    Expanding,
    Pipeline,
    Stage,
    Token,
    chains_of,
    tokens_of,
)
from cockpit.shell.windows import cmd_tokens, is_cmdlet, is_powershell, powershell_tokens

_SCRIPT_FLAG = lazy_pattern(r"-[a-z]{0,4}c")
_MAX_STEPS, _LONGEST_STEP = 8, 1200
_VARIABLE = lazy_pattern(r"\$(?:(\w++)|\{(\w++)\})")
_MAX_KEPT = 8
_LONGEST_VALUE = 300
_TEXT = attrgetter("text")


class _ShellState(NamedTuple):
    """What a subshell inherits, and cannot change for its parent."""

    folder: str = "."
    previous: str = UNKNOWN
    pipefail: bool = False
    errexit: bool = False
    prepared_by: tuple[Command, ...] = ()


class _Flow:
    """What the operators around a command mean for it. `Command` explains most fields.

    Each part of a line changes a copy of its parent's, which costs a third of a tuple's `_replace`.
    """

    passes_with_line = True
    may_fail_line = True
    needs: int | None = None
    conditional = False
    filters: tuple[tuple[str, ...], ...] = ()
    redirections: tuple[Redirection, ...] = ()
    piped_into = False
    tested = False
    """Something looks at its status, which turns `set -e` off within it."""
    by_errexit = False
    """Only `set -e` could make its failure the line's."""
    depth = 0

    def copy(self) -> "_Flow":
        other = _Flow()
        other.__dict__ = self.__dict__.copy()
        return other


@lru_cache(maxsize=1024)
def parse(line: str) -> tuple[Command, ...]:
    """In the order that they start. Linear in the line's length, and never raises."""
    tokens = powershell_tokens(line) if is_powershell(line) else tokens_of(line)
    walk = _Walk()
    walk.chains(chains_of(tokens), _Flow())
    return tuple(walk.found)


def _exits(pipeline: Pipeline) -> bool:
    """Whether this right side of `||` keeps the failure: `{ echo no; exit 1; }`."""
    stage = pipeline.stages[-1]
    if stage.body:
        last = stage.body[-1].pipelines[-1]
        # In `{ retry || exit 1; }` the exit may never be reached.
        return last.joiner != "||" and _exits(last)
    words = [word.text for word in stage.words]
    return words[:1] == ["exit"] and words[1:] != ["0"]


def _ends_in_subshell(pipeline: Pipeline) -> bool:
    stage = pipeline.stages[-1]
    if stage.opener == "(" or len(pipeline.stages) > 1:
        return True
    return bool(stage.body) and _ends_in_subshell(stage.body[-1].pipelines[-1])


class _Walk:
    def __init__(self) -> None:
        self.found: list[Command] = []
        self.shell = _ShellState()
        self.variables: dict[str, str] = {}

    def chains(self, chains: tuple[Chain, ...], flow: _Flow) -> None:
        for number, chain in enumerate(chains, 1):
            last = number == len(chains) and not chain.background
            before, count = self.shell, len(self.found)
            self._chain(chain, flow, last)
            if chain.background:
                self.shell = before
            elif before.errexit and len(self.found) > count and self.found[-1].passes_with_line:
                flow = flow.copy()
                flow.needs = len(self.found) - 1

    def _chain(self, chain: Chain, flow: _Flow, last: bool) -> None:
        pipelines = chain.pipelines
        last_fallback = rescued_until = -1
        for at, pipeline in enumerate(pipelines):
            if pipeline.joiner == "||":
                last_fallback = at
                rescued_until = rescued_until if _exits(pipeline) else at
        exits = rescued_until < last_fallback
        if exits and _ends_in_subshell(pipelines[last_fallback]):
            # In `x || (exit 1); y` only `set -e` keeps the shell from going on to `y`.
            exits = self.shell.errexit and not flow.tested and pipelines[-1].joiner == "||"
        by_errexit = not exits and (flow.by_errexit or not last)
        # `set -e` overlooks a failure before `&&`, and what follows it is then never run.
        overlooked = by_errexit and len(pipelines) > 1
        needs = flow.needs
        for at, pipeline in enumerate(pipelines):
            tested = flow.tested or pipeline.negated or at < len(pipelines) - 1
            stops_shell = exits or (self.shell.errexit and not tested)
            counts = last or (stops_shell and not chain.background)
            fallback = pipeline.joiner == "||"
            proven = counts and at > rescued_until and not (fallback or overlooked)
            count = len(self.found)
            inner = flow.copy()
            inner.passes_with_line &= proven
            inner.may_fail_line &= counts and at >= rescued_until
            inner.needs = flow.needs if fallback else needs
            inner.conditional |= fallback
            inner.tested, inner.by_errexit = tested, by_errexit
            self._pipeline(pipeline, inner)
            if len(self.found) > count:
                needs = None if pipeline.negated or fallback else len(self.found) - 1

    def _pipeline(self, pipeline: Pipeline, flow: _Flow) -> None:
        stages, before = pipeline.stages, self.shell
        piped = len(stages) > 1
        filters = [tuple(map(_TEXT, stage.words)) for stage in stages[1:]] if piped else []
        # PowerShell fails a pipeline for the program at its head, and not for a cmdlet after it.
        cmdlets = piped and all(words and is_cmdlet(words[0]) for words in filters)
        for at, stage in enumerate(stages):
            counts = (at == len(filters) or before.pipefail) and not pipeline.negated
            in_subshell = piped or stage.opener == "("
            inner = flow.copy()
            inner.passes_with_line &= counts
            inner.may_fail_line &= at == 0 if cmdlets else counts
            inner.by_errexit &= not in_subshell
            inner.redirections = (*flow.redirections[:_MAX_KEPT], *stage.redirections)
            if piped:
                inner.piped_into |= at > 0
                inner.filters = (*filters[at : at + _MAX_KEPT], *flow.filters)[:_MAX_KEPT]
            if stage.opener:
                if stage.opener not in "({":
                    inner.passes_with_line, inner.conditional = False, True
                inner.depth += 1
                self.chains(stage.body, inner)
            else:
                self._simple(stage, inner)
            if in_subshell:
                self.shell = before

    def _subshell(self, chains: tuple[Chain, ...], flow: _Flow, shell: _ShellState) -> None:
        if flow.depth < MAX_DEPTH:
            inner = flow.copy()
            inner.by_errexit, inner.depth = False, flow.depth + 1
            before, self.shell = self.shell, shell
            self.chains(chains, inner)
            self.shell = before

    def _expanded(self, word: str) -> str:
        if not isinstance(word, Expanding):
            return word
        known = self.variables
        return Expanding(_VARIABLE.sub(lambda name: known.get(name[1] or name[2], name[0]), word))

    def _simple(self, stage: Stage, flow: _Flow) -> None:
        shell, words = self.shell, map(_TEXT, stage.words)
        bare = unwrap(tuple(map(self._expanded, words) if self.variables else words), shell.folder)
        for word in stage.words:
            for tokens in word.inner:
                # Only a bare assignment takes on the status of its `$(...)`.
                captured = flow.copy()
                captured.passes_with_line &= not bare.words and len(stage.words) == 1
                captured.may_fail_line &= not bare.words
                captured.filters, captured.redirections, captured.tested = (("$(",),), (), True
                self._subshell(chains_of(tokens, flow.depth), captured, shell)
        if not bare.words:
            for name, _, value in (each.partition("=") for each in bare.env):
                self.variables[name] = value if _may_expand(name, value) else "$" + name
            return
        program, folder = program_of(bare.words[0]), bare.folder
        if program == "git":
            for flag, value in leading_options(bare.words, ("-C", "-c"), 1)[0]:
                folder = joined(folder, value) if flag == "-C" else folder
        redirections = flow.redirections
        if self.variables:
            redirections = tuple(Redirection(how, self._expanded(to)) for how, to in redirections)
        command = Command(
            bare.words, program, bare.env, bare.wrappers, folder, shell.folder, bare.packages,
            redirections, shell.prepared_by, flow.filters, flow.piped_into,
            flow.passes_with_line, flow.may_fail_line, flow.needs, flow.conditional,
        )  # fmt: skip
        script = _script_of(command)
        if script is None:
            self.found.append(command)
            self.shell = _state_after(command, shell)
            return
        exported = command._replace(words=("export", *bare.env), program="export", env=())
        prepared_by = (*shell.prepared_by, exported) if bare.env else shell.prepared_by
        fresh = _with_options(bare.words[:4], _ShellState(folder, prepared_by=prepared_by))
        inner = flow.copy()
        inner.redirections = tuple(each for each in redirections if "<" not in each.operator)
        self._subshell(chains_of(script, flow.depth), inner, fresh)


def _may_expand(name: str, value: str) -> bool:
    """Not a secret, which nothing would mark as one once it stood in place of its name."""
    # Only a name that speaks of a secret makes even a folder's name suspect.
    named_as_secret = not is_harmless(name, "some/folder")
    return len(value) < _LONGEST_VALUE and (not named_as_secret or is_harmless(name, value))


def _script_of(command: Command) -> list[Token] | None:
    """What `bash -c`, `bash <<EOF`, `eval`, `cmd /c` or `pwsh -Command` runs."""
    words, program = command.words, command.program.lower()
    if program == "eval" and not any("$" in word for word in words):
        return tokens_of(" ".join(words[1:]))
    if program not in SHELLS and program != "cmd":
        return None
    on_windows = program in ("cmd", "pwsh", "powershell")
    for at, word in enumerate(words[1:-1], 2):
        if on_windows and word.lower() in ("/c", "//c", "-c", "-command"):
            rest = [f'"{each}"' if " " in each else each for each in words[at:]]
            script = words[at] if len(rest) == 1 else " ".join(rest)
            return cmd_tokens(script) if program == "cmd" else powershell_tokens(script)
        if not on_windows and _SCRIPT_FLAG.fullmatch(word):
            return tokens_of(words[at])
    heredocs = [each.target for each in command.redirections if "<<" in each.operator]
    if heredocs and all(word.startswith("-") for word in words[1:]):
        return powershell_tokens(heredocs[0]) if on_windows else tokens_of(heredocs[0])
    return None


def _state_after(command: Command, shell: _ShellState) -> _ShellState:
    """What a command changes for those after it: the folder, the options, the set-up."""
    program, words = command.program, command.words
    if program in ("cd", "pushd", "popd"):
        path = words[-1] if len(words) > 1 else "~"
        back = path == "-" or program == "popd"
        folder = shell.previous if back else joined(shell.folder, path)
        return shell._replace(folder=folder, previous=shell.folder)
    if program == "set":
        return _with_options(words, shell)
    activates = words[1:2] in (("activate",), ("use",)) and len(words) <= 3
    if program in ("source", ".", "export", "unset") or activates:
        short = sum(map(len, words)) < _LONGEST_STEP
        if short and len(shell.prepared_by) < _MAX_STEPS:
            return shell._replace(prepared_by=(*shell.prepared_by, command))
    return shell


def _with_options(words: tuple[str, ...], shell: _ShellState) -> _ShellState:
    on = True
    for word in words[1:]:
        is_flag = word[:1] in ("-", "+") and word[1:].isalpha()
        on = word[0] == "-" if is_flag else on
        if word == "pipefail":
            shell = shell._replace(pipefail=on)
        elif word == "errexit" or (is_flag and "e" in word):
            shell = shell._replace(errexit=on)
    return shell
