"""Finds what an output says of a run, by shape: counts, verdicts, failing tests and errors."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import filterfalse
from typing import Literal, NamedTuple

from cockpit.base.redaction import quote, redact
from cockpit.base.text import inert, lazy_pattern
from cockpit.shell.counts import Counts, counts_in, may_hold_counts

_HEAD, _TAIL, _LONGEST_LINE, _LONGEST_COUNTS, _MAX_NAMES = 24_000, 40_000, 400, 220, 200
_REDACTED = _LONGEST_LINE + 4000  # so that a secret that straddles the cut is seen whole
# What mise, turbo, pnpm, bun and compose put before each line of a task's output.
_LABEL = lazy_pattern(
    r"\n(?:\[(?!warn\]|error\]|info\])[a-z][\w:.-]{0,40}\]|[\w.-]{1,40}[-_]\d +\|"
    r"|[@\w][\w@/.-]{0,60}+[: ](?:test|lint|build|type|check)[\w:-]{0,30}:)(?: |(?=\n))"
)
_CONTINUED = lazy_pattern(r"(?m)^(?:.*+(?<=\\)\n)++.*+")
_COMMON_CHARACTERS = frozenset(" \nacdeilnoprst")
_OPEN_PLACE = lazy_pattern(r"(?:\(|:\[)(\d+)$")

Says = Literal["failed", "passed", "empty", "skipped"]
About = Literal["tests", "code", "run", "task"]
"""A compiler or linter prints `code`, a task runner `task`, and any tool may print `run`."""
Weight = Literal["verdict", "item", "hint", "name"]
"""An `item` is one test or one error. A program under test might print a `hint` too, and a `name`
only says which test failed once something else shows that one did."""


class Sign(NamedTuple):
    """A line of output that says how a run went."""

    at: int
    """Where its line starts in the text."""
    says: Says
    about: About
    weight: Weight
    line: str
    name: str | None = None
    shape: str = ""
    """Signs of one shape spell a test's name alike."""
    counts: Counts | None = None


class Shape(NamedTuple):
    """A pattern, and the sign that a line which matches it gives."""

    cues: str
    """Split by `|`. The pattern is compiled and tried only on a text that holds one of them."""
    says: Says
    about: About
    weight: Weight
    pattern: str
    """Matched at the start of a line. The last group that matched is a name."""


class Cues:
    """Finds which of many strings a text holds, with fewer passes over it than one for each."""

    def __init__(self, lists: Iterable[str], stems: str = "") -> None:
        """All are split by `|`. A stem is a part that several cues share, and many texts lack."""
        self._lists: dict[str, list[int]] = {}
        for number, cues in enumerate(lists):
            for cue in cues.split("|"):
                self._lists.setdefault(cue, []).append(number)
        self._all = frozenset(self._lists)
        self._needing = {
            stem: {cue for cue in self._all if stem in cue} for stem in stems.split("|") if stem
        }
        # One character is found many times faster than two, so each rare one is a stem too.
        for cue in self._all:
            for character in set(cue) - _COMMON_CHARACTERS:
                self._needing.setdefault(character, set()).add(cue)

    def lists_in(self, text: str) -> list[int]:
        """The numbers of the lists that have a cue in the text, in order."""
        absent = filterfalse(text.__contains__, self._needing)
        possible = self._all.difference(*map(self._needing.__getitem__, absent))
        found = filter(text.__contains__, possible)
        return sorted(set().union(*map(self._lists.__getitem__, found)))


def cleaned(output: str) -> str:
    """Both ends of it, without colour, task labels, or a line long enough to slow a pattern.

    Every line follows a newline, which patterns find far faster than `^`.
    """
    if len(output) > _HEAD + _TAIL:
        output = output[:_HEAD].rpartition("\n")[0] + "\n" + output[-_TAIL:].partition("\n")[2]
    if "\r" in output:
        output = output.replace("\r\n", "\n").replace("\r", "\n")
    output = inert(output)
    if "\\\n" in output:
        # One line of an echoed command may be quoted, without the program that marks its secret.
        output = _CONTINUED.sub(lambda command: redact(command[0]), output)
    lines = output.split("\n")
    kept = [
        line.rstrip() if len(line) <= _LONGEST_LINE else redact(line[:_REDACTED])[:_LONGEST_LINE]
        for line in lines
    ]
    return _LABEL.sub("\n", "\n" + "\n".join(kept))


