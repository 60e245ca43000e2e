"""Balances in cents, by account name."""


def transfer(balances, source, target, cents):
    if balances[source] < cents:
        raise ValueError(f"{source} has too little")
    balances[source] -= cents
    balances[target] += cents


def pay(balances, customer, shop, cents):
    transfer(balances, customer, shop, cents)


def refund(balances, customer, shop, cents):
    transfer(balances, customer, shop, cents)
