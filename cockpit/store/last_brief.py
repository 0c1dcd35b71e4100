"""The brief as it was last compiled, for a hook that cannot catch up."""

import contextlib

from cockpit.base.files import UnreadableError, read_bytes
from cockpit.base.redaction import redact
from cockpit.store.places import Places

MAX_BRIEF_BYTES = 8 * 1024 * 1024


def last_brief_path(places: Places) -> str:
    return places.for_worktree("last-brief.md")


def read_last_brief(places: Places) -> str:
    copies = [last_brief_path(places), *([places.handoff] if places.has_shared_folder else [])]
    for path in copies:
        with contextlib.suppress(UnreadableError):
            if (content := read_bytes(path, MAX_BRIEF_BYTES)) is not None:
                # A release that hid less may have written it.
                return redact(content.decode(errors="replace"))
    return ""
