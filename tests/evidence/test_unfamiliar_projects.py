"""Launchers, scripts and errors that no table of runners describes."""

import json

import pytest

from cockpit.base.settings import CheckSettings
from cockpit.model.events import CommandRan
from cockpit.shell.verdict import judge
from tests.evidence.story import Story

GO_PASSED = "ok  \tshop/cart\t0.02s"


def judged(line, output="", code=0, root="/work/shop"):
    return judge(CommandRan("call", line, output, code), str(root), str(root), CheckSettings())


def outcomes(verdict):
    return [(each.check.kind, each.outcome) for each in verdict.checks]


@pytest.mark.parametrize("launch", ["node --run ", "node --run=", "env CI=1 /opt/bin/node --run "])
def test_node_runs_a_packages_scripts(launch):
    assert outcomes(judged(launch + "lint")) == [("lint", "passed")]
    assert outcomes(judged(launch + "dev")) == []
    story = Story().run("npm run lint", "a.js:1:2: error: unused", 1)
    assert story.open("failure")
    assert not story.run(launch + "lint").open("failure")


def test_a_script_that_node_runs_is_known_by_its_contents(tmp_path):
    (tmp_path / "package.json").write_text(json.dumps({"scripts": {"gate": "vitest run"}}))
    assert outcomes(judged("node --run gate", root=tmp_path)) == [("test", "passed")]


def test_a_test_script_may_only_list_what_passed():
    listed = "PASS adds\nPASS rounds\n"
    assert outcomes(judged("tools/test-cart-totals.sh", listed)) == [("test", "passed")]
    assert outcomes(judged("tools/doctor.sh", listed)) == []


def test_a_linter_that_logs_an_error_has_not_passed():
    line = "golangci-lint run | tail"
    assert judged(line, 'level=error msg="cannot load cart"\n0 issues.').outcome == "failed"
    assert judged(line, 'level=warning msg="old setting"\n0 issues.').outcome == "passed"


def test_a_lint_error_counts_without_its_files_name():
    found = "  12:3  error  'tax' is never used  no-unused-vars"
    assert judged("npx eslint . | grep unused", found).outcome == "failed"


def test_a_search_for_the_verdicts_label_would_have_shown_a_failure():
    summary = "test result: ok. 2 passed; 0 failed; 0 ignored"
    assert judged("cargo test 2>&1 | grep 'test result'", summary).outcome == "passed"
    assert judged("cargo test 2>&1 | grep 'result: ok'", summary).outcome == "unknown"


@pytest.mark.parametrize(
    "complaint",
    [
        "bash: line 1: ./out/shop: No such file or directory",
        "bash: ./out/shop: Permission denied",
        "./out/shop: line 1: syntax error near unexpected token `('",
    ],
)
def test_a_file_that_the_shell_cannot_run_fails_behind_a_pipe(complaint):
    assert judged("./out/shop list 2>&1 | tail -3", complaint).outcome == "failed"
    assert judged("./out/other list 2>&1 | tail -3", complaint).outcome == "unknown"


def test_tidying_up_is_blamed_only_when_it_complains():
    line = "./Compare-Prices.ps1\nRemove-Item old.csv -Force"
    assert judged(line, "MISMATCH in row 4", 1).culprit == "./Compare-Prices.ps1"
    assert judged(line, "Remove-Item: Access is denied", 1).culprit.startswith("Remove-Item")


def test_one_error_from_two_commands_is_one_row():
    said = "MISMATCH     prices/winter-catalogue.csv"
    assert len(Story().run("./audit.sh a", said, 1).run("./sum.sh", said, 1).open("failure")) == 1


def test_a_quoted_script_that_passes_in_silence_closes_its_failure():
    line = r'pwsh -File "C:\Temp\smoke.ps1"'
    story = Story().run(line, "FAIL: draws the prompt")
    assert story.open("failure")
    assert not story.run(line, "done").open("failure")


def test_the_folder_that_holds_the_project_is_a_lesson():
    said = "error: could not find `Cargo.toml` in `/work/shop` or any parent directory"
    story = Story().run("cargo build", said, 101)
    assert not story.open("failure")
    assert story.run("cd engine && cargo build").lessons() == ["Run `cargo` in `engine`"]


def test_a_step_that_the_tool_asks_for_is_set_up():
    verdict = judged("pnpm test", 'Packages are stale.\n\nRun "pnpm install"', 1)
    assert verdict.trouble == "environment"


def test_a_password_that_sudo_cannot_ask_for_stops_the_first_command():
    verdict = judged("sudo mkdir /opt/a && sudo cp a /opt/a", "sudo: a password is required", 1)
    assert (verdict.trouble, verdict.culprit) == ("environment", "mkdir /opt/a")


def test_an_unreachable_forge_is_open_until_it_answers_anything():
    story = Story().run("gh issue list", "error connecting to forge.example", 1)
    assert story.open("failure")
    assert not story.run("gh pr view 3", "title: Tax").open("failure")


def test_a_refused_pull_request_is_a_failure_and_a_refused_question_is_not():
    assert Story().run("gh pr create -f", "create failed: no such base", 1).open("failure")
    assert not Story().run("gh pr view 9", "could not find it", 1).open("failure")


@pytest.mark.parametrize(("option", "closes"), [("--dry-run", False), ("--now", True)])
def test_other_work_does_not_close_a_failed_dry_run(option, closes):
    story = Story().run(f"scripts/link.sh {option}", "cannot link two of the files", 1)
    for _ in range(7):
        story.run("touch notes.txt")
    assert [item.status for item in story.items("failure")] == ([] if closes else ["open"])


@pytest.mark.parametrize(
    ("path", "command", "covered"),
    [
        ("shop/cart.py", "pytest -k cart", True),
        ("shop/cart/total.py", "pytest -k cart", True),
        ("shop/cart.py", "pytest -k 'not cart'", False),
        ("shop/cart.py", "pytest -k carton", False),
        ("shop/cart.go", "go test ./... -run TestCartTotal", True),
        ("shop/tax.go", "go test ./... -run TestCartTotal", False),
        ("shop/cart.go", "go test ./billing -run TestCartTotal", False),
        ("shop/cart.go", "go test ./... -skip TestCartTotal", False),
    ],
)
def test_tests_picked_by_name_cover_the_code_of_that_name(path, command, covered):
    output = GO_PASSED if path.endswith(".go") else "3 passed in 0.02s"
    assert bool(Story().edit(path).run(command, output).open("gap")) != covered
