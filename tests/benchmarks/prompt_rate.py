"""How many alerts real sessions raise, and whether they come before compactions.

python -m tests.benchmarks.prompt_rate [LOG...]
"""

import statistics
import sys
from collections import Counter

from cockpit.agents import registry
from cockpit.base.settings import Settings
from cockpit.model.events import Compacted
from cockpit.sync.observer import Observer
from tests.support.shared import PUBLIC


def replay(path):
    """The reasons raised, and for each compaction not marked manual whether a prompt stood."""
    logs = registry.logs_at(str(path))
    observer, warned = Observer(logs[0].cwd, Settings()), []
    for event in registry.read_session(logs):
        if isinstance(event.what, Compacted) and event.what.automatic is not False:
            warned.append(any(s.reason == "context" and s.active for s in observer.signals()))
        observer.feed(event)
    return [signal.reason for signal in observer.signals()], warned


def main(paths):
    raised, warned = zip(*map(replay, paths), strict=True)
    counts, compactions = list(map(len, raised)), [one for each in warned for one in each]
    print(
        f"{len(counts)} sessions: median {statistics.median(counts):g} prompts, most {max(counts)}"
    )
    print(f"{sum(compactions)} of {len(compactions)} compactions had a context prompt before them")
    print(dict(Counter(reason for reasons in raised for reason in reasons).most_common()))


if __name__ == "__main__":
    main(sys.argv[1:] or sorted((PUBLIC / "logs").glob("*.jsonl")))
