"""What a session is told at its start, at each prompt and before a compaction."""

import time
from collections.abc import Iterable

from cockpit.agents import registry
from cockpit.agents.adapter import BYTES_PER_TOKEN, HookCall
from cockpit.base.clock import MINUTE
from cockpit.base.files import stamp
from cockpit.base.settings import Settings
from cockpit.brief.focus import in_force
from cockpit.brief.quiet import ALLOWANCES, Allowance, Room
from cockpit.brief.service import edition
from cockpit.model.briefs import HOOK_BYTES, Situation
from cockpit.model.items import LESSON, Item, field_values, item_from
from cockpit.store.journal import Change, JournalEntry
from cockpit.store.proposals import is_persons
from cockpit.sync.ui_lock import panes_are_open
from cockpit.workspace.workspace import Workspace

# What people have changed since a session was last told, worked out from the journal.

Update = tuple[Item | None, Item | None]
"""An item as the session knows it, and as it is now."""


def updates_since(workspace: Workspace, offset: int) -> dict[str, Update]:
    """By id, and only those that a session must hear of."""
    changes = _peoples_changes(workspace.store.journal.entries(offset), workspace.paths.worktree)
    if not changes:
        return {}
    from cockpit.brief.top_up import update_line

    now = {item.id: item for item in workspace.items}
    before: dict[str, Item | None] = {}
    for change in reversed(changes):
        later = before.get(change.id, now.get(change.id))
        if change.before is None:
            before[change.id] = None
        elif change.after is None:
            before[change.id] = item_from(change.before)
        else:
            before[change.id] = later and later._replace(**field_values(change.before))
    pairs = {item_id: (old, now.get(item_id)) for item_id, old in reversed(before.items())}
    return {
        item_id: (old, new)
        for item_id, (old, new) in pairs.items()
        if update_line(old, new) and not (new and _is_agents(new))
    }


def _is_agents(item: Item) -> bool:
    """An agent's own rule or decision, whose file it may have written itself."""
    return item.kind != "work" and item.source == "agent" and item.live and not is_persons(item)


def update_states(workspace: Workspace, active_sessions: frozenset[str]) -> dict[str, str]:
    """`pending` until some session has heard of it, then `delivered`."""
    sessions = workspace.sync.deliveries.sessions
    if not active_sessions.intersection(sessions):
        return {}
    latest = max(sessions.values(), key=lambda told: (told["journal"], told["time"]))
    pending = updates_since(workspace, latest["journal"])
    return dict.fromkeys(latest["updated"], "delivered") | dict.fromkeys(pending, "pending")


def _peoples_changes(entries: Iterable[JournalEntry], worktree: str | None) -> list[Change]:
    return [
        change
        for entry in entries
        if entry.actor in ("person", "outside") or entry.action == "keep"
        for change in entry.changes
        if {change.kind, (change.before or {}).get("kind")} & {"rule", "decision"}
        or (change.kind, entry.worktree) == ("work", worktree)
    ]


# Works out how long a session's hooks may stay quiet. `quiet.py` reads what this leaves.

# Bounds the backlog that the next full pass meets.
_MOST_BYTES = 1024 * 1024
_LONGEST = 20 * MINUTE
_SESSIONS = 4


def allow_quiet(workspace: Workspace, session: str) -> None:
    """Call it after a full pass at a prompt, holding the lock."""
    allowances = _without(workspace, session)
    if allowance := _allowance(workspace, session):
        allowances[session] = allowance
    workspace.store.index.put(ALLOWANCES, dict(list(allowances.items())[-_SESSIONS:]))


def renew_quiet(workspace: Workspace, session: str) -> None:
    """After a full pass that had nothing for the person, so that the next hook need make none."""
    allowances: dict[str, Allowance] = workspace.store.index.get(ALLOWANCES) or {}
    # A context that is urgently full can get no worse before the start hook follows a compaction.
    warned = any(
        (signal.reason, signal.session) == ("context", session) and signal.urgent and signal.active
        for signal in workspace.sync.observer.signals()
    )
    if session in allowances and (limit := _limit(workspace, session, warned=warned)):
        allowances[session]["room"] = limit[0]
        workspace.store.index.put(ALLOWANCES, allowances)


def end_quiet(workspace: Workspace, session: str) -> None:
    workspace.store.index.put(ALLOWANCES, _without(workspace, session))


