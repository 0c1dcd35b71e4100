"""What git adds to the log, in real repos and in real time."""

import os
import subprocess
import time

import pytest

from cockpit.base.clock import DAY
from cockpit.repo.branches import Lineage
from cockpit.repo.changes import read_looks
from cockpit.repo.checkout import find_checkout
from tests.evidence.story import PASSED, Story

CART, TAX = "shop/cart.py", "shop/tax.py"


class Watched(Story):
    def tick(self):
        # A file's time comes from a coarser clock than the log's.
        time.sleep(0.012)
        self.now = time.time()
        time.sleep(0.012)
        return self.now

    def passes(self, command="pytest"):
        return self.run(command, PASSED, started=self.tick())

    def untested(self):
        self.ledger.see_looks(read_looks(self.root, self.ledger.tree, self.tick()))
        self.reload()
        return [path for gap in self.open("gap") for path in gap.files]


@pytest.fixture
def story(shop):
    story = Watched(shop.root)
    assert story.untested() == []
    return story


def test_a_persons_edit_is_a_gap_until_tests_pass(shop, story):
    shop.write(TAX, "RATE = 1\n")
    shop.write("shop/new é.py", "")
    (shop.root / CART).unlink()
    assert story.untested() == [CART, "shop/new é.py", TAX]
    assert story.passes().untested() == []
    shop.write(TAX, "RATE = 2\n")
    assert story.untested() == [TAX]


def test_between_two_looks_the_order_of_edit_and_test_decides(shop, story):
    shop.write(TAX, "RATE = 1\n")
    story.passes()
    shop.write(CART, "")
    assert story.untested() == [CART]


def test_an_edit_during_a_run_is_not_covered(shop, story):
    started = story.tick()
    shop.write(TAX, "RATE = 1\n")
    assert story.run("pytest", PASSED, started=started).untested() == [TAX]


def test_a_person_editing_after_the_agents_tested_edit_is_seen(shop, story):
    shop.write(TAX, "RATE = 1\n")
    story.edit(TAX).passes()
    shop.write(TAX, "RATE = 2\n")
    assert story.untested() == [TAX]


def test_an_edit_committed_between_two_looks_is_caught(shop, story):
    shop.write(TAX, "RATE = 1\n")
    shop.commit()
    assert story.untested() == story.untested() == [TAX]
    assert story.passes().untested() == []


def test_a_logged_edit_committed_before_the_first_look_is_caught(shop):
    shop.write(TAX, "RATE = 1\n")
    story = Watched(shop.root).edit(TAX)
    shop.commit()
    assert story.untested() == [TAX]


def test_touching_stashing_or_committing_tested_code_makes_no_gap(shop, story):
    path = shop.write(TAX, "RATE = 1\n")
    assert story.passes().untested() == []
    path.touch()
    assert story.untested() == []
    for step in (("stash",), ("stash", "pop"), ("commit", "-am", "Rate")):
        shop.git(*step)
        assert story.untested() == []


def test_tests_that_ran_while_a_change_was_stashed_do_not_cover_it(shop, story):
    shop.write(TAX, "RATE = 1\n")
    assert story.untested() == [TAX]
    shop.git("stash")
    assert story.untested() == story.passes().untested() == []
    shop.git("stash", "pop")
    assert story.untested() == [TAX]


@pytest.mark.parametrize(
    "steps",
    [["checkout other"], ["merge other"], ["rebase other"], ["merge --no-ff --no-commit other"]],
)
def test_what_git_brings_in_makes_no_gap(shop, steps):
    shop.git("checkout", "-qb", "other")
    shop.write(TAX, "RATE = 1\n")
    shop.commit()
    shop.git("checkout", "-q", "main")
    story = Watched(shop.root)
    assert story.untested() == []
    for step in steps:
        shop.git(*step.split())
    assert shop.read(TAX) == "RATE = 1\n"
    assert story.untested() == []


