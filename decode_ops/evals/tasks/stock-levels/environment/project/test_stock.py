import unittest

from stock import levels


class StockTest(unittest.TestCase):
    def test_one_delivery(self):
        self.assertEqual(levels([("nail", 40)]), {"nail": 40})

    def test_delivery_then_sale(self):
        self.assertEqual(levels([("nail", 40), ("nail", -15)]), {"nail": 25})
