import unittest

from retry import delay, schedule


class RetryTest(unittest.TestCase):
    def test_first_wait(self):
        self.assertEqual(delay(1), 1)

    def test_doubling(self):
        self.assertEqual(schedule(4), [1, 2, 4, 8])
