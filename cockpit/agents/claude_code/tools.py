"""Joins Claude Code's tool calls to their results."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal, TypedDict

from cockpit.agents.adapter import Json, Log
from cockpit.agents.claude_code import EDIT_TOOLS, SHELL_TOOLS
from cockpit.agents.claude_code.client import client_version, tagged, target
from cockpit.agents.claude_code.limits import ObservedLimits
from cockpit.agents.fields import absolute, integer, mapping, mappings, sequence, text
from cockpit.agents.jsonl import Found, JsonlReader, OpenCall, ReaderState, remember
from cockpit.agents.tail import LogLine
from cockpit.agents.tool_events import (
    clipped,
    edit_from_diff,
    joined_output,
    saved_output,
    step,
    steps_from,
)
from cockpit.agents.unread_runs import PlacedRun
from cockpit.base.redaction import quote
from cockpit.base.text import lazy_pattern
from cockpit.model.events import (
    CommandRan,
    FileEdited,
    FileRead,
    PlanApproved,
    PlanMade,
    Step,
    StepsChanged,
    ToolAnswered,
    UserAnswered,
    UserSaid,
)
from cockpit.store.state import StateKey

if TYPE_CHECKING:
    from cockpit.agents.claude_code.records import Block, ClaudeRecord

_POLLS = ("BashOutput", "TaskOutput")
_STOPS = ("KillBash", "KillShell", "TaskStop")
_SUBJECTS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "description")
_TASK_NUMBER = lazy_pattern(r"Task #(\w{1,40})")
_NUMBERED = lazy_pattern(r"(?m)^ *+(\d++)[\t→](.*)$")
_READ_LINES = 2000
_MAX_BACKGROUND, _MAX_EARLY, _MAX_TASKS = 30, 30, 100


class _EarlyResult(TypedDict):
    offset: int
    cwd: str


class ClaudeState(ReaderState, total=False):
    sidechain: bool
    """Whether the log's first record was a subagent's."""
    turn: Literal["working", "spoke"]
    """Absent between turns."""
    leaf: str
    """The id of the last reply's record."""
    reply: str
    """The id and size of the last reply that was measured."""
    model: str
    limits: ObservedLimits
    title: int
    """A checksum of the title last reported."""
    renamed: bool
    """Whether the user chose that title."""
    assigned: bool
    """Whether a team's lead has assigned this session a task."""
    pull_request: int
    """A checksum of the address last reported."""
    version: str
    queue: list[int]
    """Offsets of the messages that wait to be sent."""
    unqueued: int
    """A checksum of the last message that was reported from the queue."""
    user_command: str
    """The id of the open call for a `!command`."""
    early_results: dict[str, _EarlyResult]
    background: dict[str, OpenCall]
    tasks: dict[str, Step]


CLAUDE_STATE = StateKey[ClaudeState]("claude-code cursor")


