from loans import fine, loan_days, may_borrow


def test_fine():
    assert fine(3) == 60


def test_loan_days():
    assert (loan_days(True), loan_days(False)) == (10, 100)


def test_may_borrow():
    assert may_borrow(9)
    assert not may_borrow(10)
