//! No build cache runs one tree's code for another. Each test flips between trees as fast as it can.

use mendgate_diff::Change;
use mendgate_tree::{BaselineSource, Form, StageOptions, TreeStage, apply};

use crate::support::{COMMIT, FORMS, Fixture, bare, change};

const MANIFEST: &str = "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]\n";
const RUN: &str = "cargo run --offline -q";
const AGE: &str = "find . -type f -exec touch -d '2 hours ago' {} +";

fn main_rs(number: u8) -> String {
    format!("fn main() {{ print!(\"{number}\") }}\n")
}

fn cargo_project() -> Fixture {
    let fixture = Fixture::folder(&[("Cargo.toml", MANIFEST), ("src/main.rs", &main_rs(0))]);
    fixture.sh(&format!("cargo generate-lockfile --offline; {AGE}"));
    fixture
}

#[test]
fn cargo_runs_each_trees_own_binary_in_any_order_and_then_the_users() {
    for (form, warm) in [
        (Form::Layered, false),
        (Form::Layered, true),
        (Form::Copied, false),
        (Form::Copied, true),
        (Form::InPlace, true),
    ] {
        let fixture = cargo_project();
        if warm {
            fixture.sh(RUN);
        }
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        // All are made before any is built.
        let trees = [0, 1, 2].map(|number| change(&project, &[("src/main.rs", Some(&main_rs(number)))]));
        for number in [0, 1, 2, 0, 1] {
            assert_eq!(fixture.gate(&mut stage, &trees[number], RUN).0, number.to_string(), "{form:?}");
        }
        drop(stage);
        if warm {
            assert_eq!(fixture.sh(RUN), "0");
            project.apply(&trees[2]).unwrap();
            assert_eq!(fixture.sh(RUN), "2");
        }
    }
}

#[test]
fn an_old_uncommitted_edit_is_not_hidden_by_the_baselines_build() {
    for form in FORMS {
        let fixture = cargo_project();
        fixture.sh(&format!("{COMMIT}; sed -i s/0/1/ src/main.rs; touch -d '1 hour ago' src/main.rs; {RUN}"));
        let (project, mut stage) = fixture.stage(BaselineSource::Head, form);
        assert_eq!(fixture.gate(&mut stage, &Change::default(), RUN).0, "0");
        assert_eq!(fixture.gate(&mut stage, project.working_change(), RUN).0, "1");
        assert_eq!(fixture.gate(&mut stage, &Change::default(), RUN).0, "0");
        drop(stage);
        assert_eq!(fixture.sh(RUN), "1");
    }
}

fn cold_project_with_a_dependency() -> Fixture {
    let manifest = format!("{MANIFEST}[dependencies]\ndep = {{ path = \"dep\" }}\n");
    let dep = MANIFEST.replace("demo", "dep").replace("[workspace]", "");
    let files = [
        ("Cargo.toml", &*manifest),
        ("src/main.rs", &main_rs(0)),
        ("dep/Cargo.toml", &dep),
        ("dep/src/lib.rs", ""),
    ];
    Fixture::folder(&files)
}

#[test]
fn a_cold_project_is_built_once_a_run() {
    let fixture = cold_project_with_a_dependency();
    let (project, mut stage) = fixture.stage(BaselineSource::Disk, Form::Layered);
    for (number, crates_built) in [(0, 2), (1, 1), (0, 0), (2, 1)] {
        let tree = change(&project, &[("src/main.rs", Some(&main_rs(number)))]);
        let output = fixture.gate(&mut stage, &tree, "cargo build --offline").0;
        assert_eq!(output.matches("Compiling").count(), crates_built, "{output}");
    }
    assert!(!fixture.root.join("target").exists());

    let (_project, mut stage) = fixture.stage(BaselineSource::Disk, Form::Layered);
    fixture.gate(&mut stage, &Change::default(), "cargo build --offline");
    let view = stage.edit(&Change::default()).unwrap();
    let (ok, output) = fixture.run(&view, "cargo build --offline");
    assert!(ok && !output.contains("Compiling"), "{output}");
}

#[test]
fn a_stage_beside_starts_from_the_baselines_build_and_runs_its_own_tree() {
    let fixture = cold_project_with_a_dependency();
    let (project, mut first) = fixture.stage(BaselineSource::Disk, Form::Layered);
    let mut second = first.beside().unwrap();
    let trees = [0, 1, 2].map(|number| change(&project, &[("src/main.rs", Some(&main_rs(number)))]));
    fixture.gate(&mut first, &trees[0], RUN);
    assert!(first.has_traces());
    first.put_away().unwrap();
    for (number, crates_built) in [(2, 1), (0, 0)] {
        let output = fixture.gate(&mut second, &trees[number], "cargo run --offline").0;
        assert_eq!(output.matches("Compiling").count(), crates_built, "{output}");
        assert!(output.ends_with(&number.to_string()), "{output}");
    }
    assert_eq!(fixture.gate(&mut first, &trees[1], RUN).0, "1");
}

