"""What each top-level statement defines, changes and uses."""

import __future__

import ast
import dis
import warnings
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from types import CodeType

from decode_course.checks.cells import Cell

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
_MUTATORS = {
    *("append", "extend", "insert", "add", "update", "setdefault"),
    *("remove", "discard", "pop", "clear", "sort", "reverse"),
}


@dataclass(frozen=True, eq=False)
class Statement:
    """A top-level statement. `position` counts through the whole file."""

    node: ast.stmt
    cell: Cell
    position: int
    flags: int

    @cached_property
    def defines(self) -> set[str]:
        return {name for node in _simple(self.node) for name in _defined(node)}

    @cached_property
    def changes(self) -> set[str]:
        """The names whose values it alters, as `RULES["x"] = 1` and `PROMPT += "..."` do."""
        return {name for node in _simple(self.node) for name in _changed(node)}

    @cached_property
    def code(self) -> CodeType:
        module, flags = ast.Module([self.node], []), self.flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        with warnings.catch_warnings(action="ignore"):
            code: CodeType = compile(module, self.cell.label, "exec", flags, dont_inherit=True)
        return code

    @cached_property
    def uses(self) -> set[str]:
        """The global names that it reads. The compiler knows which names are only local."""
        return set(_globals_read(self.code))

    def checks(self, name: str) -> bool:
        """Whether this is the call that checks `name`."""
        match self.node:
            case ast.Expr(ast.Call(ast.Name("require_all"))):
                return True
            case ast.Expr(ast.Call(ast.Name("check"), [ast.Constant(given) | ast.Name(given)])):
                return given == name
        return False


def statements_in(cells: list[Cell]) -> list[Statement]:
    """Every statement in order, with one import for each name imported."""
    nodes = [(each, cell) for cell in cells for node in cell.body for each in _split(node)]
    is_lazy = any(isinstance(n, ast.ImportFrom) and n.module == "__future__" for n, _ in nodes)
    flags = __future__.annotations.compiler_flag if is_lazy else 0
    return [Statement(node, cell, position, flags) for position, (node, cell) in enumerate(nodes)]


def _split(node: ast.stmt) -> Iterator[ast.stmt]:
    if isinstance(node, IMPORTS):
        for alias in node.names:
            single = copy(node)
            single.names = [alias]
            yield single
    elif not (isinstance(node, ast.If) and _is_main_guard(node.test)):
        yield node


def _is_main_guard(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
    return False


def _simple(node: ast.AST) -> Iterator[ast.AST]:
    """A statement and those inside its `if`, `try`, `with` and loops, but not its functions."""
    yield node
    if not isinstance(node, DEFINITIONS):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _simple(child)


def _defined(node: ast.AST) -> list[str]:
    if isinstance(node, DEFINITIONS):
        return [node.name]
    if isinstance(node, IMPORTS):
        return [alias.asname or alias.name.partition(".")[0] for alias in node.names]
    if type(node).__name__ == "TypeAlias":  # Python 3.11 has no such class.
        return [vars(node)["name"].id]
    inside = (each for target in _targets(node) for each in ast.walk(target))
    return [n.id for n in inside if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


def _changed(node: ast.AST) -> list[str]:
    match node:
        case ast.AugAssign(target):
            targets: list[ast.expr] = [target]
        case ast.Expr(ast.Call(ast.Attribute(owner, method))) if method in _MUTATORS:
            targets = [owner]
        case _:
            written = node.targets if isinstance(node, ast.Delete) else _targets(node)
            targets = [each for each in written if not isinstance(each, ast.Name)]
    return [name for name in map(_root, targets) if name]


def _targets(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.AnnAssign) and node.value:
        return [node.target]
    return node.targets if isinstance(node, ast.Assign) else []


def _root(node: ast.expr) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def _globals_read(code: CodeType) -> Iterator[str]:
    stored = set()
    for step in dis.get_instructions(code):
        if step.opname == "STORE_NAME":
            stored.add(step.argval)
        elif step.opname in ("LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS") or (
            step.opname == "LOAD_NAME" and step.argval not in stored
        ):
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_read(constant)
