"""A task that overflows a small context window: forty logs, and a program that reads each."""

import re
import tempfile
from pathlib import Path
from random import Random

from decode_course.practice_model.cues import text_to_read
from decode_course.scratch import scratch_root
from decode_lite.base.errors import ContextTooLong
from decode_lite.base.messages import Call, Reply, Request, Result, estimate_tokens
from decode_lite.models.keyless import KeylessModel

DAYS = 40
TASK = f"Read all {DAYS} daily logs, and count the failed payments."
_TALLY = re.compile(r"Up to day (\d+), (\d+) payments failed")


def shop_logs() -> Path:
    """A temporary project with a log for each day. Every copy is the same."""
    project, rng = Path(tempfile.mkdtemp(dir=scratch_root())) / "shop", Random(4)
    project.mkdir()
    for day in range(1, DAYS + 1):
        failed = rng.sample(range(24), rng.randint(1, 3))
        ends = ["FAILED, card expired" if n in failed else "paid and dispatched" for n in range(24)]
        text = "".join(f"order {day * 100 + n}: {end}\n" for n, end in enumerate(ends))
        (project / f"day-{day}.log").write_text(text, encoding="utf-8")
    return project


def log_reader(window: int) -> KeylessModel:
    """A model that knows only what a request shows it, and refuses one over `window` tokens."""

    def reply(request: Request) -> Reply:
        sent = [request.instructions, *map(str, request.tools), *request.history]
        sent += request.reminders.values()
        if (size := sum(map(estimate_tokens, sent))) > window:
            raise ContextTooLong(f"The request has {size:,} tokens; the limit is {window:,}.")
        wanted, _ = text_to_read(request) or ("", "")
        return _summary(request) if wanted == "summary" else _step(request)

    return KeylessModel(reply, "log-reader")


def _tally(request: Request) -> tuple[int, int]:
    """The latest day and count that the history mentions."""
    found = _TALLY.findall("\n".join(message.text for message in request.history))
    return max(((int(day), int(count)) for day, count in found), default=(0, 0))


def _step(request: Request) -> Reply:
    if not any(message.text == TASK for message in request.history):
        return Reply("I cannot see a task that I know how to do.")
    (day, count), last = _tally(request), request.history[-1]
    failed = []
    if isinstance(last, Result):
        failed = re.findall(r"order \d+(?=: FAILED)", last.text)
        day, count = day + 1, count + len(failed)
    if day == DAYS:
        return Reply(f"{count} payments failed in {DAYS} days.")
    said = (
        f"In the log of day {day}, the payment did not go through for {' and '.join(failed)}. "
        f"Up to day {day}, {count} payments failed. I will carry that count on to the next log."
    )
    call = Call("read", {"path": f"day-{day + 1}.log"})
    return Reply(said if failed else "I will read the logs in order.", [call])


def _summary(request: Request) -> Reply:
    day, count = _tally(request)
    sections = {
        "Goal": TASK,
        "Constraints": "None were given.",
        "Progress": f"Up to day {day}, {count} payments failed.",
        "Decisions": "Read one log at a time, and keep a running count.",
        "Next steps": "Go on from the latest count.",
        "Critical context": "The logs are named day-N.log.",
    }
    return Reply("\n".join(f"## {heading}\n{text}" for heading, text in sections.items()))
