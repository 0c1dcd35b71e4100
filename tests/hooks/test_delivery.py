import time

import pytest

from tests.support.claude_log import ClaudeLog
from tests.support.hooks import (
    context_in,
    payload,
    run_hook,
)
from tests.support.outputs import FAILING


@pytest.fixture
def log(home, shop, cli):
    cli("init")
    return ClaudeLog(home, shop.root, start=time.time() - 60)


@pytest.mark.parametrize("source", ["startup", "resume", "clear", "fork", "compact"])
def test_every_kind_of_start_catches_up_and_gets_the_brief(shop, log, source, hook):
    shop.write(".cockpit/rules/eu.md", "# EU regions only\n")
    shop.write("shop/tax.py", "RATE = 0.21\n")
    log.prompt().bash("pytest -q", FAILING, 1).edit("shop/tax.py")
    brief = hook.told_at_start(source=source)
    assert all(words in brief for words in ("EU regions only", "test_discount", "shop/tax.py"))
    # The session that holds the task is still at work, so only the file quotes it.
    assert "asked:" not in brief and "asked:" in shop.read(".cockpit/HANDOFF.md")


def test_a_clear_brings_the_task_though_the_client_reported_no_end(log, cli, hook):
    log.prompt("Add gift cards to the cart.").edit("shop/tax.py").reply("How is this?")
    log.prompt("no f-strings in error messages").reply("Mind the ledger lock.")
    brief = hook.told_at_start("next", "clear")
    assert "no f-strings" in brief and "ledger lock" in brief and "live session" not in brief
    assert "no f-strings" not in hook.told_at_prompt("continue", "next")
    item = cli.json("list", "work")[0]["id"]
    assert "no f-strings in error messages" in cli("show", item).stdout
    assert cli.json("show", item)["task"]["Asked"] == ["Add gift cards to the cart."]


@pytest.mark.parametrize(("prompt", "given"), [("continue", 1), ("Speed up product search.", 0)])
def test_a_live_sessions_task_goes_to_another_only_if_that_continues(log, prompt, given, hook):
    log.prompt("Add gift cards to the cart.").edit("shop/tax.py").reply("Mind the ledger lock.")
    assert "ledger lock" not in hook.told_at_start("next")
    assert hook.told_at_prompt(prompt, "next").count("ledger lock") == given
    assert "ledger lock" not in hook.told_at_prompt("continue", "next")


def test_the_brief_follows_where_the_session_began_and_not_the_agents_cd(shop, log, tmp_path, cli):
    cli("add", "rule", "EU regions only")
    moved = payload(shop, "SessionStart", source="compact", cwd=str(tmp_path))
    assert "EU regions" in context_in(
        run_hook(shop, moved, CLAUDE_PROJECT_DIR=str(shop.root)).stdout
    )


def test_what_a_summary_dropped_is_reported_until_the_brief_gives_it_back(log, cli, hook):
    def dropped():
        return [
            p["message"] for p in cli.json("status")["prompts"] if p["reason"] == "rule-dropped"
        ]

    log.prompt("Add partial refunds to the cart.").prompt("Never use Redis.", mid_turn=True)
    assert [rule["status"] for rule in cli.json("list", "rule")] == ["proposed"]
    log.compact("Refunds are being added.")
    assert dropped() == ['The summary dropped "Never use Redis."']
    assert '"Never use Redis."' in hook.told_at_start(log.session, "compact")
    assert dropped() == []


def test_a_correction_reaches_each_live_session_once(log, cli, hook):
    old = cli.json("add", "rule", "Use tabs")
    log.prompt()
    for session in (log.session, "second"):
        hook.told_at_start(session)
    new = cli.json("add", "rule", "EU regions only")
    cli("close", old["id"])
    assert cli.json("status")["updates"] == {new["id"]: "pending", old["id"]: "pending"}
    for session in (log.session, "second"):
        news = hook.told_at_prompt("Go on", session)
        assert "New rule: EU regions only" in news and "no longer holds: Use tabs" in news
        assert hook.told_at_prompt("Go on", session) == ""
    assert cli.json("status")["updates"][new["id"]] == "delivered"


def test_a_change_that_was_undone_is_never_told(log, cli, hook):
    hook.told_at_start()
    cli("add", "rule", "A slip")
    cli("undo")
    assert hook.told_at_prompt("Go on") == ""


def test_a_prompt_adds_what_the_start_left_out_once_per_context(log, cli, hook):
    cli("add", "rule", "Finance signs off every rate", "--file", "shop/tax.py")
    assert "Finance" not in hook.told_at_start()
    assert hook.told_at_prompt("Tidy the README") == ""
    assert "Finance" in hook.told_at_prompt("Raise the rate in shop/tax.py")
    assert hook.told_at_prompt("Now round in shop/tax.py") == ""
    hook.told_at_start(source="compact")
    assert "Finance" in hook.told_at_prompt("Back to shop/tax.py")


def test_a_session_that_began_before_init_gets_the_brief_at_its_next_prompt(log, cli, hook):
    cli("add", "rule", "EU regions only")
    assert "EU regions only" in hook.told_at_prompt("Go on")
    assert hook.told_at_prompt("Go on") == ""


@pytest.mark.parametrize("arrives", [True, False])
def test_the_log_shows_whether_the_brief_arrived(log, arrives, cli, hook):
    cli("add", "rule", "EU regions only")
    brief = hook.told_at_start(log.session)
    assert cli.json("status")["delivery"]["arrived"] is None
    log.now = time.time()
    if arrives:
        log.hook_context(brief)
    log.prompt().reply()
    assert cli.json("status")["delivery"]["arrived"] is arrives


def test_use_moves_trust_and_mere_delivery_does_not(log, cli, hook):
    decision = cli.json("add", "decision", "Round per line", "--file", "shop/cart.py")
    before = cli.json("show", decision["id"])["trust"]
    hook.told_at_start(log.session)
    assert cli.json("show", decision["id"])["trust"] == before
    log.prompt().edit("shop/cart.py").bash("pytest", "1 passed in 0.1s")
    after = cli.json("show", decision["id"])["trust"]
    assert after["score"] > before["score"] and "passed in 1 of 1" in after["reasons"][-1]


def test_a_hook_never_gets_more_than_it_can_carry(shop, log, hook):
    for number in range(150):
        shop.write(f".cockpit/rules/{number}.md", f"# Rule {number}: {'keep to it, ' * 9}\n")
    brief = hook.told_at_start()
    assert len(brief.encode()) <= 9500 and ".cockpit/rules/" in brief


def test_a_resume_does_not_repeat_a_brief_that_the_log_shows(log, cli, hook):
    cli("add", "rule", "EU regions only")
    log.now = time.time()
    log.hook_context(hook.told_at_start(log.session))
    assert hook.told_at_start(log.session, "resume") == ""
    cli("add", "rule", "No Redis")
    assert "No Redis" in hook.told_at_start(log.session, "resume")


def test_a_compaction_with_no_hook_after_it_brings_the_brief_at_the_next_prompt(log, cli, hook):
    cli("add", "rule", "EU regions only")
    hook.told_at_start(log.session)
    log.now = time.time()
    log.prompt().compact()
    assert "EU regions only" in hook.told_at_prompt("Go on", log.session)
    assert hook.told_at_prompt("Go on", log.session) == ""
