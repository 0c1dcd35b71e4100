"""Checkpoints, handoffs and what waits to be accepted, through to the files."""

import time
import typing

import pytest

from cockpit.evidence.session_notes import REQUEST
from cockpit.model.sessions import Prompt, Reason
from cockpit.tui.keys import KEYS
from cockpit.tui.present.panes import remedy_action
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import told_at_prompt
from tests.tui.driving import files, note, panes
from tests.tui.story import FAILED, PASSED

ACCOUNT = "Hypothesis: the total is rounded twice\nDead ends:\n- Decimal alone did not help"


async def test_one_key_and_enter_write_it_and_answer_the_prompt(shop, log):
    log.bash("pytest -q", FAILED, 1).reply(tokens=160_000)
    async with panes(shop, (44, 24)) as user:
        assert any("! Context" in line and "[c]" in line for line in user.text.splitlines())
        await user.press("c", "enter")
        await user.sees("Checkpoint written")
        await user.press("y", "escape")
        assert "! Context" not in user.text
        (path,) = (shop.root / ".cockpit/checkpoints").iterdir()
        assert f"Read .cockpit/checkpoints/{path.name}" in user.app.clipboard
    assert "Fix the discount rounding" in path.read_text()
    assert "test_refund_rounding" in path.read_text()


async def test_what_is_unticked_is_not_shared_and_the_rest_is_committed(team):
    ann = team.clone("Ann Author", "discounts")
    log = ann.work_on_discount().prompt("We'll use Decimal for money.").reply()
    log.bash("pytest -q", "bash: pytest: command not found", 127).bash("uv run pytest -q", PASSED)
    async with panes(ann) as user:
        await user.press("c")
        await user.sees("[x] Workaround")
        await user.type("Half done")
        assert "[ ] Decision" in user.text
        await user.click("Workaround:")
        await user.click("Decision:")
        await user.click("Commit cockpit")
        assert "[x] Commit" in user.text
        await user.press("enter")
        await user.sees("Committed, and not pushed")
        await user.press("escape")
        assert "1 checkpoint file not pushed" in user.text
        await user.press("C")
        await user.press("y")
        assert "Its note: Half done" in user.app.clipboard
        ann.push()
        await user.settle()
        await user.until(lambda: "pushed" in user.text and "not pushed" not in user.text)
    (text,) = files(ann, "checkpoints")
    assert "## Workarounds" not in text
    assert "We'll use Decimal for money." in text
    assert ann.git("status", "--porcelain") == " M shop/tax.py\n"


async def test_the_agents_reply_joins_a_draft_that_was_edited(shop, log, editor):
    async with panes(shop, (100, 40)) as user:
        editor("path.write_text(path.read_text() + '\\n## Open questions\\n\\n- Which currency?')")
        await user.press("c", "ctrl+o")
        await user.sees("Which currency?")
        await user.press("ctrl+g")
        await user.until(lambda: user.app.clipboard == REQUEST)
        log.prompt(REQUEST).reply(ACCOUNT)
        await user.sees("2 lines of the agent's reply joined")
        await user.press("enter")
        await user.sees("Checkpoint written")
    (text,) = files(shop, "checkpoints")
    assert "Which currency?" in text
    assert "the total is rounded twice (claimed)" in text


async def test_a_note_and_edits_outlast_escape_and_a_refusal(shop, log, editor):
    async with panes(shop, (100, 40)) as user:
        editor("path.write_text(path.read_text().replace('discount', 'coupon'))")
        await user.press("c", *"jk", "ctrl+o")
        await user.sees("Fix the coupon")
        await user.press("escape", "c")
        await user.sees("- Fix the coupon")
        shop.write(".git/MERGE_HEAD", shop.git("rev-parse", "HEAD"))
        await user.press("tab", "space", "enter")
        await user.sees("during a merge")
        assert not files(shop, "checkpoints")
        await user.press("space", "enter")
        await user.sees("Checkpoint written")
        assert not user.app.ui.drafts
    (text,) = files(shop, "checkpoints")
    assert "> jk" in text
    assert "Fix the coupon" in text


