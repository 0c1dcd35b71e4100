"""Follows a run whose output went to a file, up to where the agent reads that file."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from cockpit.agents.tool_events import clipped
from cockpit.base.redaction import redact
from cockpit.base.settings import CheckSettings
from cockpit.base.text import digest, lazy_pattern
from cockpit.model.commands import Verdict
from cockpit.model.events import CommandRan, CommandState

if TYPE_CHECKING:
    from cockpit.shell.command import Command

_MAX_RUNS, _LONGEST_COMMAND, _KEPT_OUTPUT = 6, 2000, 2500
_REDIRECTS = lazy_pattern(r"(?<![2=-])>[ ]?(?!/dev/)[\w/\"'$~.]")
_SHOW_THE_END = ("cat", "tail", "Get-Content")


class PlacedRun(NamedTuple):
    ran: CommandRan
    cwd: str
    line: int


class UnreadRun(TypedDict):
    """It lives in the cursor, so its text is redacted."""

    call: str
    command: str
    cwd: str
    line: int
    started: float | None
    state: CommandState
    exit_code: int | None
    errored: bool | None
    printed: str
    """What the call itself gave back, such as an `echo $?`."""
    read: str
    """What the agent has seen of the output while the run went on."""
    background: bool
    """The client runs it as a task, and says when it ends."""


class UnreadRuns:
    """The shell's modules are imported late: most records have no bearing on such a run."""

    def __init__(self, saved: dict[str, UnreadRun]) -> None:
        self._runs = saved

    def expect(self, path: str, run: PlacedRun) -> None:
        """The client writes a background task's output to `path`."""
        self._keep(_key(path, run.cwd), run, background=True)

    def edited(self) -> None:
        """Forgets the runs, whose output is now stale. Background tasks keep their start time."""
        for key in [key for key, run in self._runs.items() if not run["background"]]:
            del self._runs[key]

    def ran(self, run: PlacedRun) -> list[PlacedRun]:
        """The run, with what was read of it before it ended, and then any run that it reads."""
        read: list[PlacedRun] = []
        background = run.ran.state == "running"
        if self._runs and any(each["call"] == run.ran.call for each in self._runs.values()):
            run, background = self._ended(run), True
        elif self._runs:
            read = list(self._read_by(run))
        if ">" in run.ran.command and _REDIRECTS.search(run.ran.command):
            self._note_redirections(run, background)
        return [run, *read]

    def _read_by(self, run: PlacedRun) -> Iterator[PlacedRun]:
        from cockpit.shell.command import HARMLESS, LOOK_UPS
        from cockpit.shell.parser import parse

        ran = run.ran
        commands = [each for each in parse(ran.command) if each.program not in (*HARMLESS, "cd")]
        if any(each.program not in LOOK_UPS for each in commands):
            self.edited()
            rerun = [each.words for each in commands]
            for key, each in list(self._runs.items()):
                if any(old.words in rerun for old in _programs(each["command"])):
                    del self._runs[key]
            return
        readers = [each for each in commands if not each.piped_into and _prints_file(each)]
        named = [self._file_in(each, run.cwd) for each in readers]
        # With two files in one output, it cannot be told which said what.
        if len(set(named)) == 1 and named[0]:
            filters = min((_filters(each) for each in readers), key=len)
            yield from self._shown(named[0], ran.output, filters)

    def awaits(self, path: str, cwd: str) -> bool:
        return bool(self._runs) and _key(path, cwd) in self._runs

    def read_file(
        self, path: str, cwd: str, content: str, *, to_the_end: bool
    ) -> Iterator[PlacedRun]:
        """For a file that it `awaits`."""
        return self._shown(_key(path, cwd), content, "" if to_the_end else "| head -1")

    def streamed(self, task: PlacedRun) -> Iterator[PlacedRun]:
        """The client has passed on further lines of a task that is still running."""
        own = next((key for key, run in self._runs.items() if run["call"] == task.ran.call), None)
        if not _programs(task.ran.command):
            yield from self._read_by(task)
        elif own:
            so_far = f"{self._runs[own]['read']}\n{task.ran.output}"
            yield from self._shown(own, so_far.lstrip("\n"), "")

    def _file_in(self, command: "Command", cwd: str) -> str | None:
        from cockpit.shell.command import joined

        folder = joined(joined("/", cwd), command.folder)
        keys = (_key(word, folder) for word in command.words[1:])
        return next((key for key in keys if key in self._runs), None)

    def _shown(self, key: str, output: str, filters: str) -> Iterator[PlacedRun]:
        run = self._runs[key]
        if not output.strip():
            return
        ran = CommandRan(
            run["call"], run["command"], clipped(f"{output}\n{run['printed']}".rstrip("\n")),
            run["exit_code"], run["state"], run["errored"], run["started"],
        )  # fmt: skip
        # A part of the output counts only if it would have, had the run been piped that way.
        piped = CommandRan(ran.call, f"({ran.command}\n) {filters}", output, 0)
        if filters and not _is_decided(default_verdict(piped, run["cwd"])):
            return
        verdict = default_verdict(ran, run["cwd"])
        if ran.state == "running":
            run["read"] = redacted_end(output)
            if verdict.outcome != "failed":
                return
        elif _is_decided(verdict):
            del self._runs[key]
        else:
            return
        yield PlacedRun(ran, run["cwd"], run["line"])

    def _ended(self, run: PlacedRun) -> PlacedRun:
        ran = run.ran
        for key, saved in list(self._runs.items()):
            if saved["call"] != ran.call or ran.state == "running":
                continue
            if ran.output or ran.state != "finished":
                del self._runs[key]
            else:
                saved.update(
                    {"state": ran.state, "exit_code": ran.exit_code, "errored": ran.errored}
                )
            if saved["read"] and not run.ran.output:
                run = run._replace(ran=ran._replace(output=saved["read"]))
        return run

    def _note_redirections(self, run: PlacedRun, background: bool) -> None:
        from cockpit.shell.command import joined
        from cockpit.shell.parser import parse

        commands, runs = parse(run.ran.command), _programs(run.ran.command)
        for command in commands:
            folder = joined(joined("/", run.cwd), command.shell_folder)
            for operator, target in command.redirections:
                if operator not in (">", "1>", "&>") or target.startswith("/dev/"):
                    continue
                key = _key(target, folder)
                earlier = self._runs.pop(key, None)
                # A line that prints the file itself has shown the agent what it wanted.
                shown = any(_prints_file(each) and target in each.words for each in commands)
                if command in runs and not (
                    shown and _is_decided(default_verdict(run.ran, run.cwd))
                ):
                    self._keep(key, run, background)
                    if earlier and earlier["call"] == run.ran.call and key in self._runs:
                        self._runs[key]["read"] = earlier["read"]

    def _keep(self, key: str, run: PlacedRun, background: bool) -> None:
        ran = run.ran
        if len(ran.command) > _LONGEST_COMMAND or ran.state in ("refused", "interrupted"):
            return
        self._runs.pop(key, None)
        self._runs[key] = UnreadRun(
            call=ran.call, command=redact(ran.command), cwd=run.cwd, line=run.line,
            started=ran.started, state=ran.state, exit_code=ran.exit_code, errored=ran.errored,
            printed=redacted_end(ran.output), read="", background=background,
        )  # fmt: skip
        if len(self._runs) > _MAX_RUNS:
            del self._runs[next(iter(self._runs))]


