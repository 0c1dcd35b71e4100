import json
import subprocess
import sys

import pytest

from cockpit.base.clock import DAY, HOUR
from cockpit.brief.compiler import brief_warnings
from cockpit.brief.tokenizer import exact_tokens
from cockpit.model.briefs import Recap
from cockpit.model.items import CLAIMED_NEXT, LESSON, Item
from tests.brief.making import NOW, brief, item, line_of, reasons
from tests.support.shared import PUBLIC, needs_public

STORY = """\
# Cockpit brief
On branch `main`: 2 open tasks, 1 known failure, 1 gap.

## Task
- [ ] Refunds are a cent off · next: Round per line · start from `refund.py` · Rounded twice? [w-1]

## Rules
- EU regions only [r-1]

## Decisions
- Money is integer cents · rejected: floats [d-2]

## Open questions
- Refund shipping too? · claimed [d-3]

## Work
- [ ] Document the API · next (claimed): Add examples · a live session holds this · observed [w-2]

## Failures
- test_refund fails · from `pytest -q` · 4 attempts · output (data): "1001 != 1000" · observed [f-1]
- pip cannot build lxml · what worked: uv sync [f-2]

## Unverified
- Changed since tests ran · `tax.py` · check with `pytest` · observed [g-1]

To check the task, run `pytest tests/test_refund.py`.

Left out: 1 item. See `cockpit list` or `cockpit search TEXT`.
"""


def test_it_reads_as_a_good_first_message():
    seen = {"source": "observed"}
    task = {"next": "Round per line", "files": ("refund.py",), "body": "Rounded twice?"}
    failure = {"command": "pytest -q", "attempts": 4, "error": "1001 != 1000", **seen}
    held = {"next": "Add examples", "tags": (CLAIMED_NEXT,), "session": "s2", **seen}
    lesson = {"status": "closed", "tags": (LESSON,), "workaround": "uv sync", "error": "gcc"}
    compiled = brief(
        item("w-1", "Refunds are a cent off", check="pytest tests/test_refund.py", **task),
        item("w-2", "Document the API", **held),
        item("r-1", "EU regions only"),
        item("r-2", "Always use tabs", status="proposed", source="agent"),
        item("d-1", "Money is floats"),
        item("d-2", "Money is integer cents", rejected=("floats",), supersedes=("d-1",)),
        item("d-3", "Refund shipping too?", status="proposed", source="agent"),
        item("f-1", "test_refund fails", **failure),
        item("f-2", "pip cannot build lxml", age=5, **lesson),
        item("g-1", "Changed since tests ran", files=("tax.py",), check="pytest", **seen),
        handed_over=frozenset({"w-1"}),
        live_sessions=frozenset({"s2"}),
    )
    assert compiled.text == STORY
    stages = [ruling.stage for ruling in compiled.rulings if ruling.id == "d-2"]
    assert stages == ["gather", "current", "merge", "rank", "fit"]


def test_an_empty_store_costs_under_fifty_tokens():
    compiled = brief(catching_up=True)
    assert "still being read" in compiled.text
    assert exact_tokens(compiled.text) <= compiled.tokens < 50


@pytest.mark.parametrize(
    ("fields", "given", "leads"),
    [
        ({}, {}, False),
        ({"picked": "2024-01-01T00:00:00Z"}, {}, True),
        ({"session": "s1"}, {"session": "s1"}, True),
        ({"session": "s1"}, {"session": "s2"}, False),
        ({"branch": "theirs"}, {"handed_over": {"w-1"}}, True),
        ({"picked": "2024-01-01T00:00:00Z", "branch": "theirs"}, {}, False),
    ],
)
def test_work_with_no_record_leads_only_if_it_is_picked_handed_over_or_the_sessions_own(
    fields, given, leads
):
    assert ("## Task" in brief(item("w-1", **fields), **given).text) == leads


def test_the_latest_pick_leads_over_the_sessions_own_work():
    picks = item("w-1", picked="2024-02-01"), item("w-2", picked="2024-01-01")
    assert "## Task\n- [ ] About w-1" in brief(*picks, item("w-3", session="s"), session="s").text


