#!/bin/sh
# Stands in for an agent, so that this example runs with no model. Its answers are prepared, and show what each
# stage expects.
#
#   mendgate -C examples/issue fix --issue report.md --repairer 'sh scripted_agent.sh' -- python3 -m unittest
set -eu

case $MENDGATE_STAGE in
tests)
    cat >>test_clock.py <<'END'

    def test_seconds_have_two_digits(self):
        self.assertEqual(clock.minutes_and_seconds(65), "1:05")
END
    ;;
repair)
    sed -i 's/{rest}/{rest:02}/' clock.py
    echo '{"root_cause": "the seconds were not padded", "fix_summary": "pads them to two digits"}' >"$MENDGATE_REPLY"
    ;;
esac
