"""Exercise: pass@k and pass^k, without bias."""

from math import comb, isclose
from random import Random
from typing import Any

from decode_course.checks.exercise import Case, Exercise


def cases(rng: Random) -> list[Case]:
    rows = [(5, 2, 2), (8, 3, 1), (8, 3, 3), (5, 0, 2), (5, 5, 3), (6, 2, 3), (6, 5, 3), (7, 3, 7)]
    rows += [(rng.randint(12, 20), rng.randint(5, 8), rng.randint(2, 4)), (200, 120, 40)]
    rows += [(3, 2, 4), (3, 2, 0), (3, 0, 4), (3, 3, 4)]
    return [dict(zip("nck", row, strict=True)) for row in rows]


def show(case: Case) -> str:
    return "pass_scores(n={n}, c={c}, k={k})".format_map(case)


def probe(pass_scores: Any, case: Case) -> Any:
    n, c, k = case.values()
    try:
        pair = pass_scores(n, c, k)
    except (ValueError, ZeroDivisionError) as error:
        if 1 <= k <= n:
            raise
        return {"raised": type(error).__name__}
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        return {"other": repr(pair)[:80]}
    return {"value": [float(score) for score in pair]}


def judge(case: Case, seen: Any) -> str | None:
    (n, c, k), given = case.values(), f"For {show(case)}, "
    if not 1 <= k <= n:
        why = f"You cannot pick {k} of {n} trials." if k else "A pick needs at least one trial."
        if seen.get("raised") == "ValueError":
            return None
        if "ValueError" in seen.get("other", ""):
            return f"{given}you returned the ValueError. Use `raise`, not `return`."
        return f"{given}raise ValueError.\n{why} Check that 1 <= k <= n first."
    if "other" in seen:
        return f"{given}you returned {seen['other']}. Return a pair: (pass@k, pass^k)."
    picks = comb(n, k)
    wins = [picks - comb(n - c, k), comb(c, k)]
    for index, name in enumerate(["pass@k", "pass^k"]):
        if not isclose(got := seen["value"][index], due := wins[index] / picks, abs_tol=1e-9):
            how = ["at least one pass", "only passes"][index]
            return (
                f"{given}your {name} is {got:.6g}; it should be {due:.6g}.\n"
                f"Ways to pick {k} of {n} trials: {picks:,}. Picks with {how}: {wins[index]:,}.\n"
                + _idea(n, c, k, index, seen["value"], [win / picks for win in wins])
            ).strip()
    return None


def _idea(n: int, c: int, k: int, index: int, got: list[float], due: list[float]) -> str:
    mine, rate = got[index], c / n
    if all(map(isclose, got, due[::-1])):
        return "The two scores are swapped: pass@k comes first."
    if isclose(mine, [1 - (1 - rate) ** k, rate**k][index]):
        return "A power of c / n lets one trial be picked twice. Count picks with `comb`."
    if index == 0 and isclose(mine, 1 - due[0]):
        return "You have the share of picks with no pass at all. Take that from 1."
    if index == 0 and isclose(mine, 1 - due[1]):
        return "The picks that miss are made only of failures, and there are n - c of those."
    if index == 1 and isclose(mine, 1 - due[1]):
        return "You have the share of picks with a failure in them. pass^k is all the others."
    if abs(mine - due[index]) < 0.006:
        return "That is close. Count exactly, and do not round."
    return ""


EXERCISE = Exercise(
    "pass_scores",
    "pass@k and pass^k",
    "def pass_scores(n, c, k)",
    cases,
    probe,
    judge,
    show,
    ours=("decode_ops.evals.scores",),
)