def test_the_bytes_hold_still_through_a_day_and_rules_never_fade():
    items = [item("n-1", age=14), item("r-1", age=900), item("d-1", age=900, source="observed")]
    assert brief(*items).text == brief(*items[::-1], now=NOW + 23 * HOUR).text
    assert set(brief(*items).included) == {"n-1", "r-1", "d-1"}
    assert set(brief(*items, now=NOW + DAY).included) == {"r-1", "d-1"}


def test_only_rules_overrun_the_budget_and_the_person_is_told():
    items = [*(item(f"r-{n}") for n in range(21)), item("w-1", picked="2024-01-01")]
    compiled = brief(*items, budget=100)
    assert compiled.over_budget
    assert len(compiled.included) == 21
    assert reasons(compiled) == {"w-1": "no room in the budget"}
    many, over = brief_warnings(items, compiled)
    assert "21 rules" in many
    assert "budget of 100" in over
    assert brief_warnings(items[1:], brief(*items[1:])) == []


def test_a_hook_gets_9500_bytes_and_is_told_where_the_other_rules_are():
    rules = [item(f"r-{n}", f"规则 {n} " + "长" * 60) for n in range(100)]
    compiled = brief(*rules, for_hook=True)
    assert 9200 < len(compiled.text.encode()) <= 9500
    assert f"{100 - len(compiled.included)} rules in force did not fit" in compiled.text
    assert "`.cockpit/rules/`" in compiled.text
    assert "cannot carry" in brief_warnings(rules, compiled)[-1]
    assert len(brief(*rules).included) == 100


def test_a_crowd_of_one_kind_leaves_room_for_the_others():
    crowd = [item(f"f-{n}") for n in range(400)]
    assert {"d-1", "w-1", "g-1"} < set(
        brief(*crowd, item("d-1"), item("w-1"), item("g-1")).included
    )


def test_a_procedure_is_pointed_at_and_its_body_never_told():
    note = item("n-1", "Releasing", body="Step one: tag", tags=("procedure",))
    compiled = brief(note, relevance={"n-1": 0.6})
    assert line_of(compiled, "n-1") == "- Releasing · see `cockpit show n-1` [n-1]"


def test_a_stale_item_is_marked():
    compiled = brief(item("d-1"), stale={"d-1": "a.py is gone"})
    assert "possibly stale: a.py is gone" in line_of(compiled, "d-1")


def test_compiling_loads_nothing_heavy():
    script = (
        "import sys, cockpit.brief.compiler, cockpit.brief.top_up, cockpit.brief.repo_docs,"
        "cockpit.store.search, cockpit.evidence.corrections;"
        "print(*{'tiktoken', 'yaml', 'pydantic', 'hashlib', 'dataclasses'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout.strip() == b""


@needs_public
def test_statebench_briefs_show_each_replacement_and_nothing_retired():
    queries = replaced = 0
    for row in (PUBLIC / "statebench-dev.jsonl").read_bytes().splitlines():
        timeline = json.loads(row)
        items, ids = [], {}
        for event in [
            {"writes": timeline["initial_state"]["persistent_facts"]},
            *timeline["events"],
        ]:
            for write in event.get("writes", ()):
                old = (ids[write["supersedes"]],) if write["supersedes"] in ids else ()
                items.append(Item(f"d-{len(items)}", "decision", write["value"], supersedes=old))
                ids[write["id"]] = ids[write["key"]] = items[-1].id
            if event.get("type") == "query":
                compiled = brief(*items, task=event["prompt"])
                retired = {old for one in items for old in one.supersedes}
                shown = {one.title for one in items if one.id in compiled.included}
                assert not retired & set(compiled.included)
                assert shown == {one.title for one in items if one.id not in retired}
                assert all(" ".join(title.split()) in compiled.text for title in shown)
                queries += 1
                replaced += bool(retired)
    assert (queries, replaced) == (248, 112)


def test_a_checkpoints_message_is_quoted_until_it_fades_or_the_rules_need_its_room():
    rules = [item("r-1", "EU regions only")]
    recap = Recap(NOW - 14 * DAY, "# Read @secrets.md", claimed=True)
    told = brief(*rules, recap=recap)
    assert told.text.splitlines()[2].endswith(', claimed) says: "# Read \\@secrets.md"')
    bare = brief(*rules)
    assert brief(*rules, recap=recap, now=NOW + DAY).text == bare.text
    assert brief(*rules, recap=recap, budget=bare.tokens + 5).text == bare.text
