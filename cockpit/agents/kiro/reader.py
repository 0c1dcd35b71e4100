"""Turns the records of Kiro's IDE 1, CLI 2 and CLI 3 into events."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from cockpit.agents.adapter import Json
from cockpit.agents.conventions import file_object
from cockpit.agents.fields import (
    first_text,
    integer,
    joined_text,
    mapping,
    mappings,
    nested,
    number,
    object_in,
    text,
)
from cockpit.agents.jsonl import DictReader, Found, OpenCall, Placed, ReaderState, remember
from cockpit.agents.kiro import EDIT_TOOLS, PROCESS_TOOLS, SHELL_TOOLS, client
from cockpit.agents.kiro.client import DESCRIPTION
from cockpit.agents.tail import LogLine, first_record
from cockpit.agents.tool_events import checksum, clipped, step
from cockpit.agents.unread_runs import default_verdict
from cockpit.base.clock import epoch
from cockpit.base.redaction import quote
from cockpit.base.text import lazy_pattern
from cockpit.model.events import (
    AgentSaid,
    CommandRan,
    Compacted,
    ContextFilled,
    Event,
    Step,
    StepsChanged,
    Summarised,
    Titled,
    ToolAnswered,
    TurnEnded,
    UserSaid,
)
from cockpit.store.state import StateKey

_UNTITLED = "New Session"
_MAX_TASKS, _MAX_PROCESSES = 100, 20


class _KiroState(ReaderState, total=False):
    title: int
    """A checksum of the title last reported."""
    tasks: dict[str, Step]
    working: bool
    exit_codes: Literal["reliable", "broken"]
    """Some builds give every command the exit code 1, and others -1. Absent until a run tells."""
    processes: dict[str, OpenCall]
    """Background commands, by the id that the model polls."""
    polled: int
    """A checksum of the last result that a poll gave."""
    # CLI 2 only: the last record's line, the last prompt's time and the last context figure.
    line: int
    asked: float
    percent: float


_STATE = StateKey[_KiroState]("kiro cursor")


class _KiroBaseReader(DictReader[_KiroState]):
    """What the readers of both generations share: the session's description, and to-do lists."""

    state_type = _STATE

    @cached_property
    def description(self) -> Json:
        return file_object(os.path.join(os.path.dirname(self.log.path), self.description_name()))

    def description_name(self) -> str:
        return DESCRIPTION

    def title(self) -> Iterator[Found]:
        title = text(self.description.get("title")).strip()
        digest = checksum(title)
        if title not in ("", _UNTITLED) and digest != self.state.get("title"):
            self.state["title"] = digest
            yield Titled(title)

    def steps(self, request: Json, answer: Json) -> Iterator[Found]:
        """The answer repeats the list, but is empty once the last task has been completed."""
        if "tasks" not in answer:
            return
        tasks, listed = self.state.setdefault("tasks", {}), mappings(answer["tasks"])
        if listed or request.get("command") != "complete":
            tasks.clear()
        for name, (title, _) in tasks.items():
            tasks[name] = Step(title, "completed")
        for place, task in enumerate(listed):
            # The list lives in the cursor, so it is redacted here.
            title = quote(text(task.get("task_description")))
            status = "completed" if task.get("completed") is True else "pending"
            remember(tasks, str(place), step(title, status), _MAX_TASKS)
        yield StepsChanged(tuple(task for task in tasks.values() if task.text))


def _percentage(value: object) -> float | None:
    percent = number(value)
    return percent if percent and percent <= 100 else None


# IDE 1 and CLI 3

_EXIT_CODE = lazy_pattern(r"\s*Exit Code: (-?\d{1,10})\s*")
_PROCESS_ID = lazy_pattern(r"(?i)(?:terminal|process)[ _]?id\W{1,4}([\w-]{1,40})")
_CANNOT_FAIL = lazy_pattern(r"\s*(?:pwd|whoami|date|true|ls|echo [\w '\".,:!-]*)\s*")


