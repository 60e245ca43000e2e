"""Missing guards. The test says what should happen, and its arguments hint at when."""

import ast
import re
from collections.abc import Iterator
from itertools import chain, pairwise, permutations
from typing import Any

from decode_course.practice_model.mutations import Mutation, Source, span
from decode_course.practice_model.report import Failure
from decode_course.practice_model.suspects import Function, Suspects, Unit

#: Pieces of code, each with a weight.
Options = dict[str, float]
EDGE = re.compile(r"not [\w.()]+|\w+ (is None|[<=]=? 0)")


def guards(suspects: Suspects, failure: Failure, unit: Unit) -> Iterator[Mutation]:
    """Each `if condition: outcome` that could stand in the unit and satisfy the failing test."""
    if not isinstance(unit.node, Function):
        return
    frames, tests = suspects.frames(failure), suspects.tests_of(failure)
    crash = next((line for where, line in reversed(frames) if where is unit), 0)
    checks = [_statement(test, line) for test, line in frames if test in tests]
    outcomes = _outcomes(checks[-1] if checks else None, failure)
    unraised = re.search("DID NOT RAISE|not raised", failure.error)
    raises_already = any(isinstance(node, ast.Raise) for node in unit.nodes)
    scale = (1.5 if raises_already else 3) if unraised else 1.5 if crash else 0.3
    conditions = _conditions(unit, _arguments(unit, checks, tests, failure), failure)
    if not crash and not unraised:
        # Any wider condition would only write the test's answer into the code.
        conditions = {code: weight for code, weight in conditions.items() if EDGE.fullmatch(code)}
        outcomes = {c: 1 for c, w in outcomes.items() if w > 0.7 and not re.search("[2-9]", c)}
    conditions = _best(conditions, _borrowed(suspects, unit))
    body = unit.node.body[1:] if ast.get_docstring(unit.node) else unit.node.body
    places = [(place, conditions, outcomes) for place in body[:1]]
    if crashed := _statement(unit, crash):
        text = Source(unit.lines)
        yield from _inline(crashed, failure, text)
        loops = (node for node in unit.nodes if isinstance(node, ast.For) and node is not crashed)
        looping = any(crashed in ast.walk(loop) for loop in loops)
        actions = outcomes | ({"continue": 0.9} if looping else {})
        places.append((crashed, _best({}, _hazards(crashed, failure, text)), actions))
    if unraised:
        places += _after_assignments(body, outcomes)
    for place, tests_for, actions in places:
        indent = unit.lines[place.lineno - 1][: place.col_offset]
        step = "\t" if "\t" in indent else "    "
        start = span(ast.Constant(None, end_lineno=place.lineno), 0, 0)
        for condition, when in tests_for.items():
            for action, what in actions.items():
                guard = f"{indent}if {condition}:\n{indent}{step}{action}\n"
                yield scale * when * what, start, guard


def _statement(unit: Unit, line: int) -> ast.stmt | None:
    """The `with` block around this line of a test, or else the innermost statement."""
    statements = (node for node in unit.nodes if isinstance(node, ast.stmt))
    around = [node for node in statements if node.lineno <= line <= (node.end_lineno or 0)]
    raising = [n for n in around if isinstance(n, ast.With) and "aises" in ast.unparse(n.items[0])]
    return (raising or around or [None])[-1]


def _outcomes(check: ast.stmt | None, failure: Failure) -> Options:
    found: Options = {}
    for node in ast.walk(check) if check else ():
        match node:
            case ast.Call(args=[kind, *rest]) if "aises" in ast.unparse(node.func):
                patterns = [keyword.value for keyword in node.keywords if keyword.arg == "match"]
                patterns += rest[:1] if "Regex" in ast.unparse(node.func) else []
                name = ast.unparse(kind.elts[0] if isinstance(kind, ast.Tuple) else kind)
                return {f"raise {name.split('.')[-1]}({_message(patterns, failure)})": 1}
            case (
                ast.Compare(comparators=[value])
                | ast.Call(func=ast.Attribute(attr="assertEqual"), args=[_, value])
            ):
                if isinstance(value, ast.Call) and "approx(" in ast.unparse(value) and value.args:
                    value = value.args[0]
                if _literal(value) is not ...:
                    found[f"return {ast.unparse(value)}"] = 1
            case ast.Assert(test=ast.UnaryOp()) | ast.Attribute(attr="assertFalse"):
                found["return False"] = 1
            case ast.Assert(test=ast.Call()) | ast.Attribute(attr="assertTrue"):
                found["return True"] = 1
            case ast.Attribute(attr="assertIsNone"):
                found["return None"] = 1
    for value in re.findall(r"(?m)assert .* (?:==|is) (\S{1,20})$", failure.error)[:1]:
        found.setdefault(f"return {value}", 0.8)
    spare = 0.12 if found else 0.5
    return {f"return {value}": spare for value in ("None", "0", "[]", '""', "False")} | found


