"""Alerts (each is a `Prompt`): their text, their remedies, and which of them to show."""

import os
import time
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from cockpit.base.clock import DAY, MINUTE, day_and_time, epoch
from cockpit.base.files import stamp
from cockpit.base.text import one_line
from cockpit.brief.select import task_in_hand
from cockpit.checkpoints.records import last_checkpoint_time
from cockpit.evidence.turning_points import local_date
from cockpit.model.items import Item
from cockpit.model.sessions import NEAR_LIMIT, SESSION_OVER, Prompt, Reason, Signal
from cockpit.repo.branches import changed_files
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_text, run_git
from cockpit.store.proposals import Proposal, is_persons, same
from cockpit.store.state import StateFile, StateKey
from cockpit.store.store import Store
from cockpit.store.undo import lost_items
from cockpit.sync.service import Sync


class Remedy(NamedTuple):
    action: str
    """What the panes do for it. They know which key that has."""
    command: str


_CLEAR = "/clear is enough: the brief carries the task."
_CHECKPOINT = Remedy("checkpoint", "cockpit checkpoint")
_ACCEPT = Remedy("accept", "cockpit accept")
_REMEDIES: dict[Reason, Remedy] = {
    "rule-dropped": Remedy("rules", "cockpit list rule"),
    "handoff-waiting": _ACCEPT,
    "review-waiting": _ACCEPT,
    "approved": Remedy("review", "cockpit review"),
}


def remedy(prompt: Prompt) -> Remedy:
    if prompt.cause == "branch-gone":
        return Remedy("close", f"cockpit close {prompt.about}")
    if prompt.reason == "proposal":
        item_id = prompt.about
        return Remedy("decide", f"cockpit confirm {item_id}, or cockpit decline {item_id}")
    if prompt.cause == "stashed-edit":
        return Remedy("rules", "git stash list")
    if prompt.reason == "rule-lost":
        return Remedy("restore", f"cockpit restore {prompt.about}")
    return _REMEDIES.get(prompt.reason, _CHECKPOINT)


def prompts_for(signals: Iterable[Signal], criteria: Sequence[str] = ()) -> list[Prompt]:
    """`criteria` are the `done_when` of the task in hand."""
    return [
        Prompt(
            one.key,
            one.reason,
            *_message_and_advice(one, criteria),
            one.urgent,
            one.session,
            one.time,
        )
        for one in signals
    ]


def _message_and_advice(signal: Signal, criteria: Sequence[str]) -> tuple[str, str]:
    about = one_line(signal.detail, 160)
    match signal.reason:
        case "context":
            return (
                f"Context is {min(signal.amount, 100)}% of the way to compaction",
                f"Start afresh now. {_CLEAR}"
                if signal.urgent
                else f"Finish this step, then start afresh. {_CLEAR}",
            )
        case "compaction" if signal.amount > 1:
            return (
                f"Compacted {signal.amount} times: start afresh?",
                f"The agent works from a summary of a summary. {_CLEAR}",
            )
        case "compaction":
            return (
                "The conversation was compacted",
                f"The agent now works from a summary. If it drifts, start afresh. {_CLEAR}",
            )
        case "rule-dropped":
            return f'The summary dropped "{about}"', "Make it a rule, and it will last."
        case "loop":
            return (
                f"Looping ×{signal.amount}: {about}",
                f"Step in with a hint, or ask for its dead ends and start afresh. {_CLEAR}",
            )
        case "task-done":
            met = criteria and f"Done when: {one_line('; '.join(criteria), 400)}. If so, give"
            return (
                f"The task looks finished: {about}",
                f"{met or 'Give'} the next task a fresh session: /clear is enough.",
            )
        case "scope-change":
            return (
                f'The subject changed: "{about}"',
                "A new subject does better afresh. /clear is enough: the earlier task is kept.",
            )
        case "reopened":
            return (
                f'Finished work was reopened: "{about}"',
                "Write a checkpoint that says what was missed, so that it is not missed again.",
            )
        case "long-session":
            return (
                f"This session has worked for {signal.amount // 60} h {signal.amount % 60} min",
                f"Long sessions drift, so start afresh. {_CLEAR}",
            )
        case "limit":
            return about, "Write a checkpoint. Another agent can carry on from the brief."
        case "agent-switch":
            return about, "Write a checkpoint if the brief lacks something that the other one knew."
        case _:
            return (
                "The day is ending with nothing written down",
                "Write a checkpoint for tomorrow, or hand the work over.",
            )


# Prompts about a person's rules and decisions: changes that wait, and files that went missing.

_BOOKKEEPING = ("id", "created", "author", "closed", "reopened", "corrected")