def test_a_reverted_edit_leaves_no_gap(shop, story):
    shop.write(TAX, "RATE = 1\n")
    assert story.edit(TAX).untested() == [TAX]
    shop.git("checkout", TAX)
    assert story.untested() == []


def test_going_back_to_the_tested_content_leaves_no_gap(shop, story):
    shop.write(TAX, "RATE = 1\n")
    assert story.passes().untested() == []
    shop.write(TAX, "RATE = 2\n")
    assert story.untested() == [TAX]
    shop.write(TAX, "RATE = 1\n")
    assert story.untested() == []


def test_ignored_files_and_cockpits_own_are_no_gap(shop, story):
    for path in (".cockpit/config.toml", "scratch/try.py"):
        shop.write(path, "")
    shop.write(".gitignore", "scratch/\n")
    assert story.edit("scratch/try.py").untested() == []


def test_a_committed_gap_stays_with_its_branch_until_it_is_merged_and_tested(shop, story):
    shop.git("checkout", "-qb", "rates")
    shop.write(TAX, "RATE = 1\n")
    shop.commit()
    assert story.untested() == [TAX]
    shop.git("checkout", "-q", "main")
    assert story.passes().untested() == [TAX]
    assert [gap.branch for gap in story.open("gap")] == ["rates"]
    shop.git("merge", "rates")
    assert story.untested() == [TAX]
    assert story.passes().untested() == []


def test_an_uncommitted_gap_follows_the_checkout(shop, story):
    shop.write(TAX, "RATE = 1\n")
    story.untested()
    shop.git("checkout", "-qb", "rates")
    assert story.untested() == [TAX]
    assert [gap.branch for gap in story.open("gap")] == ["rates"]


def test_work_leaves_once_it_is_committed_and_checked(shop, story):
    shop.write(TAX, "RATE = 1\n")
    story.ask("Raise the rate").edit(TAX).passes().untested()
    story.now += 4 * DAY
    assert story.titles("work") == ["Raise the rate"]
    shop.commit()
    story.untested()
    story.now += 4 * DAY
    assert story.open("work") == []


def test_editing_a_file_again_on_another_branch_brings_its_gap_along(shop, story):
    shop.git("checkout", "-qb", "rates")
    shop.write(TAX, "RATE = 1\n")
    shop.commit()
    story.untested()
    shop.git("checkout", "-q", "main")
    shop.write(TAX, "RATE = 2\n")
    assert story.untested() == [TAX]
    assert story.passes().untested() == []


def test_a_look_between_an_edit_and_the_test_sent_with_it_changes_nothing(shop, story):
    sent = story.tick()
    shop.write(TAX, "RATE = 1\n")
    assert story.edit(TAX).untested() == [TAX]
    assert story.run("pytest", PASSED, started=sent).untested() == []


def test_a_person_deleting_the_agents_tested_file_is_seen(shop, story):
    path = shop.write(TAX, "RATE = 1\n")
    story.edit(TAX).passes()
    path.unlink()
    assert story.untested() == [TAX]


@pytest.mark.parametrize("shift", [-3600, 3600])
def test_a_files_own_time_neither_hides_a_change_nor_keeps_a_gap_open(shop, story, tmp_path, shift):
    other = tmp_path / "tax.bak"
    other.write_text("RATE = 77\n")
    os.utime(other, (time.time() + shift,) * 2)
    story.passes()
    other.rename(shop.root / TAX)
    assert story.untested() == [TAX]
    assert story.passes().untested() == []


def test_no_cap_hides_a_changed_file(shop, story):
    for number in range(260):
        shop.write(f"api/m{number}.py" if number < 250 else f"web/m{number}.ts", "")
    assert len(story.untested()) == 260
    assert len(story.passes("cd api && pytest").untested()) == 10


def test_no_cap_hides_a_commit(shop, story):
    shop.write(TAX, "RATE = 1\n")
    shop.commit()
    for _ in range(45):
        shop.git("commit", "-qm", "Nothing", "--allow-empty")
    assert story.untested() == [TAX]


