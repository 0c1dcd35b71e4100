"""Claude Code as it runs: its tools and prompts, and its hook and status line calls."""

import os
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from cockpit.agents.adapter import (
    BYTES_PER_TOKEN,
    ClientStatus,
    FileChange,
    HookAnswer,
    HookCall,
    Installation,
    Json,
    Moment,
    StatusCall,
)
from cockpit.agents.claude_code import EDIT_TOOLS, SHELL_TOOLS
from cockpit.agents.conventions import (
    MOMENTS,
    call_from,
    file_object,
    fitted,
    names_in,
    reply_to,
    reset_time,
)
from cockpit.agents.fields import integer, mapping, mappings, number, path_in, text
from cockpit.agents.folders import claude_home
from cockpit.base import system
from cockpit.base.text import lazy_pattern

if TYPE_CHECKING:
    from cockpit.model.events import UsageReported
    from cockpit.model.sessions import State

AGENT = "claude-code"
LOCAL_SETTINGS = os.path.join(".claude", "settings.local.json")
SHARED_SETTINGS = os.path.join(".claude", "settings.json")

STANDARD_WINDOW = 200_000
MARGIN = 33_000
"""The tokens that are still free when the client compacts."""

_LONGEST_NAME = 200


def project_name(cwd: str) -> str:
    """The log folder of a session launched in `cwd`. A long one is cut, and ends in a hash."""
    # The client counts in UTF-16, where an emoji is two characters.
    name = "".join(
        char if char.isascii() and char.isalnum() else "--" if char > "\uffff" else "-"
        for char in cwd
    )
    return name[:_LONGEST_NAME]


# What both the log and the hooks' payloads hold.


def target(arguments: Json, cwd: str) -> str | None:
    return path_in(arguments, cwd, "file_path", "notebook_path")


@lru_cache(maxsize=8)
def client_version(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version[:20].split(".") if part.isdecimal())


_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def tokens_in_use(usage: Json) -> int:
    """The context's size, as Claude Code counts it from a reply's `usage`."""
    # With a server-side tool the top level is a sum over several requests.
    if iterations := usage.get("iterations"):
        for iteration in mappings(iterations):
            if iteration.get("type") == "message":
                usage = iteration
    tokens = 0
    for name in _INPUTS:
        tokens += integer(usage.get(name)) or 0
    return max(0, tokens)


# Tells a person's words from the rest of what Claude Code logs as the user's.

_INJECTED = lazy_pattern(
    r"\s*+<(system[-_](?:reminder|instruction)|ide_\w++|local-command-\w++|[a-z]++-notification"
    r"|[a-z-]+-hook|teammate-message|command-message|bash-std(?:out|err))[\s>]"
)
_CLIENT_OPENINGS = (
    "Caveat: The messages below",
    "Unknown slash command:",
    "Unknown skill:",
    "Tool loaded.",
    "Base directory for this skill:",
    "Stop hook feedback:",
    "[Request interrupted by user",
    "[Image: source:",
    '{"task_id":',
)
# Their arguments set an option, and say nothing about the work.
_SETTINGS_COMMANDS = frozenset(
    {"add-dir", "color", "compact", "config", "effort", "export", "fast", "mcp", "model"}
    | {"output-style", "permissions", "plugin", "rename", "resume", "theme"}
)
_SUMMARY_TRAILERS = (
    "\nIf you need specific details from before compaction",
    "\nPlease continue the conversation from where",
    "\nContinue the conversation from where",
)
SUMMARY_OPENING = "This session is being continued from a previous conversation"


def tagged(content: str, tag: str) -> str | None:
    """What the first `<tag>` holds."""
    _, opened, rest = content.partition(f"<{tag}>")
    return rest.partition(f"</{tag}>")[0] if opened else None


def typed_words(parts: list[str]) -> str:
    return "\n".join(filter(None, map(_typed_in, parts)))


