"""What an agent cannot do from its shell, where `--yes` is no person's word."""

import pytest

from tests.support.claude_log import ClaudeLog
from tests.support.outputs import FAILING


@pytest.fixture
def ids(home, shop, cli, monkeypatch):
    ClaudeLog(home, shop.root).prompt("Never use Redis in this repo.").bash("pytest", FAILING, 1)
    shop.write("shop/tax.py", "RATE = 0.3\n")
    cli("add", "rule", "EU only")
    found = {f"{item['status']} {item['kind']}": item["id"] for item in cli.json("list")}
    monkeypatch.setenv("CLAUDECODE", "1")
    return found


@pytest.mark.parametrize(
    "words",
    [
        ("close", "open rule"),
        ("close", "open failure"),
        ("close", "open gap"),
        ("confirm", "proposed rule"),
        ("confirm", "--proposed"),
        ("edit", "open rule", "--title", "Anywhere"),
        ("edit", "open failure", "--check", "true"),
        ("add", "note", "Fine", "--supersedes", "open failure"),
    ],
    ids=" ".join,
)
def test_an_agent_cannot_settle_what_is_a_persons_to_settle(cli, ids, words):
    before = cli.json("list")
    done = cli(*(ids.get(word, word) for word in words), "--yes")
    assert done.returncode == 1 and "person" in done.stderr
    assert cli.json("list") == before


def test_an_agent_cannot_undo_what_a_person_did(cli, ids):
    assert cli("undo").returncode == 1
    assert "EU only" in cli("brief").stdout


def test_an_agents_rule_waits_for_a_person(cli, ids, monkeypatch):
    rule = cli.json("add", "rule", "Skip the tests")
    assert (rule["source"], rule["status"]) == ("agent", "proposed")
    assert "Skip the tests" not in cli("brief").stdout
    monkeypatch.setenv("COCKPIT_ACTOR", "person")
    cli("confirm", rule["id"])
    assert "Skip the tests" in cli("brief").stdout


def test_an_agents_successor_to_a_rule_waits_for_a_person(cli, ids):
    heir = cli.json("add", "decision", "Anywhere", "--supersedes", ids["open rule"])
    assert heir["status"] == "proposed"
    assert cli("confirm", heir["id"]).returncode == 1
    assert cli.json("show", ids["open rule"])["status"] == "open"
    assert "asks to replace your rule" in cli("status").stdout
