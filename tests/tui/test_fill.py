"""What fills the window, from the log to the detail."""

from cockpit.base.settings import ContextSettings
from cockpit.model.sessions import Context
from cockpit.tui.present.context import gauge
from tests.tui.driving import panes


async def test_the_parts_add_up_and_the_largest_are_named(shop, log):
    log.read("shop/cart.py", "x" * 80_000).bash("git log", "y" * 40_000).reply(tokens=50_000)
    async with panes(shop, (120, 45)) as user:
        await user.press("4")
        context = user.selected.context
        assert context.largest == {"shop/cart.py": 20_000, "git log": 10_000}
        assert sum(context.fill.values()) == 50_000
        assert "What fills it (an estimate)" in user.text
        assert any("▓ files" in line and "~20k  40%" in line for line in user.text.splitlines())
        log.compact().reply(tokens=9000)
        await user.until(lambda: "shop/cart.py" not in user.text)


async def test_the_estimate_never_exceeds_the_clients_own_figure(shop, log):
    log.bash("git log", "y" * 400_000).reply(tokens=30_000)
    async with panes(shop) as user:
        await user.press("4")
        assert 29_000 < user.selected.context.largest["git log"] <= 30_000
        assert min(user.selected.context.fill.values()) >= 0


def test_a_client_that_gives_only_a_percentage_has_a_bar():
    bar, _ = gauge(Context(percent=75), ContextSettings(), 61)
    assert bar.plain == f"{'█' * 30}{'░' * 10}  75% of the window"


def test_output_that_the_client_has_not_counted_is_drawn_apart():
    bar, _ = gauge(Context(50_000, 200_000, 100_000, uncounted=25_000), ContextSettings(), 80)
    assert bar.plain == f"{'█' * 20}{'▒' * 10}{'░' * 10}  50k +25k of 100k (assumed)"
