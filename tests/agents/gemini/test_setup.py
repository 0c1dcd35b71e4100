import json

import pytest

from tests.agents.installing import POINTER, ailments, install

SETTINGS = ".gemini/settings.json"


def test_settings_keep_their_comments_and_timeouts_are_in_milliseconds(shop):
    shop.write(SETTINGS, '{\r\n\t// The team\'s\r\n\t"ui": {} // quiet\r\n}\r\n')
    install(shop, "gemini")
    settings = shop.read(SETTINGS)
    assert settings.startswith('{\r\n\t// The team\'s\r\n\t"ui": {}, // quiet\r\n\t"hooks": {\r\n')
    assert settings.count('"timeout": 10000') == 6


def test_its_own_pointer_says_how_to_read_an_ignored_file(shop):
    install(shop, "gemini")
    assert POINTER in shop.read("GEMINI.md") and "`cat`" in shop.read("GEMINI.md")


def test_a_pointer_in_a_file_that_it_is_set_to_read_is_enough(shop):
    shop.write(SETTINGS, json.dumps({"context": {"fileName": ["GEMINI.md", "AGENTS.md"]}}))
    assert "GEMINI.md" not in install(shop, "codex", "gemini")


@pytest.mark.parametrize(
    ("link", "target"), [("GEMINI.md", "AGENTS.md"), ("AGENTS.md", "GEMINI.md")]
)
def test_linked_instructions_get_one_pointer_and_stay_linked(shop, link, target):
    shop.write(target, "Use tabs.\n")
    (shop.root / link).symlink_to(target)
    install(shop, "gemini", "codex")
    assert shop.read(target).count(POINTER) == 1 and (shop.root / link).is_symlink()
    assert install(shop, "gemini") == install(shop, "codex") == {}


@pytest.mark.parametrize(
    ("rules", "trusted"),
    [
        ({}, False),
        ({"shop": "TRUST_FOLDER"}, True),
        ({"other": "TRUST_PARENT"}, True),
        ({"": "TRUST_FOLDER", "shop": "DO_NOT_TRUST"}, False),
    ],
)
def test_the_nearest_rule_on_trust_decides(shop, home, rules, trusted):
    install(shop, "gemini")
    (home / ".gemini").mkdir()
    named = {str(shop.root.parent / name): rule for name, rule in rules.items()}
    (home / ".gemini" / "trustedFolders.json").write_text(json.dumps(named))
    assert (ailments(shop, "gemini") == []) is trusted


def test_the_environment_outranks_the_rules_on_trust(shop, monkeypatch):
    install(shop, "gemini")
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    assert ailments(shop, "gemini") == []
    monkeypatch.setenv("GEMINI_RESTRICTED_MODE", "true")
    assert [one.fix for one in ailments(shop, "gemini")] == ["Unset GEMINI_RESTRICTED_MODE."]


def test_hooks_that_are_switched_off_are_reported(shop):
    shop.write(SETTINGS, json.dumps({"hooksConfig": {"enabled": False, "disabled": ["cockpit"]}}))
    install(shop, "gemini")
    assert sum("switched off" in ailment.message for ailment in ailments(shop, "gemini")) == 2


def test_a_hook_that_the_user_disabled_stays_so_beside_the_projects_list(shop, home):
    shop.write(SETTINGS, json.dumps({"hooksConfig": {"disabled": ["lint"]}}))
    shop.write(home / SETTINGS, json.dumps({"hooksConfig": {"disabled": ["cockpit"]}}))
    install(shop, "gemini")
    assert "switched off" in ailments(shop, "gemini")[0].message


def test_the_systems_settings_outrank_the_projects(shop, home, monkeypatch):
    shop.write(SETTINGS, json.dumps({"hooksConfig": {"enabled": True}}))
    system = shop.write(home / "system.json", json.dumps({"hooksConfig": {"enabled": False}}))
    monkeypatch.setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", str(system))
    install(shop, "gemini")
    assert "switched off" in ailments(shop, "gemini")[0].message
