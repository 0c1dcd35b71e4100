import pytest

from cockpit.base.clock import DAY
from cockpit.model.events import CommandRan
from cockpit.model.items import QUIET, REGRESSION, Item
from tests.evidence.story import PASSED, Story, failed


def test_one_cause_is_one_item_however_the_command_was_spelled():
    story = Story().fails("pytest -q").fails("cd tests && python -m pytest test_cart.py")
    story.run("uv run pytest 2>&1 | tail -5", failed())
    (item,) = story.items("failure")
    assert (item.title, item.attempts, item.area) == ("test_discount fails", 3, "tests")
    assert "190 == 180" in item.error


def test_paths_times_and_addresses_do_not_make_a_new_cause():
    keys = set()
    for root, noise in (("/a/shop", "0x7f3a after 1.2s"), ("/b/c/shop", "0x11bc after 30ms")):
        story = Story(root).run(
            "./deploy.sh", f"Error: {root}/app.py:{len(root)} died at {noise}", 1
        )
        keys |= {(item.key, item.id) for item in story.open("failure")}
    assert len(keys) == 1


def test_separate_causes_are_separate_items():
    story = Story().fails("pytest -k discount").fails("pytest -k total", "test_total")
    assert story.titles("failure") == ["test_discount fails", "test_total fails"]


def test_a_complete_run_that_fails_elsewhere_clears_the_old_failure():
    story = Story().fails().edit().fails("pytest", "test_total")
    assert story.titles("failure") == ["test_total fails"]


@pytest.mark.parametrize("command", ["pytest -x", "pytest | tail -3"])
def test_a_run_that_may_not_show_every_failure_clears_nothing(command):
    output = failed("test_total").replace("1 failed", f"{1 + ('|' in command)} failed")
    story = Story().fails(command).edit().run(command, output, 1)
    assert [
        item.status for item in story.ledger.findings([], story.now) if item.kind == "failure"
    ] == ["open"]


def test_a_narrow_pass_does_not_clear_a_wide_failure():
    story = Story().fails().edit().passes("pytest tests/test_tax.py")
    assert story.titles("failure") == ["test_discount fails (a narrower run passed)"]
    story.run("pytest | head -1", "===")
    assert story.titles("failure") == ["test_discount fails (rerun's result unknown)"]
    assert story.passes().open("failure") == []


def test_a_failure_that_returns_is_a_regression():
    story = Story().fails()
    (first,) = story.open("failure")
    (again,) = story.edit().passes().edit().fails().open("failure")
    assert (again.key, again.tags, again.attempts) == (first.key, (REGRESSION,), 2)


def test_a_failure_closed_by_hand_reopens_only_when_it_fails_again():
    story = Story().fails()
    story.close(*story.open("failure"))
    assert story.edit().passes("pytest -k other").open("failure") == []
    assert story.fails().titles("failure") == ["test_discount fails"]


@pytest.mark.parametrize(
    ("command", "output", "code", "state"),
    [
        ("rg coupon shop", "", 1, "finished"),
        ("cat shop/coupon.py", "cat: shop/coupon.py: No such file or directory", 1, "finished"),
        ("pytest tests/x.py", "ERROR: file or directory not found: tests/x.py", 4, "finished"),
        ("python -c 'import shop.x'", "ImportError: cannot import name 'x'", 1, "finished"),
        ("git commit -m x", "nothing to commit, working tree clean", 1, "finished"),
        ("gh pr create", "error: a pull request already exists", 1, "finished"),
        ("git stash && pytest; git stash pop", failed(), 0, "finished"),
        ("cd /tmp/other && pytest", failed(), 1, "finished"),
        ("pytest", "", None, "refused"),
        ("pytest", "", None, "interrupted"),
        ("pytest", "", None, "running"),
    ],
)
def test_noise_makes_no_item(command, output, code, state):
    story = Story().run(command, output, code, state=state)
    assert story.items() == []


def test_polling_one_run_is_one_attempt():
    story = Story().run("pytest", failed(), None, state="running", call="slow")
    story.run("pytest", failed(), 1, call="slow")
    assert story.open("failure")[0].attempts == 1


