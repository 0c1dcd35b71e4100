"""The one object that every front end works through."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

from cockpit.base.errors import CockpitError
from cockpit.base.paths import relative
from cockpit.brief.delivery import BriefDelivery
from cockpit.brief.handoff_file import HandoffFile
from cockpit.brief.scope import touches
from cockpit.brief.service import Briefs
from cockpit.checkpoints.records import (
    carried_on,
    follow_merges,
    last_checkpoint_time,
    written_here,
)
from cockpit.model.briefs import Brief, Use
from cockpit.model.commands import Verdict
from cockpit.model.events import CommandRan, Event
from cockpit.model.items import Item, Problem
from cockpit.model.sessions import Prompt
from cockpit.repo.checkout import find_checkout
from cockpit.store.index import discard_index, index_error, is_damage
from cockpit.store.paths import StorePaths
from cockpit.store.settings import load_settings
from cockpit.store.state import StateKey
from cockpit.store.store import Store
from cockpit.sync.service import Sync
from cockpit.workspace.status_summary import update_summary

# These, and the other imports inside functions, are left until needed to keep hooks fast.
if TYPE_CHECKING:
    from cockpit.brief.past_work import PastWork
    from cockpit.checkpoints.prompts import Attention
    from cockpit.checkpoints.pruning import Pruner
    from cockpit.checkpoints.service import Checkpoints
    from cockpit.guards.service import Guards
    from cockpit.importers.service import Imports
    from cockpit.store.editor import Author, Editor
    from cockpit.store.outbox import Outbox
    from cockpit.sync.checks import Verification

_LISTED = StateKey[list[str]]("listed as in use")
_LOCK_TIMEOUT, _NEIGHBOUR_LOCK_TIMEOUT = 15.0, 0.3


class Workspace:
    """Use it from one thread at a time. `lock_timeout` is in seconds."""

    def __init__(
        self,
        folder: str = ".",
        *,
        actor: "Author" = "person",
        clock: Callable[[], float] = time.time,
        lock_timeout: float = _LOCK_TIMEOUT,
    ) -> None:
        self.checkout = find_checkout(folder)
        self.paths = StorePaths.of(self.checkout)
        self.subfolder = relative(os.path.realpath(folder), self.checkout.root) or ""
        self.actor: Author = actor
        self.clock = clock
        self.config_problems: list[Problem] = []
        self.polled = False
        """Whether it will catch up again in a moment, so that a doubtful edit can wait."""
        self.handoff_problem: str | None = None
        self.on_progress: Callable[[float | None], None] = lambda share: None
        """Told between slices what share of the logs has been read, and None at the end."""
        self._lock_timeout = lock_timeout
        self._rebuilding_index(self._open)

    def _open(self) -> None:
        self.store = Store(self.paths, self.clock, self._lock_timeout)
        self.settings, self.config_problems = load_settings(self.store)
        self.sync = self._new_sync()
        self.briefs = Briefs(self.checkout, self.store, self.sync, carried_on)

    def _new_sync(self) -> Sync:
        return Sync(self.checkout, self.store, self.settings)

    def open_other(self, root: str, *, only_to_read: bool = False) -> "Workspace":
        """Another worktree or repo, for the same actor. A reader hardly waits for its lock, and
        leaves a doubtful edit to its HANDOFF.md for its own panes or hooks to settle."""
        timeout = _NEIGHBOUR_LOCK_TIMEOUT if only_to_read else _LOCK_TIMEOUT
        other = Workspace(root, actor=self.actor, clock=self.clock, lock_timeout=timeout)
        other.polled = only_to_read
        return other

    def close(self) -> None:
        self.store.index.db.close()

    def follow_checkout(self) -> None:
        """For one that stays open: raises if the repo has moved or gone, and follows `git init`."""
        root, git_folder = self.checkout.root, self.checkout.git_folder
        has_git = os.path.exists(os.path.join(root, ".git"))
        if not (has_git and os.path.isdir(git_folder) if git_folder else os.path.isdir(root)):
            raise CockpitError(
                f"The repo has moved or gone from {root}.", "Open cockpit where it is now."
            )
        if has_git and not git_folder and (checkout := find_checkout(root)).git_folder:
            self.close()
            self.checkout, self.paths = checkout, StorePaths.of(checkout)
            self._rebuilding_index(self._open)

    def catch_up(
        self, seconds: float | None = None, *, ask_git: bool = True, observe: bool = True
    ) -> None:
        """Takes in new log lines, changed files and settings, for about `seconds` at most.

        Without `observe`, the logs and the working tree are left for later.
        """
        self.follow_checkout()
        self._rebuilding_index(lambda: self._catch_up(seconds, ask_git, observe))

    def _catch_up(self, seconds: float | None, ask_git: bool, observe: bool) -> None:
        deadline = None if seconds is None else time.monotonic() + seconds
        if self.store.index.replaced:
            self.close()
            self._open()
        settings, self.config_problems = load_settings(self.store)
        if settings != self.settings:
            self.close()
            self._open()
        if self.store.can_write_local:
            self._note_in_use()
            if observe:
                self._observe(deadline, ask_git)
            else:
                self.store.refresh()
            if any(one.items for one in written_here(self.store).values()):
                from cockpit.checkpoints.accepted_items import reconcile

                reconcile(self.checkout, self.store)
            if observe and ask_git and not self.sync.behind:
                follow_merges(self.checkout, self.store, self.sync)
        else:
            self.store.refresh()
        self.publish()

    def _observe(self, deadline: float | None, ask_git: bool) -> None:
        sync, long = self.sync, False
        try:
            while True:
                began = time.monotonic()
                sync.step(ask_git=ask_git, long=long)
                now, long = time.monotonic(), deadline is None
                # Old sessions can wait, so a step for them is begun only if it should end in time.
                margin = 0 if sync.behind_on_present else now - began
                if not sync.behind or (deadline is not None and now + margin >= deadline):
                    return
                self.on_progress(sync.progress)
        finally:
            self.on_progress(None)

    def _note_in_use(self) -> None:
        """Once for each place and home, since a container shares the index but not the list."""
        root = self.checkout.main_root or self.checkout.root
        place, listed = f"{root} {os.path.expanduser('~')}", self.store.index.get(_LISTED) or []
        if self.sync.reads_logs and place not in listed:
            from cockpit.store.repos import note_in_use

            if note_in_use(root):
                self.store.index.put(_LISTED, [*listed[-3:], place])

    @contextlib.contextmanager
    def file_errors(self) -> Iterator[None]:
        """Raises the system's and SQLite's errors as ours. A damaged index is discarded."""
        try:
            yield
        except OSError as error:
            cause = f"Cannot use {error.filename or 'a file'}: {error.strerror or error}."
            raise CockpitError(cause, "Check it, and try again.") from error
        except sqlite3.Error as error:
            path = self.paths.in_local("index.db")
            if is_damage(error):
                discard_index(path)
            raise index_error(path, error) from error

    def _rebuilding_index(self, work: Callable[[], None]) -> None:
        """After damage, does the work again on a new index."""
        with self.file_errors():
            try:
                work()
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise
                discard_index(self.paths.in_local("index.db"))
                self._open()
                work()

    @property
    def items(self) -> tuple[Item, ...]:
        return self.store.items

    @property
    def items_in_view(self) -> tuple[Item, ...]:
        """From a subfolder: what touches it, and what applies to the whole repo."""
        if not self.subfolder:
            return self.items
        return tuple(item for item in self.items if touches(item, self.subfolder))

    @property
    def item_problems(self) -> tuple[Problem, ...]:
        """What is wrong with the items' files."""
        return self.store.view.problems

    def find(self, id_prefix: str) -> Item:
        """Also a past task that has no item, by the id that `search` gave it."""
        try:
            return self.store.find(id_prefix)
        except CockpitError:
            if found := self.past_work.find(id_prefix):
                return found
            raise

    def search(self, text: str) -> list[Item]:
        return self.past_work.search(text)

    @property
    def past_work(self) -> "PastWork":
        from cockpit.brief.past_work import PastWork

        return PastWork(self.store, self.sync.tasks)

    @property
    def outbox(self) -> "Outbox":
        from cockpit.store.outbox import Outbox

        return Outbox(self.paths)

    def item_use(self) -> Mapping[str, Use]:
        return self.sync.deliveries.use()

    @property
    def attention(self) -> "Attention":
        from cockpit.checkpoints.prompts import Attention

        return Attention(self.store, self.sync)

    @property
    def editor(self) -> "Editor":
        from cockpit.store.editor import Editor

        return Editor(self.store, self.checkout, self.actor, self._after_edit)

    @property
    def checkpoints(self) -> "Checkpoints":
        from cockpit.checkpoints.service import Checkpoints

        return Checkpoints(
            self.checkout, self.store, self.sync, self.briefs, self.actor, self.publish
        )

    @property
    def pruner(self) -> "Pruner":
        from cockpit.checkpoints.pruning import Pruner

        return Pruner(self.checkout, self.store, self.briefs, self.editor)

    def verification(self, item_id: str | None = None) -> "Verification":
        from cockpit.sync.checks import Verification, pending_checks

        pending = pending_checks(self.store, self.items_in_view, item_id)
        return Verification(self.store, self.actor, pending, self.record_run)

    @property
    def guards(self) -> "Guards":
        from cockpit.guards.service import Guards

        last_checkpoint = partial(last_checkpoint_time, self.store)
        return Guards(self.checkout, self.store, self.sync, self.catch_up, last_checkpoint)

    @property
    def imports(self) -> "Imports":
        from cockpit.importers.service import Imports

        return Imports(self.checkout, self.store, self.actor, self.publish)

    @property
    def delivery(self) -> BriefDelivery:
        return BriefDelivery(
            self.store, self.sync, self.briefs, self.subfolder, self._prompts_with_commands
        )

    def _prompts_with_commands(self) -> list[tuple[Prompt, str]]:
        from cockpit.checkpoints.prompts import remedy

        return [(one, remedy(one).command) for one in self.attention.prompts()]

    def _after_edit(self, bears_on_findings: bool) -> None:
        if bears_on_findings and self.store.can_write_local:
            self.sync.write_findings()
        self.publish()

    def publish(self) -> None:
        """Brings HANDOFF.md, the cached brief and the status line's summary up to date."""
        handoff = HandoffFile(self.checkout, self.store, self.sync, self.briefs)
        with self.store.lock:
            self.handoff_problem = handoff.update(can_wait=self.polled)
            self.briefs.update_cache()
            update_summary(self.store, self.sync)
            self.store.journal.compact_if_large()

    def record_run(self, run: CommandRan, folder: str) -> Verdict:
        """Judges a run by the same rules as an agent's, and closes what it covered."""
        self.catch_up()
        event = Event(run.call, "cockpit", "", self.clock(), folder, run, self.checkout.branch())
        verdict = self.sync.record(event)
        self.publish()
        return verdict or Verdict("unknown")

    def record_own_run(self, run: CommandRan, folder: str, environ: Mapping[str, str]) -> None:
        """For a line that a person typed, which may lean on variables that it does not spell."""
        from cockpit.sync.own_runs import with_needed_variables  # loads the tables of runners

        root, settings = self.checkout.root, self.settings.checks
        line = with_needed_variables(run.command, folder, root, settings, environ)
        self.record_run(run._replace(command=line), folder)

    def brief(
        self,
        task: str | None = None,
        budget: int | None = None,
        *,
        session: str | None = None,
        for_hook: bool = False,
    ) -> Brief:
        return self.briefs.compile(
            task, budget, session=session, subfolder=self.subfolder, for_hook=for_hook
        ).brief
