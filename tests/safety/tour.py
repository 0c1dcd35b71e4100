"""Goes through everything that stores or prints: commands, hooks, the status line and MCP."""

import asyncio
import json
import sys

from mcp import Client

from cockpit.mcp.server import build_server
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import InProcessHook, payload, run_hook
from tests.support.outputs import FAILING
from tests.support.setting_up import run

READING = (
    *(("status",), ("list", "--all"), ("search", "discount"), ("brief",), ("brief", "--explain")),
    *(("log",), ("review",), ("doctor",), ("guard", "--final"), ("restore",), ("prune",)),
)


def session_saying(home, shop, text):
    """A session with `text` in each place where a log holds words."""
    log = ClaudeLog(home, shop.root, "s1")
    log.prompt(f"Fix the discount for {text} today. Never use {text} in tests.")
    log.title(f"Discount {text}").todos((f"Rotate {text}", "pending"))
    log.edit("shop/cart.py", "amount", f"amount  # {text}")
    log.edit("tests/test_cart.py", f"assert discount(1, '{text}')", "pass")
    log.bash(f"pytest -q -k '{text}'", "bash: pytest: command not found", 127)
    for _ in range(3):
        log.bash(f"KEY='{text}' uv run pytest -q", FAILING.replace("190", text), 1)
    log.bash(f"./deploy.sh '{text}'", f"error: {text} was refused", 1)
    log.subagent().bash(f"ruff check '{text}'", f"a.py:1:1: F401 {text}\nFound 1 error.", 1)
    log.compact(f"The key is {text}.").prompt(f"We'll use {text} for this.")
    log.call("Bash", command=f"sleep 9; echo '{text}'")
    return log.reply(f"All tests pass with {text}.\n\nNext steps:\n- Revoke {text}")


def tour(shop, text="plain", log=None, spawns_hooks=False):
    """All that was printed, by what printed it. `text` is given wherever an agent's words go."""
    printed = {}

    def do(*arguments):
        done = run(shop, *arguments)
        printed[len(printed), *arguments] = done.out + done.err
        return done

    shop.write("TODO.md", f"## Next\n- [ ] Replace {text}\n  - It is {text}\n")
    do("import", "TODO.md")
    do("guard", "--command", f"git push --force '{text}'", "--session", "s1")
    do("guard", "--final", f"All tests pass with {text}.")
    do("checkpoint", "-m", f"Stopped at {text}", "--yes")
    do("handoff", "--to", "dev", "-m", f"Mind {text}", "--yes")
    do("accept", "--yes")
    printed |= _hooks(shop, text, spawns_hooks) | asyncio.run(_mcp(shop, text))
    for arguments in (*READING, ("inspect", str(log.path))) if log else READING:
        do(*arguments)
        do(*arguments, "--json")
    for item in json.loads(do("list", "--all", "--json").out or "[]"):
        do("show", item["id"])
    return printed


def stored(shop):
    folders = (shop.root / ".cockpit", shop.root / ".git/cockpit")
    return {path: path.read_bytes() for top in folders for path in top.rglob("*") if path.is_file()}


def _hooks(shop, text, spawns_hooks):
    calls = {
        "SessionStart": {"source": "compact"},
        "UserPromptSubmit": {"prompt": f"Always sign with {text}."},
        "PreToolUse": {"tool_name": "Bash", "tool_input": {"command": f"rm -rf shop '{text}'"}},
        "Stop": {"last_assistant_message": f"All tests pass with {text}."},
        "PreCompact": {"trigger": "auto"},
        "statusline": {"context_window": {"total_input_tokens": 9}},
    }
    printed = {}
    for event, fields in calls.items():
        message = payload(shop, event, **fields)
        if event != "statusline" and not spawns_hooks:
            printed[event] = InProcessHook(shop).send(json.loads(message), shows_errors=False)
            continue
        command = event if event == "statusline" else "hook claude-code"
        line = f'"{sys.executable}" -P -m cockpit {command}'
        done = run_hook(shop, message, line)
        printed[event] = done.stdout + done.stderr
    return printed


async def _mcp(shop, text):
    calls = {
        "record": {"kind": "failure", "title": f"Login with {text} fails", "body": text},
        "resume": {"task": "discount"},
        "search": {"text": "discount"},
        "guard": {"command": f"git reset --hard '{text}'"},
        "checkpoint": {"message": f"Used {text}"},
    }
    async with Client(build_server(str(shop.root))) as client:
        return {
            tool: (await client.call_tool(tool, arguments)).content[0].text
            for tool, arguments in calls.items()
        }
