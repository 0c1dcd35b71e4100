import pytest

from cockpit.base.clock import DAY
from cockpit.model.events import FileEdited
from cockpit.model.items import Item
from tests.evidence.story import PASSED, Story

JS_PASSED = "Tests:       3 passed, 3 total"


def test_thirty_edited_files_make_one_row_with_the_check_last_used():
    story = Story().passes("uv run pytest -q")
    for number in range(30):
        story.edit(f"shop/part{number}.py")
    (gap,) = story.open("gap")
    assert (gap.title, gap.area) == ("30 files changed, no test run since", "shop")
    assert (len(gap.files), gap.check) == (30, "uv run pytest -q")


@pytest.mark.parametrize("path", ["README.md", "docs/conf.py", ".claude/settings.json", "../x.py"])
def test_docs_settings_and_other_folders_need_no_test(path):
    assert Story().edit(path).open("gap") == []


@pytest.mark.parametrize(
    ("command", "output", "ending"),
    [
        ("ruff check .", "All checks passed!", "no test run since"),
        ("python -m py_compile shop/cart.py", "", "no test run since"),
        ("git stash && pytest && git stash pop", PASSED, "no test run since"),
        ("pytest tests/test_tax.py", PASSED, "only a narrow run"),
        ("pytest -k discount", PASSED, "only a narrow run"),
        ("pytest | head -1", "=== test session starts ===", "test result unknown"),
        ("cd web && npx jest", JS_PASSED, "only other code tested"),
    ],
)
def test_what_does_not_cover_a_change_says_why(command, output, ending):
    assert Story().edit().run(command, output).titles("gap") == [f"cart.py changed, {ending}"]


def test_a_narrow_run_covers_only_what_it_was_aimed_at():
    story = Story().edit().edit("tests/test_cart.py").edit("shop/tax.py")
    assert story.passes("pytest tests/test_cart.py").open("gap")[0].files == ("shop/tax.py",)


def test_a_pass_in_another_session_closes_the_gap_and_an_edit_reopens_it():
    story = Story().edit(subagent="a1")
    (gap,) = story.open("gap")
    story.session = "s2"
    assert story.passes().open("gap") == []
    (again,) = story.edit("shop/tax.py").open("gap")
    assert (again.key, again.files) == (gap.key, ("shop/tax.py",))


def test_a_background_run_does_not_cover_an_edit_made_while_it_ran():
    story = Story().edit().run("pytest", code=None, state="running", call="slow")
    story.edit("shop/tax.py").run("pytest", PASSED, call="slow")
    assert story.open("gap")[0].files == ("shop/tax.py",)


def test_an_edit_sent_together_with_its_test_is_covered():
    story = Story().edit()
    assert story.run("pytest", PASSED, started=story.now - 1).open("gap") == []


def test_order_within_a_line_matters():
    sed = "sed -i s/1/2/ shop/tax.py"
    assert Story().passes(f"{sed} && pytest").open("gap") == []
    assert Story().passes(f"pytest && {sed}").open("gap")[0].files == ("shop/tax.py",)


def test_an_edit_from_a_late_log_is_covered_by_a_pass_already_seen():
    story = Story().passes()
    story.tell(FileEdited(f"{story.root}/shop/cart.py"), session="late", time=story.now - 5)
    assert story.open("gap") == []


def test_what_was_taken_back_leaves_no_gap():
    assert Story().edit(old="a", new="b").edit(old="b", new="a").open("gap") == []
    assert Story().edit().run("git checkout -- shop").open("gap") == []
    assert Story().edit("try.py", change="add").passes().run("rm try.py").open("gap") == []
    assert len(Story().edit().run("git commit -am x").run("git restore .").open("gap")) == 1


def test_a_hidden_result_is_a_gap_until_a_run_shows_one():
    def hidden():
        story = Story().run("pytest | head -1", "=== test session starts ===")
        assert story.titles("gap") == ["Result unknown: pytest"]
        return story

    assert hidden().passes().open("gap") == []
    assert hidden().fails().open("gap") == []
    assert Story().passes().run("pytest | head -1", "===").open("gap") == []


def test_closed_by_hand_means_checked_elsewhere_until_a_file_changes_again():
    story = Story().edit().edit("shop/tax.py")
    story.close(*story.open("gap"))
    assert story.run("ls").open("gap") == []
    (gap,) = story.edit("shop/tax.py").open("gap")
    assert gap.files == ("shop/tax.py",)

    story.lose_ledger()
    for event in story.told:
        story.ledger.feed(event)
    assert story.open("gap")[0].files == ("shop/tax.py",)


