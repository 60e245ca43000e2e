"""Reminders for the European office."""


def _euros(cents):
    whole, rest = divmod(abs(cents), 100)
    return f"{'-' if cents < 0 else ''}€{whole:,}.{rest:02}"


def reminder(cents):
    return f"Please pay {_euros(cents)}."
