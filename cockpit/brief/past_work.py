"""Finds tasks by what was said in them, and says how the finished ones ended."""

from collections.abc import Collection, Iterable, Iterator

from cockpit.base.clock import iso
from cockpit.base.text import one_line
from cockpit.model.items import Item
from cockpit.model.tasks import Task, Words
from cockpit.store.search import SearchIndex, TaskSearch
from cockpit.store.store import Store
from cockpit.store.task_files import TaskFiles

_TITLE = "From cockpit, a record of finished work that bears on this prompt:"
_MOST_BYTES = 900
_MOST_WORDS = 30
_ENDINGS = {
    "merged": "merged",
    "committed": "committed",
    "closed": "closed by a person",
    "left": "left unfinished",
}


class PastWork:
    def __init__(self, store: Store, tasks: TaskFiles) -> None:
        self._store = store
        self._tasks = tasks

    def search(self, text: str) -> list[Item]:
        """The items that hold every word, then the tasks in which they were said."""
        found = SearchIndex(self._store.index.db).search(self._store.items, text)
        tasks = filter(None, map(self._tasks.get, self._index().search(text)))
        return list({item.id: item for item in (*found, *self._items_for(tasks))}.values())

    def find(self, item_id: str) -> Item | None:
        """By the id that a search gave."""
        return next((one for one in self._items_for(self._tasks.all()) if one.id == item_id), None)

    def endings(self, items: Iterable[Item]) -> dict[str, str]:
        """By id, for those that are finished tasks."""
        work = ((one, self._tasks.get(one.key)) for one in items if one.kind == "work" and one.key)
        return {
            item.id: _ending(task) if task.ended is not None else "closed"
            for item, task in work
            if task and not item.live
        }

    def recent_words(self) -> list[Words]:
        """The user's latest messages and dialog answers, newest first."""
        tasks = self._tasks.all()[:_MOST_WORDS]
        said = {one for task in tasks for one in (task.request, *task.said, *task.answers) if one}
        return sorted(said, key=lambda one: (-one.time, one.text))[:_MOST_WORDS]

    def top_up(self, prompt: str, session: str, told: Collection[str]) -> tuple[str, str] | None:
        """The key of a finished task that the prompt calls for, and what to say of it."""
        key = self._index().called_for(prompt, told)
        if not (task := self._tasks.get(key) if key else None):
            return None
        (item,) = self._items_for([task])
        # A session needs no reminder of what it has done itself.
        if session in task.sessions or item.live or item.brief == "drop":
            return None
        from cockpit.brief.render import inline  # few prompts get this far

        lines = [_TITLE, f"- {inline(item.title, 120)}: {inline(_ending(task))} [{item.id}]"]
        more = f"  - more: `cockpit show {item.id}`"
        for label, text in _details(task):
            line = f"  - {label}: {inline(text, 240)}"
            if len("\n".join((*lines, line, more)).encode()) <= _MOST_BYTES:
                lines.append(line)
        return task.key, "\n".join((*lines, more))

    def _index(self) -> TaskSearch:
        index = TaskSearch(self._store.index.db)
        index.update(self._tasks)
        return index

    def _items_for(self, tasks: Iterable[Task]) -> Iterator[Item]:
        work = {item.key: item for item in self._store.items if item.kind == "work"}
        return (work.get(task.key) or _unstored_item(task) for task in tasks)


def _ending(task: Task) -> str:
    """Such as `merged on 2026-03-01, in pull request URL`."""
    how = f"{_ENDINGS.get(task.ending or '', 'ended')} on {iso(task.ended or 0)[:10]}"
    if task.pull_request:
        return f"{how}, pull request {task.pull_request}"
    return f'{how}, last commit "{one_line(task.commits[-1].subject, 80)}"' if task.commits else how


def _details(task: Task) -> Iterator[tuple[str, str]]:
    """The most useful first."""
    if task.request:
        yield "asked", f'"{one_line(task.request.text, 200)}"'
    if task.last_word:
        yield "agent's last word (claimed)", f'"{one_line(task.last_word.text, 230)}"'
    if task.edited:
        yield "edited", ", ".join(task.edited[-6:])
    for section, line in task.account:
        yield f"{section.lower()} (claimed)", line


def _unstored_item(task: Task) -> Item:
    """For a task that has no item here: it ended before cockpit looked, or its item has expired."""
    from cockpit.evidence.tracker import finding  # not needed on a hook's usual path

    return finding("work", task.key, task.title)._replace(
        status="open" if task.ended is None else "closed",
        body="\n\n".join(f"{label.capitalize()}: {text}" for label, text in _details(task)),
        created=iso(task.started),
        closed=None if task.ended is None else iso(task.ended),
        seen=iso(task.last_active, precise=True),
        branch=task.branch,
        files=task.edited,
        link=task.pull_request,
        session=task.sessions[-1] if task.sessions else None,
        worktree=task.worktree,
        local=True,
    )
