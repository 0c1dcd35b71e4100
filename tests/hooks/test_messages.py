"""Messages from the person to a session, through the hooks."""

import json
import time

import pytest

from cockpit.base.clock import DAY
from cockpit.base.errors import UsageError
from cockpit.base.version import CACHE_STAMP
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import context_in

WORDS = "Look at list[str] in cart.py first"


@pytest.fixture
def log(home, shop, cli, hook):
    cli("init")
    log = ClaudeLog(home, shop.root, start=time.time() - 60).prompt().reply(tokens=1000)
    hook.told_at_start(log.session)
    return log


@pytest.fixture
def outbox(shop):
    return Workspace(str(shop.root)).outbox


def before_tool(hook, session, command, **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return context_in(hook.reply("PreToolUse", session, **call, **fields))


def test_a_message_passes_the_skip_cache_once_and_only_to_its_session(shop, log, outbox, hook):
    before_tool(hook, log.session, "ls")
    assert "tools" in json.loads(shop.read(".git/cockpit/skip.json"))[CACHE_STAMP][log.session]
    for _ in range(2):
        outbox.send(log.session, WORDS, sent := time.time())
    assert WORDS not in before_tool(hook, log.session, "ls a", agent_id="helper")
    assert WORDS not in before_tool(hook, "another", "ls b")
    assert before_tool(hook, log.session, "ls c").count(WORDS) == 1
    assert before_tool(hook, log.session, "ls d") == ""
    (message,) = outbox.messages(time.time())
    assert sent < message["delivered"] < time.time()


def test_an_idle_agent_gets_it_at_the_next_prompt_unless_it_is_a_day_old(log, outbox, hook):
    hook.told_at_prompt("hello", log.session)
    outbox.send(log.session, "Stale words", time.time() - DAY - 1)
    outbox.send(log.session, WORDS, time.time() - DAY + 600)
    told = hook.told_at_prompt("ok", log.session)
    assert WORDS in told and "Stale" not in told


def test_a_stop_carries_it_by_sending_the_agent_back_but_not_twice_in_a_turn(log, outbox, hook):
    outbox.send(log.session, WORDS, time.time())
    stop = {"last_assistant_message": "Here you are."}
    assert hook.reply("Stop", log.session, stop_hook_active=True, **stop) == ""
    reply = json.loads(hook.reply("Stop", log.session, **stop))
    assert reply["decision"] == "block" and WORDS in reply["reason"]


def test_what_does_not_fit_in_one_answer_waits_for_the_next(log, outbox, hook):
    for letter in "abc":
        outbox.send(log.session, f"{letter}! " * 1300, time.time())
    first, second = (hook.told_at_prompt("ok", log.session) for _ in range(2))
    assert ["b!" in first, "c!" in first, "c!" in second] == [True, False, True]


def test_a_message_is_redacted_and_an_empty_or_huge_one_is_refused(shop, outbox):
    secret = "ghp_" + "a1" * 18
    outbox.send("s", f"Use {secret}", time.time())
    assert secret not in shop.read(".git/cockpit/outbox.json")
    for text in (" ", "word " * 1000):
        with pytest.raises(UsageError):
            outbox.send("s", text, time.time())
