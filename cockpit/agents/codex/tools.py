"""Joins Codex's tool calls to their output."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from cockpit.agents.codex.script import CallSite, call_sites
from cockpit.agents.fields import (
    absolute,
    integer,
    joined_text,
    mapping,
    parse_object,
    seconds,
    text,
    text_parts,
)
from cockpit.agents.jsonl import Found, JsonlReader, OpenCall, Placed, ReaderState, remember
from cockpit.agents.tail import LogLine
from cockpit.agents.tool_events import clipped, edits_in_patch, steps_from
from cockpit.agents.unread_runs import redacted_end
from cockpit.base.text import lazy_pattern
from cockpit.model.events import CommandRan, CommandState, FileRead, ToolAnswered
from cockpit.store.state import StateKey

if TYPE_CHECKING:
    from cockpit.agents.codex.records import CodexRecord, Payload, TurnItem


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

    call: OpenCall
    index: int
    """Its place among the calls of its script."""
    output: str


class _Cell(TypedDict):
    """A script that the model waits for."""

    call: OpenCall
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
    usage: tuple[int, int | None]
    """The last request's and the session's tokens, to recognise a count that is repeated."""
    measured: int
    prompted: bool
    marks_turns: bool
    logs_patches: bool
    processes: dict[str, _Process]
    cells: dict[str, _Cell]
    ended: dict[str, bool]
    """Calls whose end was logged before their output."""


CODEX_STATE = StateKey[CodexState]("codex cursor")
_Reader = JsonlReader["CodexRecord", CodexState]


class _ShellResult(NamedTuple):
    output: str = ""
    exit_code: int | None = None
    state: CommandState = "finished"
    process: str = ""
    """The number by which a running command is polled."""

    def as_event(self, call: str, command: str, started: float | None) -> CommandRan:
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


def _structured_result(item: "TurnItem") -> _ShellResult:
    """From the client's own record of a command that has ended."""
    code = item.exit_code
    refused = item.status == "declined" or (code is None and item.status == "failed")
    output = item.aggregated_output or item.stdout or ""
    return _ShellResult(output, None, "refused") if refused else _ShellResult(output, code)


def _printed_result(printed: str) -> _ShellResult | None:
    """From what the model was shown. None if that does not give the command's status."""
    if printed.startswith("{") and (shown := parse_object(printed)) is not None:
        output = text(shown.get("output"))
        code = integer(shown.get("exit_code", mapping(shown.get("metadata")).get("exit_code")))
        if code is not None:
            return _ShellResult(output, code)
        if "output" not in shown:
            return None
        process = integer(shown.get("session_id"))
        return (
            _ShellResult(output)
            if process is None
            else _ShellResult(output, None, "running", str(process))
        )
    header, found, output = printed.partition("\nOutput:\n")
    status = _STATUS.search(header) if found or header.endswith("\nOutput:") else None
    if not status:
        return None
    if status[2]:
        return _ShellResult(output, None, "running", status[2])
    return _ShellResult(output, int(status[1]))


def _unanswered(printed: str) -> _ShellResult:
    """A shell call whose output is a message from the client, and no result."""
    if "aborted" in printed[:100]:
        return _ShellResult("", None, "interrupted")
    return _ShellResult(
        printed, None, "finished" if "sandbox" in printed[:100].lower() else "refused"
    )


def _script_results(
    sites: list[CallSite], prints: list[str], completed: bool, source: str
) -> list[_ShellResult]:
    """Pairs what a script printed with its calls. Where that is a guess, each stays unknown."""
    calls = len(sites)
    if not completed:
        refused = calls == 1 and any("Rejected" in printed for printed in prints)
        return [_ShellResult(state="refused" if refused else "interrupted")] * calls
    if _follows_one_process(sites):
        return [_in_sequence(prints, source), *[_ShellResult()] * (calls - 1)]
    if len(prints) != calls:
        stated = list(filter(None, map(_printed_result, prints)))
        if len(stated) == calls:
            return stated
        if calls != 1:
            return [_ShellResult()] * calls
        prints = ["\n".join(prints)]
    return [_printed_result(printed) or _labelled(printed, source) for printed in prints]


