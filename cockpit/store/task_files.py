"""Tasks, open and finished, a JSON file each. They outlive the cache and the agents' logs."""

import contextlib
import os

from cockpit.base.files import stamp_of
from cockpit.base.text import digest
from cockpit.model.tasks import Task
from cockpit.store.paths import StorePaths
from cockpit.store.state import StateFile


class TaskFiles:
    """One folder for the whole clone. Change it holding the store's lock."""

    def __init__(self, paths: StorePaths, *, writable: bool) -> None:
        self._folder = paths.in_local("tasks")
        self._writable = writable
        self._unwritten: dict[str, Task] = {}
        """Where the folder cannot be written, as in a sandbox, tasks last for this process."""

    def get(self, key: str) -> Task | None:
        return self.read(_name(key))

    def stamps(self) -> dict[str, str]:
        """By file name, a string that changes whenever the task does. Reads no file."""
        found = {}
        with contextlib.suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                if entry.name.endswith(".json"):
                    found[entry.name] = stamp_of(entry.stat(follow_symlinks=False))
        return found | {name: digest(task) for name, task in self._unwritten.items()}

    def read(self, name: str) -> Task | None:
        """None for a file that is missing or damaged."""
        task = self._unwritten.get(name) or self._file(name).load()
        return task if task and isinstance(task.key, str) else None

    def all(self) -> list[Task]:
        """Newest first. Reads every file."""
        tasks = filter(None, map(self.read, self.stamps()))
        return sorted(tasks, key=lambda task: (task.last_active, task.key), reverse=True)

    def put(self, task: Task) -> None:
        if self.get(task.key) == task:
            return
        if self._writable:
            file = self._file(_name(task.key))
            file.value = task
            file.save(durable=False)
        else:
            self._unwritten[_name(task.key)] = task

    def remove(self, key: str) -> None:
        self._unwritten.pop(_name(key), None)
        if self._writable:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(os.path.join(self._folder, _name(key)))

    def _file(self, name: str) -> StateFile[Task | None]:
        return StateFile[Task | None](os.path.join(self._folder, name), lambda: None)


def _name(key: str) -> str:
    return f"{digest(key)}.json"
