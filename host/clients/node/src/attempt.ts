// What a repairer function is given: one attempt, with the project's files and a way to try its edits.

import { posix } from "node:path";
import type { Message } from "./process.js";
import type { Cost, GateRun, RepairRequest, Reply } from "./types.js";

/** Makes one attempt. Its edits are proposed when it returns, with what it says of them. */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a function with no `return` is a repairer too
export type Repairer = (attempt: Attempt) => Reply | void | Promise<Reply | void>;

/** One run of the failing tests on a repairer's edits. */
export interface Trial {
  passed: boolean;
  run: GateRun;
}

/** One attempt. It sees the baseline, the checkpoint and its own edits. */
export interface Attempt {
  /** What is asked: the prompt, the failing tests and their output, the scope and the earlier attempts. */
  readonly request: RepairRequest;
  /** Aborts when the attempt ends, as when it is out of time or the run is cancelled. Nothing counts after that. */
  readonly signal: AbortSignal;
  /** The path of every file, from the project's root. */
  files(): Promise<string[]>;
  /** A file's text. Rejects with the code `ENOENT` if there is none. */
  read(path: string): Promise<string>;
  /** Gives a file new text in the proposal. Nothing is written to the project. */
  write(path: string, text: string): void;
  /** Deletes a file in the proposal. */
  delete(path: string): void;
  /** Runs the failing tests with the edits so far. Null if the budget allows no more gate runs. */
  tryTarget(): Promise<Trial | null>;
  /** Adds to the attempt's cost, which counts against the run's budget. */
  spend(cost: { tokens?: number; usd?: number }): void;
}

/** The program refused a call, or the attempt has ended. */
export class AttemptError extends Error {
  override readonly name = "AttemptError";
}

/** An attempt, and its side of the conversation with the program. */
export class OpenAttempt implements Attempt {
  readonly request: RepairRequest;
  readonly #send: (call: Message) => void;
  readonly #ending = new AbortController();
  readonly signal = this.#ending.signal;
  readonly #edits = new Map<string, string | null>();
  readonly #cost: Cost = {};
  readonly #waiting = new Map<unknown, { resolve: (value: unknown) => void; reject: (error: unknown) => void }>();
  #calls = 0;

  constructor(request: RepairRequest, send: (call: Message) => void) {
    this.request = request;
    this.#send = send;
  }

  async files(): Promise<string[]> {
    const paths = new Set([...((await this.#ask({ call: "files" })) as string[]), ...this.#edits.keys()]);
    return [...paths].filter((path) => this.#edits.get(path) !== null).sort();
  }

  async read(given: string): Promise<string> {
    const path = posix.normalize(given);
    const text = this.#edits.has(path) ? this.#edits.get(path) : await this.#ask({ call: "read", path });
    if (typeof text === "string") return text;
    throw Object.assign(new Error(`the attempt has no file ${given}`), { code: "ENOENT" });
  }

  write(path: string, text: unknown): void {
    if (typeof text !== "string") throw new TypeError(`the text of ${path} must be a string, not ${typeof text}`);
    this.#edits.set(posix.normalize(path), text);
  }

  delete(path: string): void {
    this.#edits.set(posix.normalize(path), null);
  }

  async tryTarget(): Promise<Trial | null> {
    return (await this.#ask({ call: "try", files: Object.fromEntries(this.#edits) })) as Trial | null;
  }

  spend({ tokens = 0, usd }: { tokens?: number; usd?: number }): void {
    this.#cost.tokens = (this.#cost.tokens ?? 0) + tokens;
    if (usd !== undefined) this.#cost.usd = (this.#cost.usd ?? 0) + usd;
  }

  propose(reply: unknown): void {
    if (reply !== undefined && (typeof reply !== "object" || Array.isArray(reply))) {
      throw new TypeError("a repairer returns an object or nothing");
    }
    this.#send({ call: "propose", files: Object.fromEntries(this.#edits), reply, cost: this.#cost });
  }

  hearAnswer({ id, value, error }: Message): void {
    const call = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (typeof error === "string") call?.reject(new AttemptError(error));
    else call?.resolve(value);
  }

  end(): void {
    this.#ending.abort(new AttemptError("the attempt has ended"));
    for (const call of this.#waiting.values()) call.reject(this.signal.reason);
    this.#waiting.clear();
  }

  #ask(call: Message): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.signal.throwIfAborted();
      const id = ++this.#calls;
      this.#send({ ...call, id });
      this.#waiting.set(id, { resolve, reject });
    });
  }
}