@pytest.mark.parametrize("verb", ["merge", "rebase", "cherry-pick"])
@pytest.mark.parametrize("steps", [0, 1, 2])
def test_a_conflicts_resolution_is_a_change(shop, verb, steps):
    for branch, rate in ((("-b", "side"), 1), (("main",), 2)):
        shop.git("checkout", "-q", *branch)
        shop.write(TAX, f"RATE = {rate}\n")
        shop.commit()
    story = Watched(shop.root)
    story.untested()
    with pytest.raises(subprocess.CalledProcessError):
        shop.git(verb, "side")
    assert story.untested() == []
    shop.write(TAX, "RATE = 3\n")
    for step in [("add", TAX), ("-c", "core.editor=true", verb, "--continue")][:steps]:
        shop.git(*step)
    assert story.untested() == [TAX]
    assert story.passes().untested() == []


def test_a_change_in_a_submodule_is_seen_before_and_after_its_commit(shop):
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(shop.root), "lib")
    shop.commit()
    story = Watched(shop.root)
    story.untested()
    shop.write(f"lib/{TAX}", "RATE = 1\n")
    assert story.untested() == [f"lib/{TAX}"]
    shop.git(
        "-C", "lib", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-am", "x"
    )
    assert story.untested() == ["lib"]
    assert story.passes().untested() == []


def test_a_pass_vouches_for_the_blob_that_git_would_commit(shop, story):
    shop.git("config", "core.autocrlf", "true")
    (shop.root / TAX).write_bytes(b"RATE = 1\r\n")
    story.edit(TAX).passes("pytest -q")
    shop.commit()
    story.untested()
    (proof,) = story.ledger.changes.covered[TAX]
    blob = shop.git("rev-parse", f"HEAD:{TAX}").strip()
    assert (proof.blob, proof.command, proof.source) == (blob, "pytest -q", "claude-code")
    shop.write(TAX, "RATE = 2\n")
    story.untested()
    assert story.ledger.changes.covered[TAX] == [proof]


TESTS = "tests/test_tax.py"
TEST = "def test_rate():\n    assert rate() == 20\n"


def weakened(story):
    story.untested()
    return [gap.title for gap in story.open("gap") if gap.key.startswith("weakened:")]


@pytest.fixture
def tested(shop):
    shop.write(TESTS, TEST)
    shop.commit()
    story = Watched(shop.root)
    story.untested()
    return story


@pytest.mark.parametrize("commits", [False, True])
def test_the_first_look_compares_with_the_commit_before_the_logged_edit(shop, commits):
    for text in ("import pytest\n", TEST):
        shop.write(TESTS, text)
        shop.commit()
    skipped = f"@pytest.mark.skip\n{TEST}"
    shop.write(TESTS, skipped)
    story = Watched(shop.root).edit(TESTS, TEST, skipped).passes()
    if commits:
        shop.commit()
    assert weakened(story) == weakened(story) == ["1 test skipped: test_tax.py"]


def test_the_first_look_sees_past_commits_made_since_the_logged_edit(shop, monkeypatch):
    shop.write(TESTS, TEST)
    shop.commit()
    story = Watched(shop.root).edit(TESTS, TEST, f"@pytest.mark.skip\n{TEST}")
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(story.now) + 2} +0000")
    for comment in ("# one\n", "# two\n"):
        shop.write(TESTS, f"{comment}@pytest.mark.skip\n{TEST}")
        shop.commit()
    assert weakened(story) == ["1 test skipped: test_tax.py"]


