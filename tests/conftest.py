import os
import time

import pytest
from hypothesis import HealthCheck, settings

from tests.support.repos import InProcess, Sandbox

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

OUTSIDE_SETTINGS = (
    "CLAUDE", "CODEX", "COCKPIT", "COPILOT", "CURSOR", "GEMINI", "KIRO", "OPENCODE",
    "GIT_", "XDG_", "NO_COLOR", "FORCE_COLOR", "EDITOR", "VISUAL", "AI_AGENT", "TMUX",
)  # fmt: skip


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Shuts out the developer's logs, settings and git configuration."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(OUTSIDE_SETTINGS) and not name.startswith("COCKPIT_E2E_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    (folder / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
    return folder


@pytest.fixture
def shop(tmp_path):
    """A small git repo with one commit on `main`."""
    return Sandbox.shop(tmp_path / "shop")


@pytest.fixture
def workspace(shop):
    """The shop's cockpit, caught up."""
    from cockpit.workspace.workspace import Workspace

    opened = Workspace(str(shop.root))
    opened.catch_up()
    yield opened
    opened.close()


@pytest.fixture
def cli(shop, capfd):
    """Runs a command in the shop, within this process, which is ten times quicker."""
    return InProcess(shop, capfd)
