import unittest

from versions import latest, parse


class VersionsTest(unittest.TestCase):
    def test_parse(self):
        self.assertEqual(parse("1.10.0"), (1, 10, 0))

    def test_two_digit_minor(self):
        self.assertEqual(latest(["1.9.0", "1.10.0"]), "1.10.0")
