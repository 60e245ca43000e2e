"""Loads an answer from a saved file, with its dependencies and none of the demo code."""

import ast
import builtins
import inspect
import linecache
import re
import sys
from collections import defaultdict
from contextlib import chdir
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

from decode_course.checks.cells import Cell, read_cells
from decode_course.checks.statements import DEFINITIONS, IMPORTS, Statement, statements_in
from decode_course.checks.stubs import NotStartedError, is_stub
from decode_lite.base.errors import UsageError


class Answers:
    """The answers in a notebook or Python file. Nothing in it runs until `load` is called."""

    def __init__(self, path: Path) -> None:
        self.cells = read_cells(path)
        self.folder = path.absolute().parent
        self.statements = statements_in(self.cells)
        self.definitions: dict[str, list[Statement]] = defaultdict(list)
        for statement in self.statements:
            for name in statement.defines:
                self.definitions[name].append(statement)

    def load(self, name: str) -> Any:
        """The answer, in a namespace of its own. Raises `NotStartedError` or `UsageError`."""
        namespace = _run(self.plan(name), self.folder, name)
        if name not in namespace:
            raise NotStartedError(name)
        return namespace[name]

    def plan(self, name: str) -> list[Statement]:
        """The statements that `load` would run, compiled and in order."""
        answer = self._answer(name)
        checks = (s.position for s in self.statements[answer.position :] if s.checks(name))
        in_cell = (s.position + 1 for s in self.statements if s.cell is answer.cell)
        horizon = next(checks, None) or max(in_cell)
        return sorted(self._needed(name, answer, horizon), key=lambda each: each.position)

    def mentions(self, name: str) -> bool:
        """Whether the file has a definition of `name`, even an unfinished one."""
        is_defined = any(not isinstance(each.node, IMPORTS) for each in self.definitions[name])
        return is_defined or self._broken_cell(name) is not None

    def source(self, name: str) -> str:
        """The answer's own definition as it was written, or nothing if there is none."""
        try:
            answer = self._answer(name)
        except (NotStartedError, UsageError):
            return cell.source if (cell := self._broken_cell(name)) else ""
        match answer.node:
            case ast.Assign(value=ast.Name(other)):  # Another name for the real thing.
                answer = (self.definitions[other] or [answer])[-1]
        lines = answer.cell.source.split("\n")
        return "\n".join(lines[answer.node.lineno - 1 : answer.node.end_lineno])

    def _answer(self, name: str) -> Statement:
        """The last real definition, rather than a stub, an import or a demo's variable."""
        real = [each for each in self.definitions[name] if not is_stub(each.node)]
        if functions := [each for each in real if self._is_own_function(each.node)]:
            return functions[-1]
        self._refuse_broken(name, name)
        if not real:
            raise NotStartedError(name)
        last_check = max((s.position for s in self.statements if s.checks(name)), default=0)
        before = [each for each in self.definitions[name] if each.position < last_check]
        if before and is_stub(before[-1].node) and all(isinstance(s.node, IMPORTS) for s in real):
            raise NotStartedError(name)
        return ([each for each in real if each.position < last_check] or real)[-1]

    def _is_own_function(self, node: ast.stmt) -> bool:
        match node:
            case ast.Assign(value=ast.Lambda()):
                return True
            case ast.Assign(value=ast.Name(other)):
                return any(isinstance(each.node, DEFINITIONS) for each in self.definitions[other])
        return isinstance(node, DEFINITIONS)

    def _needed(self, name: str, answer: Statement, horizon: int) -> set[Statement]:
        """`answer` and its dependencies, as defined at `horizon`, where it is checked."""
        needed: set[Statement] = set()
        waiting = [answer, *self._changes(name, answer, horizon, name)]
        while waiting:
            if (user := waiting.pop()) in needed:
                continue
            needed.add(user)
            is_deferred = isinstance(user.node, DEFINITIONS)
            for used in _uses(user, name):
                if used in user.defines and is_deferred:
                    continue
                if used == name and (is_deferred or user.position > answer.position):
                    continue
                waiting += self._sources(used, user, horizon if is_deferred else None, name)
        return needed

    def _sources(self, used: str, user: Statement, at: int | None, name: str) -> list[Statement]:
        """The statements that give `used` its value: at position `at`, or else as `user` runs."""
        found = [each for each in self.definitions[used] if each is not user]
        found = [each for each in found if not is_stub(each.node)] or found
        limit = user.position if at is None else at
        if not found:
            self._refuse_broken(used, name)
            return [] if hasattr(builtins, used) else self.definitions["*"]
        earlier = [each for each in self.definitions[used] if each.position < limit]
        if beside := [each for each in earlier if each.cell is user.cell]:
            source = beside[-1]
        elif hasattr(builtins, used) and not earlier and not isinstance(found[0].node, DEFINITIONS):
            return []
        else:
            source = next((each for each in reversed(found) if each.position < limit), found[0])
        if isinstance(source.node, ast.Import):  # `import os.path` adds to `import os`.
            return [source, *(each for each in found if _imports_submodule(each.node))]
        return [source, *self._changes(used, source, limit, name)]

    def _changes(self, used: str, source: Statement, limit: int, name: str) -> list[Statement]:
        """The statements that go on building a value, leaving out demos that run the answer."""
        if isinstance(source.node, IMPORTS):
            return []
        changes = []
        for each in self.statements[source.position + 1 :]:
            if used in each.defines or (each.position >= limit and source.position < limit):
                break
            if source.position >= limit and each.cell is not source.cell:
                break
            if used in each.changes and (used == name or name not in _uses(each, name)):
                changes.append(each)
        return changes

    def _refuse_broken(self, used: str, name: str) -> None:
        if cell := self._broken_cell(used):
            raise _unloadable(name, f"{cell.label}, {cell.error}")

    def _broken_cell(self, used: str) -> Cell | None:
        """A cell that does not parse, but seems to define `used`."""
        start = rf"(?m)^(((async +)?def|class) +{used}\b|{used} *[:=]|(from|import) .*\b{used}\b)"
        return next((c for c in self.cells if c.error and re.search(start, c.source)), None)


