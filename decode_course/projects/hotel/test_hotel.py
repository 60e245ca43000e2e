from hotel import bill


def test_one_night():
    assert bill(arrival=3, departure=4, rate=80, deposit=0) == 80


def test_the_deposit_is_taken_off():
    assert bill(arrival=10, departure=13, rate=50, deposit=30) == 120
