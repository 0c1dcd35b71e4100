import sys

import pytest

from cockpit.cli import command, logs
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog


@pytest.fixture(params=[True, False], ids=["terminal", "pipe"])
def on_terminal(request, cli, monkeypatch):
    monkeypatch.setattr(type(sys.stderr), "isatty", lambda _: request.param)
    return request.param


def test_doctor_shows_its_progress_only_on_a_terminal(cli, on_terminal, monkeypatch):
    monkeypatch.setattr(command, "QUIET_SECONDS", 0)
    monkeypatch.setattr(Workspace, "_observe", lambda self, *_: self.on_progress(0.5))
    assert ("logs… 50%" in cli("doctor").stderr) == on_terminal


@pytest.mark.parametrize("name", ["inspect", "replay"])
def test_a_long_log_is_announced_only_on_a_terminal(
    cli, home, shop, on_terminal, monkeypatch, name
):
    monkeypatch.setattr(logs, "_SLOW_TO_READ", 0)
    log = ClaudeLog(home, shop.root).prompt().reply()
    assert cli(name, log.path, "--json").stderr == "Reading the log…\n" * on_terminal
