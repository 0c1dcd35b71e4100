"""Joins Codex's tool calls to their output."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from cockpit.agents.fields import (
    absolute,
    integer,
    mapping,
    parse_object,
    sequence,
    text,
    text_parts,
)
from cockpit.agents.jsonl import (
    Found,
    JsonlReader,
    Opened,
    Placed,
    ReaderState,
    SavedCall,
    remember,
)
from cockpit.agents.tail import LogLine
from cockpit.agents.tool_events import clipped, edits_in_patch, steps_from
from cockpit.base.redaction import redact
from cockpit.base.text import lazy_pattern
from cockpit.model.events import CommandRan, CommandState, FileRead, ToolAnswered

if TYPE_CHECKING:
    from cockpit.agents.codex.records import CodexRecord, Payload, TurnItem


# Finds the tool calls in code mode's JavaScript by reading it. Nothing is run.

_TOKEN = lazy_pattern(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
    r"|`(?:[^`\\]++|\\.)*+`?|[\w$]++|\S",
    re.DOTALL,
)
_ESCAPE = lazy_pattern(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_OPENERS, _ENDS = ("(", "[", "{"), (",", ";", ")", "]", "}", "")
_MAX_DEPTH, _MAX_ROUNDS = 8, 50


class Site(NamedTuple):
    """A call of `tools.<tool>(argument)`. Whatever is computed at run time is None."""

    tool: str
    argument: object


def call_sites(source: str) -> list[Site]:
    return _Script(source).sites()


class _Script:
    def __init__(self, source: str) -> None:
        self._tokens = [token for token in _TOKEN.findall(source) if token[:2] not in ("//", "/*")]
        self._constants: dict[str, object] = {}
        self._rounds: list[dict[str, object]] = []
        self._at = 0

    def sites(self) -> list[Site]:
        found = []
        while token := self._take():
            if token == "const" and self._peek(1) == "=":
                name, _ = self._take(), self._take()
                self._constants[name] = self._literal(0)
            elif token == "tools" and self._peek() == "." and self._peek(2) == "(":
                _, tool, _ = self._take(), self._take(), self._take()
                found += [Site(tool, argument) for argument in self._arguments()]
            elif token == "for" and self._peek(1) in ("const", "let"):
                self._at += 2
                names = self._names()
                self._loop(names, self._literal(0) if self._take() == "of" else None)
            elif token in self._constants and self._peek() == "." and self._peek(1) == "map":
                self._at += 2
                while self._peek() in ("(", "async"):
                    self._take()
                self._loop(self._names(), self._constants[token])
        return found

    def _names(self) -> str | list[str]:
        """What a loop calls each value: one name, or `[a, b]`."""
        if (token := self._take()) != "[":
            return token
        names = []
        while (token := self._take()) not in ("]", ""):
            names += [] if token == "," else [token]
        return names

    def _loop(self, names: str | list[str], values: object) -> None:
        self._rounds = [
            {names: row}
            if isinstance(names, str)
            else dict(zip(names, sequence(row), strict=False))
            for row in sequence(values)[:_MAX_ROUNDS]
        ]

    def _arguments(self) -> list[object]:
        """A call's argument, once for each round of the loop that it takes its values from."""
        start, rounds, arguments = self._at, self._rounds, list[object]()
        self._rounds = []
        plain = self._literal(0)
        end = self._at
        for bound in rounds:
            self._at = start
            self._constants.update(bound)
            arguments.append(self._literal(0))
            self._constants.update(dict.fromkeys(bound))
        self._at = max(end, self._at)
        return arguments if any(argument != plain for argument in arguments) else [plain]

    def _literal(self, depth: int) -> object:
        """Stops before anything computed, so that the calls inside it are still found."""
        value = self._operand(depth)
        while self._peek() == "+" and isinstance(value, str):
            self._take()
            more = self._operand(depth)
            value = value + more if isinstance(more, str) and len(value) < 100_000 else None
        return None if self._peek() in (".", "(", "[", "?") else value

    def _operand(self, depth: int) -> object:
        token = self._peek()
        if token in ("[", "{") and depth < _MAX_DEPTH:
            return self._container(depth)
        if token[:1] in ("'", '"', "`"):
            return _string(self._take())
        if token.isdecimal() and len(token) < 16:
            return int(self._take())
        return self._constants[self._take()] if token in self._constants else None

    def _container(self, depth: int) -> object:
        keyed = self._take() == "{"
        entries: list[tuple[str, object]] = []
        while (token := self._peek()) not in _ENDS:
            if keyed and self._peek(1) == ":":
                self._at += 2
            entries.append((token.strip("\"'"), self._literal(depth + 1)))
            if not self._pass_computed():
                return None
            if self._peek() == ",":
                self._take()
        self._take()
        return dict(entries) if keyed else [value for _, value in entries]

    def _pass_computed(self) -> bool:
        """Moves to the end of an entry, unless a tool is called on the way."""
        nesting = 0
        while (token := self._peek()) and (nesting or token not in _ENDS):
            if token == "tools" and self._peek(1) == ".":
                return False
            nesting += (token in _OPENERS) - (token in (")", "]", "}"))
            self._take()
        return True

    def _peek(self, ahead: int = 0) -> str:
        at = self._at + ahead
        return self._tokens[at] if at < len(self._tokens) else ""

    def _take(self) -> str:
        token = self._peek()
        self._at += 1
        return token


