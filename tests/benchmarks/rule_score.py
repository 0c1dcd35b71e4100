"""Scores proposed rules against labelled prompts.

python -m tests.benchmarks.rule_score MIRROR LABELS.json...

MIRROR has a git folder at OWNER+REPO/repo for each repo that the labels name. Each repo's labelled
logs are replayed together and in order, so that a repeat counts.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.evidence.corrections import Corrections
from tests.evidence.story import read_log


def events_of(mirror, repo, commit, path):
    git = ["git", "-C", f"{mirror}/{repo.replace('/', '+')}/repo", "show", f"{commit}:{path}"]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.jsonl")
        log.write_bytes(subprocess.run(git, capture_output=True).stdout)
        try:
            return read_log(log)[1]
        except (CockpitError, IndexError):
            return []


def proposals(events):
    """Each rule that was ever proposed, with the sessions and lines that it came from."""
    tracker, found = Corrections(), defaultdict(set)
    for event in sorted({one.id: one for one in events}.values(), key=lambda one: one.time):
        tracker.feed(event)
        for rule in tracker.findings():
            found[rule.title].update((one.session, one.line) for one in rule.evidence)
    return found


def score(mirror, prompts):
    counts = Counter()
    for repo in sorted({one["repo"] for one in prompts}):
        logs, labels = {}, {}
        for one in (one for one in prompts if one["repo"] == repo):
            place = one["commit"], one["path"]
            if place not in logs:
                logs[place] = events_of(mirror, repo, *place)
            if logs[place]:
                labels[logs[place][-1].session, one["line"]] = one["label"]
            else:
                counts["unread"] += 1
        rules = proposals([event for events in logs.values() for event in events])
        for title, places in rules.items():
            given = {labels.get(place) for place in places}
            label = next((x for x in ("standing", "either", "none") if x in given), "unlabelled")
            counts[label] += 1
            print(f"{label:10} {repo}: {title}")
        standing = {place for place, label in labels.items() if label == "standing"}
        counts["wanted"] += len(standing)
        counts["found"] += len(standing & set().union(*rules.values()))
    return counts


def main(mirror, *labels):
    prompts = [one for path in labels for one in json.loads(Path(path).read_text())["prompts"]]
    counts = score(mirror, prompts)
    right, wrong = counts["standing"], counts["none"]
    print(f"precision: {right} of {right + wrong} proposed rules are standing instructions")
    print(f"  not counted: {counts['either']} labelled either, {counts['unlabelled']} unlabelled")
    print(f"recall: {counts['found']} of {counts['wanted']} standing instructions are proposed")
    print(f"{counts['unread']} of {len(prompts)} labelled prompts are in logs that were not read")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
