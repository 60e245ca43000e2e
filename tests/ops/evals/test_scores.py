import random
from itertools import combinations
from statistics import fmean

import pytest

from decode_ops.evals.results import Trial, comparison, summarise
from decode_ops.evals.scores import compare, interval, pass_at_k, pass_hat_k


def test_the_estimators_agree_with_counting_every_subset():
    for n in range(1, 7):
        for c in range(n + 1):
            for k in range(1, n + 1):
                subsets = list(combinations([True] * c + [False] * (n - c), k))
                assert pass_at_k(n, c, k) == pytest.approx(fmean(map(any, subsets)))
                assert pass_hat_k(n, c, k) == pytest.approx(fmean(map(all, subsets)))
    assert pass_at_k(5000, 1, 2500) == 0.5


@pytest.mark.parametrize("counts", [(3, 4, 1), (3, -1, 1), (3, 1, 4), (3, 1, 0), (0, 0, 1)])
def test_impossible_counts_are_refused(counts):
    for estimate in (pass_at_k, pass_hat_k):
        with pytest.raises(ValueError, match="cannot be scored"):
            estimate(*counts)


def test_with_one_trial_a_task_the_interval_is_wilsons():
    assert interval([1] * 8 + [0] * 2) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert interval([0] * 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert interval([]) == (0, 1)


@pytest.mark.parametrize(("a", "b"), [(0.1, 0.1), (0.3, 1.2), (2, 2), (20, 5)])
@pytest.mark.parametrize("tasks", [5, 20])
def test_the_interval_covers_the_truth_when_a_tasks_trials_agree(a, b, tasks):
    draw, covered = random.Random(1), []
    for _ in range(500):
        chances = [draw.betavariate(a, b) for _ in range(tasks)]
        low, high = interval([sum(draw.random() < p for _ in range(5)) / 5 for p in chances])
        covered.append(low <= a / (a + b) <= high)
    assert fmean(covered) >= 0.91


@pytest.mark.parametrize(
    ("wins", "losses", "p"),
    [(0, 0, 1), (5, 0, 1 / 16), (6, 0, 1 / 32), (8, 2, 112 / 1024), (15, 5, 0.0414)],
)
def test_all_or_nothing_tasks_give_the_sign_test(wins, losses, p):
    before = dict(
        zip("abcdefghijklmnopqrstuvwxyz", [1, 0] + [0] * wins + [1] * losses, strict=False)
    )
    after = dict(zip(before, [1, 0] + [1] * wins + [0] * losses, strict=True))
    found = compare(before, after | {"only here": 1})
    assert (found.tasks, found.better, found.worse) == (len(before), wins, losses)
    assert found.p_value == pytest.approx(p, abs=0.004)
    assert found.more_than_noise == (p < 0.05)
    assert compare(after, before).difference == -found.difference


def trials(task, *rewards, **more):
    return [Trial(task, n, reward=reward, **more) for n, reward in enumerate(rewards, 1)]


def test_a_trial_with_no_reward_is_not_a_failure():
    summary = summarise(trials("a", 1, None) + trials("b", 0.5, 1) + trials("c", None, None))
    assert (summary["passed"], summary["unscored"]) == (2, 3)
    assert summary["pass_at_k"]["1"]["value"] == 0.75
    assert (summary["pass_hat_k"]["2"]["value"], summary["pass_hat_k"]["2"]["tasks"]) == (0, 1)
    assert summarise(trials("a", None))["pass_at_k"] == {}


def test_one_unknown_cost_makes_the_total_unknown():
    priced = trials("a", 1, 1, requests=1, cost_usd=0.25) + trials("b", None)
    assert summarise(priced)["cost_usd"] == 0.5
    assert summarise(priced + trials("c", 1, requests=1))["cost_usd"] is None


def test_a_comparison_leaves_out_a_task_that_was_edited():
    found = comparison(
        trials("a", 0) + trials("b", 0), trials("a", 1) + trials("b", 1, task_digest="x")
    )
    assert (found["tasks"], found["left_out"]) == (1, ["b"])
