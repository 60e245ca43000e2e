"""Common mistakes in operators, numbers and order, each weighted by how common it is."""

import ast
import re
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import Any

#: A weight, a piece of the syntax tree, and the text to put in its place.
Mutation = tuple[float, Any, str]

OPERATORS: dict[str, dict[str, float]] = {
    "<": {"<=": 1, ">": 0.6, ">=": 0.35, "==": 0.12, "!=": 0.08},
    "<=": {"<": 1, ">=": 0.6, ">": 0.35, "==": 0.15},
    ">": {">=": 1, "<": 0.6, "<=": 0.35, "==": 0.12, "!=": 0.1},
    ">=": {">": 1, "<=": 0.6, "<": 0.35, "==": 0.15},
    "==": {"!=": 0.7, "<=": 0.3, ">=": 0.3, "<": 0.15, ">": 0.15, "in": 0.05},
    "!=": {"==": 0.8, "<": 0.15, ">": 0.15},
    "in": {"not in": 0.6},
    "not in": {"in": 0.6},
    "is": {"is not": 0.6, "==": 0.2},
    "is not": {"is": 0.6, "!=": 0.2},
    "+": {"-": 0.85, "*": 0.4, "/": 0.1},
    "-": {"+": 0.9, "*": 0.15, "/": 0.12},
    "*": {"/": 0.55, "+": 0.5, "**": 0.3, "//": 0.2, "-": 0.15},
    "/": {"*": 0.6, "//": 0.55, "-": 0.12, "%": 0.12, "+": 0.1},
    "//": {"/": 0.9, "%": 0.45, "*": 0.35},
    "%": {"//": 0.55, "/": 0.2, "*": 0.1},
    "**": {"*": 0.6},
    "&": {"|": 0.7, "^": 0.3, "-": 0.2},
    "|": {"&": 0.7, "^": 0.3, "-": 0.2},
    "^": {"|": 0.5, "&": 0.5, "**": 0.5},
    "<<": {">>": 0.7},
    ">>": {"<<": 0.7},
    "and": {"or": 0.8},
    "or": {"and": 0.8},
}
#: Calls that are easy to leave out, as templates around a value.
WRAPPERS = ["abs({})", "sorted({})", "list({})", "{}.strip()", "{}.lower()", "int({})", "-{}"]
LAST_ARGUMENTS = {"split": "1", "get": "0", "round": "2", "pop": "None"}


class Source:
    """The text behind the nodes of one file."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines

    def __call__(self, node: Any) -> str:
        return self.between(node.lineno, node.col_offset, node.end_col_offset)

    def between(self, line: int, start: int, end: int | None) -> str:
        # The parser counts columns in UTF-8 bytes.
        return self.lines[line - 1].encode()[start:end].decode(errors="replace")

    def tight(self, node: ast.expr) -> str:
        """The node's text, in brackets if an operator next to it could split it."""
        loose = isinstance(node, ast.BinOp | ast.BoolOp | ast.Compare | ast.IfExp | ast.UnaryOp)
        return f"({self(node)})" if loose else self(node)


def span(first: Any, start: int, end: int | None) -> ast.expr:
    """A stretch of the line on which `first` ends."""
    line = first.end_lineno
    return ast.Constant(None, lineno=line, end_lineno=line, col_offset=start, end_col_offset=end)


def mutations(node: ast.AST, text: Source) -> Iterator[Mutation]:
    """Every general rewrite of this one node."""
    in_expressions = (_operators, _numbers, _bounds, _order, _logic)
    for family in (*in_expressions, _accumulations, _statements, _omissions):
        yield from family(node, text)


