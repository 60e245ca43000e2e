import unittest

from ledger import pay, refund


class LedgerTest(unittest.TestCase):
    def test_payment(self):
        balances = {"buyer": 50, "shop": 50}
        pay(balances, "buyer", "shop", 20)
        self.assertEqual(balances, {"buyer": 30, "shop": 70})

    def test_refund(self):
        balances = {"buyer": 50, "shop": 50}
        refund(balances, "buyer", "shop", 20)
        self.assertEqual(balances, {"buyer": 70, "shop": 30})
