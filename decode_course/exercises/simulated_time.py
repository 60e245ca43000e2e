"""An event loop whose clock jumps instead of waiting, so a busy machine changes no verdict."""

import asyncio
import selectors
from collections.abc import Coroutine
from typing import Any

#: Each turn of the loop takes this long, so time passes even for an answer that polls.
_TURN_S = 0.0005


class _Clock(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> Any:
        self.now += max(timeout or 0, _TURN_S)
        return super().select(None if timeout is None else 0)


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self.clock = _Clock()
        super().__init__(self.clock)

    def time(self) -> float:
        return self.clock.now


def simulate(scene: Coroutine[Any, Any, Any]) -> Any:
    """What `scene` returns. Its sleeps end in the right order, and take no real time."""
    with asyncio.Runner(loop_factory=_Loop) as runner:
        return runner.run(scene)