def test_a_filtered_second_look_keeps_the_better_error():
    story = Story().fails().run("pytest | tail -1", "1 failed, 2 passed in 0.03s")
    assert story.titles("failure") == ["test_discount fails"]


def test_a_conflict_ends_with_its_commit():
    story = Story().run("git merge main", "CONFLICT (content): Merge conflict in a.py", 1)
    assert len(story.open("failure")) == 1
    assert story.run("git add -A && git commit --no-edit").open("failure") == []


def test_a_one_off_command_leaves_when_it_works_and_goes_quiet_as_the_work_moves_on():
    def broken():
        return Story().run("python tools/seed.py", "KeyError: 'price'", 1)

    assert len(broken().run("cat tools/seed.py").open("failure")) == 1
    assert broken().run("python tools/seed.py --all").open("failure") == []
    story = broken()
    for _ in range(16):
        story.run("ls")
    assert [item.tags for item in story.open("failure")] == [(QUIET,)]


def test_a_late_log_does_not_reopen_what_has_since_passed():
    story = Story().passes()
    story.tell(CommandRan("old", "pytest", failed(), 1), session="late", time=story.now - 5)
    assert story.open("failure") == []


def test_cockpit_run_is_evidence_but_no_session():
    story = Story().fails()
    story.tell(CommandRan("c", "pytest", PASSED, 0, by_user=True), agent="cockpit", session="")
    assert story.open("failure") == []
    assert [session.id for session in story.ledger.sessions()] == ["s1"]


def test_a_pass_closes_a_stored_failure_that_the_ledger_never_saw():
    story = Story().fails().lose_ledger()
    assert len(story.passes("pytest -k other").open("failure")) == 1
    assert story.passes().open("failure") == []


@pytest.mark.parametrize("check", ["pytest tests/test_cart.py", "./smoke --quick"])
def test_a_persons_failure_closes_on_a_later_pass_of_its_check(check):
    story = Story().passes(check)
    story.add(Item("f-1", "failure", "Cart is wrong", check=check))
    assert story.titles("failure") == ["Cart is wrong"]
    assert story.passes(check).open("failure") == []


def test_only_an_observed_failure_that_nobody_adopted_goes_quiet():
    story = Story().fails("pytest -k a", "test_a").fails("pytest -k b", "test_b")
    _, adopted = story.open("failure")
    story.stored[adopted.key] = adopted._replace(confirmed=adopted.created)
    story.add(Item("f-1", "failure", "Mine"))
    story.now += 30 * DAY
    assert [item.tags for item in story.open("failure")] == [(QUIET,), (), ()]
    assert story.fails("pytest -k a", "test_a").open("failure")[0].tags == ()


def test_a_regression_is_known_by_the_store_once_the_ledger_has_forgotten():
    story = Story().fails()
    story.items()
    assert story.passes().lose_ledger().fails().open("failure")[0].tags == (REGRESSION,)


def test_a_scratch_test_takes_its_failure_with_it_and_a_real_one_does_not():
    def deleted(story):
        return story.fails("pytest tests/test_cart.py").run("rm tests/test_cart.py").open("failure")

    assert deleted(Story().edit("tests/test_cart.py", change="add")) == []
    assert len(deleted(Story())) == 1


def test_a_pass_that_may_lack_the_failures_build_tags_leaves_it_open_and_says_so():
    story = Story().run(
        "go test -tags=slow ./...", "--- FAIL: TestCart (0.00s)\nFAIL\tshop\t0.1s", 1
    )
    story.edit("cart.go").run("go test ./...", "ok  \tshop\t0.1s")
    assert story.titles("failure") == ["TestCart fails (passed with other options)"]


def test_breaking_a_test_on_purpose_and_undoing_it_leaves_nothing_open():
    story = Story().passes().edit(old="> 0", new=">= 0").fails().edit(old=">= 0", new="> 0")
    assert story.open("failure") == story.open("gap") == []