async def test_reset_gives_the_draft_back(shop, log, editor):
    async with panes(shop, (100, 40)) as user:
        editor("path.write_text('# Mine\\n\\n## Done\\n\\n- Something else')")
        await user.press("c", "ctrl+o")
        await user.sees("Something else")
        await user.press("ctrl+r", "enter")
        await user.sees("Checkpoint written")
    assert "Fix the discount" in files(shop, "checkpoints")[0]


async def test_a_handoff_warns_of_what_stays_behind_and_the_partner_accepts_it(team):
    ann, bob = team.clone("Ann Author", "discounts"), team.clone("Bob Partner")
    ann.work_on_discount()
    async with panes(ann) as user:
        await user.press("H", *"Bob")
        await user.sees("Bob will not get 1 uncommitted file")
        await user.press("tab", "tab", "space", "enter")
        await user.sees("Handoff written")
    ann.push()
    bob.git("fetch", "-q")
    async with panes(bob, (44, 24)) as user:
        assert "Ann Author handed over" in user.text
        await user.press("A")
        await user.sees("Handoff from Ann Author to Bob")
        await user.press("enter")
        await user.sees("for the brief")
        await user.press("escape")
        assert "handed over" not in user.text
        await user.press("A")
        assert "No handoff, review or held session" in user.toasts
    assert "type: acceptance" in files(bob, "checkpoints")[0]
    assert "divide the percent by 100" in bob.brief()


async def test_a_held_session_goes_on_once_its_restatement_is_acknowledged(shop, log):
    shop.write(".cockpit/config.toml", '[guards]\nmode="enforce"\ncheckpoint_after_compactions=1\n')
    log.compact().reply()
    hook = Workspace(str(shop.root))
    hook.catch_up()
    assert hook.guards.holds.before_edit(log.session)
    hook.guards.holds.take_restatement(log.session, "I am fixing the rounding, in cents.")
    async with panes(shop) as user:
        assert "Edits are paused after 1 compaction" in user.text
        await user.press("A")
        await user.sees("I am fixing the rounding, in cents.")
        await user.press("enter")
        await user.saved()
        assert "Edits are paused" not in user.text
    assert not hook.guards.holds.before_edit(log.session)
    hook.close()


async def test_work_whose_branch_is_gone_is_closed_from_its_prompt(shop):
    path = note(shop, "work", "w-1", "Refunds", branch="gone")
    async with panes(shop) as user:
        await user.press("5")
        assert "a close it" in user.text
        await user.press("a")
    assert "status: closed" in path.read_text()


async def test_a_prompt_names_the_key_as_it_is_remapped_and_confirming_takes_its_advice(shop, log):
    shop.write(".cockpit/config.toml", '[screen.keys]\ncheckpoint = "f2"\n')
    log.reply(tokens=160_000)
    async with panes(shop) as user:
        assert "[f2]" in user.text
        await user.press("5", "a")
        await user.sees("What is shared")


@pytest.mark.parametrize("reason", typing.get_args(Reason))
def test_every_reason_has_a_key(reason):
    assert remedy_action(Prompt(f"{reason}:r-1", reason, "")) in KEYS


async def test_one_key_asks_through_the_hook_and_the_reply_joins_the_draft(shop, log):
    shop.cockpit("init")
    async with panes(shop, (100, 40)) as user:
        await user.press("ctrl+g")
        await user.sees("pending")
        assert REQUEST in told_at_prompt(shop, "ok", log.session)
        await user.sees("delivered")
        await user.press("c")
        await user.sees("Checkpoint · claude-code: Fix the discount")
        # A turn that ended before the hook ran would leave the session working.
        log.now = time.time()
        log.prompt("ok").reply(ACCOUNT)
        await user.sees("the total is rounded twice")


async def test_a_prompt_that_an_earlier_session_left_does_not_choose_the_session(home, shop, log):
    log.reply(tokens=160_000)
    later = ClaudeLog(home, shop.root, start=log.now + 5)
    later.prompt("Speed up the product search").edit("shop/search.py").reply()
    async with panes(shop, (100, 40)) as user:
        await user.press("5", "c")
        await user.sees("Checkpoint · claude-code: Speed up")
