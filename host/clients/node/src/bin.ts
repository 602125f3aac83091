#!/usr/bin/env node
// The `mendgate` command: runs the program, passes signals on to it, and ends as it ended.

import { spawn } from "node:child_process";
import { constants } from "node:os";
import { findBinary } from "./binary.js";
import { CANCEL, END } from "./signals.js";

/** The program's own code for "could not do its job". */
const ERROR = 5;
/** One Ctrl-C can arrive twice within this time: from the terminal, and again from npx. */
const ECHO_MS = 1000;
/** One of these after that time means that someone will not wait for the result. */
const INSISTENT: NodeJS.Signals[] = ["SIGINT", "SIGQUIT", "SIGTERM"];

function fail(error: unknown): never {
  console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
  process.exit(ERROR);
}

function run(): void {
  let first: { signal: NodeJS.Signals; at: number } | undefined;
  for (const signal of [...INSISTENT, "SIGHUP", "SIGUSR2", CANCEL] as const) {
    process.on(signal, () => {
      first ??= { signal, at: performance.now() };
      // The program may have had this signal too, and would take a copy for someone who will not wait for the result.
      const insists = INSISTENT.includes(signal) && performance.now() - first.at >= ECHO_MS;
      for (const passed of insists ? END : ([CANCEL] as const)) child.kill(passed);
    });
  }
  const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
  child.on("error", fail);
  child.on("exit", (code, killer) => {
    if (killer === null) process.exit(code ?? ERROR);
    const signal = [CANCEL, ...END].some((passed) => passed === killer) ? (first?.signal ?? killer) : killer;
    // Node ignores some signals, such as SIGPIPE. For those, the code is the one that a shell would give.
    process.exitCode = 128 + constants.signals[signal];
    process.removeAllListeners(signal);
    // SIGUSR1 would start Node's debugger.
    if (signal !== "SIGUSR1") process.kill(process.pid, signal);
  });
}

try {
  run();
} catch (error) {
  fail(error);
}