def command_in(parts: list[str]) -> str | None:
    """The slash command that a message stands for."""
    for part in parts:
        if "<command-name>" in part and _without_injected(part).startswith("<command-name>"):
            return "/" + (tagged(part, "command-name") or "").lstrip("/")
    return None


def summary_in(content: str) -> str:
    """The summary, without the client's words around it."""
    if content.startswith(SUMMARY_OPENING):
        content = content.partition("\n")[2]
    for trailer in _SUMMARY_TRAILERS:
        content = content.rpartition(trailer)[0] or content
    return _without_injected(content).removeprefix("Summary:").strip()


def _typed_in(part: str) -> str:
    part = _without_injected(part)
    if part.startswith("<command-name>"):
        name = (tagged(part, "command-name") or "").lstrip("/")
        return "" if name in _SETTINGS_COMMANDS else (tagged(part, "command-args") or "").strip()
    if part.startswith("<user-memory-input>"):
        return (tagged(part, "user-memory-input") or "").strip()
    if part.startswith(_CLIENT_OPENINGS):
        return ""
    return part.partition("\n<system-reminder>")[0].strip()


def _without_injected(part: str) -> str:
    start = 0
    while opening := _INJECTED.match(part, start):
        closing = f"</{opening[1]}>"
        end = part.find(closing, opening.end())
        if end < 0 or opening[1].endswith("-notification"):
            return ""
        start = end + len(closing)
    return part[start:].strip()


# Claude Code's hook payloads, and the answers that it understands.

_MOMENTS: dict[str, Moment] = {**MOMENTS, "PostToolUseFailure": "after-tool"}
# Copilot and Cursor run Claude Code's hooks too, and expect other answers.
_OTHER_CLIENTS = ("COPILOT_CLI", "COPILOT_PROJECT_DIR", "CURSOR_VERSION")
# Past 10,000 characters, counted in UTF-16, the model is given only a short preview.
_MAX_BYTES = 2 * 9_900


class ClaudeHooks:
    def parse(self, payload: Json, environ: Mapping[str, str]) -> HookCall | None:
        if "cursor_version" in payload or any(environ.get(name) for name in _OTHER_CLIENTS):
            return None
        # So does VS Code, which sets no variable.
        if "github.copilot-chat" in text(payload.get("transcript_path")).lower():
            return None
        call = call_from(payload, _MOMENTS, environ.get("CLAUDE_PROJECT_DIR"))
        if call is None:
            return None
        window = _positive(mapping(payload.get("context_window")).get("context_window_size"))
        # In a larger window, the model decides where the client compacts.
        limit = window - MARGIN if window and MARGIN < window < STANDARD_WINDOW else None
        return _with_details(call._replace(window=window, compacts_at=limit), payload)

    def render(self, call: HookCall, answer: HookAnswer) -> str:
        answer = HookAnswer(*(fitted(part or "", _MAX_BYTES, "utf-16-le") for part in answer))
        if call.moment == "before-compact":
            return answer.context or ""
        return reply_to(call, answer)


def _with_details(call: HookCall, payload: Json) -> HookCall | None:
    tool, arguments = payload.get("tool_name"), mapping(payload.get("tool_input"))
    if call.moment == "prompt":
        prompt = call.text or ""
        words = typed_words([prompt])
        return call._replace(text=words) if words or not prompt.strip() else None
    if tool in SHELL_TOOLS:
        return call._replace(command=text(arguments.get("command")))
    if tool in EDIT_TOOLS and (path := target(arguments, call.cwd)):
        return call._replace(files=(path,))
    return call


class ClaudePeek:
    def most_tokens(self, path: str) -> int | None:
        from cockpit.agents.tail import last_records  # late, for start-up cost

        uncounted = 0
        for record in last_records(path):
            message = mapping(record.get("message"))
            uncounted += len(str(message or record).encode(errors="replace")) // BYTES_PER_TOKEN
            own = record.get("type") == "assistant" and record.get("isSidechain") is not True
            if own and (tokens := tokens_in_use(mapping(message.get("usage")))):
                return tokens + uncounted
        return None


