"""Stock levels from a list of (product, change) movements."""

from collections import defaultdict


def levels(movements):
    totals = defaultdict(int)
    for product, change in movements:
        totals[product] = change
    return dict(totals)
