// Drives mendgate from TypeScript through its event stream.
//
//   node host.mts PROJECT TARGET [FLAGS OF `mendgate fix`]      (before Node 22.18, compile it with tsc)

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

// The parts that this host reads. `mendgate schema event` and `mendgate schema result` give them all.
type Event = { schema: number } & (
  | { event: "gate_finished"; gate: string; purpose: string; run: { exit_code: number | null } }
  | { event: "judged"; iteration: number; judgement: { verdict: string } }
  | { event: "result"; status: string; checks_passed: boolean; patch: string | null; findings: unknown[] }
);

/** Each event of a run as it happens. The last is its result. */
async function* fix(project: string, target: string, flags: string[]): AsyncGenerator<Event> {
  const words = ["-C", project, "fix", "--yes", "--events", ...flags, "--", target];
  const child = spawn("mendgate", words, { stdio: ["ignore", "pipe", "ignore"] });
  for await (const line of createInterface({ input: child.stdout })) {
    const event = JSON.parse(line) as Event;
    if (event.schema !== 1) {
      child.kill();
      throw new Error(`this host reads version 1 of the events, not ${event.schema}`);
    }
    yield event;
  }
}

const [project, target, ...flags] = process.argv.slice(2);
process.exitCode = 1;
// Later releases may add kinds of event, so those that are not known are passed over.
for await (const event of fix(project, target, flags)) {
  if (event.event === "gate_finished") {
    console.log(`${event.purpose} ${event.gate}: exit ${event.run.exit_code}`);
  } else if (event.event === "judged") {
    console.log(`attempt ${event.iteration}: ${event.judgement.verdict}`);
  } else if (event.event === "result") {
    console.log(`${event.status}: ${event.patch ?? JSON.stringify(event.findings)}`);
    process.exitCode = event.checks_passed ? 0 : 1;
  }
}
