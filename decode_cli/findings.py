"""`decode-lite traces flag` and `traces judge`: find where stored sessions went wrong."""

import asyncio
import json
import sqlite3
import sys
from argparse import Namespace
from dataclasses import asdict

from decode_cli.options import require_positive
from decode_lite.base.errors import ModelError
from decode_lite.base.settings import Settings
from decode_ops.traces.rules import flag_all
from decode_ops.wording import printable


def flag(db: sqlite3.Connection, args: Namespace) -> int:
    flags = flag_all(db)
    turns = len({each[:2] for each in flags})
    if args.json:
        print(json.dumps({"flagged_turns": turns, "flags": [each._asdict() for each in flags]}))
        return 0
    for each in flags:
        print(printable(f"{each.session} turn {each.turn}  {each.rule}: {each.evidence}"))
    print(f"Flagged turns: {turns}.")
    return 0


def judge(db: sqlite3.Connection, args: Namespace) -> int:
    require_positive(args, "--limit")
    given = {name: getattr(args, name) for name in ("model", "base_url", "api_key")}
    given = {name: value for name, value in given.items() if value is not None}
    if (args.model or "").partition(":")[0] == "practice":
        given.setdefault("base_url", None)  # The flag overrides DECODE_BASE_URL.
    return asyncio.run(_judge(db, Settings(**given), args))


async def _judge(db: sqlite3.Connection, settings: Settings, args: Namespace) -> int:
    # These load pydantic-ai, which no other action needs.
    from decode_lite.models.choose import choose_model, is_keyless
    from decode_ops.traces.judge import judge_flagged, waiting

    model, findings, error = choose_model(settings), [], None
    if is_keyless(settings):
        print("The practice model is a program, and judges by plain rules.", file=sys.stderr)
    try:
        async for session, turn, found in judge_flagged(db, model, args.limit):
            findings.append({"session": session, "turn": turn, **asdict(found)})
            if not args.json:
                said = found.suggestion or found.evidence or "Nothing wrong was found."
                print(printable(f"{session} turn {turn}  {found.category}: {said}"), flush=True)
    except ModelError as failure:
        error = str(failure)
        print(printable(f"decode-lite: {error} Earlier verdicts are kept."), file=sys.stderr)
    totals = {"judged": len(findings), "waiting": len(waiting(db, model.model_name))}
    if args.json:
        print(json.dumps({**totals, "findings": findings, "error": error}))
    else:
        print("Turns judged: {judged}. Flagged and waiting: {waiting}.".format(**totals))
    return 1 if error else 0
