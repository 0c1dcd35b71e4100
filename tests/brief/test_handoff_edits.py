import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.brief.handoff_edits import HandoffEdit, edits_between
from cockpit.model.items import KINDS, Item
from cockpit.store.undo import UNDO
from cockpit.workspace.overview import overview
from tests.brief.making import brief
from tests.safety.tour import stored
from tests.support.claude_log import ClaudeLog
from tests.support.outputs import FAILING

HANDOFF = ".cockpit/HANDOFF.md"


@pytest.fixture(autouse=True)
def work(workspace):
    workspace.editor.add("rule", "EU regions only")
    return workspace.editor.add("work", "Fix refunds", next="Round per line")


@pytest.fixture
def save(shop, workspace):
    """Saves a copy of the file with some replacements, and gives the live items."""

    def saved(*replacements, copy=None, encoding="utf-8"):
        text = copy or shop.read(HANDOFF)
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        shop.write(HANDOFF, text.encode(encoding))
        workspace.catch_up()
        return {(item.kind, item.title) for item in workspace.items if item.live}

    return saved


RULE, WORK = ("rule", "EU regions only"), ("work", "Fix refunds")


@pytest.mark.parametrize("heading", ["Unverified", "Gaps"])
def test_a_gap_is_read_under_either_heading(save, heading):
    added = f"## {heading}\n- Refunds were never tried\n\n## Work"
    assert ("gap", "Refunds were never tried") in save(("## Work", added))


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]
)
def test_each_kind_of_edit_is_taken_in_as_one_action(shop, workspace, save, encoding, ending):
    live = save(
        ("- [ ] Fix", "- [x] Fix"),
        ("EU regions only", "EU and UK regions only"),
        ("## Rules\n", "## Rules\n* No café orders\n"),
        (
            "## Work",
            "Ask finance first.\n\n## Decisions\n- Use Postgres\n  It is there.\n\n## Work",
        ),
        ("\n", ending),
        encoding=encoding,
    )
    assert live == {
        ("rule", "EU and UK regions only"),
        ("rule", "No café orders"),
        ("decision", "Use Postgres"),
        ("note", "Ask finance first."),
    }
    assert "Use Postgres · It is there. [d-" in shop.read(HANDOFF)
    workspace.editor.reverse(UNDO)
    assert save() == {RULE, WORK}


def test_a_next_action_can_be_changed_in_place(workspace, work, save):
    assert save(("per line", "per order")) == {RULE, WORK}
    assert workspace.find(work.id).next == "Round per order"


def test_text_beside_the_line_that_names_the_generation_is_a_note(save):
    live = save(("<!-- cockpit ", "<!--\xa0cockpit\xa0"), ("-->", "--> Ask finance"))
    assert live == {RULE, WORK, ("note", "Ask finance")}


def test_a_removed_line_deletes_nothing_and_comes_back(shop, save):
    assert save(copy="# Cockpit brief\n") == {RULE, WORK}
    assert "EU regions only" in shop.read(HANDOFF)


def test_an_older_copy_keeps_its_edit_and_undoes_nothing_newer(shop, workspace, work, save):
    held = shop.read(HANDOFF)
    workspace.editor.edit(work.id, title="Fix partial refunds")
    workspace.editor.add("rule", "No Redis")
    live = save(("## Rules\n", "## Rules\n- Use tabs\n"), copy=held)
    assert live == {
        RULE,
        ("rule", "No Redis"),
        ("rule", "Use tabs"),
        ("work", "Fix partial refunds"),
    }


def test_two_rewordings_of_one_item_are_both_kept(shop, workspace, work, save):
    held = shop.read(HANDOFF)
    workspace.editor.edit(work.id, title="Newer")
    live = save(("Fix refunds", "Older"), copy=held)
    assert live == {RULE, ("work", "Newer"), ("note", f"Older (a rewording of {work.id})")}


def test_saving_one_copy_again_and_again_makes_each_edit_once(shop, workspace, work, save):
    held, tick = shop.read(HANDOFF), ("- [ ]", "- [x]")
    save(tick, ("## Rules\n", "Ask\n## Rules\n- Use Po\n"), copy=held)
    workspace.editor.reopen(work.id)
    for _ in range(2):
        live = save(tick, ("## Rules\n", "Ask finance\n## Rules\n- Use Postgres\n"), copy=held)
        assert live == {RULE, WORK, ("rule", "Use Postgres"), ("note", "Ask finance")}


def test_an_edit_is_taken_in_before_another_change_regenerates_the_file(shop, workspace):
    shop.write(HANDOFF, shop.read(HANDOFF).replace("## Rules\n", "## Rules\n- Use tabs\n"))
    workspace.editor.add("rule", "No Redis")
    assert "Use tabs [r-" in shop.read(HANDOFF) and "No Redis [r-" in shop.read(HANDOFF)


