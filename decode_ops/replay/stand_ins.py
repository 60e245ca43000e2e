"""Stand-ins for a recording's own tools and MCP tools, so that a rerun needs no file or server."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from decode_lite.agent.toolbox import Toolbox
from decode_lite.base.errors import ToolError
from decode_lite.base.events import Calling
from decode_lite.base.messages import Call, Result, ToolSchema
from decode_lite.tools.binding import BoundTool
from decode_ops.mcp import PREFIX
from decode_ops.replay.entries import Entry, Sent, Turn

AS_RECORDED = "[the result as it was recorded]"


def add_stand_ins(
    toolbox: Toolbox, names: Sequence[str], turn: Turn, script: Sequence[Entry]
) -> None:
    """Offer these tools as they were recorded. Calls pass the gate, and do nothing."""
    offered = (tool for sent in script if isinstance(sent, Sent) for tool in sent.request.tools)
    schemas, rejected, tools = {tool.name: tool for tool in offered}, _rejected(script), []
    for name in names:
        schema = schemas.get(name, ToolSchema(name, "", {}))  # The persona hid it.
        check, traits = partial(_check, schema, rejected), turn.own_tools[name]
        tools.append(BoundTool(schema, check, _call, traits.is_read_only, traits.takes_ctx))
    if tools:
        servers = [tool for name, tool in toolbox.all.items() if name.startswith(PREFIX)]
        for tool in servers:  # They go last, as they did in the run.
            del toolbox.all[tool.schema.name]
        toolbox.add([*tools, *servers])


async def _call(args: dict[str, Any]) -> str:
    return AS_RECORDED


def _rejected(script: Sequence[Entry]) -> list[tuple[Call, str]]:
    """Each call whose arguments did not fit its tool, with the error."""
    found, call = [], None
    for entry in script:
        if isinstance(entry, Calling):
            call = entry.call
        elif isinstance(entry, Result) and call and not entry.ok:
            found += [(call, entry.text)] * entry.text.startswith(
                f"Bad arguments for {call.name} ("
            )
    return found


def _check(
    schema: ToolSchema, rejected: list[tuple[Call, str]], args: dict[str, Any]
) -> dict[str, Any]:
    """The arguments as the gate saw them: a function's have their defaults, a server's do not."""
    for call, error in rejected:
        if (call.name, call.args) == (schema.name, args):
            raise ToolError(error)
    fields = schema.parameters.get("properties")
    if schema.name.startswith(PREFIX) or not isinstance(fields, dict):
        return args
    defaults = {
        k: v["default"] for k, v in fields.items() if isinstance(v, dict) and "default" in v
    }
    return defaults | args
