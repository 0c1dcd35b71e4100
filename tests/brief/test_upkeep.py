import pytest

from cockpit.brief.upkeep import orphans, prunable, resembling
from tests.brief.making import item, situation

HERE = situation(branches=frozenset({"main"}))


def test_prune_offers_the_faded_the_orphaned_and_copies_but_nothing_in_force():
    items = [
        *(item("r-1", "Same", age=999), item("r-2", "Same"), item("d-1", age=999, branch="gone")),
        *(item("n-1", age=20), item("n-2", age=20, brief="pin"), item("w-9", age=999)),
        *(item("f-1", age=40, source="observed"), item("w-1", branch="gone")),
        *(item("w-2", "Twin", age=1), item("w-3", "Twin"), item("w-4", "Twin", body="More")),
    ]
    assert {one.id: why for one, why in prunable(items, HERE)} == {
        "n-1": "a passing note, unused for more than 14 days",
        "f-1": "a finding, unused for more than 30 days",
        "w-1": "its branch, gone, is gone",
        "w-2": "says the same as w-3",
    }


def test_only_its_author_is_asked_about_an_orphan():
    items = [item("w-1", branch="old", author="Dev"), item("g-1", branch="old", author="Other")]
    (orphan,) = orphans(items, HERE, "Dev")
    assert "cockpit close w-1" in orphan.question
    assert orphans(items, situation(branches=None), "Dev") == []


@pytest.mark.parametrize(
    ("old", "new", "likeness"),
    [
        ("Use Postgres for sessions", "We use Postgres for the sessions", "repeat"),
        ("Use Postgres for sessions", "Use Redis for sessions", "reversal"),
        ("Store sessions in Redis", "Store sessions in Postgres", "reversal"),
        ("Use Redis for caching", "Do not use Redis", "reversal"),
        ("Use Redis", "Use Memcached instead of Redis", "reversal"),
        ("Use npm", "Switch from npm to pnpm", "reversal"),
        ("Use cents rather than floats", "Use floats for money", "reversal"),
        ("Round refunds per order", "Round refunds per line", "reversal"),
        ("Use Postgres for sessions", "Use Postgres for invoices", None),
        ("Use Postgres for sessions", "Deploy on Fridays", None),
        ("Never use Redis", "Never use Mongo", None),
    ],
)
def test_a_new_decision_is_compared_with_those_in_force(old, new, likeness):
    found = resembling(item("d-2", new), [item("d-1", old)])
    assert [how for _, how in found] == [likeness] * bool(likeness)


def test_a_decision_already_replaced_is_not_offered():
    old, new = item("d-1", "Use Redis"), item("d-2", "Use Redis")
    assert resembling(new._replace(supersedes=("d-1",)), [old]) == []
    assert resembling(new, [new, old._replace(status="closed")]) == []
