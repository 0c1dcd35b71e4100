"""The same made-up items in a repo of cockpit's, of aictx's and of Backlog.md's."""

import json
import random
import time

from cockpit.base.clock import iso
from cockpit.model.items import Item
from cockpit.store.markdown.writer import item_text
from cockpit.store.paths import KIND_FOLDERS
from tests.benchmarks.peers import run_peer
from tests.support.repos import Sandbox

SYLLABLES = ["ra", "to", "mi", "ken", "sol", "du", "pe", "lan", "vi", "gor", "sha", "bu"]


def made_up_items(size):
    """Three rules, and the rest in equal parts closed work, decisions and open failures."""
    chance = random.Random(size)

    def words(count):
        return " ".join("".join(chance.choices(SYLLABLES, k=3)) for _ in range(count))

    for number in range(size):
        kind = "rule" if number < 3 else ("work", "decision", "failure")[number % 3]
        status, created = "closed" if kind == "work" else "open", iso(time.time() - number * 600)
        yield Item(f"{kind[0]}-{number}", kind, words(7), words(30), status, created=created)


def cockpit_repo(home, items):
    shop = Sandbox.shop(home / "shop")
    shop.cockpit("init", "--agent", "claude-code", "--statusline")
    for item in items:
        shop.write(f".cockpit/{KIND_FOLDERS[item.kind]}/{item.id}.md", item_text(item))
    shop.commit()
    return shop


def aictx_repo(home, items):
    shop = Sandbox.shop(home / "aictx")
    run_peer(["aictx", "install", "--yes"], home, shop.root)
    run_peer(["aictx", "init", "--yes", "--portable-continuity"], home, shop.root)
    run_peer(["aictx", "task", "start", "Start"], home, shop.root)
    task = json.loads(shop.read(".aictx/tasks/threads/start.json"))
    decisions, failures = [], []
    for item in items:
        if item.kind == "work":
            done = {"task_id": item.id, "goal": item.title, "current_hypothesis": item.body}
            text = json.dumps({**task, **done, "status": "resolved"}, indent=2)
            shop.write(f".aictx/tasks/threads/{item.id}.json", text)
        elif item.kind == "failure":
            names = dict.fromkeys(("failure_id", "signature", "failure_signature"), item.id)
            words = {"error_text": item.title, "attempted_fix_summary": item.body}
            failures.append({**names, **words, "status": "open", "timestamp": item.created})
        else:
            words = {"title": item.title, "decision": item.title, "rationale": item.body}
            decisions.append({**words, "subsystem": item.id, "timestamp": item.created})
    for name, rows in (
        ("continuity/decisions", decisions),
        ("failure_memory/failure_patterns", failures),
    ):
        shop.write(f".aictx/{name}.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))
    shop.commit()
    return shop


def backlog_repo(home, items):
    """It lists only tasks, so every item is one."""
    shop = Sandbox.shop(home / "backlog")
    command = ["backlog", "init", "shop", "--defaults", "--integration-mode", "none"]
    run_peer(command, home, shop.root)
    for number, item in enumerate(items, 1):
        status = "To Do" if item.live else "Done"
        fields = f"id: TASK-{number}\ntitle: {item.title}\nstatus: {status}\n"
        fields += f"created_date: '{item.created[:10]}'\n"
        text = f"---\n{fields}---\n\n## Description\n\n{item.body}\n"
        shop.write(f"backlog/tasks/task-{number} - Item.md", text)
    shop.commit()
    return shop
