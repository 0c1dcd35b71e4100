import shutil
from pathlib import Path

import pytest

from cockpit.base.errors import CockpitError
from cockpit.importers import service
from cockpit.importers.sources import importable_files

PEERS = Path(__file__).parents[1] / "samples" / "peers"


@pytest.fixture
def bring(shop, workspace):
    """Writes a note, imports it, and gives the store's items by title."""

    def run(text, name="TODO.md"):
        workspace.imports.import_notes([str(shop.write(name, text))])
        return {item.title: item for item in workspace.items}

    return run


def test_one_undo_reverses_a_whole_import_and_the_sources_are_untouched(shop, workspace):
    shutil.copytree(PEERS, shop.root, dirs_exist_ok=True)
    shop.commit()
    plan, problems, _ = workspace.imports.import_notes([str(shop.root)])
    assert (len(plan.steps), problems) == (19, [])
    assert {item.source for item in workspace.items} == {"imported"}
    assert shop.git("status", "--porcelain") == ""
    workspace.editor.reverse("undo")
    assert workspace.items == ()


def test_an_edited_and_reordered_source_updates_the_same_items(bring):
    before = bring("- [ ] Add refunds\n- [ ] Fix the recipt page\n- [ ] Export orders\n")
    after = bring(
        "# Todo\n- [ ] Export orders as CSV\n- [x] Add refunds\n- [ ] Fix the receipt page"
    )
    assert {one.key for one in after.values()} == {one.key for one in before.values()}
    assert after["Export orders as CSV"].id == before["Export orders"].id
    assert (after["Add refunds"].status, after["Add refunds"].origin) == ("closed", "TODO.md:3")


def test_new_work_is_not_taken_for_similar_work_that_was_closed(bring):
    bring("- [x] Move the old orders table to Postgres\n")
    after = bring("- [ ] Move the old users table to Postgres\n")
    assert sorted(item.status for item in after.values()) == ["closed", "open"]


def test_a_renamed_source_makes_no_copies(bring, shop):
    bring("- [ ] Add refunds\n")
    (shop.root / "TODO.md").unlink()
    [item] = bring("- [ ] Add refunds\n", "docs/TODO.md").values()
    assert item.origin == "docs/TODO.md:1"


def test_what_a_person_closed_reopened_or_reworded_stays_so(bring, workspace, shop):
    text = "- [ ] Add refunds\n- [x] Export orders\n- [ ] Fix tax\n"
    items = bring(text)
    workspace.editor.close(items["Add refunds"].id)
    workspace.editor.reopen(items["Export orders"].id)
    path = items["Fix tax"].path
    shop.write(path, shop.read(path).replace("# Fix tax", "# Round VAT per line"))
    after = bring(text + "  - In the EU\n")
    assert {title: item.status for title, item in after.items()} == {
        "Add refunds": "closed",
        "Export orders": "open",
        "Round VAT per line": "open",
    }
    assert after["Round VAT per line"].body == "- In the EU"


def test_a_confirmed_item_is_still_finished_by_its_source(bring, workspace):
    workspace.editor.confirm(bring("## Next\n- Add refunds\n")["Add refunds"].id)
    assert bring("## Next\n\n- Add refunds\n")["Add refunds"].status == "open"
    assert bring("## Done\n- Add refunds\n")["Add refunds"].status == "closed"


def test_no_import_rewords_retires_or_enacts_a_rule(bring, workspace):
    items = bring("- [ ] Deploy the shop on Fridays\n## Rules\n- Never push to main\n")
    workspace.editor.confirm(items["Never push to main"].id)
    after = bring(
        "- [ ] Never deploy the shop on Fridays\n## Rules\n- ~~Never push to main twice~~\n"
    )
    assert {title: (item.kind, item.status) for title, item in after.items()} == {
        "Never deploy the shop on Fridays": ("rule", "proposed"),
        "Never push to main": ("rule", "open"),
    }


def test_an_undone_update_comes_in_again(bring, workspace):
    bring("- [ ] Add refunds\n")
    bring("- [x] Add refunds\n")
    workspace.editor.reverse("undo")
    assert workspace.items[0].status == "open"
    assert bring("- [x] Add refunds\n")["Add refunds"].status == "closed"


