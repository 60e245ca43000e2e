"""Which files matter: the failing tests, their tracebacks, and whatever those import."""

import ast
import re
import sys
import warnings
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from decode_course.practice_model.report import Report

MAX_FILES = 40
TEST_FILE = re.compile(r"(^|/)(tests?/|(test_?[^/]*|[^/]*_tests?|conftest)\.py$)")


def is_test(path: str, command: str) -> bool:
    """Whether the file judges the code, and so must never be edited."""
    is_script = path in re.findall(r"(?:\./)?([\w/.-]+\.py)", command) and "doctest" not in command
    module = path.removesuffix(".py").replace("/", ".")
    is_module = "unittest" in command and module in command.split()
    return is_script or is_module or bool(TEST_FILE.search(path))


@lru_cache(maxsize=256)
def parse(text: str) -> ast.Module:
    """The file's syntax tree, which is empty if the file is not valid Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def locate(path: str, known: Collection[str]) -> str | None:
    """The known file that a traceback's path, which may be absolute, refers to."""
    return max((k for k in known if f"/{path}".endswith(f"/{k}")), key=len, default=None)


def relevant(
    report: Report, command: str, files: dict[str, str], listing: tuple[str, ...] | None
) -> list[str]:
    """The files to have read, as far as can be told from those read already."""
    named = [test.partition("::")[0] for test in sorted(report.failed) if ".py" in test]
    named += [path for failure in report.failures for path, _ in failure.frames]
    named += re.findall(r"[\w/.-]+\.py\b", command)
    found = [p if not p.startswith(("/", "..")) else locate(p, listing or ()) for p in named]
    paths = list(dict.fromkeys(path.removeprefix("./") for path in found if path))
    paths = paths or [path for path in listing or () if is_test(path, command)]
    paths += [path for path in listing or () if path.endswith("conftest.py") and path not in paths]
    for path in paths:
        for module in _imports(path, files.get(path, "")):
            paths += [p for p in _files_of(module, listing) if p not in paths]
    if all(path in files and is_test(path, command) for path in paths):
        # The tests reach the code in some way that imports do not show, such as a subprocess.
        paths += [path for path in listing or () if not is_test(path, command)]
    return paths[:MAX_FILES]


@lru_cache(maxsize=256)
def _imports(path: str, text: str) -> list[str]:
    return list(dict.fromkeys(_modules(PurePosixPath(path), parse(text))))


def _modules(path: PurePosixPath, tree: ast.Module) -> Iterator[str]:
    """Imported modules as paths. One that ends in `?` may be just a name in its parent."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.replace(".", "/") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = path.parts[: -node.level] if node.level else ()
            module = [*package, *filter(None, (node.module or "").split("."))]
            yield "/".join(module)
            yield from ("/".join([*module, alias.name]) + "?" for alias in node.names)


@lru_cache(maxsize=4096)
def _files_of(module: str, listing: tuple[str, ...] | None) -> list[str]:
    foreign = module.partition("/")[0].rstrip("?") in {*sys.stdlib_module_names, "pytest", ""}
    if listing is None:
        return [] if foreign or module.endswith("?") else [f"{module}.py"]
    endings = (f"/{module.rstrip('?')}.py", f"/{module.rstrip('?')}/__init__.py")
    matches = [path for path in listing if f"/{path}".endswith(endings)]
    return sorted(matches, key=len)[:2]
