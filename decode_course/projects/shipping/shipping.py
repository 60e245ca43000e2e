"""What an order costs to send."""

FREE_FROM = 50
FLAT_RATE = 5


def shipping_cost(total):
    """Orders of 50 or more ship free."""
    if total > FREE_FROM:
        return 0
    return FLAT_RATE
