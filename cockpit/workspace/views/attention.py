"""Which checkpoint prompts stand, given what the person has done about them."""

import time
from collections.abc import Collection, Iterator, Sequence

from cockpit.base.clock import DAY, HOUR, MINUTE, epoch
from cockpit.checkpoints.prompts import answered_by_checkpoint, prompts_for
from cockpit.checkpoints.turning_points import local_date
from cockpit.model.items import Item
from cockpit.model.sessions import Prompt, Signal
from cockpit.store.marks import JsonFile
from cockpit.store.store import Store
from cockpit.workspace.teamwork.records import last_checkpoint_time
from cockpit.workspace.views.rule_prompts import proposal_prompts
from cockpit.workspace.watching.watch import Watch

# After this long in silence a session is over, and nothing can be done about its prompts.
SESSION_OVER = 4 * HOUR
_DISMISSAL_LASTS = 365 * DAY
_WORTH_WRITING_DOWN = 30 * MINUTE


class Attention:
    def __init__(self, store: Store, watch: Watch) -> None:
        self._store = store
        self._watch = watch
        self._hidden_until = JsonFile(
            store.places.for_worktree("dismissed.json"), writable=store.can_write_local
        )

    def prompts(self, others: Sequence[Prompt] = ()) -> list[Prompt]:
        """The urgent first, then the newest, then those `others` that were not dismissed."""
        self._hidden_until.reload()
        now, hidden = self._store.clock(), self._hidden_until.table
        everything = self._store.view.items.values()
        items = [item for item in everything if item.live]
        sessions = self._watch.active_within(SESSION_OVER)
        raised = [s for s in self._watch.observer.signals() if s.active and s.session in sessions]
        raised += self._present_signals(items, now)
        written = (last_checkpoint_time(self._store) or 0.0) if raised else 0.0
        standing = [signal for signal in raised if not _answered(signal, everything, written)]
        standing.sort(key=lambda signal: (not signal.urgent, -signal.time))
        task = task_in_hand(items) if standing else None
        prompts = [
            *proposal_prompts(self._store),
            *prompts_for(standing, task.done_when if task else ()),
        ]
        prompts = [*sorted(prompts, key=lambda prompt: not prompt.urgent), *others]
        return [prompt for prompt in prompts if hidden.get(prompt.key, 0) <= now]

    def dismiss(self, key: str, seconds: float = _DISMISSAL_LASTS) -> None:
        """With `seconds`, it only snoozes."""
        now, file = self._store.clock(), self._hidden_until
        with self._store.lock:
            file.reload()
            file.table = {name: until for name, until in file.table.items() if until > now}
            file.table[key] = now + seconds
            file.save()

    def _present_signals(self, items: Sequence[Item], now: float) -> Iterator[Signal]:
        """Those that come from the store and the clock, and from no log."""
        for item in items:
            when = epoch(item.reopened) if item.kind == "work" and item.reopened else None
            if when and now - when < SESSION_OVER:
                key = f"reopened:{item.id}:{item.reopened}"
                yield Signal(key, "reopened", item.session or "", when, item.title)
        worked, last_edit = self._watch.observer.turning_points.day_so_far(now)
        late = time.localtime(now).tm_hour >= self._watch.settings.prompts.day_ends_at
        if late and last_edit and worked >= _WORTH_WRITING_DOWN:
            yield Signal(f"end-of-day:{local_date(now)}", "end-of-day", "", last_edit)


def task_in_hand(items: Sequence[Item], session: str | None = None) -> Item | None:
    """The work that a person picked, else the newest with criteria, else the session's own."""
    work = [item for item in items if item.kind == "work" and item.status in ("open", "blocked")]
    candidates = [
        item for item in work if item.picked or item.done_when or item.session == (session or "")
    ]
    return max(
        candidates,
        key=lambda item: (item.picked or "", bool(item.done_when), item.seen or item.created or ""),
        default=None,
    )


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
    return answered_by_checkpoint(signal) and int(signal.time) <= last_checkpoint


def _fails_in(session: str, item: Item) -> bool:
    return item.kind == "failure" and item.live and item.session == session and bool(item.check)
