"""`decode-lite chat`. Read `conversation.py` first; `screen.py` and `lines.py` feed it."""

import asyncio
import os
import shlex
import sys
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace

from decode_cli.chat.conversation import Chat
from decode_cli.chat.lines import read_lines
from decode_cli.chat.opening import greet
from decode_cli.chat.questions import Questions
from decode_cli.chat.screen import Screen
from decode_cli.chat.stream import StreamingDisplay
from decode_cli.options import parts_from, settings_from
from decode_cli.signals import stopping_on_signals
from decode_lite.agent.loop import Agent
from decode_lite.agent.remembering import remember
from decode_lite.base.settings import Settings
from decode_ops.headless.opening import open_agent


def main(args: Namespace) -> int:
    return asyncio.run(_chat(args, replace(settings_from(args), trust_project=False)))


async def _chat(args: Namespace, settings: Settings) -> int:
    parts = parts_from(args.parts)
    display = StreamingDisplay()
    questions = Questions(display)
    job, chat, chat_is_over = asyncio.current_task(), None, False
    assert job is not None
    opening = open_agent(settings, args.record, person=questions, parts=parts, listeners=[display])

    def stop() -> None:
        if chat and not chat_is_over:
            chat.leave()
        else:
            job.cancel()

    # Signals are caught from before the clone until after the hand-back.
    with stopping_on_signals(stop) as signalled, suppress(asyncio.CancelledError):
        async with opening as opened:
            chat = Chat(opened, display, questions)
            is_terminal = sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()
            greet(chat)
            can_redraw = is_terminal and os.environ.get("TERM") not in ("dumb", "unknown")
            await chat.serve(Screen(chat).run() if can_redraw else read_lines(chat))
            chat_is_over = True
            if opened.agent.history:
                display.show(f"To go on: {_resume_command(args, opened.agent)}", "dim")
            if not signalled and chat.exit_code == 0:
                await remember(opened.agent)
    return next(iter(signalled), (chat.exit_code or int(opened.is_stranded)) if chat else 1)


def _resume_command(args: Namespace, agent: Agent) -> str:
    """A session does not store its model, sandbox or tools, so the command repeats those flags."""
    flags = {"--resume": agent.transcript.session.id, "--dir": args.dir and agent.settings.dir}
    flags |= {"--model": args.model, "--base-url": args.base_url, "--sandbox": args.sandbox}
    pairs = [*flags.items(), *(("--tools", path) for path in agent.settings.tool_files)]
    pairs += [("--mcp", path) for path in agent.settings.mcp_files]
    given = (f"{flag} {shlex.quote(str(value))}" for flag, value in pairs if value)
    return f"decode-lite chat {' '.join(given)}"
