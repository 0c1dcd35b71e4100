import os
import socket
from pathlib import Path

import pytest

from tests.e2e.rigs.claude_code import ClaudeRig
from tests.e2e.rigs.codex import CodexRig
from tests.e2e.rigs.copilot import CopilotRig
from tests.e2e.rigs.gemini import GeminiRig
from tests.e2e.rigs.opencode import OpenCode2Rig, OpenCodeRig
from tests.e2e.story import RULE
from tests.support.setting_up import init

RIGS = {rig.agent: rig for rig in (ClaudeRig, CodexRig, CopilotRig, GeminiRig, OpenCodeRig)}
RIGS["opencode2"] = OpenCode2Rig


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.e2e)


@pytest.fixture
def client(shop, home):
    """`client("codex")` rigs the program that COCKPIT_E2E_CODEX names, or skips the test."""
    rigs = []

    def rigged(agent):
        variable = f"COCKPIT_E2E_{agent.partition('-')[0].upper()}"
        if not os.environ.get(variable):
            pytest.skip(f"{variable} names no client")
        if any(device.startswith(("eth", "en", "wl")) for _, device in socket.if_nameindex()):
            pytest.fail("the network is not cut off: start these tests with tests/e2e/run")
        rigs.append(RIGS[agent](os.environ[variable], shop, home))
        return rigs[-1]

    yield rigged
    for rig in rigs:
        rig.server.shutdown()


@pytest.fixture
def claude(client):
    """Claude Code in the shop, not yet connected."""
    rig = client("claude-code")
    rig.trust()
    return rig


@pytest.fixture(params=RIGS)
def agent(request, client, shop, cli):
    """Each client, connected and trusted. So is Claude Code, whose hooks some others run too."""
    rig = client(request.param)
    init(shop, "--agent", "claude-code", "--agent", rig.agent)
    rig.trust()
    cli.json("add", "rule", RULE, "--deny-command", "touch deployed*")
    shop.commit("Add cockpit")
    return rig
