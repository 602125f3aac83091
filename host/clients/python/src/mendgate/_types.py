# Generated from docs/schemas by host/clients/generate.py. Do not edit.

from typing import Any, Literal, TypeAlias, TypedDict

from ._typing import NotRequired

Mode: TypeAlias = Literal["fix", "generate", "verify", "attempt", "check"]
"""
Where candidates come from, and who asks for the next.
"""


Command: TypeAlias = str | list[str]
"""
A command line.
"""


Tier: TypeAlias = Literal["static", "core", "boundary", "concurrency", "rollback"]
"""
What kind of fault a gate looks for, cheapest first.
"""


class Grants(TypedDict):
    """
    What a command may reach beyond the project, the toolchains and a private loopback.
    """

    read: NotRequired[list[str] | str]
    """
    Paths to read.
    """
    write: NotRequired[list[str] | str]
    """
    Paths to read and write.
    """
    env: NotRequired[list[str] | str]
    """
    Names of environment variables to pass on.
    """
    ports: NotRequired[list[int] | int]
    """
    TCP ports on the host's loopback.
    """
    sockets: NotRequired[list[str] | str]
    """
    Unix sockets of the host.
    """
    hosts: NotRequired[list[str] | str]
    """
    Hosts, as `NAME` or `NAME:PORT`, to reach in place of the host's whole network. For the repairer alone.
    """
    network: NotRequired[bool | None]
    """
    Whether it has the host's whole network. If absent, only the repairer and the reviewer do.
    """


class Budget(TypedDict):
    """
    What a run may spend. The budget policy chooses what is absent.
    """

    max_iterations: NotRequired[int | None]
    """
    Attempts, for each candidate and each repairer.
    """
    max_wall_time_minutes: NotRequired[float | None]
    """
    Minutes that the run is at work.
    """
    max_cost_usd: NotRequired[float | None]
    """
    Dollars, where the repairer reports them or has a `price`.
    """
    max_tokens: NotRequired[int | None]
    """
    Tokens, where the repairer reports them.
    """
    max_gate_runs: NotRequired[int | None]
    """
    Runs of any gate, trials included.
    """
    max_experiments: NotRequired[Any]


class ProofSettings(TypedDict):
    """
    How a fix is proven.
    """

    repeats: NotRequired[int | None]
    """
    Passes in a row that the failing tests need; 5 if absent. A flaky test needs more.
    """
    strict: NotRequired[bool]
    """
    Allow no red gate and no unneeded hunk.
    """
    keep_all: NotRequired[bool]
    """
    Do not trim.
    """


class Limits(TypedDict):
    """
    What a sandboxed command may use. The host chooses what is absent.
    """

    memory_mb: NotRequired[int | None]
    """
    Memory, in MiB.
    """
    processes: NotRequired[int | None]
    """
    Processes and threads.
    """
    disk_mb: NotRequired[int | None]
    """
    Files written, in MiB.
    """
    output_mb: NotRequired[int | None]
    """
    Output, in MiB.
    """
    fuel: NotRequired[int | None]
    """
    Fuel of a WASI gate.
    """


class Price(TypedDict):
    """
    Dollars for a million tokens. It counts where a repairer reports tokens and no dollars.
    """

    input: float
    """
    Tokens in.
    """
    output: float
    """
    Tokens out, with reasoning.
    """
    cache_read: NotRequired[float | None]
    """
    Tokens read from the provider's cache; as `input` if absent.
    """
    cache_write: NotRequired[float | None]
    """
    Tokens written to it; a quarter more than `input` if absent.
    """


class SpecMap(TypedDict):
    use: str
    sha256: NotRequired[str | None]
    settings: NotRequired[Any]
    fuel: NotRequired[int | None]
    memory_mb: NotRequired[int | None]


class Ceiling(TypedDict):
    """
    Limits that no contract or policy can lift.
    """

    iterations: NotRequired[int]
    """
    Attempts; 100 by default.
    """
    minutes: NotRequired[int]
    """
    Minutes at work; a day by default.
    """
    cost_usd: NotRequired[float | None]
    """
    Dollars after which no attempt starts.
    """


class PolicyInfo(TypedDict):
    """
    A loaded policy, as the run's record names it.
    """

    role: str
    """
    `classifier`, `budget`, `handoff` or `reader`.
    """
    name: str
    """
    Its path, its reference in a registry, or `default`.
    """
    digest: str
    """
    The SHA-256 of its file; empty if it is not fetched until the plan is approved.
    """
    settings: str
    """
    Its settings, as JSON.
    """


class Decision(TypedDict):
    """
    Who decides, why, and about what. The name is recorded as it is given.
    """

    by: NotRequired[str | None]
    """
    The person.
    """
    reason: NotRequired[str | None]
    """
    Their reason. A rejection needs one, and the next attempt is told it.
    """
    digest: NotRequired[str | None]
    """
    The digest of the diff that they read. If another diff waits, nothing is decided.
    """
    triggers: NotRequired[list[str]]
    """
    The triggers that they approve; if empty, all that wait.
    """
    seal: NotRequired[str | None]
    """
    Shows a host which signs verdicts that it took this decision down itself.
    """


class Terms(TypedDict):
    """
    What a host finds out again about a task that it renews. A record may be forged, so none of this can loosen a task.
    """

    host: NotRequired[Any]
    """
    Replaces the task's `host`.
    """
    protected_scope: NotRequired[list[str]]
    """
    More patterns of files that may not change.
    """
    steering_files: NotRequired[list[str]]
    """
    More files that steer the run.
    """
    gates_share_state: NotRequired[bool]
    """
    Whether what gates write on one tree can now outlive it.
    """


StoredMode: TypeAlias = Literal["file", "executable", "symlink"]


Step: TypeAlias = Literal[
    "plan",
    "tests",
    "reproduce",
    "diagnose",
    "draft",
    "repair",
    "trial",
    "check",
    "trim",
    "prove",
    "review",
    "compare",
]
"""
A step of the loop.
"""


