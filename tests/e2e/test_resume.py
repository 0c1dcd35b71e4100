"""Work, corrections, /clear and "continue", with the real clients."""

import re

from cockpit.brief.render import TITLE
from cockpit.brief.tokenizer import exact_tokens
from tests.e2e.rigs.scripted import DONE, SUMMARY, Reply
from tests.e2e.story import only

REQUEST = "Raise the tax rate to 21% for the shop. Invoices from last year must keep their totals."
CORRECTIONS = ("we keep rates in one module, not two", "Benutze keine Floats in den Rechnungen")
LAST_WORD = "The rate is raised. The invoice archive still reads it directly."
TASK = ("must keep their totals", *CORRECTIONS, LAST_WORD)


def work(rig):
    edit = rig.editing(
        "shop/tax.py", rig.sandbox.read("shop/tax.py").splitlines()[0], "RATE = 0.21"
    )
    rig.ask(REQUEST, *edit, rig.run("pytest -q"), Reply("How is this?"))
    rig.ask(CORRECTIONS[0], Reply("Noted."), resume=True)
    rig.ask(CORRECTIONS[1], Reply(LAST_WORD), resume=True)


def assert_holds_the_task_once(request):
    assert [request.count(words) for words in TASK] == [1] * len(TASK), request[-6000:]
    brief = re.search(rf"(?s){TITLE}.*?cockpit show w-.*?(?=\n\n[^#]|\Z)", request)[0]
    assert request.count(TITLE) == 1
    assert "`shop/tax.py` (uncommitted)" in brief and "`pytest -q` failed" in brief
    assert exact_tokens(brief) <= 1500 and len(brief.encode()) < 6000


@only("claude-code", "codex")
def test_after_a_restart_the_first_request_holds_the_task_once(cli, agent):
    work(agent)
    (request,) = agent.ask("continue", DONE)

    assert_holds_the_task_once(request)
    assert len(cli.json("list", "work")) == 1


@only("claude-code")
def test_so_it_does_after_a_clear(cli, agent):
    work(agent)
    (request,) = agent.converse(["/clear", "continue"], DONE)

    assert "How is this?" not in request
    assert_holds_the_task_once(request)
    assert len(cli.json("list", "work")) == 1


@only("claude-code", "codex")
def test_a_compaction_gives_back_the_users_words(agent):
    work(agent)
    filling = agent.run("echo full", tokens=agent.full)
    *_, compacted = agent.ask("go on", filling, agent.run("echo on"), DONE, resume=True)

    assert SUMMARY.text in compacted
    brief = compacted.rpartition(TITLE)[2]
    assert all(words in brief for words in (REQUEST, *CORRECTIONS))


@only("codex")
def test_codex_picks_up_what_claude_code_left(cli, claude, agent):
    work(claude)
    (request,) = agent.ask("continue", DONE)

    assert_holds_the_task_once(request)
    assert "by claude-code" in request
    assert len(cli.json("list", "work")) == 1
