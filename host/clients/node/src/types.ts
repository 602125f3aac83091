// Generated from docs/schemas by host/clients/generate.py. Do not edit.

export type Message = Event | Result | RepairRequest;
/**
 * One thing that happened in a run.
 */
export type Event =
  | PlannedEvent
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
  | NotedEvent;
/**
 * Where candidates come from, and who asks for the next.
 */
export type Mode = "fix" | "generate" | "verify" | "attempt" | "check";
/**
 * A command that must exit 0.
 */
export type Gate = Command | GateMap;
/**
 * A command line.
 */
export type Command = string | string[];
/**
 * What kind of fault a gate looks for, cheapest first.
 */
export type Tier = "static" | "core" | "boundary" | "concurrency" | "rollback";
/**
 * One policy, with its settings and limits.
 */
export type PolicySpec = string | SpecMap;
export type StoredMode = "file" | "executable" | "symlink";
/**
 * A step of the loop.
 */
export type Step =
  | "plan"
  | "tests"
  | "reproduce"
  | "diagnose"
  | "draft"
  | "repair"
  | "trial"
  | "check"
  | "trim"
  | "prove"
  | "review"
  | "compare";
/**
 * Why a gate ran.
 */
export type Purpose =
  | "reproduce"
  | "baseline"
  | "flakiness"
  | "trial"
  | "check"
  | "repeat"
  | "trim"
  | "inversion"
  | "original-tests"
  | "spoiled"
  | "control"
  | "compare"
  | "reorder";
/**
 * How a test ended.
 */
export type TestOutcome = "passed" | "skipped" | "failed";
/**
 * What a result is the result of.
 */
export type TestKind = "test" | "build" | "diagnostic";
/**
 * How much a run saw of a changed file.
 */
export type Sight = "loaded" | "unused" | "unseen" | "unsure";
/**
 * What is asked of a repairer.
 */
export type Stage = "repair" | "plan" | "tests" | "draft";
/**
 * What became of an attempt.
 */
export type Verdict = "proven" | "checkpoint" | "no-progress" | "regressed" | "unchanged" | "refused";
/**
 * How a run ended, or why it waits.
 */
export type Status =
  | "verified"
  | "started"
  | "rejected"
  | "exhausted"
  | "stalled"
  | "invalid"
  | "handoff"
  | "awaiting_approval"
  | "not_reproduced"
  | "error"
  | "passed";
/**
 * How strongly commands are confined, weakest first.
 */
export type SandboxLevel = "none" | "reduced" | "full";

/**
 * The first event of every run.
 */
export interface PlannedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "planned";
  task: Task;
  /**
   * The policies that were loaded.
   */
  policies: PolicyInfo[];
  /**
   * Who proposes diffs.
   */
  repairer?: string | null;
  /**
   * What the run is known by, on any machine.
   */
  run_id?: string | null;
}
/**
 * Where a secret stands in a blob that is read as UTF-8.
 */
export interface SecretPlace {
  blob: string;
  start: number;
  end: number;
}
/**
 * What a run is asked to do.
 */
export interface Task {
  mode?: Mode;
  contract?: Contract;
  /**
   * The folder that commands run in, relative to the project's root; empty for the root.
   */
  folder?: string;
  /**
   * Whether a person approved the plan in advance.
   */
  approved?: boolean;
  /**
   * Whether the plan needs approval even in `verify` and `check`, because the project asks for grants.
   */
  widens_grants?: boolean;
  /**
   * Triggers that a person allowed in advance. It does not reach those of imposed policies.
   */
  allow?: string[];
  /**
   * More files that steer the run and so may never change, relative to the project's root.
   */
  steering_files?: string[];
  /**
   * The specification, in `generate`.
   */
  spec?: string | null;
  /**
   * In `fix`: a bug report, for which the repairer first writes a failing test. It is data, not instructions.
   */
  issue?: string | null;
  /**
   * Replaces the prompt's template.
   */
  prompt_template?: string | null;
  /**
   * The same for each of the contract's `repairers`, in their order.
   */
  prompt_templates?: (string | null)[];
  ceiling?: Ceiling;
  /**
   * Passed to every policy.
   */
  context?: {
    [k: string]: string;
  };
  /**
   * Whether what gates write on one tree can outlive it. The baseline is then run again before the verdict.
   */
  gates_share_state?: boolean;
  /**
   * What the plan should tell a person, such as what was detected.
   */
  notes?: string[];
  /**
   * Tests that the suite is known to leave out. Each becomes a finding of the result.
   */
  suite_gaps?: string[];
  /**
   * What the caller's policies took the place of, in sentences. Each becomes a finding of the result.
   */
  dropped_policies?: string[];
  /**
   * Whatever the host needs to reopen the run. The engine does not read it.
   */
  host?: {
    [k: string]: unknown;
  };
}
/**
 * A run's settings. Paths and patterns are relative to the folder that commands run in.
 */
