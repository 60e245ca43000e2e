import unittest

from slugs import slug


class SlugsTest(unittest.TestCase):
    def test_words(self):
        self.assertEqual(slug("Release notes"), "release-notes")

    def test_punctuation(self):
        self.assertEqual(slug("Hello, world!"), "hello-world")
