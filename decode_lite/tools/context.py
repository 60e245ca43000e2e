"""A tool's `ctx` argument: the workspace, the gate and the event stream."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from decode_lite.base.errors import ToolError
from decode_lite.base.events import Listener
from decode_lite.base.parts import Parts
from decode_lite.base.text import NotTextError, decode
from decode_lite.permissions.gate import Gate
from decode_lite.sandbox.protocol import Workspace
from decode_lite.tools.lsp_client import LanguageServer
from decode_lite.tools.output import MAX_BYTES


@dataclass
class Context:
    """The things that a tool may touch. The model never sees this argument."""

    workspace: Workspace
    gate: Gate
    parts: Parts
    emit: Listener
    server: LanguageServer
    #: How many bytes of output the window has room for in this call.
    max_bytes: int = MAX_BYTES
    #: Gives a subagent's report on a numbered question.
    delegate: Callable[[int, str], Awaitable[str]] | None = None

    def text_if_readable(self, path: str) -> str:
        """A file's text, or "" where the read tool would fail or be refused."""
        try:
            return "" if self.gate.hides_content(path) else decode(self.workspace.read(path)).text
        except (ToolError, NotTextError):
            return ""
