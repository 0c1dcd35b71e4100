import pytest

from cockpit.brief.render import TITLE
from tests.e2e.rigs.scripted import DONE, SUMMARY, Reply
from tests.e2e.story import RULE, counts
from tests.support.setting_up import init
from tests.tui.driving import panes


@pytest.fixture(autouse=True)
def connected(shop):
    init(shop, "--agent", "claude-code")
    shop.commit("Add cockpit")


async def test_the_next_session_and_its_compaction_start_with_all_of_it(shop, cli, claude):
    first = claude.run("pytest -q 2>&1 | tail -3"), *claude.editing("shop/tax.py", "0.2", "0.21")
    claude.ask("Raise the tax rate to 21%.", *first, Reply("The rate is raised."))
    async with panes(shop) as user:
        await user.sees("test_discount")
        await user.press("r", *RULE, "enter")
        await user.saved()
    items = {item["kind"]: item for item in cli.json("list")}
    assert "test_discount" in items["failure"]["title"] and items["gap"]["files"] == ["shop/tax.py"]

    at_start, *_, compacted = claude.ask("Carry on.", *claude.filling_up(), DONE)

    assert SUMMARY.text in compacted
    for title in (RULE, items["failure"]["title"], items["gap"]["title"]):
        assert counts([at_start, compacted], title) == [1, 1], title
    assert cli.json("status")["delivery"]["arrived"] is True


def test_every_rule_survives_ten_compactions_that_drop_everything(shop, cli, claude):
    rules = [f"Rule {letter * 3} holds in every module" for letter in "abcdefghijklmnopqrst"]
    for number, rule in enumerate(rules):
        shop.write(f".cockpit/rules/{number}.md", f"# {rule}\n")

    requests = claude.ask("Add refunds. Never use Redis.", *claude.filling_up() * 10, DONE)

    assert cli.json("status")["sessions"][0]["context"]["compactions"] == 10
    for words in (*rules, TITLE):
        assert counts(requests, words) == [1] * len(requests), words
    assert all(counts(requests, "Never use Redis."))
    notes = [request.partition("In the summary, keep")[2] for request in claude.side_requests]
    assert ["Add refunds" in note for note in notes if note] == [True] * 10
