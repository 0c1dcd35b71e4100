"""Cuts a shell line into tokens, and arranges them as chains of pipelines. It never raises."""

import re
from functools import lru_cache
from typing import NamedTuple

from cockpit.base.text import lazy_pattern
from cockpit.shell.command import Redirection, names

MAX_DEPTH = 12
"""Nesting past this depth is read as plain text."""

# After any gap and comment: an operator, or words that need no unquoting, or else nothing.
_NEXT = lazy_pattern(
    r"(?:[^\S\n]++|\\\r?\n)*+(?:#[^\n]*+)?"
    r"(?:(?P<redirect>&>>?|\d?(?:<<<|<<-?|>>|>&|<&|>\||<>|[<>](?!\()))"
    r"|(?P<operator>&&|\|\||;;|\|&|[;&|()\n])"
    r"""|(?P<plain>(?:[^\s;&|()<>'"\\$`#]++(?: |(?=[\n;&|)])|\Z))++))?"""
)
_BARE = lazy_pattern(r"""[^\s;&|()<>'"\\$`]++""")
_IN_QUOTES = lazy_pattern(r'[^"\\$`]++')
_ANSI_QUOTED = lazy_pattern(r"\$'((?:[^'\\]|\\.)*+)'?", re.DOTALL)
_BRACED = lazy_pattern(r"\$\{[^}]*+\}?")
_GLOBS = frozenset("*?{")


class Expanding(str):
    """A word that the shell would still expand: it holds a variable, a glob or a `~`."""


class Token(NamedTuple):
    text: str
    role: str = "word"
    """`word`, `quoted` (a word that cannot be a keyword), `operator` or `redirect`."""
    inner: tuple[list["Token"], ...] = ()
    """The tokens of each `$(...)` in a word."""


_WORDS = ("word", "quoted")


def tokens_of(line: str) -> list[Token]:
    """After `<<`, the next token is the heredoc's body in place of its delimiter."""
    return _PosixLexer(line).tokens(0)


@lru_cache(maxsize=2048)
def _plain_token(text: str, role: str = "word") -> Token:
    expands = text[0] == "~" or not _GLOBS.isdisjoint(text)
    return Token(Expanding(text) if expands else text, role)


class _PosixLexer:
    def __init__(self, line: str) -> None:
        self.line = line
        self.at = 0

    def tokens(self, depth: int) -> list[Token]:
        line = self.line
        found: list[Token] = []
        heredocs: list[int] = []
        opened = 0
        while match := _NEXT.match(line, self.at):
            self.at, role = match.end(), match.lastgroup
            if role is None:
                if self.at >= len(line):
                    break
                found.append(self._word(depth))
                continue
            text = match[role]
            if role == "plain":
                found += map(_plain_token, text.split())
                continue
            opened += (text == "(") - (text == ")")
            if depth and opened < 0:
                break
            found.append(_plain_token(text, role))
            if role == "redirect" and text in ("<<", "<<-"):
                heredocs.append(len(found))
            elif text == "\n" and heredocs:
                for index in heredocs:
                    if found[index].role in _WORDS:
                        found[index] = Token(self._body(found[index].text), "quoted")
                heredocs.clear()
        return found

    def _take(self, pattern: "re.Pattern[str]") -> str | None:
        match = pattern.match(self.line, self.at)
        if match is None:
            return None
        self.at = match.end()
        return match[0]

    def _until(self, mark: str) -> str:
        end = self.line.find(mark, self.at)
        end = len(self.line) if end < 0 else end
        text, self.at = self.line[self.at : end], end + 1
        return text

    def _body(self, delimiter: str) -> str:
        line, start = self.line, self.at
        while 0 <= (at := line.find(delimiter, self.at)) < len(line):
            self.at = begins = line.rfind("\n", 0, at) + 1
            if self._until("\n").strip() == delimiter:
                return line[start : max(begins - 1, start)]
        self.at = len(line)
        return line[start:].removesuffix("\n")

    def _word(self, depth: int) -> Token:
        line, start = self.line, self.at
        parts: list[str] = []
        inner: list[list[Token]] = []
        in_quotes = False
        expands = line[start] == "~"
        while self.at < len(line):
            if plain := self._take(_IN_QUOTES if in_quotes else _BARE):
                parts.append(plain)
                expands = expands or (not in_quotes and not _GLOBS.isdisjoint(plain))
                continue
            mark, following = line[self.at], line[self.at + 1 : self.at + 2]
            if mark == '"':
                in_quotes = not in_quotes
                self.at += 1
            elif mark == "'":
                self.at += 1
                parts.append(self._until("'"))
            elif mark == "\\":
                self.at += 2
                # Before a letter it is nearly always part of a Windows path.
                escapes = following in '"\\$`' if in_quotes else not following.isalnum()
                if following != "\n":
                    parts.append(following if escapes else mark + following)
            elif mark == "$" and following == "'" and not in_quotes:
                parts.append((self._take(_ANSI_QUOTED) or "")[2:-1])
            elif mark in "$`" or (mark in "<>" and following == "("):
                parts.append(self._expansion(inner, depth))
                expands = True
            else:
                break
        text = "".join(parts)
        role = "word" if len(text) == self.at - start else "quoted"
        return Token(Expanding(text) if expands else text, role, tuple(inner))

    def _expansion(self, inner: list[list[Token]], depth: int) -> str:
        start = self.at
        if self._take(_BRACED) is None:
            self.at += 1
            if self.line[start] == "`":
                body = self._until("`")
                if depth < MAX_DEPTH:
                    inner.append(_PosixLexer(body).tokens(depth + 1))
            elif self.line.startswith("(", self.at) and depth < MAX_DEPTH:
                self.at += 1
                inner.append(self.tokens(depth + 1))
        return self.line[start : self.at]


