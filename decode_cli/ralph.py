"""`decode-lite ralph`: loop an agent until a verifier passes."""

import asyncio
import json
import math
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from dataclasses import asdict

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from decode_cli.display import notices_for
from decode_cli.options import parts_from, settings_from, unattended_settings
from decode_cli.signals import cancelled_by_signals
from decode_lite.base.errors import UsageError
from decode_lite.base.settings import Settings
from decode_lite.sandbox.choose import open_workspace
from decode_lite.sandbox.protocol import Workspace
from decode_ops.ralph.agents import RunAgent, command_agent, command_of, our_agent
from decode_ops.ralph.backpressure import Iteration
from decode_ops.ralph.loop import LoopResult, Plan, Ralph
from decode_ops.ralph.verifier import Verifier
from decode_ops.wording import printable


def main(args: Namespace) -> int:
    with redirect_stdout(sys.stderr):
        outcome, exit_code = asyncio.run(_ralph(args, _settings(args)))
    if outcome.error:
        print(printable(outcome.error), file=sys.stderr)
    if outcome.set_aside:
        print(f"Copies of what was undone or overwritten: {outcome.set_aside}", file=sys.stderr)
    count = f"{outcome.iterations} iteration{'' if outcome.iterations == 1 else 's'}"
    print(json.dumps(asdict(outcome)) if args.json else f"{outcome.stop_reason} after {count}")
    return exit_code


def _settings(args: Namespace) -> Settings:
    for flag, is_fine, need in [
        ("--verify", args.verify.strip(), "a command"),
        ("--agent-cmd", args.agent_cmd is None or args.agent_cmd.strip(), "a command"),
        ("--max-iter", args.max_iter >= 1, "1 or more"),
        ("--sleep", 0 <= args.sleep < math.inf, "0 or more seconds"),
    ]:
        if not is_fine:
            raise UsageError(f"{flag} must be {need}.")
    return unattended_settings(args) if _is_our_agent(args) else settings_from(args)


def _is_our_agent(args: Namespace) -> bool:
    return args.agent_cmd is None and args.agent in (None, "decode")


async def _ralph(args: Namespace, settings: Settings) -> tuple[LoopResult, int]:
    workspace = open_workspace(settings.sandbox, settings.dir, home=settings.home)
    plan = Plan(args.max_iter, args.sleep, args.protect, args.unprotect, settings.home)
    try:
        verifier = Verifier(args.verify, workspace, args.timeout)
        loop = Ralph(_agent(args, settings, workspace), verifier, plan, table := _LiveTable())
        with cancelled_by_signals() as signalled, table.live:
            await loop.run()
    finally:
        await workspace.close()
    return loop.outcome, next(iter(signalled), int(loop.outcome.stop_reason != "verified"))


def _agent(args: Namespace, settings: Settings, workspace: Workspace) -> RunAgent:
    if not _is_our_agent(args):
        if args.record:
            raise UsageError("--record works only with our own agent. Leave it out.")
        command = args.agent_cmd or command_of(args.agent, args.verify)
        return command_agent(command, workspace, args.timeout)
    if args.record and args.record.resolve().is_relative_to(workspace.root):
        raise UsageError(f"A rollback would remove {args.record}. Record outside the project.")
    for notice in notices_for(settings.model, settings.mode, workspace.name):
        print(notice.text, file=sys.stderr)
    return our_agent(settings, args.record, parts=parts_from(args.parts))


class _LiveTable:
    """A row for each iteration. Where stderr cannot be redrawn, it is plain lines instead."""

    def __init__(self) -> None:
        self.table = Table("#", "Outcome", "Tests", "New", "What happened", box=None)
        self.console = Console(stderr=True)
        self.live = Live(console=self.console, redirect_stdout=False, redirect_stderr=False)

    def __call__(self, update: str | Iteration) -> None:
        if isinstance(update, Iteration):
            what = printable("; ".join(filter(None, [*update.changes[:2], update.remark])))
            is_new = "yes" if update.is_new else "no"
            cells = (str(update.number), update.outcome, printable(update.tests), is_new, what)
            self.table.add_row(*map(Text, cells), style="green" if update.helped else "yellow")
            line = printable(f"{update.outcome}: {update.tests}. {what}")
        else:
            line = printable(update)
        if self.console.is_interactive:
            self.live.update(
                Group(self.table, Text(line if isinstance(update, str) else "", "dim"))
            )
        else:
            print(line, file=sys.stderr)
