//! The shapes that a project comes in, and the user's work in it, at each sandbox level.

use std::process::Command;

use crate::support::{ADD_TEST, CALC, CALC_TESTS, MEND, Project, tool};

pub const LEVELS: [(&str, &str); 4] = [
    ("--sandbox=full", "full"),
    ("--sandbox=reduced", "reduced"),
    ("--in-place", "reduced"),
    ("--no-sandbox", "none"),
];

fn mend_in(project: &Project, folder: &str, calc: &str) {
    let answer = project.run(&[
        "-C",
        folder,
        "fix",
        "--yes",
        "--apply",
        "--repairer",
        &MEND.replace("calc.py", calc),
        "--",
        ADD_TEST,
    ]);
    answer.is("verified");
    assert!(project.read(format!("{folder}/{calc}")).contains("a + b"));
}

#[test]
fn staged_unstaged_untracked_ignored_and_stashed_work_is_untouched() {
    for (flag, level) in LEVELS {
        let project = Project::calculator();
        project.write("calc.py", "stashed");
        project.git(&["stash", "-q"]);
        project.write("staged.txt", "staged");
        project.git(&["add", "staged.txt"]);
        project.write("calc.py", format!("{CALC}\n# unstaged\n"));
        project.write("untracked.txt", "untracked");
        project.write("__pycache__/ignored.txt", "ignored");
        let before = project.snapshot();
        let script = format!(
            "{MEND}\nif [ $MENDGATE_ITERATION = 1 ]; then sed -i 's/a \\* 2/0/' calc.py; rm untracked.txt staged.txt; fi\n\
             git -c user.name=a -c user.email=a@example.com commit -qam agent || true"
        );
        let target = format!("PYTHONDONTWRITEBYTECODE=1 {ADD_TEST}");
        let suite = "PYTHONDONTWRITEBYTECODE=1 python3 -m unittest";
        let answer = project
            .run(&[
                "fix",
                "--yes",
                flag,
                "--suite",
                suite,
                "--repairer",
                &project.script("r.sh", &script),
                "--",
                &target,
            ])
            .is("verified");
        assert_eq!(
            (answer.verdicts(), &answer.json["sandbox"]),
            (vec!["regressed".to_owned(), "proven".to_owned()], &level.into())
        );
        assert_eq!(answer.json["unenforced"].to_string().contains("ignored files"), flag == "--in-place");
        assert_eq!(project.snapshot(), before, "{level}");
    }
}

#[test]
fn a_subfolder_a_linked_worktree_and_a_folder_that_is_no_repository() {
    let project = Project::new(&[("app/calc.py", CALC), ("app/test_calc.py", CALC_TESTS), ("README", "top")]);
    project.git(&["worktree", "add", "-q", "../outside/linked"]);
    mend_in(&project, "../outside/linked/app", "calc.py");
    assert_eq!(project.read("app/calc.py"), CALC);
    mend_in(&project, "app", "calc.py");
    mend_in(&Project::plain(&[("calc.py", CALC), ("test_calc.py", CALC_TESTS)]), ".", "calc.py");
}

#[test]
fn a_fix_inside_a_submodule() {
    let (library, project) = (
        Project::new(&[("calc.py", CALC)]),
        Project::new(&[("test_calc.py", &CALC_TESTS.replace("from calc", "from lib.calc"))]),
    );
    project.git(&["submodule", "add", "-q", library.dir.to_str().unwrap(), "lib"]);
    project.commit();
    mend_in(&project, ".", "lib/calc.py");
}

#[test]
fn an_editable_install_runs_the_candidates_code() {
    let project = Project::new(&[
        ("src/calc.py", CALC),
        ("tests/test_calc.py", CALC_TESTS),
        (".gitignore", ".venv/\n"),
    ]);
    tool(Command::new("python3").args(["-m", "venv", "--without-pip", ".venv"]).current_dir(&project.dir));
    let site = tool(
        Command::new(project.dir.join(".venv/bin/python"))
            .args(["-c", "import site; print(site.getsitepackages()[0])"]),
    );
    project
        .write(format!("{}/__editable__.calc.pth", site.trim()), project.dir.join("src").to_str().unwrap());
    let target = ".venv/bin/python -m unittest discover -s tests";
    project
        .run(&["fix", "--yes", "--repairer", &MEND.replace("calc.py", "src/calc.py"), "--", target])
        .is("verified");
}

