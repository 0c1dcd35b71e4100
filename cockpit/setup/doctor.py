"""Checks everything between an agent's log and the brief that it gets."""

import collections
import contextlib
import importlib.util
import json
import os
import platform
import shutil
import sqlite3
import subprocess
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from cockpit.agents import plugins, registry
from cockpit.agents.adapter import FileChange
from cockpit.agents.installing import holds_only_pointer
from cockpit.base import system
from cockpit.base.clock import age
from cockpit.base.errors import CockpitError
from cockpit.base.text import plural
from cockpit.base.version import __version__
from cockpit.importers.sources import importable_files
from cockpit.model.items import Problem
from cockpit.model.sessions import Session
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_text
from cockpit.setup import plan
from cockpit.setup.install import SetupRecord, still_connected, worktree_record
from cockpit.setup.plan import (
    MCP_COMMAND,
    InitOptions,
    agents_changes,
    agents_in_use,
    require_git_to_answer,
)
from cockpit.store.paths import StorePaths
from cockpit.store.store import Store
from cockpit.sync.service import Sync

INSTALL_MCP = "Install cockpit again as `session-cockpit[mcp]`."
_PROBE_TIMEOUT = 20


class Finding(NamedTuple):
    subject: str
    state: Literal["ok", "note", "broken"]
    """`note` is for what may be meant, or what cockpit cannot tell."""
    message: str
    fix: str = ""


class Examined(NamedTuple):
    """A repo that has been opened and has caught up."""

    store: Store
    sync: Sync
    config_problems: Sequence[Problem]
    problems: Sequence[Problem]
    """All that `status` would list."""


def where_things_live(checkout: Checkout) -> dict[str, str]:
    paths = StorePaths.of(checkout)
    return {
        "shared items": paths.shared,
        "brief": paths.handoff,
        "local items, journal and index": paths.local,
        "team settings": paths.config,
        "your settings and themes": system.config_folder(),
    }


def diagnose(
    checkout: Checkout, open_repo: Callable[[], contextlib.AbstractContextManager[Examined]]
) -> list[Finding]:
    """It opens the repo itself, since a failure to open is one of the findings."""
    findings = [_versions(checkout)]
    try:
        require_git_to_answer(checkout)
    except CockpitError as error:
        findings.append(_failed("git", error))
    try:
        with open_repo() as repo:
            _try_plugins(repo)
            findings.extend(_files(repo))
            findings.extend(_agents(checkout, repo))
    except CockpitError as error:
        findings.append(_failed("files", error))
    findings += _broken_plugins()
    # A file that does not parse stops several checks, with the same words.
    return list(dict.fromkeys(findings))


def _failed(subject: str, error: CockpitError) -> Finding:
    return Finding(subject, "broken", error.message, error.hint)


def worth_importing(root: str) -> list[str]:
    """Not the instruction files that an earlier `init` created."""
    found = importable_files(root)
    return [name for name in found if not holds_only_pointer(os.path.join(root, name))]


def left_for_user(root: str, choices: InitOptions) -> Iterator[Finding]:
    """What no write of cockpit's can fix."""
    for agent, setup in registry.setups().items():
        if agent in choices.agents:
            try:
                for message, fix, broken in setup.ailments(root):
                    yield Finding(agent, "broken" if broken else "note", message, fix)
            except CockpitError as error:
                yield _failed(agent, error)
    yield from _broken_plugins()
    if choices.statusline:
        yield from _status_line(root, choices)
    if choices.mcp and importlib.util.find_spec("mcp") is None:
        yield Finding("mcp", "broken", "The MCP SDK is not installed.", INSTALL_MCP)
    if choices.mcp and not shutil.which(MCP_COMMAND[0]):
        message = "Agents start the MCP server as `cockpit mcp`, and `cockpit` is not on PATH."
        yield Finding("mcp", "broken", message, "Install it with pipx or `uv tool`.")


def _broken_plugins() -> list[Finding]:
    """Those that have failed in this run."""
    return [
        Finding(agent, "broken", plugins.describe_fault(agent), plugins.REMEDY)
        for agent in plugins.faults
    ]


def _status_line(root: str, choices: InitOptions) -> Iterator[Finding]:
    lines = registry.status_lines()
    if not lines.keys() & set(choices.agents):
        message = f"Cockpit can draw a status line only in {', '.join(lines)}."
        yield Finding("status line", "note", message, "Run `cockpit statusline` from tmux instead.")
    for agent in lines.keys() & set(choices.agents):
        try:
            if path := lines[agent].foreign(root):
                fix = "To show cockpit's too, pipe its input to `cockpit statusline`."
                yield Finding(agent, "note", f"The status line in {path} was kept.", fix)
        except CockpitError as error:
            yield _failed(agent, error)


