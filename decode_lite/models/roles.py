"""Arranges a request so that the user and the model take turns, as strict chat templates demand."""

from dataclasses import replace

from decode_lite.base.messages import Message, Prompt, Reply, Request, Result

OPEN, CLOSE = "<system-reminder>\n", "\n</system-reminder>"
#: Mistral's templates refuse a user's message straight after a tool's result.
BRIDGE = Reply("I have the results.")


def with_reminders(request: Request) -> list[Message]:
    """The history, with each reminder in its place as a prompt."""
    messages: list[Message] = []
    for index, message in enumerate(request.history):
        messages.append(message)
        if index in request.reminders:
            messages.append(Prompt(OPEN + request.reminders[index] + CLOSE))
    return messages


def split_reminders(request: Request) -> Request:
    """The reverse of `with_reminders`, for a model that is a program."""
    history, reminders = list[Message](), {}
    for message in request.history:
        if history and isinstance(message, Prompt) and message.text.startswith(OPEN):
            reminders[len(history) - 1] = message.text.removeprefix(OPEN).removesuffix(CLOSE)
        else:
            history.append(message)
    return replace(request, history=history, reminders=reminders)


def alternating(history: list[Message], *, bridge: bool) -> list[Message]:
    """The history with neighbouring prompts joined, and a `BRIDGE` from a result to a prompt."""
    messages: list[Message] = []
    for message in history:
        match messages[-1:], message:
            case _, Reply("", ()):
                continue
            case [Prompt(earlier)], Prompt(text):
                messages[-1] = Prompt(f"{earlier}\n\n{text}")
            case [Result()], Prompt() if bridge:
                messages += [BRIDGE, message]
            case _:
                messages.append(message)
    return messages
