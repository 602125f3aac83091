//! What passes from a repairer to the gates.

use mendgate_diff::{Change, Mode};
use mendgate_tree::BaselineSource;

use crate::support::{FORMS, Fixture, change, summary, text};

#[test]
fn only_edits_to_the_projects_files_are_captured() {
    for form in FORMS {
        let names = ["edit", "delete", "touch", "mode", "undo", "dir/a", "dir/b", "old/c", "kind"];
        let fixture = Fixture::repository(
            &[&names.map(|name| (name, "1\n"))[..], &[(".gitignore", "*.log\n")]].concat(),
        );
        fixture.sh("mkdir -p env/bin node_modules/x; touch env/pyvenv.cfg; echo dep > node_modules/x/i.js");
        let before = fixture.contents();
        let (project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        let checkpoint =
            change(&project, &[("undo", Some("2\n")), ("kept", Some("2\n")), ("dropped", Some("2\n"))]);
        let view = stage.edit(&checkpoint).unwrap();
        let script = "grep -q dep node_modules/x/i.js; git diff --name-only | grep -q undo
            echo 2 > edit; rm delete dropped; touch touch; chmod +x mode; echo 1 > undo; rm -r dir; mkdir dir; echo 1 > dir/a
            mv old new; rm kind; mkdir kind; touch kind/in; ln -s /nowhere link; echo hidden >> .gitignore; touch hidden
            mkdir __pycache__ sneak; echo '*' > sneak/.gitignore; touch sneak/s __pycache__/x.pyc x.log; mkfifo pipe
            git add edit; git commit -qm mine; git config core.hooksPath x";
        let (ok, output) = fixture.run(&view, script);
        assert!(ok, "{form:?}: {output}");
        let captured = stage.capture(view).unwrap();
        let expected = "M .gitignore, D delete, D dir/b, M edit, A hidden, A kept, D kind, A kind/in, A link, M mode, \
                        A new/c, D old/c, A sneak/.gitignore, A sneak/s";
        assert_eq!(summary(&captured).join(", "), expected, "{form:?}");
        assert_eq!(captured.get("mode").unwrap().after.as_ref().unwrap().mode, Mode::Executable);
        assert_eq!(text(captured.get("link").unwrap().after.clone()), "/nowhere");

        fixture.gate(
            &mut stage,
            &captured,
            "test -e hidden; test ! -e x.log; test $(git rev-list --count HEAD) = 1",
        );
        let view = stage.edit(&Change::default()).unwrap();
        let is_clean = "test -z \"$(git status --porcelain -- . :!env :!node_modules :!__pycache__)\"; test $(git rev-list --count HEAD) = 1";
        assert!(fixture.run(&view, is_clean).0, "{form:?}");
        assert_eq!(stage.capture(view).unwrap(), Change::default());
        drop(stage);
        fixture.assert_holds(&before);
        assert_eq!(fixture.state(), [""; 0]);
    }
}

#[test]
fn a_link_in_the_place_of_a_folder_is_not_followed() {
    for form in FORMS {
        let fixture = Fixture::folder(&[("dir/a", "mine"), ("../outside/a", "not the project's")]);
        let (_project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        let view = stage.edit(&Change::default()).unwrap();
        let swap = format!("rm -r dir; ln -s {}/outside dir", fixture.top.display());
        assert!(fixture.run(&view, &swap).0);
        let captured = stage.capture(view).unwrap();
        assert_eq!(summary(&captured), ["A dir", "D dir/a"]);
        fixture.gate(&mut stage, &captured, "test -L dir");
        let written = fixture.gate(&mut stage, &Change::default(), &swap).1;
        assert_eq!((written.altered, written.files), (vec!["dir/a".to_owned()], vec![]));
        drop(stage);
        assert_eq!([fixture.read("dir/a"), fixture.read("../outside/a")], ["mine", "not the project's"]);
    }
}

#[test]
fn what_no_change_can_hold_is_the_repairers_fault() {
    for form in FORMS {
        let fixture = Fixture::folder(&[("a", "")]);
        let (_project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        for (script, why) in [
            ("truncate -s 65M big", "larger than 64 MiB"),
            ("touch $(printf 'x\\377')", "not UTF-8"),
            ("mkdir -p $(yes d/ | head -300 | tr -d '\\n')", "folders deep"),
        ] {
            let view = stage.edit(&Change::default()).unwrap();
            assert!(fixture.run(&view, script).0);
            let error = stage.capture(view).unwrap_err();
            assert!(error.is_bad_input() && error.to_string().contains(why), "{error}");
        }
    }
}

#[test]
fn the_output_of_tools_is_no_edit() {
    for form in FORMS {
        let fixture = Fixture::folder(&[("a", "")]);
        let (_project, mut stage) = fixture.stage(BaselineSource::Disk, form);
        fixture.gate(&mut stage, &Change::default(), "mkdir -p py/bin; touch py/pyvenv.cfg");
        let view = stage.edit(&Change::default()).unwrap();
        let script = "mkdir -p crate/target htmlcov; touch crate/Cargo.toml crate/target/x .aider.chat.history.md
                      echo '*' > htmlcov/.gitignore; touch htmlcov/index.html; test ! -d py || touch py/bin/tool";
        assert!(fixture.run(&view, script).0);
        assert_eq!(summary(&stage.capture(view).unwrap()), ["A crate/Cargo.toml"], "{form:?}");
    }
}
