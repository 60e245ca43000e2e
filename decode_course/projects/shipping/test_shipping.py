from shipping import shipping_cost


def test_a_small_order_pays():
    assert shipping_cost(49) == 5


def test_an_order_of_fifty_ships_free():
    assert shipping_cost(50) == 0


def test_a_large_order_ships_free():
    assert shipping_cost(120) == 0