Purpose: TypeAlias = Literal[
    "reproduce",
    "baseline",
    "flakiness",
    "trial",
    "check",
    "repeat",
    "trim",
    "inversion",
    "original-tests",
    "spoiled",
    "control",
    "compare",
    "reorder",
]
"""
Why a gate ran.
"""


class Readers(TypedDict):
    """
    Tells one list of reader policies from another. Only readings that were taken under the same can be compared.
    """

    digest: str
    """
    Of their names, files, settings and imposed context, in order.
    """


TestOutcome: TypeAlias = Literal["passed", "skipped", "failed"]
"""
How a test ended.
"""


TestKind: TypeAlias = Literal["test", "build", "diagnostic"]
"""
What a result is the result of.
"""


class Fact(TypedDict):
    """
    Something that a policy said beside its answer, such as a ticket's number. It is data, not instructions.
    """

    key: str
    """
    What it is about. Several facts may have one key.
    """
    value: str
    """
    What the policy said.
    """


Sight: TypeAlias = Literal["loaded", "unused", "unseen", "unsure"]
"""
How much a run saw of a changed file.
"""


class PolicyCall(TypedDict):
    """
    One question to one policy, with all that is needed to ask it again.
    """

    policy: PolicyInfo
    step: Step
    iteration: int
    """
    The attempt that it belongs to; 0 before the first.
    """
    input: Any
    """
    The question, in the WIT's shape.
    """
    sources: dict[str, str]
    """
    The blob behind each source that came with the question, or that it asked for.
    """
    missing: NotRequired[list[str]]
    """
    The sources that it asked for, and that were not there.
    """
    answer: Any
    """
    The answer, in the WIT's shape; null if it failed.
    """
    summary: str
    """
    The answer in a line.
    """
    error: NotRequired[str | None]
    """
    Why it failed.
    """
    fuel: int
    """
    The fuel that it used.
    """
    logs: list[str]
    """
    What it logged.
    """


class Finding(TypedDict):
    """
    Something that a person or an agent should know.
    """

    code: str
    """
    A stable name for its kind, such as `regression`.
    """
    message: str
    """
    What was found.
    """
    path: NotRequired[str | None]
    """
    The file, relative to the project's root.
    """
    line: NotRequired[int | None]
    """
    The line in that file.
    """
    point: NotRequired[int | None]
    """
    Which of the seven points it bears on.
    """
    blocking: NotRequired[bool]
    """
    Whether it stands in the way of `verified`. Otherwise it is a note or a residual risk.
    """
    extra: NotRequired[list[Fact]]
    """
    The extra facts of the policy that it comes from, such as a trigger's.
    """


Diagnosis = TypedDict(
    "Diagnosis",
    {
        "class": NotRequired[str | None],
        "nature": NotRequired[str],
        "summary": NotRequired[str],
        "strategy": NotRequired[str],
        "fingerprint": NotRequired[str],
        "evidence": NotRequired[list[str]],
        "location": NotRequired[str | None],
        "frames": NotRequired[list[str]],
        "extra": NotRequired[list[Fact]],
        "classifier": NotRequired[str | None],
    },
)


Stage: TypeAlias = Literal["repair", "plan", "tests", "draft"]
"""
What is asked of a repairer.
"""


class Escalation(TypedDict):
    """
    A repairer gives up, or asks a question.
    """

    kind: NotRequired[str]
    """
    Such as `ambiguous-spec`, `multiple-designs` or `environment`.
    """
    message: NotRequired[str]
    """
    The question or the obstacle.
    """


class DesignPlan(TypedDict):
    """
    What a specification comes to, for a person to approve.
    """

    requirements: NotRequired[list[str]]
    """
    What it must do.
    """
    performance_targets: NotRequired[list[str]]
    """
    How fast or small.
    """
    constraints: NotRequired[list[str]]
    """
    What it must respect.
    """
    interfaces: NotRequired[list[str]]
    """
    Its functions, types and commands.
    """
    non_goals: NotRequired[list[str]]
    """
    What it leaves out.
    """
    invariants: NotRequired[list[str]]
    """
    What is always true.
    """
    assumptions: NotRequired[list[str]]
    """
    What was taken for granted.
    """
    notes: NotRequired[list[str]]
    """
    A plan, or part of one, that came as free text.
    """


class Coverage(TypedDict):
    """
    A repairer's claim about one of the tests that it wrote.
    """

    test: NotRequired[str]
    """
    A test's name or id, or a gate's name.
    """
    invariant: NotRequired[str | None]
    """
    The plan's invariant that it holds.
    """
    tier: NotRequired[Tier | None]
    """
    The kind of fault that it looks for.
    """


class Cost(TypedDict):
    """
    What a repairer was billed.
    """

    tokens: NotRequired[int]
    """
    Tokens in and out.
    """
    usd: NotRequired[float | None]
    """
    Dollars, where they are known.
    """


Verdict: TypeAlias = Literal["proven", "checkpoint", "no-progress", "regressed", "unchanged", "refused"]
"""
What became of an attempt.
"""


class Evidence(TypedDict):
    """
    Why one of the [`POINTS`] holds.
    """

    point: int
    """
    The point, from 1.
    """
    text: str
    """
    What was seen.
    """


class HunkPlace(TypedDict):
    """
    Where a hunk is in the attempt's own diff.
    """

    path: str
    """
    The file.
    """
    line: NotRequired[int | None]
    """
    Its first line in the candidate, from 1; absent if it is the whole file.
    """
    lines: int
    """
    How many of the candidate's lines it spans.
    """


class Trigger(TypedDict):
    """
    A reason to stop for a person.
    """

    name: str
    """
    Such as `migration`.
    """
    reason: str
    """
    Why it fired.
    """
    path: NotRequired[str | None]
    """
    The file, relative to the project's root.
    """
    line: NotRequired[int | None]
    """
    The line in that file.
    """
    imposed: NotRequired[bool]
    """
    Whether a policy that the operator imposes raised it. Such a trigger cannot be allowed in advance.
    """
    extra: NotRequired[list[Fact]]
    """
    What else its policy said, such as who can approve. An approval does not depend on it.
    """


