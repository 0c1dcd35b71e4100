import json

import pytest

from tests.importers.test_notes import items, read


@pytest.mark.parametrize(
    ("front", "files"),
    [
        ("globs: *.ts, src/**/*.{js,jsx}", ("*.ts", "src/**/*.js", "src/**/*.jsx")),
        ('globs: ["a/*.py", "b/*.py"]\nalwaysApply: false', ("a/*.py", "b/*.py")),
        ("paths:\n  - 'a/*.py'\n  - b/*.py # tests", ("a/*.py", "b/*.py")),
        ("globs:\nalwaysApply: false", ()),
        ("globs: *.ts\nalwaysApply: true", ()),
    ],
)
def test_a_rule_file_keeps_its_scope(front, files):
    [rule] = items(f"---\n{front}\n---\n- Name tests after behaviour\n", ".cursor/rules/a.mdc")
    assert (rule.kind, rule.files) == ("rule", files)


def test_a_packages_rules_stay_within_it():
    [rule] = items("---\nglobs: *.ts\n---\n- Never use any\n", "web/.cursor/rules/a.mdc")
    assert rule.files == ("web/**/*.ts",)


@pytest.mark.parametrize("path", ["AGENTS.md", "HANDOFF.md"])
def test_a_rule_that_leads_into_a_list_is_whole(path):
    text = "Orders are shared. **Never change one in place.** Instead:\n- Copy it\n- Swap it\n"
    assert read(text, path) == [
        "rule proposed: Never change one in place. Instead: Copy it; Swap it"
    ]


def test_a_memory_is_one_item_with_its_reasons():
    text = "---\nname: a\ntype: feedback\n---\nMoney is in cents.\n\n**Why:** rounding.\n"
    [rule] = items(text, ".claude/memory/a.md")
    assert (rule.kind, rule.title) == ("rule", "Money is in cents.")
    assert "rounding" in rule.body


def test_labelled_work_and_a_title_with_a_dot_come_in():
    text = "# A\n## B\nSeen: Monday\nStopped at: the receipts page\n\n**Needed:**\n"
    assert read(text + "- Accept the folder . as a target. It fails now.\n") == [
        "work proposed: the receipts page",
        "work proposed: Accept the folder . as a target",
    ]


@pytest.mark.parametrize("tagged", [True, False])
def test_taskmasters_tasks_and_subtasks_keep_their_status(tagged):
    part = [{"id": 1, "title": "Part", "status": "pending"}]
    tasks = [
        {"id": 1, "title": "Cart", "status": "done", "subtasks": part},
        {"id": 2, "title": "Refunds", "status": "in-progress", "subtasks": part},
        {"id": 3, "title": "Gifts", "status": "deferred", "dependencies": [2]},
    ]
    text = json.dumps({"master": {"tasks": tasks}} if tagged else {"tasks": tasks}, indent=1)
    assert read(text, ".taskmaster/tasks/tasks.json") == [
        "work closed: Cart",
        "work closed: Part",
        "work open: Refunds",
        "work open: Part",
        "work blocked: Gifts",
    ]
