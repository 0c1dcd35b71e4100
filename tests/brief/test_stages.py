import pytest

from cockpit.brief.select import Focus, current, gather, merge, rank, trust
from cockpit.model.briefs import Use
from cockpit.model.items import LESSON
from tests.brief.making import NOW, item, situation


def run(stage, *items, **given):
    kept, rulings = stage(items, Focus(items, situation(**given)))
    return [one.id for one in kept], {ruling.id: ruling.why for ruling in rulings}


@pytest.mark.parametrize(
    ("files", "given", "loads"),
    [
        ("shop/tax.py", {}, False),
        ("shop/tax.py", {"files_in_play": ("shop/tax.py",)}, True),
        ("shop/", {"files_in_play": ("shop/tax.py",)}, True),
        ("shop", {"files_in_play": ("shopping/tax.py",)}, False),
        ("**/*.sql", {"files_in_play": ("up.sql",)}, True),
        ("app/[id]/page.tsx", {"files_in_play": ("app/[id]/page.tsx",)}, True),
        ("shop/tax.py", {"task": "Tidy tax.py."}, True),
        ("shop/tax.py", {"relevance": {"r-1": 0.4}}, True),
        ("shop/tax.py", {"relevance": {"r-1": 0.1}}, False),
        ("shop/**", {"subfolder": "shop"}, True),
    ],
)
def test_a_scoped_rule_loads_when_its_files_or_its_subject_come_up(files, given, loads):
    assert run(gather, item("r-1", files=(files,)), **given)[0] == ["r-1"] * loads


def test_the_leading_tasks_files_are_in_play():
    task = item("w-1", files=("a.py",), picked="2024-01-01")
    assert run(gather, task, item("n-1", files=("a.py",)))[0] == ["w-1", "n-1"]


def test_a_subfolder_keeps_what_touches_it_and_what_is_repo_wide():
    items = [item("r-1"), item("w-1", files=("api/a.py",)), item("w-2", files=("api2/a.py",))]
    items.append(item("d-1", files=("**/*.py",)))
    assert run(gather, *items, subfolder="api") == (
        ["r-1", "w-1", "d-1"],
        {"w-2": "does not touch api"},
    )


def test_a_person_can_pin_anything_and_drop_anything_but_a_rule():
    items = item("r-1", brief="drop"), item("d-1", brief="drop")
    assert run(gather, *items, item("n-1", files=("x",), brief="pin"))[0] == ["r-1", "n-1"]


def test_work_stays_with_its_branch_and_leaves_with_it():
    kept, why = run(
        current,
        item("w-1", branch="other"),
        item("w-2", branch="other"),
        item("w-3", branch="squashed"),
        item("g-1", branch="squashed"),
        item("d-1", branch="squashed"),
        item("f-1", "Tried a queue", branch="squashed"),
        item("f-2", branch="other", source="observed"),
        branches=frozenset({"main", "other"}),
        handed_over=frozenset({"w-2", "w-3"}),
    )
    assert kept == ["w-2", "d-1", "f-1"]
    assert why["w-1"] == "belongs to the branch other"
    assert why["g-1"] == "its branch, squashed, is gone"


def test_of_closed_things_only_a_lessons_workaround_stays():
    lesson = {"tags": (LESSON,), "workaround": "uv sync"}
    items = [item("f-1", status="closed", **lesson), item("f-2", status="superseded", **lesson)]
    assert run(current, *items, item("f-3", status="closed", workaround="x"))[0] == ["f-1"]


def test_a_finding_fades_unless_it_is_used_confirmed_or_called_for():
    old = [item(f"f-{n}", source="observed", age=40) for n in range(4)]
    old[1] = old[1]._replace(confirmed=old[1].created)
    kept, why = run(current, *old, use={"f-2": Use(1, 1, NOW)}, relevance={"f-3": 0.6})
    assert kept == ["f-1", "f-2", "f-3"]
    assert "30 days" in why["f-0"]


def test_copies_merge_into_the_most_trusted():
    kept, why = run(
        merge,
        item("d-1", "Use Postgres.", source="agent"),
        item("d-2", "use postgres"),
        item("f-1", key="k", source="observed", confirmed="2024-01-01"),
        item("f-2", key="k", source="observed"),
        item("r-1", "Style", body="Tabs"),
        item("r-2", "Style", body="No globals"),
    )
    assert sorted(kept) == ["d-2", "f-1", "r-1", "r-2"]
    assert why == {"d-1": "says the same as d-2", "f-2": "says the same as f-1"}


@pytest.mark.parametrize(
    ("fields", "given"),
    [
        ({}, {"relevance": {"w-1": 0.1}}),
        ({"files": ("a.py",)}, {"files_in_play": ("a.py",)}),
        ({"branch": "main"}, {}),
        ({"seen": "2099-01-01T00:00:00Z"}, {}),
        ({}, {"use": {"w-1": Use(2, 2)}}),
        ({}, {"stale": {"w-2": "a.py is gone"}}),
    ],
)
def test_each_factor_can_lift_an_item(fields, given):
    rival = item("w-2", age=3)
    assert run(rank, item("w-1", age=3), rival)[0][0] == "w-2"
    assert run(rank, item("w-1", age=3, **fields), rival, **given)[0][0] == "w-1"


def test_a_strong_match_outranks_the_newest_item_and_a_faint_one_does_not():
    items = [item(f"d-{n}", age=n) for n in range(30)]
    assert run(rank, *items, relevance={"d-29": 0.5, "d-28": 0.1})[0][:2] == ["d-29", "d-0"]


def test_a_task_in_an_old_decisions_words_lifts_its_replacement():
    old, new, other = item("d-1"), item("d-2", supersedes=("d-1",)), item("d-3")
    focus = Focus([old, new, other], situation(relevance={"d-1": 0.6, "d-3": 0.2}))
    assert rank([new, other], focus).kept == [new, other]


def test_trust_shows_its_reasons():
    claimed = item("d-1", source="agent")
    assert trust(claimed._replace(confirmed="2024-01-01"), Use(2, 2)) == (
        68,
        (
            "claimed by an agent (+35)",
            "confirmed by a person (+25)",
            "used in 2 sessions (+2)",
            "checks then passed in 2 of 2 (+6)",
        ),
    )
    assert trust(claimed, Use(3, 0)).score < trust(claimed).score < trust(item("d-2")).score
