import io
import sys

import pytest
from rich.console import Console
from rich.markdown import Markdown

from cockpit.base.errors import CockpitError
from cockpit.checkpoints.records import carried_on, last_checkpoint_time
from cockpit.evidence.session_notes import REQUEST
from tests.checkpoints.team import Clone
from tests.support.outputs import FAILING, PASSING

TOKEN = "ghp_" + "a1b2c3d4e5" * 3
ACCOUNT = "Hypothesis: {}\n\nDead ends:\n- Rounding first"


def said(checkpoint):
    return {(entry["section"], entry["text"], entry["basis"]) for entry in checkpoint["entries"]}


def committed(clone):
    return clone.git("show", "--name-only", "--format=", "HEAD").split()


def install_hook(clone, script):
    clone.write(".git/hooks/pre-commit", f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_a_draft_keeps_what_was_observed_claimed_and_stated_apart(ann):
    log = ann.work_on_discount().prompt("We'll use Decimal. Never touch billing.").reply("Noted.")
    log.prompt(REQUEST).reply(ACCOUNT.format("it is taken as an amount"))
    checkpoint = ann.do("checkpoint")
    assert said(checkpoint) >= {
        ("Objective", "Fix the percentage discount in the cart.", "observed"),
        ("Done", "I changed the tax rate.", "claimed"),
        ("Checks", "pytest -q", "observed"),
        ("Failures", "test_discount fails", "observed"),
        ("Hypothesis", "it is taken as an amount", "claimed"),
        ("Dead ends", "Rounding first", "claimed"),
        ("Code", "1 uncommitted file, not in that commit", "observed"),
    }
    assert "result: failed, before the last edit" in ann.read(checkpoint["path"])
    assert checkpoint["commit"] == ann.git("rev-parse", "HEAD").strip()
    assert "Dead end: Rounding first · claimed" in ann.brief()
    assert checkpoint["path"] in ann.run("checkpoint", "--opening").out


def test_a_later_checkpoint_copies_nothing_and_replaces_the_hypothesis(ann):
    log = ann.work_on_discount().prompt("We'll use Decimal.").reply("Noted.")
    for hypothesis in ("the first idea", "the first idea", "a better idea"):
        log.prompt(REQUEST).reply(ACCOUNT.format(hypothesis))
        ann.do("checkpoint")
    titles = [item["title"] for item in ann.do("list")]
    assert len(titles) == len(set(titles))
    assert [title for title in titles if "idea" in title] == ["Hypothesis: a better idea"]


def test_work_done_before_the_branch_was_made_is_in_its_checkpoint(team):
    ann = team.clone("Ann Author")
    ann.work_on_discount()
    ann.do("status")
    ann.git("switch", "-qc", "late")
    ann.git("commit", "-qam", "Raise the rate")
    assert ("Failures", "test_discount fails", "observed") in said(ann.do("handoff"))
    ann.git("switch", "-qc", "unrelated", "main")
    assert not any(section == "Checks" for section, _, _ in said(ann.do("checkpoint")))


def test_the_preview_is_exactly_what_is_written(ann):
    ann.work_on_discount().prompt("Let's go with Decimal.")
    ann.do("add", "note", f"The token is {TOKEN}")
    workspace = ann.open()
    draft = workspace.checkpoints.draft().addressed_to("Bo")
    before = ann.git("status", "--porcelain", "-uall")
    shown = workspace.checkpoints.preview(draft, commit=True)
    assert ann.git("status", "--porcelain", "-uall") == before
    assert shown.warnings[1].startswith("Bo will not get 1 uncommitted file: shop/tax.py.")
    workspace.checkpoints.share(draft, commit=True, seen=shown)
    assert {path: ann.read(path) for path in committed(ann)} == dict(shown.files)
    with pytest.raises(CockpitError, match="already written"):
        workspace.checkpoints.share(draft)


def test_private_items_secrets_and_home_paths_never_travel(ann, home):
    log = ann.work_on_discount().prompt(f"We'll use the key in {home}/keys, token={TOKEN}.")
    ann.do("add", "work", "Interview at Initech", "--private")
    log.prompt(REQUEST).reply(ACCOUNT.format("distracted by the interview at Initech"))
    ann.do("add", "work", f"Rotate {TOKEN}", "--next", "see /Users/ann/notes.txt")
    ann.write(".cockpit/notes/mine.md", "---\nprivate: true\n---\n# Salary talk\n")
    ann.do("handoff", "-m", f"Run {ann.root}/shop/cart.py with {TOKEN}", "--commit")
    history = ann.git("log", "-p").lower()
    for kept in ("initech", "salary", "a1b2c3d4e5", str(home), "/users/ann", str(ann.root)):
        assert kept.lower() not in history
    assert "run shop/cart.py with [redacted]" in history
    assert "see ~/notes.txt" in history


def test_editing_the_draft_decides_what_is_shared(ann):
    ann.work_on_discount().prompt("We'll use Decimal.")
    ann.do("add", "note", "Unrelated")
    withheld = ann.do("add", "decision", "Drop coupons")
    workspace = ann.open()
    draft = workspace.checkpoints.draft()
    lines = [line for line in draft.text.splitlines() if "Drop coupons" not in line]
    text = "\n".join(lines).replace("divide the percent by 100 (claimed)", "ask finance")
    text = text.replace("Fix the percentage discount in the cart.", "Mend discounts")
    workspace.checkpoints.share(
        draft.edited(f"{text}\n\n## Open questions\nWho owns VAT?\n"), commit=True
    )
    items = {item["title"]: item for item in ann.do("list")}
    assert items["Mend discounts"]["next"] == "ask finance"
    assert items["Who owns VAT?"]["status"] == "proposed"
    assert "We'll use Decimal." not in items
    assert withheld["path"] not in committed(ann)


def test_undo_takes_the_items_back_and_leaves_the_file(ann):
    ann.work_on_discount()
    ann.do("add", "work", f"Rotate {TOKEN}")

    def items():
        return sorted((item["title"], item["local"]) for item in ann.do("list"))

    before = items()
    checkpoint = ann.do("checkpoint")
    assert items() != before
    ann.do("undo")
    assert items() == before
    assert (ann.root / checkpoint["path"]).exists()


def test_a_workaround_is_offered_and_travels_in_the_file(ann):
    log = ann.log().prompt("Run the cart's tests.")
    log.bash("pytest -q", "bash: pytest: command not found", exit_code=127)
    log.bash("uv run pytest -q", PASSING)
    (offer,) = ann.open().checkpoints.draft().offers
    assert "uv run pytest" in offer.detail("workaround")
    ann.do("checkpoint", "--no-offers")
    assert "workaround" not in ann.shared_text()
    ann.do("checkpoint")
    assert "workaround: " in ann.shared_text()
    assert not (ann.root / ".cockpit/failures").exists()


def test_a_draft_whose_item_has_since_become_private_is_refused(ann):
    work = ann.do("add", "work", "Something of my own")
    workspace = ann.open()
    draft = workspace.checkpoints.draft()
    workspace.editor.edit(work["id"], private=True)
    with pytest.raises(CockpitError, match="is private"):
        workspace.checkpoints.share(draft)


def test_with_no_terminal_it_needs_yes_and_writes_nothing(ann, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    ann.work_on_discount()
    ran = ann.run("handoff", "--to", "bo")
    assert (ran.status, ann.shared_text()) == (1, "")
    assert "--yes" in ran.err
    assert "test_discount fails" in ran.out


def test_what_an_agent_writes_is_claimed(ann, monkeypatch):
    ann.work_on_discount().prompt("We'll use Decimal.")
    monkeypatch.setenv("COCKPIT_ACTOR", "agent")
    checkpoint = ann.do("checkpoint", "-m", "All finished")
    assert checkpoint["source"] == "agent"
    assert "an agent's (claimed)" in ann.read(checkpoint["path"])
    assert ann.do("list", "decision") == []
    assert "Only a person" in ann.run("checkpoint", "--edit", "--yes").err


def test_without_init_it_stays_out_of_git_and_says_so(shop, capsys):
    solo = Clone(shop.root, capsys)
    refused = solo.run("checkpoint", "--commit", "--yes")
    assert (refused.status, (shop.root / ".cockpit").exists()) == (1, False)
    assert "cockpit init" in refused.err
    checkpoint = solo.do("checkpoint", "-m", "Alone")
    assert checkpoint["reach"] == "local"
    assert "git ignores .cockpit/" in checkpoint["warnings"][0]
    assert shop.git("status", "--porcelain") == ""


def test_commit_leaves_what_was_staged_as_it_was(ann):
    ann.do("add", "work", "Coupons")
    ann.write("shop/tax.py", "RATE = 0.3\n")
    ann.write("shop/new.py", "")
    ann.git("add", "shop")
    ann.write("shop/tax.py", "RATE = 0.4\n")
    staged = ann.git("diff", "--cached")
    install_hook(ann, "touch .git/hook-ran")
    ann.do("checkpoint", "--commit")
    assert all(path.startswith(".cockpit/") for path in committed(ann))
    assert ann.git("diff", "--cached") == staged
    assert ann.read("shop/tax.py") == "RATE = 0.4\n"
    assert (ann.root / ".git/hook-ran").exists()


def test_commit_takes_in_removed_items_whether_or_not_they_are_staged(ann):
    first, second = (ann.do("add", "note", title)["path"] for title in ("One", "Two"))
    ann.commit()
    ann.git("rm", "-q", first)
    (ann.root / second).unlink()
    ann.do("checkpoint", "--commit")
    assert ann.git("status", "--porcelain") == ""


def test_a_hook_that_refuses_leaves_the_file_and_a_clean_index(ann):
    install_hook(ann, "echo lint says no >&2; exit 1")
    ran = ann.run("checkpoint", "-m", "Kept", "--commit", "--yes")
    assert (ran.status, "lint says no" in ran.err) == (1, True)
    assert ann.git("status", "--porcelain") == "?? .cockpit/checkpoints/\n"


def test_a_hook_that_adds_to_the_commit_is_reported(ann):
    install_hook(ann, "echo x > stamp.txt; git add stamp.txt")
    assert "also put stamp.txt" in ann.run("checkpoint", "--commit", "--yes").err


def test_commit_is_refused_mid_merge_before_anything_is_written(ann):
    ann.commit("Ours")
    ann.git("switch", "-q", "main")
    ann.git("merge", "-q", "--no-ff", "--no-commit", "discounts")
    ran = ann.run("handoff", "--commit", "--yes")
    assert (ran.status, ann.shared_text()) == (1, "")
    assert "during a merge" in ran.err


def test_a_handoff_warns_of_unpushed_code_and_a_detached_head(ann):
    ann.write("shop/tax.py", "RATE = 0.3\n")
    ann.commit()
    ann.git("switch", "-q", "--detach")
    handoff = ann.do("handoff", "--to", "Bo")
    assert (handoff["branch"], "-detached-" in handoff["path"]) == (None, True)
    assert "1 unpushed commit" in handoff["warnings"][1]
    assert "detached" in handoff["warnings"][2]


def test_it_shows_as_not_pushed_until_it_is(ann):
    workspace = ann.open()
    name = ann.do("checkpoint")["id"]
    assert workspace.checkpoints.not_pushed() == {name: "not committed"}
    ann.commit()
    assert workspace.checkpoints.not_pushed() == {name: "not pushed"}
    assert "not pushed" in ann.run("checkpoint", "--list").out
    ann.push()
    assert workspace.checkpoints.not_pushed() == {}


def test_hooks_learn_of_this_branchs_newest_checkpoint(ann):
    store = ann.open().store
    assert (carried_on(store, "discounts")[0], last_checkpoint_time(store)) == (frozenset(), None)
    first = ann.do("add", "work", "First")["id"]
    ann.do("checkpoint")
    assert carried_on(store, "discounts")[0] == {first}
    ann.do("close", first)
    second = ann.do("add", "work", "Second")["id"]
    earlier = last_checkpoint_time(store)
    ann.do("checkpoint")
    assert carried_on(store, "discounts")[0] == {second}
    assert carried_on(store, "main")[0] == frozenset()
    assert last_checkpoint_time(store) > earlier


def test_a_linked_folder_is_not_written_through(ann, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (ann.root / ".cockpit/checkpoints").symlink_to(tmp_path / "elsewhere")
    assert "is a link" in ann.run("checkpoint", "--yes").err
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_the_preview_shows_the_comments_and_keys_that_travel_with_an_item(ann):
    ann.write(".cockpit/work/a.md", "---\n# ask Bo\nclient: Acme\n---\n# Fix /home/bo/notes\n")
    workspace = ann.open()
    draft = workspace.checkpoints.draft()
    shown = workspace.checkpoints.preview(draft).files[1]
    workspace.checkpoints.share(draft)
    assert "Acme" in shown.text and ann.read(shown.path) == shown.text


CUSTOMER = "Zorblat (account 7700-1234) was charged twice and is angry. Find out why."


def test_observed_items_and_the_agents_account_travel_in_one_file(ann):
    log = ann.log().prompt(CUSTOMER).bash("pytest -q", FAILING, exit_code=1).edit("shop/tax.py")
    log.prompt(REQUEST).reply(ACCOUNT.format("Zorblat has two carts"))
    checkpoint = ann.do("checkpoint", "--commit")
    assert committed(ann) == [checkpoint["path"]]
    assert ann.git("log", "-1", "--format=%B").strip() == "Checkpoint by Ann Author: discounts"
    assert ann.git("status", "--porcelain", ".cockpit") == ""
    assert "Hypothesis: Zorblat has two carts" in ann.brief()
    failure = ann.do("list", "failure")[-1]
    assert not ann.do("confirm", failure["id"])["local"]


def test_text_taken_out_of_the_draft_is_in_no_commit_then_or_later(ann):
    ann.log().prompt(f"{CUSTOMER}\nZorblat called again.").edit("shop/tax.py").reply("Looked.")
    workspace = ann.open()
    draft = workspace.checkpoints.draft()
    text = draft.text.replace(CUSTOMER, "Fix the double charge", 1)
    text = "\n".join(line for line in text.splitlines() if "Zorblat" not in line)
    workspace.checkpoints.share(draft.edited(text), commit=True)
    ann.do("checkpoint", "--commit")
    history = ann.git("log", "-p")
    assert "Zorblat" not in history
    assert history.count("Fix the double charge") == 2


def test_the_body_has_no_keys_sessions_or_rules_and_failures_come_first(ann):
    log = ann.work_on_discount().reply("All tests pass.")
    rule = ann.do("add", "rule", "No new dependencies")
    checkpoint = ann.do("handoff")
    body = checkpoint["body"]
    assert [one for one in ("key:", log.session, "No new dependencies") if one in body] == []
    assert "1 rule in force" in body
    assert rule["id"] in checkpoint["items"]
    assert body.index("## Failures") < body.index("## Unverified") < body.index("## Done")
    assert ann.do("review", "--show", checkpoint["id"])["entries"] == checkpoint["entries"]
    (failure,) = (one for one in checkpoint["entries"] if one["section"] == "Failures")
    assert failure["details"]["key"][0].startswith("failure:")


def test_the_request_keeps_its_list_and_loses_an_unticked_decision(ann):
    ann.log().prompt("Add gift cards. We'll use Decimal.\n\n- redeem\n- balance").edit("shop/a.py")
    body = ann.do("checkpoint")["body"]
    assert "\n    - redeem\n    - balance\n" in body
    assert "Decimal" not in body


def test_observed_work_that_was_made_private_takes_the_agents_summary_with_it(ann):
    ann.work_on_discount()
    ann.do("edit", ann.do("list", "work")[0]["id"], "--private")
    body = ann.do("checkpoint")["body"]
    assert ("I changed" in body, "test_discount fails" in body) == (False, True)


def test_what_is_left_out_is_counted(ann):
    for number in range(45):
        ann.write(f".cockpit/work/{number}.md", f"# Task {number}\n")
        ann.write(f"shop/m{number}.py", "")
    body = ann.do("handoff")["body"]
    assert body.count("- Task ") == 40
    assert "5 more under Objective" in body
    assert "15 more under files" in body


def test_long_notes_are_not_cut_short_by_editing_the_draft(ann):
    ann.do("add", "work", "Coupons", "--body", "A typo. " + "More words. " * 300)
    workspace = ann.open()
    draft = workspace.checkpoints.draft()
    assert "more characters of notes" in draft.text
    with pytest.raises(CockpitError, match="only the start"):
        workspace.checkpoints.share(draft.edited(draft.text.replace("A typo", "No typo")))


def test_an_agents_checkpoint_quotes_none_of_the_users_words(ann, monkeypatch):
    log = ann.log().prompt(f"{CUSTOMER}\nNever email Zorblat.").edit("shop/tax.py")
    log.bash("pytest -q", FAILING, exit_code=1).prompt("We'll use Zorblat's old card.")
    log.edit("shop/cart.py").reply(f"You said: {CUSTOMER}\n\nNext step: add a lock")
    monkeypatch.setenv("COCKPIT_ACTOR", "agent")
    ann.do("handoff", "-m", f"Half done: {CUSTOMER}", "--commit")
    history = ann.git("log", "-p", "-1")
    assert [word for word in ("Zorblat", "7700", "angry") if word in history] == []
    for kept in ("Changes to cart.py, tax.py", "add a lock", "test_discount fails", "Half done"):
        assert kept in history


@pytest.mark.parametrize(("answer", "shared"), [("y", True), ("", False), (None, False)])
def test_a_spotted_decision_is_shared_only_when_ticked(ann, monkeypatch, answer, shared):
    ann.work_on_discount().prompt("We'll use Decimal.")
    terminal = io.StringIO(f"{answer}\ny\n")
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", terminal)
    assert ann.run("checkpoint", *["--yes"] * (answer is None)).status == 0
    assert ("Decimal" in ann.shared_text(), bool(ann.do("list", "decision"))) == (shared, shared)


@pytest.mark.parametrize(
    ("option", "value", "repeated"),
    [
        ("--next", "Call Zed about the offer", "I will call Zed about the  OFFER."),
        ("--body", "Secret.\n\nZed wants nine million for it all", "So Zed wants nine million."),
        ("--done-when", "Zed signs", "Done when **Zed** signs."),
        ("--link", "https://example.com/Zed", "See https://example.com/Zed."),
        ("--file", "deals/Zed.md", "I read deals/Zed.md."),
        ("--check", "./sign.sh Zed", "I ran ./sign.sh Zed."),
        ("--next", "给Zed打电话谈报价", "接下来我会给Zed打电话。"),
    ],
)
def test_no_field_of_a_private_item_travels(ann, monkeypatch, option, value, repeated):
    ann.do("add", "work", "Acquire Globex", "--private", option, value)
    ann.work_on_discount().edit("shop/cart.py").reply(repeated)
    monkeypatch.setenv("COCKPIT_ACTOR", "agent")
    ann.do("add", "decision", "Go on", "--body", repeated)
    checkpoint = ann.do("checkpoint", "-m", repeated, "--commit")
    assert "Zed" not in ann.git("log", "-p")
    assert "repeats a private item" in checkpoint["warnings"][0]
    assert "test_discount fails" in checkpoint["body"]


def test_a_private_task_keeps_the_sessions_prose_out_but_hides_no_failure(ann):
    work = ann.do("add", "work", "Discount", "--private", "--file", "shop/tax.py")
    ann.do("pick", work["id"])
    ann.work_on_discount()
    body = ann.do("checkpoint")["body"]
    assert [one for one in ("percent", "I changed") if one in body] == []
    for kept in ("test\\_[private] fails", "shop/tax.py", "lines about private work"):
        assert kept in body


def test_a_file_that_appears_after_the_preview_stops_the_commit(ann):
    earlier = ann.do("checkpoint", "-m", "Earlier")
    workspace = ann.open()
    draft = workspace.checkpoints.draft()
    shown = workspace.checkpoints.preview(draft, commit=True)
    assert dict(shown.also_committed) == {earlier["path"]: ann.read(earlier["path"])}
    ann.do("add", "note", "Nobody saw this")
    with pytest.raises(CockpitError, match="changed after the preview"):
        workspace.checkpoints.share(draft, commit=True, seen=shown)


def test_init_marks_checkpoints_as_generated(ann):
    ann.write(".cockpit/.gitattributes", "*.md text")
    for _ in range(2):
        ann.do("init", "--agent", "claude-code")
    path = ann.do("checkpoint", "--commit")["path"]
    marks = ann.git("check-attr", "linguist-generated", "text", "--", path)
    assert marks == f"{path}: linguist-generated: true\n{path}: text: set\n"
    assert ann.git("show", "HEAD:.cockpit/.gitattributes").count("checkpoints") == 1


def test_an_agents_checkpoint_quotes_no_earlier_message_that_it_repeats(ann, monkeypatch):
    late = "The merger with Quuxcorp closes on Friday."
    aside = "also Hildegard from billing leaves next week"
    log = ann.log().prompt("Fix the export.\n\n" + "Some background follows here. " * 30 + late)
    log.edit("shop/tax.py").prompt(aside).edit("shop/cart.py").prompt("go on")
    log.edit("shop/cart.py").reply(f"The export works. {late}\n\nNext step: note that {aside}")
    monkeypatch.setenv("COCKPIT_ACTOR", "agent")
    ann.do("add", "decision", aside)
    ann.do("handoff", "--commit")
    history = ann.git("log", "-p", "-1").lower()
    assert "the export works" in history
    assert [word for word in ("quuxcorp", "hildegard") if word in history] == []


def test_a_later_message_does_not_travel_as_the_tasks_title(ann):
    later = "Rework the cart rounding so that Quuxcorp invoices match their ledger totals exactly"
    log = ann.log().prompt("How does the cart rounding work?").reply("It rounds each line.")
    log.prompt(later).edit("shop/cart.py").reply("Done.")
    (work,) = ann.do("list", "work")
    assert "Quuxcorp" in work["title"]
    ann.do("handoff")
    assert "Quuxcorp" not in ann.shared_text()
    assert "How does the cart rounding work?" in ann.shared_text()


def test_a_long_list_names_each_folder_once_and_reads_back_whole(ann):
    paths = [f"shop/orders/shipping/step_{number}.py" for number in range(14)]
    paths += ["shop/odd/a, b.py", "shop/odd/{c}.py"]
    for path in paths:
        ann.write(path, "STEP = 1\n")
    ann.git("add", "shop")
    checkpoint = ann.open().checkpoints.draft(handoff=True).checkpoint
    (gap,) = checkpoint.under("Unverified")
    assert [value for label, value in gap.details if label == "files"] == sorted(paths)
    assert "shop/orders/shipping/{step_0.py, step_1.py, " in checkpoint.body


def test_a_handoff_with_many_files_checks_and_to_dos_fits_one_screen(ann):
    log = ann.log().prompt("Show the context files as a tree. " * 12)
    log.todos(*((f"Finish part {number} of the tree view", "completed") for number in range(9)))
    for command in ("ruff check", "mypy", "pytest -q", "npm test"):
        log.bash(command, "2 passed in 0.02s")
    for number in range(14):
        ann.write(path := f"frontend/src/components/shared/BrowserModal{number}.tsx", "x\n")
        log.edit(path)
    log.reply("The tree is in.\n\nNext step: add a toggle")
    screen = Console(width=120, file=io.StringIO())
    screen.print(Markdown(ann.open().checkpoints.draft(handoff=True).text))
    assert screen.file.getvalue().count("\n") <= 50


def test_a_shared_finding_that_is_written_again_loses_a_secret_in_any_field(ann):
    log = ann.work_on_discount()
    (failure,) = ann.do("list", "failure")
    ann.do("confirm", failure["id"])
    (path,) = (ann.root / ".cockpit/failures").glob("*.md")
    head, evidence = path.read_text().split("evidence:")
    leaking = evidence.replace("pytest -q", "DB_PASS=s3cretvalue pytest -q")
    assert leaking != evidence
    path.write_text(f"{head}author: Ann Author\nevidence:{leaking}")
    ann.commit()
    log.bash("pytest -q", FAILING, exit_code=1)
    ann.do("handoff", "--commit")
    assert "attempts: 2" in path.read_text()
    assert "s3cretvalue" not in path.read_text()
