"""With no news a command loads no evidence rule, and still sees every change."""

import time

import pytest

from tests.support.claude_log import ClaudeLog


@pytest.fixture
def idle(home, shop):
    shop.write(".cockpit/rules/eu.md", "# EU regions only\n")
    log = ClaudeLog(home, shop.root, start=time.time() - 60)
    log.prompt().edit("shop/tax.py").bash("pytest -q", "1 passed in 0.01s").reply()
    shop.write("shop/cart.py", "changed = True\n")
    for _ in range(2):
        shop.cockpit("brief")


def test_an_unchanged_repo_gets_its_brief_without_the_ledger_or_the_compiler(shop, idle):
    done = shop.cockpit("brief", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "shop/cart.py" in done.stdout
    assert "cockpit.sync.service" in done.stderr
    for costly in ("cockpit.evidence.ledger", "cockpit.brief.compiler"):
        assert costly not in done.stderr


def test_hand_edits_of_code_and_items_show_in_the_next_brief(shop, idle):
    added = shop.write("shop/vat.py", "RATE = 0.3\n")
    assert "shop/vat.py" in shop.cockpit("brief").stdout
    shop.write(".cockpit/rules/eu.md", "# UK regions only\n")
    assert "UK regions only" in shop.cockpit("brief").stdout
    added.unlink()
    assert "shop/vat.py" not in shop.cockpit("brief").stdout
