import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.agents.codex.script import call_sites


@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        (r"""tools.run({cmd: 'echo \'a\'\n', "n": 5,})""", [{"cmd": "echo 'a'\n", "n": 5}]),
        ("const cmd = `ls ` + 'x'; tools.run({cmd})", [{"cmd": "ls x"}]),
        ("tools.run({cmd: 'a' + f(1, 2), n: 1})", [{"cmd": None, "n": 1}]),
        ("tools.run({cmd: ['a', 'b'].join(' ')})", [{"cmd": None}]),
        ("// tools.run(1)\n/* tools.run(2) */ text('tools.run(3)')", []),
        ("const all = [await tools.run(1), await tools.run(2)]", [1, 2]),
        ("for (const cmd of ['a', 'b']) await tools.run({cmd})", [{"cmd": "a"}, {"cmd": "b"}]),
        ("const l = [[1, 'a'], [2, 'b']]; l.map(async ([n, c]) => tools.run(c))", ["a", "b"]),
        ("for (const n of [1, 2]) text(n); tools.run('once')", ["once"]),
    ],
)
def test_calls_are_found_with_whatever_is_written_out(source, arguments):
    assert [site.argument for site in call_sites(source)] == arguments


PIECES = ["tools.run(", "const a =", "for (const", "of", "a.map(", "a", "/*", *"[]{}(),:+'\"`\\1"]


@given(st.lists(st.sampled_from(PIECES), max_size=60))
def test_broken_javascript_still_gives_the_call_before_it(pieces):
    assert call_sites("tools.first(1);" + " ".join(pieces))[0] == ("first", 1)
