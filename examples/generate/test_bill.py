import unittest

import bill


class Tip(unittest.TestCase):
    def test_rounds_down(self):
        self.assertEqual(bill.with_tip(999, 10), 1098)
