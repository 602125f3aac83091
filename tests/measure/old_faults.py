"""Puts faults that once gave a wrong `verified` back into the source, to see that the simulation finds each.

usage: old_faults.py

All are built in at once, behind a switch, and the source is restored afterwards. Exits 1 if one is missed.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CHECKS = "engine/src/proof/checks"
ENTRY = "Result<Conclusion, Need> {"
SKIP_IF_ALLOWED = (
    ENTRY + " if ON && case.facts.analysis.flags.iter().any(|flag| case.history.state.allows(flag))"
    " { return Ok(Conclusion::nothing_found()); }"
)

# Each edit is a file, a text in it, and what replaces that. ON is true while the fault is switched on.
FAULTS: dict[str, list[tuple[str, str, str]]] = {
    "tests behind a build error are not compared": [
        (
            f"{CHECKS}/original_tests.rs",
            "with_edits.tally(id).failed == 0",
            "!ON && with_edits.tally(id).failed == 0",
        )
    ],
    "a docstring is layout": [
        (
            "engine/syntax/src/layout.rs",
            "comments(old) == comments(new)",
            "(ON || comments(old) == comments(new))",
        )
    ],
    "a script behind make is not seen": [
        (
            "engine/src/run/project.rs",
            "let plan =",
            'let commands = if ON { vec![vec!["pytest".to_owned()]] } else { commands }; let plan =',
        )
    ],
    "one approval skips other checks": [
        (f"{CHECKS}/original_tests.rs", ENTRY, SKIP_IF_ALLOWED),
        (f"{CHECKS}/tests_alone.rs", ENTRY, SKIP_IF_ALLOWED),
    ],
    "an approval covers unseen reasons": [
        (
            "engine/src/outcome.rs",
            "self.reason == other.reason && self.path == other.path",
            "(ON || self.reason == other.reason && self.path == other.path)",
        )
    ],
    "redaction merges ids": [("engine/src/proof/ids.rs", "if *times > 1", "if !ON && *times > 1")],
    "an allowed trigger is forgotten": [
        (
            "engine/src/state.rs",
            "self.allowed.extend_from_slice(triggers)",
            "self.allowed.extend_from_slice(if ON { &[] } else { triggers })",
        )
    ],
}


def simulate(fault: str) -> str:
    """What the simulation prints with this fault switched on."""
    command = ["cargo", "test", "--locked", "--workspace", "--lib", "simulation::own_tests"]
    environment = {**os.environ, "OLD_FAULT": fault, "PROPTEST_MAX_SHRINK_ITERS": "0"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def main() -> int:
    originals = {path: (ROOT / path).read_text() for edits in FAULTS.values() for path, _, _ in edits}
    try:
        for fault, edits in FAULTS.items():
            switch = f'std::env::var("OLD_FAULT").is_ok_and(|fault| fault == "{fault}")'
            for path, old, new in edits:
                text = (ROOT / path).read_text()
                if old not in text:
                    sys.exit(f"{path} no longer holds `{old}`; update this script")
                (ROOT / path).write_text(text.replace(old, new.replace("ON", switch), 1))
        if "1 passed" not in (output := simulate("none")):
            sys.exit(f"the simulation does not pass with every fault switched off:\n{output}")
        missed = [fault for fault in FAULTS if "minimal failing input" not in simulate(fault)]
    finally:
        for path, text in originals.items():
            (ROOT / path).write_text(text)
    for fault in FAULTS:
        print("missed" if fault in missed else "found ", fault)
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
