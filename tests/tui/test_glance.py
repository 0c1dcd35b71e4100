"""What a person takes in at a glance: the verdict, whole titles, and panes that hold still."""

import pytest

from tests.tui.driving import note, panes
from tests.tui.story import FAILED, PASSED

LONG = "Move the rounding of partial refunds out of the cart and into billing"


def title_lines(user):
    return [
        number for number, line in enumerate(user.text.splitlines()) if line[:2] in ("─ ", "━ ")
    ]


@pytest.mark.parametrize("size", [(20, 6), (44, 24), (160, 45)])
async def test_the_top_left_corner_says_whether_to_step_in(shop, log, size):
    async with panes(shop, size) as user:

        async def corner_says(words):
            await user.until(lambda: user.text.lstrip().startswith(words))

        await corner_says("✓ All clear")
        log.bash("pytest -q", FAILED, 1)
        await corner_says("✗ 1 failing")
        log.bash("pytest -q", PASSED).edit("shop/tax.py", "0.2", "0.3")
        shop.write("shop/tax.py", "RATE = 0.3\n")
        await corner_says("? 1 gap")
        log.reply(tokens=130_000)
        await corner_says("› Take a look")
        log.reply(tokens=160_000)
        await corner_says("! Step in")


async def test_with_no_log_nothing_is_called_clear(shop):
    async with panes(shop, (44, 24)) as user:
        assert "All clear" not in user.text and "No known failure" not in user.text


async def test_a_long_title_wraps_while_there_is_room_and_is_cut_when_there_is_none(shop):
    note(shop, "work", "w-1", LONG, created="2026-02-01T00:00:00Z")
    async with panes(shop, (44, 24)) as user:
        work = user.text.partition("2 Failures")[0]
        assert LONG in " ".join(work.split())
        for number in range(30):
            note(shop, "work", f"w-x{number}", "Another", created="2026-01-01T00:00:00Z")
        await user.sees("Work (31)")
        assert "…" in user.text and "billing" not in user.text


async def test_spare_room_shows_the_error_and_the_to_dos(shop, log):
    log.todos(("Reproduce it", "completed"), ("Round per line", "in_progress"))
    log.bash("pytest -q", FAILED, 1)
    async with panes(shop, (160, 45)) as user:
        left = "\n".join(line[:80] for line in user.text.splitlines())
        assert "10.01 != 10.00" in left and "✓ Reproduce it" in left
        assert left.count("Round per line") == 1
        await user.click("10.01 != 10.00")
        assert user.selected.kind == "failure"


async def test_no_pane_moves_when_the_focus_does(shop, log):
    for number in range(7):
        note(shop, "work", f"w-{number}", "Short")
    async with panes(shop, (44, 24)) as user:
        before = title_lines(user)
        assert len(before) == 5
        for key in "2345":
            await user.press(key)
            assert title_lines(user) == before


async def test_a_pane_is_drawn_again_when_its_frame_goes_after_a_resize(shop, log):
    async with panes(shop, (160, 45)) as user:
        await user.press("R")
        user.app.screen.remove_class("-boxed")
        await user.pilot.pause()
        await user.pilot.pause()
        assert "━ 1 Rules ━" in user.text


async def test_the_brief_has_one_size_on_its_own_screen(shop, log):
    async with panes(shop, (120, 30)) as user:
        await user.press("b")
        size = user.text.partition("1 Brief: ")[2].split()[0]
        assert f"brief: {size} tokens" in user.text and size.isdigit()
        assert "b brief" not in user.text


async def test_the_filter_finds_a_row_by_its_files(shop):
    note(shop, "work", "w-1", "Refunds", files="[shop/tax.py]")
    note(shop, "work", "w-2", "Invoices")
    async with panes(shop) as user:
        await user.press("/", *"tax.py", "enter")
        assert "Refunds" in user.text and "Invoices" not in user.text


@pytest.mark.parametrize("name", ["verify", "handoff", "undo", "brief", "rule"])
async def test_the_palette_finds_a_command_by_its_name(shop, name):
    async with panes(shop) as user:
        await user.press(":", *name)
        assert user.app.screen.pane.selected.key == name


async def test_a_large_terminal_shows_all_of_the_help_at_once(shop):
    async with panes(shop, (160, 45)) as user:
        await user.press("?")
        assert all(words in user.text for words in ("In Work", "Quit", "Many edits with no check"))


async def test_closing_offers_its_undo_to_the_mouse(shop, monkeypatch):
    monkeypatch.setattr("cockpit.tui.widgets._MESSAGE_SECONDS", 60)
    path = note(shop, "work", "w-1", LONG)
    async with panes(shop, (44, 24)) as user:
        await user.press("space")
        assert "status: closed" in path.read_text()
        await user.click("z undo")
        assert "status: closed" not in path.read_text()


async def test_a_question_hides_little_and_a_run_is_titled_with_its_result(shop):
    note(shop, "work", "w-1", "Refunds", check="sh fail.sh")
    shop.write("fail.sh", f"echo '{'=' * 35} FAILURES {'=' * 35}'; exit 1\n")
    async with panes(shop, (44, 24)) as user:
        await user.press("v")
        await user.sees("A yes is remembered")
        await user.until(lambda: user.app.screen.frame.outer_size.height < 12)
        await user.press("y")
        await user.sees("Verify: ✗ failed")
        assert "=== FAILURES ===" in user.text and "====" not in user.text


async def test_a_loops_prompt_goes_when_its_failure_is_closed(shop, log):
    async with panes(shop, (120, 40)) as user:
        for attempt in range(3):
            log.edit("shop/cart.py", f"v{attempt}", f"w{attempt}").bash("pytest -q", FAILED, 1)
        await user.sees("Looping")
        await user.press("2", "space")
        await user.until(lambda: "Looping" not in user.text)
