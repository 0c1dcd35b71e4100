import gc
import os
import sqlite3
import time

import pytest

from cockpit.base.files import Lock

FAILED = "FAILED tests/test_cart.py::test_discount - assert 190 == 180\n1 failed in 0.01s"


def said(reply):
    assert "permissionDecision" not in reply
    return reply.get("additionalContext", "")


def denied(reply):
    assert reply.get("permissionDecision") in (None, "deny")
    return reply.get("permissionDecisionReason", "")


@pytest.fixture
def rule(cockpit, shop):
    shop.write("db/migrations/one.sql", "")
    denials = ["--deny-command", "git push*", "--deny-file", "db/migrations/*.sql"]
    return cockpit("add", "rule", "Hands off", *denials)["id"]


def test_advice_on_a_denial_comes_once_and_never_blocks(agent, rule):
    assert rule in said(agent.run("cd shop && A=1 git push"))
    assert agent.run("git push") == {}
    assert agent.takes_shortcut(agent.bash_payload("git push origin"))


def test_enforce_blocks_every_time(agent, rule, configure):
    configure("enforce")
    for _ in range(3):
        assert "Hands off" in denied(agent.run("git push"))
        assert "one.sql" in denied(agent.edit("shop/../db/migrations/one.sql"))
        assert denied(agent.run("git push", agent_id="helper"))
        assert agent.edit("shop/cart.py") == {}


def test_shell_writes_to_a_denied_file_are_blocked(agent, rule, configure, shop):
    configure("enforce")
    (shop.root / "link").symlink_to("db/migrations")
    assert agent.run("cat db/migrations/one.sql > /tmp/copy") == {}
    for line in (
        "echo x >> db/migrations/one.sql",
        "cd db/migrations && sed -i s/a/b/ *.sql",
        "cd db; rm -rf migrations",
        "rm db/migrations/{one,two}.sql",
        "cp two.sql db/migrations",
        "git mv db/migrations/one.sql db",
        "echo x | tee link/two.sql",
        'F=db/migrations/one.sql; echo x > "$F"',
    ):
        assert denied(agent.run(line)), line
    assert denied(agent.edit("link/one.sql"))


def test_clearing_build_output_is_not_denied_for_what_lies_in_it(agent, cockpit, configure, shop):
    configure("enforce")
    cockpit("add", "rule", "Leave these", "--deny-file", "*.lock", "--deny-file", "dist/keep/*")
    for folder in ("node_modules", "web", "dist/keep"):
        shop.write(f"{folder}/yarn.lock", "")
    assert agent.run("rm -rf node_modules") == {}
    assert denied(agent.run("rm -rf web")) and denied(agent.run("rm -rf dist"))


def test_a_rule_that_is_no_longer_superseded_holds_again(agent, rule, shop, configure):
    configure("enforce")
    heir = shop.write(".cockpit/decisions/d.md", f"---\nsupersedes: [{rule}]\n---\n# Push freely\n")
    assert agent.run("git push origin") == {}
    heir.write_text("# Push freely\n")
    assert denied(agent.run("git push"))


def test_off_says_nothing(agent, rule, configure):
    configure("off")
    assert agent.run("git push --force") == {}
    assert agent.takes_shortcut(agent.bash_payload("git push --force"))


@pytest.mark.parametrize(
    ("front", "advised"), [("status: proposed", False), ("source: agent", True)]
)
def test_a_rule_that_no_person_confirmed_never_blocks(agent, shop, configure, front, advised):
    configure("enforce")
    shop.write(".cockpit/rules/r.md", f"---\n{front}\ndeny_commands: [make]\n---\n# No make\n")
    assert bool(said(agent.run("make"))) is advised


def test_a_change_by_hand_holds_from_the_next_call(agent, shop, configure):
    rule = shop.write(".cockpit/rules/r.md", "---\ndeny_commands: [aaaa]\n---\n# No\n")
    agent.run("aaaa")
    assert agent.takes_shortcut(agent.bash_payload("aaaa 1"))
    configure("enforce")
    assert denied(agent.run("aaaa 2"))
    rule.write_text(rule.read_text().replace("aaaa", "make"))
    assert denied(agent.run("make"))
    shop.write(".cockpit/rules/new/s.md", "---\ndeny_commands: [cargo]\n---\n# Nor this\n")
    assert denied(agent.run("cargo build"))


@pytest.mark.parametrize("trouble", ["store", "index", "damage"])
def test_a_denial_holds_without_the_index(agent, rule, shop, configure, trouble, request):
    configure("enforce")
    agent.shows_errors = False
    index = shop.root / ".git/cockpit/index.db"
    if trouble == "store":
        lock = Lock(str(shop.root / ".git/cockpit/lock"), 1)
        lock.__enter__()
        request.addfinalizer(lock.__exit__)
    elif trouble == "index":
        gc.collect()  # closes what earlier commands in this process left open
        holder = sqlite3.connect(index, isolation_level=None)
        holder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;")
        request.addfinalizer(holder.close)
    else:
        index.write_bytes(b"\xff" * 9000)
    assert denied(agent.run("git push"))
    assert agent.run("ls") == {}


