import unittest

from receipt import line
from reminder import reminder
from statement import balance


class DocumentsTest(unittest.TestCase):
    def test_receipt(self):
        self.assertEqual(line("Tea", 350), "Tea: $3.50")

    def test_reminder(self):
        self.assertEqual(reminder(120000), "Please pay €1,200.00.")

    def test_statement(self):
        self.assertEqual(balance([500, 25]), "Balance $5.25")
