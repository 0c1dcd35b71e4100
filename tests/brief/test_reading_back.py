import pytest

from cockpit.brief.handoff_edits import HandoffEdit, edits_between
from cockpit.brief.render import WORK

LINE = "- [ ] Fix the refunds · next: Round per line [w-7k2m9x]"
BRIEF = f"# Cockpit brief\n\n## Work\n{LINE}\n\nNothing was left out."
TICK = HandoffEdit("tick", id="w-7k2m9x")


def added(title, **fields):
    return HandoffEdit("add", title, section=WORK, **fields)


@pytest.mark.parametrize(
    ("typed", "edits"),
    [
        ("- [ ] Fix the login [SHOP-123]", [added("Fix the login [SHOP-123]")]),
        (LINE.replace("refunds", "login"), [added("Fix the login", id="w-7k2m9x")]),
        ("- [ ] Ship it · next: Tag · soon", [added("Ship it", next="Tag", body="soon")]),
        ("- Ship it\n  - next: Tag\n  - Soon", [added("Ship it", next="Tag", body="- Soon")]),
        ("- Ship it to\n  the EU\n  Not the UK", [added("Ship it to the EU", body="Not the UK")]),
        (
            "- Ship it to\nthe EU\nAsk Bo",
            [added("Ship it to the EU"), HandoffEdit("remark", "Ask Bo")],
        ),
        (
            "### Later\n- [x] Ship it",
            [HandoffEdit("remark", "### Later"), added("Ship it", done=True)],
        ),
        ("## Next steps\n- [ ] Ship it", [added("Ship it")]),
        (
            "## Diary\n- [x] Lunch",
            [HandoffEdit("remark", "## Diary"), HandoffEdit("remark", "- [x] Lunch")],
        ),
    ],
)
def test_a_new_bullet_loses_none_of_its_words(typed, edits):
    assert edits_between(BRIEF, BRIEF.replace(LINE, f"{LINE}\n{typed}")) == edits


@pytest.mark.parametrize(
    ("line", "edits"),
    [
        (LINE.replace("[ ]", "[/]"), []),
        (LINE.replace("next: ", "next:\n"), []),
        (LINE.replace("Fix the refunds", "~~Fix the refunds~~"), [TICK]),
        (LINE.replace("Fix", "~~Fix") + "~~", [TICK]),
    ],
)
def test_marks_and_wrapping_are_no_rewording(line, edits):
    assert edits_between(BRIEF, BRIEF.replace(LINE, line)) == edits


def test_a_new_bullets_next_action_reaches_its_item(cli, shop):
    cli("add", "work", "Refunds")
    text = shop.read(".cockpit/HANDOFF.md").replace("- [ ]", "- [ ] Ship · next: Tag\n- [ ]")
    shop.write(".cockpit/HANDOFF.md", text)
    assert {item["title"]: item["next"] for item in cli.json("list")}["Ship"] == "Tag"


def test_rewording_a_text_that_was_cut_short_keeps_the_part_that_was_not_shown(cli, shop):
    long = "Round " + " ".join(f"line{number}" for number in range(60))
    work = cli.json("add", "work", long, "--next", long)["id"]
    held = shop.read(".cockpit/HANDOFF.md")
    for verb in ("Sum", "Sum and check"):
        shop.write(".cockpit/HANDOFF.md", held.replace("Round", verb))
        item = cli.json("show", work)
        assert item["title"] == item["next"] == long.replace("Round", verb)