@cache
def _line_pattern(source: str) -> "re.Pattern[str]":
    return re.compile(f"\n(?:{source})", re.MULTILINE)


def holds(text: str, cues: str) -> bool:
    """Whether the text has any of the cues, which are split by `|`."""
    return any(map(text.__contains__, cues.split("|")))


def first_line(text: str, *sources: str) -> str | None:
    """A quotation of what the first pattern to match found, or of its groups."""
    for source in sources:
        if match := _line_pattern(source).search(text):
            return quote(" ".join(filter(None, match.groups())) or match[0])
    return None


# Verdicts in words: `BUILD FAILED`, `All tests passed!`, `** TEST SUCCEEDED **`.

_FRAME = r"(?:\[[\w :.-]{1,20}\]|\d\d:\d\d [-+~\d ]++:|INFO:|ERROR:|FAILURE:|error:)?[^\w\n]{0,40}+"
# The look-ahead changes no match, but passes over a path or a line of code at once.
_SOME = r"(?=\w++[ :]|type)(?:(?:all|some|the|\d+|unit|integration|e2e|smoke) ){0,3}"
_TESTS = (
    rf"{_FRAME}(?i:{_SOME}(?:tests?|testing|specs?|test suites?(?: '.+')?|test execute"
    r"|test run(?: summary| with \d+ tests?(?: in \d+ suites?)?)?|(?:test )?results?):?)"
)
_CODE = (
    rf"(?:[A-Z]{{3}} (?=\W))?{_FRAME}(?i:{_SOME}(?:build|compil(?:e|ed|ation)|lint(?:ing)?"
    r"|type.?check(?:ing)?|checks?|gates?|validation|verification|analysis|archive):?)"
)
_END = r"(?=$|[.!:]| (?:in|with|after|at) | ?[^\w\s]).*"
_BAD = rf" (?i:(?:has |have )?fail(?:ed|ure)?|did not complete successfully){_END}"
_GOOD = rf" (?i:(?:completed? )?(?:pass(?:ed)?|succe(?:eded|ss(?:ful(?:ly)?)?))|complete!?){_END}"
_FAILS, _PASSES = "ail|AIL|NOT", "ass|ASS|ucce|UCCE|omplete"
_N = r"[1-9]\d*"

