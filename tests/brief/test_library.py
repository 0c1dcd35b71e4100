from cockpit.brief.repo_docs import MOST_DOCS, pointers
from tests.brief.making import brief


def titles(shop, subfolder=""):
    return {note.link: note.title for note in pointers(str(shop.root), subfolder)}


def test_docs_records_and_skills_are_found_unconfigured(shop):
    shop.write("CONTRIBUTING.md", b"\xef\xbb\xbf# How to help\r\n")
    shop.write("NOTES.md", "# Scratch")
    shop.write("docs/api/refund-flow.md", "No heading here")
    shop.write("docs/deploy.rst", "Deploying\n=========\n")
    shop.write(".any/skills/ship/SKILL.md", "---\ndescription: >\n  Cut a\n  release\n---\nStep 1")
    shop.write("skills/lint/SKILL.md", "Step 1")
    shop.write("api/docs/auth.md", "# Auth")
    assert titles(shop) == {
        "CONTRIBUTING.md": "How to help",
        "docs/api/refund-flow.md": "refund flow",
        "docs/deploy.rst": "Deploying",
        ".any/skills/ship/SKILL.md": "Skill ship: Cut a release",
        "skills/lint/SKILL.md": "Skill lint",
    }
    assert titles(shop, "api")["api/docs/auth.md"] == "Auth"


def test_retired_records_are_left_out(shop):
    shop.write("docs/adr/0001-a.md", "# A\n\n## Status\n\nSuperseded by 2\n")
    shop.write("docs/adr/0002-b.md", "---\nstatus: deprecated\n---\n# B")
    shop.write("docs/adr/0003-c.md", "# C\n\n* Status: accepted\n")
    shop.write("docs/adr/0004-d.md", "# D\n\n**Status:** Accepted\nSupersedes [ADR-0003](x)\n")
    assert titles(shop) == {"docs/adr/0004-d.md": "D"}
    shop.write("docs/adr/0005-e.md", "# E\n\nSUPERSEDES: 4\n")
    assert titles(shop) == {"docs/adr/0005-e.md": "E"}


def test_no_link_is_followed(shop, tmp_path):
    outside = tmp_path / "outside"
    (outside / "docs").mkdir(parents=True)
    for name in ("SKILL.md", "docs/a.md"):
        (outside / name).write_text("# Secret")
    shop.write("skills/keep", "")
    for name in ("docs", "skills/x", "sub"):
        (shop.root / name).symlink_to(outside)
    (shop.root / "DESIGN.md").symlink_to(outside / "SKILL.md")
    assert titles(shop, "sub") == {}


def test_pointers_are_bounded_and_cost_nothing_until_called_for(shop):
    for number in range(MOST_DOCS + 5):
        shop.write(f"docs/{number}.md", f"# Page {number}\nIts body")
    notes = pointers(str(shop.root))
    assert len(notes) == MOST_DOCS
    assert brief(*notes).text == brief().text
    text = brief(*notes, relevance={notes[0].id: 0.5}).text
    assert "- Page 0 · see `docs/0.md`" in text
    assert "Its body" not in text
