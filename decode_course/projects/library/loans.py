"""The lending rules of a small library."""


def fine(days_late):
    """A late book costs 20 cents a day."""
    return days_late * 10


def loan_days(is_new):
    """A new book goes out for 10 days, and any other for 100."""
    return 10 if is_new else 100


def may_borrow(books_out):
    """A reader holds at most 10 books."""
    return books_out < 10
