"""What a user stored with 0.1.0 opens whole, with its logs gone."""

import json

import pytest

from cockpit.brief.service import read_last_brief
from cockpit.workspace.workspace import Workspace
from tests.support.hooks import hook_reply, told_at_start
from tests.support.released import SAMPLE, WRITTEN, released_store

SECRETS = ("madeuphorse", "Zq7madeupXk29vLw4")
LISTED = json.loads((SAMPLE / "listed.json").read_bytes())


@pytest.fixture
def shop(tmp_path, home):
    return released_store(tmp_path / "shop", home)


@pytest.fixture(autouse=True)
def a_minute_later(monkeypatch):
    """Closed findings expire, which is not what these tests are about."""
    defaults = Workspace.__init__.__kwdefaults__
    monkeypatch.setitem(defaults, "clock", lambda: WRITTEN + 60)


def hidden(value):
    text = json.dumps(value)
    for secret in SECRETS:
        text = text.replace(secret, "[redacted]")
    return json.loads(text)


def leaks(text):
    return [secret for secret in SECRETS if secret.lower() in text.lower()]


@pytest.mark.parametrize("index", ["kept", "deleted"])
def test_every_item_is_there_with_every_field(shop, cli, index):
    if index == "deleted":
        (shop.root / ".git/cockpit/index.db").unlink()
    changed = shop.git("status", "--short")
    for _ in range(2):
        found = {item["id"]: item for item in cli.json("list", "--all")}
        assert found.keys() == {item["id"] for item in LISTED}
        for item in hidden(LISTED):
            fields = item.keys() - {"path"}
            if item["key"] == "changed:main":  # git still shows this gap, so it is observed anew
                fields = {"status", "files", "key"}
            assert {name: found[item["id"]][name] for name in fields} == {
                name: item[name] for name in fields
            }
    assert shop.git("status", "--short") == changed


def test_workarounds_and_dismissals_hold(cli):
    items = {item["id"]: item for item in cli.json("list", "--all")}
    assert items["f-8pfq4w"]["workaround"] == "Use `PYTHONPATH=. pytest -q`"
    assert items["f-m88r66"]["workaround"] == "Run it with --serial"
    assert items["f-k4a115"]["status"] == "closed"
    assert not any(item["command"] == "cargo build" for item in items.values())  # file deleted


def test_every_checkpoint_and_the_journal_are_there(cli):
    listed = {one["id"]: one for one in cli.json("checkpoint", "--list")}
    assert {"c-0c6p1f", "c-82n49c", "c-en7gyx"} <= listed.keys()
    assert listed["c-en7gyx"]["message"] == "Total is fixed"
    assert "Round per line" in [entry["text"] for entry in listed["c-en7gyx"]["entries"]]
    assert "Write redeem()" in cli("review", "--show", "c-dfrm2e").stdout
    assert "already" in cli("accept", "c-dfrm2e").stderr
    assert "Add a test for zero" in cli("accept", "v-r64m3g", "--yes").stdout
    assert "acknowledge" in cli("log", "-n", "0").stdout
    assert cli("verify", "g-m0k6je").returncode == 0  # agreed to under 0.1.0


def test_its_installed_hook_briefs_and_guards(shop):
    brief = told_at_start(shop)
    assert "Never edit the ledger by hand" in brief
    assert "Keep my replies short" in brief
    assert not leaks(brief)
    edit = {"file_path": str(shop.root / "ledger/a.csv")}
    assert "r-3rv8gq" in hook_reply(shop, "PreToolUse", tool_name="Edit", tool_input=edit)


def test_doctor_asks_for_init_which_adds_each_new_hook_once(shop, cli):
    assert "`init` would add 3 hooks" in cli("doctor").stdout
    cli("init", "--yes")
    hooks = json.loads(shop.read(".claude/settings.local.json"))["hooks"]
    assert {"SessionStart", "PermissionRequest", "StopFailure"} <= hooks.keys()
    assert {sum(len(group["hooks"]) for group in groups) for groups in hooks.values()} == {1}
    assert "`init` would" not in cli("doctor").stdout


@pytest.mark.parametrize("connected_again", [False, True])
def test_uninit_takes_out_what_it_installed(shop, cli, connected_again):
    if connected_again:
        assert cli("init", "--yes").returncode == 0
    assert cli("uninit", "--yes").returncode == 0
    left = [path for path in (shop.root / ".claude").rglob("*") if path.is_file()]
    assert [path.name for path in left] == ["settings.json"]
    assert shop.read(".claude/settings.json") == '{"model": "sonnet"}\n'
    assert len(cli.json("list", "--all")) == len(LISTED)


def test_what_it_left_unredacted_reaches_no_brief_and_no_commit(shop, cli):
    workspace = Workspace(str(shop.root))
    fallback = read_last_brief(workspace.paths)
    assert "test_rounding" in fallback
    workspace.close()
    said = [fallback, cli("brief").stdout, cli("checkpoint", "--opening").stdout]
    said += [cli("list", "--all", "--json").stdout, shop.read(".cockpit/HANDOFF.md")]
    assert not leaks("".join(said))
    assert cli("checkpoint", "--yes", "--commit").returncode == 0
    assert cli("confirm", "w-0t657e", "f-wvze7h").returncode == 0
    shop.commit()
    history = shop.git("log", "-p")
    assert "STRIPE_KEY=[redacted]" in history
    assert not leaks(history)
