import unittest

from months import days_in


class MonthsTest(unittest.TestCase):
    def test_leap_february(self):
        self.assertEqual(days_in(2024, 2), 29)

    def test_plain_february(self):
        self.assertEqual(days_in(2023, 2), 28)

    def test_december(self):
        self.assertEqual(days_in(2024, 12), 31)
