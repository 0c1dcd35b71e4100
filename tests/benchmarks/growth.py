"""How the index and the rest of the local folder grow over months of daily sessions."""

import contextlib
import os
import time

from cockpit.base.clock import DAY
from cockpit.workspace.workspace import Workspace
from tests.benchmarks.log_making import LogMaker, make_log
from tests.benchmarks.measuring import empty_home
from tests.benchmarks.stores import cockpit_repo, made_up_items
from tests.benchmarks.table import Row
from tests.support.delivery import tell_at_start

DAYS = (90, 180, 270, 360)
TURNS_A_DAY = 3
LOGS_KEPT_DAYS = 30


def sizes(local):
    parts = {"index": 0, "journal": 0, "other files": 0}
    for path in filter(os.path.isfile, local.rglob("*")):
        part = path.name.partition(".")[0]
        parts[part if part in parts else "other files"] += path.stat().st_size
    return parts


def one_day(home, shop, day, morning):
    log = make_log(home, shop.root, 0, seed=day)
    with log.open("wb") as file:
        maker = LogMaker(file, shop.root, log.stem, morning)
        with contextlib.closing(Workspace(shop.root, clock=lambda: maker.now)) as workspace:
            os.utime(log, (morning, morning))
            tell_at_start(workspace, log.stem, "startup")
            for _ in range(TURNS_A_DAY):
                maker.real_turn()
            file.flush()
            os.utime(log, (maker.now, maker.now))
            workspace.catch_up()
            workspace.checkpoints.save_automatic(log.stem, "the session ended")
    return log


def rows():
    with empty_home() as home:
        shop, logs = cockpit_repo(home, made_up_items(10)), []
        first = time.time() - (DAYS[-1] + 1) * DAY
        for day in range(1, DAYS[-1] + 1):
            logs.append(one_day(home, shop, day, first + day * DAY))
            if len(logs) > LOGS_KEPT_DAYS:
                logs.pop(0).unlink()
            if day in DAYS:
                parts = sizes(shop.root / ".git/cockpit")
                figures = ", ".join(f"{part} {size / 1e6:.1f} MB" for part, size in parts.items())
                yield Row(f"the local folder after {day} days", figures)
