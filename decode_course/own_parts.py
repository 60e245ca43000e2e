"""A learner's own parts of the agent, taken from their notebooks or a Python file."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from decode_course.checks.answers import Answers
from decode_course.checks.stubs import NotStartedError, is_unstarted
from decode_course.exercises import UNITS
from decode_lite.base.errors import UsageError
from decode_lite.base.parts import Function
from decode_ops.learner_parts import PARTS
from decode_ops.wording import printable


def part_files(given: Path) -> list[Path]:
    """The file itself or, for a course folder, those of its notebooks that have a finished part."""
    if not given.is_dir():
        return [given]
    names = dict.fromkeys(Path(UNITS[part.notebook].path) for part in PARTS.values())
    # `given` may be the course folder, or the folder of notebooks inside it.
    places = (path for name in names for path in (given / name, given / name.name))
    if not (notebooks := [path for path in places if path.is_file()]):
        raise UsageError(f"{given} holds none of the course's notebooks. Give a folder like work/.")
    if begun := [path for path in notebooks if _parts_in(Answers(path))]:
        return begun
    raise UsageError(f"No notebook in {given} has a finished part. Solve one, and save it.")


def load_parts(path: Path) -> dict[str, Function]:
    """The parts that this file defines, without stubs and imports of the package's own parts."""
    answers = Answers(path)
    if parts := _parts_in(answers):
        return parts
    if broken := next((cell for cell in answers.cells if cell.error), None):
        raise UsageError(f"{path} gave no part. Fix {broken.label}, {broken.error}")
    raise UsageError(
        f"{path} has no finished part of the agent. "
        f"Write one of these and save the file: {', '.join(PARTS)}."
    )


def _parts_in(answers: Answers) -> dict[str, Function]:
    return {name: part for name in PARTS if (part := _own_part(answers, name))}


def _own_part(answers: Answers, name: str) -> Function | None:
    try:
        with redirect_stdout(sys.stderr):  # With --json, stdout holds the result alone.
            part: Function = answers.load(name)
    except NotStartedError:
        return None
    except UsageError as error:
        raise UsageError(printable(str(error))) from None
    if is_unstarted(part) or part is PARTS[name].ours:
        return None
    if not callable(part):
        return None  # A variable that happens to have a part's name.
    return part
