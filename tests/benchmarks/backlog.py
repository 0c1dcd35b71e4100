"""What a user waits for beside old sessions that cockpit has not read: none, 300 and 3,000."""

import os
import sys
import time

from cockpit.base.clock import HOUR
from tests.benchmarks.commands import COCKPIT
from tests.benchmarks.large import FIRST_FIGURE, start_hook
from tests.benchmarks.log_making import make_log
from tests.benchmarks.logs import forget
from tests.benchmarks.measuring import cost, empty_home
from tests.benchmarks.stores import cockpit_repo
from tests.benchmarks.table import Row, markdown

SESSION_MEGABYTES = 0.05
NOISE = 1.15


def costs(home, shop, old):
    for number in old:
        age = (number + 1) * 2 * HOUR
        log = make_log(home, shop.root, SESSION_MEGABYTES, seed=number + 2, age=age)
        os.utime(log, (time.time() - age,) * 2)
    afresh = {"before": lambda: forget(shop), "runs": 5}
    return {
        "add": cost([COCKPIT, "add", "note", "Prices are in cents"], shop.root, **afresh),
        "screen": cost([sys.executable, "-c", FIRST_FIGURE], shop.root, **afresh),
        "brief": start_hook(shop, **afresh),
        "all": cost([COCKPIT, "status"], shop.root, **{**afresh, "runs": 1}),
    }


def rows():
    with empty_home() as home:
        shop = cockpit_repo(home, [])
        make_log(home, shop.root, SESSION_MEGABYTES)
        none, some, many = (costs(home, shop, old) for old in ((), range(300), range(300, 3000)))

    def row(what, name, target, met):
        figures = (each[name] for each in (none, some, many))
        cells = "; ".join(f"{one.seconds:.2f} s, {one.mebibytes:.0f} MiB" for one in figures)
        return Row(f"{what}: 0; 300; 3,000 old sessions", cells, "", target, met)

    def grows(name, since):
        return many[name].seconds / since[name].seconds

    yield row("`add`", "add", "≤ 1.5 times that with none", grows("add", none) <= 1.5)
    for what, name in (("the first screen's data", "screen"), ("the first start hook", "brief")):
        yield row(what, name, "no more than with 300", grows(name, some) <= NOISE)
    yield row("the full read", "all", "≤ 10 times that with 300", grows("all", some) <= 10 * NOISE)


if __name__ == "__main__":
    print(markdown(rows()))
