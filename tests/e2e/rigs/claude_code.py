"""Drives the real Claude Code client against a stand-in for the Messages API."""

import json
import subprocess
import uuid

from tests.e2e.rigs.scripted import SUMMARY, Rig, text_in, use

KEY = "made-up-key-for-the-loopback-mock"


class ClaudeRig(Rig):
    agent, shell_tool, mcp_prefix, full = "claude-code", "Bash", "mcp__cockpit__", 371_000
    allowed = ("Bash", "Edit", "Write", "Read", "mcp__cockpit")
    """The tools that need no permission."""

    def trust(self):
        self.env.update(
            ANTHROPIC_BASE_URL=self.url,
            ANTHROPIC_API_KEY=KEY,
            CLAUDE_CODE_TMPDIR=self.env["TMPDIR"],
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        )
        onboarded = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(self.sandbox.root): {"hasTrustDialogAccepted": True}},
        }
        self.write(".claude.json", onboarded)

    def permissions(self):
        allowed = ["--allowedTools", *self.allowed] if self.allowed else []
        return ["--permission-mode", "default", *allowed]

    def arguments(self, prompt, resume):
        again = ["--continue"] if resume else []
        return ["-p", prompt, "--output-format", "json", *again, *self.permissions()]

    def converse(self, prompts, *replies):
        """Several prompts to one process that resumes the last session, as /clear needs."""
        self.replies[:], first = replies, len(self.requests)
        streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        with subprocess.Popen(
            [self.program, "-p", "--continue", *streams, *self.permissions()],
            cwd=self.sandbox.root,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as client:
            for prompt in prompts:
                message = {"type": "user", "message": {"role": "user", "content": prompt}}
                print(json.dumps(message), file=client.stdin, flush=True)
                next(line for line in client.stdout if json.loads(line)["type"] == "result")
            client.communicate()
        return self.requests[first:]

    def refused(self):
        """The commands for which the last turn would have asked the user."""
        denials = json.loads(self.output)["permission_denials"]
        return [denial["tool_input"]["command"] for denial in denials]

    def editing(self, path, old, new):
        """The client edits only a file that it has read."""
        target = str(self.sandbox.root / path)
        edit = use("Edit", file_path=target, old_string=old, new_string=new)
        return use("Read", file_path=target), edit

    def filling_up(self):
        """The client compacts after these. It gives up if the context refills at once."""
        calm = [self.run(f"echo {turn}") for turn in range(4)]
        return *calm, self.run("echo full", tokens=self.full)

    def is_side_request(self, path, body):
        return "count_tokens" in path or not body.get("tools") or _asks_for_summary(body)

    def encode(self, reply, path, body):
        name = uuid.uuid4().hex
        usage = {"input_tokens": reply.tokens, "output_tokens": 9}
        if "count_tokens" in path:
            return usage
        if reply.tool:
            block = {"type": "tool_use", "id": f"toolu_{name}", "name": reply.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        else:
            words = f"<summary>{reply.text}</summary>" if reply is SUMMARY else reply.text
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": words}
        message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "content": []}
        stop = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
        return [
            {
                "type": "message_start",
                "message": message | {"model": body["model"], "usage": usage},
            },
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        ]


def _asks_for_summary(body):
    last = text_in([message for message in body["messages"] if message["role"] == "user"][-1])
    return "<summary>" in last and "TEXT ONLY" in last
