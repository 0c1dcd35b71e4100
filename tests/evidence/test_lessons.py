import pytest

from cockpit.base.clock import DAY
from tests.evidence.story import PASSED, Story

NO_PYTEST = "bash: line 1: pytest: command not found"
NO_FILE = "cat: shop/carts.py: No such file or directory"
JS_PASSED = "Tests:       3 passed, 3 total"
GO_PASSED = "ok  \tshop/cart\t0.01s"


@pytest.mark.parametrize(
    ("broken", "error", "worked", "output"),
    [
        ("pytest", NO_PYTEST, "source .venv/bin/activate && pytest", PASSED),
        ("pytest", NO_PYTEST, "python -m pytest", PASSED),
        ("pytest", "E   ModuleNotFoundError: No module named 'yaml'", "uv run pytest", PASSED),
        ("npm test", "sh: npm: command not found", "bun run test", JS_PASSED),
        ("go test ./...", "open /c: permission denied", "GOCACHE=/t go test ./...", GO_PASSED),
    ],
)  # fmt: skip
def test_a_changed_command_is_kept_as_the_workaround(broken, error, worked, output):
    story = Story().run(broken, error, 1).run("ls").run(worked, output)
    assert story.lessons() == [f"Use `{worked}`"]
    assert story.open("failure") == []


def test_reaching_a_failing_test_is_past_the_environment():
    story = Story().run("pytest", NO_PYTEST, 127).fails("uv run pytest")
    assert story.lessons() == ["Use `uv run pytest`"]
    assert story.titles("failure") == ["test_discount fails"]


def test_a_second_try_that_cannot_start_either_is_no_workaround():
    story = Story().run("pytest", NO_PYTEST, 127)
    story.run("python -m pytest", "/usr/bin/python: No module named pytest", 1)
    assert story.lessons() == []


def test_a_step_that_had_to_come_first_is_the_workaround():
    story = Story().run("npm test", "Error: Cannot find module '@shop/core'", 1)
    story.run("npm run build -w core").run("npm test", JS_PASSED)
    assert story.lessons() == ["First run `npm run build -w core`"]


def test_a_variable_that_turns_red_to_green_is_a_lesson_unless_code_changed():
    assert Story().fails().passes("TZ=UTC pytest").lessons() == ["Use `TZ=UTC pytest`"]
    assert Story().fails().edit().passes("TZ=UTC pytest").lessons() == []
    assert Story().fails().run("python - <<E\nfix()\nE").passes("TZ=UTC pytest").lessons() == []


def test_working_the_next_time_teaches_nothing():
    assert Story().run("pytest", NO_PYTEST, 127).passes("pytest -q tests").items() == []


def test_a_wrong_path_is_a_lesson_only_once_another_session_tries_it():
    story = Story().run("cat shop/carts.py", NO_FILE, 1).run("cat shop/cart.py")
    assert story.run("cat shop/carts.py", NO_FILE, 1).items() == []
    story.session = "s2"
    (lesson,) = story.run("cat shop/carts.py", NO_FILE, 1).items()
    assert (lesson.title, lesson.workaround) == ("There is no shop/carts.py", "Use `shop/cart.py`")


def test_a_wrong_flag_across_sessions_names_the_right_command():
    story = Story()
    for story.session in ("s1", "s2"):
        story.run("pytest --fast", "pytest: error: unrecognized arguments: --fast", 4)
        story.passes("pytest --ff")
    assert story.lessons() == ["Use `pytest --ff`"]


def test_only_lessons_and_slips_come_over_from_an_older_session():
    old = Story(session="old").ask("Fix the cart").run("pytest", NO_PYTEST, 127)
    old.edit().fails("uv run pytest").run("cat shop/carts.py", NO_FILE, 1).run("cat shop/cart.py")
    new = Story(now=old.now + DAY).run("cat shop/carts.py", NO_FILE, 1)
    for _ in range(2):
        new.ledger.learn_from(old.ledger)
    assert new.lessons() == ["Use `uv run pytest`", "Use `shop/cart.py`"]
    assert not any(item.live for item in new.items())


def test_another_task_passing_is_no_workaround():
    story = Story().run("make test-unit", "open /c: permission denied", 2).passes("make test-all")
    assert story.lessons() == []


