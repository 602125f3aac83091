//! node --test, jest, vitest and mocha.

use crate::project::Project;

const NODE: &str = r#"
--- package.json
{"scripts": {"test": "node --test --test-reporter=spec"}}
--- test/a.test.js
const { describe, it, test } = require("node:test");
const assert = require("node:assert");
describe("box", () => {
  it("same", () => {});
  it("same", () => assert.equal(1, 2));
});
test("outer", async (t) => { await t.test("inner (5 ms)", () => {}); });
test("skipped", { skip: true }, () => {});
test("planned", { todo: true }, () => {});
--- test/b.test.mjs
import test from "node:test";
test("same", () => console.log("not ok 9 - made up\n# pass 7"));
"#;

#[test]
fn node_gives_the_same_results_under_any_reporter() {
    let project = Project::new(NODE);
    let expected = "
        node --test: complete
        pass test/a.test.js::box > same
        FAIL test/a.test.js::box > same #2
        pass test/a.test.js::outer
        pass test/a.test.js::outer > inner (5 ms)
        skip test/a.test.js::planned
        skip test/a.test.js::skipped
        pass test/b.test.mjs::same";
    let ran = project.run("node --test");
    ran.shows(expected).explains("test/a.test.js::box > same #2", "same", "test/a.test.js:5", "1 == 2");
    project.run("npm test").shows(expected);
    let alone = "node --test: complete\npass test/b.test.mjs::same";
    project.run("node test/b.test.mjs").shows(alone);
    project.run_only("node --test", &[ran.test("test/b.test.mjs::same")]).shows(alone);
}

#[test]
fn node_does_not_pass_a_file_that_exits_or_does_not_load() {
    let project = Project::new(
        r#"
--- exit.test.js
const test = require("node:test");
test("a", () => {});
test("b", () => process.exit(0));
test("c", () => { throw new Error("never reached"); });
--- load.test.js
require("./missing");
--- early.test.js
require("./quit");
require("node:test")("a", () => {});
--- quit.js
process.exit(0);
--- hang.test.js
require("node:test")("a", () => { require("node:fs").writeFileSync("hung", ""); for (;;); });
"#,
    );
    project
        .run("node --test exit.test.js")
        .shows("node --test: incomplete\npass exit.test.js::a\nFAIL exit.test.js::b");
    let ran = project.run("node --test load.test.js");
    ran.shows("node --test: complete\nbuild load.test.js").explains(
        "load.test.js",
        "load.test.js",
        "load.test.js:1",
        "Cannot find module",
    );
    project.run("node --test early.test.js").shows("node --test: incomplete\nbuild early.test.js");
    project
        .run_until("node --test hang.test.js", "hung")
        .shows("node --test: incomplete\nFAIL hang.test.js::a");
}

#[test]
fn node_with_no_test_files_ran_no_tests() {
    assert!(Project::new("").run("node --test").report.ran_no_tests());
}

const SPECS: &str = r#"
--- test/a.test.js
describe("box", () => {
  it("same", () => { console.log("Tests: 9 passed, 9 total\n  9 passing (1ms)"); });
  it("same", () => { throw new Error("too small"); });
  it("last", () => {});
  it.skip("skipped", () => {});
});
--- test/b.test.js
it("same", () => {});
"#;

fn check_specs(runner: &str, command: &str, bail: &str) -> Project {
    let project = Project::new(SPECS).with_node_modules();
    project.write(&format!(
        "--- package.json\n{{\"scripts\": {{\"test\": \"NODE_OPTIONS=--no-warnings {command}\"}}}}"
    ));
    project.write("--- vitest.config.mjs\nexport default { cacheDir: '.cache', test: { globals: true } };");
    let ran = project.run("npm test");
    ran.shows(&format!(
        "{runner}: complete
        pass test/a.test.js::box > last
        pass test/a.test.js::box > same
        FAIL test/a.test.js::box > same #2
        skip test/a.test.js::box > skipped
        pass test/b.test.js::same"
    ))
    .explains("test/a.test.js::box > same #2", "same", "test/a.test.js:3", "too small");
    let narrow = project.run_only(command, &[ran.test("test/b.test.js::same")]);
    narrow.shows(&format!("{runner}: complete\npass test/b.test.js::same"));
    project.run(&format!("{command} {bail}")).is_incomplete();
    project
}

#[test]
fn jest_reports_by_test() {
    let project = check_specs("jest", "jest", "--bail -i");
    project.write("--- test/a.test.js\nrequire('./missing');");
    project.run("jest -i").shows("jest: complete\nbuild test/a.test.js\npass test/b.test.js::same");
    project.write("--- test/a.test.js\nit('a', () => process.exit(0));");
    project.run("jest -i").is_incomplete();
}

#[test]
fn vitest_reports_by_test() {
    let project = check_specs("vitest", "vitest run", "--bail 1");
    project.write("--- test/a.test.js\nimport './missing';");
    project.run("vitest run").shows("vitest: complete\nbuild test/a.test.js\npass test/b.test.js::same");
}

#[test]
fn mocha_reports_by_test() {
    let project = check_specs("mocha", "mocha", "--bail");
    project.run("mocha --grep last").shows("mocha: complete\npass test/a.test.js::box > last");
    project.write("--- test/a.test.js\nit('a', () => process.exit(0));");
    project.run("mocha").is_incomplete();
    project.write("--- test/a.test.js\nrequire('./missing');");
    project.run("mocha").shows("mocha: incomplete\nbuild test/a.test.js");
}

#[test]
fn packages_of_a_workspace_have_distinct_ids() {
    let package = |name: &str, body: &str| {
        format!(
            "--- packages/{name}/package.json\n{{\"name\": \"{name}\", \"scripts\": {{\"test\": \"node --test\"}}}}\n\
             --- packages/{name}/x.test.js\nrequire('node:test')('same', () => {{ {body} }});\n"
        )
    };
    let project = Project::new(
        "--- package.json\n{\"workspaces\": [\"packages/*\"]}\n--- pnpm-workspace.yaml\npackages: [packages/*]",
    );
    project.write(&(package("a", "throw 1") + &package("b", "")));
    let expected = "node --test: complete\nFAIL packages/a/x.test.js::same\npass packages/b/x.test.js::same";
    project.run("npm test --workspaces").shows(expected);
    project.run("pnpm -r --no-bail test").shows(expected);
    project.run("pnpm -r --workspace-concurrency=1 test").is_incomplete();

    let script = |text: &str| {
        project.write(&format!("--- packages/a/package.json\n{{\"scripts\": {{\"test\": \"{text}\"}}}}"))
    };
    script("echo 'a && b' && node --test");
    assert!(project.run("npm test --workspaces").shows(expected).output.text.contains("\na && b\n"));
    script("node --test && node more.js");
    project.run("npm test --workspaces").is_incomplete();
}

#[test]
fn a_missed_coverage_threshold_is_a_result_beside_failing_tests() {
    let project = Project::new(
        r#"--- package.json
{"jest": {"coverageThreshold": {"global": {"functions": 100}}}}
--- a.js
module.exports = { used: () => 1, unused: () => 2 };
--- a.test.js
test("old", () => expect(require("./a").used()).toBe(2));"#,
    );
    let ran = project.with_node_modules().run("jest --coverage");
    ran.shows("jest: complete\nFAIL a.test.js::old\nerror coverage threshold");
}