def _proposal_prompts(store: Store) -> Iterator[Prompt]:
    """Each is about the id that `Editor.accept` and `decline` take."""
    items = store.view.items
    for item_id, proposal in store.view.proposals.items():
        kept = proposal.kept
        advice = [*_differences(proposal), "Your version stays in force."]
        if proposal.how:
            advice.insert(0, f"It happened while the agent ran `{proposal.how}`.")
        if proposal.in_file and not kept.local:
            advice.append(f"Decide before you commit or push: git sees the change in {kept.path}.")
        yield Prompt(
            f"proposal:{item_id}:{zlib.crc32(repr(proposal.wanted).encode()):08x}",
            "proposal",
            f'An agent {_what_it_did(proposal)} your {kept.kind} "{one_line(kept.title, 160)}"',
            " ".join(advice),
            urgent=proposal.in_file,
            session=proposal.session,
            time=proposal.time,
            about=item_id,
        )
    for item in items.values():
        if item.supersedes and (item.status, item.source) == ("proposed", "agent"):
            older = [items[old] for old in item.supersedes if old in items]
            if old := next((one for one in older if one.live and is_persons(one)), None):
                yield Prompt(
                    f"proposal:{item.id}:new",
                    "proposal",
                    f'An agent asks to replace your {old.kind} "{one_line(old.title, 160)}"',
                    f'It proposes "{one_line(item.title, 300)}". Your version stays in force.',
                    about=item.id,
                )


def _what_it_did(proposal: Proposal) -> str:
    if proposal.wanted is None:
        return "deleted"
    verb = "close" if proposal.kept.live and not proposal.wanted.live else "change"
    return f"{verb}d" if proposal.in_file else f"asks to {verb}"


def _differences(proposal: Proposal) -> Iterator[str]:
    for name, value in proposal.changes.items():
        if name not in _BOOKKEEPING:
            was = _shown(getattr(proposal.kept, name))
            yield f"{name.replace('_', ' ').capitalize()}: {was} → {_shown(value)}."


def _shown(value: object) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, tuple) else str(value or "")
    return f'"{one_line(text, 2000)}"' if text else "none"


class _LostPrompts(NamedTuple):
    shared_generation: int
    stamps: str
    prompts: list[Prompt]


_RECENT_STASHES = 5
_LOST = StateKey[_LostPrompts]("lost rules")


def lost_prompts(checkout: Checkout, store: Store) -> list[Prompt]:
    """For uncommitted rules and decisions whose files are gone, and for edits to
    committed ones that a stash holds."""
    common = checkout.common_folder
    names = ("logs/refs/stash", "reftable") if common else ()
    stashes = "".join(stamp(os.path.join(common or "", name)) for name in names)
    inputs = store.shared_generation(), f"{store.proposals.stamp} {stashes}"
    cached = store.index.get(_LOST)
    if not cached or (cached.shared_generation, cached.stamps) != inputs:
        cached = _LostPrompts(*inputs, [*_lost(store), *(_stashed(store) if stashes else ())])
        store.index.put(_LOST, cached)
    return cached.prompts


def _stashed(store: Store) -> Iterator[Prompt]:
    """Only while the file is as the stash left it."""
    root, view = store.paths.root, store.view
    items = {one.path: one for one in view.items.values() if one.id not in view.proposals}
    stashes = git_text(root, "stash", "list", f"-{_RECENT_STASHES}", "--format=%H %gd") or ""
    for commit, name in map(str.split, stashes.splitlines()):
        for path in sorted(changed_files(root, f"{commit}^", commit) or ()):
            if not ((item := items.get(path)) and is_persons(item)):
                continue
            key = view.files[item.id][0]
            texts = (git_text(root, "show", f"{one}:{path}") for one in (f"{commit}^", commit))
            before, after = (store.item_in(key, text) if text else None for text in texts)
            if after and same(before, store.files[key].item) and not same(before, after):
                del items[path]
                yield Prompt(
                    f"stashed:{item.id}:{commit[:8]}",
                    "rule-lost",
                    f'A stash took an edit to the {item.kind} "{one_line(item.title, 160)}"',
                    f"The earlier version is in force. `git stash pop {name}` brings it back.",
                    about=item.id,
                    cause="stashed-edit",
                )


def _lost(store: Store) -> Iterator[Prompt]:
    root = store.paths.root
    for item, _ in lost_items(store):
        if item.live and not item.local and is_persons(item):
            stashed = any(
                run_git(root, "cat-file", "-e", f"{commit}:{item.path}") is not None
                for commit in ("refs/stash^3", "refs/stash")
            )
            yield Prompt(
                f"lost:{item.id}",
                "rule-lost",
                f'The {item.kind} "{one_line(item.title, 160)}" is gone, and not in force',
                "A stash took its file. Bring it back with `git stash pop`, or restore it alone."
                if stashed
                else "Its file was removed before any commit held it. Restore it, if you want it.",
                about=item.id,
            )


# Which alerts stand, given what the person has done about them.

_DISMISSAL_LASTS = 365 * DAY
_WORK_BEFORE_END_OF_DAY = 30 * MINUTE


