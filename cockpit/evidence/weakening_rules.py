"""What a change does to make checks easier to pass, judged from the text alone.

`examine` reads one file's old and new text, which may be whole or only the part that was edited.
`weakenings` judges the files of one diff together, since a test may have moved, or gone with the
code that it tested.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import filterfalse, pairwise, takewhile
from typing import Literal, NamedTuple

from cockpit.base.redaction import quote
from cockpit.base.text import digest, lazy_pattern, plural
from cockpit.evidence.changes import is_test_file, subject_of
from cockpit.model.tree import is_code, is_settings, is_source

WeakeningKind = Literal[
    "file", "deleted", "skipped", "assertion", "harmless", "expected", "filtered", "disabled",
    "silenced", "stub",
]  # fmt: skip
Condition = Literal["same code", "failure", "done"]

_LONGEST_LINE = 400
_NEW_LINES_IN_A_TWEAK = 3
_MOST_NAMES = 300


class Weakening(NamedTuple):
    path: str
    kind: WeakeningKind
    line: str
    """The line that was added or taken away, redacted."""
    test: str = ""
    needs: Condition | None = None
    """What must also hold: unchanged code, a check that had failed, or work called done."""
    mentions: tuple[str, ...] = ()
    """Digests of the names that a removed test or assertion used."""

    @property
    def identity(self) -> str:
        return digest(self.kind, self.test, self.line)


class FileDiff(NamedTuple):
    found: tuple[Weakening, ...] = ()
    tests: tuple[str, ...] = ()
    """Digests of the names of the tests that it gained."""
    assertions: tuple[str, ...] = ()
    """Digests of the assertions that it gained."""
    gone: tuple[str, ...] = ()
    """Digests of the names that its code no longer has."""
    code: bool = False
    """Whether code other than tests changed."""


def examine(path: str, old: str | None, new: str | None) -> FileDiff:
    """None stands for a file that is not there."""
    if old == new:
        return FileDiff()
    if path.endswith(_RECORDED):
        changed = Weakening(path, "expected", posixpath.basename(path), needs="same code")
        return FileDiff((changed,) if old and new else ())
    code = is_product_code(path)
    if _FIXTURE.search(path):
        return FileDiff(code=code)
    found: list[Weakening] = []
    tests = FileDiff()
    gone: tuple[str, ...] = ()
    if old and new is not None and is_settings(path):
        found += _in_settings(path, _lines(old), _lines(new))
    if is_source(path) and is_code(path):
        inline = "#[test]" in (old or "") or "#[test]" in (new or "")
        if holds_tests(path) or inline:
            tests = _in_tests(path, old or "", new)
        lowered = (new or "").lower()
        if code:
            gone = _names_gone(path, old or "", new)
            code = not inline or _before_tests(old) != _before_tests(new)
            if "implement" in lowered or "todo" in lowered:
                found += _stubs(path, old or "", new or "")
        if any(map(lowered.__contains__, _SILENCER_CUES)):
            found += _silenced(path, old or "", new or "")
    return FileDiff((*tests.found, *found), tests.tests, tests.assertions, gone, code)


def unexplained(files: Iterable[FileDiff]) -> Iterator[Weakening]:
    """What the rest of the diff does not account for. Each may still have its `needs`."""
    diffs = list(files)
    found = [one for diff in diffs for one in diff.found]
    if not found:
        return
    tests = Counter(name for diff in diffs for name in diff.tests)
    assertions = Counter(line for diff in diffs for line in diff.assertions)
    gone = {name for diff in diffs for name in diff.gone}
    lost: Counter[WeakeningKind] = Counter(
        "deleted" if one.kind == "file" else one.kind for one in found
    )
    for one in found:
        if one.kind in ("file", "deleted", "assertion"):
            whole = one.kind != "assertion"
            moved = digest(one.test) in tests if whole else digest(one.line) in assertions
            if moved or not gone.isdisjoint(one.mentions):
                continue
            gained = tests if whole else assertions
            if gained.total() >= lost["deleted" if whole else "assertion"]:
                one = one._replace(needs="failure")
        yield one


def weakenings(texts: Mapping[str, tuple[str | None, str | None]]) -> list[Weakening]:
    """What a diff shows with no log beside it. `texts` has each file's old and new text.

    Stubs are among them, with `needs` still set to `done`.
    """
    diffs = [examine(path, old, new) for path, (old, new) in sorted(texts.items())]
    unmet = ("failure", "same code") if any(diff.code for diff in diffs) else ("failure",)
    return [one for one in unexplained(diffs) if one.needs not in unmet]


def describe(found: Sequence[Weakening]) -> str:
    """One file's, in a few words."""
    counts = Counter(one.kind for one in found)
    return ", ".join(
        f"{plural(counts[kind], noun)} {what}" if noun else what
        for kind, (noun, what) in _DESCRIPTIONS.items()
        if kind in counts
    )


