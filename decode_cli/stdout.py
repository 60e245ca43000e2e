"""Keeps stdout for a command's result, whatever the user's own tools write there."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

_STDOUT, _STDERR = 1, 2


@contextmanager
def reserved_stdout() -> Iterator[None]:
    """Only `sys.stdout` reaches the real one. Child processes and C code write to stderr."""
    if not _is_real():
        yield
        return
    sys.stdout.flush()
    encoding, errors = sys.stdout.encoding, sys.stdout.errors
    with os.fdopen(os.dup(_STDOUT), "w", 1, encoding=encoding, errors=errors) as real:
        os.dup2(_STDERR, _STDOUT)
        try:
            with redirect_stdout(real):
                yield
        finally:
            sys.stdout.flush()
            os.dup2(real.fileno(), _STDOUT)


def _is_real() -> bool:
    try:
        return sys.stdout.fileno() == _STDOUT
    except (AttributeError, OSError):  # It is closed, or a caller in Python has replaced it.
        return False
