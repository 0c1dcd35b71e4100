"""The timeline, from a log and the journal to the picture."""

import time

from hypothesis import given
from hypothesis import strategies as st

from cockpit.base.clock import DAY
from cockpit.model.views import SessionMoment, stretches
from cockpit.tui.present.timeline import LABEL_WIDTH, TimelineChart
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.delivery import tell_at_start
from tests.tui.driving import note, panes
from tests.tui.story import FAILED, PASSED


def lane(user, label):
    return next(line for line in user.text.splitlines() if line.startswith(f" {label} "))


async def test_a_loop_and_an_unchecked_stretch_are_drawn_where_they_happened(shop, log):
    for _ in range(4):
        log.edit("shop/cart.py").bash("pytest -q | tail", FAILED)
    log.bash("pytest -q", PASSED)
    for number in range(6):
        log.edit(f"shop/part{number}.py")
    async with panes(shop, (80, 24)) as user:
        await user.press("L")
        checks, trouble, edits = (lane(user, name) for name in ("checks", "trouble", "edits"))
        assert "loop ×4" in trouble
        assert (trouble.index("━"), trouble.rindex("━")) == (checks.index("✗"), checks.rindex("✗"))
        assert checks.index("✓") < trouble.index("░") < trouble.rindex("░") == edits.rindex("▪")
        assert "6 edits with no check" in user.text
        await user.press("2", "enter", "enter")
        assert "AssertionError: 10.01 != 10.00" in user.text


async def test_a_pass_ends_a_loop_and_edits_to_docs_need_no_check(shop, log):
    for _ in range(2):
        log.bash("pytest -q", FAILED, 1).bash("pytest -q", FAILED, 1).bash("pytest -q", PASSED)
    for number in range(6):
        log.edit(f"docs/{number}.md")
    async with panes(shop) as user:
        await user.press("L")
        assert "No loop, and no long stretch" in user.text


async def test_it_holds_guards_checkpoints_briefs_and_changes(shop, log, cli):
    note(shop, "rules", "r-1", "No force pushes", deny_commands='["git push -f*"]')
    hook = Workspace(str(shop.root))
    tell_at_start(hook, log.session, "startup")
    hook.close()
    cli("guard", "--command", "git push -f", "--session", log.session)
    cli("edit", "r-1", "--title", "Never force a push")
    cli("checkpoint", "--yes")
    async with panes(shop, (120, 30)) as user:
        await user.press("L")
        moments = {row.subject.sort: row.subject for row in user.app.screen.pane.rows}
        assert "Never force a push" in moments["told"].quote
        assert "No force pushes" in moments["guard"].title
        assert "Checkpoint by" in moments["checkpoint"].title
        await user.press("/", *"edit", "enter")
        assert "No force pushes → Never force a push" in user.text


async def test_it_follows_the_log_until_the_selection_is_moved(shop, log):
    async with panes(shop) as user:
        await user.press("L")
        log.edit("shop/cart.py", "old", "API_KEY=sk-ant-api03-" + "a1B2" * 20)
        await user.sees("- old")
        assert "a1B2" not in user.text
        await user.click("»")
        log.edit("shop/tax.py")
        await user.sees("shop/tax.py")
        assert user.selected.sort == "prompt"


async def test_another_session_can_be_chosen(shop, log, home):
    ClaudeLog(home, shop.root, start=time.time() - 900).prompt("Write the refund docs.").reply()
    async with panes(shop) as user:
        await user.press("L", "S", *"refund", "enter")
        await user.sees("Timeline: Write the refund docs.")
        await user.settle()
        assert "discount" not in user.text


async def test_with_no_session_it_says_so(shop):
    async with panes(shop, (44, 24)) as user:
        await user.press("L", "enter", "S")
        assert "No session on this branch yet." in user.text


async def test_a_session_of_several_days_is_dated_and_the_pointer_has_its_time(shop, home):
    start = time.time() - 2 * DAY
    log = ClaudeLog(home, shop.root, start=start).prompt("Begin.")
    log.now += DAY
    log.prompt("Carry on.").prompt("And on.")
    async with panes(shop, (80, 24)) as user:
        await user.press("L")
        rows = [line for line in user.text.splitlines() if line[1] == "»"]
        days = [time.strftime("%b %d", time.localtime(start + n * DAY)) for n in (0, 1)]
        assert days[0] in rows[0] and days[1] in rows[1] and days[1] not in rows[2]
        assert f"▲ {days[1]} " in user.text


@given(st.integers(1, 400), st.integers(1, 200), st.data())
def test_one_failure_shows_among_any_number_of_passes_and_a_click_finds_it(count, width, data):
    bad = data.draw(st.integers(0, count - 1))
    moments = [
        SessionMoment(str(n), n, "check", "", outcome="failed" if n == bad else "passed")
        for n in range(count)
    ]
    chart = TimelineChart(moments, stretches(moments), width, 0)
    x = chart.lanes[2].plain.index("✗")
    assert chart.axis(str(bad)).plain.index("▲") == x < max(width, LABEL_WIDTH + 1)
    assert chart.column_of(chart.index_of[chart.moment_at(x).key]) == x - LABEL_WIDTH
