"""Checking an answer that is a folder of files, on the learner's own machine."""

import sys
from functools import cache
from pathlib import Path

from decode_course.checks.exercise import Exercise
from decode_course.checks.verdict import Verdict, examine


def examine_folder(exercise: Exercise, folder: Path | str | None) -> Verdict:
    """Probe and judge one rubric item. With no folder, the item is not started."""
    if not isinstance(folder, Path | str):
        return examine(exercise, lambda: None)
    _say_if_unsandboxed()
    path = Path(folder).absolute()  # The probe runs in another directory.
    return examine(exercise, lambda: path)


@cache
def _say_if_unsandboxed() -> None:
    from decode_course.exercises.lab04.stage import HOST_NOTICE, has_bubblewrap

    if not has_bubblewrap():
        print(HOST_NOTICE, file=sys.stderr)
