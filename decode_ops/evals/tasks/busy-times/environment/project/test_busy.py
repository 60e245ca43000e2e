import unittest

from busy import merge


class BusyTest(unittest.TestCase):
    def test_apart(self):
        self.assertEqual(merge([(13, 14), (9, 10)]), [(9, 10), (13, 14)])

    def test_overlapping(self):
        self.assertEqual(merge([(9, 11), (10, 12)]), [(9, 12)])

    def test_touching(self):
        self.assertEqual(merge([(9, 10), (10, 11)]), [(9, 11)])