def _imports_submodule(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import) and "." in node.names[0].name and not node.names[0].asname


def _uses(statement: Statement, name: str) -> list[str]:
    try:
        return sorted(statement.uses)
    except (SyntaxError, RecursionError) as error:
        raise _failed(name, statement, error) from None


def _run(statements: list[Statement], folder: Path, name: str) -> dict[str, Any]:
    # Dataclasses look their module up by name, so it has to be registered.
    title = next(each for n in count(1) if (each := f"answer_{n}") not in sys.modules)
    module = sys.modules[title] = ModuleType(title)
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # A notebook can import the files beside it.
    with chdir(folder):
        while statements:
            # Cells may be out of order, so a statement that lacks a name is retried later.
            errors = {s: e for s in statements if (e := _execute(s, vars(module), name))}
            if len(errors) == len(statements):
                raise _failed(name, *next(iter(errors.items())))
            statements = list(errors)
    return vars(module)


def _execute(statement: Statement, namespace: dict[str, Any], name: str) -> NameError | None:
    label, source = statement.cell.label, statement.cell.source
    linecache.cache[label] = (len(source), None, [f"{x}\n" for x in source.split("\n")], label)
    try:
        if inspect.iscoroutine(pending := eval(statement.code, namespace)):
            import asyncio

            asyncio.run(pending)
    except NameError as error:
        return error
    except (Exception, SystemExit) as error:
        raise _failed(name, statement, error) from None
    return None


def _failed(name: str, statement: Statement, error: BaseException) -> UsageError:
    place = f"{statement.cell.label}, line {statement.node.lineno}"
    return _unloadable(name, f"{place}: {type(error).__name__}: {str(error)[:300]}")


def _unloadable(name: str, cause: str) -> UsageError:
    return UsageError(f"Your {name} cannot be loaded. {cause}\nFix that and save the file.")
