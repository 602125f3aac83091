//! What differs in git and not on disk is judged, or stops the run.

use mendgate_diff::Change;
use mendgate_tree::{BaselineSource, Drift, Form, Project};

use crate::support::{COMMIT, FORMS, Fixture, summary};

fn since_main() -> BaselineSource {
    BaselineSource::MergeBase("main".into())
}

#[track_caller]
fn assert_refused(fixture: &Fixture, baseline: BaselineSource, why: &str) {
    let error = Project::open(&fixture.root, &baseline, &fixture.options(Form::Layered)).expect_err(why);
    assert!(error.is_bad_input() && error.to_string().contains(why), "{error}");
}

fn project() -> Fixture {
    let files = ["in/a", "out/edited", "out/deleted", "out/mode", "out/same", "far/same"];
    Fixture::repository(&[&files.map(|path| (path, "1\n"))[..], &[(".gitignore", "*.o\n")]].concat())
}

const EDITS: &str =
    "git checkout -qb fix; echo 2 > in/a; echo 2 > out/edited; rm out/deleted; chmod +x out/mode
                     mkdir new; echo 2 > new/forced.o; ln -s same out/link; git add -Af";

#[test]
fn a_sparse_checkout_is_judged_as_a_full_one_is() {
    let look =
        "find . -name .git -prune -o ! -type d -printf '%P %y\\n' -type f -exec cat {} \\; | LC_ALL=C sort
                test -x out/mode && echo executable || true";
    for (baseline, commit) in [(since_main(), "git commit -qm fix"), (BaselineSource::Head, "true")] {
        let seen = |sparse: &str, form| {
            let fixture = project();
            fixture.sh(&format!("{EDITS}; {commit}; {sparse}"));
            let before = fixture.contents();
            let (project, mut stage) = fixture.stage(baseline.clone(), form);
            let change = project.working_change().clone();
            let trees = [&Change::default(), &change].map(|tree| fixture.gate(&mut stage, tree, look).0);
            assert_eq!(project.moved().unwrap(), [""; 0]);
            assert_eq!(stage.close().unwrap(), []);
            fixture.assert_holds(&before);
            (change, trees, project.identity().unwrap(), project.read("far/same").unwrap())
        };
        let full = seen("true", Form::Layered);
        assert_eq!(full.0.len(), 6);
        for (options, form) in [("", FORMS[0]), ("--sparse-index", FORMS[0]), ("--no-cone", FORMS[1])] {
            let sparse = format!("git sparse-checkout set {options} in; test ! -e out/edited; test ! -e far");
            assert_eq!(seen(&sparse, form), full, "{baseline:?} {options}");
        }
    }
}

#[test]
fn files_outside_the_checkout_are_laid_out_only_if_one_of_them_differs() {
    let fixture = project();
    fixture.sh("git sparse-checkout set in; echo 2 > in/a");
    assert_eq!(fixture.open(BaselineSource::Head, Form::Layered).files(), [".gitignore", "in/a"]);
    fixture.sh("git rm -q --sparse --cached out/deleted");
    let project = fixture.open(BaselineSource::Head, Form::Layered);
    assert_eq!(summary(project.working_change()), ["M in/a", "D out/deleted"]);
    assert!(project.files().contains(&"out/same"));
}

#[test]
fn files_outside_the_checkout_have_not_drifted() {
    let fixture = project();
    fixture.sh(&format!("{EDITS}; git sparse-checkout set in"));
    let project = fixture.open(BaselineSource::Head, Form::Layered);
    let now = fixture.open(BaselineSource::Disk, Form::Layered);
    let drift = now.drift(
        &project.identity().unwrap(),
        project.manifest().ok(),
        project.working_change(),
        &Change::default(),
    );
    assert_eq!(drift.unwrap(), Drift::None);
}

