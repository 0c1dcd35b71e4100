"""Finished tasks, found by what was said in them."""

import json
import time

import pytest

from cockpit.base.version import CACHE_STAMP
from cockpit.mcp.server import SearchTool, ShowTool
from cockpit.model.tasks import Commit, LastWord, Task, Words
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.tui.driving import panes

NOW = time.time()
GIFTS = Task(
    "task:gifts",
    "Gift cards in the cart",
    Words("Shoppers want to redeem gift cards.", NOW - 90),
    said=(Words("Two tills must not spend one voucher, 礼品卡", NOW - 80),),
    answers=(Words("No", NOW - 70, question="Refund shipping too?"),),
    last_word=LastWord("Redeeming takes the ledger lock."),
    commits=(Commit("Add gift cards"),),
    sessions=("old",),
    last_active=NOW - 60,
    ended=86400.0 * 365,
    ending="merged",
)
ENDING = 'merged on 1971-01-01, last commit "Add gift cards"'


@pytest.fixture
def workspace(shop, cli):
    cli("init")
    workspace = Workspace(str(shop.root))
    workspace.sync.tasks.put(GIFTS)
    return workspace


@pytest.mark.parametrize("words", ["tills voucher", "shipping", "ledger", "礼品", 'till" ('])
def test_a_search_finds_what_was_said_and_how_it_ended(workspace, words):
    assert SearchTool(text=words).answer(workspace).endswith(f"{GIFTS.title} ({ENDING})")
    assert workspace.search(f"{words} giraffe") == []


def test_what_a_search_finds_can_be_shown(workspace, cli):
    (found,) = cli.json("search", "tills")
    assert (found["status"], found["ending"]) == ("closed", ENDING)
    assert cli.json("show", found["id"])["title"] == GIFTS.title
    assert "ledger lock" in ShowTool(id=found["id"]).answer(workspace)


def test_the_index_follows_the_files(workspace):
    assert workspace.search("tills")
    workspace.sync.tasks.put(GIFTS._replace(said=(Words("kiosks"),)))
    assert (len(workspace.search("tills")), len(workspace.search("kiosks"))) == (0, 1)
    workspace.sync.tasks.remove(GIFTS.key)
    assert workspace.search("kiosks") == []


@pytest.mark.parametrize(
    ("prompt", "wanted"),
    [
        ("How did we do gift cards?", True),
        ("Redeeming a gift card is broken since Tuesday", True),
        ("Empty the cart", False),
        ("Run the tests, commit and push", False),
        ("Restyle the product cards, the cart icon, the footer links and the login page", False),
    ],
)
def test_only_a_prompt_that_is_clearly_about_it_calls_for_it(workspace, prompt, wanted):
    assert bool(workspace.past_work.top_up(prompt, "new", ())) == wanted
    assert workspace.past_work.top_up(prompt, "old", ()) is None


def test_the_top_up_passes_the_skip_cache_once(home, shop, workspace, hook):
    log = ClaudeLog(home, shop.root, start=NOW - 30).prompt("hello").reply(tokens=1000)
    hook.told_at_start(log.session)
    assert hook.told_at_prompt("hello", log.session) == ""
    assert "turn" in json.loads(shop.read(".git/cockpit/skip.json"))[CACHE_STAMP][log.session]
    told = hook.told_at_prompt("How did we do gift cards?", log.session)
    assert ENDING in told and "ledger lock" in told
    assert hook.told_at_prompt("How did we do gift cards?", log.session) == ""


async def test_the_panes_find_it(shop, workspace):
    async with panes(shop, (100, 30)) as user:
        await user.press("f")
        await user.press(*"tills")
        await user.sees("merged on 1971-01-01")


async def test_one_key_makes_a_message_a_rule_and_an_answer_a_decision(shop, workspace, cli):
    async with panes(shop, (100, 30)) as user:
        await user.press("R")
        await user.sees("Two tills")
        await user.press("4", "g", "n", "enter")
        await user.sees("Added decision")
        await user.press("4", "j", "r", "end", "!", "enter")
        await user.sees("Added rule")
    assert {(one["kind"], one["title"]) for one in cli.json("list")} == {
        ("decision", "Refund shipping too? → No"),
        ("rule", f"{GIFTS.said[0].text}!"),
    }


def test_an_errand_does_not_call_for_the_last_time_that_it_was_run(workspace):
    errand = "Address the reviewer's remarks"
    workspace.sync.tasks.put(GIFTS._replace(title=errand, request=Words(errand, NOW - 90)))
    assert workspace.past_work.top_up(errand, "new", ()) is None
