"""Matches a tool call against triggers, unparsed. It may see too much, never too little.

This runs before every tool call, so it imports nothing.
"""

TYPE_CHECKING = False  # `typing` is too slow to import here
if TYPE_CHECKING:
    from cockpit.model.hooks import Triggers

_PLAIN = str.maketrans({**dict.fromkeys(";&|()`{}<>,/\t\r\n", " "), **dict.fromkeys("'\"$\\")})
_WINDOWS_MARKS = ("\\", ".exe", ".cmd", ".bat")
_NO_FILE = ("2>&1", ">&2", ">/dev/null", "> /dev/null")
_WRITERS = frozenset(("tee", "rm", "unlink", "mv", "cp", "touch", "truncate"))
_WINDOWS_WRITERS = frozenset(("del", "erase", "rd", "copy", "move", "ren", "sc", "ac", "ni", "ri"))
_WRITING_CMDLETS = ("-content", "-item", "out-file", "tee-object", "io.file")
_EDITORS = frozenset(("sed", "gsed", "perl"))


def plain(line: str) -> str:
    """In lower case, unquoted, and with a space on both sides of every word and part of a path."""
    line = line.replace("\\\r\n", "").replace("\\\n", "").casefold()
    apart = line
    for mark in _WINDOWS_MARKS:
        apart = apart.replace(mark, " ")
    return f" {line if apart == line else f'{line} {apart}'} ".translate(_PLAIN)


def pieces(text: str) -> list[str]:
    """What `plain` is sure to hold of any line that has this text among its words."""
    words = text.casefold().translate(_PLAIN).split()
    # The parser takes `py` for `python`, so no more of that word is sure to be there.
    sure = (word for word in words if word not in "python" or word.startswith("py"))
    return ["py" if word in "python" else word for word in sure]


def may_hide_words(line: str) -> bool:
    """Whether it could build a word from variables of its own."""
    return "$" in line and "=" in line


def may_write(line: str) -> bool:
    for redirection in _NO_FILE:
        line = line.replace(redirection, " ")
    if ">" in line or may_hide_words(line):
        return True
    words = set(plain(line).split())
    if words & _WRITERS or any(word.endswith("patch") for word in words):
        return True
    if words & _WINDOWS_WRITERS or any(part in line.casefold() for part in _WRITING_CMDLETS):
        return True
    in_place = (word[0] == "-" and word.lstrip("-0enprs").startswith("i") for word in words)
    return bool(words & _EDITORS) and any(in_place)


def command_may_trigger(command: str, cwd: str, triggers: "Triggers") -> bool:
    text = plain(command)
    if _matches(triggers["commands"] + triggers["denied_commands"], text):
        return True
    if triggers["denied_commands"] and may_hide_words(command):
        return True
    any_write_matters = (
        triggers["every_edit"] or triggers["denied_files"] or triggers["allowed_paths"] is not None
    )
    names_guarded_file = _matches(triggers["files"], plain(cwd) + text)
    return bool(any_write_matters or names_guarded_file) and may_write(command)


def edit_may_trigger(path: str, triggers: "Triggers") -> bool:
    guarded = triggers["files"] + triggers["denied_files"]
    if triggers["every_edit"] or _matches(guarded, plain(path)):
        return True
    allowed = triggers["allowed_paths"]
    return allowed is not None and not any(f"{path}/".startswith(f"{one}/") for one in allowed)


def _matches(triggers: list[tuple[str, ...]], text: str) -> bool:
    return any(all(piece in text for piece in trigger) for trigger in triggers)
