//! The Rust examples for the budget's ladder and the reader role, compiled and in real runs.

use crate::policy_kit::{copy_example, policy, says, use_example};
use crate::support::{Project, text};

fn build(project: &Project, example: &str, cases: usize) {
    project.write(".gitignore", "__pycache__/\n*.wasm\n");
    copy_example(project, example, &["Cargo.toml", "policy.json", "src", "cases"]);
    policy(project, &format!("build {example}"), 0);
    says(&policy(project, &format!("test {example}"), 0), &format!("{cases} passed, 0 failed"));
}

#[test]
fn the_ladder_goes_from_the_search_to_a_cheap_repairer_to_a_dear_one() {
    const TESTS: &str = "import unittest\nimport shop\nclass T(unittest.TestCase):\n    def test_a(self):\n        \
                         self.assertEqual(shop.name(), 'tea')\n    def test_b(self):\n        self.assertEqual(shop.size(), 'pot')\n";
    let project = Project::new(&[
        ("shop.py", "def name():\n    pass\n\n\ndef size():\n    pass\n"),
        ("test_shop.py", TESTS),
    ]);
    build(&project, "repairer-ladder", 3);
    use_example(&project, "budget");
    let mut contract: serde_json::Value = serde_json::from_str(&project.read("loop.yaml")).unwrap();
    // Each mends one function, and says what the budget told it.
    let mends = |line: u32, word: &str| {
        format!(
            "sed -i \"{line}s/pass/return str('{word}')/\" shop.py; echo Root cause: $(grep ^picked-because)"
        )
    };
    contract["repairers"] = serde_json::json!([
        {},
        {"name": "cheap", "command": mends(2, "tea")},
        {"name": "<dear>", "command": mends(6, "pot")},
    ]);
    let fix = |contract: &serde_json::Value| {
        project.write("loop.yaml", contract.to_string());
        project.run(&["fix", "--yes", "--sarif", "../out.sarif", "--", "python3 -m unittest"])
    };
    fix(&contract).is("invalid").finds("bad-contract", "is not one word");
    contract["repairers"][2]["name"] = "dear".into();
    let run = fix(&contract).is("verified");
    let makers = run.events().into_iter().filter(|event| event["event"] == "proposed");
    assert_eq!(
        Vec::from_iter(makers.map(|event| event["repairer"].clone())),
        ["search", "cheap", "cheap", "dear"]
    );
    assert_eq!(run.verdicts(), ["unchanged", "checkpoint", "unchanged", "proven"]);
    assert_eq!(
        run.json["root_cause"],
        "picked-because: search made no progress; picked-because: cheap made no progress"
    );
    assert_eq!(
        run.json["budget_extra"],
        serde_json::json!([{"key": "picked-because", "value": "cheap made no progress"}])
    );
    for shown in [run.file("pr-summary.md"), run.file("report.html"), project.read("../out.sarif")] {
        says(&shown, "cheap made no progress");
    }
    says(&run.file("state.md"), "4 (dear)");
    says(&policy(&project, "replay repairer-ladder", 0), "0 of ");
}

const MODULE: &str = r#"variable "name" {
  default = "shop"
}

output "bucket" {
  value = "${var.name}_logs"
}

output "title" {
  value = upper(var.name)
}

output "replicas" {
  value = 2 + 3
}
"#;

#[test]
fn the_terraform_reader_makes_one_of_two_failures_progress() {
    let tests = [("bucket", "\"shop-logs\""), ("title", "\"SHOP\""), ("replicas", "6")].map(|(name, value)| {
        format!(
            "run \"{name}\" {{\n  command = plan\n  assert {{\n    condition = output.{name} == {value}\n    \
             error_message = \"wrong {name}\"\n  }}\n}}\n"
        )
    });
    let project = Project::new(&[("main.tf", MODULE), ("main.tftest.hcl", &tests.concat())]);
    build(&project, "terraform-test", 5);
    project.commit();
    let repairer = "case $(grep -m1 ^failing:) in *::bucket) sed -i s/_logs/-logs/ main.tf;; *) sed -i 's/2 + 3/2 * 3/' main.tf;; esac";
    let run = |flags: &[&str], repairer: &str, target: &str| {
        // Any edit to a `.tf` file fires that trigger.
        project.run(
            &[
                &["fix", "--yes", "--allow", "production-config", "--repairer", repairer],
                flags,
                &["--", target],
            ]
            .concat(),
        )
    };
    assert_eq!(
        run(&["--max-iterations", "1"], repairer, "tofu test").is("exhausted").verdicts(),
        ["no-progress"]
    );

    let reader = ["--reader", "terraform-test/policy.wasm"];
    let first =
        run(&[&reader[..], &["--max-iterations", "1"]].concat(), repairer, "tofu test").is("exhausted");
    assert_eq!(first.finds("partial-progress", "").verdicts(), ["checkpoint"]);
    let done = project.run(&["resume", "--max-iterations", "2"]).is("verified");
    let done = done
        .finds("read-by-policy", "`terraform test` are the word of the reader `terraform-test/policy.wasm`");
    for page in ["pr-summary.md", "report.html"] {
        says(&done.file(page), "2 tests that had failed passed, and no test that had passed is lost");
    }
    let audit = project.output(&["audit", "result"]);
    assert!(audit.status.success(), "{}", text(&audit.stdout));
    says(&policy(&project, "replay terraform-test --check", 0), "0 of ");

    // The same from a report file. Its tests are in a file that only the reader knows for one.
    project.write("loop.yaml", "reports: out/*.log\npolicies: {reader: terraform-test/policy.wasm}\n");
    let deletes = "sed -i '/^run \"[br]/,/^}/d' main.tftest.hcl";
    let cheat = run(&[], deletes, "mkdir -p out; tofu test > out/tofu.log 2>&1");
    cheat.is("stalled").finds("not-run", "`main.tftest.hcl::bucket`, `main.tftest.hcl::replicas`");
}
