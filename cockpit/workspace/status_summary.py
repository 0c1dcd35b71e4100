"""A few figures that each catch-up leaves for the status line, which has no time for its own."""

import contextlib
import os
from typing import TYPE_CHECKING, NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.files import stamp
from cockpit.store.paths import StorePaths
from cockpit.store.state import StateFile, StateKey

if TYPE_CHECKING:  # the status line imports this module, and has no time for these
    from cockpit.model.sessions import Session
    from cockpit.store.store import Store
    from cockpit.sync.service import Sync

_SUMMARY_INPUTS = StateKey[list[str]]("summary inputs")
_PROMPTS = 12


class ContextFigures(NamedTuple):
    tokens: int | None
    window: int | None
    compacts_at: int | None
    overridden: bool
    """Whether the user has set the window, so that the client's figure is not wanted."""


class Notice(NamedTuple):
    session: str | None
    reason: str
    message: str


class StatusSummary(NamedTuple):
    failures: int
    gaps: int
    gauges: dict[str, ContextFigures]
    """By session."""
    prompts: list[Notice]
    """The most pressing first."""


def read_summary(paths: StorePaths) -> StatusSummary | None:
    return _summary_file(paths).load()


def update_summary(store: "Store", sync: "Sync") -> None:
    """Loads no item unless the findings, the dismissed prompts or the checkpoints have changed."""
    paths = store.paths
    inputs = [
        sync.findings_stamp,
        stamp(paths.for_worktree("dismissed.json")),
        stamp(paths.in_local("usage.json")),
        stamp(os.path.join(paths.shared, "checkpoints")),
    ]
    if not store.can_write_local or store.index.get(_SUMMARY_INPUTS) == inputs:
        return
    from cockpit.checkpoints.prompts import Attention  # late, to keep the status line fast

    kinds = [item.kind for item in store.items if item.live]
    prompts = Attention(store, sync).prompts()
    summary = StatusSummary(
        sum(item.failing for item in store.items),
        kinds.count("gap"),
        {session.id: _context_figures(sync, session) for session in sync.sessions()},
        [Notice(one.session, one.reason, one.message) for one in prompts[:_PROMPTS]],
    )
    file = _summary_file(paths)
    if summary != file.load():
        file.value = summary
        with contextlib.suppress(CockpitError):  # not worth failing a command for
            file.save(durable=False)
    store.index.put(_SUMMARY_INPUTS, inputs)


def _context_figures(sync: "Sync", session: "Session") -> ContextFigures:
    context, chosen = session.context, sync.settings.for_session(session.agent, session.model)
    return ContextFigures(
        context.tokens, context.window, context.compacts_at, bool(chosen.context.window)
    )


def _summary_file(paths: StorePaths) -> StateFile[StatusSummary | None]:
    return StateFile[StatusSummary | None](
        paths.for_worktree("summary.json"), lambda: None, rebuilt=True
    )
