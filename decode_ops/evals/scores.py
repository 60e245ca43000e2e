"""From counts of passes to scores, and how far to trust them. Pure, and quick to import."""

import random
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import comb, sqrt
from statistics import fmean

Z_95 = 1.96
SIGNIFICANCE = 0.05
_IMAGINED = 4
_MAX_EXACT, _DRAWS = 14, 20_000


def pass_at_k(n: int, c: int, k: int) -> float:
    """The chance that at least one of `k` trials passes, given that `c` of `n` did."""
    _check(n, c, k)
    return 1 - comb(n - c, k) / comb(n, k)


def pass_hat_k(n: int, c: int, k: int) -> float:
    """The chance that all of `k` trials pass, given that `c` of `n` did."""
    _check(n, c, k)
    return comb(c, k) / comb(n, k)


def _check(n: int, c: int, k: int) -> None:
    if not (0 <= c <= n and 1 <= k <= n):
        raise ValueError(f"n={n}, c={c}, k={k} cannot be scored; c and k must fit in n trials.")


def interval(scores: Collection[float]) -> tuple[float, float]:
    """A 95% interval for the mean of one score for each task, every score from 0 to 1.

    It is Wilson's, with tasks as the sample. Trials of one task tend to agree, so counting each
    as evidence would make the interval far too narrow.
    """
    if not scores:
        return 0.0, 1.0
    mean, tasks = fmean(scores), len(scores)
    widest = mean * (1 - mean)  # The variance if every score is 0 or 1.
    # Pseudo-tasks of maximum variance keep a few tasks that agree by chance from looking certain.
    squares = sum((score - mean) ** 2 for score in scores)
    variance = (squares + _IMAGINED * widest) / (tasks + _IMAGINED)
    n = tasks * widest / variance if widest > 0 else tasks
    centre, shrink = mean + Z_95**2 / (2 * n), 1 + Z_95**2 / n
    reach = Z_95 * sqrt(widest / n + Z_95**2 / (4 * n**2))
    low, high = (centre - reach) / shrink, (centre + reach) / shrink
    return max(0.0, min(low, mean)), min(1.0, max(high, mean))


@dataclass(frozen=True)
class Comparison:
    """How the scores of the tasks in both runs changed in the second run."""

    tasks: int
    better: int
    worse: int
    difference: float
    #: How often luck alone would give a difference this large, in either direction.
    p_value: float
    more_than_noise: bool


def compare(before: Mapping[str, float], after: Mapping[str, float]) -> Comparison:
    """A paired test of two runs, each given as a pass rate for each task."""
    changes = [after[task] - before[task] for task in sorted(before.keys() & after.keys())]
    moved = [change for change in changes if abs(change) > 1e-9]
    better, p = sum(change > 0 for change in moved), _sign_flip_p(moved)
    difference = fmean(changes) if changes else 0.0
    return Comparison(len(changes), better, len(moved) - better, difference, p, p < SIGNIFICANCE)


def _sign_flip_p(changes: Sequence[float]) -> float:
    """A sign-flip test: if the runs were equal, each task's change could have had either sign."""
    flips: Iterable[Sequence[int]] = product((1, -1), repeat=len(changes))
    if len(changes) > _MAX_EXACT:
        draw = random.Random(0).choices
        flips = [[1] * len(changes), *(draw((1, -1), k=len(changes)) for _ in range(_DRAWS))]
    totals = (sum(s * change for s, change in zip(signs, changes, strict=True)) for signs in flips)
    seen = abs(sum(changes)) - 1e-9
    return fmean(abs(total) >= seen for total in totals)
