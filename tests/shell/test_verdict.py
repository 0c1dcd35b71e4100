import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cockpit.base.settings import CheckSettings
from cockpit.shell.coverage import covers, reaches

GREEN = "3 passed in 0.1s"
RED = "FAILED t.py::adds - assert 3 == 4\n1 failed, 2 passed in 0.1s"
GO_OK = "ok  \tshop/cart\t0.1s"
GO_RED = "--- FAIL: TestAdds (0.00s)\nFAIL\nFAIL\tshop/tax\t0.1s\nFAIL"
GO_BROKEN = "# shop/tax\ntax/a.go:3:2: undefined: rate"
LINT_RED = "a.py:1:1: F821 Undefined name `x`\nFound 1 error."


@pytest.mark.parametrize(
    ("line", "output", "status", "outcomes"),
    [
        ("pytest", "error: item 3 failed\n" + GREEN, 0, "passed"),
        ("pytest", "FAIL Required test coverage of 99% not reached\n" + GREEN, 0, "failed"),
        ("pytest", "", 1, "failed"),
        ("pytest", "2 skipped in 0.1s", 0, "unknown"),
        ("pytest", GREEN, None, "passed"),
        ("pytest", "", None, "unknown"),
        ("timeout 9 pytest", "..", 124, "unknown"),
        ("pytest | tail -1", "no tests ran in 0.1s", 0, "unknown"),
        ("pytest | head -2", "..\nmore", 0, "unknown"),
        ("pytest | grep passed", GREEN, 0, "passed"),
        ("pytest | grep FAILED", "", 1, "unknown"),
        ("pytest || true", RED, 0, "failed"),
        ("pytest > log; echo exit=$?", "exit=1", 0, "failed"),
        ("pytest > log; echo exit=$?", "exit=0", 0, "passed"),
        ("pytest | wc -l; echo $?", "0", 0, "unknown"),
        ("pytest > log && echo OK || echo NO", "OK", 0, "passed"),
        ("pytest | wc -l && echo OK", "4\nOK", 0, "unknown"),
        ("set -o pipefail; pytest | tail -1", "?", 1, "failed"),
        ("go test ./... | tail -1", GO_OK, 0, "passed"),
        ("go test ./... | head -1", GO_OK, 0, "unknown"),
        ("go test ./... | head -50", GO_OK, 0, "passed"),
        ("go test ./... | grep ok", GO_OK, 0, "unknown"),
        ("go test ./... | grep -E '^(ok|FAIL)'", GO_OK, 0, "passed"),
        ("go test ./... | grep -E 'ok|--- (PASS|FAIL)'", GO_OK, 0, "unknown"),
        ("go test -run Nope ./...", GO_OK + " [no tests to run]", 0, "unknown"),
        ("tsc | head", "", 0, "passed"),
        ("tsc | grep cart", "", 1, "unknown"),
        ("tsc | head", "out of memory", 0, "unknown"),
        ("timeout 9 tsc | head", "", 0, "unknown"),
        ("go build ./... 2>/dev/null | head", "", 0, "unknown"),
        ("npm run typecheck | tail", "> shop@1.0.0 typecheck\n> tsc --noEmit", 0, "passed"),
        ("make test | tail", "all good, no errors", 0, "unknown"),
        ("make test | tail -1", "make: *** [Makefile:2: test] Error 1", 0, "failed"),
        ("make test | head -1", GREEN, 0, "unknown"),
        ("ruff check && pytest", LINT_RED, 1, "failed unknown"),
        ("ruff check && pytest", "All checks passed!\n" + RED, 1, "passed failed"),
        ("ruff check -q && tsc && pytest", RED, 1, "passed passed failed"),
        ("ruff check; pytest", f"{LINT_RED}\n{GREEN}", 0, "failed passed"),
        (
            "make lint && make test",
            RED + "\nmake: *** [Makefile:2: test] Error 1",
            2,
            "passed failed",
        ),
        (
            "make lint && make test",
            "bad\nmake: *** [Makefile:4: lint] Error 1",
            2,
            "failed unknown",
        ),
        ("make lint && make test", "bad\nmake: *** [Makefile:2: test] Error 1", 2, "passed failed"),
        ("go build ./... && go test ./...", GO_BROKEN, 1, "failed unknown"),
        ("go build ./... && go test ./...", GO_RED, 1, "passed failed"),
        ("go test ./cart; go test ./tax", f"{GO_OK}\n{GO_RED}", 1, "unknown failed"),
        ("pytest a | tail; pytest b | tail", GREEN, 0, "unknown unknown"),
        ("go build && ./shop", "Error: no cart", 1, "unknown"),
        ("pytest && git push", GREEN + "\nfatal: no upstream", 128, "passed"),
        ("cd nowhere && pytest", "bash: cd: nowhere: No such file or directory", 1, "unknown"),
    ],
)
def test_each_check_gets_its_own_outcome(judged, line, output, status, outcomes):
    assert [each.outcome for each in judged(line, output, status).checks] == outcomes.split()


