"""Scores the importer on other people's notes, against model-labelled expectations.

    python -m tests.benchmarks.import_score FOLDER

FOLDER holds the notes and an `expected.json`. An expected item counts when an imported item of
its kind and status (open or done) holds its phrase. A phrase that should not be an item counts
against the score when a title holds it, and a `finished` one when an open title does. Exits 1
below 85% of the first, above 10% of the second, or with any of the third.
"""

import json
import sys
from pathlib import Path
from typing import NamedTuple

from cockpit.importers.outline import outline
from cockpit.importers.service import read_source
from cockpit.importers.sources import ImportEntry, PassedOver, SourceFile


class Score(NamedTuple):
    expected: int
    missed: list[str]
    unwanted: int
    let_in: list[str]
    reopened: list[str]

    @property
    def is_good(self):
        finds = len(self.missed) <= 0.15 * self.expected
        return finds and len(self.let_in) <= 0.1 * self.unwanted and not self.reopened


def plain(text):
    return " ".join(text.replace("*", "").replace("`", "").lower().split())


def score(folder):
    files = json.loads((folder / "expected.json").read_text("utf-8"))["files"]
    missed, let_in, reopened = [], [], []
    for name, labels in files.items():
        source = SourceFile(labels["original_path"], (folder / name).read_text("utf-8"))
        found = list(read_source(source))
        named = [one.line for one in found if isinstance(one, PassedOver)]
        headings = [
            1,
            *(node.line for node in outline(source.text).walk() if node.type == "heading"),
        ]
        items = [entry.item for entry in found if isinstance(entry, ImportEntry)]
        for wanted in labels["items"]:
            phrase = plain(wanted["phrase"])
            got = [
                (item.kind, "open" if item.live else "done")
                for item in items
                if phrase in plain(f"{item.title} {item.body}")
            ]
            if (wanted["kind"], wanted["status"]) not in got:
                under = max(line for line in headings if line <= max(1, wanted["line"]))
                fate = f"came in as {got}" if got else "passed over" if under in named else "LOST"
                missed.append(f"{name}:{wanted['line']} is {wanted['kind']}, {fate}")
        reopened += [
            f"{name}: finished, but open: {phrase}"
            for phrase in labels.get("finished", ())
            if any(item.live and plain(phrase) in plain(item.title) for item in items)
        ]
        let_in += [
            f"{name}: {phrase}"
            for phrase in labels["not_items"]
            if any(plain(phrase) in plain(item.title) for item in items)
        ]
    expected, unwanted = (
        sum(len(labels[part]) for labels in files.values()) for part in ("items", "not_items")
    )
    return Score(expected, missed, unwanted, let_in, reopened)


if __name__ == "__main__":
    result = score(Path(sys.argv[1]))
    print(*result.missed, *result.let_in, *result.reopened, sep="\n")
    print(f"right kind and status: {result.expected - len(result.missed)} of {result.expected}")
    print(f"not items, but came in: {len(result.let_in)} of {result.unwanted}")
    print(f"finished, but came in open: {len(result.reopened)}")
    sys.exit(not result.is_good)
