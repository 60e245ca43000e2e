"""What a stay at the hotel costs."""


def bill(arrival, departure, rate, deposit):
    """What is left to pay for the nights between two days of the month."""
    nights = departure - arrival + 1
    return nights * rate - deposit
