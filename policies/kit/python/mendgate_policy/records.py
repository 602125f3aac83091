"""The records of mendgate:policy@1.1.0."""

from dataclasses import dataclass, field
from typing import Literal

BudgetAction = Literal["proceed", "exhausted", "stalled"]


@dataclass
class Fact:
    """A fact that this version has no field for. Ignore keys that you do not know."""

    key: str = ""
    """What the fact is about."""
    value: str = ""
    """The fact, as text."""


@dataclass
class Run:
    """The run that a question belongs to."""

    mode: str = ""
    """`fix`, `generate`, `verify`, `attempt` or `classify`."""
    objective: str = ""
    """What the run is for."""
    iteration: int = 0
    """The attempt under way, from 1; 0 before the first."""
    stop_conditions: list[str] = field(default_factory=list)
    """The contract's conditions, often free text."""
    handoff_conditions: list[str] = field(default_factory=list)
    """The contract's conditions for asking a person, often free text."""
    context: list[Fact] = field(default_factory=list)
    """What the embedding host tells its policies, such as a tenant's name."""


@dataclass
class TestCounts:
    """A runner's own totals."""

    passed: int = 0
    """Tests that passed."""
    failed: int = 0
    """Tests that failed."""
    skipped: int = 0
    """Tests that did not run."""


@dataclass
class Failure:
    """A command that failed."""

    run: Run = field(default_factory=Run)
    """The run that the question belongs to."""
    command: str = ""
    """The command as the user typed it."""
    exit_code: int | None = None
    """Absent when the command was killed, or the code is not known."""
    signal: int | None = None
    """The signal that killed the command."""
    limit: str | None = None
    """The limit that ended the command: `time`, `memory`, `processes`, `disk`, `output` or `fuel`."""
    output: str = ""
    """Output without colour codes or secrets. Long output is cut to its start, its end and the errors
    between them; `read` gives all that was kept.
    """
    tests: TestCounts | None = None
    """Absent when the command gave no results by test."""
    failing_tests: list[str] = field(default_factory=list)
    """The ids of the tests that failed."""
    runs: int = 0
    """How often the command ran on this same tree."""
    failed_runs: int = 0
    """How many of those runs failed."""
    extra: list[Fact] = field(default_factory=list)
    """Facts that this version has no field for."""


@dataclass
class Location:
    """A place in the source."""

    path: str = ""
    """The file, as the output names it."""
    line: int | None = None
    """From 1."""
    function: str | None = None
    """The function around the line."""


@dataclass
class Diagnosis:
    """A classifier's answer."""

    class_: str | None = None
    """`SYNTAX_ERROR`, `TYPE_ERROR`, `RUNTIME_ASSERTION`, `EDGE_CASE_BREACH`, `TIMEOUT_INFINITE_LOOP`,
    `SEMANTIC_LOGIC_ERROR`, `ENVIRONMENT_OR_IO` or a team's own. Absent when unknown.
    """
    nature: str = "defect"
    """`defect`, `flaky`, `environment` or `ambiguous`."""
    summary: str = ""
    """What went wrong, in one line."""
    strategy: str = ""
    """How a repairer should go about it."""
    fingerprint: str = ""
    """Equal for the same failure in another run."""
    evidence: list[str] = field(default_factory=list)
    """The lines that this rests on. Each must be in the output."""
    location: Location | None = None
    """Where to look first."""
    frames: list[Location] = field(default_factory=list)
    """Innermost first."""
    extra: list[Fact] = field(default_factory=list)
    """Facts that this version has no field for."""


@dataclass
class Attempt:
    """An attempt that has been judged."""

    iteration: int = 0
    """From 1."""
    outcome: str = ""
    """`checkpoint`, `no-progress`, `regressed`, `unchanged` or `refused`."""
    failing: int = 0
    """Failing tests and diagnostics over all gates that ran."""
    failure_fingerprint: str = ""
    """Equal for two attempts with the same failures."""
    diff_fingerprint: str = ""
    """Equal for two attempts with the same diff."""
    root_cause: str | None = None
    """The cause that the repairer stated, if any."""
    hypothesis: str | None = None
    """What the repairer said it would try that is new, if anything."""
    extra: list[Fact] = field(default_factory=list)
    """Facts that this version has no field for."""