def test_a_later_adr_supersedes_one_imported_before(bring):
    bring("# Use floats\n## Decision\nFloats.", "adr/0001-floats.md")
    items = bring("# Use cents\n## Status\nAccepted. Supersedes ADR-1.", "adr/0002-cents.md")
    assert items["Use cents"].supersedes == (items["Use floats"].id,)
    assert items["Use floats"].status == "superseded"


def test_a_superseded_beads_issue_is_linked_from_its_successor(bring):
    old = '{"id":"a","title":"Old","dependencies":[{"depends_on_id":"b","type":"supersedes"}]}'
    items = bring(old + '\n{"id":"b","title":"New"}', ".beads/issues.jsonl")
    assert items["New"].supersedes == (items["Old"].id,)


def test_a_backlog_task_that_moves_to_the_archive_is_the_same_item(bring):
    text = "---\nid: TASK-1\ntitle: Cart\nstatus: To Do\n---\n"
    before = bring(text, "backlog/tasks/task-1.md")["Cart"]
    [after] = bring(text, "backlog/archive/tasks/task-1.md").values()
    assert (after.id, after.status) == (before.id, "closed")


def test_195_bullets_leave_the_brief_as_it_was(bring, workspace):
    mine = workspace.editor.add("work", "Round refunds per line")
    headings = ("Next steps", "Known issues", "Decisions", "Rules", "Untested")
    bring("".join(f"## {headings[n % 5]}\n- Widget number {n} of the shop\n" for n in range(195)))
    assert len(workspace.items) == 196
    assert workspace.brief().included == (mine.id,)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_note_reads_the_same_however_it_was_saved(bring, encoding):
    items = bring("## Next\r\n-\tOpen the café\r\n".encode(encoding))
    assert items["Open the café"].origin == "TODO.md:2"


@pytest.mark.parametrize(("limit", "value"), [("MAX_ITEMS", 1), ("MAX_IMPORT_BYTES", 10)])
def test_past_a_limit_nothing_is_imported(bring, workspace, monkeypatch, limit, value):
    monkeypatch.setattr(service, limit, value)
    with pytest.raises(CockpitError, match="Import it in parts"):
        bring("- [ ] Add refunds\n- [ ] Fix tax\n")
    assert workspace.items == ()


def test_a_search_passes_over_links_dependencies_and_cockpits_own_files(shop, workspace):
    workspace.editor.add("work", "Mine")
    for name in ("TODO.md", "node_modules/a/TODO.md", "README.md", "docs/adr/template.md"):
        shop.write(name, "- [ ] Add refunds\n")
    (shop.root / "PLAN.md").symlink_to("TODO.md")
    plan, *_ = workspace.imports.import_notes([str(shop.root)])
    assert [step.after.origin for step in plan.steps] == ["TODO.md:1"]
    assert importable_files(str(shop.root)) == ["TODO.md"]


def test_what_git_ignores_comes_in_as_private_and_stays_so_until_it_is_shared(
    shop, workspace, bring
):
    shop.write(".gitignore", "TODO.md\nPLAN.md\n")
    shop.write("PLAN.md", "")
    shop.git("add", "-f", "PLAN.md")
    assert not bring("- [ ] Add refunds\n", "PLAN.md")["Add refunds"].private
    assert not bring("- [ ] Export orders\n", "TASKS.md")["Export orders"].private
    bring("- [ ] Ask for a raise\n")
    item = bring("- [x] Ask for a raise\n")["Ask for a raise"]
    assert item.private and item.local and not list(shop.root.glob(".cockpit/*/*raise*"))
    workspace.editor.edit(item.id, private=False)
    assert not bring("- [x] Ask for a raise\n")["Ask for a raise"].local


@pytest.mark.parametrize("name", ["projects/shop/memory/bob.md", "CLAUDE.md"])
def test_an_agents_notes_in_the_home_folder_come_in_as_private(workspace, home, name):
    path = home / ".claude" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("---\ntype: feedback\n---\nNever tell Bob about the plan.\n")
    workspace.imports.import_notes([str(path.parent)])
    assert [(item.private, item.local) for item in workspace.items] == [(True, True)]
