"""Every exercise against the answers in `answers/`, and against the mistakes that anyone makes."""

import runpy
import subprocess
import sys
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import pytest

from decode_course.checks.answers import Answers
from decode_course.checks.verdict import cases_for, examine
from decode_course.exercises import UNITS, find
from decode_ops.learner_parts import PARTS
from tests.sampling import sampled

# A lab whose answer is a folder has submissions of its own, in `lab04/`.
NAMES = [name for unit in UNITS.values() if not unit.is_folder for name in unit.names]
FUNCTIONS = [name for name in NAMES if find(name)[1].signature]
SEEDS = range(3)
#: These work as `against_cheats` does, and take several times as long.
LONG_ROUNDS = ("against_wreckers", "against_stallers")
#: The first function of each unit stands for the others, in the mistakes that anyone makes.
FIRSTS = {find(name)[0].id: name for name in reversed(FUNCTIONS)}.values()


def answers_file(name):
    return Path(__file__).parent / "answers" / f"{name}.py"


@cache
def module(name):
    return runpy.run_path(str(answers_file(name)))


def labels(name, prefix):
    return [label for label in module(name) if label.startswith(prefix)]


def verdict(name, answer, seed=0):
    return examine(find(name)[1], lambda: answer, seed)


def seeds_that_differ(name):
    return {repr(cases_for(find(name)[1], seed)): seed for seed in reversed(SEEDS)}.values()


def each_seed(slow):
    """Every exercise with every seed that differs. By default: the public seed, and none `slow`."""
    pairs = [(name, seed) for name in NAMES for seed in sorted(seeds_that_differ(name))]
    public = [(name, seed) for name, seed in pairs if seed == 0 and name not in slow]
    return pytest.mark.parametrize(("name", "seed"), sampled(pairs, keep=public))


def written(tmp_path, name, body, signature=None, **changes):
    """The verdict on a function with this body, saved in a file."""
    exercise, path = replace(find(name)[1], **changes), tmp_path / "answer.py"
    path.write_text(f"{signature or exercise.signature}:\n    {body}\n", encoding="utf-8")
    return examine(exercise, partial(Answers(path).load, name))


def test_names_are_unique_and_every_part_has_an_exercise():
    assert len(set(NAMES)) == len(NAMES) and set(PARTS) <= set(NAMES)
    assert [find(name)[1].name for name in NAMES] == NAMES


@pytest.mark.parametrize("name", NAMES)
def test_there_are_enough_answers_and_the_cases_repeat(name):
    assert len(labels(name, "right_")) >= 2 and len(labels(name, "wrong_")) >= 3
    assert set(module(name)["EXPECT"]) == set(labels(name, "wrong_"))
    assert cases_for(find(name)[1]) == cases_for(find(name)[1]) != []


@each_seed(slow=LONG_ROUNDS)
def test_right_answers_pass(name, seed):
    for label in labels(name, "right_"):
        result = verdict(name, module(name)[label], seed)
        assert result.solved, f"{label}\n{result}"


@each_seed(slow=(*LONG_ROUNDS, "checkpoint", "hand_back", "HOLE"))
def test_each_wrong_answer_fails_with_its_own_feedback(name, seed):
    given = {}
    for label, phrase in module(name)["EXPECT"].items():
        result = verdict(name, module(name)[label], seed)
        assert result.status == "failed", f"{label}\n{result}"
        assert phrase in result.feedback, f"{label}\n{result}"
        assert given.setdefault(result.feedback, label) == label


@pytest.mark.parametrize("name", sampled(FUNCTIONS, keep=FIRSTS))
def test_an_endless_loop_is_stopped(tmp_path, name):
    assert "did not finish" in written(tmp_path, name, "while True: pass", timeout_s=0.2).feedback


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_wrong_signature_is_named(tmp_path, name):
    result = written(tmp_path, name, "return 1", f"def {name}()")
    assert find(name)[1].signature in result.feedback


@pytest.mark.parametrize("name", sampled(FUNCTIONS, keep=FIRSTS))
def test_an_exception_is_shown_with_the_learners_line(tmp_path, name):
    result = written(tmp_path, name, "return 1 / 0")
    assert "ZeroDivisionError" in result.feedback and "return 1 / 0" in result.feedback


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_stub_is_not_started(tmp_path, name):
    assert written(tmp_path, name, "raise NotImplementedError").status == "not_started"


@pytest.mark.parametrize("name", sampled(FUNCTIONS, keep=FIRSTS))
def test_a_value_of_the_wrong_kind_fails(tmp_path, name):
    for value in ("None", "object()", "{}"):
        result = written(tmp_path, name, f"return {value}")
        assert result.status == "failed", f"{value}\n{result}"


@pytest.mark.parametrize("name", PARTS)
def test_the_packages_own_version_is_not_an_answer(tmp_path, name):
    ours, signature = PARTS[name].ours, find(name)[1].signature
    keyword = "async def" if signature.startswith("async") else "def"
    call = f"{'await ' * (keyword != 'def')}ours(*args, **kwargs)"
    body = f"from {ours.__module__} import {name} as ours; return {call}"
    assert "package's own" in verdict(name, ours).feedback
    wrapped = written(tmp_path, name, body, f"{keyword} {name}(*args, **kwargs)")
    assert "package's own" in wrapped.feedback


@pytest.mark.parametrize("name", sampled(NAMES, keep=FIRSTS))
def test_a_loaded_answer_passes_where_pydantic_ai_cannot_be_imported(name):
    code = f"""
import pathlib, sys
sys.modules["pydantic_ai"] = None
from decode_course.checks.answers import Answers
from decode_course.checks.verdict import examine
from decode_course.exercises import find
answers = Answers(pathlib.Path({str(answers_file(name))!r}))
result = examine(find({name!r})[1], lambda: answers.load({labels(name, "right_")[0]!r}))
sys.exit(None if result.solved else ascii(result))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("find_cut", "from decode_lite.context.shrinking import find_cut as f; return f(*args)"),
        ("pass_scores", "from decode_lite.evals.scores import pass_at_k as f; return f(*args)"),
    ],
)
def test_the_packages_version_is_no_answer_under_its_released_path(tmp_path, name, body):
    assert "package's own" in written(tmp_path, name, body, f"def {name}(*args)").feedback


def test_an_exercise_may_name_the_packages_version_by_its_released_path():
    from decode_ops.evals.scores import pass_at_k

    exercise = replace(find("pass_scores")[1], ours=("decode_lite.evals.scores",))
    assert "package's own" in examine(exercise, lambda: lambda *args: pass_at_k(*args)).feedback
