"""The two decisions of compaction: which results to stub, and where to cut."""

from collections.abc import Sequence
from dataclasses import replace

from decode_lite.base.messages import Message, Result, estimate_tokens

STUB = "[old output removed to save room; call the tool again if you need it]"


def stub_old(history: Sequence[Message], keep: int) -> list[Message]:
    """The history with a stub in place of each long result, apart from the newest `keep`."""
    results = [index for index, message in enumerate(history) if isinstance(message, Result)]
    old = set(results[: max(0, len(results) - keep)])
    return [
        replace(message, text=STUB) if index in old and len(message.text) > len(STUB) else message
        for index, message in enumerate(history)
    ]


def find_cut(history: Sequence[Message], keep_tokens: int) -> int:
    """Where the shortest tail starts that holds `keep_tokens` and parts no call from its result."""
    kept = 0
    for index in reversed(range(len(history))):
        kept += estimate_tokens(history[index])
        if kept >= keep_tokens and not isinstance(history[index], Result):
            return index
    return 0