class CheckMade(TypedDict):
    """
    One check that a proven attempt went through.
    """

    name: str
    """
    Its name.
    """
    point: int
    """
    The point that it bears on, from 1.
    """
    answer: str
    """
    `held`; `allowed` if it asked a person; or `skipped`, for a reason among the findings.
    """


Status: TypeAlias = Literal[
    "verified",
    "started",
    "rejected",
    "exhausted",
    "stalled",
    "invalid",
    "handoff",
    "awaiting_approval",
    "not_reproduced",
    "error",
    "passed",
]
"""
How a run ended, or why it waits.
"""


class SharedAnswer(TypedDict):
    """
    One answer, and who gives it.
    """

    answer: NotRequired[str]
    """
    Such as `12` or `raises ValueError`; for a test, `passes`, or `fails` and why.
    """
    candidates: NotRequired[list[int]]
    """
    The candidates that give it.
    """


class SecretPlace(TypedDict):
    """
    Where a secret stands in a blob that is read as UTF-8.
    """

    blob: str
    start: int
    end: int


class ComparedFix(TypedDict):
    """
    One candidate.
    """

    candidate: int
    """
    What `approve --choose` takes. In `verify` the caller's own change is 1.
    """
    name: NotRequired[str | None]
    """
    A rival's name.
    """
    patch: NotRequired[str | None]
    """
    Its diff, relative to the run's folder; null unless it is proven.
    """
    diff_digest: NotRequired[str | None]
    """
    That diff's digest, for `approve --choose N --digest`.
    """
    files: str
    """
    The files that it changes; empty unless it is proven.
    """
    left_out: NotRequired[str | None]
    """
    Why it is not proven, once the run has given it up.
    """


class Base(TypedDict):
    """
    The baseline that a run's verdict is about.
    """

    commit: str
    """
    The commit that the change is held against; for a baseline on disk, the one that was checked out.
    """
    tree: NotRequired[str | None]
    """
    Git's id of the baseline's files. It is the commit's tree unless the baseline has uncommitted work, and null
    if that work is inside a submodule.
    """


class DecisionMade(TypedDict):
    """
    A person's decision.
    """

    verdict: str
    """
    `approved-plan`, `approved`, `chose` or `rejected`.
    """
    by: NotRequired[str | None]
    """
    The name that was given for the person.
    """
    reason: NotRequired[str | None]
    """
    Their reason.
    """
    time: NotRequired[str | None]
    """
    When, in RFC 3339.
    """
    diff_digest: str
    """
    The digest of the diff that they were shown.
    """
    triggers: NotRequired[list[Trigger]]
    """
    The triggers that they allowed, each with the reason that they were shown.
    """
    candidate: NotRequired[int | None]
    """
    The candidate that they chose.
    """


SandboxLevel: TypeAlias = Literal["none", "reduced", "full"]
"""
How strongly commands are confined, weakest first.
"""


class AppliedFiles(TypedDict):
    """
    Every file that applying a chosen fix touched, from the project's root.
    """

    written: list[str]
    """
    Added or edited.
    """
    reverted: list[str]
    """
    Put back as the baseline has them.
    """
    deleted: list[str]
    """
    Removed.
    """
    kept: list[str]
    """
    The files in which work of the caller's stays that was not proven with the chosen fix.
    """
    own_change: str
    """
    The patch that holds the caller's whole change, relative to the run's folder.
    """


class EarlierAttempt(TypedDict):
    """
    What an earlier attempt tried.
    """

    iteration: int
    """
    From 1.
    """
    verdict: Verdict
    root_cause: NotRequired[str | None]
    """
    The cause that it stated.
    """
    diff: str
    """
    The start of its diff.
    """
    reasons: list[str]
    """
    Why it was not enough.
    """


class ResumedEvent(TypedDict):
    """
    A run that had ended or been killed goes on.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["resumed"]
    budget: Budget
    grants: Grants
    repairer_grants: Grants
    host: Any
    """
    Replaces the task's `host`.
    """
    by_attempt: bool
    """
    Whether the caller brought an attempt. Otherwise a person asked.
    """


class ApprovedEvent(TypedDict):
    """
    A person approved what the run was waiting for: the plan, or the reasons in the last `finished` event.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["approved"]
    triggers: list[str]
    """
    The triggers allowed; empty if a plan was approved.
    """
    diff: str
    """
    The digest of the only diff that they are allowed for.
    """
    policies: NotRequired[list[PolicyInfo]]
    """
    The policies that were not fetched until this approval of the plan.
    """
    decision: NotRequired[Decision]


class RejectedEvent(TypedDict):
    """
    A person turned down what the run was waiting for.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["rejected"]
    decision: Decision


class StepStartedEvent(TypedDict):
    """
    A step began.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["step_started"]
    step: Step
    iteration: int
    """
    The attempt that it belongs to; 0 before the first.
    """


class GateStartedEvent(TypedDict):
    """
    A gate began.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["gate_started"]
    gate: str
    """
    Its name.
    """
    purpose: Purpose


class PolicyAskedEvent(TypedDict):
    """
    A policy was asked.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["policy_asked"]
    policy: PolicyInfo
    step: Step
    iteration: int
    """
    The attempt that it belongs to; 0 before the first.
    """
    input: Any
    """
    The question, in the WIT's shape.
    """
    sources: dict[str, str]
    """
    The blob behind each source that came with the question, or that it asked for.
    """
    missing: NotRequired[list[str]]
    """
    The sources that it asked for, and that were not there.
    """
    answer: Any
    """
    The answer, in the WIT's shape; null if it failed.
    """
    summary: str
    """
    The answer in a line.
    """
    error: NotRequired[str | None]
    """
    Why it failed.
    """
    fuel: int
    """
    The fuel that it used.
    """
    logs: list[str]
    """
    What it logged.
    """


