"""A right answer that is built on the learner's own wrong one still gets a verdict."""

import re
from functools import cache, partial

import nbformat
import pytest

from decode_course import blanks
from decode_course.checks.answers import Answers
from decode_course.checks.verdict import examine
from decode_course.exercises import find
from tests.course.grading.classes import ROOT
from tests.course.test_answers import FUNCTIONS, answers_file, labels
from tests.sampling import sampled


@cache
def solved_cells(unit):
    cells = nbformat.read(ROOT / "solutions" / unit.path.removeprefix("notebooks/"), 4).cells
    return [blanks.worked(cell.source) for cell in cells if cell.cell_type == "code"]


def built_on(helper):
    """The exercises whose solutions call `helper`."""
    unit = find(helper)[0]
    callers = [cell for cell in solved_cells(unit) if re.search(rf"(?<!def )\b{helper}\(", cell)]
    defined = {name for cell in callers for name in blanks.defined_names(cell)}
    return [name for name in unit.names if name in defined and name != helper]


PAIRS = [(helper, name) for helper in FUNCTIONS for name in built_on(helper)]


@pytest.mark.parametrize(("helper", "name"), sampled(PAIRS, keep=PAIRS[:2]))
def test_a_wrong_helper_does_not_break_the_check(helper, name):
    unit, exercise = find(name)
    master = Answers(ROOT / "solutions" / unit.path.removeprefix("notebooks/"))

    def load(label):
        answer = master.load(name)
        assert helper in answer.__globals__
        answer.__globals__[helper] = Answers(answers_file(helper)).load(label)
        return answer

    verdicts = {x: examine(exercise, partial(load, x)) for x in labels(helper, "wrong_")}
    assert not {label: str(each) for label, each in verdicts.items() if each.status == "error"}


def test_the_gauntlet_is_among_them():
    assert ("run_in_copy", "against_stallers") in PAIRS
