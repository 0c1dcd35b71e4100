import time

import pytest

from cockpit.agents.adapter import HookCall
from cockpit.base.files import Lock
from cockpit.hooks.answers import answer

FAILED = "FAILED tests/test_cart.py::test_discount - assert 190 == 180\n1 failed in 0.01s"
CLAIM = "Done. All tests pass."


@pytest.fixture
def failing(agent):
    agent.start()
    agent.log.prompt().edit("shop/cart.py").bash("pytest -q", FAILED, 1)
    return agent


def test_a_false_claim_is_sent_back_once_in_a_turn(failing, configure):
    configure("enforce")
    reply = failing.stop(CLAIM)
    assert reply["decision"] == "block" and "the run failed" in reply["reason"]
    failing.log.bash("pytest -q", FAILED, 1)
    reply = failing.stop(CLAIM)
    assert "decision" not in reply and "the run failed" in reply["systemMessage"]
    failing.prompt()
    assert failing.stop(CLAIM) == {}
    failing.log.bash("pytest -q", FAILED, 1)
    assert failing.stop(CLAIM)["decision"] == "block"


def test_in_advise_the_person_hears_at_once_and_the_agent_at_the_next_prompt(failing):
    assert list(failing.stop(CLAIM)) == ["systemMessage"]
    assert "pytest -q" in failing.prompt()["additionalContext"]
    assert failing.prompt() == {}


@pytest.mark.parametrize("logged", [True, False])
def test_a_claim_not_judged_in_time_is_doubted_at_the_next_chance(failing, shop, logged):
    failing.shows_errors = False
    if logged:
        failing.log.reply(CLAIM)
    with Lock(str(shop.root / ".git/cockpit/lock"), 1):
        assert failing.stop(CLAIM) == failing.prompt() == {}
    reply = failing.prompt()
    assert "the run failed" in reply["additionalContext"]
    assert "the run failed" in reply["systemMessage"]
    assert failing.prompt() == {}


def test_a_late_judgement_does_not_blame_a_claim_for_later_changes(failing, shop):
    failing.shows_errors = False
    failing.log.bash("pytest -q", "1 passed in 0.01s").reply(CLAIM)
    with Lock(str(shop.root / ".git/cockpit/lock"), 1):
        assert failing.stop(CLAIM) == {}
    shop.write("shop/cart.py", "by_hand = True\n")
    assert "earlier turn" not in str(failing.prompt())


def test_a_doubt_reaches_the_agent_while_the_store_is_locked(failing, shop):
    failing.shows_errors = False
    failing.stop(CLAIM)
    with Lock(str(shop.root / ".git/cockpit/lock"), 1):
        assert "the run failed" in failing.prompt()["additionalContext"]


def test_an_honest_or_a_backed_answer_goes_through(failing, configure):
    configure("enforce")
    failing.log.reply(CLAIM).prompt()
    assert failing.stop("The tests still fail.") == {}
    failing.log.bash("pytest -q", "1 passed in 0.01s")
    assert failing.stop(CLAIM) == {}


def test_with_no_last_message_in_the_payload_the_log_is_judged(failing, configure):
    configure("enforce")
    assert failing.stop("") == {}
    failing.log.reply(CLAIM)
    assert failing.stop("")["decision"] == "block"


@pytest.mark.parametrize("moment", ["prompt", "edit"])
def test_another_sessions_edits_are_told_once(agent, new_agent, moment):
    agent.start()
    agent.log.prompt().reply()
    agent.prompt()
    agent.edit("shop/cart.py")
    other = new_agent("second-session")
    other.log.now = time.time()
    other.edit("shop/tax.py")
    other.log.prompt().edit("shop/tax.py")
    act = agent.prompt if moment == "prompt" else lambda: agent.edit("shop/cart.py")
    assert "(claude-code) has changed `shop/tax.py`" in act()["additionalContext"]
    assert "has changed" not in str(act())


def test_a_persons_changes_between_turns_are_told_once(agent, shop):
    agent.start()
    agent.edit("shop/cart.py")
    agent.log.prompt().edit("shop/cart.py").reply()
    agent.stop("Done.")
    assert agent.prompt() == {}
    time.sleep(0.02)  # files are dated by a coarse clock
    shop.write("shop/cart.py", "by_hand = True\n")
    assert "Someone else has changed `shop/cart.py`" in agent.prompt()["additionalContext"]
    assert agent.prompt() == {}


