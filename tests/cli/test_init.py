import json
import re
import shlex

import pytest

from cockpit.agents import registry
from cockpit.brief.tokenizer import exact_tokens
from cockpit.cli.dispatch import build_parser
from tests.support.hooks import told_at_start
from tests.support.repos import Sandbox
from tests.support.setting_up import init, run, tree

SETTINGS = ".claude/settings.local.json"
FOREIGN = {"matcher": "compact", "hooks": [{"type": "command", "command": "theirs.sh"}]}


def files(sandbox):
    paths = (path for path in sandbox.root.rglob("*") if path.is_file())
    # Any command may update these two, which follow the logs and git.
    following = ("index.db", "changes.json")
    return {path: path.read_bytes() for path in paths if not path.name.startswith(following)}


def untracked(sandbox):
    return sorted(line[3:] for line in sandbox.git("status", "--porcelain", "-uall").splitlines())


def test_what_init_leaves_to_commit_is_the_same_on_every_machine(shop, tmp_path):
    assert shop.cockpit("init").returncode == 0
    other = Sandbox.shop(tmp_path / "a path with spaces")
    init(other)
    shared = untracked(shop)
    assert {".claude/rules/cockpit.md", ".cockpit/.gitignore", ".cockpit/config.toml"} <= {*shared}
    assert SETTINGS not in shared and ".cockpit/HANDOFF.md" not in shared
    assert [shop.read(name) for name in shared] == [other.read(name) for name in shared]
    assert exact_tokens(shop.read(".claude/rules/cockpit.md")) <= 150
    run(other, "add", "rule", "EU regions only")
    assert "EU regions only" in told_at_start(other)


def test_init_merges_once_and_switches_off_no_instruction_file(shop, cli):
    shop.write("AGENTS.md", "Be brief.\n")
    shop.write(SETTINGS, json.dumps({"model": "x", "hooks": {"SessionStart": [FOREIGN]}}))
    cli("init", "--agent", "claude-code")
    settings = json.loads(shop.read(SETTINGS))
    assert settings["model"] == "x" and settings["hooks"]["SessionStart"][:-1] == [FOREIGN]
    once = files(shop)
    assert cli.json("init", "--agent", "claude-code")["changes"] == []
    assert files(shop) == once
    assert not list(shop.root.glob("CLAUDE*"))


def test_a_dry_run_shows_the_diff_and_writes_nothing(shop, cli):
    before = files(shop)
    done = cli("init", "--dry-run")
    assert f"+++ {SETTINGS}" in done.stdout and "hook claude-code" in done.stdout
    assert files(shop) == before and not (shop.root / ".git/cockpit").exists()


def test_a_dry_run_shows_no_key_from_the_settings(shop, cli):
    shop.write(SETTINGS, '{"env": {"SHOP_API_KEY": "k3y9x8w7v6u5"}}')
    shown = cli("init", "--dry-run").stdout + cli("init", "--dry-run", "--json").stdout
    assert "SHOP_API_KEY" in shown and "k3y9x8w7v6u5" not in shown


def test_settings_that_do_not_parse_are_refused_before_anything_is_written(shop, cli):
    shop.write(SETTINGS, '{"hooks": {},}')
    before = files(shop)
    done = cli("init")
    assert done.returncode == 1 and "settings.local.json" in done.stderr
    assert files(shop) == before


@pytest.mark.parametrize("existing", [None, "{}"])
def test_a_personal_init_leaves_git_status_alone_and_can_become_the_teams(shop, existing, cli):
    if existing:
        shop.write(SETTINGS, existing)
    before = untracked(shop)
    cli("init", "--personal")
    rule = cli.json("add", "rule", "EU regions only")
    assert untracked(shop) == before and "EU regions only" in told_at_start(shop)
    cli("init")
    assert {rule["path"], ".claude/rules/cockpit.md"} <= set(untracked(shop))


def test_it_connects_the_agents_in_use_and_claude_code_if_none_shows(shop):
    assert run(shop, "init", "--dry-run", "--json").json["agents"] == ["claude-code"]
    shop.write(".codex/config.toml", "")
    shop.write(".gemini/settings.json", "{}")
    assert run(shop, "init", "--json").json["agents"] == ["codex", "gemini"]
    assert not (shop.root / SETTINGS).exists()


def test_an_unknown_agent_is_wrong_usage(shop):
    done = run(shop, "init", "--agent", "hal")
    assert done.status == 2 and "claude-code" in done.err and not untracked(shop)


def test_it_says_what_it_changed_what_is_left_and_what_could_be_imported(shop):
    shop.write(".claude/settings.json", '{"disableAllHooks": true}')
    shop.write("CLAUDE.md", "- Never use Redis.\n")
    done = init(shop)
    assert f"created {SETTINGS}: hooks" in done.out
    assert "Remove `disableAllHooks`" in done.err and "can take in CLAUDE.md" in done.err
    assert len((done.out + done.err).splitlines()) <= 15


