"""The file's text, and what is read from people's and agents' words."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cockpit.base.text import escaped, one_line
from cockpit.checkpoints.file_format import composed, file_text, read_checkpoint
from cockpit.checkpoints.item_entries import entry_for, items_in
from cockpit.checkpoints.privacy import scrub
from cockpit.checkpoints.repository import is_addressed
from cockpit.evidence.corrections import Corrections
from cockpit.evidence.sentences import typed_decisions
from cockpit.evidence.session_notes import REQUEST, NotesState, SessionNotes, account_in
from cockpit.model.checkpoints import Checkpoint, Entry, Person
from cockpit.model.events import AgentSaid, Event, FileEdited, UserSaid
from cockpit.model.items import Item
from tests.evidence.story import reloaded

PIECES = [*"\\`<>[]()#-*:,\"' \n", "```", "---", " (claimed)", " [w-1]", "## ", "1. ", "a", "é"]
PIECES += ["_", "__", "~", "~~", "&amp;", "!", "|", "$"]
awkward = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)
lines = awkward.map(one_line).filter(bool)


@given(lines, lines, lines, st.lists(lines, min_size=1, max_size=3))
def test_any_text_reads_back_as_it_was_written(name, text, detail, message):
    details = (("notes", detail), ("files", detail), ("files", text))
    entries = (Entry("Objective", text, "claimed", "w-1", details), Entry("Done", detail))
    checkpoint = Checkpoint("c-1", "handoff", "2026-03-02T09:14:00Z", name, to=name, branch=name)
    written = composed(checkpoint._replace(message="\n".join(message), entries=entries))
    assert (written.message, written.entries) == ("\n".join(message), entries)
    assert read_checkpoint(file_text(written).encode(), "") == written


@given(lines, st.sampled_from(["", "- ", "## "]))
def test_a_renderer_shows_escaped_text_as_it_is(text, lead):
    blocks = MarkdownIt().enable("strikethrough").parse(lead + escaped(text))
    (inline,) = (block for block in blocks if block.type == "inline")
    assert {part.type for part in inline.children} <= {"text", "code_inline"}
    shown = "".join(
        part.content if part.type == "text" else f"`{part.content}`" for part in inline.children
    )
    assert shown.replace(" ", "") == text.replace(" ", "")


def test_only_what_could_be_markup_is_escaped():
    text = "test_a in __init__.py: 2 * list[str], `__x__`, ~/a"
    assert escaped(text) == text.replace("__init__", r"\_\_init\_\_")


def test_lists_stay_lists():
    item = Item("w-1", "work", "Cart", "Steps:\n- [x] one\n  - a_\n- [ ] two\n\nThen rest.")
    blank = Checkpoint("c-1", "handoff", "2026-03-02T09:14:00Z", message="Left:\n1. this\n2. that")
    written = composed(blank._replace(entries=(entry_for(item, "Objective"),)))
    html = MarkdownIt().render(written.body)
    assert [one for one in ("this", "that", "a_", "[ ] two") if f"<li>{one}</li>" not in html] == []
    assert (next(items_in(written))[1].body, written.message) == (item.body, blank.message)


def test_a_checkpoint_from_the_first_release_opens_whole():
    text = (
        "---\nid: c-1\ntype: handoff\ncreated: 2026-03-02T09:14:00.000Z\nitems: [f-1, r-1]\n---\n"
        "# Handoff from Ann\n\n> \\- see `\\<b>` in __init__.py\n\n"
        "## Constraints\n\n- No ORMs (stated) [r-1]\n  - deny files: `db/*`, `a.py`\n\n"
        "## Failures\n\n- test_a fails (observed) [f-1]\n  - notes: One. - [x] two\n"
        "  - command: `make`\n  - attempts: 2\n  - check: `pytest`\n  - key: `failure:12`\n"
    )
    checkpoint = read_checkpoint(text.encode(), "")
    rule, failure = (item for _, item in items_in(checkpoint))
    assert checkpoint.message == "- see `<b>` in __init__.py"
    assert (rule.title, rule.deny_files) == ("No ORMs", ("db/*", "a.py"))
    assert (failure.key, failure.command, failure.attempts) == ("failure:12", "make", 2)
    assert failure.body == "One. - [x] two"


@pytest.mark.parametrize(
    ("prompt", "is_decision"),
    [
        ("We'll use Postgres for the ledger.", True),
        ("ok let's go with the queue", True),
        ("Coupons are not until v2.", True),
        ("We decided against GraphQL.", True),
        ("Refunds are out of scope.", True),
        ("Should we use Postgres?", False),
        ("If it is slow we'll use a cache.", False),
        ("Let's go with option 2", False),
        ("Do not stop until the tests pass.", False),
        ("The README says:\n\nWe'll use Postgres.", False),
    ],
)
def test_a_typed_decision_is_told_from_a_question_or_a_paste(prompt, is_decision):
    assert list(typed_decisions(prompt)) == [prompt] * is_decision


@pytest.mark.parametrize(
    "reply",
    [
        "Hypothesis: rounded twice\nDecisions: none\nDead ends:\n- floats\nNext step: go on",
        "Sure.\n\n## Hypothesis\n\nrounded twice\n\n## Dead ends\n\n1. floats\n\nAnything else?",
        "- **Hypothesis**: rounded twice\n- **Dead-ends (tried):**\n  - **floats**",
    ],
)
def test_the_agents_account_is_read_however_it_is_laid_out(reply):
    assert account_in(reply) == [("Hypothesis", "rounded twice"), ("Dead ends", "floats")]


def test_the_request_is_not_taken_for_a_constraint():
    constraints = Corrections()
    constraints.feed(Event("1", "agent", "s", 1.0, "/shop", UserSaid(REQUEST)))
    assert constraints.typed("s") == ()


def test_notes_are_redacted_and_bounded():
    notes = SessionNotes()
    for number in range(600):
        prompt = UserSaid(f"We'll use store {number} with password=hunter2hunter2.")
        notes.feed(Event(str(number), "agent", f"s{number // 30}", number, "/shop", prompt), None)
    saved = json.dumps(notes.state)
    assert ("hunter2" in saved, len(saved) < 3000) == (False, True)
    loaded = SessionNotes(reloaded(NotesState, notes.state))
    assert "store 599" in loaded.said("s19").decisions[-1]


def test_each_sessions_last_summary_is_saved_redacted():
    notes = SessionNotes()
    for number in range(12):
        reply = AgentSaid(f"Part {number} now logs in with password=hunter2hunter2.", final=True)
        for what in (FileEdited("/shop/cart.py"), reply):
            notes.feed(Event("", "agent", f"s{number // 2}", number, "/shop", what), None)
    assert "hunter2" not in json.dumps(notes.state)
    loaded = SessionNotes(reloaded(NotesState, notes.state))
    assert loaded.said("s5").summary.startswith("Part 11 now logs in")
    assert loaded.said("s2").summary.startswith("Part 5 now logs in")
    assert loaded.said("s0").summary is None


@pytest.mark.parametrize(
    ("to", "matches"),
    [
        *((to, True) for to in ("zoe", "Zoë Ray", "@zray", "zoe-ray", "Z <77+zray@example.com>")),
        *((to, False) for to in ("zo", "ray", "77", "zoe@other.example", "Zoe Smith", "<>")),
    ],
)
def test_a_person_answers_to_their_name_handle_or_address(to, matches):
    assert is_addressed(Person("Zoë Ray", "77+zray@example.com"), to) is matches


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("cd /srv/shop && cat /srv/shop/a.py", "cd . && cat a.py"),
        ("/srv/shopping/a.py", "/srv/shopping/a.py"),
        (r"/home/bo/x and C:\Users\bo\x", r"~/x and ~\x"),
        ("https://example.com/home/page", "https://example.com/home/page"),
    ],
)
def test_scrubbing_takes_this_machines_paths_and_no_others(text, scrubbed):
    assert scrub(text, "/srv/shop") == scrubbed
