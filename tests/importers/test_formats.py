import json
from pathlib import Path

import pytest

from cockpit.importers.service import read_source
from cockpit.importers.sources import PassedOver, SourceFile
from cockpit.model.items import Problem
from tests.support.shared import PUBLIC, needs_public

PEERS = Path(__file__).parents[1] / "samples" / "peers"
RECORDS = ("0001-use-floats.md", "0002-use-cents.md")


def found(path, text):
    return [
        one
        for one in read_source(SourceFile(path, text, RECORDS))
        if not isinstance(one, PassedOver)
    ]


def sample(name):
    [path] = PEERS.glob(name)
    return [one.item for one in found(path.relative_to(PEERS).as_posix(), path.read_text("utf-8"))]


def test_instructions_give_rules_but_not_descriptions_or_our_own_pointer():
    text = """# Repository guidelines
## Layout
- `shop/` holds the code, and never prints errors
- `make dev`: Run the server
## Code style
- Two spaces for indentation
## Git
Never force-push. Branches are cheap.

Do NOT:
- Commit build output

<!-- cockpit -->
## Project memory
Always read the brief first.
<!-- /cockpit -->
"""
    assert [(one.item.title, one.item.status) for one in found("AGENTS.md", text)] == [
        ("Two spaces for indentation", "proposed"),
        ("Never force-push.", "proposed"),
        ("Do NOT: Commit build output", "proposed"),
    ]


def test_each_checkbox_in_a_kiro_list_is_a_task_with_its_detail():
    text = """# Implementation Plan
- [-] 1. Build the cart
  - [x] 1.1 Add the model
    - Hold cents
    - _Requirements: 1.1, 2.3_
  - [ ]* 1.2 Test the model
"""
    cart, model, test = (one.item for one in found(".kiro/specs/cart/tasks.md", text))
    assert (cart.title, cart.status, cart.body) == ("Build the cart", "open", "")
    assert model.status == "closed"
    assert model.body == "- Hold cents\n- Requirements: 1.1, 2.3\n\nPart of: 1. Build the cart"
    assert (test.kind, test.tags) == ("work", ("optional",))


@pytest.mark.parametrize(
    ("head", "status", "successors"),
    [
        ("# 1. Use floats\n## Status\nAccepted", "open", 0),
        ("# ADR-001: Use floats\n- Status: **Proposed**", "proposed", 0),
        ("# Use floats\n\n| | |\n|-|-|\n| Status | Deprecated |", "closed", 0),
        ("# Use floats\nStatus: implemented", "open", 0),
        ("# Use floats", "open", 0),
        ("---\nstatus: superseded by ADR-0002\n---\n# Use floats", "superseded", 1),
        ("# Use floats\n## Status\nSuperceded by [2. Cents](0002-use-cents.md)", "superseded", 1),
        ("# Use floats\n## Status\nSuperseded in part by ADR 2", "open", 0),
        ("# Use floats\n## Status\nPartially superseded by ADR 2", "open", 0),
    ],
)
def test_an_adr_is_one_decision_with_its_status(head, status, successors):
    [entry] = found("adr/0001-use-floats.md", f"{head}\n\n## Context\n- A\n## Decision\nFloats.")
    assert (entry.item.title, entry.item.status) == ("Use floats", status)
    assert entry.item.body == "Floats."
    assert entry.replaced_by == ("adr/0002-use-cents.md",) * successors


def test_a_madr_under_any_name_keeps_the_options_that_lost():
    text = "# Money\n## Considered Options\n* Floats\n* Cents\n## Decision Outcome\nChosen: cents."
    [entry] = found("money.md", text)
    assert (entry.item.kind, entry.item.rejected) == ("decision", ("Floats",))


def test_a_backlog_task_keeps_its_criteria_notes_comments_and_links():
    [task] = sample("backlog/tasks/task-1 *")
    assert (task.status, task.files) == ("open", ("src/ledger.py",))
    assert task.done_when[1:] == ("Negative amounts in parentheses parse", "Unit tests pass")
    assert all(part in task.body for part in ("- [x] #1", "CI lacks", "negatives untested"))
    assert "Depends on TASK-1" in sample("backlog/tasks/task-2 *")[0].body
    assert "Part of TASK-1" in sample("backlog/tasks/task-1.1 *")[0].body


def test_a_backlog_folder_overrides_the_status():
    assert sample("backlog/archive/tasks/*")[0].status == "closed"
    assert sample("backlog/drafts/*")[0].status == "proposed"
    assert sample("backlog/decisions/decision-1 *")[0].status == "superseded"


def test_an_aictx_task_brings_its_gaps_and_its_claims_are_not_evidence():
    task, *gaps = sample(".aictx/tasks/threads/parse-amounts.json")
    assert task.next == "Cover negative amounts in parentheses"
    assert "Claimed to be verified" in task.body and not task.evidence
    assert [gap.kind for gap in gaps] == ["gap", "gap"]
    assert sample(".aictx/tasks/threads/contract-*separators.json") == []


def test_an_aictx_decision_that_seems_replaced_waits_for_a_person():
    statuses = [one.status for one in sample(".aictx/continuity/decisions.jsonl")]
    assert statuses == ["open", "proposed", "open"]


def test_beads_issues_keep_status_and_links_and_a_bad_row_costs_only_itself():
    rows = [
        {"id": "b-1", "title": "Cart", "status": "in_progress", "labels": None, "priority": 0},
        {"id": "b-2", "title": "Tax", "dependencies": [{"depends_on_id": "b-1", "type": "blocks"}]},
        {"id": "b-3", "title": "Hello", "issue_type": "message"},
        {"id": "b-4", "title": "Gone", "status": "tombstone"},
        {"id": "b-5"},
    ]
    cart, tax, *problems = found("issues.jsonl", "\n".join([*map(json.dumps, rows), "{"]))
    assert (cart.item.status, cart.item.tags) == ("open", ("b-1", "task", "P0"))
    assert "Depends on b-1 (Cart)" in tax.item.body
    assert problems[0] == Problem("issues.jsonl", "line 5: `title`: field required.")
    assert problems[1].message.startswith("line 6: it is not valid JSON")


@needs_public
def test_a_real_beads_store_comes_in_whole():
    text = (PUBLIC / "beads-issues.jsonl").read_text("utf-8")
    rows = [row for row in map(json.loads, text.splitlines()) if row["issue_type"] != "agent"]
    assert [(one.item.tags[0], one.item.status) for one in found("issues.jsonl", text)] == [
        (row["id"], row["status"]) for row in rows
    ]