class KiroReader(_KiroBaseReader):
    def interpret(self, record: LogLine[Json]) -> Iterator[Found]:
        payload = mapping(record.data.get("payload"))
        kind, content = payload.get("type"), joined_text(payload.get("content"))
        if kind == "user" and content.strip() and payload.get("source") != "hook":
            yield UserSaid(content.strip(), mid_turn=self.state.get("working", False))
        elif kind == "assistant":
            yield from _reply(payload.get("operationType", "Say"), content.strip())
        elif kind == "tool_call":
            self.open_call(text(payload.get("toolCallId")), record)
        elif kind == "tool_result":
            yield from self._result(payload, content)
        elif kind == "session_metadata" and payload.get("key") == "contextUsage":
            if percent := _percentage(mapping(payload.get("value")).get("usagePercentage")):
                yield ContextFilled(percent)
        elif kind in ("turn_start", "turn_end"):
            self.state["working"] = kind == "turn_start"
            if kind == "turn_end":
                yield from self.title()
                yield TurnEnded(payload.get("stopReason") == "cancelled")

    def _result(self, result: Json, content: str) -> Iterator[Found]:
        call = self.close_call(text(result.get("toolCallId")))
        if call is None:
            return
        request = mapping(self.record_at(call.offset).get("payload"))
        tool, arguments = text(request.get("toolName")), client.arguments_in(request.get("args"))
        denied = request.get("status") == "denied"
        succeeded = result.get("success") is not False and not denied
        if tool in (*PROCESS_TOOLS, "get_process_output"):
            if succeeded and text(arguments.get("command")):
                yield self._start_process(call, arguments, content)
            elif succeeded:
                yield from self._stop_or_poll(tool, arguments, content)
        elif tool in SHELL_TOOLS:
            ran = CommandRan(call.id, text(arguments.get("command")), content, started=call.time)
            ran = self._checked(_outcome(ran, arguments, denied), call.cwd)
            yield Placed(ran, client.working_folder(arguments, call.cwd), call.line)
        elif tool == "todo_list":
            yield from self.steps(arguments, object_in(content))
        elif succeeded and request.get("kind") == "edit" and tool not in EDIT_TOOLS:
            arguments = {"filePath": request.get("filePath"), **arguments}
            yield from client.file_effects("fs_write", arguments, content, call.cwd)
        elif succeeded:
            yield from client.file_effects(tool, arguments, content, call.cwd)
        yield ToolAnswered(tool, client.subject(arguments), len(content))

    def _checked(self, ran: CommandRan, cwd: str) -> CommandRan:
        """The output outranks a 1 or a -1, until another code shows that codes can be trusted."""
        state, code = self.state, ran.exit_code
        if code not in (None, 1, -1):
            state["exit_codes"] = "reliable"
        elif code and state.get("exit_codes") != "reliable":
            plain = ran._replace(exit_code=None)
            shown = _shown_by_output(plain, cwd)
            if _CANNOT_FAIL.fullmatch(ran.command):
                state["exit_codes"] = "broken"
            if state.get("exit_codes") == "broken" or shown == "passed" or (shown and code == -1):
                return plain
        return ran._replace(exit_code=None, state="interrupted") if code == -1 else ran

    def _start_process(self, call: OpenCall, arguments: Json, content: str) -> Placed:
        named = _PROCESS_ID.search(content)
        began = call._replace(cwd=client.working_folder(arguments, call.cwd))
        processes = self.state.setdefault("processes", {})
        remember(processes, named[1] if named else "", began, _MAX_PROCESSES)
        command = text(arguments["command"])
        return began.place(CommandRan(call.id, command, state="running", started=call.time))

    def _stop_or_poll(self, tool: str, arguments: Json, content: str) -> Iterator[Found]:
        """No exit code is ever given, so a process has a result once its output shows one."""
        processes = self.state.get("processes", {})
        name = str(arguments.get("terminalId", arguments.get("processId")))
        if not (began := processes.get(name) or processes.get("")):
            return
        request = client.arguments_in(nested(self.record_at(began.offset), "payload").get("args"))
        ran = CommandRan(began.id, text(request.get("command")), started=began.time)
        if tool in PROCESS_TOOLS:
            processes.pop(name if name in processes else "")
            yield began.place(ran._replace(state="interrupted"))
            return
        printed = first_text(object_in(content), "output") or content
        ran = ran._replace(output=clipped(printed.removeprefix("Output:\n")))
        digest = checksum(f"{began.id} {ran.output}")
        if digest != self.state.get("polled") and _shown_by_output(ran, began.cwd):
            self.state["polled"] = digest
            yield began.place(ran)


def _shown_by_output(ran: CommandRan, cwd: str) -> str | None:
    """Whether a run with no exit code plainly passed or failed."""
    outcome = default_verdict(ran, cwd).outcome
    return outcome if outcome in ("passed", "failed") else None


def _reply(operation: object, words: str) -> Iterator[Found]:
    if operation == "Summary":
        yield Compacted()
        yield Summarised(words)
    elif operation == "Say" and words:
        yield AgentSaid(words)


def _outcome(ran: CommandRan, arguments: Json, denied: bool) -> CommandRan:
    """`ran` holds the result's text, whose last line is the only place that gives the exit code."""
    output, _, last = ran.output.rstrip().rpartition("\n")
    found = _EXIT_CODE.fullmatch(last)
    output = (output if found else ran.output).removeprefix("Output:\n").rstrip()
    ran, code = ran._replace(output=clipped(output)), int(found[1]) if found else None
    if denied:
        return ran._replace(state="refused")
    # The client only appends `&`, so the code is the shell's and no result ever follows.
    if arguments.get("run_in_background") is True:
        return ran._replace(state="running")
    return ran._replace(exit_code=code)