_VERDICTS = (
    Shape(_FAILS, "failed", "tests", "verdict", _TESTS + _BAD),
    Shape(_PASSES, "passed", "tests", "verdict", _TESTS + _GOOD),
    Shape("BUILD SUCCESS", "passed", "run", "verdict", rf"{_FRAME}BUILD SUCCESS.*"),
    Shape("BUILD FAIL", "failed", "run", "verdict", rf"{_FRAME}BUILD FAIL.*"),
    Shape(_FAILS, "failed", "code", "verdict", _CODE + _BAD),
    Shape(_PASSES, "passed", "code", "verdict", _CODE + _GOOD),
    Shape("FAIL|ERRORS!", "failed", "tests", "verdict",
          r"FAIL(?:\s+\S+\s+(?:[\d.]+s|\[\w+ failed\]))?$|FAILED(?: \(\w[\w ]*=.+|$)"
          r"|(?:FAILURES|ERRORS)!$|The following tests FAILED:"),
    Shape("\nok ", "passed", "tests", "verdict",
          r"ok +\t? *[^\s\d]\S*\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run).*"),
    Shape("\nOK|\nPASS", "passed", "tests", "verdict",
          rf"Ran {_N} tests?\b.*\n+OK\b.*|OK \({_N} tests?.+|OK, but .+| *--- PASS: .+\nPASS$"),
    Shape("PASSED  ]", "passed", "tests", "verdict", rf"\[  PASSED  \] {_N} tests?\."),
    Shape("100%]", "passed", "tests", "verdict", r"(?:\S++ )?[sx]*+\.[.sx]*+ +\[100%\]\n*\Z"),
    Shape("%]", "failed", "tests", "item", r"(?:\S++ )?[.sx]*+[FE][.sxFE]* +\[ *\d+%\]$"),
    Shape("overage|threshold|Bail out", "failed", "tests", "verdict",
          r"(?:FAIL|ERROR:|Jest:) .*(?i:coverage).*(?:not (?:reached|me+t)|less than).*"
          r"|Bail out!.*"),
    Shape(" +", "failed", "tests", "item", rf"\d\d:\d\d \+\d+(?: ~\d+)? -{_N}: (?:(.+) \[E\]|.+)$"),
    Shape("o test|O TEST|0 test|ests are skip|o example|did not match", "empty", "tests", "verdict",
          r"[^\w\n]*+(?:\[\w+\] |[Ee]rror: )?(?i:no (?:tests?|test files|examples)"
          r" (?:were |was |is )?(?:ran|found|executed|to run|available|match)|ran 0 tests"
          r"|0 test files|tests are skipped|the following filters did not match).*"
          r"|(?:ok|\?) .*\[no (?:tests to run|test files)\].*"),
    Shape("compile|uild|emitted|too many|reformatted|tyle issues", "failed", "code", "verdict",
          r"error: (?:could not compile|builder for|Cannot build) .+|Failed to compile\.?$"
          r"|error during build:|> Build error occurred|ninja: build stopped.+"
          r"| *[×✖] Some \w+ were emitted.+|\w+ found too many warnings.+"
          r"|\d+ files? would be reformatted.*|\[warn\] Code style issues .+"),
    Shape("Finished|uilt|Bundled|Checked|formatted|All |No ", "passed", "code", "verdict",
          r" *Finished .*target\(s\).*|[^\w\n]*+[Bb]uilt in \d.+|\[100%\] Built target .+"
          rf"|(?:Bundled|Checked) {_N} \w+ in \d.+|\d+ files? (?:already formatted|would be left).*"
          r"|All (?:matched )?files .*(?:style|formatted|pass).*"
          r"|[^\w\n]*+No (?:\w+ )?(?:warnings or errors|errors|issues|problems)(?: found)?[.!]?$"),
    Shape("êxito|erfolgreich|réussi|correcta|成功", "passed", "code", "verdict",
          r"(?:Compilação com êxito|Der Buildvorgang wurde erfolgreich ausgeführt"
          r"|La génération a réussi|Compilación correcta|已成功生成|ビルドに成功しました)[.。]$"),
    # MSBuild's last lines in any language: warnings, errors, and the time taken.
    Shape(" 00:", "failed", "code", "verdict",
          rf" {{4}}{_N} \S.{{0,20}}(?=\n\n.{{3,30}} 00:\d\d:)"),
    Shape(" 00:", "passed", "code", "verdict", r" {4}0 \S.{0,20}(?=\n\n.{3,30} 00:\d\d:)"),
    Shape("***|npm |ERR|ELIFE|rror|ailed|Exited|aborted|FAIL", "failed", "task", "verdict",
          r"g?make(?:\[\d+\])?: \*\*\* (?!.*\(ignored\)).+"
          r"|npm (?:error|ERR!) (?:Lifecycle script|code ELIFECYCLE|Test failed).*"
          r"|[^\S\n]?(?:ELIFECYCLE|ERR_PNPM_RECURSIVE_\w+)\b.+"
          r"|error Command failed with exit code.+"
          r"|error: (?:(?:script )?\".+\" exited with code|Recipe `.+` failed) .+"
          r"|Exited with code [1-9].*|Script .+ returned with error code .+"
          r"|(?:mise )?ERROR (?:task failed|\S+ exited with non-zero).*|task: Failed to run task.+"
          r"| ?ERROR\s+run failed.+|Failed: +\S+#.+| +evaluation failed :\(.*|\w+ aborted!"
          r"| +\S+: FAIL code .+|nox > Session \S+ failed.*| *NX +Running target.* failed"
          r"|\[ERROR\] (?:Failed to execute goal .+|.*\[Help 1\].*)"
          r"|ERROR: failed to (?:solve|build).+"),
    Shape("uccessful|:)|Finished in|Cached:", "passed", "task", "verdict",
          r" Tasks: +(?P<all>\d+) successful, (?P=all) total| +congratulations :\).*"
          r"| *NX +Successfully ran .+|nox > Session \S+ was successful.*"
          r"|(?:Finished in [\d.]+m?s|Cached: .+ total\n +Time: .+)\n*\Z"),
)  # fmt: skip

