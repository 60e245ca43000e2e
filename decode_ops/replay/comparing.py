"""Compares texts while ignoring noise, and aligns the requests of two runs."""

import json
import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import zip_longest

from decode_lite.base.messages import Message, Prompt, Reply
from decode_ops.replay.recording import Recording, Step
from decode_ops.replay.staging import path_rewriter

_NOISE = {
    r"(?:/private)?(?:/tmp|/var/folders/\S+?/T)/(?:pytest-of-[^/\s]+/)?[\w.-]+": "<temp>",
    r"\b(?:\d{4}-\d\d-\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?": "<time>",
    r"\b\d+:\d\d:\d\d(?:\.\d+)?|\b(?:\d+m)?\d+\.\d+ ?(?:s|secs?|seconds)\b": "<time>",
    r"\b\d+(?:\.\d+)? ?(?:ms|µs|ns)\b": "<time>",
    r"(?<= at )0x[0-9a-f]{6,}": "<address>",
    r"={4,}": "====",  # pytest pads its last line to fit the timing.
}


def steady(text: str, roots: list[str]) -> str:
    """Normalise `text`: remove timings, scratch paths and addresses, which differ between runs."""
    text = path_rewriter(roots, "<workspace>")(text)
    for pattern, stand_in in _NOISE.items():
        text = re.sub(pattern, stand_in, text)
    return text


def in_words(message: Message) -> str:
    """A message as the text that a model gets, without the ids of tool calls."""
    if isinstance(message, Reply):
        calls = [f"{c.name} {json.dumps(c.args, ensure_ascii=False)}" for c in message.calls]
        return "\n".join([*calls, message.text]).strip()
    if isinstance(message, Prompt):
        return f"prompt: {message.text}"
    return message.text if message.ok else f"error: {message.text}"


@dataclass(frozen=True)
class Side:
    """One request as text: its new prompts, the reply, and the tool results."""

    number: int = field(compare=False)
    child: int
    prompts: str
    reply: str
    results: str


def compare(one: Recording, other: Recording) -> list[tuple[Side | None, Side | None]]:
    """Align the requests of two runs in pairs. A pair is equal if both runs did the same."""
    left, right = ([_side(step, run) for step in run.steps] for run in (one, other))
    blocks = SequenceMatcher(None, left, right, autojunk=False).get_opcodes()
    return [pair for _, a, b, c, d in blocks for pair in zip_longest(left[a:b], right[c:d])]


def _side(step: Step, run: Recording) -> Side:
    history, roots = step.request.history, [root for turn in run.turns for root in turn.roots]
    new = history[max((i for i, m in enumerate(history) if isinstance(m, Reply)), default=0) :]
    typed = "\n".join(message.text for message in new if isinstance(message, Prompt))
    prompts = "[summarise]" if step.is_summary else typed
    reply = in_words(step.reply) if step.reply else f"[no reply] {': '.join(step.error or ())}"
    if step.dropped:
        reply = f"[dropped] {in_words(step.dropped)}".strip()
    texts = (prompts, reply, "\n".join(map(in_words, step.results)))
    return Side(step.number, step.child, *(steady(text, roots) for text in texts))
