import pytest

from cockpit.importers.markers import topic_of
from cockpit.importers.notes import MOST_OPEN
from cockpit.importers.service import read_source
from cockpit.importers.sources import PassedOver, SourceFile
from cockpit.model.items import HANDOFF_TAG
from tests.benchmarks.import_score import score
from tests.support.shared import PUBLIC, needs_public


def items(text, path="HANDOFF.md"):
    found = (
        one.item for one in read_source(SourceFile(path, text)) if not isinstance(one, PassedOver)
    )
    return [item for item in found if HANDOFF_TAG not in item.tags]


def read(text, path="HANDOFF.md"):
    return [f"{item.kind} {item.status}: {item.title}" for item in items(text, path)]


@pytest.mark.parametrize(
    ("heading", "topic"),
    [
        ("3. 🚀 Next steps (after the bug fix)", "todo"),
        ("Not yet implemented", "todo"),
        ("Próximos pasos", "todo"),
        ("下一步", "todo"),
        ("What works", "done"),
        ("Что сделано", "done"),
        ("What didn't work", "dead end"),
        ("Bekannte Probleme", "bug"),
        ("Resolved issues", "fixed"),
        ("Not verified", "gap"),
        ("Open decisions", "question"),
        ("Décisions", "decision"),
        ("Decision drivers", "reference"),
        ("Phase 2: Error reporting", "plan"),
        ("Error handling", None),
        ("Machine learning", None),
        ("Next.js", None),
        ("File management", None),
        ("QA checklist", "gap"),
        ("Before the release", "todo"),
        ("Current challenges", "bug"),
        ("Error recovery", None),
        ("Action required", "todo"),
        ("Notes for milestone 3", "background"),
        ("Why Postgres", "reference"),
        ("The bug that started it all", None),
    ],
)
def test_a_heading_is_read_by_its_meaning(heading, topic):
    assert topic_of(heading) == topic


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("- [ ] Add refunds", "work open"),
        ("-[x] Add refunds", "work closed"),
        ("[X] Add refunds", "work closed"),
        ("* [ ] [Risk: High] **Add** refunds", "work open"),
        ("- [ ] **[on hold]** Add refunds", "work blocked"),
        ("- [completed] Add refunds", "work closed"),
        ("- DONE: Add refunds", "work closed"),
        ("- ~~Add refunds~~", "work closed"),
        ("✅ Add refunds", "work closed"),
        ("⬜ Add refunds", "work proposed"),
        ("• Add refunds", "work proposed"),
        ("> 1. Add\n>    refunds", "work proposed"),
        ("- Add refunds\n  - Status: done", "work closed"),
        ("| # | Task | Status |\n|-|-|-|\n| 1 | Add refunds | ✅ |", "work closed"),
    ],
)
def test_each_list_style_gives_its_status(line, expected):
    assert read(f"## Next\n\n{line}\n") == [f"{expected}: Add refunds"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Bugs\n### High priority\n- Cart is slow", ["failure proposed: Cart is slow"]),
        ("## Bugs\n- Cart is slow\n  - Fixed by caching", ["failure closed: Cart is slow"]),
        (
            "## Bugs\n### Cart is slow\nIt takes 9 s.\n- On Safari",
            ["failure proposed: Cart is slow"],
        ),
        ("## Bugs\n- Refunds are not tested", ["gap proposed: Refunds are not tested"]),
        ("## Next\n- Verify the export", ["gap proposed: Verify the export"]),
        ("## Next\n- Add tests for export", ["work proposed: Add tests for export"]),
        ("## Next\n- [ ] Do not touch billing", ["rule proposed: Do not touch billing"]),
        ("## Next\n- Login: open the dialog", ["work proposed: Login: open the dialog"]),
        ("## Next\n- Split __init__.py", ["work proposed: Split __init__.py"]),
        ("## Next\n- Type list[str] for <Cart>", ["work proposed: Type list[str] for <Cart>"]),
        ("## Untested\nOnce the port is complete:\n- Export", ["gap proposed: Export"]),
        ("## Decisions\n- ✅ Store cents", ["decision proposed: Store cents"]),
        ("## Never\n- Push to main", ["rule proposed: Never: Push to main"]),
        ("## Stage 1 (done)\n- Cart", ["work closed: Cart"]),
        ("## Plan\n- [ ] Cart\n- A remark", ["work open: Cart"]),
        ("## Monday\n- Added the cart page", ["work closed: Added the cart page"]),
        ("**Done:**\n- Cart\n\n**Next:**\n- Tax", ["work closed: Cart", "work proposed: Tax"]),
        ("## Next\n- Cart\n\n## Notes\n- It is Friday", ["work proposed: Cart"]),
        ("## Status\n- Current focus: ship refunds", ["work proposed: ship refunds"]),
        ("**Blocker**: the key has expired", ["failure proposed: the key has expired"]),
        ("## Later\n### Speed goals\n- Cache prices", ["work proposed: Cache prices"]),
        ("## Next\n- Read img/... from disk", ["work proposed: Read img/... from disk"]),
        (
            "## Bugs\n- **Slow cart**\n  - Takes 9 s\n  - TODO: cache it",
            ["failure proposed: Slow cart", "work proposed: cache it"],
        ),
        (
            "## Rules\nDo not release until:\n- CI is green",
            ["rule proposed: Do not release until: CI is green"],
        ),
        (
            "## Stage 1 (done)\n### Checklist\n- [x] Cart\n### Pages\n- The cart page",
            ["work closed: Cart"],
        ),
        ("## Bugs\n🐛 **Slow cart**\n\n- Takes 9 s", ["failure proposed: Slow cart"]),
        ("## Bugs\n**Minor**\n\n- Slow cart", ["failure proposed: Slow cart"]),
        ("## Next\n- [ ] No user is charged twice", ["work open: No user is charged twice"]),
        ("## Next\n- No tocar el carrito", ["rule proposed: No tocar el carrito"]),
        ("## Done\n| Feature | Tests |\n|-|-|\n| Cart | 9 |", ["work closed: Cart"]),
        ("## Next\n- Cart\n- Cart", ["work proposed: Cart"]),
        ("## T1 FAILED\n## T1 - passed", ["failure closed: T1 FAILED", "work closed: T1 - passed"]),
        (
            "- [x] Ported the exporter to Rust. Windows was not tested.",
            ["work closed: Ported the exporter to Rust", "gap proposed: Windows was not tested"],
        ),
    ],
)
def test_kind_comes_from_the_heading_and_the_wording(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("export to csv\n\nround per line", ["export to csv", "round per line"]),
        ("TODO: add pages for\n- cart\n- tax\nTODO: round", ["add pages for", "round"]),
        ("# TODO\n## Workflow\n1. Branch\n## Cart\n- Cache it\n- https://a.example", ["Cache it"]),
    ],
)
def test_a_to_do_file_needs_no_bullets_and_holds_more_than_tasks(text, expected):
    assert read(text, "TODO.md") == [f"work proposed: {title}" for title in expected]


