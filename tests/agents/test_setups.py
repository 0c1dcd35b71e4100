"""What every agent's set-up promises."""

from types import SimpleNamespace

import pytest

from cockpit.agents.registry import setups
from tests.agents.installing import POINTER, ailments, install

AGENTS = list(setups())
MCP = ("cockpit", "mcp")

every_agent = pytest.mark.parametrize("agent", AGENTS)


@every_agent
def test_a_plan_connects_the_agent_and_then_has_nothing_left_to_do(shop, agent):
    setup, root = setups()[agent], str(shop.root)
    assert not setup.connected(root) and not setup.detected(root)

    changes = install(shop, agent, mcp_command=MCP)

    assert any(b'"mcp"' in change.after for change in changes.values())
    assert setup.connected(root) and setup.detected(root)
    assert install(shop, agent, mcp_command=MCP) == {}
    assert all(ailment.message and ailment.fix for ailment in setup.ailments(root))


@every_agent
def test_files_for_the_team_hold_no_path_of_this_machine_and_no_unasked_server(shop, agent):
    for name, change in install(shop, agent).items():
        assert change.personal or b"/this/machine" not in change.after, name
        assert b'"mcp"' not in change.after, name


@every_agent
def test_a_personal_plan_changes_no_tracked_file(shop, agent):
    for name, change in install(shop, agent, mcp_command=MCP).items():
        if change.personal:
            (shop.root / name).unlink()
        else:
            shop.write(name, "{}\n" if name.endswith(".json") else "# The team's own\n")
    shop.commit()

    changes = install(shop, agent, mcp_command=MCP, personal=True)

    assert all(change.personal for change in changes.values())
    assert shop.git("diff", "--name-only") == ""


@every_agent
def test_no_new_file_switches_off_the_repos_instructions(shop, agent):
    shop.write("CLAUDE.md", "Use tabs.\n")
    assert not {"AGENTS.md", "AGENTS.override.md"} & install(shop, agent).keys()


@pytest.mark.parametrize("agents", [AGENTS, AGENTS[::-1]], ids=["in order", "reversed"])
def test_all_agents_together_write_one_pointer_to_a_file_and_settle_at_once(shop, agents):
    shop.write("AGENTS.md", "Use tabs.\r\n")
    changes = install(shop, *agents, mcp_command=MCP)

    assert max(change.after.count(POINTER.encode()) for change in changes.values()) == 1
    assert shop.read("AGENTS.md").startswith("Use tabs.\r\n")
    assert install(shop, *agents, mcp_command=MCP) == {}


@pytest.mark.parametrize(
    ("agent", "fix"), [("codex", "pipx"), ("copilot", "pipx"), ("gemini", "WSL"), ("cursor", "WSL")]
)
def test_on_windows_what_a_clients_hooks_lack_is_named(shop, monkeypatch, agent, fix):
    install(shop, agent)
    monkeypatch.setattr("cockpit.agents.installing.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr("cockpit.agents.installing.shutil", SimpleNamespace(which=lambda _: None))
    assert fix in ailments(shop, agent)[0].fix
