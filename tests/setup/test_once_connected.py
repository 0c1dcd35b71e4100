"""Ways in which tools of this kind have gone wrong after a set-up that looked right."""

import re

import pytest

from tests.support.claude_log import ClaudeLog
from tests.support.hooks import hook_reply, told_at_start
from tests.support.outputs import FAILING
from tests.support.repos import Sandbox
from tests.support.setting_up import init, run, tree


@pytest.fixture(autouse=True)
def connected(shop):
    init(shop, "--agent", "claude-code")


@pytest.mark.parametrize(
    ("agent", "settings", "key", "per_second"),
    [
        ("claude-code", ".claude/settings.local.json", "timeout", 1),
        ("codex", ".codex/hooks.json", "timeout", 1),
        ("copilot", ".github/hooks/cockpit.json", "timeoutSec", 1),
        ("gemini", ".gemini/settings.json", "timeout", 1000),
        ("kiro", ".kiro/hooks/cockpit.json", "timeout", 1),
        ("cursor", ".cursor/hooks.json", "timeout", 1),
    ],
)
def test_no_hook_can_hold_the_agent_for_minutes(shop, agent, settings, key, per_second):
    init(shop, "--agent", agent)
    written = shop.read(settings)
    seconds = [int(limit) / per_second for limit in re.findall(rf'"{key}": (\d+)', written)]
    assert len(seconds) == written.count(f"|| cockpit hook {agent} ")
    assert 1 <= min(seconds) <= max(seconds) <= 30


def test_idle_sessions_in_a_subfolder_write_nothing_there(shop):
    shop.commit()
    before = tree(shop)
    for _ in range(2):
        hook_reply(shop, "SessionStart", cwd=str(shop.root / "shop"), source="startup")
    assert tree(shop) == before and shop.git("status", "--porcelain") == ""


def test_a_failure_that_fired_no_hook_is_found_though_the_hook_names_the_wrong_log(shop, home):
    log = ClaudeLog(home, shop.root)
    log.path = log.path.parent.parent / "-somewhere-else" / log.path.name
    log.prompt().bash("pytest", FAILING, 1)
    wrong = str(home / "missing" / log.path.name)
    assert "test_discount" in told_at_start(shop, log.session, "resume", transcript_path=wrong)


def test_an_item_closed_in_one_worktree_is_not_reopened_from_another(shop, tmp_path):
    item = run(shop, "add", "work", "Refunds", "--json").json["id"]
    shop.commit()
    shop.git("worktree", "add", "-q", str(tmp_path / "other"))
    other = Sandbox(tmp_path / "other")
    run(shop, "close", item)
    assert run(other, "edit", item, "--next", "Round per line").status == 0
    assert run(shop, "show", item, "--json").json["status"] == "closed"


def test_a_rule_is_not_crowded_out_of_what_a_hook_can_carry(shop):
    for number in range(300):
        shop.write(f".cockpit/work/{number}.md", f"# Task {number}: {'sort it out, ' * 7}\n")
    shop.write(".cockpit/rules/eu.md", "# EU regions only\n")
    shop.write(".cockpit/config.toml", "[brief]\nbudget = 8000\n")
    brief = told_at_start(shop)
    assert 5000 < len(brief) < 10_000 and "EU regions only" in brief[:2000]
    assert str(300 - brief.count(": sort it out")) in brief.splitlines()[-1]