# Single tests. Where one test is named in two ways, the earlier shape's is taken.

_TOOK = r"(?: +[(\[][<\d][\d.,]* ?\w{1,7}[)\]]| \d+m?s)?"
_TEST_ITEMS = (
    Shape("::|.py", "failed", "tests", "item",
          r"(?:FAILED|ERROR) (\S+\.py(?:::\S.*?)?|\S+::\S+)(?: - .*)?$"
          r"|(?=.* [FE])(\S+::\S.*?) (?:FAILED|ERROR)\b"),
    Shape("FAIL: |ERROR: ", "failed", "tests", "item", r"(?:FAIL|ERROR): \w+ \(([\w.]+)\)"),
    Shape("- FAIL|= FAIL", "failed", "tests", "item", r" *--- FAIL: (\S+)|=== FAIL: \S+ (\S+)"),
    Shape("FAILED|stdout --|[FAIL]", "failed", "tests", "item",
          r"test (.+) \.\.\. FAILED|---- (.+) stdout ----|(\S.* > .+) FAILED$"
          r"|\[  FAILED  \] (\w\S*\.\S+?),?(?: .*)?$|(//\S+) +FAILED in .+"
          r"|(?:\[xUnit[^\]]*\])? +(\S.+) \[FAIL\]$|\[info\] +- (.+) \*\*\* FAILED \*\*\*"),
    Shape("not ok", "failed", "tests", "item", r" *not ok \d+ (?:- )?(?!.*# (?i:todo))(.+)"),
    Shape("(fail)", "failed", "tests", "item", rf"\(fail\) (.+?){_TOOK}$"),
    Shape("' failed|✘ Test", "failed", "tests", "item",
          r"Test [Cc]ase '(?:-\[)?(.+?)\]?' failed.*|✘ Test (?!run )(.+?) (?:failed|recorded) .+"),
    Shape("s]", "failed", "tests", "item",
          r"  (?:Failed|Com falha|Fehler|Échoué|Con error|失败|失敗) (\S.*?) \[[^\]\n]*s\]$"),
    Shape("Failure:|Error:", "failed", "tests", "item",
          r" *(?:\d+\) )?(?:Failure|Error):\n(\S+#.+?)(?: \[.+\])?:$| +\d+\) (?:Failure|Error):$"),
    Shape(" # ", "failed", "tests", "item", r"\w+ \S+:[\d:\[\]]+ # (.+)"),
    Shape("(Failed)|(SEG|(Timeout)", "failed", "tests", "item",
          r"[ \t]+\d+ - (\S+) \((?:Failed|SEGFAULT|Timeout)\)"),
    Shape("[ERROR]   ", "failed", "tests", "item", r"\[ERROR\]   (\w+\.\w+)[: ]"),
    Shape("●", "failed", "tests", "item",
          r"FAIL (\S+).*\n +● Test suite failed|  ● (?!Console|Test suite|Valid|Deprec)(.+)"),
    Shape(" › ", "failed", "tests", "item", r"  \d+\) (.+ › .+?)[ ─]*$"),
    Shape(" failing", "failed", "tests", "item", r"  \d+\) (.+(?:\n {7,}\S.*){0,5}):$"),
    Shape("FAIL", "failed", "tests", "item",
          r"(?:\[[\w.-]{1,20}\])? *(?:\[FAIL(?:ED)?\]|FAIL(?:ED)?:?) +(?:\[ *[\d.]+s\] )?"
          rf"(?!Required )([^\s(|].*?)(?: \[ .*)?{_TOOK}$"),
    Shape("✕|✗|✘|×|✖|❌|⨯", "failed", "tests", "hint",
          rf" *[✕✗✘×✖❌⨯] +(?:\d+ +)?(?!failing tests|\d+ problem|Some |\[ERROR\]|.*[.:]$)"
          rf"(\S.*?){_TOOK}$"),
    Shape(") ", "failed", "tests", "name",
          r" {0,4}\d+\) (?!Failure:|Error:)(?:test )?(\S.*?):?$"),
    Shape("SKIP|skip|ignored|○|↓|Skipped", "skipped", "tests", "name",
          r"(\S+::\S.*?) SKIPPED|SKIPPED (?:\[\d+\] )?(\S+?):?(?: |$)| *--- SKIP: (\S+)"
          r"|test (.+) \.\.\. ignored|(\S.* > .+) SKIPPED$|\w+ \(([\w.]+)\) \.\.\. skipped"
          r"| *ok \d+ (?:- )?(.+?) # (?i:skip)|\[  SKIPPED \] (\w\S*\.\S+)"
          r"|Test [Cc]ase '(?:-\[)?(.+?)\]?' skipped"
          rf"| *(?:\(skip\)|○ skipped|↓|\[SKIP\]|SKIP:?|  Skipped) (\S.*?){_TOOK}$"),
)  # fmt: skip

