from tests.support.outputs import FAILING
from tests.tui.driving import panes


async def test_the_receipt_is_shown_and_copied_as_markdown(shop, log, cli):
    shop.write("shop/[id].py", "X = 1\n")
    log.bash("pytest -q", FAILING, exit_code=1)
    async with panes(shop) as user:
        await user.press("W")
        await user.sees("✗ Failing")
        await user.sees("shop/[id].py")
        await user.press("y")
        assert user.app.clipboard == cli("receipt").stdout