def test_undoing_an_edit_closes_nothing_unless_that_code_had_passed():
    never_passed = Story().edit(old="a", new="b").fails()
    other_change = Story().passes().edit("shop/tax.py").edit(old="a", new="b").fails()
    failed_first = Story().passes().fails().edit(old="a", new="b")
    narrow_pass = Story().passes("pytest -k tax").edit(old="a", new="b").fails()
    for story in (never_passed, other_change, failed_first, narrow_pass):
        assert story.edit(old="b", new="a").titles("failure") == ["test_discount fails"]


@pytest.mark.parametrize(
    ("command", "output", "title"),
    [
        ("bun test | tail -3", " 3 fail\nRan 9 tests across 2 files.", "Tests fail: bun test"),
        (
            "npx tsc | head",
            "src/till.ts(4,2): error TS2304: Cannot find name 'vat'.",
            "Types fail: till.ts: Cannot find name 'vat'.",
        ),
        (
            "npm run verify | tail",
            "/shop/till.js\n  4:2  error  No vat  no-undef\n\n✖ 1 problem (1 error, 0 warnings)",
            "Checks fail: till.js: No vat no-undef",
        ),
    ],
)
def test_a_title_says_where_and_what_and_is_never_a_bare_count(command, output, title):
    assert Story().run(command, output).titles("failure") == [title]


def test_a_closer_look_supplies_the_error_that_a_count_lacked():
    story = Story().run("bun test | tail -2", " 1 fail\nRan 2 tests across 1 file.")
    story.run("bun test | grep -A1 rror", "# Unhandled error between tests\nerror: till is shut")
    assert story.titles("failure") == ["Tests fail: till is shut"]


def test_equal_counts_are_neither_one_cause_nor_a_regression():
    story = Story().run("bun test a.test.ts", " 1 fail", 1).run("bun test b.test.ts", " 1 fail", 1)
    assert len(story.open("failure")) == 2
    story.run("bun test").run("bun test a.test.ts", " 1 fail", 1)
    assert [item.tags for item in story.open("failure")] == [()]


def test_a_linter_that_is_not_installed_leaves_as_the_work_moves_on_but_a_test_runner_stays():
    story = Story()
    for program in ("oxlint", "pytest"):
        story.run(program, f"bash: {program}: command not found", 127)
    for _ in range(16):
        story.run("ls")
    assert story.titles("failure") == ["pytest: command not found"]


def test_an_exit_code_does_not_replace_the_error():
    story = Story().run("bun run tsc", "a.ts(1,1): error TS2304: No vat.", 2).edit("b.ts")
    story.run("bun run tsc 2>&1 | grep -v a.ts", 'error: "tsc" exited with code 2')
    assert story.titles("failure") == ["Types fail: a.ts: No vat."]


def test_a_command_that_keeps_failing_in_other_words_has_one_row():
    story = Story().run("git push", "fatal: agent refused", 1).run("git push", "fatal: hung up", 1)
    assert [(item.title, item.attempts) for item in story.open("failure")] == [
        ("git push: hung up", 2)
    ]


def test_the_usual_tests_do_not_clear_a_failure_of_all_of_them():
    story = Story().fails("make test-all").passes("make test").passes("pytest")
    assert story.open("failure")
    assert not story.passes("make test-all").open("failure")


def test_a_go_test_and_its_subtest_are_one_failure():
    output = "--- FAIL: TestTax (0.00s)\n    --- FAIL: TestTax/eu (0.00s)\nFAIL\tshop\t0.1s"
    assert Story().run("go test ./...", output, 1).titles("failure") == ["TestTax/eu fails"]


def test_the_last_three_lines_of_buns_summary_show_a_pass_unless_they_hold_an_error():
    ending = " 78 expect() calls\nRan 17 tests across 5 files. [1.83s]"
    story = Story().run("bun test", "(fail) adds tax\n 3 pass\n 1 fail", 1)
    assert story.run("bun test | tail -4", f" 0 fail\n 1 error\n{ending}").open("failure")
    assert not story.run("bun test | tail -3", f" 0 fail\n{ending}").open("failure")