def _follows_one_process(sites: list[CallSite]) -> bool:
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


def _in_sequence(prints: list[str], source: str) -> _ShellResult:
    """All the output, with the last status that it gives for the command."""
    results = [_printed_result(printed) or _labelled(printed, source) for printed in prints]
    stated = [one for one in results if one.process or one.exit_code is not None]
    output = "".join(one.output.removesuffix("\n") + "\n" for one in results if one.output)
    return (stated[-1] if stated else _ShellResult())._replace(output=output)


def _labelled(printed: str, source: str) -> _ShellResult:
    """A line like `exit=1` is the script's own only if the script reads that field."""
    codes = _EXIT_LABEL.findall(printed) if "exit_code" in source else []
    processes = _SESSION_LABEL.findall(printed) if ".session_id" in source else []
    if processes and not codes:
        return _ShellResult(printed, None, "running", processes[-1])
    return _ShellResult(printed, int(codes[0]) if len(codes) == 1 else None)


# What a call record asked for, and what its output record says.

_SCRIPT_TOOL = "exec"


def _request_of(reader: _Reader, call: OpenCall) -> CallSite:
    payload = reader.record_at(call.offset).payload
    if payload.type == "local_shell_call":
        return CallSite("local_shell", payload.action)
    return CallSite(payload.name, payload.input or parse_object(payload.arguments))


def _sites_of(request: CallSite) -> list[CallSite]:
    """A script's calls, or the one direct call."""
    return call_sites(text(request.argument)) if request.tool == _SCRIPT_TOOL else [request]


def _command_words(site: CallSite) -> list[str]:
    arguments = mapping(site.argument)
    return text_parts(arguments.get("cmd") or arguments.get("command"))


def _folder_of(site: CallSite, call: OpenCall) -> str:
    return _folder(mapping(site.argument).get("workdir"), call.cwd)


def _command_of(site: CallSite) -> str:
    return _command_line(_command_words(site))


def _script_output(record: "CodexRecord") -> tuple[str, list[str]]:
    """The client's line with the script's status, then each thing that it printed."""
    header, *prints = text_parts(record.payload.output) or [""]
    header, _, first = header.partition("Output:\n")
    return header.partition("\n")[0], [first, *prints] if first else prints


# Commands and patches in logs that have no record for them, only calls and printed output.

_SHELLS = ("exec_command", "shell_command", "shell", "local_shell", "container.exec")
_PATCHED = "Success. Updated the following files"
_MAX_PROCESSES, _MAX_ENDED = 8, 30


