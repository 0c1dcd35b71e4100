import contextlib
import sys
import time

import pytest
import textual._wait

from cockpit.workspace.workspace import Workspace
from tests.checkpoints.team import Team
from tests.support.claude_log import ClaudeLog
from tests.tui.driving import PATIENCE


@pytest.fixture(autouse=True)
def no_guessing_at_idleness(monkeypatch):
    """The pilot naps until the process looks idle. The driver waits for what it needs instead."""
    monkeypatch.setattr(textual._wait, "SLEEP_GRANULARITY", 0.002)
    monkeypatch.setattr(textual._wait, "SLEEP_IDLE", 1.0)


@pytest.fixture(autouse=True)
def toasts_outlast_a_slow_machine(monkeypatch):
    monkeypatch.setattr("cockpit.tui.backend._ERROR_SECONDS", PATIENCE)


@pytest.fixture
def log(home, shop):
    """A session that starts once cockpit is watching, so that it can raise prompts."""
    workspace = Workspace(str(shop.root))
    workspace.catch_up()
    workspace.close()
    return ClaudeLog(home, shop.root, start=time.time() - 60).prompt("Fix the discount rounding.")


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """A real program as $EDITOR. The pilot has no terminal to give up."""
    monkeypatch.setattr("cockpit.tui.app.Cockpit.suspend", lambda _: contextlib.nullcontext())
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    def install(code):
        script = tmp_path / "editor.py"
        script.write_text(f"import sys, pathlib\npath = pathlib.Path(sys.argv[-1])\n{code}")
        monkeypatch.setenv("EDITOR", f"{sys.executable} {script}")

    return install


@pytest.fixture
def team(tmp_path, capsys):
    return Team(tmp_path, capsys)