# The file that each running client keeps. Only it shows that a dialog was approved, or that a turn
# was interrupted before any reply.

_STATES: dict[tuple[str, str], "State"] = {
    ("busy", ""): "working",
    ("idle", ""): "finished",
    ("waiting", "permission prompt"): "permission",
    ("waiting", "input needed"): "answer",
}


class ClaudePresence:
    def statuses(self) -> dict[str, ClientStatus]:
        folder, found = os.path.join(claude_home(), "sessions"), []
        for path in (os.path.join(folder, name) for name in names_in(folder)):
            said = file_object(path) if path.endswith(".json") else {}
            if changed := number(said.get("statusUpdatedAt")):
                state = _STATES.get((text(said.get("status")), text(said.get("waitingFor"))))
                space = text(said.get("pidDomain")).split(":", 2)[-1] or "unknown"
                pid, started = integer(said.get("pid")) or 0, text(said.get("procStart"))
                process = system.process_name(pid, started, space)
                status = ClientStatus(path, state, changed / 1000, process)
                found.append((text(said.get("sessionId")), status))
        return dict(sorted(found, key=lambda pair: pair[1].time))


# Claude Code's status line: its payload, and its one slot in the settings.

_SLOT = "statusLine"
# A line of the user's own that also calls `cockpit statusline` is still theirs.
_OUR_ENDING = "|| cockpit statusline 2>/dev/null || true"


class ClaudeStatusLine:
    def parse(self, payload: Json) -> StatusCall | None:
        session, context = text(payload.get("session_id")), mapping(payload.get("context_window"))
        folder = mapping(payload.get("workspace")).get("project_dir") or payload.get("cwd")
        if not session or not text(folder):
            return None
        return StatusCall(
            session,
            text(folder),
            # The client says 0 after a compaction, when it does not know.
            tokens=_positive(context.get("total_input_tokens")),
            window=_positive(context.get("context_window_size")),
            percent=_positive(context.get("used_percentage")),
            usage=_usage(payload),
        )

    def foreign(self, root: str) -> str | None:
        # Imported late, for start-up cost.
        from cockpit.agents.installing import settings_in

        for path in (
            os.path.join(root, LOCAL_SETTINGS),
            os.path.join(root, SHARED_SETTINGS),
            os.path.join(claude_home(), "settings.json"),
        ):
            if line := settings_in(path).get(_SLOT):
                return None if text(mapping(line).get("command")).endswith(_OUR_ENDING) else path
        return None

    def plan(self, installation: Installation, command: str) -> list[FileChange]:
        # Imported late, for start-up cost.
        from cockpit.agents.installing import planned_content
        from cockpit.agents.json_file import JsonFile

        if self.foreign(installation.root):
            return []
        path = os.path.join(installation.root, LOCAL_SETTINGS)
        before = planned_content(installation, path)
        settings = JsonFile(path, before)
        if not settings.get((), dict).get(_SLOT):
            settings.put((_SLOT,), {"type": "command"})
        settings.put((_SLOT, "command"), command)
        if settings.content() == before:
            return []
        return [FileChange(path, before, settings.content(), "status line", personal=True)]


def _usage(payload: Json) -> "UsageReported":
    from cockpit.model.events import Limit, UsageReported  # late, for hooks' start-up cost

    names = {"five_hour": "5-hour", "seven_day": "weekly"}
    limits = (
        Limit(names.get(name, name[:40]), used, reset_time(limit.get("resets_at")))
        for name, limit in mapping(payload.get("rate_limits")).items()
        if (used := number(mapping(limit).get("used_percentage"))) is not None
    )
    return UsageReported(tuple(limits), number(mapping(payload.get("cost")).get("total_cost_usd")))


def _positive(value: object) -> int | None:
    count = integer(value)
    return count if count and count > 0 else None