class ClaudeTools:
    def __init__(self, reader: "JsonlReader[ClaudeRecord, ClaudeState]") -> None:
        self._reader = reader

    def called(self, record: "LogLine[ClaudeRecord]", name: str) -> Iterable[Found]:
        reader = self._reader
        early = reader.state.setdefault("early_results", {}).pop(name, None)
        if early is None:
            reader.open_call(name, record)
            return ()
        call = OpenCall(name, record.offset, record.line, early["cwd"], reader.state["time"])
        answer = reader.record_at(early["offset"])
        results = (one for one in answer.message.blocks("tool_result") if one.tool_use_id == name)
        return (found for block in results for found in self._result(call, answer, block))

    def answered(
        self, record: "LogLine[ClaudeRecord]", block: "Block", cwd_before: str
    ) -> Iterable[Found]:
        name = block.tool_use_id
        if call := self._reader.close_call(name):
            return self._result(call, record.data, block)
        # Now and then a quick tool's result is written before its call.
        early = _EarlyResult(offset=record.offset, cwd=cwd_before)
        remember(self._reader.state.setdefault("early_results", {}), name, early, _MAX_EARLY)
        return ()

    def reported(self, task: str, report: str) -> Iterator[Found]:
        """A report on a background task, which need not be a command."""
        if call := self._reader.state.setdefault("background", {}).get(task):
            command = text(self._request(call)[1].get("command"))
            started = CommandRan(call.id, command, started=call.time)
            if lines := tagged(report, "event"):
                # A monitor may run the check, or watch the file that one writes to.
                watching = PlacedRun(started._replace(output=lines), call.cwd, call.line)
                yield from self._reader.unread.streamed(watching)
            if ran := _background_outcome(started, report):
                del self._reader.state["background"][task]
                yield call.place(_with_task_output(ran, task, report))

    def user_command_ended(self, content: str) -> Iterator[Found]:
        if call := self._reader.close_call(self._reader.state.pop("user_command", "")):
            message = self._reader.record_at(call.offset).message
            command = tagged("".join(message.texts()), "bash-input") or ""
            output = joined_output(tagged(content, "bash-stdout"), tagged(content, "bash-stderr"))
            ran = CommandRan(call.id, command.strip(), output, started=call.time, by_user=True)
            yield call.place(ran)

    def _result(self, call: OpenCall, record: "ClaudeRecord", block: "Block") -> Iterator[Found]:
        content, failed = block.result_text(), block.is_error
        tool, arguments = self._request(call)
        if tool in SHELL_TOOLS:
            command, details = text(arguments.get("command")), record.details()
            if failed:
                ran = _failure(CommandRan(call.id, command, content, started=call.time), record)
            else:
                ran = _success(call, command, content, details, record.version)
            yield from self._command(call, ran, content, details)
        elif tool == "Monitor" and not failed and (command := text(arguments.get("command"))):
            ran = CommandRan(call.id, command, state="running", started=call.time)
            yield from self._command(call, ran, content, record.details())
        elif not failed:
            yield from self._effects(tool, arguments, content, record, call.cwd)
        if failed or tool in _DIALOG_TOOLS:
            yield from _said_in_dialog(tool, arguments, content, record.details(), failed)
        subject = next(filter(None, map(arguments.get, _SUBJECTS)), "")
        yield ToolAnswered(tool, text(subject), len(content))

    def _command(
        self, call: OpenCall, ran: CommandRan, content: str, details: Json
    ) -> Iterator[Found]:
        if ran.state == "running":
            task = _background_task(content, details)
            remember(self._reader.state.setdefault("background", {}), task, call, _MAX_BACKGROUND)
            path = content.partition("written to: ")[2].partition(".output")[0]
            run = PlacedRun(ran, call.cwd, call.line)
            self._reader.unread.expect(f"{path or task}.output", run)
        # The calls of one reply run in turn, so the rest start where this one left the shell.
        waiting, cwd = self._reader.state["calls"], self._reader.state["cwd"]
        for name, later in waiting.items():
            if later.cwd != cwd:
                waiting[name] = later._replace(cwd=cwd)
        # Edits come first, so that `sed … && pytest` counts as tested.
        if "bashEditDiff" in details:
            yield from _shell_edits(details, call.cwd)
        yield call.place(_with_saved_output(ran, self._reader.log, content, details))

    def _effects(
        self, tool: str, arguments: Json, content: str, record: "ClaudeRecord", cwd: str
    ) -> Iterator[Found]:
        if tool == "Read" and (path := target(arguments, cwd)):
            yield FileRead(path)
            if self._reader.unread.awaits(path, cwd):
                shown, whole = _lines_read(arguments, content, record.details())
                yield from self._reader.unread.read_file(path, cwd, shown, to_the_end=whole)
        elif tool in EDIT_TOOLS and (path := target(arguments, cwd)):
            yield from _tool_edits(tool, path, arguments, content, record)
        elif tool == "TodoWrite":
            yield steps_from(arguments.get("todos"), "content")
        elif tool in ("TaskCreate", "TaskUpdate"):
            if (details := record.details()).get("success") is not False:
                yield from self._task(arguments, content, details)
        elif tool == "TaskList" and "tasks" in (details := record.details()):
            yield self._listed(mappings(details["tasks"]))
        elif tool in _POLLS or tool in _STOPS:
            task = next(filter(None, map(arguments.get, ("task_id", "bash_id", "shell_id"))), "")
            report = "<status>killed</status>" if tool in _STOPS else content
            yield from self.reported(text(task), report)

    def _task(self, arguments: Json, content: str, details: Json) -> Iterator[Found]:
        tasks, created = self._reader.state.setdefault("tasks", {}), _TASK_NUMBER.match(content)
        name = text(arguments.get("taskId")) or text(mapping(details.get("task")).get("id"))
        name = name or (created[1] if created else "")
        title, status = tasks.get(name, Step(""))
        # The list lives in the cursor, so it is redacted here.
        title = quote(text(arguments.get("subject"))) or title
        if not title:
            return
        if arguments.get("status") == "deleted":
            tasks.pop(name, None)
        else:
            remember(tasks, name, step(title, arguments.get("status", status)), _MAX_TASKS)
        yield StepsChanged(tuple(tasks.values()))

    def _listed(self, listed: list[Json]) -> StepsChanged:
        """The list may hold tasks that an earlier session or a subagent made."""
        # The client lists them in no order.
        by_id = {text(task.get("id"))[:40]: task for task in listed}
        steps = {
            name: step(title, by_id[name].get("status"))
            for name in sorted(by_id, key=lambda name: (len(name), name))[-_MAX_TASKS:]
            if (title := quote(text(by_id[name].get("subject"))))
        }
        self._reader.state["tasks"] = steps
        return StepsChanged(tuple(steps.values()))

    def _request(self, call: OpenCall) -> tuple[str, Json]:
        for block in self._reader.record_at(call.offset).message.blocks("tool_use"):
            if block.id == call.id:
                return block.name, block.input
        return "", {}


