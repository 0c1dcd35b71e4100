import compileall
import gc
import os
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import cockpit
from tests.support.hooks import InProcessHook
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


GIT_SETTINGS = """\
[user]
name = Dev
email = dev@example.com
[maintenance]
auto = false
[core]
fsync = none
[init]
templateDir = "{template}"
"""


def pytest_sessionstart(session):
    # Searching for garbage as often as Python does by default takes a twelfth of the tests' CPU.
    gc.set_threshold(100_000)
    if not hasattr(session.config, "workerinput"):
        # Under PYTHONDONTWRITEBYTECODE, each subprocess would compile all that it imports.
        compileall.compile_dir(Path(cockpit.__file__).parent, quiet=2)


def pytest_collection_finish():
    gc.freeze()


def pytest_runtest_logfinish():
    gc.collect(1)  # closes the databases that the test's commands left open


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", os.fstat)  # which refuses a bad descriptor too
        yield


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    """Apart from the other temporary folders, as pytest lists all of those to make one more."""
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(scope="session")
def git_template(tmp_path_factory):
    """What git puts in a new repo, less its sample hooks."""
    folder = tmp_path_factory.mktemp("git-template")
    (folder / "hooks").mkdir()
    (folder / "info").mkdir()
    (folder / "info/exclude").write_text("# Patterns to ignore in this clone only.\n")
    return folder


@pytest.fixture(autouse=True)
def home(homes, git_template, monkeypatch):
    """Shuts out the developer's logs, settings and git configuration."""
    folder = Path(tempfile.mkdtemp(prefix="home", dir=homes))
    for name in list(os.environ):
        if name.startswith(OUTSIDE_SETTINGS) and not name.startswith("COCKPIT_E2E_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    (folder / ".gitconfig").write_text(GIT_SETTINGS.format(template=git_template.as_posix()))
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


@pytest.fixture
def hook(shop):
    """Calls Claude Code's hook in the shop, within this process."""
    return InProcessHook(shop)
