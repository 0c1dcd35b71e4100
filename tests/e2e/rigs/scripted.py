"""A scripted model on loopback, and the part of a rig that does not depend on the client."""

import json
import os
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

PATIENCE = 300
"""Seconds. It only ever ends a test that has failed."""


class Reply(NamedTuple):
    text: str = ""
    tool: str | None = None
    arguments: dict | None = None
    tokens: int = 15_000
    """The size of the context, as the model reports it."""
    status: int = 200
    """Any other makes the request fail."""


SUMMARY = Reply("Work on the shop is under way.", tokens=300)
DONE = Reply("Done.")


def use(tool, **arguments):
    return Reply(tool=tool, arguments=arguments)


class Rig:
    """A subclass speaks one client's API, and knows its settings and flags.

    COCKPIT_E2E_PATH names folders that the client needs first on its path, such as Node's.
    """

    agent = shell_tool = folder_argument = ""
    mcp_prefix = ""
    """What the client puts before the names of cockpit's tools."""
    full = 0
    """A reported context size that makes the client compact."""

    def __init__(self, program, sandbox, home):
        self.program, self.sandbox, self.home = program, sandbox, home
        self.replies, self.requests, self.output = [], [], ""
        self.side_requests = []
        """Those for a summary or a title, which take no step of the script."""
        self._lock = threading.Lock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.rig = self
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        (home / "tmp").mkdir(exist_ok=True)
        self.env = {"HOME": str(home), "TMPDIR": str(home / "tmp"), "SHELL": "/bin/bash"}
        self.env.update(LANG="C.UTF-8", TERM="xterm-256color")
        self.set_path([*os.getenv("COCKPIT_E2E_PATH", "").split(os.pathsep), *os.get_exec_path()])

    def set_path(self, folders):
        self.env["PATH"] = os.pathsep.join(filter(None, folders))
        self.write(".bash_profile", f"export PATH={self.env['PATH']}\n")

    def write(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def run(self, command, **fields):
        return use(self.shell_tool, command=command, description="Run it")._replace(**fields)

    def run_in(self, folder, command):
        reply = self.run(command)
        return reply._replace(arguments={**reply.arguments, self.folder_argument: folder})

    def ask(self, prompt, *replies, resume=False, cwd="."):
        """One turn, in which the model plays `replies`. Returns the text of its requests."""
        self.replies[:], first, folder = replies, len(self.requests), self.sandbox.root / cwd
        done = subprocess.run(
            [self.program, *self.arguments(prompt, resume)],
            cwd=folder,
            env={**self.env, "PWD": str(folder)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        self.output = done.stdout
        assert (done.returncode, self.replies) == (0, []), done.stdout + done.stderr
        return self.requests[first:]

    def answer(self, path, body):
        with self._lock:
            if self.is_side_request(path, body):
                self.side_requests.append(text_in(body))
                return self.encode(SUMMARY, path, body)
            self.requests.append(text_in(body))
            reply = self.replies.pop(0) if self.replies else DONE
            return self.encode(reply, path, body) if reply.status == 200 else reply.status


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.rig.answer(self.path, body)
        status = reply if isinstance(reply, int) else 200
        refusal = {"type": "error", "error": {"type": "api_error", "message": "Refused"}}
        kind, content = "application/json", json.dumps(reply if status == 200 else refusal)
        if isinstance(reply, list):
            kind, content = "text/event-stream", "".join(map(_streamed, reply))
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content.encode())


def _streamed(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def text_in(value):
    if isinstance(value, dict):
        return text_in(list(value.values()))
    if isinstance(value, list):
        return "\n".join(map(text_in, value))
    return value if isinstance(value, str) else ""


def wait_until(condition, describe=str):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, describe()
        time.sleep(0.2)
