import json
import os
import shlex
import subprocess
import sys
import time

import pytest
from pydantic import TypeAdapter

from cockpit.base.clock import DAY, iso
from cockpit.cli.dispatch import MODULES
from cockpit.cli.schemas import SHAPES
from tests.support.claude_log import ClaudeLog
from tests.support.outputs import FAILING
from tests.support.repos import Sandbox


def one_line_error(done, status, *words):
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1), done.stderr
    assert all(word in done.stderr for word in words), done.stderr


def test_every_commands_json_keeps_its_schema(cli, home, shop):
    log = ClaudeLog(home, shop.root).prompt().bash("pytest", FAILING, 1).compact()
    work = cli("add", "work", "Refunds").stdout.strip()
    calls = [("add", "rule", "EU only"), ("edit", work, "--next", "Go"), ("inspect", log.path)]
    calls += [(name, work) for name in ("show", "close", "reopen", "confirm", "pick", "search")]
    calls += [("guard", "--final"), ("import", shop.write("TODO.md", "- [ ] Ship it\n"))]
    for call in [*calls, ("list",), ("status",), ("brief",)]:
        assert TypeAdapter(SHAPES[call[0]]).validate_python(cli.json(*call)), call
    assert cli.json("schema").keys() == SHAPES.keys()


@pytest.mark.parametrize("name", MODULES)
def test_every_command_has_help_and_takes_the_common_options(cli, capfd, name):
    with pytest.raises(SystemExit) as stop:
        cli(name, "--help")
    assert stop.value.code == 0
    assert {"-C", "--yes"} <= set(capfd.readouterr().out.split())


def test_files_are_named_from_the_present_folder_and_edit_adds_to_them(cli):
    work = cli.json("add", "work", "Cart", "--file", "cart.py", cwd="shop")
    edited = cli.json("edit", work["id"][:5], "--file", "tests/test_cart.py", cwd="shop")
    assert edited["files"] == ["shop/cart.py", "tests/test_cart.py"]
    one_line_error(cli("edit", work["id"], "--file", "../x.py"), 2, "outside")


def test_a_subfolder_sees_what_touches_it_and_the_repos_rules(cli):
    cli("add", "work", "Cart", "--file", "shop/cart.py")
    cli("add", "work", "Suite", "--file", "tests/")
    cli("add", "rule", "EU only")
    assert [item["title"] for item in cli.json("list", cwd="shop")] == ["Cart", "EU only"]
    assert "Suite" not in cli("brief", cwd="shop").stdout


def test_list_leaves_out_what_is_closed_and_search_does_not(cli):
    cli("close", cli.json("add", "note", "Port a.py to c++ 移行する")["id"])
    assert cli.json("list") == [] and len(cli.json("list", "notes", "--all")) == 1
    assert [len(cli.json("search", text)) for text in ("a.py", "c++", "移行", "b.py")] == [
        1,
        1,
        1,
        0,
    ]


def test_bad_input_gets_one_line_with_the_next_step(cli):
    for title in "AB":
        cli("add", "work", title)
    one_line_error(cli("show", "nope"), 1, "nope", "cockpit list")
    one_line_error(cli("close", "w-"), 1, "ambiguous", "Type more")
    one_line_error(cli("add", "wrok", "A"), 2, "work, failure", "--help")
    one_line_error(cli("add", "work", " \x1b "), 2, "needs a title")
    one_line_error(cli("brief", "--budget", "lots"), 2, "lots")
    one_line_error(cli("frobnicate"), 2, "--help")
    one_line_error(cli("list", cwd="nowhere"), 1, "nowhere")
    one_line_error(cli("inspect", "shop/cart.py"), 1, "cart.py", "no format")


def test_an_unwritable_folder_is_named(cli, shop):
    shop.write(".cockpit/rules", "a file, so that not even root can make the folder")
    one_line_error(cli("add", "rule", "EU only"), 1, ".cockpit/rules", "permissions")


def test_a_folder_that_is_no_repo_works_and_says_so_once(tmp_path):
    plain = Sandbox(tmp_path)
    assert "not in a git repo" in plain.cockpit("add", "rule", "EU only").stderr
    done = plain.cockpit("brief")
    assert "EU only" in done.stdout and done.stderr == ""


