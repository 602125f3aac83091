//! The stage in a copy: what is copied, lent and reused.

use std::fs;
use std::os::unix::fs::MetadataExt;

use mendgate_diff::Change;
use mendgate_tree::{BaselineSource, Form, StageOptions, TreeStage, clean};

use crate::support::{Fixture, change};

fn project() -> Fixture {
    let fixture = Fixture::repository(&[("a.txt", "a"), ("lib/b.txt", "b"), (".gitignore", "data/\n")]);
    fixture.write("data/users", "mine");
    fixture
}

fn copies(fixture: &Fixture) -> usize {
    fixture.all_state().iter().filter(|name| name.starts_with("copy-")).count()
}

#[test]
fn the_next_run_reuses_what_is_unchanged_and_trusts_nothing_that_a_command_wrote() {
    let fixture = project();
    let inode = |path: &str| fs::metadata(path.trim()).unwrap().ino();
    let (_, mut stage) = fixture.stage(BaselineSource::Disk, Form::Copied);
    // Each edit keeps the file's size and time.
    let forge = "for f in a.txt data/users; do cp -p $f was; tr a-z A-Z <was >$f; touch -r was $f; done
                 mkdir __pycache__; echo x >__pycache__/a.pyc; echo $PWD/lib/b.txt";
    let untouched = fixture.gate(&mut stage, &Change::default(), forge).0;
    let first = (inode(&untouched), fs::metadata(untouched.trim()).unwrap().ctime_nsec());
    stage.close().unwrap();

    fixture.write("new.txt", "new");
    let (_, mut stage) = fixture.stage(BaselineSource::Disk, Form::Copied);
    let seen = fixture.gate(&mut stage, &Change::default(), "cat a.txt data/users new.txt; ls").0;
    assert_eq!(seen, "aminenewa.txt\ndata\nlib\nnew.txt\n");
    assert_eq!((inode(&untouched), fs::metadata(untouched.trim()).unwrap().ctime_nsec()), first);
}

#[test]
fn compiler_output_passes_only_from_the_baseline_to_other_trees() {
    let fixture = project();
    let (project, mut stage) = fixture.stage(BaselineSource::Disk, Form::Copied);
    let write = |who: &str| format!("mkdir -p lib/__pycache__; echo {who} >lib/__pycache__/{who}.pyc");
    fixture.gate(&mut stage, &Change::default(), &write("baseline"));
    fixture.gate(&mut stage, &change(&project, &[("a.txt", Some("1"))]), &write("candidate"));
    let view = stage.edit(&Change::default()).unwrap();
    assert!(fixture.run(&view, &write("repairer")).0);
    stage.capture(view).unwrap();
    let last = change(&project, &[("a.txt", Some("2"))]);
    assert_eq!(fixture.gate(&mut stage, &last, "cat lib/__pycache__/*").0, "baseline\n");
}

#[test]
fn git_knows_the_projects_history_and_forgets_what_a_command_did() {
    let fixture = project();
    fixture.sh("git tag v1; git worktree add -q ../linked -b side");
    let before = fixture.contents();
    for (root, branch) in [(fixture.root.clone(), "main"), (fixture.top.join("linked"), "side")] {
        let project =
            mendgate_tree::Project::open(&root, &BaselineSource::Disk, &fixture.options(Form::Copied))
                .unwrap();
        let mut stage = TreeStage::new(&project, &StageOptions::default()).unwrap();
        let tree = change(&project, &[("a.txt", Some("edited"))]);
        let script = "git describe --tags; git branch --show-current; git diff-index --name-only HEAD; git status -s; git commit -qam more; git tag v2; ls .git/hooks";
        for _ in 0..2 {
            assert_eq!(fixture.gate(&mut stage, &tree, script).0, format!("v1\n{branch}\na.txt\n M a.txt\n"));
        }
    }
    fixture.assert_holds(&before);
}

