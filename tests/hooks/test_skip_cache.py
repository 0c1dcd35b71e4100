"""Between full passes the prompt and stop hooks load little, and still miss nothing."""

import sys
import time

import pytest

from cockpit.base.version import CACHE_STAMP
from cockpit.workspace.poller import Poller
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import payload, run_hook
from tests.support.outputs import FAILING


@pytest.fixture
def log(home, shop, cli, hook):
    cli("init")
    shop.write(".cockpit/rules/eu.md", "# EU regions only\n")
    shop.write(".cockpit/notes/vat.md", "---\nlink: docs/vat.md\n---\n# Norwegian VAT invoices\n")
    log = ClaudeLog(home, shop.root, start=time.time() - 60).prompt().reply()
    hook.told_at_start(log.session)
    hook.told_at_prompt("Carry on.", log.session)
    return log.prompt().reply()


def imported(done):
    return {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}


def is_full_pass(shop, log, event, **fields):
    command = f"{sys.executable} -X importtime -m cockpit hook claude-code"
    done = run_hook(shop, payload(shop, event, log.session, **fields), command)
    return Workspace.__module__ in imported(done)


def test_an_ordinary_turn_needs_no_full_pass(shop, log):
    assert not is_full_pass(shop, log, "Stop", last_assistant_message="Here it is.")
    assert not is_full_pass(shop, log, "UserPromptSubmit", prompt="Now the CSV export.")


def test_a_long_turn_costs_one_full_pass_and_not_two(shop, log):
    log.read("shop/cart.py", "x" * 1_100_000).reply(tokens=30_000)
    assert is_full_pass(shop, log, "Stop", last_assistant_message="Here it is.")
    assert not is_full_pass(shop, log, "UserPromptSubmit", prompt="Now the CSV export.")


def test_a_log_that_grows_faster_than_its_context_needs_no_full_pass(shop, log):
    log.read("shop/cart.py", "x" * 450_000).reply(tokens=140_000)
    assert not is_full_pass(shop, log, "Stop", last_assistant_message="Here it is.")
    log.prompt().read("shop/cart.py", "x" * 50_000)
    assert is_full_pass(shop, log, "Stop", last_assistant_message="Here it is.")


def test_a_full_context_is_told_once_and_then_costs_nothing_more(shop, log, hook):
    def stop():
        return hook.reply("Stop", log.session, last_assistant_message="Here it is.")

    log.read("shop/cart.py", "x" * 500_000).reply(tokens=160_000)
    assert "cockpit:" in stop()
    assert stop() == ""
    log.prompt().reply(tokens=161_000)
    assert not is_full_pass(shop, log, "Stop", last_assistant_message="Here it is.")


def test_a_loop_is_told_as_its_turn_ends(log, hook):
    for attempt in range(3):
        call = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}}
        hook.reply("PreToolUse", log.session, **call)
        log.edit("shop/cart.py", f"v{attempt}", f"w{attempt}").bash("pytest -q", FAILING, 1)
    assert "Looping" in hook.reply("Stop", log.session, last_assistant_message="I am stuck.")


def test_with_the_panes_open_a_loop_needs_no_full_pass(shop, log, workspace, hook):
    panes = Poller(workspace)
    panes.poll()
    for _ in range(3):
        call = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}}
        hook.reply("PreToolUse", log.session, **call)
    assert not is_full_pass(shop, log, "Stop", last_assistant_message="I am stuck.")


def test_a_hand_edit_is_told_even_when_a_stop_has_seen_it_first(shop, log, hook):
    shop.write(".cockpit/rules/eu.md", "# UK regions only\n")
    hook.reply("Stop", log.session, last_assistant_message="All tests pass.")
    assert "UK regions only" in hook.told_at_prompt("Carry on.", log.session)


def test_a_hand_edit_of_the_same_size_is_told_at_the_next_prompt(shop, log, hook):
    shop.write(".cockpit/rules/eu.md", "# UK regions only\n")
    assert "UK regions only" in hook.told_at_prompt("Carry on.", log.session)


def test_a_prompt_still_calls_for_an_item(log, hook):
    assert "docs/vat.md" in hook.told_at_prompt("Fix Norwegian VAT invoices.", log.session)


def test_a_start_that_falls_back_on_the_last_brief_says_why_when_debugging(shop, log):
    shop.write(".cockpit/config.toml", "version = 99\n")
    start, command = payload(shop, "SessionStart"), f"{sys.executable} -m cockpit hook claude-code"
    assert run_hook(shop, start, command).stderr == ""
    done = run_hook(shop, start, command, COCKPIT_DEBUG="1")
    assert "format 99" in done.stderr
    assert "EU regions only" in done.stdout


def test_a_new_failure_costs_a_full_pass_at_the_stop_and_none_at_the_prompt(shop, log):
    log.bash("pytest -q", FAILING, 1).reply()
    assert is_full_pass(shop, log, "PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    assert is_full_pass(shop, log, "Stop", last_assistant_message="Here it is.")
    assert not is_full_pass(shop, log, "UserPromptSubmit", prompt="Now the CSV export.")


def test_a_damaged_skip_cache_is_replaced(shop, log):
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    inside = (f'{{"{CACHE_STAMP}": {one}}}' for one in ("[]", f'{{"{log.session}": 1}}'))
    for damage in ("{", "[]", *inside):
        (shop.root / ".git/cockpit/skip.json").write_text(damage)
        assert is_full_pass(shop, log, "PreToolUse", **call)
        call["tool_input"]["command"] += " a"
        assert not is_full_pass(shop, log, "PreToolUse", **call)
        call["tool_input"]["command"] += " b"


def test_another_versions_skip_cache_is_not_trusted(shop, log):
    def skips(command):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return not is_full_pass(shop, log, "PreToolUse", **call)

    skips("ls")
    assert skips("ls a")
    name = ".git/cockpit/skip.json"
    shop.write(name, shop.read(name).replace(CACHE_STAMP, "0.1.0 1"))
    assert [skips("ls b"), skips("ls c")] == [False, True]


def test_a_full_pass_loads_no_library_that_it_can_do_without(shop, log):
    command = f"{sys.executable} -X importtime -m cockpit hook claude-code"
    claim = payload(shop, "Stop", log.session, last_assistant_message="All tests pass.")
    loaded = imported(run_hook(shop, claim, command))
    assert {"msgspec", "cockpit.evidence.ledger"} <= loaded
    assert {"hashlib", "platformdirs", "pydantic", "yaml"} & loaded == set()
    # On Python 3.15, code other than cockpit's loads it.
    assert "inspect" not in loaded or sys.version_info >= (3, 15)


def test_new_work_reaches_the_handoff_file_without_the_trackers(shop, log, cli):
    cli("status")
    command = f"{sys.executable} -X importtime -m cockpit add"
    assert "cockpit.evidence.ledger" in imported(run_hook(shop, "", f"{command} gap Untested"))
    assert "cockpit.evidence.ledger" not in imported(run_hook(shop, "", f"{command} work Refunds"))
    assert "Refunds" in shop.read(".cockpit/HANDOFF.md")