def _lines_read(arguments: Json, content: str, details: Json) -> tuple[str, bool]:
    """What `Read` showed, without the lines' numbers, and whether that reaches the file's end."""
    lines = _NUMBERED.findall(content)
    total = mapping(details.get("file")).get("totalLines")
    limit = integer(arguments.get("limit")) or _READ_LINES
    whole = len(lines) < max(limit, 1) or str(total) == lines[-1][0]
    return "\n".join(line for _, line in lines), whole


# The files that Claude Code's tools changed.


def _tool_edits(
    tool: str, path: str, arguments: Json, content: str, record: "ClaudeRecord"
) -> Iterator[FileEdited]:
    """The text comes from the call where it can, as a subagent's results have no `details`."""
    if tool == "Write":
        written, details = text(arguments.get("content")), record.details()
        if details.get("type") == "create" or content.startswith("File created"):
            yield FileEdited(path, "add", None, written)
        elif details.get("structuredPatch"):
            yield _from_hunks(path, details["structuredPatch"])
        else:
            yield FileEdited(path, "update", text(details.get("originalFile")) or None, written)
    elif tool == "NotebookEdit":
        removed = text(record.details().get("old_source")) or None
        yield FileEdited(path, "update", removed, text(arguments.get("new_source")))
    else:
        for edit in mappings(arguments.get("edits")) or [arguments]:
            removed, added = text(edit.get("old_string")), text(edit.get("new_string"))
            yield FileEdited(path, "update", removed, added)


def _shell_edits(details: Json, cwd: str) -> Iterator[FileEdited]:
    """Only some permission modes record these, and only the first few files get a diff."""
    diff = mapping(details.get("bashEditDiff"))
    files = {text(file.get("filePath")): file for file in mappings(diff.get("files"))}
    changed = [*files, *map(text, sequence(diff.get("changedFiles")))]
    for name in filter(None, dict.fromkeys(changed)):
        path, file = absolute(name, cwd), files.get(name, {})
        edit = _from_hunks(path, file["hunks"]) if file.get("hunks") else FileEdited(path)
        if file.get("created") is True or name in sequence(diff.get("createdFiles")):
            edit = edit._replace(change="add")
        elif file.get("deleted") is True or name in sequence(diff.get("deletedFiles")):
            edit = edit._replace(change="delete")
        yield edit


def _from_hunks(path: str, hunks: object) -> FileEdited:
    lines = (text(line) for hunk in mappings(hunks) for line in sequence(hunk.get("lines")))
    return edit_from_diff(path, lines)


# The results of Claude Code's shell tool, which has no field for an exit code.

_EXIT_CODE = lazy_pattern(r"(?:Error: )?Exit code (-?\d{1,10})(?:\n|$)")
_REPORTED_CODE = lazy_pattern(r"exit(?: code)?:? (-?\d{1,10})\)?\.?\s*$")
_BACKGROUND = lazy_pattern(
    r"(?:Command [^\n]{0,120}background[^\n]{0,30}ID:|Monitor started \(task) ([\w-]+)"
)
_CUT_SHORT = ("Command timed out", "[Request interrupted", "Interrupted by user", "Command was abo")
_REFUSAL = lazy_pattern(
    r"The user doesn't want|<tool_use_error>|Permission (?:to use|for this)|Claude requested perm"
    r"|This (?:Bash )?command (?:requires|contains)|[^\n]{0,200}(?:hook error|blocked by hook)"
)


def _success(call: OpenCall, command: str, content: str, details: Json, version: str) -> CommandRan:
    """`content` is the result's text, as the model saw it."""
    if _background_task(content, details):
        return CommandRan(call.id, command, state="running", started=call.time)
    output = content
    if "stdout" in details:
        output = joined_output(text(details.get("stdout")), text(details.get("stderr")))
    if details.get("interrupted") is True:
        return CommandRan(call.id, command, output, state="interrupted", started=call.time)
    code = None if () < client_version(version) < (2,) else 0
    if details.get("returnCodeInterpretation"):
        code = 1
    return CommandRan(call.id, command, output, code, errored=False, started=call.time)


