"""Chat through a pipe or a dumb terminal: each line is a turn, or answers the open question."""

import asyncio
import io
import os
import termios
from concurrent.futures import Future
from threading import Thread

from decode_cli.chat.conversation import Chat
from decode_lite.base.errors import UsageError
from decode_lite.base.text import NotTextError, decode


async def read_lines(chat: Chat) -> None:
    while True:
        await _until_needed(chat)
        question = chat.questions.pending
        if question and os.isatty(0):
            termios.tcflush(0, termios.TCIFLUSH)  # What was typed ahead is not an answer.
        if os.isatty(0) and os.isatty(1):
            print("? " if question else "> ", end="", flush=True)
        line = await _next_line()
        if question and question is chat.questions.pending:
            answer = None if line is None else question.meaning_of(line)
            question.reply.set_result(answer or "")
            if answer is not None:
                continue
            await _refuse_until_idle(chat)
        if line is None:
            return
        chat.submit(line)


async def _until_needed(chat: Chat) -> None:
    """Wait until the turn is over or has a question."""
    await asyncio.sleep(0)  # An /exit takes effect here, before another line is read.
    while chat.turn and not chat.questions.pending:
        chat.questions.asked.clear()
        asked = asyncio.create_task(chat.questions.asked.wait())
        await asyncio.wait([chat.turn, asked], return_when=asyncio.FIRST_COMPLETED)
        asked.cancel()


async def _refuse_until_idle(chat: Chat) -> None:
    """Refuse this turn's questions, since no later input line may answer them."""
    while chat.turn:
        await _until_needed(chat)
        if question := chat.questions.pending:
            question.reply.set_result("")


async def _next_line() -> str | None:
    """A line of stdin, or None at its end."""
    read = Future[bytes]()
    read.set_running_or_notify_cancel()
    # Not `asyncio.to_thread`: Python would wait for that thread, and so for a line, to exit.
    Thread(target=lambda: read.set_result(_read_line()), daemon=True).start()
    data = await asyncio.wrap_future(read)
    try:
        return decode(data).text if data else None
    except NotTextError as error:
        raise UsageError(f"Stdin cannot be read: {error}. Pipe in lines of text.") from None


def _read_line() -> bytes:
    try:
        return io.FileIO(0, closefd=False).readline()
    except OSError:
        return b""