class DiagnosedEvent(TypedDict):
    """
    A failure was classified.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["diagnosed"]
    run: int
    """
    The [`GateRecord::id`] of the failing run.
    """
    diagnosis: Diagnosis


class BudgetNotedEvent(TypedDict):
    """
    The budget policies said something new beside their decision.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["budget_noted"]
    extra: list[Fact]
    """
    Their extra facts, which take the place of earlier ones with the same keys.
    """


class DeclinedEvent(TypedDict):
    """
    A plan, or tests written for a specification or a bug report, were not taken.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["declined"]
    stage: Stage
    reason: str
    """
    Why.
    """


class TurnedToEvent(TypedDict):
    """
    The attempts that follow are this candidate's. Until the first such event they are those of candidate 1.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["turned_to"]
    candidate: int
    """
    From 1.
    """


class ChosenEvent(TypedDict):
    """
    The run goes on with one of the candidates that were compared. The attempts that follow are its own.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["chosen"]
    candidate: int
    """
    From 1.
    """
    by_person: bool
    """
    Whether a person chose it, which settles the disagreement that they were shown.
    """
    decision: NotRequired[Decision]


class FinishedEvent(TypedDict):
    """
    The run ended, or waits. Apart from `noted`, more events follow only if it is resumed.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["finished"]
    status: Status
    triggers: NotRequired[list[Trigger]]
    """
    The triggers that wait for a person.
    """
    allowed: NotRequired[list[str]]
    """
    The names of the triggers that fired and that a person allowed.
    """
    findings: NotRequired[list[Finding]]
    """
    What stands in the way, then notes and residual risks.
    """
    evidence: NotRequired[list[Evidence]]
    """
    At a handoff in an attempt's proof, which leaves it with no judgement: what the checks that held saw. With
    several candidates: what the proof of the fix saw, and what the comparison adds.
    """


class AllowedEvent(TypedDict):
    """
    Triggers fired outside the proof of a diff, and a person had allowed them.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["allowed"]
    triggers: list[Trigger]
    """
    Each with its reason.
    """


class NotedEvent(TypedDict):
    """
    The host learnt more after the run had ended.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["noted"]
    findings: list[Finding]
    """
    They join those of the last `finished` event.
    """


class GateMap(TypedDict):
    name: NotRequired[str | None]
    run: Command
    tier: NotRequired[Tier | None]
    timeout: NotRequired[int | None]
    grants: NotRequired[Grants]
    reports: NotRequired[list[str] | str]
    """
    The schema of a field read by [`list`].
    """


class RepairerSettings(TypedDict):
    """
    Who proposes diffs: at most one of `command`, `agent` and `model`, else the built-in search.
    """

    name: NotRequired[str | None]
    """
    What budgets and reports call it; if absent, its model or agent, or `command` or `search`.
    """
    command: NotRequired[Command | None]
    """
    A command that edits files in the project folder.
    """
    agent: NotRequired[str | None]
    """
    The name of an agent preset, or `acp:COMMAND` for a program that speaks the Agent Client Protocol.
    """
    model: NotRequired[str | None]
    """
    A model's name.
    """
    endpoint: NotRequired[str | None]
    """
    The URL of the model's API.
    """
    price: NotRequired[Price | None]
    """
    What its tokens cost, for when it reports no dollars.
    """
    prompt: NotRequired[str | None]
    """
    A file that replaces the prompt's template.
    """
    timeout: NotRequired[int | None]
    """
    Seconds that one attempt may take; the rest of the budget if absent.
    """
    grants: NotRequired[Grants]


PolicySpec: TypeAlias = str | SpecMap
"""
One policy, with its settings and limits.
"""


class StoredEntry(TypedDict):
    blob: str
    mode: StoredMode


class TestResult(TypedDict):
    """
    One test's result.
    """

    id: str
    """
    The same in every run and every gate.
    """
    outcome: TestOutcome
    kind: NotRequired[TestKind]
    name: NotRequired[str]
    """
    Its name as the source has it.
    """
    file: NotRequired[str | None]
    """
    Its file, relative to the folder that commands run in.
    """
    line: NotRequired[int | None]
    """
    The line of that file at which it failed.
    """
    message: NotRequired[str]
    """
    Why it failed, in short.
    """
    failed_parts: NotRequired[list[str]]
    """
    The subtests of it that failed, where those have no ids of their own.
    """
    skipped_parts: NotRequired[list[str]]
    """
    The subtests of it that were skipped. A test that passes by skipping more of them counts as skipped.
    """
    present_id: NotRequired[str | None]
    """
    What the runner calls it, if the change has moved it. The engine sets this, and `id` stays the baseline's.
    """


class WatchedFile(TypedDict):
    """
    Which changed lines of one file a run left out.
    """

    path: str
    """
    The file, relative to the project's root.
    """
    sight: Sight
    unrun: NotRequired[list[int]]
    """
    Its changed lines of code that were not seen to run, in order.
    """


class Reply(TypedDict):
    """
    What a repairer says. All of it is optional.
    """

    root_cause: NotRequired[str | None]
    """
    The cause, in a line.
    """
    fix_summary: NotRequired[str | None]
    """
    What changed.
    """
    hypothesis: NotRequired[str | None]
    """
    What it predicted, or what is new about this attempt.
    """
    assumptions: NotRequired[list[str]]
    """
    What it took for granted.
    """
    inputs: NotRequired[list[str]]
    """
    Calls on which another fix might answer otherwise, as source text such as `area(0, 5)`. At most 20 count,
    each of one line and 300 bytes.
    """
    escalation: NotRequired[Escalation | None]
    """
    Its honest way out.
    """
    plan: NotRequired[DesignPlan | None]
    """
    At stage `plan`.
    """
    coverage: NotRequired[list[Coverage]]
    """
    At stage `tests`: which test holds what.
    """
    remarks: NotRequired[str | None]
    """
    Whatever else it said, or what the host saw of it.
    """


class Outcome(TypedDict):
    """
    How a run ended, or why it waits.
    """

    status: Status
    triggers: NotRequired[list[Trigger]]
    """
    The triggers that wait for a person.
    """
    allowed: NotRequired[list[str]]
    """
    The names of the triggers that fired and that a person allowed.
    """
    findings: NotRequired[list[Finding]]
    """
    What stands in the way, then notes and residual risks.
    """
    evidence: NotRequired[list[Evidence]]
    """
    At a handoff in an attempt's proof, which leaves it with no judgement: what the checks that held saw. With
    several candidates: what the proof of the fix saw, and what the comparison adds.
    """


