"""Runs checks for a person: which wait to be run, which are agreed, and the run itself."""

import os
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import IO, NamedTuple

from cockpit.base import system
from cockpit.base.errors import CockpitError
from cockpit.base.redaction import is_redacted
from cockpit.model.commands import Outcome, Verdict
from cockpit.model.events import CommandRan
from cockpit.model.items import Item
from cockpit.store.editor import Author, require_person
from cockpit.store.state import StateFile
from cockpit.store.store import Store

_KEPT_AT_EACH_END = 128 * 1024
_NOT_FOUND, _NOT_RUNNABLE = 127, 126

Sink = Callable[[bytes], object]


class PendingCheck(NamedTuple):
    command: str
    items: tuple[str, ...]
    agreed: bool
    """Whether a person has already seen this exact command and let it run, in this clone."""


class FinishedCheck(NamedTuple):
    check: PendingCheck
    outcome: Outcome
    exit_code: int | None


class Verification:
    """One `verify`. A front end asks about the new commands, and then for each of `to_run` calls
    `execute`, on any thread, and `record`."""

    def __init__(
        self,
        store: Store,
        actor: Author,
        pending: Sequence[PendingCheck],
        record_run: Callable[[CommandRan, str], Verdict],
    ) -> None:
        self._store = store
        self._actor: Author = actor
        self._record_run = record_run
        self.pending = pending
        self.agreed = {check.command for check in pending if check.agreed}
        self.finished: list[FinishedCheck] = []
        self.interrupted = False

    def agree(self, commands: Sequence[str]) -> None:
        """Call this only once the commands have been shown, whole."""
        require_person(self._actor, "agree to run a check")
        with self._store.lock:
            file = _agreed_commands(self._store)
            file.load().update(dict.fromkeys(commands, self._store.clock()))
            file.save()
        self.agreed.update(commands)

    def to_run(self) -> Iterator[PendingCheck]:
        """Those that are agreed, until one is interrupted."""
        return (one for one in self.pending if one.command in self.agreed and not self.interrupted)

    def execute(
        self, check: PendingCheck, stdout: Sink, stderr: Sink, cancel: threading.Event | None = None
    ) -> CommandRan:
        run = execute(check.command, self._store.paths.root, stdout, stderr, cancel)
        return run._replace(state="interrupted") if cancel and cancel.is_set() else run

    def record(self, check: PendingCheck, run: CommandRan) -> Outcome:
        """A run that was cut short shows nothing, so the check's last result stays."""
        self.interrupted = run.state == "interrupted"
        root = self._store.paths.root
        outcome = "unknown" if self.interrupted else self._record_run(run, root).outcome
        self.finished.append(FinishedCheck(check, outcome, run.exit_code))
        return outcome

    @property
    def outcome(self) -> Outcome:
        """The worst so far."""
        outcomes = {one.outcome for one in self.finished}
        return (
            "failed" if "failed" in outcomes else "unknown" if "unknown" in outcomes else "passed"
        )


def pending_checks(
    store: Store, in_view: Sequence[Item], item_id: str | None
) -> list[PendingCheck]:
    """One item's check, or those of all the open gaps in view."""
    if item_id is None:
        items = [item for item in in_view if item.kind == "gap" and item.live]
    else:
        items = [store.find(item_id)]
    commands = dict.fromkeys(i.check for i in items if i.check and not is_redacted(i.check))
    if items and not commands:
        ids = ", ".join(item.id for item in items[:5])
        raise CockpitError(
            f"The check for {ids} cannot be run, since a value in it was hidden as a secret."
            if any(item.check for item in items)
            else f"No check is known for {ids}.",
            f"Give one with `cockpit edit {items[0].id} --check CMD`, or use `cockpit run -- CMD`.",
        )
    agreed = _agreed_commands(store).load()
    return [
        PendingCheck(line, tuple(item.id for item in items if item.check == line), line in agreed)
        for line in commands
    ]


def visible(command: str) -> str:
    """With line breaks and invisible characters spelled out, so that nothing in it can hide."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in command)


def _agreed_commands(store: Store) -> StateFile[dict[str, float]]:
    path = store.paths.in_local("agreed.json")
    return StateFile[dict[str, float]](path, dict, writable=store.can_write_local)


def execute(
    command: str | Sequence[str],
    folder: str,
    stdout: Sink,
    stderr: Sink,
    cancel: threading.Event | None = None,
) -> CommandRan:
    """Runs a shell line or a list of arguments. With `cancel`, it is cut off from the terminal.

    Any thread may call it.
    """
    line = command if isinstance(command, str) else system.shell_line(command)
    run = CommandRan(os.urandom(8).hex(), line, started=time.time(), by_user=True)
    try:
        process = subprocess.Popen(
            system.shell_arguments(command) if isinstance(command, str) else command,
            cwd=folder,
            stdin=subprocess.DEVNULL if cancel else None,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=cancel is not None,
        )
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        message = f"{error.filename}: {'command not found' if missing else error.strerror}\n"
        stderr(message.encode(errors="replace"))
        return run._replace(output=message, exit_code=_NOT_FOUND if missing else _NOT_RUNNABLE)
    output = _Output()
    pumps = [
        threading.Thread(target=output.pump, args=pair, daemon=True)
        for pair in ((process.stdout, stdout), (process.stderr, stderr))
    ]
    for pump in pumps:
        pump.start()
    interrupted = _wait(process, cancel)
    for pump in pumps:
        # A server that the command left running holds the pipes open for good.
        pump.join(1.0)
        while pump.is_alive() and output.passing_on:
            pump.join(0.5)
    code = process.returncode
    return run._replace(
        output=output.text(),
        exit_code=code if code >= 0 else 128 - code,
        state="interrupted" if interrupted else "finished",
    )


def _wait(process: subprocess.Popen[bytes], cancel: threading.Event | None) -> bool:
    """Whether it was cut short."""
    interrupted = False
    while True:
        try:
            process.wait(0.1 if cancel else None)
        except KeyboardInterrupt:  # the terminal has sent it to the command too
            interrupted = True
        except subprocess.TimeoutExpired:
            if cancel and cancel.is_set():
                interrupted = True
                system.end_process_group(process.pid)
        else:
            return interrupted


class _Output:
    """Passes output on as it comes, and keeps its two ends, where runners say what matters."""

    def __init__(self) -> None:
        self._head = bytearray()
        self._tail = bytearray()
        self._lock = threading.Lock()
        self.passing_on = 0

    def pump(self, pipe: IO[bytes], sink: Sink) -> None:
        with pipe:
            while chunk := os.read(pipe.fileno(), 65536):
                with self._lock:
                    self.passing_on += 1
                    kept = self._head if len(self._head) < _KEPT_AT_EACH_END else self._tail
                    kept += chunk
                    del self._tail[:-_KEPT_AT_EACH_END]
                try:
                    sink(chunk)
                except BrokenPipeError:
                    return
                finally:
                    with self._lock:
                        self.passing_on -= 1

    def text(self) -> str:
        with self._lock:
            return (self._head + self._tail).decode(errors="replace")
