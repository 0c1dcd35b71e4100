"""After a full pass, saves what lets the session's next hooks skip theirs. See `skip_cache.py`."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator

from cockpit.agents import registry
from cockpit.agents.adapter import BYTES_PER_TOKEN
from cockpit.base.clock import MINUTE
from cockpit.brief.select import in_force
from cockpit.guards.memory import recipient_of
from cockpit.hooks.skip_cache import RECORDS_FILE, checksum, fingerprint
from cockpit.model.hooks import Record, ToolRules, TurnLimits
from cockpit.model.items import LESSON
from cockpit.repo.checkout import BRANCH_FILES
from cockpit.store.paths import KIND_FOLDERS
from cockpit.store.search import TaskSearch
from cockpit.store.settings import load_settings, settings_files
from cockpit.store.state import StateFile
from cockpit.workspace.workspace import Workspace

_MOST_RECORDS = 8
# These bound the backlog that the next full pass meets.
_MOST_LOG_BYTES = 1024 * 1024
_LONGEST = 20 * MINUTE


def save_tool_rules(
    workspace: Workspace, agent: str, session: str, subagent: str | None, files: Iterable[str]
) -> None:
    if (fields := registry.tool_payload(agent)) is None:
        return
    with _saving(workspace, session, subagent) as record:
        guards = workspace.guards
        record["tools"] = ToolRules(
            agent=agent,
            fields=fields,
            triggers=guards.triggers(session, subagent, files),
            reported=sorted(map(checksum, guards.reported_sessions(session, subagent))),
            saved_ns=int(workspace.clock() * 1e9),
        )


def save_turn_limits(workspace: Workspace, session: str, *, all_said: bool) -> None:
    """`all_said` is whether the person has had every urgent notice about the session."""
    with _saving(workspace, session) as record:
        record.pop("turn", None)
        if limits := _turn_limits(workspace, session, all_said):
            record["turn"] = limits


def renew_turn_limits(workspace: Workspace, session: str) -> None:
    """After a stop that had no notice for the person. The first limits come from a prompt."""
    record = _records_file(workspace).load().get(session)
    if record and "turn" in record:
        save_turn_limits(workspace, session, all_said=True)


def forget(workspace: Workspace, session: str) -> None:
    """For when a brief is sent, which changes what the session has in its context."""
    with workspace.store.lock:
        file = _records_file(workspace)
        if file.load().pop(session, None):
            file.save(durable=False)


@contextlib.contextmanager
def _saving(workspace: Workspace, session: str, subagent: str | None = None) -> Iterator[Record]:
    """The session's record to fill in. What it held stays only if it is still current."""
    store, key = workspace.store, recipient_of(session, subagent)
    with store.lock:
        # The fingerprint comes first, so that a change made meanwhile shows as a stale record.
        sources = _sources(workspace)
        current = fingerprint(sources)
        store.refresh()
        file = _records_file(workspace)
        record = Record(
            session=session, subagent=subagent or "", sources=sources, fingerprint=current
        )
        old = file.load().pop(key, None)
        if old and old.get("fingerprint") == current:
            record = old
        elif old and "turn" in old:
            record["turn"] = old["turn"]
            record["turn"]["until"] = 0  # expired, for the next stop to renew
        yield record
        if load_settings(store)[0] == workspace.settings:
            file.value = dict([*file.value.items(), (key, record)][-_MOST_RECORDS:])
            file.save(durable=False)


def _records_file(workspace: Workspace) -> StateFile[dict[str, Record]]:
    path = workspace.paths.for_worktree(RECORDS_FILE)
    writable = workspace.store.can_write_local
    return StateFile[dict[str, Record]](path, dict, writable=writable, rebuilt=True)


def _sources(workspace: Workspace) -> list[str]:
    """Everything that a record is made from, apart from the session's log."""
    paths, git_folder = workspace.paths, workspace.checkout.git_folder
    shared = filter(None, (paths.shared, paths.main_shared))
    return [
        __file__,  # an upgrade may bring new triggers
        paths.revision,
        paths.in_local("proposals.json"),
        *settings_files(workspace.store),
        *(os.path.join(git_folder, name) for name in BRANCH_FILES if git_folder),
        *(os.path.join(top, folder) for top in shared for folder in KIND_FOLDERS.values()),
        # The other local folders hold findings, which change all the time.
        *(paths.in_local(KIND_FOLDERS[kind]) for kind in ("rule", "decision")),
    ]


def _turn_limits(workspace: Workspace, session: str, all_said: bool) -> TurnLimits | None:
    sync, own = workspace.sync, workspace.sync.session(session)
    log = next((log for log in sync.logs.get(session, ()) if not log.subagent), None)
    if sync.behind or not (own and log and registry.hooked_after_compaction(own.agent)):
        return None
    context, settings = own.context, workspace.settings.for_session(own.agent, own.model)
    sent = sync.deliveries.sessions.get(session)
    if sent is None or context.tokens is None or context.compacts_at is None:
        return None
    urgent_tokens = context.compacts_at * settings.context.urgent_at // 100
    safe_bytes = (urgent_tokens - context.tokens - context.uncounted) * BYTES_PER_TOKEN
    # A context that is urgently full can get no worse before the start hook follows a compaction.
    if all_said and any(
        (signal.reason, signal.session) == ("context", session) and signal.urgent and signal.active
        for signal in sync.signals()
    ):
        safe_bytes = _MOST_LOG_BYTES
    until_long = settings.prompts.long_session_minutes * MINUTE - sync.worked(session)
    undelivered = [
        item
        for item in workspace.briefs.inputs(subfolder=workspace.subfolder)[0]
        if item.status != "closed" or LESSON in item.tags
        if item.id not in sent["items"] and item.session != session
    ]
    past = TaskSearch(workspace.store.index.db)
    past.update(sync.tasks)
    return TurnLimits(
        until=time.time() + (min(until_long, _LONGEST) if until_long > 0 else _LONGEST),
        agent=log.agent,
        log=log.path,
        safe_size=log.size + safe_bytes,
        most_size=log.size + _MOST_LOG_BYTES,
        urgent_tokens=urgent_tokens,
        has_news=workspace.delivery.has_news(session),
        undelivered=[item.id for item in undelivered],
        rules_by_path=any(in_force(item) and item.files for item in undelivered),
        has_past_work=past.has_finished(),
        tasks_told=[key for key in sent["items"] if ":" in key],
    )
