import json
import os
import re
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from cockpit.checkpoints.file_format import file_text, read_checkpoint
from cockpit.cli.schemas import ReceiptJson
from cockpit.model.checkpoints import Checkpoint
from cockpit.model.guards import ToolCall
from cockpit.model.tree import Covered
from tests.checkpoints.team import Clone
from tests.support.outputs import FAILING, FIXED_CART, PASSING
from tests.support.repos import SHOP

CART, TAX, TEST = "shop/cart.py", "shop/tax.py", "tests/test_cart.py"
SKIPPED = "import pytest\n" + SHOP[TEST].replace("def test", "@pytest.mark.skip\ndef test")


def at_present(log, records=1):
    """Files are really written, so the log's times must be real too. A record takes a second."""
    time.sleep(0.01)
    log.now = time.time() - records
    return log


def edit(clone, log, path, text):
    clone.write(path, text)
    call = at_present(log).call("Write", file_path=str(clone.root / path), content=text)
    at_present(log).result(call, "The file has been updated successfully.")


def check(log, output=PASSING, command="pytest -q"):
    call = at_present(log).call("Bash", command=command)
    failed = output is FAILING
    at_present(log).result(call, f"Exit code 1\n{output}" if failed else output, is_error=failed)


def verified_work(clone):
    log = clone.log().prompt("Fix the discount before the audit on Friday.")
    edit(clone, log, CART, FIXED_CART)
    check(log)
    clone.commit("Fix the discount")
    return log


def states(receipt):
    return {one["path"]: one["state"] for one in receipt["files"]}


@pytest.fixture
def ci(team, tmp_path, capsys):
    """Pushes, and gives a fresh clone of that commit, on no branch, as a CI job has it."""

    def fresh(clone, *options):
        clone.git("push", "-qfu", "origin", "HEAD")
        folder = tmp_path / f"ci-{len(list(tmp_path.iterdir()))}"
        branch = clone.git("branch", "--show-current").strip()
        clone.git("clone", "-q", "-b", branch, *options, team.remote.as_uri(), str(folder))
        job = Clone(folder, capsys)
        job.git("switch", "-q", "--detach")
        return job

    return fresh


def test_a_pull_request_from_failing_to_squash_merged(team, ann, ci):
    def agreed_verdict(verdict, checkpoints):
        here, job = ann.do("receipt"), ci(ann)
        there = job.do("receipt")
        assert (here["verdict"], there["verdict"]) == (verdict, verdict)
        assert states(here) == states(there)
        assert job.run("receipt").status == 0
        assert job.run("receipt", "--check").status == (verdict != "verified")
        added = ann.git("diff", "--name-only", "origin/main...HEAD", "--", ".cockpit").split()
        assert len(added) == checkpoints == len(there["checkpoints"])
        ReceiptJson(**there)
        return there

    log = ann.log().prompt("Fix the discount before the audit on Friday.")
    edit(ann, log, CART, "def discount(amount, percent):\n    return 190\n")
    edit(ann, log, TAX, "RATE = 0.21\n")
    check(log, FAILING)
    at_present(log, records=2).reply("Done. All tests pass.")
    ann.commit("Try a fix")
    assert ci(ann).do("receipt")["verdict"] == "no-evidence"
    ann.do("checkpoint", "--commit")
    failing = agreed_verdict("failing", 1)
    assert "test_discount" in failing["failures"][0]["title"]
    assert "All tests pass" in failing["claims"][0]
    assert "audit" not in json.dumps(failing) + ann.run("receipt").out

    edit(ann, log, CART, FIXED_CART)
    check(log)
    ann.commit("Fix the discount")
    ann.do("checkpoint", "--commit")
    fixed = agreed_verdict("verified", 2)
    (run,) = fixed["checks"]
    assert (run["command"], run["outcome"], run["source"]) == ("pytest -q", "passed", "claude-code")
    assert fixed["claims"] == []

    time.sleep(0.01)
    ann.write(TAX, "RATE = 0.22\n")
    ann.commit("Raise the rate")
    assert states(agreed_verdict("unverified", 2)) == {CART: "verified", TAX: "changed-since"}
    check(log)
    ann.do("checkpoint", "--commit")

    lead = team.clone("Lee Lead")
    lead.write("shop/stock.py", "COUNT = 1\n")
    lead.commit("Count the stock")
    lead.push()
    ann.git("pull", "-q", "--rebase", "origin", "main")
    assert states(agreed_verdict("verified", 3)) == {CART: "verified", TAX: "verified"}

    lead.git("fetch", "-q")
    lead.git("merge", "-q", "--squash", "origin/discounts")
    lead.commit("Fix the discount")
    merged = ci(lead).do("receipt", "--base", "HEAD~1")
    assert (merged["verdict"], list(states(merged))) == ("verified", [CART, TAX])
    # The merged checkpoints are no evidence for the next branch.
    lead.git("switch", "-qc", "next")
    lead.write(TAX, "RATE = 0.3\n")
    lead.commit()
    assert ci(lead).do("receipt")["verdict"] == "no-evidence"


