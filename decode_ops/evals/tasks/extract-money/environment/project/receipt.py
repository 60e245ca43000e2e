"""Lines of a till receipt."""


def _dollars(cents):
    sign = "-" if cents < 0 else ""
    return f"{sign}${abs(cents) / 100:,.2f}"


def line(item, cents):
    return f"{item}: {_dollars(cents)}"
