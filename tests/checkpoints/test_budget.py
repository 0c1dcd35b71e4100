"""A draft fits one screen, and what it gives up for that is never what matters most."""

import io

from rich.console import Console
from rich.markdown import Markdown

from cockpit.checkpoints.budget import SCREEN_ROWS, fitted
from cockpit.model.checkpoints import SETTLED, Entry
from tests.support.outputs import FAILING

CHECKS = ("ruff check", "mypy zorblat", "npm test", "cargo test")
REQUEST = "Show the context files as a tree. " * 28


def rows(text):
    screen = Console(width=120, file=io.StringIO())
    screen.print(Markdown(text))
    return screen.file.getvalue().count("\n")


def long_session(clone):
    log = clone.log().prompt(REQUEST)
    done = [(f"Finish part {number} of the tree view", "completed") for number in range(9)]
    log.todos(*done, ("Add the toggle", "in_progress"), ("Write the docs", "pending"))
    log.bash("pytest -q", FAILING, exit_code=1)
    for command in CHECKS:
        log.bash(command, "2 passed in 0.02s")
    for number in range(6):
        clone.write(path := f"frontend/src/part{number}/BrowserModal.tsx", "x\n")
        log.edit(path)
    log.reply("The zorblat tree is in. " + "It folds and unfolds. " * 15)


def test_a_long_session_fits_and_keeps_the_failure_the_task_and_the_gap(ann):
    long_session(ann)
    draft = ann.open().checkpoints.draft(handoff=True)
    assert rows(draft.text) <= SCREEN_ROWS + 1
    for kept in ("test_discount fails", "Add the toggle", "Write the docs", REQUEST[:250]):
        assert kept in draft.text
    (gap,) = draft.checkpoint.under("Unverified")
    assert sum(label == "files" for label, _ in gap.details) == 6
    unlisted = len(CHECKS) - sum(command in draft.text for command in CHECKS)
    assert unlisted and "more under Checks" in draft.text and "shortened" in draft.text


def test_a_receipt_in_another_clone_has_the_checks_that_did_not_fit(team, ann):
    long_session(ann)
    assert "mypy zorblat" not in ann.do("handoff", "--wip")["body"]
    ann.push()
    ci = team.clone("Ci Runner")
    ci.git("switch", "-q", "discounts")
    receipt = ci.do("receipt")
    assert receipt["verdict"] == "failing"
    assert set(CHECKS) <= {check["command"] for check in receipt["checks"]}


def test_a_word_that_is_edited_out_leaves_the_unlisted_checks_too(ann):
    long_session(ann)
    draft = ann.open().checkpoints.draft(handoff=True)
    assert "mypy zorblat" in [one.text for one in draft.checkpoint.unlisted]
    checks = [one.text for one in draft.edited(draft.text.replace("zorblat", "")).checkpoint.checks]
    assert "npm test" in checks and "zorblat" not in " ".join(checks)
    assert not draft.edited(draft.text.partition("Left out:")[0]).checkpoint.unlisted


def test_failures_and_a_persons_words_stay_however_many_there_are():
    kept = [Entry("Failures", f"test_{number} fails", "observed") for number in range(60)]
    kept += [Entry("Done", "Closed: coupons"), Entry("Workarounds", "Use uv", "observed", "f-1")]
    settled = Entry("Done", f"{SETTLED}test_tax fails", "observed")
    fit = fitted([*kept, settled], {"f-1"})
    assert (fit.entries, fit.unlisted, +fit.left_out) == (kept, (settled,), {"Done": 1})


def test_a_persons_words_take_none_of_the_room():
    entries = [Entry("Objective", f"Task {number}") for number in range(60)]
    entries.append(Entry("Done", "Edited 2 files", "observed"))
    assert fitted(entries, ()).entries == entries
