"""Cockpit and its peers as the stress benchmark sees them: one task, and a way to add to it."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from cockpit.store.markdown.reader import read_item

SAMPLES = Path(__file__).parents[1] / "samples" / "peers"
COCKPIT = [sys.executable, "-m", "cockpit"]


class Tool(NamedTuple):
    name: str
    program: str | None
    """What must be on PATH."""
    folders: tuple[str, ...]
    """Where it keeps its data."""
    task: str
    """A glob for the task's file."""
    update: Callable[[str], list[str]]
    """The command that adds a word to one of the task's lists."""
    is_whole: Callable[[str], bool]

    def set_up(self, repo):
        subprocess.run(["git", "init", "-q", repo], check=True)
        if self.program:
            shutil.copytree(SAMPLES / self.folders[0], repo / self.folders[0])
        else:
            (repo / ".cockpit/work").mkdir(parents=True)
            (repo / ".cockpit/work/w-1.md").write_text(
                "---\nid: w-1\n---\n# Parse amounts\n\nEnd.\n"
            )

    def text(self, repo):
        """Of the task's file. Empty unless there is exactly one."""
        files = list(repo.glob(self.task))
        return files[0].read_text("utf-8", "replace") if len(files) == 1 else ""


def _is_item(text):
    reading = read_item(text, "work", "w-1.md")
    return not reading.complaints and reading.item.body == "End."


def _is_json(text):
    try:
        return bool(json.loads(text))
    except ValueError:
        return False


def _aictx_update(word):
    patch = json.dumps({"unverified": [word]})
    return ["aictx", "task", "update", "--task-id", "parse-amounts", "--json-patch", patch]


TOOLS = (
    Tool(
        "cockpit",
        None,
        (".cockpit", ".git/cockpit"),
        ".cockpit/work/*.md",
        lambda word: [*COCKPIT, "edit", "w-1", "--file", word],
        _is_item,
    ),
    Tool(
        "aictx",
        "aictx",
        (".aictx",),
        ".aictx/tasks/threads/parse-amounts.json",
        _aictx_update,
        _is_json,
    ),
    Tool(
        "Backlog.md",
        "backlog",
        ("backlog",),
        "backlog/tasks/task-1 *",
        lambda word: ["backlog", "task", "edit", "1", "--append-notes", word],
        lambda text: text.startswith("---") and text.rstrip().endswith("<!-- COMMENTS:END -->"),
    ),
)
