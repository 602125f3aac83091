//! The shapes that a project comes in.

use mendgate_tree::{BaselineSource, Form, Options, Project, TreeError};

use crate::support::{COMMIT, FORMS, Fixture, change, summary, text};

fn open(fixture: &Fixture, dir: &str, baseline: BaselineSource) -> Result<Project, TreeError> {
    Project::open(&fixture.root.join(dir), &baseline, &fixture.options(Form::Layered))
}

#[track_caller]
fn assert_refused(opened: Result<Project, TreeError>, why: &str) {
    let error = opened.expect_err(why);
    assert!(error.is_bad_input() && error.to_string().contains(why), "{error}");
}

#[test]
fn a_folder_with_no_repository_leaves_out_litter() {
    let litter = [
        "__pycache__/m.pyc",
        ".pytest_cache/v",
        "web/node_modules/x/i.js",
        "rs/target/debug/x",
        ".mendgate/r",
    ];
    let own = ["docs/target/page.md", "m.py", "rs/Cargo.toml"];
    let environment = ["py3/pyvenv.cfg", "py3/bin/python", "m.egg-info/PKG-INFO"];
    let files: Vec<_> = litter.iter().chain(&own).chain(&environment).map(|path| (*path, "")).collect();
    let fixture = Fixture::folder(&files);
    let project = open(&fixture, "", BaselineSource::Disk).unwrap();
    assert_eq!((project.files(), project.commit()), (own.to_vec(), None));
    assert_eq!(project.read("__pycache__/m.pyc").unwrap(), None);
    assert_refused(open(&fixture, "", BaselineSource::Head), "not kept in git");
    assert_refused(open(&fixture, "nowhere", BaselineSource::Disk), "nowhere");
}

#[test]
fn a_repository_with_no_commit() {
    let fixture = Fixture::folder(&[("a", "1"), ("b", "2"), (".gitignore", "b\n")]);
    fixture.sh("git init -q");
    assert_eq!(open(&fixture, "", BaselineSource::Disk).unwrap().files(), [".gitignore", "a"]);
    assert_refused(open(&fixture, "", BaselineSource::Head), "has no commit");
}

#[test]
fn a_subfolder_belongs_to_its_repository_unless_it_is_ignored() {
    let fixture =
        Fixture::repository(&[("app/m.py", "1\n"), ("lib/l.py", "2\n"), (".gitignore", "/scratch/\n")]);
    fixture.write("scratch/demo/d.py", "3\n");
    let project = open(&fixture, "app", BaselineSource::Head).unwrap();
    assert_eq!((project.root(), project.prefix()), (&*fixture.root, "app"));
    for name in ["m.py", "app/m.py"] {
        let patch = format!("--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-1\n+9\n");
        assert_eq!(summary(&project.resolve_patch(patch.as_bytes()).unwrap()), ["M app/m.py"]);
        let error = project.resolve_patch(patch.replace("\n-1", "\n-7").as_bytes()).unwrap_err();
        assert!(error.to_string().contains("hunk 1 of `app/m.py`"), "{error}");
    }

    let demo = open(&fixture, "scratch/demo", BaselineSource::Disk).unwrap();
    assert_eq!((demo.root(), demo.files()), (&*fixture.root.join("scratch/demo"), vec!["d.py"]));
    assert_eq!(Project::find_root(demo.root()).unwrap(), demo.root());
}

#[test]
fn a_linked_worktree() {
    let fixture = Fixture::repository(&[("a", "1\n")]);
    fixture.sh("git worktree add -q ../linked; echo 2 > ../linked/a");
    let project = open(&fixture, "../linked", BaselineSource::Head).unwrap();
    assert_eq!(project.git_dirs(), [fixture.root.join(".git")]);
    assert_eq!((project.files(), summary(project.working_change())), (vec!["a"], vec!["M a".into()]));
}

