"""The rules for a new password."""


def problems(password, username):
    """A list of every rule that the password breaks, in this order.

    "short": it has fewer than 8 characters.
    "long": it has more than 64 characters.
    "digit": it has no digit.
    "name": it contains the username anywhere, whatever the case of either.
    """
    broken = {
        "short": len(password) < 8,
        "long": len(password) > 64,
        "digit": not any(character.isdigit() for character in password),
        "name": username.lower() in password.lower(),
    }
    return [rule for rule, is_broken in broken.items() if is_broken]
