"""The repos where this user has cockpit in use: a file for each, so it needs no lock."""

import contextlib
import os
import zlib

from cockpit.base import system
from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomically
from cockpit.repo.checkout import find_checkout
from cockpit.store.paths import StorePaths


def repos_folder() -> str:
    return os.path.join(system.state_folder(), "repos")


def note_in_use(root: str) -> bool:
    """False where the list cannot be written, as in a sandbox."""
    name = os.fsencode(root)
    path = os.path.join(repos_folder(), f"{zlib.crc32(name):08x}")
    try:
        if not os.path.exists(path):
            write_atomically(path, name, durable=False)
    except (CockpitError, OSError):
        return False
    return True


def repos_in_use() -> list[str]:
    """One that is missing stays on the list, since its disk may come back."""
    folder, roots = repos_folder(), []
    for name in sorted(os.listdir(folder)) if os.access(folder, os.R_OK) else ():
        with contextlib.suppress(OSError, ValueError, CockpitError):
            with open(os.path.join(folder, name), "rb") as file:
                root = os.fsdecode(file.read())
            if os.path.isdir(root) and (checkout := find_checkout(root)).root == root:
                paths = StorePaths.of(checkout)
                # A plain folder that was only looked at, such as a home, would take in every repo.
                if os.path.isdir(paths.local) and (checkout.git_folder or paths.has_shared_folder):
                    roots.append(root)
    return roots