#[test]
fn a_partial_clone_that_lacks_the_files_is_told_to_check_them_out() {
    let fixture = project();
    fixture.sh("git checkout -qb fix; echo 2 > out/edited; git commit -qam fix; git config uploadpack.allowFilter true
                cd ..; mv project origin; git clone -q --filter=blob:none --sparse file://$PWD/origin project");
    assert_refused(&fixture, BaselineSource::MergeBase("origin/main".into()), "git sparse-checkout add");
}

#[test]
fn a_version_that_only_git_holds_stops_the_run() {
    for (script, why) in [
        ("echo 2 > in/a; git add in/a; echo 1 > in/a", "`in/a` cannot be judged: git holds a version"),
        ("echo 2 > new; git add new; rm new", "`new` cannot be judged: git holds a version"),
        ("git update-index --chmod=+x in/a; git config core.fileMode false", "git holds a version"),
        ("echo 2 > new; git add new; git update-index --assume-unchanged new; rm new", "git holds a version"),
        (
            "echo 2 > in/a; git add in/a; git update-index --assume-unchanged in/a; echo 3 > in/a",
            "told not to look",
        ),
        (
            "echo 2 > in/a; git add in/a; git update-index --skip-worktree in/a; echo 3 > in/a",
            "told not to look",
        ),
        ("git rm -q --cached in/a; echo a >> .git/info/exclude", "deleted in git, but still on disk"),
        ("mkdir .mendgate; touch .mendgate/run; git add -f .mendgate", "keeps for itself"),
    ] {
        let fixture = project();
        fixture.sh(&format!("mkdir -p .git/info; git checkout -qb fix; {script}"));
        assert_refused(&fixture, BaselineSource::Head, why);
        fixture.sh("git commit -qm fix");
        assert_refused(&fixture, since_main(), why);
    }
}

#[test]
fn ordinary_staging_does_not() {
    for (script, expected) in [
        ("echo 2 > in/a; git add in/a; echo 3 > in/a", &["M in/a"][..]),
        ("echo 2 > in/a; git add in/a; git update-index --assume-unchanged in/a", &["M in/a"]),
        ("echo 2 > in/a; git add in/a; git update-index --skip-worktree in/a; rm in/a", &["M in/a"]),
        ("git config core.fileMode false; git update-index --chmod=+x in/a; chmod +x in/a", &["M in/a"]),
        ("touch new; git add -N new; rm new", &[]),
        (
            r"printf '1\r\n' > in/a; git commit -qam crlf; git config core.autocrlf input; git add --renormalize in/a",
            &[],
        ),
    ] {
        let fixture = project();
        fixture.sh(script);
        assert_eq!(fixture.uncommitted(), expected, "{script}");
    }
}

#[test]
fn a_submodule_that_moved_is_judged_only_as_git_names_it() {
    let fixture = project();
    fixture.sh(&format!(
        "mkdir ../lib; (cd ../lib; echo old > l; {COMMIT})
         git -c protocol.file.allow=always submodule add -q ../lib lib"
    ));
    assert_eq!(fixture.uncommitted(), ["A .gitmodules", "A lib/l"]);
    fixture.sh(
        "git commit -qm lib; git checkout -qb fix; (cd lib; echo new > l; git commit -qam new); git add lib",
    );
    assert_eq!(fixture.uncommitted(), ["M lib/l"]);

    fixture.sh("git -C lib checkout -q HEAD~");
    assert_refused(&fixture, BaselineSource::Head, "checked out at another commit");
    fixture.sh("git commit -qm moved");
    assert_refused(&fixture, since_main(), "checked out at another commit");
    fixture.sh("git submodule deinit -q -f lib");
    assert_refused(&fixture, since_main(), "git submodule update --init");
    fixture.sh("git submodule update -q --init");
    assert_eq!(summary(fixture.open(since_main(), Form::Layered).working_change()), ["M lib/l"]);
    fixture.sh("git rm -q lib");
    assert_refused(&fixture, since_main(), "the submodule is removed");
}
