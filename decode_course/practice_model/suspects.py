"""Fault localisation: suspects the code that failing tests reach and passing tests do not."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from decode_course.practice_model.project import is_test, locate, parse
from decode_course.practice_model.report import Failure, Report

Function = ast.FunctionDef | ast.AsyncFunctionDef
#: How strongly a test depends on each unit: 1 for one it names, less for each step beyond.
Reach = dict["Unit", float]


@dataclass(eq=False)
class Unit:
    """A function, a method, or a statement outside any function."""

    path: str
    node: ast.stmt
    owner: ast.ClassDef | None
    lines: list[str]

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.node))

    @cached_property
    def defines(self) -> list[str]:
        if isinstance(self.node, Function):
            return [self.node.name]
        if isinstance(self.node, ast.Import | ast.ImportFrom):
            return [alias.asname or alias.name for alias in self.node.names]
        return self.variables

    @cached_property
    def variables(self) -> list[str]:
        return [n.id for n in self.nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store]

    @cached_property
    def assignments(self) -> list[ast.Assign]:
        return [node for node in self.nodes if isinstance(node, ast.Assign)]

    @cached_property
    def name(self) -> str:
        return ".".join([*([self.owner.name] if self.owner else []), *self.defines[:1]])

    @cached_property
    def parameters(self) -> list[str]:
        if not isinstance(self.node, Function):
            return []
        args = self.node.args
        names = [arg.arg for arg in [*args.posonlyargs, *args.args, *args.kwonlyargs]]
        return [name for name in names if name not in ("self", "cls")]

    @cached_property
    def mentions(self) -> list[str]:
        """Every name that could lead to another unit. A parameter may be a fixture."""
        names = [n.id for n in self.nodes if isinstance(n, ast.Name) and n.id not in self.variables]
        names += [n.attr for n in self.nodes if isinstance(n, ast.Attribute)]
        names += [n.name for n in self.nodes if isinstance(n, ast.alias) and n.asname]
        if self.owner:
            names += [base.id for base in self.owner.bases if isinstance(base, ast.Name)]
            names += ["setUp", "setup_method"]
        return names + self.parameters

    @property
    def looks_like_a_test(self) -> bool:
        """Tests can live in a file with any name, even beside the code."""
        bases = map(ast.unparse, self.owner.bases if self.owner else ())
        return self.name.startswith(("test_", "Test")) or any("TestCase" in base for base in bases)

    def holds(self, line: int) -> bool:
        return self.node.lineno <= line <= (self.node.end_lineno or 0)


class Suspects:
    """A call graph, by name alone, laid over one test report."""

    def __init__(self, files: dict[str, str], report: Report, command: str) -> None:
        self.files, self.report = files, report
        self.units = [unit for path, text in files.items() for unit in _units(path, text)]
        self.tests = [u for u in self.units if is_test(u.path, command) or u.looks_like_a_test]
        self.source = [unit for unit in self.units if unit not in self.tests]
        self.by_name: dict[str, list[Unit]] = {}
        for unit in self.units:
            for name in unit.defines:
                self.by_name.setdefault(name, []).append(unit)
            # Using a class runs its special methods without naming them.
            if unit.owner and (not isinstance(unit.node, Function) or "__" in unit.name):
                self.by_name.setdefault(unit.owner.name, []).append(unit)
        self.failing = {failure: self._reach_of(failure) for failure in report.failures[:30]}

    def tests_of(self, failure: Failure) -> list[Unit]:
        """The test's own code, or the failing statement of a plain script."""
        in_traceback = [unit for unit, _ in self.frames(failure) if unit in self.tests]
        return in_traceback or [unit for unit in self.tests if failure.function in unit.defines]

    def frames(self, failure: Failure) -> list[tuple[Unit, int]]:
        """The traceback, as units and line numbers."""
        places = [(locate(path, self.files), line) for path, line in failure.frames[-20:]]
        return [(u, n) for path, n in places for u in self.units if u.path == path and u.holds(n)]

    def scores(self) -> dict[Unit, float]:
        """How suspicious each source unit is, from just above 0 to about 1."""
        failed = {failure.function for failure in self.failing}
        tests = [unit for unit in self.tests if unit.name.split(".")[-1].startswith("test")]
        passing = [self._reach(t.mentions) for t in tests if t.defines[0] not in failed]
        cleared = Counter(unit for reach in passing for unit in reach)
        titles = {word for name in failed for word in words(name)}
        scores = {}
        for unit in self.source:
            pulls = [reach.get(unit, 0) for reach in self.failing.values()] or [1]
            share = sum(map(bool, pulls)) / len(pulls)
            innocence = (1 + cleared[unit] / len(pulls)) ** 0.6
            in_title = 1.4 if unit.defines and words(unit.defines[0]) & titles else 1
            scores[unit] = max(0.004, sum(pulls) / len(pulls) * share * in_title / innocence)
        return scores

    def _reach_of(self, failure: Failure) -> Reach:
        tests, frames = self.tests_of(failure), self.frames(failure)
        printed = re.findall(r"\w+", failure.text)
        named = [name for test in tests for name in test.mentions] or printed
        reach = {unit: 0.7 * pull for unit, pull in self._reach(named).items()}
        failing_line = " ".join(unit.lines[line - 1] for unit, line in frames if unit in tests)
        reach |= self._reach(re.findall(r"\w+", failing_line), floor=reach)
        for unit, _ in frames:
            reach[unit] = 1.3
        return reach

    def _reach(self, names: Iterable[str], floor: Reach | None = None) -> Reach:
        reach: Reach = {}
        queue = [(name, 1.0) for name in names]
        for name, pull in queue:
            for unit in self.by_name.get(name, ()):
                if unit not in reach:
                    implicit = name not in unit.defines and "init__" not in unit.name
                    reach[unit] = pull * (0.6 if implicit else 1)
                    queue += [(mention, reach[unit] * 0.8) for mention in unit.mentions]
        return {unit: max(pull, (floor or {}).get(unit, 0)) for unit, pull in reach.items()}


def words(name: str) -> set[str]:
    """The words of a snake_case name, cut short so that `parse` matches `parsing`."""
    return {word[:4] for word in name.lower().split("_") if len(word) > 2} - {"test"}


def _units(path: str, text: str) -> Iterator[Unit]:
    lines = text.split("\n")
    queue: list[tuple[ast.stmt, ast.ClassDef | None]] = [(n, None) for n in parse(text).body]
    for node, owner in queue:
        if isinstance(node, ast.ClassDef):
            queue += [(member, node) for member in node.body]
        elif not lines[node.lineno - 1].startswith("if __name__") or is_test(path, ""):
            yield Unit(path, node, owner, lines)
