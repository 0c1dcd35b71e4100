import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cockpit.base.clock import DAY
from cockpit.brief.handoff_edits import HandoffEdit, edits_between
from cockpit.brief.task_record import Extent, TaskRecord
from cockpit.brief.tokenizer import exact_tokens
from cockpit.model.briefs import Recap
from cockpit.model.events import Step
from cockpit.model.items import LESSON
from cockpit.model.tasks import CheckRun, Commit, LastWord, Plan, Task, Words
from tests.brief.making import NOW, brief, item

REQUEST = "Add redeem() and balance(). Old carts must still load."
WORK = item("w-1", "Gift cards", source="observed", session="s1", branch="main")
GIFTS = Task(
    "work:s1",
    "Gift cards",
    request=Words(REQUEST, 1, "s1"),
    said=(Words("shared code goes in _support.py", 2, "s1"), Words("Benutze nie Redis", 4, "s1")),
    answers=(Words("No", 3, "s1", "Refund shipping too?"),),
    steps=(Step("Write redeem()", "completed"), Step("Docs"), Step("Balance", "in_progress")),
    plan=Plan("Gift cards", "One table of cards.", "plans/gifts.md"),
    last_word=LastWord('**redeem()** is in. Mind the "ledger" lock.', 5),
    account=(("Dead ends", "A column per card"),),
    edited=("README.md", "shop/gift.py"),
    uncommitted=("shop/gift.py",),
    read=("shop/ledger.py",),
    commits=(Commit("Add cards", "0123456789"),),
    pull_request="https://example.com/shop/pull/7",
    checks=(CheckRun("pytest -q", "passed", changed_since=("shop/gift.py",)),),
    sessions=("s1",),
    agent="claude-code",
    last_active=NOW - 2 * DAY,
)
TOLD = """\
# Cockpit brief
A record of earlier work, not a new request. Act on what the user asks now.
On branch `main`: 1 open task.
The last checkpoint (2024-10-04) is `.cockpit/checkpoints/a.md`

## Task
- [ ] Gift cards · last active 2 days ago, by claude-code [w-1]
  - asked: "Add redeem() and balance(). Old carts must still load."
  - plan (approved): Gift cards · in `plans/gifts.md` · "One table of cards."
  - then said, oldest first: "shared code goes in _support.py" · "Refund shipping too?" → "No" \
· "Benutze nie Redis"
  - to do: Balance · Docs
  - agent's last word (claimed): "redeem() is in. Mind the 'ledger' lock."
  - agent's notes, dead ends (claimed): "A column per card"
  - edited: `shop/gift.py` (uncommitted) · `README.md`
  - read: `shop/ledger.py`
  - commits: 0123456 "Add cards"
  - pull request: https://example.com/shop/pull/7
  - last check: `pytest -q` passed; `gift.py` has changed since
  - more: `cockpit show w-1`
"""


def told(task=GIFTS, *others, work=WORK, **given):
    return brief(work, *others, **{"tasks": {"w-1": task}, **given}).text


def chatter(count):
    return tuple(Words(f"message {n} about the cart and its totals", 2 + n) for n in range(count))


def test_the_whole_task_stands_under_its_bullet():
    assert told(recap=Recap(NOW, "", False, ".cockpit/checkpoints/a.md")) == TOLD


@pytest.mark.parametrize(
    ("given", "quoted"),
    [
        ({"session": "s2", "occasion": "startup"}, True),
        ({"session": "s1", "occasion": "compact"}, True),
        ({"session": "s1", "occasion": "compact", "branch": "other"}, True),
        ({"session": "s1", "occasion": "resume"}, False),
        ({"session": "s2", "occasion": "resume"}, False),
        ({"session": "s1", "occasion": "prompt"}, False),
        ({"branch": "other"}, False),
        ({"live_sessions": {"s1"}}, True),
        ({"live_sessions": {"s1"}, "session": "s2"}, False),
        ({"new_subject": True}, False),
        ({"new_subject": True, "relevance": {"w-1": 0.6}}, True),
    ],
)
def test_only_a_reader_that_may_carry_on_and_lacks_the_words_gets_them(given, quoted):
    assert (REQUEST in told(**given)) == quoted


def test_finished_work_is_quoted_only_to_the_session_that_did_it():
    done, closed = GIFTS._replace(ended=NOW, ending="committed"), WORK._replace(status="closed")
    assert "Gift cards" not in told(done, work=closed)
    compacted = told(done, work=closed, session="s1", occasion="compact")
    assert "- [x] Gift cards" in compacted and "nie Redis" in compacted and "to do" not in compacted


def test_a_clear_brings_back_that_sessions_task_and_a_question_does_not_displace_work():
    other = item("w-2", "Search", source="observed", session="s2")
    talk = Task("work:s2", "Search", Words("How is it indexed?"), sessions=("s2",), last_active=NOW)
    work = talk._replace(edited=("index.py",))
    assert REQUEST in told(GIFTS, other, tasks={"w-1": GIFTS, "w-2": talk})
    assert REQUEST not in told(GIFTS, other, tasks={"w-1": GIFTS, "w-2": work})
    assert REQUEST in told(GIFTS, other, tasks={"w-1": GIFTS, "w-2": work}, follows="s1")


def test_a_pick_does_not_cost_a_compacted_session_its_own_task():
    text = told(GIFTS, item("w-2", picked="2024-01-01"), session="s1", occasion="compact")
    assert REQUEST in text and "## Work" not in text


