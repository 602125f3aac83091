// @ts-check
// A classifier that refines the default's answer: a failure is flaky if each test in it has both passed and failed
// on one tree in an earlier run of this project.

import { context } from "./mendgate_policy/index.js";

/** @import { Diagnosis } from "./mendgate_policy/index.js" */

/** @returns {Diagnosis | undefined} */
export function classify() {
  const failures = context.failures();
  if (failures.length === 0) return undefined;

  // Newest first. A verified fix of a test clears what older runs saw of it.
  const history = context.history();
  const sightings = failures.map(({ id }) => {
    const latest = history.find(
      (run) => run.flippedTests.includes(id) || (run.status === "verified" && run.failingTests.includes(id)),
    );
    return latest && latest.status !== "verified" ? `${id} in ${latest.id}` : undefined;
  });
  const flips = sightings.filter((sighting) => sighting !== undefined);
  if (flips.length < failures.length) return undefined;

  const usual = context.nextDiagnosis();
  // A machine that is at fault now explains more than a flake of the past does.
  if (usual?.nature === "environment") return undefined;
  return {
    ...usual,
    nature: "flaky",
    strategy: "This has passed before on code that it also failed on. Look for timing, order or shared state.",
    extra: [...(usual?.extra ?? []), ...flips.map((value) => ({ key: "flipped", value }))],
  };
}