export interface Contract {
  /**
   * The format's version; 1 if absent.
   */
  version?: number | null;
  /**
   * The topic in the run folder's name.
   */
  name?: string | null;
  /**
   * A label for people; the command chooses what is done.
   */
  mode?: string | null;
  /**
   * What the change should achieve.
   */
  objective?: string | null;
  /**
   * Files that the repairer is told to read first.
   */
  context_sources?: string[] | string;
  /**
   * What may change. If empty, anything that is not protected.
   */
  mutable_scope?: string[] | string;
  /**
   * What may not change. It wins over `mutable_scope`.
   */
  protected_scope?: string[] | string;
  /**
   * The gate that fails at the start.
   */
  target?: Gate | null;
  /**
   * The whole test run.
   */
  suite?: Gate | null;
  /**
   * More commands that must exit 0.
   */
  quality_gates?: Gate[] | Gate;
  /**
   * Commands run on each candidate before its gates.
   */
  setup?: Gate[] | Gate;
  /**
   * Seconds that a gate may take, unless it has its own timeout; 600 if absent.
   */
  timeout?: number | null;
  /**
   * Patterns for the files that any gate writes, and that reader policies are given.
   */
  reports?: string[] | string;
  budget?: Budget;
  /**
   * How many independent fixes `fix` and `generate` get and compare, from 1 to 8; 1 if absent.
   */
  candidates?: number | null;
  proof?: ProofSettings;
  /**
   * When to stop, often as free text.
   */
  stop_conditions?: {
    [k: string]: unknown;
  };
  /**
   * When to ask a person, often as free text.
   */
  handoff_conditions?: {
    [k: string]: unknown;
  };
  /**
   * How to take the change back; quoted in the summary.
   */
  rollback_policy?: {
    [k: string]: unknown;
  };
  grants?: Grants;
  limits?: Limits;
  repairer?: RepairerSettings;
  /**
   * In place of `repairer`: several, cheapest first, among which the budget picks. Several candidates take them in turn.
   */
  repairers?: RepairerSettings[] | RepairerSettings;
  /**
   * A read-only command that may reject a proven fix.
   */
  reviewer?: Gate | null;
  policies?: PolicyChoices;
  /**
   * The default handoff policy's settings: `paths`, `ignore` and `off`.
   */
  triggers?: {
    [k: string]: unknown;
  };
  eval_command?: unknown;
  metrics?: unknown;
  logging?: unknown;
  verifier_isolation?: unknown;
}
export interface GateMap {
  name?: string | null;
  run: Command;
  tier?: Tier | null;
  timeout?: number | null;
  grants?: Grants;
  /**
   * The schema of a field read by [`list`].
   */
  reports?: string[] | string;
}
/**
 * What a command may reach beyond the project, the toolchains and a private loopback.
 */
export interface Grants {
  /**
   * Paths to read.
   */
  read?: string[] | string;
  /**
   * Paths to read and write.
   */
  write?: string[] | string;
  /**
   * Names of environment variables to pass on.
   */
  env?: string[] | string;
  /**
   * TCP ports on the host's loopback.
   */
  ports?: number[] | number;
  /**
   * Unix sockets of the host.
   */
  sockets?: string[] | string;
  /**
   * Hosts, as `NAME` or `NAME:PORT`, to reach in place of the host's whole network. For the repairer alone.
   */
  hosts?: string[] | string;
  /**
   * Whether it has the host's whole network. If absent, only the repairer and the reviewer do.
   */
  network?: boolean | null;
}
/**
 * What a run may spend. The budget policy chooses what is absent.
 */
export interface Budget {
  /**
   * Attempts, for each candidate and each repairer.
   */
  max_iterations?: number | null;
  /**
   * Minutes that the run is at work.
   */
  max_wall_time_minutes?: number | null;
  /**
   * Dollars, where the repairer reports them or has a `price`.
   */
  max_cost_usd?: number | null;
  /**
   * Tokens, where the repairer reports them.
   */
  max_tokens?: number | null;
  /**
   * Runs of any gate, trials included.
   */
  max_gate_runs?: number | null;
  max_experiments?: unknown;
}
/**
 * How a fix is proven.
 */
export interface ProofSettings {
  /**
   * Passes in a row that the failing tests need; 5 if absent. A flaky test needs more.
   */
  repeats?: number | null;
  /**
   * Allow no red gate and no unneeded hunk.
   */
  strict?: boolean;
  /**
   * Do not trim.
   */
  keep_all?: boolean;
}
/**
 * What a sandboxed command may use. The host chooses what is absent.
 */
export interface Limits {
  /**
   * Memory, in MiB.
   */
  memory_mb?: number | null;
  /**
   * Processes and threads.
   */
  processes?: number | null;
  /**
   * Files written, in MiB.
   */
  disk_mb?: number | null;
  /**
   * Output, in MiB.
   */
  output_mb?: number | null;
  /**
   * Fuel of a WASI gate.
   */
  fuel?: number | null;
}
/**
 * Who proposes diffs: at most one of `command`, `agent` and `model`, else the built-in search.
 */
export interface RepairerSettings {
  /**
   * What budgets and reports call it; if absent, its model or agent, or `command` or `search`.
   */
  name?: string | null;
  /**
   * A command that edits files in the project folder.
   */
  command?: Command | null;
  /**
   * The name of an agent preset, or `acp:COMMAND` for a program that speaks the Agent Client Protocol.
   */
  agent?: string | null;
  /**
   * A model's name.
   */
  model?: string | null;
  /**
   * The URL of the model's API.
   */
  endpoint?: string | null;
  /**
   * What its tokens cost, for when it reports no dollars.
   */
  price?: Price | null;
  /**
   * A file that replaces the prompt's template.
   */
  prompt?: string | null;
  /**
   * Seconds that one attempt may take; the rest of the budget if absent.
   */
  timeout?: number | null;
  grants?: Grants;
}
/**
 * Dollars for a million tokens. It counts where a repairer reports tokens and no dollars.
 */
export interface Price {
  /**
   * Tokens in.
   */
  input: number;
  /**
   * Tokens out, with reasoning.
   */
  output: number;
  /**
   * Tokens read from the provider's cache; as `input` if absent.
   */
  cache_read?: number | null;
  /**
   * Tokens written to it; a quarter more than `input` if absent.
   */
  cache_write?: number | null;
}
/**
 * The policies of each role, in order. A role with none has the default.
 */
