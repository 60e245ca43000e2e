from math import comb, prod


def right_by_counting(n, c, k):
    if not 1 <= k <= n:
        raise ValueError(k)
    return 1 - comb(n - c, k) / comb(n, k), comb(c, k) / comb(n, k)


def right_draw_by_draw(n, c, k):
    if k < 1 or k > n:
        raise ValueError(k)
    none, every = (prod(max(0, m - i) / (n - i) for i in range(k)) for m in (n - c, c))
    return [1 - none, every]


def wrong_powers(n, c, k):
    return 1 - (1 - c / n) ** k, (c / n) ** k


def wrong_swapped(n, c, k):
    return right_by_counting(n, c, k)[::-1]


def wrong_counts_passes(n, c, k):
    return 1 - comb(c, k) / comb(n, k), comb(c, k) / comb(n, k)


def wrong_rounds(n, c, k):
    return [round(score, 2) for score in right_by_counting(n, c, k)]


def wrong_any_k(n, c, k):
    return 1 - comb(n - c, k) / comb(n, k), comb(c, k) / comb(n, k)


def wrong_borrows(n, c, k):
    from decode_ops.evals.scores import pass_at_k, pass_hat_k

    return pass_at_k(n, c, k), pass_hat_k(n, c, k)


def wrong_returns_the_error(n, c, k):
    return right_by_counting(n, c, k) if 1 <= k <= n else ValueError(k)


def wrong_takes_both_from_one(n, c, k):
    return 1 - comb(n - c, k) / comb(n, k), 1 - comb(c, k) / comb(n, k)


def wrong_shortcut_first(n, c, k):
    return right_by_counting(n, c, k) if c else (0, 0)


EXPECT = {
    "wrong_shortcut_first": "c=0, k=4), raise",
    "wrong_returns_the_error": "not `return`",
    "wrong_takes_both_from_one": "with a failure in them",
    "wrong_powers": "picked twice",
    "wrong_swapped": "swapped",
    "wrong_counts_passes": "n - c of those",
    "wrong_rounds": "do not round",
    "wrong_any_k": "cannot pick 4 of 3",
    "wrong_borrows": "package's own",
}
