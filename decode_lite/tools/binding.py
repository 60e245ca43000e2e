"""Gives functions, and pydantic-ai's tools and toolsets, the one shape that the toolbox runs."""

import inspect
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from types import MethodType
from typing import Any, TypeVar

import pydantic_ai as ai
from pydantic_core import to_json

from decode_lite.base.errors import ToolError, UsageError
from decode_lite.base.messages import ToolSchema
from decode_lite.tools.context import Context

AnyTool = Callable[..., Any] | ai.Tool[Any] | ai.AbstractToolset[Any]
F = TypeVar("F", bound=Callable[..., Any])
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # What every provider accepts.


def read_only(function: F) -> F:
    """Declare that a tool changes nothing and sends nothing out, so it runs without asking."""
    vars(function)["read_only"] = True
    return function


class Signature:
    """One tool's schema, and the check that arguments fit it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        tool = ai.Tool(function, takes_ctx=False)
        self._validator, self.call = tool.function_schema.validator, tool.function_schema.call
        self.schema = ToolSchema(
            tool.name, tool.description or "", tool.tool_def.parameters_json_schema
        )

    def check(self, args: dict[str, Any]) -> dict[str, Any]:
        """The arguments in their right types. Raises pydantic's `ValidationError` otherwise."""
        return dict(self._validator.validate_python(args))


@dataclass(frozen=True)
class BoundTool:
    """A tool that is ready to call. `check` gives the arguments their types, or raises."""

    schema: ToolSchema
    check: Callable[[dict[str, Any]], dict[str, Any]]
    call: Callable[[dict[str, Any]], Awaitable[Any]]
    is_read_only: bool = False
    takes_ctx: bool = False

    async def run(self, /, *values: Any, **args: Any) -> str:
        args |= zip(self.schema.parameters.get("properties", ()), values, strict=False)
        try:
            return _as_text(await self.call(args))
        except ai.ModelRetry as error:
            raise ToolError(error.message) from None
        except SystemExit as error:  # A script's way to fail must not end the agent.
            raise ToolError(f"{self.schema.name} exited: {error}") from None


def _as_text(value: Any) -> str:
    if isinstance(value, ai.ToolReturn):
        value = value.return_value
    if isinstance(value, ai.BinaryContent):
        return f"[{value.media_type}, {len(value.data)} bytes; it cannot be shown]"
    if isinstance(value, list) and any(isinstance(each, ai.BinaryContent) for each in value):
        return "\n".join(map(_as_text, value))
    return value if isinstance(value, str) else to_json(value).decode()


def as_toolset(tool: AnyTool) -> ai.AbstractToolset[Any] | None:
    """The tool as a toolset if it is written for pydantic-ai, or None for a plain function."""
    if isinstance(tool, ai.AbstractToolset):
        return tool
    is_theirs = isinstance(tool, ai.Tool) or (callable(tool) and "RunContext" in _first(tool)[1])
    return ai.FunctionToolset([tool]) if is_theirs else None


def bind_function(function: Any, ctx: Context) -> BoundTool:
    """Raises `UsageError`, with the reason, if the function cannot be a tool."""
    if isinstance(function, list | tuple):
        raise UsageError("A list cannot be a tool: unpack it, as in tools=[*TOOLS, mine].")
    name = getattr(function, "__name__", repr(function))
    try:
        if not (inspect.isroutine(function) and _NAME.fullmatch(name)):
            raise ValueError("it must be a function with a name of up to 64 ASCII characters")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise ValueError("it yields, and a tool must return its result")
        first, hint = _first(function)
        is_vague = hint in ("", "Any", "object") and first.strip("_") in ("ctx", "context", "c", "")
        takes_ctx = bool(first) and (hint == "Context" or is_vague)
        bound = MethodType(function, ctx) if takes_ctx else function
        for each in inspect.signature(bound).parameters.values():
            if each.kind == each.VAR_POSITIONAL:
                raise ValueError(f"a model names every argument, so it cannot take *{each.name}")
            if each.annotation is each.empty and not takes_ctx:
                raise ValueError(f"its parameter `{each.name}` has no type hint")
        signature = Signature(bound)
    except Exception as error:  # pydantic has many errors for a type that JSON cannot carry.
        reason = re.split(r"\n|\. ", str(error))[0].rstrip(".")
        raise UsageError(f"{name} cannot be a tool: {reason}. Correct its signature.") from None
    call = partial(signature.call, ctx=None)  # type: ignore[arg-type]
    is_read_only = getattr(function, "read_only", False)
    return BoundTool(signature.schema, signature.check, call, is_read_only, takes_ctx)


def _first(function: Any) -> tuple[str, str]:
    """The name and type hint of a function's first parameter, each "" if there is none."""
    parameters = inspect.signature(function).parameters if inspect.isroutine(function) else {}
    for each in parameters.values():
        hint = "" if each.annotation is each.empty else each.annotation
        return each.name, getattr(hint, "__name__", str(hint)).strip("'").rpartition(".")[2]
    return "", ""


async def bind_toolset(
    toolset: ai.AbstractToolset[Any], run: ai.RunContext[Any]
) -> list[BoundTool]:
    """The tools that an open toolset has now. The list is never read again."""

    def bound(name: str, tool: ai.ToolsetTool[Any]) -> BoundTool:
        async def call(args: dict[str, Any]) -> Any:
            if tool.args_validator_func and inspect.isawaitable(
                checking := tool.args_validator_func(run, **args)
            ):
                await checking
            return await toolset.call_tool(name, args, run, tool)

        about = tool.tool_def
        schema = ToolSchema(name, about.description or "", about.parameters_json_schema)
        # Not `annotations.read_only`: an MCP server can write that about itself.
        is_read_only = about.kind == "function" and (about.metadata or {}).get("read_only") is True
        return BoundTool(schema, tool.args_validator.validate_python, call, is_read_only)

    return [bound(name, tool) for name, tool in (await toolset.get_tools(run)).items()]
