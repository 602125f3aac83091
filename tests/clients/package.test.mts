// The installed npm package: its command, and what it says where it cannot work.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { findBinary, type Result } from "mendgate";
import { MENDED, NODE_TEST, SCRATCH, codes, endless, project } from "./support.mjs";

const COMMAND = resolve("node_modules/.bin/mendgate");

test("the installed command repairs a project with node --test", (t) => {
  const folder = project(t);
  assert.equal(spawnSync("sh", ["-c", "command -v cargo || command -v rustc"]).stdout.length, 0);
  const words = ["--offline", "mendgate", "-C", folder, "fix", "--yes", "--apply", "--json", "--", ...NODE_TEST];
  const result = JSON.parse(execFileSync("npx", words, { encoding: "utf8", stdio: "pipe" })) as Result;
  assert.equal(result.status, "verified");
  assert.equal(readFileSync(join(folder, "calc.js"), "utf8"), MENDED);
  assert.equal(findBinary(), resolve(`node_modules/mendgate-linux-${process.arch}/mendgate`));
});

test("the example host runs", (t) => {
  const said = execFileSync("node", ["host.mjs", project(t), ...NODE_TEST], { encoding: "utf8" });
  assert.match(said, /^reproduce target: exit 1\n.*attempt 1: proven\nverified: \//s);
});

test("the command passes on its input and the exit code", (t) => {
  const cwd = project(t);
  assert.equal(spawnSync(COMMAND, ["gate", "--", "exit 42"], { cwd }).status, 42);
  const input = "ModuleNotFoundError: No module named 'absent'\n";
  assert.match(spawnSync(COMMAND, ["classify", "-"], { cwd, input, encoding: "utf8" }).stdout, /absent/);
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  for (const toGroup of [false, true]) {
    test(`${signal} to the command${toGroup ? "'s group" : ""} cancels the run, which tells its result`, async (t) => {
      const cwd = project(t);
      const words = ["fix", "--yes", "--events", "--suite=true", "--", ...endless(cwd)];
      const child = spawn(COMMAND, words, { cwd, detached: true, stdio: ["ignore", "pipe", "ignore"] });
      const closed = once(child, "close");
      let said = "";
      for await (const chunk of child.stdout) {
        const wasAtWork = said.includes("gate_started");
        said += String(chunk);
        assert(child.pid);
        if (!wasAtWork && said.includes("gate_started")) process.kill(toGroup ? -child.pid : child.pid, signal);
      }
      assert.deepEqual(await closed, [5, null]);
      assert.equal(codes(JSON.parse(said.trimEnd().split("\n").pop() ?? "") as Result)[0], "cancelled");
    });
  }
}

/** The command of a copy of the package, with no platform package but one of these files. */
function installedAlone(platformFiles: Record<string, string> = {}): string {
  const modules = join(mkdtempSync(join(SCRATCH, "alone-")), "node_modules");
  cpSync("node_modules/mendgate", join(modules, "mendgate"), { recursive: true });
  for (const [name, text] of Object.entries(platformFiles)) {
    mkdirSync(join(modules, `mendgate-linux-${process.arch}`), { recursive: true });
    writeFileSync(join(modules, `mendgate-linux-${process.arch}`, name), text, { mode: 0o755 });
  }
  return join(modules, "mendgate/dist/bin.js");
}

/** The command, with a shell script for its program. */
function installedWith(script: string): string {
  const manifest = readFileSync("node_modules/mendgate/package.json", "utf8");
  const { version } = JSON.parse(manifest) as { version: string };
  return installedAlone({ "package.json": JSON.stringify({ version }), mendgate: `#!/bin/sh\n${script}\n` });
}

test("the command dies of the signal that killed the program", () => {
  assert.equal(spawnSync("node", [installedWith("kill -TERM $$")]).signal, "SIGTERM");
});

test("a signal that is repeated first cancels the program, and later ends it", async () => {
  const script = `for name in VTALRM INT TERM; do trap "echo $name; $name=heard" $name; done
    echo ready; until [ "$INT" = heard ] && [ "$TERM" = heard ]; do sleep 0.05; done`;
  const child = spawn("node", [installedWith(script)], { stdio: ["ignore", "pipe", "inherit"] });
  const heard = new Set<string>();
  let repeating: NodeJS.Timeout | undefined;
  for await (const line of createInterface(child.stdout)) {
    heard.add(line);
    repeating ??= setInterval(() => child.kill("SIGTERM"), 100);
  }
  clearInterval(repeating);
  assert.deepEqual([...heard].sort(), ["INT", "TERM", "VTALRM", "ready"]);
});

test("the command says why it has no program", () => {
  const cases: [string, string, RegExp][] = [
    [installedAlone(), "", /is not installed\nhint: .*--include=optional/],
    [installedAlone({ "package.json": '{"version": "0.0.1"}' }), "", /found mendgate-linux-\w+ 0\.0\.1/],
    [installedAlone(), "Object.defineProperty(process, 'platform', { value: 'darwin' })", /no program for darwin/],
    [installedAlone(), "process.report.getReport = () => ({ header: {} })", /no program for Linux without glibc/],
  ];
  for (const [command, pretence, why] of cases) {
    const done = spawnSync("node", ["--import", `data:text/javascript,${pretence}`, command], { encoding: "utf8" });
    assert.match(done.stderr, why);
    assert.equal(done.status, 5);
  }
});
