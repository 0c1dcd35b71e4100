import pytest

from cockpit.base.clock import epoch
from cockpit.checkpoints.review import start_of
from cockpit.cli.dispatch import main
from tests.support.hooks import installed_command, payload, run_hook

FAILED = "FAILED tests/test_cart.py::test_discount - assert 190 == 180\n1 failed in 0.01s"


@pytest.mark.parametrize(
    ("mode", "decision"), [("off", "allow"), ("advise", "reground"), ("enforce", "block")]
)
def test_guard_gives_a_script_the_same_answer_each_time(cockpit, configure, agent, mode, decision):
    configure(mode)
    cockpit("add", "rule", "Hands off", "--deny-file", "db/*", "--deny-command", "make")
    assert cockpit("guard", "--final")["decision"] == "allow"
    agent.log.prompt().bash("pytest -q", FAILED, 1).reply("All tests pass.")
    for asked in [("--file", "./db/a.sql"), ("--command", "A=1 make"), ("--final",)] * 2:
        assert cockpit("guard", *asked)["decision"] == decision
    for asked in (("--file", "shop/tax.py"), ("--command", "ls"), ("--final", "It still fails.")):
        assert cockpit("guard", *asked) == {"decision": "allow", "message": "", "boundaries": []}


def test_guard_cautions_against_a_claim_not_yet_made(cockpit, configure, shop):
    configure("enforce")
    shop.write("shop/tax.py", "RATE = 0.3\n")
    answer = cockpit("guard", "--final")
    assert answer["decision"] == "reground" and "shop/tax.py" in answer["message"]


def test_the_log_shows_changes_tellings_and_answers(cockpit, agent, shop, capsys):
    rule = cockpit("add", "rule", "No pushes", "--deny-command", "git push*")["id"]
    cockpit("add", "note", "Unrelated")
    cockpit("edit", rule, "--title", "Never push")
    agent.start()
    agent.run("ls")
    agent.run("API_TOKEN=abcd1234efgh5678 git push")

    added, renamed, told, guarded = cockpit("log", rule[:5])
    assert (added["actor"], added["action"]) == ("person", "add")
    assert renamed["fields"] == [{"name": "title", "before": "No pushes", "after": "Never push"}]
    assert (told["topic"], told["session"]) == ("told", agent.session)
    assert (guarded["action"], guarded["boundary"]) == ("reground", "risky-command")
    assert guarded["subject"].endswith("git push")
    assert "abcd1234" not in shop.read(".git/cockpit/journal.jsonl")
    assert cockpit("log", "--session", "first") == [told, guarded]
    assert cockpit("log", "--limit", "1", "--since", "yesterday") == [guarded]
    assert cockpit("log", "--since", "2999-01-01") == []
    assert "not a time" in cockpit("log", "--since", "lately", status=2)
    assert "No item" in cockpit("log", "nope", status=1)
    assert main(["log", "-C", str(shop.root)]) == 0
    assert "title: No pushes → Never push" in capsys.readouterr().out


def test_since_counts_days_from_midnight():
    now = epoch("2026-03-02T09:14:00Z")
    assert start_of("Yesterday", now) == start_of("2026-03-01", now) == epoch("2026-03-01T00:00Z")
    assert start_of("14m", now) == epoch("2026-03-02T09:00Z")
    assert start_of("3d", now) == epoch("2026-02-27T09:14Z")


def test_the_installed_hook_loads_next_to_nothing_when_it_is_silent(shop, cockpit):
    shop.cockpit("init", "--agent", "claude-code")
    cockpit("add", "rule", "No pushes", "--deny-command", "git push*", "--deny-file", "db/*")
    line = installed_command(shop).replace(" 2>/dev/null", "").replace("-I", "-X importtime -I")

    def call(command):
        sent = payload(shop, "PreToolUse", tool_name="Bash", tool_input={"command": command})
        done = run_hook(shop, sent, line)
        return done.stdout, {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}

    assert "sqlite3" in call("ls")[1]
    said, imported = call("git status && pytest 2>&1 | tail")
    assert said == "" and "cockpit.hooks.skip_cache" in imported
    assert not imported & {"re", "json", "typing", "sqlite3"}
    assert "No pushes" in call("git push")[0]
