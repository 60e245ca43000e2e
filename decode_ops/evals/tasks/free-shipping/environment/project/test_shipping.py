import unittest

from shipping import shipping_fee


class ShippingTest(unittest.TestCase):
    def test_small_order(self):
        self.assertEqual(shipping_fee(1200, 1), 499)

    def test_heavy_order(self):
        self.assertEqual(shipping_fee(1200, 5), 799)

    def test_free_at_the_threshold(self):
        self.assertEqual(shipping_fee(5000, 1), 0)
