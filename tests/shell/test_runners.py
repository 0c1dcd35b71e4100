"""Each runner's entry, against what the real tool printed (see record.py)."""

from pathlib import Path

import pytest

from cockpit.shell.runners import RUNNERS

CAPTURES = {
    path.stem: path.read_text(encoding="utf-8").split("\n", 2)
    for path in sorted(Path(__file__).with_name("captures").iterdir())
}
# What the first name and the error line must hold.
FAILURES = {
    "biome.failing": ("cart.js:1", "noDebugger"),
    "bun.failing": ("adds", "Expected: 4 Received: 3"),
    "bun.broken": (None, "Unexpected *"),
    "cargo-build.failing": ("src/lib.rs:1", "mismatched types"),
    "cargo-test.failing": ("adds", "left: 3 right: 4"),
    "cargo-test.broken": ("src/lib.rs:3", "closing delimiter"),
    "dotnet-build.failing": ("Cart.cs:1", "CS0029"),
    "eslint.failing": ("cart.js", "no-debugger"),
    "go-build.broken": ("main.go:6", "undefined: fmt.No"),
    "go-test.failing": ("TestAdds", "got 3, want 4"),
    "go-test.broken": ("cart_test.go:6", "expected operand"),
    "go-test-verbose.failing": ("TestAdds", "got 3, want 4"),
    "go-vet.failing": ("main.go:6", "wrong type"),
    "golangci-lint.failing": ("main.go:6", "(govet)"),
    "gradle.failing": ("CartTest > adds", "AssertionError"),
    "gradle.broken": ("CartTest.java:3", "illegal start"),
    "jest.failing": ("adds", "Expected: 4 Received: 3"),
    "jest.broken": ("cart.test.js", "SyntaxError"),
    "make.failing": ("test_cart.py::test_adds", "assert (1 + 2) == 4"),
    "maven.failing": ("CartTest.adds", "expected:<4> but was:<3>"),
    "maven.broken": ("CartTest.java:3", "illegal start"),
    "mocha.failing": ("adds", "AssertionError"),
    "mypy.failing": ("cart.py:1", "Incompatible types"),
    "node.failing": ("adds", "strictly equal"),
    "node-spec.failing": ("adds", "strictly equal"),
    "npm.failing": ("adds", "Expected: 4 Received: 3"),
    "phpunit.failing": ("CartTest::testAdds", "3 is identical to 4"),
    "prettier.failing": ("cart.js", "Code style issues"),
    "pytest.failing": ("test_cart.py::test_adds", "assert (1 + 2) == 4"),
    "pytest.broken": ("test_cart.py", "SyntaxError"),
    "rspec.failing": ("cart adds", "expected: 4 got: 3"),
    "ruff.failing": ("cart.py:1", "F821"),
    "ruff-format.failing": ("cart.py", "reformatted"),
    "tsc.failing": ("cart.ts:1", "TS2322"),
    "unittest.failing": ("test_cart.Cart.test_adds", "3 != 4"),
    "unittest.broken": ("test_cart", "SyntaxError"),
    "vitest.failing": ("cart.test.js > adds", "expected 3 to be 4"),
}
RED = [name for name in CAPTURES if not name.endswith(".passing")]
TASKS = {"test": "test", "build": "build", "lint": "lint", "types": "typecheck"}


@pytest.mark.parametrize("name", CAPTURES)
def test_the_outcome_is_the_same_with_the_exit_status_hidden(judged, name):
    command, status, output = CAPTURES[name]
    expected = ("failed", "check") if name in RED else ("passed", None)
    for verdict in (judged(command, output, int(status)), judged(f"{command} 2>&1 | cat", output)):
        assert (verdict.outcome, verdict.trouble) == expected
        assert [each.outcome for each in verdict.checks] == [expected[0]]


@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_is_named_even_through_a_task_runner(judged, check, name):
    command, _, output = CAPTURES[name]
    task = TASKS[check(command).kind]
    labelled = "".join(f"[{task}] {line}\n" for line in output.split("\n"))
    failing, error = FAILURES[name]
    for verdict in (judged(f"{command} | cat", output), judged(f"mise run {task} | cat", labelled)):
        assert error in verdict.error
        assert not failing or verdict.checks[0].failing[0].endswith(failing)


@pytest.mark.parametrize("name", RED)
def test_no_cut_of_a_failing_run_is_a_pass(judged, name):
    command, _, output = CAPTURES[name]
    lines = output.rstrip("\n").split("\n")
    cuts = {f"head -{size}": lines[:size] for size in range(1, min(len(lines), 25) + 1)}
    cuts |= {f"tail -n {size}": lines[-size:] for size in range(1, 8)}
    for word in ("ok", "pass", "Checked", "Tests"):
        cuts[f"grep {word}"] = [line for line in lines if word in line]
    cuts["grep -v FAIL"] = [line for line in lines if "FAIL" not in line]
    for cut, kept in cuts.items():
        assert judged(f"{command} 2>&1 | {cut}", "\n".join(kept)).outcome != "passed", cut


@pytest.mark.parametrize(
    ("command", "output", "outcome"),
    [
        ("dotnet test", "Passed!  - Failed:     0, Passed:     2, Total:     2", "passed"),
        ("dotnet test", "  Failed Cart.Adds [3 ms]\nFailed!  - Failed:     1", "failed"),
        ("playwright test", "  1 failed\n    a.spec.ts:3:1 › adds\n  2 passed (3s)", "failed"),
        ("pyright", "0 errors, 0 warnings, 0 informations", "passed"),
    ],
)
def test_runners_with_no_capture_are_read_by_their_usual_summary(judged, command, output, outcome):
    assert judged(f"{command} | tail", output).outcome == outcome


def test_shapes_alone_read_the_recorded_runs(judged, monkeypatch):
    for runner in list(RUNNERS):
        monkeypatch.delitem(RUNNERS, runner)
    shown = {name: capture for name, capture in CAPTURES.items() if capture[2].strip()}
    wrong = {}
    for name, (command, _, output) in shown.items():
        outcome = judged(f"{command} 2>&1 | cat", output).outcome
        if outcome != ("failed" if name in RED else "passed"):
            wrong[name] = outcome
    assert set(wrong.values()) <= {"unknown"}, wrong
    assert len(wrong) <= len(shown) // 10, wrong
    for name in RED:
        test_no_cut_of_a_failing_run_is_a_pass(judged, name)
