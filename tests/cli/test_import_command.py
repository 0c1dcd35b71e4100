import json

import pytest

from cockpit.cli.dispatch import main


@pytest.fixture
def run(shop, capsys):
    def command(*arguments):
        status = main([*arguments, "-C", str(shop.root)])
        return status, *capsys.readouterr()

    return command


def test_a_dry_run_shows_the_items_and_writes_nothing(run, shop):
    shop.write("TODO.md", "- [ ] Add refunds\n")
    status, out, err = run("import", "TODO.md", "--dry-run")
    assert (status, out.split()) == (0, ["new", "work", "open", "Add", "refunds", "(TODO.md:1)"])
    assert "Would import 1 item" in err
    assert not (shop.root / ".cockpit").exists()


def test_it_says_how_many_items_are_private(run, shop):
    shop.write(".gitignore", "TODO.md\n")
    shop.write("TODO.md", "- [ ] Add refunds\n")
    assert "Private, and so kept out of git: 1." in run("import", "TODO.md")[2]


def test_json_says_what_became_of_each_item(run, shop):
    shop.write("TODO.md", "- [ ] Add refunds\n- [ ] Fix tax\n- [ ] Drop the fax\n")
    first = json.loads(run("import", "TODO.md", "--json")[1])
    shop.write("TODO.md", "- [ ] Export orders\n- [x] Add refunds\n- [ ] Fix tax\n")
    _, out, err = run("import", "TODO.md", "--json")
    assert [item["change"] for item in json.loads(out)] == ["new", "updated", "unchanged"]
    assert f"No longer in the source, and left open: {first[2]['id']}." in err


def test_an_agents_import_puts_no_rule_in_force_until_a_person_confirms(run, shop, monkeypatch):
    shop.write("AGENTS.md", "- Never push to main\n")
    monkeypatch.setenv("COCKPIT_ACTOR", "agent")
    assert run("import", "AGENTS.md")[0] == 0
    assert "Never push to main" not in run("brief")[1]
    monkeypatch.setenv("COCKPIT_ACTOR", "person")
    run("confirm", "--proposed", "rule", "--from", "AGENTS.md", "--yes")
    assert "Never push to main" in run("brief")[1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x89PNG\0\0", "not text"),
        (b"x" * (2 * 1024 * 1024 + 1), "larger than the limit"),
        (b"<<<<<<< a\n- [ ] A\n=======\n>>>>>>> b\n", "line 1: it holds a merge conflict"),
    ],
    ids=["binary", "large", "conflict"],
)
def test_a_bad_file_is_named_and_the_others_come_in(run, shop, content, cause):
    shop.write("PLAN.md", content)
    shop.write("TODO.md", "- [ ] Add refunds\n")
    status, out, err = run("import", "PLAN.md", "TODO.md")
    assert status == 1 and "Add refunds" in out
    assert "Cannot import PLAN.md" in err and cause in err


@pytest.mark.parametrize(("path", "cause"), [("no.md", "no file"), (".cockpit", "cockpit's own")])
def test_a_wrong_path_is_refused(run, path, cause):
    run("add", "work", "Mine")
    status, _, err = run("import", path)
    assert status == 1 and cause in err


def test_what_no_item_holds_is_named_by_its_heading(run, shop):
    text = (
        "# Shop\n## Next\n- Add refunds\n## Weetjes\n- Thee is duur\n- Koffie ook\n## Bugs\nNone.\n"
    )
    shop.write("HANDOFF.md", text)
    listed = [line for line in run("import", ".")[2].splitlines() if "Passed over" in line]
    assert listed == ["Passed over HANDOFF.md:4: Weetjes (2 passages)"]


def test_a_handoff_that_gives_no_item_is_pointed_to_from_the_brief(run, shop):
    shop.write("notes/overdracht.md", "# Winkel\n\nDe korting wordt twee keer afgetrokken.\n")
    assert "nothing to import" not in run("import", "notes/overdracht.md")[2]
    assert "notes/overdracht.md" in run("brief")[1]


def test_a_handoff_at_the_top_is_pointed_to_once_with_or_without_an_import(run, shop):
    shop.write("HANDOFF.md", "# Winkel\n\nDe korting wordt twee keer afgetrokken.\n")
    assert run("brief")[1].count("work are in HANDOFF.md") == 1
    run("import", ".")
    assert run("brief")[1].count("work are in HANDOFF.md") == 1


def test_a_search_finds_rule_files_memories_and_plans_but_no_copy_or_command(run, shop):
    wanted = [".claude/memory/money.md", ".cursor/rules/money.mdc", ".planning/STATE.md"]
    others = [".claude/worktrees/a/TODO.md", ".claude/commands/handoff.md"]
    for number, name in enumerate(wanted + others):
        shop.write(name, f"- Never store {number} euros as floats\n")
    found = json.loads(run("import", ".", "--json")[1])
    assert [item["origin"] for item in found] == [f"{name}:1" for name in wanted]