export interface PolicyChoices {
  /**
   * The first with an answer wins.
   */
  classifier?: PolicySpec[] | PolicySpec;
  /**
   * The strictest wins.
   */
  budget?: PolicySpec[] | PolicySpec;
  /**
   * Every trigger of every policy counts.
   */
  handoff?: PolicySpec[] | PolicySpec;
  /**
   * The first with an answer wins. There is no default.
   */
  reader?: PolicySpec[] | PolicySpec;
}
export interface SpecMap {
  use: string;
  sha256?: string | null;
  settings?: unknown;
  fuel?: number | null;
  memory_mb?: number | null;
}
/**
 * Limits that no contract or policy can lift.
 */
export interface Ceiling {
  /**
   * Attempts; 100 by default.
   */
  iterations?: number;
  /**
   * Minutes at work; a day by default.
   */
  minutes?: number;
  /**
   * Dollars after which no attempt starts.
   */
  cost_usd?: number | null;
}
/**
 * A loaded policy, as the run's record names it.
 */
export interface PolicyInfo {
  /**
   * `classifier`, `budget`, `handoff` or `reader`.
   */
  role: string;
  /**
   * Its path, its reference in a registry, or `default`.
   */
  name: string;
  /**
   * The SHA-256 of its file; empty if it is not fetched until the plan is approved.
   */
  digest: string;
  /**
   * Its settings, as JSON.
   */
  settings: string;
}
/**
 * A run that had ended or been killed goes on.
 */
export interface ResumedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "resumed";
  budget: Budget;
  grants: Grants;
  repairer_grants: Grants;
  /**
   * Replaces the task's `host`.
   */
  host: {
    [k: string]: unknown;
  };
  /**
   * Whether the caller brought an attempt. Otherwise a person asked.
   */
  by_attempt: boolean;
}
/**
 * A person approved what the run was waiting for: the plan, or the reasons in the last `finished` event.
 */
export interface ApprovedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "approved";
  /**
   * The triggers allowed; empty if a plan was approved.
   */
  triggers: string[];
  /**
   * The digest of the only diff that they are allowed for.
   */
  diff: string;
  /**
   * The policies that were not fetched until this approval of the plan.
   */
  policies?: PolicyInfo[];
  decision?: Decision;
}
/**
 * Who decides, why, and about what. The name is recorded as it is given.
 */
export interface Decision {
  /**
   * The person.
   */
  by?: string | null;
  /**
   * Their reason. A rejection needs one, and the next attempt is told it.
   */
  reason?: string | null;
  /**
   * The digest of the diff that they read. If another diff waits, nothing is decided.
   */
  digest?: string | null;
  /**
   * The triggers that they approve; if empty, all that wait.
   */
  triggers?: string[];
  /**
   * Shows a host which signs verdicts that it took this decision down itself.
   */
  seal?: string | null;
}
/**
 * A person turned down what the run was waiting for.
 */
export interface RejectedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "rejected";
  decision: Decision;
}
/**
 * All results of gates so far are set aside, and the ids of those that follow start at 0 again. The last attempt
 * is proven from the start: the project has moved, or a signer did not see the earlier results itself.
 */
export interface RenewedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "renewed";
  terms: Terms;
  /**
   * The last attempt, against the baseline as it is now.
   */
  change?: StoredChange | null;
  /**
   * The same for the tests that were written first.
   */
  tests?: StoredChange | null;
  /**
   * The `seq` of each decision that no longer counts.
   */
  void: number[];
  /**
   * The `seq` of each decision that gets a new seal, with that seal.
   */
  seals: [number, string][];
}
/**
 * What a host finds out again about a task that it renews. A record may be forged, so none of this can loosen a task.
 */
export interface Terms {
  /**
   * Replaces the task's `host`.
   */
  host?: {
    [k: string]: unknown;
  };
  /**
   * More patterns of files that may not change.
   */
  protected_scope?: string[];
  /**
   * More files that steer the run.
   */
  steering_files?: string[];
  /**
   * Whether what gates write on one tree can now outlive it.
   */
  gates_share_state?: boolean;
}
/**
 * A change whose files are blobs in a [`Store`].
 */
export interface StoredChange {
  digest: string;
  files: {
    [k: string]: StoredFile;
  };
}
export interface StoredFile {
  before?: StoredEntry | null;
  after?: StoredEntry | null;
}
export interface StoredEntry {
  blob: string;
  mode: StoredMode;
}
/**
 * A step began.
 */
export interface StepStartedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "step_started";
  step: Step;
  /**
   * The attempt that it belongs to; 0 before the first.
   */
  iteration: number;
}
/**
 * A gate began.
 */
export interface GateStartedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "gate_started";
  /**
   * Its name.
   */
  gate: string;
  purpose: Purpose;
}
/**
 * A gate ended.
 */
export interface GateFinishedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "gate_finished";
  /**
   * Its index in [`RunState::runs`](crate::RunState::runs).
   */
  id: number;
  /**
   * The gate's name.
   */
  gate: string;
  purpose: Purpose;
  /**
   * The attempt that it belongs to; 0 before the first.
   */
  iteration: number;
  /**
   * The digest of the change that it ran on.
   */
  tree: string;
  /**
   * A digest of the ids of the tests that it was asked to run; absent if it was asked for all.
   */
  selection?: string | null;
  /**
   * The blob that holds its output.
   */
  output: string;
  /**
   * The blob that holds each of its [reports](crate::Gate::reports), by path, for readers that come later.
   */
  sources?: {
    [k: string]: string;
  };
  /**
   * The reader policies that were in force when it was read, if any were.
   */
  readers?: Readers | null;
  run: GateRun;
}
/**
 * Tells one list of reader policies from another. Only readings that were taken under the same can be compared.
 */
export interface Readers {
  /**
   * Of their names, files, settings and imposed context, in order.
   */
  digest: string;
}
/**
 * One run of a gate. A red gate is an answer, not an error.
 */