def _key(path: str, folder: str) -> str:
    from cockpit.shell.command import UNKNOWN, joined

    full = joined(joined("/", folder), path)
    # On macOS, /tmp is a link into /private.
    return digest(path if full == UNKNOWN else full.removeprefix("/private"))


def redacted_end(output: str) -> str:
    """As much of an output as a cursor may hold."""
    return redact(output[-3 * _KEPT_OUTPUT :])[-_KEPT_OUTPUT:]


def _programs(line: str) -> list["Command"]:
    """The commands of a line that might be checks."""
    from cockpit.shell.command import NEVER_CHECKS
    from cockpit.shell.parser import parse

    return [each for each in parse(line) if each.program not in NEVER_CHECKS]


def _prints_file(command: "Command") -> bool:
    from cockpit.shell.command import SEARCHES

    return command.program in (*_SHOW_THE_END, "head", "sed", "awk", *SEARCHES)


def _filters(reader: "Command") -> str:
    """The pipeline that would cut an output as this reading did. Empty if it showed the end."""
    stages = [words for words in (reader.words, *reader.filters) if words]
    cuts = (w for w in stages if w[0] not in _SHOW_THE_END or {"-TotalCount", "-Head"} & set(w))
    return " ".join(f"| {shlex.join(words)}" for words in cuts)


def default_verdict(ran: CommandRan, cwd: str) -> Verdict:
    """A reader knows nothing of the repo's settings, so it judges without them."""
    from cockpit.shell.verdict import judge

    return judge(ran, cwd, cwd, CheckSettings())


def _is_decided(verdict: Verdict) -> bool:
    return any(each.outcome != "unknown" for each in verdict.checks)
