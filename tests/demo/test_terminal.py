"""The real command in a real pseudo-terminal, ended in each way."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import pytest

pty = pytest.importorskip("pty")

from cockpit.base.system import read_chunk  # noqa: E402

PATIENCE = 60
LEAVES_THE_SCREEN = b"\x1b[?1049l"


def read_until(terminal, wanted):
    shown, deadline = b"", time.monotonic() + PATIENCE
    with contextlib.suppress(OSError):
        while wanted not in shown and (chunk := read_chunk(terminal, deadline)):
            shown += chunk
    assert wanted in shown, shown[-2000:]
    return shown


@pytest.mark.parametrize(
    ("ending", "status"),
    [(b"q", 0), (b"\x03", 0), (signal.SIGINT, 130), (signal.SIGTERM, 143), ("hang up", 129)],
)
def test_the_demo_clears_up_however_it_ends(tmp_path, ending, status):
    terminal, its_side = pty.openpty()
    demo = subprocess.Popen(
        [sys.executable, "-m", "cockpit", "demo"],
        env=os.environ | {"TMPDIR": str(tmp_path), "TERM": "xterm-256color"},
        **dict.fromkeys(("stdin", "stdout", "stderr"), its_side),
    )
    os.close(its_side)
    try:
        read_until(terminal, b"Split refunds")
        assert list(tmp_path.glob("cockpit-demo-*/shop/.git"))
        if ending == "hang up":
            os.close(terminal)
            demo.send_signal(signal.SIGHUP)
        else:
            os.write(terminal, ending) if isinstance(ending, bytes) else demo.send_signal(ending)
            read_until(terminal, LEAVES_THE_SCREEN)
        ended = demo.wait(PATIENCE)
    finally:
        demo.kill()
        if ending != "hang up":
            os.close(terminal)
    assert list(tmp_path.iterdir()) == []
    assert ended == status


def test_a_demo_with_no_terminal_clears_up_when_it_is_ended(tmp_path):
    command = [sys.executable, "-m", "cockpit", "demo"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as demo:
        while demo.poll() is None and not list(tmp_path.glob("*/session.jsonl")):
            time.sleep(0.01)
        demo.terminate()
    assert demo.returncode == 143
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_panes_as_quitting_does(cli, shop, tmp_path, ending):
    noted = tmp_path / "pid"
    cli("add", "work", "Round totals", "--check", f"echo $$ >{noted}; echo $((6*7))%; sleep 50")
    terminal, its_side = pty.openpty()
    panes = subprocess.Popen(
        [sys.executable, "-m", "cockpit"],
        cwd=shop.root,
        env=os.environ | {"TERM": "xterm-256color"},
        **dict.fromkeys(("stdin", "stdout", "stderr"), its_side),
    )
    os.close(its_side)
    try:
        read_until(terminal, b"Round totals")
        for keys, shown in (
            (b"r", b"New rule"),
            (b"Whole cents", b"cents"),
            (b"\x1b", b"Round totals"),
            (b"v", b"A yes is remembered"),
            (b"y", b"42%"),
        ):
            os.write(terminal, keys)
            read_until(terminal, shown)
        if ending == signal.SIGHUP:
            os.close(terminal)
            time.sleep(0.3)  # a shell passes the signal on late, and the panes draw meanwhile
            panes.send_signal(ending)
        else:
            panes.send_signal(ending)
            assert LEAVES_THE_SCREEN in read_until(terminal, b"title: Whole cents")
        ended = panes.wait(PATIENCE)
    finally:
        panes.kill()
        if ending != signal.SIGHUP:
            os.close(terminal)
    assert ended == 128 + ending
    with pytest.raises(ProcessLookupError):
        os.kill(int(noted.read_text()), 0)


def test_the_status_is_printed_if_the_panes_would_be_drawn_into_a_file(shop):
    terminal, its_side = pty.openpty()
    with open(terminal, "rb"), open(its_side, "wb"):
        streams = {"stdin": its_side, "stdout": its_side, "stderr": subprocess.DEVNULL}
        subprocess.run([sys.executable, "-m", "cockpit"], cwd=shop.root, timeout=30, **streams)
        read_until(terminal, b"Failures (0)")
