import pytest

from cockpit.agents.registry import logs_at
from cockpit.model.events import CommandRan
from tests.agents.reading import read_in_chunks

RED = "FAILED tests/test_cart.py::test_total - assert 1 == 2\n1 failed, 1 passed in 0.04s"
GREEN = "2 passed in 0.04s"
FILE = "/gone/tasks/b1.output"


def runs(log, command):
    """Read a line at a time, so that all that is remembered passes through the cursor."""
    events = read_in_chunks(logs_at(str(log.path))[0], 1)
    found = [each.what for each in events if isinstance(each.what, CommandRan)]
    return [(each.state, each.output) for each in found if each.command == command]


def start(log, command):
    said = f"Command running in background with ID: b1. Output is being written to: {FILE}"
    return log.result(log.call("Bash", command=command), said, {"backgroundTaskId": "b1"})


def notify(log, fields="<status>completed</status><summary>Done (exit code 0)</summary>"):
    log.user(f"<task-notification><task-id>b1</task-id>{fields}</task-notification>")


def read(log, output, **arguments):
    numbered = "\n".join(f"{n:6}\t{line}" for n, line in enumerate(output.split("\n"), 1))
    log.result(log.call("Read", file_path=FILE, **arguments), numbered)


@pytest.mark.parametrize("output", [RED, GREEN])
@pytest.mark.parametrize("look", [read, lambda log, text: log.bash(f"sleep 9; tail {FILE}", text)])
@pytest.mark.parametrize("early", [False, True])
def test_a_background_run_gets_the_output_that_the_agent_read(log, look, output, early):
    start(log, "pytest | tail")
    steps = [lambda: notify(log), lambda: look(log, output)]
    for step in steps[::-1] if early else steps:
        step()
    assert runs(log, "pytest | tail")[-1] == ("finished", output)


def test_a_part_of_the_output_proves_no_pass(log):
    start(log, "go test ./... | cat")
    notify(log)
    log.bash(f"grep ok {FILE}", "ok  \tshop/cart\t0.1s")
    read(log, "ok  \tshop/cart\t0.1s", limit=1)
    assert runs(log, "go test ./... | cat") == [("running", ""), ("finished", "")]


def test_a_redirected_run_is_read_once(log):
    log.bash("pytest > /tmp/t.log 2>&1 &").bash("cd /tmp && cat t.log", RED)
    log.bash("cat /tmp/t.log", RED)
    assert runs(log, "pytest > /tmp/t.log 2>&1 &") == [("finished", ""), ("finished", RED)]


@pytest.mark.parametrize(
    "between", [lambda log: log.edit("a.py"), lambda log: log.bash("pytest", GREEN)]
)
def test_an_old_log_is_no_run(log, between):
    between(log.bash("pytest > t.log", exit_code=1))
    log.bash("cat t.log", RED)
    assert len(runs(log, "pytest > t.log")) == 1


def test_a_monitors_events_are_its_output(log):
    log.result(log.call("Monitor", command="pytest"), "Monitor started (task b1).")
    for line in RED.split("\n"):
        notify(log, f"<event>{line}</event>")
    notify(log, "<status>failed</status><summary>Monitor script failed (exit 1)</summary>")
    assert runs(log, "pytest")[-1] == ("finished", RED)