# Errors that name a place in the code, and crashes.

_FILE = r"(?=(?:\w:)?[^\s:(./\\]*+[./\\])[^\s:(]*+(?::[\\/][^\s:(]*+)?(?<=\w)"
_ERROR = r"(?:fatal )?(?:[Ee]rror|erro|erreur|Fehler|错误|エラー|ошибка)\b"
_PLACES = (
    Shape("rro|rreur|ehler|错误|エラー|ошибка", "failed", "code", "item",
          rf" *+(?:\d+>)?({_FILE}(?:[:(]\d+)?)(?:[,:]\d+(?:-\d+)?)*+\)?(?: ?:| -|(?<=\d)) {_ERROR}"
          r"(?<=\S)(?: \w+\d|:| :|\[| \w+/).*"),
    Shape("-->|┌─", "failed", "code", "item",
          r" *(?:error(?:\[\w+\])?:|[A-Z]+\d+|[a-z-]{8,}:) .+\n *(?:-->|┌─) (\S+:\d+):\d+"),
    Shape("[ERROR] |\ne: |error •|error - |error TS|error CS", "failed", "code", "item",
          r"\[ERROR\] (\S+\.\w+:\[\d+),\d+\].+|e: (?:file://)?(\S+:\d+):\d+ .+"
          r"| *error [•-] (?:.+ • )?(\S+:\d+):\d+.*"
          r"|(?:\S.*?\(\d+,\d+\): )?error ([A-Z]{2}\d+): .+"),
    Shape("  error ", "failed", "code", "item",
          r"(\S.*)\n(?: +\d+:\d+ +warning .+\n){0,20} +\d+:\d+ +error .+"),
    # The same, where a search has cut off the file's name.
    Shape("  error ", "failed", "code", "item", r" +\d+:\d+  +error  .+"),
    Shape(":", "failed", "code", "item",
          rf"(?:vet: )?({_FILE}:\d+):\d+: (?!(?i:.*\b(?:warn|note|info|hint|aviso|deprec))).+"),
)  # fmt: skip
_CRASHES = (
    Shape("Traceback", "failed", "run", "hint", r"Traceback \(most recent call last\):"),
    Shape("Error|Exception", "failed", "run", "hint",
          r"(?:E +|Uncaught |Unhandled exception\. |Exception in thread \S+ |\*\* \()?"
          r"(?:[\w.:]*\w(?:Error|Exception)(?: \[\w+\])?[:)] |Error(?: \[\w+\])?: ).+"
          r"|\S+:\d+:in .+ \([\w:]+(?:Error|Exception)\)$| ?Exception during run: .+"
          r"|ImportError while loading .+"),
    Shape("panic|atal|error|ERR|CONFLICT|rejected|fault|Assertion", "failed", "run", "hint",
          r"(?:panic|fatal|(?:[\w+-]+: )?error(?:\[\w+\])?): .+"
          r"|thread .* panicked at .+|Segmentation fault.*|(?:\w+: +)?Assertion failed: .+"
          r"|(?:PHP )?(?:Parse|Fatal) error: .+|[^\S\n]?ERR_[A-Z_]+\s.+|npm (?:error|ERR!) .+"
          r"|CONFLICT \(.+| ! \[(?:remote )?rejected\] .+"),
)  # fmt: skip
_SHAPES = (*_VERDICTS, *_TEST_ITEMS, *_PLACES, *_CRASHES)
_CUES = Cues((shape.cues for shape in _SHAPES), "AIL|ERR|rro|ail|uil|ucce|kip|ed|ted|omp|ASS|o t")
_RANK = {shape.pattern: rank for rank, shape in enumerate(_SHAPES)}
_BARE = next(shape.pattern for shape in _TEST_ITEMS if shape.cues == "FAIL")
# As pytest and cargo list a test that passed.
_PASSED_CUES = " PASSED| ... ok"
_PASSED_ROW = r"\n(?:[\w/.-]++::\S++ PASSED(?: ++\[ *+\d++%\])?|test [\w:]++ \.\.\. ok)(?=\n)"
_PASSED_ROWS = lazy_pattern(f"{_PASSED_ROW}({_PASSED_ROW})+")
_PLAN = lazy_pattern(r"\n1\.\.(\d{1,7})(?=\n|$)")