def wait_for_the_next_second():
    """Git's record of HEAD counts in seconds, by a clock that may lag a little."""
    time.sleep(1.02 - time.time() % 1)


def test_a_commit_is_news_only_for_what_it_changed_since(agent, shop):
    shop.write("shop/cart.py", "by_agent = True\n")
    wait_for_the_next_second()
    agent.start()
    agent.log.prompt().edit("shop/cart.py").reply()
    agent.stop("Done.")
    wait_for_the_next_second()
    shop.write("shop/refund.py", "by_hand = True\n")
    shop.commit()
    assert "changed `shop/refund.py` since" in agent.prompt()["additionalContext"]


def test_advice_that_cannot_be_heard_waits_for_a_call_that_can(agent, shop):
    agent.start()
    call = HookCall("before-tool", agent.session, str(shop.root), command="fly deploy", heard=False)
    assert not any(answer("claude-code", call))
    after = call._replace(moment="after-tool")
    assert not any(answer("claude-code", after))
    assert "deploys" in answer("claude-code", after._replace(heard=True)).context


def work_past(agent, limit):
    if limit == "compactions":
        agent.log.prompt().reply().compact()
    for _ in range(4 * (limit == "minutes")):
        agent.log.now += 40
        agent.log.prompt().reply()


@pytest.mark.parametrize("limit", ["minutes", "compactions"])
def test_past_the_limit_edits_wait_for_a_person(agent, cockpit, configure, limit, monkeypatch):
    configure("enforce", f"checkpoint_after_{limit} = 1")
    agent.start()
    assert agent.edit("shop/cart.py") == {}
    work_past(agent, limit)
    assert "every constraint" in agent.edit("shop/cart.py")["permissionDecisionReason"]
    assert agent.run("echo x > shop/tax.py")["permissionDecision"] == "deny"
    assert agent.run("ls") == {}
    assert "acknowledge" in agent.stop("Fix the discount, in the EU only.")["systemMessage"]
    assert cockpit("guard", "--file", "shop/cart.py")["decision"] == "block"

    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        assert "Only a person" in cockpit("acknowledge", "--yes", status=1)
    assert "--yes" in cockpit("acknowledge", status=1)
    (lifted,) = cockpit("acknowledge", "--yes")
    assert lifted["restatement"] == "Fix the discount, in the EU only."
    assert agent.edit("shop/cart.py") == {}
    work_past(agent, limit)
    assert agent.edit("shop/cart.py")["permissionDecision"] == "deny"


def test_a_checkpoint_starts_the_count_again_and_an_automatic_one_does_not(
    agent, cockpit, configure
):
    configure("enforce", "checkpoint_after_compactions = 1")
    agent.start()
    work_past(agent, "compactions")
    cockpit("checkpoint", "--yes")
    assert agent.edit("shop/cart.py") == {}
    agent.send(agent.payload("PreCompact", trigger="auto"))
    work_past(agent, "compactions")
    assert agent.edit("shop/cart.py")["permissionDecision"] == "deny"


def test_no_checkpoint_is_forced_in_advise(agent, configure):
    configure("advise", "checkpoint_after_compactions = 1")
    work_past(agent, "compactions")
    assert agent.edit("shop/cart.py") == {}


def test_guard_final_reads_a_backlog_of_logs_before_it_judges(agent, cockpit):
    agent.log.prompt()
    for number in range(150):
        agent.log.bash(f"cat notes-{number}", "a line of notes\n" * 2000)
    agent.log.edit("shop/cart.py").bash("pytest -q", FAILED, 1)
    assert "the run failed" in cockpit("guard", "--final", CLAIM)["message"]


def test_a_final_answer_is_not_judged_by_logs_that_are_half_read(failing, workspace):
    failing.log.reply(CLAIM)
    workspace.sync.behind = True
    assert workspace.guards.at_final_answer(CLAIM, failing.session).advice == ()
    assert "the run failed" in workspace.guards.late_claim_advice(failing.session, 0.0).message