def _string(token: str) -> str:
    """A template's `${…}` stays as written."""
    try:
        return text(json.loads(token))
    except ValueError:
        return text(_ESCAPE.sub(_unescape, token[1:-1]))


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)


# How a command ended, from the client's record or from what the model was shown.

_SHELL_FLAGS = ("-c", "-lc", "-ic", "-command", "/c")
_STATUS = lazy_pattern(
    r"(?m)^(?:(?:Process exited with code|Exit code:) (-?\d{1,10})"
    r"|Process running with session ID (\w{1,40}))$"
)
_EXIT_LABEL = lazy_pattern(r"(?im)\bexit(?:[ _]?code)?[=: ] ?(-?\d{1,10})[\])]?$")
_SESSION_LABEL = lazy_pattern(r"(?im)\bsession(?:[ _]?id)?[=: ] ?(\d{1,10})[\])]?$")
_KILLED, _TIMED_OUT = -1, 124


class _Process(TypedDict):
    """A command that the model may poll."""

    call: SavedCall
    index: int
    """Its place among the calls of its script."""
    output: str


class _Cell(TypedDict):
    """A script that the model waits for."""

    call: SavedCall
    outputs: list[int]
    """The offsets of the records that hold its output so far."""


class CodexState(ReaderState, total=False):
    plan: int
    """The offset of a plan that awaits the user's answer."""
    thread: str
    paginated: bool
    spawned: bool
    first_ordinal: int | None
    """Where the thread's own records begin, after the copy of its parent's."""
    copied_at: float
    """Set while a legacy log repeats its parent's history."""
    model: str | None
    usage: list[int | None]
    """The last request's and the session's tokens, by which a repeated count is known."""
    measured: int
    prompted: bool
    marks_turns: bool
    logs_patches: bool
    processes: dict[str, _Process]
    cells: dict[str, _Cell]
    ended: dict[str, bool]
    """Calls whose end was logged before their output."""


class Result(NamedTuple):
    output: str = ""
    exit_code: int | None = None
    state: CommandState = "finished"
    process: str = ""
    """The number by which a running command is polled."""

    def of(self, call: str, command: str, started: float | None) -> CommandRan:
        code, state = self.exit_code, self.state
        if code == _KILLED or (code == _TIMED_OUT and self.output.startswith("command timed out")):
            code, state = None, "interrupted"
        return CommandRan(call, command, clipped(self.output), code, state, started=started)


def _command_line(words: list[str]) -> str:
    """The line that the model meant, whether it is logged whole or as a shell's arguments."""
    if len(words) > 2 and words[-2].lower() in _SHELL_FLAGS:
        program = words[0].lower().removesuffix(".exe")
        if program.endswith(("sh", "shell", "cmd")):
            return words[-1]
    return words[0] if len(words) == 1 else shlex.join(words)


def _folder(logged: object, cwd: str) -> str:
    path = text(logged)
    if path.startswith("file://"):
        path = path.removeprefix("file://")
        if "%" in path:
            # Imported late, for start-up cost.
            from urllib.parse import unquote

            path = unquote(path)
        path = path[1:] if path[2:3] == ":" else path
    return absolute(path, cwd) if path else cwd


