"""Turns a VS Code chat into events.

The file describes a state, whose last request is rewritten as it goes. So each read loads the whole
chat, and the cursor says which requests, and how much of the last one, have been reported.
"""

from collections.abc import Iterator

from cockpit.agents.adapter import Json, Log
from cockpit.agents.copilot_vscode.client import load_chat, local_path
from cockpit.agents.fields import (
    first_text,
    integer,
    mapping,
    mappings,
    nested,
    object_in,
    seconds,
    sequence,
    text,
    text_parts,
)
from cockpit.agents.mutable_log import MutableLogReader, MutableLogState, Timed
from cockpit.agents.tool_events import checksum, clipped, pull_request_opened, steps_of
from cockpit.base.text import lazy_pattern
from cockpit.model.events import (
    AgentSaid,
    Blocked,
    CommandRan,
    Compacted,
    ContextMeasured,
    Event,
    FileEdited,
    FileRead,
    Happening,
    Rewound,
    SessionStarted,
    StepsChanged,
    Summarised,
    TurnEnded,
    UserAnswered,
    UserSaid,
)
from cockpit.store.state import StateKey

# A request's `modelState`.
_PENDING, _COMPLETE, _CANCELLED, _FAILED, _NEEDS_INPUT = range(5)
_NOT_CONFIRMED = (0, 5)
"""A call that was denied, and one that was skipped."""
_TOOL = "toolInvocationSerialized"
_ACTIONS = (_TOOL, "textEditGroup", "notebookEditGroup", "workspaceEdit", "questionCarousel")
_LINK = lazy_pattern(r"\]\((file:///[^)#]+)")
_EXIT_CODE = lazy_pattern(r"\nCommand exited with code (\d{1,3})\s*$")


class _ChatState(MutableLogState):
    requests: int
    """How many have been reported to their end."""
    parts: int | None
    """How many parts of the next one's reply have been. None if not even its prompt has."""
    summary: int
    """A checksum of the summary last reported."""
    blocked_at: int | None
    """How many parts the reply had when it was last reported to need the user."""


_STATE = StateKey[_ChatState]("copilot-vscode cursor")


