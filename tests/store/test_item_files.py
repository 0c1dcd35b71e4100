import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from cockpit.base.encoding import decode
from cockpit.model.items import Evidence, Item
from cockpit.store.editor import valid_fields
from cockpit.store.markdown.patch import patch
from cockpit.store.markdown.reader import read_item
from cockpit.store.markdown.writer import item_text

TEXT = """\
---
id: w-7k2m9x
status: open
created: 2026-03-02T09:14:00Z
files: [shop/refund.py]
next: Round per line
---
# Café refunds are a cent off

Hypothesis: rounded twice.
"""
ITEM = Item(
    "w-7k2m9x",
    "work",
    "Café refunds are a cent off",
    "Hypothesis: rounded twice.",
    created="2026-03-02T09:14:00Z",
    files=("shop/refund.py",),
    next="Round per line",
)


def read(text, kind="work"):
    return read_item(text, kind, "work/a.md")


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.encode("latin-1"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        f"\n\n{TEXT}".encode(),
        TEXT.replace("files: [shop/refund.py]", "files:\n\t- shop/refund.py").encode(),
        TEXT.replace("[shop/refund.py]", "./shop\\refund.py").encode(),
        TEXT.replace("status: open", "Status:\tIn Progress").encode(),
        TEXT.replace("2026-03-02T09:14:00Z", "2026-03-02 10:14+01:00").encode(),
        TEXT.replace("2026-03-02T09:14:00Z", "March 2nd, 2026 9:14 AM").encode(),
        TEXT.replace("2026-03-02T09:14:00Z", "02.03.2026 09:14").encode(),
        TEXT.replace("# Café refunds are a cent off", f"{ITEM.title}\n===").encode(),
    ],
)
def test_every_way_of_saving_a_file_reads_alike_and_survives_an_edit(content):
    saved = decode(content)
    assert read(saved.text) == (ITEM, (), False)
    edited = saved.encode(patch(saved.text, {"next": "Round per item"}, saved.line_end))
    assert edited == content.replace(*(w.encode(saved.encoding) for w in ("per line", "per item")))


def test_one_heading_is_a_persons_rule_in_force():
    item = read("# EU regions only\n", "rule").item
    assert (item.title, item.status, item.source) == ("EU regions only", "open", "person")


@pytest.mark.parametrize("value", ["no", "0123", "1.10", "12:30", "fix #12", "2026-13-45"])
def test_a_value_stays_the_text_that_was_typed(value):
    assert read(f"---\nnext: {value}\n---\n# A\n").item.next == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\nstatus: open\n# A\n", "line 1: the front matter that starts here never ends"),
        ("---\nid: a\nnext: - this\n---\n# A\n", "line 3: the front matter is not valid YAML"),
        ("---\na: &x [1]\nb: *x\n---\n# A\n", "line 3: YAML aliases"),
        ("---\nstatus: open\nstatus: closed\n---\n# A\n", "line 3: `status` is given twice"),
        ("---\na: " + "[" * 99 + "]" * 99 + "\n---\n# A\n", "nested more than 16 deep"),
        ("---\nid: a\n---\n\n", "no title"),
        ("# A\n<<<<<<< HEAD\nmine\n=======\nyours\n>>>>>>> b\n", 'between "mine" and "yours"'),
    ],
)
def test_a_damaged_file_says_where_and_why(text, cause):
    reading = read(text)
    assert reading.item is None and reading.damaged
    assert cause in reading.complaints[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("created: 01/02/2026", "day or month first"),
        ("status: maybe", "not one of"),
        ("files: ../../etc/passwd", "outside the repo"),
        ("id: ../x", "letters, digits and dashes"),
    ],
)
def test_a_doubtful_value_costs_only_its_field(line, cause):
    item, complaints, damaged = read(f"---\nnext: go\n{line}\n---\n# A\n")
    assert item == read("---\nnext: go\n---\n# A\n").item and not damaged
    assert complaints[0].startswith("line 3: ") and cause in complaints[0]


@pytest.mark.parametrize(
    "front",
    [
        "deny_files: [*.env]",
        "<<<<<<< HEAD\nstatus: closed\n=======\nstatus: open\n>>>>>>> other",
    ],
)
def test_a_rule_in_a_damaged_file_stays_in_force(front):
    item, _, damaged = read(f"---\n{front}\n---\n# EU only\n", "rule")
    assert damaged and (item.title, item.status) == ("EU only", "open")


HAND_WRITTEN = """\
---
# ours, 日本語
Status:   open   # for now
owner: {team: [a, b]}
files:
  - a.py  # the culprit
  # - old.py
  - b.py
next: |
  two
  lines
---

## Title ##
Body stays.
"""


@pytest.mark.parametrize(
    ("changes", "old", "new"),
    [
        ({"status": "closed"}, "open ", "closed "),
        ({"title": "Other"}, "Title", "Other"),
        ({"files": ("a.py", "b.py", "c.py")}, "b.py\n", "b.py\n  - c.py\n"),
        ({"next": "one"}, "|\n  two\n  lines", "one"),
        ({"next": None}, "next: |\n  two\n  lines\n", ""),
        ({"check": "make: it"}, "lines\n", 'lines\ncheck: "make: it"\n'),
        (
            {"files": ("b.py",)},
            "files:\n  - a.py  # the culprit\n  # - old.py\n  - b.py",
            "# the culprit\n# - old.py\nfiles: [b.py]",
        ),
    ],
)
def test_an_edit_changes_only_the_bytes_it_means_to(changes, old, new):
    assert patch(HAND_WRITTEN, changes, "\n") == HAND_WRITTEN.replace(old, new)


awkward = st.lists(
    st.text()
    | st.sampled_from(["---", "\n", "#", " #1", ": ", "'", '"', "\\", "*", "no", "\u2028"]),
    max_size=5,
).map("".join)
fields = st.fixed_dictionaries(
    {"title": awkward.map("T{}".format)},
    optional={"body": awkward, "next": awkward, "done_when": st.lists(awkward, max_size=3)},
).map(valid_fields)


@given(fields)
def test_whatever_is_written_reads_back_the_same_here_and_in_any_yaml_reader(values):
    item = Item("w-1", "work", **values, evidence=(Evidence("s", quote=values["title"], line=3),))
    text = item_text(item)
    assert read(text) == (item, (), False)
    assert yaml.safe_load(text[4:].split("\n---\n")[0]).get("next") == item.next


@given(fields, st.sampled_from([HAND_WRITTEN, TEXT, "Just a line", "---\ntitle: A\n---\nText\n"]))
def test_a_patched_file_reads_as_the_changed_item(values, text):
    assert read(patch(text, values, "\n")).item == read(text).item._replace(**values)
