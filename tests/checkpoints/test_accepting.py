import shutil
import subprocess
import sys

import pytest

from tests.checkpoints.team import Clone
from tests.support.outputs import PASSING

WHOLE_STORY = ("Document coupons", "start with the API", "test_discount fails", "tax.py changed")


@pytest.fixture
def handoff(ann):
    ann.work_on_discount()
    ann.do("add", "work", "Document coupons", "--next", "start with the API")
    ann.do("add", "rule", "No new dependencies", "--deny-command", "pip install *")
    ann.git("commit", "-qam", "Raise the rate")
    written = ann.do("handoff", "--to", "@bo", "--commit")
    ann.push()
    return written


@pytest.fixture
def bo(team, handoff):
    return team.clone("Bo Partner", "other")


def test_from_another_branch_the_brief_is_complete_and_the_merge_makes_no_copy(bo):
    assert "it is on the branch discounts" in bo.run("accept").err
    assert [told for told in WHOLE_STORY if told not in bo.brief()] == []
    assert bo.do("list", "rule")[0]["deny_commands"] == ["pip install *"]
    before = sorted(item["id"] for item in bo.do("list"))
    bo.git("merge", "-q", "origin/discounts")
    assert sorted(item["id"] for item in bo.do("list")) == before


def test_what_accepting_will_bring_is_shown_with_the_branchs_rules(bo, handoff):
    assert "No new dependencies" not in handoff["body"]
    assert "No new dependencies" in bo.run("review", "--show", handoff["id"]).out
    bo.do("accept")
    assert bo.do("list", "gap")[0]["check"] == "pytest -q"


def test_the_partners_own_pass_closes_the_failure(bo):
    bo.do("accept")
    bo.git("switch", "-q", "discounts")
    log = bo.log()
    log.now += 400
    log.prompt("Mend the discount test.").bash("pytest -q", PASSING)
    assert bo.do("list", "failure") == []


def test_after_a_squash_merge_the_work_carries_on(team, ann, handoff):
    ann.git("switch", "-q", "main")
    ann.git("merge", "-q", "--squash", "discounts")
    ann.commit("Discounts")
    ann.git("push", "-q", "origin", "main", ":discounts")
    bo = team.clone("Bo Partner")
    assert bo.do("accept", "--commit")["id"] == handoff["id"]
    assert [told for told in WHOLE_STORY if told not in bo.brief()] == []
    assert bo.git("status", "--porcelain") == ""


def test_a_newer_next_step_arrives_even_where_the_items_file_is_old(ann, bo):
    bo.git("merge", "-q", "origin/discounts")
    work = next(item for item in ann.do("list", "work") if item["title"] == "Document coupons")
    ann.do("edit", work["id"], "--next", "the API is done, so write the guide")
    ann.do("handoff", "--to", "@bo", "--commit")
    ann.push()
    bo.git("fetch", "-q")
    bo.do("accept")
    assert "so write the guide" in bo.brief()


def test_accepting_twice_changes_nothing(bo, handoff):
    bo.do("accept")
    files, items = bo.shared_text(), bo.do("list")
    assert "already accepted" in bo.run("accept", handoff["id"]).err
    assert (bo.shared_text(), bo.do("list")) == (files, items)
    assert "No handoff or review is waiting" in bo.run("accept").err


def test_it_waits_only_for_the_person_that_it_names(team, ann, bo, handoff):
    cy = team.clone("Cy Other")
    assert [len(clone.open().checkpoints.waiting()) for clone in (ann, bo, cy)] == [0, 1, 0]
    assert handoff["id"] in cy.run("accept").err
    cy.do("accept", handoff["id"][:5], "--commit")
    cy.push()
    bo.git("fetch", "-q")
    assert bo.open().checkpoints.waiting() == []


def test_with_two_waiting_it_asks_which(team, bo, handoff):
    cy = team.clone("Cy Other", "cart")
    other = cy.do("handoff", "-m", "For anyone", "--commit")
    cy.push()
    bo.git("fetch", "-q")
    ran = bo.run("accept")
    assert (ran.status, handoff["id"] in ran.err, other["id"] in ran.err) == (1, True, True)
    bo.do("accept", other["id"])
    assert "Handoff from Cy Other: For anyone" in bo.brief()


def test_an_agent_may_take_a_handoff_but_not_its_rules_or_a_review(bo, handoff, monkeypatch):
    review = bo.do("review", "--request-changes", handoff["id"], "-m", "More tests")
    monkeypatch.setenv("COCKPIT_ACTOR", "agent")
    bo.do("accept")
    assert bo.do("list", "rule")[0]["status"] == "proposed"
    assert "Only a person" in bo.run("accept", review["id"]).err
    assert "Only a person" in bo.run("review", "--approve", handoff["id"]).err


def test_asking_what_waits_starts_no_process_until_something_changes(bo, monkeypatch):
    workspace = bo.open()
    first = workspace.checkpoints.waiting()
    monkeypatch.setattr(subprocess, "Popen", None)
    assert workspace.checkpoints.waiting() == first != []


def test_what_hooks_call_imports_nothing_heavy_even_after_a_commit(bo):
    bo.git("merge", "-q", "origin/discounts")
    log = bo.work_on_discount()
    script = f"""
import sys
from cockpit.checkpoints import records
from cockpit.workspace.workspace import Workspace
workspace = Workspace()
workspace.catch_up()
assert workspace.checkpoints.waiting()
assert records.carried_on(workspace.store, "discounts")[0]
workspace.checkpoints.save_automatic({log.session!r}, "The session ended")
print(sorted({{"git", "yaml", "pydantic"}} & sys.modules.keys()))
"""
    outputs = []
    for _ in range(2):
        done = subprocess.run([sys.executable, "-c", script], cwd=bo.root, capture_output=True)
        outputs.append(done.stdout.decode().strip() or done.stderr.decode())
        bo.commit()
    assert outputs == ["['yaml']", "[]"]


def test_a_copy_of_a_clone_notices_a_handoff_that_it_fetches(team, ann, tmp_path, capsys):
    original = team.clone("Bo Partner")
    assert original.open().checkpoints.waiting() == []
    copy = Clone(shutil.copytree(original.root, tmp_path / "copy"), capsys)
    ann.do("handoff", "-m", "Yours now", "--commit")
    ann.push()
    copy.git("fetch", "-q")
    assert [one.reason for one in copy.open().checkpoints.waiting()] == ["handoff-waiting"]