class Attention:
    def __init__(self, store: Store, sync: Sync) -> None:
        self._store = store
        self._sync = sync
        self._hidden_until = StateFile[dict[str, float]](
            store.paths.for_worktree("dismissed.json"), dict, writable=store.can_write_local
        )

    def prompts(self, others: Sequence[Prompt] = ()) -> list[Prompt]:
        """The urgent first, then the newest, then those `others` that were not dismissed."""
        now, hidden = self._store.clock(), self._hidden_until.load()
        everything = self._store.view.items.values()
        items = [item for item in everything if item.live]
        sessions = self._sync.active_within(SESSION_OVER) - self._sync.ended_sessions
        raised = [s for s in self._sync.signals() if s.active and s.session in sessions]
        raised += [*self._store_and_clock_signals(items, now), *self._limit_signals(sessions)]
        written = (last_checkpoint_time(self._store) or 0.0) if raised else 0.0
        active = [signal for signal in raised if not _answered(signal, everything, written)]
        # The day's end is dated by the last edit, and would rise to the top with each.
        active.sort(key=lambda one: (not one.urgent, one.reason == "end-of-day", -one.time))
        active = _one_for_each_event(active)
        task = task_in_hand(items) if active else None
        prompts = [
            *_proposal_prompts(self._store),
            *prompts_for(active, task.done_when if task else ()),
        ]
        prompts = [*sorted(prompts, key=lambda prompt: not prompt.urgent), *others]
        return [prompt for prompt in prompts if hidden.get(prompt.key, 0) <= now]

    def dismiss(self, key: str, seconds: float = _DISMISSAL_LASTS) -> None:
        """With `seconds`, it only snoozes."""
        now, file = self._store.clock(), self._hidden_until
        with self._store.lock:
            file.value = {name: until for name, until in file.load().items() if until > now}
            file.value[key] = now + seconds
            file.save()

    def _limit_signals(self, live: Collection[str]) -> Iterator[Signal]:
        """One for each agent, from its newest session, since a limit is the account's."""
        usage = self._sync.usage() if live else {}
        newest = {one.agent: one for one in reversed(self._sync.sessions()) if one.id in live}
        for agent, session in newest.items():
            limits, _, near_since = usage[session.id]
            fullest = max(limits, key=lambda one: one.used_percent, default=None)
            near = fullest if fullest and fullest.used_percent >= NEAR_LIMIT else None
            reset = (
                f", and resets {day_and_time(near.resets_at)}" if near and near.resets_at else ""
            )
            if session.state == "limit":
                key, since = f"limit:{session.id}:{session.since}", session.since
                words = f"{agent} has reached a limit{reset}"
            elif near:
                key, since = f"limit:{agent}:{near.name}:{near_since}", near_since
                words = f"{agent}'s {near.name} limit is {near.used_percent:.0f}% used{reset}"
            else:
                continue
            yield Signal(key, "limit", session.id, since or 0, words, urgent=True)

    def _store_and_clock_signals(self, items: Sequence[Item], now: float) -> Iterator[Signal]:
        """Those that come from the store and the clock, and from no log."""
        for item in items:
            when = epoch(item.reopened) if item.kind == "work" and item.reopened else None
            if when and now - when < SESSION_OVER:
                key = f"reopened:{item.id}:{item.reopened}"
                yield Signal(key, "reopened", item.session or "", when, item.title)
        worked, last_edit = self._sync.day_so_far(now)
        late = time.localtime(now).tm_hour >= self._sync.settings.prompts.day_ends_at
        if late and last_edit and worked >= _WORK_BEFORE_END_OF_DAY:
            yield Signal(f"end-of-day:{local_date(now)}", "end-of-day", "", last_edit)


def _one_for_each_event(signals: Sequence[Signal]) -> list[Signal]:
    """The first of each sort in a session. An alert for a dropped rule implies the compaction."""
    dropped = {one.session for one in signals if one.reason == "rule-dropped"}
    first: dict[tuple[str, str, str], Signal] = {}
    for one in signals:
        if one.reason != "compaction" or one.urgent or one.session not in dropped:
            about = one.detail if one.reason in ("loop", "rule-dropped", "reopened") else ""
            first.setdefault((one.session, one.reason, about), one)
    return list(first.values())


def _answered(signal: Signal, items: Collection[Item], last_checkpoint: float) -> bool:
    if signal.reason == "loop":
        causes = [item.live for item in items if item.title == signal.detail]
        return bool(causes) and not any(causes)
    if signal.reason == "rule-dropped":
        dropped = signal.detail.rstrip(".…")
        return any(
            item.kind == "rule" and item.status == "open" and dropped in item.title
            for item in items
        )
    if signal.reason == "task-done" and any(_fails_in(signal.session, item) for item in items):
        return True
    # A checkpoint's time is in whole seconds.
    return int(signal.time) <= last_checkpoint


def _fails_in(session: str, item: Item) -> bool:
    return item.kind == "failure" and item.live and item.session == session and bool(item.check)