@dataclass
class Spending:
    """What the run has used so far."""

    elapsed_ms: int = 0
    """Wall time."""
    gate_runs: int = 0
    """Gate commands started."""
    tokens: int = 0
    """Tokens that the repairer reported."""
    cost_usd: float | None = None
    """Absent when no cost was billed."""


@dataclass
class Allowance:
    """The contract's `budget`. What is absent is the policy's to choose."""

    max_iterations: int | None = None
    """Attempts."""
    max_wall_time_ms: int | None = None
    """Wall time."""
    max_cost_usd: float | None = None
    """Billed dollars."""
    max_tokens: int | None = None
    """Tokens."""
    max_gate_runs: int | None = None
    """Gate commands."""


@dataclass
class BudgetRequest:
    """Asked before each step that spends time or money."""

    run: Run = field(default_factory=Run)
    """The run that the question belongs to."""
    step: str = ""
    """`reproduce`, `repair`, `trial`, `check`, `prove`, `trim` or `review`; in `generate` also `plan`,
    `tests` and `draft`.
    """
    allowance: Allowance = field(default_factory=Allowance)
    """What the contract allows."""
    spent: Spending = field(default_factory=Spending)
    """What has been used."""
    baseline_failing: int = 0
    """Failing tests and diagnostics on the baseline."""
    baseline_fingerprint: str = ""
    """The fingerprint of the baseline's failures."""
    proof_estimate_ms: int = 0
    """How long checking and proving one candidate should take, judging by the baseline."""
    attempts: list[Attempt] = field(default_factory=list)
    """Oldest first. The baseline is not an attempt."""
    extra: list[Fact] = field(default_factory=list)
    """Facts that this version has no field for."""


@dataclass
class BudgetDecision:
    """A budget's answer."""

    action: BudgetAction = "proceed"
    """Whether the run goes on."""
    reason: str = ""
    """Why, for a person to read."""
    time_limit_ms: int | None = None
    """The most that the step may take."""
    extra: list[Fact] = field(default_factory=list)
    """Facts that this version has no field for."""


@dataclass
class Line:
    """A line that was removed or added."""

    number: int = 0
    """From 1: in the baseline for a removed line, in the candidate for an added one."""
    text: str = ""
    """The line as written."""
    code: str = ""
    """The text with comments and docstrings blanked."""


@dataclass
class Hunk:
    """A run of changed lines."""

    scope: str = ""
    """The definitions around the hunk, such as `Desk.renew`; empty at the top level."""
    in_test: bool = False
    """Whether the hunk is in test code, inline tests included."""
    removed: list[Line] = field(default_factory=list)
    """Lines of the baseline that are gone."""
    added: list[Line] = field(default_factory=list)
    """Lines of the candidate that are new."""


@dataclass
class Parameter:
    """A parameter of a function."""

    name: str = ""
    """Its name."""
    kind: str = ""
    """`positional`, `keyword` or `variadic`."""
    annotation: str | None = None
    """Its type, as written."""
    optional: bool = False
    """Whether a caller may leave it out."""


@dataclass
class Signature:
    """How a definition looks to its callers."""

    text: str = ""
    """The declaration, as written."""
    public: bool = False
    """Whether code outside the module can use it."""
    parameters: list[Parameter] = field(default_factory=list)
    """In order."""
    returns: str | None = None
    """The return type, as written."""


@dataclass
class Symbol:
    """A definition outside test code that was added, removed or changed."""

    name: str = ""
    """Qualified within its file, such as `Desk.renew`."""
    kind: str = ""
    """`function`, `method`, `class`, `type`, `field`, `variant`, `constant` or `export`."""
    line: int = 0
    """From 1."""
    before: Signature | None = None
    """Absent when the definition was added."""
    after: Signature | None = None
    """Absent when the definition was removed."""


@dataclass
class ChangedFile:
    """A file that the diff touches."""

    path: str = ""
    """Relative to the project, with `/`."""
    status: str = ""
    """`added`, `modified` or `deleted`."""
    role: str = ""
    """`source`, `test`, `test-data`, `runner-config` or `doc`."""
    language: str | None = None
    """`python`, `javascript`, `typescript`, `rust` or `go` where the syntax was understood."""
    binary: bool = False
    """Whether the file is not text."""
    hunks: list[Hunk] = field(default_factory=list)
    """The changed lines."""
    symbols: list[Symbol] = field(default_factory=list)
    """The changed definitions."""
    extra: list[Fact] = field(default_factory=list)
    """Facts that this version has no field for."""


