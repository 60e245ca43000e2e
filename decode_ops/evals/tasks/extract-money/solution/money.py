"""Amounts of money as text."""


def format_cents(cents, symbol="$"):
    whole, rest = divmod(abs(cents), 100)
    return f"{'-' if cents < 0 else ''}{symbol}{whole:,}.{rest:02}"