def test_lines_that_open_in_bold_are_read_apart():
    found = items("**Never edit the ledger by hand**\n**Always round per line**", "TODO.md")
    assert [(item.kind, item.origin) for item in found] == [
        ("rule", "TODO.md:1"),
        ("rule", "TODO.md:2"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "## Known issues\n- None so far\n- N/A\n- [describe it here]\n- (none)",
        "## Next\n- Feature A\n- Task 1\n- ...",
        "## Key files\n- `cart.py`: never cached\n- [ ] `tax.py`",
        "```\n## Next\n- [ ] In a fence\n```",
        "<!--\n- [ ] In a comment\n-->",
        "---\nstatus: draft\ntags:\n- [x] a\n---\n",
        "## Next\n**Rates:**\n\n| Country | VAT |\n|-|-|\n| France | 20 |",
        "## FAQ\n### Why is it slow?\nIt just is.",
        "## Bugs\n| Bug | Fix |\n|-|-|\n| | |",
        "# Cockpit brief\n## Work\n- [ ] Add refunds [w-7k2m9x]",
    ],
)
def test_what_only_looks_like_an_item_is_left(text):
    assert read(text) == []


def test_an_item_keeps_its_line_its_detail_and_its_link():
    text = "---\na: b\n---\n<!--\n-->\n## Next\n"
    text += "- Round per line, as [agreed](https://example.com/7)\n  - EU too"
    [item] = items(text)
    assert (item.origin, item.link) == ("HANDOFF.md:7", "https://example.com/7")
    assert item.body == "Round per line, as [agreed](https://example.com/7)\n\n- EU too"


def test_a_long_checklist_opens_only_its_first_items():
    found = items("".join(f"- [ ] Build widget {n}\n" for n in range(30)))
    assert [item.status for item in found] == ["open"] * MOST_OPEN + ["proposed"] * 20


