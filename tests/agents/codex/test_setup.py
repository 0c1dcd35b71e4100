import json
import tomllib

import pytest

from cockpit.agents.adapter import HookAnswer
from cockpit.agents.codex.setup import hook_hash
from cockpit.agents.registry import hook_dialect
from cockpit.base.errors import CockpitError
from tests.agents.installing import POINTER, ailments, install
from tests.agents.suite import payload_of

HOOKS, CONFIG = ".codex/hooks.json", ".codex/config.toml"
FOREIGN = {"matcher": "compact", "hooks": [{"type": "command", "command": "other"}]}
SNAKE_NAMES = (
    "session_start user_prompt_submit pre_tool_use stop pre_compact session_end permission_request"
)


def trust(shop, home, hooks=True):
    config = f'[projects."{shop.root}"]\ntrust_level = "trusted"\n'
    table = json.loads(shop.read(HOOKS))["hooks"] if hooks else {}
    for (event, (group,)), name in zip(table.items(), SNAKE_NAMES.split(), strict=False):
        digest = hook_hash(event, group.get("matcher"), group["hooks"][0])
        config += f'[hooks.state."{shop.root / HOOKS}:{name}:0:0"]\ntrusted_hash = "{digest}"\n'
    (home / ".codex").mkdir(exist_ok=True)
    (home / CONFIG).write_text(config)


def test_foreign_hooks_keep_their_place_and_every_start_is_covered(shop):
    shop.write(HOOKS, json.dumps({"hooks": {"SessionStart": [FOREIGN]}}))
    install(shop, "codex")
    foreign, ours = json.loads(shop.read(HOOKS))["hooks"]["SessionStart"]
    assert foreign == FOREIGN
    assert "matcher" not in ours and ours["hooks"][0]["timeout"] == 10


def test_each_step_of_trust_is_asked_for_until_it_is_given(shop, home):
    install(shop, "codex")
    assert "trust this folder" in ailments(shop, "codex")[0].message
    trust(shop, home, hooks=False)
    assert "not trusted: SessionStart, " in ailments(shop, "codex")[0].message
    trust(shop, home)
    assert ailments(shop, "codex") == []

    shop.write(HOOKS, shop.read(HOOKS).replace('"timeout": 3', '"timeout": 2'))
    shop.write(CONFIG, "[features]\nhooks = false\n")
    off, changed = ailments(shop, "codex")
    assert "switches off" in off.message and changed.message.endswith("them: SessionEnd.")


def test_settings_that_cannot_be_read_leave_trust_unknown_and_stop_nothing(shop, home):
    (home / ".codex").mkdir()
    (home / CONFIG).write_text("features = {\n  hooks = true,\n")
    assert HOOKS in install(shop, "codex")
    assert [ailment.broken for ailment in ailments(shop, "codex")] == [False]


def test_a_linked_worktree_has_the_main_checkouts_trust(shop, home, tmp_path):
    install(shop, "codex")
    trust(shop, home)
    shop.commit()
    shop.git("worktree", "add", "-q", str(tmp_path / "other"))
    assert ailments(type(shop)(tmp_path / "other"), "codex") == []


def test_a_worktree_that_is_connected_alone_is_told_that_its_hooks_never_run(shop, tmp_path):
    shop.git("worktree", "add", "-q", str(tmp_path / "other"))
    other = type(shop)(tmp_path / "other")
    install(other, "codex")
    assert [ailment.fix.endswith(f"{shop.root} too.") for ailment in ailments(other, "codex")] == [
        True
    ]


@pytest.mark.parametrize(
    ("features", "off"), [("codex_hooks = false", 1), ("codex_hooks = false\nhooks = true", 0)]
)
def test_the_older_name_of_the_switch_counts_unless_the_newer_is_set(shop, home, features, off):
    install(shop, "codex")
    trust(shop, home)
    shop.write(CONFIG, f"[features]\n{features}\n")
    assert len(ailments(shop, "codex")) == off


def test_a_personal_set_up_says_why_it_left_tracked_hooks_alone(shop):
    shop.write(HOOKS, "{}")
    shop.commit()
    install(shop, "codex", personal=True)
    assert "without `--personal`" in ailments(shop, "codex")[0].fix


@pytest.mark.parametrize("grew_later", [False, True])
def test_the_pointer_comes_before_the_clients_cut(shop, grew_later):
    long = "Use tabs.\n" * 4000
    if grew_later:
        install(shop, "codex")
    shop.write("AGENTS.md", "\ufeff" + long + (shop.read("AGENTS.md") if grew_later else ""))
    install(shop, "codex")
    assert (
        shop.read("AGENTS.md") == f"\ufeff<!-- cockpit -->\n{POINTER}\n<!-- /cockpit -->\n\n{long}"
    )
    assert install(shop, "codex") == {}


def test_the_pointer_goes_in_the_file_that_the_client_reads(shop):
    shop.write("AGENTS.md", "The team's.\n")
    shop.write("AGENTS.override.md", "Mine.\n")
    assert {"AGENTS.md", "AGENTS.override.md"} & install(shop, "codex").keys() == {
        "AGENTS.override.md"
    }


def test_a_chosen_stand_in_for_the_instructions_is_not_switched_off(shop):
    shop.write(CONFIG, 'project_doc_fallback_filenames = ["TEAM.md"]\n')
    shop.write("TEAM.md", "Use tabs.\n")
    assert "AGENTS.md" not in install(shop, "codex")


def test_the_server_is_added_after_the_projects_own_settings(shop):
    shop.write(CONFIG, '# Ours\r\nmodel = "m"\r\n')
    install(shop, "codex", mcp_command=("cockpit", "mcp"))
    config = shop.read(CONFIG)
    assert config.startswith('# Ours\r\nmodel = "m"\r\n') and "\n" not in config.replace("\r\n", "")
    assert tomllib.loads(config)["mcp_servers"] == {
        "cockpit": {"command": "cockpit", "args": ["mcp"]}
    }


@pytest.mark.parametrize(
    ("content", "cause"), [("model =", "not valid TOML"), ("mcp_servers = {}", "inline")]
)
def test_settings_that_cannot_take_the_server_are_refused(shop, content, cause):
    shop.write(CONFIG, content)
    with pytest.raises(CockpitError, match=cause):
        install(shop, "codex", mcp_command=("cockpit", "mcp"))


def test_answers_that_would_fail_the_hook_or_replace_a_result_are_not_given():
    dialect = hook_dialect("codex")

    def answer(name, **parts):
        call = dialect.parse(payload_of("codex", f"hooks/{name}.json"), {})
        return dialect.render(call, HookAnswer(**parts))

    assert answer("Stop", context="Hm") == answer("PreCompact-auto", context="Hm") == ""
    assert answer("PostToolUse-Bash", block="No") == ""
    long = json.loads(answer("SessionStart-compact", context="规则\n" * 9000))
    assert 30_000 < len(long["hookSpecificOutput"]["additionalContext"].encode()) < 32_000


def test_a_command_that_is_sent_out_of_the_repo_keeps_its_rules(shop, tmp_path, monkeypatch):
    install(shop, "codex")
    monkeypatch.chdir(shop.root / "shop")
    payload = {"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": str(tmp_path)}
    payload |= {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    call = hook_dialect("codex").parse(payload, {})
    assert (call.cwd, call.launched_in) == (str(tmp_path), str(shop.root / "shop"))
