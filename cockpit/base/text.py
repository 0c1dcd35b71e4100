"""Text helpers: lazy patterns, text made safe to store, show and render, and numbers in words."""

import re
import zlib
from typing import Any, cast


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)
        return value


def lazy_pattern(source: str, flags: int = 0) -> "re.Pattern[str]":
    """`re.compile`, put off until first use: a hook cannot pay 0.2 ms for each unused pattern."""
    return cast("re.Pattern[str]", _LazyPattern(source, flags))


def mentions(text: str, *cues: str) -> bool:
    """Whether any of these is in it, in any case. Asked first, it saves compiling a pattern."""
    return any(map(text.casefold().__contains__, cues))


# This takes 3 ms to compile, since `re` visits every character of a range.
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_CJK_RUN = lazy_pattern(f"[{_CJK}]++")


def _may_hold_cjk(text: str) -> bool:
    return not text.isascii() and any("\u3040" <= one <= "\ud7af" for one in set(text))


def cjk_pairs(text: str, step: int = 1) -> list[str]:
    """Pairs of Chinese, Japanese or Korean characters, which stand in for words."""
    runs = _CJK_RUN.findall(text) if _may_hold_cjk(text) else []
    return [run[at : at + 2] for run in runs for at in range(0, len(run) - 1, step)]


def without_cjk(text: str) -> str:
    return _CJK_RUN.sub(" ", text) if _may_hold_cjk(text) else text


def spaced_cjk(text: str) -> str:
    """Each such character becomes a word."""
    return _CJK_RUN.sub(lambda run: f" {'  '.join(run[0])} ", text) if _may_hold_cjk(text) else text


# Terminal escapes, control characters, bidi overrides and lone surrogates.
_UNSAFE = lazy_pattern(
    r"\x1b\[[0-?]*+[ -/]*+[@-~]"
    r"|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def inert(text: str) -> str:
    """The text without anything that a terminal would obey or SQLite would refuse."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return _UNSAFE.sub("", text)


def one_line(text: str, limit: int | None = None) -> str:
    """Inert text on a single line, cut with an ellipsis past `limit` characters."""
    line = " ".join(inert(text).split())
    return line if limit is None else shortened(line, limit)


def shortened(text: str, limit: int) -> str:
    """Cut with an ellipsis past `limit` characters."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def without_code_blocks(markdown: str) -> str:
    return "\n".join(markdown.split("```")[::2])


def digest(*parts: object) -> str:
    """Short, and the same on every machine."""
    return f"{zlib.crc32('|'.join(map(str, parts)).encode(errors='replace')):08x}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def thousands(tokens: int) -> str:
    """A token count as people say it: 840, 142k, 1M."""
    if tokens < 1000:
        return str(tokens)
    if tokens < 999_500:
        return f"{round(tokens / 1000)}k"
    return f"{round(tokens / 1_000_000, 1):g}M"


# Writes text so that a markdown renderer shows it as it is, and reads it back.

_PUNCTUATION = r"[!-/:-@\[-`{-~]"
# Only what could be markup is escaped, since people and agents read the source too. A code span
# is kept unless it holds a backslash, so that `unescaped` need not tell code from text.
_MARKUP = lazy_pattern(
    r"(?P<kept>(?<!`)`[^`\\]++`(?!`)|(?<=[^\W_])_++(?=[^\W_])|(?<= )[*_](?= ))"
    rf"|\\(?={_PUNCTUATION}|$)|[`*_]|<(?! )|(?<=\])[(:]|&(?=#?\w++;)|(?<= )#(?=#*+$)"
    r"|^(?:[#>+=|:-]|\[(?=[ xX!]))|(?P<paired>[~$])"
)
_NUMBERED = lazy_pattern(r"^(\d{1,9})([.)])(?= |$)")
_ESCAPE = lazy_pattern(rf"\\({_PUNCTUATION})")
_TICKS = lazy_pattern(r"`++")


def escaped(text: str) -> str:
    """One line with no emphasis, link, tag or block of its own. `Code` still shows as code."""
    line = one_line(text)
    lone = [mark for mark in "~$" if line.count(mark) == 1]

    def escape(found: re.Match[str]) -> str:
        return found[0] if found["kept"] or found["paired"] in lone else f"\\{found[0]}"

    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(escape, line))


def unescaped(text: str) -> str:
    return one_line(_ESCAPE.sub(r"\1", text))


def code_span(text: str) -> str:
    line = one_line(text)
    fence = "`" * (1 + max(map(len, _TICKS.findall(line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"
