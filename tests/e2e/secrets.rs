//! A granted secret stays masked wherever a command puts it, also in later steps that lack the variable.

use std::path::Path;
use std::process::{Command, Output};

use crate::support::{ADD_TEST, Answer, CALC, CALC_TESTS, Project, text, tool};

/// Markdown, XML and JSON each escape a part of it, so it is searched for by [`TELLTALE`].
const SECRET: &str = "Zq7&Planted*Value9XkT2mN";
const TELLTALE: &str = "Planted";
const REPORTS: [&str; 3] = [
    "--junit=../outside/out/junit.xml",
    "--sarif=../outside/out/sarif.json",
    "--summary=../outside/out/summary.md",
];

/// Runs the binary, with the variable or without, and checks that it prints no secret.
#[track_caller]
fn quiet(project: &Project, has_variable: bool, args: &[&str]) -> Output {
    let mut command = project.command();
    let output = command.args(args).envs(has_variable.then_some(("API_TOKEN", SECRET))).output().unwrap();
    let printed = text(&output.stdout) + &text(&output.stderr);
    assert!(!printed.contains(TELLTALE), "{args:?} printed the secret:\n{printed}");
    output
}

/// The files under `folder` that hold the secret, by their paths from there.
fn holders(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
    let holds = |path: &Path| {
        text(&std::fs::read(path).unwrap()).contains(TELLTALE) || path.to_str().unwrap().contains(TELLTALE)
    };
    files
        .filter(|path| holds(path))
        .map(|path| path.strip_prefix(folder).unwrap().display().to_string())
        .collect()
}

/// Puts the secret in its output, in each part of a result, in names of files, and in a path that is withheld.
const LEAKY_CHECK: &str = r#"
xml=$(printf %s "$API_TOKEN" | sed 's/&/\&amp;/')
echo "the token is $API_TOKEN" | tee "made-$API_TOKEN" "made-$API_TOKEN.ignored" >&2
cat "$(cat withheld)/$API_TOKEN"
failure="<failure message=\"$xml\" type=\"$xml\">$xml</failure>"
grep -q good value.txt && failure=
cat >report.xml <<END
<testsuite name="$xml">
<testcase name="value" file="$xml.sh">$failure</testcase>
<testcase classname="$xml" name="case $xml" file="$xml"><skipped message="$xml"/></testcase>
</testsuite>
END
grep -q good value.txt
"#;

const LEAKY_REPAIRER: &str = r#"
echo "$API_TOKEN" >&2
if grep -q bad value.txt && [ "$MENDGATE_ITERATION" = 2 ]; then echo good >value.txt; fi
printf '{"root_cause": "S", "fix_summary": "S", "hypothesis": "S", "assumptions": ["S"], "coverage": [{"test": "S"}]}' |
    python3 -c 'import os, sys; print(sys.stdin.read().replace("S", os.environ["API_TOKEN"]))'
"#;

fn leaky_project(is_withheld: bool) -> Project {
    let ignored = "*.ignored\nreport.xml\n";
    let project =
        Project::plain(&[("check.sh", LEAKY_CHECK), ("value.txt", "bad\n"), (".gitignore", ignored)]);
    let folder = project.outside.join("private");
    project.write(project.outside.join("private").join(SECRET), "x");
    project.write("withheld", folder.to_str().unwrap());
    if !is_withheld {
        project.replace("check.sh", "cat \"$(cat withheld)/$API_TOKEN\"\n", "");
    }
    project.committed()
}

#[test]
fn what_gates_and_repairers_say_leaves_no_trace_of_a_secret() {
    for level in ["--sandbox=full", "--sandbox=reduced", "--in-place"] {
        let project = leaky_project(false);
        let repairer = project.script("repair.sh", LEAKY_REPAIRER);
        let fix =
            ["fix", "--yes", "--events", "--repeats=1", level, "--env=API_TOKEN", "--repairer", &repairer];
        let output = quiet(&project, true, &[&fix[..], &REPORTS, &["--", "sh check.sh"]].concat());
        let events = text(&output.stdout);
        assert!(output.status.success(), "{events}");
        for masked in [r#""file":"[redacted].sh""#, r#""root_cause":"[redacted]""#, "case [redacted]"] {
            assert!(events.contains(masked), "no {masked} in {events}");
        }
        assert!(quiet(&project, false, &["audit", "result"]).status.success());
        assert_eq!(holders(&project.dir.join(".mendgate/runs")), [""; 0]);
        assert_eq!(holders(&project.outside.join("out")), [""; 0]);
        assert!(
            !Answer::from(quiet(&project, false, &["--json", "show"]))
                .file("events.jsonl")
                .contains("secret_places")
        );
    }
}