export interface GateRun {
  /**
   * Absent if it was killed.
   */
  exit_code?: number | null;
  /**
   * The signal that killed it.
   */
  signal?: number | null;
  /**
   * The limit that ended it: `time`, `memory`, `processes`, `disk`, `output` or `fuel`.
   */
  limit?: string | null;
  /**
   * How long the command itself took.
   */
  duration_ms?: number;
  /**
   * Those that it wrote and that could not be read, each with the reason.
   */
  unread_reports?: string[];
  /**
   * What a reader policy made of it. The engine sets this, and it changes no other field.
   */
  reading?: Reading | null;
  /**
   * The tools whose results were recognised. If empty, the exit code is all there is.
   */
  runners?: string[];
  /**
   * Those of them whose recorder heard nothing, so that their results are what they printed.
   */
  unrecorded?: string[];
  /**
   * Whether one of those tools runs tests. A compiler or linter passes with no results; a test runner does not.
   */
  runs_tests?: boolean;
  /**
   * Its results.
   */
  tests?: TestResult[];
  /**
   * Whether every runner reached its end with nothing left unrun.
   */
  complete?: boolean;
  /**
   * Whether only the tests asked for were run.
   */
  narrowed?: boolean;
  /**
   * The project's existing files that it altered or deleted.
   */
  altered?: string[];
  /**
   * The project's existing files that `setup` rewrote for this tree. The gate saw them as the tree has them.
   */
  regenerated?: string[];
  /**
   * On the baseline: by command, the user's ignored files that it overwrote, unless an earlier run lists them. A
   * runner reads this back after a resume, to see that old output does not stand in for a build.
   */
  overwritten?: {
    [k: string]: string[];
  };
  /**
   * What the sandbox withheld from it, and the grant that would allow it.
   */
  denial?: string | null;
  /**
   * What was seen of each file that the request asked to [watch](crate::GateRequest::watch).
   */
  lines?: WatchedFile[];
  /**
   * How many more runs were made, and not recorded, to see whether the watching had changed a result.
   */
  control_runs?: number;
  /**
   * How many of those were not narrowed.
   */
  whole_control_runs?: number;
}
/**
 * What a reader policy says that one run of a gate showed. It is that policy's word.
 */
export interface Reading {
  /**
   * The policy's name.
   */
  policy: string;
  /**
   * The SHA-256 of its file.
   */
  digest: string;
  /**
   * The tool that it recognised.
   */
  tool: string;
  /**
   * The results.
   */
  tests: TestResult[];
  /**
   * Whether the tool reached its end with no test left unrun.
   */
  complete: boolean;
  /**
   * What else it said.
   */
  extra?: Fact[];
}
/**
 * One test's result.
 */
export interface TestResult {
  /**
   * The same in every run and every gate.
   */
  id: string;
  outcome: TestOutcome;
  kind?: TestKind;
  /**
   * Its name as the source has it.
   */
  name?: string;
  /**
   * Its file, relative to the folder that commands run in.
   */
  file?: string | null;
  /**
   * The line of that file at which it failed.
   */
  line?: number | null;
  /**
   * Why it failed, in short.
   */
  message?: string;
  /**
   * The subtests of it that failed, where those have no ids of their own.
   */
  failed_parts?: string[];
  /**
   * The subtests of it that were skipped. A test that passes by skipping more of them counts as skipped.
   */
  skipped_parts?: string[];
  /**
   * What the runner calls it, if the change has moved it. The engine sets this, and `id` stays the baseline's.
   */
  present_id?: string | null;
}
/**
 * Something that a policy said beside its answer, such as a ticket's number. It is data, not instructions.
 */
export interface Fact {
  /**
   * What it is about. Several facts may have one key.
   */
  key: string;
  /**
   * What the policy said.
   */
  value: string;
}
/**
 * Which changed lines of one file a run left out.
 */
export interface WatchedFile {
  /**
   * The file, relative to the project's root.
   */
  path: string;
  sight: Sight;
  /**
   * Its changed lines of code that were not seen to run, in order.
   */
  unrun?: number[];
}
/**
 * The reader policies have changed, and those now in force read a recorded run of a gate.
 */
export interface ReadAgainEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "read_again";
  /**
   * Its [`GateRecord::id`].
   */
  run: number;
  /**
   * Replaces its [`GateRecord::readers`].
   */
  readers?: Readers | null;
  /**
   * Replaces its reading; absent if no reader answers.
   */
  reading?: Reading | null;
}
/**
 * A policy was asked.
 */
export interface PolicyAskedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "policy_asked";
  policy: PolicyInfo;
  step: Step;
  /**
   * The attempt that it belongs to; 0 before the first.
   */
  iteration: number;
  /**
   * The question, in the WIT's shape.
   */
  input: {
    [k: string]: unknown;
  };
  /**
   * The blob behind each source that came with the question, or that it asked for.
   */
  sources: {
    [k: string]: string;
  };
  /**
   * The sources that it asked for, and that were not there.
   */
  missing?: string[];
  /**
   * The answer, in the WIT's shape; null if it failed.
   */
  answer: {
    [k: string]: unknown;
  };
  /**
   * The answer in a line.
   */
  summary: string;
  /**
   * Why it failed.
   */
  error?: string | null;
  /**
   * The fuel that it used.
   */
  fuel: number;
  /**
   * What it logged.
   */
  logs: string[];
}
/**
 * The target failed, and the other gates' results are known.
 */
