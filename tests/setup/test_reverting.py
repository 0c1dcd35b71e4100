import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.setup.install import without_ours

OURS = {"command": "cockpit hook x"}
BLOCK = b"<!-- cockpit -->\nRead it.\n<!-- /cockpit -->\n"
VALUES = st.recursive(
    st.none() | st.integers() | st.text('ab"\\,{ é'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab"), inner, max_size=3),
    max_leaves=5,
)
LISTS = st.lists(VALUES, max_size=3)


def reverted(original, written, now, indent=None):
    old, new, last = (
        None if value is None else json.dumps(value, indent=indent).encode()
        for value in (original, written, now)
    )
    left = without_ours("hooks.json", old, new, last)
    return left and json.loads(left)


@given(LISTS, LISTS, LISTS, VALUES, st.sampled_from([None, 2, "\t"]))
def test_whatever_is_added_around_our_entry_stays(theirs, ahead, behind, setting, indent):
    now = {"setting": setting, "hooks": [*ahead, *theirs, OURS, *behind], "mcp": {"cockpit": {}}}
    written = {"hooks": [*theirs, OURS], "mcp": {"cockpit": {}}}
    assert reverted({"hooks": theirs}, written, now, indent) == {
        "setting": setting,
        "hooks": [*ahead, *theirs, *behind],
    }


def test_a_created_file_keeps_its_version_only_for_others_entries():
    written = {"version": 1, "hooks": {"stop": [OURS]}}
    tuned = {"version": 1, "hooks": {"stop": [OURS | {"timeout": 9}]}}
    shared = {"version": 1, "hooks": {"stop": [OURS, {"command": "x"}]}}
    assert reverted(None, written, tuned) is None
    assert reverted(None, written, shared) == {"version": 1, "hooks": {"stop": [{"command": "x"}]}}


def test_a_value_that_init_replaced_comes_back_unless_it_was_changed_again():
    original, written = {"a": "one", "b": "one"}, {"a": ["one", "two"], "b": "two"}
    assert reverted(original, written, written | {"b": "three"}) == {"a": "one", "b": "three"}


def test_others_hooks_in_a_group_that_init_rewrote_stay():
    original = {"hooks": [[{"command": "x"}, {"command": "old cockpit"}]]}
    written = {"hooks": [[{"command": "x"}, OURS]]}
    assert reverted(original, written, written | {"a": 1}) == original | {"a": 1}


@pytest.mark.parametrize(
    ("now", "left"),
    [
        (b"Mine\n\n" + BLOCK + b"More\n", b"Mine\nMore\n"),
        ((b"Mine\n\n" + BLOCK).replace(b"\n", b"\r\n"), b"Mine\r\n"),
        (BLOCK + b"Mine\n", b"Mine\n"),
        (b"Mine\n" + BLOCK.replace(b"Read", b"Skim"), b"Mine\n"),
        (b"Mine\n\nMore\n", b"Mine\n\nMore\n"),
    ],
    ids=["followed", "line ends changed", "moved", "reworded", "already removed"],
)
def test_a_marked_block_leaves_wherever_it_has_got_to(now, left):
    assert without_ours("AGENTS.md", b"Mine", b"Mine\n\n" + BLOCK, now) == left


@pytest.mark.parametrize(
    ("now", "left"),
    [
        ('{\n  "a": 1, // why\n  "cockpit": {}\n}', '{\n  "a": 1 // why\n}'),
        ('{\n  "cockpit": {},\n  // why\n  "a": 1\n}', '{\n  // why\n  "a": 1\n}'),
        ('{"a": 1, // why\n"cockpit": {}}', '{"a": 1 // why\n}'),
    ],
)
def test_comments_stay(now, left):
    written = b'{"a": 1, "cockpit": {}}'
    assert without_ours("a.jsonc", b'{"a": 1}', written, now.encode()).decode() == left


@pytest.mark.parametrize(
    "now",
    [
        '// mine\n{"hooks": {"stop": [OURS]}}',
        '{// mine\n"hooks": {"stop": [OURS]}}',
        '{"hooks": {"stop": [OURS // mine\n]}}',
    ],
)
def test_a_comment_keeps_what_init_created_around_it(now):
    written = json.dumps({"hooks": {"stop": [OURS]}}).encode()
    left = without_ours("a.json", None, written, now.replace("OURS", json.dumps(OURS)).encode())
    assert b"// mine\n" in left and b"cockpit" not in left


@pytest.mark.parametrize("within", [lambda table: table, lambda table: {"hooks": table}])
def test_a_hook_that_is_a_bare_string_takes_no_neighbour_with_it(within):
    ours, theirs = {"onStart": "cockpit hook hal"}, {"onStop": "mine.sh"}
    assert reverted(None, within(ours), within(ours | theirs)) == within(theirs)


def test_a_status_line_that_was_tuned_goes_whole():
    line = {"type": "command"} | OURS
    assert reverted({}, {"statusLine": line}, {"statusLine": line | {"padding": 0}}) == {}


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    "added",
    [
        b"enabled = false\n",
        b'\n# why\nenv_vars = [\n  "A",\n]\n',
        b'\n[mcp_servers.cockpit.tools.record]\napproval_mode = "approve"\n',
    ],
)
def test_our_toml_table_goes_with_what_was_added_to_it(added, newline):
    original = b'[mcp_servers.db]\ncommand = "db"\n'
    written = original + b'\n[mcp_servers.cockpit]\ncommand = "cockpit"\n'
    later = b'\n# Mine.\n[mcp_servers.cockpit_db]\ncommand = "x"\n'
    now, left = (
        text.replace(b"\n", newline) for text in (written + added + later, original + later)
    )
    assert without_ours("config.toml", original, written, now) == left
