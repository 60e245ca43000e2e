import unittest

from settings import settings_for


class SettingsTest(unittest.TestCase):
    def test_override_wins(self):
        self.assertEqual(settings_for({"theme": "dark"})["theme"], "dark")

    def test_users_are_apart(self):
        settings_for({"font_size": 20})
        self.assertEqual(settings_for({})["font_size"], 12)
