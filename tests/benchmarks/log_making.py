"""Writes Claude Code logs of any size for the benchmarks. A seed fixes all but the times."""

import json
import math
import random
import re
import time
import uuid
from pathlib import Path

from cockpit.base.clock import iso
from tests.benchmarks import log_making_texts as texts

# Calls per thousand, and the median and mean size of the text that each brings, as counted in six
# public logs (7 MB). There, results of edits are 30% of the bytes, of reads 23% and of commands 8%.
_TOOLS = {"Bash": 360, "Edit": 245, "Read": 200, "Grep": 75, "TodoWrite": 120}
_SIZES = {
    "edited file": (10_500, 14_500),
    "edit": (300, 750),
    "read file": (2_500, 7_000),
    "output": (250, 1_150),
    "matches": (350, 5_500),
    "thought": (450, 1_300),
    "reply": (110, 330),
    "prompt": (100, 1_300),
}
_CALLS_PER_PROMPT, _COMPACTS_AT = 8, 165_000


class LogMaker:
    def __init__(self, file, cwd, session, start):
        self.file, self.cwd, self.now = file, str(cwd), start
        self.random = random.Random(session)
        self.tokens, self.last = 20_000, None
        self.common = {"isSidechain": False, "userType": "external", "cwd": self.cwd}
        self.common |= {"sessionId": session, "version": "2.1.45", "gitBranch": "main"}

    def real_turn(self):
        chance, choose = self.random.random, self.random.choices
        self.write({"type": "file-history-snapshot", "messageId": self.id(), "snapshot": {}})
        self.user(self.sized("prompt", texts.prompt))
        for tool in choose(list(_TOOLS), _TOOLS.values(), k=_CALLS_PER_PROMPT):
            message = f"msg_{self.id()}"
            if chance() < 0.3:
                thought = self.sized("thought", texts.prose)
                signature = self.random.randbytes(180).hex()
                block = {"type": "thinking", "thinking": thought, "signature": signature}
                self.assistant(message, block)
            if chance() < 0.4:
                self.assistant(message, {"type": "text", "text": self.sized("reply", texts.prose)})
            self.tool(message, tool, *getattr(self, tool.lower())())
            if chance() < 0.2:
                hook = {"type": "hook_progress", "hookEvent": "PostToolUse", "command": "fmt"}
                self.record(type="progress", data=hook, toolUseID=self.id())
        reply = {"type": "text", "text": self.sized("reply", texts.prose)}
        self.assistant(f"msg_{self.id()}", reply, "end_turn")
        self.record(type="system", subtype="turn_duration", durationMs=9000)
        if self.tokens > _COMPACTS_AT:
            details = {"trigger": "auto", "preTokens": self.tokens}
            self.record(type="system", subtype="compact_boundary", compactMetadata=details)
            self.user(texts.prose(self.random, 10_000), isCompactSummary=True)
            self.tokens = 20_000

    def synthetic_turn(self):
        """Nothing but test runs, so that every byte of output has to be judged."""
        for lines in (5, 20, 40, 135):
            output = "tests/test_ledger.py::test_case PASSED [ 50%]\n" * lines
            self.tokens = 40_000
            self.tool(f"msg_{self.id()}", "Bash", *self.bash(("pytest -q", output, False)))

    def bash(self, run=None):
        command, output, failed = run or texts.command(self.random, self.size("output"))
        if failed:
            return {"command": command}, f"Exit code 1\n{output}", f"Error: Exit code 1\n{output}"
        return {"command": command}, output, {"stdout": output, "stderr": "", "interrupted": False}

    def edit(self):
        path, old, new = self.path(), self.sized("edit", texts.code), self.sized("edit", texts.code)
        lines = [f"-{line}" for line in old.split("\n")] + [f"+{line}" for line in new.split("\n")]
        details = {"filePath": path, "oldString": old, "newString": new}
        details["originalFile"] = self.sized("edited file", texts.code)
        details |= {"structuredPatch": [{"oldStart": 1, "lines": lines}], "userModified": False}
        arguments = {"file_path": path, "old_string": old, "new_string": new}
        return arguments, f"The file {path} has been updated successfully.", details

    def read(self):
        path, content = self.path(), self.sized("read file", texts.code)
        numbered = "\n".join(f"{n:6}→{line}" for n, line in enumerate(content.split("\n"), 1))
        file = {"filePath": path, "content": content, "startLine": 1}
        return {"file_path": path}, numbered, {"type": "text", "file": file}

    def grep(self):
        content = self.sized("matches", texts.code)
        return (
            {"pattern": texts.name(self.random)},
            content,
            {"mode": "content", "content": content},
        )

    def todowrite(self):
        states = self.random.choices(("pending", "in_progress", "completed"), k=4)
        todos = [{"content": texts.prose(self.random, 50), "status": state} for state in states]
        return {"todos": todos}, "Todos have been modified.", {"oldTodos": todos, "newTodos": todos}

    def tool(self, message, name, arguments, content, details):
        call = f"toolu_{self.id()}"
        self.assistant(message, {"type": "tool_use", "id": call, "name": name, "input": arguments})
        block = {"tool_use_id": call, "type": "tool_result", "content": content}
        self.user([{**block, "is_error": isinstance(details, str)}], toolUseResult=details)
        self.tokens += 150 + len(content) // 4

    def user(self, content, **after):
        self.record(type="user", message={"role": "user", "content": content}, after=after)

    def assistant(self, name, block, stop=None):
        usage = {"input_tokens": 3, "cache_creation_input_tokens": 500}
        usage |= {"cache_read_input_tokens": self.tokens, "output_tokens": 100}
        usage["cache_creation"] = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 500}
        message = {"model": "claude-sonnet-4-5-20250929", "id": name, "type": "message"}
        message |= {"role": "assistant", "content": [block], "stop_reason": stop, "usage": usage}
        self.record(message=message, requestId=f"req_{name[4:]}", type="assistant")

    def record(self, after=None, **fields):
        parent, self.last = self.last, self.id()
        self.now += 1
        stamp = {"uuid": self.last, "timestamp": iso(self.now, precise=True)}
        self.write({"parentUuid": parent, **self.common, **fields, **stamp, **(after or {})})

    def write(self, record):
        line = json.dumps(record, separators=(",", ":"), ensure_ascii=False)
        self.file.write(line.encode() + b"\n")

    def id(self):
        return str(uuid.UUID(int=self.random.getrandbits(128)))

    def path(self):
        return f"{self.cwd}/{texts.path(self.random)}"

    def size(self, kind):
        median, mean = _SIZES[kind]
        spread = math.sqrt(2 * math.log(mean / median))
        return min(100_000, int(self.random.lognormvariate(math.log(median), spread)))

    def sized(self, kind, make):
        return make(self.random, self.size(kind))


def make_log(home, cwd, megabytes, *, synthetic=False, seed=1, age=0):
    """A session in `cwd` that ends about `age` seconds ago, where the client would keep it."""
    session = str(uuid.UUID(int=seed))
    folder = Path(home, ".claude", "projects", re.sub(r"[^A-Za-z0-9]", "-", str(cwd)))
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{session}.jsonl"
    with path.open("wb") as file:
        maker = LogMaker(file, cwd, session, time.time() - age - 100 - megabytes * 400)
        while file.tell() < megabytes * 1e6:
            maker.synthetic_turn() if synthetic else maker.real_turn()
    return path
