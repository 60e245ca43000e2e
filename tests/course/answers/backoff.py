import random


def ceiling(failures, base_s, cap_s):
    return min(cap_s, base_s * 2 ** min(failures - 1, 64)) if failures else 0


def right_bounded_exponent(failures, base_s, cap_s, draw):
    return ceiling(failures, base_s, cap_s) * (0.5 + draw() / 2)


def right_doubles_in_a_loop(failures, base_s, cap_s, draw):
    if not failures:
        return 0
    top = min(base_s, cap_s)
    for _ in range(failures - 1):
        top = min(top * 2, cap_s)
    return top / 2 + draw() * top / 2


def wrong_linear(failures, base_s, cap_s, draw):
    return min(cap_s, base_s * failures) * (1 + draw()) / 2


def wrong_starts_doubled(failures, base_s, cap_s, draw):
    return right_bounded_exponent(failures + 1, base_s, cap_s, draw)


def wrong_overflows(failures, base_s, cap_s, draw):
    return min(cap_s, base_s * 2 ** (failures - 1)) * (1 + draw()) / 2 if failures else 0


def wrong_caps_last(failures, base_s, cap_s, draw):
    return min(cap_s, right_bounded_exponent(failures, base_s, float("inf"), draw))


def wrong_no_cap(failures, base_s, cap_s, draw):
    return right_bounded_exponent(failures, base_s, float("inf"), draw)


def wrong_own_randomness(failures, base_s, cap_s, draw):
    return right_bounded_exponent(failures, base_s, cap_s, random.random)


def wrong_full_jitter(failures, base_s, cap_s, draw):
    return ceiling(failures, base_s, cap_s) * draw()


def wrong_waits_at_the_start(failures, base_s, cap_s, draw):
    return right_bounded_exponent(max(failures, 1), base_s, cap_s, draw)


def wrong_stops_doubling_early(failures, base_s, cap_s, draw):
    return right_bounded_exponent(min(failures, 10), base_s, cap_s, draw)


def wrong_jitter_on_top(failures, base_s, cap_s, draw):
    return ceiling(failures, base_s, cap_s) + draw()


def wrong_rounds(failures, base_s, cap_s, draw):
    return round(right_bounded_exponent(failures, base_s, cap_s, draw), 3)


EXPECT = {
    "wrong_jitter_on_top": "The ceiling here is",
    "wrong_linear": "linear",
    "wrong_starts_doubled": "one doubling too many",
    "wrong_overflows": "largest float",
    "wrong_caps_last": "cap first",
    "wrong_no_cap": "may not exceed cap_s",
    "wrong_own_randomness": "draw() 0 times",
    "wrong_full_jitter": "half the ceiling",
    "wrong_waits_at_the_start": "Nothing has failed",
    "wrong_stops_doubling_early": "stopped after 9 doublings",
    "wrong_rounds": "Do not round",
}
