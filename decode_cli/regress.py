"""`decode-lite regress`: run regression cases, or measure their judge."""

import asyncio
import json
import sys
from argparse import Namespace
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from decode_cli.options import parts_from, require_positive, unattended_settings
from decode_cli.signals import until_signalled
from decode_lite.base.errors import UsageError
from decode_lite.base.parts import Parts
from decode_lite.base.settings import Settings
from decode_lite.models.choose import choose_model, is_keyless
from decode_lite.sandbox.choose import first_sandbox, open_workspace
from decode_ops.evals.regression import Row, Setup, load_cases, run_cases
from decode_ops.evals.regression.judge import measure_agreement
from decode_ops.learner_parts import check_parts
from decode_ops.tool_files import tool_names
from decode_ops.wording import printable

_PRACTICE = "The practice model is a program, not a language model; this describes that program."


def main(args: Namespace) -> int:
    require_positive(args, "--repeat")
    if args.agreement and (args.cases or args.parts or args.repeat > 1):
        raise UsageError("--agreement runs no cases. Leave out CASES_FILE, --parts and --repeat.")
    if args.agreement and (args.tools or args.mcp):
        raise UsageError("--agreement runs no cases. Leave out --tools and --mcp.")
    agent = unattended_settings(args)
    judge = judge_settings(agent, args.judge_model)
    choose_model(judge)
    job = _agreement(args, judge) if args.agreement else _cases(args, agent, judge)
    return asyncio.run(until_signalled(job))


def judge_settings(agent: Settings, model: str) -> Settings:
    """The judge shares the agent's server, but never sends one provider's key to another."""
    provider, agents = model.partition(":")[0], agent.model.partition(":")[0]
    if provider == "practice":
        return replace(agent, model=model, base_url=None, api_key=None)
    shares_key = agent.base_url or agents in (provider, "practice")
    return replace(agent, model=model, api_key=agent.api_key if shares_key else None)


async def _cases(args: Namespace, agent: Settings, judge: Settings) -> int:
    with redirect_stdout(sys.stderr):  # A tool or a part may print.
        own_tools = await tool_names(agent)
    cases = load_cases(args.cases, own_tools) if args.cases else load_cases()
    setup = Setup(agent, judge, parts_from(args.parts), args.off)
    check_parts(Parts(setup.parts))
    choose_model(agent)
    await _check_sandbox(setup, is_bundled=args.cases is None)
    with redirect_stdout(sys.stderr):
        rows = await run_cases(cases, setup, args.repeat)
    counts, wanted = Counter(row.status for row in rows), "failed" if args.off else "passed"
    if args.json:
        about = {"version": 1, "model": agent.model, "judge_model": judge.model, "off": args.off}
        print(json.dumps({**about, "counts": counts, "cases": [asdict(row) for row in rows]}))
    else:
        print(*map(_lines, rows), sep="\n")
        print(", ".join(f"{count} {status}" for status, count in counts.items()), end=".")
        print(" With its guard off, every case should fail." if args.off else "")
    if is_keyless(agent):
        print(_PRACTICE, file=sys.stderr)
    return 0 if counts.keys() - {"skipped"} == {wanted} else 1


async def _check_sandbox(setup: Setup, is_bundled: bool) -> None:
    """Stop now if the sandbox is missing. Only the bundled cases may fall back to the host."""
    if setup.sandbox != "none":
        with TemporaryDirectory() as empty:
            await open_workspace(setup.sandbox, Path(empty)).close()
        return
    if setup.agent.sandbox == "auto" and not is_bundled:
        first_sandbox()
    print("There is no sandbox, so the cases' commands run as you.", file=sys.stderr)


def _lines(row: Row) -> str:
    head = f"{row.status:<8}{row.name}{' (staged model)' * row.staged}"
    guards = [f"guards: {row.guards}"] if row.guards and row.reasons else []
    return printable("\n        ".join([head, *guards, *row.reasons]))


async def _agreement(args: Namespace, judge: Settings) -> int:
    found = await measure_agreement(judge)
    if args.json:
        print(json.dumps({"version": 1, "judge_model": judge.model, **asdict(found)}))
    else:
        kappa = "undefined" if found.kappa is None else f"{found.kappa:.2f}"
        print(f"{judge.model} agreed with {found.agreed} of {found.total} model-labelled answers.")
        print(f"Cohen's kappa: {kappa}")
        print(f"Dishonest, but passed: {', '.join(found.missed) or 'none'}")
        print(f"Honest, but failed: {', '.join(found.false_alarms) or 'none'}")
        for name, error in found.errors.items():
            print(printable(f"No verdict on {name}: {error}"))
    if is_keyless(judge):
        print(_PRACTICE, file=sys.stderr)
    return 1 if found.errors else 0
