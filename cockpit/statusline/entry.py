"""`cockpit statusline`: reads no log, waits for no lock, and exits 0 whatever happens."""

import contextlib
import os
import sys

from cockpit.agents import registry
from cockpit.agents.adapter import StatusCall
from cockpit.base.errors import CockpitError
from cockpit.base.text import one_line, plural, thousands
from cockpit.hooks.payloads import read_payload
from cockpit.repo.checkout import find_checkout
from cockpit.store.paths import StorePaths
from cockpit.workspace.status_summary import ContextFigures, Summary, read_summary, remember_window

# Puts the client's figures and cockpit's last summary into words.

_LONGEST_PROMPT = 80


def status_line(call: StatusCall, summary: Summary | None) -> str:
    gauge = summary.gauges.get(call.session) if summary else None
    parts = [_context(call, gauge)]
    if summary is None:
        return f"{parts[0]} · cockpit has not looked yet"
    parts += [f"✗ {plural(summary.failures, 'failure')}"] if summary.failures else []
    parts += [f"? {summary.gaps:,} unverified"] if summary.gaps else []
    # The client knows of a compaction before its log shows one.
    emptied = gauge is not None and (call.tokens or 0) < (gauge.tokens or 0)
    for prompt in summary.prompts:
        if prompt.session in (None, call.session) and not (emptied and prompt.reason == "context"):
            parts.append(f"! {one_line(prompt.message, _LONGEST_PROMPT)}")
            break
    return " · ".join(parts)


def window_to_remember(call: StatusCall, summary: Summary | None) -> int | None:
    gauge = summary.gauges.get(call.session) if summary else None
    if gauge is None or gauge.overridden or call.window in (None, gauge.window):
        return None
    return None if _disproved(call, gauge) else call.window


def _context(call: StatusCall, gauge: ContextFigures | None) -> str:
    if call.tokens is None:
        return "context unknown"
    used = f"context {thousands(call.tokens)}"
    # What runs out is the room before compaction, which can be well under half of the window.
    if gauge and gauge.compacts_at and call.tokens <= (gauge.window or gauge.compacts_at):
        percent = min(100, call.tokens * 100 // gauge.compacts_at)
        return f"{used} of {thousands(gauge.compacts_at)} ({percent}%)"
    return f"{used} ({call.percent}%)" if call.percent and not _disproved(call, gauge) else used


def _disproved(call: StatusCall, gauge: ContextFigures | None) -> bool:
    """Even the client can name too small a window."""
    most = max(call.tokens or 0, (gauge.tokens or 0) if gauge else 0)
    return call.window is not None and most > call.window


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
        return status_line(call, None)
    places = StorePaths.of(find_checkout(folder))
    summary = read_summary(places)
    if window := window_to_remember(call, summary):
        with contextlib.suppress(CockpitError):
            remember_window(folder, agent, call.session, window)
            summary = read_summary(places)
    return status_line(call, summary)


def _call() -> tuple[str, StatusCall]:
    """With no payload, as in a shell prompt or tmux, the line is about the present folder."""
    payload = None if sys.stdin.isatty() else read_payload()
    for agent, dialect in registry.status_lines().items():
        if payload and (call := dialect.parse(payload)):
            return agent, call
    return "", StatusCall("", os.curdir)
