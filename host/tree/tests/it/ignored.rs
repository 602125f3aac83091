//! No tree sees the data that another left in ignored files, and the user's own are kept.

use std::fs;
use std::io::Write;

use mendgate_diff::Change;
use mendgate_tree::{BaselineSource, Form, Project, TreeError, recover};

use crate::support::{FORMS, Fixture, change, kill, wait_for_kill};

/// Every path, and each file's permissions, time and content.
const LOOK: &str = "find . -name .git -prune -o -name a.rs -o -type f -printf '%P %m %T@\\n' -exec cat {} \\; \
                    -o -printf '%P %y %l\\n' | LC_ALL=C sort";
const SCRIBBLE: &str = "echo more >> .env; rm -r data/old; rm data/link; echo file > data/link; chmod 600 data/mode
    cp -p data/same ../shared/time; echo 2 > data/same; touch -r ../shared/time data/same; rm data/kind; mkdir data/kind
    mkdir -p .memo/deep logs .pytest_cache node_modules/.cache py/bin; mkfifo .memo/pipe; ln -s a.rs link.log
    touch .memo/deep/x data/kind/in logs/run.log .pytest_cache/v node_modules/.cache/x py/pyvenv.cfg
    echo 2 > node_modules/dep/i.js; git init -q .memo/repository; chmod 500 .memo/deep";

