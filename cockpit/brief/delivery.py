"""What a session is told at its start, at each prompt and before a compaction."""

from collections.abc import Callable, Iterable, Sequence

from cockpit.brief.service import Briefs, PreparedBrief
from cockpit.model.briefs import HOOK_BYTES, Situation
from cockpit.model.items import Item, field_values, item_from
from cockpit.model.sessions import Prompt
from cockpit.store.journal import JournalChange
from cockpit.store.proposals import is_persons
from cockpit.store.store import Store
from cockpit.sync.service import Sync

# `top_up` is imported inside functions: it loads the compiler, which a start hook can do without.

_UPDATES_KEPT = 50
_TASK_HELD_BACK = "task held back"

PromptsWithCommands = Callable[[], Iterable[tuple[Prompt, str]]]
"""The alerts that are waiting, each with the command that deals with it."""


class BriefDelivery:
    """Catch up before calling it. Each method returns the text to send, which is often empty."""

    def __init__(
        self,
        store: Store,
        sync: Sync,
        briefs: Briefs,
        subfolder: str,
        prompts: PromptsWithCommands,
    ) -> None:
        self._store = store
        self._sync = sync
        self._briefs = briefs
        self._subfolder = subfolder
        self._prompts = prompts

    def at_start(self, session: str, start: str) -> str:
        sent = self._sync.deliveries.sessions.get(session)
        # Not every client waits for this hook, so the first prompt's may have won the race.
        if start == "startup" and sent and sent["occasion"] == "prompt":
            return ""
        return self._send_brief(session, start)

    def at_prompt(self, session: str, prompt: str) -> str:
        """A person's corrections and the few items that this prompt calls for."""
        if self.lacks_brief(session):
            brief = self._send_brief(session, "prompt", prompt)
            with self._sync.changing():
                return _joined(brief, self._past_work(session, prompt, brief))
        from cockpit.brief.top_up import top_up, updates

        sync, store = self._sync, self._store
        with sync.changing():
            sent = sync.deliveries.sessions[session]
            changed = self._updates_since(sent["journal"])
            items, situation = self._briefs.inputs(
                task=prompt, session=session, subfolder=self._subfolder
            )
            extra = top_up(items, situation, sent["items"].keys() | changed.keys())
            if ids := [*changed, *extra.included]:
                sync.deliveries.items_sent(session, (item for item in items if item.id in ids))
                store.record("observed", "tell", session=session, detail=" ".join(ids))
            task = self._task_held_back(items, situation, sent["said"])
            reminder = self._reminder(situation, sent["said"])
            sent["journal"] = store.journal.size()
            sent["updated"] = [*sent["updated"], *changed][-_UPDATES_KEPT:]
            text = _joined(task, updates(list(changed.values())), extra.text, reminder)
            return _joined(text, self._past_work(session, prompt, text))

    def after_tool(self, session: str) -> str:
        """For agents that call no hook after a compaction: the brief, if one has dropped it."""
        return self._send_brief(session, "tool") if self.lacks_brief(session) else ""

    def before_compaction(self, session: str) -> str:
        from cockpit.brief.top_up import summariser_note

        return summariser_note(*self._briefs.inputs(session=session))

    def urgent_notice(self, session: str) -> str:
        """For the person, through the agent's client: the next urgent alert, each only once."""
        sync, store = self._sync, self._store
        if session not in sync.deliveries.sessions or not (
            any(one.session == session and not one.ended for one in store.proposals)
            or any(signal.urgent and signal.active for signal in sync.signals())
        ):
            return ""
        with sync.changing():
            said = sync.deliveries.sessions[session]["said"]
            for prompt, command in self._prompts():
                if prompt.urgent and prompt.session == session and prompt.key not in said:
                    said.append(prompt.key)
                    store.record("observed", "notify", session=session, detail=prompt.message)
                    return f"cockpit: {prompt.message}. {prompt.advice} ({command})"
        return ""

    def lacks_brief(self, session: str) -> bool:
        sent = self._sync.deliveries.sessions.get(session)
        return sent is None or sent["lost"]

    def has_news(self, session: str) -> bool:
        """Whether `at_prompt` would have something to send, whatever the prompt."""
        if self.lacks_brief(session):
            return True
        sent = self._sync.deliveries.sessions[session]
        is_due = self._reminder_is_due(session, sent["said"])
        return is_due or bool(self._updates_since(sent["journal"]))

    def update_states(self, active_sessions: frozenset[str]) -> dict[str, str]:
        """For each item that a person changed: `pending`, or `delivered` to some session."""
        sessions = self._sync.deliveries.sessions
        if not active_sessions.intersection(sessions):
            return {}
        latest = max(sessions.values(), key=lambda sent: (sent["journal"], sent["time"]))
        pending = self._updates_since(latest["journal"])
        return dict.fromkeys(latest["updated"], "delivered") | dict.fromkeys(pending, "pending")

    def _send_brief(self, session: str, occasion: str, prompt: str | None = None) -> str:
        sync, store = self._sync, self._store
        with sync.changing():
            prepared = self._brief_for(session, occasion, prompt)
            text, subjects = prepared.brief.text, prepared.subjects
            if occasion == "resume" and sync.deliveries.still_has(session, text):
                return ""
            offset = max((sent["journal"] for sent in sync.deliveries.sessions.values()), default=0)
            changed = self._updates_since(offset) if offset else {}
            detail = f"{prepared.brief.tokens} tokens: {' '.join(subjects)}".rstrip(": ")
            store.record("observed", f"brief at {occasion}", session=session, detail=detail)
            sync.deliveries.brief_sent(
                session, prepared.brief, store.clock(), store.journal.size(), occasion
            )
            sent = sync.deliveries.sessions[session]
            sent["items"].update(subjects)
            sync.deliveries.rules_sent(session, prepared.rules)
            sent["updated"] = sorted(subjects.keys() & changed.keys())
            if occasion == "startup" and prepared.held:
                sent["said"].append(_TASK_HELD_BACK)
            if occasion not in ("startup", "clear"):
                sync.note_instructions_sent(session, text)
        return text

    def _past_work(self, session: str, prompt: str, beside: str) -> str:
        """A finished task that the prompt calls for, once in each context."""
        from cockpit.brief.past_work import PastWork

        told = self._sync.deliveries.sessions[session]["items"]
        found = PastWork(self._store, self._sync.tasks).top_up(prompt, session, told)
        if found is None:
            return ""
        key, text = found
        if len(_joined(beside, text).encode()) > HOOK_BYTES:
            return ""
        told[key] = []
        self._store.record("observed", "tell", session=session, detail="a finished task")
        return text

    def _brief_for(self, session: str, occasion: str, prompt: str | None) -> PreparedBrief:
        if occasion in ("startup", "clear"):
            prepared = self._briefs.current(self._subfolder)
            if self._serves_as_it_is(prepared, session, occasion):
                return prepared
        elif (sent := self._sync.deliveries.sessions.get(session)) and sent["lost"]:
            occasion = "compact"
        return self._briefs.compile(
            prompt, session=session, subfolder=self._subfolder, occasion=occasion, for_hook=True
        )

    def _serves_as_it_is(self, prepared: PreparedBrief, session: str, occasion: str) -> bool:
        """Whether the brief for any reader, which is already compiled, is also this session's."""
        if len(prepared.brief.text.encode()) > HOOK_BYTES:
            return False
        if occasion == "clear":
            return not prepared.held and prepared.open_tasks <= 1
        may_hold_task = prepared.held and session in self._sync.running_sessions()
        return not (prepared.depends_on_reader or may_hold_task)

    def _task_held_back(self, items: Sequence[Item], situation: Situation, said: list[str]) -> str:
        """A session that began beside a live one takes over its task by saying "continue"."""
        if _TASK_HELD_BACK not in said:
            return ""
        from cockpit.brief.top_up import task_taken_over

        said.remove(_TASK_HELD_BACK)
        return "" if situation.new_subject else task_taken_over(items, situation)

    def _reminder(self, situation: Situation, said: list[str]) -> str:
        """A session that has run long gets its objective and constraints again, once."""
        session = situation.session
        if not self._reminder_is_due(session, said):
            return ""
        from cockpit.brief.top_up import reminder

        said.append(f"reminder:{session}")
        self._store.record("observed", "remind", session=session)
        return reminder(self._store.items, situation)

    def _reminder_is_due(self, session: str | None, said: list[str]) -> bool:
        return f"reminder:{session}" not in said and any(
            (signal.reason, signal.session) == ("long-session", session)
            for signal in self._sync.turning_points()
        )

    def _updates_since(self, offset: int) -> dict[str, tuple[Item | None, Item | None]]:
        """What people have changed since that place in the journal: each item then and now."""
        changes = self._changes_by_people(offset)
        if not changes:
            return {}
        from cockpit.brief.top_up import update_line

        now = {item.id: item for item in self._store.items}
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

    def _changes_by_people(self, offset: int) -> list[JournalChange]:
        return [
            change
            for entry in self._store.journal.entries(offset)
            if entry.actor in ("person", "outside") or entry.action == "keep"
            for change in entry.changes
            if {change.kind, (change.before or {}).get("kind")} & {"rule", "decision"}
            or (change.kind, entry.worktree) == ("work", self._store.paths.worktree)
        ]


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _is_agents(item: Item) -> bool:
    """An agent's own rule or decision, whose file it may have written itself."""
    return item.kind != "work" and item.source == "agent" and item.live and not is_persons(item)
