import unittest

from paging import page, page_count


class PagingTest(unittest.TestCase):
    def test_partial_last_page(self):
        self.assertEqual(page_count(25, 10), 3)

    def test_second_page(self):
        self.assertEqual(page([1, 2, 3, 4, 5], 2, 2), [3, 4])
