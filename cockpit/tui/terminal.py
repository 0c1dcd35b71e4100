"""The terminal around the panes: its output, its title, notifications, and tmux's jump."""

import contextlib
import os
import subprocess
from collections.abc import Callable, Mapping
from typing import Any, TextIO

from cockpit.base.errors import CockpitError
from cockpit.base.system import NO_WAIT, NOT_CONTROLLING, discard_output
from cockpit.base.text import inert, one_line
from cockpit.model.sessions import Terminal

SAVE_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"

_TMUX_TIMEOUT = 2
# These terminals know OSC 777, and the others that can notify know OSC 9.
_OSC_777_VARIABLES = ("VTE_VERSION", "KONSOLE_VERSION", "URXVT_PERL_LIB")


class LossyOutput:
    """Drops what is written once the terminal has closed. An error would end Textual's writer
    thread, and the app would then wait for it for ever."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> None:
        self._attempt(lambda: self._stream.write(text))

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, writing: Callable[[], object]) -> None:
        try:
            writing()
        except OSError:
            discard_output(self._stream.fileno())


def title_sequence(title: str) -> str:
    return f"\x1b]2;{_safe(title)}\x07"


def notification_sequence(text: str, environment: Mapping[str, str] = os.environ) -> str:
    """The fixed first word matters: OSC 9 takes a leading number for a command."""
    opening = "9;cockpit: "
    if any(name in environment for name in _OSC_777_VARIABLES):
        opening = "777;notify;cockpit;"
    return f"\x1b]{opening}{_safe(text).replace(';', ',')}\x07"


def _safe(text: str) -> str:
    return one_line(inert(text), 200)


def own_terminal() -> Terminal | None:
    socket, pane = os.environ.get("TMUX", "").rsplit(",", 2)[0], os.environ.get("TMUX_PANE")
    return Terminal(socket, pane) if socket and pane else None


def has_focus(own: Terminal) -> bool:
    """Tmux reports a change of focus only with `focus-events`, which is off by default."""
    flags = "#{pane_active} #{window_active} #{session_attached}"
    return "0" not in (_tmux(own, "display-message", "-p", "-t", own.pane, flags) or "").split()


def send_to_clients(own: Terminal, sequence: str) -> None:
    """To each terminal attached to tmux. By default it passes on no notification from a pane."""
    for device in (_tmux(own, "list-clients", "-F", "#{client_tty}") or "").splitlines():
        with contextlib.suppress(OSError):
            descriptor = os.open(device, os.O_WRONLY | NOT_CONTROLLING | NO_WAIT)
            with open(descriptor, "wb", buffering=0) as screen:
                screen.write(sequence.encode(errors="replace"))


def jump(target: Terminal) -> None:
    own, pane = own_terminal(), target.pane
    if _tmux(target, "select-window", "-t", pane, ";", "select-pane", "-t", pane) is None:
        raise CockpitError(f"Tmux has no pane {pane} any more.")
    if own is None or own.socket != target.socket:
        raise CockpitError(
            "Its pane is selected, in a tmux that these panes are not in.",
            f"Go there with `tmux -S {target.socket} attach -t {pane}`.",
        )
    _tmux(target, "switch-client", "-t", pane)


def _tmux(server: Terminal, *arguments: str) -> str | None:
    try:
        return subprocess.run(
            ["tmux", "-S", server.socket, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_TMUX_TIMEOUT,
            check=True,
        ).stdout.strip()
    except (OSError, subprocess.SubprocessError):
        return None
