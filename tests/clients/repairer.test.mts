// A JavaScript function as the repairer.

import assert from "node:assert/strict";
import { test } from "node:test";
import { AttemptError, Client, type Attempt, type Repairer } from "mendgate";
import { GREP, MENDED, QUICK, codes, mend, project } from "./support.mjs";

const never = new Promise<never>(() => undefined);

test("an attempt sees its own edits and tries them", async (t) => {
  const large = "é\u2028\r\n".repeat(500_000);
  const client = new Client(project(t, { "large.txt": large, "logo.png": Uint8Array.of(255, 254) }));
  const repairer: Repairer = async (attempt) => {
    assert(attempt.request.iteration === 1 && !attempt.signal.aborted);
    const [text, before] = await Promise.all([attempt.read("large.txt"), attempt.tryTarget()]);
    assert(text === large);
    await assert.rejects(attempt.read("logo.png"), AttemptError);
    await assert.rejects(attempt.read("../outside"), AttemptError);
    await assert.rejects(attempt.read("missing.js"), { code: "ENOENT" });
    attempt.write("./calc.js", MENDED);
    attempt.write("new.txt", "");
    attempt.delete("large.txt");
    assert.deepEqual(await attempt.files(), ["calc.js", "calc.test.js", "logo.png", "new.txt"]);
    assert.equal(await attempt.read("calc.js"), MENDED);
    const after = await attempt.tryTarget();
    assert.deepEqual([before?.passed, after?.passed, after?.run.exit_code], [false, true, 0]);
    attempt.write("large.txt", large);
    attempt.spend({ tokens: 100, usd: 0.25 });
    attempt.spend({ tokens: 20 });
  };
  const result = await client.fix(GREP, { repairer, yes: true, flags: QUICK });
  assert.deepEqual([result.status, result.cost], ["verified", { tokens: 120, usd: 0.25 }]);
});

test("an exception reaches the caller, and the run resumes", async (t) => {
  const client = new Client(project(t));
  const repairer = (): never => {
    throw new RangeError("the model is down");
  };
  const run = client.fix(GREP, { repairer, yes: true, flags: QUICK });
  await assert.rejects(run, RangeError);
  assert(run.id);
  assert(codes(await client.resume(run.id)).includes("missing-part"));
  await assert.rejects(client.resume(run.id, { repairer: () => "mended" as never }), /an object or nothing/);
  const result = await client.resume(run.id, { repairer: mend });
  assert.deepEqual([result.status, result.iterations], ["verified", 1]);
});

test("a function that hangs does not block cancelling", async (t) => {
  const client = new Client(project(t));
  const attempts: Attempt[] = [];
  const repairer: Repairer = (attempt) => {
    attempts.push(attempt);
    run.cancel();
    return never;
  };
  const run = client.fix(GREP, { repairer, yes: true, flags: QUICK });
  const result = await run;
  assert(codes(result).includes("cancelled") && attempts[0]?.signal.aborted);
  await assert.rejects(attempts[0].files(), /has ended/);
  assert.equal((await client.resume(result, { repairer: mend })).status, "verified");
});

test("a function out of time is told, and what it throws then is passed over", async (t) => {
  const reasons: unknown[] = [];
  const repairer: Repairer = async ({ signal }) => {
    await new Promise((resolve) => {
      signal.addEventListener("abort", resolve);
    });
    reasons.push(signal.reason);
    signal.throwIfAborted();
  };
  const flags = { ...QUICK, "repairer-timeout": 1, "max-iterations": 1 };
  const result = await new Client(project(t)).fix(GREP, { repairer, yes: true, flags });
  assert(result.status === "exhausted" && reasons[0] instanceof AttemptError);
});
