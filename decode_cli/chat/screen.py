"""Chat in a terminal: an input line that stays usable, with the run printed above it."""

import io
import sys
from contextlib import suppress
from typing import TextIO, cast

from prompt_toolkit import ANSI, Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import BufferControl, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output

from decode_cli.chat.commands import is_command
from decode_cli.chat.conversation import Chat
from decode_cli.chat.questions import Question


class Screen:
    """The few lines at the bottom that are redrawn. All above them is ordinary scrollback."""

    def __init__(self, chat: Chat) -> None:
        self.chat, self.display = chat, chat.display
        self.line = Buffer(on_text_changed=self._note_start)
        #: The question that was on the screen when the line was begun. It can answer no other.
        self._begun_under: Question | None = None
        self._was_empty = True
        output = Vt100_Output.from_pty(sys.stdout, enable_bell=False)
        output.enable_cpr = False  # Cursor reports are not needed, and some terminals send none.
        self.app = Application[None](
            self._layout(),
            key_bindings=self._keys(),
            output=output,
            color_depth=ColorDepth.from_env(),
            erase_when_done=True,
            min_redraw_interval=0.03,
        )
        # Alt+Enter arrives as Esc and Enter, so a lone Esc is known only after a short wait.
        self.app.ttimeoutlen = self.app.timeoutlen = 0.05

    async def run(self) -> None:
        self.display.console.file = cast(TextIO, _Scrollback(self.app))
        self.chat.agent.transcript.listeners.append(lambda event: self.app.invalidate())
        self.chat.on_idle = self.app.invalidate
        with suppress(EOFError, OSError):  # Both mean that the terminal has gone.
            await self.app.run_async(handle_sigint=False, set_exception_handler=False)

    def _layout(self) -> Layout:
        live, status = FormattedTextControl(self._live), FormattedTextControl(self._status)
        line = Window(
            BufferControl(self.line),
            get_line_prefix=lambda row, wraps: "  " if row or wraps else self._prompt(),
            wrap_lines=True,
            dont_extend_height=True,
        )
        above = Window(live, dont_extend_height=True)
        return Layout(HSplit([above, line, Window(status, height=1, style="ansibrightblack")]))

    def _live(self) -> ANSI:
        lines = self.display.live_lines(max(1, self.display.console.height - 10))
        for typed in self.chat.agent.inbox:
            kind = "follow-up" if typed.follow_up else "steering"
            lines.append(self.display.safe(f"  {kind}, waiting: {' '.join(typed.text.split())}"))
        return ANSI("\n".join(["", *lines, ""]) if lines else "")

    def _prompt(self) -> str:
        return self.display.safe("? " if self._question() else "❯ ")

    def _status(self) -> str:
        if self._question():
            keys = "Enter answers · Esc cancels"
        elif self.chat.questions.pending:
            keys = "send or erase this line first, then answer"
        elif self.chat.turn:
            keys = "working · Enter steers · Alt+Enter queues · Esc cancels"
        else:
            keys = "Enter sends · /help · Ctrl-D leaves"
        agent = self.chat.agent
        return self.display.safe(f"{agent.model.name} · {agent.gate.mode} · {keys}")

    def _keys(self) -> KeyBindings:
        keys, is_empty = KeyBindings(), Condition(lambda: not self.line.text)
        keys.add("enter")(lambda event: self._enter())
        keys.add("escape", "enter")(lambda event: self._enter(follow_up=True))
        keys.add("escape")(lambda event: self.chat.cancel())
        keys.add("c-c")(lambda event: self._interrupt())
        keys.add("c-d", filter=is_empty)(lambda event: self.chat.leave())
        return keys

    def _note_start(self, line: Buffer) -> None:
        if self._was_empty:
            self._begun_under = self.chat.questions.pending
        self._was_empty = not line.text

    def _question(self) -> Question | None:
        """The question that this line may answer."""
        pending = self.chat.questions.pending
        return pending if not self.line.text or self._begun_under is pending else None

    def _enter(self, follow_up: bool = False) -> None:
        # Bytes that the locale cannot decode arrive as surrogates, which no provider accepts.
        text = self.line.text.encode(errors="surrogateescape").decode(errors="replace")
        question = None if follow_up or not text.strip() else self._question()
        answer = question.meaning_of(text) if question else None
        self._take_line(remember=answer is None)
        if question and answer is not None:
            question.reply.set_result(answer)
            return
        self.chat.submit(text, follow_up=follow_up)
        if self.chat.questions.pending and not is_command(text):
            self.display.show("  That was not an answer; the question is still open.", "yellow")

    def _take_line(self, remember: bool) -> None:
        self.line.reset(append_to_history=remember)
        self._was_empty = True

    def _interrupt(self) -> None:
        if self.chat.turn:
            self.chat.cancel()
        elif self.line.text:
            self._take_line(remember=True)
        else:
            self.chat.leave(130)


class _Scrollback(io.TextIOBase):
    """Wraps stdout: erases the bottom lines before each write, so they can be redrawn."""

    def __init__(self, app: Application[None]) -> None:
        self.app = app

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return sys.stdout.encoding

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if text:
            with suppress(OSError):  # After a hang-up the run must still shut down cleanly.
                self.app.renderer.erase()
                sys.stdout.write(text)
                sys.stdout.flush()
            self.app.invalidate()
        return len(text)
