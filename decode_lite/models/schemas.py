"""A Python function as a model sees it. pydantic-ai reads the signature and the docstring."""

from collections.abc import Callable
from typing import Any

from pydantic_ai import Tool

from decode_lite.base.messages import ToolSchema


class Signature:
    """One tool's schema, and the check that arguments fit it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        tool = Tool(function, takes_ctx=False)
        self._validator, self.call = tool.function_schema.validator, tool.function_schema.call
        self.schema = ToolSchema(
            tool.name, tool.description or "", tool.tool_def.parameters_json_schema
        )

    def check(self, args: dict[str, Any]) -> dict[str, Any]:
        """The arguments in their right types. Raises pydantic's `ValidationError` otherwise."""
        return dict(self._validator.validate_python(args))
