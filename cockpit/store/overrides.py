"""What this worktree knows about shared items, kept out of their tracked files."""

import json
from collections.abc import Mapping
from typing import Any

from cockpit.base.files import stamp, write_atomically
from cockpit.model.items import Item, field_values
from cockpit.store.state import StateFile

# These would change a tracked file on every edit, and make two people's edits conflict.
LOCAL_FIELDS = frozenset(("closed", "corrected", "picked", "reopened"))

_STATUS_SEEN_OVER = "over"


class LocalTable:
    """A small table in the local folder that must outlive the index."""

    def __init__(self, path: str, *, writable: bool) -> None:
        self._path = path
        self._writable = writable
        self.stamp = ""
        self.table: dict[str, Any] = {}

    def reload(self) -> bool:
        """Whether it had changed."""
        current = stamp(self._path)
        if current == self.stamp:
            return False
        self.stamp = current
        try:
            with open(self._path, "rb") as file:
                self.table = dict(json.load(file))
        except (OSError, ValueError, TypeError):
            self.table = {}
        return True

    def save(self, *, durable: bool = True) -> None:
        if self._writable:
            write_atomically(self._path, json.dumps(self.table).encode(), durable=durable)
            self.stamp = stamp(self._path)


class LocalOverrides:
    """By item id, the fields to show in place of those in its file."""

    def __init__(self, path: str, *, writable: bool) -> None:
        self.file = StateFile[dict[str, dict[str, object]]](path, dict, writable=writable)

    def __contains__(self, item_id: str) -> bool:
        return item_id in self.file.value

    def applied_to(self, item: Item) -> Item:
        if item.local or item.id not in self:
            return item
        fields = field_values(self.file.value[item.id])
        # Once someone changes the status in the file, theirs is the newer word.
        if fields.pop(_STATUS_SEEN_OVER, None) != item.status:
            fields.pop("status", None)
        return item._replace(**fields)

    def set(self, in_file: Item, fields: Mapping[str, object]) -> None:
        merged = {**self.file.value.get(in_file.id, {}), **fields}
        if "status" in fields:
            merged[_STATUS_SEEN_OVER] = in_file.status
        self.file.value[in_file.id] = {
            name: value
            for name, value in merged.items()
            if name == _STATUS_SEEN_OVER or value != getattr(in_file, name)
        }

    def clear(self, item_id: str) -> None:
        self.file.value.pop(item_id, None)
