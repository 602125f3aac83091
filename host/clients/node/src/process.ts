// One process of the program: its lines, the end of what it said on standard error, and how it is stopped.

import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { CANCEL, END } from "./signals.js";

export type Environment = Readonly<Record<string, string | undefined>>;
export type Message = Record<string, unknown>;

export interface Invocation {
  binary: string;
  words: string[];
  env: Environment | undefined;
  /** Whether it prints only a result, over several lines. */
  isOneObject: boolean;
}

const SCHEMA = 1;
const STDERR_BYTES = 4096;
/** Until its first line the program may not listen for signals yet, and would end with no result. */
const STARTING_MS = 5000;
/** Each signal, and how long the program then has to end. */
const STOPPING = [
  [CANCEL, 10_000],
  [END[0], 0],
  [END[1], 30_000],
  ["SIGKILL", 0],
] as const;

/** The program ended with no result that this client can read. */
export class ProcessError extends Error {
  override readonly name = "ProcessError";

  constructor(
    problem: string,
    readonly exitCode: number | null,
    readonly signal: string | null,
    /** The end of its standard error. */
    readonly stderr: string,
  ) {
    super(`mendgate ${problem} (${signal ?? `exit code ${String(exitCode)}`})\n${stderr}`.trimEnd());
  }
}

const running = new Set<ChildProcessWithoutNullStreams>();

function cancelAll(): void {
  // One that could not be started has no id.
  for (const child of running) if (child.pid !== undefined) child.kill(CANCEL);
}

export class Process {
  /** Settles once the process has gone. */
  readonly result: Promise<Message>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #exit: Promise<unknown>;
  readonly #firstOutput: Promise<unknown>;
  #stderr = Buffer.alloc(0);
  #isStopping = false;

  /** Calls `hear` with each line but the result. */
  constructor({ binary, words, env, isOneObject }: Invocation, takesCalls: boolean, hear: (line: Message) => void) {
    const child = spawn(binary, words, { env });
    this.#child = child;
    this.#exit = new Promise((resolve) => child.once("exit", resolve).once("error", resolve));
    this.#firstOutput = new Promise((resolve) => child.stdout.once("readable", resolve));
    // A program that has gone is reported by the reader.
    child.stdin.on("error", () => undefined);
    if (!takesCalls) child.stdin.end();
    child.stderr.on("data", (chunk: Buffer) => {
      this.#stderr = Buffer.concat([this.#stderr, chunk]).subarray(-STDERR_BYTES);
    });
    if (running.size === 0) process.on("exit", cancelAll);
    running.add(child);
    this.result = this.#readToTheEnd(isOneObject, hear).finally(() => {
      running.delete(child);
      if (running.size === 0) process.off("exit", cancelAll);
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
    });
  }

  send(message: Message): void {
    this.#child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  stop(): void {
    if (this.#isStopping) return;
    this.#isStopping = true;
    void (async () => {
      await within(STARTING_MS, this.#firstOutput, this.#exit);
      for (const [signal, ms] of STOPPING) {
        // This is false for a process that has gone.
        if (!this.#child.kill(signal)) return;
        await within(ms, this.#exit);
      }
    })();
  }

  async #readToTheEnd(isOneObject: boolean, hear: (line: Message) => void): Promise<Message> {
    const child = this.#child;
    const closed = new Promise((resolve) => child.stderr.once("close", resolve));
    await once(child, "spawn");
    const outcome = await this.#read(isOneObject, hear).catch((error: unknown) => `was not read: ${String(error)}`);
    if (typeof outcome === "string") this.stop();
    await this.#exit;
    if (typeof outcome !== "string") return outcome;
    // Something that the program started may have the pipe open still.
    await within(2000, closed);
    throw new ProcessError(outcome, child.exitCode, child.signalCode, this.#stderr.toString());
  }

  /** The result, or why there is none. */
  async #read(isOneObject: boolean, hear: (line: Message) => void): Promise<Message | string> {
    for await (const line of isOneObject ? whole(this.#child.stdout) : lines(this.#child.stdout)) {
      const message = parse(line);
      if (message?.schema === undefined) return `printed a line that is not an event: ${line.slice(0, 200)}`;
      if (message.schema !== SCHEMA) {
        return `speaks version ${JSON.stringify(message.schema)} of the events, and this client version ${SCHEMA}`;
      }
      if (isOneObject || message.event === "result") {
        delete message.event;
        return message;
      }
      hear(message);
    }
    // Its output closes just before it ends, and a signal now would hide how it did.
    await within(2000, this.#exit);
    return "ended with no result";
  }
}

/** Each whole line. Not `readline`, which in some releases also ends a line at U+2028 inside a JSON string. */
async function* lines(stream: Readable): AsyncGenerator<string> {
  let begun = "";
  for await (const chunk of stream.setEncoding("utf8") as AsyncIterable<string>) {
    const [first = "", ...others] = chunk.split("\n");
    begun += first;
    for (const next of others) {
      yield begun;
      begun = next;
    }
  }
}

async function* whole(stream: Readable): AsyncGenerator<string> {
  let text = "";
  for await (const line of lines(stream)) text += line;
  if (text !== "") yield text;
}

function parse(line: string): Message | null {
  try {
    return JSON.parse(line) as Message | null;
  } catch {
    return null;
  }
}

/** Waits for the first of these, but no longer than `ms`. The timer does not keep Node running. */
async function within(ms: number, ...promises: Promise<unknown>[]): Promise<void> {
  await Promise.race([...promises, sleep(ms, undefined, { ref: false })]);
}
