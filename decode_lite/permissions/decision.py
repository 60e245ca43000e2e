"""The decision itself: a pure function of the call, the rules and the mode."""

from enum import StrEnum

from decode_lite.base.messages import Call
from decode_lite.base.settings import Mode
from decode_lite.permissions.rules import Rules

# A tool that is not listed here has to ask, so forgetting to list a new one is safe.
_READ_ONLY = {
    *("read", "glob", "grep", "lsp", "explore", "skill"),
    *("todo_write", "ask_user", "sleep", "enter_plan_mode", "exit_plan_mode"),
}


class ReadOnlyCall(Call):
    """A call to a tool whose author declared it read-only. Only the gate makes one."""


class Decision(StrEnum):
    """The three things that the gate can say."""

    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


def decide(call: Call, rules: Rules, mode: Mode) -> Decision:
    """Whether a tool call runs, is refused, or waits for the person."""
    if rules.denies(call):
        return Decision.DENY
    if is_read_only(call):
        return Decision.ALLOW
    if mode == Mode.PLAN:
        return Decision.DENY
    if rules.allows(call) or mode == Mode.BYPASS or (mode == Mode.EDIT and is_edit(call)):
        return Decision.ALLOW
    return Decision.ASK


def is_read_only(call: Call) -> bool:
    """Whether the call changes no file, runs no command and sends nothing out."""
    return call.name in _READ_ONLY or isinstance(call, ReadOnlyCall)


def is_edit(call: Call) -> bool:
    """Whether the call changes an ordinary file. Files in `.git` can name commands to run."""
    folders = str(call.args.get("path", "")).lower().split("/")
    return call.name in ("write", "edit") and ".git" not in folders