def test_any_other_agent_finds_the_pointer_in_an_agents_md_that_exists(shop):
    init(shop)
    assert not (shop.root / "AGENTS.md").exists()
    shop.write("AGENTS.md", "Be brief.\r\n")
    init(shop)
    text = shop.read("AGENTS.md")
    assert text.startswith("Be brief.\r\n") and text.count("HANDOFF.md") == 1
    assert "\n" not in text.replace("\r\n", "")


def test_the_pointer_is_within_the_32_kib_that_codex_reads(shop):
    shop.write("AGENTS.md", "Be brief, and be kind.\n" * 1800)
    init(shop, "--agent", "codex")
    assert "HANDOFF.md" in shop.read("AGENTS.md")[: 32 * 1024]


def test_agents_that_share_a_file_make_one_change_to_it(shop):
    shop.write("AGENTS.md", "Be brief.\n")
    (shop.root / "GEMINI.md").symlink_to("AGENTS.md")
    every = [f"--agent={name}" for name in registry.setups()]
    paths = [change["path"] for change in init(shop, *every, "--mcp", "--json").json["changes"]]
    assert len({(shop.root / path).resolve() for path in paths}) == len(paths)
    assert shop.read("AGENTS.md").count("HANDOFF.md") == 1
    assert init(shop, "--json").json["changes"] == []


def test_the_skill_is_short_and_its_commands_exist(shop):
    init(shop)
    skill = shop.read(".claude/skills/cockpit/SKILL.md")
    assert exact_tokens(skill.split("---")[1]) <= 35 and exact_tokens(skill) <= 350
    for command in re.findall(r"`cockpit ([^`]+)`", skill):
        arguments = shlex.split(command)
        build_parser(arguments[:1]).parse_args(arguments)


def test_the_mcp_server_is_registered_only_when_asked_for(shop):
    init(shop)
    assert not (shop.root / ".mcp.json").exists()
    init(shop, "--mcp")
    server = json.loads(shop.read(".mcp.json"))["mcpServers"]["cockpit"]
    assert [server["command"], *server["args"]] == ["cockpit", "mcp"]


@pytest.mark.parametrize("where", [SETTINGS, ".claude/settings.json", "the user's"])
def test_an_existing_status_line_is_kept(shop, home, where):
    mine = {"type": "command", "command": "mine.sh; cockpit statusline"}
    path = home / ".claude/settings.json" if where == "the user's" else shop.root / where
    shop.write(path, json.dumps({"statusLine": mine}))
    assert "was kept" in init(shop, "--statusline").err
    assert json.loads(shop.read(SETTINGS)).get("statusLine", mine) == mine
    assert json.loads(path.read_text())["statusLine"] == mine


def test_a_link_that_came_with_the_clone_is_not_written_through(shop, home):
    (home / ".profile").write_text("mine\n")
    (shop.root / "AGENTS.md").symlink_to(home / ".profile")
    shop.commit()
    done = run(shop, "init")
    assert done.status == 1 and "leads out of the repo" in done.err
    assert (home / ".profile").read_text() == "mine\n" and not untracked(shop)


def test_a_file_that_holds_only_the_pointer_is_not_offered_for_import(shop):
    init(shop, "--agent", "codex")
    assert init(shop, "--json").json["importable"] == []
    shop.write("AGENTS.md", shop.read("AGENTS.md") + "Never use Redis.\n")
    assert init(shop, "--json").json["importable"] == ["AGENTS.md"]


@pytest.mark.parametrize("flags", [[], ["--personal"]])
def test_personal_settings_stay_out_of_git_behind_a_linked_folder(shop, flags):
    shop.write("tools/claude/notes.md", "Mine.\n")
    (shop.root / ".claude").symlink_to("tools/claude")
    shop.commit()
    init(shop, *flags)
    shown = shop.git("status", "--porcelain", "-uall")
    assert "settings.local.json" not in shown and not (flags and shown)


def test_instructions_in_utf_16_are_refused_and_not_garbled(shop):
    shop.write("AGENTS.md", "Be brief.\r\n".encode("utf-16"))
    before, done = tree(shop), run(shop, "init")
    assert done.status == 1 and "AGENTS.md: it seems to be UTF-16" in done.err
    assert tree(shop) == before


@pytest.mark.parametrize("mark", ["<!-- cockpit -->", "<!-- /cockpit -->"])
def test_a_stray_mark_costs_no_text_and_gets_one_pointer(shop, mark):
    shop.write("AGENTS.md", f"{mark}\nBe brief.\n")
    init(shop, "--agent=codex")
    init(shop, "--agent=codex")
    text = shop.read("AGENTS.md")
    assert text.startswith(f"{mark}\nBe brief.\n") and text.count("## Project memory") == 1
