import unittest

from cache import Cache


class CacheTest(unittest.TestCase):
    def test_hit(self):
        cache = Cache()
        cache.put("a", 1)
        self.assertEqual(cache.get("a"), 1)

    def test_miss(self):
        self.assertEqual(Cache().get("a", "none"), "none")
