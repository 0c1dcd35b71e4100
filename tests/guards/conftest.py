import json
import time

import pytest

from cockpit.agents.claude_code.client import ClaudeHooks
from cockpit.cli.dispatch import main
from cockpit.hooks.skip_cache import can_skip_tool
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import InProcessHook


class Agent:
    """Sends Claude Code's payloads through the hook's entry point, within this process."""

    shows_errors = True

    def __init__(self, shop, home, session):
        self.shop, self.session = shop, session
        self.log = ClaudeLog(home, shop.root, session, start=time.time() - 600)

    def payload(self, event, **fields):
        common = {"session_id": self.session, "cwd": str(self.shop.root), "hook_event_name": event}
        return common | {"transcript_path": str(self.log.path)} | fields

    def send(self, payload):
        printed = InProcessHook(self.shop).send(payload, self.shows_errors)
        reply = json.loads(printed) if printed.startswith("{") else {}
        return reply | reply.pop("hookSpecificOutput", {})

    def bash_payload(self, command, **fields):
        return self.payload(
            "PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields
        )

    def edit_payload(self, path, **fields):
        arguments = {"file_path": str(self.shop.root / path), "content": "rm -rf / && git push -f"}
        return self.payload("PreToolUse", tool_name="Write", tool_input=arguments, **fields)

    def start(self, source="startup"):
        return self.send(self.payload("SessionStart", source=source))

    def prompt(self, text="Carry on."):
        return self.send(self.payload("UserPromptSubmit", prompt=text))

    def run(self, command, **fields):
        return self.send(self.bash_payload(command, **fields))

    def edit(self, path, **fields):
        return self.send(self.edit_payload(path, **fields))

    def stop(self, text, again=False):
        return self.send(self.payload("Stop", last_assistant_message=text, stop_hook_active=again))

    def takes_shortcut(self, payload):
        assert ClaudeHooks().parse(payload, {})
        return can_skip_tool("claude-code", payload, str(self.shop.root))


@pytest.fixture
def new_agent(shop, home):
    return lambda session: Agent(shop, home, session)


@pytest.fixture
def agent(new_agent):
    return new_agent("first-session")


@pytest.fixture
def cockpit(shop, capsys):
    """Runs a command with --json, and returns what it printed."""

    def run(*arguments, status=0):
        capsys.readouterr()
        assert main([*arguments, "-C", str(shop.root), "--json"]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out)

    return run


@pytest.fixture
def configure(shop):
    def write(mode, more=""):
        shop.write(".cockpit/config.toml", f'[guards]\nmode = "{mode}"\n{more}\n')

    return write
