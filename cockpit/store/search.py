"""Full-text search over items and past tasks, and how well each matches a prompt."""

import re
import sqlite3
import zlib
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from math import log, sqrt
from typing import TYPE_CHECKING

from cockpit.base.text import cjk_pairs, inert, lazy_pattern, spaced_cjk
from cockpit.store.index import transaction

if TYPE_CHECKING:  # a hook that skips its full pass loads this module, and no item or task
    from cockpit.model.items import Item
    from cockpit.model.tasks import Task
    from cockpit.store.task_files import TaskFiles

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS search_rows (row INTEGER PRIMARY KEY, id TEXT, digest INTEGER)",
    "CREATE VIRTUAL TABLE IF NOT EXISTS search_text"
    " USING fts5(title, files, details, tokenize = 'porter unicode61')",
)
_MATCHES = "SELECT rowid, -bm25(search_text, 3, 2, 1) FROM search_text WHERE search_text MATCH ?"

_CAMEL_CASE = lazy_pattern(r"\b[A-Za-z]*?[a-z][A-Z]\w*+")
_HUMP = lazy_pattern(r"(?<=[a-z])(?=[A-Z])")
_WORD = lazy_pattern(r"[^\W_]{2,}")

_TASK_CHARACTERS = 2000
_TASK_TERMS = 48
_NO_SUBJECT = """a about add after again ahead all also an and any are as at be because been before
    but by can change code continue could did do does done fix for from get go has have how if in
    into is it its just let like make me more my need new no not now of ok okay on only or our out
    please should so some than thanks that the their them then there these they this to too try up
    us use want was we were what when where which why will with work would yes you your"""
_FILLER = frozenset(_NO_SUBJECT.split())
_UNSEEN_ITEMS = 20
"""Added to the store's size, so that in a store of five a word can still count as rare."""


class SearchIndex:
    """Its tables follow the items that it is given."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def search(self, items: Sequence["Item"], text: str) -> list["Item"]:
        """Items that hold every word, best first, after any whose id starts with `text`."""
        terms = inert(text).casefold().split()
        if not terms:
            return []
        ids = self._sync(items)
        scores = dict.fromkeys(ids.values(), 0.0)
        for term in terms:
            if any(map(str.isalnum, term)):
                query = _query_for(term)
                hits = {ids.get(row): score for row, score in self._db.execute(_MATCHES, (query,))}
                scores = {key: score + hits[key] for key, score in scores.items() if key in hits}
        # The index drops punctuation, which is all that tells `c++` from `c`.
        literal = [_literal(term) for term in terms if not term.isalnum()]
        found = [
            item
            for item in items
            if item.id in scores
            and all(term.search("\n".join(_columns(item)).casefold()) for term in literal)
        ]
        found.sort(key=lambda item: (-scores[item.id], not item.live, item.id))
        named = _named_by(items, terms[0]) if len(terms) == 1 else {}
        return [*named.values(), *(item for item in found if item.id not in named)]

    def relevance(self, items: Sequence["Item"] | None, task: str) -> dict[str, float]:
        """From 0 to 1, by id. About two rare words of a short task, in a title, make a half.

        With None it goes by the items that it was last given.
        """
        terms = list(dict.fromkeys(_task_terms(task)))[:_TASK_TERMS]
        if not terms:
            return {}
        if items is None:
            ids = dict(self._db.execute("SELECT row, id FROM search_rows"))
        else:
            ids = self._sync(items)
        evidence: dict[int, float] = {}
        for term in terms:
            hits = self._db.execute(_MATCHES, (_phrase(term),)).fetchall()
            # FTS5's own rarity is zero for a word in half of the rows: put ours in its place.
            weight = _rarity(len(hits), len(ids)) / _fts5_rarity(len(hits), len(ids))
            for row, score in hits:
                evidence[row] = evidence.get(row, 0.0) + score * weight
        # A long task, such as a pasted log, shares many words with any item by chance.
        enough = 0.9 + 0.35 * sqrt(len(terms)) + 0.1 * len(terms)
        scores = {
            ids[row]: round(amount / (amount + enough), 4)
            for row, amount in evidence.items()
            if row in ids
        }
        mentioned = set(re.findall(r"\w+-[\w-]+", task[:_TASK_CHARACTERS]))
        return scores | dict.fromkeys(mentioned.intersection(ids.values()), 1.0)

    def _sync(self, items: Sequence["Item"]) -> dict[int, str]:
        """Brings the tables up to date, and gives each row's item id."""
        wanted = {(item.id, _digest(item)): item for item in items}
        try:
            rows = self._rows() if _has_table(self._db, "search_rows") else None
            if rows is None or rows.keys() != wanted.keys():
                rows = self._rewrite(wanted)
        except sqlite3.OperationalError:
            self._db = _in_memory()
            rows = self._rewrite(wanted)
        return {row: item_id for (item_id, _), row in rows.items()}

    def _rows(self) -> dict[tuple[str, int], int]:
        rows = self._db.execute("SELECT row, id, digest FROM search_rows")
        return {(item_id, digest): row for row, item_id, digest in rows}

    def _rewrite(self, wanted: dict[tuple[str, int], "Item"]) -> dict[tuple[str, int], int]:
        db = self._db
        with transaction(db):
            for statement in _SCHEMA:
                db.execute(statement)
            rows = self._rows()
            gone = [(row,) for key, row in rows.items() if key not in wanted]
            db.executemany("DELETE FROM search_rows WHERE row = ?", gone)
            db.executemany("DELETE FROM search_text WHERE rowid = ?", gone)
            new = list(enumerate(wanted.keys() - rows.keys(), max(rows.values(), default=0) + 1))
            db.executemany("INSERT INTO search_rows VALUES (?, ?, ?)", ((n, *k) for n, k in new))
            db.executemany(
                "INSERT INTO search_text (rowid, title, files, details) VALUES (?, ?, ?, ?)",
                ((row, *map(_indexable, _columns(wanted[key]))) for row, key in new),
            )
            return self._rows()


