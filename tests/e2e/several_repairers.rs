//! The host's side of `--candidates`: a list of repairers, a tree for each, and the search's other edits.

use std::collections::HashSet;
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::agents::{KEY, alone, assert_kept_secret};
use crate::support::{ADD_TEST, Answer, MEND, Project, tool};

const OTHER_KEY: &str = "dummy-other-9876543210";

fn with_contract(contract: &str) -> Project {
    let project = Project::calculator();
    project.write("loop.yaml", contract);
    project
}

fn fix(project: &Project, flags: &[&str]) -> Command {
    let mut command = alone(project);
    command.args(["fix", "--yes"]).args(flags).args(["--", ADD_TEST]);
    command.env("ANTHROPIC_API_KEY", KEY).env("OTHER_KEY", OTHER_KEY);
    command
}

/// A field of each answer that a repairer gave, in order.
fn said(answer: &Answer, field: &str) -> Vec<String> {
    answer.events().iter().filter_map(|event| Some(event["reply"][field].as_str()?.to_owned())).collect()
}

#[test]
fn candidates_take_the_repairers_in_turn_each_with_its_own_settings() {
    let project = with_contract(
        "repairers:\n  - {command: sh tell.sh a}\n  - {command: sh tell.sh b, prompt: b.md, timeout: 77, grants: {env: OTHER_KEY}}\n",
    );
    project.write("b.md", "Second\n{{command}}");
    project.write(
        "tell.sh",
        format!(
            "{MEND}; echo \"Root cause: $1 $MENDGATE_CANDIDATE $(head -c 4) $(grep -c ': 77000' $MENDGATE_REQUEST) key=$OTHER_KEY\""
        ),
    );
    let answer =
        Answer::of(&mut fix(&project, &["--candidates", "3", "--gate", "! env | grep dummy"])).is("verified");
    assert_eq!(
        said(&answer, "root_cause"),
        ["a 1 Make 0 key=", "b 2 Seco 1 key=[redacted]", "a 3 Make 0 key="]
    );
    assert_kept_secret(&answer, OTHER_KEY);
    let plan = answer.file("plan.md");
    let row = |label: &str| plan.lines().find(|line| line.contains(label)).unwrap();
    assert!(row("repairer 2").contains("tell.sh b") && row("repairer 2").contains("granted env OTHER_KEY"));
    assert!(!row("repairer 1").contains("OTHER_KEY"), "{plan}");

    // A flag that names a repairer leaves nothing of the list.
    let answer = Answer::of(&mut fix(&project, &["--repairer", "sh tell.sh c"])).is("verified");
    assert_eq!(said(&answer, "root_cause"), ["c 1 Make 0 key="]);
    let edits_template = format!("{MEND}; echo more >> b.md");
    project.write("tell.sh", edits_template);
    Answer::of(&mut fix(&project, &["--max-iterations", "1"])).is("exhausted").finds("out-of-scope", "");
}

#[test]
fn one_repairers_key_reaches_no_gate_and_no_other_repairer_even_on_a_resume() {
    let project = with_contract(
        "repairers:\n  - {command: sh tell.sh, grants: {env: ANTHROPIC_API_KEY}}\n  - {agent: claude}\n\
         grants: {env: ANTHROPIC_API_KEY}\nquality_gates: ['! env | grep dummy']\n",
    );
    project.write("tell.sh", format!("[ $MENDGATE_ITERATION = 1 ] || {MEND}; echo \"{{\\\"root_cause\\\": \\\"$(env | grep -c dummy) $MENDGATE_ITERATION\\\", \\\"cost_usd\\\": 1}}\""));
    // It is the money that ends the run, so the budget never climbs to the agent.
    let flags = ["--env", "ANTHROPIC_API_KEY", "--max-cost", "1"];
    let plan = Answer::of(&mut fix(&project, &flags)).is("exhausted").file("plan.md");
    assert!(plan.contains("so repairer 1 does not get it") && plan.contains("so no gate gets it"), "{plan}");
    assert!(plan.contains("the budget picks among `command`, `claude`"), "{plan}");

    let resume = |flags: &[&str]| {
        let mut command = alone(&project);
        command.env("ANTHROPIC_API_KEY", KEY).env("OTHER_KEY", OTHER_KEY);
        Answer::of(command.args(["resume", "--max-cost", "2"]).args(flags))
    };
    resume(&["--repairer-env", "OTHER_KEY"])
        .is("invalid")
        .finds("bad-flags", "none has the variable OTHER_KEY");
    let answer =
        resume(&["--env", "ANTHROPIC_API_KEY", "--repairer-env", "ANTHROPIC_API_KEY"]).is("verified");
    assert_eq!(said(&answer, "root_cause"), ["0 1", "0 2"]);
    assert!(
        answer.json["findings"].as_array().unwrap().iter().all(|found| found["code"] != "residual-failure")
    );
    assert_kept_secret(&answer, KEY);
}

