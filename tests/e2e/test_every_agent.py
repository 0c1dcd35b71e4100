"""The same promises, with each real client."""

import os
import shutil

import pytest

from cockpit.agents.registry import blind_to, hooked_after_compaction, log_source, setups
from cockpit.model.events import UserSaid
from tests.agents.reading import found_in
from tests.e2e.rigs.scripted import DONE, SUMMARY, Reply, use
from tests.e2e.story import POINTER, RULE, counts, failures, only, set_guards
from tests.support.repos import Sandbox
from tests.support.setting_up import init

FIX = "sed -i 's|- percent|* (100 - percent) / 100|' shop/cart.py"


@pytest.mark.parametrize("name", ["codex", "copilot", "gemini"])
def test_trust_is_asked_for_until_the_clients_own_settings_give_it(shop, client, name):
    rig, setup = client(name), setups()[name]
    init(shop, "--agent", name)
    assert any(ailment.broken for ailment in setup.ailments(str(shop.root)))
    rig.trust()
    assert setup.ailments(str(shop.root)) == []


def test_a_rule_arrives_once_and_a_failing_command_shows_in_status(shop, cli, agent):
    report = Reply("One fails.", tokens=17_000)
    requests = agent.ask("Run the tests.", agent.run("pytest -q"), report)

    status = cli.json("status")
    (session,) = status["sessions"]
    assert counts(requests) == counts(requests, POINTER) == [1, 1]
    assert "test_discount" in failures(cli)[0]
    assert (session["agent"], session["context"]["tokens"]) == (agent.agent, 17_000)
    assert status["delivery"]["arrived"] is (None if "delivery" in blind_to(agent.agent) else True)
    assert cli("doctor").returncode == 0
    assert shop.git("status", "--porcelain") == ""


def test_a_session_launched_in_a_subfolder_is_watched_and_gets_the_brief(cli, agent):
    (request,) = agent.ask("Look around.", DONE, cwd="shop")

    # Gemini reads its settings only where it is launched, so it has just the pointer.
    assert (request.count(RULE), request.count(POINTER)) == (agent.agent != "gemini", 1)
    assert len(cli.json("status")["sessions"]) == 1


def test_a_linked_worktree_that_never_ran_init_gets_the_brief(shop, agent):
    # Beside the main checkout, so that no client finds its files by looking upwards.
    agent.sandbox = other = Sandbox(shop.root.parent / "other")
    shop.git("worktree", "add", "-q", str(other.root))
    if agent.agent != "codex":  # it has the main checkout's trust
        agent.trust()
    (request,) = agent.ask("Look around.", DONE)

    assert request.count(RULE) == 1
    assert len(other.json("status")["sessions"]) == 1


@only("codex")
def test_codex_runs_only_the_main_checkouts_hooks_and_doctor_says_so(shop, agent):
    other = Sandbox(shop.root.parent / "other")
    shop.git("worktree", "add", "-q", str(other.root))
    (shop.root / ".codex" / "hooks.json").unlink()
    (request,) = agent.ask("Look around.", DONE, cwd=other.root)

    assert RULE not in request
    assert "only the main checkout's hooks" in other.cockpit("doctor").stdout


def test_the_rule_lasts_through_a_resume_and_returns_once_after_a_compaction(cli, agent):
    # Gemini compacts only what came before the present turn, and only if that saves room.
    agent.ask("Count.", agent.run("seq 900"), DONE)
    filling = agent.run("echo full", tokens=agent.full)
    # Copilot compacts in the background, and its log shows that a moment after it has.
    after = agent.run("sleep 1"), agent.run("sleep 1; echo on")
    requests = agent.ask("Carry on.", filling, *after, DONE, resume=True)

    (session,) = cli.json("status")["sessions"]
    assert session["context"]["compactions"] == 1
    assert "Count." in requests[0] and SUMMARY.text in requests[-1]
    if hooked_after_compaction(agent.agent):
        # The resume brought a newer brief. Only OpenCode's plugin can take back the old one.
        assert counts(requests) == [1 if agent.agent == "opencode" else 2, 1, 1, 1]
    else:
        # With no hook for it, the brief comes back with the next tool result.
        assert counts(requests) in ([1, 0, 1, 1], [1, 1, 0, 1])


def test_advice_reaches_the_model_and_stops_nothing(shop, agent):
    requests = agent.ask("Ship it.", agent.run("touch deployed"), DONE)

    assert (shop.root / "deployed").exists()
    assert counts(requests, "forbids running") == [0, 1]


def test_a_denied_command_does_not_run_and_is_no_failure(shop, cli, agent):
    set_guards(shop, "enforce")
    requests = agent.ask("Ship it.", agent.run("touch deployed"), DONE)

    assert not (shop.root / "deployed").exists()
    assert counts(requests, "forbids running") == [0, 1]
    assert failures(cli) == []


@only("claude-code", "codex", "copilot", "gemini", "opencode2")
def test_a_false_claim_is_sent_back_once_and_not_as_the_users_words(shop, agent):
    set_guards(shop, "enforce")
    claim = Reply("All tests pass.")
    requests = agent.ask("Run the tests.", agent.run("pytest -q"), claim, claim)

    (log,) = log_source(agent.agent).find_logs(str(shop.root), {})
    assert counts(requests, "but the run failed")[:2] == [0, 0]
    assert len(requests) == 3 and "but the run failed" in requests[2]
    assert [said.text for said in found_in(log.path, UserSaid)] == ["Run the tests."]


def test_the_agent_calls_a_tool_of_the_server_that_init_registered(shop, cli, agent):
    init(shop, "--mcp")
    decision = cli.json("add", "decision", "Round per line")
    cli.json("close", decision["id"])
    search = use(f"{agent.mcp_prefix}search", text="round")
    waiting = getattr(agent, "waiting_for_servers", ())
    requests = agent.ask("What did we decide?", *waiting, search, DONE)

    assert counts(requests[-2:], f"{decision['id']} decision, closed") == [0, 1]


@only("codex")
def test_codex_still_needs_approval_for_a_tool_that_writes(shop, cli, agent):
    init(shop, "--mcp")
    record = use(f"{agent.mcp_prefix}record", kind="decision", title="Round per line")
    requests = agent.ask("Write it down.", record, DONE)

    assert counts(requests, "approval is unavailable") == [0, 1]
    assert cli.json("list", "decision") == []


def test_the_agent_works_on_where_cockpit_is_missing(shop, agent):
    shutil.rmtree(shop.root / ".git" / "cockpit")
    folders = agent.env["PATH"].split(os.pathsep)
    agent.set_path(folder for folder in folders if not shutil.which("cockpit", path=folder))

    first, _ = agent.ask("Ship it.", agent.run("touch deployed"), DONE)

    assert (shop.root / "deployed").exists()
    assert (first.count(RULE), first.count(POINTER)) == (0, 1)


@only("codex")
def test_codex_starts_with_claude_codes_failure_and_closes_it(cli, claude, agent):
    claude.ask("Run the tests.", claude.run("pytest -q"), Reply("One fails."))
    (failure,) = failures(cli)

    requests = agent.ask("Fix it.", agent.run(FIX), agent.run("pytest -q"), DONE)

    assert requests[0].count(failure) == 1
    assert failures(cli) == []
