"""`decode-lite ralph`: loop an agent until a verifier passes."""

import asyncio
import json
import logging
import math
import sys
from argparse import Namespace
from contextlib import AsyncExitStack, redirect_stdout, suppress
from dataclasses import asdict, replace
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from decode_cli.display import notices_for
from decode_cli.options import parts_from, settings_from, unattended_settings
from decode_cli.signals import cancelled_by_signals
from decode_lite.base.errors import UsageError
from decode_lite.base.parts import Parts
from decode_lite.base.settings import Settings
from decode_lite.sandbox.choose import open_workspace
from decode_lite.sandbox.protocol import Workspace
from decode_ops.learner_parts import validated
from decode_ops.ralph.agents import (
    NoteReader,
    RunAgent,
    command_agent,
    command_of,
    our_agent,
    reads_notes,
)
from decode_ops.ralph.applying import FULL_DISK
from decode_ops.ralph.backpressure import Iteration
from decode_ops.ralph.in_place import InPlaceProject
from decode_ops.ralph.loop import LoopResult, Plan, Ralph, explain
from decode_ops.ralph.private_copy import CopiedProject
from decode_ops.ralph.project import LoopError, Project
from decode_ops.ralph.protection import Protection, protection_for
from decode_ops.ralph.state import StateFolder
from decode_ops.ralph.verifier import Verifier
from decode_ops.wording import printable

#: The lines that a terminal shows only until the next one.
_PASSING = ("=== ", "Waiting ", "Verifying again")
_TOOLS_WARNING = (
    "Warning: --tools and --mcp run outside the copy, so what they change in the project counts "
    "as yours. If they write there, give --in-place."
)


def main(args: Namespace) -> int:
    with redirect_stdout(sys.stderr):
        outcome, exit_code = asyncio.run(_ralph(args, _settings(args)))
    with suppress(OSError):  # stderr may be a file on the disk that is full.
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
    if args.record and not _is_our_agent(args):
        raise UsageError("--record works only with our own agent. Leave it out.")
    return unattended_settings(args) if _is_our_agent(args) else settings_from(args)


def _is_our_agent(args: Namespace) -> bool:
    return args.agent_cmd is None and args.agent in (None, "decode")


async def _ralph(args: Namespace, settings: Settings) -> tuple[LoopResult, int]:
    """The result and the exit code. Only a bad setting that stops the first agent is raised."""
    outcome, loop = LoopResult("cancelled", 0), None
    with cancelled_by_signals() as signalled:
        try:
            async with AsyncExitStack() as stack:
                loop, project = await _open(args, settings, table := _LiveTable(), stack)
                with table.live:
                    await loop.run_in(project)
        except Exception as error:
            has_begun = loop is not None and loop.outcome.iterations > 0
            is_the_disk = (
                isinstance(cause := error.__context__, OSError) and cause.errno in FULL_DISK
            )
            if isinstance(error, UsageError) and not (has_begun or is_the_disk):
                raise
            if not isinstance(error, UsageError | LoopError | OSError):
                logging.getLogger(__name__).exception("The loop broke off.")
            outcome = LoopResult("error", 0, explain(error))
    if loop and (outcome.error is None or loop.outcome.error):
        outcome = loop.outcome
    return outcome, next(iter(signalled), int(outcome.stop_reason != "verified"))


async def _open(
    args: Namespace, settings: Settings, table: "_LiveTable", stack: AsyncExitStack
) -> tuple[Ralph, Project]:
    """Check the flags, and only then copy the project. The `stack` closes what is opened."""
    workspace = open_workspace(settings.sandbox, root := settings.dir, home=settings.home)
    stack.push_async_callback(workspace.close)
    command = None if _is_our_agent(args) else args.agent_cmd or command_of(args.agent, args.verify)
    if args.record and args.record.resolve().is_relative_to(root):
        raise UsageError(f"The agents would find {args.record}. Record outside the project.")
    options: dict[str, Any] = {"parts": {} if command else parts_from(args.parts)}
    protection = protection_for(args.verify, root, args.protect, args.unprotect)
    stack.enter_context((folder := StateFolder(root, settings.home)).held())
    project: Project
    if args.in_place:
        project = await InPlaceProject.open(folder, protection)
    else:
        project = copy = await _copy(
            folder, protection, workspace.name, [args.verify, command or ""]
        )
        workspace = copy.view.open_workspace()
        settings = replace(settings, dir=copy.root, copy_of=root)
        stack.push_async_callback(workspace.close)
        if not command:  # The learner's parts are for the agent, and never for the verifier.
            options["workspace"] = copy.view.open_workspace(validated(Parts(options["parts"])))
    agent = _agent(args, settings, command, workspace, options)
    plan = Plan(args.max_iter, args.sleep, args.protect, args.unprotect, settings.home)
    return Ralph(agent, Verifier(args.verify, workspace, args.timeout), plan, table), project


async def _copy(
    folder: StateFolder, protection: Protection, sandbox: str, commands: list[str]
) -> CopiedProject:
    try:
        return await CopiedProject.open(folder, protection, sandbox, commands)
    except OSError as error:
        raise LoopError(
            f"The project could not be copied to {folder.copy} ({error}). Correct that, set "
            "DECODE_HOME to another disk, or give --in-place, which needs half the room."
        ) from None


def _agent(
    args: Namespace,
    settings: Settings,
    command: str | None,
    workspace: Workspace,
    options: dict[str, Any],
) -> RunAgent:
    if command:
        agent = command_agent(command, workspace, args.timeout)
        return (
            NoteReader(agent)
            if reads_notes(args.agent, settings.copy_of or settings.dir)
            else agent
        )
    for notice in notices_for(settings.model, settings.mode, workspace.name):
        print(notice.text, file=sys.stderr)
    if settings.copy_of and (settings.tool_files or settings.mcp_files):
        print(_TOOLS_WARNING, file=sys.stderr)
    return our_agent(settings, args.record, **options)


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
        if not self.console.is_interactive:
            print(line, file=sys.stderr)
        elif isinstance(update, Iteration) or line.startswith(_PASSING):
            status = Text(line if isinstance(update, str) else "", "dim")
            self.live.update(Group(self.table, status))
        else:  # It stays, above the table.
            self.console.print(Text(line, "yellow" if line.startswith("Warning") else ""))
