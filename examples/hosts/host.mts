// Drives mendgate from TypeScript, with the client in its npm package.
//
//   node host.mts PROJECT TARGET...      (before Node 22.18, compile it with tsc)

import { Client } from "mendgate";

const [project, ...target] = process.argv.slice(2);
const run = new Client(project).fix(target, { yes: true });
for await (const event of run) {
  if (event.event === "gate_finished") {
    console.log(`${event.purpose} ${event.gate}: exit ${String(event.run.exit_code)}`);
  } else if (event.event === "judged") {
    console.log(`attempt ${event.iteration}: ${event.judgement.verdict}`);
  }
}

const result = await run;
console.log(`${result.status}: ${result.patch ?? result.next}`);
process.exitCode = result.checks_passed ? 0 : 1;
