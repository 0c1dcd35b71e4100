"""A JSON file for each task, and one for each session's turns. They outlive the cache and logs."""

import contextlib
import os

from cockpit.base.files import stamp_of
from cockpit.base.text import digest
from cockpit.model.tasks import Task, Turn
from cockpit.store.paths import StorePaths
from cockpit.store.state import StateFile

_MOST_IN_MEMORY = 400


class TaskFiles:
    """For the whole clone. Change them holding the store's lock."""

    def __init__(self, paths: StorePaths, *, writable: bool) -> None:
        self._folder = paths.in_local("tasks")
        self._turns_folder = paths.in_local("turns")
        self._writable = writable
        self._provisional = False
        self._tasks: dict[str, StateFile[Task | None]] = {}
        self._turns: dict[str, StateFile[list[Turn]]] = {}

    def set_provisional(self, provisional: bool) -> None:
        """While it is set, changes last only in this process, until the next call."""
        crowded = len(self._tasks) + len(self._turns) > _MOST_IN_MEMORY
        if provisional or self._provisional or (crowded and self._writable):
            self._provisional, self._tasks, self._turns = provisional, {}, {}

    def get(self, key: str) -> Task | None:
        return self.read(_name(key))

    def stamps(self) -> dict[str, str]:
        """By file name, a string that changes whenever the task does. Reads no file."""
        found = {}
        with contextlib.suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                if entry.name.endswith(".json"):
                    found[entry.name] = stamp_of(entry.stat(follow_symlinks=False))
        return found

    def read(self, name: str) -> Task | None:
        """None for a file that is missing or damaged."""
        task = self._task_file(name).load()
        return task if task and isinstance(task.key, str) else None

    def all(self) -> list[Task]:
        """Newest first. Reads every file."""
        tasks = filter(None, map(self.read, {*self.stamps(), *self._tasks}))
        return sorted(tasks, key=lambda task: (task.last_active, task.key), reverse=True)

    def put(self, task: Task) -> None:
        file = self._task_file(_name(task.key))
        if file.load() != task:
            file.value = task
            file.save(durable=False)

    def remove(self, key: str) -> None:
        if self._saves:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(os.path.join(self._folder, _name(key)))
        file = self._task_file(_name(key))
        file.reload()
        file.value = None

    def turns(self, session: str) -> list[Turn]:
        return list(self._turns_file(session).load())

    def put_turns(self, session: str, turns: list[Turn]) -> None:
        file = self._turns_file(session)
        if file.load() != turns:
            file.value = turns
            file.save(durable=False)

    @property
    def _saves(self) -> bool:
        return self._writable and not self._provisional

    def _task_file(self, name: str) -> StateFile[Task | None]:
        if name not in self._tasks:
            path = os.path.join(self._folder, name)
            self._tasks[name] = StateFile[Task | None](path, lambda: None, writable=self._saves)
        return self._tasks[name]

    def _turns_file(self, session: str) -> StateFile[list[Turn]]:
        if session not in self._turns:
            path = os.path.join(self._turns_folder, _name(session))
            self._turns[session] = StateFile[list[Turn]](path, list, writable=self._saves)
        return self._turns[session]


def _name(key: str) -> str:
    return f"{digest(key)}{digest(key[::-1])}.json"