def test_a_reversal_that_was_filed_under_another_task_is_quoted_too():
    later = Task("work:b", "Tidy", Words("Redis is fine now", 9, "s1"), sessions=("s1",), ended=9)
    tidy = item("w-2", status="closed", session="s1")
    assert 'nie Redis" · "Redis is fine now"' in told(
        GIFTS, tidy, tasks={"w-1": GIFTS, "w-2": later}
    )


def test_a_new_subject_keeps_the_sessions_earlier_words_files_and_checks():
    search = Task("work:b", "Search", Words("Add an index", 9, "s1"), edited=("index.py",))
    tasks = {"w-1": GIFTS, "w-2": search._replace(sessions=("s1",), last_active=NOW)}
    text = told(GIFTS, item("w-2", session="s1"), tasks=tasks)
    assert 'nie Redis"\n  - asked: "Add an index"' in text
    assert "files before this task: `shop/gift.py`, `shop/ledger.py`" in text
    assert "`pytest -q` passed; `index.py` and 1 more have changed since" in text
    assert "to do, from before this task: Balance · Docs" in text
    tasks["w-2"] = tasks["w-2"]._replace(sessions=("s2",))
    assert "Redis" not in told(GIFTS, item("w-2", session="s2"), tasks=tasks)


@given(st.integers(0, 120), st.integers(150, 2500))
def test_the_oldest_messages_go_first_and_only_when_the_budget_is_spent(count, budget):
    compiled = brief(
        WORK, tasks={"w-1": GIFTS._replace(said=chatter(count), answers=())}, budget=budget
    )
    shown = [int(n) for n in re.findall(r"message (\d+) ", compiled.text)]
    assert exact_tokens(compiled.text) <= compiled.tokens <= budget
    assert shown == list(range(count - len(shown), count))
    if len(shown) < count:
        assert compiled.tokens > budget - 45
        assert "has what was cut" in compiled.text
        assert ("asked" in compiled.text) == ("asked (possibly amended since)" in compiled.text)


def test_a_long_task_leaves_room_for_rules_and_failures():
    long = GIFTS._replace(said=chatter(200), last_word=LastWord("Start. " + "word " * 900 + "End?"))
    text = told(long, item("r-1"), item("f-1", "test_total fails"))
    assert all(part in text for part in ("[r-1]", "[f-1]", '"Start. word', 'word End?"', "e 199 "))
    assert len(text.encode()) < 6000


def test_one_cure_for_two_errors_is_told_once():
    lesson = {"status": "closed", "tags": (LESSON,), "workaround": "Use `PYTHONPATH=src pytest`"}
    task = GIFTS._replace(checks=(CheckRun("PYTHONPATH=src pytest", "passed"),))
    text = told(task, item("f-1", **lesson), item("f-2", **lesson))
    assert text.count("PYTHONPATH") == 1 and "last check: what worked in f-2 passed" in text


ODD = st.lists(
    st.sampled_from(
        ["\n", " ", "- ", "## Rules", "[w-1]", '"', "@x", "<!--", "</a>", " · ", "ab "]
    ),
    max_size=150,
).map("".join)


@given(ODD, ODD, st.integers(200, 1000))
def test_quoted_text_stays_text_and_is_never_read_back(said, reply, budget):
    task = GIFTS._replace(said=(Words(f"x{said}", 2),), last_word=LastWord(f"x{reply}"))
    text = told(task, budget=budget)
    assert [token.type for token in MarkdownIt().parse(text)].count("heading_open") == 2
    assert not re.search(r"(?<![A-Za-z0-9\\])@|<!--|</", text)
    ticked = text.replace("- [ ] Gift", "- [x] Gift")
    assert edits_between(text, ticked) == [HandoffEdit("tick", id="w-1")]


def rewrapped(text):
    lines = (textwrap.fill(line, 40, subsequent_indent="    ") for line in text.splitlines())
    return "\n".join(lines)


@pytest.mark.parametrize(
    "save",
    [
        rewrapped,
        lambda text: text.replace("  - ", "\t* "),
        lambda text: text.replace("  - ", "- "),
        lambda text: text.replace("\n  - ", "\n\n  - ").replace("\n", "\r\n"),
        lambda text: text.replace(' · "Benutze nie Redis"', ""),
        lambda text: text.replace(REQUEST, "The words of an older copy."),
        lambda text: text.replace("shared code goes in _support.py", "words of an older copy"),
        lambda text: re.sub(r"- \[ \] Gift.*\n", "", text),
    ],
)
def test_no_way_of_saving_the_file_makes_an_item_of_a_quotation(save):
    assert edits_between(TOLD, save(TOLD)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [("Balance · Docs", "Balance · Docs · Ask Ana"), ("  - more", "  - Ask Ana\n  - more")],
)
def test_what_a_person_adds_among_the_quotations_is_kept(old, new):
    (edit,) = edits_between(TOLD, TOLD.replace(old, new))
    assert edit.action == "remark" and "Ask Ana" in edit.text and "Docs" not in edit.text


@pytest.mark.parametrize("reversal", ["Scratch that, keep the list.", "A heapq mégsem kell."])
def test_a_reversal_is_spared_when_its_message_is_cut(reversal):
    padding = "The totals page looks odd on a phone. " * 20
    said = Words("use heapq", 2, "s1"), Words(f"{padding}{reversal} {padding}", 3, "s1")
    text = TaskRecord(WORK, GIFTS._replace(said=said), (), ()).text(Extent(request=99, messages=3))
    assert "use heapq" in text and reversal in text and len(text) < 800
    assert "what is cut may amend" in text
