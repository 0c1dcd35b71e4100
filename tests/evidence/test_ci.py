import json

from tests.evidence.story import Story


def pushed(story=None, commit="1a2b3c4"):
    story = (story or Story()).edit().run("git commit -am cart", f"[main {commit}] cart")
    return story.run("git push", f"To example.com:shop.git\n   0000aaa..{commit}  main -> main")


def table(**jobs):
    rows = (f"{job}\t{state}\t51s\thttps://example.com/1\t" for job, state in jobs.items())
    return "\n".join(rows)


def test_a_failed_job_is_open_until_it_passes():
    story = pushed().run("gh pr checks", table(Test="fail", Lint="pass"), 1)
    assert story.titles("failure") == ["CI fails at 1a2b3c4: Test"]
    pushed(story, "5d6e7f8").run("gh pr checks", table(Test="pending", Lint="pass"), 8)
    assert len(story.passes().open("failure")) == 1
    assert story.run("gh pr checks", table(Test="pass")).open("failure") == []


def test_passing_tests_in_ci_cover_the_pushed_commit_and_nothing_later():
    assert pushed().run("gh pr checks", table(tests="pass")).say("Tests pass.").open("gap") == []
    story = pushed().edit("shop/tax.py").run("gh pr checks", table(tests="pass"))
    assert [gap.files for gap in story.open("gap")] == [("shop/tax.py",)]


def test_a_linter_or_a_job_still_running_covers_no_code():
    assert pushed().run("gh pr checks", table(lint="pass")).open("gap")
    assert pushed().run("gh pr checks", table(tests="pass", e2e_tests="pending"), 8).open("gap")


def test_a_run_of_another_branch_or_commit_says_nothing_of_this_one():
    view = "X {} CI · 77\nTriggered via push\n\nJOBS\nX test in 51s (ID 9)\n  X Run tests"
    assert pushed().run("gh run view 77", view.format("other")).open("failure") == []
    assert len(pushed().run("gh run watch 77", view.format("main")).open("failure")) == 1
    for commit, failures in (("1a2b3c4" + "0" * 33, 1), ("9" * 40, 0)):
        answer = json.dumps({"headSha": commit, "name": "CI", "conclusion": "failure"})
        story = pushed().run("gh run view 77 --json headSha,name,conclusion", answer)
        assert len(story.open("failure")) == failures


def test_another_pull_requests_checks_are_not_this_branchs():
    story = pushed().run("gh pr create --fill", "https://example.com/shop/pull/12")
    assert story.run("gh pr checks 9", table(Test="fail"), 1).open("failure") == []
    assert len(story.run("gh pr checks 12", table(Test="fail"), 1).open("failure")) == 1