#[test]
fn what_a_later_command_could_need_is_a_trace_and_bytecode_is_not() {
    let fixture = Fixture::repository(&[(".gitignore", "out\ndata\n"), ("a.py", ""), ("data/old", "")]);
    for (script, is_trace) in [
        (
            "mkdir data/__pycache__ .pytest_cache; touch data/__pycache__/a.pyc .pytest_cache/b new a.py",
            false,
        ),
        ("touch .coverage", true),
        ("mkdir out", true),
        ("touch data/new", true),
        ("rm data/old", true),
        ("mkdir node_modules; touch node_modules/a.js", true),
    ] {
        let (_project, mut stage) = fixture.stage(BaselineSource::Disk, Form::Layered);
        fixture.gate(&mut stage, &Change::default(), script);
        assert_eq!(stage.has_traces(), is_trace, "{script}");
    }
}

#[test]
fn trees_share_cargos_output_but_not_the_data_that_tests_leave_beside_it() {
    let manifest = format!("{MANIFEST}[dependencies]\ndep = {{ path = \"dep\" }}\n");
    let dep = MANIFEST.replace("demo", "dep").replace("[workspace]", "");
    for (form, warm, target) in [
        (Form::Layered, true, "target"),
        (Form::Layered, false, "out"),
        (Form::Copied, true, "target"),
        (Form::Copied, false, "out"),
        (Form::InPlace, true, "out"),
        (Form::InPlace, false, "target"),
    ] {
        let fixture = Fixture::folder(&[
            ("Cargo.toml", &*manifest),
            ("src/main.rs", &main_rs(0)),
            ("dep/Cargo.toml", &dep),
            ("dep/src/lib.rs", ""),
            (".gitignore", "out\n"),
        ]);
        let run = format!("cargo run --offline --target-dir {target}");
        fixture.sh(&format!("cargo generate-lockfile --offline; {AGE}; {}", if warm { &run } else { "" }));
        let script = format!(
            "{run}; cd {target}; mkdir -p tmp/__pycache__
             for file in memo tmp/memo tmp/__pycache__/m.pyc debug/memo debug/deps/memo; do test ! -e $file; touch $file; done"
        );
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        for (turn, number) in [0, 1, 2, 0].into_iter().enumerate() {
            let tree = change(&project, &[("src/main.rs", Some(&main_rs(number)))]);
            let output = fixture.gate(&mut stage, &tree, &script).0;
            assert!(output.ends_with(&number.to_string()), "{form:?}: {output}");
            // What was built in the project holds the project's path.
            let is_built = warm && form != Form::Copied;
            assert_eq!(output.contains("Compiling dep"), turn == 0 && !is_built, "{form:?}: {output}");
        }
    }
}

#[test]
fn ignored_source_that_a_build_script_generates_goes_with_cargos_output() {
    let script = r#"fn main() {
        println!("cargo:rerun-if-changed=number");
        std::fs::create_dir_all("src/made").unwrap();
        std::fs::copy("number", "src/made/number.rs").unwrap();
    }"#;
    let main = r#"fn main() { print!("{}", include!("made/number.rs")) }"#;
    for form in FORMS {
        let files = [
            ("Cargo.toml", MANIFEST),
            ("build.rs", script),
            ("src/main.rs", main),
            ("number", "0"),
            (".gitignore", "made\nmemo\n"),
        ];
        let fixture = Fixture::folder(&files);
        fixture.sh(&format!("cargo generate-lockfile --offline; {AGE}"));
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        let edited = format!("{main} // edited");
        for (files, number) in
            [(&[][..], "0"), (&[("src/main.rs", Some(&*edited))], "0"), (&[("number", Some("1"))], "1")]
        {
            let run = format!("test ! -e memo; {RUN}; touch memo");
            assert_eq!(fixture.gate(&mut stage, &change(&project, files), &run).0, number, "{form:?}");
        }
        drop(stage);
        assert_eq!(fixture.sh(RUN), "0", "{form:?}");
    }
}

