"""`decode-lite run`: one task, headless."""

import asyncio
import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from decode_cli.display import Display, opening_notices
from decode_cli.options import parts_from, settings_from, verifier_from
from decode_cli.signals import cancelled_by_signals
from decode_lite.base.errors import UsageError
from decode_lite.base.events import Event, Finished, Listener
from decode_lite.base.parts import Function
from decode_lite.base.settings import LATEST, Settings
from decode_lite.base.text import NotTextError, decode
from decode_ops.wording import numbered, printable

if TYPE_CHECKING:
    from decode_lite.agent.loop import Agent
    from decode_ops.headless.job import Job

MAX_TASK_BYTES = 1_000_000
MAX_ATTEMPTS = 32


def main(args: Namespace) -> int:
    verify, task = verifier_from(args), task_from(args)
    if args.attempts is not None:
        _check_attempts(args)
    with redirect_stdout(sys.stderr):  # A learner's part may print; stdout is for the result.
        endings, exit_code = asyncio.run(_run(args, settings_from(args), task, verify))
    if args.json:
        summaries = list(map(asdict, endings))
        print(json.dumps({"attempts": summaries} if args.attempts else summaries[0]))
    elif args.attempts:
        for number, finished in enumerate(endings, 1):
            print(f"attempt {number}: {summary_line(finished)}")
    elif endings[0].output:
        print(printable(endings[0].output))
    return exit_code


async def _run(
    args: Namespace, settings: Settings, task: str, verify: str | None
) -> tuple[list[Finished], int]:
    endings = [Finished("", "cancelled")] * (args.attempts or 1)
    # Signals are caught before the slow imports. They are acted on at the first wait.
    with cancelled_by_signals() as signalled:
        from decode_ops.headless.job import check_ready, run_attempts, succeeded

        parts = parts_from(args.parts)
        if args.attempts:
            await check_ready(settings, parts=parts)
            jobs = [
                shown_job(settings, verify, parts, f"[attempt {n}] ", numbered(args.record, n))
                for n in range(1, args.attempts + 1)
            ]
            endings = await run_attempts(jobs, task)
        else:
            endings = [await shown_job(settings, verify, parts, record=args.record)(task)]
    return endings, next(iter(signalled), 0 if any(map(succeeded, endings)) else 1)


def shown_job(
    settings: Settings,
    verify: str | None,
    parts: dict[str, Function],
    label: str = "",
    record: Path | None = None,
) -> "Job":
    """A job that shows its progress on stderr, with `label` before each line."""
    from decode_ops.headless.job import run_job

    display = Display(stderr=True, final_answer=False)

    def labelled(event: Event) -> None:
        with display.console.capture() as captured:
            display(event)
        for line in captured.get().split("\n")[:-1]:
            print(label + line, file=sys.stderr)

    def greet(agent: "Agent") -> None:
        for notice in opening_notices(agent):
            show(notice)

    show: Listener = labelled if label else display
    return lambda task: run_job(
        settings, task, verify, on_start=greet, record=record, parts=parts, listeners=[show]
    )


def summary_line(finished: Finished) -> str:
    """A one-line summary of how a run ended, and where its work is."""
    handback = finished.handback or {}
    branch = handback.get("pushed") and f"on {handback['branch']}"
    facts = [finished.exit_reason, branch, finished.error, handback.get("error")]
    return printable(" ".join(", ".join(str(fact) for fact in facts if fact).split()))


def _check_attempts(args: Namespace) -> None:
    if not 1 <= args.attempts <= MAX_ATTEMPTS:
        raise UsageError(f"--attempts is {args.attempts}; give 1 to {MAX_ATTEMPTS}.")
    if args.repo is None or args.resume:
        raise UsageError("Each of the --attempts needs a new clone. Give --repo, and no --resume.")


def task_from(args: Namespace) -> str:
    """The task in the arguments or on stdin."""
    if args.task is None and args.resume and " " in args.resume:
        args.task, args.resume = args.resume, LATEST  # `--resume "Go on"`: no id has a space.
    if args.task is None and args.resume:
        return "Continue."
    task = _from_stdin() if args.task == "-" else args.task or ""
    if not task.strip():
        raise UsageError('There is no task. Give one, as in: decode-lite run "Make the tests pass"')
    return task.encode(errors="surrogateescape").decode(errors="replace").strip()


def _from_stdin() -> str:
    data = sys.stdin.buffer.read(MAX_TASK_BYTES + 1)
    if len(data) > MAX_TASK_BYTES:
        raise UsageError(f"The task is over {MAX_TASK_BYTES} bytes. Save it and name the file.")
    try:
        return decode(data).text
    except NotTextError as error:
        raise UsageError(f"The task on stdin cannot be read: {error}.") from None
