"""The stop conditions of a run, and its usage of requests, tokens and money."""

from collections.abc import Sequence
from dataclasses import dataclass

from decode_lite.base.events import ExitReason
from decode_lite.base.messages import Message, Reply
from decode_lite.base.settings import Limits


def stop_reason(
    history: Sequence[Message], requests: int, elapsed_s: float, limits: Limits
) -> ExitReason | None:
    """Why the loop should stop instead of making another request, or None to go on."""
    if history and isinstance(history[-1], Reply) and not history[-1].calls:
        return "completed"
    if limits.timeout_s is not None and elapsed_s >= limits.timeout_s:
        return "timeout"
    if requests >= limits.max_requests:
        return "request_limit"
    return None


@dataclass
class Usage:
    """What one run has used so far. A subagent's usage is also added to its parent's, `pool`."""

    max_requests: int
    pool: "Usage | None" = None
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    #: None until a reply has a known price.
    cost_usd: float | None = None
    cached_tokens: int = 0

    @property
    def left(self) -> int:
        """How many more requests may be made. Subagents leave one, to read their reports with."""
        own = self.max_requests - self.requests
        return max(0, own if self.pool is None else min(own, self.pool.left - 1))

    def count_request(self) -> None:
        """Count a request before it is sent, so that subagents cannot all take the last one."""
        self.requests += 1
        if self.pool:
            self.pool.count_request()

    def add(self, reply: Reply) -> None:
        self.input_tokens += reply.input_tokens
        self.output_tokens += reply.output_tokens
        self.cached_tokens += reply.cached_tokens
        if reply.cost_usd is not None:
            self.cost_usd = (self.cost_usd or 0) + reply.cost_usd
        if self.pool:
            self.pool.add(reply)
