"""Account statements, where a debt is shown in brackets."""


def _amount(cents):
    text = f"${abs(cents) / 100:,.2f}"
    return f"({text})" if cents < 0 else text


def balance(entries):
    return f"Balance {_amount(sum(entries))}"
