"""What a session knows after /clear, against being handed the end of the chat.

python -m tests.benchmarks.resume [--show] CLAUDE_CODE_LOG...

Each log is cut before a prompt in the middle of its work. What was said before the cut, and what
the agent went on to edit and run in the next two turns, is what the next session should be told.
"""

import json
import re
import statistics
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from cockpit.base.clock import epoch, iso
from tests.benchmarks.measuring import empty_home
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import hook_reply, told_at_prompt, told_at_start
from tests.support.repos import Sandbox

TAIL_BYTES = 5000
EXCERPT = 40
"""Letters and digits of a text that must be found in a row."""
WRITING_TOOLS = {"Edit", "MultiEdit", "Write"}
# Read here with no help from cockpit, so that a fault in its reader cannot hide from the score.
CLIENTS_OWN = re.compile(r"<|\[Request|\[Image|Caveat:|This session is being|Base directory")
RUNNER = re.compile(
    r"\b(?:pytest|tox|jest|vitest|xcodebuild"
    r"|(?:go|cargo|dotnet|swift|make|mix|rake|rails|bun|npm|pnpm|yarn)(?: run)?"
    r" (?:test|build|check|vet|lint))\b"
)


class Turn:
    """A prompt, and the log's records up to the next."""

    def __init__(self, prompt):
        self.prompt, self.records, self.replies = prompt, [], []
        self.edited, self.read, self.checks = set(), set(), set()

    def add(self, record, root):
        self.records.append(record)
        if record.get("type") != "assistant" or record.get("isSidechain"):
            return
        self.replies += filter(None, [text_of(record)])
        for block in record["message"]["content"]:
            given = block.get("input") if isinstance(block.get("input"), dict) else {}
            self.checks.update(RUNNER.findall(str(given.get("command", ""))))
            path = str(given.get("file_path", ""))
            if path.startswith(f"{root}/") and "/." not in path.removeprefix(root):
                paths = self.edited if block["name"] in WRITING_TOOLS else self.read
                paths.add(path.removeprefix(f"{root}/"))


def text_of(record):
    content = (record.get("message") or {}).get("content") or ""
    if not isinstance(content, str):
        content = "\n".join(block.get("text", "") for block in content)
    return content.strip()


def turns_in(path):
    """With the folder that the session was started in."""
    lines = Path(path).read_text(errors="replace").split("\n")
    records = [json.loads(line) for line in lines if line[:1] + line[-1:] == "{}"]
    root = next((record["cwd"] for record in records if "cwd" in record), "")
    turns = [Turn("")]
    for record in records:
        hidden = any(map(record.get, ("isMeta", "isSidechain", "isCompactSummary")))
        text = text_of(record) if record.get("type") == "user" and not hidden else ""
        if text and not CLIENTS_OWN.match(text):
            turns.append(Turn(text))
        turns[-1].add(record, root)
    return turns, root


def union(turns, field):
    return set().union(*(getattr(turn, field) for turn in turns))


def cut(turns):
    """The turns before it and the two after it, if there are edits on both sides of any."""
    splits = [(turns[:at], turns[at : at + 2]) for at in range(3, len(turns))]
    splits = [split for split in splits if all(union(side, "edited") for side in split)]
    return splits[len(splits) // 2] if splits else None


def letters(text):
    return "".join(filter(str.isalnum, text)).lower()


def marks(told, before, after):
    """For each measure, whether each thing that it needs was told."""
    told = letters(told)
    prompts = [turn.prompt for turn in before if len(turn.prompt.encode()) >= 25]
    short = [letters(prompt) for prompt in prompts if len(prompt.encode()) <= 300]
    replies = [letters(reply) for turn in before for reply in turn.replies][-1:]
    known = union(before, "edited") | union(before, "read")
    return {
        "the latest request": [letters(prompt)[:EXCERPT] in told for prompt in prompts[-1:]],
        "the last eight short messages": [
            text[:EXCERPT] in told or text[-EXCERPT:] in told for text in short[-8:]
        ],
        "the agent's last word": [
            any(reply[at : at + EXCERPT] in told for at in range(len(reply) - EXCERPT + 1))
            for reply in replies
            if len(reply) >= EXCERPT
        ],
        "known files that it edits next": [
            letters(Path(path).name) in told for path in known & union(after, "edited")
        ],
        "the check that it runs next": [
            letters(check) in told for check in union(before, "checks") & union(after, "checks")
        ],
    }


def from_the_tail(before, root):
    chat = "\n".join(text for turn in before for text in (turn.prompt, *turn.replies))
    return chat.encode()[-TAIL_BYTES:].decode(errors="ignore")


def from_cockpit(before, root):
    """Replays the log in a new repo as if it had just stopped, through the installed hooks."""
    records = [record for turn in before for record in turn.records]
    latest = {key: value for record in records for key, value in record.items() if value}
    delay = time.time() - 30 - max(epoch(record.get("timestamp")) or 0 for record in records)
    with empty_home() as home:
        repo = Sandbox.shop(home / "repo")
        assert repo.cockpit("init", "--agent", "claude-code").returncode == 0
        for path in union(before, "edited"):
            repo.write(path, "old\n")
        repo.commit()
        if latest.get("gitBranch", "HEAD") != "HEAD":
            repo.git("checkout", "-qB", latest["gitBranch"])
        for path in union(before, "edited"):
            repo.write(path, "new\n")
        log = ClaudeLog(home, repo.root, latest["sessionId"])
        for record in records:
            moved = json.loads(json.dumps(record).replace(json.dumps(root)[1:-1], str(repo.root)))
            if moment := epoch(record.get("timestamp")):
                moved["timestamp"] = iso(moment + delay, precise=True)
            log.append(moved)
        repo.json("status")
        hook_reply(repo, "SessionEnd", log.session, reason="clear")
        return told_at_start(repo, "next", "clear") + told_at_prompt(repo, "continue", "next")


def main(arguments):
    rivals = {"cockpit": from_cockpit, "the chat's last 5 KB": from_the_tail}
    counts, sizes = defaultdict(lambda: defaultdict(Counter)), defaultdict(list)
    for path in (argument for argument in arguments if argument != "--show"):
        turns, root = turns_in(path)
        if not (root.startswith("/") and (sides := cut(turns))):
            continue
        for name, tell in rivals.items():
            told = tell(sides[0], root)
            sizes[name].append(len(told.encode()))
            results = marks(told, *sides)
            for measure, found in results.items():
                counts[measure][name].update(found)
            if "--show" in arguments and tell is from_cockpit:
                missed = [measure for measure, found in results.items() if not all(found)]
                print(f"==== {path}\n{told}\nmissed: {missed}\nnext: {sides[1][0].prompt[:200]!r}")
    if not sizes:
        sys.exit("No log has edits both before and after one of its prompts.")
    print(f"| {len(sizes['cockpit'])} cuts | {' | '.join(rivals)} |\n|---|---|---|")
    for measure, by_rival in counts.items():
        cells = (f"{count[True]} of {count.total()}" for count in by_rival.values())
        print(f"| {measure} | {' | '.join(cells)} |")
    for name, pick in (("median bytes", statistics.median), ("most bytes", max)):
        print(f"| {name} | {' | '.join(f'{pick(each):,.0f}' for each in sizes.values())} |")


if __name__ == "__main__":
    main(sys.argv[1:])
