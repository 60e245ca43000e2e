import unittest

from contacts import dump, load


class ContactsTest(unittest.TestCase):
    def test_dump(self):
        self.assertEqual(dump([["Bakery", "555"], ["Garage", ""]]), "Bakery,555\nGarage,\n")

    def test_load(self):
        self.assertEqual(load("Bakery,555\n"), [["Bakery", "555"]])
