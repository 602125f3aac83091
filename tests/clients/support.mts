// Small projects to repair, and what `run` has installed.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { Client, type Repairer, type Result } from "mendgate";

const { CLIENTS_SCRATCH, CLIENTS_TESTS } = process.env;
assert(CLIENTS_SCRATCH && CLIENTS_TESTS, "start these tests with tests/clients/run");
// With this, a `node --test` that a test starts would report to this one's runner.
delete process.env.NODE_TEST_CONTEXT;

export const SCRATCH = CLIENTS_SCRATCH;
const STAND_IN = join(CLIENTS_TESTS, "stand_in");
export const BROKEN = "exports.add = (a, b) => a - b;\n";
export const MENDED = "exports.add = (a, b) => a + b;\n";
export const TEST = `const assert = require("node:assert");
const { test } = require("node:test");
const { add } = require("./calc.js");
test("adds", () => assert.equal(add(2, 3), 5));
`;
export const NODE_TEST = ["node", "--test"];
/** For tests of the client alone, to which a test runner would add only time. */
export const GREP = ["grep", "-q", "a + b", "calc.js"];
export const QUICK = { repeats: 1, suite: "true" };

/** A project with one failing test. No process may outlive the test that made it. */
export function project(t: TestContext, more: Record<string, string | Uint8Array> = {}): string {
  const folder = mkdtempSync(join(SCRATCH, "project-"));
  for (const [name, text] of Object.entries({ "calc.js": BROKEN, "calc.test.js": TEST, ...more })) {
    writeFileSync(join(folder, name), text);
  }
  const commit = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm Begin";
  execFileSync("sh", ["-c", commit], { cwd: folder });
  t.after(() => {
    assert.deepEqual(processes(folder), []);
  });
  return folder;
}

/** A target that only cancelling ends. Its process names the project, so that `processes` finds it. */
export function endless(folder: string): string[] {
  return ["sh", "-c", "sleep 600; false", folder];
}

/** The command lines that name this project. */
export function processes(folder: string): string[] {
  const commandLine = (id: string): string => {
    try {
      return readFileSync(`/proc/${id}/cmdline`, "utf8");
    } catch {
      return "";
    }
  };
  return readdirSync("/proc")
    .map(commandLine)
    .filter((line) => line.includes(folder));
}

export function codes(result: Result): string[] {
  return result.findings.map((finding) => finding.code);
}

export const mend: Repairer = async (attempt) => {
  attempt.write("calc.js", (await attempt.read("calc.js")).replace("a - b", "a + b"));
  return { root_cause: "add subtracted" };
};

export function standIn(part: string): Client {
  return new Client(".", { binary: STAND_IN, env: { ...process.env, STAND_IN: part } });
}
