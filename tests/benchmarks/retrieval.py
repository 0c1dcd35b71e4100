"""The brief against top-10 retrieval, at equal tokens, on text that other people wrote.

    python -m tests.benchmarks.retrieval [--beads ISSUES.jsonl] [--git REPO]... [--minilm FOLDER]

`--minilm` names a folder with `onnx/model.onnx` and `tokenizer.json` from Xenova/all-MiniLM-L6-v2,
and needs onnxruntime, tokenizers<1 and numpy, on which cockpit does not depend.
"""

import argparse
import json
import re
import sqlite3
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from cockpit.base.clock import epoch, iso
from cockpit.brief.compiler import compile_brief, estimate
from cockpit.brief.render import BriefPage, closing, line, opening, render, section_of
from cockpit.brief.select import Focus
from cockpit.model.briefs import Situation
from cockpit.model.items import Item
from cockpit.store.search import SearchIndex

TOP = 10
COMMITS = 400
MOST_FILES = 6


class Case(NamedTuple):
    task: str
    now: float
    items: list[Item]
    relevant: set[str]


def beads_cases(path):
    """Each issue is a task at the time it was filed. Its open, linked issues are relevant."""
    rows = [json.loads(text) for text in Path(path).read_bytes().splitlines()]
    rows = [row for row in rows if row["issue_type"] not in ("agent", "convoy", "message")]
    links = defaultdict(set)
    for row in rows:
        for link in row.get("dependencies", ()):
            links[row["id"]].add(link["depends_on_id"])
            links[link["depends_on_id"]].add(row["id"])
    for row in sorted(rows, key=lambda row: (epoch(row["created_at"]), row["id"])):
        now = epoch(row["created_at"])
        items = [
            Item(
                other["id"],
                "work",
                other["title"],
                other.get("description", ""),
                "closed" if (epoch(other.get("closed_at")) or float("inf")) < now else "open",
                created=iso(epoch(other["created_at"])),
            )
            for other in rows
            if other is not row and epoch(other["created_at"]) <= now
        ]
        if relevant := {item.id for item in items if item.live} & links[row["id"]]:
            yield Case(f"{row['title']}\n{row.get('description', '')[:300]}", now, items, relevant)


def git_cases(repo):
    """Each commit's subject is a task. It leaves a note on each file, which supersedes the last.

    The current notes on the files that the commit went on to change are relevant.
    """
    options = ["--no-merges", "--no-renames", "--name-only", "--format=%x01%ct%x02%s%x02"]
    log = subprocess.run(
        ["git", "-C", repo, "log", f"-{COMMITS}", *options], capture_output=True, check=True
    ).stdout.decode(errors="replace")
    items, latest = {}, {}
    for record in reversed(log.split("\x01")[1:]):
        time, subject, names = record.split("\x02")
        files = [name for name in names.split("\n") if name]
        if len(files) > MOST_FILES:
            continue
        if len(items) > 5 * TOP and (relevant := {latest[f] for f in files if f in latest}):
            yield Case(subject, int(time), list(items.values()), relevant)
        for name in files:
            note = Item(f"n-{len(items)}", "note", subject, created=iso(int(time)), files=(name,))
            if old := latest.get(name):
                items[old] = items[old]._replace(status="superseded")
                note = note._replace(supersedes=(old,))
            items[note.id], latest[name] = note, note.id


def text_of(item):
    return "\n".join((item.title, *item.files, item.body))


def bm25(task, items):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE t USING fts5(text, tokenize = 'porter unicode61')")
    texts = (f"{item.id} {text_of(item)}" for item in items)
    db.executemany("INSERT INTO t (rowid, text) VALUES (?, ?)", enumerate(texts))
    query = " OR ".join(f'"{word}"' for word in sorted(set(re.findall(r"\w+", task)))) or '""'
    rows = db.execute("SELECT rowid FROM t WHERE t MATCH ? ORDER BY rank, rowid DESC", (query,))
    return [items[row] for (row,) in rows]


def newest(task, items):
    """A control that ignores the task."""
    return sorted(items, key=lambda item: item.created)[::-1]


class MiniLM:
    def __init__(self, folder):
        import onnxruntime
        from tokenizers import Tokenizer

        self.model = onnxruntime.InferenceSession(f"{folder}/onnx/model.onnx")
        self.tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(256)
        self.vectors = {}

    def embed(self, text):
        if text not in self.vectors:
            tokens = self.tokenizer.encode(text)
            feed = {
                "input_ids": [tokens.ids],
                "attention_mask": [tokens.attention_mask],
                "token_type_ids": [tokens.type_ids],
            }
            vector = self.model.run(None, feed)[0][0].mean(axis=0)
            self.vectors[text] = vector / (vector @ vector) ** 0.5
        return self.vectors[text]

    def __call__(self, task, items):
        query = self.embed(task)
        newest_first = items[::-1]  # so that ties fall as they do for the others
        return sorted(newest_first, key=lambda item: -float(self.embed(text_of(item)) @ query))


def filtered(ranking):
    """A stronger rival: it is told what is retired, and shows no title twice for one file."""
    distinct = {}
    for item in ranking:
        if item.live:
            distinct.setdefault((item.title, item.files), item)
    return list(distinct.values())


def cost(shown, case):
    """The tokens of these items in the brief's own frame and shortest lines."""
    focus = Focus([], Situation(case.now))
    page = BriefPage({section_of(case.items[0]): [line(item, focus) for item in shown]})
    live = [item for item in case.items if item.live]
    return estimate(render(opening(live, focus), page, closing(len(live), 0, 0)))


def compare(name, cases, rivals):
    index = SearchIndex(sqlite3.connect(":memory:", isolation_level=None))
    results = defaultdict(list)
    for case in cases:
        relevance = index.relevance(case.items, case.task)
        retired = {item.id for item in case.items if not item.live}
        for rival, retrieve in rivals.items():
            ranking = retrieve(case.task, case.items)
            current = filtered(ranking)
            for label, shown in ((rival, ranking[:TOP]), (f"{rival}, filtered", current[:TOP])):
                situation = Situation(case.now, cost(shown, case), case.task, relevance=relevance)
                ours = set(compile_brief(Focus(case.items, situation)).included)
                theirs = {item.id for item in shown}
                recall = [len(ids & case.relevant) / len(case.relevant) for ids in (theirs, ours)]
                stale = [len(ids & retired) for ids in (theirs, ours)]
                results[label].append((situation.budget, *recall, *stale))
    for label, rows in results.items():
        tokens, theirs, ours, stale_theirs, stale_ours = map(mean, zip(*rows, strict=True))
        print(
            f"| {name} | {len(rows)} | {label} | {tokens:.0f} | {theirs:.0%} | {ours:.0%} "
            f"| {stale_theirs:.1f} | {stale_ours:.1f} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beads", action="append", default=[])
    parser.add_argument("--git", action="append", default=[])
    parser.add_argument("--minilm")
    parser.add_argument("--split", choices=("tune", "report"), default="report")
    options = parser.parse_args()
    if not options.beads and not options.git:
        parser.error("give --beads or --git")
    rivals = {"BM25": bm25, "newest": newest}
    if options.minilm:
        rivals["MiniLM"] = MiniLM(options.minilm)
    print("| data | tasks | rival | tokens | relevant: rival | brief | retired: rival | brief |")
    sources = [(path, beads_cases) for path in options.beads]
    for path, make_cases in sources + [(path, git_cases) for path in options.git]:
        cases = list(make_cases(path))
        half = len(cases) // 2
        compare(path, cases[:half] if options.split == "tune" else cases[half:], rivals)


if __name__ == "__main__":
    main()