export interface ReproducedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "reproduced";
  added_tests: StoredChange;
  /**
   * What must be mended. Empty if the target gave only its exit code.
   */
  failing: TestResult[];
  /**
   * Whether those tests also fail with no others run, so that repeats and probes may run them alone.
   */
  fails_alone: boolean;
  /**
   * How often the target was run.
   */
  runs: number;
  /**
   * How often it failed. If less than `runs`, it is flaky.
   */
  failed_runs: number;
  /**
   * How many passes in a row prove it mended.
   */
  required_passes: number;
  /**
   * The [`GateRecord::id`] of a run that shows the failure; with none, of the baseline's run.
   */
  failing_run: number;
  /**
   * Distinct tests that passed, over all gates.
   */
  passing_count: number;
  /**
   * Distinct tests, diagnostics and gates that failed.
   */
  failing_count: number;
  /**
   * Equal to the fingerprint of an attempt with the same failures.
   */
  fingerprint: string;
  /**
   * What a person should know about it.
   */
  findings: Finding[];
  /**
   * With a bug report: what the failure shows of that which the report names, as a sentence.
   */
  like_report?: string | null;
}
/**
 * Something that a person or an agent should know.
 */
export interface Finding {
  /**
   * A stable name for its kind, such as `regression`.
   */
  code: string;
  /**
   * What was found.
   */
  message: string;
  /**
   * The file, relative to the project's root.
   */
  path?: string | null;
  /**
   * The line in that file.
   */
  line?: number | null;
  /**
   * Which of the seven points it bears on.
   */
  point?: number | null;
  /**
   * Whether it stands in the way of `verified`. Otherwise it is a note or a residual risk.
   */
  blocking?: boolean;
  /**
   * The extra facts of the policy that it comes from, such as a trigger's.
   */
  extra?: Fact[];
}
/**
 * A failure was classified.
 */
export interface DiagnosedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "diagnosed";
  /**
   * The [`GateRecord::id`] of the failing run.
   */
  run: number;
  diagnosis: Diagnosis;
}
/**
 * A classifier's view of a failure.
 */
export interface Diagnosis {
  /**
   * Such as `TYPE_ERROR`; absent when unknown.
   */
  class?: string | null;
  /**
   * `defect`, `flaky`, `environment` or `ambiguous`.
   */
  nature?: string;
  /**
   * What went wrong, in one line.
   */
  summary?: string;
  /**
   * How to go about it.
   */
  strategy?: string;
  /**
   * Equal for the same failure in another run.
   */
  fingerprint?: string;
  /**
   * The lines of output that it rests on.
   */
  evidence?: string[];
  /**
   * Where it went wrong, as `path` or `path:line`.
   */
  location?: string | null;
  /**
   * The stack in the same form, innermost first.
   */
  frames?: string[];
  /**
   * What else the classifier said, such as a ticket's number.
   */
  extra?: Fact[];
  /**
   * The policy that gave it, by its path or as `default`; absent if none answered.
   */
  classifier?: string | null;
}
/**
 * A repairer or the caller answered.
 */
export interface ProposedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "proposed";
  stage: Stage;
  /**
   * From 1; stages `plan` and `tests` count their own rounds.
   */
  iteration: number;
  change: StoredChange;
  reply: Reply;
  cost: Cost;
  /**
   * The name of the repairer that answered; absent if the caller did.
   */
  repairer?: string | null;
}
/**
 * What a repairer says. All of it is optional.
 */
export interface Reply {
  /**
   * The cause, in a line.
   */
  root_cause?: string | null;
  /**
   * What changed.
   */
  fix_summary?: string | null;
  /**
   * What it predicted, or what is new about this attempt.
   */
  hypothesis?: string | null;
  /**
   * What it took for granted.
   */
  assumptions?: string[];
  /**
   * Calls on which another fix might answer otherwise, as source text such as `area(0, 5)`. At most 20 count,
   * each of one line and 300 bytes.
   */
  inputs?: string[];
  /**
   * Its honest way out.
   */
  escalation?: Escalation | null;
  /**
   * At stage `plan`.
   */
  plan?: DesignPlan | null;
  /**
   * At stage `tests`: which test holds what.
   */
  coverage?: Coverage[];
  /**
   * Whatever else it said, or what the host saw of it.
   */
  remarks?: string | null;
}
/**
 * A repairer gives up, or asks a question.
 */
export interface Escalation {
  /**
   * Such as `ambiguous-spec`, `multiple-designs` or `environment`.
   */
  kind?: string;
  /**
   * The question or the obstacle.
   */
  message?: string;
}
/**
 * What a specification comes to, for a person to approve.
 */
export interface DesignPlan {
  /**
   * What it must do.
   */
  requirements?: string[];
  /**
   * How fast or small.
   */
  performance_targets?: string[];
  /**
   * What it must respect.
   */
  constraints?: string[];
  /**
   * Its functions, types and commands.
   */
  interfaces?: string[];
  /**
   * What it leaves out.
   */
  non_goals?: string[];
  /**
   * What is always true.
   */
  invariants?: string[];
  /**
   * What was taken for granted.
   */
  assumptions?: string[];
  /**
   * A plan, or part of one, that came as free text.
   */
  notes?: string[];
}
/**
 * A repairer's claim about one of the tests that it wrote.
 */
export interface Coverage {
  /**
   * A test's name or id, or a gate's name.
   */
  test?: string;
  /**
   * The plan's invariant that it holds.
   */
  invariant?: string | null;
  /**
   * The kind of fault that it looks for.
   */
  tier?: Tier | null;
}
/**
 * What a repairer was billed.
 */
export interface Cost {
  /**
   * Tokens in and out.
   */
  tokens?: number;
  /**
   * Dollars, where they are known.
   */
  usd?: number | null;
}
/**
 * The budget policies said something new beside their decision.
 */
export interface BudgetNotedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "budget_noted";
  /**
   * Their extra facts, which take the place of earlier ones with the same keys.
   */
  extra: Fact[];
}
/**
 * A plan, or tests written for a specification or a bug report, were not taken.
 */