def _structured_result(item: TurnItem) -> Result:
    """From the client's own record of a command that has ended."""
    code = item.exit_code
    refused = item.status == "declined" or (code is None and item.status == "failed")
    output = item.aggregated_output or item.stdout or ""
    return Result(output, None, "refused") if refused else Result(output, code)


def _printed_result(printed: str) -> Result | None:
    """From what the model was shown. None if that does not say how the command stands."""
    if printed.startswith("{") and (shown := parse_object(printed)) is not None:
        output = text(shown.get("output"))
        code = integer(shown.get("exit_code", mapping(shown.get("metadata")).get("exit_code")))
        if code is not None:
            return Result(output, code)
        if "output" not in shown:
            return None
        process = integer(shown.get("session_id"))
        return Result(output) if process is None else Result(output, None, "running", str(process))
    header, found, output = printed.partition("\nOutput:\n")
    status = _STATUS.search(header) if found or header.endswith("\nOutput:") else None
    if not status:
        return None
    if status[2]:
        return Result(output, None, "running", status[2])
    return Result(output, int(status[1]))


def _unanswered(printed: str) -> Result:
    """A shell call that came back with the client's words in place of a result."""
    if "aborted" in printed[:100]:
        return Result("", None, "interrupted")
    return Result(printed, None, "finished" if "sandbox" in printed[:100].lower() else "refused")


def _script_results(
    sites: list[Site], prints: list[str], completed: bool, source: str
) -> list[Result]:
    """Pairs what a script printed with its calls. Where that is a guess, each stays unknown."""
    calls = len(sites)
    if not completed:
        refused = calls == 1 and any("Rejected" in printed for printed in prints)
        return [Result(state="refused" if refused else "interrupted")] * calls
    if _follows_one_process(sites):
        return [_in_sequence(prints, source), *[Result()] * (calls - 1)]
    if len(prints) != calls:
        stated = list(filter(None, map(_printed_result, prints)))
        if len(stated) == calls:
            return stated
        if calls != 1:
            return [Result()] * calls
        prints = ["\n".join(prints)]
    return [_printed_result(printed) or _labelled(printed, source) for printed in prints]


def _follows_one_process(sites: list[Site]) -> bool:
    """Whether it starts or polls one command, and then only polls that, perhaps in a loop."""
    if not sites or sites[-1].tool != "write_stdin":
        return False
    first, *polled = (mapping(site.argument).get("session_id") for site in sites)
    only_polls = all(site.tool == "write_stdin" for site in sites[1:])
    return (
        sites[0].tool in (*_SHELLS, "write_stdin")
        and only_polls
        and all(process in (None, first) for process in polled)
    )


def _in_sequence(prints: list[str], source: str) -> Result:
    """All the output, and how the command stood when that was last said."""
    results = [_printed_result(printed) or _labelled(printed, source) for printed in prints]
    stated = [one for one in results if one.process or one.exit_code is not None]
    output = "".join(one.output.removesuffix("\n") + "\n" for one in results if one.output)
    return (stated[-1] if stated else Result())._replace(output=output)


def _labelled(printed: str, source: str) -> Result:
    """A line like `exit=1` is the script's own only if the script reads that field."""
    codes = _EXIT_LABEL.findall(printed) if "exit_code" in source else []
    processes = _SESSION_LABEL.findall(printed) if ".session_id" in source else []
    if processes and not codes:
        return Result(printed, None, "running", processes[-1])
    return Result(printed, int(codes[0]) if len(codes) == 1 else None)


# What a call record asked for, and what its output record says.

_SCRIPT_TOOL = "exec"


def _request_of(reader: JsonlReader[CodexRecord, CodexState], call: Opened) -> Site:
    payload = reader.recall(call.offset).payload
    if payload.type == "local_shell_call":
        return Site("local_shell", payload.action)
    argument = payload.input or parse_object(payload.arguments)
    return Site(payload.name, argument)


def _sites_of(request: Site) -> list[Site]:
    """A script's calls, or the one direct call."""
    return call_sites(text(request.argument)) if request.tool == _SCRIPT_TOOL else [request]


