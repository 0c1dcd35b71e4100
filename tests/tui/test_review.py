"""The lead's screen, over a bare remote and real clones."""

import pytest

from cockpit.tui.present.state import ReviewOptions
from tests.support.repos import Sandbox
from tests.tui.driving import files, panes


@pytest.fixture
def pair(team):
    """The lead cloned before the author pushed."""
    lead, ann = team.clone("Lee Lead"), team.clone("Ann Author", "discounts")
    ann.work_on_discount()
    ann.do("checkpoint", "-m", "Half done", "--commit")
    ann.push()
    return lead, ann


async def test_a_request_for_changes_reaches_the_authors_brief(pair):
    lead, ann = pair
    async with panes(lead, (44, 24)) as user:
        await user.press("V")
        assert "Nobody wrote one" in user.text
        await user.press("F")
        assert "gap · Ann Author · discounts" in user.text
        await user.press("X", "enter")
        await user.sees("Say what to change.")
        await user.type("Round per line")
        await user.press("tab", "space", "enter")
        await user.sees("Review written")
        await user.press("escape")
        await user.sees("changes asked")
    assert lead.git("branch", "--show-current", "--no-color") == "main\n"
    lead.push()
    ann.git("fetch", "-q")
    async with panes(ann) as user:
        await user.press("5", "A")
        await user.sees("Accept this review?")
        await user.press("enter")
        await user.sees("1 item for the brief")
    assert "Round per line" in ann.brief()


async def test_an_approval_is_written_in_the_repo_that_has_the_checkpoint(pair, shop):
    lead, _ = pair
    review_options = ReviewOptions((str(shop.root), str(lead.root)), fetch=True)
    async with panes(shop, (120, 30), review_options) as user:
        await user.sees("Ann Author · lee · discounts")
        assert "shop: no remote" in user.text
        assert "1 commit, no checkpoint" in user.text
        await user.press("2", "a", "enter")
        await user.sees("Review written")
    assert "verdict: approved" in files(lead, "checkpoints")[0]
    assert not files(shop, "checkpoints")


async def test_the_period_can_be_changed_and_a_bad_one_is_refused(pair):
    async with panes(pair[1]) as user:
        await user.press("V")
        assert "Half done" in user.text and "Review of today" in user.text
        await user.press("S", *"2999", "enter")
        await user.sees("is not a time")
        await user.press(*"-01-01", "enter")
        await user.sees("Nobody wrote one")
        assert "Review since 2999-01-01" in user.text


async def test_a_fetch_that_fails_is_said(pair, team):
    Sandbox(pair[0].root).git("remote", "set-url", "origin", f"{team.remote}-moved")
    async with panes(pair[0]) as user:
        await user.press("V", "F")
        await user.sees("it failed, so this may be out of date")


async def test_the_reviews_keys_say_where_they_work(shop):
    async with panes(shop) as user:
        await user.press("F")
        assert "Press V" in user.toasts


async def test_d_shows_the_diff_after_a_rebase_with_later_commits_apart(team):
    lead, ann = team.clone("Lee Lead"), team.clone("Ann Author", "discounts")
    ann.write("shop/fee.py", "FEE = 1\n")
    ann.commit()
    ann.do("checkpoint", "-m", "A fee", "--commit")
    ann.write("shop/fee.py", "FEE = 2\n")
    ann.commit("Raise the fee")
    lead.write("shop/other.py", "OTHER = 1\n")
    lead.commit()
    lead.push()
    ann.git("pull", "-q", "--rebase", "origin", "main")
    async with panes(ann, (100, 36)) as user:
        await user.press("V")
        await user.sees("A fee")
        await user.press("2", "d")
        await user.sees("Up to the checkpoint")
        before, after = user.text.split("Up to the checkpoint")[1].split("Raise the fee", 1)
        assert ("+FEE = 1" in before, "+FEE = 2" in after, "OTHER" in user.text) == (1, 1, 0)


async def test_a_handoff_can_take_the_uncommitted_work_and_a_later_message(team):
    ann = team.clone("Ann Author", "discounts")
    ann.work_on_discount().prompt("the cart discount is for members").edit("shop/tax.py")
    async with panes(ann, (100, 36)) as user:
        await user.press("H")
        await user.sees("You said: the cart discount is for members")
        await user.press("tab", "tab", "down", "space", "down", "space")
        await user.sees("Work in progress, committed too")
        await user.press("enter")
        await user.sees("Handoff written")
    assert ann.git("status", "--porcelain") == ""
    assert "is for members" in files(ann, "checkpoints")[0]
