import subprocess
import sys

import pytest

from cockpit.base.errors import BusyError
from cockpit.base.files import Lock

HOLDER = """
import sys
from cockpit.base.files import Lock
with Lock(sys.argv[1], 5):
    print("held", flush=True)
    sys.stdin.read()
"""


def test_a_lock_keeps_others_out_and_dies_with_its_process(tmp_path):
    path = str(tmp_path / "lock")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, path], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(BusyError, match="lock"), Lock(path, 0.02):
            pass
        holder.kill()
    with Lock(path, 0):
        pass
