"""The program that runs in the sandbox. It probes one submission and prints JSON lines."""

import builtins
import gc
import json
import os
import random
import site
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from decode_course.checks.answers import Answers
from decode_course.checks.exercise import Exercise
from decode_course.checks.probing import observe
from decode_course.checks.stubs import NotStartedError
from decode_lite.base.errors import UsageError

MAX_LINE_BYTES = 1_500_000
MAX_ANSWER_CHARS = 20_000


def main() -> NoReturn:
    request = json.loads(Path("request.json").read_bytes())
    sys.path += [each for each in request["libraries"] if each not in sys.path]
    site.setquit()  # An answer finds these in a notebook, but not under `python -S`.
    vars(builtins)["display"] = print
    try:
        load, sources = _open(request)
    except UsageError as error:
        _say({"unreadable": str(error).replace(f"{Path('submission').absolute()}/", "")})
        os._exit(0)
    _say({"answers": sources})
    probes = {item: _exercise(**asked["check"]) for item, asked in request["items"].items()}
    gc.freeze()  # Or a collection in a fork would touch, and so copy, every page.
    for item, exercise in probes.items():
        seeded = partial(_seeded, load, exercise.name)
        _say({"item": item, "records": observe(exercise, seeded, request["items"][item]["cases"])})
    os._exit(0)


def _open(request: dict[str, Any]) -> tuple[Callable[[str], Any], dict[str, str]]:
    """How to load an answer by name, and each answer's code. Nothing of the student's runs yet."""
    path = Path("submission", request["notebook"]).absolute()
    if not request["notebook"]:
        folder = import_module("decode_course.exercises.lab04.submission").locate(path)
        return lambda _: folder, {}
    answers = Answers(path)
    names = {item: asked["check"]["name"] for item, asked in request["items"].items()}
    for name in names.values():
        with suppress(UsageError, NotStartedError):
            answers.plan(name)  # Compiling is much cheaper here than in each exercise's fork.
    return answers.load, {k: answers.source(name)[:MAX_ANSWER_CHARS] for k, name in names.items()}


def _exercise(probe: list[str], **facts: Any) -> Exercise:
    absent: dict[str, Any] = dict.fromkeys(("title", "cases", "judge", "show"))
    return Exercise(probe=getattr(import_module(probe[0]), probe[1]), **facts, **absent)


def _seeded(load: Callable[[str], Any], name: str) -> Any:
    random.seed(0)
    return load(name)


def _say(message: dict[str, Any]) -> None:
    if len(line := json.dumps(message)) > MAX_LINE_BYTES:
        line = json.dumps(message | {"records": [{"kind": "oversized"}]})
    print(line, flush=True)
