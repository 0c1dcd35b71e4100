"""Opens the person's own editor, on a file or on a temporary copy of some text."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from cockpit.base.encoding import decode
from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError

_HINT = "Set $VISUAL or $EDITOR."
# Editors that do not take a line as `+3 FILE`.
_GO_TO_FLAG = ("code", "code-insiders", "codium", "cursor", "windsurf")
_COLON_SUFFIX = ("subl", "zed", "hx")


class EditRefusedError(CockpitError):
    """What the person saved could not be used, and is still in the file at `path`."""

    def __init__(self, cause: CockpitError, path: str) -> None:
        super().__init__(str(cause), f"Your text is in {path}.")
        self.cause = cause.message
        self.path = path


def editor_command(path: str, line: int | None = None) -> list[str]:
    windows = sys.platform == "win32"
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    try:
        command = shlex.split(editor or ("notepad" if windows else "vi"), posix=not windows)
        program = Path(command[0]).stem
    except (ValueError, IndexError) as error:
        raise CockpitError("The editor's command cannot be read.", _HINT) from error
    if line is None or program == "notepad":
        return [*command, path]
    if program in _GO_TO_FLAG + _COLON_SUFFIX:
        return [*command, *["-g"] * (program in _GO_TO_FLAG), f"{path}:{line}"]
    return [*command, f"+{line}", path]


def run_editor(path: str, line: int | None = None) -> None:
    command = editor_command(path, line)
    # Ctrl-C reaches both processes, and is the editor's. It would inherit SIG_IGN.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        status = subprocess.run(command).returncode
    except OSError as error:
        raise CockpitError(f"Cannot run {command[0]}: {error.strerror}.", _HINT) from error
    finally:
        signal.signal(signal.SIGINT, before)
    if status:
        raise CockpitError(f"{command[0]} ended with status {status}.")


@contextlib.contextmanager
def edited(original: str, name: str, run: Callable[[str], None] = run_editor) -> Iterator[str]:
    """The text once the editor has closed. If the block refuses it, its file is kept and named."""
    descriptor, path = tempfile.mkstemp(prefix=f"cockpit-{name}-", suffix=".md")
    with open(descriptor, "wb") as file:
        file.write(original.encode())
    try:
        run(path)
        yield _saved_text(path)
    except CockpitError as error:
        with contextlib.suppress(FileNotFoundError):
            if Path(path).read_bytes().strip() not in (original.encode().strip(), b""):
                raise EditRefusedError(error, path) from error
            os.unlink(path)
        raise
    os.unlink(path)


def _saved_text(path: str) -> str:
    try:
        return decode(Path(path).read_bytes()).text
    except OSError as error:
        raise CockpitError(f"Cannot read {path}: {error.strerror}.") from error
    except UnreadableError as error:
        raise CockpitError(f"Cannot read what you saved: {error}") from error
