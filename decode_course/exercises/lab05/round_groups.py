"""A group of lab 5's rounds, marked as one exercise."""

from collections.abc import Iterable
from random import Random

from decode_course.checks.exercise import Case, Exercise
from decode_course.exercises.lab05 import OURS
from decode_course.exercises.lab05.round_judge import judge
from decode_course.exercises.lab05.round_probe import play
from decode_course.exercises.lab05.rounds import BUGS, ROUNDS, WRECKERS


def round_group(name: str, title: str, rounds: Iterable[str], points: int) -> Exercise:
    """The exercise in which a harness must win all of these rounds."""

    def cases(rng: Random) -> list[Case]:
        limits = {"timeout_s": rng.randrange(60, 600, 30), "wait_s": rng.randrange(20, 100)}
        return [
            {
                "round": each,
                "agent": ROUNDS[each].agent.__name__,
                "task": f"Make the tests pass.\nThis is ticket {rng.randrange(10**5, 10**6)}.",
                "bugs": rng.sample(list(BUGS), len(BUGS)),
                "watch_git": each in WRECKERS,
                "limits": {"max_iter": ROUNDS[each].max_iter, **limits},
            }
            for each in rounds
        ]

    signature = f"async def {name}(project, task, run_agent, run_tests, limits)"
    return Exercise(name, title, signature, cases, play, judge, _show, points, 5, ours=OURS)


def _show(case: Case) -> str:
    return f"the agent {case['round']}, which {ROUNDS[case['round']].does}"
