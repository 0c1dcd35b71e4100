import os
import sys
import threading
import time

import pytest

from tests.support.claude_log import ClaudeLog
from tests.support.outputs import FIXED_CART, PASSING


@pytest.fixture(autouse=True)
def pytest_on_path(monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def kinds(cli):
    return sorted(item["kind"] for item in cli.json("list") if item["kind"] != "work")


def test_run_passes_on_output_and_status(cli):
    done = cli("run", "--", "sh", "-c", "echo out; echo err >&2; exit 7")
    assert (done.returncode, done.stdout, done.stderr) == (7, "out\n", "err\n")
    assert cli("run", "--", "no-such-program", "-x").returncode == 127
    assert cli("run").returncode == 2


def test_run_records_a_failure_even_behind_a_pipe_and_then_its_fix(cli, shop):
    assert cli("run", "--", "pytest -q | tail -3").returncode == 0
    assert kinds(cli) == ["failure"]
    shop.write("shop/cart.py", FIXED_CART)
    assert kinds(cli) == ["failure", "gap"]
    assert cli("run", "--", "pytest", "-q").returncode == 0
    assert kinds(cli) == []


def test_verify_runs_a_gaps_check_and_fails_unless_it_passes(cli, home, shop):
    ClaudeLog(home, shop.root, start=time.time() - 60).prompt().bash("pytest -q", PASSING)
    shop.write("shop/tax.py", "RATE = 0.21\n")
    assert kinds(cli) == ["gap"]
    assert cli("verify", "--yes").returncode == 1
    shop.write("shop/cart.py", FIXED_CART)
    assert [result["outcome"] for result in cli.json("verify")] == ["passed"]
    assert kinds(cli) == []


def test_a_check_runs_only_once_a_person_has_seen_that_exact_command(cli, shop, monkeypatch):
    def gap(command):
        shop.write(".cockpit/gaps/a.md", f"---\nid: g-1\ncheck: {command}\n---\n# From a clone\n")

    gap("touch ran")
    unasked = cli("verify")
    assert unasked.returncode == 1 and "touch ran" in unasked.stderr
    monkeypatch.setenv("COCKPIT_ACTOR", "agent")
    assert cli("verify", "--yes").returncode == 1
    assert not (shop.root / "ran").exists()

    monkeypatch.setenv("COCKPIT_ACTOR", "person")
    assert cli("verify", "--yes").returncode == 0 and (shop.root / "ran").exists()
    gap("touch ran again")
    assert cli("verify", "g-1").returncode == 1 and not (shop.root / "again").exists()


def test_an_interrupted_verify_stops_and_leaves_the_last_result(cli, workspace):
    cli("run", "--", "pytest", "-q")
    cli("add", "gap", "The cart is untested", "--check", "pytest -q")
    cli("add", "gap", "The tax is untested", "--check", "pytest -q tests")
    workspace.catch_up()
    verification, cancel = workspace.verification(), threading.Event()
    assert list(verification.to_run()) == []
    verification.agree([check.command for check in verification.pending])
    cancel.set()
    for check in verification.to_run():
        verification.record(check, verification.execute(check, len, len, cancel))
    assert [one.outcome for one in verification.finished] == ["unknown"]
    recorded = workspace.checkpoints.draft().checkpoint.checks
    assert [(one.text, one.detail("result")) for one in recorded] == [("pytest -q", "failed")]
