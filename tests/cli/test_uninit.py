import json
import shutil

import pytest

from cockpit.agents import registry
from tests.support.hooks import told_at_start
from tests.support.repos import Sandbox
from tests.support.setting_up import init, run, tree

SETTINGS = ".claude/settings.local.json"
THEIRS = {"type": "command", "command": "theirs.sh"}
HOOKS = {"hooks": {"SessionStart": [{"matcher": "compact", "hooks": [THEIRS]}]}}


def everything():
    return [*(f"--agent={name}" for name in registry.setups()), "--mcp", "--statusline"]


@pytest.fixture
def lived_in(shop, home):
    """Other tools' hooks and instructions, saved in the ways that editors save them."""
    dotfile = home / "settings.json"
    dotfile.write_text("\ufeff" + json.dumps(HOOKS, indent="\t"), newline="\r\n")
    dotfile.chmod(0o600)
    shop.write("AGENTS.md", b"Caf\xe9 rules.\r\nNo newline")
    (shop.root / "CLAUDE.md").symlink_to("AGENTS.md")
    shop.write(".mcp.json", '{"mcpServers": {"theirs": {"command": "x"}}}')
    shop.write(".codex/hooks.json", json.dumps(HOOKS))
    shop.write(".codex/config.toml", "# Mine.\nmodel = 'x'")
    shop.write(".gemini/settings.json", json.dumps(HOOKS, indent=4) + "\n\n")
    shop.write(".cursor/hooks.json", '{"version": 1, "hooks": {"stop": [{"command": "x"}]}}')
    shop.commit()
    (shop.root / ".claude/rules").mkdir(parents=True)
    (shop.root / SETTINGS).symlink_to(dotfile)
    return shop


@pytest.mark.parametrize("flags", [[], ["--personal"]])
def test_init_twice_and_uninit_leave_a_lived_in_repo_as_it_was(lived_in, home, flags):
    before, dotfile = tree(lived_in), (home / "settings.json").read_bytes()
    init(lived_in, *everything(), *flags)
    assert tree(lived_in) != before and (lived_in.root / SETTINGS).is_symlink()
    rule = run(lived_in, "add", "rule", "EU regions only", "--json").json
    init(lived_in, *flags)
    assert run(lived_in, "uninit").status == 0
    assert tree(lived_in) == before and (home / "settings.json").read_bytes() == dotfile
    assert (home / "settings.json").stat().st_mode & 0o777 == 0o600
    assert "EU regions only" in lived_in.read(rule["path"])
    assert not list(lived_in.root.glob(".git/cockpit/hook*"))


@pytest.mark.parametrize("in_git", [True, False])
def test_what_init_created_goes_with_its_empty_folders(shop, in_git):
    shutil.rmtree(shop.root / (".git/info" if in_git else ".git"))
    before = tree(shop)
    init(shop, "--personal")
    init(shop, *everything())
    run(shop, "uninit")
    assert tree(shop) == before
    assert "Nothing to undo" in run(shop, "uninit").err


@pytest.mark.parametrize("init_again", [False, True])
def test_only_cockpits_entries_leave_a_file_that_has_changed(shop, init_again):
    shop.write("AGENTS.md", "Be brief.\n")
    init(shop)
    settings = json.loads(shop.read(SETTINGS)) | {"permissions": {"allow": ["Bash(ls)"]}}
    settings["hooks"]["PreToolUse"][0]["hooks"].append(THEIRS)
    settings["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 99
    matcher = settings["hooks"]["PreToolUse"][0]["matcher"]
    shop.write(SETTINGS, json.dumps(settings, indent=2, sort_keys=True))
    shop.write("AGENTS.md", "# Shop\n" + shop.read("AGENTS.md") + "Be kind.\n")
    shop.write(".claude/rules/mine.md", "Mine.\n")
    if init_again:
        init(shop, "--statusline")
    assert f"{SETTINGS}\n" in run(shop, "uninit").out
    left = {"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [THEIRS]}]}}
    left["permissions"] = settings["permissions"]
    assert shop.read(SETTINGS) == json.dumps(left, indent=2, sort_keys=True)
    assert shop.read("AGENTS.md") == "# Shop\nBe brief.\nBe kind.\n"
    assert [path.name for path in shop.root.glob(".claude/rules/*")] == ["mine.md"]


@pytest.mark.parametrize("meanwhile", ["nothing", "init again", "another worktree"])
def test_personal_settings_that_git_never_showed_stay_out_of_git(shop, tmp_path, meanwhile):
    init(shop)
    shop.write(SETTINGS, json.dumps(json.loads(shop.read(SETTINGS)) | {"env": {"KEY": "mine"}}))
    other = Sandbox(tmp_path / "other")
    if meanwhile == "init again":
        init(shop, "--statusline")
    elif meanwhile == "another worktree":
        shop.git("worktree", "add", "-q", str(other.root))
        init(other)
    run(shop, "uninit")
    if meanwhile == "another worktree":
        run(other, "uninit")
    assert json.loads(shop.read(SETTINGS)) == {"env": {"KEY": "mine"}}
    assert SETTINGS not in shop.git("status", "--porcelain", "-uall")
    assert "cockpit" not in shop.read(".git/info/exclude")


def test_a_file_of_cockpits_that_was_reworded_stays_and_is_named(shop):
    init(shop)
    skill = ".claude/skills/cockpit/SKILL.md"
    reworded = shop.write(skill, shop.read(skill).replace("dead end", "blind alley")).read_text()
    assert f"{skill}, which still mentions cockpit" in run(shop, "uninit").out
    assert shop.read(skill) == reworded


def test_a_dry_run_or_a_broken_file_changes_nothing(shop):
    init(shop)
    written, before = shop.read(SETTINGS), tree(shop)
    assert "+++ /dev/null" in run(shop, "uninit", "--dry-run").out and tree(shop) == before
    shop.write(SETTINGS, written + ",")
    before, done = tree(shop), run(shop, "uninit")
    assert done.status == 1 and "settings.local.json, line" in done.err and tree(shop) == before


def test_it_works_after_the_repo_has_moved(shop, tmp_path):
    before = tree(shop)
    init(shop)
    moved = Sandbox(shop.root.rename(tmp_path / "moved"))
    init(moved)
    run(moved, "uninit")
    assert tree(moved) == before


def test_another_worktree_stays_connected_until_its_own_uninit(shop, tmp_path):
    before = tree(shop)
    shop.git("worktree", "add", "-q", str(tmp_path / "other"))
    other = Sandbox(tmp_path / "other")
    init(shop)
    init(other)
    run(other, "add", "rule", "EU regions only")
    run(shop, "uninit")
    assert "EU regions only" in told_at_start(other)
    assert SETTINGS not in other.git("status", "--porcelain", "-uall")
    run(other, "uninit")
    assert tree(shop) == before


def test_hooks_that_init_did_not_add_are_named_and_left(shop):
    by_hand = {"hooks": [{"type": "command", "command": "cockpit hook claude-code"}]}
    shop.write(SETTINGS, json.dumps({"hooks": {"SessionStart": [by_hand]}}))
    assert run(shop, "uninit", "--json").json["still_connected"] == ["claude-code"]
