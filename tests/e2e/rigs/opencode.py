"""Drives the real OpenCode client."""

import json
import re
import subprocess
import urllib.request
from contextlib import contextmanager

from tests.e2e.rigs.chat import ChatRig
from tests.e2e.rigs.scripted import PATIENCE, SUMMARY, text_in, use

WINDOW, LONGEST_REPLY = 128_000, 8_000
_SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")


class OpenCodeRig(ChatRig):
    agent, mcp_prefix = "opencode", "cockpit_"
    folder_argument = "workdir"
    compacts_at = WINDOW - LONGEST_REPLY

    def delegating(self, prompt):
        return use("task", description="Test", prompt=prompt, subagent_type="general")

    def editing(self, path, old, new):
        """The client edits only a file that it has read."""
        target = str(self.sandbox.root / path)
        edit = use("edit", filePath=target, oldString=old, newString=new)
        return use("read", filePath=target), edit

    def trust(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.url}/v1", "apiKey": "made-up"},
            "models": {"shop": {"limit": {"context": WINDOW, "output": LONGEST_REPLY}}},
        }
        settings = {"share": "disabled", "model": "mock/shop", "provider": {"mock": provider}}
        self.env.update(
            {f"OPENCODE_DISABLE_{name}": "1" for name in _SWITCHED_OFF},
            npm_config_offline="true",
            # Not a file, so that cockpit can learn the window only from the plugin.
            OPENCODE_CONFIG_CONTENT=json.dumps({**settings, "enabled_providers": ["mock"]}),
        )

    def arguments(self, prompt, resume):
        return ["run", *(["--continue"] if resume else []), prompt]

    @contextmanager
    def serving(self):
        """The client as its own interface runs it, alive between turns. Gives a way to post."""
        with subprocess.Popen(
            [self.program, "serve", "--hostname", "127.0.0.1", "--port", "0"],
            cwd=self.sandbox.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        ) as client:
            try:
                url = next(line.split()[-1] for line in client.stdout if "http://127." in line)
                session = f"{url}/session/{_post(f'{url}/session', {})['id']}"
                yield lambda action, **body: _post(f"{session}/{action}", body)
            finally:
                client.kill()


class OpenCode2Rig(OpenCodeRig):
    shell_tool, compacts_at = "shell", WINDOW * 85 // 100

    @property
    def waiting_for_servers(self):
        """The client starts a turn while its MCP servers are still connecting."""
        log = "~/.local/share/opencode/log/opencode.log"
        return [
            self.run(f"until grep -q 'message=.mcp connected' {log}; do sleep 0.2; done; sleep 1")
        ]

    def delegating(self, prompt):
        return use("subagent", description="Test", prompt=prompt, agent="general")

    def editing(self, path, old, new):
        return use("read", path=path), use("edit", path=path, oldString=old, newString=new)

    def arguments(self, prompt, resume):
        """Without the flag, the client leaves a server running."""
        return ["run", "--standalone", *(["--continue"] if resume else []), prompt]

    def is_side_request(self, path, body):
        summarises = "You MUST summarize" in json.dumps(body["messages"][-1])
        return summarises or super().is_side_request(path, body)

    def encode(self, reply, path, body):
        """The client refuses a summary without its headings."""
        if reply is SUMMARY and body.get("tools"):
            headings = re.findall(r"(?m)^##+ .+", text_in(body["messages"][-1]))
            reply = reply._replace(text="".join(f"{one}\n- {reply.text}\n" for one in headings))
        return super().encode(reply, path, body)


def _post(url, body):
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request, timeout=PATIENCE) as response:
        return json.load(response)