def _failure(ran: CommandRan, record: "ClaudeRecord") -> CommandRan:
    code = _EXIT_CODE.match(ran.output)
    output = ran.output[code.end() :] if code else ran.output
    ran = ran._replace(output=clipped(output))
    if record.tool_call_ended == "stopped_during_run":
        return ran._replace(output="", state="interrupted")
    if output.startswith(_CUT_SHORT):
        return ran._replace(state="interrupted")
    if code:
        return ran._replace(exit_code=int(code[1]), errored=True)
    # From 2.1 on, a command that ran and failed always has its code.
    if (
        record.tool_denial_kind
        or client_version(record.version) >= (2, 1)
        or _REFUSAL.match(output)
    ):
        return ran._replace(state="refused")
    return ran._replace(errored=True)


def _background_task(content: str, details: Json) -> str:
    """A subagent's results come without `details`."""
    if details:
        return text(details.get("backgroundTaskId") or details.get("taskId"))
    found = _BACKGROUND.match(content)
    return found[1] if found else ""


def _background_outcome(ran: CommandRan, report: str) -> CommandRan | None:
    """How a command ended, by a notification or by the agent's own poll. None while it runs."""
    status = tagged(report, "status")
    streams = (tagged(report, name) for name in ("output", "stdout", "stderr"))
    ran = ran._replace(output=clipped("\n".join(filter(None, streams)).strip("\n")))
    if status in ("killed", "stopped"):
        return ran._replace(state="interrupted")
    if status not in ("completed", "failed"):
        return None
    summary = tagged(report, "summary") or f"exit code {tagged(report, 'exit_code')}"
    code = _REPORTED_CODE.search(summary)
    exit_code = int(code[1]) if code else None
    return ran._replace(exit_code=exit_code, errored=bool(exit_code) or status == "failed")


def _with_saved_output(ran: CommandRan, log: Log, content: str, details: Json) -> CommandRan:
    """The log has only the start of a huge output. Its end is in a file beside the log."""
    if not content.startswith("<persisted-output>"):
        return ran
    named = text(details.get("persistedOutputPath"))
    named = named or content.partition("saved to: ")[2].partition("\n")[0]
    session_folder = os.path.splitext(log.path)[0].partition(f"{os.sep}subagents{os.sep}")[0]
    saved = saved_output(os.path.join(session_folder, "tool-results", os.path.basename(named)))
    return ran._replace(output=saved) if saved else ran


def _with_task_output(ran: CommandRan, task: str, report: str) -> CommandRan:
    """A notification only names the file that holds the output."""
    path = tagged(report, "output-file") or ""
    if ran.output or not path.endswith(os.path.join("", "tasks", f"{task}.output")):
        return ran
    return ran._replace(output=saved_output(path))


# What the user says in Claude Code's dialogs, which the log has only as a tool's result.

_PLAN_TOOLS = ("ExitPlanMode", "exit_plan_mode")
_DIALOG_TOOLS = (*_PLAN_TOOLS, "AskUserQuestion")
_REFUSED = "The user doesn't want to"
_REASON = lazy_pattern(r"(?:the user said|the following reason for the rejection):\s")
# The client writes these in place of the user's reason, and after it.
_NOT_A_REASON = ("The user wants to clarify", "The user has indicated")
_AFTER_REASON = lazy_pattern(r"\n+(?:<system-reminder>|Note: The user's next message)")


def _said_in_dialog(
    tool: str, arguments: Json, content: str, details: Json, failed: bool
) -> Iterator[Found]:
    if tool in _PLAN_TOOLS and (plan := text(details.get("plan")) or text(arguments.get("plan"))):
        yield PlanMade(plan)
        if not failed:
            path = text(details.get("filePath")) or text(arguments.get("planFilePath"))
            yield PlanApproved(plan, path or None)
    if failed and content.startswith(_REFUSED) and (opening := _REASON.search(content, 0, 400)):
        words = _AFTER_REASON.split(content[opening.end() :])[0].strip()
        if words and not words.startswith(_NOT_A_REASON):
            yield UserSaid(words, True, "plan" if tool in _PLAN_TOOLS else "call")
    elif tool == "AskUserQuestion" and not failed:
        yield from _answers(details)


def _answers(details: Json) -> Iterator[UserAnswered]:
    answers, remarks = mapping(details.get("answers")), mapping(details.get("annotations"))
    asked = [text(one.get("question")) for one in mappings(details.get("questions"))]
    for question in dict.fromkeys([*asked, *answers]):
        chosen = text(answers.get(question)).strip()
        note = text(mapping(remarks.get(question)).get("notes")).strip()
        if answer := "; ".join(dict.fromkeys(filter(None, (chosen, note)))):
            yield UserAnswered(text(question), answer)
