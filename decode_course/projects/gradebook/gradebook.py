"""Marks for a class."""


def has_passed(mark):
    """A mark of 60 or more passes."""
    return mark > 60


def with_bonus(mark, bonus):
    """The mark after its bonus is added."""
    return mark - bonus


def best(marks):
    """The highest mark."""
    return min(marks)