def _in_memory() -> sqlite3.Connection:
    """In place of a locked or read-only index, which so costs time but not the answer."""
    return sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)


def _has_table(db: sqlite3.Connection, name: str) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)).fetchall())


def _query_for(term: str) -> str:
    """A typed word also finds those that start with it."""
    return _phrase(term) + ("*" if term.isalpha() and len(term) > 2 else "")


def _columns(item: "Item") -> tuple[str, str, str]:
    details = (
        *(item.body, item.next, item.error, item.workaround, item.command, item.check),
        *(item.area, item.link),
        *(item.rejected + item.done_when + item.deny_commands + item.tags),
    )
    return item.title, " ".join(item.files + item.deny_files), "\n".join(filter(None, details))


def _digest(item: "Item") -> int:
    return zlib.crc32("\0".join(_columns(item)).encode(errors="replace"))


def _indexable(text: str) -> str:
    """`parseRefund` is also found by its parts, and CJK by any run of its characters."""
    text = inert(text)
    parts = (_HUMP.sub(" ", word) for word in _CAMEL_CASE.findall(text))
    return spaced_cjk(" ".join((text, *parts)))


def _phrase(term: str) -> str:
    return '"' + spaced_cjk(term).replace('"', " ") + '"'


def _literal(term: str) -> re.Pattern[str]:
    starts_a_word = term[0].isascii() and term[0].isalnum()
    return re.compile("(?<![a-z0-9])" * starts_a_word + re.escape(term))


def _task_terms(task: str) -> Iterator[str]:
    text = inert(task[:_TASK_CHARACTERS])
    for word in _WORD.findall(_indexable(text).casefold()):
        if word not in _FILLER:
            yield word
    yield from cjk_pairs(text)


def _named_by(items: Sequence["Item"], term: str) -> dict[str, "Item"]:
    named = (item for item in items if item.id.casefold().startswith(term))
    return {
        item.id: item
        for item in sorted(named, key=lambda item: item.id)
        if "-" in term or len(term) == len(item.id)
    }


def _rarity(hits: int, total: int) -> float:
    """Near 1 for a word that one item has, and near 0 for one that many have, at any size."""
    total += _UNSEEN_ITEMS
    return max(0.0, log((total + 1) / (hits + 0.5)) / log(total + 1))


def _fts5_rarity(hits: int, total: int) -> float:
    value = log(max(total - hits + 0.5, 0.5) / (hits + 0.5))
    return value if value > 0 else 1e-6


