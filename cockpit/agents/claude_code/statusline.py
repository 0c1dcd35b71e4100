"""Claude Code's status line: its payload, and its one slot in the settings."""

import os

from cockpit.agents.adapter import FileChange, Installation, Json, StatusCall
from cockpit.agents.claude_code.client import LOCAL_SETTINGS, SHARED_SETTINGS, config_folder
from cockpit.agents.fields import integer, mapping, text

_SLOT = "statusLine"
# A line of the user's own that also calls `cockpit statusline` is still theirs.
_OUR_ENDING = "|| cockpit statusline 2>/dev/null || true"


class ClaudeStatusLine:
    def parse(self, payload: Json) -> StatusCall | None:
        session, context = text(payload.get("session_id")), mapping(payload.get("context_window"))
        folder = mapping(payload.get("workspace")).get("project_dir") or payload.get("cwd")
        if not session or not text(folder):
            return None
        return StatusCall(
            session,
            text(folder),
            # The client says 0 after a compaction, when it does not know.
            tokens=_positive(context.get("total_input_tokens")),
            window=_positive(context.get("context_window_size")),
            percent=_positive(context.get("used_percentage")),
        )

    def foreign(self, root: str) -> str | None:
        # Imported late, for start-up cost.
        from cockpit.agents.installing import settings_in

        for path in (
            os.path.join(root, LOCAL_SETTINGS),
            os.path.join(root, SHARED_SETTINGS),
            os.path.join(config_folder(), "settings.json"),
        ):
            if line := settings_in(path).get(_SLOT):
                return None if text(mapping(line).get("command")).endswith(_OUR_ENDING) else path
        return None

    def plan(self, installation: Installation, command: str) -> list[FileChange]:
        # Imported late, for start-up cost.
        from cockpit.agents.installing import planned_content
        from cockpit.agents.json_file import JsonFile

        if self.foreign(installation.root):
            return []
        path = os.path.join(installation.root, LOCAL_SETTINGS)
        before = planned_content(installation, path)
        settings = JsonFile(path, before)
        if not settings.get((), dict).get(_SLOT):
            settings.put((_SLOT,), {"type": "command"})
        settings.put((_SLOT, "command"), command)
        if settings.content() == before:
            return []
        return [FileChange(path, before, settings.content(), "status line", personal=True)]


def _positive(value: object) -> int | None:
    number = integer(value)
    return number if number and number > 0 else None
