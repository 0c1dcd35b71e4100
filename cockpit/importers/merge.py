"""Works out what an import changes: the source's updates come in, and a person's changes stay."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from cockpit.importers.bullets import words
from cockpit.importers.sources import ImportEntry, file_of
from cockpit.model.items import Item, fields_of
from cockpit.store.paths import random_id

# What the source last said of an item, so that a person's changes can be told from its own.
#
# It is kept as a tag in the item's file, so it travels with a clone and `undo` restores it.

# Each group is taken from the source, or kept, as a whole.
_GROUPS = {
    "title": ("title",),
    "body": ("body",),
    "details": (
        "kind", "next", "files", "link", "done_when", "rejected", "command", "error", "area",
        "attempts", "tags",
    ),
}  # fmt: skip
_TAG = re.compile(r"was\.([a-z]+)\.([0-9a-f]{6})\.([0-9a-f]{6})\.([0-9a-f]{6})")


class Fingerprint(NamedTuple):
    """An item's status, and a hash of each group of its fields."""

    status: str
    title: str
    body: str
    details: str

    @classmethod
    def of(cls, item: Item) -> "Fingerprint":
        bare = _without_fingerprint(item)
        groups = ([getattr(bare, name) for name in names] for names in _GROUPS.values())
        return cls(item.status, *(_hash(values, 6) for values in groups))

    @classmethod
    def kept_in(cls, item: Item) -> "Fingerprint | None":
        return next((cls(*tag.groups()) for tag in map(_TAG.fullmatch, item.tags) if tag), None)

    def put_in(self, item: Item) -> Item:
        return item._replace(tags=(*_without_fingerprint(item).tags, ".".join(("was", *self))))


def _without_fingerprint(item: Item) -> Item:
    return item._replace(tags=tuple(tag for tag in item.tags if not _TAG.fullmatch(tag)))


def _hash(value: object, length: int) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:length]


# Finds the item that each entry became last time, though it has moved or been reworded since.

_KEY_PREFIX = "import-"
# A word in more titles than this tells none of them apart, and would make the search quadratic.
_COMMON = 30


def _key_of(name: str) -> str:
    return _KEY_PREFIX + _hash(name, 16)


def _matches(
    entries: Sequence[ImportEntry], earlier: Sequence[Item], gone_files: Collection[str]
) -> dict[int, Item]:
    """By each entry's place in `entries`. The surest matches come first, and none is shared."""
    found: dict[int, Item] = {}
    taken: set[str] = set()

    def match(place: int, item: Item) -> None:
        if place not in found and item.id not in taken:
            found[place] = item
            taken.add(item.id)

    by_key = {item.key: item for item in earlier}
    by_title: dict[tuple[str | None, str], list[Item]] = defaultdict(list)
    for item in reversed(earlier):
        file = None if file_of(item) in gone_files else file_of(item)
        by_title[file, _title_as_read(item)].append(item)
    keyed = [
        (n, by_key[key]) for n, one in enumerate(entries) if (key := _key_of(one.name)) in by_key
    ]
    titles = [Fingerprint.of(entry.item).title for entry in entries]

    for place, item in keyed:
        if not entries[place].named_by_title or _title_as_read(item) == titles[place]:
            match(place, item)
    for place, entry in enumerate(entries):
        # Under another heading now, or in a file that was renamed.
        for file in (file_of(entry.item), None) if entry.named_by_title else (None,):
            same_title = by_title[file, titles[place]]
            while same_title and place not in found:
                match(place, same_title.pop())
    for place, item in keyed:
        match(place, item)
    new = {n: one.item for n, one in enumerate(entries) if one.named_by_title and n not in found}
    for place, item in _rewordings(new, [item for item in earlier if item.id not in taken]):
        match(place, item)
    return found


def _title_as_read(item: Item) -> str:
    return (Fingerprint.kept_in(item) or Fingerprint.of(item)).title


def _rewordings(new: dict[int, Item], old: Sequence[Item]) -> Iterator[tuple[int, Item]]:
    holders: dict[tuple[str, str], list[Item]] = defaultdict(list)
    for item in old:
        for word in set(words(item.title)):
            holders[file_of(item), word].append(item)
    pairs = []
    for place, item in new.items():
        sharing = (holders[file_of(item), word] for word in set(words(item.title)))
        candidates = {one.id: one for some in sharing if len(some) <= _COMMON for one in some}
        pairs += [(_similarity(item, one), place, one) for one in candidates.values()]
    pairs.sort(key=lambda pair: (-pair[0], pair[1], pair[2].id))
    return ((place, item) for similarity, place, item in pairs if similarity)


