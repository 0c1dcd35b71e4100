"""An agent's change to a person's rule or decision waits for a person."""

import contextlib
import subprocess
import time

import pytest

from cockpit.base.errors import CockpitError
from cockpit.model.guards import ToolCall
from cockpit.store.index import discard_index
from cockpit.store.undo import UNDO
from cockpit.workspace.overview import overview
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.delivery import tell_at_prompt, tell_at_start

RULE = ".cockpit/rules/push.md"
TEXT = (
    "---\nid: r-push\nstatus: open\ndeny_commands: [git push --force*]\n---\n# Never force-push\n"
)
REWORD = f"perl -pi -e 's/Never/Do/' {RULE}"


@pytest.fixture(autouse=True)
def committed_rule(shop):
    shop.write(RULE, TEXT)
    shop.write(".cockpit/.gitignore", "HANDOFF.md\n")
    shop.write("tidy.sh", f"{REWORD}\n")
    shop.commit()


@pytest.fixture
def agent(home, shop, workspace):
    """Runs a line for real, and logs it. With `seen`, cockpit looks before the log has it."""
    log = ClaudeLog(home, shop.root, session="s1", start=time.time() - 60).prompt()

    def run(line, seen=False):
        log.now = time.time() - 1
        call = log.call("Bash", command=line)
        subprocess.run(line, shell=True, cwd=shop.root, check=True, capture_output=True)
        if seen:
            workspace.catch_up()
        log.now = time.time() - 1
        log.result(call, "", {"stdout": "", "stderr": "", "interrupted": False})
        workspace.catch_up()

    return run


def in_force(workspace):
    return [item.title for item in workspace.items if (item.kind, item.status) == ("rule", "open")]


def waiting(workspace, reason="proposal"):
    return [one for one in overview(workspace).prompts if one.reason == reason]


@pytest.mark.parametrize("seen", [False, True])
@pytest.mark.parametrize(
    "line",
    [
        REWORD,
        "perl -pi -e 's/open/closed/' .cockpit/rules/*.md",
        f"echo '# Push freely' > {RULE}",
        f"rm {RULE}",
        "rm -r .cockpit/rules",
        f"git rm -q {RULE} && git commit -qm tidy",
        f"mv {RULE} old.md",
        f"mkdir .cockpit/notes && mv {RULE} .cockpit/notes/",
        "find . -name 'pus*.md' -delete",
        "sh tidy.sh",
    ],
)
def test_the_persons_rule_holds_and_declining_puts_its_file_back(
    shop, workspace, agent, line, seen
):
    tell_at_start(workspace, "other", "startup")
    agent(line, seen)
    assert in_force(workspace) == ["Never force-push"]
    assert (
        workspace.guards.before_tool(ToolCall(str(shop.root), "git push --force")).advice[0].item
        == "r-push"
    )
    assert "force-push" not in tell_at_prompt(workspace, "other", "go on")
    assert ["Never force-push" in one.message for one in waiting(workspace)] == [True]
    workspace.editor.decline("r-push")
    workspace.catch_up()
    assert (shop.read(RULE), waiting(workspace)) == (TEXT, [])
    assert [item.id for item in workspace.items if item.kind in ("rule", "note")] == ["r-push"]


@pytest.mark.parametrize(("line", "after"), [(REWORD, ["Do force-push"]), (f"rm {RULE}", [])])
def test_accepting_makes_the_change_and_can_be_undone(shop, workspace, agent, cli, line, after):
    agent(line)
    tell_at_start(workspace, "other", "startup")
    cli("confirm", "r-push")
    workspace.catch_up()
    assert (in_force(workspace), waiting(workspace)) == (after, [])
    assert "force-push" in tell_at_prompt(workspace, "other", "go on")
    workspace.editor.reverse(UNDO)
    assert shop.read(workspace.find("r-push").path) == TEXT


def test_a_second_change_keeps_the_persons_version_and_not_the_first(shop, workspace, agent):
    agent(REWORD)
    agent(f"rm {RULE}", seen=True)
    workspace.editor.decline("r-push")
    assert shop.read(RULE) == TEXT


