"""Approves a handoff in the name of a maintainer who reviewed the commit after it was shown."""

from pull_request import PullRequest
from run import Run


def main() -> None:
    run = Run.load()
    pull = PullRequest.of_event()
    approved = set()
    # The gates run again after an approval, and may give a new reason. That is another handoff, with another
    # id.
    while (handoff_id := run.handoff_id(pull)) and handoff_id not in approved:
        approval = next((each for each in run.approvals if handoff_id in each.handoffs), None)
        if approval is None:
            run.notes += [
                f"The approval by `{each.by}` came before these reasons were shown. Approve again."
                for each in run.approvals
            ]
            break
        approved.add(handoff_id)
        result = run.result()
        reason = f"approved {pull.head} in {approval.url}"
        decision = [f"--by={approval.by}", f"--digest={result['diff_digest']}", f"--reason={reason}"]
        run.mendgate("approve", [*decision, result["run_dir"]])
    run.save()
