"""Finds the tool calls in the JavaScript that Codex's code mode writes. Nothing is run."""

import json
import re
from typing import NamedTuple

from cockpit.agents.fields import sequence, text
from cockpit.base.text import lazy_pattern

_TOKEN = lazy_pattern(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
    r"|`(?:[^`\\]++|\\.)*+`?|[\w$]++|\S",
    re.DOTALL,
)
_ESCAPE = lazy_pattern(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_OPENERS, _ENDS = ("(", "[", "{"), (",", ";", ")", "]", "}", "")
_MAX_DEPTH, _MAX_ITERATIONS = 8, 50


class CallSite(NamedTuple):
    """A call of `tools.<tool>(argument)`. Whatever is computed at run time is None."""

    tool: str
    argument: object


def call_sites(source: str) -> list[CallSite]:
    return _Script(source).sites()


class _Script:
    def __init__(self, source: str) -> None:
        self._tokens = [token for token in _TOKEN.findall(source) if token[:2] not in ("//", "/*")]
        self._constants: dict[str, object] = {}
        self._iterations: list[dict[str, object]] = []
        self._at = 0

    def sites(self) -> list[CallSite]:
        found = []
        while token := self._take():
            if token == "const" and self._peek(1) == "=":
                name, _ = self._take(), self._take()
                self._constants[name] = self._literal(0)
            elif token == "tools" and self._peek() == "." and self._peek(2) == "(":
                _, tool, _ = self._take(), self._take(), self._take()
                found += [CallSite(tool, argument) for argument in self._arguments()]
            elif token == "for" and self._peek(1) in ("const", "let"):
                self._at += 2
                names = self._names()
                self._loop(names, self._literal(0) if self._take() == "of" else None)
            elif token in self._constants and self._peek() == "." and self._peek(1) == "map":
                self._at += 2
                while self._peek() in ("(", "async"):
                    self._take()
                self._loop(self._names(), self._constants[token])
        return found

    def _names(self) -> str | list[str]:
        """What a loop calls each value: one name, or `[a, b]`."""
        if (token := self._take()) != "[":
            return token
        names = []
        while (token := self._take()) not in ("]", ""):
            names += [] if token == "," else [token]
        return names

    def _loop(self, names: str | list[str], values: object) -> None:
        self._iterations = [
            {names: row}
            if isinstance(names, str)
            else dict(zip(names, sequence(row), strict=False))
            for row in sequence(values)[:_MAX_ITERATIONS]
        ]

    def _arguments(self) -> list[object]:
        """A call's argument, once for each iteration of the loop that it takes its values from."""
        start, iterations, arguments = self._at, self._iterations, list[object]()
        self._iterations = []
        plain = self._literal(0)
        end = self._at
        for bound in iterations:
            self._at = start
            self._constants.update(bound)
            arguments.append(self._literal(0))
            self._constants.update(dict.fromkeys(bound))
        self._at = max(end, self._at)
        return arguments if any(argument != plain for argument in arguments) else [plain]

    def _literal(self, depth: int) -> object:
        """Stops before anything computed, so that the calls inside it are still found."""
        value = self._operand(depth)
        while self._peek() == "+" and isinstance(value, str):
            self._take()
            more = self._operand(depth)
            value = value + more if isinstance(more, str) and len(value) < 100_000 else None
        return None if self._peek() in (".", "(", "[", "?") else value

    def _operand(self, depth: int) -> object:
        token = self._peek()
        if token in ("[", "{") and depth < _MAX_DEPTH:
            return self._container(depth)
        if token[:1] in ("'", '"', "`"):
            return _string(self._take())
        if token.isdecimal() and len(token) < 16:
            return int(self._take())
        return self._constants[self._take()] if token in self._constants else None

    def _container(self, depth: int) -> object:
        keyed = self._take() == "{"
        entries: list[tuple[str, object]] = []
        while (token := self._peek()) not in _ENDS:
            if keyed and self._peek(1) == ":":
                self._at += 2
            entries.append((token.strip("\"'"), self._literal(depth + 1)))
            if not self._skip_computed():
                return None
            if self._peek() == ",":
                self._take()
        self._take()
        return dict(entries) if keyed else [value for _, value in entries]

    def _skip_computed(self) -> bool:
        """Moves to the end of an entry, unless a tool is called on the way."""
        nesting = 0
        while (token := self._peek()) and (nesting or token not in _ENDS):
            if token == "tools" and self._peek(1) == ".":
                return False
            nesting += (token in _OPENERS) - (token in (")", "]", "}"))
            self._take()
        return True

    def _peek(self, ahead: int = 0) -> str:
        at = self._at + ahead
        return self._tokens[at] if at < len(self._tokens) else ""

    def _take(self) -> str:
        token = self._peek()
        self._at += 1
        return token


def _string(token: str) -> str:
    """A template's `${…}` stays as written."""
    try:
        return text(json.loads(token))
    except ValueError:
        return text(_ESCAPE.sub(_unescape, token[1:-1]))


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)