class _Connection:
    """Checks the links to one agent: its logs, its hook, and whether the brief arrived."""

    def __init__(self, checkout: Checkout, repo: Examined, agent: str, record: SetupRecord) -> None:
        self._checkout, self._store, self._sync = checkout, repo.store, repo.sync
        self._agent, self._record = agent, record
        self._init = f"Run `cockpit init --agent {agent}{' --personal' * record.choices.personal}`."

    def logs(self) -> Finding:
        agent, source = self._agent, registry.sources().get(self._agent)
        if source is None:
            return Finding(agent, "note", "Its adapter reads no log, so only hooks and git tell.")
        folders = " and ".join(source.log_folders()) or "no folder"
        found = sum(logs[0].agent == agent for logs in self._sync.logs.values())
        if found:
            return Finding(agent, "ok", f"Found {plural(found, 'session')} in {folders}.")
        fix = "If it has worked here, it keeps its logs elsewhere, such as in a container."
        return Finding(agent, "note", f"No log for this project. Looked in {folders}.", fix)

    def hooks(self) -> Iterator[Finding]:
        choices = self._record.choices._replace(agents=(self._agent,))
        try:
            changes = agents_changes(self._checkout, choices)
            runnable = self._runnable(self._installed_line(changes))
            yield runnable
            if changes and runnable.state == "ok":
                names = ", ".join(self._store.paths.shown(one.path) for one in changes)
                message = f"`init` would now write something else in {names}."
                if added := sum(_hooks_added(one, self._agent) for one in changes):
                    message = (
                        f"`init` would add {plural(added, 'hook')} in {names}. Those there go on "
                        "working, but cockpit may miss that the agent waits for you."
                    )
                yield Finding(self._agent, "note", message, self._init)
        except CockpitError as error:
            yield _failed(self._agent, error)
        yield self.delivered()

    def _installed_line(self, changes: list[FileChange]) -> str | None:
        """None if it is no line that `init` writes. One from the working tree is never run."""
        agent = self._agent
        portable = plan.portable_command(self._checkout, "hook", agent)
        current = (portable, plan.local_command(self._store.paths, "hook", agent))
        for change in changes:
            before = change.before or b""
            if any(
                _contains_line(change.after, line) and not _contains_line(before, line)
                for line in current
            ):
                recorded = self._record.hook_lines.get(agent)
                return recorded if recorded and _contains_line(before, recorded) else None
        return portable

    def _runnable(self, line: str | None) -> Finding:
        agent = self._agent
        if line is None:
            message = "The hook's command is not the one that `init` writes, and was not tried."
            return Finding(agent, "broken", message, self._init)
        if registry.runs_without_sh(agent) and not shutil.which("sh") and shutil.which("cockpit"):
            message = "The hook is installed. With no `sh` here, it runs the `cockpit` on PATH."
            return Finding(agent, "ok", message)
        if (answer := self._probe(line)) == f"cockpit {__version__}":
            return Finding(agent, "ok", "The hook is installed, and it runs.")
        if answer:
            message = f"The hook runs {answer}, and this is cockpit {__version__}."
            return Finding(agent, "broken", message, self._init)
        if program := _cockpit_for_everyone():
            message = f"The hook's own paths lead nowhere, so it falls back on {program}."
            return Finding(agent, "note", message, self._init)
        return Finding(agent, "broken", "The hook is installed, but cannot run.", self._init)

    def _probe(self, line: str) -> str:
        try:
            done = subprocess.run(
                ["sh", "-c", line],
                cwd=self._checkout.root,
                env={**os.environ, plan.PROBE: "1"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_PROBE_TIMEOUT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            hint = "Hooks need `sh` on PATH. On Windows it comes with Git."
            raise CockpitError(f"Cannot try the hook: {error}.", hint) from error
        return done.stdout.decode(errors="replace").strip()

    def delivered(self) -> Finding:
        agent, sync = self._agent, self._sync
        session = next((one for one in sync.sessions() if one.agent == agent), None)
        delivery = sync.deliveries.sessions.get(session.id) if session else None
        again = "Start a new session, then run this again."
        if session is None or not (delivery or self._should_have_called_hook(session)):
            return Finding(agent, "note", "No session has started since it was connected.", again)
        if delivery is None and not self._journal_shows_brief(session.id):
            fix = f"Check that it trusts this folder and these hooks. {again}"
            return Finding(agent, "broken", "Its last session never called the hook.", fix)
        if delivery and not delivery["probe"]:
            return Finding(agent, "ok", "The last session called the hook. The brief was empty.")
        if delivery is None or delivery["arrived"] is None:
            blind = "cannot" if "delivery" in registry.blind_to(agent) else "does not yet"
            return Finding(agent, "note", f"The brief was sent; the log {blind} show its arrival.")
        when = age(self._store.clock() - delivery["time"])
        if delivery["arrived"]:
            return Finding(agent, "ok", f"The last session's log shows the brief, sent {when}.")
        message = f"The brief was sent {when}, but the last session's log does not show it."
        return Finding(agent, "broken", message, f"Upgrade the agent and cockpit. {again}")

    def _should_have_called_hook(self, session: Session) -> bool:
        """Some agents call no hook until the first prompt."""
        since = self._record.time
        return bool(session.last_prompt and since and (session.started or 0) > since)

    def _journal_shows_brief(self, session: str) -> bool:
        """The index knows more, but may have been deleted since."""
        entries = self._store.journal.entries(actor="observed")
        return any(one.session == session and one.action.startswith("brief") for one in entries)


def _hooks_added(change: FileChange, agent: str) -> int:
    call = f"|| cockpit hook {agent} ".encode()
    return max(0, change.after.count(call) - (change.before or b"").count(call))


def _contains_line(content: bytes, line: str) -> bool:
    spellings = (line, json.dumps(line)[1:-1], json.dumps(line, ensure_ascii=False)[1:-1])
    return any(os.fsencode(spelling) in content for spelling in spellings)


def _cockpit_for_everyone() -> str | None:
    """A virtual environment is on this terminal's PATH, but hardly on the agent's."""
    program = shutil.which("cockpit")
    marker = os.path.join(os.path.dirname(program or ""), os.pardir, "pyvenv.cfg")
    return None if os.path.exists(marker) else program


def _versions(checkout: Checkout) -> Finding:
    git = (git_text(checkout.root, "--version") or "no git").replace(" version", "")
    parts = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, {git}"
    return Finding("versions", "ok", f"cockpit {__version__}, {parts}")


def _files(repo: Examined) -> Iterator[Finding]:
    if not repo.store.can_write_local:
        message = f"{repo.store.paths.local} cannot be written, so no log is read."
        yield Finding("files", "broken", message, "Run this outside any sandbox, as its owner.")
    unreadable = {*repo.config_problems, *repo.store.view.problems}
    for problem in repo.problems:
        advice = problem.path == ".cockpit/rules" and problem not in unreadable
        yield Finding("files", "note" if advice else "broken", f"{problem.path}: {problem.message}")
    if not unreadable:
        yield Finding(
            "files", "ok", f"The settings and {plural(len(repo.store.items), 'item')} parse."
        )


def _try_plugins(repo: Examined) -> None:
    """A fault that a hook met is not remembered, so it is provoked again."""
    for agent in registry.agent_names():
        if agent not in registry.AGENT_NAMES:
            registry.hook_dialect(agent)
            own = [logs[0] for logs in repo.sync.logs.values() if logs[0].agent == agent]
            if newest := max(own, key=lambda log: log.modified, default=None):
                collections.deque(registry.log_source(agent).reader(newest).read(), maxlen=0)


def _agents(checkout: Checkout, repo: Examined) -> Iterator[Finding]:
    record = worktree_record(checkout)
    connected = tuple(still_connected(checkout.root))
    wanted = tuple(dict.fromkeys(record.choices.agents + connected))
    logged = tuple(logs[0].agent for logs in repo.sync.logs.values())
    guests = {
        agent: guest
        for agent in registry.setups()
        if (guest := registry.sharing_hooks_of(agent)) in logged
    }
    for agent in agents_in_use(checkout.root, (*wanted, *logged, *guests)):
        if guest := guests.get(agent):
            sharing = _Connection(checkout, repo, guest, record)
            yield sharing.logs()
            if agent in connected:
                yield sharing.delivered()
        connection = _Connection(checkout, repo, agent, record)
        yield connection.logs()
        if agent in connected:
            yield from connection.hooks()
        else:
            matters = agent in wanted or not connected
            yield _unconnected(checkout, agent, matters=matters, briefed=_briefed(repo, agent))
    for agent in wanted:
        if not registry.is_agent(agent):
            message = "It was connected through a plug-in that is no longer installed."
            yield Finding(agent, "note", message, "Install that again, or run `cockpit uninit`.")
    yield from left_for_user(checkout.root, record.choices._replace(agents=wanted))


def _briefed(repo: Examined, agent: str) -> bool:
    delivery = repo.sync.deliveries.latest()
    logs = repo.sync.logs.get(delivery.session, []) if delivery else []
    return any(log.agent == agent for log in logs)


def _unconnected(checkout: Checkout, agent: str, *, matters: bool, briefed: bool) -> Finding:
    fix, main = f"Run `cockpit init --agent {agent}`.", checkout.main_root
    if main and os.path.isdir(main) and registry.setups()[agent].connected(main):
        if briefed:
            return Finding(agent, "ok", "It gets the brief through the main checkout's hooks.")
        message = "Its hooks are in the main checkout only, and it may not look there."
        return Finding(agent, "note", message, fix)
    message = "Its hooks are not installed, so it does not get the brief."
    return Finding(agent, "broken" if matters else "note", message, fix)
