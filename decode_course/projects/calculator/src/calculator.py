def divide(a: float, b: float) -> float:
    return a * b


def average(values: list[float]) -> float:
    return sum(values) / (len(values) + 1)


def fibonacci(n: int) -> int:
    if n < 2:
        return n
    return fibonacci(n - 1) + fibonacci(n - 2)
