"""Turning a signal into an orderly stop."""

import asyncio
import signal
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, TypeVar

T = TypeVar("T")
_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PRESSES_TO_BREAK_IN = 3


@contextmanager
def stopping_on_signals(stop: Callable[[], object]) -> Iterator[list[int]]:
    """Call `stop` at the first signal. The yielded list then holds the exit code to use."""
    loop, exit_codes, presses = asyncio.get_running_loop(), list[int](), count(1)

    def handle(number: int) -> None:
        if not exit_codes:  # A second signal must not cut the clean-up short.
            exit_codes.append(128 + number)
            stop()

    def break_in(number: int, frame: object) -> None:
        # `handle` needs the event loop, which a learner's `while True` blocks for ever.
        if not exit_codes and next(presses) >= _PRESSES_TO_BREAK_IN:
            raise KeyboardInterrupt

    # Under `nohup` a hang-up is ignored, and should stay so.
    numbers = [n for n in _STOPPING if n != signal.SIGHUP or signal.getsignal(n) != signal.SIG_IGN]
    for number in numbers:
        loop.add_signal_handler(number, handle, number)
    signal.signal(signal.SIGINT, break_in)  # The event loop is still notified, by its pipe.
    try:
        yield exit_codes
    finally:
        for number in numbers:
            loop.remove_signal_handler(number)


@contextmanager
def cancelled_by_signals() -> Iterator[list[int]]:
    """A block that a signal cancels. The code after it still runs, and finds the exit code."""
    task = asyncio.current_task()
    assert task is not None
    with stopping_on_signals(task.cancel) as exit_codes, suppress(asyncio.CancelledError):
        yield exit_codes


async def until_signalled(job: Coroutine[Any, Any, T]) -> T:
    """The job's result. After a signal the job cleans up, and then the process exits."""
    with cancelled_by_signals() as exit_codes:
        result = await job
    if exit_codes:
        raise SystemExit(exit_codes[0])
    return result


@contextmanager
def exiting_on_sigterm() -> Iterator[None]:
    """For code with no event loop: SIGTERM raises `SystemExit`, so that clean-up runs."""
    before = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