def _without(workspace: Workspace, session: str) -> dict[str, Allowance]:
    allowances: dict[str, Allowance] = workspace.store.index.get(ALLOWANCES) or {}
    allowances.pop(session, None)
    return allowances


def _limit(
    workspace: Workspace, session: str, *, warned: bool = False
) -> tuple[Room, Settings] | None:
    """How far the session's log may grow, and the session's settings."""
    sync = workspace.sync
    own = next((one for one in sync.sessions() if one.id == session), None)
    log = next((log for log in sync.logs.get(session, ()) if not log.subagent), None)
    if sync.behind or not (own and log and registry.hooked_after_compaction(own.agent)):
        return None
    context, settings = own.context, workspace.settings.for_session(own.agent, own.model)
    if context.tokens is None or context.compacts_at is None:
        return None
    urgent = context.compacts_at * settings.context.urgent_at // 100
    safe = (
        _MOST_BYTES if warned else (urgent - context.tokens - context.uncounted) * BYTES_PER_TOKEN
    )
    room = Room(
        agent=log.agent,
        log=log.path,
        safe_size=log.size + safe,
        most_size=log.size + _MOST_BYTES,
        urgent_tokens=urgent,
    )
    return room, settings


def _allowance(workspace: Workspace, session: str) -> Allowance | None:
    sync, told = workspace.sync, workspace.sync.deliveries.sessions[session]
    limit = _limit(workspace, session)
    if limit is None:
        return None
    room, settings = limit
    to_long: float = settings.prompts.long_session_minutes * MINUTE
    to_long -= sync.observer.turning_points.worked(session)
    items, _ = workspace.briefs.inputs(workspace.items, subfolder=workspace.subfolder)
    untold = [
        item
        for item in items
        if item.status != "closed" or LESSON in item.tags
        if item.id not in told["items"] and item.session != session
    ]
    return Allowance(
        room=room,
        until=time.time() + (min(to_long, _LONGEST) if to_long > 0 else _LONGEST),
        config=stamp(workspace.paths.config),
        journal=told["journal"],
        shared_files=workspace.store.shared_generation(),
        untold=[item.id for item in untold],
        rules_wait=any(in_force(item) and item.files for item in untold),
    )


# How long each may spend on a backlog of logs. What is left waits for the next call.
_SECONDS_AT_START = 1.0
_SECONDS_MID_SESSION = 0.2


def tell_at_start(workspace: Workspace, session: str, start: str) -> str:
    workspace.catch_up(_SECONDS_AT_START)
    told = workspace.sync.deliveries.sessions.get(session)
    # Not every client waits for this hook, so the first prompt's may have won the race.
    if start == "startup" and told and told["occasion"] == "prompt":
        return ""
    return _send_brief(workspace, session, start)


def tell_at_prompt(workspace: Workspace, session: str, prompt: str) -> str:
    """A person's corrections and the few items that this prompt calls for. Usually nothing."""
    from cockpit.brief.top_up import top_up, updates

    workspace.catch_up(_SECONDS_MID_SESSION, ask_git=False)
    sync, store = workspace.sync, workspace.store
    if _lacks_brief(workspace, session):
        return _send_brief(workspace, session, "prompt")
    with sync.changing():
        told = sync.deliveries.sessions[session]
        changed = updates_since(workspace, told["journal"])
        items, situation = workspace.briefs.inputs(
            workspace.items, task=prompt, session=session, subfolder=workspace.subfolder
        )
        extra = top_up(items, situation, told["items"].keys() | changed.keys())
        sent = [*changed, *extra.included]
        if sent:
            sync.deliveries.items_sent(session, (item for item in items if item.id in sent))
            store.record("observed", "tell", session=session, detail=" ".join(sent))
        reminder = _reminder(workspace, situation, told["said"])
        told["journal"] = store.journal.size()
        told["updated"] = [*told["updated"], *changed][-50:]
        allow_quiet(workspace, session)
    return "\n\n".join(filter(None, (updates(list(changed.values())), extra.text, reminder)))


def tell_after_tool(workspace: Workspace, session: str) -> str:
    """For agents that call no hook after a compaction: the brief again, if one has dropped it."""
    workspace.catch_up(_SECONDS_MID_SESSION, ask_git=False)
    return _send_brief(workspace, session, "tool") if _lacks_brief(workspace, session) else ""