_CLOSERS = {
    "(": ")", "{": "}", "if": "fi", "case": "esac",
    "for": "done", "while": "done", "until": "done", "select": "done",
}  # fmt: skip
_FILLERS = frozenset(("then", "elif", "else", "do", ";", ";;", "\n", ")", "&"))
_KEYWORDS = names("{ } if then elif else fi case esac for while until select do done time !")
_END = Token("", "end")


class Stage(NamedTuple):
    """A simple command, or with an `opener` such as `(` or `for`, a block."""

    words: list[Token]
    redirections: list[Redirection]
    opener: str = ""
    body: tuple["Chain", ...] = ()


class Pipeline(NamedTuple):
    joiner: str
    """`&&` or `||`; "" for the first of a chain."""
    stages: list[Stage]
    negated: bool


class Chain(NamedTuple):
    pipelines: list[Pipeline]
    background: bool


def chains_of(tokens: list[Token], depth: int = 0) -> tuple[Chain, ...]:
    return _ShellParser(tokens).chains(None, depth)


class _ShellParser:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = [*tokens, _END]
        self.marks = [
            text if role == "operator" or (role == "word" and text in _KEYWORDS) else ""
            for text, role, _ in self.tokens
        ]
        """Each token's text if it is an operator or may be a keyword, and otherwise empty."""
        self.at = 0

    def _takes(self, *marks: str) -> str:
        mark = self.marks[self.at]
        if mark not in marks:
            return ""
        self.at += 1
        return mark

    def chains(self, closer: str | None, depth: int) -> tuple[Chain, ...]:
        found = []
        while self.tokens[self.at] is not _END:
            mark = self.marks[self.at]
            if mark == closer or mark in _FILLERS:
                self.at += 1
                if mark == closer:
                    break
                continue
            pipelines = [self._pipeline("", depth)]
            while joiner := self._takes("&&", "||"):
                pipelines.append(self._pipeline(joiner, depth))
            background = bool(self._takes("&"))
            is_case_label = closer == "esac" and self.marks[self.at] == ")"
            if not is_case_label:
                found.append(Chain(pipelines, background))
        return tuple(found)

    def _pipeline(self, joiner: str, depth: int) -> Pipeline:
        while self.marks[self.at] == "\n":
            self.at += 1
        negated = bool(self._takes("!"))
        self._takes("time")
        stages = [self._stage(depth)]
        while self._takes("|", "|&"):
            stages.append(self._stage(depth))
        return Pipeline(joiner, stages, negated)

    def _stage(self, depth: int) -> Stage:
        while (opener := self.marks[self.at]) == "\n":
            self.at += 1
        self.at += opener in _CLOSERS
        if opener not in _CLOSERS or depth >= MAX_DEPTH:
            stage = self._simple()
            defines_function = self.marks[self.at] == "(" and self.tokens[self.at + 1].text == ")"
            return Stage([], []) if defines_function else stage
        if opener in ("for", "select", "case"):
            self._words()
        body = self.chains(_CLOSERS[opener], depth + 1)
        return Stage([], self._redirections(), opener, body)

    def _simple(self) -> Stage:
        words, redirections = self._words(), []
        while self.tokens[self.at].role == "redirect":
            redirections += self._redirections()
            words += self._words()
        return Stage(words, redirections)

    def _words(self) -> list[Token]:
        tokens = self.tokens
        start = end = self.at
        while tokens[end].role in _WORDS:
            end += 1
        self.at = end
        return tokens[start:end]

    def _redirections(self) -> list[Redirection]:
        found = []
        while (operator := self.tokens[self.at]).role == "redirect":
            target = self.tokens[self.at + 1]
            has_target = target.role in _WORDS
            self.at += 1 + has_target
            found.append(Redirection(operator.text, target.text if has_target else ""))
        return found