def _operators(node: ast.AST, text: Source) -> Iterator[Mutation]:
    match node:
        case ast.Compare():
            parts = [node.left, *node.comparators]
        case ast.BinOp():
            parts = [node.left, node.right]
        case ast.BoolOp():
            parts = node.values
        case ast.AugAssign():
            parts = [node.target, node.value]
        case _:
            return
    for left, right in pairwise(parts):
        if left.end_lineno == right.lineno:
            gaps = [span(left, left.end_col_offset or 0, right.col_offset)]
        else:
            start = ast.Constant(None, end_lineno=right.lineno)
            gaps = [span(left, left.end_col_offset or 0, None), span(start, 0, right.col_offset)]
        for gap in gaps:
            old = text(gap).strip(" \t()\\")
            for new, weight in _alternatives(old, node).items():
                yield weight, gap, text(gap).replace(old, new)


def _alternatives(operator: str, node: ast.AST) -> dict[str, float]:
    if isinstance(node, ast.AugAssign) and operator:
        return {"=": 0.25} | {f"{k}=": w for k, w in OPERATORS.get(operator[:-1], {}).items()}
    return OPERATORS.get(operator, {})


def _numbers(node: ast.AST, text: Source) -> Iterator[Mutation]:
    match node:
        case ast.Constant(value=bool(value)):
            yield 0.6, node, str(not value)
        case ast.Constant(value=int(value)):
            weight = 0.6 if value < 3 else 0.35
            yield weight, node, str(value + 1)
            yield weight * (1 if value else 0.4), node, str(value - 1)
            yield 0.06, node, str(value + 2)
            if value >= 10 and value % 10 == 0:
                yield from [(0.2, node, str(value * 10)), (0.2, node, str(value // 10))]
        case ast.Constant(value=float(value)):
            for other in (value * 10, value / 10, value + 1, value - 1, 1 - value, 0.0):
                yield 0.15, node, str(round(other, 10))
        case ast.UnaryOp(op=ast.USub()):
            yield 0.4, node, text.tight(node.operand)
            if text(node) == "-1":
                yield 0.45, node, "0"
        case ast.BinOp(op=ast.Add() | ast.Sub(), right=ast.Constant(value=1)):
            yield 0.75, node, text(node.left)
        case ast.BinOp():
            yield from [(0.1, node, text(node.left)), (0.07, node, text(node.right))]


def _bounds(node: ast.AST, text: Source) -> Iterator[Mutation]:
    weight, values = 0.0, list[ast.expr | None]()
    match node:
        case ast.Call(func=ast.Name(id="range")):
            weight, values = 0.8, [*node.args[:2]]
            if len(node.args) == 1:
                yield 0.3, node.args[0], f"1, {text(node.args[0])}"
                yield 0.2, node.args[0], f"1, {text(node.args[0])} + 1"
            if len(node.args) == 2:
                yield 0.3, node, f"range({text(node.args[1])})"
        case ast.Call(func=ast.Name(id="enumerate"), args=[items], keywords=[]):
            yield 0.5, items, f"{text(items)}, 1"
        case ast.Call(func=ast.Name(id="len")):
            weight, values = 0.3, [node]
        case ast.Call():
            weight, values = 0.07, [*node.args]
        case ast.Slice(lower=lower, upper=upper, step=None):
            weight, values = 0.65, [lower, upper]
            low, high = (text(bound) if bound else "" for bound in (lower, upper))
            yield 0.3, node, f"{high}:{low}"
            yield 0.15, node, f"{'' if low else 1}:{high}"
            yield 0.15, node, f"{low}:{'' if high else -1}"
            if isinstance(lower or upper, ast.Name) and not (low and high):
                yield from ((0.25, node, f"-{low}{high}:"), (0.12, node, f":-{low}{high}"))
        case ast.Subscript(slice=ast.Name() | ast.BinOp()):
            weight, values = 0.3, [node.slice]
        case ast.Compare(ops=[ast.Eq() | ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
            weight, values = 0.07, [*node.comparators]
        case ast.Return() | ast.Assign() | ast.AugAssign():
            weight, values = 0.2, [node.value]
        case ast.BinOp(op=ast.Mult() | ast.Div() | ast.FloorDiv() | ast.Mod() | ast.Pow()):
            for side in (node.left, node.right):
                if not isinstance(side, ast.Constant):
                    yield 0.35, side, f"({text(side)} - 1)"
                    yield 0.2, side, f"({text(side)} + 1)"
    for value in values:
        numeric = ast.Name | ast.Attribute | ast.BinOp | ast.Call | ast.Subscript
        if isinstance(value, numeric) and not re.search(r"[-+] 1$", text(value)):
            yield from ((weight, value, f"{text(value)} {sign} 1") for sign in "+-")


def _order(node: ast.AST, text: Source) -> Iterator[Mutation]:
    weight, parts = 0.0, list[ast.expr]()
    match node:
        case ast.Call(func=ast.Name(id="min" | "max")):
            return
        case ast.Call():
            weight, parts = 0.65, [arg for arg in node.args if not isinstance(arg, ast.Starred)]
            if len(parts) < 2:
                weight, parts = 0.3, [keyword.value for keyword in node.keywords if keyword.arg]
        case ast.BinOp(op=op):
            weight = {ast.Add: 0.15, ast.Mult: 0, ast.BitAnd: 0}.get(type(op), 0.55)
            parts = [node.left, node.right]
            yield from _regroupings(node, text)
        case ast.Tuple() | ast.List() if len(node.elts) < 5:
            weight, parts = 0.4 if isinstance(node, ast.Tuple) else 0.15, node.elts
        case ast.IfExp():
            weight, parts = 0.5, [node.body, node.orelse]
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            weight, parts = 0.12, [node.left, *node.comparators]
        case ast.Subscript(value=ast.Subscript() as inner):
            weight, parts = 0.5, [inner.slice, node.slice]
        case ast.JoinedStr():
            weight, parts = 0.3, [v.value for v in node.values if isinstance(v, ast.FormattedValue)]
    for (i, a), (j, b) in combinations(enumerate(parts[:6]), 2):
        if weight and a.lineno == b.end_lineno and a.col_offset < b.col_offset:
            both = span(a, a.col_offset, b.end_col_offset)
            middle = text.between(a.lineno, a.end_col_offset or 0, b.col_offset)
            yield weight / (j - i), both, text(b) + middle + text(a)
            if isinstance(node, ast.BinOp):
                symbol = middle.strip(" ()")
                yield weight * 0.6, node, f"{text.tight(b)} {symbol} {text.tight(a)}"


def _regroupings(node: ast.BinOp, text: Source) -> Iterator[Mutation]:
    left, right = node.left, node.right
    groups = [(left.right, right)] if isinstance(left, ast.BinOp) else []
    groups += [(left, right.left)] if isinstance(right, ast.BinOp) else []
    for first, last in groups:
        if node.lineno == node.end_lineno:
            group = span(first, first.col_offset, last.end_col_offset)
            yield 0.3, group, f"({text(group)})"
    if groups and (bare := re.sub(r"(?<![\w\])])\(([^()]*)\)", r"\1", text(node), count=1)):
        yield 0.15, node, bare


def _logic(node: ast.AST, text: Source) -> Iterator[Mutation]:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield 0.7, node, text(node).removeprefix("not").strip()
        yield 0.2, node, f"{text(node.operand)} is None"
    tests = [node.test] if isinstance(node, ast.If | ast.While | ast.IfExp) else []
    tests += node.ifs if isinstance(node, ast.comprehension) else []
    if isinstance(node, ast.BoolOp):
        tests = node.values
        yield from ((0.12, node, text(value)) for value in node.values)
    for test in tests:
        if not isinstance(test, ast.Compare | ast.UnaryOp):
            yield 0.15 if isinstance(test, ast.BoolOp) else 0.45, test, f"not {text.tight(test)}"
        if isinstance(test, ast.Name | ast.Attribute):
            yield 0.2, test, f"{text(test)} is not None"
        if isinstance(test, ast.Compare) and text(test).endswith(" is None"):
            yield 0.15, test, f"not {text(test.left)}"


def _accumulations(node: ast.AST, text: Source) -> Iterator[Mutation]:
    """`=` where `+=` was meant, which needs a target that already has a value."""
    if not isinstance(node, ast.FunctionDef) or node.name == "__init__":
        return
    assignments = [each for each in ast.walk(node) if isinstance(each, ast.Assign)]
    known = {arg.arg for arg in node.args.args}
    for each in sorted(assignments, key=lambda each: each.lineno):
        target, value = text(each.targets[0]), text(each.value)
        if each.lineno == each.end_lineno and (target in known or re.search(r"[.\[]", target)):
            scale = 0.1 if target in value else 1
            for operator, weight in (("+=", 0.5), ("-=", 0.25), ("*=", 0.1)):
                yield weight * scale, each, f"{target} {operator} {value}"
        known.add(target)


def _omissions(node: ast.AST, text: Source) -> Iterator[Mutation]:
    """A call or an argument that was left out, or one that should have been."""
    if isinstance(node, ast.For | ast.comprehension):
        yield 0.15, node.iter, f"sorted({text(node.iter)})"
        yield 0.1, node.iter, f"reversed({text(node.iter)})"
    if isinstance(node, ast.Call) and node.lineno == node.end_lineno:
        given: list[ast.expr | ast.keyword] = [*node.args, *node.keywords]
        if len(given) > 1:
            rest = span(node, given[-2].end_col_offset or 0, given[-1].end_col_offset)
            yield 0.2 if node.keywords else 0.08, rest, ""
        extra = LAST_ARGUMENTS.get(text(node.func).split(".")[-1])
        if extra and len(given) == 1:
            yield 0.3, node, f"{text(node)[:-1]}, {extra})"


def _statements(node: ast.AST, text: Source) -> Iterator[Mutation]:
    match node:
        case ast.Break():
            yield 0.6, node, "continue"
        case ast.Continue():
            yield 0.6, node, "break"
        case ast.FunctionDef(body=[*_, ast.Expr() as last]):
            yield 0.1 if ".append(" in text(last) else 0.6, last, f"return {text(last)}"
        case ast.FunctionDef(body=[*_, ast.Assign(targets=[ast.Name(id=name)]) as last]):
            yield 0.8, last, f"{text(last)}\n{' ' * last.col_offset}return {name}"
        case ast.For(body=[_, *_, last]) | ast.While(body=[_, *_, last]):
            outdented = text.between(node.lineno, 0, node.col_offset) + text(last)
            weight = 1.5 if isinstance(last, ast.Return) else 0.05
            if last.lineno == last.end_lineno:
                yield weight, span(last, 0, last.end_col_offset), outdented
        case ast.Call(func=ast.Name(id="sorted") | ast.Attribute(attr="sort")):
            if "reverse" not in text(node):
                comma = ", " if node.args or node.keywords else ""
                yield 0.6, node, f"{text(node)[:-1]}{comma}reverse=True)"
        case ast.Call(func=ast.Name(), args=[only], keywords=[]):
            yield 0.08, node, text.tight(only)
        case ast.Call(func=ast.Attribute(value=receiver), args=[], keywords=[]):
            yield 0.08, node, text(receiver)
            if text(node).endswith(".pop()"):
                yield 0.6, node, f"{text(receiver)}.pop(0)"
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name)))):
            yield 0.08, node, f"{name} = {text(node)}"
            yield 0.06, node, f"return {text(node)}"
    if isinstance(node, ast.Return | ast.Assign) and node.value:
        value = node.value
        if isinstance(value, ast.Name | ast.Attribute | ast.Call | ast.BinOp | ast.Subscript):
            for wrapper in WRAPPERS:
                inner = text(value) if "({})" in wrapper else text.tight(value)
                yield 0.05, value, wrapper.format(inner)
            yield 0.08, value, f"not {text.tight(value)}"
