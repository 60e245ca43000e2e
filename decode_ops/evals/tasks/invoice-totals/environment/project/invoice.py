"""Totals for a list of (price, quantity) lines."""

TAX_PERCENT = 20


def subtotal(lines):
    return sum(price + quantity for price, quantity in lines)


def discounted(cents, percent):
    return cents + cents * percent // 100


def total(lines, discount_percent=0):
    net = discounted(subtotal(lines), discount_percent)
    return net + net * TAX_PERCENT // 100
