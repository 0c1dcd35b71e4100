"""Files turns under tasks, and makes each open task a work item.

A turn is filed once, except that a session's latest is judged again as its edits come in. So
reading a log again changes nothing, and what a person has moved stays where they put it.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from cockpit.base.clock import DAY, HOUR, epoch, iso
from cockpit.base.text import digest, one_line
from cockpit.evidence import subjects
from cockpit.evidence.changes import Changes
from cockpit.evidence.tracker import STALE_AFTER, KnownItems, Tracker, dated, finding, latest
from cockpit.evidence.turns import (
    MOST_COMMITS,
    MOST_FILES,
    MOST_READ,
    MOST_TURNS,
    SessionTurns,
    Turns,
    rewound,
    with_edits,
    with_runs,
)
from cockpit.model.events import Step
from cockpit.model.items import CLAIMED_NEXT, RESUMED, Evidence, Item
from cockpit.model.tasks import CheckRun, Ending, Task, TaskSpan, Turn, Words
from cockpit.model.tree import TreeState, common_folder, is_code

_MOST_SAID = 60
_MOST_ANSWERS = 20
_MOST_SESSIONS = 30
_CANDIDATES = 5
_LISTED = 10
_ASKED = 300
_PROMPTS_TO_FORGET_STEPS = 8
"""Agents leave a to-do list behind without clearing it."""
_BOXES = {"completed": "[x]", "in_progress": "[~]", "pending": "[ ]"}
_FINAL = ("merged", "closed")
"""More work does not reopen a task that ended in one of these ways."""


class Storage(Protocol):
    def get(self, key: str) -> Task | None: ...
    def put(self, task: Task) -> None: ...
    def remove(self, key: str) -> None: ...
    def turns(self, session: str) -> list[Turn]: ...
    def put_turns(self, session: str, turns: list[Turn]) -> None: ...


class _InMemory:
    def __init__(self) -> None:
        self._tasks: dict[str, Task] = {}
        self._turns: dict[str, list[Turn]] = {}

    def get(self, key: str) -> Task | None:
        return self._tasks.get(key)

    def put(self, task: Task) -> None:
        self._tasks[task.key] = task

    def remove(self, key: str) -> None:
        self._tasks.pop(key, None)

    def turns(self, session: str) -> list[Turn]:
        return list(self._turns.get(session, ()))

    def put_turns(self, session: str, turns: list[Turn]) -> None:
        self._turns[session] = turns


class Tasks:
    """One worktree's tasks. `spans` lists them, and is changed in place."""

    def __init__(
        self, storage: Storage, spans: dict[str, TaskSpan], worktree: str | None = None
    ) -> None:
        self._storage = storage
        self.spans = spans
        self._worktree = worktree

    def get(self, key: str) -> Task | None:
        return self._storage.get(key)

    def put(self, task: Task) -> None:
        self._storage.put(task)
        self.spans.pop(task.key, None)
        self.spans[task.key] = TaskSpan(task.started, task.last_active, task.ended is None)

    def forget_old(self) -> None:
        """Of finished tasks, lists only the latest and those just read. Their files stay."""
        ended = [key for key, span in self.spans.items() if not span.open][:-_LISTED]
        for key in sorted(ended, key=lambda key: self.spans[key].last_active)[:-_LISTED]:
            del self.spans[key]

    def turns_of(self, key: str, *sessions: str) -> list[Turn]:
        """Oldest first. A fork may repeat its parent's."""
        task = self.get(key)
        names = dict.fromkeys((*(task.sessions if task else ()), *sessions))
        found = {t.id: t for name in names for t in self._storage.turns(name) if t.task == key}
        return sorted(found.values(), key=lambda turn: turn.time)

    def file(self, sessions: Mapping[str, SessionTurns], *, past: bool = False) -> None:
        """Sessions of the `past` open no task. They are read newest first."""
        waiting = [(name, one) for name, one in sessions.items() if one["turns"]]
        for name, record in sorted(waiting, key=lambda pair: pair[1]["turns"][0].time):
            if not record["filed"]:
                self._file_session(name, record, past)

    def _file_session(self, session: str, record: SessionTurns, past: bool) -> None:
        kept = self._storage.turns(session)
        turns = {turn.id: turn for turn in kept}
        touched = set()
        for new in record["turns"]:
            old = turns.get(new.id)
            if old is None or (new.last_active, new.events) > (old.last_active, old.events):
                touched.add(old.task if old else "")
                if old and (old.moved_from or old.id != kept[-1].id):
                    new = new._replace(task=old.task, moved_from=old.moved_from)
                turns[new.id] = new
        ordered = sorted(turns.values(), key=lambda turn: turn.time)
        del ordered[1:-MOST_TURNS]
        for span in record["rewinds"]:
            touched |= {turn.task for turn in ordered if rewound(turn, *span) != turn}
            ordered = [rewound(turn, *span) for turn in ordered]
        for index, turn in enumerate(ordered):
            if not turn.task:
                key = self._task_for(turn, ordered[:index], record["parent"])
                # What follows a moved turn goes back with it if the move is undone.
                follows = index and ordered[index - 1].task == key
                moved = ordered[index - 1].moved_from if follows else ()
                ordered[index] = turn._replace(task=key, moved_from=moved)
                touched |= {key, self._split_at_proposal(ordered, index)}
        if ordered == kept:
            return
        self._storage.put_turns(session, ordered)
        for key in sorted(touched - {""}):
            self._refresh(key, session, past=past)
        if past and not kept:
            self._link_forward(ordered[-1].task)

    def _split_at_proposal(self, turns: list[Turn], index: int) -> str:
        """Judges a request again by the edits that a later turn made for it. Returns a new key."""
        turn = turns[index]
        start = subjects.proposal_before(turn, turns[:index])
        if not start or not turns[start - 1].task == turns[start].task == turn.task:
            return ""
        acted_on = turns[start]._replace(edited=turn.edited, read=turn.read)
        if not subjects.changes_subject(acted_on, self._before(acted_on, turn.task, turns[:start])):
            return ""
        key = _key_from(acted_on)
        turns[start : index + 1] = [one._replace(task=key) for one in turns[start : index + 1]]
        return key

    def _before(self, turn: Turn, key: str, earlier: Sequence[Turn]) -> list[Turn]:
        """A task's turns up to this one. Its own session's, `earlier`, may not be saved yet."""
        others = [one for one in self.turns_of(key) if one.session != turn.session]
        turns = [one for one in (*others, *earlier) if one.task == key and one.time <= turn.time]
        return sorted(turns, key=lambda one: one.time)

    def _task_for(self, turn: Turn, earlier: Sequence[Turn], parent: str | None) -> str:
        if parent and not earlier:
            before = [one for one in self._storage.turns(parent) if one.time <= turn.time]
            return before[-1].task if before else f"work:{parent}"
        asks, current = subjects.is_task_request(turn), earlier[-1].task if earlier else None
        begun = parent or any(subjects.is_task_request(one) or one.edited for one in earlier)
        if current:
            task, turns = self.get(current), self._before(turn, current, earlier)
            over = task and task.ending in _FINAL and (task.ended or 0) <= turn.time
            if over:
                stays = not (asks or turn.edited)
            elif begun or not asks:
                stays = not subjects.changes_subject(turn, turns)
            else:
                # A greeting may have been filed under the last task. That does not tie the session.
                stays = not any(subjects.is_task_request(one) or one.edited for one in turns)
            if stays:
                return current
        candidates = self._candidates(turn)
        if not asks:
            candidates = candidates[:1]
        belongs = subjects.returns_to if asks else subjects.continues
        for key in candidates:
            left = key == current and begun
            if not left and (turns := self._before(turn, key, earlier)) and belongs(turn, turns):
                return key
        first = f"work:{turn.session}"
        taken = any(first in (one.task, *one.moved_from) for one in earlier)
        return _key_from(turn) if taken else first

    def _candidates(self, turn: Turn) -> list[str]:
        """Tasks that the turn might go back to: this branch's first, and then the latest."""
        recent = sorted(
            (span.last_active, key)
            for key, span in self.spans.items()
            if span.started < turn.time < span.last_active + STALE_AFTER
        )
        tasks = filter(None, (self.get(key) for _, key in recent[: -_CANDIDATES - 1 : -1]))
        usable = [task for task in tasks if task.ending not in _FINAL]
        usable.sort(key=lambda task: task.branch != turn.branch or task.ended is not None)
        return [task.key for task in usable]

    def _link_forward(self, key: str) -> None:
        """Merges an old task into the next one, if that began by continuing it."""
        span = self.spans.get(key)
        later = [(s.started, k) for k, s in self.spans.items() if span and s.started > span.started]
        if not (span and later) or min(later)[0] > span.last_active + STALE_AFTER:
            return
        successor = min(later)[1]
        turns, following = self.turns_of(key), self.turns_of(successor)
        if not (turns and following) or following[0].moved_from:
            return
        first = following[0]
        opens_session = self._storage.turns(first.session)[0].id == first.id
        if subjects.is_task_request(first):
            continued = subjects.returns_to(first, turns)
        else:
            idle = not first.edited and any(map(subjects.is_task_request, following[1:2]))
            continued = not idle and subjects.continues(first, turns)
        if opens_session and continued:
            self._move([turn._replace(task=successor) for turn in turns], key, successor)

    def join(self, key: str, into: str) -> None:
        self._move_for_person(self.turns_of(key), key, into)

    def split(self, key: str, time: float) -> str | None:
        """Makes a task of the turns from that time on, and returns its key."""
        turns = [turn for turn in self.turns_of(key) if _start(turn) >= time]
        if not turns:
            return None
        self._move_for_person(turns, key, new := _key_from(turns[0]))
        return new

    def move_back(self, key: str, origin: str, *, whole: bool) -> None:
        """Undoes a join, or with `whole` a split, whose later turns go back too."""
        turns = [
            turn._replace(task=origin, moved_from=turn.moved_from[:-1])
            for turn in self.turns_of(key)
            if whole or turn.moved_from[-1:] == (origin,)
        ]
        self._move(turns, key, origin)

    def _move_for_person(self, turns: Iterable[Turn], key: str, into: str) -> None:
        moved = [turn._replace(task=into, moved_from=(*turn.moved_from, key)) for turn in turns]
        self._move(moved, key, into)

    def _move(self, moved: Sequence[Turn], key: str, into: str) -> None:
        by_id = {turn.id: turn for turn in moved}
        sessions = list(dict.fromkeys(turn.session for turn in moved))
        for session in sessions:
            turns = [by_id.get(turn.id, turn) for turn in self._storage.turns(session)]
            self._storage.put_turns(session, turns)
        self._refresh(into, *sessions)
        self._refresh(key)

    def _refresh(self, key: str, *sessions: str, past: bool = False) -> None:
        old, turns = self.get(key), self.turns_of(key, *sessions)
        task = _task(key, turns)._replace(worktree=self._worktree) if turns else None
        if task is None or not task.title:
            self._storage.remove(key)
            self.spans.pop(key, None)
            return
        if old and (old.ending in _FINAL or task.last_active <= old.last_active):
            task = task._replace(ended=old.ended, ending=old.ending)
        elif past and (old is None or old.ended):
            task = task._replace(ended=task.last_active, ending=_ending(task))
        self.put(task)


