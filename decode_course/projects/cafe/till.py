"""What an order costs. Every total is in cents."""

PRICES = {"tea": 250, "cake": 400}


def total(order: list[str]) -> int:
    """The total for an order."""
    return sum(PRICES[item] for item in order)


def change(order: list[str], paid: int) -> int:
    """What is left of `paid` once the total is taken."""
    return paid - total(order)
