import unittest

from cart import total


class Total(unittest.TestCase):
    def test_discount(self) -> None:
        self.assertEqual(total([30, 20], 5), 45)