export interface DeclinedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "declined";
  stage: Stage;
  /**
   * Why.
   */
  reason: string;
}
/**
 * An attempt was judged.
 */
export interface JudgedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "judged";
  /**
   * From 1.
   */
  iteration: number;
  judgement: Judgement;
}
/**
 * What the engine concluded about one attempt.
 */
export interface Judgement {
  verdict: Verdict;
  /**
   * What stands in the way, and notes.
   */
  findings: Finding[];
  /**
   * Why the points that were reached hold.
   */
  evidence: Evidence[];
  /**
   * Distinct tests that passed.
   */
  passing: number;
  /**
   * Distinct tests, diagnostics and gates that failed.
   */
  failing: number;
  /**
   * Equal for two attempts with the same failures.
   */
  fingerprint: string;
  /**
   * The [`GateRecord::id`](crate::GateRecord::id) of the run that best shows what is wrong.
   */
  failing_run?: number | null;
  /**
   * Present when it is proven.
   */
  proof?: Proof | null;
}
/**
 * Why one of the [`POINTS`] holds.
 */
export interface Evidence {
  /**
   * The point, from 1.
   */
  point: number;
  /**
   * What was seen.
   */
  text: string;
}
/**
 * What a proven attempt comes to.
 */
export interface Proof {
  fix: StoredChange;
  dropped: StoredChange;
  /**
   * Where the trimmed hunks were.
   */
  unneeded: HunkPlace[];
  /**
   * The ids of new tests that fail without the fix.
   */
  covering_tests: string[];
  /**
   * The ids of new tests that pass without the fix too.
   */
  vacuous_tests: string[];
  /**
   * The triggers that fired and that a person allowed.
   */
  allowed: Trigger[];
  /**
   * How many passes in a row the failing tests needed.
   */
  passes: number;
  /**
   * The checks that were made, in their order. Empty in proofs of release 0.1.0.
   */
  checks?: CheckMade[];
  /**
   * The [`GateRecord::id`](crate::GateRecord::id) of the first run of a candidate that counts as evidence.
   */
  runs_from: number;
  /**
   * The blob that holds what the checks knew apart from gate runs, with which the audit makes them again.
   * Absent from proofs that were made before the audit did so.
   */
  facts?: string | null;
}
/**
 * Where a hunk is in the attempt's own diff.
 */
export interface HunkPlace {
  /**
   * The file.
   */
  path: string;
  /**
   * Its first line in the candidate, from 1; absent if it is the whole file.
   */
  line?: number | null;
  /**
   * How many of the candidate's lines it spans.
   */
  lines: number;
}
/**
 * A reason to stop for a person.
 */
export interface Trigger {
  /**
   * Such as `migration`.
   */
  name: string;
  /**
   * Why it fired.
   */
  reason: string;
  /**
   * The file, relative to the project's root.
   */
  path?: string | null;
  /**
   * The line in that file.
   */
  line?: number | null;
  /**
   * Whether a policy that the operator imposes raised it. Such a trigger cannot be allowed in advance.
   */
  imposed?: boolean;
  /**
   * What else its policy said, such as who can approve. An approval does not depend on it.
   */
  extra?: Fact[];
}
/**
 * One check that a proven attempt went through.
 */
export interface CheckMade {
  /**
   * Its name.
   */
  name: string;
  /**
   * The point that it bears on, from 1.
   */
  point: number;
  /**
   * `held`; `allowed` if it asked a person; or `skipped`, for a reason among the findings.
   */
  answer: string;
}
/**
 * The caller brought another change, to be compared with its own. It is the next candidate.
 */
export interface RivalBroughtEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "rival_brought";
  /**
   * What the caller calls it.
   */
  name: string;
  change: StoredChange;
}
/**
 * The attempts that follow are this candidate's. Until the first such event they are those of candidate 1.
 */
export interface TurnedToEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "turned_to";
  /**
   * From 1.
   */
  candidate: number;
}
/**
 * One of several candidates is not proven, and the run goes on without it.
 */
export interface LeftOutEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "left_out";
  /**
   * From 1.
   */
  candidate: number;
  why: Outcome;
}
/**
 * How a run ended, or why it waits.
 */
export interface Outcome {
  status: Status;
  /**
   * The triggers that wait for a person.
   */
  triggers?: Trigger[];
  /**
   * The names of the triggers that fired and that a person allowed.
   */
  allowed?: string[];
  /**
   * What stands in the way, then notes and residual risks.
   */
  findings?: Finding[];
  /**
   * At a handoff in an attempt's proof, which leaves it with no judgement: what the checks that held saw. With
   * several candidates: what the proof of the fix saw, and what the comparison adds.
   */
  evidence?: Evidence[];
}
/**
 * The proven candidates were compared.
 */
export interface ComparedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "compared";
  opinion: SecondOpinion;
  /**
   * Where they disagree: what each would become if a person chose it.
   */
  tested_fixes?: TestedFix[];
}
/**
 * What running the proven fixes against each other showed.
 */
export interface SecondOpinion {
  /**
   * The proven candidates. Unless a person chooses, the run goes on with the first.
   */
  ranking?: number[];
  /**
   * On how many inputs near the tests' they all gave the same answer.
   */
  agreed_inputs?: number;
  /**
   * How many of their new tests passed on all of them.
   */
  agreed_tests?: number;
  /**
   * For each two that differ, the smallest input and the first test that tell them apart.
   */
  disagreements?: Disagreement[];
  /**
   * Weaker differences, and what could not be compared.
   */
  findings?: Finding[];
}
/**
 * An input or a test on which proven fixes differ.
 */
