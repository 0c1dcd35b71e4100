"""Spells a check as a line that runs it again from the top of the repo, on any machine."""

import posixpath
import re
from collections.abc import Iterable

from cockpit.base.patterns import lazy_pattern
from cockpit.base.redaction import redact, redact_variable, redact_words
from cockpit.evidence.commands.command import Command
from cockpit.evidence.commands.lexer import Expanding
from cockpit.evidence.commands.places import UNKNOWN, Places
from cockpit.evidence.commands.wrappers import ASSIGNMENT, is_neutral

_PLAIN = lazy_pattern(r"[\w@%+=:,./-]++")
_GLOBS = lazy_pattern(r"[\w@%+=:,./*?~{}-]++")
_VARIABLES = lazy_pattern(r"(?:[\w@%+=:,./ -]|\$\w++|\$\{\w++\})++")
_ABSOLUTE = lazy_pattern(r"(?:^|(?<=[=:]))(?:[A-Za-z]:[\\/]|/|~/)[^:]*+")
_HERE = lazy_pattern(r"\$\(pwd\)|`pwd`", re.IGNORECASE)


def quoted(word: str) -> str:
    """Variables and globs stay live; nothing that could run a command does."""
    expands = isinstance(word, Expanding)
    word = _HERE.sub("$PWD", word) if expands else word
    assignment = ASSIGNMENT.match(word)
    name = assignment[0] if assignment else ""
    value = word[len(name) :]
    if _PLAIN.fullmatch(word) or (expands and _GLOBS.fullmatch(word)):
        return word
    if expands and _VARIABLES.fullmatch(value):
        return f'{name}"{value}"'
    return name + "'" + value.replace("'", "'\\''") + "'"


def rerun(
    command: Command, places: Places, without: tuple[str, ...]
) -> tuple[str, tuple[str, ...]]:
    """The line, leaving out the words in `without`, and the set-up within it."""
    start = command.shell_folder

    def spelled(words: Iterable[str], folder: str = start) -> str:
        # Before quoting, since redacting a finished line could unbalance its quotes.
        clean = redact_words(list(words))
        return " ".join(quoted(_relative(word, folder, places)) for word in clean)

    earlier = [spelled(_anchored(each, start, places)) for each in command.prepared_by]
    launchers = [spelled([redact_variable(each)]) for each in command.env]
    launchers += [spelled(each) for each in command.wrappers if not is_neutral(each)]
    words = spelled((word for word in command.words if word not in without), command.folder)
    folder = places.in_repo(start)
    if folder is None:
        folder = places.absolute(start)
    entering = [f"cd {quoted(redact(_openable(folder)))}"] if folder else []
    line = " && ".join([*entering, *earlier, " ".join([*launchers, words])])
    setup = [each.removeprefix("export ") for each in earlier] + launchers
    if "/bin/" in command.words[0] or "/.bin/" in command.words[0]:
        setup.append(spelled(command.words[:1]))
    return line, tuple(setup)


def _openable(folder: str) -> str:
    if folder == UNKNOWN:
        return "$UNKNOWN"
    if folder[2:3] == ":" and folder.startswith("/"):
        return folder[1:]
    return "./" + folder if folder.startswith("-") else folder


def _anchored(command: Command, start: str, places: Places) -> tuple[str, ...]:
    """A `source` that came before a `cd` must still find its file."""
    words = command.words
    if command.program in ("source", ".") and len(words) > 1 and command.shell_folder != start:
        return (words[0], places.absolute(command.shell_folder, words[1]), *words[2:])
    return words


def _relative(word: str, folder: str, places: Places) -> str:
    here = places.in_repo(folder)

    def shortened(match: "re.Match[str]") -> str:
        path = places.in_repo(".", match[0])
        if path is None or here is None:
            return match[0]
        path = posixpath.relpath("/" + path, "/" + here)
        if ASSIGNMENT.match(word):
            # A variable's path must hold wherever the program goes.
            return f"$PWD/{path}".removesuffix("/.")
        return path if path.startswith(("./", "../")) or path in (".", "..") else "./" + path

    changed = _ABSOLUTE.sub(shortened, word)
    if changed == word:
        return word
    return Expanding(changed) if isinstance(word, Expanding) or "$PWD" in changed else changed
