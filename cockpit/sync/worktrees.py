"""Work counts in the worktree where it was done, wherever in the clone its session started.

A session that started in another worktree is a visitor here once its log names this one. Only its
edits and commands in this worktree are taken from it.
"""

import os
import re
from collections.abc import Iterable, Iterator

from cockpit.agents.adapter import Log
from cockpit.base.clock import DAY
from cockpit.model.events import CommandRan, Event, FileEdited
from cockpit.repo.checkout import Checkout, other_worktrees

_RECENT = 14 * DAY
_PIECE = 1024 * 1024
_OVERLAP = 1024
_NAMED = -1

Searched = dict[str, int]
"""By log: how far it has been searched for this worktree's name, or -1 once that was found."""


class Worktrees:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._root = root = checkout.root
        self.others = other_worktrees(checkout) if checkout.git_folder else []
        self._inner = [other for other in self.others if other.startswith(root + os.sep)]

    def visitors(self, logs: Iterable[Log], searched: Searched) -> dict[str, list[Log]]:
        """Of other worktrees' logs, by session. Brings `searched` up to date."""
        by_session: dict[str, list[Log]] = {}
        for log in logs:
            by_session.setdefault(log.session, []).append(log)
        every = [log for own in by_session.values() for log in own]
        since = max((log.modified for log in every), default=0.0) - _RECENT
        before = dict(searched)
        searched.clear()
        for log in every:
            at = before.get(log.id, 0)
            if at == _NAMED or log.modified > since:
                done = at in (_NAMED, log.size)
                searched[log.id] = at if done else self._search(log, at if at < log.size else 0)
        return {
            session: own
            for session, own in by_session.items()
            if any(searched.get(log.id) == _NAMED for log in own)
        }

    def _search(self, log: Log, start: int) -> int:
        """Looking for a name costs far less than reading the events."""
        if not log.path.endswith(".jsonl"):  # a database, or a file that is written anew
            return _NAMED
        parent, name = os.path.split(self._root)
        inner = (re.escape(other[len(self._root) :].split(os.sep)[1]) for other in self._inner)
        own = re.compile(os.fsencode(rf"{re.escape(name)}(?![\w.-])"))
        deeper = re.compile(os.fsencode(rf"[/\\]+(?:{'|'.join(inner) or '$^'})[/\\]"))
        leads = tuple(os.fsencode(each) for each in (os.path.basename(parent), "..", "cd "))
        try:
            with open(log.path, "rb") as file:
                for offset in range(max(0, start - _OVERLAP), log.size, _PIECE):
                    file.seek(offset)
                    piece = file.read(_PIECE + _OVERLAP)
                    for found in own.finditer(piece):
                        lead = piece[max(0, found.start() - 260) : found.start()].rstrip(b"/\\")
                        if lead.endswith(leads) and not deeper.match(piece, found.end()):
                            return _NAMED
        except OSError:
            return start
        return log.size

    def done_here(self, events: Iterable[Event]) -> Iterator[Event]:
        """Of a visitor's. Its log names the branch of the worktree that it started in."""
        branch = self._checkout.branch()
        for event in events:
            if self._root in self._places(event):
                yield event._replace(branch=branch)

    def not_done_elsewhere(self, events: Iterable[Event]) -> Iterable[Event]:
        """Of a session that started here. A worktree inside this one would pass for part of it."""
        if not self._inner:
            return events
        return (
            event
            for event in events
            if not (places := self._places(event)) or not places.issubset(self._inner)
        )

    def _places(self, event: Event) -> set[str | None]:
        """The worktrees that an edit or a command took effect in. None is outside them all."""
        what = event.what
        if isinstance(what, FileEdited):
            return {self._holder(event.cwd, what.path)}
        if not isinstance(what, CommandRan):
            return set()
        # The parser is costly to import, and most prompts bring no command.
        from cockpit.shell.parser import parse

        folders = {command.folder for command in parse(what.command) if command.program != "cd"}
        return {self._holder(event.cwd, folder) for folder in folders or (".",)}

    def _holder(self, cwd: str, path: str) -> str | None:
        from cockpit.shell.command import LogPaths  # not needed at start-up

        deepest_first = sorted((self._root, *self.others), key=len, reverse=True)
        holders = (top for top in deepest_first if LogPaths(cwd, top).in_repo(path) is not None)
        return next(holders, None)
