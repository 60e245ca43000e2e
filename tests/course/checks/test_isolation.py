import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from decode_course.checks.isolation import forked

SIGNALLED_WHILE_FORKING = """
import os, signal, sys, time
from decode_cli.signals import exiting_on_sigterm
from decode_course.checks.isolation import forked

signal.signal(signal.SIGINT, signal.default_int_handler)
os.register_at_fork(after_in_parent=lambda: signal.raise_signal(int(sys.argv[1])))
try:
    with exiting_on_sigterm(), forked(lambda send: time.sleep(9)):
        print("went on")
except BaseException as error:
    print(type(error).__name__)
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    print("no job is left")
"""


@pytest.mark.parametrize(
    ("number", "raised"), [(signal.SIGTERM, "SystemExit"), (signal.SIGINT, "KeyboardInterrupt")]
)
def test_a_signal_during_the_fork_is_not_lost_and_ends_the_job(number, raised):
    argv = [sys.executable, "-c", SIGNALLED_WHILE_FORKING, str(int(number))]
    assert subprocess.check_output(argv, text=True) == f"{raised}\nno job is left\n"


def test_a_job_can_be_started_from_any_thread():
    def parent_of_job():
        with forked(lambda send: send({"parent": os.getppid()})) as child:
            return child.receive(child.clock() + 30)

    with ThreadPoolExecutor() as pool:
        assert pool.submit(parent_of_job).result() == {"parent": os.getpid()}
