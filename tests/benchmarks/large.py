"""Ten times the usual size: a 1 GB log, a 50 MB line, and 5,000 logs of other projects."""

import json
import os
import sys
import time
import uuid

from tests.benchmarks.commands import COCKPIT
from tests.benchmarks.log_making import make_log
from tests.benchmarks.logs import forget
from tests.benchmarks.measuring import cost, empty_home
from tests.benchmarks.stores import cockpit_repo
from tests.benchmarks.table import Row, markdown, times
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import installed_command, payload, told_at_start
from tests.support.outputs import FAILING

FIRST_FIGURE = """from cockpit.workspace.workspace import Workspace
workspace = Workspace()
workspace.catch_up(0)
assert workspace.sync.sessions()[0].context.tokens"""
OTHER_LOGS = 5000


def start_hook(shop, **options):
    call = payload(shop, "SessionStart", source="startup")
    return cost(["sh", "-c", installed_command(shop)], shop.root, call, **options)


def lengthened(home, shop, megabytes):
    """Only its ends are read here, so its middle repeats. It ends with a failure."""
    log = ClaudeLog(home, shop.root, str(uuid.UUID(int=1)), start=time.time() - 30)
    content = make_log(home, shop.root, 1).read_bytes()
    with log.path.open("ab") as file:
        while file.tell() < (megabytes - 1) * 1e6:
            file.write(content)
    return log.bash("pytest -q", FAILING, 1)


def long_log():
    figures = []
    for megabytes in (1, 1000):
        with empty_home() as home:
            shop = cockpit_repo(home, [])
            lengthened(home, shop, megabytes)
            afresh = {"before": lambda shop=shop: forget(shop), "runs": 5}
            figures.append(cost([sys.executable, "-c", FIRST_FIGURE], shop.root, **afresh))
            if megabytes > 1:
                hook = start_hook(shop, **afresh)
                forget(shop)
                brief = told_at_start(shop)
    small, large = (figure.ratio for figure in figures)
    figure = f"{times(small)}, {times(large)}"
    yield Row("first context figure: 1 MB, 1 GB", figure, "", "the same", large < 1.25 * small)
    yield Row(
        "start hook, 1 GB unread",
        f"{hook.seconds:.1f} s, {hook.mebibytes:.0f} MiB",
        target="bounded, with the latest failure",
        met=hook.seconds < 1.5 and "test_discount" in brief and "still being read" in brief,
    )


def long_line():
    with empty_home() as home:
        shop = cockpit_repo(home, [])
        log = ClaudeLog(home, shop.root).prompt()
        with log.path.open("a") as file:
            file.writelines(['{"type":"user","text":"', *["x" * 1000] * 50_000, '"}\n'])
        log.bash("pytest -q", FAILING, 1)
        own = cost([COCKPIT, "status"], shop.root, before=lambda: forget(shop), runs=3)
        figure = f"{own.seconds:.1f} s, {own.mebibytes:.0f} MiB"
        met = own.mebibytes <= 100 and bool(shop.json("list", "failure"))
        yield Row("first `status`, a 50 MB line", figure, "", "≤ 100 MiB", met)


def other_projects(home):
    """Half are Claude Code's, in 250 projects. Half are Codex's, over 250 days."""
    for number in range(OTHER_LOGS // 2):
        cwd, session = f"/elsewhere/project{number % 250}", str(uuid.UUID(int=number))
        ClaudeLog(home, cwd, session).prompt()
        day = time.strftime("%Y/%m/%d", time.gmtime(time.time() - number // 10 * 86400))
        meta = {"id": session, "cwd": cwd, "base_instructions": {"text": "Be brief.\n" * 1500}}
        path = home / ".codex/sessions" / day / f"rollout-{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"type": "session_meta", "payload": meta}) + "\n")
    for folder, _, _ in os.walk(home / ".codex"):
        os.utime(folder, (time.time() - 60,) * 2)


def many_logs():
    with empty_home() as home:
        shop = cockpit_repo(home, [])
        ClaudeLog(home, shop.root).prompt().reply()
        alone = start_hook(shop).ratio
        other_projects(home)
        first, later = start_hook(shop, before=lambda: forget(shop), runs=3), start_hook(shop).ratio
    yield Row(
        f"start hook: no other logs, {OTHER_LOGS:,} of other projects",
        f"{times(alone)}, {times(later)}; {first.seconds:.1f} s the first time",
        target="≤ 1 Python start more",
        met=later <= alone + 1,
    )


def rows():
    yield from long_log()
    yield from long_line()
    yield from many_logs()


if __name__ == "__main__":
    print(markdown(rows()))
