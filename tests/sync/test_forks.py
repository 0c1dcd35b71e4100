import time

from tests.agents.codex.rollouts import Rollout
from tests.support.outputs import FAILING, PASSING

PARENT = "01a2aca1-0000-7000-8000-000000000001"


class ShopRollout(Rollout):
    def __init__(self, home, shop, name, age, **meta):
        self.path = home / f".codex/sessions/2026/03/02/rollout-2026-03-02T09-00-00-{name}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.now, self._calls = time.time() - age, 0
        self.record("session_meta", id=name, cwd=str(shop.root), **meta)

    def pytest(self, turn, output, code):
        self.now += 1
        self.event("task_started", turn_id=turn).event("user_message", message="Run the tests")
        return self.tool(
            "exec_command", f"Process exited with code {code}\nOutput:\n{output}", cmd="pytest"
        )


def test_a_forks_copy_of_an_old_failure_does_not_bring_it_back(home, shop, workspace):
    def failures():
        workspace.catch_up()
        return [item.live for item in workspace.items if item.kind == "failure"]

    parent = ShopRollout(home, shop, PARENT, 60).pytest("01a2aca1-0001", FAILING, 1)
    assert failures() == [True]
    parent.pytest("01a2aca1-0002", PASSING, 0)
    assert failures() == [False]

    fork = ShopRollout(home, shop, PARENT.replace("aca1", "aca2"), 20, forked_from_id=PARENT)
    fork.record("session_meta", id=PARENT, cwd=str(shop.root)).pytest("01a2aca1-0001", FAILING, 1)
    assert failures() == [False]
    fork.pytest("01a2aca2-0001", FAILING, 1)
    assert True in failures()


def test_a_rewritten_log_whose_ids_are_line_numbers_repeats_nothing(home, shop, workspace):
    log = ShopRollout(home, shop, PARENT, 60).pytest("01a2aca1-0001", FAILING, 1)
    log.now += 5
    log.event("user_message", message="Thanks")
    workspace.catch_up()
    before = [(item.title, item.attempts) for item in workspace.items]
    first, rest = log.path.read_bytes().split(b"\n", 1)
    log.path.write_bytes(first + b'\n{"type":"unheard-of"}\n' + rest)
    workspace.catch_up()
    assert [(item.title, item.attempts) for item in workspace.items] == before != []