def _message(patterns: list[ast.expr], failure: Failure) -> str:
    """A message that the test's pattern matches, or else one made from the test's name."""
    texts = [n.value for p in patterns for n in ast.walk(p) if isinstance(n, ast.Constant)]
    texts += re.findall(
        r"""(?:str\(.*\) == |assert (?=["'].* in str))["'](.*?)["']""", failure.text
    )
    message = failure.function.removeprefix("test_").replace("_", " ")
    if texts:
        pattern = re.sub(r"\(\?i\)|^\^|\$$", "", str(texts[0]).split("|")[0])
        message = re.sub(r"\\(.)", r"\1", re.sub(r"\.[*+]", " ", pattern))
    return repr(message) if re.search(r'["\\\n]', message) else f'"{message}"'


def _literal(node: ast.expr) -> Any:
    """The value of a literal, or `...` for anything else."""
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return ...


def _arguments(
    unit: Unit, checks: list[ast.stmt | None], tests: list[Unit], failure: Failure
) -> dict[str, Any]:
    """The literals that the failing statement passes to the unit, by parameter."""
    names = {*unit.defines, *([unit.owner.name] if unit.owner and "init__" in unit.name else [])}
    values: dict[str, Any] = {}
    variables = {name: value for test in tests for name, value in _variables(test, failure)}

    def value_of(node: ast.expr) -> Any:
        return variables.get(node.id, ...) if isinstance(node, ast.Name) else _literal(node)

    trees = filter(None, checks or [test.node for test in tests])
    for node in chain.from_iterable(map(ast.walk, trees)):
        if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] in names:
            values |= dict(zip(unit.parameters, map(value_of, node.args), strict=False))
            values |= {keyword.arg or "": value_of(keyword.value) for keyword in node.keywords}
    return values


def _variables(test: Unit, failure: Failure) -> Iterator[tuple[str, Any]]:
    """The literals that the test assigns, and those of its failing parametrised case."""
    yield from ((ast.unparse(node.targets[0]), _literal(node.value)) for node in test.assignments)
    for node in test.nodes:
        match node:
            case ast.Call(
                func=ast.Attribute(attr="parametrize"), args=[header, ast.List() as table]
            ):
                names = re.findall(r"\w+", ast.unparse(header))
                for index, row in enumerate(map(_literal, table.elts)):
                    cells = row if len(names) > 1 and isinstance(row, tuple | list) else [row]
                    case = dict(zip(names, cells, strict=False))
                    ids = [
                        f"{k}{index}" if isinstance(v, list | dict | tuple) else str(v)
                        for k, v in case.items()
                    ]
                    if failure.test.endswith(f"[{'-'.join(ids)}]"):
                        yield from case.items()


def _conditions(unit: Unit, values: dict[str, Any], failure: Failure) -> Options:
    found: Options = {}
    for name in unit.parameters:
        found |= _edge_cases(name, values.get(name, ...))
    for a, b in permutations(unit.parameters[:4], 2):
        x, y = values.get(a, ...), values.get(b, ...)
        if isinstance(x, int | float) and isinstance(y, int | float):
            found |= {f"{a} > {b}": 0.5} if x > y else {f"{a} == {b}": 0.4} if x == y else {}
        elif isinstance(x, list | str | tuple) and isinstance(y, int):
            found |= {f"{b} > len({a})": 0.5} if y > len(x) else {}
            found |= {f"{b} >= len({a})": 0.45} if y >= len(x) else {}
        elif isinstance(x, list | str | tuple) and type(x) is type(y) and a < b:
            found[f"len({a}) != len({b})"] = 0.9
        else:
            found |= {f"{a} > {b}": 0.08, f"{b} not in {a}": 0.08}
    own = set(re.findall(r"self\.\w+\b(?!\()", ast.unparse(unit.node)))
    fields = set(re.findall(r"(self\.\w+) = ", ast.unparse(unit.owner))) if unit.owner else set()
    for field in sorted(own | fields) if "init__" not in unit.name else ():
        near = 1 if field in own else 0.3
        found |= {f"not {field}": (0.3 if unit.parameters else 1) * near, field: 0.1 * near}
        for name in unit.parameters:
            for relation, weight in ((">", 0.5), ("not in", 0.4), ("in", 0.35)):
                fits = (relation == ">") == isinstance(values.get(name, 0), int | float)
                found[f"{name} {relation} {field}"] = weight * near * (1.4 if fits else 0.6)
        found |= {f"len({other}) >= {field}": 0.1 for other in sorted(own - {field})}
    if "NoneType" in failure.error:
        found |= {f"{name} is None": 1.1 for name in unit.parameters if values.get(name) is None}
    return found