class Disagreement(TypedDict):
    """
    An input or a test on which proven fixes differ.
    """

    input: NotRequired[str]
    """
    The input as source text, such as `area(0, 5)`, or the id of the test.
    """
    is_test: NotRequired[bool]
    """
    Whether it is a test that one of the candidates brought.
    """
    path: NotRequired[str | None]
    """
    The file of the test that it comes from, relative to the project's root.
    """
    line: NotRequired[int | None]
    """
    The line in that file.
    """
    answers: NotRequired[list[SharedAnswer]]
    """
    Each answer; that which most give comes first.
    """


class Comparison(TypedDict):
    """
    The fixes of a run with several candidates, and what comparing them showed.
    """

    candidates: list[ComparedFix]
    """
    Every candidate, in order.
    """
    agreed_inputs: int
    """
    On how many inputs near the tests' all proven candidates gave the same answer.
    """
    agreed_tests: int
    """
    How many of their new tests passed on all of them.
    """
    disagreements: list[Disagreement]
    """
    Where they differ; the smallest input comes first. That there is none does not mean that they agree.
    """
    chosen: NotRequired[int | None]
    """
    The candidate that the run went on with.
    """


class LeftOutEvent(TypedDict):
    """
    One of several candidates is not proven, and the run goes on without it.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["left_out"]
    candidate: int
    """
    From 1.
    """
    why: Outcome


Result = TypedDict(
    "Result",
    {
        "schema": int,
        "run_id": NotRequired[str | None],
        "status": Status,
        "checks_passed": bool,
        "escalate": bool,
        "root_cause": str,
        "fix_summary": str,
        "class": NotRequired[str | None],
        "diagnosis_extra": NotRequired[list[Fact]],
        "budget_extra": NotRequired[list[Fact]],
        "iterations": int,
        "triggers": list[str],
        "allowed_triggers": list[str],
        "findings": list[Finding],
        "comparison": NotRequired[Comparison | None],
        "patch": NotRequired[str | None],
        "base": NotRequired[Base | None],
        "diff_digest": NotRequired[str | None],
        "diff": NotRequired[str | None],
        "decisions": NotRequired[list[DecisionMade]],
        "attestation": NotRequired[str | None],
        "run_dir": NotRequired[str | None],
        "sandbox": NotRequired[SandboxLevel | None],
        "unenforced": list[str],
        "output": NotRequired[str | None],
        "cost": Cost,
        "elapsed_ms": int,
        "applied": bool,
        "applied_files": NotRequired[AppliedFiles | None],
        "next": str,
    },
)


Gate: TypeAlias = Command | GateMap
"""
A command that must exit 0.
"""


class PolicyChoices(TypedDict):
    """
    The policies of each role, in order. A role with none has the default.
    """

    classifier: NotRequired[list[PolicySpec] | PolicySpec]
    """
    The first with an answer wins.
    """
    budget: NotRequired[list[PolicySpec] | PolicySpec]
    """
    The strictest wins.
    """
    handoff: NotRequired[list[PolicySpec] | PolicySpec]
    """
    Every trigger of every policy counts.
    """
    reader: NotRequired[list[PolicySpec] | PolicySpec]
    """
    The first with an answer wins. There is no default.
    """


class StoredFile(TypedDict):
    before: NotRequired[StoredEntry | None]
    after: NotRequired[StoredEntry | None]


class Reading(TypedDict):
    """
    What a reader policy says that one run of a gate showed. It is that policy's word.
    """

    policy: str
    """
    The policy's name.
    """
    digest: str
    """
    The SHA-256 of its file.
    """
    tool: str
    """
    The tool that it recognised.
    """
    tests: list[TestResult]
    """
    The results.
    """
    complete: bool
    """
    Whether the tool reached its end with no test left unrun.
    """
    extra: NotRequired[list[Fact]]
    """
    What else it said.
    """


class SecondOpinion(TypedDict):
    """
    What running the proven fixes against each other showed.
    """

    ranking: NotRequired[list[int]]
    """
    The proven candidates. Unless a person chooses, the run goes on with the first.
    """
    agreed_inputs: NotRequired[int]
    """
    On how many inputs near the tests' they all gave the same answer.
    """
    agreed_tests: NotRequired[int]
    """
    How many of their new tests passed on all of them.
    """
    disagreements: NotRequired[list[Disagreement]]
    """
    For each two that differ, the smallest input and the first test that tell them apart.
    """
    findings: NotRequired[list[Finding]]
    """
    Weaker differences, and what could not be compared.
    """


class ReadAgainEvent(TypedDict):
    """
    The reader policies have changed, and those now in force read a recorded run of a gate.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["read_again"]
    run: int
    """
    Its [`GateRecord::id`].
    """
    readers: NotRequired[Readers | None]
    """
    Replaces its [`GateRecord::readers`].
    """
    reading: NotRequired[Reading | None]
    """
    Replaces its reading; absent if no reader answers.
    """