@dataclass
class Escalation:
    """A repairer's honest way out."""

    kind: str = ""
    """Such as `ambiguous-spec`, `multiple-designs` or `environment`."""
    message: str = ""
    """What the repairer said."""


@dataclass
class HandoffRequest:
    """Asked after each step."""

    run: Run = field(default_factory=Run)
    """The run that the question belongs to."""
    step: str = ""
    """`plan`, `diagnose`, `repair`, `check` or `prove`."""
    commands: list[str] = field(default_factory=list)
    """The contract's gates and set-up commands, at `plan`."""
    diagnosis: Diagnosis | None = None
    """The baseline's diagnosis, at `diagnose`."""
    files: list[ChangedFile] = field(default_factory=list)
    """The diff that would be shipped, at `prove`."""
    attempts: list[Attempt] = field(default_factory=list)
    """Oldest first; at `check` the last is the one just judged."""
    escalation: Escalation | None = None
    """At `repair`."""
    extra: list[Fact] = field(default_factory=list)
    """Facts that this version has no field for."""


@dataclass
class Trigger:
    """A reason to stop for a person."""

    name: str = ""
    """Such as `migration`, or a team's own: lower-case words joined by hyphens."""
    reason: str = ""
    """Why, for a person to read."""
    path: str | None = None
    """The file that it is about."""
    line: int | None = None
    """The line that it is about, from 1."""
    extra: list[Fact] = field(default_factory=list)
    """Facts that this version has no field for."""


@dataclass
class TestResult:
    """The result of one test, or one error of a build or a checker."""

    id: str = ""
    """The same in every run of the same test."""
    kind: str = "test"
    """`test`; `build` for a compile or import error; `diagnostic` for a checker's finding."""
    outcome: str = ""
    """`passed`, `failed` or `skipped`."""
    path: str | None = None
    """Its file, from the folder that the command runs in."""
    line: int | None = None
    """The line at which it failed."""
    message: str = ""
    """Why it failed, in short."""
    extra: list[Fact] = field(default_factory=list)
    """Facts that this version has no field for."""


@dataclass
class GateOutput:
    """A gate that has run, whether it passed or failed."""

    run: Run = field(default_factory=Run)
    """The run that the question belongs to."""
    command: str = ""
    """The command as the user typed it."""
    exit_code: int | None = None
    """Absent when the command was killed."""
    output: str = ""
    """Output without colour codes or secrets. If it is long it is cut; the source `output` is not."""
    reports: list[str] = field(default_factory=list)
    """The report files that it wrote. Each is the source `report:PATH`."""
    extra: list[Fact] = field(default_factory=list)
    """Facts that this version has no field for."""


@dataclass
class Reading:
    """What a gate showed, test by test."""

    tool: str = ""
    """The tool's name, such as `terraform test`."""
    tests: list[TestResult] = field(default_factory=list)
    """A result for each test, those that passed too."""
    complete: bool = False
    """Whether the tool reached its end with no test left unrun."""
    extra: list[Fact] = field(default_factory=list)
    """Facts that this version has no field for."""


@dataclass
class Repairer:
    """One of the contract's repairers."""

    name: str = ""
    """What a budget picks it by."""
    kind: str = ""
    """`search`, `model`, `agent`, `command` or `custom`."""
    extra: list[Fact] = field(default_factory=list)
    """Facts that this version has no field for."""


@dataclass
class PastRun:
    """An earlier run in the same project."""

    id: str = ""
    """The name of its folder."""
    mode: str = ""
    """Such as `fix` or `check`."""
    command: str = ""
    """The command that it was to turn green."""
    status: str = ""
    """Such as `verified`, `rejected` or `handoff`."""
    class_: str | None = None
    """The class of its baseline's failure."""
    nature: str | None = None
    """The nature of that failure."""
    fingerprint: str | None = None
    """The fingerprint of that failure."""
    failing_tests: list[str] = field(default_factory=list)
    """The tests that failed on its baseline."""
    flipped_tests: list[str] = field(default_factory=list)
    """The tests that both passed and failed on its baseline."""
    triggers: list[str] = field(default_factory=list)
    """The triggers that it stopped for."""
    extra: list[Fact] = field(default_factory=list)
    """Facts that this version has no field for."""
