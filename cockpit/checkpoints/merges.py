"""What a merge does to this clone's items: its work ends, and its untested code keeps a gap."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence

from cockpit.base.clock import epoch, iso
from cockpit.checkpoints.concerns import Concerns, LocalFindings, name_or_count
from cockpit.checkpoints.file_format import FOLDER, MAX_CHECKPOINT_BYTES, file_name
from cockpit.checkpoints.repository import (
    CheckpointRepository,
    first_recent_day,
    parse_item,
    read_repository,
    recent_headers,
)
from cockpit.evidence.claims import CLAIM
from cockpit.evidence.gaps import CHANGED, MERGED
from cockpit.model.checkpoints import FROM_CHECKPOINT, Checkpoint
from cockpit.model.items import Item
from cockpit.model.tree import TreeState
from cockpit.repo.branches import branch_fates
from cockpit.repo.changes import file_states
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_text
from cockpit.repo.history import any_has_file, files_on_branches
from cockpit.store.findings import own_items
from cockpit.store.paths import KIND_FOLDERS, SHARED_FOLDER, StorePaths
from cockpit.store.state import StateFile
from cockpit.store.store import Store
from cockpit.sync.service import Sync

_WORK_FOLDER = f"{SHARED_FOLDER}/{KIND_FOLDERS['work']}"
_Taken = Mapping[tuple[str, str], Sequence[str]]
"""The items accepted in this clone, by the ids of the acceptance and of its handoff."""


def settle_merges(checkout: Checkout, store: Store, sync: Sync, taken: _Taken) -> frozenset[str]:
    """Returns the main lines. Tasks that this clone observed are ended by `sync/tasks.py`."""
    headers = recent_headers(checkout, store)
    _end_work(checkout, store, headers, taken)
    if (branch := checkout.branch()) and branch in headers.main_lines:
        _keep_gaps(checkout, store, sync, headers, branch)
    return headers.main_lines


def local_findings(checkout: Checkout) -> LocalFindings:
    """Takes no lock, and writes nothing."""
    paths = StorePaths.of(checkout)
    if not os.path.isdir(paths.local):
        return LocalFindings()
    store = Store(paths, time.time, 0, cached=False)
    return LocalFindings(store.read_kinds("gap", "failure"), _merges_file(paths).load())


def _merges_file(paths: StorePaths) -> StateFile[list[str]]:
    return StateFile[list[str]](paths.for_worktree("merges.json"), list)


def _end_work(
    checkout: Checkout, store: Store, repository: CheckpointRepository, taken: _Taken
) -> None:
    live = [
        item
        for item in own_items(store, store.items)
        if item.live and not (item.reopened or item.brief == "pin")
    ]
    over = [item for item in live if _came_with_merged_work(item, repository)]
    written = [
        item
        for item in live
        if item.kind == "work" and item.branch and item.branch not in repository.main_lines
        if item not in over and not (item.local and item.source == "observed")
    ]
    if written:
        over += _merged_work(checkout, written, repository.main_refs)
    continued = set(_taken_after_merge(checkout, repository, taken)) if over else set()
    if over := [item for item in over if item.id not in continued]:
        with store.action("observed", "merge") as writer:
            for item in over:
                writer.update(item, {"status": "closed", "closed": iso(store.clock())})


def _taken_after_merge(
    checkout: Checkout, repository: CheckpointRepository, taken: _Taken
) -> Iterator[str]:
    """The ids of what was accepted on a main line that already had the handoff. `accept` marks
    these as reopened, which 0.1.0 did not."""
    for names, items in taken.items():
        answer, handoff = map(repository.checkpoints.get, names)
        if answer and handoff and answer.branch in repository.main_lines:
            own, handed = (f"{FOLDER}/{file_name(one)}" for one in (answer, handoff))
            added = git_text(checkout.root, "log", "-1", "--format=%H", "--", own)
            if added and any_has_file(checkout.root, [added], handed):
                yield from items


def _came_with_merged_work(item: Item, repository: CheckpointRepository) -> bool:
    """Whether `accept` made it from work that is now merged. `_keep_gaps` replaces its gaps."""
    if not (item.local and (item.kind in ("work", "note") or _is_branch_gap(item))):
        return False
    kind, _, name = (item.origin or "").partition(" ")
    source = repository.checkpoints.get(name) if kind in ("checkpoint", "review") else None
    source = source and repository.checkpoints.get(source.answers or source.id)
    return bool(source and repository.is_merged(source))


def _is_untested(item: Item) -> bool:
    return (item.key or "").startswith(CHANGED)


def _is_branch_gap(item: Item) -> bool:
    return _is_untested(item) or (item.key or "").startswith(CLAIM)


def _merged_work(checkout: Checkout, work: Sequence[Item], mains: frozenset[str]) -> list[Item]:
    """Those whose branch this clone saw merged, or whose file a merge has brought from it."""
    merged = branch_fates(checkout, {item.branch or "" for item in work}).merged
    names = {os.path.basename(item.path) for item in work if not item.local}
    files = files_on_branches(checkout, _WORK_FOLDER, names.__contains__, MAX_CHECKPOINT_BYTES)
    arrived = {
        (name, item.branch)
        for name, content, refs in files
        if not mains.isdisjoint(refs)
        if (item := parse_item(content, "work", name))
    }
    return [
        item
        for item in work
        # Git's times are in whole seconds.
        if merged.get(item.branch or "", 0.0) + 1 >= (epoch(item.created) or float("inf"))
        or (
            (os.path.basename(item.path), item.branch) in arrived
            and item.branch != checkout.branch()
        )
    ]


def _keep_gaps(
    checkout: Checkout, store: Store, sync: Sync, headers: CheckpointRepository, branch: str
) -> None:
    """Each merged checkpoint is looked at once, so that a gap which was closed stays so."""
    seen = _merges_file(store.paths)
    merged = [one.id for one in headers.checkpoints.values() if headers.is_merged(one)]
    if not (new := set(merged).difference(seen.load())):
        return
    repository = read_repository(checkout, first_recent_day(store.clock()))
    concerns = Concerns(checkout, repository, store.clock())
    arrived = [
        one
        for one in repository.checkpoints.values()
        if one.id in new and os.path.lexists(os.path.join(checkout.root, one.path))
    ]
    fates = branch_fates(checkout, {one.branch or "" for one in arrived}) if arrived else None
    # A gap with a file of its own says so itself: one that a pass has closed keeps no files.
    tested = {item.id for item in store.items if not (item.local or item.live or item.files)}
    for checkpoint in reversed(arrived):
        is_own = fates and checkpoint.branch in fates.merged
        # The author's own gaps name a branch that is over, so the new one takes their place.
        replaced = [
            item
            for item in own_items(store, store.items)
            if is_own and item.live and item.branch == checkpoint.branch and _is_branch_gap(item)
        ]
        listed = [one for one in concerns.untested_code(checkpoint) if one.item not in tested]
        own = list(filter(_is_untested, replaced))
        paths = [path for one in listed for path in one.files]
        paths += [path for one in own for path in one.files]
        checks = [*(one.detail("check") for one in listed), *(one.check for one in own)]
        files = _still_untested(checkout, store, sync, paths, branch) if paths else ()
        with store.action("observed", "merge") as writer:
            if files:
                writer.create(_main_line_gap(checks[0], checkpoint, files, branch, store.clock()))
            for item in replaced:
                writer.update(item, {"status": "closed", "closed": iso(store.clock())})
    seen.value = sorted(set(merged) - new | {one.id for one in arrived})
    seen.save()


def _still_untested(
    checkout: Checkout, store: Store, sync: Sync, paths: Sequence[str], branch: str
) -> tuple[str, ...]:
    """Without those that a check here has covered as they now are, or that have a gap already."""
    gaps = (item for item in store.items if item.live and _is_untested(item))
    listed = {path for item in gaps if item.branch == branch for path in item.files}
    inside = [path for path in paths if not os.path.isabs(path) and ".." not in path.split("/")]
    states = file_states(checkout.root, set(inside) - listed, TreeState()) or {}
    covered = {(one.path, one.blob) for one in sync.covered(states)}
    return tuple(
        path for path, file in states.items() if file.digest and (path, file.digest) not in covered
    )


def _main_line_gap(
    check: str | None, source: Checkpoint, files: tuple[str, ...], branch: str, now: float
) -> Item:
    return Item(
        id="",
        kind="gap",
        source="observed",
        check=check,
        title=f"{name_or_count(files)} merged untested, from {source.branch or source.id}",
        body=f"No passing check is on record for it. See {source.path}.",
        files=files,
        branch=branch,
        key=MERGED + source.id,
        origin=f"{FROM_CHECKPOINT}{source.id} merged",
        local=True,
        created=iso(now),
        seen=iso(now, precise=True),
    )
