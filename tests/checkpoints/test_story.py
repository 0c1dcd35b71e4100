"""Three people and a bare remote, from the first failure to the lead's comment."""

from cockpit.cli.schemas import CheckpointJson, ReviewJson
from tests.support.outputs import FAILING, PASSING


def waiting(clone):
    return [(prompt.reason, prompt.message) for prompt in clone.open().checkpoints.waiting()]


def test_work_goes_from_its_author_to_a_partner_and_past_the_lead(team, ann):
    bo, lee = team.clone("Bo Partner"), team.clone("Lee Lead", "reviews")
    ann.work_on_discount()
    ann.git("commit", "-qam", "Raise the rate")
    handoff = ann.do("handoff", "--to", "bo", "-m", "The tax is done", "--commit")
    CheckpointJson(**handoff)
    ann.push()

    assert waiting(bo) == []
    bo.git("fetch", "-q")
    assert waiting(bo) == [("handoff-waiting", "Ann Author handed over discounts: The tax is done")]
    bo.git("switch", "-q", "discounts")
    assert bo.do("accept")["id"] == handoff["id"]
    assert waiting(bo) == []
    task, rest = bo.brief().split("## Task\n")[1].split("\n", 1)
    assert "Fix the percentage discount" in task
    assert "divide the percent by 100" in task
    for told in ("test_discount fails", "tax.py changed, no test run", "The tax is done"):
        assert told in rest
    log = bo.log()
    log.now += 400
    log.prompt("Carry on with the discount.").bash("pytest -q", PASSING)
    finished = bo.do("checkpoint", "-m", "Green again", "--commit")
    bo.push()

    review = lee.do("review", "--fetch", "--since", "1d")
    ReviewJson(**review)
    first, second = review["checkpoints"]
    assert (first["author"], second["author"]) == ("Ann Author", "Bo Partner")
    assert [one["author"] for one in first["acceptances"]] == ["Bo Partner"]
    assert second["previous"] == handoff["id"]
    assert "test_discount fails" in [entry["text"] for entry in second["gone"]]
    lee.do("review", "--request-changes", handoff["id"], "-m", "Round per line", "--commit")
    lee.do("review", "--approve", finished["id"], "--commit")
    assert lee.git("status", "-sb") == "## reviews\n"
    lee.push()

    ann.git("fetch", "-q")
    assert waiting(ann) == [("review-waiting", "Lee Lead requested changes: Round per line")]
    assert "Round per line" not in ann.brief()
    ann.do("accept")
    assert "Lee Lead requested changes: Round per line" in ann.brief()

    # With no cockpit, the files themselves lead to the handoff.
    visitor = team.clone("Vi Sitor")
    visitor.git("switch", "-q", "discounts")
    assert handoff["path"] in visitor.read(first["acceptances"][0]["path"])
    text = visitor.read(handoff["path"])
    for told in ("Fix the percentage", "divide the percent", "assert 190 == 180", "shop/tax.py"):
        assert told in text


def test_two_branches_about_one_failure_merge_and_show_it_once(team, ann):
    bo = team.clone("Bo Partner", "cart")
    for clone in (ann, bo):
        clone.log().prompt("Fix the cart's discount.").bash("pytest -q", FAILING, exit_code=1)
        clone.do("add", "decision", f"Decided in {clone.root.name}")
        clone.do("checkpoint", "--commit")
        clone.push()
    ann.git("pull", "-q", "--no-rebase", "origin", "cart")
    assert [item["title"] for item in ann.do("list", "failure")] == ["test_discount fails"]
    assert len(ann.do("list", "decision")) == 2


def test_both_can_go_on_observing_a_shared_failure_and_still_merge(team, ann):
    log = ann.log().prompt("Fix the cart's discount.").bash("pytest -q", FAILING, exit_code=1)
    ann.do("handoff", "--commit")
    ann.push()
    bo = team.clone("Bo Partner")
    bo.git("switch", "-qc", "cart", "origin/discounts")
    bo.do("accept")
    other = bo.log().prompt("Look at the failing cart test.")
    other.now += 100
    other.bash("pytest -q", FAILING.replace("190", "191"), exit_code=1).bash("pytest -q", PASSING)
    log.edit("shop/cart.py").bash("pytest -q", FAILING.replace("190", "192"), exit_code=1)
    for clone in (ann, bo):
        clone.do("checkpoint", "--commit")
        clone.push()
    assert "192" in ann.shared_text()
    ann.git("pull", "-q", "--no-rebase", "origin", "cart")
    assert ann.git("status", "--porcelain") == ""
