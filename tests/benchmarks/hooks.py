"""The hooks of a live session and the status line, by the size of the log, with no panes open."""

import json
import statistics
import sys

from cockpit.model.items import Item
from tests.benchmarks.measuring import BARE_PYTHON, cost, empty_home, run_once
from tests.benchmarks.peers import installed, peer_cost
from tests.benchmarks.sessions import ANSWER, PROMPT, Session
from tests.benchmarks.stores import aictx_repo, cockpit_repo, made_up_items
from tests.benchmarks.table import Row, times

MEGABYTES = (1, 200)
TURNS = 20
COMMAND = {"tool_name": "Bash", "tool_input": {"command": "pytest -q 2>&1 | tail"}}
# A quiet pass costs under half of a full one.
FULL_PASS = 6


def denials(count):
    for n in range(count):
        denied = {"deny_commands": (f"tool{n} *",), "deny_files": (f"vault{n}/*",)}
        yield Item(f"deny-{n}", "rule", f"Rule {n}", **denied)


def every_turn(session):
    """The ratio of each prompt hook and each stop hook, from the session's start."""
    prompts, stops, bare = [], [], []

    def timed(event, **fields):
        bare.append(run_once(BARE_PYTHON)[0])
        seconds = run_once(session.hook, session.shop.root, session.payload(event, **fields))[0]
        return seconds / statistics.median(bare[-3:])

    session.call("SessionStart", source="resume")
    for _ in range(TURNS):
        prompts.append(timed("UserPromptSubmit", prompt=PROMPT))
        if session.work():
            session.call("SessionStart", source="compact")
        stops.append(timed("Stop", last_assistant_message=ANSWER))
    return {"prompt hook": prompts, "stop hook": stops}


def turn_rows(session, log, peer):
    for name, ratios in every_turn(session).items():
        usual, mean = statistics.median(ratios), statistics.mean(ratios)
        peers = peer if name == "prompt hook" else ""
        target = ("≤ 4×", usual <= 4) if name == "prompt hook" else ()
        yield Row(f"{name}, median turn, {log}", times(usual), peers, *target)
        slow = f"{sum(ratio > FULL_PASS for ratio in ratios)} over {FULL_PASS}×"
        figures = f"{times(mean)} ({slow}, the most {times(max(ratios))})"
        yield Row(f"{name}, mean of {TURNS} turns, {log}", figures, peers)
    claim = {"last_assistant_message": "All tests pass."}
    ratio = session.cost("Stop", claim, before=session.work).ratio
    yield Row(f"stop hook, a claim to check, {log}", times(ratio), "", "≤ 8×", ratio <= 8)


def tool_rows(session, log, peer):
    content = {"file_path": str(session.shop.root / "shop/cart.py"), "content": "x = 1\n" * 2000}
    edit = {"tool_name": "Write", "tool_input": content}
    for name, call in (("an edit", edit), ("a command", COMMAND)):
        ratio = session.cost("PreToolUse", call, runs=11, before=session.work).ratio
        yield Row(f"silent hook before {name}, {log}", times(ratio), peer, "≤ 2×", ratio <= 2)
    risky = {"tool_name": "Bash", "tool_input": {"command": "tool7 go"}}
    ratio = session.cost("PreToolUse", risky, runs=3, before=session.work).ratio
    yield Row(f"hook that blocks a command, {log}", times(ratio))


def status_row(session, log, home):
    stdin, peer = session.status_payload(), ""
    if "context" not in session.shop.cockpit("statusline", stdin=stdin).stdout:
        raise SystemExit("The status line is empty.")
    ratio = cost(session.status_line(), session.shop.root, stdin, before=session.work).ratio
    if installed("ccstatusline"):
        theirs = peer_cost(["ccstatusline"], home, session.shop.root, stdin, runs=2)
        peer = f"ccstatusline {times(theirs.ratio)}"
    return Row(f"status line, {log}", times(ratio), peer, "≤ 4×", ratio <= 4)


def aictx_hooks():
    """They read no log, so its size does not matter to them."""
    if not installed("aictx"):
        return "", ""
    with empty_home() as home:
        shop = aictx_repo(home, made_up_items(10))

        def figure(script, stdin):
            command = [sys.executable, f".claude/hooks/aictx_{script}.py"]
            return f"aictx {times(peer_cost(command, home, shop.root, stdin, runs=5).ratio)}"

        return (
            figure("user_prompt_submit", json.dumps({"prompt": PROMPT})),
            figure("pre_tool_use", json.dumps(COMMAND)),
        )


def rows():
    at_prompt, before_tool = aictx_hooks()
    for megabytes in MEGABYTES:
        with empty_home() as home:
            shop = cockpit_repo(home, [*made_up_items(10), *denials(20)])
            shop.write(".cockpit/config.toml", '[guards]\nmode = "enforce"\n')
            session, log = Session(home, shop, megabytes), f"{megabytes} MB log"
            shop.cockpit("status")
            yield from turn_rows(session, log, at_prompt)
            yield from tool_rows(session, log, before_tool)
            yield status_row(session, log, home)
            ratio = session.cost("SessionStart", {"source": "startup"}, before=session.work).ratio
            yield Row(f"start hook, a turn to read, {log}", times(ratio), "", "≤ 8×", ratio <= 8)