# What was said in tasks, and which finished one a prompt calls for.

_TASK_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS task_rows"
    " (row INTEGER PRIMARY KEY, name TEXT, stamp TEXT, key TEXT, finished INTEGER)",
    "CREATE VIRTUAL TABLE IF NOT EXISTS task_text"
    " USING fts5(subject, words, made, tokenize = 'porter unicode61')",
)
_TASK_MATCHES = "SELECT rowid FROM task_text WHERE task_text MATCH ?"
_SUBJECT_CHARACTERS = 300
# Steps of any task, which say nothing of which one is meant.
_ROUTINE = """branch check comment comments commit create earlier error errors fail failing
    fails file files help issue issues last look main merge open plan pr push rebase remember
    remind review run see test tests think time update were which write"""
_ROUTINE_WORDS = frozenset(_ROUTINE.split())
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
            self._db = _in_memory()
            self._update(tasks)

    def has_finished(self) -> bool:
        query = "SELECT 1 FROM task_rows WHERE finished LIMIT 1"
        return _has_table(self._db, "task_rows") and bool(self._db.execute(query).fetchall())

    def search(self, text: str) -> list[str]:
        """The keys of the tasks that hold every word, best first."""
        terms = [_query_for(term) for term in inert(text).split() if any(map(str.isalnum, term))]
        if not (terms and _has_table(self._db, "task_rows")):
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
        terms = [term for term in dict.fromkeys(_task_terms(prompt)) if term not in _ROUTINE_WORDS]
        if not (2 <= len(terms) <= _MOST_TERMS and _has_table(self._db, "task_rows")):
            return None
        tasks = {
            row: (key, finished)
            for row, key, finished in self._db.execute("SELECT row, key, finished FROM task_rows")
        }
        shares, whole = dict.fromkeys(tasks, 0.0), 0.0
        rare: dict[int, list[str]] = {row: [] for row in tasks}
        for term in terms:
            anywhere = self._db.execute(_TASK_MATCHES, (_phrase(term),)).fetchall()
            named = self._db.execute(_TASK_MATCHES, (f"subject: {_phrase(term)}",)).fetchall()
            weight = _rarity(max(len(anywhere), 1), len(tasks))
            whole += weight
            for (row,) in (*anywhere, *named):
                shares[row] += weight / 2
            for (row,) in named:
                rare[row] += [_phrase(term)] * (weight >= _RARE)
        # An open task that fits as well is the one that is meant.
        best = max(tasks, key=lambda row: (shares[row], not tasks[row][1], row), default=None)
        if best is None or len(rare[best]) < 2:
            return None
        made = (
            self._db.execute(_TASK_MATCHES, (f"made: {term}",)).fetchall() for term in rare[best]
        )
        if sum((best,) in rows for rows in made) < 2:
            return None
        key, finished = tasks[best]
        pairs = " OR ".join(f"NEAR({one} {other}, 0)" for one, other in pairwise(rare[best]))
        together = (best,) in self._db.execute(_TASK_MATCHES, (f"subject: ({pairs})",)).fetchall()
        enough = whole * (_MUCH if together else _NEARLY_ALL) - 1e-9
        return key if finished and key not in told and shares[best] >= enough else None

    def _update(self, tasks: "TaskFiles") -> None:
        db, stamps = self._db, tasks.stamps()
        if self._stamps() == stamps:
            return
        with transaction(db):
            for statement in _TASK_SCHEMA:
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
                        (row.lastrowid, *map(_indexable, _task_columns(task))),
                    )

    def _stamps(self) -> dict[str, str]:
        if not _has_table(self._db, "task_rows"):
            return {}
        return dict(self._db.execute("SELECT name, stamp FROM task_rows"))


def _task_columns(task: "Task") -> tuple[str, str, str]:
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
    names = _HUMP.sub(" ", " ".join(task.edited))
    made = [*task.edited, names, *(commit.subject for commit in task.commits)]
    made += [task.plan.title] if task.plan else []
    subject = f"{task.title}\n{request[:_SUBJECT_CHARACTERS]}"
    return subject, "\n".join(filter(None, words)), "\n".join(made)
