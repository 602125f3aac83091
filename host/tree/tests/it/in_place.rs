//! Staging in the project itself loses nothing.

use std::fs;

use mendgate_diff::Change;
use mendgate_tree::{
    BaselineSource, Form, Options, Project, Rescued, StageOptions, TreeError, TreeStage, recover,
};

use crate::support::{Fixture, change, kill, wait_for_kill};

/// `path=content`, with `!` after a conflict.
fn described(rescued: &[Rescued]) -> Vec<String> {
    let one = |file: &Rescued| {
        let content = fs::read_to_string(&file.copy).unwrap_or_else(|_| "folder".into());
        format!("{}={}{}", file.path, content.trim(), if file.conflict { "!" } else { "" })
    };
    rescued.iter().map(one).collect()
}

/// A fix that is not committed, with a new file in a new folder, above a stash.
fn fixed_project() -> Fixture {
    let fixture = Fixture::repository(&[("a.rs", "old\n"), ("b.rs", "b\n"), ("was/gone.rs", "")]);
    fixture.sh("echo stashed > b.rs; git stash -q; echo fix > a.rs; git add a.rs; rm -r was
                mkdir -m 700 new; echo helper > new/helper.rs; chmod 640 a.rs");
    fixture
}

#[test]
#[ignore = "started by another test"]
fn child_inverts_the_fix() {
    let fixture = Fixture::of_parent();
    let (_project, mut stage) = fixture.stage(BaselineSource::Head, Form::InPlace);
    stage.checkout(&Change::default()).unwrap();
    wait_for_kill();
}

#[test]
fn a_kill_during_inversion_is_undone_by_the_next_run() {
    let fixture = fixed_project();
    let before = fixture.contents();
    kill(fixture.start_child(&[], "in_place::child_inverts_the_fix"));
    assert_eq!((fixture.read("a.rs"), fixture.root.join("new").exists()), ("old\n".into(), false));

    let project = fixture.open(BaselineSource::Head, Form::Layered);
    assert_eq!((project.recovered(), project.working_change().len()), (Some(&[][..]), 3));
    fixture.assert_holds(&before);
    assert_eq!(fixture.state(), [""; 0]);
    assert_eq!(recover(&fixture.root, &fixture.options(Form::Layered)).unwrap(), None);
}

#[test]
fn after_a_kill_both_versions_of_an_edited_file_are_kept_and_hooks_go() {
    let fixture = fixed_project();
    kill(fixture.start_child(&[], "in_place::child_inverts_the_fix"));
    fixture.sh("echo later > a.rs; echo later > b.rs; echo mine > c.rs; mkdir -p .git/hooks; echo planted > .git/hooks/pre-push");
    let rescued = recover(&fixture.root, &fixture.options(Form::Layered)).unwrap().unwrap();
    assert_eq!(described(&rescued), [".git/hooks/pre-push=planted", "b.rs=b!", "a.rs=fix!"]);
    assert_eq!(
        fixture.sh("cat a.rs b.rs c.rs new/helper.rs; test ! -e .git/hooks/pre-push"),
        "later\nlater\nmine\nhelper\n"
    );
}

#[test]
#[ignore = "started by another test"]
fn child_flips_trees() {
    let fixture = Fixture::of_parent();
    let (project, mut stage) = fixture.stage(BaselineSource::Head, Form::InPlace);
    let other = change(&project, &[("a.rs", None), ("a.rs/in.rs", Some("")), ("b.rs", Some("other"))]);
    println!("ready");
    for tree in [&Change::default(), &other, project.working_change()].into_iter().cycle().take(30_000) {
        let view = stage.checkout(tree).unwrap();
        stage.settle(view).unwrap();
    }
}

#[test]
fn a_kill_at_any_moment_loses_nothing() {
    let fixture = fixed_project();
    let before = fixture.contents();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..10 {
        let child = fixture.start_child(&[], "in_place::child_flips_trees");
        std::thread::sleep(std::time::Duration::from_micros(rng.u64(..120_000)));
        kill(child);
        let rescued = recover(&fixture.root, &fixture.options(Form::Layered)).unwrap();
        assert_eq!(rescued.unwrap_or_default(), []);
        fixture.assert_holds(&before);
    }
}

#[test]
fn an_edit_between_commands_is_never_overwritten() {
    let fixture = Fixture::folder(&[("a.rs", "a"), ("b.rs", "b")]);
    let (project, mut stage) = fixture.stage(BaselineSource::Disk, Form::InPlace);
    let candidate = change(&project, &[("a.rs", Some("candidate"))]);
    fixture.gate(&mut stage, &candidate, "true");
    fixture.write("a.rs", "edit");
    for tree in [&candidate, &Change::default()] {
        assert!(matches!(stage.checkout(tree), Err(TreeError::Moved { paths }) if paths == ["a.rs"]));
    }
    assert_eq!(described(&stage.close().unwrap()), ["a.rs=a!"]);
    assert_eq!((fixture.read("a.rs"), project.moved().unwrap()), ("edit".into(), vec!["a.rs".into()]));
}

#[test]
fn what_is_written_during_a_command_is_kept_once_where_the_caller_says() {
    let fixture = Fixture::folder(&[("a.rs", "a")]);
    let project = fixture.open(BaselineSource::Disk, Form::InPlace);
    let options =
        StageOptions { rescue: Some(fixture.root.join(".mendgate/rescued")), ..StageOptions::default() };
    let mut stage = TreeStage::new(&project, &options).unwrap();
    for _ in 0..2 {
        fixture.gate(&mut stage, &Change::default(), "echo saved > a.rs; echo notes > notes");
    }
    assert_eq!(described(&stage.close().unwrap()), ["a.rs=saved", "notes=notes"]);
    assert_eq!(
        fixture.sh("cat a.rs; ls . .mendgate/rescued/1"),
        "a.:\na.rs\n\n.mendgate/rescued/1:\na.rs\nnotes\n"
    );
}

#[test]
fn gits_hooks_settings_and_pointer_are_put_back() {
    let fixture = Fixture::repository(&[("a", ""), (".gitignore", ".husky\n")]);
    fixture
        .sh("mkdir -p .git/hooks .husky; echo mine > .git/hooks/pre-push; git config core.hooksPath .husky
                git worktree add -q ../linked");
    let before = fixture.contents();
    let (project, mut stage) = fixture.stage(BaselineSource::Disk, Form::InPlace);
    let script = "git config core.fsmonitor x; echo x > .git/hooks/post-merge; rm .git/hooks/pre-push
                  echo x > .husky/pre-commit; git init -q sub";
    let written = fixture.gate(&mut stage, &Change::default(), script).1;
    assert_eq!(
        written.git_settings,
        [".husky/pre-commit", ".git/config", ".git/hooks/post-merge", ".git/hooks/pre-push", "sub/.git"]
    );
    drop((stage, project));
    fixture.assert_holds(&before);

    let pointer = fixture.read("../linked/.git");
    let project =
        Project::open(&fixture.top.join("linked"), &BaselineSource::Disk, &fixture.options(Form::InPlace))
            .unwrap();
    let mut stage = TreeStage::new(&project, &StageOptions::default()).unwrap();
    assert_eq!(
        fixture.gate(&mut stage, &Change::default(), "rm .git; git init -q").1.git_settings[0],
        ".git"
    );
    assert_eq!(fixture.read("../linked/.git"), pointer);
}

#[test]
fn a_run_in_place_has_the_project_to_itself() {
    let fixture = Fixture::folder(&[("a", "")]);
    let try_open = |form| {
        Project::open(&fixture.root, &BaselineSource::Disk, &Options { wait: false, ..fixture.options(form) })
    };
    let is_busy = |form| matches!(try_open(form), Err(TreeError::Busy { .. }));
    let shared = try_open(Form::Layered).unwrap();
    assert!(is_busy(Form::InPlace) && !is_busy(Form::Layered));
    drop(shared);

    let (project, stage) = fixture.stage(BaselineSource::Disk, Form::InPlace);
    assert!(is_busy(Form::InPlace) && is_busy(Form::Layered));
    assert!(matches!(TreeStage::new(&project, &StageOptions::default()), Err(TreeError::Busy { .. })));
    assert!(matches!(project.apply(&Change::default()), Err(TreeError::Busy { .. })));
    drop((project, stage));
    assert!(!is_busy(Form::InPlace));
}

#[test]
fn the_files_that_gits_settings_include_are_put_back() {
    let fixture = Fixture::repository(&[("a", ""), (".gitignore", "*.inc\n")]);
    fixture.sh("git config include.path empty.inc; : > .git/empty.inc
                git config --add include.path absent/later.inc
                git config --add include.path link.inc; ln -s ../linked.inc .git/link.inc
                git config includeIf.onbranch:release.path release.inc
                git config -f .git/release.inc include.path nested.inc; mkdir .git/absent");
    let before = fixture.contents();
    let (project, mut stage) = fixture.stage(BaselineSource::Disk, Form::InPlace);
    let files =
        [".git/absent/later.inc", ".git/empty.inc", ".git/nested.inc", ".git/release.inc", "linked.inc"];
    let script = format!("for file in {}; do git config -f $file alias.st '!true'; done", files.join(" "));
    assert_eq!(fixture.gate(&mut stage, &Change::default(), &script).1.git_settings, files);
    drop((stage, project));
    fixture.assert_holds(&before);
}

#[test]
fn the_saved_patch_leads_back_from_each_tree() {
    let fixture = fixed_project();
    fixture.sh("mkdir -p .mendgate/runs/run");
    let (project, mut stage) = fixture.stage(BaselineSource::Head, Form::InPlace);
    project.set_run_folder(&fixture.root.join(".mendgate/runs/run")).unwrap();
    let other = change(&project, &[("a.rs", None), ("b.rs", Some("other")), ("c.rs", Some("new\n"))]);
    let back = "rm -rf ../copy; cp -a . ../copy; cd ../copy; git apply .mendgate/runs/run/restore.patch
                cat a.rs b.rs new/helper.rs; test ! -e c.rs; test ! -e was/gone.rs";
    for tree in [&Change::default(), &other, &Change::default()] {
        assert_eq!(fixture.gate(&mut stage, tree, back).0, "fix\nb\nhelper\n");
    }
    let listed = fixture.gate(&mut stage, project.working_change(), "ls .mendgate/runs/run").0;
    assert_eq!(listed, "uncommitted.patch\nunrestored\n");
    stage.close().unwrap();
    assert_eq!(fixture.sh("ls .mendgate/runs/run"), "");
}
