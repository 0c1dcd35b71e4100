"""Reads other tools' notes, each with the reader of its format, and brings them into the store."""

import collections
import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from cockpit.base.clock import iso
from cockpit.base.encoding import decode, unix_lines
from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError, read_bytes
from cockpit.base.paths import relative
from cockpit.base.text import inert, one_line
from cockpit.importers.adr import is_adr, read_adr
from cockpit.importers.bullets import is_label
from cockpit.importers.instructions import read_instructions, read_memory, read_rule_file
from cockpit.importers.merge import ImportPlan, plan_import
from cockpit.importers.notes import read_notes, read_tasks
from cockpit.importers.outline import Node, blanked, outline
from cockpit.importers.phrases import says_nothing
from cockpit.importers.sources import (
    EntryOrProblem,
    Format,
    ImportEntry,
    PassedOver,
    SourceFile,
    file_of,
    format_of,
    is_json,
    is_plain_file,
    item_at,
)
from cockpit.importers.trackers import read_aictx, read_backlog, read_beads, read_taskmaster
from cockpit.model.items import HANDOFF_TAG, Item, Problem, differences, handoff_title
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_paths
from cockpit.store.editor import Author
from cockpit.store.markdown.front_matter import parse_front_matter
from cockpit.store.markdown.layout import find_conflict
from cockpit.store.paths import StorePaths
from cockpit.store.store import Store

MIB = 1024 * 1024
MAX_NOTE_BYTES = 2 * MIB
MAX_IMPORT_BYTES = 64 * MIB
MAX_ITEMS = 20_000

_HIDDEN_STORES = (
    ".aictx", ".backlog", ".beads", ".claude", ".cursor", ".github", ".kiro", ".planning",
    ".taskmaster",
)  # fmt: skip
_OTHERS_CODE = ("node_modules", "vendor", "venv", "site-packages", "third_party")
# Outside the repo these are the user's own, such as those in `~/.claude/`.
_PERSONAL_OUTSIDE = ("memory", "instructions", "rules")
_IN_PARTS = "Import it in parts."


class Imported(NamedTuple):
    plan: ImportPlan
    problems: list[Problem]
    """The files and rows that could not be read. The rest came in."""
    passed_over: list[PassedOver]


class Imports:
    """`publish` rewrites the brief, and is called after an import."""

    def __init__(
        self, checkout: Checkout, store: Store, actor: Author, publish: Callable[[], None]
    ) -> None:
        self._checkout = checkout
        self._store = store
        self._actor: Author = actor
        self._publish = publish

    def import_notes(self, given: Sequence[str], *, dry_run: bool = False) -> Imported:
        """One action, however many files and folders. Nothing is written if a limit is passed."""
        store, root = self._store, self._store.paths.root
        entries, problems, passed = _read(self._store.paths, given)

        def planned() -> ImportPlan:
            files = {file_of(item) for item in store.view.items.values() if item.origin}
            gone = {file for file in files if not os.path.exists(os.path.join(root, file))}
            return plan_import(entries, store.view.items, gone, iso(store.clock()))

        if dry_run:
            store.refresh()
            return Imported(planned(), problems, passed)
        with store.action(self._actor, "import", author=self._checkout.author()) as writer:
            plan = planned()
            for index, step in enumerate(plan.steps):
                if step.before:
                    changes = differences(step.before, step.after._asdict())
                    item = writer.update(step.before, changes)
                else:
                    item = writer.create(step.after)
                plan.steps[index] = step._replace(after=item)
        self._publish()
        return Imported(plan, problems, passed)

    def items_from(self, given: str, subfolder: str) -> list[Item]:
        """The items from that file or folder, named from `subfolder` or from the top."""
        paths = self._store.paths
        imported = [item for item in self._store.items if item.source == "imported"]
        for folder in (subfolder, ""):
            name = paths.shown(os.path.realpath(os.path.join(paths.root, folder, given)))
            start = name and f"{name}/"
            if found := [item for item in imported if f"{file_of(item)}/".startswith(start)]:
                return found
        return []


