// Each way to stop a run from Node. `project` checks that no process is left.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, type Run } from "mendgate";
import { QUICK, codes, endless, processes, project } from "./support.mjs";

function start(folder: string, signal?: AbortSignal): Run {
  return new Client(folder).fix(endless(folder), { yes: true, flags: QUICK, signal });
}

test("cancel gives a result", async (t) => {
  const folder = project(t);
  const run = start(folder);
  for await (const { event } of run) {
    if (event !== "gate_started") continue;
    assert.notDeepEqual(processes(folder), []);
    run.cancel();
    run.cancel();
  }
  assert.equal(codes(await run)[0], "cancelled");
});

test("cancel before the program has started", async (t) => {
  const run = start(project(t));
  run.cancel();
  assert.equal(codes(await run)[0], "cancelled");
});

test("leaving the loop", async (t) => {
  const folder = project(t);
  const run = start(folder);
  for await (const { event } of run) if (event === "gate_started") break;
  assert.deepEqual(processes(folder), []);
  assert.equal(codes(await run)[0], "cancelled");
});

test("an aborted signal rejects with its reason, and starts nothing more", async (t) => {
  const stopping = new AbortController();
  await assert.rejects(async () => {
    for await (const { event } of start(project(t), stopping.signal)) {
      if (event === "gate_started") stopping.abort(new Error("enough"));
    }
  }, /enough/);
  const folder = project(t);
  await assert.rejects(start(folder, stopping.signal), /enough/);
  assert(!existsSync(join(folder, ".mendgate")));
});

for (const [ending, code] of [
  ["process.exit(3)", [3, null]],
  ["process.kill(0, 'SIGINT')", [null, "SIGINT"]],
] as const) {
  test(`a host that ends by ${ending}`, async (t) => {
    const folder = project(t);
    const script = `import { Client } from "mendgate";
      const [folder, ...target] = process.argv.slice(1);
      for await (const { event } of new Client(folder).fix(target, { suite: "true", yes: true })) {
        if (event === "gate_started") ${ending};
      }`;
    // In a group of its own, which it signals as a terminal does for Ctrl-C.
    const host = spawn("node", ["--input-type=module", "-e", script, folder, ...endless(folder)], { detached: true });
    assert.deepEqual(await once(host, "exit"), code);
    // Node cannot wait while it exits, so the program ends after it.
    for (let tries = 0; tries < 600 && processes(folder).length > 0; tries++) await sleep(100);
  });
}
