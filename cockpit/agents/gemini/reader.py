"""Turns the records of a Gemini chat into events.

A chat is a journal of updates. A reply is written again each time that its tool calls move on,
and a compaction writes the messages that it keeps again, under new ids. Records that remove
messages undo no command or edit, since those did happen.
"""

import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import TypedDict

from cockpit.agents.adapter import Json
from cockpit.agents.conventions import file_object, file_text
from cockpit.agents.fields import (
    integer,
    joined_text,
    mapping,
    mappings,
    object_in,
    text,
    text_parts,
)
from cockpit.agents.gemini import EDIT_TOOLS, SHELL_TOOL, client
from cockpit.agents.gemini.client import split_hook_text
from cockpit.agents.gemini.setup import setting
from cockpit.agents.jsonl import DictReader, Found, Placed, ReaderState
from cockpit.agents.tail import LogLine
from cockpit.agents.tool_events import checksum, clipped, edit_from_unified, uncancelled_steps
from cockpit.base.clock import epoch
from cockpit.base.errors import CockpitError
from cockpit.base.text import lazy_pattern
from cockpit.model.events import (
    AgentSaid,
    Blocked,
    CommandRan,
    Compacted,
    ContextAdded,
    ContextMeasured,
    Event,
    FileEdited,
    FileRead,
    PlanApproved,
    Summarised,
    Titled,
    ToolAnswered,
    TurnEnded,
    UserAnswered,
    UserSaid,
)
from cockpit.store.state import StateKey

# The log leaves these out.
_WINDOW, _GEMMA_WINDOW = 1_048_576, 256_000
_COMPACTION_SHARE = 0.5

_FINISHED = ("success", "error", "cancelled")

# What the client adds after a command's output. It leaves out an exit code of 0.
_ENDING = lazy_pattern(
    r"(?:\nExit Code: (-?\d{1,10}|\(none\)))?(?:\nSignal: (\S++))?(?:\nBackground PIDs: [^\n]*+)?"
    r"\nProcess Group PGID: \S++\Z"
)
_ENDING_LENGTH = 2000


# A compaction leaves no other mark than this answer, which the client writes to its own summary.
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
_FROM_CLIENT = ("<session_context>", "System: ", "Please continue.")
_REMEMBERED = 200

# The client's account of a `!command`, in which it escapes backslashes and backticks.
_USER_COMMAND = lazy_pattern(
    r"(?s)I ran the following shell command:\n```sh\n(.*?)\n```\n\n"
    r"This produced the following result:\n```\n(.*)\n```\Z"
)
_ESCAPED = lazy_pattern(r"\\([\\`])")
_USER_EXIT = lazy_pattern(r"Command exited with code (-?\d{1,10})\.\n?")
_FEEDBACK = lazy_pattern(r"(?s)Plan rejected\. User feedback: (.+)\n\nThe plan is stored at")


class _PendingMessage(TypedDict):
    offset: int
    line: int


class _GeminiState(ReaderState, total=False):
    pending: _PendingMessage
    """A user message of which only the next record can tell what kind it is."""
    measured: int
    summary: int
    """A checksum of the last compaction's summary."""
    done: int
    """How many of a document's messages will not change again."""
    seen: list[int]
    """Checksums of the latest parts of replies, which are written again as they grow."""


_STATE = StateKey[_GeminiState]("gemini cursor")