def _command_words(site: Site) -> list[str]:
    arguments = mapping(site.argument)
    return text_parts(arguments.get("cmd") or arguments.get("command"))


def _command_of(site: Site) -> str:
    return _command_line(_command_words(site))


def _script_output(record: CodexRecord) -> tuple[str, list[str]]:
    """The client's line on how the script stands, then each thing that it printed."""
    header, *prints = text_parts(record.payload.output) or [""]
    header, _, first = header.partition("Output:\n")
    return header.partition("\n")[0], [first, *prints] if first else prints


# Commands and patches in logs that have no record for them, only calls and printed output.

_SHELLS = ("exec_command", "shell_command", "shell", "local_shell", "container.exec")
_PATCHED = "Success. Updated the following files"
_MAX_PROCESSES, _MAX_ENDED = 8, 30
_CARRIED_OUTPUT = 2500


class LegacyTools:
    def __init__(self, reader: JsonlReader[CodexRecord, CodexState]) -> None:
        self._reader = reader

    @property
    def _processes(self) -> dict[str, _Process]:
        return self._reader.state.setdefault("processes", {})

    def answered(self, call: Opened, site: Site, printed: str) -> Iterator[Found]:
        """A tool that the model called directly."""
        result = _printed_result(printed)
        if site.tool == "apply_patch":
            if _PATCHED in printed:
                yield from self._patch(site, call.cwd)
        elif site.tool == "write_stdin":
            yield from self._polled(site, result)
        elif (
            site.tool in _SHELLS
            and self._reader.state.setdefault("ended", {}).pop(call.id, None) is None
        ):
            command = _command_of(site)
            if _PATCHED in printed and "*** Begin Patch" in command:
                patch = Site(site.tool, _command_words(site)[-1])
                yield from self._patch(patch, _folder_of(site, call))
            else:
                yield from self._ran(call, 0, site, result or _unanswered(printed))

    def script_began(self, call: Opened, sites: list[Site]) -> Iterator[Found]:
        """A script that the model must wait for."""
        for index, site in enumerate(sites):
            if site.tool in _SHELLS:
                yield from self._ran(call, index, site, Result(state="running"))

    def script_ended(
        self, call: Opened, sites: list[Site], prints: list[str], completed: bool
    ) -> Iterator[Found]:
        source = text(_request_of(self._reader, call).argument)
        results = _script_results(sites, prints, completed, source)
        for index, (site, result) in enumerate(zip(sites, results, strict=True)):
            if site.tool in _SHELLS:
                yield from self._ran(call, index, site, result)
            elif site.tool == "write_stdin":
                yield from self._polled(site, result)
            elif site.tool == "apply_patch" and completed:
                yield from self._patch(site, call.cwd)

    def command_ended(self, event: Payload) -> Iterator[Found]:
        """Some clients log a command's end as well, even when the model never polls for it."""
        reader, name = self._reader, event.call_id
        processes, fields = self._processes, reader.state["calls"].get(name)
        for process, polled in list(processes.items()):
            if Opened(*polled["call"]).id == name:
                fields = processes.pop(process)["call"]
        if fields:
            call = Opened(*fields)
            remember(reader.state.setdefault("ended", {}), name, True, _MAX_ENDED)
            if (site := _request_of(reader, call)).tool in _SHELLS:
                yield from self._ran(call, 0, site, _structured_result(event))

    def _ran(self, call: Opened, index: int, site: Site, result: Result) -> Iterator[Found]:
        if not (command := _command_of(site)):
            return
        if result.process:
            carried = redact(result.output[-3 * _CARRIED_OUTPUT :])[-_CARRIED_OUTPUT:]
            entry = _Process(call=call, index=index, output=carried)
            remember(self._processes, result.process, entry, _MAX_PROCESSES)
        ran = result.of(f"{call.id}.{index}" if index else call.id, command, call.time)
        yield Placed(ran, _folder_of(site, call), call.line)

    def _polled(self, poll: Site, result: Result | None) -> Iterator[Found]:
        arguments, processes = mapping(poll.argument), self._processes
        process = str(arguments.get("session_id"))
        if result is None or process not in processes or (result.process and not result.output):
            return
        polled = processes.pop(process)
        call, index, carried = Opened(*polled["call"]), polled["index"], polled["output"]
        if "\x03" in text(arguments.get("chars")) and not result.process:
            result = result._replace(exit_code=None, state="interrupted")
        elif result.exit_code is None:
            result = result._replace(state="running", process=process)
        for site in _sites_of(_request_of(self._reader, call))[index : index + 1]:
            yield from self._ran(call, index, site, result._replace(output=carried + result.output))

    def _patch(self, site: Site, cwd: str) -> Iterator[Found]:
        # A client that logs its own account of one patch logs one for each, before the output.
        if not self._reader.state.get("logs_patches"):
            patch = text(site.argument) or text(mapping(site.argument).get("input"))
            yield from edits_in_patch(patch, cwd)


