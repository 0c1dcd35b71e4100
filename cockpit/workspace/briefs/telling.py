"""What a session is told at its start, at each prompt and before a compaction."""

from cockpit.agents.adapter import HookCall
from cockpit.model.briefs import HOOK_BYTES, Situation
from cockpit.workspace.briefs.allowances import allow_quiet, end_quiet, renew_quiet
from cockpit.workspace.briefs.editions import edition
from cockpit.workspace.briefs.updates import updates_since
from cockpit.workspace.watching.presence import panes_are_open
from cockpit.workspace.workspace import Workspace

# How long each may spend on a backlog of logs. What is left waits for the next call.
_SECONDS_AT_START = 1.0
_SECONDS_MID_SESSION = 0.2


def tell_at_start(workspace: Workspace, session: str, start: str) -> str:
    workspace.catch_up(_SECONDS_AT_START)
    told = workspace.watch.deliveries.sessions.get(session)
    # Not every client waits for this hook, so the first prompt's may have won the race.
    if start == "startup" and told and told["occasion"] == "prompt":
        return ""
    return _send_brief(workspace, session, start)


def tell_at_prompt(workspace: Workspace, session: str, prompt: str) -> str:
    """A person's corrections and the few items that this prompt calls for. Usually nothing."""
    from cockpit.brief.top_up import top_up, updates

    workspace.catch_up(_SECONDS_MID_SESSION, ask_git=False)
    watch, store = workspace.watch, workspace.store
    if _lacks_brief(workspace, session):
        return _send_brief(workspace, session, "prompt")
    with watch.changing():
        told = watch.deliveries.sessions[session]
        changed = updates_since(workspace, told["journal"])
        items, situation = workspace.briefing.inputs(
            workspace.items, task=prompt, session=session, subfolder=workspace.subfolder
        )
        extra = top_up(items, situation, told["items"].keys() | changed.keys())
        sent = [*changed, *extra.included]
        if sent:
            watch.deliveries.items_sent(session, (item for item in items if item.id in sent))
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
    if panes_are_open(workspace.places):
        return ""
    if not workspace.caught_up:
        workspace.catch_up(_SECONDS_MID_SESSION, ask_git=False)
    with workspace.store.lock:
        notice = _unsaid_notice(workspace, session)
        if not notice:
            renew_quiet(workspace, session)
    return notice


def _unsaid_notice(workspace: Workspace, session: str) -> str:
    watch = workspace.watch
    if session not in watch.deliveries.sessions or not (
        any(one.session == session and not one.ended for one in workspace.store.proposals)
        or any(signal.urgent and signal.active for signal in watch.observer.signals())
    ):
        return ""
    from cockpit.checkpoints.prompts import remedy
    from cockpit.workspace.views.attention import Attention

    with watch.changing():
        said = watch.deliveries.sessions[session]["said"]
        for prompt in Attention(workspace.store, watch).prompts():
            if prompt.urgent and prompt.session == session and prompt.key not in said:
                said.append(prompt.key)
                workspace.store.record("observed", "notify", session=session, detail=prompt.message)
                return f"cockpit: {prompt.message}. {prompt.advice} ({remedy(prompt).command})"
    return ""


def take_in(workspace: Workspace, agent: str, call: HookCall) -> None:
    """Keeps what only the payload knows."""
    if call.log_path and not call.subagent:
        workspace.watch.named_logs[call.session] = agent, call.log_path
    if call.events:
        workspace.catch_up(_SECONDS_MID_SESSION, ask_git=False)
        for event in call.events:
            workspace.watch.record(event)
        workspace.publish()


def end_session(workspace: Workspace, session: str) -> None:
    workspace.catch_up(_SECONDS_MID_SESSION)
    _checkpoint(workspace, session, "the session ended")


def tell_summariser(workspace: Workspace, session: str) -> str:
    from cockpit.brief.top_up import summariser_note

    workspace.catch_up(_SECONDS_MID_SESSION, ask_git=False)
    _checkpoint(workspace, session, "before a compaction")
    return summariser_note(*workspace.briefing.inputs(workspace.items, session=session))


def _checkpoint(workspace: Workspace, session: str, why: str) -> None:
    from cockpit.workspace.teamwork.drafting import automatic_checkpoint

    automatic_checkpoint(workspace, session, why)


def _lacks_brief(workspace: Workspace, session: str) -> bool:
    told = workspace.watch.deliveries.sessions.get(session)
    return told is None or told["lost"]


def _reminder(workspace: Workspace, situation: Situation, said: list[str]) -> str:
    """A session that has run long hears its objective and constraints again, once."""
    key = f"reminder:{situation.session}"
    if key in said or not any(
        (signal.reason, signal.session) == ("long-session", situation.session)
        for signal in workspace.watch.observer.turning_points.signals()
    ):
        return ""
    from cockpit.checkpoints.reminder import reminder
    from cockpit.workspace.views.attention import task_in_hand

    said.append(key)
    workspace.store.record("observed", "remind", session=situation.session)
    return reminder(task_in_hand(workspace.items, situation.session), situation.constraints)


def _send_brief(workspace: Workspace, session: str, occasion: str) -> str:
    watch, store, subfolder = workspace.watch, workspace.store, workspace.subfolder
    with watch.changing():
        # A session with no past gets what any other would, which is already compiled.
        whose = None if occasion in ("startup", "clear") else session
        brief = edition(workspace, session=whose, subfolder=subfolder)
        if len(brief.text.encode()) > HOOK_BYTES:
            brief = edition(workspace, session=whose, subfolder=subfolder, for_hook=True)
        if occasion == "resume" and watch.deliveries.still_has(session, brief.text):
            return ""
        heard_to = max((told["journal"] for told in watch.deliveries.sessions.values()), default=0)
        news = updates_since(workspace, heard_to) if heard_to else {}
        detail = f"{brief.tokens} tokens: {' '.join(brief.items)}".rstrip(": ")
        store.record("observed", f"brief at {occasion}", session=session, detail=detail)
        watch.deliveries.brief_sent(
            session, brief.text, workspace.clock(), store.journal.size(), occasion
        )
        told = watch.deliveries.sessions[session]
        told["items"].update(brief.items)
        told["updated"] = sorted(brief.items.keys() & news.keys())
        end_quiet(workspace, session)
    return brief.text