#[test]
fn a_submodules_files_are_the_projects() {
    for form in FORMS {
        let fixture = Fixture::repository(&[(".gitignore", "*.txt\n")]);
        fixture.sh(&format!(
            "mkdir ../lib; (cd ../lib; echo old > l.txt; echo '*.o' > .gitignore; {COMMIT})
             git -c protocol.file.allow=always submodule add -q ../lib vendor/lib; git commit -qm sub
             cd vendor/lib; echo new > l.txt; git commit -qam new; echo > added.txt; echo > built.o"
        ));
        assert_eq!(fixture.uncommitted(), ["A vendor/lib/added.txt", "M vendor/lib/l.txt"]);
        let before = fixture.contents();
        let (project, mut stage) = fixture.stage(BaselineSource::Head, form);
        assert_eq!(text(project.read("vendor/lib/l.txt").unwrap()), "old\n");
        let look = "cat vendor/lib/l.txt; ls vendor/lib";
        assert_eq!(fixture.gate(&mut stage, &change(&project, &[]), look).0, "old\nbuilt.o\nl.txt\n");
        stage.close().unwrap();
        fixture.assert_holds(&before);
    }
}

#[test]
fn a_submodule_that_is_not_checked_out_is_no_change() {
    let fixture = Fixture::repository(&[("a", "")]);
    fixture.sh(
        "mkdir sub; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; git commit -qm sub",
    );
    assert_eq!(fixture.uncommitted(), [""; 0]);
}

#[test]
fn the_merge_base_is_where_the_branch_left_and_a_shallow_clone_lacks_it() {
    let fixture = Fixture::repository(&[("a", "1\n"), ("b", "1\n"), ("gone", "1\n")]);
    let fork = fixture.sh("git rev-parse HEAD");
    fixture.sh("git checkout -qb fix; echo 2 > a; git rm -q gone; git commit -qam fix
                git checkout -q main; echo 2 > b; git commit -qam other; git checkout -q fix; echo > c
                git clone -q --depth 1 --no-single-branch file://$PWD ../shallow");
    let project = open(&fixture, "", BaselineSource::MergeBase("main".into())).unwrap();
    assert_eq!(project.commit(), Some(fork.trim()));
    assert_eq!(summary(project.working_change()), ["M a", "A c", "D gone"]);
    assert_refused(open(&fixture, "", BaselineSource::MergeBase("mian".into())), "`mian` is not a commit");
    assert_refused(open(&fixture, "", BaselineSource::MergeBase("--all".into())), "is not a commit");
    for base in ["origin/main", "absent"] {
        assert_refused(
            open(&fixture, "../shallow", BaselineSource::MergeBase(base.into())),
            "git fetch --unshallow",
        );
    }
    assert!(open(&fixture, "../shallow", BaselineSource::Head).unwrap().working_change().is_empty());
}

#[test]
fn a_merge_conflict_is_an_uncommitted_change() {
    let fixture = Fixture::repository(&[("a", "1\n")]);
    fixture.sh("git checkout -qb other; echo 2 > a; git commit -qam 2; git checkout -q main; echo 3 > a
                git commit -qam 3; git merge other || true");
    let project = open(&fixture, "", BaselineSource::Head).unwrap();
    assert_eq!(
        (summary(project.working_change()), text(project.read("a").unwrap())),
        (vec!["M a".into()], "3\n".into())
    );
}

#[test]
fn state_may_not_be_inside_the_project_but_runs_may() {
    let fixture = Fixture::folder(&[("a", ""), ("out/runs/1/result.json", "")]);
    assert_refused(
        Project::open(&fixture.root, &BaselineSource::Disk, &Options::new(fixture.root.join("s"))),
        "inside",
    );
    assert!(!fixture.root.join("s").exists());
    let options = Options { runs: Some(fixture.root.join("out/runs")), ..fixture.options(Form::Layered) };
    assert_eq!(Project::open(&fixture.root, &BaselineSource::Disk, &options).unwrap().files(), ["a"]);
}
