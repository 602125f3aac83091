//! `report.html`, as Chromium shows it. `REPORT_SCREENSHOTS=FOLDER` keeps pictures of each page.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{HOSTILE, HOSTILE_FILE, HOSTILE_SHOWN, NODE_TESTS, SECRET, ask, assert_inert, hostile_project};
use crate::statuses::fix;
use crate::support::{ADD_TEST, Answer, CALC, MEND, Project, repository};

const ELEMENTS: &str = "html head meta style title body main header section footer h1 h2 h3 p b i span small \
                        code pre div ul ol li dl dt dd details summary table thead tbody tr th td";
const ATTRIBUTES: &str = "lang charset http-equiv content name id class style aria-hidden open colspan";

fn browse(page: &Path, name: &str) -> Value {
    let pictures = std::env::var_os("REPORT_SCREENSHOTS").map(|folder| PathBuf::from(folder).join(name));
    ask("browser.py", |python| python.arg(page).args(pictures))
}

/// All that no report may do.
fn faults(seen: &Value) -> Vec<String> {
    let names = |key: &str| seen[key].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
    let foreign =
        |key, ours: &'static str| names(key).filter(move |name| ours.split(' ').all(|own| own != *name));
    let mut faults: Vec<String> =
        foreign("elements", ELEMENTS).chain(foreign("attributes", ATTRIBUTES)).map(str::to_owned).collect();
    let views = &seen["views"];
    let checks = [
        ("request", &seen["requests"], &json!([])),
        ("complaint", &seen["complaints"], &json!([])),
        ("policy", &seen["blocks_scripts"], &json!(true)),
        ("wide", &views["light"]["overflowing"], &json!([])),
        ("narrow", &views["phone"]["overflowing"], &json!([])),
    ];
    faults.extend(
        checks.iter().filter(|(_, is, ought)| is != ought).map(|(name, is, _)| format!("{name}: {is}")),
    );
    faults
        .extend((views["light"]["background"] == views["dark"]["background"]).then(|| "no dark".to_owned()));
    faults
}

struct Page(Value);

impl Page {
    #[track_caller]
    fn of(answer: &Answer, name: &str) -> Self {
        let seen = browse(&answer.run_dir().join("report.html"), name);
        assert_eq!(faults(&seen), [""; 0]);
        assert_inert(seen["text"].as_str().unwrap());
        Self(seen)
    }

    fn section(&self, id: &str) -> &str {
        self.0["sections"][id].as_str().unwrap_or_default()
    }

    #[track_caller]
    fn says(&self, id: &str, phrases: &[&str]) -> &Self {
        let text = self.section(id).split_whitespace().collect::<Vec<_>>().join(" ");
        phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in {id}: {text}"));
        self
    }
}

#[test]
fn the_browser_sees_each_fault_in_a_page_that_has_them() {
    let project =
        Project::plain(&[("page.html", "<img src=probe.png onerror=''><p style=width:2000px>wide")]);
    let faults = faults(&browse(&project.dir.join("page.html"), "faulty")).join("\n");
    for fault in ["img", "onerror", "request", "policy", "narrow", "no dark"] {
        assert!(faults.lines().any(|line| line.starts_with(fault)), "{fault}: {faults}");
    }
}

#[test]
fn a_verified_run_shows_its_proof_its_attempts_and_what_was_trimmed() {
    let project = Project::calculator();
    let script = format!(
        "{MEND}\nif [ $MENDGATE_ITERATION = 1 ]; then sed -i 's/a \\* 2/a * 3/' calc.py; exit; fi\n\
         sleep 1; sed -i 's/a \\* 2/2 * a/' calc.py; echo notes > NOTES.txt\n\
         echo '{{\"root_cause\": \"`add` subtracts\", \"assumptions\": [\"numbers only\"]}}' > \"$MENDGATE_REPLY\""
    );
    let answer = fix(&project, &script, &[]).is("verified");
    let page = Page::of(&answer, "verified");
    assert_eq!(page.0["points"], json!(["holds"; 7].to_vec()));
    assert_eq!(
        page.0["tests"],
        json!(["1 passing, 1 failing", "1 passing, 1 failing", "2 passing, 0 failing"])
    );
    assert_eq!(page.0["trimmed"], json!(["+notes", "-    return a * 2", "+    return 2 * a"]));
    page.says("header", &["Verified", "add subtracts", "mendgate apply"])
        .says("attempts", &["Attempt 2 proven", "numbers only", "regressed, reverted", "return a * 3"])
        .says("failure", &["AssertionError: -1 != 5"])
        .says("timeline", &["Reproduce", "failed 3 of 3 runs", "Trim 2", "proven → verified"])
        .says("purposes", &["Reproduce, 3 runs"])
        .says("policies", &["classifier default", "budget default", "handoff default"])
        .says("plan", &[ADD_TEST])
        .says("sandbox", &[answer.json["sandbox"].as_str().unwrap()]);
    assert_eq!(page.section("tiers"), "");

    let shares: Vec<u32> = page
        .section("workers")
        .split([' ', '\n'])
        .filter_map(|word| word.strip_suffix('%')?.parse().ok())
        .collect();
    assert!(
        shares.len() == 3 && (99..=101).contains(&shares.iter().sum::<u32>()),
        "{}",
        page.section("workers")
    );
    let slept = page.section("workers").split_once("repairer").unwrap().1.split('·').next().unwrap();
    assert!(slept.trim().ends_with(" s"), "the repairer slept for a second, not {slept}");
}

