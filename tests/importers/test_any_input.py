import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cockpit.importers.merge import plan_import
from cockpit.importers.service import read_source
from cockpit.importers.sources import ImportEntry, SourceFile
from cockpit.store.markdown.reader import read_item
from cockpit.store.markdown.writer import item_text

NOW = "2026-03-02T09:14:00Z"
MARKDOWN = ("TODO.md", "x.md", "AGENTS.md", "adr/1.md", "specs/a/tasks.md", "backlog/tasks/a.md")
JSON = ("a.jsonl", ".aictx/tasks/threads/a.json", ".aictx/continuity/decisions.jsonl")
JSON += (".aictx/continuity/handoffs.jsonl", ".aictx/failure_memory/failure_patterns.jsonl")
PIECES = (
    *("\n", "\n\n", "\n- ", "\n  - ", "\n- [ ] ", "\n- [x] ", "\n# ", "\n## ", "\n### ", "\n> "),
    *("\n---\n", "\n```\n", "\n| Task | Status |\n|-|-|\n|", "|", "**", "~~", "`", "<!--", "-->"),
    *("Next", "Done", "Bugs", "Decision", "Context", "Status: ", "Never ", "not tested", "1 FAIL"),
    *("cart ", "tax ", "[a](https://a)", "[", "]", ":", ". ", "✅", "完了", "#", "\x1b[2J", "\r"),
    *("---\nid: a\ntitle: b\n", "\n<<<<<<< ", "\n>>>>>>> ", "Superseded by 2", "\u2028", "\t"),
)
FIELDS = ("status", "description", "labels", "created_at", "timestamp", "external_ref")
FIELDS += ("active_files", "related_paths", "unverified", "next_steps", "occurrences", "error_text")
REQUIRED = ("id", "title", "task_id", "goal", "decision", "failure_id", "summary")

texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=40).map("".join)
values = st.none() | st.integers() | texts | st.lists(texts, max_size=3) | st.just("\ud83d")
rows = st.fixed_dictionaries(dict.fromkeys(REQUIRED, texts), optional=dict.fromkeys(FIELDS, values))


def entries_in(path, text):
    return [one for one in read_source(SourceFile(path, text)) if isinstance(one, ImportEntry)]


def imported(entries, items):
    plan = plan_import(entries, items, (), NOW)
    return items | {step.after.id: step.after for step in plan.steps}


def check(path, text):
    entries = entries_in(path, text)
    items = imported(entries, {})
    for item in items.values():
        assert read_item(item_text(item), item.kind, "a.md") == (item, (), False)
        assert 1 <= int(item.origin.rpartition(":")[2]) <= text.count("\n") + text.count("\r") + 1
        assert item.kind != "rule" or item.status in ("proposed", "closed", "superseded")
    assert imported(entries, items) == items


@given(st.sampled_from(MARKDOWN), texts)
@example("TODO.md", "- [ ] Cart\n- [x] Cart")
def test_any_markdown_gives_items_that_read_back_and_import_once(path, text):
    check(path, text)


@given(st.sampled_from(JSON), rows)
def test_any_record_gives_items_that_read_back_and_import_once(path, row):
    check(path, json.dumps(row))


@given(st.data())
def test_reordering_and_ticking_keep_every_item_and_its_title(data):
    title = st.lists(st.sampled_from(["cart", "tax", "vat", "eu"]), min_size=1, max_size=4)
    titles = data.draw(st.lists(title.map(" ".join), unique=True, max_size=8))

    def note():
        line = st.sampled_from(["- [ ] ", "- [x] ", "## Later\n- ", "## Done\n- "])
        return "".join(f"{data.draw(line)}{one}\n" for one in data.draw(st.permutations(titles)))

    first = imported(entries_in("TODO.md", note()), {})
    entries = entries_in("TODO.md", note())
    second = imported(entries, first)
    assert {one.key: one.title for one in second.values()} == {
        one.key: one.title for one in first.values()
    }
    assert {(one.title, one.live) for one in second.values()} == {
        (one.item.title, one.item.live) for one in entries
    }


@pytest.mark.parametrize("text", ["[" * 100_000, '{"id": ' + "9" * 5000 + "}", "[1]"])
def test_a_hostile_record_is_a_problem_with_its_line(text):
    [problem] = read_source(SourceFile("a.jsonl", text))
    assert problem.message.startswith("line 1: ")


def test_a_time_that_would_not_read_back_is_left_out():
    row = {"id": "a", "title": "Cart", "created_at": "9999-12-31T23:59:59-23:00"}
    assert entries_in("a.jsonl", json.dumps(row))[0].item.created is None


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("TODO.md", "\x1b[32m- [ ] Cart\x1b[0m"),
        ("A.JSONL", '{"id": "a", "title": "Cart"}'),
        ("a.json", '[\n  {"id": "a",\n   "title": "Cart"}\n]'),
    ],
)
def test_colour_codes_capitals_and_arrays_read_like_the_plain_form(path, text):
    assert [one.item.title for one in entries_in(path, text)] == ["Cart"]
