"""Where the store keeps each thing, and how items and their files are named."""

import os
import zlib
from typing import TYPE_CHECKING, NamedTuple

from cockpit.base import system
from cockpit.base.errors import BusyError, CockpitError
from cockpit.base.files import Lock, make_durable, write_atomically
from cockpit.base.paths import relative
from cockpit.base.text import lazy_pattern
from cockpit.base.version import FORMAT_VERSION
from cockpit.repo.checkout import Checkout

if TYPE_CHECKING:  # a hook that skips its full pass loads this module, and no item
    from cockpit.model.items import Kind

SHARED_FOLDER = ".cockpit"
KIND_FOLDERS: dict["Kind", str] = {
    "work": "work",
    "failure": "failures",
    "gap": "gaps",
    "decision": "decisions",
    "rule": "rules",
    "note": "notes",
}

TEAM_IGNORES = b"/HANDOFF.md\n.*.tmp\n"
PERSONAL_IGNORES = b"# Kept out of git. `cockpit init` makes this folder ready to commit.\n*\n"
NEW_CONFIG = f"# The team's cockpit settings.\nversion = {FORMAT_VERSION}\n".encode()

_SCRIPTS_RECEIPT = "setup-shared.json"
# Hooks that were installed before `git init` name their script by its full path.
_STAYS_BEHIND = ("hook", "hook.py", "lock", _SCRIPTS_RECEIPT)
_MOVE_TIMEOUT = 0.3

VALID_ID = lazy_pattern(r"[A-Za-z0-9][A-Za-z0-9-]{0,79}")

# Without i, l, o and u, which are misread.
_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_WORD = lazy_pattern(r"[a-z0-9]+")


class StorePaths(NamedTuple):
    root: str
    shared: str
    """`.cockpit/`, which git may carry."""
    local: str
    """One folder for the whole clone, which git never carries."""
    worktree: str | None = None
    main_shared: str | None = None
    """In a linked worktree, the main checkout's `.cockpit/`."""

    @classmethod
    def of(cls, checkout: Checkout) -> "StorePaths":
        root, main = checkout.root, checkout.main_root
        if checkout.common_folder:
            local = os.path.join(checkout.common_folder, "cockpit")
            if not os.path.isdir(local) and os.path.isdir(former := _outside_git(main or root)):
                local = _moved_into_git(former, local)
        else:
            local = _outside_git(root)
        main_shared = os.path.join(main, SHARED_FOLDER) if main else None
        return cls(root, os.path.join(root, SHARED_FOLDER), local, checkout.worktree, main_shared)

    @property
    def config(self) -> str:
        return os.path.join(self.shared, "config.toml")

    @property
    def ignores(self) -> str:
        return os.path.join(self.shared, ".gitignore")

    @property
    def handoff(self) -> str:
        return os.path.join(self.shared, "HANDOFF.md")

    @property
    def revision(self) -> str:
        """A file whose stamp changes with every action that could change what a guard says."""
        return self.in_local("revision")

    @property
    def has_shared_folder(self) -> bool:
        return os.path.isdir(self.shared) and not os.path.islink(self.shared)

    def in_local(self, name: str) -> str:
        return os.path.join(self.local, name)

    def for_worktree(self, name: str) -> str:
        """A local file of which each worktree has its own."""
        if self.worktree is None:
            return self.in_local(name)
        return os.path.join(self.local, "worktrees", self.worktree, name)

    def has_worktree(self, name: str) -> bool:
        """Whether git still knows this linked worktree."""
        return os.path.exists(os.path.join(os.path.dirname(self.local), "worktrees", name))

    def shown(self, path: str) -> str:
        """The path as people see it: from the top of the repo, with forward slashes."""
        inside = relative(path, self.root)
        return path.replace(os.sep, "/") if inside is None else inside

    def folder_to_write(self, kind: "Kind", *, local: bool) -> str:
        if not local:
            self.prepare_shared()
        folder = os.path.join(self.local if local else self.shared, KIND_FOLDERS[kind])
        refuse_link(folder)
        return folder

    def prepare_shared(self) -> None:
        """For a first edit with no `init`: a `.cockpit/` that leaves `git status` as it is."""
        refuse_link(self.shared)
        if not os.path.isdir(self.shared):
            write_atomically(self.ignores, PERSONAL_IGNORES)
            write_atomically(self.config, NEW_CONFIG)

    def prepare_local(self) -> bool:
        """Whether the local folder can be written. In an agent's sandbox it often cannot."""
        try:
            os.makedirs(self.local, mode=0o700, exist_ok=True)
            os.close(os.open(self.in_local("lock"), os.O_RDWR | os.O_CREAT, 0o600))
        except OSError:
            return False
        return True


def _outside_git(root: str) -> str:
    name = f"{os.path.basename(root)}-{zlib.crc32(os.fsencode(root)):08x}"
    return os.path.join(system.state_folder(), "folders", name)


def _moved_into_git(former: str, local: str) -> str:
    """After `git init`, the local folder follows. Returns where it is now."""
    import shutil  # start-up cost

    draft = f"{local}.tmp"
    try:
        with Lock(os.path.join(former, "lock"), _MOVE_TIMEOUT):
            if os.path.isdir(local):
                return local
            # Copied whole and then renamed, as the two may be on different file systems.
            shutil.rmtree(draft, ignore_errors=True)
            shutil.copytree(former, draft, ignore=shutil.ignore_patterns(_SCRIPTS_RECEIPT))
            make_durable([os.path.join(at, n) for at, _, names in os.walk(draft) for n in names])
            os.rename(draft, local)
            for entry in os.scandir(former):
                if entry.is_dir(follow_symlinks=False):
                    shutil.rmtree(entry.path)
                elif entry.name not in _STAYS_BEHIND:
                    os.unlink(entry.path)
    except (OSError, BusyError):  # as in a sandbox: the next process that can will move it
        return local if os.path.isdir(local) else former
    return local


def refuse_link(folder: str) -> None:
    if os.path.islink(folder):
        raise CockpitError(
            f"{folder} is a link, and cockpit follows none.", "Replace it with a real folder."
        )


# Item ids and file names.


def random_id(kind: "Kind") -> str:
    """Random, so that two branches never take the same one."""
    return _spelled(kind, int.from_bytes(os.urandom(4)))


def id_from_path(kind: "Kind", name: str) -> str:
    return _spelled(kind, zlib.crc32(os.fsencode(name)))


def item_file_name(item_id: str, title: str) -> str:
    words = [item_id]
    for word in _WORD.findall(title.lower()):
        if len("-".join([*words, word])) > 56:
            break
        words.append(word)
    return "-".join(words) + ".md"


def _spelled(kind: "Kind", number: int) -> str:
    return kind[0] + "-" + "".join(_ALPHABET[number >> shift & 31] for shift in range(0, 30, 5))