class GeminiReader(DictReader[_GeminiState]):
    state_type = _STATE

    def interpret(self, record: LogLine[Json]) -> Iterator[Found]:
        data, state = record.data, self.state
        kind, is_reply = data.get("type"), "model" in data or "tokens" in data
        # Only the record after a user message tells a prompt from a summary or a copy.
        if pending := state.pop("pending", None):
            message = self.record_at(pending["offset"])
            if "$set" in data or "$rewindTo" in data or is_reply:
                yield from self._prompt(message, pending["line"])
            elif kind == "gemini" and text_parts(data.get("content")) == [_AFTER_SUMMARY]:
                yield from self._compacted(_content(message))
            else:
                yield from _still_in_context(message)
        if kind == "user":
            state["pending"] = _PendingMessage(offset=record.offset, line=record.line)
        elif kind == "gemini" and is_reply:
            yield from self._reply(record)
        elif kind == "error" or (kind == "info" and data.get("content") == "Request cancelled."):
            yield TurnEnded(interrupted=kind == "info")
            if kind == "error":
                cause = _content(data).lower()
                yield Blocked("limit" if "quota" in cause or "429" in cause else "error")
        elif "$rewindTo" in data:
            yield from self.rewind(text(data["$rewindTo"])[:100])
        elif changes := mapping(data.get("$set")):
            yield from self._snapshot(mappings(changes.get("messages")))
            if title := text(changes.get("summary")):
                yield Titled(title)

    def _snapshot(self, messages: list[Json]) -> Iterator[Found]:
        """The whole history at once. Later snapshots repeat a compaction's summary."""
        for at, (message, answer) in enumerate(itertools.pairwise(messages[:4])):
            if answer.get("type") == "gemini" and _content(answer) == _AFTER_SUMMARY:
                if checksum(_content(message)) != self.state.get("summary"):
                    yield from self._compacted(_content(message))
                    for kept in messages[at + 2 :]:
                        yield from _still_in_context(kept)
                return

    def _compacted(self, summary: str) -> Iterator[Found]:
        self.state["summary"] = checksum(summary)
        yield Compacted(None, self.state.pop("measured", None))
        yield Summarised(summary)

    def _prompt(self, message: Json, line: int) -> Iterator[Found]:
        sent, added = split_hook_text(_content(message))
        # The display is what was typed, before any `@file` was replaced with the file.
        typed = split_hook_text(joined_text(message.get("displayContent")))[0] or sent
        if shell := _USER_COMMAND.match(sent):
            command, output = (_ESCAPED.sub(r"\1", part) for part in shell.groups())
            ran = CommandRan(text(message.get("id")), command, output, by_user=True)
            yield Placed(_with_user_result(ran), self.log.cwd, line)
        elif typed and not typed.startswith(_FROM_CLIENT):
            self.mark_prompt(text(message.get("id"))[:100])
            yield Placed(UserSaid(typed), self.log.cwd, line)
        yield from map(ContextAdded, added)

    def _reply(self, record: LogLine[Json]) -> Iterator[Found]:
        message, state = record.data, self.state
        name, calls = text(message.get("id")), mappings(message.get("toolCalls"))
        tokens = integer(mapping(message.get("tokens")).get("input"))
        if tokens and self._is_new(f"tokens {name}"):
            state["measured"], model = tokens, text(message.get("model"))
            window = _GEMMA_WINDOW if model.startswith("gemma-4") else _WINDOW
            yield ContextMeasured(
                tokens, window, int(window * self._compaction_share), True, model or None
            )
        words = "".join(text_parts(message.get("content"))).strip()
        if words and self._is_new(f"words {name}"):
            final = not calls and not self._calls_follow(record)
            yield AgentSaid(words, final)
            if final:
                yield TurnEnded()
        started = epoch(message.get("timestamp"))
        for call in calls:
            if call.get("status") in _FINISHED and self._is_new(f"call {text(call.get('id'))}"):
                state["time"] = max(state["time"], epoch(call.get("timestamp")) or 0)
                yield from _finished(call, self.log.cwd, record.line, started)

    def _calls_follow(self, record: LogLine[Json]) -> bool:
        """A reply is first written without its calls, and at once again with them."""
        return any(
            later.get("id") == record.data.get("id") and mappings(later.get("toolCalls"))
            for later in self.following(record, 3)
        )

    def _is_new(self, name: str) -> bool:
        seen, digest = self.state.setdefault("seen", []), checksum(name)
        if digest in seen:
            return False
        seen[:] = [*seen[-_REMEMBERED:], digest]
        return True

    @cached_property
    def _compaction_share(self) -> float:
        """A log that was asked for by its path may come from a machine with other settings."""
        log = self.log
        try:
            share = None if log.alone else setting(log.cwd, "model", "compressionThreshold")
        except CockpitError:
            share = None
        return share if isinstance(share, int | float) and 0 < share <= 1 else _COMPACTION_SHARE


class DocumentReader(GeminiReader):
    """An earlier client's chat: one document, whose last message may still grow."""

    @property
    def can_skip(self) -> bool:
        return False

    def read(self, max_bytes: int | None = None) -> Iterator[Event]:
        self._tail.finished, state = True, self.state
        # One caught half written has no messages, and is read again when it has changed.
        messages = mappings(file_object(self.log.path).get("messages"))
        names = {text(message.get("id"))[:100] for message in messages}
        gone = [name for name in state.get("prompts", {}) if name not in names]
        if messages and gone:
            since = state["prompts"][gone[0]]
            state["done"] = sum((epoch(one.get("timestamp")) or 0) < since for one in messages)
            yield from self._events(LogLine({"id": gone[0], "$rewindTo": gone[0]}, 0, 1))
        for at in range(state.get("done", 0), len(messages)):
            yield from self._events(LogLine(messages[at], at, at + 1))
            state["done"] = at + (messages[at].get("type") != "gemini")

    def identify(self, record: LogLine[Json]) -> str:
        calls = mappings(record.data.get("toolCalls"))
        ended = sum(call.get("status") in _FINISHED for call in calls)
        return f"{self.log.id}:{text(record.data.get('id'))[:100] or record.line}:{ended}"

    def interpret(self, record: LogLine[Json]) -> Iterator[Found]:
        if record.data.get("type") == "user":
            return self._prompt(record.data, record.line)
        return super().interpret(record)

    def _calls_follow(self, record: LogLine[Json]) -> bool:
        return False