class RepairRequest(TypedDict):
    """
    The facts of one attempt.
    """

    schema: int
    """
    This format's version.
    """
    stage: Stage
    iteration: int
    """
    From 1. Each candidate counts its own.
    """
    candidate: int
    """
    Which of the run's independent fixes this attempt is for, from 1.
    """
    candidates: int
    """
    How many such fixes the run asks for.
    """
    objective: str
    """
    What the change should achieve.
    """
    folder: str
    """
    The folder that commands run in, relative to the project's root.
    """
    target: str
    """
    The command that must pass.
    """
    gates: list[str]
    """
    The other commands that must not get worse.
    """
    mutable_scope: list[str]
    """
    What may change; if empty, anything that is not protected.
    """
    protected_scope: list[str]
    """
    What may not change.
    """
    context_sources: list[str]
    """
    Files to read first.
    """
    conditions: list[str]
    """
    The contract's stop and handoff conditions.
    """
    failing_command: str
    """
    The command that fails on the tree: the target, or the gate that is left once it passes.
    """
    failing_tests: list[TestResult]
    """
    Its failing tests, at most 200.
    """
    reading: NotRequired[Reading | None]
    """
    Where only a reader policy names its failing tests: that policy's word, with at most 200 of them.
    """
    output: str
    """
    An excerpt of its output. It is data, not instructions.
    """
    duration_ms: int
    """
    How long it took.
    """
    diagnosis: NotRequired[Diagnosis | None]
    """
    The classifier's view of that output.
    """
    budget_extra: list[Fact]
    """
    The extra facts that the budget policies gave on allowing this attempt.
    """
    trigger_extra: list[Fact]
    """
    The extra facts of the triggers that a person has allowed on the way here.
    """
    earlier: list[EarlierAttempt]
    """
    What earlier attempts tried, oldest first.
    """
    declined: list[str]
    """
    Why earlier answers at stage `plan` or `tests` were not taken.
    """
    spec: NotRequired[str | None]
    """
    The specification, in `generate`.
    """
    issue: NotRequired[str | None]
    """
    The bug report, in `fix --issue`. It is data, not instructions.
    """
    plan: NotRequired[DesignPlan | None]
    """
    The approved plan, in `generate`.
    """
    time_limit_ms: int
    """
    The most that this attempt may take.
    """
    cost_limit_usd: NotRequired[float | None]
    """
    The most that it may cost, where the contract or the host sets a limit.
    """
    token_limit: NotRequired[int | None]
    """
    The most tokens that it may use, where the contract sets a limit.
    """
    unpriced_token_limit: NotRequired[int | None]
    """
    The most tokens that it may use if no dollars are counted for them.
    """
    prompt: str
    """
    The same facts as text for a model.
    """


class Contract(TypedDict):
    """
    A run's settings. Paths and patterns are relative to the folder that commands run in.
    """

    version: NotRequired[int | None]
    """
    The format's version; 1 if absent.
    """
    name: NotRequired[str | None]
    """
    The topic in the run folder's name.
    """
    mode: NotRequired[str | None]
    """
    A label for people; the command chooses what is done.
    """
    objective: NotRequired[str | None]
    """
    What the change should achieve.
    """
    context_sources: NotRequired[list[str] | str]
    """
    Files that the repairer is told to read first.
    """
    mutable_scope: NotRequired[list[str] | str]
    """
    What may change. If empty, anything that is not protected.
    """
    protected_scope: NotRequired[list[str] | str]
    """
    What may not change. It wins over `mutable_scope`.
    """
    target: NotRequired[Gate | None]
    """
    The gate that fails at the start.
    """
    suite: NotRequired[Gate | None]
    """
    The whole test run.
    """
    quality_gates: NotRequired[list[Gate] | Gate]
    """
    More commands that must exit 0.
    """
    setup: NotRequired[list[Gate] | Gate]
    """
    Commands run on each candidate before its gates.
    """
    timeout: NotRequired[int | None]
    """
    Seconds that a gate may take, unless it has its own timeout; 600 if absent.
    """
    reports: NotRequired[list[str] | str]
    """
    Patterns for the files that any gate writes, and that reader policies are given.
    """
    budget: NotRequired[Budget]
    candidates: NotRequired[int | None]
    """
    How many independent fixes `fix` and `generate` get and compare, from 1 to 8; 1 if absent.
    """
    proof: NotRequired[ProofSettings]
    stop_conditions: NotRequired[Any]
    """
    When to stop, often as free text.
    """
    handoff_conditions: NotRequired[Any]
    """
    When to ask a person, often as free text.
    """
    rollback_policy: NotRequired[Any]
    """
    How to take the change back; quoted in the summary.
    """
    grants: NotRequired[Grants]
    limits: NotRequired[Limits]
    repairer: NotRequired[RepairerSettings]
    repairers: NotRequired[list[RepairerSettings] | RepairerSettings]
    """
    In place of `repairer`: several, cheapest first, among which the budget picks. Several candidates take them in turn.
    """
    reviewer: NotRequired[Gate | None]
    """
    A read-only command that may reject a proven fix.
    """
    policies: NotRequired[PolicyChoices]
    triggers: NotRequired[Any]
    """
    The default handoff policy's settings: `paths`, `ignore` and `off`.
    """
    eval_command: NotRequired[Any]
    metrics: NotRequired[Any]
    logging: NotRequired[Any]
    verifier_isolation: NotRequired[Any]


class StoredChange(TypedDict):
    """
    A change whose files are blobs in a [`Store`].
    """

    digest: str
    files: dict[str, StoredFile]


class GateRun(TypedDict):
    """
    One run of a gate. A red gate is an answer, not an error.
    """

    exit_code: NotRequired[int | None]
    """
    Absent if it was killed.
    """
    signal: NotRequired[int | None]
    """
    The signal that killed it.
    """
    limit: NotRequired[str | None]
    """
    The limit that ended it: `time`, `memory`, `processes`, `disk`, `output` or `fuel`.
    """
    duration_ms: NotRequired[int]
    """
    How long the command itself took.
    """
    unread_reports: NotRequired[list[str]]
    """
    Those that it wrote and that could not be read, each with the reason.
    """
    reading: NotRequired[Reading | None]
    """
    What a reader policy made of it. The engine sets this, and it changes no other field.
    """
    runners: NotRequired[list[str]]
    """
    The tools whose results were recognised. If empty, the exit code is all there is.
    """
    unrecorded: NotRequired[list[str]]
    """
    Those of them whose recorder heard nothing, so that their results are what they printed.
    """
    runs_tests: NotRequired[bool]
    """
    Whether one of those tools runs tests. A compiler or linter passes with no results; a test runner does not.
    """
    tests: NotRequired[list[TestResult]]
    """
    Its results.
    """
    complete: NotRequired[bool]
    """
    Whether every runner reached its end with nothing left unrun.
    """
    narrowed: NotRequired[bool]
    """
    Whether only the tests asked for were run.
    """
    altered: NotRequired[list[str]]
    """
    The project's existing files that it altered or deleted.
    """
    regenerated: NotRequired[list[str]]
    """
    The project's existing files that `setup` rewrote for this tree. The gate saw them as the tree has them.
    """
    overwritten: NotRequired[dict[str, list[str]]]
    """
    On the baseline: by command, the user's ignored files that it overwrote, unless an earlier run lists them. A
    runner reads this back after a resume, to see that old output does not stand in for a build.
    """
    denial: NotRequired[str | None]
    """
    What the sandbox withheld from it, and the grant that would allow it.
    """
    lines: NotRequired[list[WatchedFile]]
    """
    What was seen of each file that the request asked to [watch](crate::GateRequest::watch).
    """
    control_runs: NotRequired[int]
    """
    How many more runs were made, and not recorded, to see whether the watching had changed a result.
    """
    whole_control_runs: NotRequired[int]
    """
    How many of those were not narrowed.
    """


