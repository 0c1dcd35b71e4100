"""What handoffs, merges and the lead's queue do over a pull request's life."""

import io
import sys

import pytest

from tests.support.outputs import PASSING


@pytest.fixture
def lee(team):
    return team.clone("Lee Lead")


def send(clone, *arguments):
    clone.commit()
    name = clone.do(*arguments or ["checkpoint"], "--commit")["id"]
    clone.push()
    return name


def merge(clone, how="--squash"):
    clone.git("fetch", "-q")
    clone.git("merge", "-q", "--no-edit", how, "origin/discounts")
    if how == "--squash":
        clone.commit("Discounts")
    clone.git("push", "-q", "origin", "main", ":discounts")


def pull_main(clone):
    clone.git("switch", "-q", "main")
    clone.git("pull", "-qp")


def titles(clone, kind):
    return [one["title"] for one in clone.do("list", kind)]


def queue(lead):
    """Every checkpoint is older than this period."""
    found = lead.do("review", "--fetch", "--since", "2999-01-01")["attention"]
    return [one["worry"] for one in found]


def prompts(clone):
    clone.git("fetch", "-qp")
    return [one["reason"] for one in clone.do("status")["prompts"]]


def run_tests(clone):
    log = clone.log()
    log.now += 400
    return log.prompt("Run the tests.").bash("pytest -q", PASSING)


def test_wip_commits_the_work_but_no_new_file_with_a_secret(team, ann):
    ann.work_on_discount()
    ann.write("shop/new [1].py", "NEW = 1\n")
    ann.write(".env", "GITHUB_TOKEN=ghp_" + "a1B2" * 9 + "\n")
    shown = ann.run("handoff", "--wip", "--dry-run")
    assert shown.out.endswith("committed too\nshop/tax.py\nshop/new [1].py\n")
    assert "1 uncommitted file: .env" in shown.err
    ann.do("handoff", "--wip")
    assert ann.git("status", "--porcelain") == "?? .env\n"
    ann.push()
    bo = team.clone("Bo Partner")
    bo.git("switch", "-q", "discounts")
    bo.do("accept")
    assert bo.read("shop/tax.py") == "RATE = 0.21\n"
    assert "did not come: .env" in bo.brief()


@pytest.mark.parametrize("committed_later", [False, True])
def test_the_receiver_is_told_which_files_did_not_come(team, ann, committed_later):
    ann.work_on_discount()
    ann.do("handoff", "--commit")
    if committed_later:
        ann.commit()
    ann.push()
    bo = team.clone("Bo Partner")
    bo.do("accept")
    assert ("did not come: shop/tax.py" in bo.brief()) != committed_later


def test_a_name_that_git_does_not_know_is_queried(ann):
    assert "Did you mean Ann Author?" in ann.run("handoff", "--to", "anne", "--dry-run").err
    assert "knows no" not in ann.run("handoff", "--to", "ann", "--dry-run").err


def test_a_commit_on_the_default_branch_warns_first(ann, lee, monkeypatch):
    assert "default branch" not in ann.run("checkpoint", "--commit", "--dry-run").err
    assert "default branch" in lee.run("checkpoint", "--commit", "--dry-run").err
    name = send(ann)
    lee.git("fetch", "-q")
    typing(monkeypatch, "n\n")
    refused = lee.run("review", "--approve", name, "--commit")
    assert (refused.status, "default branch" in refused.err) == (1, True)
    assert lee.git("status", "-sb") == "## main...origin/main\n"


def typing(monkeypatch, text):
    keyboard = io.StringIO(text)
    keyboard.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keyboard)


def test_the_task_travels_whole_and_later_messages_only_when_ticked(team, ann, monkeypatch):
    log = ann.log().prompt("Add gift cards to the cart. Old carts must still load after that.")
    log.todos(
        ("Write redeem", "completed"), ("Write balance", "in_progress"), ("Fix docs", "pending")
    )
    log.edit("shop/cart.py").prompt("the cart cards are for Zorblat").edit("shop/cart.py")
    log.prompt("Never round a cart total.").edit("shop/cart.py").reply("Done so far.")
    unasked = ann.run("handoff", "--dry-run").out
    assert ("Zorblat" in unasked, "Never round" in unasked) == (False, False)
    typing(monkeypatch, "n\n7\n1\ny\n")
    assert ann.run("handoff", "--commit").status == 0
    ann.push()
    bo = team.clone("Bo Partner")
    bo.do("accept")
    brief = bo.brief()
    for told in ("must still load", "to do: Write balance; Fix docs", "are for Zorblat"):
        assert told in brief
    assert "Never round" not in brief