def test_a_run_from_within_the_tests_folder_covers_the_package():
    story = Story().edit().fails().passes("cd tests && pytest test_tax.py")
    assert story.open("failure") and story.open("gap")
    story.passes("cd tests && pytest")
    assert story.open("failure") + story.open("gap") == []


@pytest.mark.parametrize(
    "output",
    [
        "tests/test_cart.py::test_discount SKIPPED (no db)\n== 2 passed, 1 skipped in 0.02s ==",
        "2 passed, 1 deselected in 0.02s",
    ],
)
def test_a_pass_that_leaves_the_test_out_closes_nothing(output):
    story = Story().fails().edit().run("pytest", output).run("pytest", output)
    assert story.titles("failure") == ["test_discount fails (skipped since)"]
    assert story.passes().open("failure") == []


def test_a_test_that_was_always_skipped_keeps_nothing_open():
    story = Story().run("pytest", failed().replace("2 passed", "2 passed, 1 skipped"), 1)
    assert story.run("pytest", "3 passed, 1 skipped in 0.02s").open("failure") == []


def test_namesakes_in_two_packages_are_two_failures():
    story = Story().fails("cd api && pytest").fails("cd web && pytest")
    assert len(story.open("failure")) == 2
    assert [item.area for item in story.passes("cd web && pytest").open("failure")] == ["api/tests"]


def test_an_item_names_the_tests_that_still_fail():
    names = [f"test_{letter * 20}" for letter in "abcdef"]
    story = Story().fails("pytest", *names).edit().fails(f"pytest -k {names[0]}", names[0])
    assert all(name in story.open("failure")[0].body for name in names)
    (item,) = story.edit().fails("pytest", names[1], error="KeyError: 'vat'").open("failure")
    assert (item.title, item.error) == (f"{names[1]} fails", "KeyError: 'vat'")


def test_a_fix_shown_by_running_the_failing_tests_alone_closes_them():
    story = Story().fails("pytest", "test_a", "test_b").edit()
    assert story.passes("pytest tests/test_cart.py::test_a").titles("failure")[0][:6] == "test_b"
    assert story.passes("pytest tests/test_cart.py").open("failure") == []


def test_a_pass_on_another_branch_closes_a_failure_only_if_that_branch_came_from_it():
    for move, left in (("git switch old", 1), ("git switch -c old", 0)):
        story = Story().fails().run(move)
        story.branch = "old"
        assert len(story.passes().open("failure")) == left


def test_what_a_hook_refused_outlives_a_bypass():
    refusal = 'mypy....Failed\n- hook id: mypy\na.py:1: error: Name "tax" is not defined'
    story = Story().run("git commit -m a", refusal, 1).run("git commit --no-verify -m a").passes()
    assert len(story.run("git commit -m docs").open("failure")) == 1
    assert story.edit().run("mypy .", "Success: no issues found in 2 files").open("failure") == []


def test_running_the_formatter_settles_its_check():
    story = Story().run("cargo fmt --check", "Diff in /work/shop/a.rs:1:", 1)
    assert len(story.open("failure")) == 1
    assert story.run("cargo fmt").open("failure") == []


def test_a_build_that_passes_with_a_step_switched_off_is_not_fixed():
    story = Story().run("dotnet build", "Art.targets(4,2): error MSB3073: no importer", 1)
    assert story.run("dotnet build -p:RunArt=false").open("failure")
    assert story.run("dotnet build").open("failure") == []


def test_a_script_that_declines_leaves_as_the_work_moves_on():
    story = Story().run("./tools/plan.sh", "ERROR: Not on a feature branch.", 1)
    assert story.open("failure")
    for _ in range(6):
        story.run("ls")
    assert story.open("failure") == []


def test_a_list_of_issues_is_no_linter():
    assert Story().run("tracker list", "Total: 1 issues (1 open, 0 in progress)").items() == []


def test_the_reason_under_a_heading_is_the_error():
    output = "Testing failed:\n\tCall can throw but is not marked\n\n** TEST FAILED **"
    (item,) = Story().run("xcodebuild test | tail", output).open("failure")
    assert item.error == "Call can throw but is not marked"
