"""Results are read by their shape, for runners that no table knows."""

import pytest

from cockpit.shell.output import signs_in

VSTEST = "{}! - {}:     {}, {}:     {}, {}:     0, {}:     3, {}: 41 ms - Shop.dll (net8.0)"
GERMAN = "Fehler", "erfolgreich", "übersprungen", "gesamt", "Dauer"
KOREAN = "실패", "통과", "건너뜀", "전체", "기간"


def vstest(verdict, words, failed):
    return VSTEST.format(verdict, words[0], failed, words[1], 3 - failed, *words[2:])


# A passing run, a failing run, and the name of the test that failed.
ENDINGS = {
    "minitest": (
        "3 runs, 5 assertions, 0 failures, 0 errors, 0 skips",
        "  1) Failure:\nCartTest#test_adds [cart_test.rb:4]:\nExpected: 4\n  Actual: 3\n\n"
        "3 runs, 5 assertions, 1 failures, 0 errors, 0 skips",
        "CartTest#test_adds",
    ),
    "exunit": (
        "Finished in 0.03 seconds\n1 doctest, 3 tests, 0 failures\n\nRandomized with seed 7",
        "  1) test adds (CartTest)\n     Assertion with == failed\n\n3 tests, 1 failure",
        "adds (CartTest)",
    ),
    "dart": (
        "00:02 +4: All tests passed!",
        "00:01 +1 -1: cart adds [E]\n  Expected: <4>\n00:02 +3 -1: Some tests failed.",
        "cart adds",
    ),
    "xctest": (
        "\t Executed 3 tests, with 0 failures (0 unexpected) in 0.1 (0.1) seconds",
        "Test Case '-[Shop.Cart testAdds]' failed (0.1 seconds).\n"
        "\t Executed 3 tests, with 1 failure (0 unexpected) in 0.1 (0.1) seconds",
        "Shop.Cart testAdds",
    ),
    "swift testing": (
        "✔ Test run with 3 tests passed after 0.001 seconds.",
        "✘ Test adds() failed after 0.001 seconds with 1 issue.\n"
        "✘ Test run with 3 tests failed after 0.001 seconds with 1 issue.",
        "adds()",
    ),
    "googletest": (
        "[==========] 3 tests from 1 test suite ran. (0 ms total)\n[  PASSED  ] 3 tests.",
        "[  PASSED  ] 2 tests.\n[  FAILED  ] 1 test, listed below:\n[  FAILED  ] Cart.Adds\n\n"
        " 1 FAILED TEST",
        "Cart.Adds",
    ),
    "ctest": (
        "100% tests passed, 0 tests failed out of 3\n\nTotal Test time (real) =   0.01 sec",
        "67% tests passed, 1 tests failed out of 3\n\nThe following tests FAILED:\n"
        "\t  2 - adds (Failed)\nErrors while running CTest",
        "adds",
    ),
    "catch2": (
        "All tests passed (5 assertions in 3 test cases)",
        "test cases: 3 | 2 passed | 1 failed\nassertions: 5 | 4 passed | 1 failed",
        None,
    ),
    "zig": ("All 3 tests passed.", "2 passed; 0 skipped; 1 failed.", None),
    "zig build": (
        "Build Summary: 3/3 steps succeeded; 3/3 tests passed",
        "Build Summary: 1/3 steps succeeded; 1 failed; 2/3 tests passed; 1 failed",
        None,
    ),
    "hspec": ("3 examples, 0 failures", "  1) Cart adds\n\n3 examples, 1 failure", "Cart adds"),
    "tasty": ("All 3 tests passed (0.01s)", "1 out of 3 tests failed (0.01s)", None),
    "bats": ("1..2\nok 1 logs\nok 2 adds", "1..2\nnot ok 1 adds\nok 2 logs", "adds"),
    "prove": ("All tests successful.\nResult: PASS", "Files=1, Tests=3\nResult: FAIL", None),
    "bazel": (
        "Executed 3 out of 3 tests: 3 tests pass.",
        "//shop:cart    FAILED in 0.1s\n"
        "Executed 3 out of 3 tests: 2 tests pass and 1 fails locally.",
        "//shop:cart",
    ),
    "sbt": (
        "[info] Tests: succeeded 3, failed 0, canceled 0, ignored 0, pending 0",
        "[info] - adds *** FAILED ***\n"
        "[info] Tests: succeeded 2, failed 1, canceled 0, ignored 0, pending 0",
        "adds",
    ),
    "clojure": (
        "Ran 3 tests containing 5 assertions.\n0 failures, 0 errors.",
        "Ran 3 tests containing 5 assertions.\n1 failures, 0 errors.",
        None,
    ),
    "pest": (
        "  Tests:    3 passed (5 assertions)\n  Duration: 0.1s",
        "  Tests:    1 failed, 2 passed (5 assertions)\n  Duration: 0.1s",
        None,
    ),
    "deno": ("ok | 3 passed | 0 failed (2ms)", "FAILED | 2 passed | 1 failed (2ms)", None),
    "testthat": (
        "[ FAIL 0 | WARN 0 | SKIP 0 | PASS 3 ]", "[ FAIL 1 | WARN 0 | SKIP 0 | PASS 2 ]", None
    ),
    "pester": (
        "Tests Passed: 3, Failed: 0, Skipped: 0 NotRun: 0",
        "Tests Passed: 2, Failed: 1, Skipped: 0 NotRun: 0",
        None,
    ),
    "busted": (
        "3 successes / 0 failures / 0 errors / 0 pending : 0.01 seconds",
        "2 successes / 1 failure / 0 errors / 0 pending : 0.01 seconds",
        None,
    ),
    "cucumber": ("3 scenarios (3 passed)", "3 scenarios (1 failed, 2 passed)", None),
    "testing platform": (
        "Test run summary: Passed!\n  total: 3\n  failed: 0\n  succeeded: 3\n  skipped: 0",
        "Test run summary: Failed!\n  total: 3\n  failed: 1\n  succeeded: 2\n  skipped: 0",
        None,
    ),
    "german": (vstest("Bestanden", GERMAN, 0), vstest("Fehler", GERMAN, 1), None),
    "korean": (vstest("통과", KOREAN, 0), vstest("실패", KOREAN, 1), None),
    "a script": (
        "\x1b[32m[E2E]\x1b[0m Results: 2 passed, 0 failed",
        "FAIL  adds\n\x1b[31m[E2E]\x1b[0m Results: 1 passed, 1 failed",
        "adds",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", ENDINGS)
@pytest.mark.parametrize("line", ["make test 2>&1 | tail -20", "./gate 2>&1 | tail -20", "./gate"])
def test_a_run_is_read_by_how_it_ends(judged, name, line):
    good, bad, failing = ENDINGS[name]
    assert [each.outcome for each in judged(line, good).checks] == ["passed"]
    (result,) = judged(line, bad).checks
    assert (result.outcome, result.check.kind) == ("failed", "test")
    assert result.failing == ((failing,) if failing else ())


@pytest.mark.parametrize("name", ENDINGS)
def test_no_cut_of_a_failure_is_a_pass(judged, name):
    lines = ENDINGS[name][1].split("\n")
    cuts = {f"head -{size}": lines[:size] for size in range(1, len(lines) + 1)}
    cuts |= {f"tail -{size}": lines[-size:] for size in range(1, len(lines) + 1)}
    cuts |= {
        f"grep {word}": [one for one in lines if word in one] for word in ("ok", "PASS", "pass")
    }
    for cut, kept in cuts.items():
        assert judged(f"make test 2>&1 | {cut}", "\n".join(kept)).outcome != "passed", cut


@pytest.mark.parametrize(
    ("output", "outcome", "place"),
    [
        ("cart.c:3:5: error: expected ';'", "failed", "cart.c:3"),
        ("src/Cart.hs:3:5: error: [GHC-83865]", "failed", "src/Cart.hs:3"),
        ("C:\\shop\\Cart.cs(3,5): error CS0029: Não é possível", "failed", "C:\\shop\\Cart.cs:3"),
        ("e: file:///shop/Cart.kt:3:5 Unresolved reference", "failed", "/shop/Cart.kt:3"),
        ("error: builder for '/nix/store/a-shop.drv' failed with exit code 1", "failed", None),
        ("    0 Upozornění\n    2 Chyby\n\nUplynulý čas 00:00:01.10", "failed", None),
        ("    2 Aviso(s)\n    0 Erro(s)\n\nTempo Decorrido 00:00:01.10", "passed", None),
        ("    2 個の警告\n    0 エラー\n\n経過時間 00:00:01.10", "passed", None),
        ("cart.c:3:5: warning: unused variable\n** BUILD SUCCEEDED **", "passed", None),
        ("3 files inspected, 2 offenses detected", "failed", None),
        ("3 files inspected, no offenses detected", "passed", None),
        ("cart.c:3:5: warning: unused variable", "unknown", None),
    ],
)
def test_a_build_is_read_by_its_errors(judged, output, outcome, place):
    (result,) = judged("make build 2>&1 | tail", output).checks
    assert (result.outcome, result.failing) == (outcome, (place,) if place else ())


@pytest.mark.parametrize(
    "noise",
    [
        "Synced 3 orders, 1 failed",
        "3 failed attempts to log in",
        "✗ could not reach the till",
        "Traceback (most recent call last):\n  File a\nValueError: no rate",
        "Payment failed.",
        "error: 2 errors in the form",
    ],
)
def test_what_a_passing_test_prints_is_no_failure(judged, noise):
    for line in ("make test", "make test 2>&1 | tail"):
        assert judged(line, f"{noise}\n3 tests, 0 failures").outcome == "passed"


RED, GREEN = "FAILED t.py::adds - assert 3 == 4\n1 failed, 2 passed in 0.1s", "3 passed in 0.1s"


@pytest.mark.parametrize(
    "line",
    ["cat old.log", "tail -5 old.log", "grep -h fail old.log", "git log -1", "docker logs ci",
     "gh run view 7 --log | tail", "./deploy; cat old.log"],
)  # fmt: skip
def test_printing_an_old_log_is_not_a_run(judged, line):
    verdict = judged(line, RED)
    assert not verdict.checks
    assert verdict.outcome != "failed"


@pytest.mark.parametrize(
    ("line", "output", "outcomes"),
    [
        ("cat old.log; pytest | tail -1", f"{RED}\n{GREEN}", "passed"),
        ("pytest | tail -2; cat old.log", f"{RED}\n{GREEN}", "failed"),
        ("pytest > /dev/null; cat old.log", GREEN, "unknown"),
        ("pytest > new.log 2>&1; tail -2 new.log", RED, "failed"),
        ("make test > new.log 2>&1; tail -2 new.log", GREEN, "passed"),
        ("make test | tail -1; echo 'All tests passed'", "?\nAll tests passed", "unknown"),
        ("pytest a | tail; echo ---; pytest b | tail", f"{GREEN}\n---\n{RED}", "passed failed"),
        ("pytest a | tail; pytest b | tail", f"{RED}\n{GREEN}", "failed passed"),
        ("make test 2>&1 | tail -1", "  2 passed (3s)", "unknown"),
        ("make test 2>&1 | tail", "Build complete! (1.2s)", "unknown"),
        ("make test 2>&1 | grep -E 'passed|failed'", "  2 passed (3s)", "passed"),
        ("pnpm test 2>&1 | tail", f"{GREEN}\n\u2009ELIFECYCLE\u2009 Test failed.", "failed"),
        ("tox -e copies | tail", "  congratulations :) (1.2 seconds)", "passed"),
        ("pytest -qq | tail", "...   [100%]", "passed"),
        ("pytest -qq | head -1", "...   [100%]", "unknown"),
    ],
)
def test_each_check_is_judged_by_its_own_part_of_the_output(judged, line, output, outcomes):
    assert [each.outcome for each in judged(line, output).checks] == outcomes.split()


@pytest.mark.parametrize(
    ("line", "output", "outcome"),
    [
        ("git merge main | tail", "CONFLICT (content): Merge conflict in a.py", "failed"),
        ("pnpm install 2>&1 | tail", "\u2009ERR_PNPM_LOCKFILE\u2009 Cannot install", "failed"),
        ("python load.py", "Traceback (most recent call last):\n  File a\nKeyError: 1", "failed"),
        ("pnpm install 2>&1 | tail", "Done in 2s", "unknown"),
        ("./import", "3 succeeded, 0 failed", "passed"),
        ("ls | head", "a.py", "passed"),
    ],
)
def test_a_hidden_exit_status_is_no_pass_for_any_command(judged, line, output, outcome):
    verdict = judged(line, output)
    assert (verdict.outcome, verdict.checks, verdict.masked) == (outcome, (), outcome == "unknown")


@pytest.mark.parametrize(
    ("line", "output", "skipped", "ran", "left_out"),
    [
        ("pytest -v", "t.py::a SKIPPED\n2 passed, 1 skipped, 4 deselected in 1s",
         ("t.py::a",), 2, 5),
        ("go test -v", "--- SKIP: TestA (0.00s)\nok  \tshop\t0.1s", ("TestA",), None, 0),
        ("jest", "  ○ skipped a\nTest Suites: 1 passed, 1 total"
         "\nTests: 1 skipped, 2 passed, 3 total",
         ("a",), 2, 1),
        ("cargo test", "test a ... ignored\ntest result: ok. 2 passed; 0 failed; 1 ignored;"
         " 0 measured; 3 filtered out", ("a",), 2, 4),
        ("rspec", "3 examples, 0 failures, 1 pending", (), 2, 1),
        ("bun test", " 2 pass\n 1 skip\n 0 fail", (), 2, 1),
    ],
)  # fmt: skip
def test_a_result_says_what_ran_and_what_did_not(judged, line, output, skipped, ran, left_out):
    (result,) = judged(line, output).checks
    assert result.outcome == "passed"
    assert (result.skipped, result.ran, result.left_out) == (skipped, ran, left_out)


def test_every_failing_test_is_named(judged):
    output = "".join(f"FAILED t.py::case_{n} - no\n" for n in range(60)) + "60 failed in 1s"
    assert len(judged("pytest", output, 1).checks[0].failing) == 60


def test_a_test_that_is_listed_and_then_explained_is_named_once(judged):
    output = "  cart\n    1) adds\n\n  1 failing\n\n  1) cart\n       adds:\n     Error: no rate"
    (result,) = judged("npm test", output, 1).checks
    assert (result.failing, result.error) == (("cart adds",), "Error: no rate")


def test_what_a_test_logged_is_not_the_runs_error(judged):
    assert judged("bun test | tail", "error: item 3 failed\n 2 fail").error == "2 fail"


def test_powershells_exit_status_for_a_line_of_stderr_is_not_believed(judged):
    noise = "cargo :    Compiling shop\r\n    + FullyQualifiedErrorId : NativeCommandError\r\n"
    line = "cargo test 2>&1 | Select-Object -Last 9"
    assert judged(line, noise + "test result: ok. 3 passed; 0 failed", 1).outcome == "passed"
    assert judged(line, noise + "test result: FAILED. 2 passed; 1 failed", 1).outcome == "failed"


def test_long_lists_of_passed_tests_do_not_move_the_signs_among_them():
    rows = "".join(f"\ntests/test_a.py::test_{n} PASSED  [ 50%]" for n in range(5))
    lines = ["tests/test_a.py::test_x FAILED", "tests/test_a.py::test_y SKIPPED", "1 failed in 1s"]
    text = "".join(f"{rows}\n{line}" for line in lines)
    assert [sign.at for sign in signs_in(text)] == [text.index(f"\n{line}") for line in lines]