@pytest.mark.parametrize("how", ["--squash", "--no-ff", "--ff-only"])
def test_merged_work_leaves_and_its_untested_code_keeps_a_gap(team, ann, lee, how):
    ann.write("shop/fee.py", "FEE = 1\n")
    ann.log().prompt("Add a fee to each order.").edit("shop/fee.py").reply("All tests pass.")
    ann.do("add", "work", "Tell the shop about fees")
    name = send(ann, "handoff", "-m", "Over to you")
    bo = team.clone("Bo Partner")
    bo.do("accept")
    assert len(titles(bo, "work")) == 2
    merge(lee, how)
    (shown,) = lee.do("review", "--since", "1d")["checkpoints"]
    assert shown["diffstat"] == [{"path": "shop/fee.py", "added": 1, "removed": 0}]
    assert (shown["id"], shown["merged"], queue(lee)) == (name, True, ["gap"])
    for clone in (ann, bo, lee):
        pull_main(clone)
        assert titles(clone, "work") == []
        assert [one["files"] for one in clone.do("list", "gap") if "fee" in one["title"]] == [
            ["shop/fee.py"]
        ]
        assert "fee.py" in clone.brief().split("## Unverified")[1]
        assert "Over to you" not in clone.brief()
    assert "fee.py" not in lee.run("prune", "--dry-run").out
    bo.git("switch", "-qc", "next")
    run_tests(bo)
    assert titles(bo, "gap") == []
    send(bo)
    assert queue(lee) == []


def test_a_partners_checkpoint_clears_only_what_they_dealt_with(team, ann, lee):
    ann.work_on_discount()
    send(ann)
    bo = team.clone("Bo Partner")
    bo.git("switch", "-q", "discounts")
    bo.do("checkpoint", "-m", "Only looked", "--commit")
    bo.push()
    assert queue(lee)[0] == "failure" and "gap" in queue(lee)
    run_tests(bo)
    bo.do("checkpoint", "--commit")
    bo.push()
    assert queue(lee) == []


def test_a_request_stands_until_it_is_answered_and_says_when_it_is_not_sent(ann, lee):
    name = send(ann)
    lee.git("fetch", "-q")
    lee.git("switch", "-qc", "reviews")
    lee.do("review", "--request-changes", name, "-m", "Round per line")
    assert "(not sent yet: not committed)" in lee.run("review", "--since", "1d").out
    lee.do("review", "--commit")
    lee.push()
    assert "not sent" not in lee.run("review", "--since", "1d").out
    assert (queue(lee), prompts(ann)) == (["changes-requested"], ["review-waiting"])
    send(ann)
    assert queue(lee) == []


def test_an_approval_needs_no_accepting_and_goes_with_the_merge(ann, lee):
    ann.write("README.md", "Discounts\n")
    name = send(ann)
    ann.do("review", "--approve", name)
    assert "Approved by Ann Author (their own checkpoint" in ann.run("review", "--since", "1d").out
    lee.git("fetch", "-q")
    lee.git("switch", "-qc", "reviews")
    lee.do("review", "--approve", name, "--commit")
    lee.push()
    assert prompts(ann) == ["approved"]
    assert "No handoff or review is waiting" in ann.run("accept").err
    lee.git("switch", "-q", "main")
    merge(lee)
    assert prompts(ann) == []


def test_an_entry_keeps_its_diffstat_and_later_commits_through_a_rebase(ann, lee):
    ann.write("shop/fee.py", "A = 1\nB = 2\n")
    send(ann)
    ann.write("shop/fee.py", "A = 1\n")
    ann.commit("Drop B")
    lee.write("shop/other.py", "OTHER = 1\n")
    lee.commit("Add another module")
    lee.push()
    ann.git("pull", "-q", "--rebase", "origin", "main")
    ann.git("push", "-qf")
    text = lee.run("review", "--fetch", "--since", "1d").out
    assert "1 file, +2 −0 · 1 commit since" in text
    assert "Drop B (Ann Author)" in text
    assert "Lee Lead: 1 commit in lee\n      main: Add another module" in text