def _edge_cases(name: str, value: Any) -> Options:
    match value:
        case None:
            return {f"{name} is None": 1, f"not {name}": 0.5}
        case int() | float() if value < 0:
            ranges = {f"not 0 <= {name} <= 100": 0.3, f"not 0 <= {name} <= 1": 0.25}
            return {f"{name} < 0": 1, f"{name} <= 0": 0.7} | ranges
        case 0:
            return {f"{name} == 0": 0.9, f"{name} <= 0": 1, f"{name} < 2": 0.3}
        case int() | float():
            limits = [limit for limit in (1, 12, 100, 255) if value > limit][-1:]
            found = {f"not 0 <= {name} <= {limit}": 0.25 for limit in limits}
            return found | ({f"{name} < 2": 0.6} if value < 2 else {})
        case str() if value.isspace():
            return {f"not {name}.strip()": 1}
        case str() | list() | tuple() | dict() | set():
            short = {f"len({name}) < 2": 0.5 if len(value) < 2 else 0.02}
            return short if value else short | {f"not {name}": 1.1}
    likely = {f"not {name}": 0.45, f"{name} <= 0": 0.35, f"{name} < 0": 0.3}
    return likely | {f"{name} is None": 0.2, f"len({name}) < 2": 0.08}


def _borrowed(suspects: Suspects, unit: Unit) -> Iterator[tuple[str, float]]:
    """The guards of neighbouring functions, where their names make sense here."""
    known = {*unit.parameters, "self", "len", "isinstance"}
    for other in suspects.source:
        for node in other.nodes if other.path == unit.path and other is not unit else ():
            if isinstance(node, ast.If) and isinstance(node.body[0], ast.Raise | ast.Return):
                used = {n.id for n in ast.walk(node.test) if isinstance(n, ast.Name)}
                if used <= known:
                    yield ast.unparse(node.test), 0.6


def _after_assignments(
    body: list[ast.stmt], outcomes: Options
) -> Iterator[tuple[ast.stmt, Options, Options]]:
    """Guards on the variables that a function works out in its first few lines."""
    known: list[str] = []
    for earlier, place in pairwise(body[:5]):
        if isinstance(earlier, ast.Assign):
            nodes = ast.walk(earlier.targets[0])
            new = [n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store]
            known += new
            found = {code: w / 2 for name in new for code, w in _edge_cases(name, ...).items()}
            for a, b in permutations(known[-3:], 2):
                found |= {f"{a} > {b}": 0.2, f"{a} >= {b}": 0.08}
            yield place, found, outcomes


def _hazards(statement: ast.stmt, failure: Failure, text: Source) -> Iterator[tuple[str, float]]:
    """Conditions under which the statement would crash in the way that it did."""
    for node in (n for n in ast.walk(statement) if getattr(n, "end_lineno", 0) == statement.lineno):
        match node:
            case ast.BinOp(op=ast.Div() | ast.FloorDiv() | ast.Mod()) if "Zero" in failure.error:
                yield f"{text(node.right)} == 0", 0.95
            case ast.Subscript(value=value, slice=key) if "KeyError" in failure.error:
                yield f"{text(key)} not in {text(value)}", 0.9
            case ast.Subscript(value=value, slice=key) if "IndexError" in failure.error:
                yield f"not {text(value)}", 0.7
                yield f"{text(key)} >= len({text(value)})", 0.3
            case ast.Attribute(value=value) | ast.Subscript(value=value) if (
                "NoneType" in failure.error
            ):
                yield f"{text(value)} is None", 0.8
            case ast.Name(id=name, ctx=ast.Load()) if name not in ("self", "len"):
                yield f"{name} is None" if "NoneType" in failure.error else f"not {name}", 0.25


def _inline(statement: ast.stmt, failure: Failure, text: Source) -> Iterator[Mutation]:
    """Guards that fit inside the crashing line."""
    if isinstance(statement, ast.If | ast.While):
        for hazard, weight in _hazards(statement, failure, text):
            safe = hazard.replace(" is None", " is not None").replace(" not in ", " in ")
            safe = safe.replace(" >= ", " < ").replace(" == 0", " != 0").removeprefix("not ")
            yield 1.5 * weight, statement.test, f"{safe} and {text(statement.test)}"
            yield weight, statement.test, f"{hazard} or {text(statement.test)}"
    for node in ast.walk(statement) if "KeyError" in failure.error else ():
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
            for default in (", 0", "", ", []"):
                yield 1, node, f"{text(node.value)}.get({text(node.slice)}{default})"
        if isinstance(node, ast.AugAssign) and isinstance(slot := node.target, ast.Subscript):
            start = f"{text(slot.value)}.get({text(slot.slice)}, 0)"
            yield 2, node, f"{text(slot)} = {start} + {text(node.value)}"


def _best(options: Options, more: Iterator[tuple[str, float]]) -> Options:
    for code, weight in more:
        options[code] = max(weight, options.get(code, 0))
    return options