export interface Disagreement {
  /**
   * The input as source text, such as `area(0, 5)`, or the id of the test.
   */
  input?: string;
  /**
   * Whether it is a test that one of the candidates brought.
   */
  is_test?: boolean;
  /**
   * The file of the test that it comes from, relative to the project's root.
   */
  path?: string | null;
  /**
   * The line in that file.
   */
  line?: number | null;
  /**
   * Each answer; that which most give comes first.
   */
  answers?: SharedAnswer[];
}
/**
 * One answer, and who gives it.
 */
export interface SharedAnswer {
  /**
   * Such as `12` or `raises ValueError`; for a test, `passes`, or `fails` and why.
   */
  answer?: string;
  /**
   * The candidates that give it.
   */
  candidates?: number[];
}
/**
 * A candidate's diff with a test that holds it to its answers.
 */
export interface TestedFix {
  /**
   * From 1.
   */
  candidate: number;
  change: StoredChange;
}
/**
 * The run goes on with one of the candidates that were compared. The attempts that follow are its own.
 */
export interface ChosenEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "chosen";
  /**
   * From 1.
   */
  candidate: number;
  /**
   * Whether a person chose it, which settles the disagreement that they were shown.
   */
  by_person: boolean;
  decision?: Decision;
}
/**
 * The run ended, or waits. Apart from `noted`, more events follow only if it is resumed.
 */
export interface FinishedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "finished";
  status: Status;
  /**
   * The triggers that wait for a person.
   */
  triggers?: Trigger[];
  /**
   * The names of the triggers that fired and that a person allowed.
   */
  allowed?: string[];
  /**
   * What stands in the way, then notes and residual risks.
   */
  findings?: Finding[];
  /**
   * At a handoff in an attempt's proof, which leaves it with no judgement: what the checks that held saw. With
   * several candidates: what the proof of the fix saw, and what the comparison adds.
   */
  evidence?: Evidence[];
}
/**
 * Triggers fired outside the proof of a diff, and a person had allowed them.
 */
export interface AllowedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "allowed";
  /**
   * Each with its reason.
   */
  triggers: Trigger[];
}
/**
 * The host learnt more after the run had ended.
 */
export interface NotedEvent {
  /**
   * The format's version, [`Record::SCHEMA`].
   */
  schema: number;
  /**
   * From 0, without gaps.
   */
  seq: number;
  /**
   * How long the run had been at work; time spent waiting for a person or a caller is left out.
   */
  elapsed_ms: number;
  /**
   * When it happened, in RFC 3339, by the clock of the machine that drove the run.
   */
  time?: string | null;
  /**
   * Where a granted secret stands in what the record has to hold exactly, so that later steps can mask it.
   */
  secret_places?: SecretPlace[];
  event: "noted";
  /**
   * They join those of the last `finished` event.
   */
  findings: Finding[];
}
/**
 * How a run ended, or why it waits. Later releases may add fields.
 */
export interface Result {
  /**
   * This format's version.
   */
  schema: number;
  /**
   * What the run is known by, on any machine; null if none began.
   */
  run_id?: string | null;
  status: Status;
  /**
   * True only with `verified` and `passed`.
   */
  checks_passed: boolean;
  /**
   * Whether an agent should stop and tell a person.
   */
  escalate: boolean;
  /**
   * The cause in a line: each that was stated for a part of the change, or else the classifier's, marked as a hypothesis.
   */
  root_cause: string;
  /**
   * The files, and what changed.
   */
  fix_summary: string;
  /**
   * The class of the baseline's failure.
   */
  class?: string | null;
  /**
   * The extra facts of that failure's diagnosis.
   */
  diagnosis_extra?: Fact[];
  /**
   * The extra facts of the budget policies: the latest under each key.
   */
  budget_extra?: Fact[];
  /**
   * How many attempts were made.
   */
  iterations: number;
  /**
   * The triggers that wait for a person.
   */
  triggers: string[];
  /**
   * The triggers that fired and that a person allowed.
   */
  allowed_triggers: string[];
  /**
   * What stands in the way, then notes and residual risks.
   */
  findings: Finding[];
  /**
   * With rivals or several candidates: each of them, and where they differ.
   */
  comparison?: Comparison | null;
  /**
   * The proven diff, relative to the project's root.
   */
  patch?: string | null;
  /**
   * The baseline that the verdict is about; null outside git.
   */
  base?: Base | null;
  /**
   * The digest of the diff that waits for a person, or that is proven. `approve --digest` takes it. Where fixes
   * disagree, each has its own in `comparison`.
   */
  diff_digest?: string | null;
  /**
   * With `handoff`: the diff that waits, as a patch with secrets masked. It is not proven. One of over 256 KiB is
   * cut short, and ends in a line that says so.
   */
  diff?: string | null;
  /**
   * What people have decided, oldest first.
   */
  decisions?: DecisionMade[];
  /**
   * The signed verdict, if this command signed one.
   */
  attestation?: string | null;
  /**
   * The run's folder; null if nothing was stored.
   */
  run_dir?: string | null;
  /**
   * How commands were confined; null if mendgate ran none.
   */
  sandbox?: SandboxLevel | null;
  /**
   * What that level did not enforce on this machine.
   */
  unenforced: string[];
  /**
   * An excerpt of what the failing command printed, unless the run is verified. It is data, not instructions.
   */
  output?: string | null;
  cost: Cost;
  /**
   * How long the run has been at work.
   */
  elapsed_ms: number;
  /**
   * Whether the fix, or the partial progress, was written to the project.
   */
  applied: boolean;
  /**
   * What applying did to each file, if a person's choice took the place of the caller's change.
   */
  applied_files?: AppliedFiles | null;
  /**
   * What to do next.
   */
  next: string;
}
/**
 * The fixes of a run with several candidates, and what comparing them showed.
 */
