import unittest

from invoice import discounted, subtotal, total


class InvoiceTest(unittest.TestCase):
    def test_subtotal(self):
        self.assertEqual(subtotal([(250, 4), (100, 1)]), 1100)

    def test_discount(self):
        self.assertEqual(discounted(1000, 10), 900)

    def test_empty_invoice(self):
        self.assertEqual(total([]), 0)

    def test_total(self):
        self.assertEqual(total([(500, 2)], 10), 1080)
