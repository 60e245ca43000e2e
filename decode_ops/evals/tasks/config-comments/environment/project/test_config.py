import unittest

from config import read_config


class ConfigTest(unittest.TestCase):
    def test_one_setting(self):
        self.assertEqual(read_config("port = 80"), {"port": "80"})

    def test_after_a_comment(self):
        self.assertEqual(read_config("# web\nport = 80"), {"port": "80"})
