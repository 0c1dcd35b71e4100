import subprocess

import pytest

from tests.support.claude_log import ClaudeLog
from tests.support.outputs import FAILING, PASSING
from tests.support.repos import InProcess, Sandbox
from tests.support.setting_up import run


@pytest.fixture(autouse=True)
def for_the_team(cli, shop):
    cli("init")
    shop.commit()


def titles(workspace):
    """The workspace stays open throughout, as the panes would."""
    workspace.catch_up()
    return sorted(item.title for item in workspace.items if item.live)


def test_items_added_on_two_branches_merge_cleanly(shop, workspace):
    for branch in ("one", "two"):
        shop.git("switch", "-qc", branch, "main")
        workspace.editor.add("rule", "The same words")
        shop.commit()
    shop.git("merge", "-q", "one")
    assert titles(workspace) == ["The same words"] * 2


def test_switching_and_rebasing_resurrect_nothing(home, shop, workspace, cli):
    shop.git("switch", "-qc", "work")
    ClaudeLog(home, shop.root, branch="work").bash("pytest", FAILING, 1)
    workspace.catch_up()
    (failure,) = (item for item in workspace.items if item.kind == "failure")
    workspace.editor.confirm(failure.id)
    workspace.editor.add("rule", "On the branch")
    shop.commit()
    on_branch = titles(workspace)
    shop.git("switch", "-q", "main")
    assert titles(workspace) == [] and shop.git("status", "--porcelain") == ""
    assert cli.json("restore") == []
    shop.commit("Main moves on")
    shop.git("rebase", "-q", "main", "work")
    assert titles(workspace) == on_branch


@pytest.mark.parametrize("removal", [("clean", "-fdxq"), ("stash", "-uq")])
@pytest.mark.parametrize("index_lost", [False, True])
def test_an_uncommitted_item_that_git_removed_can_be_restored(shop, cli, removal, index_lost):
    rule = cli.json("add", "rule", "EU only", "--body", "Legal says so.")
    cli("edit", rule["id"], "--deny-file", "us/*")
    cli("add", "note", "Undone, and so not lost")
    cli("undo")
    text = shop.read(rule["path"])
    shop.git(*removal)
    if index_lost:
        (shop.root / ".git/cockpit/index.db").unlink()
    assert cli.json("list") == []
    assert [item["id"] for item in cli.json("restore", "--yes")] == [rule["id"]]
    assert shop.read(rule["path"]) == text


def test_a_rule_in_conflict_stays_in_force_and_both_sides_are_shown(shop, workspace):
    rule = workspace.editor.add("rule", "EU only")
    shop.commit()
    for branch, title in (("one", "UK only"), ("two", "EU and UK")):
        shop.git("switch", "-qc", branch, "main")
        workspace.editor.edit(rule.id, title=title)
        shop.commit()
    with pytest.raises(subprocess.CalledProcessError):
        shop.git("merge", "one")
    assert titles(workspace) == ["EU and UK"]
    (problem,) = workspace.store.view.problems
    assert "UK only" in problem.message and "EU and UK" in problem.message


def test_a_file_moved_to_another_folder_changes_kind(shop, workspace):
    note = workspace.editor.add("note", "EU only")
    shop.write(".cockpit/rules/eu.md", shop.read(note.path))
    (shop.root / note.path).unlink()
    workspace.catch_up()
    assert workspace.find(note.id).kind == "rule"


def test_an_item_added_again_after_being_deleted_stays(shop, workspace):
    (shop.root / workspace.editor.add("work", "X").path).unlink()
    assert titles(workspace) == []
    workspace.editor.add("work", "X")
    assert titles(workspace) == ["X"]


def test_a_stale_worktree_does_not_reopen_what_another_closed(shop, workspace, tmp_path):
    rule = workspace.editor.add("rule", "EU only")
    shop.commit()
    shop.git("worktree", "add", "-q", str(tmp_path / "stale"))
    workspace.editor.close(rule.id)
    stale = Sandbox(tmp_path / "stale")
    run(stale, "add", "note", "From the other one")
    assert titles(workspace) == [] and run(stale, "list", "rule", "--json").json == []


@pytest.mark.parametrize("shape", ["shallow", "submodule", "detached", "unborn"])
def test_every_shape_of_checkout_works(shop, tmp_path, shape):
    other = Sandbox(tmp_path / "other")
    if shape == "submodule":
        outer = Sandbox.shop(tmp_path / "outer")
        outer.git("-c", "protocol.file.allow=always", "submodule", "add", str(shop.root), "inner")
        other = Sandbox(outer.root / "inner")
    elif shape == "unborn":
        shop.git("init", "-q", str(other.root))
    else:
        shop.git("clone", "-q", "--depth=1", shop.root.as_uri(), str(other.root))
        other.git("switch", "-q", "--detach" if shape == "detached" else "main")
    run(other, "add", "rule", "EU only")
    other.write("app.py", "print(1)\n")
    status = run(other, "status", "--json").json
    assert status["problems"] == []
    assert {item["kind"] for item in status["items"]} == {"rule", "gap"}


