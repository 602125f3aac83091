"""Drives mendgate from Python, with the client in its wheel.

python3 host.py PROJECT TARGET...
"""

import sys

import mendgate

project, *target = sys.argv[1:]
run = mendgate.Client(project).fix(target, yes=True)
for event in run:
    if event["event"] == "gate_finished":
        print(f"{event['purpose']} {event['gate']}: exit {event['run'].get('exit_code')}")
    elif event["event"] == "judged":
        print(f"attempt {event['iteration']}: {event['judgement']['verdict']}")

result = run.result()
print(f"{result['status']}: {result.get('patch') or result['next']}")
sys.exit(0 if result["checks_passed"] else 1)