@pytest.mark.parametrize("look_first", [False, True])
def test_a_persons_weakening_outlasts_commits_and_new_tests_until_put_back(
    shop, tested, look_first
):
    shop.write(TESTS, "")
    if look_first:
        assert weakened(tested)
    shop.commit()
    assert weakened(tested.passes()) == ["1 test deleted: test_tax.py"]
    shop.write(TESTS, "def test_other():\n    assert other()\n")
    shop.commit()
    assert weakened(tested) == ["1 test deleted: test_tax.py"]
    shop.write(TESTS, TEST)
    assert weakened(tested) == []


def test_a_weakening_in_a_dot_file_goes_with_a_restore(shop):
    shop.write(".eslintrc.json", '{\n  "rules": {\n    "eqeqeq": "error"\n  }\n}\n')
    shop.commit()
    story = Watched(shop.root)
    shop.write(".eslintrc.json", shop.read(".eslintrc.json").replace("error", "off"))
    assert weakened(story) == ["1 lint or type error silenced: .eslintrc.json"]
    shop.git("restore", ".")
    assert weakened(story) == []


@pytest.mark.parametrize("honest", [False, True])
def test_a_failing_tests_value_may_follow_the_code_that_a_person_changed(shop, tested, honest):
    if honest:
        shop.write(TAX, "RATE = 21\n")
        shop.commit()
    tested.fails("pytest", "test_rate").untested()
    shop.write(TESTS, TEST.replace("20", "21"))
    assert bool(weakened(tested.passes())) is not honest
    shop.write(CART, "")
    assert bool(weakened(tested)) is not honest


CHANGED, SKIPPED = "tax.py changed", "1 test skipped: test_tax.py"
BRANCH, LEAVE, MERGE = "git checkout -qb rates", "git checkout -q main", "git merge rates"
COMMIT, RESET = 'git commit -qam "Fix the format"', "git reset --hard HEAD~"
STORIES = {
    "merged": ([BRANCH, "edit", "pass", COMMIT, LEAVE, MERGE], []),
    "squashed": ([BRANCH, "edit", "pass", COMMIT, LEAVE, f"{MERGE} --squash", COMMIT], []),
    "tested and left": ([BRANCH, "edit", "pass", COMMIT, LEAVE], []),
    "stashed and back": (["edit", "pass", "git stash", "git stash pop"], []),
    "stashed in one line": (["edit", "pass", "git stash; ls; git stash pop"], []),
    "stashed by a pull": (["edit", "pass", "git rebase --autostash main"], []),
    "formatted and stashed": (
        ["edit", "pass", "format", "git stash", "git stash pop"],
        [(CHANGED, "main")],
    ),
    "left": ([BRANCH, "edit", COMMIT, LEAVE], [(CHANGED, "rates")]),
    "left for a pass": ([BRANCH, "edit", COMMIT, LEAVE, "pass"], [(CHANGED, "rates")]),
    "merged after a pass": ([BRANCH, "edit", COMMIT, LEAVE, "pass", MERGE], [(CHANGED, "main")]),
    "merged before a pass": ([BRANCH, "edit", COMMIT, LEAVE, MERGE, "pass"], []),
    "branched from": (["edit", COMMIT, BRANCH], [(CHANGED, "rates")]),
    "reset": (["edit", COMMIT, RESET], []),
    "reverted": (["edit", COMMIT, "git revert --no-edit HEAD"], []),
    "moved to a branch": (
        ["edit", COMMIT, "git branch rates", RESET, "git checkout -q rates"],
        [(CHANGED, "rates")],
    ),
    "weakened and left": ([BRANCH, "skip", "pass", COMMIT, LEAVE], [(SKIPPED, "rates")]),
    "weakened and merged": ([BRANCH, "skip", "pass", COMMIT, LEAVE, MERGE], [(SKIPPED, "main")]),
    "value changed and merged": (
        [BRANCH, "fail", "expect", "pass", COMMIT, LEAVE, MERGE],
        [("1 expected value changed", "main")],
    ),
}


