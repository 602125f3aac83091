"""The Python client's commands, events and results."""

import asyncio
import gc
import json
import pickle
from pathlib import Path

import pytest

import mendgate
from support import BROKEN, GREP, MENDED, PYTEST, QUICK, codes, mend, output, stand_in, untyped, write_project


def test_a_plan_is_approved_and_its_fix_applied(client: mendgate.Client, project: Path) -> None:
    plan = client.fix(GREP, repairer=mend, flags=QUICK).result()
    assert plan["status"] == "awaiting_approval"
    with client.approve(plan, repairer=mend) as run:
        kinds = {event["event"] for event in run}
    result = run.result()
    assert (result["status"], result["root_cause"], result["run_id"]) == ("verified", "add subtracted", run.id)
    assert {"gate_finished", "judged"} <= kinds and not {"repair", "answer", "repair_ended", "result"} & kinds
    assert (project / "calc.py").read_text() == BROKEN
    assert client.apply(result).result()["applied"]
    assert (project / "calc.py").read_text() == MENDED


def test_a_decision_holds_only_for_the_diff_that_was_shown(client: mendgate.Client, tmp_path: Path) -> None:
    told = []

    def migrate(attempt: mendgate.Attempt) -> None:
        told.append(attempt.request["prompt"])
        mend(attempt)
        attempt.write("migrations/0002.sql", f"CREATE TABLE t{len(told)} (id int);\n")

    flags = {**QUICK, "keep-all": True, "runs-dir": tmp_path / "runs"}
    plan = client.fix(GREP, repairer=migrate, flags=flags).result()
    first = client.approve(plan, repairer=migrate).result()
    assert (first["status"], first["triggers"]) == ("handoff", ["migration"])
    second = client.reject(first, reason="--keep t1; $(it) is read", repairer=migrate).result()
    assert second["status"] == "handoff" and "--keep t1; $(it) is read" in told[1]

    for stale in (client.approve(plan), client.approve(first), client.reject(first, reason="no")):
        refused = stale.result()
        assert (refused["status"], codes(refused)) == ("invalid", ["other-diff"])
    with pytest.raises(ValueError, match="does not wait"):
        client.approve(refused)

    result = client.approve(second, by="-a maintainer").result()
    decision = result["decisions"][-1]
    assert (result["status"], decision["by"]) == ("verified", "-a maintainer")
    assert decision["diff_digest"] == second["diff_digest"]


def test_a_handoff_with_no_diff_approves_nothing_that_comes_later(client: mendgate.Client) -> None:
    def ask(attempt: mendgate.Attempt) -> mendgate.Reply:
        return {"escalation": {"kind": "ambiguous-spec", "message": "which sum?"}}

    def migrate(attempt: mendgate.Attempt) -> None:
        mend(attempt)
        attempt.write("migrations/0002.sql", "DROP TABLE sums;\n")

    target = "grep -q 'a + b' calc.py || { echo 'OSError: [Errno 28] No space left on device'; exit 1; }"
    first = client.fix(target, repairer=ask, yes=True, flags={**QUICK, "keep-all": True}).result()
    assert (first["triggers"], first["diff_digest"]) == (["environment"], None)
    question = client.approve(first, repairer=ask).result()
    assert codes(client.approve(first, repairer=migrate).result()) == ["bad-decision"]
    change = client.approve(question, repairer=migrate).result()
    assert codes(client.approve(first).result()) == ["other-diff"]
    assert client.approve(change, flags={"trigger": "migration"}).result()["triggers"] == ["destructive-command"]


def test_a_choice_between_fixes_names_the_chosen_diff(client: mendgate.Client, project: Path, tmp_path: Path) -> None:
    (project / "calc.py").write_text(MENDED.replace("a + b", "a * b - 1"))
    (tmp_path / "rival.patch").write_text(output("git", "diff", cwd=project))
    (project / "calc.py").write_text(MENDED)
    both = client.verify(PYTEST, flags={"repeats": 1, "rival": [tmp_path / "rival.patch"]}).result()
    assert both["status"] == "handoff"
    with pytest.raises(ValueError, match="no proven candidate 3"):
        client.approve(both, choose=3)
    comparison = client.approve(both, choose=1).result()["comparison"]
    assert comparison is not None and comparison["chosen"] == 1


