import unittest

from readings import median


class ReadingsTest(unittest.TestCase):
    def test_odd_count(self):
        self.assertEqual(median([9, 1, 4]), 4)

    def test_even_count(self):
        self.assertEqual(median([1, 2, 5, 8]), 3.5)

    def test_no_readings(self):
        with self.assertRaises(ValueError):
            median([])
