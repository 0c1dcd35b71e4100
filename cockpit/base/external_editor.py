"""Text that a person edits in their own editor."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator

from cockpit.base import system
from cockpit.base.encoding import decode
from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError


class Draft:
    def __init__(self, original: str, name: str) -> None:
        self.original = original
        self._name = name

    @contextlib.contextmanager
    def edited(self) -> Iterator[str]:
        """The text once the editor has closed. If using it fails, the file is kept and named."""
        folder = tempfile.mkdtemp(prefix="cockpit-")
        path = os.path.join(folder, self._name)
        with open(path, "wb") as file:
            file.write(self.original.encode())
        try:
            _run_editor(path)
            with open(path, "rb") as file:
                yield decode(file.read()).text
        except (CockpitError, UnreadableError) as error:
            raise CockpitError(str(error), f"Your text is in {path}.") from error
        shutil.rmtree(folder, ignore_errors=True)


def _run_editor(path: str) -> None:
    try:
        command = system.editor_command(path)
        status = subprocess.run(command).returncode
    except (OSError, ValueError) as error:
        raise CockpitError(f"Cannot start your editor ({error}). Check EDITOR.") from error
    if status:
        raise CockpitError(f"{command[0]} exited with status {status}, so nothing was saved.")
