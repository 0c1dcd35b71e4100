"""The agents that cockpit knows.

Every hook loads this module, so for start-up cost each part of an adapter, and the support for
plug-ins, is imported only when it is asked for.
"""

import os
import stat
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from cockpit.agents.adapter import (
    Blindness,
    ClientStatus,
    HookDialect,
    Json,
    Log,
    LogReader,
    LogSource,
    Memo,
    Peek,
    Presence,
    Setup,
    StatusLine,
)
from cockpit.agents.folders import LOG_FOLDERS
from cockpit.base.errors import CockpitError, UsageError

# Defining the events costs a quiet hook a tenth of its time.
if TYPE_CHECKING:
    from cockpit.model.events import Event
    from cockpit.model.hooks import ToolPayload

# Each is a package here, whose PARTS names its `source`, `hooks` and `setup` as `module.Class`.
AGENT_NAMES = tuple(LOG_FOLDERS)

# Set for the commands that an agent runs, and not in a person's terminal inside its editor.
_SHELL_VARIABLES = (
    "CLAUDECODE",
    "CODEX_THREAD_ID",
    "CODEX_SESSION_ID",
    "CODEX_SANDBOX",
    "COPILOT_CLI",
    "COPILOT_AGENT_SESSION_ID",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "GEMINI_SESSION_ID",
    "KIRO_SESSION_ID",
    "OPENCODE",
    "AI_AGENT",
)


def in_agent_shell(environ: Mapping[str, str]) -> bool:
    return any(environ.get(name) for name in _SHELL_VARIABLES)


def agent_names() -> tuple[str, ...]:
    """Those that come with cockpit, then those of other packages."""
    return (*AGENT_NAMES, *_plugins())


def is_agent(name: str) -> bool:
    return name in AGENT_NAMES or name in _plugins()


def sources() -> dict[str, LogSource]:
    return _every("source")


def log_folders() -> list[str]:
    return [folder for source in sources().values() for folder in source.log_folders()]


def log_source(name: str) -> LogSource:
    if not is_agent(name):
        raise UsageError(f"No agent is called {name}.", f"Choose from {', '.join(agent_names())}.")
    return cast(LogSource, _load(name, "source") or _without_logs(name))


def hook_dialect(name: str) -> HookDialect | None:
    return cast(HookDialect | None, _load(name, "hooks"))


def sharing_hooks_of(name: str) -> str | None:
    """Another agent that runs this one's hooks, and so has no set-up of its own."""
    return getattr(_package(name), "HOOKS_ALSO_RUN_BY", None)


def caller_of(name: str, payload: Mapping[str, Any]) -> str:
    """Which agent made a call to this one's hook."""
    other = sharing_hooks_of(name)
    return other if other and payload.keys() & set(_package(other).PAYLOAD_MARKS) else name


def most_tokens(name: str, path: str) -> int | None:
    peek = cast(Peek | None, _load(name, "peek"))
    return peek.most_tokens(path) if peek else None


def client_statuses(name: str) -> dict[str, ClientStatus]:
    presence: Presence | None = _load(name, "presence") if name in AGENT_NAMES else None
    return presence.statuses() if presence else {}


def blind_to(name: str) -> tuple[Blindness, ...]:
    return getattr(_package(name), "BLIND_TO", ())


def hooked_after_compaction(name: str) -> bool:
    """Whether the agent calls its start hook again once it has compacted."""
    return getattr(_package(name), "HOOKED_AFTER_COMPACTION", False)


def runs_without_sh(name: str) -> bool:
    """Whether its hooks have a form that needs only `cockpit` on PATH."""
    return getattr(_package(name), "RUNS_WITHOUT_SH", False)


def tool_payload(name: str) -> "ToolPayload | None":
    """None for an adapter that does not say, whose every tool call then gets a full pass."""
    return getattr(_package(name), "TOOL_PAYLOAD", None)


def setups() -> dict[str, Setup]:
    return _every("setup")


def status_lines() -> dict[str, StatusLine]:
    from cockpit.agents.claude_code.client import AGENT, ClaudeStatusLine

    return {AGENT: ClaudeStatusLine()}