def _key_from(turn: Turn) -> str:
    return f"work:{turn.session}:{digest(turn.id)}"


def _start(turn: Turn) -> float:
    return turn.prompt.time if turn.prompt else turn.time


def _ending(task: Task) -> Ending:
    return "committed" if task.edited and not (task.uncommitted or task.to_do) else "left"


def _task(key: str, turns: Sequence[Turn]) -> Task:
    edited: list[str] = []
    uncommitted: list[str] = []
    checks: tuple[CheckRun, ...] = ()
    steps: tuple[Step, ...] = ()
    prompts_since_steps = 0
    for turn in turns:
        undone = set(turn.undone).intersection(uncommitted)
        edited = [*(path for path in edited if path not in undone), *turn.edited]
        waiting = () if turn.commits else (path for path in uncommitted if path not in undone)
        uncommitted = [*waiting, *turn.uncommitted]
        checks = with_runs(with_edits(checks, turn.edited), turn.checks)
        prompts_since_steps += 1
        if turn.steps is not None:
            steps, prompts_since_steps = turn.steps, 0
    opening = next((turn for turn in turns if subjects.is_task_request(turn)), None)
    opening = opening or next((turn for turn in turns if turn.prompt), turns[0])
    request = opening.prompt
    said = _later_messages(turns, opening)
    newest = sorted(turns, key=lambda turn: turn.last_active)[::-1]
    spoke = next((turn for turn in newest if turn.last_word or turn.next), newest[0])
    quote = one_line(request.text, 160) if request else None
    return Task(
        key=key,
        title=subjects.title_of(turns),
        request=request,
        said=tuple(said[-_MOST_SAID:]),
        dropped=len(said[:-_MOST_SAID]),
        answers=tuple(one for turn in turns for one in turn.answers)[-_MOST_ANSWERS:],
        steps=steps if prompts_since_steps <= _PROMPTS_TO_FORGET_STEPS else (),
        plan=next((turn.plan for turn in newest if turn.plan), None),
        last_word=spoke.last_word,
        next=spoke.next,
        account=next((turn.account for turn in newest if turn.account), ()),
        edited=latest(edited, MOST_FILES),
        uncommitted=latest(uncommitted, MOST_FILES),
        read=latest([p for turn in turns for p in turn.read if p not in edited], MOST_READ),
        commits=tuple(commit for turn in turns for commit in turn.commits)[-MOST_COMMITS:],
        pull_request=next((turn.pull_request for turn in newest if turn.pull_request), None),
        checks=checks,
        sessions=latest([turn.session for turn in newest[::-1]], _MOST_SESSIONS),
        agent=newest[0].agent,
        branch=next((turn.branch for turn in newest if turn.branch), None),
        started=turns[0].time,
        last_active=newest[0].last_active,
        cited=Evidence(
            opening.session, iso(opening.time), None, quote, opening.agent, opening.line
        ),
    )