@lru_cache(maxsize=64)
def signs_in(text: str, particular: tuple[Shape, ...] = ()) -> tuple[Sign, ...]:
    """In the order printed. Each line gives one: a runner's own shape first, then counts."""
    # Tests that passed fill most of a verbose run, and give no sign. The last row of each stretch
    # stays, for the patterns that span lines.
    kept, starts, dropped = [], [0], [0]
    done = 0
    for rows in _PASSED_ROWS.finditer(text) if holds(text, _PASSED_CUES) else ():
        kept.append(text[done : rows.start()])
        starts.append(rows.start() - dropped[-1])
        done = rows.start(1)
        dropped.append(done - starts[-1])
    signs = _signs("".join(kept) + text[done:], particular)
    if not kept:
        return tuple(signs)
    return tuple(s._replace(at=s.at + dropped[bisect_right(starts, s.at) - 1]) for s in signs)


def _signs(text: str, particular: tuple[Shape, ...]) -> list[Sign]:
    own = [shape for shape in particular if holds(text, shape.cues)]
    common = [_SHAPES[number] for number in _CUES.lists_in(text)]
    found: dict[int, Sign] = {}
    for sign in (*_matches(text, own), *_counted(text), *_matches(text, common)):
        found.setdefault(sign.at, sign)
    if "\n1.." in text and (plan := _PLAN.search(text)):
        # TAP says how many tests there are, so a run that was cut short does not add up.
        passed = text.count("\nok ")
        if passed == int(plan[1]) > 0:
            counts = Counts({"passed": passed, "failed": 0}, True, False)
            line, at = f"{passed} of {passed} ok", text.rindex("\nok ") + 1
            found[at] = Sign(at, "passed", "tests", "verdict", line, counts=counts)
    return [found[at] for at in sorted(found)]