def _folder_of(site: Site, call: Opened) -> str:
    return _folder(mapping(site.argument).get("workdir"), call.cwd)


_WAITING = "Script running with cell ID "
_MAX_CELLS, _MAX_CELL_OUTPUTS = 10, 20


class CodexTools:
    def __init__(self, reader: JsonlReader[CodexRecord, CodexState]) -> None:
        self._reader = reader
        self.legacy = LegacyTools(reader)

    def answered(self, record: LogLine[CodexRecord], payload: Payload) -> Iterator[Found]:
        reader = self._reader
        printed = "\n".join(text_parts(payload.output))
        call = reader.close_call(payload.call_id)
        if call is None:
            yield ToolAnswered("", "", len(printed))
            return
        request = _request_of(reader, call)
        sites = _sites_of(request)
        if request.tool == _SCRIPT_TOOL:
            yield from self._script(call, sites, [], record)
        elif request.tool == "wait":
            cell = str(mapping(request.argument).get("cell_id"))
            if waiting := reader.state.setdefault("cells", {}).pop(cell, None):
                script = Opened(*waiting["call"])
                sites = _sites_of(_request_of(reader, script))
                yield from self._script(script, sites, waiting["outputs"], record)
        elif printed.startswith("Plan updated"):
            yield from _plans(sites)
        elif not reader.state.get("paginated"):
            yield from self.legacy.answered(call, request, printed)
        first = sites[0] if sites else request
        yield ToolAnswered(first.tool, _command_of(first), len(printed))

    def command(self, item: TurnItem, line: int, started_ms: int | None) -> Iterator[Found]:
        """The client's own record of a command, written when it ends."""
        name, calls = item.id or item.call_id, self._reader.state["calls"]
        by_user = item.source == "user_shell"
        # A script's commands have ids of their own, and end while its call is the newest open.
        if not by_user and (fields := calls.get(name) or next(reversed(calls.values()), None)):
            line = Opened(*fields).line
        cwd = _folder(item.cwd, self._reader.state["cwd"])
        command = _command_line(text_parts(item.command))
        ran = _structured_result(item).of(name, command, started_ms / 1000 if started_ms else None)
        yield Placed(ran._replace(by_user=by_user), cwd, line)
        for part in item.parsed_cmd if ran.exit_code == 0 else ():
            if part.type == "read" and part.path:
                yield FileRead(absolute(part.path, cwd))

    def _script(
        self, call: Opened, sites: list[Site], earlier: list[int], record: LogLine[CodexRecord]
    ) -> Iterator[Found]:
        """`earlier` holds the offsets of the output that this script has already given."""
        reader = self._reader
        status, prints = _script_output(record.data)
        legacy = not reader.state.get("paginated")
        if status.startswith(_WAITING):
            offsets = [*earlier, record.offset][-_MAX_CELL_OUTPUTS:]
            cell = status.removeprefix(_WAITING)[:40]
            waiting = _Cell(call=call, outputs=offsets)
            remember(reader.state.setdefault("cells", {}), cell, waiting, _MAX_CELLS)
            if legacy and not earlier:
                yield from self.legacy.script_began(call, sites)
            return
        completed = status.startswith("Script completed")
        if legacy:
            before = [part for at in earlier for part in _script_output(reader.recall(at))[1]]
            yield from self.legacy.script_ended(call, sites, before + prints, completed)
        if completed:
            yield from _plans(sites)


def _plans(sites: list[Site]) -> Iterator[Found]:
    for site in sites:
        plan = mapping(site.argument).get("plan")
        if site.tool == "update_plan" and isinstance(plan, list):
            yield steps_from(plan, "step")
