"""The command in the wheel, and what a run does to the process that it is in."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import COMMAND, SHELF_FLAGS, run

import protoprofile

on_unix = pytest.mark.skipif(os.name != "posix", reason="it needs signals and named pipes")


@contextmanager
def started(words):
    """A process that heeds every signal, also if the tests run in the background or under nohup."""

    def heed_signals():
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(number, signal.SIG_DFL)

    child = subprocess.Popen(words, stderr=subprocess.PIPE, preexec_fn=heed_signals)  # noqa: PLW1509
    # A process that ignores its signal must fail the test, and not hang it.
    watchdog = threading.Timer(60, child.kill)
    watchdog.start()
    try:
        yield child
    finally:
        watchdog.cancel()


def test_the_command_has_every_exit_code():
    runs = [
        ["trace.pb", "out.pprof"],
        ["check", "--baseline", "shelf.pb"],
        ["missing.pb"],
        ["shelf_cut.pb", *SHELF_FLAGS],
        ["--no-such-flag"],
    ]
    assert [run(*words).returncode for words in runs] == [0, 1, 2, 3, 2]
    assert Path("out.pprof").read_bytes().startswith(b"\x1f\x8b")
    assert run("--version").stdout.decode() == f"protoprofile {protoprofile.__version__}\n"


@on_unix
def test_the_command_takes_a_name_that_is_not_utf8():
    os.rename("trace.pb", b"\xff.pb")
    assert run(b"\xff.pb").returncode == 0


@on_unix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_the_command_dies_of_a_signal(name):
    os.mkfifo("pipe")
    # Opening the pipe waits until the command has opened it too.
    with started([COMMAND, "pipe", "out.pprof"]) as child, open("pipe", "wb"):
        child.send_signal(getattr(signal, name))
        assert child.wait() == -getattr(signal, name)
    assert b"interrupted" in child.stderr.read()


@on_unix
def test_a_run_releases_the_gil():
    os.mkfifo("pipe")
    data = Path("trace.pb").read_bytes()
    # The run can end only if this thread gets to write while it waits.
    threading.Thread(target=Path("pipe").write_bytes, args=[data]).start()
    assert protoprofile.profile("pipe").input_bytes == len(data)


@on_unix
def test_ctrl_c_stops_a_run_that_would_never_end():
    os.mkfifo("pipe")
    script = "import protoprofile; protoprofile.profile('pipe', type='Trace')"
    data = Path("trace.pb").read_bytes()
    python = started([sys.executable, "-c", script])
    with python as child, pytest.raises(BrokenPipeError), open("pipe", "wb", buffering=0) as pipe:
        pipe.write(data * 1000)
        child.send_signal(signal.SIGINT)
        while True:
            pipe.write(data)
    assert child.stderr.read().rstrip().endswith(b"KeyboardInterrupt")