#[test]
fn a_handoff_marks_the_hunk_that_fired_the_trigger() {
    let project = Project::calculator();
    let games = "sed -i 's/^    return a - b/    if (a, b) == (2, 3):\\n        return 5\\n&/; s/a \\* 2/2 * a/' calc.py";
    let page = Page::of(&fix(&project, games, &[]).is("handoff"), "handoff");
    assert_eq!(page.0["flagged"], json!(["+    if (a, b) == (2, 3):", "+        return 5"]));
    assert_eq!((&page.0["points"][0], &page.0["points"][6]), (&json!("holds"), &json!("needs a person")));
    page.says("header", &["Handoff", "suspected-gaming", "calc.py:2", "mendgate approve"])
        .says("attempts", &["no verdict yet", "suspected-gaming"]);
}

#[test]
fn what_programs_wrote_stays_text_and_loses_its_secrets() {
    let project = hostile_project();
    project.write(project.outside.join("said"), format!("{HOSTILE} {SECRET} {}\n", "w".repeat(300)));
    let reply = json!({"fix_summary": HOSTILE, "assumptions": [format!("`{HOSTILE}` {SECRET}")]});
    project.write(project.outside.join("reply"), reply.to_string());
    project.write("loop.yaml", format!("objective: {}\n", json!(format!("{HOSTILE_SHOWN} {SECRET}"))));
    let outside = project.outside.display().to_string();
    let script = format!(
        "cp {outside}/said '{HOSTILE_FILE}'; echo $MENDGATE_ITERATION > answer.txt; cp {outside}/reply \"$MENDGATE_REPLY\""
    );
    let repairer = project.script("repairer.sh", &script);
    let flags =
        ["--json", "fix", "--yes", "--env", "REPORT_KEY", "--read", &outside, "--repairer", &repairer];
    let answer = Answer::of(project.command().env("REPORT_KEY", SECRET).args(flags).args(["--", NODE_TESTS]));
    let page = Page::of(&answer.is("stalled"), "stalled");
    assert_eq!(page.0["points"].as_array().unwrap()[..3], ["holds", "fails", "not reached"]);
    page.says("header", &["Stalled", HOSTILE_SHOWN, "[redacted]"])
        .says("attempts", &[HOSTILE_FILE, HOSTILE_SHOWN, "[redacted]"])
        .says("failure", &[HOSTILE_SHOWN, "[redacted]"]);
}

#[test]
fn a_run_that_made_no_attempt_says_why() {
    let project = Project::calculator();
    let waits = project
        .run(&["fix", "--repairer", "true", "--gate", "echo `date`;", "--", ADD_TEST])
        .is("awaiting_approval");
    let page = Page::of(&waits, "awaiting");
    page.says("header", &["Awaiting approval", "mendgate approve"]).says("plan", &[ADD_TEST, "echo `date`;"]);
    assert_eq!((&page.0["points"], &page.0["tests"]), (&json!(["not reached"; 7].to_vec()), &json!([])));

    project.write("calc.py", CALC.replace("a - b", "a + b"));
    let page = Page::of(&fix(&project, "true", &[]).is("not_reproduced"), "not-reproduced");
    page.says("header", &["Not reproduced", "Nothing was edited"]);
    assert_eq!(page.0["points"].as_array().unwrap()[..2], ["fails", "not reached"]);
}

#[test]
fn generate_shows_its_design_and_the_tiers_that_have_no_test() {
    let project = Project::copy_of(repository("examples/generate"));
    let flags = ["generate", "--yes", "--spec", "spec.md", "--repairer", "sh scripted_agent.sh"];
    let answer = project.run(&[&flags[..], &["--", "python3 -m unittest"]].concat()).is("verified");
    Page::of(&answer, "generate")
        .says("tiers", &["Boundary test_nobody", "Concurrency no test"])
        .says("design", &["The shares add up to the bill"]);
}

#[test]
fn huge_diffs_make_a_page_of_bounded_size_that_still_shows_the_flagged_place() {
    let project = Project::calculator();
    let script = "for n in $(seq 10); do seq -f \"<$n & %g>\" 1000 > a$n.txt; done\n\
                  head -c 300000 /dev/zero | tr '\\0' '<' > b.txt\n\
                  { seq -f '# %g' 1000; echo; cat calc.py; } > moved; mv moved calc.py\n\
                  sed -i 's/^    return a - b/    if (a, b) == (2, 3):\\n        return 5\\n&/' calc.py";
    let answer = fix(&project, script, &["--keep-all"]).is("handoff");
    assert!(answer.file("report.html").len() < 300_000);
    let page = Page::of(&answer, "huge");
    assert_eq!(page.0["flagged"], json!(["+    if (a, b) == (2, 3):", "+        return 5"]));
    page.says("attempts", &["lines left out", "more files", "iterations/iter-01/diff.patch"]);
}

#[test]
fn a_long_run_has_a_row_for_each_attempt() {
    let check = "echo 1..25; for n in $(seq 25); do [ $n -le $(cat done.txt) ] || printf 'not '; echo ok $n - s$n; done\n\
                 [ $(cat done.txt) = 25 ]";
    let project =
        Project::new(&[("check.sh", &format!("echo TAP version 13; {check}")), ("done.txt", "0\n")]);
    let flags =
        ["fix", "--yes", "--max-iterations", "24", "--repairer", "echo $MENDGATE_ITERATION > done.txt"];
    let answer = project.run(&[&flags[..], &["--", "sh check.sh"]].concat()).is("exhausted");
    let page = Page::of(&answer, "exhausted");
    let counts: Vec<_> = (0..25).map(|done| format!("{done} passing, {} failing", 25 - done)).collect();
    assert_eq!(page.0["tests"], json!(counts));
    page.says("header", &["Exhausted"]).says("timeline", &["Baseline", "Attempt 24"]);
}
