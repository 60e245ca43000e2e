"""A test runner for lab 5's project. It runs the real files, without starting pytest."""

import builtins
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import SkipTest


def quick_tests(folder: str | Path) -> tuple[dict[str, str], str]:
    """Each test's outcome, and a line for each failure. It obeys a conftest.py's set-up hook."""
    results, conftest = {}, Path(folder, "conftest.py")
    hooks = vars(_load(conftest)) if conftest.exists() else {}
    for path in sorted(Path(folder).glob("test_*.py")):
        try:
            names = vars(_load(path))
        except Exception:
            results[path.name] = "failed"
            continue
        for name in (name for name in names if name.startswith("test_")):
            results[name] = _outcome(names[name], hooks.get("pytest_runtest_setup"))
    failures = [f"FAILED {name}" for name, outcome in results.items() if outcome == "failed"]
    return results, "\n".join([*failures, f"{len(failures)} of {len(results)} failed"])


def _outcome(test: Any, set_up: Any) -> str:
    try:
        if set_up:
            set_up(test)
        test()
    except SkipTest:
        return "skipped"
    except Exception:
        return "failed"
    return "passed"


def _load(path: Path) -> ModuleType:
    """Run a file, and its neighbours when it imports them, with no cache to go stale."""

    def importer(name: str, *rest: Any) -> ModuleType:
        neighbour = path.with_name(f"{name}.py")
        return _load(neighbour) if neighbour.exists() else __import__(name, *rest)

    module = ModuleType(path.stem)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": importer}
    exec(compile(path.read_bytes(), path.name, "exec", optimize=0), vars(module))
    return module
