"""The start of a chat: the workspace, the earlier conversation, and trust in project rules."""

from dataclasses import replace
from textwrap import shorten

from decode_cli.chat.conversation import Chat
from decode_cli.display import opening_notices
from decode_lite.base.messages import Prompt, Reply
from decode_lite.context.summary import SUMMARY_HEADER
from decode_lite.permissions.store import PROJECT_SETTINGS, trust, untrusted_rules

RECAP_MESSAGES = 6


def greet(chat: Chat) -> None:
    root = chat.agent.workspace.root
    chat.display.show(f"decode-lite in {root}", "bold")
    for notice in opening_notices(chat.agent):
        chat.display(notice)
    if chat.agent.settings.resume:
        _recap(chat)
    if not chat.opened.clone and (rules := untrusted_rules(root, chat.agent.settings.home)):
        chat.start(_ask_about(rules, chat))


def _recap(chat: Chat) -> None:
    agent = chat.agent
    said = [m for m in agent.history if isinstance(m, Prompt | Reply) and m.text.strip()]
    said = [m for m in said if not m.text.startswith(SUMMARY_HEADER)]
    # Narration between calls is left out, unless the session broke off there.
    said = [m for m in said if isinstance(m, Prompt) or not m.calls or m is said[-1]]
    chat.display.show(f"Resumed session {agent.transcript.session.id}. It ended with:")
    for message in said[-RECAP_MESSAGES:]:
        who = "you:  " if isinstance(message, Prompt) else "agent:"
        chat.display.quote(f"{who} {shorten(message.text[:1000], 200, placeholder=' …')}", "dim")


async def _ask_about(rules: list[str], chat: Chat) -> None:
    """Someone else may have written the project, so its allow rules count only after a yes."""
    gate = chat.agent.gate
    chat.display.show(f"\nThis project's {PROJECT_SETTINGS} lets these run without asking:")
    chat.display.quote("\n".join(rules), "bold")
    if await chat.questions.confirm("Trust these rules?"):
        gate.rules = replace(gate.rules, allow=[*gate.rules.allow, *rules])
        trust(gate.workspace.root, gate.home, rules)
    else:
        chat.display.show("They do not count in this chat. Deny rules still do.", "yellow")
