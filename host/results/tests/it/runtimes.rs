//! bun and deno, and tape's TAP.

use mendgate_results::read_printed;

use crate::project::{Project, describe, unindent};
use crate::suite::check as check_suites;

const BUN: &str = r#"
--- package.json
{"scripts": {"test": "bun test", "all": "bun test && bun lint.js"}}
--- cart.test.ts
import { describe, expect, test } from "bun:test";
describe("cart", () => {
  test("adds", () => { process.stdout.write("no line end"); });
  test("rounds", () => { expect(1).toBe(2); }); // (pass) in a comment
  test("adds", () => {});
  test.skip("waits", () => {});
});
let tries = 0;
test("flaky", () => { expect(tries++).toBe(1); }, { retry: 1 });"#;
const BUN_SHOWS: &str = "bun test: complete
    pass cart.test.ts::cart > adds
    pass cart.test.ts::cart > adds #2
    FAIL cart.test.ts::cart > rounds
    skip cart.test.ts::cart > waits
    FAIL cart.test.ts::flaky";

const DENO: &str = r#"
--- deno.json
{"tasks": {"test": "deno test -A", "quick": "deno test --fail-fast"}}
--- cart_test.ts
Deno.test("adds", () => { console.log("made up ... ok (1ms)"); });
Deno.test({ name: "waits", ignore: true, fn() {} });
Deno.test("cart", async (t) => {
  await t.step("box", async (t) => { await t.step("opens", () => { console.log("a") }); });
  await t.step("rounds", () => { throw new Error("too small"); });
});"#;
const DENO_SHOWS: &str = "deno test: complete
    pass cart_test.ts::adds
    FAIL cart_test.ts::cart
    pass cart_test.ts::cart > box
    pass cart_test.ts::cart > box > opens
    FAIL cart_test.ts::cart > rounds
    skip cart_test.ts::waits";

#[test]
fn bun_is_read_by_test() {
    let project = Project::new(BUN);
    let ran = project.run("bun test");
    ran.shows(BUN_SHOWS).explains("cart.test.ts::cart > rounds", "rounds", "cart.test.ts:4", "Expected: 2");
    for command in ["bun run test", "env GITHUB_ACTIONS=true bun test"] {
        project.run(command).shows(BUN_SHOWS);
    }
    // With many tests, bun lists the failures a second time.
    project.write("--- many.test.js\nfor (let n = 0; n < 30; n++) test(`n${n}`, () => {});");
    let report = project.run("bun test").report;
    assert_eq!((report.complete, report.tests.len()), (true, 35), "{}", describe(&report));

    let nested = Project::new(&BUN.replace("--- ", "--- web/"));
    nested.run("cd web && bun test").shows(&BUN_SHOWS.replace("cart.test", "web/cart.test"));
}

#[test]
fn bun_says_when_it_left_tests_out() {
    let project = Project::new(BUN);
    project.run("bun test --bail").is_incomplete();
    project.run("bun run all").is_incomplete();
    assert!(!project.run("bun test --only-failures").report.complete);
    project.write("--- a.test.js\nimport './absent';");
    let ran = project.run("bun test");
    ran.shows(&BUN_SHOWS.replace("complete", "complete\nbuild a.test.js"));
    ran.explains("a.test.js", "a.test.js", "a.test.js", "Cannot find module");
    project
        .write("--- a.test.js\ndescribe('db', () => { beforeAll(() => { throw 1 }); test('a', () => {}) });");
    project.run("bun test ./a.test.js").shows("bun test: complete\nbuild a.test.js::db > (unnamed)");
    for body in ["process.exit(0)", "console.log('(pass) made up')"] {
        project.write(&format!("--- a.test.js\ntest('a', () => {{}}); test('b', () => {{ {body} }});"));
        project.run("bun test ./a.test.js").is_incomplete();
    }
}

#[test]
fn deno_is_read_by_test_and_step() {
    let project = Project::new(DENO);
    let ran = project.run("deno test -A");
    ran.shows(DENO_SHOWS).explains("cart_test.ts::cart > rounds", "rounds", "cart_test.ts:5", "too small");
    project.run("deno task test").shows(DENO_SHOWS);
    project.write(&DENO.replace("console.log(\"made up ... ok (1ms)\");", ""));
    project.run("deno test --parallel").shows(DENO_SHOWS);
    project.write("--- a.ts\n/**\n * ```ts\n * a;\n * ```\n */\nexport const a = 1;");
    project.run("deno test --doc a.ts").shows("deno test: complete\npass a.ts::doc test");
}

