"""The screens beyond the five panes, and the keys that reach other programs."""

import os
import re
import sys

import pytest

from cockpit.base.external_editor import editor_command
from cockpit.brief.tokenizer import exact_tokens
from cockpit.model.items import Item
from cockpit.tui.keys import KEYS
from cockpit.tui.screens.external import line_in
from tests.tui.driving import note, panes
from tests.tui.story import FAILED


async def test_the_brief_is_shown_word_for_word_and_an_item_can_be_dropped_there(shop):
    path = note(shop, "decisions", "d-1", "Round per line")
    async with panes(shop, (140, 30)) as user:
        await user.press("b")
        brief = shop.read(".cockpit/HANDOFF.md")
        await user.press("y")
        assert user.app.clipboard in brief
        assert f"Brief: {exact_tokens(user.app.clipboard)} of 1,000 tokens" in user.text
        await user.click("- Round per line")
        assert "✓ rank" in user.text
        await user.press("P")
        assert "brief: drop" in path.read_text()
        await user.sees("Left out (1)")


async def test_decisions_show_their_trust_and_what_they_superseded(shop):
    note(shop, "decisions", "d-1", "Round per order")
    note(shop, "decisions", "d-2", "Round per line", supersedes="d-1")
    async with panes(shop, (44, 24)) as user:
        await user.press("R")
        assert re.search(r"Round per line +trust 70\s+supersedes: Round per order", user.text)
        await user.press("escape")
        assert "1 Work" in user.text


async def test_search_finds_a_closed_item_which_can_be_reopened(shop):
    note(shop, "work", "w-1", "Refunds")
    path = note(shop, "notes", "n-1", "Port the c++ parser", status="closed")
    async with panes(shop) as user:
        await user.press("f", *"c++")
        await user.sees("Found 1 for c++")
        await user.press("enter", "space")
    assert "status: open" in path.read_text()


async def test_a_filter_narrows_one_pane_until_escape(shop):
    note(shop, "work", "w-1", "Refunds")
    note(shop, "work", "w-2", "Quotes")
    async with panes(shop) as user:
        await user.press("/", *"quo")
        await user.until(lambda: "Refunds" not in user.text)
        await user.press("escape")
        assert "Refunds" in user.text
        assert user.selected.id == "w-2"


async def test_help_starts_with_the_focused_pane(shop):
    async with panes(shop, (44, 24)) as user:
        await user.press("3", "?")
        assert re.search(r"Help.*\n. Every day.*\n. enter ", user.text)


@pytest.mark.parametrize("pane", "12345")
async def test_help_lists_each_key_once(shop, pane):
    async with panes(shop, (160, 60)) as user:
        await user.press(pane, "?")
        for action in ("new", "edit", "snooze", "file", "pick", "timeline"):
            assert user.text.count(KEYS[action].help) == 1, action


async def test_a_check_runs_only_after_a_yes_and_then_closes_its_gap(shop, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    shop.write("shop/cart.py", "def discount(amount, percent):\n    return 180\n")
    note(shop, "work", "w-1", "Discounts", check=f"{sys.executable} -m pytest -q")
    async with panes(shop) as user:
        assert "cart.py changed" in user.text
        await user.press("v")
        await user.sees("Run this command?")
        await user.press("enter")
        assert not (shop.root / ".pytest_cache").exists()
        await user.press("v")
        await user.sees("Run this command?")
        await user.press("y")
        await user.sees("✓ passed")
        await user.press("escape")
        assert "cart.py changed" not in user.text
    assert (shop.root / ".pytest_cache").exists()


async def test_a_long_command_must_be_read_to_its_end_and_can_be_cancelled(shop):
    check = f"true {'word ' * 170}; echo $$ > pid; echo going$((1+1)); sleep 600"
    note(shop, "gaps", "g-1", "Slow", check=f'"{check}"')
    async with panes(shop, (44, 24)) as user:
        await user.press("v")
        await user.sees("Run this command?")
        assert "sleep" not in user.text
        await user.press("y")
        assert "sleep" in user.text
        assert not (shop.root / "pid").exists()
        await user.press("end", "y")
        await user.sees("going2")
        await user.press("escape")
        await user.sees("Cancelled")
    with pytest.raises(ProcessLookupError):
        os.kill(int(shop.read("pid")), 0)


async def test_the_diff_behind_a_gap_includes_new_files(shop):
    shop.write("shop/tax.py", "RATE = 0.25\n")
    shop.write("shop/vat.py", "EU = [/1]\n")
    async with panes(shop) as user:
        await user.press("3", "d")
        await user.sees("+RATE = 0.25")
        assert "-RATE = 0.2" in user.text
        assert "+EU = [/1]" in user.text


async def test_an_edit_in_the_editor_lands_and_a_broken_one_is_kept(shop, editor, tmp_path):
    path = note(shop, "work", "w-1", "Refunds")
    async with panes(shop) as user:
        editor("path.write_text(path.read_text() + 'More.')")
        await user.press("E")
        assert "More." in path.read_text()
        assert not list(tmp_path.glob("cockpit-*.md"))
        editor("path.write_text('---\\nfiles: [a\\n---\\n# Precious')")
        await user.press("E")
        (kept,) = tmp_path.glob("cockpit-*.md")
        assert str(kept) in user.toasts
        assert "Precious" in kept.read_text()
        assert "Refunds" in path.read_text()


async def test_a_failure_opens_at_its_test(shop, log, editor, tmp_path):
    shop.write("tests/test_refund.py", "import shop\n\n\ndef test_refund_rounding():\n    pass\n")
    log.bash("pytest -q", FAILED, 1)
    editor(f"pathlib.Path({str(tmp_path / 'opened')!r}).write_text(sys.argv[1] + path.name)")
    async with panes(shop) as user:
        await user.press("2", "o")
    assert (tmp_path / "opened").read_text() == "+4test_refund.py"


@pytest.mark.parametrize(
    "error", ["src/a.ts(12,3): error", "a.ts:12:3 error", 'File "/x/a.ts", line 12, in f']
)
def test_the_line_comes_from_the_error(error):
    assert line_in(Item("f", "failure", "data.ts:7", error=error), "src/a.ts", "") == 12


def test_each_editor_is_told_the_line_in_its_own_way(monkeypatch):
    monkeypatch.setenv("EDITOR", "code --wait")
    assert editor_command("/a.py", 3) == ["code", "--wait", "-g", "/a.py:3"]
    monkeypatch.setenv("EDITOR", "vim")
    assert editor_command("/a.py", 3) == ["vim", "+3", "/a.py"]