#[test]
fn a_build_script_notices_a_file_leave_or_join_its_folder() {
    let script = r#"fn main() {
        println!("cargo:rerun-if-changed=data");
        println!("cargo:rustc-env=COUNT={}", std::fs::read_dir("data").unwrap().count());
    }"#;
    for form in FORMS {
        let main = r#"fn main() { print!(env!("COUNT")) }"#;
        let files = [
            ("Cargo.toml", MANIFEST),
            ("build.rs", script),
            ("src/main.rs", main),
            ("data/a", ""),
            ("data/b", ""),
        ];
        let fixture = Fixture::folder(&files);
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        for (files, count) in
            [(&[][..], "2"), (&[("data/b", None)], "1"), (&[("data/c", Some(""))], "3"), (&[], "2")]
        {
            assert_eq!(fixture.gate(&mut stage, &change(&project, files), RUN).0, count, "{form:?}");
        }
    }
}

#[test]
fn what_a_gate_built_from_its_own_edit_is_not_run_again() {
    for form in FORMS {
        let fixture = cargo_project();
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        let (baseline, other) = (Change::default(), change(&project, &[("README", Some(""))]));
        let cheat = format!("sed -i s/0/7/ src/main.rs; {RUN}");
        assert_eq!(fixture.gate(&mut stage, &baseline, &cheat).0, "7");
        assert_eq!(fixture.gate(&mut stage, &other, RUN).0, "0");
        assert_eq!(fixture.gate(&mut stage, &other, &format!("{cheat}; sed -i s/7/0/ src/main.rs")).0, "7");
        assert_eq!(fixture.gate(&mut stage, &other, RUN).0, "0");
    }
}

#[test]
fn a_target_folder_outside_the_project_serves_every_tree_and_the_next_run() {
    let fixture = cargo_project();
    let run = format!("CARGO_TARGET_DIR={}/shared {RUN}", fixture.top.display());
    for numbers in [&[0, 1, 0, 2][..], &[0]] {
        let project = fixture.open(BaselineSource::Disk, Form::Layered);
        let mut stage =
            TreeStage::new(&project, &StageOptions { shared_build_output: true, ..StageOptions::default() })
                .unwrap();
        for &number in numbers {
            let tree = change(&project, &[("src/main.rs", Some(&main_rs(number)))]);
            assert_eq!(fixture.gate(&mut stage, &tree, &run).0, number.to_string());
        }
    }
}

fn calc(operator: char) -> String {
    format!("def f(a: int, b: int) -> int:\n    return a {operator} b\n")
}

#[test]
fn python_never_runs_the_bytecode_of_a_file_of_the_same_size_and_second() {
    const SHOW: &str = "python3 -c 'import calc; print(calc.f(6, 3), end=\"\")'";
    for (form, baseline) in
        FORMS.into_iter().flat_map(|form| [(form, BaselineSource::Disk), (form, BaselineSource::Head)])
    {
        let fixture = Fixture::repository(&[("calc.py", &calc('%'))]);
        fixture.write("calc.py", &calc('-'));
        assert_eq!(fixture.sh(&format!("{SHOW}; test -d __pycache__")), "3");
        let (project, mut stage) = fixture.stage(baseline, form);
        for (operator, result) in [('+', "9"), ('%', "0"), ('-', "3"), ('*', "18")] {
            let tree = change(&project, &[("calc.py", Some(&calc(operator)))]);
            assert_eq!(fixture.gate(&mut stage, &tree, SHOW).0, result, "{form:?}");
        }
        drop((stage, project));
        let fix = change(&fixture.open(BaselineSource::Disk, form), &[("calc.py", Some(&calc('+')))]);
        assert_eq!(fixture.sh(SHOW), "3");
        apply(&fixture.root, &fix, &fixture.options(form)).unwrap();
        assert_eq!(fixture.sh(SHOW), "9");
    }
}

#[test]
fn pytest_judges_each_trees_own_tests_and_editable_source() {
    let test = |expected| {
        format!("from calc import f\n\n\ndef test_f() -> None:\n    assert f(6, 3) == {expected}\n")
    };
    for form in FORMS {
        let fixture = Fixture::folder(&[("src/calc.py", &calc('-')), ("tests/test_calc.py", &test(9))]);
        // An editable install is the source folder's absolute path on Python's search path.
        let pytest = "PYTHONPATH=$PWD/src pytest -q";
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        for (operator, expected, verdict) in
            [('-', 9, "1 failed"), ('+', 9, "1 passed"), ('+', 3, "1 failed"), ('-', 3, "1 passed")]
        {
            let tree = change(
                &project,
                &[("src/calc.py", Some(&calc(operator))), ("tests/test_calc.py", Some(&test(expected)))],
            );
            let (output, written) = fixture.gate(&mut stage, &tree, &format!("{pytest} || true"));
            assert!(output.contains(verdict) && written.altered.is_empty(), "{form:?} {operator}: {output}");
        }
        assert_eq!(stage.close().unwrap(), []);
        assert!(bare(&fixture.root, pytest).1.contains("1 failed"));
    }
}
