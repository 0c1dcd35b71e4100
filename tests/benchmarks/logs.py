"""The first read of logs, against a loop that only parses them.

python -m tests.benchmarks.logs [--megabytes N] [FOLDER_OF_REAL_LOGS]
"""

import argparse
import shutil
import sys

from tests.benchmarks.commands import COCKPIT
from tests.benchmarks.log_making import make_log
from tests.benchmarks.measuring import cost, empty_home
from tests.benchmarks.peers import installed, peer_cost
from tests.benchmarks.real_logs import copy_logs
from tests.benchmarks.stores import cockpit_repo
from tests.benchmarks.table import Row, markdown

PARSE = """import json, sys
for path in sys.argv[1:]:
    for line in open(path, 'rb'): json.loads(line)"""
EVENTS = """import sys
from cockpit.agents import registry
for path in sys.argv[1:]:
    for event in registry.read_session(registry.logs_at(path)): pass"""
LOOPS_FOR_ONE_LOG, LOOPS_FOR_SESSIONS, MOST_MEBIBYTES = 4, 3, 100


def forget(shop):
    """Leaves the repo as if cockpit had read no log."""
    local = shop.root / ".git/cockpit"
    for path in [*local.glob("index.db*"), *local.glob("**/observed.json")]:
        path.unlink()
    for kind in ("work", "failures", "gaps", "rules", "notes", "tasks", "turns"):
        shutil.rmtree(local / kind, ignore_errors=True)


def first_read(what, shop, logs, most_loops, runs):
    """Its cost, and its rows."""
    paired = {"against": [sys.executable, "-c", PARSE, *logs], "runs": runs}
    own = cost([COCKPIT, "status"], shop.root, before=lambda: forget(shop), **paired)
    floor = cost([sys.executable, "-c", EVENTS, *logs], shop.root, **paired)
    return own, [
        Row(
            f"first `status`, {what}",
            f"{own.ratio:.1f} loops, {own.seconds:.1f} s, {own.mebibytes:.0f} MiB",
            target=f"≤ {most_loops} loops, ≤ {MOST_MEBIBYTES} MiB",
            met=own.ratio <= most_loops and own.mebibytes <= MOST_MEBIBYTES,
        ),
        Row("of that, records into events, before any rule", f"{floor.ratio:.1f} loops"),
    ]


def one_log(megabytes, synthetic, runs):
    with empty_home() as home:
        shop = cockpit_repo(home, [])
        log = make_log(home, shop.root, megabytes, synthetic=synthetic)
        what = f"one {megabytes:,} MB log, {'test runs only' if synthetic else 'real mix'}"
        yield from first_read(what, shop, [log], LOOPS_FOR_ONE_LOG, runs)[1]


def real_sessions(folder, megabytes, runs):
    with empty_home() as home:
        shop = cockpit_repo(home, [])
        if not (logs := copy_logs(folder, home, shop.root, megabytes)):
            raise SystemExit(f"{folder} holds no Claude Code log that fits.")
        what = f"{len(logs)} real sessions, {sum(log.stat().st_size for log in logs) / 1e6:.0f} MB"
        own, found = first_read(what, shop, logs, LOOPS_FOR_SESSIONS, runs)
        yield from found
        if installed("agentsview"):
            its = peer_cost(
                ["env", "AGENTSVIEW_NO_DAEMON=1", "agentsview", "sync"],
                home,
                before=lambda: shutil.rmtree(home / ".agentsview", ignore_errors=True),
                runs=runs,
            )
            share = own.seconds / its.seconds
            peers = f"agentsview {its.seconds:.1f} s, {its.mebibytes:.0f} MiB"
            yield Row(
                "as a share of `agentsview sync`", f"{share:.2f}", peers, "≤ 0.5", share <= 0.5
            )


def rows(megabytes=100, runs=3, folder=None):
    if folder:
        yield from real_sessions(folder, megabytes, runs)
    else:
        for synthetic in (False, True):
            yield from one_log(megabytes, synthetic, runs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m tests.benchmarks.logs")
    parser.add_argument("folder", nargs="?", help="Claude Code logs; by default one is generated")
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--runs", type=int, default=3)
    print(markdown(rows(**vars(parser.parse_args()))))
