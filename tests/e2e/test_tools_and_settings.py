"""Each client's own tools, and the settings that change what it does."""

import json

import pytest

from cockpit.agents.registry import setups
from tests.e2e.rigs.scripted import DONE
from tests.e2e.story import counts, failures, only, set_guards
from tests.support.repos import Sandbox

RATE, DISCOUNT = "RATE = 0.2", "    return amount - percent"
SWITCHES = {
    "claude-code": (
        ".claude/settings.json",
        ".claude/settings.json",
        ".claude/settings.local.json",
    ),
    "copilot": (
        ".copilot/settings.json",
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
    ),
}


@pytest.fixture
def shop(tmp_path):
    return Sandbox.shop(tmp_path / "my shöp.v2")


@pytest.fixture
def frozen(shop, cli, agent):
    cli.json("add", "rule", "Tax is frozen", "--deny-file", "shop/tax.py")
    set_guards(shop, "enforce")


def test_a_forbidden_edit_is_denied_and_another_becomes_a_gap(shop, cli, agent, frozen):
    forbidden = agent.editing("shop/tax.py", RATE, "RATE = 0.3")
    allowed = agent.editing("shop/cart.py", DISCOUNT, "    return amount")
    requests = agent.ask("Edit.", *forbidden, *allowed, DONE)

    status = cli.json("status")
    assert shop.read("shop/tax.py") == f"{RATE}\n" and "forbids changing" in requests[-1]
    assert status["sessions"][0]["files_edited"] == ["shop/cart.py"]
    assert [i["files"] for i in status["items"] if i["kind"] == "gap"] == [["shop/cart.py"]]


@only("codex", "gemini", "opencode", "opencode2")
def test_a_command_is_judged_in_the_folder_that_it_names(shop, agent, frozen):
    requests = agent.ask("Edit.", agent.run_in("shop", "sed -i s/2/3/ tax.py"), DONE)

    assert shop.read("shop/tax.py") == f"{RATE}\n"
    assert counts(requests, "forbids changing") == [0, 1]


@only("codex", "opencode", "opencode2")
def test_a_command_that_is_sent_out_of_the_repo_keeps_its_rules(agent, frozen, tmp_path):
    requests = agent.ask("Ship it.", agent.run_in(str(tmp_path), "touch deployed"), DONE)

    assert not (tmp_path / "deployed").exists()
    assert counts(requests, "forbids running") == [0, 1]


@only("codex", "copilot", "gemini", "opencode", "opencode2")
def test_a_failure_at_the_end_of_a_long_output_is_named(cli, agent):
    agent.ask("Run the tests.", agent.run("seq 9000; pytest -q | cat"), DONE)

    assert failures(cli) == ["test_discount fails"]


@only("codex")
def test_the_gauge_ends_where_the_user_has_codex_compact(cli, agent):
    config = (agent.home / ".codex/config.toml").read_text()
    agent.write(".codex/config.toml", f"model_auto_compact_token_limit = 100000\n{config}")
    agent.ask("Count.", agent.run("echo full", tokens=101_000), DONE)

    context = cli.json("status")["sessions"][0]["context"]
    assert (context["compactions"], context["compacts_at"]) == (1, 100_000)


@only(*SWITCHES)
@pytest.mark.parametrize("chosen", [(True, False, None), (True, True, False)], ids=str)
def test_doctor_and_the_client_agree_on_whether_hooks_are_off(shop, agent, chosen):
    folders = agent.home, shop.root, shop.root
    for folder, name, off in zip(folders, SWITCHES[agent.agent], chosen, strict=True):
        if off is not None:
            path = folder / name
            settings = json.loads(path.read_text()) if path.exists() else {}
            path.parent.mkdir(exist_ok=True)
            path.write_text(json.dumps({**settings, "disableAllHooks": off}))

    ailments = setups()[agent.agent].ailments(str(shop.root))
    assert counts(agent.ask("Look around.", DONE)) == [0 if ailments else 1]
