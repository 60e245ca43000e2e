"""Runs the function that a tool call names, and turns the outcome into a result."""

from collections.abc import Awaitable, Callable, Mapping

from decode_lite.base.errors import ToolError
from decode_lite.base.messages import Call, Result


async def dispatch(call: Call, tools: Mapping[str, Callable[..., Awaitable[str]]]) -> Result:
    """Run one call. Whatever goes wrong comes back as a result that the model can act on."""
    if call.name not in tools:
        known = ", ".join(tools)
        return Result(call.id, f"There is no tool named {call.name}. Use one of: {known}.", False)
    try:
        return Result(call.id, await tools[call.name](**call.args))
    except ToolError as error:
        return Result(call.id, str(error), ok=False)
    except Exception as error:  # Not BaseException: a cancelled run must still stop.
        return Result(call.id, f"{type(error).__name__}: {error}", ok=False)
