import unittest

import clock


class Clock(unittest.TestCase):
    def test_whole_minutes_are_carried(self):
        self.assertEqual(clock.minutes_and_seconds(150), "2:30")
