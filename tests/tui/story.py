"""A made-up afternoon in a small repo, for the snapshots and the screenshots."""

import itertools
import os
from pathlib import Path
from unittest import mock

from cockpit.base.clock import epoch
from cockpit.store.paths import id_from_path
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.delivery import tell_at_start
from tests.support.repos import Sandbox
from tests.support.setting_up import init

START = epoch("2026-03-02T13:40:00Z")
NOW = START + 25 * 60
SESSION = "7c1e52a4-93b0-4d6e-8f21-5a0c3d9e7b14"

REFUND = "def refund(lines):\n    return round(sum(line.total for line in lines), 2)\n"
FAILED = """F....                                                    [100%]
=================================== FAILURES ===================================
_____________________________ test_refund_rounding _____________________________
tests/test_refund.py:14: in test_refund_rounding
E   AssertionError: 10.01 != 10.00
=========================== short test summary info ============================
FAILED tests/test_refund.py::test_refund_rounding - AssertionError: 10.01 != 10.00
1 failed, 4 passed in 0.31s"""
PASSED = ".....\n5 passed in 0.28s"

ITEMS = {
    "work/w-4d8k2p-refund-api.md": "---\nid: w-4d8k2p\ncreated: 2026-03-01T10:00:00Z\n"
    "next: List the error codes\n---\n# Document the refund API\n",
    "rules/r-9k3m7q-cents.md": "---\nid: r-9k3m7q\ncreated: 2026-02-20T10:00:00Z\n---\n"
    "# Money is whole cents, never a float\n",
    "rules/r-2b6t5w-migrations.md": "---\nid: r-2b6t5w\ncreated: 2026-02-21T10:00:00Z\n"
    "deny_files: [migrations/**]\n---\n# Never edit a merged migration\n",
    "decisions/d-1f7h4n-per-order.md": "---\nid: d-1f7h4n\ncreated: 2026-02-10T10:00:00Z\n---\n"
    "# Round tax per order\n",
    "decisions/d-8s5v3c-per-line.md": "---\nid: d-8s5v3c\ncreated: 2026-02-25T10:00:00Z\n"
    "supersedes: [d-1f7h4n]\nrejected: [Rounding per order]\n---\n# Round tax per line\n\n"
    "Invoices must add up as printed.\n",
    "notes/n-6g2r8y-releases.md": "---\nid: n-6g2r8y\ncreated: 2026-02-11T10:00:00Z\n"
    "files: [docs/release.md]\n---\n# How a release is cut\n",
}


def afternoon(home, folder):
    """Returns a workspace whose clock stands still, after a session that went wrong."""
    shop = Sandbox.shop(Path(folder, "shop"))
    shop.git("switch", "-qc", "refunds")
    for name, text in ITEMS.items():
        shop.write(f".cockpit/{name}", text)
    shop.write("shop/refund.py", REFUND)
    shop.write("docs/release.md", "Tag, then publish.\n")
    shop.git("add", "-A")
    with mock.patch.dict(os.environ, GIT_COMMITTER_DATE="2026-03-01T09:00:00Z"):
        shop.git("commit", "-q", "--amend", "--date=2026-03-01T09:00:00Z", "-m", "Start")
    init(shop, "--agent", "claude-code", "--yes")
    log = ClaudeLog(home, shop.root, SESSION, "refunds", START)
    workspace = Workspace(str(shop.root), clock=lambda: log.now)
    numbers = itertools.count()
    with mock.patch(
        "cockpit.store.writer.random_id", lambda kind: id_from_path(kind, str(next(numbers)))
    ):
        _play(log, shop, workspace)
        os.utime(log.path, (log.now, log.now))
        log.now = NOW
        workspace.catch_up()
    return workspace


