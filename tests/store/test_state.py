import enum
import sqlite3
from typing import Literal, NamedTuple, TypedDict

import pytest

from cockpit.store.index import Index, is_damage
from cockpit.store.state import StateFile, StateKey


class Phase(enum.Enum):
    UNREAD = 1


class Cursor(NamedTuple):
    offset: int
    phase: Phase
    seen: frozenset[str] = frozenset()


class Logs(TypedDict):
    cursors: dict[str, Cursor | None]
    span: tuple[int, str]
    order: list[tuple[Literal["a", "b"], ...]]


LOGS = {
    "cursors": {"a": Cursor(3, Phase.UNREAD, frozenset("xy")), "b": None},
    "span": (1, "\ud83d"),
    "order": [("a", "b")],
}


def test_a_value_returns_from_the_cache_as_it_was_put():
    index, key = Index(None, "scope", 1), StateKey[Logs]("logs")
    index.put(key.of("one"), LOGS)
    assert index.get(key.of("one")) == LOGS
    assert index.get(key.of("one"))["cursors"]["a"].phase is Phase.UNREAD
    assert index.get(key.of("two")) is None
    index.drop(key.of("one"))
    assert index.get(key.of("one")) is None


def test_a_value_returns_from_a_side_file_as_it_was_saved(tmp_path):
    path = str(tmp_path / "logs.json")
    file = StateFile[Logs](path, dict)
    file.value = LOGS
    file.save()
    assert StateFile[Logs](path, dict).load() == LOGS


@pytest.mark.parametrize("text", ["", "{", "[1]", "null", '{"a": 7}', '{"a": [1, 9]}'])
def test_a_damaged_side_file_is_empty(tmp_path, text):
    (tmp_path / "f.json").write_text(text)
    assert StateFile[dict[str, Cursor]](str(tmp_path / "f.json"), dict).load() == {}


def test_a_cached_value_of_the_wrong_shape_counts_as_damage():
    index = Index(None, "scope", 1)
    index.put(StateKey[int]("cursor"), 7)
    with pytest.raises(sqlite3.Error) as raised:
        index.get(StateKey[Cursor]("cursor"))
    assert is_damage(raised.value)


def test_a_type_named_in_quotes_is_refused_rather_than_left_undecoded():
    with pytest.raises(NotImplementedError, match="in quotes"):
        StateKey[list["int"]]("later").decode([1])
