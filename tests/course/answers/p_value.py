from itertools import product


def changes(before, after):
    return [after[task] - before[task] for task in before if task in after]


def share(moves, is_as_far):
    totals = [sum(each) for each in product(*((move, -move) for move in moves))]
    return sum(is_as_far(total, sum(moves)) for total in totals) / len(totals)


def as_far(total, ours):
    return abs(total) >= abs(ours) - 1e-9


def right_every_sign(before, after):
    return share(changes(before, after), as_far)


def right_growing_totals(before, after):
    moved, totals = [change for change in changes(before, after) if change], [0]
    for change in moved:
        totals = [total + sign * change for total in totals for sign in (1, -1)]
    return len([t for t in totals if round(abs(t), 9) >= round(abs(sum(moved)), 9)]) / len(totals)


def wrong_one_sided(before, after):
    return share(changes(before, after), lambda total, ours: total >= ours - 1e-9)


def wrong_no_ties(before, after):
    return share(changes(before, after), lambda total, ours: abs(total) > abs(ours))


def wrong_only_rises(before, after):
    return share(changes(before, after), lambda total, ours: abs(total) >= ours - 1e-9)


def wrong_exact_floats(before, after):
    return share(changes(before, after), lambda total, ours: abs(total) >= abs(ours))


def wrong_by_position(before, after):
    return share([b - a for a, b in zip(before.values(), after.values(), strict=False)], as_far)


def wrong_missing_is_zero(before, after):
    return share([after.get(task, 0) - before[task] for task in before], as_far)


def wrong_adds_sizes(before, after):
    return share([abs(change) for change in changes(before, after)], as_far)


def wrong_signs_paired_with_changes(before, after):
    moves = changes(before, after)
    totals = [sign * moves[0] + move * moves[1] for sign, move in product([1, -1], moves)]
    return sum(as_far(total, sum(moves)) for total in totals) / len(totals)


def wrong_loose_ties(before, after):
    return share(changes(before, after), lambda total, ours: abs(total) >= abs(ours) - 1e-6)


def wrong_rounds(before, after):
    return round(right_every_sign(before, after), 6)


def wrong_zero_is_missing(before, after):
    return right_every_sign(before, {task: rate for task, rate in after.items() if rate})


EXPECT = {
    "wrong_loose_ties": "and no more",
    "wrong_rounds": "unrounded",
    "wrong_zero_is_missing": "still there",
    "wrong_adds_sizes": "a fall cancels a rise",
    "wrong_signs_paired_with_changes": "Print your totals",
    "wrong_one_sided": "both sides of 0",
    "wrong_no_ties": "A tie counts",
    "wrong_only_rises": "A fall counts",
    "wrong_exact_floats": "Allow 1e-9",
    "wrong_by_position": "Pair by name",
    "wrong_missing_is_zero": "only one side has",
}
