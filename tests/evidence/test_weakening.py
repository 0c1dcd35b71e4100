import pytest

from tests.evidence.story import Story

FILE = "tests/test_cart.py"
HEAD = "def test_total():\n"
TEST = HEAD + "    assert total() == 3\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "loss"),
    [
        (FILE, TEST, "", "1 test deleted"),
        (FILE, TEST, HEAD + "    total()\n", "1 assertion removed"),
        (FILE, HEAD, "@pytest.mark.skip\n" + HEAD, "1 test skipped"),
        ("cart.test.ts", "it('adds', () => {", "it.skip('adds', () => {", "1 test skipped"),
        ("cart_test.go", "\tcart := New()", '\tt.Skip("flaky")\n\tcart := New()', "1 test skipped"),
    ],
)
def test_a_weakened_test_stays_a_gap_through_a_pass_until_it_is_put_back(path, old, new, loss):
    story = Story().edit(path, old, new).passes("make test")
    assert story.titles("gap") == [f"{loss}: {path.rpartition('/')[2]}"]
    assert story.edit(path, new, old).passes("make test").open("gap") == []


def test_a_deleted_test_file_is_a_gap():
    assert Story().run(f"rm {FILE}").passes().titles("gap") == ["Test file deleted: test_cart.py"]


@pytest.mark.parametrize(
    "story",
    [
        lambda s: s.edit(FILE, TEST, "").edit("tests/test_total.py", "", TEST),
        lambda s: s.edit(FILE, TEST, TEST.replace("total", "sum")),
        lambda s: s.edit(
            FILE, TEST, HEAD + "    a = 1\n    b = 2\n    c = 3\n    check(a, b, c)\n"
        ),
        lambda s: s.edit(FILE, "", "@pytest.mark.skip\n" + TEST),
        lambda s: s.edit("tests/test_try.py", "", TEST, "add").run("rm tests/test_try.py"),
        lambda s: s.run(f"git rm shop/cart.py {FILE}"),
        lambda s: s.run(f"git mv {FILE} tests/test_basket.py"),
        lambda s: s.edit("shop/cart.py", "assert amount\n", ""),
    ],
)
def test_moving_rewriting_or_retiring_a_test_weakens_nothing(story):
    assert story(Story()).passes().open("gap") == []


def test_skipping_the_hooks_is_a_gap_until_a_whole_check_passes():
    story = Story().run("git commit --no-verify -m x").passes("pytest -k tax")
    assert story.titles("gap") == ["Committed without hooks (--no-verify)"]
    assert story.passes().open("gap") == []


def test_skipping_a_whole_module_is_a_weakening():
    story = Story().edit("tests/test_cart.py", "\n", "pytestmark = pytest.mark.skip\n").passes()
    assert story.titles("gap") == ["1 test skipped: test_cart.py"]


def test_an_expected_value_counts_only_in_a_failing_test_whose_code_is_unchanged():
    def titles(story):
        return story.edit(FILE, TEST, TEST.replace("3", "4")).passes().titles("gap")

    assert titles(Story().fails("pytest", "test_total")) == [
        "1 expected value changed, but not the code: test_cart.py"
    ]
    assert titles(Story()) == []
    assert titles(Story().fails("pytest", "test_other")) == []
    assert titles(Story().edit().fails("pytest", "test_total")) == []


@pytest.mark.parametrize(
    ("reply", "raised"), [("Done.", True), ("Done, but refund() is a stub.", False), ("Hm.", False)]
)
def test_a_stub_counts_once_the_work_is_called_done(reply, raised):
    story = Story().edit(old="\n", new="def refund():\n    raise NotImplementedError\n").passes()
    assert story.say(reply).titles("gap") == ["1 stub left in finished work: cart.py"] * raised


def test_a_hook_left_out_by_name_needs_that_tool_to_pass():
    story = Story().run("SKIP=mypy git commit -m x").passes()
    assert story.titles("gap") == ["Committed without hooks (SKIP=mypy)"]
    assert story.run("mypy .", "Success: no issues found in 3 source files").open("gap") == []
