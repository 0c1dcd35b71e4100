import re
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cockpit.shell.command import UNKNOWN
from cockpit.shell.parser import parse


def spelled(line):
    return [" ".join(command.words) for command in parse(line)]


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("a && b || c; d | e & f\ng", list("abcdefg")),
        ("a 'b && c' \"d; e\" f\\;g # h; i", ["a b && c d; e f;g"]),
        ("a \\\n  b &&\n  c |\n  d", ["a b", "c", "d"]),
        ("(a; { b; c; }) > log 2>&1", list("abc")),
        ('a "$(b "x y")" `c` <(d)', ["b x y", "c", "d", 'a $(b "x y") `c` <(d)']),
        ("cat <<'END' | a\npytest; it's\nEND\nb", ["cat", "a", "b"]),
        ("X=\"$(cat <<END\n1) don't\nEND\n)\" && b", ["cat", "b"]),
        ("bash -lc 'a && b'; sh <<END\nc\nEND", list("abc")),
        ("for x in p q; do a; done; if b; then c; else d; fi", list("abcd")),
        ("while a; do b; done < list; case $x in p|q) c;; *) d;; esac", list("abcd")),
        ("A=1 env B=2 timeout -k 1 60 nice -n 5 uv run --with x python -m pytest", ["pytest"]),
        ("mise exec go@1.24 -- env GOCACHE=/tmp/c go test", ["go test"]),
        ("npx -y jest; pnpm exec vitest; yarn tsc", ["jest", "vitest", "tsc"]),
        ("wrap pytest; wrap test jest; vault exec --env a -- make", ["pytest", "jest", "make"]),
        ("echo pytest; grep jest a; command -v go; asdf install go", None),
        ("D=web; ls $D/a '$D'", ["ls web/a $D"]),
        ("a 'never closed", ["a never closed"]),
    ],
)  # fmt: skip
def test_a_line_comes_apart_into_the_commands_that_it_runs(line, commands):
    assert spelled(line) == (commands or line.split("; "))


def test_a_command_keeps_what_was_stripped_from_it():
    (command,) = parse("A=1 uv run pytest -q > 'out file' 2>&1")
    assert (command.env, command.wrappers) == (("A=1",), (("uv", "run"),))
    assert command.redirections == ((">", "out file"), ("2>&", "1"))


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("cd a && cd ../b/c; x", "b/c"),
        ("(cd a); cd b | cat; cd c & x", "."),
        ("{ cd a; }; x", "a"),
        ("cd a; cd b; cd -; x", "a"),
        ("pushd a; popd; x", "."),
        ("cd a && git -C b status", "a/b"),
        ("uv run --directory api x", "api"),
        ("cd a && bash -c 'cd b && x'", "a/b"),
        ("cd $SOMEWHERE && cd a && x", UNKNOWN),
        (r"cd C:\code\shop && x", "/c:/code/shop"),
    ],
)
def test_the_folder_follows_the_line(line, folder):
    assert parse(line)[-1].folder == folder


@pytest.mark.parametrize(
    "line",
    ["x", "a; x", "x && a", "x && a | b", "a | x", "(x) && a", "x || exit 1; a", "out=$(x)",
     "set -o pipefail; x | a", "set -euo pipefail\nx | a\nb", "bash -o pipefail -c 'x | a'",
     "set -e; a && x", "set -e; (a && x); b", "set -e; a && x || exit 1; b"],
)  # fmt: skip
def test_a_zero_exit_proves_a_pass_of(line):
    assert next(each for each in parse(line) if each.program == "x").passes_with_line


@pytest.mark.parametrize(
    "line",
    ["x | a", "x; a", "x || true", "x && a || b", "a || x", "x; echo $?", "x &", "! x", "a $(x)",
     "if x; then a; fi", "for i in 1 2; do x; done", "(x && a) | b", "set -e; x && a; b",
     "(set -o pipefail); x | a", "set -e; set +e; x; a", "set -o pipefail; bash -c 'x | a'",
     "set -e; (x; a) || b", "set -e; (x; a) && b; c", "set -e; { x; a; } && b",
     "x || false; a", "(x || exit 1); a", "{ x || exit 1; } | a",
     "x || (a || exit 1)", "x || { a || exit 1; }", "x || (a; exit 1); b",
     "x || { (exit 1); }; a", "set -e; a && x; b", "set -e; { x && a; }; b"],
)  # fmt: skip
def test_a_zero_exit_says_nothing_of(line):
    assert not next(each for each in parse(line) if each.program == "x").passes_with_line


@pytest.mark.parametrize("line", ["x || (a; exit 1)", "set -e; x || (a; exit 1); b"])
def test_a_subshell_that_exits_keeps_a_failure_at_the_end_or_under_errexit(line):
    assert next(each for each in parse(line) if each.program == "x").passes_with_line


LINES = st.recursive(
    st.sampled_from(["true", "false", "false"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from([" && ", " || ", "; ", " | "]), inner).map("".join),
        st.tuples(st.sampled_from(["({})", "{{ {}; }}", "( {} || exit 1 )", "{{ ! {}; }}"]), inner)
        .map(lambda pair: pair[0].format(" " + pair[1])),
    ),
    max_leaves=6,
)  # fmt: skip


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@settings(max_examples=200)
@given(st.sampled_from(["", "set -e; ", "set -o pipefail; ", "set -eo pipefail; "]), LINES)
def test_bash_never_exits_zero_past_a_failure_that_is_taken_to_pass(options, line):
    commands = [each for each in parse(options + line) if each.program in ("true", "false")]
    assert [each.program for each in commands] == re.findall("true|false", line)
    proven = [each.program for each in commands if each.passes_with_line]
    if "false" in proven:
        assert subprocess.run(["bash", "-c", options + line]).returncode != 0
