"""Writes text so that a markdown renderer shows it as it is, and reads it back."""

import re

from cockpit.base.text import lazy_pattern, one_line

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
