"""Git's own share of the start hook, in a repo of 100,000 files."""

import os
import time

from cockpit.repo.changes import STATUS
from tests.benchmarks.measuring import cost, empty_home
from tests.benchmarks.sessions import PROMPT, Session
from tests.benchmarks.stores import cockpit_repo, made_up_items
from tests.benchmarks.table import Row, times

FILES = 100_000


def rows():
    with empty_home() as home:
        shop = cockpit_repo(home, made_up_items(10))
        # Git reads again any file that is as new as its index.
        earlier = (time.time() - 60,) * 2
        for number in range(FILES):
            os.utime(shop.write(f"src/{number // 100}/{number}.py", ""), earlier)
        shop.commit()
        # As in a clone. Committed here and never tested, each file would be followed as a gap.
        shop.git("reflog", "expire", "--expire=now", "--all")
        session = Session(home, shop, 1)
        shop.cockpit("status")
        start = session.cost("SessionStart", {"source": "startup"}, runs=5).ratio
        git = cost(["git", "--no-optional-locks", *STATUS], shop.root, runs=5).ratio
        prompt = session.cost("UserPromptSubmit", {"prompt": PROMPT}, runs=5).ratio
    where = f"a repo of {FILES:,} files"
    yield Row(f"start hook, {where}", f"{times(start)}, of which `git status` {times(git)}")
    yield Row(f"prompt hook, quiet, {where}", times(prompt), "", "≤ 4×", prompt <= 4)