def logs_at(path: str) -> list[Log]:
    """The log at `path`, whichever agent wrote it, then its subagents'."""
    from cockpit.agents.lookalikes import unsupported_agent

    hint = f"Give the path of a session log from one of: {', '.join(agent_names())}."
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise CockpitError(f"{path} is not a file.", hint)
        other = unsupported_agent(os.path.abspath(path))
        for name, source in sources().items():
            # Only a plug-in can read an unsupported agent's log.
            if other and name in AGENT_NAMES:
                continue
            if logs := source.logs_at(os.path.abspath(path)):
                return logs
    except OSError as error:
        raise CockpitError(f"Cannot read {path}: {error.strerror or error}.", hint) from error
    if other:
        raise CockpitError(f"{path} is a log of {other}, which cockpit does not support.", hint)
    cause = "is in no format that cockpit knows" if status.st_size else "is empty"
    raise CockpitError(f"{path} {cause}.", hint)


def read_session(logs: list[Log]) -> "SessionEvents":
    """Iterate over the result for the events; its `skipped_lines` is complete after that."""
    return SessionEvents([log_source(log.agent).reader(log) for log in logs])


def _every(part: str) -> dict[str, Any]:
    loaded = {name: _load(name, part) for name in agent_names()}
    return {name: one for name, one in loaded.items() if one is not None}


def _load(agent: str, part: str) -> Any:
    """None if the agent lacks that part, or its plug-in cannot give it."""
    if agent in AGENT_NAMES:
        return _BuiltInSource(agent) if part == "source" else _part_of(_package(agent), part)
    from cockpit.agents import plugins

    if (package := _package(agent)) is not None:
        with plugins.contained(agent):
            loaded = _part_of(package, part)
            return loaded and plugins.Contained(agent, loaded)
    return None


def _without_logs(agent: str) -> Any:
    """A hook can name a log for an agent that has no part to read it."""
    from cockpit.agents.plugins import Contained

    return Contained(agent, None)


def _part_of(package: Any, part: str) -> Any:
    if part not in package.PARTS:
        return None
    module, _, name = package.PARTS[part].rpartition(".")
    return getattr(_module(f"{package.__name__}.{module}") if module else package, name)()


def _package(agent: str) -> Any:
    if agent in AGENT_NAMES:
        return _module("cockpit.agents." + agent.replace("-", "_"))
    if agent in _plugins():
        from cockpit.agents import plugins

        plugins.allow_editable_installs()
        with plugins.contained(agent):
            return _module(_plugins()[agent])
    return None


@cache
def _plugins() -> dict[str, str]:
    from cockpit.agents.plugins import declared

    return {name: module for name, module in sorted(declared().items()) if name not in AGENT_NAMES}


def _module(name: str) -> Any:
    __import__(name)
    return sys.modules[name]


class _BuiltInSource:
    """Imports an agent's source once there may be a log for it. Most people use one or two."""

    def __init__(self, agent: str) -> None:
        self._agent = agent

    @property
    def _source(self) -> LogSource:
        return cast(LogSource, _part_of(_package(self._agent), "source"))

    def log_folders(self) -> list[str]:
        return LOG_FOLDERS[self._agent]()

    def find_logs(self, root: str, memo: Memo) -> list[Log]:
        in_use = any(map(os.path.exists, self.log_folders()))
        return self._source.find_logs(root, memo) if in_use else []

    def logs_at(self, path: str) -> list[Log]:
        return self._source.logs_at(path)

    def logs_of(self, session: str) -> list[Log]:
        return self._source.logs_of(session)

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader:
        return self._source.reader(log, cursor)


class SessionEvents:
    """The readers' events by time, with each log's own order kept. It can be iterated once."""

    def __init__(self, readers: list[LogReader]) -> None:
        self._readers = readers

    def __iter__(self) -> Iterator["Event"]:
        import heapq  # late, for start-up cost

        streams = [reader.read() for reader in self._readers]
        return iter(heapq.merge(*streams, key=lambda event: event.time))

    @property
    def skipped_lines(self) -> int:
        return sum(reader.skipped_lines for reader in self._readers)
