"""One file holds the compiled brief, for commands, the panes and a hook with no index."""

import time

import pytest

from cockpit.brief.service import read_last_brief
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog

CACHE = ".git/cockpit/brief.json"


@pytest.fixture
def with_rule(workspace):
    workspace.editor.add("rule", title="Never use floats for money")
    workspace.catch_up()
    return workspace


def test_another_process_gets_the_same_brief_without_compiling(shop, with_rule, monkeypatch):
    compiled = with_rule.briefs.compile()
    monkeypatch.delattr("cockpit.brief.compiler.compile_brief")
    other = Workspace(str(shop.root))
    other.catch_up()
    assert other.briefs.current() == compiled


def test_beside_a_live_session_it_serves_a_new_one_whose_brief_is_the_same(
    shop, home, with_rule, monkeypatch
):
    log = ClaudeLog(home, shop.root, start=time.time() - 60)
    log.prompt("Add gift cards to the cart.").edit("shop/tax.py").reply("Mind the ledger lock.")
    with_rule.catch_up()
    assert "ledger lock" in with_rule.briefs.current().brief.text
    assert "ledger lock" not in with_rule.delivery.at_start("second", "startup")

    with_rule.editor.pick(with_rule.editor.add("work", title="Speed up search").id)
    own = with_rule.briefs.compile(session="third", occasion="startup", for_hook=True)
    monkeypatch.delattr("cockpit.brief.compiler.compile_brief")
    assert with_rule.delivery.at_start("third", "startup") == own.brief.text
    assert "ledger lock" not in own.brief.text and "a live session holds this" in own.brief.text


def test_a_change_to_an_item_replaces_it(with_rule):
    with_rule.editor.add("rule", title="Keep migrations reversible")
    assert "reversible" in with_rule.briefs.current().brief.text
    assert "reversible" in read_last_brief(with_rule.paths)


def test_it_is_read_with_no_index_and_no_handoff_file(shop, with_rule):
    with_rule.close()
    (shop.root / ".git/cockpit/index.db").unlink()
    (shop.root / ".cockpit/HANDOFF.md").unlink()
    assert "Never use floats" in read_last_brief(with_rule.paths)


@pytest.mark.parametrize("damage", ["", "[1, [", "[1]", '"text"', "[1, [2, 3, 4]]"])
def test_a_damaged_one_gives_way_to_the_handoff_file_and_is_rebuilt(shop, with_rule, damage):
    whole = shop.read(CACHE)
    shop.write(CACHE, damage)
    assert "Never use floats" in read_last_brief(with_rule.paths)
    with_rule.catch_up()
    assert shop.read(CACHE) == whole
