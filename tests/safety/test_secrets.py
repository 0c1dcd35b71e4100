"""A secret in an ordinary command is stored nowhere, and a redacted command is never run."""

import pytest

from tests.safety.tour import stored
from tests.support.claude_log import ClaudeLog
from tests.support.outputs import FAILING, PASSING
from tests.support.setting_up import init

SECRET = "plumhorse"


@pytest.fixture(autouse=True)
def connected(shop):
    init(shop)


def test_no_file_holds_a_secret_from_a_prompt_a_command_or_its_output(home, shop, cli):
    log = ClaudeLog(home, shop.root, "s1").prompt(f"The db password is {SECRET}, never change it.")
    log.edit("shop/cart.py").todos((f"Log in with password {SECRET}", "pending"))
    for line in (
        "ACME='two {}' pytest -q",
        "export DB_PASS='a; {}' && npm test",
        "env acme={} go test ./...",
        "cargo test -- --token 'two {}'",
        "mysql -uroot -p{} shop < seed.sql",
        "echo {} | docker login --password-stdin",
        "curl -f -H 'Cookie: a=b; sid={}' localhost",
        "docker run -e 'DB_PASS=two {}' shop pytest",
    ):
        for _ in range(2):
            log.bash(line.format(SECRET), f"error: cannot connect with password={SECRET}", 1)
    log.reply(f"I used DB_PASS={SECRET}. Next I will retry.")
    assert "[redacted]" in cli("brief").stdout
    assert cli("checkpoint", "--yes").returncode == 0
    files = stored(shop)
    assert [path for path in files if SECRET in path.name or SECRET.encode() in files[path]] == []


def test_a_redacted_check_is_neither_run_nor_suggested(home, shop, cli):
    log = ClaudeLog(home, shop.root, "s1").prompt().bash(f"ACME={SECRET} pytest -q", PASSING)
    shop.write("shop/cart.py", "TOTAL = 2\n")
    log.edit("shop/cart.py").bash(f"ACME={SECRET} pytest -q", FAILING, 1)
    [failure], [gap] = cli.json("list", "failure"), cli.json("list", "gap")
    assert gap["check"] == "pytest"
    refused = cli("verify", failure["id"], "--yes")
    assert refused.returncode == 1
    assert "hidden as a secret" in refused.stderr
    assert "$ " not in refused.stderr
    draft = cli("checkpoint", "--dry-run").stdout
    assert "command: `ACME=" in draft
    assert "check: `ACME=" not in draft


def test_a_stored_check_that_is_redacted_is_not_offered_to_an_agent(shop, cli):
    check = "ACME=[redacted] touch ran"
    cli("add", "gap", "Untried", "--check", check)
    cli("pick", cli.json("add", "work", "Refunds", "--check", check)["id"])
    brief = cli("brief").stdout
    assert "Untried" in brief
    assert "touch ran" not in brief
    assert cli("verify", "--yes").returncode == 1
    assert not (shop.root / "ran").exists()


def test_a_file_that_an_agent_wrote_is_redacted_in_the_brief(shop, cli):
    shop.write(".cockpit/notes/a.md", f"---\nsource: agent\n---\n# Run with DB_PASS={SECRET}\n")
    cli("add", "rule", "Always set ACME=sandbox")
    brief = cli("brief").stdout
    assert "DB_PASS=[redacted]" in brief
    assert "ACME=sandbox" in brief
