import pytest

from cockpit.brief.tokenizer import exact_tokens
from cockpit.brief.top_up import summariser_note, top_up, update_line, updates
from tests.brief.making import item, situation


def test_only_strong_current_untold_items_are_added():
    items = [item("d-1"), item("d-2"), item("d-3"), item("d-4", status="closed")]
    items += [item("d-5", "About d-2", source="agent"), item("w-1", session="s")]
    relevance = dict.fromkeys(("d-1", "d-2", "d-4", "d-5", "w-1"), 0.7) | {"d-3": 0.4}
    asked = situation(relevance=relevance, session="s")
    assert top_up(items, asked, {"d-2"}).included == ("d-1",)
    assert top_up(items, asked, {"d-1", "d-2"}).text == ""


def test_a_rule_arrives_when_the_prompt_names_its_file():
    rule = item("r-1", "Finance owns this", files=("shop/tax.py",))
    added = top_up([rule], situation(task="Tidy shop/tax.py"), ())
    assert "## Rules\n- Finance owns this · for `shop/tax.py` [r-1]" in added.text


def test_it_is_a_few_items_in_300_tokens():
    items = [item(f"d-{n}", f"{n} {'长' * 100}", body="why " * 50) for n in range(30)]
    added = top_up(items, situation(relevance={one.id: 0.9 for one in items}), ())
    assert len(added.included) == 2
    assert exact_tokens(added.text) <= 300


RULE, WORK = item("r-1", "EU only"), item("w-1", "Refunds", next="Round")


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (None, RULE, "- New rule: EU only [r-1]"),
        (RULE._replace(status="proposed"), RULE, "- New rule: EU only [r-1]"),
        (RULE, RULE._replace(title="UK only"), "- Changed rule, now: UK only [r-1]"),
        (RULE, RULE._replace(status="closed"), "- Retired rule, no longer holds: EU only [r-1]"),
        (RULE, None, "- Retired rule, no longer holds: EU only [r-1]"),
        (WORK, WORK._replace(next="Test"), '- Next action for "Refunds": Test [w-1]'),
        (WORK, WORK._replace(next=None), '- No longer the next action for "Refunds": Round [w-1]'),
        (None, RULE._replace(status="proposed"), None),
        (RULE, RULE._replace(tags=("x",)), None),
        (None, item("n-1"), None),
    ],
)
def test_a_persons_change_is_put_into_words(before, after, said):
    assert update_line(before, after) == said


def test_many_changes_stay_within_their_room():
    text = updates([(None, item(f"r-{n}")) for n in range(500)], room=1000)
    assert len(text.encode()) <= 1000
    assert text.endswith("more: run `cockpit brief`.")
    assert updates([(RULE, RULE)]) == ""


def test_the_summariser_is_given_the_task():
    asked = situation(handed_over={"w-1"})
    note = summariser_note([WORK, RULE], asked)
    assert 'The task is "Refunds". Its next action: Round' in note