class GateRecord(TypedDict):
    """
    One run of a gate, and what it was run on.
    """

    id: int
    """
    Its index in [`RunState::runs`](crate::RunState::runs).
    """
    gate: str
    """
    The gate's name.
    """
    purpose: Purpose
    iteration: int
    """
    The attempt that it belongs to; 0 before the first.
    """
    tree: str
    """
    The digest of the change that it ran on.
    """
    selection: NotRequired[str | None]
    """
    A digest of the ids of the tests that it was asked to run; absent if it was asked for all.
    """
    output: str
    """
    The blob that holds its output.
    """
    sources: NotRequired[dict[str, str]]
    """
    The blob that holds each of its [reports](crate::Gate::reports), by path, for readers that come later.
    """
    readers: NotRequired[Readers | None]
    """
    The reader policies that were in force when it was read, if any were.
    """
    run: GateRun


class Baseline(TypedDict):
    """
    The failure that the run set out to mend.
    """

    added_tests: StoredChange
    failing: list[TestResult]
    """
    What must be mended. Empty if the target gave only its exit code.
    """
    fails_alone: bool
    """
    Whether those tests also fail with no others run, so that repeats and probes may run them alone.
    """
    runs: int
    """
    How often the target was run.
    """
    failed_runs: int
    """
    How often it failed. If less than `runs`, it is flaky.
    """
    required_passes: int
    """
    How many passes in a row prove it mended.
    """
    failing_run: int
    """
    The [`GateRecord::id`] of a run that shows the failure; with none, of the baseline's run.
    """
    passing_count: int
    """
    Distinct tests that passed, over all gates.
    """
    failing_count: int
    """
    Distinct tests, diagnostics and gates that failed.
    """
    fingerprint: str
    """
    Equal to the fingerprint of an attempt with the same failures.
    """
    findings: list[Finding]
    """
    What a person should know about it.
    """
    like_report: NotRequired[str | None]
    """
    With a bug report: what the failure shows of that which the report names, as a sentence.
    """


class Proof(TypedDict):
    """
    What a proven attempt comes to.
    """

    fix: StoredChange
    dropped: StoredChange
    unneeded: list[HunkPlace]
    """
    Where the trimmed hunks were.
    """
    covering_tests: list[str]
    """
    The ids of new tests that fail without the fix.
    """
    vacuous_tests: list[str]
    """
    The ids of new tests that pass without the fix too.
    """
    allowed: list[Trigger]
    """
    The triggers that fired and that a person allowed.
    """
    passes: int
    """
    How many passes in a row the failing tests needed.
    """
    checks: NotRequired[list[CheckMade]]
    """
    The checks that were made, in their order. Empty in proofs of release 0.1.0.
    """
    runs_from: int
    """
    The [`GateRecord::id`](crate::GateRecord::id) of the first run of a candidate that counts as evidence.
    """
    facts: NotRequired[str | None]
    """
    The blob that holds what the checks knew apart from gate runs, with which the audit makes them again.
    Absent from proofs that were made before the audit did so.
    """


class TestedFix(TypedDict):
    """
    A candidate's diff with a test that holds it to its answers.
    """

    candidate: int
    """
    From 1.
    """
    change: StoredChange


class RenewedEvent(TypedDict):
    """
    All results of gates so far are set aside, and the ids of those that follow start at 0 again. The last attempt
    is proven from the start: the project has moved, or a signer did not see the earlier results itself.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["renewed"]
    terms: Terms
    change: NotRequired[StoredChange | None]
    """
    The last attempt, against the baseline as it is now.
    """
    tests: NotRequired[StoredChange | None]
    """
    The same for the tests that were written first.
    """
    void: list[int]
    """
    The `seq` of each decision that no longer counts.
    """
    seals: list[tuple[int, str]]
    """
    The `seq` of each decision that gets a new seal, with that seal.
    """


class GateFinishedEvent(TypedDict):
    """
    A gate ended.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["gate_finished"]
    id: int
    """
    Its index in [`RunState::runs`](crate::RunState::runs).
    """
    gate: str
    """
    The gate's name.
    """
    purpose: Purpose
    iteration: int
    """
    The attempt that it belongs to; 0 before the first.
    """
    tree: str
    """
    The digest of the change that it ran on.
    """
    selection: NotRequired[str | None]
    """
    A digest of the ids of the tests that it was asked to run; absent if it was asked for all.
    """
    output: str
    """
    The blob that holds its output.
    """
    sources: NotRequired[dict[str, str]]
    """
    The blob that holds each of its [reports](crate::Gate::reports), by path, for readers that come later.
    """
    readers: NotRequired[Readers | None]
    """
    The reader policies that were in force when it was read, if any were.
    """
    run: GateRun