#[test]
fn deno_says_when_it_left_tests_out() {
    let project = Project::new(DENO);
    project.run("deno task quick").is_incomplete();
    project.write("--- a_test.ts\nthrow new Error('no database');");
    let ran = project.run("deno test");
    ran.shows(&DENO_SHOWS.replace("complete", "complete\nbuild a_test.ts"));
    ran.explains("a_test.ts", "a_test.ts", "a_test.ts:1", "no database");
    project.write("--- a_test.ts\nDeno.test({ name: 'exits', sanitizeExit: false, fn() { Deno.exit(0) } });");
    // How much deno has printed by then is a race.
    assert!(!project.run("deno test").report.complete);
    check_text("running 2 tests from ./a_test.ts\nexits ...", "deno test: incomplete\nFAIL a_test.ts::exits");
    for (broken, message) in [("const a: number = '';", "TS2322"), ("let let = ;", "")] {
        project.write(&format!("--- a_test.ts\n{broken}"));
        let ran = project.run("deno test");
        ran.shows("deno test: incomplete\nbuild deno test").explains(
            "deno test",
            "deno test",
            "a_test.ts:1",
            message,
        );
        assert!(project.run("deno check a_test.ts").report.runners.is_empty());
    }
}

#[test]
fn a_runner_that_a_test_starts_gives_no_results() {
    let project = Project::new(
        r#"
--- package.json
{"scripts": {"test": "bun test ./outer.js"}}
--- deno.json
{"tasks": {"test": "deno test -A outer.js"}}
--- inner.cjs
require("node:test")("inner", () => { throw 1 });
--- inner.js
(globalThis.Deno?.test ?? test)("inner", () => { throw 1 });
--- outer.js
import { spawnSync } from "node:child_process";
(globalThis.Deno?.test ?? test)("starts", () => {
  spawnSync("node", ["--test", "inner.cjs"], { stdio: "inherit" });
  spawnSync(process.execPath, ["test", "./inner.js"], { stdio: "inherit" });
});"#,
    );
    project.run("bun run test").shows("bun test: complete\npass outer.js::starts");
    project.run("deno task test").shows("deno test: complete\npass outer.js::starts");
}

#[test]
fn suites_are_found() {
    check_suites(
        &format!("{BUN}\n--- bun.lock"),
        "
        bun test cart.test.ts -t adds --bail --preload a.ts => bun test --preload a.ts
        bun run test cart => bun run test
        tsc => bun run test
        ",
    );
    check_suites("--- bunfig.toml\n--- src/a.test.ts", "bun a.ts => bun test");
    check_suites(
        DENO,
        "
        deno test --allow-read -c ci.json --filter adds --fail-fast cart_test.ts => deno test --allow-read -c ci.json
        deno task test cart_test.ts => deno task test
        deno lint => deno task test
        ",
    );
    check_suites(
        "--- deno.jsonc\n{\"test\": {}} // settings\n--- a_test.ts",
        "deno check a.ts => deno test -A",
    );
    check_suites(&format!("{BUN}{DENO}"), "tsc => npm test");
}

#[track_caller]
fn check_text(text: &str, expected: &str) {
    assert_eq!(describe(&read_printed(text.as_bytes()).0), unindent(expected));
}

#[test]
fn tapes_assertions_take_their_tests_names() {
    check_text(
        "TAP version 13\n# add\nok 1 should be equal\n# mul\nok 2 should be equal\nnot ok 3 should be equal\n\n\
         1..3\n# tests 3\n# pass  2\n# fail  1\n",
        "tap: complete\npass add > should be equal\npass mul > should be equal\nFAIL mul > should be equal #2",
    );
    // Other producers' comments are diagnostics.
    check_text("TAP version 13\nnot ok 1 - a\n# took 3 s\nok 2 - b\n1..2\n", "tap: complete\nFAIL a\npass b");
    check_text("TAP version 13\n1..1\n# seed 41\nok 1 - a\n", "tap: complete\npass a");
}

#[test]
fn testems_skips_count_towards_its_plan() {
    check_text("skip 1 a\nok 2 b\nskip 7 files\n1..2\n", "tap: complete\nskip a\npass b");
}
