"""Keeps compiled regular expressions between processes, as Python keeps its bytecode.

`re` compiles in Python, and the rules that read one turn need a hundred patterns: a fifth of a
full hook's time. It has no public way to save its work, so this calls its two halves separately.
A Python whose halves have changed gets `re.compile`.
"""

import contextlib
import marshal
import os
import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError, read_bytes, write_atomically
from cockpit.base.version import __version__

_Program = tuple[int, list[int], int, dict[str, int], tuple[str | None, ...]]
"""What the matching engine is given: flags, code, and the groups' count, numbers and names."""

_MOST_BYTES = 4 * 1024 * 1024
_re: Any = re
_programs: dict[tuple[str, int], _Program] = {}
_unread: list[str] = []
"""The file, until a pattern is first needed. Most hooks need none."""
_unsaved: set[tuple[str, int]] = set()


def compiled(source: str, flags: int) -> "re.Pattern[str]":
    """As `re.compile`. The source may be saved, so it must hold nothing from a user or a log."""
    key = source, int(flags)
    while _unread:
        _programs.update(_load(_unread.pop()))
    try:
        if key not in _programs:
            _programs[key] = _program(*key)
            _unsaved.add(key)
        pattern: re.Pattern[str] = _re._compiler._sre.compile(source, *_programs[key])
    except (AttributeError, TypeError):
        return re.compile(source, flags)
    return pattern


def _program(source: str, flags: int) -> _Program:
    parsed = _re._parser.parse(source, flags)
    code, state = list(map(int, _re._compiler._code(parsed, flags))), parsed.state
    names = {number: name for name, number in state.groupdict.items()}
    in_order = tuple(map(names.get, range(state.groups)))
    return int(flags | state.flags), code, state.groups - 1, state.groupdict, in_order


@contextlib.contextmanager
def patterns_kept_in(folder: str) -> Iterator[None]:
    """Takes patterns from a file there, and at the end adds any that had to be compiled."""
    path = os.path.join(folder, "patterns")
    _unread[:] = [path]
    _unsaved.clear()
    yield
    # The folder is not made here: the repo may not use cockpit, or may just have stopped.
    if _unsaved and os.path.isdir(folder):
        content = marshal.dumps(_programs)
        with contextlib.suppress(CockpitError):
            write_atomically(path, _checksum(content) + content, durable=False)


def _load(path: str) -> dict[tuple[str, int], _Program]:
    """Nothing from a file that is damaged, or that another Python or release wrote."""
    try:
        content = read_bytes(path, _MOST_BYTES) or b""
    except UnreadableError:
        return {}
    return marshal.loads(content[4:]) if content[:4] == _checksum(content[4:]) else {}


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content, zlib.crc32(f"{sys.version} {__version__}".encode())).to_bytes(4)
