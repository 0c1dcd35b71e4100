import json

from cockpit.agents.registry import hook_dialect
from tests.agents.installing import POINTER, ailments, install
from tests.agents.suite import SUITES, payload_of


def holders(changes, content):
    return [name for name, change in changes.items() if content.encode() in change.after]


def test_a_pointer_and_a_skill_that_it_reads_already_are_not_written_again(shop):
    changes = install(shop, "claude-code", "copilot")
    assert holders(changes, POINTER) == [".claude/rules/cockpit.md"]
    assert holders(changes, "name: cockpit") == [".claude/skills/cockpit/SKILL.md"]


def test_it_uses_its_own_instructions_where_the_common_ones_cannot_change(shop):
    shop.write("AGENTS.md", "The team's.\n")
    shop.commit()
    changes = install(shop, "copilot", personal=True)
    assert holders(changes, POINTER) == [".github/copilot-instructions.md"]


def test_no_hook_can_fail_and_so_deny_a_tool(shop):
    install(shop, "copilot")
    (hook,) = json.loads(shop.read(".github/hooks/cockpit.json"))["hooks"]["preToolUse"]
    assert hook["bash"].endswith("|| true") and hook["powershell"].endswith("; exit 0")


def test_claude_codes_hooks_stay_silent_when_copilot_runs_them():
    payload = payload_of("copilot", "hooks/as-claude-SessionStart.json")
    assert hook_dialect("claude-code").parse(payload, SUITES["copilot"]["environ"]) is None


def test_trust_is_read_from_the_clients_settings(shop, home):
    install(shop, "copilot")
    assert "trust this folder" in ailments(shop, "copilot")[0].message
    (home / ".copilot").mkdir()
    trusted = json.dumps({"trustedFolders": [str(shop.root.parent)]})
    (home / ".copilot" / "config.json").write_text(f"// Managed by the client.\n{trusted}")
    assert ailments(shop, "copilot") == []
    shop.write(".github/copilot/settings.json", '{"disableAllHooks": true}')
    assert "switches off" in ailments(shop, "copilot")[0].message
    shop.write(".github/copilot/settings.local.json", '{"disableAllHooks": false}')
    assert ailments(shop, "copilot") == []
