"""Wrong names and wrong literals: what else in the project could have been meant here?"""

import ast
import builtins
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher, get_close_matches

from decode_course.practice_model.mutations import Mutation, Source, span
from decode_course.practice_model.suspects import Function, Suspects, Unit

#: Names that are mistaken for each other, whole or as one word of a longer name.
FAMILIES = re.split(
    r",\s+",
    """min max, any all, sum len, floor ceil, int round float, sorted reversed list, list set,
    upper lower title capitalize, strip lstrip rstrip, startswith endswith, find rfind,
    index rindex count, split rsplit, partition rpartition, ljust rjust, append extend,
    append appendleft, pop popleft, get pop setdefault, keys values items, add discard remove,
    union intersection difference, issubset issuperset, match search fullmatch, sin cos,
    isdigit isalpha isalnum, isupper islower, left right, start end, first last, low high, lo hi,
    width height, row col, rows cols, x y, i j, a b, prev next, head tail, old new, src dst,
    ValueError TypeError KeyError IndexError""",
)
METHODS = {name for kind in (str, list, dict, set) for name in dir(kind) if name[0] != "_"}


class Names:
    """The vocabulary of a project, and the mutations that draw on it."""

    def __init__(self, suspects: Suspects) -> None:
        self.suspects = suspects
        self.errors = "\n".join(failure.error for failure in suspects.failing)
        complaint = r"(?:name|attribute|variable|argument|KeyError:) '(\w+)'"
        self.unknown = set(re.findall(complaint, re.sub(r"'NoneType' .*", "", self.errors)))
        self.uses: Counter[str] = Counter()
        #: The attributes and keys that each file uses on each name, such as `self`.
        self.members: dict[tuple[str, str], set[str]] = {}
        self.strings: set[str] = set()
        for unit in suspects.units:
            for node in unit.nodes:
                self._note(unit, node)

    def _note(self, unit: Unit, node: ast.AST) -> None:
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                self.uses[name] += 1
            case ast.Attribute(value=value, attr=name):
                self.uses[name] += isinstance(node.ctx, ast.Load)
                self.members.setdefault(_holder(unit, value), set()).add(name)
            case ast.Subscript(slice=ast.Constant(value=str(key))):
                self.members.setdefault((unit.path, "[]"), set()).add(key)
            case ast.Constant(value=str(string)) if len(string) < 30:
                self.strings.add(string)

    def mutations(self, unit: Unit, text: Source) -> Iterator[Mutation]:
        """Every name and literal in the unit, replaced by each plausible other one."""
        called = {node.func for node in unit.nodes if isinstance(node, ast.Call)}
        variables = [node for node in unit.nodes if isinstance(node, ast.Name)]
        bound = dict.fromkeys(unit.parameters, 0)
        bound |= {node.arg: 0 for node in unit.nodes if isinstance(node, ast.arg)}
        for node in sorted(variables, key=lambda node: node.lineno):
            if isinstance(node.ctx, ast.Store):
                bound.setdefault(node.id, node.lineno)
        bound = {name: line for name, line in bound.items() if name not in ("self", "cls", "_")}
        loops = [node.target for node in unit.nodes if isinstance(node, ast.comprehension)]
        targets = (node for loop in loops for node in ast.walk(loop) if isinstance(node, ast.Name))
        inline = {(node.id, node.lineno) for node in targets}
        reads = Counter(node.id for node in variables if isinstance(node.ctx, ast.Load))
        for each in unit.nodes:
            match each:
                case ast.Name(id=name) if name in bound:
                    here = each.lineno
                    others = [n for n, line in bound.items() if line < here or (n, here) in inline]
                    idle = {other for other in others if not reads[other]}
                    scale = 1 if isinstance(each.ctx, ast.Load) and reads[name] > 1 else 0.4
                    yield from self._swaps(each, name, others, idle, scale)
                    newer = [n for n in _made_from(name, unit) if bound.get(n, 0) < here]
                    yield from ((0.45 * scale / len(newer), each, other) for other in newer)
                case ast.Name(id=name) if name not in ("self", "cls"):
                    yield from self._global(unit, each, list(bound), each in called)
                case ast.Attribute():
                    yield from self._attribute(unit, each, each in called)
                case ast.Constant(value=str(value)) if len(value) < 60:
                    yield from self._string(unit, each, value, text)
                case ast.Constant(value=int() | float()) if not isinstance(each.value, bool):
                    yield from self._number(unit, each)
                case ast.Call():
                    yield from self._arguments(each, text)

    def _swaps(
        self, node: ast.expr, name: str, others: Iterable[str], idle: set[str], scale: float = 1
    ) -> Iterator[Mutation]:
        """A name that is defined and never used is very likely the one that was meant."""
        others = sorted(set(others) - {name})
        for other in others:
            likeness = SequenceMatcher(None, name, other).ratio()
            weight = scale * (0.25 + 0.35 * likeness) / len(others) ** 0.5
            weight *= 6 if other in idle else 2 if other in _confusable_names(name) else 1
            yield weight * (30 * likeness**2 + 2 if name in self.unknown else 1), node, other

    def _global(self, unit: Unit, node: ast.Name, local: list[str], called: bool) -> list[Mutation]:
        peers = [u for u in self.suspects.source if u.path == unit.path and not u.owner]
        if node.id in self.unknown:
            known = [*local, *(name for peer in peers for name in peer.defines), *dir(builtins)]
            near = [*get_close_matches(node.id, known, 3, 0.5), *local]
            return [*self._swaps(node, node.id, near, set()), (1, node, f"self.{node.id}")]
        kin = [name for name in _confusable_names(node.id) if hasattr(builtins, name)]
        found = [(0.8 if k in ("min", "max", "any", "all") else 0.25, node, k) for k in kin]
        if node.id in self.suspects.by_name and not hasattr(builtins, node.id):
            alike = [u for u in peers if isinstance(u.node, ast.Assign | ast.AnnAssign) != called]
            names = [name for peer in alike if peer is not unit for name in peer.defines]
            names = [name for name in names if not name.startswith("__")]
            idle = {name for name in names if not self.uses[name]}
            found += self._swaps(node, node.id, names, idle, 0.8)
        return found

    def _attribute(self, unit: Unit, node: ast.Attribute, called: bool) -> Iterator[Mutation]:
        end = node.end_col_offset or 0
        place, name = span(node, end - len(node.attr.encode()), end), node.attr
        others = set(self.members[_holder(unit, node.value)])
        classes = {u.owner for u in self.suspects.by_name.get(name, ()) if u.owner}
        others |= {n for u in self.suspects.source if u.owner in classes for n in u.defines}
        others = {n for n in others if self._is_method(n) == called and not n.startswith("__")}
        if name in self.unknown:
            vocabulary = sorted({*self.uses, *self.suspects.by_name, *METHODS})
            others.update(get_close_matches(name, vocabulary, 4))
        # A method that nothing here calls is ordinary; a field that nothing reads is not.
        idle = {other for other in others if not self.uses[other] and not called}
        yield from self._swaps(place, name, others, idle, 0.6 if called else 1.2)
        kin = [k for k in _confusable_names(name) if called or k in self.uses]
        yield from ((0.6 / len(kin) ** 0.5, place, other) for other in kin)
        if not called and self._is_method(name) and isinstance(node.ctx, ast.Load):
            yield 0.5, place, f"{name}()"

    def _is_method(self, name: str) -> bool:
        units = self.suspects.by_name.get(name, ())
        functions = (unit.node for unit in units if isinstance(unit.node, Function))
        decorators = (" ".join(map(ast.unparse, each.decorator_list)) for each in functions)
        return any("property" not in each for each in decorators) or (not units and name in METHODS)

    def _string(self, unit: Unit, node: ast.expr, value: str, text: Source) -> Iterator[Mutation]:
        keys = self.members.get((unit.path, "[]"), set())
        near = get_close_matches(value, sorted(self.strings - {value}), 2, 0.7)
        others = dict.fromkeys(near, 0.12)
        if value in keys:
            others |= dict.fromkeys(sorted(keys), 0.3 / len(keys) ** 0.5)
        for pair in re.findall(r"""(['"])(.*?)\1 [=!]= (['"])(.*?)\3""", self.errors)[:3]:
            got, wanted = pair[1], pair[3]
            others |= {wanted: 1.2} if got == value else {}
            for tag, a, b, c, d in SequenceMatcher(None, got, wanted).get_opcodes():
                if tag != "equal" and got[a:b] and got[a:b] in value:
                    others.setdefault(value.replace(got[a:b], wanted[c:d], 1), 0.4)
                elif tag == "insert" and value and got[:a].endswith(value):
                    others.setdefault(value + wanted[c:d], 0.4)
        for other, weight in others.items():
            if value and value in text(node) and node.lineno == node.end_lineno:
                scale = 20 if value in self.unknown else 1
                yield weight * scale, node, text(node).replace(value, other, 1)

    def _number(self, unit: Unit, node: ast.Constant) -> Iterator[Mutation]:
        """Numbers that the unit's own comments and code mention, or that the tests expected."""
        own = "\n".join(unit.lines[max(0, unit.node.lineno - 2) : unit.node.end_lineno])
        for source, weight in ((own, 0.2), (self.errors, 0.1)):
            numbers = sorted(set(re.findall(r"(?<![\w.])(?:0|[1-9]\d*)(?:\.\d+)?\b", source)))[:8]
            yield from ((weight / len(numbers) ** 0.5, node, number) for number in numbers)
        for other in (7, 10, 12, 24, 60, 100, 365, 1000, 1024, 3600):
            if isinstance(node.value, int) and node.value > 5 and 0.4 < node.value / other < 2.5:
                yield 0.15, node, str(other)

    def _arguments(self, call: ast.Call, text: Source) -> Iterator[Mutation]:
        """Arguments that are named like the callee's parameters, put in the callee's order."""
        given = [text(arg) for arg in call.args]
        if len(given) < 2 or call.args[0].lineno != call.args[-1].end_lineno:
            return
        for callee in self.suspects.by_name.get(text(call.func).split(".")[-1], ()):
            order = list(given)
            for index, parameter in enumerate(callee.parameters[: len(given)]):
                at = [i for i, arg in enumerate(order) if arg.split(".")[-1] == parameter]
                if at:
                    order[index], order[at[0]] = order[at[0]], order[index]
            if order != given:
                first, last = call.args[0], call.args[-1]
                yield 3, span(first, first.col_offset, last.end_col_offset), ", ".join(order)


def _made_from(name: str, unit: Unit) -> list[str]:
    """Variables such as `ordered` in `ordered = sorted(name)`, which often supersede `name`."""
    return [
        node.targets[0].id
        for node in unit.assignments
        if isinstance(node.targets[0], ast.Name)
        and any(isinstance(each, ast.Name) and each.id == name for each in ast.walk(node.value))
    ]


def _holder(unit: Unit, value: ast.expr) -> tuple[str, str]:
    name = value.id if isinstance(value, ast.Name) else ""
    return unit.path, unit.owner.name if unit.owner and name == "self" else name


def _confusable_names(name: str) -> list[str]:
    parts = name.split("_")
    return [
        "_".join([*parts[:index], other, *parts[index + 1 :]])
        for index, part in enumerate(parts)
        for family in map(str.split, FAMILIES)
        if part in family
        for other in family
        if other != part
    ]