#[test]
fn what_installers_wrote_leads_into_the_copy_and_packages_stay_as_they_are() {
    let fixture = project();
    let root = fixture.root.display().to_string();
    let moved = ["node_modules/.bin/tool", "data/CMakeCache.txt", "data/lib/site-packages/p.pth"];
    for path in moved.iter().chain(&["node_modules/p/index.js"]) {
        fixture.write(path, &format!("{root}/lib\n"));
    }
    fixture.sh("ln -s $PWD/lib node_modules/absolute; ln -s ../lib node_modules/relative");
    let (_, mut stage) = fixture.stage(BaselineSource::Disk, Form::Copied);
    let script = format!(
        "pwd; cat {}; realpath node_modules/absolute node_modules/relative; cat node_modules/p/index.js",
        moved.join(" ")
    );
    let seen = fixture.gate(&mut stage, &Change::default(), &script).0;
    let (copy, paths) = seen.split_once('\n').unwrap();
    assert_ne!(copy, root);
    assert_eq!(paths, format!("{copy}/lib\n").repeat(5) + &format!("{root}/lib\n"));
}

#[test]
fn a_huge_ignored_file_is_lent_and_a_neighbour_is_where_it_should_be() {
    let fixture = project();
    fs::File::create(fixture.root.join("data/huge")).unwrap().set_len(2 << 30).unwrap();
    fs::write(fixture.top.join("beside"), "near").unwrap();
    let project = fixture.open(BaselineSource::Disk, Form::Copied);
    let options = StageOptions { neighbours: vec![fixture.top.join("beside")], ..StageOptions::default() };
    let mut stage = TreeStage::new(&project, &options).unwrap();
    let view = stage.edit(&Change::default()).unwrap();
    assert!(view.reads.contains(&fixture.root.join("data")) && view.linked == ["data"]);
    assert_eq!(
        fixture.run(&view, "test -L data/huge; cat $(find data -type f) ../beside"),
        (true, "minenear".into())
    );
    assert!(stage.capture(view).unwrap().is_empty());
}

#[test]
fn a_run_holds_several_trees_at_once() {
    let fixture = project();
    for form in [Form::Layered, Form::Copied] {
        let project = fixture.open(BaselineSource::Disk, form);
        let held: Vec<_> = (0..4)
            .map(|number| {
                let mut stage = TreeStage::new(&project, &StageOptions::default()).unwrap();
                let view =
                    stage.checkout(&change(&project, &[("a.txt", Some(&number.to_string()))])).unwrap();
                (stage, view)
            })
            .collect();
        std::thread::scope(|scope| {
            for (number, (_, view)) in held.iter().enumerate() {
                let fixture = &fixture;
                scope.spawn(move || {
                    let seen = fixture.run(view, "cat a.txt >>data/users; cat data/users");
                    assert_eq!(seen, (true, format!("mine{number}")));
                });
            }
        });
    }
    assert_eq!(copies(&fixture), 2);
}

#[test]
fn copies_go_when_asked_for_and_with_their_project_but_not_while_in_use() {
    let fixture = project();
    let options = fixture.options(Form::Copied);
    let (_, mut stage) = fixture.stage(BaselineSource::Disk, Form::Copied);
    fixture.gate(&mut stage, &Change::default(), "true");
    clean(&fixture.root, &options, false).unwrap();
    assert_eq!(copies(&fixture), 1);
    stage.close().unwrap();

    let renamed = fixture.top.join("renamed");
    fs::rename(&fixture.root, &renamed).unwrap();
    let project =
        mendgate_tree::Project::open(&renamed, &BaselineSource::Disk, &fixture.options(Form::Copied))
            .unwrap();
    fixture.gate(
        &mut TreeStage::new(&project, &StageOptions::default()).unwrap(),
        &Change::default(),
        "true",
    );
    assert_eq!(copies(&fixture), 1);
    clean(&renamed, &options, false).unwrap();
    assert_eq!(copies(&fixture), 0);
}
