"""Reads what a verifier reported: each test's outcome, and the files that hold the tests."""

import re
from collections.abc import Callable, Collection, Iterable
from itertools import accumulate
from typing import NamedTuple
from xml.etree import ElementTree

_BEST_TO_WORST = ("passed", "skipped", "failed", "unloadable")
_CARGO = re.compile(r"(?m)^test (?P<name>\S+) (- should panic )?\.\.\. (?:(?P<ok>ok)|FAILED)$")
_NODE = re.compile(r"(?m)^ *(?:(?P<ok>ok)|not ok) \d+ - (?P<name>[^#\n]+)$")
#: Node lists a file as a test only if it cannot be loaded or has none.
_JS_FILE = re.compile(r".*\.[cm]?[jt]s")


class Origin(NamedTuple):
    """A test's name, and where a report says that it is: a path, or a dotted module and class."""

    name: str
    place: str


def read_junit(xml: bytes) -> dict[str, str]:
    """Each test's outcome. A test that is listed twice counts by its worse one."""
    return _worst(
        (".".join(filter(None, [case.get("classname"), case.get("name")])), _outcome(case))
        for case in ElementTree.fromstring(xml).iter("testcase")
    )


def read_output(output: str) -> dict[str, str]:
    """The outcomes that `cargo test` or `node --test` printed. A skipped test is left out."""
    found = (_NODE if "# Subtest: " in output else _CARGO).finditer(output)
    rows = ((each["name"], "passed" if each["ok"] else "failed") for each in found)
    return _worst(row for row in rows if not _JS_FILE.fullmatch(row[0]))


def read_origins(xml: bytes) -> set[Origin]:
    return {
        Origin(case.get("name", "").partition("[")[0], place)
        for case in ElementTree.fromstring(xml).iter("testcase")
        if (place := case.get("file") or case.get("classname"))
    }


def files_with_tests(
    origins: Iterable[Origin], paths: Collection[str], read: Callable[[str], bytes]
) -> set[str]:
    """The paths that hold these tests. A doctest or a linter names the code under test instead."""
    by_name: dict[str, list[str]] = {}
    for path in paths if origins else ():
        by_name.setdefault(path.rpartition("/")[2], []).append(path)
    found = set()
    for name, place in origins:
        modules = [f"{path}.py" for path in accumulate(place.split("."), "{}/{}".format)]
        for said in [place.removeprefix("./"), *modules]:
            for path in by_name.get(said.rpartition("/")[2], ()):
                is_there = f"/{path}".endswith(f"/{said}") or said.endswith(f"/{path}")
                if is_there and path not in found and _defines(path, name, read):
                    found.add(path)
    return found


def _defines(path: str, test: str, read: Callable[[str], bytes]) -> bool:
    if not path.endswith(".py"):
        return not path.endswith(".rs")
    is_module_doctest = f"/{path}".endswith(f"/{test}.py")
    return f"def {test}(".encode() in read(path) and not is_module_doctest


def _worst(outcomes: Iterable[tuple[str, str]]) -> dict[str, str]:
    tests: dict[str, str] = {}
    for name, outcome in outcomes:
        tests[name] = max(outcome, tests.get(name, "passed"), key=_BEST_TO_WORST.index)
    return tests


def _outcome(case: ElementTree.Element) -> str:
    if case.find("error[@message='collection failure']") is not None:
        return "unloadable"
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    # GoogleTest and CTest mark a disabled test by its status alone.
    never_ran = case.find("skipped") is not None or case.get("status") in ("notrun", "disabled")
    return "skipped" if never_ran else "passed"
