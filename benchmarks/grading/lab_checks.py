"""What a peer's test calls: the lab's own cases, probe and judge, directly in the kernel."""

import json
from importlib import import_module
from random import Random
from typing import Any


def assert_right(name: str, answer: Any) -> None:
    exercise = import_module(f"decode_course.exercises.lab03.{name}").EXERCISE
    for case in _through_json(exercise.cases(Random(0))):
        seen = _through_json(exercise.probe(answer, _through_json(case)))
        feedback = exercise.judge(case, seen)
        assert feedback is None, feedback


def _through_json(value: Any) -> Any:
    return json.loads(json.dumps(value))
