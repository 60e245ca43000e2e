import unittest

from scoring import difference, points
from table import standings


class LeagueTest(unittest.TestCase):
    def test_win(self):
        self.assertEqual(points(2, 0), 3)

    def test_draw(self):
        self.assertEqual(points(1, 1), 1)

    def test_difference(self):
        self.assertEqual(difference(4, 1), 3)

    def test_winner_is_first(self):
        self.assertEqual(standings([("Oak", "Elm", 1, 0)]), ["Oak", "Elm"])
