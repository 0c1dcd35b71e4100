"""Reads a command's output, or as much of it as is worth reading."""

import re
from functools import cache
from itertools import islice
from typing import NamedTuple

from cockpit.base.redaction import quote, redact
from cockpit.base.text import inert, lazy_pattern
from cockpit.model.commands import Check
from cockpit.shell.runners import ANY_ERROR, RUNNERS, TASK, Runner

_HEAD, _TAIL, _LONGEST_LINE, _MAX_NAMES = 24_000, 40_000, 400, 20
# What mise, turbo, pnpm and bun put before each line of a task's output.
_LABEL = lazy_pattern(
    r"\n(?:\[(?!warn\]|error\])[a-z][\w:.-]{0,40}\]"
    r"|[@\w][\w@/.-]{0,60}+[: ](?:test|lint|build|type|check)[\w:-]{0,30}:)(?: |(?=\n))"
)
_OPEN_PLACE = lazy_pattern(r"(?:\(|:\[)(\d+)$")


class ParsedOutput(NamedTuple):
    """What one runner's patterns found."""

    runner: Runner
    failed: str | None
    passed: str | None
    passes: int
    failing: tuple[str, ...]
    empty: str | None

    @property
    def shows_failure(self) -> bool:
        return bool(self.failed or (self.failing and not (self.passed and self.runner.whole)))


def examined(output: str) -> str:
    """Both ends of the output, without colour, and with no line long enough to slow a pattern.

    Every line follows a newline, which patterns find far faster than `^`.
    """
    if len(output) > _HEAD + _TAIL:
        output = output[:_HEAD].rpartition("\n")[0] + "\n" + output[-_TAIL:].partition("\n")[2]
    lines = inert(output.replace("\r\n", "\n").replace("\r", "\n")).split("\n")
    if max(map(len, lines)) <= _LONGEST_LINE:
        return "\n" + "\n".join(map(str.rstrip, lines))
    return "\n" + "\n".join(
        line.rstrip() if len(line) <= _LONGEST_LINE else redact(line)[:_LONGEST_LINE]
        for line in lines
    )


def unlabelled(text: str) -> str:
    return _LABEL.sub("\n", text)


@cache
def line_pattern(source: str) -> "re.Pattern[str]":
    return re.compile(f"\n(?:{source})", re.MULTILINE)


def first_line(text: str, *sources: str) -> str | None:
    """A quotation of what the first pattern to match found, or of its groups."""
    for source in sources:
        if match := line_pattern(source).search(text):
            return quote(" ".join(filter(None, match.groups())) or match[0])
    return None


def any_error_in(text: str) -> str | None:
    """For a run that is already known to have failed."""
    return first_line(text, *ANY_ERROR) or quote(text.strip().rpartition("\n")[2]) or None


def error_of(parsed: ParsedOutput, text: str) -> str | None:
    if parsed.runner is TASK:
        return any_error_in(text)
    return first_line(text, *parsed.runner.errors) or parsed.failed or parsed.failing[0]


def read(runner: Runner, text: str) -> ParsedOutput:
    matches = line_pattern(runner.failing).finditer(text) if runner.failing else ()
    found = dict.fromkeys(match[match.lastindex or 0] for match in matches)
    failing = (_OPEN_PLACE.sub(r":\1", quote(name, 160)) for name in islice(found, _MAX_NAMES))
    passes = _lines(runner.passed, text)
    failed, empty = _last(_lines(runner.failed, text)), _last(_lines(runner.empty, text))
    return ParsedOutput(runner, failed, _last(passes), len(passes), tuple(failing), empty)


def _lines(source: str, text: str) -> list[str]:
    return [match[0] for match in line_pattern(source).finditer(text)] if source else []


def _last(lines: list[str]) -> str | None:
    # Go's closing `FAIL` says less than the line before it.
    telling = [line for line in lines if len(line.split()) > 1] or lines
    return quote(telling[-1].strip("=\n ")) if lines else None


def runners_seen_in(text: str, language: str | None = None) -> list[Runner]:
    """The runners that a task or a hook may have called, to judge by its output."""
    return [
        runner
        for runner in dict.fromkeys((*RUNNERS.values(), TASK))
        if language is None or runner.language in (language, None)
        if any(cue in text for cue in runner.cues)
    ]


def runners_for(check: Check, text: str) -> list[Runner]:
    if check.runner in RUNNERS:
        return [RUNNERS[check.runner]]
    return runners_seen_in(text, check.language)
