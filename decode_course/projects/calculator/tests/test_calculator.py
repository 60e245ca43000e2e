import pytest
from src.calculator import average, divide, fibonacci


def test_divide():
    assert divide(10, 2) == 5.0


def test_divide_by_zero_is_refused():
    # The message is Korean for "cannot divide by zero".
    with pytest.raises(ValueError, match="0으로 나눌 수 없습니다"):
        divide(10, 0)


def test_average():
    assert average([2, 4, 9]) == 5


def test_fibonacci():
    assert (fibonacci(0), fibonacci(10)) == (0, 55)
