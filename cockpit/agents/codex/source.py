"""Finds Codex's logs, which it calls rollouts."""

import os

from cockpit.agents.adapter import Json, Log, LogReader, Memo
from cockpit.agents.codex.client import AGENT
from cockpit.agents.discovery import file_log, logs_in, repo_logs, standalone
from cockpit.agents.fields import mapping, nested, text
from cockpit.agents.folders import codex_sessions
from cockpit.agents.tail import first_record
from cockpit.base.clock import epoch

_ENDINGS = (".jsonl", ".jsonl.zst")


class CodexSource:
    def find_logs(self, root: str, memo: Memo) -> list[Log]:
        logs = repo_logs(AGENT, root, memo, codex_sessions(), _describe, _may_hold_logs)
        return _under_their_roots(logs)

    def logs_at(self, path: str) -> list[Log]:
        return standalone(_describe(path), _subagents_of)

    def logs_of(self, session: str) -> list[Log]:
        logs = logs_in(codex_sessions(), _describe, lambda name, is_dir: is_dir or session in name)
        mains = [log for log in logs if log.session == session]
        return [*mains, *_subagents_of(mains[0])] if mains else []

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader:
        # Imported late, for start-up cost.
        from cockpit.agents.codex.reader import CodexReader

        return CodexReader(log, cursor)


def _may_hold_logs(name: str, is_folder: bool) -> bool:
    return is_folder or name.endswith(_ENDINGS)


def _subagents_of(main: Log) -> list[Log]:
    """They are among the rollouts begun after it. Names start with the time, so they sort."""
    folder, name = os.path.split(main.path)
    sessions = os.path.dirname(os.path.dirname(os.path.dirname(folder)))
    dated = os.path.basename(sessions) == "sessions"
    if not name.startswith("rollout-"):
        return []

    def wanted(entry: str, is_folder: bool) -> bool:
        return dated if is_folder else entry.endswith(_ENDINGS) and entry[:27] >= name[:27]

    logs = _under_their_roots(logs_in([sessions if dated else folder], _describe, wanted))
    return [log for log in logs if log.subagent and log.session == main.session]


def _under_their_roots(logs: list[Log]) -> list[Log]:
    """Older clients name only a subagent's parent, which may be a subagent too."""
    parents = {log.subagent: log.session for log in logs if log.subagent}

    def root_of(session: str) -> str:
        for _ in parents:
            if session not in parents:
                break
            session = parents[session]
        return session

    return [log._replace(session=root_of(log.session)) if log.subagent else log for log in logs]


def _describe(path: str) -> Log | None:
    record = first_record(path)
    if record.get("type") != "session_meta":
        return None
    meta = mapping(record.get("payload"))
    thread, cwd = text(meta.get("id")), text(meta.get("cwd"))
    if not thread or not cwd:
        return None
    origin = mapping(meta.get("source"))
    spawn = nested(origin, "subagent", "thread_spawn")
    spawner = text(meta.get("parent_thread_id")) or text(spawn.get("parent_thread_id"))
    is_subagent = bool(spawner) or "subagent" in origin or meta.get("thread_source") == "subagent"
    root = text(meta.get("session_id"))
    if is_subagent and root in ("", thread):
        root = spawner or thread
    # A reverted thread goes on in a second file, named `<thread>_<rollout>`.
    rollout = os.path.basename(path).partition(f"{thread}_")[2].partition(".")[0]
    return file_log(
        AGENT,
        path,
        root if is_subagent else thread,
        cwd,
        id=f"{thread}_{rollout}" if rollout else thread,
        subagent=thread if is_subagent else None,
        branch=text(mapping(meta.get("git")).get("branch")) or None,
        started=epoch(record.get("timestamp")),
        parent=spawner or text(meta.get("forked_from_id")) or None,
    )