def test_changes_to_rules_are_listed_once_with_their_author(ann, lee):
    rule = ann.do("add", "rule", "Money is cents")
    ann.commit()
    ann.push()
    merge(lee)
    lee.do("close", rule["id"])
    lee.commit()
    lee.git("rm", "-q", rule["path"])
    lee.commit()
    rules = lee.do("review", "--since", "1d")["repos"][0]["rules"]
    assert [(one["how"], one["title"]) for one in rules] == [
        (how, "Money is cents") for how in ("added", "retired", "deleted")
    ]
    assert 'Lee Lead deleted "Money is cents" on main' in lee.run("review", "--since", "1d").out


@pytest.mark.parametrize("how", ["--squash", "--no-ff"])
@pytest.mark.parametrize("changed_again", [False, True])
def test_a_merge_is_tested_only_in_the_content_that_a_check_covered(
    team, ann, lee, how, changed_again
):
    ann.write("shop/fee.py", "FEE = 1\n")
    ann.commit()
    run_tests(ann)
    send(ann)
    if changed_again:
        ann.write("shop/fee.py", "FEE = 2\n")
        ann.commit()
        ann.push()
    merge(lee, how)
    assert queue(lee) == ["gap"] * changed_again
    gaps = titles(team.clone("Bo Partner"), "gap")
    assert gaps == ["fee.py merged untested, from discounts"] * changed_again


def test_merging_a_handoff_into_ones_own_copy_of_main_does_not_end_it(team, ann):
    ann.do("add", "work", "Number the invoices")
    send(ann, "handoff")
    bo = team.clone("Bo Partner")
    bo.do("accept")
    bo.git("merge", "-q", "origin/discounts")
    assert titles(bo, "work") == ["Number the invoices"]
    bo.push()
    assert titles(bo, "work") == []


def test_a_request_of_several_paragraphs_travels_whole_and_never_from_an_agent(ann, monkeypatch):
    request = "Add gift cards to the cart.\n\nZorblat wants them.\n\n" + "Keep it small. " * 30
    ann.log().prompt(request + "Finish with docs.").edit("shop/cart.py")
    shown = ann.run("handoff", "--dry-run").out
    assert (shown.count("Zorblat"), "Finish with docs." in shown) == (1, True)
    monkeypatch.setenv("COCKPIT_ACTOR", "agent")
    assert "Zorblat" not in ann.do("checkpoint")["body"]


def test_a_merged_gap_outlasts_a_pass_on_a_branch_that_lacks_the_merge(ann, lee):
    ann.work_on_discount()
    send(ann)
    lee.git("branch", "earlier")
    merge(lee)
    (gap,) = titles(lee, "gap")
    lee.git("switch", "-q", "earlier")
    run_tests(lee)
    lee.do("status")
    lee.git("switch", "-q", "main")
    assert len(titles(lee, "gap")) == 1, gap
    lee.git("switch", "-qc", "later")
    run_tests(lee)
    lee.do("status")
    lee.git("switch", "-q", "main")
    assert titles(lee, "gap") == []


def test_a_leads_own_run_over_merged_code_clears_their_queue(ann, lee):
    ann.write("shop/fee.py", "FEE = 1\n")
    ann.log().prompt("Add a fee to each order.").edit("shop/fee.py")
    send(ann)
    merge(lee)
    (gap,) = lee.do("list", "gap")
    assert queue(lee) == ["gap"]
    lee.do("edit", gap["id"], "--check", f"{sys.executable} -m pytest -q -p no:cacheprovider")
    lee.write("tests/test_cart.py", "def test_nothing_breaks():\n    assert 1 + 1 == 2\n")
    lee.run("verify", gap["id"], "--yes")
    assert queue(lee) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_merged_work_ends_however_its_file_was_saved(ann, lee, encoding):
    work = ann.root / ".cockpit/work/coupons.md"
    work.parent.mkdir(exist_ok=True)
    work.write_bytes("---\nbranch: discounts\n---\n# Document coupons\n".encode(encoding))
    ann.commit()
    ann.push()
    merge(lee)
    assert titles(lee, "work") == []
    assert "Document coupons" in lee.run("list", "work", "--all").out
