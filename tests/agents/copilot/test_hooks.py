import json
import time

from cockpit.agents.copilot.client import CopilotHooks


def test_a_reply_that_is_logged_after_the_stop_hook_starts_is_still_read(tmp_path, monkeypatch):
    log = tmp_path / "events.jsonl"
    asked = json.dumps({"type": "user.message", "data": {"content": "Run the tests."}})
    reply = json.dumps({"type": "assistant.message", "data": {"content": "All tests pass."}})
    log.write_text(f"{asked}\n")
    monkeypatch.setattr(time, "monotonic", lambda: 0.0)
    monkeypatch.setattr(time, "sleep", lambda _: log.write_text(f"{asked}\n{reply}\n"))
    payload = {"sessionId": "s", "cwd": "/shop", "stopReason": "end", "transcriptPath": str(log)}
    assert CopilotHooks().parse(payload, {}).text == "All tests pass."