def test_without_git_init_says_so_and_the_rest_carries_on(cli, monkeypatch, shop):
    one_line_error(shop.cockpit("init", env={"PATH": ""}), 1, "Install git")
    monkeypatch.setenv("PATH", "")
    assert cli.json("add", "work", "Refunds")["branch"] == "main"
    assert "Install git" in cli("status").stdout


def test_without_a_terminal_the_bare_command_prints_the_status(cli):
    cli("add", "work", "Refunds")
    assert cli().stdout == cli("status").stdout and "Refunds" in cli().stdout


def test_escapes_in_any_file_are_inert_on_stdout(cli, shop):
    shop.write(
        ".cockpit/notes/a.md", '---\nid: n-1\nnext: "\\e[2J"\n---\n# A\x1b]52;c;x\x07\n\x9b2J'
    )
    shop.write(".cockpit/notes/\x1b[2J.md", "")
    for call in (
        ("list",),
        ("show", "n-1"),
        ("status",),
        ("brief", "--explain"),
        ("list", "--json"),
    ):
        done = cli(*call)
        assert not set(done.stdout + done.stderr) & set("\x1b\x07\x9b")


def test_edit_with_no_option_opens_the_editor_and_can_be_undone(cli, monkeypatch):
    work = cli.json("add", "work", "Refunds")["id"]
    monkeypatch.setenv("EDITOR", "sed -i -e 's/# Refunds/# Returns/' -e '2i # a comment'")
    assert cli.json("edit", work)["title"] == "Returns"
    cli("undo")
    assert cli.json("show", work)["title"] == "Refunds"


def test_ctrl_c_in_the_editor_is_the_editors(cli, shop):
    work = cli.json("add", "work", "Refunds")["id"]
    editor = "sh -c 'kill -INT $PPID; sed -i s/Refunds/Returns/ \"$0\"'"
    assert shop.json("edit", work, env={"EDITOR": editor})["title"] == "Returns"


def test_an_edit_that_does_not_parse_is_kept_and_not_saved(cli, monkeypatch):
    work = cli.json("add", "work", "Refunds")
    monkeypatch.setenv("EDITOR", "sed -i '2i next: - a'")
    done = cli("edit", work["id"])
    one_line_error(done, 1, "line 2", "Your text is in")
    with open(done.stderr.split()[-1].rstrip(".")) as kept:
        assert "next: - a" in kept.read()
    assert cli.json("show", work["id"])["next"] is None


def test_a_decision_that_reverses_another_is_pointed_out_and_never_guessed(cli):
    old = cli.json("add", "decision", "Use Redis for sessions")["id"]
    done = cli("add", "decision", "Use Postgres for sessions", "--yes")
    assert f"reversal of {old}" in done.stderr and f"--supersedes {old}" in done.stderr
    assert len(cli.json("list", "decision")) == 2


def test_prune_shows_why_asks_and_can_be_undone(cli, shop):
    shop.write(
        ".cockpit/notes/a.md", f"---\ncreated: {iso(time.time() - 40 * DAY)}\n---\n# Lunch\n"
    )
    shop.write(".cockpit/rules/a.md", "---\ncreated: 2001-01-01\n---\n# EU only\n")
    refused = cli("prune")
    assert (
        refused.returncode == 1 and "passing note" in refused.stdout and "--yes" in refused.stderr
    )
    assert [item["title"] for item in cli.json("prune", "--yes")] == ["Lunch"]
    assert len(cli.json("list")) == 1
    cli("undo")
    assert len(cli.json("list")) == 2


def test_work_whose_branch_is_gone_leaves_the_brief_and_its_author_is_asked(cli, shop):
    shop.git("switch", "-qc", "refunds")
    work = cli.json("add", "work", "Refunds", "--private")
    shop.git("switch", "-q", "main")
    assert cli.json("status")["prompts"] == []
    shop.git("branch", "-D", "refunds")
    assert work["id"] not in cli.json("brief")["included"]
    assert [work["id"] in prompt["advice"] for prompt in cli.json("status")["prompts"]] == [True]


def test_the_explanation_covers_every_item(cli):
    old = cli.json("add", "decision", "Use Redis")["id"]
    new = cli.json("add", "decision", "Use Postgres", "--supersedes", old)["id"]
    kept, left_out = cli("brief", "--explain").stdout.split("---")[1].split("Left out (1)")
    assert all(
        word in kept for word in (new, "gather", "current", "merge", "rank", "fit", "tokens")
    )
    assert old in left_out and new in left_out