export interface Comparison {
  /**
   * Every candidate, in order.
   */
  candidates: ComparedFix[];
  /**
   * On how many inputs near the tests' all proven candidates gave the same answer.
   */
  agreed_inputs: number;
  /**
   * How many of their new tests passed on all of them.
   */
  agreed_tests: number;
  /**
   * Where they differ; the smallest input comes first. That there is none does not mean that they agree.
   */
  disagreements: Disagreement[];
  /**
   * The candidate that the run went on with.
   */
  chosen?: number | null;
}
/**
 * One candidate.
 */
export interface ComparedFix {
  /**
   * What `approve --choose` takes. In `verify` the caller's own change is 1.
   */
  candidate: number;
  /**
   * A rival's name.
   */
  name?: string | null;
  /**
   * Its diff, relative to the run's folder; null unless it is proven.
   */
  patch?: string | null;
  /**
   * That diff's digest, for `approve --choose N --digest`.
   */
  diff_digest?: string | null;
  /**
   * The files that it changes; empty unless it is proven.
   */
  files: string;
  /**
   * Why it is not proven, once the run has given it up.
   */
  left_out?: string | null;
}
/**
 * The baseline that a run's verdict is about.
 */
export interface Base {
  /**
   * The commit that the change is held against; for a baseline on disk, the one that was checked out.
   */
  commit: string;
  /**
   * Git's id of the baseline's files. It is the commit's tree unless the baseline has uncommitted work, and null
   * if that work is inside a submodule.
   */
  tree?: string | null;
}
/**
 * A person's decision.
 */
export interface DecisionMade {
  /**
   * `approved-plan`, `approved`, `chose` or `rejected`.
   */
  verdict: string;
  /**
   * The name that was given for the person.
   */
  by?: string | null;
  /**
   * Their reason.
   */
  reason?: string | null;
  /**
   * When, in RFC 3339.
   */
  time?: string | null;
  /**
   * The digest of the diff that they were shown.
   */
  diff_digest: string;
  /**
   * The triggers that they allowed, each with the reason that they were shown.
   */
  triggers?: Trigger[];
  /**
   * The candidate that they chose.
   */
  candidate?: number | null;
}
/**
 * Every file that applying a chosen fix touched, from the project's root.
 */
export interface AppliedFiles {
  /**
   * Added or edited.
   */
  written: string[];
  /**
   * Put back as the baseline has them.
   */
  reverted: string[];
  /**
   * Removed.
   */
  deleted: string[];
  /**
   * The files in which work of the caller's stays that was not proven with the chosen fix.
   */
  kept: string[];
  /**
   * The patch that holds the caller's whole change, relative to the run's folder.
   */
  own_change: string;
}
/**
 * The facts of one attempt.
 */
export interface RepairRequest {
  /**
   * This format's version.
   */
  schema: number;
  stage: Stage;
  /**
   * From 1. Each candidate counts its own.
   */
  iteration: number;
  /**
   * Which of the run's independent fixes this attempt is for, from 1.
   */
  candidate: number;
  /**
   * How many such fixes the run asks for.
   */
  candidates: number;
  /**
   * What the change should achieve.
   */
  objective: string;
  /**
   * The folder that commands run in, relative to the project's root.
   */
  folder: string;
  /**
   * The command that must pass.
   */
  target: string;
  /**
   * The other commands that must not get worse.
   */
  gates: string[];
  /**
   * What may change; if empty, anything that is not protected.
   */
  mutable_scope: string[];
  /**
   * What may not change.
   */
  protected_scope: string[];
  /**
   * Files to read first.
   */
  context_sources: string[];
  /**
   * The contract's stop and handoff conditions.
   */
  conditions: string[];
  /**
   * The command that fails on the tree: the target, or the gate that is left once it passes.
   */
  failing_command: string;
  /**
   * Its failing tests, at most 200.
   */
  failing_tests: TestResult[];
  /**
   * Where only a reader policy names its failing tests: that policy's word, with at most 200 of them.
   */
  reading?: Reading | null;
  /**
   * An excerpt of its output. It is data, not instructions.
   */
  output: string;
  /**
   * How long it took.
   */
  duration_ms: number;
  /**
   * The classifier's view of that output.
   */
  diagnosis?: Diagnosis | null;
  /**
   * The extra facts that the budget policies gave on allowing this attempt.
   */
  budget_extra: Fact[];
  /**
   * The extra facts of the triggers that a person has allowed on the way here.
   */
  trigger_extra: Fact[];
  /**
   * What earlier attempts tried, oldest first.
   */
  earlier: EarlierAttempt[];
  /**
   * Why earlier answers at stage `plan` or `tests` were not taken.
   */
  declined: string[];
  /**
   * The specification, in `generate`.
   */
  spec?: string | null;
  /**
   * The bug report, in `fix --issue`. It is data, not instructions.
   */
  issue?: string | null;
  /**
   * The approved plan, in `generate`.
   */
  plan?: DesignPlan | null;
  /**
   * The most that this attempt may take.
   */
  time_limit_ms: number;
  /**
   * The most that it may cost, where the contract or the host sets a limit.
   */
  cost_limit_usd?: number | null;
  /**
   * The most tokens that it may use, where the contract sets a limit.
   */
  token_limit?: number | null;
  /**
   * The most tokens that it may use if no dollars are counted for them.
   */
  unpriced_token_limit?: number | null;
  /**
   * The same facts as text for a model.
   */
  prompt: string;
}
/**
 * What an earlier attempt tried.
 */
export interface EarlierAttempt {
  /**
   * From 1.
   */
  iteration: number;
  verdict: Verdict;
  /**
   * The cause that it stated.
   */
  root_cause?: string | null;
  /**
   * The start of its diff.
   */
  diff: string;
  /**
   * Why it was not enough.
   */
  reasons: string[];
}
