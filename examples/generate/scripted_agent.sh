#!/bin/sh
# Stands in for an agent, so that this example runs with no model. Its answers are prepared, and show what each
# stage expects.
#
#   mendgate -C examples/generate generate --spec spec.md --repairer 'sh scripted_agent.sh' -- python3 -m unittest
set -eu

case $MENDGATE_STAGE in
plan)
    cat >"$MENDGATE_REPLY" <<'END'
{"plan": {"requirements": ["Shares differ by at most a cent, largest first"],
          "interfaces": ["bill.split(cents: int, people: int) -> list[int]"],
          "invariants": ["The shares add up to the bill"],
          "non_goals": ["Uneven shares"], "assumptions": ["The bill is not negative"]}}
END
    ;;
tests)
    cat >test_split.py <<'END'
import unittest

import bill


class Split(unittest.TestCase):
    def test_spare_cents_go_to_the_first(self):
        self.assertEqual(bill.split(1000, 3), [334, 333, 333])

    def test_shares_add_up(self):
        for people in range(1, 20):
            self.assertEqual(sum(bill.split(997, people)), 997)

    def test_nobody(self):
        with self.assertRaises(ValueError):
            bill.split(100, 0)
END
    cat >"$MENDGATE_REPLY" <<'END'
{"coverage": [{"test": "test_shares_add_up", "tier": "core", "invariant": "The shares add up to the bill"},
              {"test": "test_nobody", "tier": "boundary"}]}
END
    ;;
draft)
    cat >>bill.py <<'END'


def split(cents: int, people: int) -> list[int]:
    share, spare = divmod(cents, people)
    return [share + (place < spare) for place in range(people)]
END
    ;;
repair)
    sed -i 's/^    share, spare = /    if people < 1:\n        raise ValueError("nobody pays")\n&/' bill.py
    echo '{"root_cause": "split divided by zero people", "fix_summary": "adds split"}' >"$MENDGATE_REPLY"
    ;;
esac