def test_docs_need_no_check(ann):
    ann.write("README.md", "Shop\n")
    ann.commit()
    ann.write("coverage.xml", "<coverage/>\n")
    assert states(ann.do("receipt")) == {"README.md": "no-check-needed"}
    assert ann.run("receipt", "--check").status == 0


def test_a_fix_that_is_not_committed_does_not_verify_the_commit(ann):
    ann.write(CART, "broken\n")
    ann.commit()
    log = ann.log().prompt()
    edit(ann, log, CART, FIXED_CART)
    check(log)
    receipt = ann.do("receipt")
    assert (receipt["verdict"], states(receipt)) == ("unverified", {CART: "uncommitted"})
    ann.commit()
    assert ann.do("receipt")["verdict"] == "verified"


def test_a_pass_before_the_last_edit_and_skipped_hooks_are_marked(ann):
    log = verified_work(ann)
    edit(ann, log, CART, f"{FIXED_CART}LIMIT = 1\n")
    ann.commit()
    check(log, "[discounts 1a2b3c4] More", "git commit --no-verify -am More")
    text = ann.run("receipt").out
    assert text.startswith("### ! Unverified")
    assert "passed, before the last edit: `pytest -q`" in text
    assert "Committed without hooks" in text


def test_a_failure_that_is_dropped_from_the_brief_still_fails(ann, ci):
    check(verified_work(ann), FAILING)
    (failure,) = ann.do("list", "failure")
    ann.open().editor.edit(failure["id"], brief="drop")
    ann.do("checkpoint", "--commit")
    assert ann.do("receipt")["verdict"] == ci(ann).do("receipt")["verdict"] == "failing"


@pytest.mark.parametrize("command", ["pytest -q", "pytest tests/test_acme.py -q"])
def test_a_private_failure_still_fails(ann, ci, command):
    log = verified_work(ann)
    check(log, FAILING, command)
    (failure,) = ann.do("list", "failure")
    ann.do("edit", failure["id"], "--private")
    ann.do("checkpoint", "--commit")
    assert ann.do("receipt")["verdict"] == ci(ann).do("receipt")["verdict"] == "failing"
    shared = ann.shared_text() + json.dumps(ann.do("receipt"))
    assert not re.search(f"acme|test_discount|{failure['id']}", shared)
    check(log, command=command)
    assert ann.do("receipt")["verdict"] == "verified"


def test_a_failure_stands_when_its_branch_moves_to_another_worktree(ann, tmp_path, capsys):
    check(verified_work(ann), FAILING)
    ann.do("checkpoint", "--commit")
    ann.git("switch", "-q", "main")
    ann.git("worktree", "add", "-q", str(tmp_path / "second"), "discounts")
    second = Clone(tmp_path / "second", capsys)
    assert second.do("receipt")["verdict"] == "failing"
    check(second.log().prompt())
    assert second.do("receipt")["verdict"] == "verified"