class _LegacyTools:
    def __init__(self, reader: _Reader) -> None:
        self._reader = reader

    @property
    def _processes(self) -> dict[str, _Process]:
        return self._reader.state.setdefault("processes", {})

    def answered(self, call: OpenCall, site: CallSite, printed: str) -> Iterator[Found]:
        """A tool that the model called directly."""
        result = _printed_result(printed)
        if site.tool == "apply_patch":
            if _PATCHED in printed:
                yield from self._patch(site, call.cwd)
        elif site.tool == "write_stdin":
            yield from self._polled(site, result)
        elif site.tool in _SHELLS and not self._reader.state.get("ended", {}).pop(call.id, False):
            command = _command_of(site)
            if _PATCHED in printed and "*** Begin Patch" in command:
                patch = CallSite(site.tool, _command_words(site)[-1])
                yield from self._patch(patch, _folder_of(site, call))
            else:
                yield from self._ran(call, 0, site, result or _unanswered(printed))

    def script_began(self, call: OpenCall, sites: list[CallSite]) -> Iterator[Found]:
        """A script that the model must wait for."""
        for index, site in enumerate(sites):
            if site.tool in _SHELLS:
                yield from self._ran(call, index, site, _ShellResult(state="running"))

    def script_ended(
        self, call: OpenCall, sites: list[CallSite], prints: list[str], completed: bool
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

    def command_ended(self, event: "Payload") -> Iterator[Found]:
        """Some clients log a command's end as well, even when the model never polls for it."""
        reader, name = self._reader, event.call_id
        processes, call = self._processes, reader.state["calls"].get(name)
        for process, polled in list(processes.items()):
            if polled["call"].id == name:
                call = processes.pop(process)["call"]
        if call:
            remember(reader.state.setdefault("ended", {}), name, True, _MAX_ENDED)
            if (site := _request_of(reader, call)).tool in _SHELLS:
                yield from self._ran(call, 0, site, _structured_result(event))

    def _ran(
        self, call: OpenCall, index: int, site: CallSite, result: _ShellResult
    ) -> Iterator[Found]:
        if not (command := _command_of(site)):
            return
        if result.process:
            entry = _Process(call=call, index=index, output=redacted_end(result.output))
            remember(self._processes, result.process, entry, _MAX_PROCESSES)
        ran = result.as_event(f"{call.id}.{index}" if index else call.id, command, call.time)
        yield Placed(ran, _folder_of(site, call), call.line)

    def _polled(self, poll: CallSite, result: _ShellResult | None) -> Iterator[Found]:
        arguments, processes = mapping(poll.argument), self._processes
        process = str(arguments.get("session_id"))
        if result is None or process not in processes or (result.process and not result.output):
            return
        polled = processes.pop(process)
        call, index, carried = polled["call"], polled["index"], polled["output"]
        if "\x03" in text(arguments.get("chars")) and not result.process:
            result = result._replace(exit_code=None, state="interrupted")
        elif result.exit_code is None:
            result = result._replace(state="running", process=process)
        for site in _sites_of(_request_of(self._reader, call))[index : index + 1]:
            yield from self._ran(call, index, site, result._replace(output=carried + result.output))

    def _patch(self, site: CallSite, cwd: str) -> Iterator[Found]:
        # A client that logs `patch_apply_end` once logs it for every patch, before the output.
        if not self._reader.state.get("logs_patches"):
            patch = text(site.argument) or text(mapping(site.argument).get("input"))
            yield from edits_in_patch(patch, cwd)


# Calls and their output, in both kinds of log.

_WAITING = "Script running with cell ID "
_MAX_CELLS, _MAX_CELL_OUTPUTS = 10, 20


class CodexTools:
    def __init__(self, reader: _Reader) -> None:
        self._reader = reader
        self.legacy = _LegacyTools(reader)

    def answered(self, record: "LogLine[CodexRecord]") -> Iterator[Found]:
        reader, payload = self._reader, record.data.payload
        printed = joined_text(payload.output)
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
                sites = _sites_of(_request_of(reader, waiting["call"]))
                yield from self._script(waiting["call"], sites, waiting["outputs"], record)
        elif printed.startswith("Plan updated"):
            yield from _plans(sites)
        elif not reader.state.get("paginated"):
            yield from self.legacy.answered(call, request, printed)
        first = sites[0] if sites else request
        yield ToolAnswered(first.tool, _command_of(first), len(printed))

    def command(self, item: "TurnItem", line: int, started_ms: int | None) -> Iterator[Found]:
        """The client's own record of a command, written when it ends."""
        name, calls = item.id or item.call_id, self._reader.state["calls"]
        by_user = item.source == "user_shell"
        # A script's commands have ids of their own, and end while its call is the newest open.
        if not by_user and (call := calls.get(name) or next(reversed(calls.values()), None)):
            line = call.line
        cwd = _folder(item.cwd, self._reader.state["cwd"])
        command = _command_line(text_parts(item.command))
        ran = _structured_result(item).as_event(name, command, seconds(started_ms) or None)
        yield Placed(ran._replace(by_user=by_user), cwd, line)
        for part in item.parsed_cmd if ran.exit_code == 0 else ():
            if part.type == "read" and part.path:
                yield FileRead(absolute(part.path, cwd))

    def _script(
        self,
        call: OpenCall,
        sites: list[CallSite],
        earlier: list[int],
        record: "LogLine[CodexRecord]",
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
            before = [part for at in earlier for part in _script_output(reader.record_at(at))[1]]
            yield from self.legacy.script_ended(call, sites, before + prints, completed)
        if completed:
            yield from _plans(sites)


def _plans(sites: list[CallSite]) -> Iterator[Found]:
    for site in sites:
        plan = mapping(site.argument).get("plan")
        if site.tool == "update_plan" and isinstance(plan, list):
            yield steps_from(plan, "step")
