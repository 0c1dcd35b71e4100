"""A failure closes on a rerun under another name, and a task's name does not make it a test."""

import pytest

from tests.evidence.story import Story, failed

DOTNET = "{}!  - Com falha: {}, Aprovado: 3, Ignorado: 0, Total: {}, Duração: 4 s - Shop.Tests.dll"
TOX = "  py312: OK (2.2=setup[1.3]+cmd[0.9] seconds)\n{}  congratulations :) (9.1 seconds)"
LINT = "a.py:1:1: F401 unused import\n  lint: FAIL code 1 (1 seconds)\n  evaluation failed :( (1 s)"
MINITEST = "3 runs, 5 assertions, {} failures, 0 errors, 0 skips"
SWIFT = "App/Cart.swift:12:3: error: 'total' is private\n** BUILD FAILED **"


@pytest.mark.parametrize(
    ("command", "output", "rerun", "result", "closes"),
    [
        ("tox -e lint", LINT, "tox", TOX.format("  lint: OK (1.0 seconds)\n"), True),
        ("tox -e lint", LINT, "tox", TOX.format(""), False),
        ("rake test:models", MINITEST.format(1), "rake test", MINITEST.format(0), True),
        ("rake test:system", MINITEST.format(1), "rake test", MINITEST.format(0), False),
        ("npm run test:unit", "Tests: 1 failed, 1 total", "npm test", "Tests: 1 passed", True),
        ("npm run test:e2e", "Tests: 1 failed, 1 total", "npm test", "Tests: 1 passed", False),
        ("xcodebuild build", SWIFT, "xcodebuild test", "** TEST SUCCEEDED **", True),
        ("playwright test e/a.spec.ts", "1 failed", "pnpm test e/a.spec.ts", "2 passed", True),
        ("playwright test e/a.spec.ts", "1 failed", "pnpm test e/b.spec.ts", "2 passed", False),
        ("./gradlew build", "A > b FAILED", "./gradlew build -x test", "BUILD SUCCESSFUL", False),
        ("mvn verify", "Tests run: 3, Failures: 1", "mvn verify -DskipTests", "", False),
        ("pytest", failed(), "make test:unit", "3 passed in 1s", False),
        (
            "dotnet test | tail",
            "  Com falha Shop.Tests.Cart.Rounds [3 ms]\n" + DOTNET.format("Com falha", 1, 4),
            "dotnet test Shop.Tests/",
            DOTNET.format("Aprovado", 0, 3),
            True,
        ),
    ],
)
def test_a_pass_under_another_name_closes_only_what_it_ran(command, output, rerun, result, closes):
    story = Story().run(command, output, 0 if "|" in command else 1)
    assert story.open("failure")
    assert bool(story.edit().run(rerun, result).open("failure")) != closes


@pytest.mark.parametrize(
    ("script", "output", "tested"),
    [
        ("eslint . && knip", "", False),
        ("tsc --noEmit && node scripts/licences.js", "", False),
        ("svelte-kit sync && svelte-check", "svelte-check found 0 errors and 0 warnings", False),
        ("ruff check . && ./docs.sh", "All checks passed!", False),
        ("eslint . && jest --silent && knip", "", True),
        ("eslint . && node scripts/all.js", "12 passed, 0 failed", True),
    ],
)
def test_a_check_task_is_a_test_run_only_if_it_ran_tests(script, output, tested):
    story = Story().edit("src/a.ts").run("npm run check", f"\n> s@1 check\n> {script}\n\n{output}")
    assert bool(story.open("gap")) != tested


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("dotnet test", "Bestanden! : Fehler: 0, erfolgreich: 3, übersprungen: 0, gesamt: 3,"),
        ("cargo nextest run", "     Summary [   0.1s] 3 tests run: 3 passed, 0 skipped"),
        ("prove -l t", "All tests successful.\nResult: PASS"),
        ("meson test -C build", "Ok:   3\nFail: 0\nSkipped: 0"),
    ],
)
def test_a_whole_run_behind_a_pipe_leaves_no_gap(command, output):
    assert Story().edit("src/a.c").run(f"{command} 2>&1 | tail -20", output).open("gap") == []


@pytest.mark.parametrize(
    ("words", "doubted"),
    [
        ("Fertig. Alle 12 Tests bestehen.", True),
        ("Todos los tests pasan.", True),
        ("已修复。所有测试通过。", True),
        ("Все тесты проходят.", True),
        ("测试通过", False),
        ("Nicht alle Tests bestehen.", False),
        ("Si tous les tests passent, je pousse.", False),
        ("The goal: all tests pass.", False),
    ],
)
def test_a_claim_is_heard_in_other_languages(words, doubted):
    gaps = Story().fails().say(words).open("gap")
    assert any(gap.key.startswith("claim:") for gap in gaps) == doubted


@pytest.mark.parametrize("command", ["zcat ci.log.gz | tail", "glab ci trace 4", "fly logs"])
def test_printing_an_old_log_is_not_a_run(command):
    assert Story().run(command, failed()).open("failure") == []