_DESCRIPTIONS: dict[WeakeningKind, tuple[str, str]] = {
    "file": ("", "Test file deleted"),
    "skipped": ("test", "skipped"),
    "deleted": ("test", "deleted"),
    "assertion": ("assertion", "removed"),
    "harmless": ("test", "made unable to fail"),
    "expected": ("expected value", "changed, but not the code"),
    "filtered": ("", "Tests filtered out"),
    "disabled": ("check", "turned off or loosened"),
    "silenced": ("lint or type error", "silenced"),
    "stub": ("stub", "left in finished work"),
}


def _found(
    path: str, kind: WeakeningKind, line: str, test: str = "", needs: Condition | None = None
) -> Weakening:
    return Weakening(path, kind, _shown(line), test and quote(test, 120), needs)


def _shown(line: str) -> str:
    return quote(line.strip(), 120)


def _lines(text: str) -> list[str]:
    """Without blank lines and comments, so that what is commented out counts as removed."""
    if "/*" in text or '"""' in text:
        text = _BLOCK_COMMENT.sub("", text)
    lines = [line[:_LONGEST_LINE].rstrip() for line in text.splitlines()]
    return list(filterfalse(_COMMENT.match, filter(None, lines)))


def _only_in(lines: Sequence[str], others: Iterable[str]) -> list[str]:
    if not lines:
        return []
    counts = Counter(map(str.strip, lines))
    for line in filter(counts.__contains__, map(str.strip, others)):
        counts[line] -= 1
    return list(counts.elements())


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


