"""Which of a student's files are the work for this lab."""

import posixpath
import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from decode_course.checks.answers import Answers
from decode_course.checks.stubs import is_stub
from decode_course.exercises import UNITS, Unit
from decode_course.exercises.lab04.submission import FILES
from decode_course.grading.archives import Node, read_all
from decode_course.grading.records import Files, SubmissionError
from decode_course.notebook_files import parse
from decode_lite.base.errors import UsageError

NOTEBOOK = re.compile(r"(?i)\.ipynb(\.txt|\.json)?$")
#: The files that show a folder to be a lab-04 submission.
TELLING = ("harness.sh", "backpressure.py", "harness.log", "prompt.md")
#: What Canvas adds to a file name that the student has used before.
_REUSED = r"-(\d+|[0-9a-f-]{36})"
#: A clone of the course holds the reference answers, which are never the student's.
_OURS = re.compile(r"(^|/)(solutions/labs/lab-\d\d|tests/course)/")


def work_in(nodes: dict[str, Node], unit: Unit, notes: list[str]) -> Files:
    """The chosen notebook with the files beside it, or the chosen folder, with short paths."""
    nodes = {path: node for path, node in nodes.items() if not _OURS.search(path)}
    if unit.is_folder:
        return read_all(_restore_paths(_under(_pick_folder(nodes, notes), nodes), notes))
    notebooks = read_all({path: node for path, node in nodes.items() if NOTEBOOK.search(path)})
    chosen = pick_notebook(dict.fromkeys(nodes, b"") | dict(notebooks), unit)
    if len(notebooks) > 1:
        others = _listed(path for path in notebooks if path != chosen)
        notes.append(f"Graded {chosen}, and not {others}. No other has more answers begun.")
    folder, name = posixpath.split(chosen)
    beside = {p: node for p, node in _under(folder, nodes).items() if not NOTEBOOK.search(p)}
    return {name: notebooks[chosen], **read_all(beside)}


def pick_notebook(files: Files, unit: Unit) -> str:
    """The notebook with most answers begun. A tie goes to the lab's own name, then to the first."""
    notebooks = [path for path in files if NOTEBOOK.search(path)]
    if not notebooks:
        raise SubmissionError("no_work", f"There is no notebook. Found: {_listed(files)}.")
    fitting = [path for path in notebooks if _defined(files[path], unit)]
    if len(fitting) > 1:
        return max(fitting, key=lambda path: _rank(path, files[path], unit))
    if not fitting and (other := _unit_of(files[notebooks[0]])):
        cause = f"{notebooks[0]} holds the exercises of {other.id}, and none of {unit.id}."
        raise SubmissionError("wrong_lab", f"{cause} The right file is needed.")
    return (fitting or notebooks)[0]


def _unit_of(notebook: bytes) -> Unit | None:
    """The unit that a whole notebook is from. One name may be a helper, such as `verify`."""
    try:
        parse(notebook, "")
    except (UsageError, RecursionError):
        return None
    unit = max(UNITS.values(), key=lambda each: _defined(notebook, each))
    return unit if _defined(notebook, unit) > 1 else None


def _defined(notebook: bytes, unit: Unit) -> int:
    """How many of the unit's names it seems to define. A search is much quicker than a parse."""
    names, data = "|".join(unit.names).encode(), notebook.replace(b"\0", b"")
    functions = re.findall(rb"def +(%s) *\(" % names, data)
    return len({*functions, *re.findall(rb'(?:"|\\n)(%s) *=' % names, data)})


def _rank(path: str, notebook: bytes, unit: Unit) -> tuple[int, int, bool]:
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, "copy.ipynb")).write_bytes(notebook)
        try:
            found = Answers(copy).definitions
        except UsageError:
            return -1, 0, False
    begun = sum(any(not is_stub(each.node) for each in found[name]) for name in unit.names)
    has_our_name = re.fullmatch(rf"(?i){unit.id}({_REUSED})?\.ipynb", posixpath.basename(path))
    return begun, _defined(notebook, unit), bool(has_our_name)


def _pick_folder(nodes: dict[str, Node], notes: list[str]) -> str:
    """The folder with most of the files that are asked for. A starter comes last."""
    names = [posixpath.split(path) for path in nodes]
    held = Counter(folder for folder, name in names if _asked_for(name))
    folders = [*dict.fromkeys(f for f, name in names if _asked_for(name).lower() in TELLING)]
    if not folders:
        raise SubmissionError("no_work", f"There is no harness.sh. Found: {_listed(nodes)}.")
    chosen = max(folders, key=lambda each: (not each.endswith("starter"), held[each]))
    if others := [each or "." for each in folders if each != chosen]:
        notes.append(f"Graded the folder {chosen or '.'}, the fullest, and not {_listed(others)}.")
    return chosen


def _restore_paths(nodes: dict[str, Node], notes: list[str]) -> dict[str, Node]:
    """Restore file paths: single uploads lose their folder, and Canvas may number them."""
    placed: dict[str, Node] = {}
    for path, node in nodes.items():
        place = _asked_for(path) or path
        if place in placed or ("/" in place and place != path and place in nodes):
            notes.append(f"{path} was left out, since there is another {place}.")
            continue
        placed[place] = node
        if place.lower() != path.lower():
            notes.append(f"{path} was read as {place}.")
    return placed


def _asked_for(name: str) -> str:
    plain = re.sub(rf"{_REUSED}(?=\.\w+$)", "", name.lower())
    return next((each for each in FILES if posixpath.basename(each).lower() == plain), "")


def _under(folder: str, nodes: dict[str, Node]) -> dict[str, Node]:
    start = f"{folder}/" if folder else ""
    return {path[len(start) :]: node for path, node in nodes.items() if path.startswith(start)}


def _listed(paths: Iterable[str]) -> str:
    names = list(paths)
    return (", ".join(names[:5]) or "nothing") + f" and {len(names) - 5} more" * (len(names) > 5)
