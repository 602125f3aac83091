// The records of mendgate:policy@1.1.0, and what a policy can ask of its host.

export type BudgetAction = "proceed" | "exhausted" | "stalled";

/** A fact that this version has no field for. Ignore keys that you do not know. */
export interface Fact {
  /** What the fact is about. */
  key: string;
  /** The fact, as text. */
  value: string;
}

/** The run that a question belongs to. */
export interface Run {
  /** `fix`, `generate`, `verify`, `attempt` or `classify`. */
  mode: string;
  /** What the run is for. */
  objective: string;
  /** The attempt under way, from 1; 0 before the first. */
  iteration: number;
  /** The contract's conditions, often free text. */
  stopConditions: string[];
  /** The contract's conditions for asking a person, often free text. */
  handoffConditions: string[];
  /** What the embedding host tells its policies, such as a tenant's name. */
  context: Fact[];
}

/** A runner's own totals. */
export interface TestCounts {
  /** Tests that passed. */
  passed: number;
  /** Tests that failed. */
  failed: number;
  /** Tests that did not run. */
  skipped: number;
}

/** A command that failed. */
export interface Failure {
  /** The run that the question belongs to. */
  run: Run;
  /** The command as the user typed it. */
  command: string;
  /** Absent when the command was killed, or the code is not known. */
  exitCode?: number;
  /** The signal that killed the command. */
  signal?: number;
  /** The limit that ended the command: `time`, `memory`, `processes`, `disk`, `output` or `fuel`. */
  limit?: string;
  /**
   * Output without colour codes or secrets. Long output is cut to its start, its end and the errors
   * between them; `read` gives all that was kept.
   */
  output: string;
  /** Absent when the command gave no results by test. */
  tests?: TestCounts;
  /** The ids of the tests that failed. */
  failingTests: string[];
  /** How often the command ran on this same tree. */
  runs: number;
  /** How many of those runs failed. */
  failedRuns: number;
  /** Facts that this version has no field for. */
  extra: Fact[];
}

/** A place in the source. */
export interface Location {
  /** The file, as the output names it. */
  path: string;
  /** From 1. */
  line?: number;
  /** The function around the line. */
  function?: string;
}

/** A classifier's answer. */
export interface Diagnosis {
  /**
   * `SYNTAX_ERROR`, `TYPE_ERROR`, `RUNTIME_ASSERTION`, `EDGE_CASE_BREACH`, `TIMEOUT_INFINITE_LOOP`,
   * `SEMANTIC_LOGIC_ERROR`, `ENVIRONMENT_OR_IO` or a team's own. Absent when unknown.
   */
  class?: string;
  /** `defect`, `flaky`, `environment` or `ambiguous`. */
  nature?: string;
  /** What went wrong, in one line. */
  summary?: string;
  /** How a repairer should go about it. */
  strategy?: string;
  /** Equal for the same failure in another run. */
  fingerprint?: string;
  /** The lines that this rests on. Each must be in the output. */
  evidence?: string[];
  /** Where to look first. */
  location?: Location;
  /** Innermost first. */
  frames?: Location[];
  /** Facts that this version has no field for. */
  extra?: Fact[];
}

/** An attempt that has been judged. */
export interface Attempt {
  /** From 1. */
  iteration: number;
  /** `checkpoint`, `no-progress`, `regressed`, `unchanged` or `refused`. */
  outcome: string;
  /** Failing tests and diagnostics over all gates that ran. */
  failing: number;
  /** Equal for two attempts with the same failures. */
  failureFingerprint: string;
  /** Equal for two attempts with the same diff. */
  diffFingerprint: string;
  /** The cause that the repairer stated, if any. */
  rootCause?: string;
  /** What the repairer said it would try that is new, if anything. */
  hypothesis?: string;
  /** Facts that this version has no field for. */
  extra: Fact[];
}

/** What the run has used so far. */
export interface Spending {
  /** Wall time. */
  elapsedMs: number;
  /** Gate commands started. */
  gateRuns: number;
  /** Tokens that the repairer reported. */
  tokens: number;
  /** Absent when no cost was billed. */
  costUsd?: number;
}

