"""What the person is told before a conversation starts, and when a run's time is up."""

from collections.abc import Iterator
from contextlib import suppress

from decode_lite.agent.toolbox import Toolbox
from decode_lite.agent.window import DEFAULT_WINDOW
from decode_lite.base.errors import ToolError
from decode_lite.base.settings import Settings
from decode_lite.models.connection import Connection
from decode_lite.sandbox.protocol import Workspace
from decode_lite.tools.table import TOOLS

Stamps = dict[str, tuple[int, int]]
MAX_NAMED = 20


def warnings_for(settings: Settings, model: Connection, toolbox: Toolbox) -> Iterator[str]:
    """Rules that can match nothing, and a context window that is only assumed."""
    tools = {name: bool(t.schema.parameters.get("properties")) for name, t in toolbox.all.items()}
    yield from toolbox.ctx.gate.rules.unmatchable({f.__name__: True for f in TOOLS} | tools)
    if model.model.provider and not (settings.context_window or model.model.context_window):
        yield (
            f"The context window of {model.name} is not known, so {DEFAULT_WINDOW:,} tokens are "
            "assumed. If it is smaller, give --context-window."
        )


def file_stamps(workspace: Workspace) -> Stamps:
    """Each file's time and size. Unlike the events, these also show what commands change."""
    stamps = {}
    with suppress(ToolError):
        for path in workspace.files():
            with suppress(OSError):
                stat = (workspace.root / path).lstat()
                stamps[path] = stat.st_mtime_ns, stat.st_size
    return stamps


def changes_since(before: Stamps, workspace: Workspace) -> str | None:
    """A sentence that names the files changed, made or deleted, if there are any."""
    paths = sorted({path for path, _ in before.items() ^ file_stamps(workspace).items()})
    more = f" and {len(paths) - MAX_NAMED} more" * (len(paths) > MAX_NAMED)
    named = ", ".join(paths[:MAX_NAMED]) + more
    return f"The work may be half done. These files changed: {named}." if paths else None