def test_failed_verdicts_and_bad_flags_are_results(client: mendgate.Client, project: Path) -> None:
    (project / "calc.py").write_text(BROKEN.replace("a - b", "a * b"))
    assert client.verify(GREP, suite=["true"]).result()["status"] == "rejected"
    assert client.check(["grep", "-q", "a - b", "calc.py"], base="HEAD").result()["status"] == "rejected"
    assert mendgate.Client(project / "missing").check().result()["status"] == "invalid"
    invalid = client.fix(GREP, flags={"no-such-flag": True}).result()
    assert invalid["status"] == "invalid"
    # With no name, the program would take the latest run.
    with pytest.raises(ValueError, match="no stored run"):
        client.apply(invalid)


def test_text_is_neither_a_flag_nor_shell(client: mendgate.Client, project: Path) -> None:
    program = project / "x=y; exit 1"
    program.write_text("#!/bin/sh\n")
    program.chmod(0o755)
    flags = {**QUICK, "objective": "--help"}
    assert client.fix([f"./{program.name}"], yes=True, flags=flags).result()["status"] == "not_reproduced"
    assert client.fix("false || true", yes=True, flags=flags).result()["status"] == "not_reproduced"
    assert client.apply("--help").result()["status"] == "invalid"
    with pytest.raises(ValueError, match="not the name of a flag"):
        client.fix(GREP, flags={"repairer=evil --x": True})
    with pytest.raises(TypeError, match="not bytes"):
        client.fix(GREP, flags={"objective": b"text"})

    result = stand_in("later-release").verify(["A=b"], suite=["t", "a b"], base="-x", patch="-").result()
    assert untyped(result)["unheard_of"][4:] == ["--suite=t 'a b'", "--base=-x", "--patch=./-", "--", "'A=b'"]


def test_a_suite_of_700_tests_streams_under_asyncio(tmp_path: Path) -> None:
    tests = "from calc import add\n" + "".join(
        f"def test_that_add_leaves_a_number_alone_when_the_other_is_zero_{n}():\n    assert add({n}, 0) == {n}\n"
        for n in range(699)
    )
    tests += "def test_add():\n    assert add(2, 3) == 5\n"
    client = mendgate.Client(write_project(tmp_path, {"calc.py": BROKEN, "test_calc.py": tests}))

    async def main() -> None:
        run = client.fix([*PYTEST, "--assert=plain"], repairer=mend, yes=True, flags={"repeats": 1})
        gates = [event["run"] async for event in run if event["event"] == "gate_finished"]
        assert len(gates[0]["tests"]) == 700 and len(json.dumps(gates[0])) > 81_000
        assert (await run)["status"] == "verified"

    asyncio.run(main())


def test_huge_lines_and_what_a_later_release_adds_pass_through() -> None:
    expected = [{"schema": 1, "event": "unheard_of", "text": "é\u2028\u2029\x85" * 1_000_000}]
    run = stand_in("later-release").check()
    assert untyped(list(run)) == expected and "unheard_of" in run.result()

    async def events() -> object:
        return [event async for event in stand_in("later-release").check()]

    assert asyncio.run(events()) == expected


def test_a_program_that_dies_raises_with_the_end_of_its_stderr() -> None:
    kinds = []
    with pytest.raises(mendgate.ProcessError, match=r"(?s)no result \(exit code 101\).*its last words$") as raised:
        for event in stand_in("dies").check():
            kinds.append(event["event"])
    assert kinds == ["planned"] and len(raised.value.stderr) <= 4096
    assert pickle.loads(pickle.dumps(raised.value)).returncode == 101


@pytest.mark.parametrize(("part", "why"), [("other-version", "version 2"), ("not-json", "Welcome!")])
def test_a_program_that_cannot_be_understood_is_stopped(part: str, why: str) -> None:
    with pytest.raises(mendgate.ProcessError, match=why):
        stand_in(part).check().result()


def test_a_missing_program_raises() -> None:
    with pytest.raises(FileNotFoundError):
        mendgate.Client(binary="/no/such/mendgate").check().result()


def test_a_run_that_nobody_waits_for_warns(client: mendgate.Client) -> None:
    with pytest.warns(RuntimeWarning, match="`mendgate apply` never ran"):
        client.apply("a-run")
        gc.collect()


def test_the_plan_of_a_change_that_exists_is_approved(client: mendgate.Client, project: Path) -> None:
    (project / "calc.py").write_text(MENDED)
    patch = project.parent / "fix.patch"
    patch.write_text(output("git", "diff", cwd=project))
    (project / "calc.py").write_text(BROKEN)
    (project / "loop.yaml").write_text("grants: {ports: [5432]}\n")
    plan = client.verify(GREP, patch=patch, flags=QUICK).result()
    assert plan["status"] == "awaiting_approval"
    assert client.approve(plan).result()["status"] == "verified"