def _matches(text: str, shapes: Iterable[Shape]) -> Iterator[Sign]:
    for shape in shapes:
        for match in _line_pattern(shape.pattern).finditer(text):
            last = match.lastindex
            name = match[last] if last and shape.weight != "verdict" else None
            said = shape.says, shape.about, shape.weight
            yield Sign(match.start(), *said, match[0][1:], name, shape.pattern)


def _counted(text: str) -> Iterator[Sign]:
    at, ended = -1, text + "\n"
    for sign in filter(None, map(_count_in, text.split("\n")[1:])):
        at = ended.index(f"\n{sign.line}\n", at + 1)
        yield Sign._make((at, *sign[1:]))


@lru_cache(maxsize=8192)
def _count_in(line: str) -> Sign | None:
    """A check prints much the same lines at every run."""
    low = line.lower()
    counts = counts_in(low) if len(line) <= _LONGEST_COUNTS and may_hold_counts(low) else None
    if not (counts and (says := _meaning(counts, low))):
        return None
    about: About = "tests" if counts.of_tests else "code"
    weight: Weight = "name" if says == "skipped" else "verdict"
    return Sign(0, says, about, weight, line, counts=counts)


def _meaning(counts: Counts, line: str) -> Says | None:
    roles = counts.by_role.keys() - {"other"}
    if not roles or line.lstrip().startswith(("tasks:", "snapshots:", "(", "|", "+", "- ", "> ")):
        return None
    if counts.bad:
        return "failed"
    if counts.of_tests and roles == {"failed"} and "fail" not in line:
        return None
    if roles == {"total"}:
        closes = line.lstrip().startswith(("ok", "done"))
        return "passed" if closes and counts.ran else None
    if roles == {"skipped"}:
        return "empty" if counts.by_role["skipped"] and " in " in line else "skipped"
    return "empty" if counts.ran == 0 else "passed"


def names_in(signs: Sequence[Sign], says: Says) -> tuple[str, ...]:
    """The tests, in the spelling that names most of them, or else the places of the errors."""
    named = [sign for sign in signs if sign.says == says and sign.name]
    if not named:
        return ()
    tests: dict[str, dict[str, None]] = {}
    places: dict[str, None] = {}
    sure = any(sign.weight == "item" for sign in named)
    for sign in named:
        if sign.weight == "item" or not sure:
            group = tests.setdefault(sign.shape, {}) if sign.about == "tests" else places
            group[sign.name or ""] = None
    # `FAIL` stands before a file as often as before a test, so any other spelling beats it.
    best = max(tests, key=lambda at: (at != _BARE, len(tests[at]), -_RANK.get(at, -1)), default="")
    found = [*tests.get(best, ()), *places][:_MAX_NAMES]
    return tuple(dict.fromkeys(_OPEN_PLACE.sub(r":\1", quote(name, 160)) for name in found))


# The line that says what went wrong, best first.