/** The contract's `budget`. What is absent is the policy's to choose. */
export interface Allowance {
  /** Attempts. */
  maxIterations?: number;
  /** Wall time. */
  maxWallTimeMs?: number;
  /** Billed dollars. */
  maxCostUsd?: number;
  /** Tokens. */
  maxTokens?: number;
  /** Gate commands. */
  maxGateRuns?: number;
}

/** Asked before each step that spends time or money. */
export interface BudgetRequest {
  /** The run that the question belongs to. */
  run: Run;
  /**
   * `reproduce`, `repair`, `trial`, `check`, `prove`, `trim` or `review`; in `generate` also `plan`,
   * `tests` and `draft`.
   */
  step: string;
  /** What the contract allows. */
  allowance: Allowance;
  /** What has been used. */
  spent: Spending;
  /** Failing tests and diagnostics on the baseline. */
  baselineFailing: number;
  /** The fingerprint of the baseline's failures. */
  baselineFingerprint: string;
  /** How long checking and proving one candidate should take, judging by the baseline. */
  proofEstimateMs: number;
  /** Oldest first. The baseline is not an attempt. */
  attempts: Attempt[];
  /** Facts that this version has no field for. */
  extra: Fact[];
}

/** A budget's answer. */
export interface BudgetDecision {
  /** Whether the run goes on. */
  action: BudgetAction;
  /** Why, for a person to read. */
  reason?: string;
  /** The most that the step may take. */
  timeLimitMs?: number;
  /** Facts that this version has no field for. */
  extra?: Fact[];
}

/** A line that was removed or added. */
export interface Line {
  /** From 1: in the baseline for a removed line, in the candidate for an added one. */
  number: number;
  /** The line as written. */
  text: string;
  /** The text with comments and docstrings blanked. */
  code: string;
}

/** A run of changed lines. */
export interface Hunk {
  /** The definitions around the hunk, such as `Desk.renew`; empty at the top level. */
  scope: string;
  /** Whether the hunk is in test code, inline tests included. */
  inTest: boolean;
  /** Lines of the baseline that are gone. */
  removed: Line[];
  /** Lines of the candidate that are new. */
  added: Line[];
}

/** A parameter of a function. */
export interface Parameter {
  /** Its name. */
  name: string;
  /** `positional`, `keyword` or `variadic`. */
  kind: string;
  /** Its type, as written. */
  annotation?: string;
  /** Whether a caller may leave it out. */
  optional: boolean;
}

/** How a definition looks to its callers. */
export interface Signature {
  /** The declaration, as written. */
  text: string;
  /** Whether code outside the module can use it. */
  public: boolean;
  /** In order. */
  parameters: Parameter[];
  /** The return type, as written. */
  returns?: string;
}

/** A definition outside test code that was added, removed or changed. */
export interface Symbol {
  /** Qualified within its file, such as `Desk.renew`. */
  name: string;
  /** `function`, `method`, `class`, `type`, `field`, `variant`, `constant` or `export`. */
  kind: string;
  /** From 1. */
  line: number;
  /** Absent when the definition was added. */
  before?: Signature;
  /** Absent when the definition was removed. */
  after?: Signature;
}

/** A file that the diff touches. */
export interface ChangedFile {
  /** Relative to the project, with `/`. */
  path: string;
  /** `added`, `modified` or `deleted`. */
  status: string;
  /** `source`, `test`, `test-data`, `runner-config` or `doc`. */
  role: string;
  /** `python`, `javascript`, `typescript`, `rust` or `go` where the syntax was understood. */
  language?: string;
  /** Whether the file is not text. */
  binary: boolean;
  /** The changed lines. */
  hunks: Hunk[];
  /** The changed definitions. */
  symbols: Symbol[];
  /** Facts that this version has no field for. */
  extra: Fact[];
}

/** A repairer's honest way out. */
export interface Escalation {
  /** Such as `ambiguous-spec`, `multiple-designs` or `environment`. */
  kind: string;
  /** What the repairer said. */
  message: string;
}

/** Asked after each step. */
export interface HandoffRequest {
  /** The run that the question belongs to. */
  run: Run;
  /** `plan`, `diagnose`, `repair`, `check` or `prove`. */
  step: string;
  /** The contract's gates and set-up commands, at `plan`. */
  commands: string[];
  /** The baseline's diagnosis, at `diagnose`. */
  diagnosis?: Diagnosis;
  /** The diff that would be shipped, at `prove`. */
  files: ChangedFile[];
  /** Oldest first; at `check` the last is the one just judged. */
  attempts: Attempt[];
  /** At `repair`. */
  escalation?: Escalation;
  /** Facts that this version has no field for. */
  extra: Fact[];
}

