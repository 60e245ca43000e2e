"""Backpressure: backoff after failures, and detection of a stalled loop."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

MAX_SLEEP_S = 300
STALL_AFTER = 3


@dataclass(frozen=True)
class Iteration:
    """One agent run, and its result."""

    number: int
    #: verified, kept, rolled_back or unchanged.
    outcome: str
    tests: str
    #: A digest of what was tried, and whether an earlier iteration had tried the same.
    attempt: str
    is_new: bool
    #: The changes in words, one a line.
    changes: Sequence[str] = ()
    remark: str = ""

    @property
    def helped(self) -> bool:
        return self.outcome in ("kept", "verified")


def digest_of(attempt: Sequence[str]) -> str:
    text = "\n".join(attempt).encode(errors="surrogateescape")
    return hashlib.sha256(text).hexdigest()[:16] if attempt else ""


def wait_s(first_s: float, iterations: Sequence[Iteration]) -> float:
    """How long to wait now. It doubles with each failure in a row, and progress resets it."""
    failures = len(list(takewhile(lambda each: not each.helped, reversed(iterations))))
    return min(first_s * 2.0 ** min(failures - 1, 30), max(first_s, MAX_SLEEP_S)) if failures else 0


def is_stalled(iterations: Sequence[Iteration]) -> bool:
    """Whether the latest iterations all ended with the same failure, and tried nothing new."""
    latest = iterations[-STALL_AFTER:]
    return len(latest) == STALL_AFTER and not any(each.helped or each.is_new for each in latest)
