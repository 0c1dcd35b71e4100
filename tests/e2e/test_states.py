"""The real clients in tmux, watched by the panes' poller."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from cockpit.workspace.poller import POLL_SECONDS, Poller
from cockpit.workspace.workspace import Workspace
from tests.e2e.rigs.scripted import Reply, use
from tests.support.setting_up import init

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="dialogs need a terminal")

PATIENCE = 25
OPTIONS = [{"label": "Cents", "description": "a"}, {"label": "Floats", "description": "b"}]


class Watched:
    """A client in the second window of a tmux of its own. `pytest -s` prints each delay."""

    def __init__(self, rig):
        self.rig, self.session = rig, None
        self.poller = Poller(Workspace(str(rig.sandbox.root)))
        self.socket = str(rig.home / "tmux")
        self.tmux("new-session", "-d", "-x", "140", "-y", "50", "sleep 600")

    def tmux(self, *arguments):
        command, rig = ["tmux", "-u", "-S", self.socket, *arguments], self.rig
        return subprocess.check_output(command, env=rig.env, cwd=rig.sandbox.root, text=True)

    def start(self, *arguments):
        opened = self.tmux("new-window", "-dPF", "#D #{pane_pid}", self.rig.program, *arguments)
        self.pane, self.pid = opened.split()

    def screen(self):
        return self.tmux("capture-pane", "-p", "-t", self.pane)

    def press(self, key):
        self.tmux("send-keys", "-t", self.pane, key)

    def type(self, text):
        self.press(text)
        self.enter()

    def enter(self):
        time.sleep(1)  # any sooner, it is ignored in a dialog, or taken for part of a paste
        self.press("Enter")

    def reaches(self, state, once_shown=None):
        """Counts from when the client's screen has those words, or else from now."""
        started = time.monotonic()
        while once_shown and once_shown not in self.screen():
            assert time.monotonic() - started < PATIENCE, self.screen()
            self._poll()
        started = time.monotonic()
        while not (self.session and self.session.state == state):
            assert time.monotonic() - started < PATIENCE, (self.session, self.screen())
            self._poll()
        print(f"{self.rig.agent}: {state} after {time.monotonic() - started:.2f} s")

    def jump(self):
        """Opens the real panes in another window, and presses their key."""
        panes = self.tmux("new-window", "-PF", "#D", sys.executable, "-m", "cockpit").strip()
        self._until(lambda: "Step in" in self.tmux("capture-pane", "-p", "-t", panes))
        assert self.tmux("display", "-p", "#D").strip() == panes
        self.tmux("send-keys", "-t", panes, "!")
        self._until(lambda: self.tmux("display", "-p", "#D").strip() == self.pane)
        self.tmux("kill-pane", "-t", panes)

    def _until(self, holds):
        started = time.monotonic()
        while not holds():
            assert time.monotonic() - started < PATIENCE, self.tmux("capture-pane", "-p")
            self._poll()

    def _poll(self):
        time.sleep(POLL_SECONDS)
        if (shown := self.poller.poll()) and shown.sessions:
            self.session = shown.sessions[0]


@pytest.fixture
def watch(client, shop):
    opened = []

    def watching(agent):
        rig = client(agent)
        init(shop, "--agent", agent)
        rig.trust()
        opened.append(Watched(rig))
        return opened[0], rig

    yield watching
    for one in opened:
        one.tmux("kill-server")


def test_claude_code_through_dialogs_an_interrupt_errors_and_an_exit(watch):
    seen, rig = watch("claude-code")
    asked = {"question": "Which unit?", "header": "Unit", "multiSelect": False, "options": OPTIONS}
    rig.allowed = ()
    seen.tmux("set-environment", "-g", "CLAUDE_CODE_MAX_RETRIES", "0")
    rig.replies[:] = rig.run("touch made; sleep 60"), use("AskUserQuestion", questions=[asked])
    seen.start("Make the file.", *rig.permissions())
    seen.reaches("permission", "Do you want to proceed")
    seen.jump()
    seen.enter()
    seen.reaches("working")
    seen.press("Escape")
    seen.reaches("finished", "Interrupted")
    seen.type("Ask me.")
    seen.reaches("answer", "Which unit?")
    seen.enter()
    seen.reaches("finished", "Done.")
    for status, state in ((429, "limit"), (500, "error")):
        rig.replies[:] = [Reply(status=status)] * 5
        seen.type("Go on.")
        seen.reaches(state, str(status))
    seen.type("/exit")
    seen.reaches("ended")


def test_codex_through_a_dialog_an_interrupt_a_question_errors_and_an_exit(watch):
    seen, rig = watch("codex")
    wider = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
    rig.replies[:] = [use("exec_command", cmd="sleep 60", **wider)]
    seen.start("-a", "on-request", "Make the file.")
    seen.reaches("permission", "Would you like to run")
    seen.jump()
    seen.enter()
    seen.reaches("working")
    seen.press("Escape")
    seen.reaches("finished", "nterrupted")
    rig.replies[:] = [Reply("Cents or floats?")] * 3  # a request for a title may take one
    seen.type("Ask me.")
    seen.reaches("answer", "Cents or floats?")
    for status, state in ((429, "limit"), (400, "error")):
        rig.replies[:] = [Reply(status=status)] * 3
        seen.type("Go on.")
        seen.reaches(state, "429" if status == 429 else "Refused")
    seen.type("/exit")
    seen.reaches("ended")


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_client_that_is_killed_in_mid_turn_has_ended(watch, agent):
    seen, rig = watch(agent)
    rig.replies[:] = [rig.run("sleep 8")]
    seen.start("Wait.", *(rig.permissions() if agent == "claude-code" else ()))
    seen.reaches("working", "sleep 8")
    os.kill(int(seen.pid), signal.SIGKILL)
    seen.reaches("ended")