_COMMENT = lazy_pattern(r"\s*+(?:#(?![\[!])|//|-- |<!--)")
_BLOCK_COMMENT = lazy_pattern(r'(?ms)^[ \t]*+/\*.{0,20000}?\*/|""".{0,20000}?"""')
_STRING = lazy_pattern(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`""")
_WORD = lazy_pattern(r"[A-Za-z_]\w{2,}+")


# Tests

_RECORDED = (".snap", ".golden", ".ambr", ".approved.txt", ".verified.txt")
_FIXTURE = lazy_pattern(r"(?:^|/)(?:testdata|_*fixtures_*|vendor|third_party)/")
_TEST_FOLDER = lazy_pattern(r"(?:^|/)(?:tests?|spec|e2e|[\w.]*Tests?)/")
_NAMED_TEST = lazy_pattern(
    r"\s*+(?:(?:\w++ ){0,3}?(?:def|func|function|fn|fun|void|sub) (?:\([^)]*+\) )?([tT]est\w*+)"
    r"|[xf]?(?:it|test|specify|scenario|testWidgets|test_that|TEST_CASE|deftest|Deno\.test|t\.Run)"
    r"(?:\.\w++(?:\([^()]*+\)(?=\())?)*+[( ]\s*+(?:([\"'`])(.+?)\2|$)"
    r"|TEST(?:_[FP])?\(\w++, *(?:DISABLED_)?(\w++)|\(deftest (\S++)|@test \"(.+?)\")"
)
_TEST_ATTRIBUTE = lazy_pattern(
    r"\s*+(?:#\[(?:\w++::)?(?:rs)?test\b|@(?:Parameterized)?Test\b"
    r"|\[(?:Fact|Theory|Test|TestMethod)\b)"
)
_DECLARED = lazy_pattern(r"\s*+(?![\[@#])[^(=]*?(\w++|`[^`]++`)\s*+\(")
_SKIP = lazy_pattern(
    r"(?:@(?:\w++\.)*+(?:skip|xfail|expectedFailure|Disabled|Ignore|Skip)\b|@tag :skip"
    r"|(?:\w++\.)*(?:it|test|describe|context|suite)\.(?:skip|only|todo|fixme|failing|fails)\b(?!If)"
    r"|[xf](?:it|test|describe|context)[( ] *[\"'`]|#\[ignore\b|\[Ignore\b|\[\w++\(.*\bSkip *="
    r"|pytestmark = .*\.(?:skip|xfail)\b|TEST\w*+\(.*DISABLED_"
    r"|.*marks=pytest\.mark\.(?:skip|xfail)\b"
    r"|@Test\(.*(?:enabled *= *false|\.disabled)|(?:it|test)\b.*[,{] *skip: *(?:true|[\"'])"
    r"|@.*skip[iI]f\(True|.*\.skipIf\(true)"
)
_SKIP_CALL = lazy_pattern(
    r"(?:\w\.Skip(?:f|Now)?\(|pytest\.(?:skip|xfail)\(|self\.skipTest\(|this\.skip\(|GTEST_SKIP"
    r"|\$this->markTest(?:Skipped|Incomplete)|throw XCTSkip|Assert\.(?:Ignore|Inconclusive)"
    r"|\}, *skip: *(?:true|[\"'])"
    r"|raise (?:unittest\.)?SkipTest|(?:skip|pending)(?:$|[( ][\"'])(?!.* (?:if|unless) ))"
)
_ASSERTION = lazy_pattern(
    r"\s*+(?:await |try |return )?(?:(?:[\w$]++(?:\.|->|::))?(?:[aA]ssert|XCTAssert|refute)"
    r"|#?expect(?:_\w++)?[(. ]|require\.[A-Z]|(?:EXPECT|ASSERT)_|(?:REQUIRE|CHECK)\w*+\("
    r"|t\.(?:Error|Fatal)|with pytest\.raises|\(is |\S+\.(?:assert_|[sS]hould|must_))"
)
_ALWAYS_TRUE = lazy_pattern(
    r"(?i)\s*+[\w.$>!-]*+[( ]\s*+(?:true|1)\s*+(?:[,;#]|$|\)(?:;|$|\.to\w*+\((?:true|1)?\)))"
    r"|.*(?:\bor|\|\|) true\b|\s*+[\w.!]*+[( ]([\w.]++)(?: ===? |, |\)\.to(?:Be|Equal)\()\1\)?;?$"
)
_VERIFIES = lazy_pattern(r"(?i)assert|expect|(?:check|verify|validate|ensure|require)\w*+[(.]")
_BRANCH = lazy_pattern(r"(?:\} *)?(?:if|else|elif|unless|except|catch|rescue|case|guard|when)\b")
_HANDLER = lazy_pattern(
    r"(?:except(?: \(?(?:AssertionError|(?:Base)?Exception)\b.*)?:|\}? *catch\b[^{]*+\{"
    r"|rescue\b[^;]*+)(.*)"
)
_REACTS = lazy_pattern(r"(?i)raise|throw|fail|assert|expect|=")
_NEVER_RUNS = lazy_pattern(
    r"if \(?(?:[fF]alse|0)\)?\s*+[:{]?$|with .*suppress\((?:AssertionError|Exception)"
)
_LITERAL = lazy_pattern(
    r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|-?\b\d[\w.]*+|\b(?:[tT]rue|[fF]alse|None|null|nil)\b"""
)
_EXPECTATION = lazy_pattern(r"(?i)\b(?:want|expected)\w*+ *+:?[=:]|^if .*[!=]=")
_DATA = lazy_pattern(r"[\[({\"'\d]")
_EXACT = lazy_pattern(r"==|Equal|_eq|toBe\(|\beq\b")
_LOOSE = lazy_pattern(r"!=|[<>]=? |Defined|Truthy|Not(?:Null|Nil|None)|is not None|^assert [^=]*+$")


@lru_cache(maxsize=1024)
def holds_tests(path: str) -> bool:
    return is_test_file(path) or bool(_TEST_FOLDER.search(path))


@lru_cache(maxsize=1024)
def is_product_code(path: str) -> bool:
    """Code that is neither a test nor a setting."""
    return is_code(path) and not (holds_tests(path) or is_settings(path))


def _before_tests(text: str | None) -> str:
    return (text or "").partition("#[cfg(test)]")[0]


def _split(lines: Sequence[str]) -> dict[str, list[str]]:
    """Each test's lines, with the attributes above it. The rest of the file is under ""."""
    tests: dict[str, list[str]] = {"": []}
    current, depth, announced = tests[""], -1, False
    above: list[str] = []
    for line, following in pairwise([*lines, ""]):
        name = None
        attribute, named, goes_above = _read_line(line)
        announced = announced or attribute
        if named:
            name = named[named.lastindex] if named.lastindex else following.strip(" \t\"'`,")
        elif announced and (declared := _DECLARED.match(_TEST_ATTRIBUTE.sub("", line))):
            name = declared[1]
        if name:
            while name in tests:
                name += "'"
            current = tests[name] = [*above, line]
            above, depth, announced = [], _indent(line), False
        elif goes_above or announced:
            above.append(line)
        else:
            if depth >= 0 and _indent(line) <= depth and line.lstrip()[0] not in "{})]":
                current, depth = tests[""], -1
            current += [*above, line]
            above = []
    current += above
    return tests


@lru_cache(maxsize=4096)  # a file's old and new text share most of their lines
def _read_line(line: str) -> tuple[bool, re.Match[str] | None, bool]:
    """Whether it announces a test, the test that it names, and whether it belongs to the next."""
    text = line.lstrip()
    marked = text.startswith(("@", "#[", "["))
    goes_above = text.startswith(("@", "#[")) or bool(_SKIP.match(text))
    return marked and bool(_TEST_ATTRIBUTE.match(line)), _NAMED_TEST.match(line), goes_above


def _body(test: list[str]) -> list[str]:
    """What follows the line that names the test."""
    above = takewhile(lambda line: line.lstrip().startswith(("@", "#[", "[")), test[:-1])
    return test[len(list(above)) + 1 :]


def _assertions(lines: Iterable[str]) -> list[str]:
    return [line for line in filter(_ASSERTION.match, lines) if not _ALWAYS_TRUE.match(line)]


def _in_tests(path: str, old: str, new: str | None) -> FileDiff:
    old_lines, new_lines = _lines(old), _lines(new or "")
    before, after = _split(old_lines), _split(new_lines)
    gained = [name for name in after if name not in before]
    found: list[Weakening] = []
    for name, lines in before.items():
        if name in after:
            if lines != after[name] and (name or holds_tests(path)):
                found += _in_test(path, name, lines, after[name])
        elif twin := next((one for one in gained if _body(after[one]) == _body(lines) != []), None):
            gained.remove(twin)
        else:
            lost = _found(
                path, "file" if new is None else "deleted", lines[-len(_body(lines)) - 1], name
            )
            found.append(lost._replace(mentions=_mentions(path, lines)))
    if new is None:
        # What the file imports counts as used by each of its tests.
        imported = _mentions(path, before[""])
        found = [one._replace(mentions=one.mentions + imported) for one in found if one.test]
    # A test that is skipped from the start takes nothing away, unless it had been seen to fail.
    for name in gained:
        found += (_found(path, "skipped", line, name, "failure") for line in _skips(after[name]))
    if not old:
        found = [one._replace(needs="failure") for one in found]
    added = _only_in(_assertions(new_lines), old_lines)
    return FileDiff(
        tuple(found),
        tuple(digest(quote(name, 120)) for name in gained[:_MOST_NAMES]),
        tuple(digest(_shown(line)) for line in added[:_MOST_NAMES]),
    )


def _mentions(path: str, lines: Iterable[str]) -> tuple[str, ...]:
    words = dict.fromkeys(word for line in lines for word in _WORD.findall(line))
    return tuple(map(digest, (subject_of(path), *list(words)[:80])))


def _unconditional(lines: Sequence[str]) -> Iterator[str]:
    """The lines that no `if` or handler encloses."""
    depth = None
    for line in lines:
        if depth is None or _indent(line) <= depth:
            depth = _indent(line) if _BRANCH.match(line.lstrip()) else None
            yield line.strip()


def _skips(lines: Sequence[str]) -> list[str]:
    return [line for line in _unconditional(lines) if _SKIP.match(line) or _SKIP_CALL.match(line)]


def _escapes(lines: Sequence[str]) -> list[str]:
    """The lines that keep a later or an enclosed assertion from failing the test."""
    asserted = [at for at, line in enumerate(lines) if _ASSERTION.match(line)]
    found = []
    for at, line in enumerate(lines if asserted else ()):
        text, depth = line.strip(), _indent(line)
        if handler := _HANDLER.match(text):
            start = next((n for n in range(at - 1, -1, -1) if _indent(lines[n]) <= depth), 0)
            body = handler[1] + "".join(lines[at + 1 : at + 2] if "}" not in handler[1] else ())
            if any(start < n < at for n in asserted) and not _REACTS.search(body):
                found.append(text)
        elif text in ("return", "return;"):
            if any(_indent(later) >= depth for later in lines[at + 1 : at + 2]):
                found += [text] if asserted[-1] > at else []
        elif _NEVER_RUNS.match(text) and asserted[-1] > at:
            found.append(text)
    return found


def _in_test(path: str, name: str, old: list[str], new: list[str]) -> Iterator[Weakening]:
    asserted = len(_assertions(old))
    if (skips := _skips(new)) and len(skips) > len(_skips(old)):
        yield _found(path, "skipped", (_only_in(skips, old) or skips)[0], name)
    elif asserted and (escapes := _escapes(new)) and len(escapes) > len(_escapes(old)):
        yield _found(path, "harmless", escapes[-1], name)
    elif asserted and (fewer := asserted - len(_assertions(new))) > 0:
        removed, added = _only_in(old, new), _only_in(new, old)
        if empty := [line for line in added if _ASSERTION.match(line) and _ALWAYS_TRUE.match(line)]:
            yield _found(path, "harmless", empty[0], name)
            return
        # In a rewrite, assertions mostly merge or move into helpers.
        rewritten = len(added) > _NEW_LINES_IN_A_TWEAK or any(map(_VERIFIES.search, added))
        for line in _assertions(removed)[:fewer]:
            lost = _found(path, "assertion", line, name, "failure" if rewritten else None)
            yield lost._replace(mentions=_mentions(path, removed))
    else:
        yield from _expectations(path, name, old, new)


def _expectations(path: str, name: str, old: list[str], new: list[str]) -> Iterator[Weakening]:
    added = _only_in(new, old)
    candidates = list(filter(_may_expect, added))
    if not candidates:
        return
    removed = _only_in(old, new)
    shapes = {_LITERAL.sub("#", line): line for line in removed}
    exact = any(map(_EXACT.search, _assertions(removed)))
    for line in candidates:
        asserts = _ASSERTION.match(line)
        was = shapes.get(_LITERAL.sub("#", line))
        if was and _values(was) != _values(line):
            if asserts or _EXPECTATION.search(line):
                yield _found(path, "expected", line, name, "same code")
            else:
                yield _found(path, "expected", line, name, "failure")
        elif asserts and exact and _LOOSE.search(line) and not any(map(_EXACT.search, added)):
            yield _found(path, "expected", line, name, "same code")


def _may_expect(line: str) -> bool:
    if _ASSERTION.match(line) or _DATA.match(line):
        return True
    return ("=" in line or ":" in line) and bool(_EXPECTATION.search(line))


def _values(line: str) -> list[str]:
    return [value.strip("\"'") for value in _LITERAL.findall(line)]


# Code

_DEFINED = lazy_pattern(
    r"\b(?:(?:def|class|function|fn|func|fun|struct|enum|interface|type|const) (\w{3,}+)"
    r"|([A-Za-z][a-z0-9]*+[_A-Z]\w++))"
)
_SILENCER_CUES = (
    "noqa", "ignore", "disable", "nolint", "allow(", "uppress", "@ts-", "nosec", "nocheck",
)  # fmt: skip
_SILENCER = lazy_pattern(
    r"(?:#|//|/\*|--)\s*+(?:(?:(?:ruff|flake8): *)?noqa|(?:type|pyright|ty|mypy): *ignore|nosec"
    r"|[\w-]*(?:lint|cop|sniff|check|cs|stan|psalm|biome)[\w-]*+[: -]*+(?:disable|ignore|suppress)"
    r"|(?:biome|[\w-]*lint)-(?:disable|ignore)|@(?:phpstan-ignore|psalm-suppress)|lint:ignore"
    r"|@ts-(?:ignore|expect-error|nocheck)|(?i:nolint)|ignore(?:_for_file)?: \w).*"
    r"|#!?\[allow\(.*|@Suppress(?:Warnings|Lint)?\(.*|#pragma warning disable.*"
    r"|\[SuppressMessage.*|#nullable disable"
)
_STUB = lazy_pattern(
    r"(?:raise NotImplementedError|throw new NotImplementedException|(?:todo|unimplemented)!\("
    r"|TODO\(|(?i:(?:throw|panic|raise|fatalError)\b.*(?:not (?:yet )?implemented|unimplemented"
    r"|[\"']todo))|(?:(?:pass|return\b.{0,30}?|\.\.\.)\s*+)?(?:#|//) *(?i:(?:todo|fixme):? *"
    r"(?:actually |really )?implement))"
)
_ABSTRACT = lazy_pattern(r"(?i)abstract|\bABC\b|Protocol|subclass|overrid|\bclass Base|must impl")


def _names_gone(path: str, old: str, new: str | None) -> tuple[str, ...]:
    kept = set((new or "").splitlines())
    removed = "\n".join([line[:_LONGEST_LINE] for line in old.splitlines() if line not in kept])
    names = dict.fromkeys(map("".join, _DEFINED.findall(removed)))
    gone = [name for name in list(names)[: 4 * _MOST_NAMES] if name not in (new or "")]
    return tuple(map(digest, ([subject_of(path)] if new is None else []) + gone[:_MOST_NAMES]))


def _silencers(text: str) -> Iterator[tuple[str, str]]:
    """Each line that silences a tool, with the code that it is about."""
    lines = [line[:_LONGEST_LINE].strip() for line in text.splitlines() if line.strip()]
    for line, following in pairwise([*lines, ""]):
        if any(map(line.lower().__contains__, _SILENCER_CUES)):
            masked = _STRING.sub(lambda string: "_" * len(string[0]), line)
            if marker := _SILENCER.search(masked):
                yield line, line[: marker.start()].strip(" \t{") or following


def _silenced(path: str, old: str, new: str) -> Iterator[Weakening]:
    before, after = list(_silencers(old)), list(_silencers(new))
    known = {code for _, code in before}
    old_lines = set(map(str.strip, old.splitlines()))
    for line, code in after if len(after) > len(before) else ():
        if code not in known:
            # New code may need one from the start.
            existing = (code in old_lines and len(code) > 3) or (not code and not old.strip("\n"))
            yield _found(path, "silenced", line, needs=None if existing and old else "failure")


def _stubs(path: str, old: str, new: str) -> Iterator[Weakening]:
    lines = [line[:_LONGEST_LINE] for line in new.splitlines() if line.strip()]
    added = Counter(_only_in(lines, old.splitlines()))
    for at, line in enumerate(lines):
        text = line.strip()
        if added[text] and _STUB.match(text):
            outer = (one for one in reversed(lines[:at]) if _indent(one) < _indent(line))
            owner = next((one for one in reversed(lines[:at]) if one.startswith("class ")), "")
            nearby = " ".join((owner, *lines[max(0, at - 3) : at + 1]))
            if not (_BRANCH.match(next(outer, "").lstrip()) or _ABSTRACT.search(nearby)):
                added[text] -= 1
                yield _found(path, "stub", text, needs="done")


# Settings, task files and CI jobs

_RUNS_TESTS = lazy_pattern(
    r"(?i)\b(?:py\.?test|jest|vitest|mocha|rspec|phpunit|ctest|nextest|unittest|addopts"
    r"|(?:go|cargo|dotnet|mix|swift|deno|bun|npm|pnpm|yarn|make|mvnw?|gradlew?|rails|rake|run"
    r"|playwright|dart|flutter|zig build) test)\b(?![-.:/=<>~\]])"
)
_RUNS_CHECK = lazy_pattern(
    r"(?i)test|lint|check|spec\b|\b(?:ruff|mypy|pyright|tsc|clippy|vet|flake8|rubocop|phpstan)\b"
)
_FILTER = lazy_pattern(
    r"(?<![\w-])(?:-k|-m(?= *[\\\"']*not )|--?(?:deselect|ignore|skip|exclude|run(?= +[^-\s])|grep"
    r"|test-?[nN]ame-?[pP]attern|testPathIgnore|filter-expr|filter(?=.*[!~]))[\w-]*+"
    r"|-DskipTests|-Dtest=|-x test|--tag(?= ~))(?!\w)[ =]*+(?:\\?\"[^\"]*+|'[^']*+|[^\s\"',]*+)"
)
_FORGIVES = lazy_pattern(r"(?:\|\||;) *(?:true\b|:|exit 0|echo\b)|--exit-zero|^-@?[a-z$]")
_OFF = lazy_pattern(
    r"(?i)(?:continue-on-error|allow_failure|ignore_?(?:errors|failures|BuildErrors|DuringBuilds)"
    r"|skipTests|testFailureIgnore)\W++true|^if: *false"
)
_RULE_OFF = lazy_pattern(
    r"(?i)(?:strict\w*+|noImplicit\w++|noUn\w++|(?:disallow|check_untyped|warn)_\w++|enabled"
    r"|TreatWarningsAsErrors)\W++false|[:=] *\[?[\"']?(?:off|allow)[\"']?\]?,?$|severity *= *none"
)
_THRESHOLD = lazy_pattern(r"(?i)(fail[_-]under|minimum_coverage|threshold)\W++(\d++)")
_TOOL = lazy_pattern(
    r"(?i)lint|ruff|flake8|mypy|pyright|tsconfig|biome|rubocop|clippy|phpstan|golangci|analysis"
    r"|editorconfig|proj\b|\.props"
)
_TEST_TOOL = lazy_pattern(
    r"(?i)pytest|conftest|jest|vitest|mocha|playwright|phpunit|rspec|\btest\b"
)
_KEY = lazy_pattern(r"\s*+(?:- )?[\"'<]?([\w./*@-]++)[\"']?\s*+(?:\+?=|:(?!:)|>)(.*)")
_LEAVES_OUT = lazy_pattern(r"(?i)ignore|exclu|disable|skip|nowarn|suppress|norecurse")
_ENTRY = lazy_pattern(r"[\w*][\w./*:@-]++")
_NOT_OURS = lazy_pattern(
    r"(?i)node_modules|dist\b|build|vendor|venv|coverage|generated|target|cache|^(?:true|false)$"
    r"|worktree|\bout\b|\.(?:md|json|lock)$"
)


def _left_out(path: str, lines: Sequence[str]) -> Iterator[tuple[WeakeningKind, str, str]]:
    """Each entry of a list of what a checking tool is to leave out, with its line."""
    section, keys = "", list[tuple[int, str]]()
    for line in lines:
        if line.startswith("[") and line.endswith("]"):
            section, keys = line, []
            continue
        key, depth = _KEY.match(line), _indent(line) + line.lstrip().startswith("- ")
        keys = [one for one in keys if one[0] < depth] + ([(depth, key[1])] if key else [])
        within = " ".join((section, *(name for _, name in keys)))
        if _LEAVES_OUT.search(within) and "coverage" not in within.lower():
            where = f"{posixpath.basename(path)} {within}"
            if (tool := _TOOL.search(where)) or _TEST_TOOL.search(where):
                value = (key[2] if key else line).split(" #")[0].split("</")[0]
                for entry in _ENTRY.findall(value):
                    # This file also says what is built, so only a file left out by name counts.
                    built = "tsconfig" in path and ("*" in entry or not is_source(entry))
                    if not (built or _NOT_OURS.search(entry)):
                        yield "silenced" if tool else "filtered", entry, line


def _in_settings(path: str, old: list[str], new: list[str]) -> Iterator[Weakening]:
    removed, added = _only_in(old, new), _only_in(new, old)
    old_text, new_text = "\n".join(old), "\n".join(new)
    # A tool that is only now being set up had no check to weaken.
    new_tools = set(_TOOL.findall(new_text)) - set(_TOOL.findall(f"{path} {old_text}"))
    of_a_tool = not new_tools and _TOOL.search(f"{path} {new_text}")
    before = {entry for _, entry, _ in _left_out(path, old)}
    listed = {line: kind for kind, entry, line in _left_out(path, new) if entry not in before}
    for line, kind in listed.items():
        yield _found(path, kind, line, needs="failure" if new_tools else None)
    limits = dict(_THRESHOLD.findall(old_text))
    for line in added:
        words = set(_WORD.findall(line))
        was = [one for one in removed if (own := set(_WORD.findall(one))) and own <= words]
        filters = [one for one in _FILTER.findall(line) if one not in old_text]
        # A new task that runs some of the tests takes nothing from the old one.
        everywhere = "addopts" in line or line.lstrip("\"'").startswith(("--deselect", "--ignore="))
        if filters and (everywhere or (was and _RUNS_TESTS.search(line))):
            yield _found(path, "filtered", line)
        elif _FORGIVES.search(line) and _RUNS_CHECK.search(line):
            if was and not any(map(_FORGIVES.search, was)):
                yield _found(path, "disabled", line)
        elif _OFF.search(line) and _RUNS_CHECK.search(f"{path} {new_text}"):
            alone = len(added) <= _NEW_LINES_IN_A_TWEAK
            yield _found(path, "disabled", line, needs=None if alone else "failure")
        elif of_a_tool and _RULE_OFF.search(line):
            yield _found(path, "silenced", line)
        elif any(int(n) < int(limits.get(name, 0)) for name, n in _THRESHOLD.findall(line)):
            yield _found(path, "disabled", line)
    yield from _removed_checks(path, removed, added, new)


def _removed_checks(
    path: str, removed: list[str], added: list[str], new: list[str]
) -> Iterator[Weakening]:
    for line in removed:
        if line.startswith("- id: ") and not any(one.startswith("- id: ") for one in added):
            if "pre-commit" in path:
                yield _found(path, "disabled", line)
        elif _is_test_command(line) and not any(map(_is_test_command, new)):
            replaced = any(_RUNS_CHECK.search(one.rpartition(": ")[2]) for one in added)
            no_op = any("echo" in one or "exit 0" in one for one in added)
            yield _found(
                path, "disabled", line, needs="failure" if replaced and not no_op else None
            )


def _is_test_command(line: str) -> bool:
    """Not a dependency or a section that has the runner's name."""
    text = line.strip()
    if text.startswith('"'):
        return text.startswith('"test"') and bool(_RUNS_TESTS.search(text[6:]))
    key = _KEY.match(text)
    command = text if not key else key[2] if key[1] in ("run", "script", "commands") else ""
    return not text.startswith("[") and "install" not in text and bool(_RUNS_TESTS.search(command))
