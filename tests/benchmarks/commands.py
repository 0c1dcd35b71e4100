"""The start hook and the everyday commands, by the size of the store."""

import sys
from pathlib import Path

from tests.benchmarks.measuring import cost, empty_home
from tests.benchmarks.peers import installed, peer_cost
from tests.benchmarks.sessions import PROMPT, Session
from tests.benchmarks.stores import aictx_repo, backlog_repo, cockpit_repo, made_up_items
from tests.benchmarks.table import Row, times

COCKPIT = str(Path(sys.executable).with_name("cockpit"))
SIZES = (10, 1000, 10_000)
TASK = "ratomi kensoldu"
START = {"source": "startup"}
RESUME = ("resume", "--repo", ".", "--task", TASK, "--json")
LIKE_IN_AICTX = {
    "start hook": "resume",
    "start hook after an unread turn": "resume",
    "`brief`": "resume",
    "`brief --task`": "resume",
    "`list`": "list",
    "`add`": "add",
}


def cockpit_costs(size, runs):
    with empty_home() as home:
        shop = cockpit_repo(home, made_up_items(size))
        session = Session(home, shop, 1)
        shop.cockpit("status")

        def command(*words, **options):
            return cost([COCKPIT, *words], shop.root, runs=runs, **options).ratio

        def start(**options):
            return session.cost("SessionStart", START, runs=runs, **options).ratio

        return {
            "start hook": start(),
            "`brief`": command("brief"),
            "`brief --task`": command("brief", "--task", TASK),
            "`list`": command("list"),
            "`add`": command("add", "work", "New item"),
            "start hook after an unread turn": start(before=session.work),
            "prompt hook, quiet": session.cost(
                "UserPromptSubmit", {"prompt": PROMPT}, runs=runs
            ).ratio,
        }


def aictx_costs(size, runs):
    commands = {"resume": RESUME, "list": ("task", "list", "--json"), "add": ("task", "start", "X")}
    with empty_home() as home:
        shop = aictx_repo(home, made_up_items(size))
        return {
            name: peer_cost(["aictx", *words], home, shop.root, runs=runs).ratio
            for name, words in commands.items()
        }


def backlog_list(size):
    with empty_home() as home:
        shop = backlog_repo(home, made_up_items(size))
        return peer_cost(["backlog", "task", "list", "--plain"], home, shop.root, runs=2).ratio


def rows():
    for size in SIZES:
        runs = 3 if size == SIZES[-1] else 7
        ours = cockpit_costs(size, runs)
        aictx = aictx_costs(size, runs) if installed("aictx") else {}
        for name, ratio in ours.items():
            theirs = aictx.get(LIKE_IN_AICTX.get(name))
            peers = [f"aictx {times(theirs)}"] if theirs else []
            if (name, size) == ("`list`", 1000) and installed("backlog"):
                peers.append(f"Backlog.md {times(backlog_list(size))}")
            has_target = theirs and size <= 1000 and name in ("`brief`", "`add`")
            target = ("under aictx", ratio < theirs) if has_target else ()
            yield Row(f"{name}, {size:,} items", times(ratio), ", ".join(peers), *target)
