"""Reads one folder's files from every branch, with no checkout and at most four git processes."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_text, run_git

_REGULAR_FILE = b"100"


class BranchFile(NamedTuple):
    name: str
    content: bytes | None
    """None for a link, or for a file that is too large or not in this clone."""
    refs: frozenset[str]


def files_on_branches(
    checkout: Checkout, folder: str, wanted: Callable[[str], bool], limit: int
) -> list[BranchFile]:
    """Each version once, from local and remote-tracking branches."""
    if checkout.common_folder is None:
        return []
    root = checkout.root
    listing = git_text(
        root,
        *("for-each-ref", "--format=%(objectname) %(refname) %(symref)"),
        *("refs/heads", "refs/remotes"),
    )
    rows = (line.rstrip(" ").split(" ") for line in (listing or "").split("\n"))
    tips = [words for words in rows if len(words) == 2]
    trees = _objects(root, [f"{commit}:{folder}" for commit, _ in tips])
    refs_of_tree: dict[bytes, set[str]] = {}
    for (_, ref), (kind, tree) in zip(tips, trees, strict=False):
        if kind == b"tree":
            refs_of_tree.setdefault(tree, set()).add(ref)
    refs_of_file: dict[tuple[bytes, bytes, bytes], set[str]] = {}
    for tree, refs in refs_of_tree.items():
        # A tree's entry is "MODE NAME\0" and then a raw hash, half as long as a spelled one.
        for entry in re.findall(rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(tips[0][0]) // 2), tree):
            refs_of_file.setdefault(entry, set()).update(refs)
    files = [
        (name, raw_hash.hex() if mode.startswith(_REGULAR_FILE) else "", frozenset(refs))
        for (mode, raw_name, raw_hash), refs in refs_of_file.items()
        if wanted(name := raw_name.decode(errors="replace"))
    ]
    small = _no_larger(root, {blob for _, blob, _ in files if blob}, limit)
    contents = dict(zip(small, (body for _, body in _objects(root, small)), strict=False))
    return [BranchFile(name, contents.get(blob), refs) for name, blob, refs in sorted(files)]


def ref_paths(checkout: Checkout) -> list[str]:
    """Files and folders of which one changes whenever a branch comes, goes or moves."""
    common = checkout.common_folder
    if common is None:
        return []
    tops = [os.path.join(common, "refs", name) for name in ("heads", "remotes")]
    folders = [folder for top in tops for folder, _, _ in os.walk(top)]
    return [*tops, *folders, *(os.path.join(common, name) for name in ("packed-refs", "reftable"))]


def _no_larger(root: str, blobs: Iterable[str], limit: int) -> list[str]:
    rows = (line.split() for line in _cat_file(root, "--batch-check", blobs).splitlines())
    return [row[0].decode() for row in rows if len(row) == 3 and int(row[2]) <= limit]


def _objects(root: str, names: list[str]) -> Iterator[tuple[bytes, bytes]]:
    """The type and the content of each, in order."""
    output, start = _cat_file(root, "--batch", names), 0
    while (end := output.find(b"\n", start)) >= 0:
        header = output[start:end].split()
        size = int(header[2]) if len(header) == 3 else -1  # "NAME missing" has no content line
        yield header[1], output[end + 1 : end + 1 + size]
        start = end + size + 2


def _cat_file(root: str, mode: str, names: Iterable[str]) -> bytes:
    request = "".join(f"{name}\n" for name in names).encode()
    return (request and run_git(root, "cat-file", "--buffer", mode, stdin=request)) or b""