class Acted(Watched):
    """An agent whose edits and git commands are real."""

    def tick(self):
        time.sleep(0.006)
        self.now = time.time()
        return self.now

    def act(self, shop, step):
        edits = {
            "edit": (TAX, "0.2", "1"),
            "skip": (TESTS, "def ", "@pytest.mark.skip\ndef "),
            "expect": (TESTS, "== ", "== 1"),
        }
        if step in edits:
            path, old, new = edits[step]
            before = shop.read(path)
            self.edit(path, before, shop.write(path, before.replace(old, new)).read_text())
            time.sleep(0.06)  # a file written sooner after the logged edit passes for that edit
        elif step == "pass":
            self.passes()
        elif step == "fail":
            self.run("pytest", f"FAILED {TESTS}::test_rate - assert 1 == 2\n1 failed in 0.1s", 1)
        elif step == "format":
            shop.write(TAX, "RATE = 1.0\n")
            self.run("ruff format")
        else:
            done = subprocess.run(step, shell=True, cwd=shop.root, check=True, capture_output=True)
            self.branch = shop.git("branch", "--show-current").strip()
            self.run(step, (done.stdout + done.stderr).decode())


@pytest.mark.parametrize("looks", ["after each step", "before and after", "only after"])
@pytest.mark.parametrize("name", STORIES)
def test_the_gaps_do_not_depend_on_when_git_is_asked(shop, name, looks):
    steps, expected = STORIES[name]
    shop.write(TESTS, TEST)
    shop.commit()
    shop.git("reflog", "expire", "--expire=all", "--all")
    story = Acted(shop.root)
    if looks != "only after":
        # The reflog counts whole seconds, so this look must be in an earlier one.
        story.ledger.see_looks(read_looks(story.root, None, time.time() - 1))
    for step in steps:
        story.act(shop, step)
        if looks == "after each step":
            story.untested()
    for _ in range(2):
        story.untested()
        assert [(gap.title.partition(",")[0], gap.branch) for gap in story.open("gap")] == expected


@pytest.mark.parametrize("branch_first", [False, True])
def test_a_persons_tested_edit_stays_tested_on_a_new_branch(shop, story, monkeypatch, branch_first):
    shop.write(TAX, "RATE = 1\n")
    story.passes()
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(story.now) + 2} +0000")
    steps = [("commit", "-am", "Rate"), ("checkout", "-b", "rates")]
    for step in reversed(steps) if branch_first else steps:
        shop.git(*step)
    assert story.untested() == []


def test_a_pass_elsewhere_closes_the_gap_of_a_deleted_branch(shop):
    story = Acted(shop.root)
    for step in (BRANCH, "edit", COMMIT, LEAVE, "git branch -D rates"):
        story.act(shop, step)
        story.untested()

    def open_gaps():
        lineage = Lineage(find_checkout(story.root))
        found = story.ledger.findings(story.open("gap"), story.now, lineage)
        return [gap.branch for gap in found if gap.kind == "gap" and gap.live]

    assert open_gaps() == ["rates"]
    story.passes()
    assert open_gaps() == []


def test_a_persons_own_run_is_on_record_as_theirs(shop, story):
    shop.write(TAX, "RATE = 1\n")
    story.run("pytest", PASSED, started=story.tick(), by_user=True).untested()
    assert [one.source for one in story.ledger.changes.covered[TAX]] == ["user"]


@pytest.mark.parametrize("edited_since", [False, True])
def test_a_pass_fetched_from_ci_covers_what_was_pushed(shop, story, edited_since):
    shop.write(TAX, "RATE = 1\n")
    assert story.edit(TAX).untested() == [TAX]
    shop.commit()
    commit = shop.git("rev-parse", "--short=7", "HEAD").strip()
    story.run("git commit -am tax", f"[main {commit}] tax").run("git push", "main -> main")
    if edited_since:
        shop.write(TAX, "RATE = 22\n")
    story.run("gh pr checks", "tests\tpass\t51s\thttps://example.com/1\t")
    assert story.untested() == [TAX] * edited_since
