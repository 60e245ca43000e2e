"""Admission control: whether a webhook request starts a run."""

from collections.abc import Mapping
from typing import Literal

Admission = Literal["accept", "repeat", "conflict", "full"]


def admit(
    task: str, key: str | None, seen: Mapping[str, str], waiting: int, room: int
) -> Admission:
    """What to do with a request. `seen` maps each earlier idempotency key to its task."""
    # The key comes first: a retry adds no work, so a full queue is no reason to refuse it.
    if key is not None and key in seen:
        return "repeat" if seen[key] == task else "conflict"
    return "accept" if waiting < room else "full"
