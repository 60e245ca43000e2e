"""Slash commands. To add one, write its function and list it in `COMMANDS`."""

import asyncio
import re
from collections.abc import Callable, Coroutine
from typing import Protocol

from decode_cli.chat.stream import StreamingDisplay
from decode_cli.display import opening_notices
from decode_lite.agent.loop import Agent
from decode_lite.agent.persona import persona_files
from decode_lite.base.errors import PartError, UsageError
from decode_lite.base.events import Notice
from decode_lite.base.settings import Mode
from decode_lite.context.skills import Skills
from decode_ops.headless.opening import Opened

KEYS = {
    "Enter": "Send the line. While the agent works, it steers the turn.",
    "Alt+Enter": "Hold the line until the agent has finished.",
    "Esc": "Cancel the turn.",
    "Ctrl-D": "Leave.",
}


class ChatControls(Protocol):
    """What a command may use of the chat."""

    agent: Agent
    opened: Opened
    display: StreamingDisplay
    turn: asyncio.Task[object] | None

    def skills(self) -> Skills: ...

    def start(self, job: Coroutine[None, None, object]) -> None: ...

    def leave(self) -> None: ...


def show_help(chat: ChatControls, argument: str) -> None:
    """List the commands and keys."""
    rows = {", ".join(names): command.__doc__ for names, command in COMMANDS.items()}
    for name, job in (rows | KEYS).items():
        chat.display.show(f"  {name:<16}{job}")
    for skill in chat.skills().usable.values():
        chat.display.show(f"  {'/' + skill.name:<15} Skill: {skill.description}")


def set_mode(chat: ChatControls, name: str) -> None:
    """Show the mode, or set it: /mode default, edit, plan or bypass."""
    gate, choices = chat.agent.gate, ", ".join(Mode)
    if not name:
        chat.display.show(f"The mode is {gate.mode}. /mode NAME chooses from: {choices}.")
    elif name not in list(Mode):
        chat.display.show(f"There is no mode {name!r}. Choose from: {choices}.", "red")
    else:
        known = opening_notices(chat.agent)
        gate.set_mode(Mode(name))
        for notice in opening_notices(chat.agent):
            if notice not in known:
                chat.display(notice)


def set_persona(chat: ChatControls, name: str) -> None:
    """Show the personas, or switch to one: /agent plan."""
    agent = chat.agent
    if name:
        agent.set_persona(name)
    else:
        now = agent.toolbox.persona.name
        choices = ", ".join(sorted(persona_files(agent.workspace.root, agent.settings.home)))
        chat.display.show(f"The persona is {now}. /agent NAME chooses from: {choices}.")


def compact(chat: ChatControls, argument: str) -> None:
    """Replace the older history with a summary now."""
    _require_idle(chat)
    chat.start(chat.agent.compact())


def clear(chat: ChatControls, argument: str) -> None:
    """Forget the conversation. The old session can still be resumed."""
    _require_idle(chat)
    chat.agent.clear()
    chat.display.show("Cleared. This is a new session.", "yellow")
    if chat.opened.clone:
        # This starts the new log, without which `--resume` could not find the clone.
        chat.agent.emit(Notice("The files stay. From now on they go to this session's branch."))


def ship(chat: ChatControls, argument: str) -> None:
    """Commit the work so far and push it to this session's branch. Needs --repo."""
    if not chat.opened.clone:
        raise UsageError("/ship needs a clone. Start the chat with --repo URL_OR_PATH.")
    _require_idle(chat)
    chat.start(chat.opened.ship())


def leave(chat: ChatControls, argument: str) -> None:
    """End the chat, and any command that is running."""
    chat.leave()


def _require_idle(chat: ChatControls) -> None:
    if chat.turn:
        raise UsageError("The agent is working. Wait, or cancel with Esc, and try again.")


#: A command's docstring is its line in /help.
COMMANDS: dict[tuple[str, ...], Callable[[ChatControls, str], None]] = {
    ("/help",): show_help,
    ("/mode",): set_mode,
    ("/agent",): set_persona,
    ("/compact",): compact,
    ("/clear", "/reset"): clear,
    ("/ship",): ship,
    ("/exit", "/quit"): leave,
}


def is_command(line: str) -> bool:
    """Whether the line starts with `/word`. A path such as `/etc/hosts` is ordinary text."""
    return re.match(r"\s*/[\w-]*(\s|$)", line) is not None


def is_known(line: str) -> bool:
    """Whether the line starts with a command that is in the table."""
    return is_command(line) and any(line.split()[0].lower() in names for names in COMMANDS)


def run_command(chat: ChatControls, line: str) -> None:
    name, *argument = line.split(maxsplit=1)
    chat.display.show(f"\n❯ {line}", "bold")
    if command := next((f for names, f in COMMANDS.items() if name.lower() in names), None):
        try:
            command(chat, "".join(argument))
        except UsageError as error:
            chat.display.show(str(error), "red")
        except (PartError, OSError) as error:
            chat.display.show(f"{name} failed: {error}", "red")
    else:
        chat.display.show(f"Unknown command {name}; nothing was sent. /help lists them.", "red")
