import os
import sys
import time

import pytest

from cockpit.setup import doctor
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import told_at_start
from tests.support.repos import Sandbox
from tests.support.setting_up import init, run

SETTINGS = ".claude/settings.local.json"


@pytest.fixture(autouse=True)
def nothing_on_path(monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)


def findings(sandbox, state="broken"):
    done = run(sandbox, "doctor", "--json")
    checks = done.json["checks"]
    assert done.status == any(check["state"] == "broken" for check in checks)
    return " ".join(f"{one['message']} {one['fix']}" for one in checks if one["state"] == state)


def test_before_init_it_gives_the_fix_and_says_where_it_looked_and_things_live(shop, home):
    done = run(shop, "doctor")
    assert done.status == 1 and "cockpit init --agent claude-code" in done.out
    for place in (home / ".claude/projects", shop.root / ".git/cockpit", shop.root / ".cockpit"):
        assert str(place) in done.out


def test_a_session_from_before_init_is_no_fault(shop, home):
    ClaudeLog(home, shop.root, start=time.time() - 600).prompt().reply()
    init(shop)
    assert findings(shop) == "" and "Found 1 session" in findings(shop, "ok")


@pytest.mark.parametrize("arrives", [True, False])
def test_the_last_sessions_log_shows_whether_the_brief_arrived(shop, home, arrives):
    init(shop)
    run(shop, "add", "rule", "EU regions only")
    brief, log = told_at_start(shop), ClaudeLog(home, shop.root, "s1")
    log.hook_context(brief if arrives else "Something else").prompt().reply()
    assert ("log does not show it" in findings(shop)) != arrives
    assert ("log shows the brief" in findings(shop, "ok")) == arrives


def test_a_session_that_never_called_the_hook_is_told_from_a_deleted_index(shop, home):
    init(shop)
    ClaudeLog(home, shop.root, "s1").prompt().reply()
    assert "never called the hook" in findings(shop)
    told_at_start(shop)
    for path in shop.root.glob(".git/cockpit/index.db*"):
        path.unlink()
    assert findings(shop) == ""


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        (SETTINGS, "{}", "hooks are not installed"),
        (SETTINGS, "{,}", "settings.local.json, line 1"),
        (".claude/settings.json", '{"disableAllHooks": true}', "switches off every hook"),
        (".git/cockpit/hook.py", "", "cannot run"),
        (".git/cockpit/setup.json", "[]", "is damaged"),
        (".cockpit/config.toml", "[brief\n", "config.toml: it is not valid TOML"),
        (".cockpit/config.toml", "version = 99\n", "Upgrade cockpit"),
        (".cockpit/rules/a.md", "---\nnext: [\n---\n# A\n", "rules/a.md"),
    ],
)
def test_each_broken_link_is_named(shop, name, content, said):
    init(shop)
    shop.write(name, content)
    assert said in findings(shop)


def test_a_moved_repo_is_broken_until_init_runs_again(shop, tmp_path):
    init(shop)
    moved = Sandbox(shop.root.rename(tmp_path / "moved"))
    assert "cannot run" in findings(moved)
    init(moved)
    assert findings(moved) == ""


def test_a_python_that_has_gone_matters_unless_cockpit_is_on_path(shop, home, monkeypatch):
    with monkeypatch.context() as before:
        before.setattr(sys, "executable", "/gone/bin/python")
        init(shop)
    assert "cannot run" in findings(shop)
    (home / "cockpit").symlink_to(os.path.join(os.path.dirname(sys.executable), "cockpit"))
    monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.defpath}")
    assert findings(shop) == "" and "falls back on" in findings(shop, "note")


def test_a_hook_that_runs_another_version_is_broken(shop, monkeypatch):
    init(shop)
    monkeypatch.setattr(doctor, "__version__", "99.0")
    assert "this is cockpit 99.0" in findings(shop)


def test_a_command_from_the_working_tree_is_never_run(shop):
    init(shop)
    shop.write(SETTINGS, shop.read(SETTINGS).replace(sys.executable, "touch ran; python"))
    assert "was not tried" in findings(shop) and not (shop.root / "ran").exists()


def test_an_mcp_server_that_agents_cannot_start_is_broken(shop):
    assert "not on PATH" in init(shop, "--mcp").err
    assert "not on PATH" in findings(shop)
