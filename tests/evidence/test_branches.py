"""Failures and the branches that they belong to, with real git."""

import subprocess

import pytest

from cockpit.repo.branches import Lineage
from cockpit.repo.checkout import find_checkout
from tests.evidence.story import Story


@pytest.fixture
def git(tmp_path):
    def run(*words):
        identity = "-c", "user.name=Test", "-c", "user.email=test@example.com"
        subprocess.run(["git", *identity, *words], cwd=tmp_path, check=True, capture_output=True)

    run("init", "-qb", "main")
    run("commit", "--allow-empty", "-m", "Start")
    run("switch", "-c", "tax")
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_cart.py").write_text("")
    run("add", ".")
    run("commit", "-m", "Add a test")
    return run


@pytest.mark.parametrize(
    ("moves", "shown_on", "closes"),
    [
        (["switch main"], "tax", False),
        (["switch main", "branch -D tax"], "tax", False),
        (["switch -c fix"], "fix", True),
        (["branch -m vat"], "vat", True),
        (["switch main", "merge tax"], "main", True),
        (["switch main", "merge --squash tax", "commit -m Tax", "branch -D tax"], "tax", True),
    ],
)
@pytest.mark.parametrize("stored_only", [False, True])
def test_a_pass_counts_where_the_failing_test_is(
    tmp_path, git, moves, shown_on, closes, stored_only
):
    story = Story(tmp_path)
    story.branch = "tax"
    known = story.fails().items()
    for move in moves:
        git(*move.split())
    lineage = Lineage(find_checkout(str(tmp_path)))
    story.branch = lineage.branch

    def failures():
        found = story.ledger.findings(known, story.now, lineage)
        return [item for item in found if item.kind == "failure"]

    assert failures()[0].branch == shown_on
    if stored_only:
        story.lose_ledger()
    story.passes()
    assert any(not item.live for item in failures()) == closes