@pytest.mark.parametrize("name", ["deals/buy_acme.py", "deals/", "deals/*.py"])
def test_a_new_file_that_a_private_item_names_stays_private_until_committed(ann, ci, name):
    log = verified_work(ann)
    ann.do("add", "note", "Buy Acme", "--file", name, "--private")
    edit(ann, log, "deals/buy_acme.py", "PRICE = 1\n")
    edit(ann, log, "deals/sell_globex.py" if name != "deals/buy_acme.py" else TAX, "RATE = 1\n")
    check(log)
    ann.do("handoff", "--wip")
    shared = ann.git("log", "-p") + json.dumps(ann.do("receipt")) + ann.run("receipt").out
    assert not re.search("acme|globex", shared)
    ann.commit()
    ann.do("checkpoint", "--commit")
    assert states(ci(ann).do("receipt"))["deals/buy_acme.py"] == "verified"


def test_deleted_and_oddly_named_files_are_covered_in_ci(ann, ci):
    odd = "shop/prix #1: é `x`.py"
    ann.write(odd, "X = 1\n")
    (ann.root / TAX).unlink()
    verified_work(ann)
    ann.do("checkpoint", "--commit")
    assert states(ci(ann).do("receipt")) == dict.fromkeys((CART, odd, TAX), "verified")


def test_a_partners_failure_stands_until_a_run_covers_it(team, ann):
    log = verified_work(ann)
    check(log, FAILING, f"pytest {TEST}")
    ann.do("checkpoint", "--commit")
    ann.push()
    pat = team.clone("Pat Partner")
    pat.git("switch", "-q", "discounts")
    log = pat.log().prompt()
    check(log, command="pytest tests/test_other.py")
    assert pat.do("receipt")["verdict"] == "failing"
    check(log)
    assert pat.do("receipt")["verdict"] == "verified"


@pytest.mark.parametrize(
    ("who", "command", "stands"),
    [
        ("Pat Partner", "pytest -q --lf", True),
        ("Pat Partner", "pytest -q -k other", True),
        ("Pat Partner", "python -m pytest -v", False),
        ("Ann Author", "ruff check .", True),
        ("Ann Author", "pytest", False),
    ],
)
def test_the_review_and_the_receipt_agree_on_what_ends_a_failure(
    team, ann, ci, who, command, stands
):
    check(verified_work(ann), FAILING)
    ann.do("checkpoint", "--commit")
    ann.push()
    other = team.clone("Second Clone")
    other.git("config", "user.name", who)
    other.git("config", "user.email", f"{who.split()[0].lower()}@example.com")
    other.git("switch", "-q", "discounts")
    check(other.log().prompt(), "All checks passed!" if "ruff" in command else PASSING, command)
    other.do("checkpoint", "--commit")
    job = ci(other)
    worries = [one["worry"] for one in job.do("review", "--since", "1d")["attention"]]
    assert ("failure" in worries, job.do("receipt")["verdict"] == "failing") == (stands, stands)


def test_a_weakening_shows_in_the_diff_alone_until_a_person_closes_it(ann, ci, monkeypatch):
    log = verified_work(ann)
    ann.do("status")
    edit(ann, log, TEST, SKIPPED)
    check(log)
    (gap,) = ann.do("list", "gap")
    ann.commit()
    bare = ci(ann).do("receipt")
    assert (bare["verdict"], bare["weakened"][0]["what"]) == ("no-evidence", "1 test skipped")
    ann.do("checkpoint", "--commit")
    assert ann.do("receipt")["verdict"] == ci(ann).do("receipt")["verdict"] == "unverified"
    with monkeypatch.context() as patch:
        patch.setenv("COCKPIT_ACTOR", "agent")
        assert ann.run("receipt", "--accept", TEST).status == 1
        ann.run("close", gap["id"])
    assert ann.do("receipt")["verdict"] == "unverified"
    ann.run("reopen", gap["id"])
    ann.do("close", gap["id"])
    ann.do("checkpoint", "--commit")
    job = ci(ann).run("receipt", "--check")
    assert (job.status, "1 test skipped · accepted by Ann Author" in job.out) == (0, True)

    edit(ann, log, TEST, SKIPPED.replace("assert discount(200, 10) == 180", "assert True"))
    check(log)
    ann.commit()
    assert ann.do("receipt")["weakened"][0]["accepted_by"] is None