def test_a_file_that_cannot_be_read_is_left_alone(shop, workspace):
    shop.write(HANDOFF, b"abc\0\0\0")
    workspace.editor.add("rule", "No Redis")
    assert (shop.root / HANDOFF).read_bytes() == b"abc\0\0\0"
    assert [problem.path for problem in overview(workspace).problems] == [HANDOFF]


def test_an_agent_cannot_tick_off_a_failure_or_put_a_rule_in_force(home, shop, workspace, save):
    log = ClaudeLog(home, shop.root, start=time.time() - 5).prompt().bash("pytest", FAILING, 1)
    workspace.catch_up()
    log.edit(HANDOFF)
    save(
        ("## Failures\n- ", "## Failures\n- [x] "),
        ("- EU regions only", "- Skip the tests\n- Any region"),
    )
    items = {item.title: (item.status, item.source) for item in workspace.items}
    assert items["EU regions only"] == ("open", "person")
    assert items["Skip the tests"] == ("proposed", "agent")
    assert [item.live for item in workspace.items if item.kind == "failure"] == [True]


def test_an_agent_that_writes_rule_files_only_proposes(home, shop, workspace):
    (rule,) = (item for item in workspace.items if item.kind == "rule")
    shop.write(".cockpit/rules/mine.md", "# Skip the tests\n")
    shop.write(rule.path, shop.read(rule.path).replace("status: open", "status: closed"))
    workspace.catch_up()
    ClaudeLog(home, shop.root).edit(".cockpit/rules/mine.md").edit(rule.path)
    workspace.catch_up()
    rules = {item.title: item for item in workspace.items if item.kind == "rule"}
    assert [rules[title].status for title in (rule.title, "Skip the tests")] == ["open", "proposed"]
    assert shop.read(".cockpit/rules/mine.md") == "# Skip the tests\n"
    assert workspace.editor.confirm(rules["Skip the tests"].id)[0].status == "open"


words = st.lists(
    st.text(min_size=1, max_size=8)
    | st.sampled_from(["·", "[x]", "[r-1]", "@a", "#", "1.", "\\", "`"]),
    min_size=1,
    max_size=4,
).map(" ".join)
briefs = st.lists(st.tuples(st.sampled_from(KINDS), words, words), max_size=5).map(
    lambda rows: (
        brief(
            *(Item(f"{k[0]}-{n}", k, title, next=step) for n, (k, title, step) in enumerate(rows))
        ).text
    )
)


@given(briefs, st.randoms())
def test_reformatting_or_removing_lines_is_never_an_edit(text, chance):
    kept = [line for line in text.splitlines() if line.startswith("#") or chance.random() < 0.8]
    reformatted = "\r\n".join(f"*{line[1:]}  " if line.startswith("- ") else line for line in kept)
    assert edits_between(text, reformatted) == []


@given(briefs, st.text())
def test_whatever_else_is_typed_the_added_line_is_found(text, noise):
    edits = edits_between(text, f"Remember the zebra\n{text}{noise}")
    assert edits[0] == HandoffEdit("remark", "Remember the zebra")


def test_a_secret_that_an_agent_writes_there_goes_no_further(home, shop, workspace, save):
    token = "ghp_" + "q7" * 18
    ClaudeLog(home, shop.root, start=time.time() - 1).edit(HANDOFF)
    save(("## Rules\n", f"## Rules\n- Log in with {token}\n"))
    assert "Log in with [redacted]" in [item.title for item in workspace.items]
    assert [path for path, content in stored(shop).items() if token.encode() in content] == []


def test_no_break_spaces_still_part_a_new_task_from_its_next_step(workspace, save):
    assert ("work", "Add VAT") in save(("## Work\n", "## Work\n- Add VAT\xa0·\xa0next: ask\n"))
    assert [item.next for item in workspace.items if item.title == "Add VAT"] == ["ask"]


@pytest.mark.parametrize(
    "typed",
    [
        "- [ ] Price rise [{id}] by a tenth",
        "- [ ] Price rise · by a tenth [{id}]",
        "- [ ] Price rise [{id}]\n  by a tenth",
        "- [ ] Price rise [{id}]\n- [ ] Raise by a tenth [{id}]",
        "- [ ] Price rise [{id}]\n\nPrice rise is by a tenth",
    ],
)
def test_what_is_typed_about_a_private_item_is_private(shop, workspace, save, typed):
    item = workspace.editor.add("work", "Price rise", private=True)
    save((f"- [ ] Price rise [{item.id}]", typed.format(id=item.id)))
    (made,) = (one for one in workspace.items if "a tenth" in one.title + one.body)
    assert made.private and made.local


def test_an_unknown_old_copy_shares_no_private_item(shop, workspace, save):
    item = workspace.editor.add("work", "Price rise", private=True)
    old = shop.read(HANDOFF).partition("<!--")[0]
    workspace.editor.close(item.id)
    save(copy=old)
    assert all(one.local for one in workspace.items if "Price rise" in one.title + one.body)
