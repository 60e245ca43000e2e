import unittest

from words import ranked


class WordsTest(unittest.TestCase):
    def test_most_frequent_first(self):
        self.assertEqual(ranked("b a B"), [("b", 2), ("a", 1)])