def tell_person(workspace: Workspace, session: str) -> str:
    """With the panes closed, an urgent prompt reaches the person once, through the agent."""
    if panes_are_open(workspace.paths):
        return ""
    if not workspace.caught_up:
        workspace.catch_up(_SECONDS_MID_SESSION, ask_git=False)
    with workspace.store.lock:
        notice = _unsaid_notice(workspace, session)
        if not notice:
            renew_quiet(workspace, session)
    return notice


def _unsaid_notice(workspace: Workspace, session: str) -> str:
    sync = workspace.sync
    if session not in sync.deliveries.sessions or not (
        any(one.session == session and not one.ended for one in workspace.store.proposals)
        or any(signal.urgent and signal.active for signal in sync.observer.signals())
    ):
        return ""
    from cockpit.checkpoints.prompts import Attention, remedy

    with sync.changing():
        said = sync.deliveries.sessions[session]["said"]
        for prompt in Attention(workspace.store, sync).prompts():
            if prompt.urgent and prompt.session == session and prompt.key not in said:
                said.append(prompt.key)
                workspace.store.record("observed", "notify", session=session, detail=prompt.message)
                return f"cockpit: {prompt.message}. {prompt.advice} ({remedy(prompt).command})"
    return ""


def take_in(workspace: Workspace, agent: str, call: HookCall) -> None:
    """Keeps what only the payload knows."""
    if call.log_path and not call.subagent:
        workspace.sync.named_logs[call.session] = agent, call.log_path
    if call.events:
        workspace.catch_up(_SECONDS_MID_SESSION, ask_git=False)
        for event in call.events:
            workspace.sync.record(event)
        workspace.publish()


def end_session(workspace: Workspace, session: str) -> None:
    workspace.catch_up(_SECONDS_MID_SESSION)
    _checkpoint(workspace, session, "the session ended")


def tell_summariser(workspace: Workspace, session: str) -> str:
    from cockpit.brief.top_up import summariser_note

    workspace.catch_up(_SECONDS_MID_SESSION, ask_git=False)
    _checkpoint(workspace, session, "before a compaction")
    return summariser_note(*workspace.briefs.inputs(workspace.items, session=session))


def _checkpoint(workspace: Workspace, session: str, why: str) -> None:

    workspace.checkpoints.save_automatic(session, why)


def _lacks_brief(workspace: Workspace, session: str) -> bool:
    told = workspace.sync.deliveries.sessions.get(session)
    return told is None or told["lost"]


def _reminder(workspace: Workspace, situation: Situation, said: list[str]) -> str:
    """A session that has run long hears its objective and constraints again, once."""
    key = f"reminder:{situation.session}"
    if key in said or not any(
        (signal.reason, signal.session) == ("long-session", situation.session)
        for signal in workspace.sync.observer.turning_points.signals()
    ):
        return ""
    from cockpit.brief.top_up import reminder
    from cockpit.checkpoints.prompts import task_in_hand

    said.append(key)
    workspace.store.record("observed", "remind", session=situation.session)
    return reminder(task_in_hand(workspace.items, situation.session), situation.constraints)


def _send_brief(workspace: Workspace, session: str, occasion: str) -> str:
    sync, store, subfolder = workspace.sync, workspace.store, workspace.subfolder
    with sync.changing():
        # A session with no past gets what any other would, which is already compiled.
        whose = None if occasion in ("startup", "clear") else session
        brief = edition(workspace, session=whose, subfolder=subfolder)
        if len(brief.text.encode()) > HOOK_BYTES:
            brief = edition(workspace, session=whose, subfolder=subfolder, for_hook=True)
        if occasion == "resume" and sync.deliveries.still_has(session, brief.text):
            return ""
        heard_to = max((told["journal"] for told in sync.deliveries.sessions.values()), default=0)
        news = updates_since(workspace, heard_to) if heard_to else {}
        detail = f"{brief.tokens} tokens: {' '.join(brief.items)}".rstrip(": ")
        store.record("observed", f"brief at {occasion}", session=session, detail=detail)
        sync.deliveries.brief_sent(
            session, brief.text, workspace.clock(), store.journal.size(), occasion
        )
        told = sync.deliveries.sessions[session]
        told["items"].update(brief.items)
        told["updated"] = sorted(brief.items.keys() & news.keys())
        end_quiet(workspace, session)
    return brief.text