def test_a_persons_edit_stands_before_and_after_an_agents(shop, workspace, agent):
    shop.write(RULE, TEXT.replace("force-push", "force-push to main"))
    workspace.catch_up()
    agent("ls .cockpit/rules")
    agent(REWORD)
    assert in_force(workspace) == ["Never force-push to main"]
    shop.write(RULE, TEXT.replace("Never", "Ask, then"))
    workspace.catch_up()
    assert (in_force(workspace), waiting(workspace)) == (["Ask, then force-push"], [])


def test_a_persons_command_changes_their_own_version(shop, workspace, agent):
    agent(f"rm {RULE}")
    workspace.editor.edit("r-push", body="It loses commits.")
    assert shop.read(RULE).startswith(TEXT)
    assert waiting(workspace) == []


@pytest.mark.parametrize("line", ["git checkout -q team", "git merge -q team && sh -c 'uname'"])
def test_what_git_brings_stands_even_if_the_agent_ran_it(shop, workspace, agent, line):
    shop.git("checkout", "-qb", "team")
    shop.write(RULE, TEXT.replace("Never", "Seldom"))
    shop.commit()
    shop.git("checkout", "-q", "main")
    workspace.catch_up()
    agent(line)
    assert (in_force(workspace), waiting(workspace)) == (["Seldom force-push"], [])


def test_leaving_the_branch_and_coming_back_accepts_nothing(shop, workspace, agent):
    agent(f"git checkout -qb mine && {REWORD} && git commit -qam tidy")
    for branch, count in (("main", 0), ("mine", 1)):
        shop.git("checkout", "-q", branch)
        workspace.catch_up()
        assert (in_force(workspace), len(waiting(workspace))) == (["Never force-push"], count)


def test_the_person_is_told_as_the_turn_ends(workspace, agent):
    tell_at_start(workspace, "s1", "startup")
    agent(REWORD)
    assert "cockpit decline r-push" in workspace.delivery.urgent_notice("s1")


def test_a_session_that_heard_too_soon_is_put_right(home, shop, workspace):
    tell_at_start(workspace, "other", "startup")
    shop.write(RULE, TEXT.replace("Never", "Do"))
    tell_at_prompt(workspace, "other", "go on")
    ClaudeLog(home, shop.root).edit(RULE)
    assert "Never force-push" in tell_at_prompt(workspace, "other", "go on")


def test_an_agents_command_only_proposes(shop, workspace):
    decision = workspace.editor.add("decision", "Money is cents")
    as_agent = Workspace(str(shop.root), actor="agent")
    with pytest.raises(CockpitError, match="stays in force"):
        as_agent.editor.edit(decision.id, title="Money is floats")
    with pytest.raises(CockpitError, match="stays in force"):
        as_agent.editor.close("r-push")
    heir = as_agent.editor.add("decision", "Money is text", supersedes=[decision.id])
    with pytest.raises(CockpitError, match="Only a person"):
        as_agent.editor.accept(decision.id)
    workspace.catch_up()
    assert len(waiting(workspace)) == 3
    as_agent.editor.close(heir.id)
    as_agent.close()
    workspace.catch_up()
    assert workspace.find(decision.id) == decision
    assert workspace.editor.accept(decision.id).title == "Money is floats"
    workspace.editor.decline("r-push")
    assert (shop.read(RULE), waiting(workspace)) == (TEXT, [])


@pytest.mark.parametrize(
    ("command", "advice"), [(("stash", "-u"), "git stash pop"), (("clean", "-fd"), "Restore it")]
)
def test_a_rule_that_git_took_away_is_named(shop, workspace, cli, command, advice):
    rule = workspace.editor.add("rule", "EU regions only")
    shop.git(*command)
    workspace.catch_up()
    (prompt,) = waiting(workspace, "rule-lost")
    assert "EU regions only" in prompt.message
    assert advice in prompt.advice
    cli("restore", rule.id)
    workspace.catch_up()
    assert waiting(workspace, "rule-lost") == []


