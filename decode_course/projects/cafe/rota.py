"""Who works when, and the total of their hours."""


def total(shifts: list[int]) -> int:
    """The total hours in some shifts."""
    return sum(shifts)


def overtime(shifts: list[int]) -> int:
    """By how much a week's total is over 40 hours."""
    return max(0, total(shifts) - 40)
