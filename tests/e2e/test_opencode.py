"""What only OpenCode's plugin does, and what needs a client that outlives its turn."""

import shutil
import time

import pytest

from cockpit.agents.registry import log_source
from cockpit.model.events import UserAnswered
from tests.agents.reading import found_in
from tests.e2e.rigs.opencode import WINDOW
from tests.e2e.rigs.scripted import DONE, Reply, use, wait_until
from tests.e2e.story import counts, failures, only, set_guards
from tests.e2e.test_states import OPTIONS, Watched
from tests.support.setting_up import init

both = only("opencode", "opencode2")


def words(text):
    return [{"type": "text", "text": text}]


@both
def test_a_subagents_failure_counts_and_the_plugin_gives_the_window(cli, agent):
    delegate = agent.delegating("Run the tests.")
    requests = agent.ask("Check it.", delegate, agent.run("pytest -q"), Reply("Red."), DONE)

    (session,) = cli.json("status")["sessions"]
    context = session["context"]
    assert counts(requests) == [1, 0, 0, 1]
    assert len(failures(cli)) == 1
    assert (context["window"], context["compacts_at"]) == (WINDOW, agent.compacts_at)


@only("opencode")
def test_a_live_client_hears_corrections_and_one_brief_after_a_manual_compaction(cli, agent):
    with agent.serving() as post:
        post("message", parts=words("Look around."))
        cli.json("add", "rule", "Never use Redis")
        post("message", parts=words("Look again."))
        post("summarize", providerID="mock", modelID="shop")
        post("message", parts=words("And once more."))
        (session,) = cli.json("status")["sessions"]

    assert counts(agent.requests) == [1, 1, 1]
    assert counts(agent.requests[:2], "Never use Redis") == [0, 1]
    assert session["context"]["compactions"] == 1
    assert any("Do not copy the cockpit brief" in request for request in agent.side_requests)


@only("opencode")
def test_enforce_sends_a_false_claim_back(shop, agent):
    set_guards(shop, "enforce")
    agent.replies[:] = agent.run("pytest -q"), Reply("All tests pass."), Reply("They do not.")
    with agent.serving() as post:
        post("message", parts=words("Fix the discount."))
        wait_until(lambda: not agent.replies)

    assert counts(agent.requests, "but the run failed") == [0, 0, 1]


@both
def test_the_plugin_says_when_the_client_will_never_compact(shop, cli, agent):
    shop.write("opencode.json", '{"compaction": {"auto": false}}')
    agent.ask("Count.", agent.run("echo full", tokens=agent.full), DONE)

    context = cli.json("status")["sessions"][0]["context"]
    assert (context["window"], context["compacts_at"], context["compactions"]) == (WINDOW, None, 0)


@only("opencode2")
def test_a_background_commands_failure_counts_when_it_ends(cli, agent):
    background = use("shell", command="pytest -q; s=$?; touch ended; exit $s", background=True)
    waiting = agent.run("until [ -e ended ]; do sleep 0.2; done; sleep 1")
    agent.ask("Check it.", background, waiting, DONE)

    assert failures(cli) == ["test_discount fails"]


@only("opencode2")
def test_the_summariser_is_told_to_leave_the_brief_out(agent):
    agent.ask("Count.", agent.run("echo full", tokens=agent.full), DONE)

    assert any("Do not copy the cockpit brief" in request for request in agent.side_requests)


@pytest.mark.skipif(not shutil.which("tmux"), reason="dialogs need a terminal")
def test_version_2_through_dialogs_a_correction_and_an_error(shop, cli, client, request):
    rig = client("opencode2")
    init(shop, "--agent", "opencode")
    rig.trust()
    shop.write("opencode.json", '{"permission": {"bash": "ask"}}')
    asked = {"question": "Which unit?", "header": "Unit", "options": OPTIONS}
    rig.replies[:] = rig.run("touch made; sleep 60"), use("question", questions=[asked])
    seen = Watched(rig)
    request.addfinalizer(lambda: seen.tmux("kill-server"))

    seen.start("--standalone", "--prompt", "Make the file.")
    seen.reaches("permission", "Allow once")
    seen.enter()
    seen.reaches("working")
    seen.press("Escape")
    time.sleep(0.5)
    seen.press("Escape")
    seen.reaches("finished", "nterrupted")
    cli.json("add", "rule", "Never use Redis")
    seen.type("Ask me.")
    seen.reaches("answer", "Which unit?")
    seen.enter()
    seen.reaches("finished", "Done.")
    assert counts(rig.requests, "Never use Redis") == [0, 1, 1]
    (log,) = log_source("opencode").find_logs(str(shop.root), {})
    assert found_in(log.path, UserAnswered) == [("Which unit?", "Cents")]
    rig.replies[:] = [Reply(status=400)]
    seen.type("Go on.")
    seen.reaches("error")
