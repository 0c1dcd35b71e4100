"""Where models were compacted, shared by all of this user's repos."""

import contextlib
import os

from cockpit.base.errors import CockpitError
from cockpit.model.sessions import CompactionPoints
from cockpit.store.state import StateFile


class SharedPoints:
    """It takes no lock: a point that another repo's write loses is learned again."""

    def __init__(self, state_folder: str) -> None:
        path = os.path.join(state_folder, "compaction.json")
        self._file = StateFile[CompactionPoints](path, dict, rebuilt=True)
        self.known: CompactionPoints = {}
        """The trackers change it in place."""

    def load(self) -> None:
        if self._file.reload():
            for name, point in self._file.value.items():
                if name not in self.known or self.known[name].time < point.time:
                    self.known[name] = point

    def save(self) -> None:
        if self.known != self._file.value:
            self.load()
            self._file.value = dict(self.known)
            with contextlib.suppress(CockpitError, OSError):  # as in a sandbox
                self._file.save(durable=False)
