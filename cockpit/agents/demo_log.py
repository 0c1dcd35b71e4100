"""Writes a made-up session as Claude Code would log it, for the demo."""

import json
import time
import uuid
from collections.abc import Sequence

from cockpit.agents.adapter import Json
from cockpit.agents.claude_code.client import AGENT
from cockpit.base.clock import iso
from cockpit.model.events import Step

_CLIENT, _MODEL = "2.1.358", "claude-opus-4-6"
_FRESH_CONTEXT = 18_000
_CHARACTERS_PER_TOKEN = 4


class DemoLogWriter:
    agent = AGENT

    def __init__(self, path: str, cwd: str, branch: str) -> None:
        self.path = path
        self.session = str(uuid.uuid4())
        self.tokens = _FRESH_CONTEXT
        self._header = {"cwd": cwd, "sessionId": self.session, "gitBranch": branch}

    def prompt(self, text: str) -> None:
        self._user(text, origin={"kind": "human"})

    def leave(self) -> None:
        self._user("<command-name>/exit</command-name>")

    def title(self, text: str) -> None:
        self._write("ai-title", aiTitle=text)

    def reply(self, text: str) -> None:
        self._assistant({"type": "text", "text": text}, "end_turn")
        self._write("system", subtype="turn_duration")

    def ask(self, question: str) -> None:
        self._call("AskUserQuestion", questions=[{"question": question, "options": []}])

    def plan(self, steps: Sequence[Step]) -> None:
        todos = [{"content": step.text, "status": step.status} for step in steps]
        self._answer(self._call("TodoWrite", todos=todos), "Todos have been modified.")

    def read(self, path: str, content: str) -> None:
        self._answer(self._call("Read", file_path=path), content)

    def edit(self, path: str, old: str, new: str) -> None:
        call = self._call("Edit", file_path=path, old_string=old, new_string=new)
        self._answer(call, "Updated.", {"filePath": path, "oldString": old, "newString": new})

    def start_command(self, command: str) -> str:
        return self._call("Bash", command=command)

    def end_command(self, call: str, output: str, exit_code: int) -> None:
        if exit_code:
            self._answer(call, f"Exit code {exit_code}\n{output}", failed=True)
        else:
            self._answer(call, output, {"stdout": output, "stderr": ""})

    def compact(self, summary: str) -> None:
        details = {"trigger": "auto", "preTokens": self.tokens}
        self._write("system", subtype="compact_boundary", compactMetadata=details)
        self.tokens = _FRESH_CONTEXT
        opening = "This session is being continued from a previous conversation."
        self._user(f"{opening}\n\nSummary:\n{summary}", isCompactSummary=True)

    def add_context(self, text: str) -> None:
        """What a start hook put before the model."""
        added = {"type": "hook_additional_context", "content": [text], "hookEvent": "SessionStart"}
        self._write("attachment", attachment=added)

    def _call(self, tool: str, **arguments: object) -> str:
        call = f"toolu_{uuid.uuid4().hex}"
        self._assistant({"type": "tool_use", "id": call, "name": tool, "input": arguments})
        return call

    def _answer(
        self, call: str, content: str, details: Json | None = None, *, failed: bool = False
    ) -> None:
        block = {"type": "tool_result", "tool_use_id": call, "content": content, "is_error": failed}
        self._user([block], toolUseResult=details or content)
        self.tokens += len(content) // _CHARACTERS_PER_TOKEN

    def _user(self, content: object, **fields: object) -> None:
        self._write("user", message={"role": "user", "content": content}, **fields)

    def _assistant(self, block: Json, stop_reason: str = "tool_use") -> None:
        self.tokens += 300
        message = {"id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "model": _MODEL}
        rest = {"content": [block], "stop_reason": stop_reason}
        self._write("assistant", message=message | rest | {"usage": {"input_tokens": self.tokens}})

    def _write(self, kind: str, **fields: object) -> None:
        # Evidence is ordered by the millisecond, so each record has one to itself.
        time.sleep(0.001)
        stamp = {"uuid": str(uuid.uuid4()), "timestamp": iso(time.time(), precise=True)}
        record = {"type": kind, "version": _CLIENT, **stamp, **self._header, **fields}
        with open(self.path, "a", encoding="utf-8", newline="") as file:
            file.write(json.dumps(record, separators=(",", ":")) + "\n")
        time.sleep(0.001)