def _content(message: Json) -> str:
    return joined_text(message.get("content"))


def _with_user_result(ran: CommandRan) -> CommandRan:
    """A first line from the client says how it ended, unless it ended well."""
    if code := _USER_EXIT.match(ran.output):
        return ran._replace(output=ran.output[code.end() :], exit_code=int(code[1]))
    if ran.output.startswith(("Command was cancelled.", "Command terminated by signal")):
        return ran._replace(state="interrupted")
    if ran.output.startswith("Command moved to background"):
        return ran._replace(output="", state="running")
    return ran._replace(exit_code=0)


def _still_in_context(message: Json) -> Iterator[ContextAdded]:
    """What hooks added to a message that a compaction kept."""
    content = message.get("content")
    outputs = [text(response.get("output")) for response in _responses(content)]
    for part in (*text_parts(content), *outputs):
        yield from map(ContextAdded, split_hook_text(part)[1])


def _responses(parts: object) -> list[Json]:
    found = (mapping(part.get("functionResponse")).get("response") for part in mappings(parts))
    return mappings(list(found))


def _finished(call: Json, cwd: str, line: int, started: float | None) -> Iterator[Found]:
    tool, arguments = text(call.get("name")), mapping(call.get("args"))
    response = next(iter(_responses(call.get("result"))), {})
    shown = text(response.get("output")) or text(response.get("error"))
    printed, added = split_hook_text(shown)
    path, command = client.target(arguments, cwd), text(arguments.get("command"))
    yield ToolAnswered(tool, command or path or "", len(shown))
    if tool == SHELL_TOOL:
        ran = CommandRan(text(call.get("id")), command, started=started)
        yield Placed(_with_result(ran, call, printed), client.working_folder(arguments, cwd), line)
    elif call.get("status") != "success":
        pass
    elif tool in EDIT_TOOLS and path:
        yield _edit(path, arguments, mapping(call.get("resultDisplay")))
    elif tool == "read_file" and path:
        yield FileRead(path)
    elif tool == "ask_user":
        answers = mapping(object_in(printed).get("answers"))
        for number, asked in enumerate(mappings(arguments.get("questions"))):
            if answer := text(answers.get(str(number))):
                yield UserAnswered(text(asked.get("question")), answer)
    elif tool == "exit_plan_mode":
        yield from _plan_verdict(printed, text(call.get("resultDisplay")))
    elif tool == "write_todos":
        yield uncancelled_steps(arguments.get("todos"), "description")
    yield from map(ContextAdded, added)


def _plan_verdict(printed: str, display: str) -> Iterator[Found]:
    """The plan's text is only in its file."""
    opening, _, path = display.partition("Plan approved: ")
    if path.endswith(".md") and not opening:
        yield PlanApproved(file_text(path), path)
    elif feedback := _FEEDBACK.match(printed):
        yield UserSaid(feedback[1], True, "plan")


def _with_result(ran: CommandRan, call: Json, printed: str) -> CommandRan:
    """`success` is true of a command that failed, and its exit code is only in the text."""
    printed = printed.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if ending := _ENDING.search(printed, max(len(printed) - _ENDING_LENGTH, 0)):
        output, code = printed[: ending.start()].removeprefix("Output: "), ending[1]
        # The display holds the output alone, so it shows an exit line to be the command's own.
        own_line = f"{output}\nExit Code: {code}"
        if code and text(call.get("resultDisplay")).strip() == own_line.strip():
            output, code = own_line, None
        ran = ran._replace(output=clipped("" if output == "(empty)" else output))
        if ending[2] not in (None, "(none)") or code == "(none)":
            return ran._replace(state="interrupted")
        return ran._replace(exit_code=int(code or 0))
    ran = ran._replace(output=clipped(printed))
    if printed.startswith(("Command moved to background", "Command is running in background")):
        return ran._replace(output="", state="running")
    if printed.startswith(("Command was cancelled", "Command was automatically cancelled")):
        return ran._replace(state="interrupted")
    if call.get("status") == "cancelled":
        return ran._replace(state="refused" if "denied" in printed[:200] else "interrupted")
    return ran._replace(state="refused") if call.get("status") == "error" else ran


def _edit(path: str, arguments: Json, display: Json) -> FileEdited:
    # The client may correct the path or the text, and the display has what it wrote.
    path = text(display.get("filePath")) or path
    if diff := text(display.get("fileDiff")):
        edit = edit_from_unified(path, diff)
    else:
        added = text(arguments.get("new_string")) or text(arguments.get("content"))
        edit = FileEdited(path, "update", text(arguments.get("old_string")) or None, added)
    return edit._replace(change="add", removed=None) if display.get("isNewFile") is True else edit