def _later_messages(turns: Sequence[Turn], opening: Turn) -> list[Words]:
    every = (words for turn in turns for words in (turn.prompt, *turn.said) if words)
    said = [words for words in every if words is not opening.prompt and words.time >= opening.time]
    # A prompt that was interrupted is often sent again.
    pairs = zip([opening.prompt, *said], said, strict=False)
    return [words for before, words in pairs if not before or words.text != before.text]


class Work(Tracker):
    """Ends tasks, and gives the rest as work items."""

    def __init__(self, turns: Turns, changes: Changes) -> None:
        self._turns = turns
        self._changes = changes
        self.tasks: Tasks | None = None
        """The kept tasks. Without them, only the turns in this ledger count."""
        self.merged: Mapping[str, float] = {}
        """When each merged branch had its last commit."""
        self.renamed: Mapping[str, str] = {}

    def findings(self, known_items: KnownItems) -> list[Item]:
        tasks = self.tasks
        if tasks is None:
            tasks = Tasks(_InMemory(), {})
            tasks.file(self._turns.sessions)
        newest = max((span.last_active for span in tasks.spans.values()), default=0.0)
        items = []
        keys = [key for key, span in tasks.spans.items() if span.open]
        keys += [key for key, one in known_items.by_key.items() if one.kind == "work" and one.live]
        for key in dict.fromkeys(keys):
            if task := tasks.get(key):
                task = self._updated(task, known_items.by_key.get(key), newest, known_items)
                tasks.put(task)
                items.append(_item(task))
        return items

    def _updated(
        self, task: Task, stored: Item | None, newest: float, known_items: KnownItems
    ) -> Task:
        tree, now = self._changes.tree, known_items.now
        task = task._replace(branch=self.renamed.get(task.branch or "", task.branch))
        looked = tree is not None and tree.time >= task.last_active
        if tree and looked:
            task = task._replace(uncommitted=_uncommitted(task, tree, task.last_active >= newest))
            if task.uncommitted and task.last_active >= newest:  # they go with the checkout
                task = task._replace(branch=tree.branch or task.branch)
        # An item that cockpit closed for its age opens again when work goes on.
        if stored and not stored.live:
            closed = epoch(stored.closed) or now
            if closed + 1 >= min(task.last_active, now):
                return task._replace(ended=max(closed, task.last_active), ending="closed")
        reopened = (epoch(stored.reopened) if stored else None) or 0.0
        committed = self.merged.get(task.branch or "", 0.0)
        # Git's times are in whole seconds.
        if committed + 1 >= task.started and not reopened and not task.uncommitted:
            return task._replace(ended=max(now, task.last_active), ending="merged")
        untested = self._changes.untested()
        shipped = looked and not (task.uncommitted or any(p in untested for p in task.edited))
        lifetime: float = STALE_AFTER
        if not task.to_do and (shipped or not task.edited):
            lifetime = HOUR if task.last_active < newest else 3 * DAY
        since = max(task.last_active, reopened)
        if known_items.has_outlived(task.key, since, lifetime):
            return task._replace(ended=since + lifetime, ending=_ending(task))
        return task._replace(ended=None, ending=None)


