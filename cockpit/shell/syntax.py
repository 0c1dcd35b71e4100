"""Cuts a shell line into tokens, and arranges them as chains of pipelines. It never raises."""

import re
from typing import NamedTuple

from cockpit.base.text import lazy_pattern
from cockpit.shell.command import Redirection

MAX_DEPTH = 12
"""Nesting past this depth is read as plain text."""

_GAP = lazy_pattern(r"(?:[^\S\n]|\\\r?\n)*+(?:#[^\n]*+)?")
_OPERATOR = lazy_pattern(
    r"(?P<redirect>&>>?|\d?(?:<<<|<<-?|>>|>&|<&|>\||<>|[<>](?!\()))|&&|\|\||;;|\|&|[;&|()\n]"
)
_BARE = lazy_pattern(r"""[^\s;&|()<>'"\\$`]++""")
_IN_QUOTES = lazy_pattern(r'[^"\\$`]++')
_ANSI_QUOTED = lazy_pattern(r"\$'((?:[^'\\]|\\.)*+)'?", re.DOTALL)
_BRACED = lazy_pattern(r"\$\{[^}]*+\}?")
_GLOB = lazy_pattern(r"[*?{]")


class Expanding(str):
    """A word that the shell would still expand: it holds a variable, a glob or a `~`."""


class Token(NamedTuple):
    text: str
    role: str = "word"
    """`word`, `quoted` (a word that cannot be a keyword), `operator` or `redirect`."""
    inner: tuple[list["Token"], ...] = ()
    """The tokens of each `$(...)` in a word."""


def tokens_of(line: str) -> list[Token]:
    """After `<<`, the next token is the heredoc's body in place of its delimiter."""
    return _PosixLexer(line).tokens(0)


class _PosixLexer:
    def __init__(self, line: str) -> None:
        self.line = line
        self.at = 0

    def tokens(self, depth: int) -> list[Token]:
        found: list[Token] = []
        heredocs: list[int] = []
        opened = 0
        while self._take(_GAP) is not None and self.at < len(self.line):
            operator = _OPERATOR.match(self.line, self.at)
            if operator is None:
                if found and found[-1].role == "redirect" and found[-1].text in ("<<", "<<-"):
                    heredocs.append(len(found))
                found.append(self._word(depth))
                continue
            self.at = operator.end()
            opened += (operator[0] == "(") - (operator[0] == ")")
            if depth and opened < 0:
                break
            found.append(Token(operator[0], operator.lastgroup or "operator"))
            if operator[0] == "\n":
                for index in heredocs:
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
        lines = []
        while self.at < len(self.line) and (text := self._until("\n")).strip() != delimiter:
            lines.append(text)
        return "\n".join(lines)

    def _word(self, depth: int) -> Token:
        line, start = self.line, self.at
        parts: list[str] = []
        inner: list[list[Token]] = []
        in_quotes = False
        expands = line[start] == "~"
        while self.at < len(line):
            if plain := self._take(_IN_QUOTES if in_quotes else _BARE):
                parts.append(plain)
                expands = expands or (not in_quotes and _GLOB.search(plain) is not None)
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
_FILLERS = frozenset(("then", "elif", "else", "do"))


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
        self.tokens = [*tokens, Token("", "end")]
        self.at = 0

    def _sees(self, role: str, *texts: str) -> bool:
        token = self.tokens[self.at]
        return token.role == role and (not texts or token.text in texts)

    def _takes(self, role: str, *texts: str) -> str:
        if not self._sees(role, *texts):
            return ""
        self.at += 1
        return self.tokens[self.at - 1].text

    def chains(self, closer: str | None, depth: int) -> tuple[Chain, ...]:
        found = []
        while not self._sees("end"):
            if closer and self._takes("operator" if closer == ")" else "word", closer):
                break
            if self._takes("word", *_FILLERS) or self._takes("operator", ";", ";;", "\n", ")", "&"):
                continue
            pipelines = [self._pipeline("", depth)]
            while joiner := self._takes("operator", "&&", "||"):
                pipelines.append(self._pipeline(joiner, depth))
            background = bool(self._takes("operator", "&"))
            is_case_label = closer == "esac" and self._sees("operator", ")")
            if not is_case_label:
                found.append(Chain(pipelines, background))
        return tuple(found)

    def _pipeline(self, joiner: str, depth: int) -> Pipeline:
        while self._takes("operator", "\n"):
            pass
        negated = bool(self._takes("word", "!"))
        self._takes("word", "time")
        stages = [self._stage(depth)]
        while self._takes("operator", "|", "|&"):
            stages.append(self._stage(depth))
        return Pipeline(joiner, stages, negated)

    def _stage(self, depth: int) -> Stage:
        while self._takes("operator", "\n"):
            pass
        opener = self._takes("operator", "(") or self._takes("word", *_CLOSERS)
        if not opener or depth >= MAX_DEPTH:
            stage = self._simple()
            defines_function = self._sees("operator", "(") and self.tokens[self.at + 1].text == ")"
            return Stage([], []) if defines_function else stage
        if opener in ("for", "select", "case"):
            while self._sees("word") or self._sees("quoted"):
                self.at += 1
        body = self.chains(_CLOSERS[opener], depth + 1)
        return Stage([], self._redirections(), opener, body)

    def _simple(self) -> Stage:
        stage = Stage([], self._redirections())
        while self._sees("word") or self._sees("quoted"):
            stage.words.append(self.tokens[self.at])
            self.at += 1
            stage.redirections.extend(self._redirections())
        return stage

    def _redirections(self) -> list[Redirection]:
        found = []
        while operator := self._takes("redirect"):
            found.append(Redirection(operator, self._takes("word") or self._takes("quoted")))
        return found
