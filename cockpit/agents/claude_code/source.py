"""Finds Claude Code's logs."""

import os

from cockpit.agents.adapter import Json, Log, LogReader, Memo
from cockpit.agents.claude_code.client import AGENT, project_name
from cockpit.agents.conventions import names_in
from cockpit.agents.discovery import file_log, launched_under, load, logs_in, repo_logs, save
from cockpit.agents.fields import text
from cockpit.agents.folders import claude_projects
from cockpit.agents.tail import first_records
from cockpit.base.clock import epoch
from cockpit.base.paths import spellings
from cockpit.store.state import StateKey

_SUBAGENT = "agent-"
_NO_LOGS_IN = ("tool-results", "memory", "session-memory")
_HEAD_BYTES = 32 * 1024 * 1024
# Any number of these may come before the first prompt. Other records mean another agent's log.
_OWN_KEYS = frozenset({"sessionId", "leafUuid", "messageId"})
_MAX_FOREIGN_RECORDS = 20
_UUID_SHAPE = [8, 4, 4, 4, 12]
# By folder, the sessions whose logs it held when they were last found.
_SESSIONS_IN = StateKey[dict[str, list[str]]]("claude-code sessions by folder")


class ClaudeSource:
    def find_logs(self, root: str, memo: Memo) -> list[Log]:
        is_here = launched_under(root)

        def ours(log: Log) -> bool:
            # A subagent may work anywhere, so it is kept or dropped with its session.
            return bool(log.subagent) or is_here(log)

        key = _SESSIONS_IN.of(os.path.realpath(root))
        names = tuple(project_name(folder).lower() + "-" for folder in spellings(root))
        folders = [path for name, path in _projects() if (name.lower() + "-").startswith(names)]
        # Entering a worktree moves the live log, perhaps to a folder that `root` does not name.
        homes = load(memo, key) or {}
        folders += sorted(homes)
        logs = repo_logs(AGENT, root, memo, folders, _describe, _may_hold_logs, ours=ours)
        if vanished := set().union(*homes.values()) - {log.id for log in logs}:
            folders += [os.path.dirname(path) for session in vanished for path in _find(session)]
            logs = repo_logs(AGENT, root, memo, folders, _describe, _may_hold_logs, ours=ours)
        mains = [log for log in logs if not log.subagent]
        now: dict[str, list[str]] = {}
        for log in mains:
            now.setdefault(log.path.rpartition(os.sep)[0], []).append(log.id)
        if now != homes:
            save(memo, key, now)
        return mains + _subagents_of(mains, logs)

    def logs_at(self, path: str) -> list[Log]:
        log = _describe(path)
        if log is None:
            return []
        if log.subagent:
            return [log._replace(subagent=None, alone=True)]
        own_folder = os.path.join(os.path.splitext(path)[0], "subagents")
        subagents = logs_in([own_folder], _describe, _may_hold_subagents)
        # Early 2.x clients kept subagents' logs beside the session's.
        subagents += logs_in([os.path.dirname(path)], _describe, _is_subagent_file)
        return [log._replace(alone=True), *_subagents_of([log], subagents)]

    def logs_of(self, session: str) -> list[Log]:
        return [log._replace(alone=False) for path in _find(session) for log in self.logs_at(path)]

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader:
        # Imported late, for start-up cost.
        from cockpit.agents.claude_code.reader import ClaudeReader

        return ClaudeReader(log, cursor)


def _projects() -> list[tuple[str, str]]:
    projects = claude_projects()
    return [(name, projects + os.sep + name) for name in names_in(projects)]


def _find(session: str) -> list[str]:
    paths = (
        os.path.join(folder, f"{os.path.basename(session)}.jsonl") for _, folder in _projects()
    )
    return sorted(filter(os.path.isfile, paths), key=os.path.getmtime)[-1:]


def _may_hold_logs(name: str, is_folder: bool) -> bool:
    return name not in _NO_LOGS_IN if is_folder else name.endswith(".jsonl")


def _may_hold_subagents(name: str, is_folder: bool) -> bool:
    return is_folder or _is_subagent_file(name, is_folder)


def _is_subagent_file(name: str, is_folder: bool) -> bool:
    return not is_folder and name.startswith(_SUBAGENT) and name.endswith(".jsonl")


def _subagents_of(mains: list[Log], logs: list[Log]) -> list[Log]:
    cwds = {log.session: log.cwd for log in mains}
    return [
        log._replace(cwd=cwds[log.session]) for log in logs if log.subagent and log.session in cwds
    ]


def _describe(path: str) -> Log | None:
    """The log as its first record with a working folder describes it."""
    foreign = 0
    for record in first_records(path, _HEAD_BYTES):
        cwd, written = text(record.get("cwd")), text(record.get("sessionId"))
        if cwd and written and "type" in record:
            break
        foreign += _OWN_KEYS.isdisjoint(record)
        if foreign > _MAX_FOREIGN_RECORDS:
            return None
    else:
        return None
    from cockpit.agents.lookalikes import writer_of  # late, for start-up cost

    if writer_of(record):
        return None
    stem = os.path.splitext(os.path.basename(path))[0]
    # A resumed session's copied lines may bear the id of the session that they came from.
    session = stem if [len(part) for part in stem.split("-")] == _UUID_SHAPE else written
    subagent = None
    if record.get("isSidechain") is True:
        subagent = text(record.get("agentId")) or stem.removeprefix(_SUBAGENT)
    branch, started = text(record.get("gitBranch")) or None, epoch(record.get("timestamp"))
    parent = written if written != session else None
    return file_log(
        AGENT, path, session, cwd, subagent=subagent, branch=branch, started=started, parent=parent
    )