def _uncommitted(task: Task, tree: TreeState, is_newest: bool) -> tuple[str, ...]:
    """Git also shows commits made by hand. It is asked only about code, and the rest follows."""
    suspects = task.edited if is_newest else task.uncommitted
    dirty = tree.dirty.intersection(suspects)
    if not dirty and any(map(is_code, task.edited)):
        return ()
    return tuple(p for p in task.edited if p in dirty or (p in task.uncommitted and not is_code(p)))


def _item(task: Task) -> Item:
    files = sorted(task.edited)
    following = next(iter(task.to_do), task.next)
    asked = "\n".join(task.request.text.split("\n")[:12]) if task.request else ""
    if task.request and (len(asked) > _ASKED or asked != task.request.text):
        asked = asked[: _ASKED - 1].rstrip() + "…"
    plan = [task.plan.title, *task.plan.gist.split("\n")[:5]] if task.plan else []
    parts = [
        f"Asked: {asked}" if asked not in ("", task.title) else "",
        "\n".join(f"- {_BOXES.get(status, '[ ]')} {text}" for text, status in task.steps),
        "\n> ".join(["Plan:", *(one_line(line, 100) for line in plan if line)]) if plan else "",
    ]
    item = finding("work", task.key, task.title)._replace(
        body="\n\n".join(filter(None, parts)),
        files=tuple(files),
        area=common_folder(files),
        next=following,
        tags=(CLAIMED_NEXT,) * bool(following) + (RESUMED,) * (len(task.sessions) > 1),
        branch=task.branch,
        session=task.sessions[-1],
        evidence=(task.cited,) if task.cited else (),
    )
    return dated(item, task.started, task.last_active, task.ended or None)
