// The Node client's commands, events and results.

import assert from "node:assert/strict";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Client, ProcessError, type Repairer } from "mendgate";
import { BROKEN, GREP, MENDED, NODE_TEST, QUICK, TEST, codes, mend, project, standIn } from "./support.mjs";

test("a plan is approved and its fix applied", async (t) => {
  const folder = project(t);
  const client = new Client(folder);
  const plan = await client.fix(GREP, { repairer: mend, flags: QUICK });
  assert.equal(plan.status, "awaiting_approval");
  const run = client.approve(plan, { repairer: mend });
  const kinds: string[] = [];
  for await (const { event } of run) kinds.push(event);
  assert(kinds.includes("judged") && !kinds.some((kind) => /^(repair|answer|result)/.test(kind)));
  const result = await run;
  assert.deepEqual([result.status, result.root_cause, result.run_id], ["verified", "add subtracted", run.id]);
  assert.equal(readFileSync(join(folder, "calc.js"), "utf8"), BROKEN);
  assert((await client.apply(result)).applied);
  assert.equal(readFileSync(join(folder, "calc.js"), "utf8"), MENDED);
});

test("a decision holds only for the diff that was shown", async (t) => {
  const client = new Client(project(t));
  const told: string[] = [];
  const repairer: Repairer = async (attempt) => {
    told.push(attempt.request.prompt);
    await mend(attempt);
    attempt.write("migrations/0002.sql", `CREATE TABLE t${told.length} (id int);\n`);
  };
  const plan = await client.fix(GREP, { repairer, flags: { ...QUICK, "keep-all": true } });
  const first = await client.approve(plan, { repairer });
  assert.deepEqual([first.status, first.triggers], ["handoff", ["migration"]]);
  const second = await client.reject(first, { reason: "--keep t1; $(it) is read", repairer });
  assert(told[1]?.includes("--keep t1; $(it) is read"));

  for (const stale of [plan, first]) {
    const refused = await client.approve(stale);
    assert.deepEqual([refused.status, codes(refused)], ["invalid", ["other-diff"]]);
    assert.throws(() => client.approve(refused), /does not wait/);
  }
  assert.deepEqual(codes(await client.reject(first, { reason: "no" })), ["other-diff"]);

  const result = await client.approve(second, { by: "-a maintainer" });
  const decision = result.decisions?.at(-1);
  assert.deepEqual(
    [result.status, decision?.by, decision?.diff_digest],
    ["verified", "-a maintainer", second.diff_digest],
  );
});

test("a handoff with no diff approves nothing that comes later", async (t) => {
  const client = new Client(project(t));
  const ask: Repairer = () => ({ escalation: { kind: "ambiguous-spec", message: "which sum?" } });
  const migrate: Repairer = async (attempt) => {
    await mend(attempt);
    attempt.write("migrations/0002.sql", "DROP TABLE sums;\n");
  };
  const target = "grep -q 'a + b' calc.js || { echo 'OSError: [Errno 28] No space left on device'; exit 1; }";
  const first = await client.fix(target, { repairer: ask, yes: true, flags: { ...QUICK, "keep-all": true } });
  assert.deepEqual([first.triggers, first.diff_digest], [["environment"], null]);
  const question = await client.approve(first, { repairer: ask });
  assert.deepEqual(codes(await client.approve(first, { repairer: migrate })), ["bad-decision"]);
  const change = await client.approve(question, { repairer: migrate });
  assert.deepEqual(codes(await client.approve(first)), ["other-diff"]);
  const rest = await client.approve(change, { flags: { trigger: "migration" } });
  assert.deepEqual(rest.triggers, ["destructive-command"]);
});

