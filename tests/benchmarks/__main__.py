"""Runs the benchmarks, with the peers that are on PATH, and prints a markdown table for each."""

import argparse
import importlib
import os
import platform
import statistics
import time

from tests.benchmarks.measuring import BARE_PYTHON, run_once
from tests.benchmarks.table import markdown

USUAL = ("hooks", "commands", "big_repo", "tokens", "logs", "large")
ON_REQUEST = ("backlog", "panes", "growth", "stress")
NAMES = (*USUAL, *ON_REQUEST)


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    about = f"{', '.join(USUAL)}, which run by default; {', '.join(ON_REQUEST)}"
    parser.add_argument("names", metavar="NAME", nargs="*", help=about)
    names = parser.parse_args().names or USUAL
    if unknown := set(names) - set(NAMES):
        parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(NAMES)}")
    bare = statistics.median(run_once(BARE_PYTHON)[0] for _ in range(15))
    print(
        f"Python {platform.python_version()} on {platform.system()} {platform.machine()}, "
        f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}. 1× is {bare * 1000:.0f} ms of CPU."
    )
    for name in names:
        began, benchmark = time.monotonic(), importlib.import_module(f"tests.benchmarks.{name}")
        table = markdown(list(benchmark.rows()))
        print(f"\n## {name} ({time.monotonic() - began:.0f} s)\n\n{table}", flush=True)


if __name__ == "__main__":
    main()
