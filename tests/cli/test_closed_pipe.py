"""A reader that has gone, as `head` does, changes neither what a command does nor its status."""

import os
import subprocess
import sys

import pytest


def into_a_closed_pipe(shop, *words, buffered=True, messages=subprocess.PIPE):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        return subprocess.run(
            [sys.executable, "-m", "cockpit", *words],
            cwd=shop.root,
            env=os.environ | {"PYTHONUNBUFFERED": "" if buffered else "1"},
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=messages,
            timeout=50,
        )


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (("--help",), 0),
        (("list",), 0),
        (("receipt", "--check"), 1),
        (("verify", "--yes"), 1),
        (("run", "--", "echo failing; exit 3"), 3),
    ],
)
def test_the_exit_status_is_kept(cli, shop, words, status):
    cli("add", "gap", "Refunds are untested", "--check", "echo failing; exit 1")
    shop.write("shop/cart.py", "untested = True\n")
    done = into_a_closed_pipe(shop, *words)
    assert done.returncode == status
    assert b"Broken pipe" not in done.stderr


def test_a_checkpoint_is_written_though_nobody_reads_its_preview(cli, shop):
    cli("add", "work", "Round the totals")
    done = into_a_closed_pipe(
        shop, "checkpoint", "--yes", buffered=False, messages=subprocess.STDOUT
    )
    assert done.returncode == 0
    assert len(cli.json("checkpoint", "--list")) == 1
