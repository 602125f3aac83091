// The program's commands, as methods.

import { createHash } from "node:crypto";
import { resolve } from "node:path";
import type { Repairer } from "./attempt.js";
import { findBinary } from "./binary.js";
import type { Environment } from "./process.js";
import { Run } from "./run.js";
import type { Result } from "./types.js";
import { commandWords, fileName, flagWords, shellText, type Command, type Flags } from "./words.js";

/** A handoff may have no diff. Naming the empty one keeps a repeated approval from allowing a later diff. */
const EMPTY_DIFF = createHash("sha256").digest("hex");

interface Options {
  /** Any other flag of the command. Paths are from the project's folder. */
  flags?: Flags | undefined;
  /** Cancels the run, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

interface RepairOptions extends Options {
  repairer?: Repairer | undefined;
}

interface FixOptions extends RepairOptions {
  suite?: Command | undefined;
  agent?: string | undefined;
  /** Approves the plan in advance. */
  yes?: boolean | undefined;
}

interface CheckOptions extends Options {
  base?: string | undefined;
  /** The path of a patch to judge. */
  patch?: string | undefined;
  /** Approves the plan in advance. */
  yes?: boolean | undefined;
}

interface VerifyOptions extends CheckOptions {
  suite?: Command | undefined;
}

interface ApproveOptions extends RepairOptions {
  by?: string | undefined;
  reason?: string | undefined;
  /** The candidate to go on with, where proven fixes disagree. */
  choose?: number | undefined;
}

interface RejectOptions extends RepairOptions {
  by?: string | undefined;
  reason: string;
}

interface ClientOptions {
  /** Replaces the program's environment. */
  env?: Environment | undefined;
  /** Replaces the program that came with this package. */
  binary?: string | undefined;
}

/** Runs mendgate in one project. */
export class Client {
  readonly #folder: string;
  readonly #env: Environment | undefined;
  readonly #binary: string;

  constructor(folder = ".", { env, binary = findBinary() }: ClientOptions = {}) {
    this.#folder = resolve(folder);
    this.#env = env;
    this.#binary = binary;
  }

  /** Has a repairer make `target` pass, and proves the fix. */
  fix(target?: Command, options: FixOptions = {}): Run {
    const { suite, agent, yes } = options;
    return this.#run("fix", { suite: suite && shellText(suite), agent, yes }, commandWords(target), options);
  }

  /** Judges the branch or the uncommitted change, or a patch, whatever kind of change it is. */
  check(suite?: Command, options: CheckOptions = {}): Run {
    const { base, patch, yes } = options;
    return this.#run("check", { base, patch: fileName(patch), yes }, commandWords(suite), options);
  }

  /** Proves a fix that exists: the uncommitted change, the branch since `base`, or a patch. */
  verify(target?: Command, options: VerifyOptions = {}): Run {
    const { suite, base, patch, yes } = options;
    const named = { suite: suite && shellText(suite), base, patch: fileName(patch), yes };
    return this.#run("verify", named, commandWords(target), options);
  }

  /** Approves the plan or the diff that `result` shows, and no other, and goes on. */
  approve(result: Result, options: ApproveOptions = {}): Run {
    const { by, reason, choose } = options;
    // The same diff may wait for other triggers by now.
    const isNarrowed = choose !== undefined || flagWords({ trigger: options.flags?.trigger }).length > 0;
    const named = { by, reason, choose, ...subject(result, choose), trigger: isNarrowed ? null : result.triggers };
    return this.#run("approve", named, [storedRun(result)], options);
  }

  /** Turns down the plan or the diff that `result` shows, and tells the next attempt why. */
  reject(result: Result, options: RejectOptions): Run {
    const { by, reason } = options;
    return this.#run("reject", { by, reason, ...subject(result) }, [storedRun(result)], options);
  }

  /** Goes on with a run that was cancelled, failed or spent its budget. A string is its id, name or folder. */
  resume(run: Result | string, options: RepairOptions = {}): Run {
    return this.#run("resume", {}, [storedRun(run)], options);
  }

  /** Writes a proven fix to the project, uncommitted. */
  apply(run: Result | string, options: Options = {}): Run {
    return this.#run("apply", {}, [storedRun(run)], options);
  }

  #run(command: string, named: Flags, operands: string[], { flags = {}, repairer, signal }: RepairOptions): Run {
    // `apply` has no events, and prints only its result.
    const isOneObject = command === "apply";
    const output = { json: isOneObject, events: !isOneObject, "repairer-stdio": repairer !== undefined };
    const words = ["-C", this.#folder, command, ...[output, named, flags].flatMap(flagWords), "--", ...operands];
    return new Run({ binary: this.#binary, words, env: this.#env, isOneObject }, repairer, signal);
  }
}

/** Never nothing, which the program would take for the latest run. */
function storedRun(run: Result | string): string {
  const name = typeof run === "string" ? run : run.run_dir;
  if (!name) throw new TypeError("there is no stored run to go on with");
  return name;
}

/** The flags that hold a decision to what a person saw in `result`. */
function subject(result: Result, choose?: number): Flags {
  if (result.status !== "handoff" && result.status !== "awaiting_approval") {
    throw new TypeError(`a result with the status \`${result.status}\` does not wait for a person`);
  }
  return result.status === "handoff" ? { digest: digest(result, choose) } : { plan: true };
}

function digest(result: Result, choose?: number): string | undefined {
  if (choose !== undefined) {
    const chosen = result.comparison?.candidates.find(({ candidate }) => candidate === choose)?.diff_digest;
    if (!chosen) throw new TypeError(`the result has no proven candidate ${choose}`);
    return chosen;
  }
  // Fixes that disagree have no digest in common, and can be approved only with `choose`.
  return result.diff_digest ?? (result.triggers.includes("fixes-disagree") ? undefined : EMPTY_DIFF);
}
