"""Real processes that skip the two seconds of imports: each is a fork of one that has made them."""

import fcntl
import multiprocessing
import os
import signal
import sys
import termios
import time
from multiprocessing.reduction import DupFd

from pexpect.fdpexpect import fdspawn

COMMAND = "from decode_cli.main import main; raise SystemExit(main())"
IMPORTED = [
    *("decode_cli.chat", "decode_cli.main", "decode_cli.run"),
    *("pydantic_ai.models.openai", "pydantic_ai.providers.openai", "openai.resources.chat"),
    *("pytest", "jupyter_client", "nbformat", "decode_course.execute", __name__),
]


class Process:
    """Runs `python -c code *args` on these three descriptors."""

    def __init__(self, code, args, descriptors, cwd=".", env=None):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(IMPORTED)
        state = os.path.realpath(cwd), dict(env or os.environ), list(map(_Passed, descriptors))
        self.child = context.Process(target=_run, args=(code, list(map(str, args)), *state))
        self.child.start()

    def send_signal(self, number):
        if self.child.is_alive():
            os.kill(self.child.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def wait(self, timeout=120):
        self.child.join(timeout)
        assert self.returncode is not None, f"still running after {timeout} s"
        return self.returncode

    @property
    def returncode(self):
        return self.child.exitcode


class Captured(Process):
    """A process that reads `input` from a pipe, and whose output goes to files in `folder`."""

    def __init__(self, code, args, folder, input=b"", **options):
        self.files = folder / "stdout", folder / "stderr"
        pipe, feed = os.pipe()
        os.write(feed, input)
        os.close(feed)
        with self.files[0].open("wb") as out, self.files[1].open("wb") as err:
            super().__init__(code, args, [pipe, out.fileno(), err.fileno()], **options)
        os.close(pipe)

    def communicate(self, timeout=120):
        self.wait(timeout)
        return [file.read_bytes() for file in self.files]


class Terminal(fdspawn):
    """`decode-lite *args` on a terminal of its own."""

    def __init__(self, args, env, timeout):
        ours, theirs = os.openpty()
        termios.tcsetwinsize(ours, (24, 80))
        self.process = Process(COMMAND, args, [theirs] * 3, env=env)
        os.close(theirs)
        super().__init__(ours, encoding="utf-8", timeout=timeout)
        self.kill, self.wait = self.process.send_signal, self.process.wait

    def send(self, text):
        time.sleep(0.05)  # As `pexpect.spawn` does, so that two sends are two reads.
        return super().send(text)


class _Passed:
    """A descriptor that arrives in the child as a number."""

    def __init__(self, descriptor):
        self.descriptor = descriptor

    def __reduce__(self):
        return _received, (DupFd(self.descriptor),)


def _received(duplicate):
    return duplicate.detach()


def _run(code, args, cwd, env, descriptors):
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, descriptor in enumerate(descriptors):
        os.dup2(descriptor, number)
        os.close(descriptor)
    if os.isatty(0):
        fcntl.ioctl(0, termios.TIOCSCTTY)
    sys.stdin, sys.stdout, sys.stderr = (
        open(number, mode, encoding="utf-8", buffering=1, closefd=False)  # noqa: SIM115
        for number, mode in enumerate("rww")
    )
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv = ["-c", *args]
    exec(code, {"__name__": "__main__"})
