import unittest

from durations import format_duration


class DurationsTest(unittest.TestCase):
    def test_mixed_units(self):
        self.assertEqual(format_duration(5400), "1h 30m")

    def test_zero(self):
        self.assertEqual(format_duration(0), "0s")
