"""Reads a line of counts, such as `3 passed, 1 failed` or `Failures: 0, Errors: 2`."""

from functools import lru_cache
from typing import Literal, NamedTuple

from cockpit.base.text import lazy_pattern
from cockpit.shell.command import names

Role = Literal["passed", "failed", "errors", "problems", "skipped", "total", "other"]


class Counts(NamedTuple):
    by_role: dict[Role, int]
    of_tests: bool
    """False for errors and warnings, as a compiler or a linter counts them."""
    of_groups: bool
    """Whether it counts files, suites or assertions, and not single tests."""

    @property
    def bad(self) -> int:
        counted = self.by_role
        if "failed" in counted or "errors" in counted:
            return counted.get("failed", 0) + counted.get("errors", 0)
        return counted.get("problems", 0)

    @property
    def ran(self) -> int | None:
        counted = self.by_role
        if "passed" in counted:
            return counted["passed"] + self.bad
        if "total" in counted:
            return max(counted["total"] - counted.get("skipped", 0), 0)
        return None


# How a word starts, in the languages that compilers and test runners are translated into.
# An underscore stands for a space.
_WRITTEN: tuple[tuple[Role, str], ...] = (
    ("failed", "fail cancel abort broken crash timed_out not_ok com_falha falh fall échec"
     " échou fehlgeschl non_superat con_error не_пройден 失败 失敗 실패 niepowodz başarısız"),
    ("errors", "erro erreur fehler ошиб 错误 錯誤 エラー 오류 błęd błąd hata chyb remaining"),
    ("problems", "problem issue offense violation"),
    ("skipped", "skip ignor pending todo deselect filtered exclu disabled incomplete omit"
     " did_not_run übersprungen пропущен 跳过 已跳过 スキップ 건너 pominię atlan"),
    ("passed", "pass succe aprovad bem-sucedid superad superat correct réussi erfolgreich"
     " bestanden пройден 通过 已通过 通過 成功 合格 통과 powodzen başarılı"),
    ("total", "total test example spec run scenario case check gesamt insgesamt всего 总计"
     " 合計"),
    ("other", "warn aviso advert avert avvis предупр 警告 경고 assert expect flaky xfail xpass"
     " fixed measured inform risky suite file doctest propert note hint rerun"),
)  # fmt: skip
_STEMS = {role: tuple(each.replace("_", " ") for each in text.split()) for role, text in _WRITTEN}
_OUTCOMES: tuple[Role, ...] = ("failed", "errors", "problems", "skipped", "passed")
# A line of counts holds one of these.
_CUES = ("total", "ok", "tests", *(stem for role in _OUTCOMES for stem in _STEMS[role]))
_LEADING = names(
    "test tests suite suites file files spec specs result results summary total totals found ran"
    " run executed checked finished completed done ok passed failed success failure build lint"
    " check checks cases assertions scenarios steps unit integration e2e all final overall with"
    " there was were of errors error info warning out analysis de"
)
_GROUPS = lazy_pattern(r"suites|files|assertions|steps|snapshots")