_TEST_ERRORS = (
    ("SyntaxError|IndentationError", r"E? *((?:Syntax|Indentation)Error: .+)"),
    ("\nE ", r"E {2,}(\S.*)"),
    (" - ", r"(?:FAILED|ERROR) \S+\.py.*? - (.+)"),
    ("Expected", r" *(?:error: )?(expect\(.+\n\n *Expected.+\n *Received.+)"),
    ("panicked", r"thread .* panicked at .*:\n(.+(?:\n +left: .+\n +right: .+)?)"),
    ("Message:|Mensagem", r" +(?:Error Message|Mensagem de erro):\n +(.+)"),
    ("Failure:|Error:", r" *(?:\d+\) )?(?:Failure|Error):\n\S+#.+\n(.+)"),
    ("::", r"\d+\) [\w\\]+::.+\n(.+)"),
    ("Error|Exception", r"(?!ImportError: Failed to import test)[ #]*+"
     r"((?:[\w.:]*\w(?:Error|Exception)|Error)(?: \[\w+\])?(?::\n +|: | at ).+)"),
    ("xpected|ssert", r"[ #]*+((?:Expected|expected|Assertion|assert|Failed asserting)\b.+)"),
)  # fmt: skip
_UNDER_A_HEADING = r"\w+ failed:\n[ \t]+(\S.*)"
_ANY_ERROR = (
    r"CONFLICT \(.+| ! \[(?:remote )?rejected\] .+",
    r"\S+(?::\d+(?::\d+)?|\(\d+,\d+\)): (?:fatal )?error\b.+|\S+:\d+:in .+ \([\w:]+Error\)$",
    r" *((?:[\w.]*(?:Error|Exception)|error|ERROR|fatal|FATAL|panic|(?:PHP )?(?:Fatal|Parse) error)"
    r"(?: ?\[[\w-]+\])?: (?!script \"|command finished).+)",
    r"(?:npm (?:error|ERR!) (?!code)|\s?ERR_PNPM_(?!RECURSIVE)|\S+:\d+:\d+: ).+",
    r"(?! *(?:\(pass\)|[✓✔√]|ok |--- PASS|=== RUN)|.* (?:PASSED|DEBUG|INFO ))"
    r".*\b(?i:error|failed|failure|cannot|could not|denied|not found|no such|invalid|mismatch)\b.*",
    r"(.+)\nexit status \d+$",
)


def any_error_in(text: str) -> str | None:
    """For a run that is already known to have failed."""
    return first_line(text, *_ANY_ERROR) or quote(text.strip().rpartition("\n")[2]) or None


def error_in(text: str, failures: Sequence[Sign], particular: Sequence[str] = ()) -> str | None:
    """The most useful line of a failure that `failures` show."""
    if found := first_line(text, *particular):
        return found
    items = [sign for sign in failures if sign.weight == "item"]
    if place := next((sign for sign in items if sign.about == "code"), None):
        return quote(place.line.partition("\n")[0].partition(" [/")[0])
    if any(sign.about == "tests" for sign in failures):
        # What came before the first failing test is likely a passing test's own output.
        start = next((sign.at for sign in failures if sign.name), 0)
        for part in (text[start:], text) if start and "\nE  " not in text else (text,):
            if found := first_line(part, *(each for cue, each in _TEST_ERRORS if holds(part, cue))):
                return found
    told = [sign for sign in failures if sign.weight == "verdict" and sign.about != "task"]
    if any(sign.counts and sign.about == "tests" for sign in told):
        # The tests ran, so any other error in the text may be one that they logged.
        return summary_of(told)
    if told or items:
        found = first_line(text, *_ANY_ERROR[:4], _UNDER_A_HEADING)
        return found or summary_of(items[:1] or told)
    return any_error_in(text)


def summary_of(verdicts: Sequence[Sign]) -> str | None:
    if not verdicts:
        return None
    # A closing `FAIL` says less than the counts before it.
    best = max(
        reversed(verdicts),
        key=lambda sign: (
            sign.about != "task",
            bool(sign.counts and any(sign.counts.by_role.values())),
            " " in sign.line or "\t" in sign.line,
        ),
    )
    return quote(best.line.strip("=* "))


def tests_counted(signs: Sequence[Sign]) -> tuple[int | None, int]:
    """How many tests ran, where that is said, and how many were left out."""
    rows = [(sign.line, sign.counts) for sign in signs if sign.counts and sign.counts.of_tests]
    # A line that is printed again, for a suite and then for the whole run, counts once.
    once = {line.partition(" in ")[0].strip(): each for line, each in rows if not each.of_groups}
    counts = once.values()
    left_out = sum(each.by_role.get("skipped", 0) for each in counts)
    if all(each.ran is None for each in counts):
        alone = sum(each.bad for each in counts)
        return (alone if alone and len(counts) == 1 else None), left_out
    return sum(each.bad if each.ran is None else each.ran for each in counts), left_out