@pytest.mark.parametrize(
    ("state", "output", "outcome"),
    [("refused", RED, "unknown"), ("interrupted", RED, "unknown"),
     ("running", GREEN, "unknown"), ("running", RED, "failed")],
)  # fmt: skip
def test_an_unfinished_run_is_unknown_until_it_shows_a_failure(judged, state, output, outcome):
    assert judged("pytest", output, None, state=state).outcome == outcome


def test_any_other_command_goes_by_its_exit_status_or_the_clients_word(judged):
    assert judged("cat log", RED).outcome == "passed"
    assert judged("./serve", "", 3).outcome == "failed"
    assert judged("./serve", "", None, errored=True).outcome == "failed"
    assert judged("./serve", "", None, errored=False).outcome == "passed"
    assert judged("./serve", "", None).outcome == "unknown"


def test_a_teams_own_check_is_read_with_caution(judged):
    own = CheckSettings(test=("gate",))
    assert judged("gate", "error: retrying", settings=own).checks[0].outcome == "passed"
    assert judged("gate | tail", "all passed", settings=own).outcome == "unknown"
    assert judged("gate | tail", RED, settings=own).checks[0].failing == ("t.py::adds",)
    assert judged("gate", "start\nerror: no rate\nend", 1, settings=own).error == "error: no rate"


@pytest.mark.parametrize(
    ("line", "output", "status", "trouble"),
    [
        ("pytest", "cat: a: No such file or directory\nconnection refused\n" + RED, 1, "check"),
        ("make test", "cp: rates.csv: No such file or directory", 2, "check"),
        (
            "pytest",
            "E   ModuleNotFoundError: No module named 'shop.tax'\n1 error in 1s",
            2,
            "check",
        ),
        (
            "pytest",
            "E   ModuleNotFoundError: No module named 'yaml'\n1 error in 1s",
            2,
            "environment",
        ),
        ("pytest 2>&1 | tail", "zsh: command not found: pytest", 0, "environment"),
        ("jest", "Error: Cannot find module '/a/core/dist/index.js'", 1, "environment"),
        ("go test ./...", "open /cache/go: operation not permitted", 1, "environment"),
        (
            "go test",
            'compile: version "go1" does not match go tool version "go2"',
            1,
            "environment",
        ),
        ("mise run lint | tail", "mise ERROR Config files in a are not trusted.", 0, "environment"),
        ("wrap bun test", "error: unrecognized subcommand 'bun'", 2, "environment"),
        ("psql", "psql: error: Connection refused", 2, "environment"),
        ("grep -r rate .", "", 1, "probe"),
        ("cd a && ls b && echo yes", "ls: b: No such file or directory", 2, "probe"),
        ("git diff --quiet", "", 1, "probe"),
        ("which go", "go not found", 1, "probe"),
        ("pytest && grep rate a.py", GREEN, 1, "probe"),
        ("cd b && make", "sh: 1: cd: can't cd to b", 2, "slip"),
        ("pytest b.py", "ERROR: file or directory not found: b.py\nno tests ran in 0s", 4, "slip"),
        ("ruff check b.py", "b.py:1:1: E902 No such file or directory\nFound 1 error.", 1, "slip"),
        ("go test ./...", "no packages to test", 1, "slip"),
        ("go test ./... | grep FAIL", "FAIL\t./... [setup failed]", 0, "slip"),
        ("pytest --fast", "pytest: error: unrecognized arguments: --fast", 4, "slip"),
        ("pytest -k nope", "3 deselected in 0.1s", 5, "slip"),
        ("npm run lint", 'npm error Missing script: "lint"', 1, "slip"),
        ("ls *.md", "zsh: no matches found: *.md", 1, "slip"),
        ("echo 'a", "bash: -c: line 1: unexpected EOF while looking for matching", 2, "slip"),
        ("uv run python -c 'import x'", "ModuleNotFoundError: No module named 'x'", 1, "slip"),
        ("python3 - <<END\n1/0\nEND", "ZeroDivisionError: division by zero", 1, "slip"),
        ("git commit -m a && git status", "nothing to commit, working tree clean", 1, "slip"),
        ("git add . && git commit -m a", f"error: noise\n{LINT_RED}", 1, "other"),
        ("git merge main", "CONFLICT (content): Merge conflict in a.py", 1, "other"),
        ("git push", "fatal: Could not resolve host: example.com", 128, "other"),
    ],
)
def test_a_failure_is_sorted(judged, line, output, status, trouble):
    verdict = judged(line, output, status)
    assert (verdict.outcome, verdict.trouble) == ("failed", trouble)


