"""Notebook 7's tasks, its loop's switches and its widget."""

import asyncio

import pytest

from decode_course import trials
from decode_course.exercises.notebook07.hidden_check import objection
from decode_course.trials import Harness, lay_out, tiny_tasks, try_loop, try_once
from decode_course.widgets.scores import Sliders


@pytest.mark.parametrize("task", tiny_tasks().values(), ids=tiny_tasks())
def test_the_solution_passes_the_hidden_check_and_the_bug_does_not(task):
    assert objection(task["hidden"], task["files"] | task["solution"]) is None
    assert "AssertionError" in objection(task["hidden"], task["files"])


def test_code_that_exits_early_earns_nothing_in_a_trial_or_a_check():
    task = tiny_tasks()["postage"] | {"solution": {"postage.py": "raise SystemExit(0)"}}
    assert asyncio.run(try_once(lay_out("postage", task), "oracle")).reward == 0
    assert "before its last line" in objection(task["hidden"], task["solution"])


def test_the_switches_work_with_no_sandbox(monkeypatch):
    monkeypatch.setattr(trials, "available_sandbox", lambda: None)
    task = lay_out("teen", tiny_tasks()["teen"])
    harnesses = [Harness(), Harness(notes=False), Harness(test_feedback=False)]
    assert [asyncio.run(try_loop(task, h, seed=2)).passed for h in harnesses] == [1, 0, 0]


def test_dragging_a_slider_moves_both_scores():
    sliders = Sliders(n=8, c=3, k=3)
    assert "pass@3 = 82%" in sliders.chart.value and "pass^3 = 2%" in sliders.chart.value
    sliders.passes.value, sliders.k.value = 7, 4
    assert "pass@4 = 100%" in sliders.chart.value and "pass^4 = 50%" in sliders.chart.value