def _similarity(new: Item, old: Item) -> float:
    """Zero unless it is the same thing. "Add PDF export" is not "Add CSV export" reworded."""
    ours, theirs = set(words(new.title)), set(words(old.title))
    added, dropped = ours - theirs, theirs - ours
    overlap = 2 * len(ours & theirs) / (len(ours) + len(theirs))
    if overlap < 0.45:
        return 0
    if not (added and dropped) or (len(new.body) > 40 and new.body == old.body):
        return overlap
    if any(word.isdigit() for word in added) and any(word.isdigit() for word in dropped):
        return 0
    respelled = SequenceMatcher(None, " ".join(sorted(added)), " ".join(sorted(dropped)))
    # To take new work for something closed would hide it, which is worse than a copy.
    is_safe = old.live or not new.live
    return overlap if (is_safe and overlap >= 0.75) or respelled.ratio() >= 0.75 else 0


class ImportStep(NamedTuple):
    before: Item | None
    after: Item
    held_back: bool = False
    """Whether the source changed something that a person had changed or confirmed."""

    @property
    def change(self) -> Literal["new", "kept", "updated", "unchanged"]:
        if self.before is None:
            return "new"
        if self.held_back:
            return "kept"
        only_moved = self.after._replace(origin=self.before.origin) == self.before
        return "unchanged" if only_moved else "updated"


class ImportPlan(NamedTuple):
    steps: list[ImportStep]
    missing: list[Item]
    """Live items that their source no longer holds. They are left as they are."""


def plan_import(
    entries: Sequence[ImportEntry], items: Mapping[str, Item], gone_files: Collection[str], now: str
) -> ImportPlan:
    entries = list({(entry.name, entry.item.kind): entry for entry in entries}.values())
    earlier = [item for item in items.values() if (item.key or "").startswith(_KEY_PREFIX)]
    matched = _matches(entries, earlier, gone_files)
    ids, keys = set(items), {item.key for item in earlier}
    steps = []
    for place, entry in enumerate(entries):
        if place in matched:
            steps.append(_merged(matched[place], entry.item))
            continue
        item_id, key = random_id(entry.item.kind), _key_of(entry.name)
        while item_id in ids or key in keys:
            item_id, key = random_id(entry.item.kind), _key_of(key) if key in keys else key
        ids.add(item_id)
        keys.add(key)
        item = entry.item._replace(id=item_id, key=key, created=entry.item.created or now)
        steps.append(ImportStep(None, Fingerprint.of(entry.item).put_in(item)))
    read, seen = {file_of(entry.item) for entry in entries}, {item.id for item in matched.values()}
    missing = [one for one in earlier if one.live and one.id not in seen and file_of(one) in read]
    return ImportPlan(_linked(entries, steps, earlier), missing)


def _merged(ours: Item, theirs: Item) -> ImportStep:
    current, new = Fingerprint.of(ours), Fingerprint.of(theirs)
    base = Fingerprint.kept_in(ours) or new
    merged, held_back = ours._replace(origin=theirs.origin), False
    # A person confirmed these very words, and only a person changes a rule in force.
    in_force = ours.kind == "rule" and ours.status in ("open", "blocked")
    for group, names in _GROUPS.items():
        was, wanted, has = (getattr(one, group) for one in (base, new, current))
        if wanted in (was, has):
            continue
        if has == was and not (ours.confirmed or in_force):
            merged = merged._replace(**fields_of(theirs, names))
        else:
            held_back = True
    only_proposes = ours.live and new.status == "proposed"
    if merged.kind == "rule" and ours.kind != "rule" and ours.live:
        merged = merged._replace(status=theirs.status)
    elif new.status not in (base.status, ours.status) and not only_proposes:
        # Confirming a proposal does not stop its source from finishing it.
        finished = base.status == "proposed" and ours.live and not theirs.live
        if (ours.status == base.status or finished) and not in_force:
            merged = merged._replace(status=theirs.status)
        else:
            held_back = held_back or ours.live != theirs.live
    return ImportStep(ours, new.put_in(merged), held_back)


def _linked(
    entries: Sequence[ImportEntry], steps: list[ImportStep], earlier: Sequence[Item]
) -> list[ImportStep]:
    """Adds `supersedes`. A link between two untouched items is not made again once removed."""
    by_key = {item.key: ImportStep(item, item) for item in earlier}
    by_key |= {_key_of(entry.name): step for entry, step in zip(entries, steps, strict=True)}
    by_id = {step.after.id: step for step in steps}
    for entry in entries:
        pairs = [(entry.name, old) for old in entry.replaces]
        for pair in (*pairs, *((new, entry.name) for new in entry.replaced_by)):
            new, old = (by_key.get(_key_of(name)) for name in pair)
            if not (new and old) or new is old or old.after.kind == "rule":
                continue
            step = by_id.get(new.after.id, new)
            is_news = new.before != new.after or old.before != old.after
            if is_news and old.after.id not in step.after.supersedes:
                after = step.after._replace(supersedes=(*step.after.supersedes, old.after.id))
                by_id[after.id] = step._replace(after=after)
    return list(by_id.values())