def test_a_failure_names_its_cause(judged):
    assert judged("ls; pytest", "bash: pytest: command not found", 127).missing_program == "pytest"
    assert judged("cat a/b.py", "cat: a/b.py: No such file or directory", 1).wrong_path == "a/b.py"
    hooked = judged("git add . && git commit -m a", f"error: noise\n{LINT_RED}", 1)
    assert (hooked.culprit, hooked.error) == ("git commit -m a", LINT_RED.split("\n")[0])


def test_nothing_in_a_verdict_holds_a_secret_or_an_escape(judged):
    secret = "ghp_" + "a1" * 18
    output = f"\x1b[31mFAILED\x1b[0m t.py::a[{secret}] - {secret}\n1 failed in 1s"
    verdict = judged(f"KEY={secret} pytest -k {secret} > {secret}", output, 1)
    assert verdict.checks[0].failing == ("t.py::a[[redacted]]",)
    assert secret not in repr(verdict)


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("sed -i '' -e s/a/b/ a.py b.py", {"writes": ("a.py", "b.py")}),
        ("sed -i.bak s/a/b/ a.py", {"writes": ("a.py",)}),
        ("perl -pi -e s/a/b/ a.py", {"writes": ("a.py",)}),
        ("cd api && cat >> a.py <<END\nrm b.py\nEND", {"writes": ("api/a.py",)}),
        ("echo a | tee a.py /tmp/a > /dev/null 2>&1", {"writes": ("a.py",)}),
        ("rm -rf old *.pyc $X; cp a.py lib/", {"writes": ("old", "lib/a.py"), "deleted": ("old",)}),
        ("git mv a.py b.py", {"writes": ("a.py", "b.py"), "deleted": ("a.py",)}),
        ("git checkout HEAD -- a.py; git -C api restore b.py", {"restored": ("a.py", "api/b.py")}),
        ("git reset --hard", {"restored": ("",)}),
        ("git commit -am '--no-verify'", {"commits": True}),
        ("git commit -nm a", {"commits": True, "skipped_hooks": True}),
        ("git push --no-verify", {"skipped_hooks": True}),
        ("sed -n 1p a.py; git checkout v1.2; git restore --staged a.py; git push -n", {}),
    ],
)
def test_what_a_line_changed_is_reported(judged, line, effects):
    verdict = judged(line)._asdict()
    fields = ("writes", "deleted", "restored", "commits", "skipped_hooks")
    assert {name: verdict[name] for name in fields if verdict[name]} == effects


def test_what_never_ran_changed_nothing(judged):
    verdict = judged("touch a.py && pytest && rm b.py && git commit -m a", RED, 1)
    assert (verdict.writes, verdict.commits) == (("a.py",), False)
    assert judged("rm a.py", "", None, state="refused").writes == ()