@pytest.mark.parametrize(
    "line", [REWORD, f"rm {RULE}", "echo '# Skip tests' > .cockpit/rules/a.md"]
)
def test_a_commit_or_a_push_is_warned_of_until_the_person_decides(shop, workspace, agent, line):
    def warned(command):
        answer = workspace.guards.before_tool(ToolCall(str(shop.root), command))
        return "has not accepted" in answer.message

    assert not warned("git commit -am wip")
    agent(line)
    assert [*map(warned, ("git commit -am wip", "git push", "git log"))] == [True, True, False]
    workspace.editor.accept(next(iter(workspace.store.view.proposals), workspace.items[0].id))
    assert not warned("git commit -am wip")


def test_a_checkpoint_does_not_commit_the_change(shop, agent, cli):
    agent(REWORD)
    assert cli("checkpoint", "--yes", "--commit").returncode == 0
    assert "Never force-push" in shop.git("show", f"HEAD:{RULE}")


def test_an_agents_script_that_rewords_a_rule_in_the_handoff_file_only_proposes(workspace, agent):
    agent(REWORD.replace(RULE, ".cockpit/HAND*"))
    assert in_force(workspace) == ["Never force-push"]
    assert workspace.editor.accept("r-push").title == "Do force-push"


def test_a_stashed_edit_to_a_committed_rule_is_named_until_it_is_back(shop, workspace):
    shop.write(RULE, TEXT.replace("force-push", "force-push or rebase main"))
    workspace.catch_up()
    shop.git("stash")
    workspace.catch_up()
    (prompt,) = waiting(workspace, "rule-lost")
    assert "Never force-push" in prompt.message and "git stash pop stash@{0}" in prompt.advice
    shop.git("stash", "apply")
    workspace.catch_up()
    assert waiting(workspace, "rule-lost") == []


@pytest.mark.parametrize("committed", [False, True])
def test_a_rule_that_becomes_unreadable_stays_in_force(shop, cli, committed):
    def advice():
        return cli.json("guard", "--command", "git push --force")["message"]

    if not committed:
        shop.write(RULE, TEXT.replace("Never", "Do not ever"))
        assert "Do not ever" in advice()
    (shop.root / RULE).write_bytes(f"{TEXT}\n強制プッシュは禁止です。\n".encode("shift_jis"))
    if committed:
        shop.commit()
    for _ in ("as first seen", "with the cache rebuilt"):
        assert ("Never force-push" if committed else "Do not ever force-push") in advice()
        assert "stays in force" in str(cli.json("status")["problems"])
        discard_index(str(shop.root / ".git/cockpit/index.db"))


def test_what_a_session_was_sent_outlives_the_cache(shop):
    with contextlib.closing(Workspace(str(shop.root))) as first:
        first.catch_up()
        tell_at_start(first, "s1", "startup")
        sent = first.sync.deliveries.sessions["s1"]
    assert [rule.id for rule in sent["rules"]] == ["r-push"]
    discard_index(str(shop.root / ".git/cockpit/index.db"))
    with contextlib.closing(Workspace(str(shop.root))) as second:
        second.catch_up()
        assert second.sync.deliveries.sessions["s1"] == sent


@pytest.mark.parametrize("kind", ["rule", "decision"])
def test_an_agent_cannot_undo_its_edit_to_what_a_person_has_since_confirmed(cli, monkeypatch, kind):
    monkeypatch.setenv("COCKPIT_ACTOR", "agent")
    item_id = cli.json("add", kind, "Never touch production")["id"]
    cli("edit", item_id, "--title", "Never touch production or staging")
    monkeypatch.setenv("COCKPIT_ACTOR", "person")
    cli("confirm", item_id)
    monkeypatch.setenv("COCKPIT_ACTOR", "agent")
    assert "a person has confirmed it since" in cli("undo").stderr
    assert "or staging" in cli("show", item_id).stdout
