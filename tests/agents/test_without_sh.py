"""The hooks for Windows, where there may be no `sh`. They need `pwsh` or `node` on PATH."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.setting_up import init

RULE = "EU regions only"


@pytest.fixture
def run(shop, cli, tmp_path):
    """With only git, cockpit and the given program on PATH."""
    init(shop, "--agent", "copilot", "--agent", "codex", "--agent", "opencode")
    cli.json("add", "rule", RULE)
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))

    def run(program, *arguments, payload=None, installed=True):
        if not (found := shutil.which(program)):
            pytest.skip(f"{program} is not installed")
        (folder / "powershell").symlink_to(found)
        if installed:
            (folder / "cockpit").symlink_to(
                shutil.which("cockpit", path=os.path.dirname(sys.executable))
            )
        done = subprocess.run(
            [found, *arguments],
            input=json.dumps({"cwd": str(shop.root), **(payload or {})}),
            cwd=shop.root,
            env={**os.environ, "PATH": str(folder), "POWERSHELL_TELEMETRY_OPTOUT": "1"},
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


@pytest.mark.parametrize("installed", [True, False])
@pytest.mark.parametrize("agent", ["copilot", "codex"])
def test_powershell_gets_the_brief_or_stays_silent(shop, run, agent, installed):
    if agent == "copilot":
        hooks = json.loads(shop.read(".github/hooks/cockpit.json"))["hooks"]
        line = hooks["userPromptSubmitted"][0]["powershell"]
        payload = {"sessionId": "s1", "prompt": "Go on."}
    else:
        hooks = json.loads(shop.read(".codex/hooks.json"))["hooks"]
        line = hooks["SessionStart"][0]["hooks"][0]["commandWindows"]
        payload = {"session_id": "s1", "hook_event_name": "SessionStart", "source": "startup"}

    output = run("pwsh", "-NoProfile", "-Command", line, payload=payload, installed=installed)
    assert RULE in json.dumps(json.loads(output)) if installed else output == ""


def test_opencodes_plugin_gets_the_brief(shop, run):
    script = (
        shop.read(".opencode/plugins/cockpit.js")
        + """
        const client = { session: { get: async () => ({}) } }, system = []
        const hooks = await Cockpit({ client, directory: process.cwd() })
        await hooks["chat.message"]({ sessionID: "s1" }, { parts: [] })
        await hooks["experimental.chat.system.transform"]({ sessionID: "s1" }, { system })
        console.log(system.join())"""
    )
    assert RULE in run("node", "--input-type=module", "-e", script)


def test_doctor_does_not_ask_for_sh(cli, run, tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    (folder / "cockpit").symlink_to(shutil.which("cockpit", path=os.path.dirname(sys.executable)))
    monkeypatch.setenv("PATH", str(folder))
    assert " ".join(cli("doctor").stdout.split()).count("With no `sh` here") == 3
