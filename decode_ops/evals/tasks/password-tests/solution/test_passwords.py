import unittest

from passwords import problems


class PasswordsTest(unittest.TestCase):
    def test_length_limits(self):
        found = [problems("1" * length, "admin") for length in (7, 8, 64, 65)]
        self.assertEqual(found, [["short"], [], [], ["long"]])

    def test_username_in_any_case(self):
        self.assertEqual(problems("my-ADmin-42", "adMIN"), ["name"])

    def test_every_problem_in_order(self):
        self.assertEqual(problems("admin", "admin"), ["short", "digit", "name"])