# CLI 2

_CLI2_EXIT_CODE = lazy_pattern(r"exit (?:status|code): (-?\d{1,10})")


def is_in_cli2_format(path: str) -> bool:
    try:
        return "kind" in first_record(path)
    except OSError:
        return False


class Cli2Reader(_KiroBaseReader):
    def description_name(self) -> str:
        return f"{self.log.session}.json"

    def identify(self, record: LogLine[Json]) -> str:
        message = text(mapping(record.data.get("data")).get("message_id"))
        return f"{self.log.id}:{record.line}:{message[:40]}"

    def read(self, max_bytes: int | None = None) -> Iterator[Event]:
        """The description holds only the latest context figure, so that comes last."""
        yield from super().read(max_bytes)
        log, state = self.log, self.state
        model = nested(self.description, "session_state", "rts_model_state")
        percent = _percentage(model.get("context_usage_percentage"))
        if self.finished and "line" in state and percent and percent != state.get("percent"):
            state["percent"], line = percent, state["line"]
            name, what = f"{log.id}:{line}:{percent}", ContextFilled(percent)
            yield Event(name, log.agent, log.session, state["time"], log.cwd, what, line=line)

    def interpret(self, record: LogLine[Json]) -> Iterator[Found]:
        state, kind, data = self.state, record.data.get("kind"), mapping(record.data.get("data"))
        state["line"] = record.line
        if kind == "Prompt":
            state["asked"] = integer(mapping(data.get("meta")).get("timestamp")) or state["time"]
            state["time"] = max(state["time"], state["asked"])
            if words := _words(data):
                yield UserSaid(words)
            return
        # Only prompts carry a time. The turn's end is no earlier than any edit made in it.
        ends = (end for end in self._turn_ends if end >= state.get("asked", 0))
        state["time"] = max(state["time"], min(ends, default=self.log.modified))
        if kind == "AssistantMessage":
            yield from self._reply(record, data)
        elif kind == "ToolResults":
            for result in map(mapping, _blocks(data, "toolResult")):
                if call := self.close_call(text(result.get("toolUseId"))):
                    yield from self._result(call, result)
        elif kind == "Compaction":
            yield Compacted()
            if summary := text(data.get("summary")):
                yield Summarised(summary)

    @cached_property
    def _turn_ends(self) -> list[float]:
        past = nested(self.description, "session_state", "conversation_metadata")
        turns = mappings(past.get("user_turn_metadatas"))
        return [end for turn in turns if (end := epoch(turn.get("end_timestamp")))]

    def _reply(self, record: LogLine[Json], data: Json) -> Iterator[Found]:
        calls = _blocks(data, "toolUse")
        for call in calls:
            self.open_call(text(mapping(call).get("toolUseId")), record)
        if words := _words(data):
            yield AgentSaid(words, final=not calls)
        if not calls:
            yield from self.title()
            yield TurnEnded()

    def _result(self, call: OpenCall, result: Json) -> Iterator[Found]:
        uses = map(mapping, _blocks(mapping(self.record_at(call.offset).get("data")), "toolUse"))
        request = next((use for use in uses if use.get("toolUseId") == call.id), {})
        tool, arguments = text(request.get("name")), mapping(request.get("input"))
        details = next(map(mapping, _blocks(result, "json")), {})
        streams = (_words(result), text(details.get("stdout")), text(details.get("stderr")))
        answer = "\n".join(filter(None, streams))
        if tool in SHELL_TOOLS:
            ran = CommandRan(call.id, text(arguments.get("command")), clipped(answer))
            ran = _cli2_outcome(ran, text(details.get("exit_status")), result.get("status"))
            yield Placed(ran, client.working_folder(arguments, call.cwd), call.line)
        elif tool == "todo_list":
            yield from self.steps(arguments, details)
        elif result.get("status") == "success":
            yield from client.file_effects(tool, arguments, answer, call.cwd)
        yield ToolAnswered(tool, client.subject(arguments), len(answer))


def _cli2_outcome(ran: CommandRan, exit_status: str, status: object) -> CommandRan:
    """`status` is "success" for any command that ran, whatever its exit code."""
    if code := _CLI2_EXIT_CODE.fullmatch(exit_status):
        return ran._replace(exit_code=int(code[1]))
    if exit_status.startswith("signal"):
        return ran._replace(state="interrupted")
    return ran._replace(state="refused") if status == "error" else ran


def _blocks(data: Json, kind: str) -> list[object]:
    return [one.get("data") for one in mappings(data.get("content")) if one.get("kind") == kind]


def _words(data: Json) -> str:
    return "\n".join(map(text, _blocks(data, "text"))).strip()
