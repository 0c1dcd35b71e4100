"""Finds the docs, decision records and skills that a repo already has, and points at them."""

import os
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from cockpit.base import system
from cockpit.base.text import digest, lazy_pattern, one_line
from cockpit.brief.select import LIBRARY, SKILL
from cockpit.model.items import HANDOFF_TAG, Item, handoff_title

MOST_DOCS = 200
_MOST_SKILLS = 50
_MOST_FOLDERS = 60
_MOST_ENTRIES = 2000
_HEAD_BYTES = 2048

_RECORD_FOLDERS = ("adr", "adrs", "decisions", "decision-records")
_DOC_FOLDERS = ("doc", "docs", "documentation", "architecture", "runbooks", *_RECORD_FOLDERS)
_GUIDES = ("architecture", "contributing", "design", "develop", "releas", "security", "testing")
_NOT_DOCS = ("node_modules", "archive", "archived", "build", "_build", "site", "template")

_HEADING = lazy_pattern(r"(?m)^(?:# +|= +|title: *)(\S.*)|^(\w.*)\n={3,}\s*$")
_DESCRIPTION = lazy_pattern(r"(?m)^description: *(?:[>|][-+]?\s+)?(\S.*(?:\n +\S.*)*)")
_RETIRED = lazy_pattern(
    r"(?im)^[\s#*_|>-]{0,8}status[\W_]{1,20}(?:super[sc]eded|deprecated|rejected|obsolete|replaced)"
    r"|^[ *_>-]{0,8}super[sc]eded[ _-]by[\W_]{0,8}(?:adr|\d)"
)
_REPLACES = lazy_pattern(r"(?im)^[ *_>-]{0,8}super[sc]edes[\W_]{1,8}(?:adr[ -]?)?(\d{1,6})\b")
_HANDOFF = lazy_pattern(r"(?i)(?:session[-_])?hand-?(?:off|over)\.md")
_NUMBER = lazy_pattern(r"(?i)(?:adr[-_]?)?(\d{1,6})[-_.]")


def pointers(root: str, subfolder: str = "") -> list[Item]:
    """Notes that are not stored: a title and a path each, and never a body. No link is followed."""
    prefixes = [""]
    inside = os.path.join(os.path.realpath(root), subfolder).rstrip(os.sep)
    if subfolder and os.path.realpath(inside) == inside:
        prefixes.insert(0, f"{subfolder}/")
    docs = islice((path for prefix in prefixes for path in _doc_paths(root, prefix)), MOST_DOCS)
    skills = islice(
        (path for prefix in prefixes for path in _skill_paths(root, prefix)), _MOST_SKILLS
    )
    heads = {path: _head(root, path) for path in docs}
    replaced = {
        (os.path.dirname(path), int(number))
        for path, head in heads.items()
        if "super" in head.lower()
        for number in _REPLACES.findall(head)
    }
    found = [
        _pointer(path, _title(path, head))
        for path, head in heads.items()
        if head and not _RETIRED.search(head) and _record_number(path) not in replaced
    ]
    found += _handoffs(root)
    by_name = {path.split("/")[-2]: path for path in skills}
    return found + [_skill(name, path, _head(root, path)) for name, path in by_name.items()]


def _pointer(path: str, title: str) -> Item:
    title = one_line(title, 160)
    return Item(f"doc-{digest(path)}", "note", title, source="imported", link=path, tags=(LIBRARY,))


def _handoffs(root: str) -> Iterator[Item]:
    """Those at the top of the repo, where agents write them."""
    for name in filter(_HANDOFF.fullmatch, _listing(root, "")[1]):
        if (head := _head(root, name).strip()) and not head.startswith("# Cockpit brief"):
            pointer = _pointer(name, handoff_title(name))
            yield pointer._replace(link=None, files=(name,), tags=(LIBRARY, HANDOFF_TAG))


def _skill(name: str, path: str, head: str) -> Item:
    purpose = _DESCRIPTION.search(head)
    title = f"Skill {name}: " + purpose[1].strip(" \"'") if purpose else f"Skill {name}"
    return _pointer(path, title)._replace(tags=(LIBRARY, SKILL))


def _title(path: str, head: str) -> str:
    if heading := _HEADING.search(head):
        return (heading[1] or heading[2]).strip(" #\"'")
    return re.sub(r"[-_]", " ", os.path.splitext(os.path.basename(path))[0])


def _record_number(path: str) -> tuple[str, int] | None:
    folder, name = os.path.split(path)
    number = _NUMBER.match(name)
    return (folder, int(number[1])) if number else None


def _doc_paths(root: str, prefix: str) -> Iterator[str]:
    """Guides at the top, then the doc folders breadth first, with decision records ahead."""
    folders, files = _listing(root, prefix)
    yield from (
        prefix + name for name in files if _is_doc(name) and name.lower().startswith(_GUIDES)
    )
    queue = deque(f"{prefix}{name}/" for name in folders if name.lower() in _DOC_FOLDERS)
    for _ in range(_MOST_FOLDERS):
        if not queue:
            return
        folder = queue.popleft()
        folders, files = _listing(root, folder)
        yield from (folder + name for name in files if _is_doc(name))
        for name in folders:
            if name.lower() in _RECORD_FOLDERS:
                queue.appendleft(f"{folder}{name}/")
            elif not name.startswith(".") and name.lower() not in _NOT_DOCS:
                queue.append(f"{folder}{name}/")


def _skill_paths(root: str, prefix: str) -> Iterator[str]:
    hidden = [f"{prefix}{name}/" for name in _listing(root, prefix)[0] if name.startswith(".")]
    for home in (prefix, *hidden[:_MOST_FOLDERS]):
        if "skills" in _listing(root, home)[0]:
            for name in _listing(root, f"{home}skills")[0][:_MOST_SKILLS]:
                if "SKILL.md" in _listing(root, f"{home}skills/{name}")[1]:
                    yield f"{home}skills/{name}/SKILL.md"


def _is_doc(name: str) -> bool:
    stem, extension = os.path.splitext(name.lower())
    return extension in (".md", ".mdx", ".rst", ".adoc") and not stem.endswith("template")


def _listing(root: str, folder: str) -> tuple[list[str], list[str]]:
    """Its folders and its regular files, sorted. A link is neither."""
    try:
        with os.scandir(os.path.join(root, folder)) as scan:
            entries = [entry for entry in islice(scan, _MOST_ENTRIES) if entry.name.isprintable()]
            return (
                sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False)),
                sorted(entry.name for entry in entries if entry.is_file(follow_symlinks=False)),
            )
    except OSError:
        return [], []


def _head(root: str, path: str) -> str:
    try:
        flags = os.O_RDONLY | system.NO_FOLLOW | system.BINARY | system.NO_WAIT
        with open(os.open(os.path.join(root, path), flags), "rb", buffering=0) as file:
            return file.read(_HEAD_BYTES).decode("utf-8-sig", "ignore").replace("\r", "")
    except OSError:
        return ""
