"""Full-text search over what was said in tasks, and which finished one a prompt calls for."""

import sqlite3
from collections.abc import Collection
from itertools import pairwise
from typing import TYPE_CHECKING

from cockpit.base.text import inert, lazy_pattern
from cockpit.store.index import transaction
from cockpit.store.search import has_table, indexable, phrase, query_for, rarity, task_terms

if TYPE_CHECKING:  # a hook that skips its full pass loads this module, and no task
    from cockpit.model.tasks import Task
    from cockpit.store.task_files import TaskFiles

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS task_rows"
    " (row INTEGER PRIMARY KEY, name TEXT, stamp TEXT, key TEXT, finished INTEGER)",
    "CREATE VIRTUAL TABLE IF NOT EXISTS task_text"
    " USING fts5(subject, words, made, tokenize = 'porter unicode61')",
)
_ROWS = "SELECT rowid FROM task_text WHERE task_text MATCH ?"
_SUBJECT_CHARACTERS = 300
# Steps of any task, which say nothing of which one is meant.
_ROUTINE = """branch check comment comments commit create earlier error errors fail failing
    fails file files help issue issues last look main merge open plan pr push rebase remember
    remind review run see test tests think time update were which write"""
_ROUTINE_WORDS = frozenset(_ROUTINE.split())
_CAPITAL = lazy_pattern(r"(?<=[a-z])(?=[A-Z])")
_MOST_TERMS = 24
_RARE = 0.55
_MUCH, _NEARLY_ALL = 0.5, 0.8


class TaskSearch:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def update(self, tasks: "TaskFiles") -> None:
        """Reads only the files that have changed."""
        try:
            self._update(tasks)
        except sqlite3.OperationalError:
            # A locked or read-only index costs time, but not the answer.
            self._db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            self._update(tasks)

    def has_finished(self) -> bool:
        query = "SELECT 1 FROM task_rows WHERE finished LIMIT 1"
        return has_table(self._db, "task_rows") and bool(self._db.execute(query).fetchall())

    def search(self, text: str) -> list[str]:
        """The keys of the tasks that hold every word, best first."""
        terms = [query_for(term) for term in inert(text).split() if any(map(str.isalnum, term))]
        if not (terms and has_table(self._db, "task_rows")):
            return []
        query = (
            "SELECT key FROM task_text JOIN task_rows ON row = task_text.rowid"
            " WHERE task_text MATCH ? ORDER BY bm25(task_text, 3, 1), key"
        )
        return [key for (key,) in self._db.execute(query, (" ".join(terms),))]

    def called_for(self, prompt: str, told: Collection[str]) -> str | None:
        """The key of the finished task that the prompt is clearly about, unless it is `told`.

        Its title or request must have two of the prompt's rare words. Side by side, they need half
        of the prompt to match, and apart nearly all of it. Two must also name what the task made:
        an errand such as "review the changes" is worded alike each time, but is in no commit.
        """
        if prompt.startswith("/"):
            return None
        terms = [term for term in dict.fromkeys(task_terms(prompt)) if term not in _ROUTINE_WORDS]
        if not (2 <= len(terms) <= _MOST_TERMS and has_table(self._db, "task_rows")):
            return None
        tasks = {
            row: (key, finished)
            for row, key, finished in self._db.execute("SELECT row, key, finished FROM task_rows")
        }
        shares, whole = dict.fromkeys(tasks, 0.0), 0.0
        rare: dict[int, list[str]] = {row: [] for row in tasks}
        for term in terms:
            anywhere = self._db.execute(_ROWS, (phrase(term),)).fetchall()
            named = self._db.execute(_ROWS, (f"subject: {phrase(term)}",)).fetchall()
            weight = rarity(max(len(anywhere), 1), len(tasks))
            whole += weight
            for (row,) in (*anywhere, *named):
                shares[row] += weight / 2
            for (row,) in named:
                rare[row] += [phrase(term)] * (weight >= _RARE)
        # An open task that fits as well is the one that is meant.
        best = max(tasks, key=lambda row: (shares[row], not tasks[row][1], row), default=None)
        if best is None or len(rare[best]) < 2:
            return None
        made = (self._db.execute(_ROWS, (f"made: {term}",)).fetchall() for term in rare[best])
        if sum((best,) in rows for rows in made) < 2:
            return None
        key, finished = tasks[best]
        pairs = " OR ".join(f"NEAR({one} {other}, 0)" for one, other in pairwise(rare[best]))
        together = (best,) in self._db.execute(_ROWS, (f"subject: ({pairs})",)).fetchall()
        enough = whole * (_MUCH if together else _NEARLY_ALL) - 1e-9
        return key if finished and key not in told and shares[best] >= enough else None

    def _update(self, tasks: "TaskFiles") -> None:
        db, stamps = self._db, tasks.stamps()
        if self._stamps() == stamps:
            return
        with transaction(db):
            for statement in _SCHEMA:
                db.execute(statement)
            known = self._stamps()
            for name, _ in known.items() - stamps.items():
                rows = "SELECT row FROM task_rows WHERE name = ?"
                db.execute(f"DELETE FROM task_text WHERE rowid IN ({rows})", (name,))
                db.execute("DELETE FROM task_rows WHERE name = ?", (name,))
            for name, stamp in sorted(stamps.items() - known.items()):
                if task := tasks.read(name):
                    facts = name, stamp, task.key, task.ended is not None
                    row = db.execute("INSERT INTO task_rows VALUES (NULL, ?, ?, ?, ?)", facts)
                    db.execute(
                        "INSERT INTO task_text (rowid, subject, words, made) VALUES (?, ?, ?, ?)",
                        (row.lastrowid, *map(indexable, _columns(task))),
                    )

    def _stamps(self) -> dict[str, str]:
        if not has_table(self._db, "task_rows"):
            return {}
        return dict(self._db.execute("SELECT name, stamp FROM task_rows"))


def _columns(task: "Task") -> tuple[str, str, str]:
    request = task.request.text if task.request else ""
    words = (
        request,
        *(f"{one.question or ''} {one.text}" for one in (*task.said, *task.answers)),
        *(step.text for step in task.steps),
        task.plan and task.plan.gist,
        task.last_word and task.last_word.text,
        *(line for _, line in task.account),
        *(task.pull_request, task.branch),
    )
    names = _CAPITAL.sub(" ", " ".join(task.edited))
    made = [*task.edited, names, *(commit.subject for commit in task.commits)]
    made += [task.plan.title] if task.plan else []
    subject = f"{task.title}\n{request[:_SUBJECT_CHARACTERS]}"
    return subject, "\n".join(filter(None, words)), "\n".join(made)