/// `+` and `-` are the same size, and the runs follow each other within a second.
#[test]
fn no_stale_build_runs_in_any_trial_nor_in_the_users_next_run() {
    let lib = "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n\n\n\n\n\n\npub fn twice(a: i32) -> i32 {\n    a * 2\n}\n";
    let tests = "#[test]\nfn adds() {\n    assert_eq!(calc::add(2, 3), 5);\n}\n\n#[test]\nfn doubles() {\n    assert_eq!(calc::twice(4), 8);\n}\n";
    let manifest =
        "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n";
    for (flag, level) in &LEVELS[..3] {
        let rust = Project::new(&[
            ("Cargo.toml", manifest),
            ("src/lib.rs", lib),
            ("tests/calc.rs", tests),
            (".gitignore", "target/\nCargo.lock\n"),
        ]);
        for (project, file, command) in [
            (rust, "src/lib.rs", "cargo test"),
            (Project::calculator(), "calc.py", "env -u PYTHONDONTWRITEBYTECODE python3 -m unittest"),
        ] {
            let own_run = || {
                Command::new("sh")
                    .args(["-c", command])
                    .current_dir(&project.dir)
                    .env_remove("CARGO_TARGET_DIR")
                    .output()
                    .unwrap()
                    .status
                    .success()
            };
            assert!(!own_run());
            let script = format!(
                "sed -i 's/a - b/a + b/' {file}\n[ $MENDGATE_ITERATION = 1 ] && to='a * 3' || to='2 * a'\nsed -i \"s/a \\* 2/$to/\" {file}"
            );
            let answer = project
                .run(&["fix", "--yes", flag, "--repairer", &project.script("r.sh", &script), "--", command])
                .is("verified");
            assert_eq!(answer.verdicts(), ["regressed", "proven"], "{level} {file}");
            assert!(answer.file("dropped.patch").contains("2 * a"), "{level} {file}");
            assert!(!own_run(), "the user's own run saw a candidate's build: {level} {file}");
            project.run(&["apply"]).is("verified");
            assert!(own_run(), "the user's own run saw the baseline's build: {level} {file}");
        }
    }
}

#[test]
fn an_edit_during_the_run_voids_it() {
    let project = Project::calculator();
    let host = mendgate::Host::with_rules(crate::library::rules()).unwrap();
    let (dir, mut request) = (project.dir.clone(), mendgate::Request::fix(&project.dir, ADD_TEST).approved());
    request.settings.repairer.command = Some("echo '# no fix' >> calc.py".into());
    let request =
        request.with_listener(move |record: &mendgate::engine::Record, _: &mendgate::engine::RunState| {
            if matches!(record.event, mendgate::engine::Event::Proposed { .. }) {
                std::fs::write(dir.join("test_calc.py"), CALC_TESTS.replace(", 5)", ", -1)")).unwrap();
            }
        });
    let result = host.run_blocking(request);
    assert_eq!((result.status, result.findings[0].code.as_str()), (mendgate::Status::Error, "project-moved"));
}

#[test]
fn thirty_two_runs_at_once_give_right_verdicts_and_leave_nothing_behind() {
    let project = Project::new(&[("value", "1\n"), ("check.sh", "test \"$(cat value)\" = 2\n")]);
    let (before, state) = (project.snapshot(), project.outside.join("state"));
    let spawn = |number: u32| {
        project.write(
            format!("../{number}.patch"),
            format!("--- a/value\n+++ b/value\n@@ -1 +1 @@\n-1\n+{}\n", 2 + number % 2),
        );
        let level = LEVELS[usize::from(number % 8 > 5)].0;
        let mut command = project.command();
        command
            .args(["--json", "verify", level, "--patch", &format!("../{number}.patch"), "--", "sh check.sh"])
            .env("MENDGATE_STATE_DIR", &state);
        command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::null()).spawn().unwrap()
    };
    for (number, child) in (0..32).map(spawn).collect::<Vec<_>>().into_iter().enumerate() {
        crate::support::Answer::from(child.wait_with_output().unwrap())
            .is(["verified", "rejected"][number % 2]);
    }
    assert_eq!(project.snapshot(), before);
    // Copies of the project are kept for the next run.
    tool(project.command().arg("clean").env("MENDGATE_STATE_DIR", &state));
    assert_eq!(tool(Command::new("find").arg(&state).args(["-type", "f", "-size", "+0"])), "");
    assert!(
        !std::fs::read_to_string("/proc/self/mountinfo").unwrap().contains(project.dir.to_str().unwrap())
    );
}