def test_a_weakening_with_no_gap_can_be_accepted(ann, ci):
    ann.write(TEST, SKIPPED)
    verified_work(ann)
    assert ann.do("receipt")["verdict"] == "unverified"
    assert TEST in ann.run("receipt", "--accept", CART).err
    assert ann.do("receipt", "--accept", TEST)["verdict"] == "verified"
    ann.do("checkpoint", "--commit")
    assert ci(ann).do("receipt")["weakened"][0]["accepted_by"] == "Ann Author"


def test_an_accepted_weakening_is_recorded_once(ann):
    log = verified_work(ann)
    ann.do("status")
    edit(ann, log, TEST, SKIPPED)
    check(log)
    ann.do("receipt", "--accept", TEST)
    ann.do("checkpoint", "--commit")
    assert ann.shared_text().count("# accepted:") == 1


def test_an_accepted_path_may_start_at_the_folder_given_with_dash_c(ann, capsys):
    ann.write(TEST, SKIPPED)
    verified_work(ann)
    folder, name = TEST.split("/")
    inside = Clone(ann.root / folder, capsys)
    assert inside.do("receipt", "--accept", f"./{name}")["verdict"] == "verified"


def test_rules_are_listed_and_recorded_as_they_were_given(ann, ci):
    rule = ann.do("add", "rule", "Ask @lee about *the cart*", "--deny-file", CART)
    pushes = ann.do("add", "rule", "Never push", "--deny-command", "git push")
    ann.do("add", "rule", "Zebra merger", "--file", CART, "--private")
    ann.commit("Add rules")
    log = verified_work(ann)
    workspace = ann.open()
    workspace.delivery.at_prompt(log.session, "Go on")
    workspace.guards.before_tool(ToolCall(str(ann.root), "git push"), log.session)
    workspace.close()
    ann.do("edit", rule["id"], "--body", "Unless it is urgent.")
    path = ann.do("checkpoint", "--commit")["path"]
    job = ci(ann)
    given = {one.id: one for one in read_checkpoint(job.read(path).encode(), path).rules_given}
    assert given.keys() == {rule["id"], pushes["id"]}
    as_given = job.git("show", given[rule["id"]].blob)
    assert "Ask @lee" in as_given
    assert "urgent" not in as_given
    text = job.run("receipt").out
    assert f"Ask `@lee` about \\*the cart\\* · forbids changing {CART}" in text
    assert "Never push · a guard raised it" in text
    assert "Zebra" not in ann.run("receipt").out + job.read(path)


def test_a_line_taken_out_of_the_draft_leaves_the_front_matter_too(ann):
    verified_work(ann)
    draft = ann.open().checkpoints.draft()
    assert draft.edited(draft.text).checkpoint.covered
    assert "pytest" not in file_text(draft.edited(draft.text.replace("pytest", "x")).checkpoint)


def test_a_damaged_row_costs_only_itself():
    covered = (Covered("a.py", "ab12", "make test", 1.5, "user"), Covered("b.py", "", "x", 9, "ci"))
    text = file_text(Checkpoint("c-1", "checkpoint", "2026-03-02T09:14:00Z", covered=covered))
    assert read_checkpoint(text.encode(), "").covered == covered
    assert (
        read_checkpoint(text.replace('"by": "ci"', '"by": [').encode(), "").covered == covered[:1]
    )


