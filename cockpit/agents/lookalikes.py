"""Agents that cockpit does not support, whose logs could pass for those of one that it does."""

import itertools
import os

from cockpit.agents.adapter import Json
from cockpit.agents.conventions import file_object
from cockpit.agents.fields import mapping, mappings
from cockpit.agents.tail import first_records

_HOMES = {
    ".qwen": "Qwen Code",
    ".iflow": "iFlow CLI",
    ".llxprt": "LLxprt Code",
    ".qoder": "Qoder",
    ".codebuddy": "CodeBuddy",
    ".factory": "Factory Droid",
}
_LOG_FOLDERS = ("projects", "sessions", "tmp")
_HEAD_BYTES, _HEAD_RECORDS = 1024 * 1024, 20


def writer_of(record: Json) -> str | None:
    """The unsupported agent that writes records of this shape."""
    in_parts = "parts" in mapping(record.get("message")) or "systemPayload" in record
    if record.get("type") == "qwen" or (in_parts and "parentUuid" in record):
        return "Qwen Code"
    if "providerData" in record and "sessionId" in record:
        return "CodeBuddy"
    return None


def unsupported_agent(path: str) -> str | None:
    """By where the log lies, or else by its first records."""
    from cockpit.agents.gemini.client import is_document  # late, for start-up cost

    for home, folder in itertools.pairwise(path.split(os.sep)):
        if home in _HOMES and folder in _LOG_FOLDERS:
            return _HOMES[home]
    if is_document(path):
        records = iter(mappings(file_object(path).get("messages")))
    else:
        records = first_records(path, _HEAD_BYTES)
    return next(filter(None, map(writer_of, itertools.islice(records, _HEAD_RECORDS))), None)
