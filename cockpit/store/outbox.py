"""Messages from the person to a session, kept until one of its hooks can carry them."""

import uuid
from collections.abc import Callable, Sequence

from cockpit.base.clock import DAY
from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.files import Lock
from cockpit.base.redaction import redact
from cockpit.base.text import one_line
from cockpit.model.hooks import Message
from cockpit.store.paths import StorePaths
from cockpit.store.state import StateFile

OUTBOX_FILE = "outbox.json"
_MOST_BYTES = 4000
_MOST_DELIVERED = 20
_LOCK_TIMEOUT = 0.3


class Outbox:
    """One for the clone. It has a lock of its own, so that reading a log holds up no message."""

    def __init__(self, paths: StorePaths) -> None:
        self._paths = paths
        self._lock = Lock(paths.in_local("outbox.lock"), _LOCK_TIMEOUT)
        self._file = StateFile[dict[str, Message]](paths.in_local(OUTBOX_FILE), dict)

    def messages(self, now: float) -> list[Message]:
        """Oldest first. A day after it was written, a message is no longer sent or shown."""
        return [one for one in self._file.load().values() if now - one["written"] < DAY]

    def send(
        self, session: str, text: str, now: float, *, title: str = "", about: str = ""
    ) -> None:
        """The same words are not queued again while they wait."""
        text = redact(text).strip()
        if not text or len(text.encode()) > _MOST_BYTES:
            raise UsageError(f"A message must hold some text, and at most {_MOST_BYTES:,} bytes.")
        if not self._paths.prepare_local():
            raise CockpitError(f"The message was not sent: {self._paths.local} cannot be written.")
        with self._lock:
            if any(one["text"] == text for one in self._waiting(session, now)):
                return
            self._file.value[uuid.uuid4().hex[:8]] = Message(
                session=session,
                text=text,
                title=one_line(redact(title) or text, 200),
                about=about,
                written=now,
                delivered=None,
            )
            self._save(now)

    def deliver(self, session: str, now: float, fits: Callable[[Sequence[str]], bool]) -> list[str]:
        """Takes the oldest waiting texts, as many as `fits` accepts, and records the time."""
        texts: list[str] = []
        with self._lock:
            for message in self._waiting(session, now):
                if not fits([*texts, message["text"]]):
                    break
                texts.append(message["text"])
                message["delivered"] = now
            self._save(now)
        return texts

    def _waiting(self, session: str, now: float) -> list[Message]:
        own = (one for one in self.messages(now) if one["session"] == session)
        return [one for one in own if one["delivered"] is None]

    def _save(self, now: float) -> None:
        kept = {name: one for name, one in self._file.value.items() if now - one["written"] < DAY}
        for name in [name for name in kept if kept[name]["delivered"]][:-_MOST_DELIVERED]:
            del kept[name]
        self._file.value = kept
        self._file.save(durable=False)
