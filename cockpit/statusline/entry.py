"""`cockpit statusline`: reads no log, waits for no lock, and exits 0 whatever happens."""

import contextlib
import os
import sys
import time

from cockpit.agents import registry
from cockpit.agents.adapter import StatusCall
from cockpit.base.errors import CockpitError
from cockpit.base.text import one_line, plural, thousands
from cockpit.hooks.payloads import read_payload
from cockpit.repo.checkout import find_checkout
from cockpit.store.paths import StorePaths
from cockpit.sync.usage import note_usage
from cockpit.workspace.status_summary import (
    ContextFigures,
    StatusSummary,
    read_summary,
    update_summary,
)

_LONGEST_PROMPT = 80


def main(folder: str | None = None) -> int:
    try:
        sys.stdout.buffer.write(_line(folder).encode(errors="replace") + b"\n")
        sys.stdout.buffer.flush()
    except Exception:
        if os.environ.get("COCKPIT_DEBUG"):
            raise
    return 0


def _line(folder: str | None) -> str:
    agent, call = _call()
    folder = folder or call.folder
    if not os.path.isdir(folder):
        return _status_line(call, None)
    paths = StorePaths.of(find_checkout(folder))
    if call.usage and os.path.isdir(paths.local):
        note_usage(paths, call.session, call.usage, time.time())
    summary = read_summary(paths)
    if window := _window_to_remember(call, summary):
        with contextlib.suppress(CockpitError):
            _remember_window(folder, agent, call.session, window)
            summary = read_summary(paths)
    return _status_line(call, summary)


def _call() -> tuple[str, StatusCall]:
    """With no payload, as in a shell prompt or tmux, the line is about the present folder."""
    payload = None if sys.stdin.isatty() else read_payload()
    for agent, dialect in registry.status_lines().items():
        if payload and (call := dialect.parse(payload)):
            return agent, call
    return "", StatusCall("", os.curdir)


def _status_line(call: StatusCall, summary: StatusSummary | None) -> str:
    figures = summary.gauges.get(call.session) if summary else None
    parts = [_context(call, figures)]
    if summary is None:
        return f"{parts[0]} · cockpit has not looked yet"
    parts += [f"✗ {plural(summary.failures, 'failure')}"] if summary.failures else []
    parts += [f"? {plural(summary.gaps, 'gap')}"] if summary.gaps else []
    # The client knows of a compaction before its log shows one.
    emptied = figures is not None and (call.tokens or 0) < (figures.tokens or 0)
    for prompt in summary.prompts:
        if prompt.session in (None, call.session) and not (emptied and prompt.reason == "context"):
            parts.append(f"! {one_line(prompt.message, _LONGEST_PROMPT)}")
            break
    return " · ".join(parts)


def _window_to_remember(call: StatusCall, summary: StatusSummary | None) -> int | None:
    figures = summary.gauges.get(call.session) if summary else None
    if figures is None or figures.overridden or call.window in (None, figures.window):
        return None
    return None if _disproved(call, figures) else call.window


def _context(call: StatusCall, figures: ContextFigures | None) -> str:
    if call.tokens is None:
        return "context unknown"
    used = f"context {thousands(call.tokens)}"
    # What runs out is the room before compaction, which can be well under half of the window.
    if figures and figures.compacts_at and call.tokens <= (figures.window or figures.compacts_at):
        percent = min(100, call.tokens * 100 // figures.compacts_at)
        return f"{used} of {thousands(figures.compacts_at)} ({percent}%)"
    return f"{used} ({call.percent}%)" if call.percent and not _disproved(call, figures) else used


def _disproved(call: StatusCall, figures: ContextFigures | None) -> bool:
    """Even the client can name too small a window."""
    most = max(call.tokens or 0, (figures.tokens or 0) if figures else 0)
    return call.window is not None and most > call.window


def _remember_window(folder: str, agent: str, session: str, window: int) -> None:
    """Gives up at once if another process has the store: the status line will call again."""
    # Slow to import, and needed only once in a session.
    from cockpit.model.events import Event, LimitsReported
    from cockpit.workspace.workspace import Workspace

    workspace = Workspace(folder, actor="agent", lock_timeout=0)
    with contextlib.closing(workspace):
        now, root = workspace.clock(), workspace.checkout.root
        report = LimitsReported(window)
        workspace.sync.record(Event(f"limits:{session}:{now}", agent, session, now, root, report))
        update_summary(workspace.store, workspace.sync)