class VSCodeReader(MutableLogReader[_ChatState]):
    id_prefix = "vscode:"

    def __init__(self, log: Log, cursor: Json | None = None) -> None:
        start = _ChatState(
            time=log.started or 0.0, skipped=0, prompts=[], requests=0, parts=None, summary=0,
            blocked_at=None,
        )  # fmt: skip
        super().__init__(log, _STATE.decode(cursor) if cursor else start)

    def _line(self) -> int:
        return self._state["requests"] + 1

    def read(self, max_bytes: int | None = None) -> Iterator[Event]:
        state = self._state
        chat, state["skipped"] = load_chat(self._log.path)
        if type(chat.get("requests")) is not list:
            return  # It is being rewritten.
        requests = mappings(chat["requests"])
        yield from self._undone(requests)
        for request in requests[state["requests"] :]:
            status = _status(request, is_last=request is requests[-1] and not self._log.alone)
            yield from self._request(request, status, chat)
            if status in (_PENDING, _NEEDS_INPUT):
                break
            state["requests"], state["parts"] = state["requests"] + 1, None
        if requests:
            yield from self._new_title(text(chat.get("customTitle")))

    def _undone(self, requests: list[Json]) -> Iterator[Event]:
        """Editing a prompt, or restoring a checkpoint, removes the requests from there on."""
        state, present = self._state, set(map(_id_of, requests))
        kept = [prompt for prompt in state["prompts"] if prompt.id in present]
        gone = next((prompt for prompt in state["prompts"] if prompt.id not in present), None)
        if gone is None:
            return
        name, place, since = gone
        state["prompts"] = [prompt for prompt in kept if prompt.order < place]
        state["requests"], state["parts"] = min(place, len(requests)), None
        parts = (part for one in requests[:place] for part in mappings(one.get("response")))
        lists = [steps for part in parts if (steps := _steps(part)) is not None]
        yield self._event(f"{name}:undone", Timed(Rewound(since)))
        yield self._event(f"{name}:steps", Timed(lists[-1] if lists else StepsChanged(())))

    def _request(self, request: Json, status: int, chat: Json) -> Iterator[Event]:
        state, name = self._state, _id_of(request)
        if state["parts"] is None:
            yield from self._prompt(request)
        parts, going_on = mappings(request.get("response")), status in (_PENDING, _NEEDS_INPUT)
        results = _LoggedOutputs(request)
        for place, part in enumerate(parts):
            logged = results.take(part)
            if place < (state["parts"] or 0) or part.get("kind") not in _ACTIONS:
                continue
            if going_on and not _is_over(part, is_last=place == len(parts) - 1):
                break
            state["parts"] = place + 1
            for number, found in enumerate(_action(part, logged, status)):
                yield self._event(f"{name}:{place}:{number}", found)
        if status == _NEEDS_INPUT and state["blocked_at"] != len(parts):
            state["blocked_at"] = len(parts)
            asks = any(p.get("kind") == "questionCarousel" and not p.get("isUsed") for p in parts)
            found = Timed(Blocked("answer" if asks else "permission"), self._log.modified)
            yield self._event(f"{name}:blocked:{len(parts)}", found)
        if not going_on:
            for what in self._ending(request, status, chat):
                yield self._event(f"{name}:{type(what).__name__}", Timed(what, _ended(request)))

    def _prompt(self, request: Json) -> Iterator[Event]:
        state, name, asked = self._state, _id_of(request), seconds(request.get("timestamp"))
        if not state["requests"]:
            yield self._event(f"{self._log.id}:start", Timed(SessionStarted(), asked))
        state["time"], state["parts"], state["blocked_at"] = max(state["time"], asked), 0, None
        self._mark_prompt(name, state["requests"])
        words = text(mapping(request.get("message")).get("text")).strip()
        # A button such as "Continue" sends a request too.
        if words and not (request.get("confirmation") or request.get("isSystemInitiated")):
            yield self._event(f"{name}:prompt", Timed(UserSaid(words)))

    def _ending(self, request: Json, status: int, chat: Json) -> Iterator[Happening]:
        result = mapping(request.get("result"))
        details = mapping(result.get("metadata"))
        summaries = mappings(details.get("summaries")) or [mapping(details.get("summary"))]
        summary = text(summaries[-1].get("text"))
        if summary and (digest := checksum(summary)) != self._state["summary"]:
            self._state["summary"] = digest
            yield Compacted()
            yield Summarised(summary)
        counts = (one.get("promptTokens") for one in (details, mapping(result.get("usage"))))
        if tokens := next(filter(None, map(integer, counts)), None):
            model = text(request.get("modelId"))
            chosen = nested(chat, "inputState", "selectedModel")
            window = integer(mapping(chosen.get("metadata")).get("maxInputTokens"))
            window = window if chosen.get("identifier") == model else None
            yield ContextMeasured(tokens, window or None, None, True, model[:200] or None)
        if words := _last_words(mappings(request.get("response"))):
            yield AgentSaid(words, status == _COMPLETE)
        yield TurnEnded(status == _CANCELLED)
        if status == _FAILED:
            error = mapping(result.get("errorDetails"))
            limited = error.get("isQuotaExceeded") or error.get("isRateLimited")
            yield Blocked("limit" if limited else "error")


def _id_of(request: Json) -> str:
    return text(request.get("requestId"))[:60]


def _status(request: Json, *, is_last: bool) -> int:
    result, given = mapping(request.get("result")), mapping(request.get("modelState")).get("value")
    error = mapping(result.get("errorDetails"))
    if request.get("isCanceled") or error.get("code") == "canceled":
        return _CANCELLED
    if error:
        return _FAILED
    if result:
        return _CANCELLED if given == _CANCELLED else _COMPLETE
    # A request that is still under way may be saved as cancelled, in case the window closes.
    if is_last and given != _COMPLETE and given != _FAILED:
        return _NEEDS_INPUT if given == _NEEDS_INPUT else _PENDING
    return given if given in (_COMPLETE, _FAILED) else _CANCELLED


def _ended(request: Json) -> float:
    elapsed = nested(request, "result", "timings").get("totalElapsed")
    completed = seconds(mapping(request.get("modelState")).get("completedAt"))
    return completed or seconds(request.get("timestamp")) + seconds(elapsed)


def _last_words(parts: list[Json]) -> str:
    """The text after the last action. A file's name in it is a part of its own."""
    pieces: list[str] = []
    for part in parts:
        kind = part.get("kind")
        if kind in _ACTIONS:
            pieces.clear()
        elif kind == "inlineReference":
            target = part.get("inlineReference")
            path = local_path(mapping(target).get("uri") or target)
            name = first_text(part, "name") or first_text(mapping(target), "name")
            pieces.append(f"`{name or path.rpartition('/')[2]}`")
        # An edit is drawn between two fences, and the second follows it.
        elif kind is None and (pieces or text(part.get("value")).strip() != "```"):
            pieces.append(text(part.get("value")))
    return "".join(pieces).strip()


# What the agent did.


def _terminal(part: Json) -> Json:
    details = mapping(part.get("toolSpecificData"))
    return details if details.get("kind") == "terminal" else {}


def _was_refused(part: Json) -> bool:
    confirmed = part.get("isConfirmed")
    return confirmed is False or mapping(confirmed).get("type") in _NOT_CONFIRMED


