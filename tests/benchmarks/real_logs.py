"""Copies real Claude Code logs into a throw-away home, as if all had been written in one repo."""

import json
import os
from pathlib import Path

from cockpit.agents.claude_code.client import project_name
from cockpit.base.clock import epoch


def copy_logs(folder, home, root, megabytes):
    """Takes them in the order of their names, which are random. Returns the copies."""
    project = home / ".claude/projects" / project_name(str(root))
    project.mkdir(parents=True, exist_ok=True)
    copies, room = [], megabytes * 1e6
    for path in sorted(Path(folder).rglob("*.jsonl"), key=lambda path: path.name):
        if path.stat().st_size > room:
            continue
        lines = path.read_bytes().splitlines(keepends=True)
        lines = [line for line in lines if line[:1] + line[-2:] == b"{}\n"]
        if not (first := _first_message(lines)) or not first["cwd"].startswith("/"):
            continue
        content = b"".join(lines).replace(first["cwd"].encode(), os.fsencode(root))
        copies.append(project / path.name)
        copies[-1].write_bytes(content)
        os.utime(copies[-1], (epoch(_first_message(reversed(lines))["timestamp"]),) * 2)
        room -= len(content)
    return copies


def _first_message(lines):
    records = map(json.loads, lines)
    return next((one for one in records if one.keys() >= {"cwd", "sessionId", "timestamp"}), None)
