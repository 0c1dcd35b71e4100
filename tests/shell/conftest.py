import pytest

from cockpit.base.settings import CheckSettings
from cockpit.model.events import CommandRan
from cockpit.shell.checks import checks_in
from cockpit.shell.verdict import judge

ROOT = "/home/dev/shop"


@pytest.fixture(scope="session")
def judged():
    def verdict(line, output="", exit_code=0, cwd=ROOT, settings=None, **state):
        run = CommandRan("call", line, output, exit_code, **state)
        return judge(run, cwd, ROOT, settings or CheckSettings())

    return verdict


@pytest.fixture(scope="session")
def checks():
    return lambda line, cwd=ROOT, root=ROOT, **own: checks_in(line, cwd, root, CheckSettings(**own))


@pytest.fixture(scope="session")
def check(checks):
    def only(line, **where):
        (found,) = checks(line, **where)
        return found

    return only