def test_an_install_that_lets_a_check_reach_the_code_is_kept_though_the_check_still_fails():
    story = Story().run("npm run typecheck", "shim: nothing to launch here", 1).run("npm ci")
    story.run("npm run typecheck", "till.ts(4,2): error TS2304: Cannot find name 'vat'.", 2)
    assert story.lessons() == ["First run `npm ci`"]
    assert story.titles("failure") == ["Types fail: till.ts: Cannot find name 'vat'."]


def test_the_task_that_supplies_a_missing_variable_is_the_workaround():
    story = Story().run("npm test", "Error: TILL_DB_URL is not set", 1)
    assert story.run("npx jest till.test.js").lessons() == []
    assert story.run("npm run verify").lessons() == ["Use `npm run verify`"]


def test_a_wrapper_that_fails_by_itself_is_not_the_tests_failing():
    story = Story().run("vault run -- pytest", "Vault error: nobody is signed in", 1).fails()
    assert story.lessons() == ["Use `pytest`"]


def test_testing_one_package_is_no_way_past_what_stopped_them_all():
    story = Story().run("pnpm test", "connect ECONNREFUSED", 1).run("pnpm --filter core test")
    assert story.lessons() == []
    assert len(story.open("failure")) == 1


def test_a_way_past_a_locked_cache_is_kept_though_the_code_then_fails_to_compile():
    locked = "cart_test.go:6:2: open /c/e4-a: operation not permitted\nFAIL\tshop [setup failed]"
    broken = "cart_test.go:9:12: undefined: json\nFAIL\tshop [build failed]"
    story = Story().run("go test ./...", locked, 1).run("GOCACHE=/t go test ./...", broken, 1)
    assert story.lessons() == ["Use `GOCACHE=/t go test ./...`"]
    assert story.titles("failure") == ["Tests fail: cart_test.go:9:12: undefined: json"]


def test_a_long_workaround_keeps_the_program_at_its_end():
    worked = f"GOCACHE=/t/{'cache' * 12} /opt/{'tools/' * 10}golangci-lint run"
    story = Story().run("golangci-lint run", "sh: golangci-lint: command not found", 127)
    assert story.run(worked, "0 issues.").lessons() == [f"Use `{worked}`"]


@pytest.mark.parametrize(
    ("broken", "error", "steps", "lesson"),
    [
        (
            "npm install",
            "npm error code EUNSUPPORTEDPROTOCOL",
            ["pnpm install"],
            "Use `pnpm install`",
        ),
        ("python a.py", "bash: python: command not found", ["python3 a.py"], "Use `python3`"),
        (
            "pip install rich",
            "error: externally-managed-environment",
            ["uv add rich"],
            "Use `uv add`",
        ),
        (
            "dot a.gv",
            "sh: dot: command not found",
            ["apk add graphviz", "dot a.gv"],
            "First run `apk add graphviz`",
        ),
        (
            "./serve.sh",
            "Error: too many open files",
            ["ulimit -n 4096", "./serve.sh"],
            "First run `ulimit -n 4096`",
        ),
        (
            "pnpm install",
            "Error: aborted with no TTY",
            ["CI=true pnpm install"],
            "Use `CI=true pnpm install`",
        ),
        (
            "pytest a/test_a.py",
            NO_PYTEST,
            ["TZ=UTC uv run pytest a/test_a.py -k tax"],
            "Use `TZ=UTC uv run pytest`",
        ),
    ],
)
def test_a_lesson_is_general_and_keeps_what_made_it_work(broken, error, steps, lesson):
    story = Story().run(broken, error, 1)
    for step in steps:
        story.run(step)
    assert (story.lessons(), story.open("failure")) == ([lesson], [])


def test_one_workaround_is_one_lesson():
    story = Story().run("pytest", NO_PYTEST, 127).passes("uv run pytest")
    story.run("pytest a", "E   ModuleNotFoundError: No module named 'yaml'", 1)
    assert story.passes("uv run pytest a").lessons() == ["Use `uv run pytest`"]


@pytest.mark.parametrize(
    ("wrong", "error", "right"),
    [
        ("./shop.rb db:load", 'Could not find command "db:load".', "./shop.rb db_load"),
        ("gti status", "bash: gti: command not found", "git status"),
    ],
)
def test_a_typing_error_that_is_put_right_leaves_nothing(wrong, error, right):
    assert Story().run(wrong, error, 1).run(right).items() == []