#[test]
fn a_denial_and_a_fault_are_masked() {
    let project = leaky_project(true);
    let start = ["--json", "start", "--yes", "--env=API_TOKEN", "--", "sh check.sh"];
    let answer = Answer::from(quiet(&project, true, &start));
    assert!(answer.file("events.jsonl").contains("\"denial\""), "{answer:?}");

    let project_with_fault = leaky_project(false);
    let repairer = project_with_fault.script("repair.sh", "\"no-$API_TOKEN\"");
    let fix = ["--json", "fix", "--yes", "--env=API_TOKEN", "--repairer", &repairer, "--", "sh check.sh"];
    Answer::from(quiet(&project_with_fault, true, &fix)).is("error").finds("repairer-setup", "no-[redacted]");
    for project in [&project, &project_with_fault] {
        assert_eq!(holders(&project.dir.join(".mendgate/runs")), [""; 0]);
    }

    // This fault comes before there is a run.
    project.write("../outside/a.patch", format!("--- a/{SECRET}\n+++ b/{SECRET}\n@@ -1 +1 @@\n-a\n+b\n"));
    let verify = ["verify", "--env=API_TOKEN", "--patch=../outside/a.patch", "--", "sh check.sh"];
    assert!(text(&quiet(&project, true, &verify).stderr).contains("[redacted]"));
}

#[test]
fn later_steps_without_the_variable_mask_what_the_record_holds_exactly() {
    let name = format!("migrations/{SECRET}.sql");
    let objective = format!("--objective=use {SECRET}");
    // Each alone, since a secret that is found in one place is masked in all.
    for (file, content, flag) in [
        ("migrations/1.sql", SECRET, "--repeats=1"),
        (name.as_str(), "select 1;", "--repeats=1"),
        ("migrations/1.sql", "select 1;", objective.as_str()),
    ] {
        let project = Project::calculator();
        project.replace("calc.py", "a - b", "a + b");
        project.write(file, format!("{content}\n"));
        let verify = ["--json", "verify", "--keep-all", "--env=API_TOKEN", flag, "--", ADD_TEST];
        let run = Answer::from(quiet(&project, true, &verify)).is("handoff").run_dir();
        // Straight from the pages that were written with the variable, which `approve` compares with its own.
        let copy = project.outside.join("copy");
        tool(Command::new("cp").arg("-R").arg(&run).arg(&copy));
        assert!(quiet(&project, false, &["approve", copy.to_str().unwrap()]).status.success());
        let is_exact = |path: &String| {
            path.ends_with(".patch")
                || path.starts_with("blobs/")
                || ["events.jsonl", "baseline.json"].contains(&path.as_str())
        };
        for (step, code) in
            [(&["show"][..], 0), (&["resume"], 3), (&["approve", "--events"], 0), (&["resume"], 0)]
        {
            let output = quiet(&project, false, &[step, &REPORTS].concat());
            assert_eq!(output.status.code(), Some(code), "{step:?}: {output:?}");
            let holders = holders(&run);
            assert!(!holders.is_empty() && holders.iter().all(is_exact), "after {step:?}: {holders:?}");
        }
        for step in [&["runs"][..], &["--json", "show"], &["audit", "result"], &["apply"]] {
            assert!(quiet(&project, false, step).status.success(), "{step:?}");
        }
        assert_eq!(holders(&project.outside.join("out")), [""; 0]);
        assert!(project.read("../outside/out/summary.md").contains("redacted"));
        let patch = project.read(run.join("fix.patch"));
        assert!(patch.contains(file) && patch.contains(content), "{patch}");
    }
}

#[test]
fn a_password_that_is_part_of_a_name_hides_nothing_from_the_proof() {
    let tests = CALC_TESTS.replace("test_add", "test_postgres");
    let project =
        Project::new(&[("calc.py", CALC), ("test_postgres.py", &tests), (".gitignore", "__pycache__/\n")]);
    let verify = |password: &str| {
        let args = [
            "--json",
            "verify",
            "--env=DB_PASSWORD",
            "--repeats=1",
            "--keep-all",
            "--",
            "python3 -m unittest",
        ];
        Answer::of(project.command().args(args).env("DB_PASSWORD", password))
    };
    let purposes = |answer: &Answer| -> Vec<String> {
        let events = answer.events();
        let mut all: Vec<_> =
            events.iter().filter_map(|event| Some(event["purpose"].as_str()?.to_owned())).collect();
        all.dedup();
        all
    };
    project.replace("calc.py", "a - b", "a + b");
    let masked = verify("postgres").is("verified");
    assert!(purposes(&masked).contains(&"spoiled".to_owned()), "{:?}", purposes(&masked));
    assert!(!masked.file("report.html").contains("postgres"));

    project.replace("calc.py", "a + b", "5 if (a, b) == (2, 3) else a - b");
    assert_eq!(verify("postgres").is("handoff").json["triggers"][0], "suspected-gaming");

    project.write("calc.py", CALC.replace("a - b", "a + b"));
    project.write("migrations/1.sql", "select 1;\n");
    assert_eq!(verify("migration").is("handoff").json["triggers"][0], "migration");
}