def _is_over(part: Json, *, is_last: bool) -> bool:
    """A call is saved as complete even while it runs."""
    if terminal := _terminal(part):
        code = mapping(terminal.get("terminalCommandState")).get("exitCode")
        return code is not None or _was_refused(part) or bool(terminal.get("isBackground"))
    return bool(part.get("done") or part.get("isUsed")) or not is_last


def _action(part: Json, logged: str, status: int) -> Iterator[Timed]:
    kind = part.get("kind")
    if _terminal(part):
        yield from _command(part, logged, status)
    elif kind == "questionCarousel":
        yield from map(Timed, _answers(part))
    elif kind == "workspaceEdit":
        for edit in mappings(part.get("edits")):
            if old := local_path(edit.get("oldResource")):
                yield Timed(FileEdited(old, "delete"))
            if new := local_path(edit.get("newResource")):
                yield Timed(FileEdited(new, "add"))
    elif kind != _TOOL:
        edits = (edit for group in sequence(part.get("edits")) for edit in mappings(group))
        added = "\n".join(filter(None, (text(edit.get("text")) for edit in edits)))
        if path := local_path(part.get("uri")):
            yield Timed(FileEdited(path, "update", None, added or None))
    elif (steps := _steps(part)) is not None:
        yield Timed(steps)
    elif part.get("toolId") == "copilot_readFile" and not _was_refused(part):
        message = mapping(part.get("pastTenseMessage") or part.get("invocationMessage"))
        if link := _LINK.search(text(message.get("value"))):
            yield Timed(FileRead(local_path(link[1])))


def _asked_for(terminal: Json) -> str:
    return text(mapping(terminal.get("commandLine")).get("original") or terminal.get("command"))


def _command(part: Json, logged: str, status: int) -> Iterator[Timed]:
    terminal = _terminal(part)
    ending, line = mapping(terminal.get("terminalCommandState")), terminal.get("commandLine")
    command = text(mapping(line).get("userEdited")) or _asked_for(terminal)
    if not command:
        return
    output = text(mapping(terminal.get("terminalCommandOutput")).get("text")) or logged
    code, started = integer(ending.get("exitCode")), seconds(ending.get("timestamp"))
    if code is None and (stated := _EXIT_CODE.search(logged[-60:])):
        code = int(stated[1])
    ran = CommandRan(
        text(part.get("toolCallId")), command, clipped(output.replace("\r\n", "\n")), code,
        started=started or None,
    )  # fmt: skip
    if _was_refused(part):
        ran = ran._replace(state="refused", output="")
    elif code is None and terminal.get("isBackground"):
        ran = ran._replace(state="running", output="")
    elif code is None and status == _CANCELLED and not logged:
        ran = ran._replace(state="interrupted")
    ended = started and started + seconds(ending.get("duration"))
    yield Timed(ran, ended, local_path(terminal.get("cwd")))
    if request := pull_request_opened(ran):
        yield Timed(request)


def _steps(part: Json) -> StepsChanged | None:
    details = mapping(part.get("toolSpecificData"))
    if details.get("kind") != "todoList":
        return None
    return steps_of(
        (todo.get("title"), text(todo.get("status")).replace("-", "_"))
        for todo in mappings(details.get("todoList"))
    )


def _answers(dialog: Json) -> Iterator[UserAnswered]:
    for question in [] if dialog.get("autoReply") else mappings(dialog.get("questions")):
        given = mapping(dialog.get("data")).get(text(question.get("id")))
        fields = map(mapping(given).get, ("selectedValue", "selectedValues", "freeformValue"))
        answer = "; ".join(filter(None, (t for one in (given, *fields) for t in text_parts(one))))
        if answer:
            yield UserAnswered(first_text(question, "message", "title"), answer)


class _LoggedOutputs:
    """What the model was told of each command. Older chats keep a command's output only here."""

    def __init__(self, request: Json) -> None:
        details = nested(request, "result", "metadata")
        results = mapping(details.get("toolCallResults"))
        self._by_command: dict[str, list[str]] = {}
        for one in mappings(details.get("toolCallRounds")):
            for call in mappings(one.get("toolCalls")):
                if call.get("name") != "run_in_terminal":
                    continue
                command = text(object_in(call.get("arguments")).get("command"))
                content = mappings(nested(results, text(call.get("id"))).get("content"))
                output = "".join(text(piece.get("value")) for piece in content)
                self._by_command.setdefault(command, []).append(output)

    def take(self, part: Json) -> str:
        """The two records of a call may have different ids, so they are paired by order."""
        outputs = self._by_command.get(_asked_for(_terminal(part)))
        return outputs.pop(0) if outputs else ""