#[test]
fn each_entry_is_held_to_the_rules_and_to_a_persons_approval() {
    const URL: &str = "http://127.0.0.1:9/v1";
    let second = |entry: &str| with_contract(&format!("repairers:\n  - command: \"{MEND}\"\n  - {entry}\n"));
    let run = |project: &Project, flags: &[&str]| Answer::of(&mut fix(project, flags));

    // The first repairer mends it and the model has no turn, so nothing is sent.
    let model = second(&format!("{{model: m, endpoint: '{URL}', grants: {{env: OTHER_KEY}}}}"));
    assert!(
        run(&model, &[]).is("awaiting_approval").file("plan.md").contains("loop.yaml chose the endpoint")
    );
    run(&model, &["--endpoint", URL, "--repairer-env", "OTHER_KEY"]).is("verified");
    run(&model, &["--endpoint", "http://127.0.0.1:8/v1"]).is("invalid").finds("bad-flags", "`--endpoint`");
    run(&model, &["--repairer-env", "THIRD_KEY"]).is("invalid").finds("bad-flags", "THIRD_KEY");

    let command = second("{command: 'true', grants: {env: OTHER_KEY}}");
    run(&command, &["--grant-ceiling", "none"]).is("invalid").finds("grant-ceiling", "env OTHER_KEY");
    command.write("../rules.yaml", "grants: {}\nrepairer_grants: {env: OTHER_KEY}\n");
    let plan = run(&command, &["--rules", "../rules.yaml"]).is("awaiting_approval").file("plan.md");
    assert!(plan.contains("loop.yaml chose the command that would get OTHER_KEY"), "{plan}");

    let outside = second("{command: 'true', prompt: ../private.md}");
    outside.write("../private.md", "private");
    assert!(run(&outside, &[]).is("invalid").json["run_dir"].is_null());
}

/// Leaves marks wherever it can, and says how many of another's it finds.
const MARKS: &str = r#"
found=$(cat mark.py __pycache__/mark "${TMPDIR:-/tmp}/mark" ~/mark .git/mark 2>/dev/null | wc -l)
seen=$(grep -c 'a + b' calc.py; git log --all --oneline | grep -c mark; grep -rsl 'a + b' .mendgate | wc -l)
mkdir -p __pycache__
for place in mark.py __pycache__/mark "${TMPDIR:-/tmp}/mark" ~/mark .git/mark; do (echo '# mark' > "$place") 2>/dev/null; done
git -c user.name=a -c user.email=a@example.org commit -qam mark --allow-empty 2>/dev/null
sed -i 's/a - b/a + b/' calc.py
"#;

#[test]
fn commands_work_at_once_at_the_full_level_and_are_blind_at_every_level() {
    let project = Project::calculator();
    let pipe = project.outside.join("pipe");
    tool(Command::new("mkfifo").arg(&pipe));
    // Opening a pipe waits for its other end, so neither gets past this unless both are at work.
    let meet = format!("if [ $MENDGATE_CANDIDATE = 1 ]; then echo > {0}; else cat {0}; fi", pipe.display());
    for (flags, wait) in
        [(&["--sandbox", "full"][..], meet.as_str()), (&["--sandbox", "reduced"], ""), (&["--in-place"], "")]
    {
        project.write(
            project.outside.join("marks.sh"),
            format!("{MARKS}{wait}\necho Root cause: $MENDGATE_CANDIDATE $found $seen\n"),
        );
        let (repairer, outside) =
            (format!("sh {}/marks.sh", project.outside.display()), project.outside.to_str().unwrap());
        let more = [
            "--candidates",
            "2",
            "--repairer-timeout",
            "60",
            "--repairer",
            &repairer,
            "--repairer-read",
            outside,
        ];
        let answer = Answer::of(&mut fix(&project, &[flags, &more].concat())).is("verified");
        assert_eq!(said(&answer, "root_cause"), ["1 0 0 0 0", "2 0 0 0 0"], "{flags:?}");
        assert!(said(&answer, "remarks").iter().all(|said| !said.contains("limit")), "{flags:?}");
    }
}

#[test]
fn the_search_gives_each_candidate_another_edit_until_it_has_none() {
    // `+` and `*` both make the test pass.
    let project = Project::calculator();
    project.replace("test_calc.py", "add(2, 3), 5", "add(2, 2), 4");
    let answer =
        Answer::of(&mut fix(&project, &["--candidates", "3"])).is("handoff").finds("fixes-disagree", "");
    let edits = said(&answer, "hypothesis");
    assert!(edits.len() == 2 && edits[0].contains("a + b") && edits[1].contains("a * b"), "{edits:?}");
    assert!(said(&answer, "remarks")[0].contains("no more edits that pass, beyond the 2"));
    let events = answer.events();
    let trials = events.iter().filter(|event| event["purpose"] == "trial" && event["gate"] == "target");
    let trees: Vec<&str> = trials.filter_map(|event| event["tree"].as_str()).collect();
    assert_eq!(HashSet::<&&str>::from_iter(&trees).len(), trees.len());

    // The search is the second and the fourth, and the run is killed between them.
    let (pipe, outside) = (project.outside.join("pipe"), project.outside.to_str().unwrap());
    tool(Command::new("mkfifo").arg(&pipe));
    let mend = "sed -i 's/a - b/b + a/' calc.py";
    let waits =
        project.script("wait.sh", &format!("[ $MENDGATE_CANDIDATE = 1 ] || cat {}; {mend}", pipe.display()));
    project.write("loop.yaml", format!("repairers:\n  - command: {waits}\n  - {{}}\n"));
    let mut run = fix(&project, &["--candidates", "4", "--repairer-read", outside]);
    let mut run = run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    // Opening fails, with Linux's `O_NONBLOCK`, until the command reads.
    let _held_open = loop {
        if let Ok(pipe) = File::options().write(true).custom_flags(0o4000).open(&pipe) {
            break pipe;
        }
        assert!(run.try_wait().unwrap().is_none(), "the third candidate never began");
        std::thread::sleep(Duration::from_millis(10));
    };
    run.kill().and_then(|()| run.wait()).unwrap();
    project.script("wait.sh", mend);
    assert_eq!(said(&Answer::of(alone(&project).arg("resume")).is("handoff"), "hypothesis"), edits);
}