SHELL_WORDS = """if then fi for do done case in esac cd set -e bash -c eval A=1 env timeout uv run
    git -C pytest go test ./... npm make cargo + nx yarn workspace sed -i mv head grep echo
    $( ${ <<E && || 2>&1 -- '' $?"""
SHELL_PIECES = [*"'\"`\\$(){}|&;<>!#\n=~*-\0", *SHELL_WORDS.split()]
OUTPUT_PIECES = [GREEN, RED, GO_OK, GO_RED, LINT_RED, "\n", "\r", "İ", "\ud800", "x: not found"]


@settings(max_examples=600)
@given(
    st.lists(st.sampled_from(SHELL_PIECES) | st.text(max_size=3), max_size=20),
    st.sampled_from([" ", " ", ""]),
    st.lists(st.sampled_from(OUTPUT_PIECES) | st.text(max_size=20), max_size=6),
    st.sampled_from([0, 1, None]),
)
def test_no_line_or_output_makes_anything_raise(judged, line, gap, output, status):
    verdict = judged(gap.join(line), "".join(output), status)
    assert (verdict.trouble is not None) == (verdict.outcome == "failed")
    for result in verdict.checks:
        assert covers(result.check, result.check) == (result.check.tree == "working")
        assert not reaches(result.check._replace(tree="stashed"), "a.py")


@pytest.mark.parametrize("opener", ["(", "$(", '"$(', "{ ", "if ", "eval ", "env ", "a || { ", "`"])
def test_endless_nesting_does_not_overflow_the_stack(judged, opener):
    assert judged(opener * 3000 + "pytest", "", 1).outcome == "failed"


JEST_PASSED = "Test Suites: 2 passed, 2 total\nTests:       9 passed, 9 total"
TURBO_END = "Cached:    1 cached, 4 total\n  Time:    2.1s"


@pytest.mark.parametrize(
    ("line", "output", "outcome"),
    [
        ("pnpm --filter web test 2>&1 | grep -E 'Suites:|Tests:'", JEST_PASSED, "passed"),
        ("pnpm --filter web test 2>&1 | grep passed", JEST_PASSED, "unknown"),
        ("pnpm -r test 2>&1 | grep -E 'Suites:|Tests:'", JEST_PASSED, "unknown"),
        ("npm run lint 2>&1 | tail -3", TURBO_END, "passed"),
        ("npm run lint 2>&1 | grep -E 'Cached|Time'", TURBO_END, "unknown"),
        ("npm run lint 2>&1 | tail -3", TURBO_END + "\nFailed:    web#lint", "failed"),
        ("bun run tsc 2>&1 | grep -v old/", 'error: "tsc" exited with code 2', "failed"),
    ],
)
def test_what_a_filter_leaves_of_a_task_decides_only_if_a_failure_would_show(
    judged, line, output, outcome
):
    assert judged(line, output).outcome == outcome


@pytest.mark.parametrize(
    ("line", "output", "error"),
    [
        ("make test", "(pass) rejects an invalid code\nthe till is shut", "the till is shut"),
        ("go run ./cmd/till", "the till is shut\nexit status 1", "the till is shut"),
        ("pnpm add x", " ERR_PNPM_SHUT  Shut\nAn error like it is rare", "ERR_PNPM_SHUT Shut"),
    ],
)
def test_the_error_is_not_a_passing_test_or_a_closing_remark(judged, line, output, error):
    assert judged(line, output, 1).error == error


def test_a_script_that_no_package_has_is_a_slip(judged):
    verdict = judged("pnpm -F web lint | tail", " ERR_PNPM_RECURSIVE_RUN_NO_SCRIPT  None has it")
    assert verdict.trouble == "slip"


@pytest.mark.parametrize(("flags", "skipped"), [("-qnam x", True), ("--no-edit -am n", False)])
def test_hooks_are_seen_to_be_skipped_within_a_cluster_of_flags(judged, flags, skipped):
    assert judged(f"git commit {flags}").skipped_hooks is skipped