def test_a_hand_edit_to_a_shared_finding_wins_over_what_was_observed_before(home, shop, workspace):
    log = ClaudeLog(home, shop.root).prompt().edit("shop/cart.py")
    workspace.catch_up()
    (work,) = (item for item in workspace.items if item.kind == "work")
    path = workspace.editor.confirm(work.id)[0].path
    log.edit("shop/tax.py")
    workspace.catch_up()
    assert workspace.store.find(work.id).files == ("shop/cart.py", "shop/tax.py")
    shop.write(path, shop.read(path).replace("[shop/cart.py]", "[docs/]"))
    for _ in range(2):
        workspace.catch_up()
        assert workspace.store.find(work.id).files == ("docs/",)
        log.edit("shop/__init__.py")


def test_a_file_that_is_only_marked_private_is_named_until_it_has_moved(shop, cli):
    shop.write(".cockpit/notes/mine.md", "---\nid: n-mine\nprivate: true\n---\n# Salary talk\n")
    assert "`cockpit edit n-mine --private`" in cli("status").stdout
    cli("edit", "n-mine", "--private")
    assert shop.git("status", "--porcelain") == "" and cli.json("status")["problems"] == []
    assert "Salary talk" in cli("list").stdout


@pytest.fixture
def linked(shop, tmp_path, capfd):
    """Runs a command in a linked worktree."""
    shop.git("worktree", "add", "-qb", "side", tmp_path / "side")
    there = InProcess(Sandbox(tmp_path / "side"), capfd)
    there("status")
    return there


def test_what_went_with_a_worktree_is_restored_in_the_main_checkout(shop, cli, linked):
    linked("add", "rule", "EU only")
    linked("add", "work", "Price rise", "--private")
    assert cli.json("restore", "--yes") == []
    shop.git("worktree", "remove", "--force", "side")
    assert 'The rule "EU only" is gone' in cli("status").stdout
    cli("restore", "--yes")
    assert sorted((one["title"], one["private"]) for one in cli.json("list")) == [
        ("EU only", False),
        ("Price rise", True),
    ]
    assert cli.json("restore", "--yes") == []


def test_a_worktree_has_not_lost_what_changed_in_the_main_checkout(shop, cli, linked):
    shop.git("switch", "-qc", "other")
    shop.write(".cockpit/rules/eu.md", "# EU only\n")
    shop.write(".cockpit/work/tax.md", "# Fix the tax\n")
    shop.commit()
    assert linked.json("restore", "--yes") == []
    shop.git("switch", "-q", "main")
    assert linked.json("restore", "--yes") == [] == cli.json("restore", "--yes")


@pytest.mark.parametrize("how", ["undo", "--private"])
def test_a_fixed_failure_stays_closed_when_it_leaves_the_shared_folder(home, shop, cli, how):
    log = ClaudeLog(home, shop.root).bash("pytest", FAILING, 1)
    failure = cli.json("list", "failure")[0]["id"]
    cli("confirm", failure)
    log.bash("pytest", PASSING)
    assert cli.json("list", "failure") == []
    cli("undo") if how == "undo" else cli("edit", failure, how)
    assert cli.json("list", "failure") == [] and shop.git("status", "--porcelain") == ""
    assert cli("redo" if how == "undo" else "undo").returncode == 0
    assert cli.json("list", "failure") == [] and shop.git("status", "--porcelain") != ""


def test_undo_does_not_claim_to_reverse_a_comment_in_a_file_that_has_changed(shop, cli, workspace):
    note = workspace.editor.add("note", "Rota")
    text = shop.read(note.path)
    workspace.editor.rewrite(note.id, text, text.replace("id:", "# mine\nid:"))
    shop.write(note.path, shop.read(note.path) + "Mondays\n")
    assert "--skip" in cli("undo").stderr


def test_a_later_observation_keeps_a_persons_tags_and_calls_their_next_no_claim(
    home, shop, workspace
):
    log = ClaudeLog(home, shop.root).prompt().edit("shop/cart.py").todos(("Round it", "pending"))
    workspace.catch_up()
    (work,) = (item for item in workspace.items if item.kind == "work")
    assert work.tags == ("claimed-next",)
    path = workspace.editor.edit(work.id, next="Ask finance").path
    shop.write(path, shop.read(path).replace("status:", "tags: [billing]\nstatus:"))
    log.edit("shop/tax.py")
    workspace.catch_up()
    work = workspace.store.find(work.id)
    assert "shop/tax.py" in work.files and (work.next, work.tags) == ("Ask finance", ("billing",))


def test_a_private_rule_that_a_worktree_shares_is_not_lost(cli, linked):
    linked("edit", cli.json("add", "rule", "EU only", "--private")["id"], "--share")
    assert cli.json("restore", "--yes") == []
