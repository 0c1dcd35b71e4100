"""Calls the hook as Claude Code does: the installed line, through `sh`, with a payload on stdin.

`InProcessHook` is for tests of what the hook answers, where its process is not the point.
"""

import contextlib
import io
import json
import os
import subprocess
from unittest import mock

from cockpit.hooks import entry


def installed_command(sandbox):
    settings = json.loads(sandbox.read(".claude/settings.local.json"))
    return settings["hooks"]["SessionStart"][-1]["hooks"][0]["command"]


def payload(sandbox, event, session="s1", **fields):
    common = {"session_id": session, "cwd": str(sandbox.root), "hook_event_name": event}
    return json.dumps(common | fields)


def run_hook(sandbox, stdin, command=None, **environment):
    return subprocess.run(
        ["sh", "-c", command or installed_command(sandbox)],
        cwd=sandbox.root,
        input=stdin,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=60,
    )


def hook_reply(sandbox, event, session="s1", **fields):
    """With errors let through, so that a crash fails the test instead of passing for silence."""
    command = installed_command(sandbox).replace(" 2>/dev/null", "")
    done = run_hook(sandbox, payload(sandbox, event, session, **fields), command, COCKPIT_DEBUG="1")
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def context_in(reply):
    return json.loads(reply or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")


def told_at_start(sandbox, session="s1", source="startup", **fields):
    return context_in(hook_reply(sandbox, "SessionStart", session, source=source, **fields))


def told_at_prompt(sandbox, prompt, session="s1"):
    return context_in(hook_reply(sandbox, "UserPromptSubmit", session, prompt=prompt))


class InProcessHook:
    def __init__(self, sandbox):
        self._sandbox = sandbox

    def send(self, message, shows_errors=True):
        out, err = io.TextIOWrapper(io.BytesIO()), io.StringIO()
        with (
            mock.patch.object(entry, "read_payload", lambda: message),
            mock.patch("gc.disable"),
            mock.patch.dict(os.environ, COCKPIT_DEBUG="1" * shows_errors),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            contextlib.chdir(self._sandbox.root),
        ):
            status = entry.main(["claude-code"])
        assert (status, err.getvalue()) == (0, ""), err.getvalue()
        out.flush()
        return out.buffer.getvalue().decode()

    def reply(self, event, session="s1", **fields):
        return self.send(json.loads(payload(self._sandbox, event, session, **fields)))

    def told_at_start(self, session="s1", source="startup"):
        return context_in(self.reply("SessionStart", session, source=source))

    def told_at_prompt(self, prompt, session="s1"):
        return context_in(self.reply("UserPromptSubmit", session, prompt=prompt))
