"""Finds other tools' notes, and brings them into the store."""

import functools
import glob
import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from cockpit.base.clock import iso
from cockpit.base.encoding import decode
from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError, read_bytes, relative
from cockpit.importers.entry import ImportEntry, Source, file_of
from cockpit.importers.formats import format_of, is_json
from cockpit.model.items import Item, Problem, differences
from cockpit.repo.checkout import Checkout
from cockpit.store.editor import Author
from cockpit.store.paths import StorePaths
from cockpit.store.store import Store

if TYPE_CHECKING:
    from cockpit.importers.merge import ImportPlan

MIB = 1024 * 1024
MAX_NOTE_BYTES = 2 * MIB
MAX_IMPORT_BYTES = 64 * MIB
MAX_ITEMS = 20_000

_USUAL_PLACES = (
    "*", ".cursorrules", ".clinerules", ".github/*", "doc*/*", "memory-bank/*", "adr/*",
    "doc*/adr*/*", "doc*/decisions/*", "doc*/architecture/decisions/*", ".kiro/specs/*/tasks.md",
    "specs/*/tasks.md", "backlog/*/*", "backlog/archive/*/*", ".beads/*", ".aictx/*/*",
    ".aictx/tasks/threads/*",
)  # fmt: skip
_HIDDEN_STORES = (".aictx", ".backlog", ".beads", ".github", ".kiro")
_OTHERS_CODE = ("node_modules", "vendor", "venv", "site-packages", "third_party")
_IN_PARTS = "Import it in parts."


class Imported(NamedTuple):
    plan: "ImportPlan"
    problems: list[Problem]
    """The files and rows that could not be read. The rest came in."""


def importable_files(root: str) -> list[str]:
    """The notes in their usual places, going by their names, from the top of the repo."""
    names = {name for place in _USUAL_PLACES for name in glob.glob(place, root_dir=root)}
    found = (name.replace(os.sep, "/") for name in names if _is_file(os.path.join(root, name)))
    return sorted(filter(format_of, found))


class Imports:
    """`publish` rewrites the brief, and is called after an import."""

    def __init__(
        self, checkout: Checkout, store: Store, actor: Author, publish: Callable[[], None]
    ) -> None:
        self._checkout = checkout
        self._store = store
        self._actor: Author = actor
        self._publish = publish

    def import_notes(self, paths: Sequence[str], *, dry_run: bool = False) -> Imported:
        """One action, however many files and folders. Nothing is written if a limit is passed."""
        from cockpit.importers.merge import plan_import

        store, root = self._store, self._store.paths.root
        entries, problems = _read(self._store.paths, paths)

        def planned() -> "ImportPlan":
            files = {file_of(item) for item in store.view.items.values() if item.origin}
            gone = {file for file in files if not os.path.exists(os.path.join(root, file))}
            return plan_import(entries, store.view.items, gone, iso(store.clock()))

        if dry_run:
            store.refresh()
            return Imported(planned(), problems)
        with store.action(self._actor, "import", author=self._checkout.author()) as writer:
            plan = planned()
            for place, step in enumerate(plan.steps):
                if step.before:
                    item = writer.update(
                        step.before, differences(step.before, step.after._asdict())
                    )
                else:
                    item = writer.create(step.after)
                plan.steps[place] = step._replace(after=item)
        self._publish()
        return Imported(plan, problems)

    def items_from(self, given: str, subfolder: str) -> list[Item]:
        """The items from that file or folder, named from `subfolder` or from the top."""
        places = self._store.paths
        imported = [item for item in self._store.items if item.source == "imported"]
        for folder in (subfolder, ""):
            name = places.shown(os.path.realpath(os.path.join(places.root, folder, given)))
            start = name and f"{name}/"
            if found := [item for item in imported if f"{file_of(item)}/".startswith(start)]:
                return found
        return []


def _read(places: StorePaths, paths: Sequence[str]) -> tuple[list[ImportEntry], list[Problem]]:
    from cockpit.importers.reading import read_source  # imports pydantic and markdown-it

    files = list(dict.fromkeys(file for path in paths for file in _files(places, path)))
    if sum(map(os.path.getsize, files)) > MAX_IMPORT_BYTES:
        raise CockpitError(f"One import reads at most {MAX_IMPORT_BYTES // MIB} MiB.", _IN_PARTS)
    entries: list[ImportEntry] = []
    problems: list[Problem] = []
    listed = functools.cache(os.listdir)
    for file in files:
        shown = places.shown(file)
        try:
            content = read_bytes(file, MAX_IMPORT_BYTES if is_json(file) else MAX_NOTE_BYTES)
            source = Source(shown, decode(content or b"").text, listed(os.path.dirname(file)))
        except UnreadableError as error:
            problems.append(Problem(shown, str(error)))
            continue
        for found in read_source(source):
            if isinstance(found, Problem):
                problems.append(found)
            elif len(entries) < MAX_ITEMS:
                entries.append(found)
            else:
                limit = f"{shown} takes this import past the limit of {MAX_ITEMS:,} items."
                raise CockpitError(limit, _IN_PARTS)
    return entries, problems


def _files(places: StorePaths, given: str) -> Iterator[str]:
    path = os.path.realpath(given)
    if not os.path.exists(path):
        raise CockpitError(f"There is no file or folder {given}.", "Check the path.")
    if any(relative(path, own) is not None for own in (places.shared, places.local)):
        raise CockpitError(f"{given} is cockpit's own, and is read without an import.")
    if not os.path.isdir(path):
        yield path
        return
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(filter(_may_hold_notes, folders))
        for file in sorted(os.path.join(folder, name) for name in names):
            # To name a folder below the top is to say that the markdown in it is notes.
            is_named = folder == path != places.root and file.lower().endswith(".md")
            is_index = os.path.basename(file).lower().startswith(("readme", "index", "template"))
            if (format_of(places.shown(file)) or (is_named and not is_index)) and _is_file(file):
                yield file


def _may_hold_notes(folder: str) -> bool:
    return folder in _HIDDEN_STORES or not (folder.startswith(".") or folder in _OTHERS_CODE)


def _is_file(path: str) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)