def _play(log, shop, workspace):
    def think(*sizes):
        for size in sizes:
            log.now += 25
            log.reply("Reading on.", size * 1000, final=False)

    def edit(path, old, new):
        log.edit(path, old, new)
        os.utime(shop.write(path, shop.read(path).replace(old, new)), (log.now, log.now))

    log.hook_context(tell_at_start(workspace, SESSION, "startup"))
    log.prompt("Partial refunds are a cent off. Fix that. Deploy to EU regions only.")
    log.title("Partial refunds are a cent off")
    log.bash("pytest -q", "bash: line 1: pytest: command not found", 127)
    log.bash("uv run pytest -q", PASSED)
    think(24, 31, 42, 50, 63, 71, 84, 96, 109, 118, 131, 144, 156, 165)
    log.compact("The user wants partial refunds fixed. The total is rounded twice.")
    os.utime(log.path, (log.now, log.now))
    log.hook_context(tell_at_start(workspace, SESSION, "compact"))
    log.todos(
        ("Reproduce the lost cent", "completed"),
        ("Round per line, not per order", "in_progress"),
        ("Add a case for three-way splits", "pending"),
    )
    log.read("shop/refund.py", "x" * 60_000).bash("git log -p shop", "y" * 130_000)
    think(28, 35, 47, 55)
    for size, old, new in ((64, ", 2)", ", 3)"), (76, ", 3)", ", 4)"), (88, ", 4)", ", 1)")):
        edit("shop/refund.py", old, new)
        log.bash("uv run pytest -q | tail", FAILED)
        think(size, size + 6)
    edit("shop/tax.py", "0.2", "0.20")
    edit("shop/cart.py", "amount - percent", "amount * (100 - percent) // 100")
    think(101, 108, 114, 121)
    log.now = NOW - 150
    log.reply("The rounding is fixed, and all tests pass.", 128_000)


def neighbours(home, workspace):
    """Three more sessions at that moment: in a worktree of the shop, and in two other repos."""
    shop, folder = Sandbox(Path(workspace.checkout.root)), Path(workspace.checkout.root).parent
    shop.git("worktree", "add", "-q", "-b", "gift-cards", str(folder / "gifts"))
    numbers = itertools.count(1)

    def session(root, branch, task, tokens, minutes_ago):
        name = f"{next(numbers) * 0x1A2B3C4D:08x}{SESSION[8:]}"
        log = ClaudeLog(home, root, name, branch, NOW - 60 * minutes_ago - 30)
        return log.prompt(f"{task}.").title(task).reply("Reading.", tokens * 1000, final=False)

    api, site = (Sandbox.shop(folder / name) for name in ("api", "site"))
    for repo in (api, site):
        init(repo, "--agent", "claude-code", "--yes")
    gifts = session(folder / "gifts", "gift-cards", "Redeem gift cards in the cart", 155, 6)
    gifts.bash("uv run pytest -q", FAILED.replace("refund_rounding", "redeem"), 1)
    gifts.call("AskUserQuestion", questions=[{"question": "Refund shipping too?", "options": []}])
    limits = session(api.root, "main", "Rate-limit the search endpoint", 61, 12)
    limits.bash("uv run pytest -q", PASSED).reply("Searches are limited to 30 a minute.")
    logs = [gifts, limits, session(site.root, "main", "Translate the checkout page", 38, 1)]
    for log in logs:
        os.utime(log.path, (log.now, log.now))
    return logs


def later(workspace):
    """Two checkpoints of that afternoon, the second of them a handoff."""
    numbers = itertools.count(1)
    with mock.patch(
        "cockpit.checkpoints.writer.new_id",
        lambda kind: f"{kind[0]}-3k9m2{next(numbers)}",
    ):
        workspace.checkpoints.share(
            workspace.checkpoints.draft().with_message("Rounding is half done")
        )
        workspace.clock = workspace.store.clock = lambda: NOW + 30
        workspace.editor.close("w-4d8k2p")
        workspace.checkpoints.share(workspace.checkpoints.draft().addressed_to("Sam"))
