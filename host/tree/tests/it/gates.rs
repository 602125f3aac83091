//! What a gate sees and leaves, in both forms of the stage.

use std::fs;

use mendgate_diff::{Change, Entry, Mode};
use mendgate_tree::{BaselineSource, Form};

use crate::support::{FORMS, Fixture, change, kill, summary, wait_for_kill};

const LIST: &str = "find . -mindepth 1 -name .git -prune -o -printf '%P:%y\\n' | LC_ALL=C sort | xargs";

#[test]
fn a_gate_sees_exactly_its_tree_and_the_users_stays_as_it_was() {
    for form in FORMS {
        let fixture = Fixture::repository(&[
            ("file", "1"),
            ("dir/in", "2"),
            ("pkg/sub/m", "3"),
            ("s", "4"),
            (".gitignore", "*.log"),
        ]);
        fixture.sh("echo stashed > s; git stash -q; echo staged > s; git add s; echo unstaged > s
                    echo u > untracked; echo i > i.log; mkdir empty; chmod 750 pkg; chmod 600 file");
        let before = fixture.contents();
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        let edits =
            [("file", None), ("file/x", Some("")), ("dir/in", None), ("dir", Some("")), ("pkg/sub/m", None)];
        let mut candidate =
            change(&project, &[&edits[..], &[("s", Some("new\n")), ("empty/e", Some(""))]].concat());
        candidate.set("link", None, Some(Entry { bytes: b"s"[..].into(), mode: Mode::Symlink }));
        candidate.set(
            "run",
            None,
            Some(Entry { bytes: b"#!/bin/sh\ncat link"[..].into(), mode: Mode::Executable }),
        );

        let original = fixture.sh(LIST);
        let changed = "new\n.gitignore:f dir:f empty/e:f empty:d file/x:f file:d i.log:f link:l run:f s:f untracked:f\n";
        for _ in 0..2 {
            assert_eq!(
                fixture.gate(&mut stage, &candidate, &format!("./run; {LIST}")).0,
                changed,
                "{form:?}"
            );
            assert_eq!(fixture.gate(&mut stage, &Change::default(), LIST).0, original, "{form:?}");
        }
        fixture.gate(&mut stage, &candidate, "true");
        assert_eq!(project.moved().unwrap(), [""; 0]);
        assert_eq!(stage.close().unwrap(), []);
        fixture.assert_holds(&before);
        assert_eq!((project.moved().unwrap(), fixture.state()), (vec![], vec![]));
    }
}

#[test]
fn against_head_the_baseline_lacks_the_uncommitted_work() {
    for form in FORMS {
        let fixture = Fixture::repository(&[("a", "old\n"), ("was/gone", "")]);
        fixture.sh("echo new > a; rm -r was; mkdir -p pkg/__pycache__; touch pkg/m.py pkg/__pycache__/m.pyc");
        let (project, mut stage) = fixture.stage(BaselineSource::Head, form);
        let look = format!("cat a; {LIST} | sed 's/ pkg.__pycache__[^ ]*//g'");
        for _ in 0..2 {
            assert_eq!(fixture.gate(&mut stage, &Change::default(), &look).0, "old\na:f was/gone:f was:d\n");
            assert_eq!(
                fixture.gate(&mut stage, project.working_change(), &look).0,
                "new\na:f pkg/m.py:f pkg:d\n"
            );
        }
    }
}

#[test]
fn settle_reports_what_was_written_and_later_commands_see_the_tree_unaltered() {
    for form in FORMS {
        let names = ["edited", "deleted", "mode", "touched", "swapped", "dir/a", "dir/b", "gone/c"];
        let fixture =
            Fixture::repository(&[&names.map(|name| (name, "1\n"))[..], &[(".gitignore", "*.log")]].concat());
        let before = fixture.contents();
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        let candidate = change(&project, &[("new", Some("1\n"))]);
        let look = format!(
            "{LIST} | sed 's/ out.log:f//; s/ node_modules[^ ]*//g'; cat new {}; ls -l mode | cut -c4",
            names.join(" ")
        );
        let clean = fixture.gate(&mut stage, &candidate, &look).0;

        let vandal = "echo 2 > edited; echo 2 > new; rm deleted; chmod +x mode; touch touched; rm swapped; mkdir swapped
                      rm -r dir gone; mkdir dir; echo 1 > dir/a; mkdir -p rep node_modules; echo xml > rep/junit.xml
                      echo log > out.log; touch node_modules/x; mkfifo pipe; chmod 000 dir";
        let written = fixture.gate(&mut stage, &candidate, vandal).1;
        assert_eq!(
            written.altered,
            ["deleted", "dir/b", "edited", "gone/c", "mode", "new", "swapped"],
            "{form:?}"
        );
        let files: Vec<_> = written
            .files
            .iter()
            .map(|f| format!("{}={}", f.path, fs::read_to_string(&f.on_disk).unwrap().trim()))
            .collect();
        assert_eq!(
            files.join(" "),
            "dir/a=1 edited=2 mode=1 new=2 out.log=log rep/junit.xml=xml touched=1",
            "{form:?}"
        );

        let (again, written) = fixture.gate(&mut stage, &candidate, &format!("test -e out.log; {look}"));
        assert_eq!((again, written), (clean, Default::default()), "{form:?}");
        stage.close().unwrap();
        fixture.assert_holds(&before);
    }
}

#[test]
fn a_touched_file_does_not_hide_later_candidates() {
    for form in FORMS {
        let fixture = Fixture::folder(&[("a.rs", "0")]);
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        for version in ["0", "1", "2", "0", "1"] {
            let candidate = change(&project, &[("a.rs", Some(version))]);
            let (seen, written) = fixture.gate(&mut stage, &candidate, "touch a.rs; : >> a.rs; cat a.rs");
            assert_eq!((&*seen, written.altered), (version, vec![]));
        }
    }
}

#[test]
fn setups_new_files_stay_for_its_tree_alone() {
    for form in FORMS {
        let fixture = Fixture::folder(&[("a.rs", "0")]);
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        for candidate in [Change::default(), change(&project, &[("a.rs", Some("1"))])] {
            let view = stage.checkout(&candidate).unwrap();
            assert!(view.fresh && fixture.run(&view, "mkdir gen empty; cp a.rs gen/copy").0, "{form:?}");
            stage.settle_setup(view).unwrap();
            // A view that is never settled is settled by the next call.
            let view = stage.checkout(&candidate).unwrap();
            assert!(!view.fresh && fixture.run(&view, "touch marker; echo >> a.rs").0);
            fixture.gate(&mut stage, &candidate, "cmp a.rs gen/copy; test -d empty; test ! -e marker");
            assert_eq!(project.moved().unwrap(), [""; 0]);
        }
        let with_litter =
            change(&project, &[("gen/copy", Some("")), ("marker", Some("")), ("fix", Some(""))]);
        assert_eq!(summary(&stage.without_litter(&with_litter)), ["A fix"]);
        drop(stage);
        assert_eq!(fixture.sh(LIST), "a.rs:f\n");
    }
}

#[test]
fn no_trees_build_or_tags_reach_another() {
    let fixture = Fixture::repository(&[("a.ts", "0"), (".gitignore", "dist\n")]);
    let (project, mut stage) = fixture.stage(BaselineSource::Disk, Form::Layered);
    for text in ["0", "1", "2", "0", "1"] {
        let script = "git tag; git tag mine; mkdir dist; cp a.ts dist/a.js";
        assert_eq!(fixture.gate(&mut stage, &change(&project, &[("a.ts", Some(text))]), script).0, "");
    }
}

#[test]
fn scratch_goes_however_a_gate_left_it() {
    let fixture = Fixture::folder(&[(".gitignore", "d")]);
    let (_project, mut stage) = fixture.stage(BaselineSource::Disk, Form::Layered);
    let deep = "mkdir -p $(yes d/ | head -1500 | tr -d '\\n'); touch d/f; chmod 000 d/f d/d d";
    fixture.gate(&mut stage, &Change::default(), deep);
    drop(stage);
    assert_eq!(fixture.state(), [""; 0]);
}

#[test]
fn a_dead_runs_scratch_is_swept_and_a_live_ones_is_not() {
    let fixture = Fixture::folder(&[("a", "")]);
    let child = fixture.start_child(&[], "gates::child_holds_a_stage");
    fixture.open(BaselineSource::Disk, Form::Layered);
    assert_eq!(fixture.state().len(), 1);
    kill(child);
    fixture.open(BaselineSource::Disk, Form::Layered);
    assert_eq!(fixture.state(), [""; 0]);
}

#[test]
#[ignore = "started by another test"]
fn child_holds_a_stage() {
    let (_project, mut stage) = Fixture::of_parent().stage(BaselineSource::Disk, Form::Layered);
    stage.checkout(&Change::default()).unwrap();
    wait_for_kill();
}

#[test]
fn many_runs_share_a_project() {
    let fixture = Fixture::repository(&[("a.rs", "base")]);
    let before = fixture.contents();
    std::thread::scope(|scope| {
        for run in 0..32 {
            let fixture = &fixture;
            scope.spawn(move || {
                let (project, mut stage) = fixture
                    .stage(BaselineSource::Head, if run % 4 == 0 { Form::InPlace } else { Form::Layered });
                for text in ["base".to_owned(), run.to_string()] {
                    assert_eq!(
                        fixture.gate(&mut stage, &change(&project, &[("a.rs", Some(&text))]), "cat a.rs").0,
                        text
                    );
                }
                assert!(project.working_change().is_empty() && project.moved().unwrap().is_empty());
            });
        }
    });
    fixture.assert_holds(&before);
    assert_eq!(fixture.state(), [""; 0]);
}

#[test]
fn a_tree_that_cannot_be_settled_is_dropped() {
    let fixture = Fixture::folder(&[("a.rs", "own")]);
    let (_project, mut stage) = fixture.stage(BaselineSource::Disk, Form::Layered);
    let view = stage.checkout(&Change::default()).unwrap();
    assert!(fixture.run(&view, "echo other > a.rs; mkdir -p $(yes d/ | head -300 | tr -d '\\n')").0);
    assert!(stage.settle(view).unwrap_err().to_string().contains("folders deep"));
    assert_eq!(fixture.gate(&mut stage, &Change::default(), "cat a.rs; ls").0, "owna.rs\n");
}
