"""The panes beside a bare five-pane Textual app, both in tmux. Needs Linux, for /proc.

Run `python -m tests.benchmarks.panes`. It takes about four minutes.
"""

import contextlib
import os
import select
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest import mock

from tests.benchmarks.table import Row, markdown
from tests.support.claude_log import ClaudeLog
from tests.support.repos import Sandbox
from tests.tui.driving import shut_out_the_real_home

BARE_APP = """
from textual.app import App
from textual.widgets import Footer, Label, OptionList

class Bare(App):
    def compose(self):
        yield Label("Alerts")
        for _ in range(4):
            yield OptionList(*(f"Row {number}" for number in range(20)))
        yield Footer()

Bare().run()
"""
BARE, COCKPIT = ("-c", BARE_APP), ("-m", "cockpit")
STARTS, SAMPLES, KEYS, IDLE_SECONDS = 8, 20, 50, 40
REPLIES_IN_A_DAY, MANY_ITEMS = 2400, 10_000


class Terminal:
    def __init__(self, folder, arguments):
        self._socket = str(folder.parent / f"tmux-{time.monotonic_ns()}")
        line = f"exec {shlex.join((sys.executable, *arguments))}"
        self.tmux("-u", "-f", os.devnull, "new", "-d", "-x120", "-y40", "-c", str(folder), line)
        self.pid = int(self.tmux("display", "-p", "#{pane_pid}"))

    def close(self):
        """Waits for the program, which still writes while it quits."""
        process = os.pidfd_open(self.pid)
        self.tmux("kill-server")
        select.select([process], [], [], 30)
        os.close(process)

    def tmux(self, *arguments):
        command = ["tmux", "-S", self._socket, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def wait_for(self, text):
        """Seconds until the screen shows it."""
        start = time.monotonic()
        while text not in self.tmux("capture-pane", "-p"):
            if time.monotonic() - start > 120:
                raise TimeoutError(f"{text!r} never came:\n{self.tmux('capture-pane', '-p')}")
            time.sleep(0.003)
        return time.monotonic() - start

    @contextlib.contextmanager
    def watched(self):
        """Gives a function that sends a key, and returns the seconds until it is drawn.

        One client does both, because starting a tmux for each look takes as long as the key.
        """
        command = ["tmux", "-S", self._socket, "-C", "attach", "-f", "ignore-size"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        with subprocess.Popen(command, **pipes) as client:

            def answer(key):
                while select.select([client.stdout], [], [], 0.1)[0]:
                    client.stdout.read(2**16)
                start, heard = time.monotonic(), b""
                client.stdin.write(f"send-keys {key}\n".encode())
                while b"%output" not in heard:
                    if not select.select([client.stdout], [], [], 30)[0]:
                        raise TimeoutError(f"{key} drew nothing")
                    heard += client.stdout.read(2**16)
                return time.monotonic() - start

            try:
                yield answer
            finally:
                client.kill()  # it would wait for ever for its output to be read

    def cpu(self):
        """Seconds, with those of finished children."""
        ticks = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def mebibytes(self):
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


@contextlib.contextmanager
def running(shop, arguments):
    terminal = Terminal(shop.root, arguments)
    try:
        terminal.wait_for("Alerts")
        yield terminal
    finally:
        terminal.close()


def first_paint(shop):
    costs = {BARE: [], COCKPIT: []}
    for _ in range(STARTS):
        for arguments, cost in costs.items():
            with running(shop, arguments) as terminal:
                cost.append(terminal.cpu())
    bare, ours = (median(cost[1:]) for cost in costs.values())  # the first start compiles
    figure = f"{ours:.2f} s ({ours / bare:.2f}×)"
    yield Row("CPU to first paint", figure, f"{bare:.2f} s", "1.5×", ours <= 1.5 * bare)


def idle(shop):
    with running(shop, BARE) as bare, running(shop, COCKPIT) as ours:
        ours.wait_for("claude-code")
        time.sleep(5)
        output = shop.root.parent / "output"
        ours.tmux("pipe-pane", f"cat > {shlex.quote(str(output))}")
        screen, before = ours.tmux("capture-pane", "-p"), (ours.cpu(), bare.cpu())
        time.sleep(IDLE_SECONDS)
        share = (ours.cpu() - before[0]) / IDLE_SECONDS
        theirs = (bare.cpu() - before[1]) / IDLE_SECONDS
        yield Row("Idle, of a core", f"{share:.2%}", f"{theirs:.2%}", "0.5%", share <= 0.005)
        drawn, aged = output.stat().st_size, screen != ours.tmux("capture-pane", "-p")
        figure = f"{drawn} bytes" + ", as an age changed" * aged
        yield Row("Idle, drawn", figure, "", "nothing but a change", aged or not drawn)
        size, theirs = ours.mebibytes(), bare.mebibytes()
        yield Row("Memory", f"{size:.0f} MiB", f"{theirs:.0f} MiB", "80 MiB", size <= 80)


def following(shop, log):
    with running(shop, COCKPIT) as terminal:
        terminal.wait_for("claude-code")
        waits = []
        for number in range(SAMPLES):
            time.sleep(0.3 + number * 0.007)
            log.reply(tokens=(40 + number) * 1000)
            waits.append(terminal.wait_for(f"{40 + number}k of"))
        yield Row("A log line to the screen", milliseconds(waits))


def a_day(shop, log):
    """A step every twelve seconds for eight hours, with the waits taken out."""
    with running(shop, COCKPIT) as terminal:
        terminal.wait_for("claude-code")
        memory = []
        for number in range(1, REPLIES_IN_A_DAY + 1):
            work(log, number)
            time.sleep(0.02)
            if number % (REPLIES_IN_A_DAY // 4) == 0:
                log.reply(tokens=(size := 11 + len(memory)) * 1000)
                terminal.wait_for(f" {size}k of")
                memory.append(terminal.mebibytes())
        figures = ", ".join(f"{size:.0f}" for size in memory)
        what = f"Memory at each quarter of a day's {REPLIES_IN_A_DAY:,} steps"
        yield Row(what, f"{figures} MiB", "", "within 10%", memory[-1] <= 1.1 * memory[0])


def work(log, number):
    log.now = time.time()
    log.edit(f"shop/part{number % 40}.py", f"{number}", f"{number + 1}")
    failed = f"FAILED tests/test_cart.py::test_{number % 9} - assert {number}\n1 failed in 0.1s"
    log.bash("pytest -q", *((failed, 1) if number % 5 else ("9 passed in 0.1s", 0)))
    log.reply("x" * 2000, 20_000 + number % 100 * 1400)
    if number % 100 == 99:
        log.compact()


def keys(shop):
    for number in range(MANY_ITEMS):
        front = f"---\ncreated: {2100 - number // 100}-01-01T00:00:00.{99 - number % 100:02}Z\n---"
        shop.write(f".cockpit/work/{number}.md", f"{front}\n# Task {number} of many\n")
    with running(shop, BARE) as bare, running(shop, COCKPIT) as ours:
        ours.wait_for("Task 0 of")
        time.sleep(3)
        with ours.watched() as answer, bare.watched() as bare_answer:
            pairs = [(answer("Down"), bare_answer("Down")) for _ in range(KEYS)]
        size = ours.mebibytes()
    waits, theirs = zip(*pairs, strict=True)
    what = f"with {MANY_ITEMS:,} items"
    met = max(waits) <= 0.05
    yield Row(
        f"A key to the screen, {what}", milliseconds(waits), milliseconds(theirs), "50 ms", met
    )
    yield Row(f"Memory, {what}", f"{size:.0f} MiB", "", "80 MiB", size <= 80)


def milliseconds(waits):
    return f"median {median(waits) * 1000:.0f} ms, worst {max(waits) * 1000:.0f} ms"


def rows():
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ):
        shut_out_the_real_home(Path(folder))
        # As installed, both programs start from compiled bytecode.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = os.path.join(folder, "bytecode")
        shop = Sandbox.shop(Path(folder, "shop"))
        shop.cockpit("init", "--agent", "claude-code", "--yes")
        log = ClaudeLog(folder, shop.root).prompt()
        for number in range(500):
            work(log, number)
        yield from first_paint(shop)
        yield from idle(shop)
        yield from following(shop, log)
        yield from a_day(shop, log)
        yield from keys(shop)


if __name__ == "__main__":
    print(f"Load at the start: {os.getloadavg()[0]:.1f}\n\n{markdown(list(rows()))}")
