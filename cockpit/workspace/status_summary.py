"""A few figures that each catch-up leaves for the status line, which has no time for its own."""

import contextlib
import json
from typing import TYPE_CHECKING, NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError, read_bytes, write_atomically
from cockpit.store.paths import StorePaths

if TYPE_CHECKING:
    from cockpit.model.sessions import Session
    from cockpit.workspace.workspace import Workspace

_MAX_BYTES = 256 * 1024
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


class Summary(NamedTuple):
    failures: int
    gaps: int
    gauges: dict[str, ContextFigures]
    """By session."""
    prompts: list[Notice]
    """The most pressing first."""


def publish_summary(workspace: "Workspace") -> None:
    if not workspace.store.can_write_local:
        return
    from cockpit.checkpoints.prompts import Attention

    kinds = [item.kind for item in workspace.items if item.live]
    prompts = Attention(workspace.store, workspace.sync).prompts()
    summary = Summary(
        kinds.count("failure"),
        kinds.count("gap"),
        {session.id: _gauge(workspace, session) for session in workspace.sync.sessions()},
        [Notice(one.session, one.reason, one.message) for one in prompts[:_PROMPTS]],
    )
    if summary != read_summary(workspace.paths):
        # It is not worth failing a command for.
        with contextlib.suppress(CockpitError):
            write_atomically(_path(workspace.paths), json.dumps(summary).encode(), durable=False)


def read_summary(places: StorePaths) -> Summary | None:
    try:
        failures, gaps, gauges, prompts = json.loads(read_bytes(_path(places), _MAX_BYTES) or b"")
        by_session = {session: ContextFigures(*gauge) for session, gauge in gauges.items()}
        return Summary(failures, gaps, by_session, [Notice(*prompt) for prompt in prompts])
    except (UnreadableError, ValueError, TypeError, AttributeError):
        return None


def remember_window(folder: str, agent: str, session: str, window: int) -> None:
    """Gives up at once if another process has the store: the status line will call again."""
    from cockpit.model.events import Event, LimitsReported
    from cockpit.workspace.workspace import Workspace

    workspace = Workspace(folder, actor="agent", patience=0)
    with contextlib.closing(workspace):
        now, root = workspace.clock(), workspace.checkout.root
        report = LimitsReported(window)
        workspace.sync.record(Event(f"limits:{session}:{now}", agent, session, now, root, report))
        publish_summary(workspace)


def _gauge(workspace: "Workspace", session: "Session") -> ContextFigures:
    context, chosen = session.context, workspace.settings.for_session(session.agent, session.model)
    return ContextFigures(
        context.tokens, context.window, context.compacts_at, bool(chosen.context.window)
    )


def _path(places: StorePaths) -> str:
    return places.for_worktree("summary.json")
