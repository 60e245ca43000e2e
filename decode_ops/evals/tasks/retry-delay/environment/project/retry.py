"""How long to wait before trying a request again."""


def delay(attempt, base=1, cap=60):
    return max(cap, base * 2 ** (attempt - 1))


def schedule(attempts):
    return [delay(attempt) for attempt in range(1, attempts + 1)]