class ReproducedEvent(TypedDict):
    """
    The target failed, and the other gates' results are known.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["reproduced"]
    added_tests: StoredChange
    failing: list[TestResult]
    """
    What must be mended. Empty if the target gave only its exit code.
    """
    fails_alone: bool
    """
    Whether those tests also fail with no others run, so that repeats and probes may run them alone.
    """
    runs: int
    """
    How often the target was run.
    """
    failed_runs: int
    """
    How often it failed. If less than `runs`, it is flaky.
    """
    required_passes: int
    """
    How many passes in a row prove it mended.
    """
    failing_run: int
    """
    The [`GateRecord::id`] of a run that shows the failure; with none, of the baseline's run.
    """
    passing_count: int
    """
    Distinct tests that passed, over all gates.
    """
    failing_count: int
    """
    Distinct tests, diagnostics and gates that failed.
    """
    fingerprint: str
    """
    Equal to the fingerprint of an attempt with the same failures.
    """
    findings: list[Finding]
    """
    What a person should know about it.
    """
    like_report: NotRequired[str | None]
    """
    With a bug report: what the failure shows of that which the report names, as a sentence.
    """


class ProposedEvent(TypedDict):
    """
    A repairer or the caller answered.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["proposed"]
    stage: Stage
    iteration: int
    """
    From 1; stages `plan` and `tests` count their own rounds.
    """
    change: StoredChange
    reply: Reply
    cost: Cost
    repairer: NotRequired[str | None]
    """
    The name of the repairer that answered; absent if the caller did.
    """


class RivalBroughtEvent(TypedDict):
    """
    The caller brought another change, to be compared with its own. It is the next candidate.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["rival_brought"]
    name: str
    """
    What the caller calls it.
    """
    change: StoredChange


class ComparedEvent(TypedDict):
    """
    The proven candidates were compared.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["compared"]
    opinion: SecondOpinion
    tested_fixes: NotRequired[list[TestedFix]]
    """
    Where they disagree: what each would become if a person chose it.
    """


class Task(TypedDict):
    """
    What a run is asked to do.
    """

    mode: NotRequired[Mode]
    contract: NotRequired[Contract]
    folder: NotRequired[str]
    """
    The folder that commands run in, relative to the project's root; empty for the root.
    """
    approved: NotRequired[bool]
    """
    Whether a person approved the plan in advance.
    """
    widens_grants: NotRequired[bool]
    """
    Whether the plan needs approval even in `verify` and `check`, because the project asks for grants.
    """
    allow: NotRequired[list[str]]
    """
    Triggers that a person allowed in advance. It does not reach those of imposed policies.
    """
    steering_files: NotRequired[list[str]]
    """
    More files that steer the run and so may never change, relative to the project's root.
    """
    spec: NotRequired[str | None]
    """
    The specification, in `generate`.
    """
    issue: NotRequired[str | None]
    """
    In `fix`: a bug report, for which the repairer first writes a failing test. It is data, not instructions.
    """
    prompt_template: NotRequired[str | None]
    """
    Replaces the prompt's template.
    """
    prompt_templates: NotRequired[list[str | None]]
    """
    The same for each of the contract's `repairers`, in their order.
    """
    ceiling: NotRequired[Ceiling]
    context: NotRequired[dict[str, str]]
    """
    Passed to every policy.
    """
    gates_share_state: NotRequired[bool]
    """
    Whether what gates write on one tree can outlive it. The baseline is then run again before the verdict.
    """
    notes: NotRequired[list[str]]
    """
    What the plan should tell a person, such as what was detected.
    """
    suite_gaps: NotRequired[list[str]]
    """
    Tests that the suite is known to leave out. Each becomes a finding of the result.
    """
    dropped_policies: NotRequired[list[str]]
    """
    What the caller's policies took the place of, in sentences. Each becomes a finding of the result.
    """
    host: NotRequired[Any]
    """
    Whatever the host needs to reopen the run. The engine does not read it.
    """


class Judgement(TypedDict):
    """
    What the engine concluded about one attempt.
    """

    verdict: Verdict
    findings: list[Finding]
    """
    What stands in the way, and notes.
    """
    evidence: list[Evidence]
    """
    Why the points that were reached hold.
    """
    passing: int
    """
    Distinct tests that passed.
    """
    failing: int
    """
    Distinct tests, diagnostics and gates that failed.
    """
    fingerprint: str
    """
    Equal for two attempts with the same failures.
    """
    failing_run: NotRequired[int | None]
    """
    The [`GateRecord::id`](crate::GateRecord::id) of the run that best shows what is wrong.
    """
    proof: NotRequired[Proof | None]
    """
    Present when it is proven.
    """


class PlannedEvent(TypedDict):
    """
    The first event of every run.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["planned"]
    task: Task
    policies: list[PolicyInfo]
    """
    The policies that were loaded.
    """
    repairer: NotRequired[str | None]
    """
    Who proposes diffs.
    """
    run_id: NotRequired[str | None]
    """
    What the run is known by, on any machine.
    """


class JudgedEvent(TypedDict):
    """
    An attempt was judged.
    """

    schema: int
    """
    The format's version, [`Record::SCHEMA`].
    """
    seq: int
    """
    From 0, without gaps.
    """
    elapsed_ms: int
    """
    How long the run had been at work; time spent waiting for a person or a caller is left out.
    """
    time: NotRequired[str | None]
    """
    When it happened, in RFC 3339, by the clock of the machine that drove the run.
    """
    secret_places: NotRequired[list[SecretPlace]]
    """
    Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
    """
    event: Literal["judged"]
    iteration: int
    """
    From 1.
    """
    judgement: Judgement


Event: TypeAlias = (
    PlannedEvent
    | ResumedEvent
    | ApprovedEvent
    | RejectedEvent
    | RenewedEvent
    | StepStartedEvent
    | GateStartedEvent
    | GateFinishedEvent
    | ReadAgainEvent
    | PolicyAskedEvent
    | ReproducedEvent
    | DiagnosedEvent
    | ProposedEvent
    | BudgetNotedEvent
    | DeclinedEvent
    | JudgedEvent
    | RivalBroughtEvent
    | TurnedToEvent
    | LeftOutEvent
    | ComparedEvent
    | ChosenEvent
    | FinishedEvent
    | AllowedEvent
    | NotedEvent
)
"""
One thing that happened in a run.
"""
