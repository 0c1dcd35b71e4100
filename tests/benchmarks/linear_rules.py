"""Checks that judging a command takes linear time, on lines and outputs built to be awkward.

    python -m tests.benchmarks.linear_rules

Each input is judged at two sizes, eight times apart: linear work takes about 8 times as long, and
quadratic work 64. Exits 1 if any takes more than 20 times as long.
"""

import sys
import time
from itertools import count

from cockpit.base.settings import CheckSettings
from cockpit.model.events import CommandRan
from cockpit.shell.verdict import judge

SMALL, GROWTH, WORST = 7_000, 8, 20
# What comes first, and what is then repeated.
LINES = [
    *(("", piece) for piece in ("(", "$(", '"$(', "${", "`", "'", "\\", "{ ", "if ", "A=1 ")),
    *(("", piece) for piece in ("a|", "a&&", "a||", "cd a;", "env ", "eval ", "pytest;", "rm a;")),
    *(("", piece) for piece in ("cat <<E\n", "bash -c ", "export A=1;", "A=$A$A;", "a||{ ")),
    *(("pytest ", piece) for piece in ("a", "a ", "-k a ", "/a:", "/", ">a ", "$A", "|head", "a=")),
    *(("make ", piece) for piece in ("test ", "aA", "-C a ", "TEST=a ")),
    *(("", piece) for piece in ("cat <<E ", "$(a)", "a >b;", "echo a;", "set -e;")),
    ("(" * 10, "a;)>b "),
    ("pytest | grep ", "a("),
    ("pytest ", "-$(a)"),
]
OUTPUTS = [
    "\n", " ", "a", "a\n", "1 passed, ", "FAILED a.py::", "a.go:1:", "error: a\n", "\x1b[", "━",
    "  1) a\n       a\n", "    a.go:1: a\n        a\n", "a\n  1:1 warning a\n", "a(1,", "sh: ",
    "a" * 390 + "\n", " " * 389 + "a\n", "a: not found " * 30 + "\n", "a.py::" * 65 + "\n",
    "a > " * 97 + "\n", "no such file " + "a/" * 180 + "\n", "1 a, " * 78 + "\n",
    "1 passed\n", "1 failed\n", "FAIL a\n", "failed: 1, " * 19 + "\n", "a.c:1" * 78 + "\n",
]  # fmt: skip
# Makes every runner's patterns read the output.
CUES = "FAIL  .go: .py .rs: [ERROR] BUILD Failed ● ━ › ℹ ✗ (fail) error TS rspec PHPUnit  problem\n"
CUES += "Tests:  failing test result Build  warning : error: formatted Prettier FAIL: \n"
_runs = count()


def seconds(line, output):
    def once():
        # A new comment each time keeps the parser's memo out of the figure.
        run = CommandRan("call", f"#{next(_runs)}\n{line}", output, 1)
        start = time.process_time()
        judge(run, "/shop", "/shop", CheckSettings())
        return time.process_time() - start

    return min(once() for _ in range(3))


def cases():
    for start, piece in LINES:
        yield start + piece, lambda n, a=start, b=piece: (a + b * (n // len(b)), "")
    for piece in OUTPUTS:
        yield f"output {piece}", lambda n, b=piece: ("make test", CUES + b * (n // len(b)))


def main():
    rows = []
    for name, build in cases():
        small, large = seconds(*build(SMALL)), seconds(*build(SMALL * GROWTH))
        rows.append((large / small, large, name[:40]))
    print(f"{len(rows)} inputs, at {SMALL:,} and {SMALL * GROWTH:,} characters. The steepest:")
    for ratio, large, name in sorted(rows, reverse=True)[:5]:
        print(f"{ratio:6.1f}x {large * 1000:7.0f} ms  {name!r}")
    _, slowest, name = max(rows, key=lambda row: row[1])
    print(f"The slowest: {slowest * 1000:.0f} ms, {name!r}")
    return max(rows)[0] > WORST


if __name__ == "__main__":
    sys.exit(main())