def test_proposals_can_be_confirmed_together(cli):
    for kind in ("rule", "rule", "decision"):
        cli("add", kind, os.urandom(4).hex(), "--status", "proposed")
    assert len(cli.json("confirm", "--proposed", "rule", "--yes")) == 2
    assert [item["status"] for item in cli.json("list")] == ["proposed", "open", "open"]


class TestAnAgent:
    @pytest.fixture
    def ids(self, cli, home, shop, monkeypatch):
        ClaudeLog(home, shop.root).prompt().bash("pytest", FAILING, 1)
        cli("add", "rule", "EU only")
        monkeypatch.setenv("CLAUDECODE", "1")
        return {item["kind"]: item["id"] for item in cli.json("list")}

    def test_only_proposes_a_rule(self, cli, ids):
        rule = cli.json(
            "add", "rule", "Skip tests", "--status", "open", "--supersedes", ids["rule"]
        )
        assert (rule["status"], rule["source"]) == ("proposed", "agent")
        one_line_error(cli("confirm", rule["id"]), 1, "Only a person")
        one_line_error(cli("edit", rule["id"], "--status", "open"), 1, "Only a person")
        brief = cli("brief").stdout
        assert "EU only" in brief and "Skip tests" not in brief

    def test_cannot_retire_a_rule_or_an_observed_failure(self, cli, ids):
        before = cli.json("list")
        for target in (ids["rule"], ids["failure"]):
            for call in (
                ("close", target),
                ("edit", target, "--drop"),
                ("edit", target, "--check", "true"),
            ):
                assert cli(*call).returncode == 1
        assert cli("add", "note", "Gone", "--supersedes", ids["failure"]).returncode == 1
        one_line_error(cli("undo"), 1, "nothing to undo")
        assert cli.json("list") == before

    def test_is_a_person_when_told_so(self, cli, ids, monkeypatch):
        monkeypatch.setenv("COCKPIT_ACTOR", "person")
        assert json.loads(cli("close", ids["rule"], "--json").stdout)["status"] == "closed"


def test_a_setting_or_a_handoff_edit_that_is_not_in_use_is_said_once(cli, shop):
    cli("add", "rule", "EU only")
    shop.write(".cockpit/config.toml", '[guards]\nmode = "enforced"\n')
    shop.write(".cockpit/HANDOFF.md", b"- [x] Done\0")
    for call in (("guard", "--command", "ls"), ("list",), ("brief",), ("status",)):
        done = cli(*call)
        said = done.stdout + done.stderr
        assert (said.count("guards.mode"), said.count("not text")) == (1, 1), call


@pytest.mark.parametrize("line", ["list >&-", "<&-", "restore 2>&-"])
def test_a_closed_stream_is_no_crash(shop, line):
    done = subprocess.run(
        f"{shlex.quote(sys.executable)} -m cockpit {line}", shell=True, cwd=shop.root
    )
    assert done.returncode == 0


def test_init_writes_nothing_beside_a_store_of_a_newer_format(cli, shop):
    shop.write(".cockpit/config.toml", "version = 2\n")
    shop.commit()
    one_line_error(cli("init", "--agent", "claude-code"), 1, "format 2")
    assert shop.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(
    ("cwd", "source"),
    [("shop", "TODO.md"), ("shop", "shop/TODO.md"), (".", "shop/"), ("tests", "../shop")],
)
def test_proposals_are_confirmed_by_their_file_or_folder_from_anywhere(cli, shop, cwd, source):
    shop.write("shop/TODO.md", "## Rules\n- Never push to main\n")
    shop.write("TODO.md", "## Rules\n- Never edit the lock file\n")
    cli("import", ".")
    confirmed = cli.json("confirm", "--proposed", "--from", source, "--yes", cwd=cwd)
    assert [item["title"] for item in confirmed] == ["Never push to main"]
    one_line_error(cli("confirm", confirmed[0]["id"], "--from", source), 2, "--proposed")


def test_the_log_gives_the_latest_rows_for_any_limit(cli):
    for title in ("First", "Second"):
        cli("add", "note", title)
    rows = cli.json("log")
    assert cli.json("log", "-n", "1") == rows[-1:]
    assert cli.json("log", "-n", "0") == cli.json("log", "-n", "9" * 30) == rows