@pytest.mark.parametrize("line", ["git push", "fly deploy", "git restore .", "touch shop/tax.py"])
def test_every_session_is_advised_once_while_the_store_is_locked(new_agent, cockpit, shop, line):
    cockpit("add", "rule", "Hands off", "--deny-command", "git push*", "--file", "shop/tax.py")
    shop.write("shop/cart.py", "x = 1\n")
    agents = [new_agent(f"session-{number}") for number in range(8)]
    with Lock(str(shop.root / ".git/cockpit/lock"), 1):
        assert all(said(one.run(line)) for one in agents)
    assert agents[0].run(line) == {}
    assert sum(entry["topic"] == "guard" for entry in cockpit("log")) == 8


def test_advice_needs_no_writable_disk(agent, rule, shop):
    agent.shows_errors = False
    for name in ("guards.json", "journal.jsonl"):
        (path := shop.root / ".git/cockpit" / name).unlink(missing_ok=True)
        path.mkdir()  # no write to it can succeed, even as root
    assert rule in said(agent.run("git push"))


def test_a_file_glob_can_have_exceptions(agent, cockpit):
    cockpit("add", "rule", "Generated", "--deny-file", "api/*.py", "--deny-file", "!api/main.py")
    assert agent.edit("api/main.py") == agent.edit("api/deep/a.py") == {}
    assert "Generated" in said(agent.edit("api/a.py"))


def test_a_first_edit_brings_what_covers_the_file_and_was_not_told(agent, cockpit):
    cockpit("add", "failure", "Floats lose cents", "--file", "shop/cart.py")
    assert "Floats" in said(agent.start())
    cockpit("add", "rule", "Rates come from the table", "--file", "shop/tax.py")
    assert agent.edit("shop/cart.py") == {}
    assert "Rates come" in said(agent.edit("shop/tax.py"))
    assert agent.takes_shortcut(agent.edit_payload("shop/tax.py"))
    assert "Floats" in said(agent.edit("shop/cart.py", agent_id="helper"))
    assert agent.edit("shop/cart.py", agent_id="helper") == {}


def test_an_abandoned_approach_is_told_before_a_shell_edit(agent, shop):
    agent.run("ls")
    text = "---\nfiles: [shop]\nrejected: [a lookup table]\n---\n# Compute the rate\n"
    shop.write(".cockpit/decisions/d.md", text)
    assert agent.run("cat shop/tax.py") == {}
    assert "rejected: a lookup table" in said(agent.run("cd shop && sed -i s/2/3/ tax.py"))


def test_leaving_the_area_of_the_work_is_said_once(agent, cockpit):
    agent.edit("billing/invoice.py")
    cockpit("add", "work", "Fix the discount", "--file", "shop/cart.py")
    for path in ("shop/tax.py", "tests/test_cart.py", "README.md"):
        assert agent.edit(path) == {}
    assert "Fix the discount" in said(agent.edit("billing/invoice.py"))
    for path in ("billing/other.py", "shop/tax.py", "README.md"):
        assert agent.edit(path) == {}
        assert agent.takes_shortcut(agent.edit_payload(path))


def test_a_risky_command_is_advised_on_even_in_enforce(agent, cockpit, configure):
    configure("enforce")
    cockpit("add", "rule", "Deploy to EU regions only")
    assert "EU regions only" in said(agent.run("fly deploy"))
    assert agent.takes_shortcut(agent.bash_payload("fly deploy --now"))


@pytest.mark.parametrize("change", [None, "edit", "install", "by hand", "filter"])
def test_a_failed_command_is_questioned_only_if_nothing_changed(agent, shop, change):
    agent.start()
    assert agent.run("pytest -q") == {}
    agent.log.prompt().bash("pytest -q", FAILED, 1)
    if change == "edit":
        agent.log.edit("shop/cart.py")
    elif change == "install":
        agent.log.bash("pip install -e .")
    elif change == "by hand":
        os.utime(shop.write("shop/cart.py", "x = 1\n"), (time.time(),) * 2)
    reply = agent.run("pytest -q | tail" if change == "filter" else "pytest -q")
    assert ("already failed" in said(reply)) is (change is None)


def test_a_command_that_the_sandbox_stopped_may_be_tried_again(agent, cockpit):
    agent.log.prompt().bash("./serve.sh", "Error: bind: operation not permitted", 1)
    assert cockpit("list", "failure") and agent.run("./serve.sh") == {}


def test_a_later_session_gets_the_workaround(agent, new_agent):
    agent.log.prompt().bash("pytest -q", "bash: pytest: command not found", 127)
    agent.log.bash("uv run pytest -q", "1 passed in 0.01s").reply()
    later = new_agent("second-session")
    assert later.run("uv run pytest -q") == {}
    assert "uv run pytest" in said(later.run("cd . && pytest -q 2>&1 | tail"))


def test_a_linked_worktree_has_its_own_shortcut_and_the_main_rules(agent, rule, shop, configure):
    configure("enforce")
    shop.git("add", "-f", ".cockpit/config.toml")
    shop.commit()
    shop.git("worktree", "add", "-q", "../side")
    shop.root = shop.root.parent / "side"
    agent.run("ls")
    assert agent.takes_shortcut(agent.bash_payload("pwd"))
    assert denied(agent.run("git push"))


def test_an_adapter_that_declares_no_fields_is_still_guarded(agent, rule, configure, monkeypatch):
    monkeypatch.delattr("cockpit.agents.claude_code.TOOL_PAYLOAD")
    configure("enforce")
    assert agent.run("ls") == {}
    assert not agent.takes_shortcut(agent.bash_payload("pwd"))
    assert denied(agent.run("git push"))
