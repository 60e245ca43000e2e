"""A small coding agent. Start at `build_agent`, and read `agent/loop.py` first."""

import sys
from typing import TYPE_CHECKING

from decode_lite.base.lazy import lazy_exports
from decode_lite.moved import MovedFinder

if TYPE_CHECKING:
    from decode_lite.agent.build import build_agent
    from decode_lite.agent.export import pydantic_toolset
    from decode_lite.agent.loop import Agent
    from decode_lite.agent.persona import Persona
    from decode_lite.agent.remembering import remember
    from decode_lite.agent.steering import QueuedInput
    from decode_lite.agent.stopping import Usage
    from decode_lite.agent.window import Window
    from decode_lite.base.errors import ContextTooLong, ModelError, ToolError, UsageError
    from decode_lite.base.events import (
        Calling, Compacted, Event, FileChanged, Finished, FromChild, Listener, ModeChanged, Notice,
        PersonaChanged, Refused, Reminded, Requested, Stubbed, TextDelta,
    )  # fmt: skip
    from decode_lite.base.home import decode_home
    from decode_lite.base.messages import (
        Call, Message, Prompt, Reply, Request, Result, ToolSchema, estimate_tokens, unanswered
    )  # fmt: skip
    from decode_lite.base.person import Person
    from decode_lite.base.records import from_record
    from decode_lite.base.settings import Limits, Mode, Settings
    from decode_lite.models.keyless import KeylessModel, scripted
    from decode_lite.sandbox.choose import available_sandbox, open_workspace
    from decode_lite.sandbox.environment import shell_environment
    from decode_lite.sandbox.local import LocalWorkspace
    from decode_lite.sandbox.protocol import Workspace
    from decode_lite.tools.binding import read_only
    from decode_lite.tools.context import Context
    from decode_lite.tools.table import TOOLS

__all__ = [
    "TOOLS", "Agent", "Call", "Calling", "Compacted", "Context", "ContextTooLong", "Event",
    "FileChanged", "Finished", "FromChild", "KeylessModel", "Limits", "Listener", "LocalWorkspace",
    "Message", "Mode", "ModeChanged", "ModelError", "Notice", "Person", "Persona", "PersonaChanged",
    "Prompt", "QueuedInput", "Refused", "Reminded", "Reply", "Request", "Requested", "Result",
    "Settings", "Stubbed", "TextDelta", "ToolError", "ToolSchema", "Usage", "UsageError", "Window",
    "Workspace", "available_sandbox", "build_agent", "decode_home", "estimate_tokens",
    "from_record", "open_workspace", "pydantic_toolset", "read_only", "remember", "scripted",
    "shell_environment", "unanswered",
]  # fmt: skip

sys.meta_path.insert(0, MovedFinder)
__getattr__, __dir__ = lazy_exports(__name__)
