"""The idle panes beside one live session, and beside eight in three repos. Needs Linux and tmux.

Run `python -m tests.benchmarks.live_sessions`. It takes about a minute.
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from tests.benchmarks.measuring import BARE_PYTHON, run_once
from tests.benchmarks.panes import COCKPIT, IDLE_SECONDS, Terminal, work
from tests.benchmarks.table import Row, markdown, times
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import installed_command, payload
from tests.support.repos import Sandbox
from tests.tui.driving import shut_out_the_real_home

# Stands for a client: it calls the start hook, and stays alive.
CLIENT = """
import subprocess, sys
subprocess.run(["sh", "-c", sys.argv[1]], input=sys.argv[2].encode(), capture_output=True)
print(flush=True)
sys.stdin.read()
"""
STEPS, RUNS = 60, 41


def repo_with(stack, folder, name, sessions):
    repo = Sandbox.shop(folder / name)
    repo.cockpit("init", "--agent", "claude-code", "--yes")
    for number in range(sessions):
        log = ClaudeLog(folder, repo.root, f"{name}-{number}").prompt()
        for step in range(STEPS):
            work(log, step)
        start = payload(repo, "SessionStart", log.session, source="resume")
        line = [sys.executable, "-c", CLIENT, installed_command(repo), start]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        stack.enter_context(subprocess.Popen(line, cwd=repo.root, **pipes)).stdout.readline()
    return repo


def panes_beside(stack, folder, counts):
    """In a home of its own, so that it sees no other repos."""
    folder.mkdir()
    shut_out_the_real_home(folder)
    repos = [repo_with(stack, folder, f"shop{at}", count) for at, count in enumerate(counts)]
    if len(repos[0].json("status", "--all")["sessions"]) != sum(counts):
        raise SystemExit("Some sessions are not listed.")
    terminal = Terminal(repos[0].root, COCKPIT)
    stack.callback(terminal.close)
    terminal.wait_for("shop0")
    return terminal, repos[0]


def hook_rows(repo):
    command = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    for event in ("PreToolUse", "PermissionRequest"):
        line, stdin = (
            ["sh", "-c", installed_command(repo)],
            payload(repo, event, "shop0-0", **command),
        )
        pairs = [
            (run_once(line, repo.root, stdin)[0], run_once(BARE_PYTHON)[0]) for _ in range(RUNS)
        ]
        ours, bare = map(statistics.median, zip(*pairs, strict=True))
        yield Row(f"Silent {event} hook", times(ours / bare), "", "≤ 2×", ours <= 2 * bare)


def rows():
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(mock.patch.dict(os.environ))
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
        one, _ = panes_beside(stack, folder / "one", [1])
        eight, repo = panes_beside(stack, folder / "eight", [3, 3, 2])
        time.sleep(8)
        cases = (("one session", one, 0.005, 80), ("eight in three repos", eight, 0.01, 100))
        before = [terminal.cpu() for _, terminal, _, _ in cases]
        time.sleep(IDLE_SECONDS)
        for (name, terminal, most, room), used in zip(cases, before, strict=True):
            share, size = (terminal.cpu() - used) / IDLE_SECONDS, terminal.mebibytes()
            yield Row(f"Idle, of a core, {name}", f"{share:.2%}", "", f"{most:.1%}", share <= most)
            yield Row(f"Memory, {name}", f"{size:.0f} MiB", "", f"{room} MiB", size <= room)
        yield from hook_rows(repo)


if __name__ == "__main__":
    print(f"Load at the start: {os.getloadavg()[0]:.1f}\n\n{markdown(list(rows()))}")