def test_a_secret_split_by_markup_or_past_the_cut_is_redacted():
    token = "ghp_" + "a1" * 18
    found = items(
        f"## Next\n- **password**: hunter22\n- {'word ' * 26}{token}\n\n  ```\n  {token}\n  ```"
    )
    assert len(found) == 2
    assert "hunter22" not in str(found) and "ghp_" not in str(found)


@needs_public
def test_other_peoples_notes_come_in_with_the_right_kind_and_status():
    result = score(PUBLIC / "handoffs")
    assert result.is_good, result


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Owner actions\n- The DNS record", ["work proposed: The DNS record"]),
        (
            "## Mail\n- Add a footer\n- Fix the logo",
            ["work proposed: Add a footer", "work proposed: Fix the logo"],
        ),
        ("## 2026-05-01\nNext: carts\n## 2026-05-02\nNext: tax", ["work proposed: tax"]),
        ("## 2026-05-02\nNext: tax\n## 2026-05-01\nNext: carts", ["work proposed: tax"]),
        (
            "## Conventions\n**Prices are in cents.**  So is tax.",
            ["rule proposed: Prices are in cents. So is tax."],
        ),
        (
            "## Files not to touch\n- The old schema",
            ["rule proposed: Files not to touch: The old schema"],
        ),
        ("## Backlog\n### Stage 1 ✅\n- Carts", ["work closed: Carts"]),
        ("## Next\n- Tax\n## Step 1 ✅\n**Next:**\n- Carts", ["work proposed: Tax"]),
        ("## Step 1 ✅\n**Next:**\n- Carts", ["work proposed: Carts"]),
        ("## May 12\n- Add a footer\n- Fix the logo", []),
        ("## Next\n- The cart page was built", []),
        ("## Next\nThe shop is fully migrated.", []),
        (
            "## Next\n- Check that the export is done",
            ["work proposed: Check that the export is done"],
        ),
        (
            "## Gotchas\n- **Mail**:\n  - Use the queue for mail",
            ["rule proposed: Use the queue for mail"],
        ),
    ],
)
def test_wording_tells_what_is_left_from_what_is_over(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "## Next steps\n- Ship the export — done in #12, see the notes",
        "## Next steps\n- Ship the export ✅ (2026-01-03)",
        "## Next steps\n- The export: DONE. It took two hours.",
        "## Next steps\n- Ship the export → done",
        "## Next steps\n- The export (already implemented)",
        "## Next steps\n- Ship the export\n  - Done: merged in abc123",
        "## Current focus\n- Just finished the export page",
        "## Known issues\n- [RESOLVED 2026-01-02] The export hangs",
        "## Known issues\n- The export hangs. Fixed in 1.2.",
        "## Next steps (completed)\n- Ship the export",
        "## ~~Remaining work~~\n- Ship the export",
        "## Previous next steps\n- Ship the export",
        "## Archive\n### To do\n- Ship the export",
        "## Roadmap\n### Phase 2 (100%)\n- Ship the export",
        "## Remaining\n| Task | Notes |\n|-|-|\n| Ship the export | ✅ Friday |",
        "## Remaining\n| Task | Notes |\n|-|-|\n| ~~Ship the export~~ | |",
        "## 2026-01-01\n### Next\n- Ship the export\n## 2026-01-05\n### Next\n- Add paging",
        "## Session 10\n### Next\n- Add paging\n## Session 9\n### Next\n- Ship the export",
    ],
)
def test_work_that_was_finished_where_it_stands_is_not_open(text):
    assert [item.title for item in items(text) if item.live and "export" in item.title] == []


@pytest.mark.parametrize(
    "text",
    [
        "## Next steps\n- Ship the export once the index is done",
        "## Next steps\n- Mark each export as DONE",
        "## Next steps\n- Finish the export (50% done)",
        "## Next steps\n- Ship the export ✅ backend, ❌ frontend",
        "## Next steps\n- Completed orders need an export",
        "## ✅ Next steps\n- Ship the export",
        "## Known issues\n- The export hangs. Fixed in 1.2, but it is back.",
        "## Session 10\n### Next\n- Ship the export\n## Session 9\n### Next\n- Add paging",
    ],
)
def test_work_that_only_mentions_being_done_stays_open(text):
    assert [item.live for item in items(text) if "export" in item.title] == [True]