_NUMBER = r"(?<![\w.:/-])(?:\d{1,7}|no)"
_WORD = r"(?:timed out|not ok|did not run|[^\W\d_]++)"
_NOUN = r"(?:(?:tests?|specs?|checks?|steps?|cases?|examples?|test cases?|of \d+|个)(?:\(s\))? )?"
_ENDS = (
    r"(?=\(\w+\)|\s*+(?:$|[^\w\s'\"`]|\d)|  "
    r"| (?:in|and|out|found|gen|occ|loc|dur|det|comp|ins|were|was|run|with|from|across|on)\w*\b)"
)
_NUMBER_FIRST = lazy_pattern(rf"({_NUMBER})(?:/(\d{{1,7}}))?%? {_NOUN}({_WORD}){_ENDS}")
_WORD_FIRST = lazy_pattern(
    r"(?<![^\W\d_])((?:(?:com|con|non|не|tests) )?[^\W\d_]++)(?: run| de testes)?"
    r"(?: ?[:=：] *+| ++)(\d{1,7})(?=\.?$|\.? *+[,;|)，、]|\.? ++[^\W\d_]++ ?[:=(])"
)
_PREFIX = lazy_pattern(r"(?:\W*+\[[\w :.+-]{1,30}\])?[\Wℹ]*+(?:\d\d:\d\d\S*+ )?")
_WORDS = lazy_pattern(r"[^\W_]++")
# In every language, VSTest counts failed, passed, skipped and all tests, in that order.
_FOUR = lazy_pattern(r"[^\d:]{2,30}[!！] *[-–:]" + r"[^\d:：]{2,30}[:：] *(\d{1,7})[,，、]" * 4)
_BEFORE_FOUR = lazy_pattern(r"[!！] +[-–]")
# This matches wherever `_NUMBER_FIRST`, `_WORD_FIRST` or `_FOUR` could, at the number's last digit.
_ENDS_NUMBER = lazy_pattern(r"\d(?:%? [^\W\d_]|\.?$|\.? *+(?:[,;|)]|[^ -~])|\.? ++[^\W\d_])")
_OUT_OF = lazy_pattern(r"(\d{1,7}) (?:tests? )?out of (\d{1,7})")


@lru_cache(maxsize=512)
def _role(word: str) -> Role | None:
    if word == "ok":
        return "passed"
    word = word.removeprefix("tests ")
    if word.startswith("rerun") or word == "checked":
        return "other"
    return next((role for role, stems in _STEMS.items() if word.startswith(stems)), None)


def may_hold_counts(line: str) -> bool:
    """A quick look, which spares most lines `counts_in`. Give it in lower case."""
    if not ("no " in line or _ENDS_NUMBER.search(line)):
        return False
    return any(map(line.__contains__, _CUES)) or bool(_BEFORE_FOUR.search(line))


def counts_in(line: str) -> Counts | None:
    """None for a line that only mentions a count, as a program's log may. Give it in lower case."""
    if ("!" in line or "！" in line) and (four := _FOUR.match(line)):
        failed, passed, skipped, total = map(int, four.groups())
        if failed + passed + skipped == total:
            return Counts({"failed": failed, "passed": passed, "skipped": skipped}, True, False)
    prefix = _PREFIX.match(line)
    line = line[prefix.end() :] if prefix else line
    after = [each for each in _NUMBER_FIRST.finditer(line) if _role(each[3])]
    before = [each for each in _WORD_FIRST.finditer(line) if _role(each[1])]
    if len(before) > len(after):
        start, pairs = before[0].start(), [(each[1], each[2]) for each in before]
    elif after:
        start, pairs = after[0].start(), [(each[3], each[1]) for each in after]
    else:
        return None
    label = [word for word in _WORDS.findall(line[:start]) if not word[0].isdigit()]
    if len(label) > 5 or not (_LEADING.issuperset(label) or _lists_outcomes(pairs)):
        return None
    if label in (["error"], ["warning"], ["info"]) and len(pairs) == 1:
        return None
    counted = _added_up(pairs)
    if after and after[0][2] and "passed" in counted:
        missing = int(after[0][2]) - counted["passed"] - counted.get("skipped", 0)
        counted.setdefault("failed", max(missing, 0))
    if "% " in line and (share := _OUT_OF.search(line)):
        counted = {"failed": counted.get("failed", 0), "total": int(share[2])}
    of_tests = not {"passed", "failed", "skipped", "total"}.isdisjoint(counted)
    return Counts(counted, of_tests, bool(_GROUPS.search(line, 0, start)))


def _lists_outcomes(pairs: list[tuple[str, str]]) -> bool:
    """Counts like these need no familiar word before them."""
    words = " ".join(word for word, _ in pairs)
    return len(pairs) > 1 and "pass" in words and "fail" in words


def _added_up(pairs: list[tuple[str, str]]) -> dict[Role, int]:
    counted: dict[Role, int] = {}
    for word, digits in pairs:
        role, number = _role(word) or "other", 0 if digits == "no" else int(digits)
        replaces = word == "remaining" or role in ("total", "passed")
        counted[role] = number if replaces else counted.get(role, 0) + number
    return counted