/** A reason to stop for a person. */
export interface Trigger {
  /** Such as `migration`, or a team's own: lower-case words joined by hyphens. */
  name: string;
  /** Why, for a person to read. */
  reason?: string;
  /** The file that it is about. */
  path?: string;
  /** The line that it is about, from 1. */
  line?: number;
  /** Facts that this version has no field for. */
  extra?: Fact[];
}

/** The result of one test, or one error of a build or a checker. */
export interface TestResult {
  /** The same in every run of the same test. */
  id: string;
  /** `test`; `build` for a compile or import error; `diagnostic` for a checker's finding. */
  kind?: string;
  /** `passed`, `failed` or `skipped`. */
  outcome: string;
  /** Its file, from the folder that the command runs in. */
  path?: string;
  /** The line at which it failed. */
  line?: number;
  /** Why it failed, in short. */
  message?: string;
  /** Facts that this version has no field for. */
  extra?: Fact[];
}

/** A gate that has run, whether it passed or failed. */
export interface GateOutput {
  /** The run that the question belongs to. */
  run: Run;
  /** The command as the user typed it. */
  command: string;
  /** Absent when the command was killed. */
  exitCode?: number;
  /** Output without colour codes or secrets. Long output is cut; the source `output` has all that was kept. */
  output: string;
  /** The report files that it wrote. Each is the source `report:PATH`. */
  reports: string[];
  /** Facts that this version has no field for. */
  extra: Fact[];
}

/** What a gate showed, test by test. */
export interface Reading {
  /** The tool's name, such as `terraform test`. */
  tool: string;
  /** A result for each test, those that passed too. */
  tests: TestResult[];
  /** Whether the tool reached its end with no test left unrun. */
  complete: boolean;
  /** Facts that this version has no field for. */
  extra?: Fact[];
}

/** One of the contract's repairers. */
export interface Repairer {
  /** What a budget picks it by. */
  name: string;
  /** `search`, `model`, `agent`, `command` or `custom`. */
  kind: string;
  /** Facts that this version has no field for. */
  extra: Fact[];
}

/** An earlier run in the same project. */
export interface PastRun {
  /** The name of its folder. */
  id: string;
  /** Such as `fix` or `check`. */
  mode: string;
  /** The command that it was to turn green. */
  command: string;
  /** Such as `verified`, `rejected` or `handoff`. */
  status: string;
  /** The class of its baseline's failure. */
  class?: string;
  /** The nature of that failure. */
  nature?: string;
  /** The fingerprint of that failure. */
  fingerprint?: string;
  /** The tests that failed on its baseline. */
  failingTests: string[];
  /** The tests that both passed and failed on its baseline. */
  flippedTests: string[];
  /** The triggers that it stopped for. */
  triggers: string[];
  /** Facts that this version has no field for. */
  extra: Fact[];
}

/** What the host knows beside the question. */
export namespace context {
  /** For a classifier: the failures that the host has parsed from the output. */
  function failures(): TestResult[];
  /** For a classifier: the answer that the classifiers after it in the list would give. */
  function nextDiagnosis(): Diagnosis | undefined;
  /** For a budget or a handoff: the diagnosis of the failure that is being repaired, once there is one. */
  function latestDiagnosis(): Diagnosis | undefined;
  /** For a budget: the repairers that it may pick from, in the contract's order. */
  function repairers(): Repairer[];
  /** The project's latest runs that have ended, newest first. */
  function history(): PastRun[];
}

/** Adds a line to the run's record. */
export function log(message: string): void;

/**
 * The size in bytes of a source, if this question has one of that name. Sources are `output`, `diff`,
 * `report:PATH`, `before:PATH` for each file of the baseline, and `after:PATH` for each changed file.
 */
export function size(source: string): number | undefined;

/** Part of a source: at most 1 MiB a call. */
export function read(source: string, offset: number, length: number): Uint8Array;

/** A whole source as text, if this question has one of that name. */
export function readText(source: string): string | undefined;
