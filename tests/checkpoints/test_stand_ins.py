"""What becomes of a handoff's items after they are accepted, and of answers not yet sent."""

import pytest

LONG = "Longer than a handoff keeps. " * 100 + "The end."


def hand_over(ann):
    ann.do("handoff", "--commit")
    ann.push()


@pytest.fixture
def work(ann):
    return ann.do("add", "work", "Refunds", "--next", "Old step", "--body", LONG)["id"]


@pytest.fixture
def rule(ann):
    return ann.do("add", "rule", "Migrations are frozen", "--deny-file", "migrations/*")


@pytest.fixture
def bo(team, ann, work, rule):
    hand_over(ann)
    return team.clone("Bo Partner", "other")


def item(clone, item_id):
    return next(one for one in clone.do("list", "--all") if one["id"] == item_id)


def rules(clone):
    return [one["title"] for one in clone.do("list", "rule") if one["status"] == "open"]


@pytest.mark.parametrize("base_is_recorded", [True, False])
def test_edits_to_a_copy_reach_the_file_that_a_merge_brings(bo, work, base_is_recorded):
    bo.do("accept")
    bo.do("edit", work, "--body", "An hour of notes", "--next", "New step")
    if not base_is_recorded:
        (bo.root / ".git/cockpit/stand-ins.json").unlink()
    bo.git("merge", "-q", "origin/discounts")
    merged = item(bo, work)
    assert (merged["next"], merged["body"]) == ("New step", f"{LONG}\n\nAn hour of notes")
    assert "An hour of notes" in bo.read(merged["path"])
    bo.do("edit", work, "--next", "Third step")
    bo.commit()
    assert item(bo, work)["next"] == "Third step"


def test_a_copy_that_was_not_edited_leaves_the_merged_files_alone(bo):
    bo.do("accept", "--commit")
    bo.git("merge", "-q", "--no-edit", "origin/discounts")
    bo.do("list")
    assert bo.git("status", "--porcelain") == ""


def test_where_both_changed_a_field_neither_value_is_lost(ann, bo, work):
    bo.do("accept")
    copy = bo.root / item(bo, work)["path"]
    copy.write_text(copy.read_text().replace("Old step", "By hand"))
    ann.do("edit", work, "--next", "From Ann", "--title", "Partial refunds")
    ann.commit()
    ann.push()
    bo.git("pull", "-q", "origin", "discounts")
    merged = item(bo, work)
    assert (merged["title"], merged["next"]) == ("Partial refunds", "By hand")
    assert "From Ann" in merged["body"]


def test_a_later_handoff_refreshes_what_was_not_edited(ann, bo, work):
    bo.do("accept")
    bo.do("edit", work, "--title", "Mine")
    ann.do("edit", work, "--next", "From Ann", "--title", "Hers")
    hand_over(ann)
    bo.git("fetch", "-q")
    bo.do("accept")
    assert [(one["title"], one["next"]) for one in bo.do("list", "work")] == [("Mine", "From Ann")]


@pytest.mark.parametrize("committed", [True, False])
def test_accepting_does_not_revive_a_deleted_rule(bo, rule, committed):
    bo.git("checkout", "origin/discounts", "--", rule["path"])
    bo.commit()
    bo.git("rm", "-q", rule["path"])
    if committed:
        bo.commit()
    assert "deleted it: Migrations are frozen" in bo.run("accept", "--yes").err
    assert rules(bo) == []


def test_accepting_does_not_revive_a_retired_rule(bo, rule):
    bo.git("checkout", "origin/discounts", "--", rule["path"])
    bo.do("close", rule["id"])
    bo.do("accept")
    assert rules(bo) == []


def test_deleting_a_merged_rule_does_not_bring_its_copy_back(bo, rule):
    bo.do("accept")
    assert rules(bo) == ["Migrations are frozen"]
    bo.git("merge", "-q", "origin/discounts")
    bo.git("rm", "-q", rule["path"])
    bo.commit()
    assert rules(bo) == []


@pytest.mark.parametrize("with_another_answer", [True, False])
def test_commit_sends_every_answer_that_is_still_unsent(bo, with_another_answer):
    [handoff] = bo.do("review", "--since", "1d")["checkpoints"]
    bo.do("review", "--request-changes", handoff["id"], "-m", "Close the file")
    bo.do("review", "--request-changes", handoff["id"], "-m", "And round per line")
    bo.do("review", "--commit", *["--approve", handoff["id"]] * with_another_answer)
    assert len(bo.git("ls-files", ".cockpit/checkpoints").split()) == 2 + with_another_answer
    assert bo.git("status", "--porcelain") == ""
    assert "No answer is waiting" in bo.run("review", "--commit").err
