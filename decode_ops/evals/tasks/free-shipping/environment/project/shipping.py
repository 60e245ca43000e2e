"""What an order costs to send, in cents."""

FREE_FROM = 5000
BASE_FEE = 499


def shipping_fee(subtotal, kilograms):
    if subtotal > FREE_FROM:
        return 0
    return BASE_FEE + 100 * max(0, kilograms - 2)
