import json
import time

from cockpit.agents.kiro.client import KiroHooks
from cockpit.base.clock import iso
from cockpit.hooks.answers import answer
from tests.agents.kiro.test_logs import CURRENT, place
from tests.agents.suite import payload_of

RULE = "EU regions only"


def reply(shop, name):
    call = KiroHooks().parse(
        {**payload_of("kiro", f"hooks/{name}.json"), "cwd": str(shop.root)}, {}
    )
    return KiroHooks().render(call, answer("kiro", call))


def write(path, *payloads, mode="a"):
    with path.open(mode) as log:
        for payload in payloads:
            record = {"timestamp": iso(time.time() + 0.001, precise=True), "payload": payload}
            print(json.dumps(record), file=log)


def test_the_brief_comes_at_the_start_and_with_the_first_prompt_after_a_summary(shop, home):
    shop.write(".cockpit/rules/eu.md", f"# {RULE}\n")
    told = [reply(shop, "SessionStart"), reply(shop, "UserPromptSubmit")]
    log = place(home, CURRENT, "aaaa/sess_cart", shop.root)
    write(log, {"type": "assistant", "operationType": "Summary", "content": "Work."}, mode="w")
    told += [reply(shop, "UserPromptSubmit"), reply(shop, "UserPromptSubmit")]
    assert [text.count(RULE) for text in told] == [1, 0, 1, 0]


def test_a_false_claim_is_sent_back_once_though_kiro_never_says_that_it_was(shop, home):
    shop.write(".cockpit/config.toml", 'version = 1\n[guards]\nmode = "enforce"\n')
    reply(shop, "SessionStart")
    log = place(home, CURRENT, "aaaa/sess_cart", shop.root)
    (log.parent / "sub-executions/tester.jsonl").unlink()
    claim = {"type": "assistant", "content": "All tests pass."}
    run = {"type": "tool_call", "toolName": "execute_bash", "args": {"command": "pytest"}}
    write(log, run, {"type": "tool_result", "content": "1 failed\nExit Code: 1"}, claim, mode="w")
    first = reply(shop, "Stop")
    write(log, claim)
    assert (json.loads(first)["decision"], reply(shop, "Stop")) == ("block", "")