def test_undoing_a_close_brings_the_files_back():
    story = Story().edit()
    (gap,) = story.open("gap")
    story.close(gap)
    story.items()
    story.stored[gap.key] = gap
    assert story.edit("shop/tax.py").open("gap")[0].files == ("shop/cart.py", "shop/tax.py")


def test_a_gap_outlives_its_ledger():
    story = Story().edit().lose_ledger().edit("shop/tax.py")
    assert story.open("gap")[0].files == ("shop/cart.py", "shop/tax.py")
    assert story.passes().open("gap") == []


def test_an_old_gap_goes_quiet_and_stays_open():
    story = Story().edit()
    assert story.open("gap")[0].tags == ()
    story.now += 15 * DAY
    assert story.open("gap")[0].tags == ("quiet",)


@pytest.mark.parametrize("path", ["docs/app/page.tsx", ".github/scripts/release.py"])
def test_source_under_docs_or_a_dot_folder_needs_a_test(path):
    assert Story().edit(path).open("gap")[0].files == (path,)


def test_a_drive_letters_case_hides_no_edit():
    story = Story("c:\\dev\\shop")
    story.tell(FileEdited("C:\\dev\\shop\\Cart.py")).tell(FileEdited("d:\\dev\\shop\\tax.py"))
    assert story.open("gap")[0].files == ("Cart.py",)


def test_leaving_a_folder_of_tests_out_covers_all_but_that_folder():
    story = Story().edit().edit("tests/slow/test_db.py").passes("pytest --ignore=tests/slow")
    assert story.open("gap")[0].files == ("tests/slow/test_db.py",)


@pytest.mark.parametrize("check", ["pytest tests/test_cart.py", "./smoke --quick"])
def test_work_closed_without_its_check_is_a_gap_until_the_check_passes(check):
    story = Story()
    story.close(story.add(Item("w-1", "work", "Fix the cart", check=check)))
    (gap,) = story.open("gap")
    assert (gap.title, gap.check) == ("Closed unchecked: Fix the cart", check)
    assert story.passes(check).open("gap") == []


def test_work_closed_after_its_check_passed_or_reopened_is_no_gap():
    story = Story()
    work = story.add(Item("w-1", "work", "Fix the cart", check="pytest"))
    story.close(work)
    assert story.open("gap")
    story.stored[work.id] = work
    assert story.open("gap") == []
    story.passes().close(work)
    assert story.open("gap") == []


def test_another_agents_edit_during_a_run_is_not_covered():
    story = Story().edit(subagent="a1")
    assert story.run("pytest", PASSED, started=story.now - 1).open("gap")


def test_runs_between_a_stash_and_its_pop_say_nothing_about_the_changes():
    story = Story().edit().run("git stash -u").passes().fails().run("git stash pop")
    assert story.titles("gap") == ["cart.py changed, no test run since"]
    assert story.open("failure") == []
    assert story.passes().open("gap") == []


def test_a_pop_that_a_failure_skipped_leaves_the_changes_stashed():
    story = Story().edit().fails("git stash && pytest && git stash pop").passes()
    assert story.titles("gap") == ["cart.py changed, no test run since"]


def test_an_empty_or_abandoned_stash_hides_no_failure():
    empty = Story().run("git stash", "No local changes to save")
    edited = Story().run("git stash").edit()
    asked = Story().run("git stash").ask("Try the tests again")
    for story in (empty, edited, asked):
        assert story.fails().titles("failure") == ["test_discount fails"]


def test_the_suggested_check_is_launched_as_the_session_does_and_runs_nothing_twice():
    assert Story().run("uv run mypy .").edit().open("gap")[0].check == "uv run pytest"
    story = Story().run("pnpm --filter web test").edit("web/a.ts").edit("api/b.ts")
    assert story.open("gap")[0].check == "pnpm test"


def test_the_suggested_check_enters_the_package_that_its_language_was_built_in():
    story = Story().run("cd native && cargo check").edit("native/src/till.rs")
    assert story.open("gap")[0].check == "cd native && cargo test"


def test_a_test_project_covers_the_projects_that_it_is_named_after():
    story = Story()
    for path in ("Shop/Cart.cs", "Shop.Web/Page.cs", "Shop.Web.Tests/PageTests.cs", "Till/Till.cs"):
        story.edit(path)
    story.run("dotnet test Shop.Tests", "Passed!  - Failed: 0, Passed: 3, Skipped: 0, Total: 3")
    assert story.open("gap")[0].files == ("Shop.Web.Tests/PageTests.cs", "Till/Till.cs")


def test_a_check_task_that_only_reads_files_is_no_test_run():
    story = Story().edit("src/cart.ts").run("npm run check", "Checked 611 files in 665ms.")
    assert story.open("gap")
    assert story.run("npm run check", "Checked 611 files.\nTests: 3 passed").open("gap") == []
