"""`decode-lite schedule`: the same `run`, on a cron schedule."""

import asyncio
import json
import sys
import time
from argparse import Namespace
from contextlib import redirect_stdout
from dataclasses import asdict
from datetime import datetime
from typing import TextIO

from decode_cli.options import parts_from, require_positive, unattended_settings, verifier_from
from decode_cli.run import shown_job, summary_line, task_from
from decode_cli.signals import cancelled_by_signals
from decode_lite.base.events import Finished
from decode_ops.headless.cron import due_times, next_time
from decode_ops.headless.locks import claiming, wait_for_lock


def main(args: Namespace) -> int:
    next_time(args.cron, time.time())
    require_positive(args, "--max-runs")
    lines_to = sys.stderr if args.json else sys.stdout
    with redirect_stdout(sys.stderr):
        endings, exit_code = asyncio.run(_keep_to(args, task_from(args), lines_to))
    if args.json:
        print(json.dumps({"runs": list(map(asdict, endings))}))
    return exit_code


async def _keep_to(args: Namespace, task: str, lines_to: TextIO) -> tuple[list[Finished], int]:
    settings, verify, endings = unattended_settings(args), verifier_from(args), list[Finished]()
    claim = claiming(settings, "schedule", *args.cron.split(), task)
    with claim, cancelled_by_signals() as signalled:
        from decode_ops.headless.job import check_ready, run_catching_errors, succeeded

        await check_ready(settings, parts=(parts := parts_from(args.parts)))
        job = shown_job(settings, verify, parts)
        async for due in due_times(args.cron, _announce):
            async with wait_for_lock(settings):
                endings.append(await run_catching_errors(job, task))
            print(f"{_local(due)}: {summary_line(endings[-1])}", file=lines_to, flush=True)
            if signalled or len(endings) == args.max_runs:
                break
    return endings, next(iter(signalled), 0 if all(map(succeeded, endings)) else 1)


def _announce(due: float) -> None:
    print(f"The next run is at {_local(due)}.", file=sys.stderr)


def _local(moment: float) -> str:
    return datetime.fromtimestamp(moment).astimezone().isoformat(" ", "minutes")
