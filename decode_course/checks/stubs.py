"""Distinguishes an answer that has not been started from one that is wrong."""

import ast
import inspect
from textwrap import dedent
from typing import Any


class NotStartedError(Exception):
    """There is no answer by that name yet."""


def is_unstarted(answer: Any) -> bool:
    """Whether a live answer is an empty constant or a function that is still a stub."""
    if not inspect.isfunction(answer):
        return _is_empty(answer)
    names = getattr(inspect.unwrap(answer), "__code__", answer.__code__).co_names
    if names and "NotImplementedError" not in names:  # No stub, and reading its source is slow.
        return False
    try:
        node = ast.parse(dedent(inspect.getsource(answer))).body[0]
    except (OSError, SyntaxError, IndexError):
        return False
    return is_stub(node)


def is_stub(node: ast.stmt) -> bool:
    """Whether a statement only holds the place of a definition."""
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return isinstance(node.value, ast.Constant) and _is_empty(node.value.value)
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return False
    last = node.body[-1]
    if isinstance(last, ast.Raise) and ast.unparse(last).startswith("raise NotImplementedError"):
        return not any(isinstance(inner, ast.Return) for inner in ast.walk(node))
    return all(map(_does_nothing, node.body))


def _does_nothing(node: ast.stmt) -> bool:
    is_literal = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_literal or isinstance(node, ast.Pass)


def _is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip() in ("", "...")
    return value is None or value is ... or (isinstance(value, list | tuple | dict) and not value)