test("a choice between fixes names the chosen diff", async (t) => {
  const client = new Client(project(t));
  const repairer: Repairer = (attempt) => {
    attempt.write("calc.js", attempt.request.candidate === 1 ? MENDED : MENDED.replace("a + b", "a * b - 1"));
  };
  const both = await client.fix(NODE_TEST, { repairer, yes: true, flags: { repeats: 1, candidates: 2 } });
  assert.equal(both.status, "handoff");
  assert.throws(() => client.approve(both, { choose: 3 }), /no proven candidate 3/);
  assert.equal((await client.approve(both, { choose: 1, repairer })).comparison?.chosen, 1);
});

test("failed verdicts and bad flags are results", async (t) => {
  const folder = project(t);
  const client = new Client(folder);
  writeFileSync(join(folder, "calc.js"), BROKEN.replace("a - b", "a * b"));
  assert.equal((await client.verify(GREP, { suite: ["true"] })).status, "rejected");
  assert.equal((await client.check(["grep", "-q", "a - b", "calc.js"], { base: "HEAD" })).status, "rejected");
  const invalid = await client.fix(GREP, { flags: { "no-such-flag": true } });
  assert.equal(invalid.status, "invalid");
  // With no name, the program would take the latest run.
  assert.throws(() => client.apply(invalid), /no stored run/);
});

test("text is neither a flag nor shell", async (t) => {
  const folder = project(t, { "it's; exit 1": "#!/bin/sh\n" });
  chmodSync(join(folder, "it's; exit 1"), 0o755);
  const client = new Client(folder);
  const options = { yes: true, flags: { ...QUICK, objective: "--help" } };
  assert.equal((await client.fix(["./it's; exit 1"], options)).status, "not_reproduced");
  assert.equal((await client.fix("false || true", options)).status, "not_reproduced");
  assert.equal((await client.apply("--help")).status, "invalid");
  assert.throws(() => client.fix(GREP, { flags: { "repairer=evil --x": true } }), /not the name of a flag/);

  const result = await standIn("later-release").verify(["A=b"], { suite: ["t", "a b"], base: "-x", patch: "-" });
  assert("unheard_of" in result && Array.isArray(result.unheard_of));
  assert.deepEqual(result.unheard_of.slice(4), ["--suite=t 'a b'", "--base=-x", "--patch=./-", "--", "'A=b'"]);
});

test("a suite of 700 tests streams", async (t) => {
  const more = Array.from(
    { length: 699 },
    (_, n) =>
      `test("add leaves the number ${n} alone when the other is zero", () => assert.equal(add(${n}, 0), ${n}));\n`,
  );
  const client = new Client(project(t, { "calc.test.js": TEST + more.join("") }));
  const run = client.fix(NODE_TEST, { repairer: mend, yes: true, flags: { repeats: 1 } });
  const gates = [];
  for await (const event of run) if (event.event === "gate_finished") gates.push(event.run);
  assert.equal(gates[0]?.tests?.length, 700);
  assert(JSON.stringify(gates[0]).length > 81_000);
  assert.equal((await run).status, "verified");
});

test("huge lines and what a later release adds pass through", async () => {
  const run = standIn("later-release").check();
  const events = [];
  for await (const event of run) events.push(event);
  assert.deepEqual(events, [{ schema: 1, event: "unheard_of", text: "é\u2028\u2029\x85".repeat(1_000_000) }]);
  assert("unheard_of" in (await run));
});

test("a program that dies rejects with the end of its stderr", async () => {
  const kinds: string[] = [];
  await assert.rejects(
    async () => {
      for await (const { event } of standIn("dies").check()) kinds.push(event);
    },
    (error) => error instanceof ProcessError && error.exitCode === 101 && error.message.endsWith("its last words"),
  );
  assert.deepEqual(kinds, ["planned"]);
});

test("a program that cannot be understood is stopped, and a missing one rejects", async () => {
  await assert.rejects(standIn("other-version").check(), /version 2/);
  await assert.rejects(standIn("not-json").check(), /Welcome!/);
  await assert.rejects(new Client(".", { binary: "/no/such/mendgate" }).check(), { code: "ENOENT" });
});