fn project() -> Fixture {
    let fixture = Fixture::repository(&[("a.rs", "0"), (".gitignore", ".env\ndata\n.memo\n*.log\n")]);
    fixture.sh("mkdir -p ../shared data/old/empty node_modules/dep; ln -s nowhere data/link
                for file in .env data/old/x data/mode data/same data/kind node_modules/dep/i.js; do echo 1 > $file; done");
    fixture
}

fn version(project: &Project, text: &str) -> Change {
    change(project, &[("a.rs", Some(text))])
}

#[test]
fn each_tree_starts_from_the_users_ignored_files_and_so_does_the_user() {
    for form in FORMS {
        let fixture = project();
        let before = fixture.contents();
        let users = fixture.sh(LOOK);
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        for text in ["0", "1", "2", "0"] {
            let tree = version(&project, text);
            assert_eq!(fixture.gate(&mut stage, &tree, LOOK).0, users, "{form:?} {text}");
            fixture.gate(&mut stage, &tree, SCRIBBLE);
            fixture.gate(&mut stage, &tree, "test -e .memo/deep/x; test -e logs/run.log; echo again >> .env");
        }
        stage.close().unwrap();
        fixture.assert_holds(&before);
    }
}

#[test]
fn files_that_were_overwritten_can_be_taken_out_of_one_tree() {
    for form in FORMS {
        let fixture = project();
        let before = fixture.contents();
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        let build = "echo 2 > data/same; echo 2 > data/mode; touch data/new node_modules/dep/i.js";
        let overwritten = fixture.gate(&mut stage, &Change::default(), build).1.overwritten;
        assert_eq!(overwritten, ["data/mode", "data/same"], "{form:?}");
        fixture.gate(&mut stage, &version(&project, "1"), "echo 3 > data/same");
        stage.remove_ignored(&overwritten).unwrap();
        fixture.gate(
            &mut stage,
            &version(&project, "1"),
            "test ! -e data/mode; test ! -e data/same; echo 4 > data/same",
        );
        assert_eq!(fixture.gate(&mut stage, &version(&project, "2"), "cat data/mode data/same").0, "1\n1\n");
        stage.close().unwrap();
        fixture.assert_holds(&before);
    }
}

#[test]
fn what_setup_installs_is_its_trees_own_and_only_lent_to_a_repairer() {
    for form in FORMS {
        let fixture = Fixture::folder(&[("a.rs", "0"), (".gitignore", "dist\n")]);
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        for text in ["0", "1"] {
            let view = stage.checkout(&version(&project, text)).unwrap();
            let setup = "mkdir node_modules dist; cp a.rs node_modules/built; cp a.rs dist";
            assert!(fixture.run(&view, setup).0, "{form:?} {text}");
            stage.settle_setup(view).unwrap();
            assert_eq!(fixture.gate(&mut stage, &version(&project, text), "cat node_modules/built").0, text);
        }
        let view = stage.edit(&Change::default()).unwrap();
        let lent = if form == Form::InPlace { "" } else { "0" };
        assert_eq!(
            fixture.run(&view, "test ! -e dist; cat node_modules/built 2> /dev/null || true"),
            (true, lent.into())
        );
    }
}

#[test]
fn a_repairer_sees_no_data_of_gates_or_earlier_repairers_and_leaves_none() {
    const WRITE_ONCE: &str = "grep -q 1 node_modules/dep/i.js; mkdir .memo logs; touch .memo/x logs/x.log
                              test ! -e node_modules/x; touch node_modules/x";
    for form in FORMS {
        let fixture = project();
        let before = fixture.contents();
        let (_project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        for gate_first in [true, false, true] {
            if gate_first {
                fixture.gate(&mut stage, &Change::default(), WRITE_ONCE);
            }
            let view = stage.edit(&Change::default()).unwrap();
            assert_eq!(fixture.run(&view, WRITE_ONCE), (true, String::new()), "{form:?}");
            assert_eq!(stage.capture(view).unwrap(), Change::default());
        }
        stage.close().unwrap();
        fixture.assert_holds(&before);
    }
}

#[test]
fn bytecode_is_shared_unless_its_source_was_generated() {
    let script = "test ! -e made; mkdir made; touch made/m.py; ls lib/__pycache__ 2> /dev/null | cut -c1-3
                  echo \"N = $(cat a.rs)\" > pkg/gen.py; touch -d 2020-01-01 pkg/gen.py
                  env -u PYTHONDONTWRITEBYTECODE python3 -c 'import lib.own, made.m, pkg.gen; print(pkg.gen.N)'";
    for form in FORMS {
        let files =
            [("a.rs", "0"), ("lib/own.py", ""), ("pkg/__init__.py", ""), (".gitignore", "gen.py\nmade\n")];
        let fixture = Fixture::folder(&files);
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        for (text, expected) in [("0", "0\n"), ("1", "own\n1\n")] {
            assert_eq!(fixture.gate(&mut stage, &version(&project, text), script).0, expected, "{form:?}");
        }
    }
}

#[test]
fn in_place_what_someone_else_writes_is_left_alone_or_rescued() {
    let fixture = project();
    fixture.sh("git init -q data/clone; echo start > live.log");
    let mut live = fs::OpenOptions::new().append(true).open(fixture.root.join("live.log")).unwrap();
    let (project, mut stage) = fixture.stage(BaselineSource::Disk, Form::InPlace);
    fixture.gate(&mut stage, &Change::default(), "echo gate > edited.log");
    fixture.sh("echo user > edited.log; echo user > new.log; echo user > .env");

    let view = stage.checkout(&Change::default()).unwrap();
    writeln!(live, "more").unwrap();
    fixture.sh("echo gate >> .env; echo work > data/clone/work; echo notes > notes.log; touch data/a data/b");
    stage.settle(view).unwrap();
    let kept = "user\nuser\nuser\ngate\nwork\nstart\nmore\n";
    let look = "cat edited.log new.log .env data/clone/work live.log; test ! -e notes.log";
    assert_eq!(fixture.gate(&mut stage, &version(&project, "1"), look).0, kept);

    let rescued = stage.close().unwrap();
    assert_eq!(rescued.iter().map(|file| &file.path).collect::<Vec<_>>(), ["notes.log", "data"]);
    assert_eq!(fs::read_to_string(&rescued[0].copy).unwrap(), "notes\n");
    assert!(rescued[1].copy.join("1/data/a").exists() && rescued[1].copy.join("1/data/b").exists());
}

#[test]
fn in_place_a_change_to_a_file_too_large_to_save_stops_the_run() {
    let fixture = project();
    fixture.sh("truncate -s 65M data/big");
    let (project, mut stage) = fixture.stage(BaselineSource::Disk, Form::InPlace);
    fixture.gate(&mut stage, &Change::default(), "ln data/big ../shared/link");
    fixture.gate(&mut stage, &version(&project, "1"), "echo more >> data/big");
    let next = stage.checkout(&Change::default());
    assert!(matches!(next, Err(TreeError::NotUndone { path }) if path == "data/big"));
    stage.close().unwrap();
    assert_eq!(fixture.sh("cat a.rs; tail -c 5 data/big"), "0more\n");
}

#[test]
fn in_place_the_next_run_takes_out_what_a_killed_one_left() {
    let fixture = project();
    let before = fixture.contents();
    kill(fixture.start_child(&[], "ignored::child_scribbles"));
    assert!(fixture.root.join(".memo").exists());
    recover(&fixture.root, &fixture.options(Form::Layered)).unwrap();
    fixture.assert_holds(&before);
}

#[test]
#[ignore = "started by another test"]
fn child_scribbles() {
    let fixture = Fixture::of_parent();
    let (project, mut stage) = fixture.stage(BaselineSource::Disk, Form::InPlace);
    fixture.gate(&mut stage, &version(&project, "1"), SCRIBBLE);
    wait_for_kill();
}
