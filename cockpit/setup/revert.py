"""Takes what `init` added out of a file, keeping whatever has been changed in it since."""

import difflib
import os
from collections.abc import Iterator
from typing import Any

from cockpit.agents.json_file import JsonFile, Key

# Takes cockpit's entries out of JSON settings by value, as clients rewrite these files whole.

_ABSENT: Any = object()
_NAME = "cockpit"


def json_without_ours(
    path: str, original: bytes | None, written: bytes, now: bytes
) -> bytes | None:
    file = JsonFile(path, now, comments=True)
    old, new = (JsonFile(path, text, comments=True).get((), dict) for text in (original, written))
    all_ours = _take_out(file, (), _ABSENT if original is None else old, new, file.get((), dict))
    return None if all_ours else file.content()


def _take_out(file: JsonFile, keys: tuple[Key, ...], old: Any, new: Any, now: Any) -> bool:
    """Edits within the value at `keys`. True if the value itself is ours, and should go."""
    if old is _ABSENT and (now == new or _is_our_entry(keys, new, now)):
        return True
    same_kind = type(now) is type(new) and (old is _ABSENT or type(old) is type(new))
    if not (isinstance(new, dict | list) and same_kind):
        if now == new:
            file.put(keys, old)
        return False
    ours, settings = [], 0
    for key, was, became in _changes(old, new, now):
        # A matcher or a version in something that we began is needed by what others put there.
        if old is _ABSENT and isinstance(new, dict) and not isinstance(became, dict | list):
            settings += now[key] == became
        elif _take_out(file, (*keys, key), was, became, now[key]):
            ours.append(key)
    if old is _ABSENT and len(ours) + settings == len(now):
        return True
    for key in sorted(ours, reverse=True):
        file.remove((*keys, key))
    return False


def _changes(old: Any, new: Any, now: Any) -> Iterator[tuple[Any, Any, Any]]:
    """For each entry that `init` changed: where it is now, what it was, and what it became."""
    old = type(new)() if old is _ABSENT else old
    if isinstance(new, dict):
        for key, value in new.items():
            if key in now and old.get(key, _ABSENT) != value:
                yield key, old.get(key, _ABSENT), value
        return
    unclaimed = dict(enumerate(now))
    for index, value in enumerate(new):
        if value in old:
            continue
        same = [at for at, one in unclaimed.items() if one == value]
        alike = [at for at, one in unclaimed.items() if _marks(one) & _marks(value)]
        if found := same or alike:
            del unclaimed[found[0]]
            rewritten = index < len(old) and old[index] not in new
            yield found[0], old[index] if rewritten else _ABSENT, value


def _is_our_entry(keys: tuple[Key, ...], new: Any, now: Any) -> bool:
    """A hook or a server that still calls cockpit is ours, even with its timeout changed."""
    if not (isinstance(new, dict) and isinstance(now, dict)):
        return False
    calls = {text for text in new.values() if isinstance(text, str) and _NAME in text}
    return keys[-1:] == (_NAME,) or any(text in now.values() for text in calls)


def _marks(value: Any) -> set[str]:
    if isinstance(value, str):
        return {value} if _NAME in value else set()
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return set().union(*map(_marks, inner))


def without_ours(path: str, original: bytes | None, written: bytes, now: bytes) -> bytes | None:
    """None if nothing is left of a file that `init` created. It raises for JSON that is broken."""
    if now == written:
        return original
    if os.path.splitext(path)[1] in (".json", ".jsonc"):
        return json_without_ours(path, original, written, now)
    old, new, lines = (text.splitlines(keepends=True) for text in (original or b"", written, now))
    matcher = difflib.SequenceMatcher(None, _bare(old), _bare(new), autojunk=False)
    for action, old_start, old_end, start, end in reversed(matcher.get_opcodes()):
        if action in ("insert", "replace"):
            _replace(lines, _bare(new[start:end]), old[old_start:old_end])
    left = b"".join(lines)
    return None if original is None and not left.strip() else left


def _replace(lines: list[bytes], ours: list[bytes], theirs: list[bytes]) -> None:
    """Looks for our lines together, then without the blank ones at each end, then by marks."""
    bare, core = _bare(lines), b"\n".join(ours).strip(b"\n").split(b"\n")
    for block in (ours, core) if any(ours) else ():
        for start in range(len(bare) - len(block) + 1):
            if bare[start : start + len(block)] == block:
                lines[start : start + len(block)] = theirs
                return
    first, last = core[0], core[-1]
    if b"cockpit" in first and b"cockpit" in last and first in bare:
        start = bare.index(first)
        if last in bare[start:]:
            lines[start : bare.index(last, start) + 1] = theirs


def _bare(lines: list[bytes]) -> list[bytes]:
    # Git and editors change line endings.
    return [line.rstrip(b"\r\n") for line in lines]
