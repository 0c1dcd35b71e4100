import json
import subprocess
from pathlib import Path

import pytest

from cockpit.agents.adapter import Installation
from cockpit.agents.registry import setups
from cockpit.base.errors import CockpitError
from tests.agents import installing

SETUP = setups()["claude-code"]
COMMAND = "'/py' -I -S '/w/.git/cockpit/hook.py' hook claude-code 2>/dev/null || true"
SETTINGS, POINTER = ".claude/settings.local.json", ".claude/rules/cockpit.md"
FOREIGN = {"matcher": "compact", "hooks": [{"type": "command", "command": "x hook claude-code"}]}


@pytest.fixture
def root(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / POINTER).parent.mkdir(parents=True)
    return tmp_path


def install(root, command=COMMAND, pointer="Read the brief.", personal=False):
    changes = SETUP.plan(Installation(str(root), command, pointer, personal))
    for change in changes:
        Path(change.path).write_bytes(change.after)
    return {Path(change.path).relative_to(root).as_posix(): change.personal for change in changes}


def hooks(root):
    return json.loads((root / SETTINGS).read_text())["hooks"]


def track(root, name, content):
    (root / name).write_text(content)
    subprocess.run(["git", "-C", root, "add", "-f", name], check=True)


def test_a_fresh_repo_gets_hooks_and_a_pointer_once(root):
    assert not SETUP.connected(str(root))
    assert install(root) == {SETTINGS: True, POINTER: False}
    group = {"hooks": [{"type": "command", "command": COMMAND, "timeout": 10}]}
    others = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
    assert hooks(root) == {
        "PreToolUse": [{"matcher": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit", **group}],
        "Notification": [{"matcher": "elicitation_dialog", **group}],
        **{name: [group] for name in (*others, "PermissionRequest", "StopFailure")},
    }
    assert SETUP.connected(str(root))
    assert install(root) == {}


def test_foreign_hooks_stay_and_ours_is_updated_in_place(root):
    (root / SETTINGS).write_text(json.dumps({"hooks": {"SessionStart": [FOREIGN]}}, indent=4))
    install(root, "cockpit hook claude-code")
    before = (root / SETTINGS).read_text()

    assert install(root) == {SETTINGS: True}
    assert (root / SETTINGS).read_text() == before.replace("cockpit hook claude-code", COMMAND)
    assert hooks(root)["SessionStart"][0] == FOREIGN


def test_every_start_is_covered_though_our_entry_was_narrowed(root):
    narrowed = {"matcher": "startup", "hooks": [{"type": "command", "command": COMMAND}]}
    (root / SETTINGS).write_text(json.dumps({"hooks": {"SessionStart": [narrowed]}}))
    install(root)
    assert [group.get("matcher") for group in hooks(root)["SessionStart"]] == ["startup", None]
    assert install(root) == {}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"a": 1,\n"b" 2}', "line 3: it is not valid JSON"),
        (b'{"a": 1,}', "line 1: it is not valid JSON"),
        (b'{\n"a": "\xff"}', "line 2: it is not UTF-8"),
        (b"[]", "line 1: the top level should be an object"),
        (b'{\n"hooks": []}', "line 2: hooks should be an object"),
        (b'{"hooks": {\n\n"PreCompact": {}}}', "line 3: hooks.PreCompact should be a list"),
        (b'{"hooks": {"SessionStart": [1]}}', "line 1: hooks.SessionStart[0] should be an object"),
    ],
)
def test_settings_that_cannot_be_merged_are_refused(root, content, cause):
    (root / SETTINGS).write_bytes(content)
    with pytest.raises(CockpitError) as raised:
        install(root)
    assert f"{root / SETTINGS}, {cause}" in raised.value.message
    assert not SETUP.connected(str(root))


def test_machine_paths_never_go_into_tracked_settings(root):
    track(root, SETTINGS, "{}")
    with pytest.raises(CockpitError, match="git rm --cached"):
        install(root)


def test_a_personal_install_leaves_a_tracked_pointer_alone(root):
    assert install(root, personal=True) == {SETTINGS: True, POINTER: True}
    track(root, POINTER, "The team's own.\n")
    assert install(root, personal=True) == {}


def test_a_new_pointer_replaces_the_old_and_keeps_other_text(root):
    (root / POINTER).write_bytes(b"Ours.\r\n")
    install(root, pointer="Old")
    install(root, pointer="New")
    assert (root / POINTER).read_bytes() == (
        b"Ours.\r\n\r\n<!-- cockpit -->\r\nNew\r\n<!-- /cockpit -->\r\n"
    )


def test_the_skill_and_the_server_join_what_is_there_and_are_then_left_alone(shop):
    shop.write(".mcp.json", '{"mcpServers": {"db": {"command": "db"}}}')
    changes = installing.install(shop, "claude-code", mcp_command=("cockpit", "mcp"))
    assert changes[".claude/skills/cockpit/SKILL.md"].after.decode() == installing.SKILL
    assert json.loads(shop.read(".mcp.json"))["mcpServers"] == {
        "db": {"command": "db"},
        "cockpit": {"command": "cockpit", "args": ["mcp"]},
    }
    shop.write(".claude/skills/cockpit/SKILL.md", "Reworded.")
    assert installing.install(shop, "claude-code", mcp_command=("uvx", "cockpit", "mcp")) == {}


@pytest.mark.parametrize(
    ("users", "teams", "local", "off"),
    [(True, False, None, True), (True, True, False, False), (False, False, True, True)],
)
def test_only_local_settings_switch_hooks_back_on(root, home, users, teams, local, off):
    (home / ".claude").mkdir()
    shared = ".claude/settings.json"
    for path, value in {home / shared: users, root / shared: teams, root / SETTINGS: local}.items():
        path.write_text(json.dumps({"disableAllHooks": value}))
    assert bool(SETUP.ailments(str(root))) is off


def test_an_organisation_that_allows_only_its_own_hooks_is_named(root, home, monkeypatch):
    managed = home / "managed-settings.json"
    managed.write_text('{"allowManagedHooksOnly": true}')
    monkeypatch.setattr("cockpit.agents.claude_code.setup._MANAGED_SETTINGS", [str(managed)])
    (ailment,) = SETUP.ailments(str(root))
    assert ailment.broken and str(managed) in ailment.message