def _read(
    paths: StorePaths, given: Sequence[str]
) -> tuple[list[ImportEntry], list[Problem], list[PassedOver]]:
    files = list(dict.fromkeys(file for path in given for file in _files(paths, path)))
    if sum(map(os.path.getsize, files)) > MAX_IMPORT_BYTES:
        raise CockpitError(f"One import reads at most {MAX_IMPORT_BYTES // MIB} MiB.", _IN_PARTS)
    entries: list[ImportEntry] = []
    problems: list[Problem] = []
    passed: list[PassedOver] = []
    listed = functools.cache(os.listdir)
    in_git = git_paths(paths.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for file in files:
        shown = paths.shown(file)
        if relative(file, paths.root) is None:
            private = format_of(shown) in _PERSONAL_OUTSIDE
        else:
            private = in_git is not None and shown not in in_git
        try:
            content = read_bytes(file, MAX_IMPORT_BYTES if is_json(file) else MAX_NOTE_BYTES)
            source = SourceFile(shown, decode(content or b"").text, listed(os.path.dirname(file)))
        except UnreadableError as error:
            problems.append(Problem(shown, str(error)))
            continue
        for found in read_source(source):
            if isinstance(found, Problem):
                problems.append(found)
            elif isinstance(found, PassedOver):
                passed.append(found)
            elif len(entries) < MAX_ITEMS:
                entries.append(
                    found._replace(item=found.item._replace(private=private, local=private))
                )
            else:
                limit = f"{shown} takes this import past the limit of {MAX_ITEMS:,} items."
                raise CockpitError(limit, _IN_PARTS)
    return entries, problems, passed


def _files(paths: StorePaths, given: str) -> Iterator[str]:
    path = os.path.realpath(given)
    if not os.path.exists(path):
        raise CockpitError(f"There is no file or folder {given}.", "Check the path.")
    if any(relative(path, own) is not None for own in (paths.shared, paths.local)):
        raise CockpitError(f"{given} is cockpit's own, and is read without an import.")
    if not os.path.isdir(path):
        yield path
        return
    for folder, folders, names in os.walk(path):
        # An agent keeps whole copies of the repo in its own folder.
        copies = {"worktrees"} if os.path.basename(folder) in _HIDDEN_STORES else set()
        folders[:] = sorted(filter(_may_hold_notes, set(folders) - copies))
        for file in sorted(os.path.join(folder, name) for name in names):
            # To name a folder below the top is to say that the markdown in it is notes.
            is_named = folder == path != paths.root and file.lower().endswith(".md")
            is_index = os.path.basename(file).lower().startswith(("readme", "index", "template"))
            holds_notes = format_of(paths.shown(file)) or (is_named and not is_index)
            if holds_notes and is_plain_file(file):
                yield file


def _may_hold_notes(folder: str) -> bool:
    return folder in _HIDDEN_STORES or not (folder.startswith(".") or folder in _OTHERS_CODE)


# Hands each file to the reader of its format.

_FRONT_MATTER = re.compile(r"(?ms)\A\s*+^---[ \t]*\n((?=[\w #-]+[:\n]).*?)^(?:---|\.\.\.)[ \t]*$")
_OUR_POINTER = re.compile(r"(?s)<!-- cockpit -->(?:(?!<!-- cockpit).)*?<!-- /cockpit -->")
_MEMORY_TYPE = re.compile(r"(?m)^ *type: *\W?(\w+)")
_OUR_BRIEF = re.compile(r"(?m)^# Cockpit brief\b")


def read_source(source: SourceFile) -> Iterator[EntryOrProblem | PassedOver]:
    """Its entries, a problem for each unreadable part, and the text that no entry holds."""
    source = source._replace(text=unix_lines(source.text))
    form = format_of(source.path)
    try:
        if form == "aictx":
            yield from read_aictx(source)
        elif form == "taskmaster" or os.path.basename(source.path) == "tasks.json":
            yield from read_taskmaster(source)
        elif is_json(source.path):
            yield from read_beads(source)
        elif not _OUR_BRIEF.search(source.text[:500]):
            yield from _read_markdown(source, form)
    except UnreadableError as error:
        yield Problem(source.path, str(error))


def _read_markdown(
    source: SourceFile, form: Format | None
) -> Iterable[EntryOrProblem | PassedOver]:
    text = inert(source.text)
    if conflict := find_conflict(text):
        raise UnreadableError("it holds a merge conflict. Resolve that first.", conflict.line)
    front: dict[str, object] = {}
    if matter := _FRONT_MATTER.match(text):
        try:
            fields = parse_front_matter(text, matter.span(1))
            front = {name: field.value for name, field in fields.items()}
        except UnreadableError:
            if form in ("backlog", "adr"):  # Only these say anything there.
                raise
        if ":" in matter[1]:
            text = blanked(matter) + text[matter.end() :]
    source = source._replace(text=_OUR_POINTER.sub(blanked, text))
    if form == "backlog" or front.keys() >= {"id", "title", "created_date"}:
        return read_backlog(source, front)
    root = outline(source.text)
    # An older memory has its type at the top of the front matter, and a newer one further in.
    memory = _MEMORY_TYPE.search(matter[1]) if matter and form == "memory" else None
    if memory:
        return read_memory(source, root, front | {"type": memory[1]})
    if form == "adr" or (form is None and is_adr(root)):
        return read_adr(source, root, front)
    if form == "instructions":
        entries = list(read_instructions(source, root))
    elif form == "rules":
        entries = list(read_rule_file(source, root, matter[1] if matter else ""))
    else:
        entries = list((read_tasks if form == "tasks" else read_notes)(source, root))
    lengths: dict[int, int] = collections.Counter()
    for item in (entry.item for entry in entries):
        lengths[int(str(item.origin).rpartition(":")[2])] += len(item.title + item.body)
    passed = list(_passed_over(source.path, root, lengths))
    is_handoff = "hand" in os.path.basename(source.path).lower()
    understood = any(entry.item.live or not is_handoff for entry in entries)
    if passed and not understood and form not in ("instructions", "rules"):
        entries.append(_pointer(source))
    return [*entries, *passed]


def _passed_over(path: str, section: Node, lengths: Mapping[int, int]) -> Iterator[PassedOver]:
    """`lengths` says how much text came in from each line."""
    blocks = [node for node in section.children if node.type != "heading"]
    left, in_a_rule = 0, False
    for node in blocks:
        if node.type == "paragraph":
            in_a_rule = node.line in lengths and is_label(node)
        left += 0 if in_a_rule else _blocks_left(node, lengths)
    if left:
        partly = any(one.line in lengths for node in blocks for one in (node, *node.walk()))
        yield PassedOver(path, section.line, one_line(section.text, 100), left, partly)
    for node in section.children:
        if node.type == "heading" and node.line not in lengths:
            yield from _passed_over(path, node, lengths)


def _blocks_left(node: Node, lengths: Mapping[int, int]) -> int:
    if node.line in lengths:
        # One sentence may have been taken from a longer text.
        return int(node.type != "row" and lengths[node.line] < len(node.text) // 2)
    is_heading = is_label(node) and len(node.text.split()) <= 4
    own = node.type == "code" or not (is_heading or says_nothing(node.text))
    return own + sum(_blocks_left(child, lengths) for child in node.children)


def _pointer(source: SourceFile) -> ImportEntry:
    """For notes in a language or layout that gave nothing. The agent can still read them."""
    title = handoff_title(source.path)
    item = item_at(source, 1, "note", title, "open", files=[source.path], tags=[HANDOFF_TAG])
    return ImportEntry(item, f"{source.path}\npointer")