def test_a_large_change_fits_one_screen(ann):
    for number in range(300):
        ann.write(f"shop/part_{number}.py", "X = 1\n")
    ann.commit()
    text = ann.run("receipt").out
    assert re.search(r"and 29\d more", text)
    assert len(text) < 600


def test_a_missing_base_is_named(ann, ci):
    verified_work(ann)
    assert "Git knows no nowhere" in ann.run("receipt", "--base", "nowhere").err
    assert "git fetch origin main" in ci(ann, "--depth=1").run("receipt").err


def test_a_shallow_clone_says_what_it_cannot_see(ann, ci):
    verified_work(ann)
    ann.do("checkpoint", "--commit")
    job = ci(ann, "--depth=1", "--no-single-branch")
    assert job.do("receipt")["verdict"] == "verified"
    assert "too shallow" in job.run("receipt").out


@pytest.mark.parametrize("options", [(), ("--depth=1",)])
def test_the_job_in_the_leads_guide_works_as_written(team, ann, ci, tmp_path, options):
    guide = (Path(__file__).parents[2] / "docs" / "guide.md").read_text()
    script = textwrap.dedent(re.search(r"run: \|\n(.*?)```", guide, re.S)[1])
    summary = tmp_path / "summary.md"
    env = os.environ | {"GITHUB_BASE_REF": "main", "GITHUB_STEP_SUMMARY": str(summary)}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"

    def job():
        summary.write_text("")
        done = subprocess.run(["sh", "-ec", script], cwd=ci(ann, *options).root, env=env)
        return done.returncode, summary.read_text().partition("\n")[0]

    verified_work(ann)
    lead = team.clone("Lee Lead")
    lead.write("shop/stock.py", "COUNT = 1\n")
    lead.commit("Count the stock")
    lead.push()
    assert job() == (1, "### ? No evidence")
    ann.do("checkpoint", "--commit")
    assert job() == (0, "### ✓ Verified")


def test_a_failure_whose_command_holds_a_secret_still_fails(ann, ci):
    log = verified_work(ann)
    check(log, FAILING, "API_TOKEN=s3cr3tValue99 pytest -q")
    ann.do("checkpoint", "--commit")
    for receipt in (ann.do("receipt"), ci(ann).do("receipt")):
        assert receipt["verdict"] == "failing"
        assert "s3cr3t" not in json.dumps(receipt)


def test_a_build_covers_no_file_unless_the_team_counts_it_as_its_test(ann):
    log = ann.log().prompt("Add a page.")
    edit(ann, log, "site/page.ts", "export const page = 1\n")
    check(log, "built in 1.2s", "npm run build")
    assert ann.do("receipt")["verdict"] == "unverified"
    ann.write(".cockpit/config.toml", '[checks]\ntest = ["npm run build"]\n')
    check(log, "built in 1.2s", "npm run build")
    assert ann.do("receipt")["verdict"] == "verified"


def test_a_stacked_branch_has_no_evidence_from_the_one_below(ann, ci):
    verified_work(ann)
    ann.do("checkpoint", "--commit")
    ann.push()
    ann.git("switch", "-qc", "upper")
    ann.write("shop/fee.py", "FEE = 1\n")
    ann.commit("Add a fee")
    job = ci(ann)
    assert job.do("receipt", "--base", "discounts")["verdict"] == "no-evidence"
    assert states(job.do("receipt")) == {CART: "verified", "shop/fee.py": "unverified"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_deleted_rule_is_listed_however_its_file_was_saved(ann, encoding):
    rule = ann.root / ".cockpit/rules/cart.md"
    rule.parent.mkdir(exist_ok=True)
    rule.write_bytes("# Ask René about the cart\r\n".encode(encoding))
    ann.commit("Add a rule")
    rule.unlink()
    ann.commit("Drop it")
    listed = [(one["title"], one["why"]) for one in ann.do("receipt", "--base", "HEAD^")["rules"]]
    assert listed == [("Ask René about the cart", "deleted by this branch")]
