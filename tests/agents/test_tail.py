import tracemalloc

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from cockpit.agents.tail import MAX_LINE, Tail, parse_line


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.jsonl"


def numbers(tail):
    return [(record.data["n"], record.line) for record in tail.parsed(parse_line)]


def test_a_half_written_line_waits_for_its_end(path):
    path.write_bytes(b'{"n":1}\n{"n":')
    tail = Tail(str(path))
    assert numbers(tail) == [(1, 1)]

    path.write_bytes(b'{"n":1}\n{"n":2}\n')
    assert (numbers(tail), tail.skipped) == ([(2, 2)], 0)


@given(st.lists(st.integers(0, 60)))
def test_a_file_that_grows_by_any_steps_gives_each_record_once(tmp_path_factory, cuts):
    content = '\ufeff{"n":1}\r\n\n{"n":2,"s":"é\u2028"}\nnonsense\n{"n":3}'.encode()
    path = tmp_path_factory.mktemp("growing") / "log.jsonl"
    found, position = [], None
    for cut in [*sorted(cuts), len(content)]:
        path.write_bytes(content[:cut])
        tail = Tail(str(path), position)
        assert tail.continues()
        found += numbers(tail)
        position = tail.position
    assert (found, position.skipped) == ([(1, 1), (2, 3), (3, 5)], 1)


@pytest.mark.parametrize(
    "line",
    [b"[1]", b"{broken}", b"\0\0\0", b"\xff\xfe", b"[" * 100_000, b'{"n":%b}' % (b"9" * 5000)],
    ids=range(6),
)
def test_an_unreadable_line_is_counted_and_passed(path, line):
    path.write_bytes(line + b'\n{"n":2}\n')
    tail = Tail(str(path))
    assert (numbers(tail), tail.skipped) == ([(2, 2)], 1)


def test_invalid_utf8_inside_a_string_costs_only_that_character(path):
    path.write_bytes(b'{"n":"a\xffb"}\n')
    assert numbers(Tail(str(path))) == [("a\ufffdb", 1)]


def test_a_line_over_the_limit_is_skipped_without_being_held(path):
    path.write_bytes(b'{"n":"' + b"x" * (4 * MAX_LINE) + b'"}\n{"n":2}\n')
    tail = Tail(str(path))
    tracemalloc.start()
    found = numbers(tail)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found, tail.skipped) == ([(2, 2)], 1)
    assert peak < 3 * MAX_LINE


def test_a_bounded_read_stops_after_the_record_that_crosses_the_bound(path):
    path.write_bytes(b'{"n":1}\n{"n":2}\n{"n":3}\n')
    tail = Tail(str(path))
    assert (len(list(tail.parsed(parse_line, 9))), tail.finished) == (2, False)
    assert (len(list(tail.parsed(parse_line, 1))), tail.finished) == (1, True)


@pytest.mark.parametrize("rewritten", [b"", b'{"n":1}\n', b'{"n":1}\n{"n":7}\n{"n":8}\n'])
def test_a_file_rewritten_in_place_is_noticed(path, rewritten):
    path.write_bytes(b'{"n":1}\n{"n":2}\n')
    tail = Tail(str(path))
    numbers(tail)
    path.write_bytes(rewritten)
    assert not tail.continues()


def test_a_position_still_fits_once_the_file_is_compressed(path):
    path.write_bytes(b'{"n":1}\n' * 100_000)
    tail = Tail(str(path))
    numbers(tail)
    packed = path.with_suffix(".jsonl.zst")
    packed.write_bytes(zstandard.compress(path.read_bytes()) + zstandard.compress(b'{"n":2}\n'))

    later = Tail(str(packed), tail.position)
    assert later.continues()
    assert numbers(later) == [(2, 100_001)]
    assert later.line_at(800_000) == b'{"n":2}\n'
