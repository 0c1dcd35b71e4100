import pytest

from tests.support.claude_log import ClaudeLog


@pytest.mark.parametrize(
    ("tokens", "limits"), [(20_000, (100_000, 67_000)), (120_000, (200_000, 167_000))]
)
def test_a_hooks_window_is_used_unless_the_log_disproves_it(shop, home, tokens, limits, cli, hook):
    cli("init", "--agent", "claude-code", "--yes")
    log = ClaudeLog(home, shop.root).prompt().reply(tokens=tokens)
    hook.reply("Stop", log.session, context_window={"context_window_size": 100_000})
    context = cli.json("status")["sessions"][0]["context"]
    assert (context["window"], context["compacts_at"]) == limits
