//! What is in a baseline, and in the change from it.

use mendgate_diff::Mode;
use mendgate_tree::{BaselineSource, Form, Project, TreeError};

use crate::support::{COMMIT, Fixture, summary, text};

#[test]
fn the_working_change_is_all_uncommitted_work() {
    let names = ["staged", "unstaged", "deleted", "mode", "same", "hidden", "forced.log", "moved"];
    let fixture = Fixture::repository(&names.map(|name| (name, "1\n")));
    fixture.sh("echo '*.log' > .gitignore; git add .gitignore; git commit -qm ignore
                echo 2 > staged; git add staged; echo 2 > unstaged; rm deleted; chmod +x mode; touch same
                git update-index --assume-unchanged hidden; echo 2 > hidden; echo 2 > forced.log
                git mv moved there; echo 2 > untracked; echo 2 > ignored.log; ln -s /nowhere link; mkfifo pipe");
    let expected = "D deleted, M forced.log, M hidden, A link, M mode, D moved, M staged, A there, M unstaged, A untracked";
    assert_eq!(fixture.uncommitted().join(", "), expected);

    let head = fixture.open(BaselineSource::Head, Form::Layered);
    assert_eq!(text(head.read("staged").unwrap()), "1\n");
    assert_eq!(head.read("mode").unwrap().unwrap().mode, Mode::File);
    assert!(head.files().contains(&"deleted") && !head.files().contains(&"untracked"));
    let disk = fixture.open(BaselineSource::Disk, Form::Layered);
    assert!(disk.working_change().is_empty());
    assert_eq!(text(disk.read("link").unwrap()), "/nowhere");
}

#[test]
fn ignores_what_git_ignores() {
    let rules = "\u{feff}*.log\r\n!keep.log\r\n/top\nbuild/\n!build/x\n**/deep/*.c\n{a,b}\n\\#hash\nspace  \n[xy].o\ndoc/**\n";
    let paths = "a.log keep.log s/b.log s/t/c.log top s/top build/x s/build d/deep/e.c d/deep/f/g.c a {a,b} #hash \
                 space x.o z.o doc/a/b local s/only t/only";
    let mut files = vec![(".gitignore", rules), ("s/.gitignore", "!b.log\n/only\n")];
    files.extend(paths.split_whitespace().map(|path| (path, "text")));
    let fixture = Fixture::folder(&files);
    let by_git = fixture.sh(
        "git init -q; mkdir -p .git/info; echo local > .git/info/exclude; git ls-files -o --exclude-standard",
    );
    assert_eq!(fixture.open(BaselineSource::Disk, Form::Layered).files(), by_git.lines().collect::<Vec<_>>());
}

#[test]
fn a_change_cannot_hide_its_files_with_gitignore() {
    for frozen in [false, true] {
        let fixture = Fixture::repository(&[(".gitignore", "*.log\n*.dat\n"), ("tests/t.py", "")]);
        let folder = fixture.top.join("frozen");
        fixture.open(BaselineSource::Disk, Form::Layered).freeze(&folder).unwrap();
        fixture.sh("printf '*.log\\nconftest.py\\n' > .gitignore; touch conftest.py run.log now.dat
                    mkdir tests/sub .cache; for d in tests tests/sub .cache; do echo '*' > $d/.gitignore; touch $d/x; done");
        let project = fixture
            .open(if frozen { BaselineSource::Frozen(folder) } else { BaselineSource::Head }, Form::Layered);
        let expected = "M .gitignore, A conftest.py, A now.dat, A tests/.gitignore, A tests/sub/.gitignore, \
                        A tests/sub/x, A tests/x";
        assert_eq!(summary(project.working_change()).join(", "), expected);
        assert_eq!(project.moved().unwrap(), [""; 0]);
    }
}

#[test]
fn a_patch_is_refused_where_no_change_may_go() {
    let fixture = Fixture::repository(&[(".gitignore", "dist/\n"), ("src/a", "")]);
    fixture.sh("mkdir ../outside; ln -s ../outside out");
    let project = fixture.open(BaselineSource::Disk, Form::Layered);
    for (path, why) in
        [("dist/a.js", "ignored"), ("__pycache__/a.pyc", "ignored"), ("out/x", "a link"), ("src", "a folder")]
    {
        let patch = format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n");
        let error = project.resolve_patch(patch.as_bytes()).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(why), "{error}");
    }
}

#[test]
fn a_frozen_baseline_outlives_edits_and_commits_and_notices_damage() {
    let fixture = Fixture::repository(&[("a", "1\n"), ("b", "1\n")]);
    fixture.sh("echo dirty > a; mkdir own; echo '*' > own/.gitignore; touch own/x");
    let folder = fixture.top.join("frozen");
    let start = fixture.open(BaselineSource::Disk, Form::Layered);
    start.freeze(&folder).unwrap();
    let identity = start.identity().unwrap();
    fixture.sh("echo fixed > a; rm b; echo > c; git add -A; git commit -qm work");

    let project = fixture.open(BaselineSource::Frozen(folder.clone()), Form::Layered);
    assert_eq!(summary(project.working_change()), ["M a", "D b", "A c"]);
    assert_eq!((text(project.read("a").unwrap()), project.identity().unwrap()), ("dirty\n".into(), identity));

    fixture.sh("echo tampered > ../frozen/content");
    let opened =
        Project::open(&fixture.root, &BaselineSource::Frozen(folder), &fixture.options(Form::Layered));
    assert!(matches!(opened, Err(TreeError::Damaged { .. })));
}

#[test]
fn identity_follows_content_alone() {
    let fixture = Fixture::repository(&[("a", "1\n"), ("d/b", "2\n")]);
    let identity = |baseline| fixture.open(baseline, Form::Layered).identity().unwrap();
    let first = identity(BaselineSource::Disk);
    fixture.sh("touch a");
    assert_eq!(identity(BaselineSource::Disk), first);
    assert_eq!(
        Fixture::folder(&[("a", "1\n"), ("d/b", "2\n")])
            .open(BaselineSource::Disk, Form::Layered)
            .identity()
            .unwrap(),
        first
    );
    for edit in ["echo 3 > a", "echo 1 > a; chmod +x a", "chmod -x a; mv d e"] {
        fixture.sh(edit);
        assert_ne!(identity(BaselineSource::Disk), first, "{edit}");
        assert_eq!(identity(BaselineSource::Head), first, "{edit}");
    }
}

#[test]
fn edits_during_a_run_are_noticed() {
    let fixture = Fixture::repository(&[("a", "1\n"), ("b", "1\n"), ("c", "1\n"), (".gitignore", "*.log\n")]);
    let project = fixture.open(BaselineSource::Head, Form::Layered);
    fixture.sh("touch c x.log");
    assert_eq!(project.moved().unwrap(), [""; 0]);
    fixture.sh("cp -p a ../a; echo 2 > a; touch -r ../a a; rm b; touch new");
    assert_eq!(project.moved().unwrap(), ["a", "b", "new"]);
    assert!(matches!(project.read("a"), Err(TreeError::Moved { .. })));
}

#[test]
fn our_own_redirected_output_is_no_part_of_the_project() {
    let fixture = Fixture::repository(&[("a", "")]);
    let redirect = ["sh", "-c", "exec \"$@\" 2> \"$FIXTURE/project/errors.txt\"", "sh"];
    assert!(
        fixture.start_child(&redirect, "baseline::child_logs_into_the_project").wait().unwrap().success()
    );
}

#[test]
#[ignore = "started by another test"]
fn child_logs_into_the_project() {
    let fixture = Fixture::of_parent();
    fixture.write("tee.log", "");
    let project = fixture.open(BaselineSource::Head, Form::Layered);
    eprintln!("progress");
    fixture.write("tee.log", "progress");
    assert!(project.working_change().is_empty() && project.moved().unwrap().is_empty());
    println!("ready");
}

#[test]
fn odd_and_large_files_matter_only_if_they_change() {
    let fixture = Fixture::folder(&[("a", "")]);
    fixture.sh("echo 1 > $(printf 'bad\\377'); git init -q; git add -A; git commit -qm c; touch bad*; truncate -s 65M big");
    let project = fixture.open(BaselineSource::Disk, Form::Layered);
    assert_eq!((project.files(), project.identity().unwrap().len()), (vec!["a", "big"], 64));
    let refusal = || {
        Project::open(&fixture.root, &BaselineSource::Head, &fixture.options(Form::Layered))
            .unwrap_err()
            .to_string()
    };
    assert!(refusal().contains("`big` cannot be part of a change: it is larger than 64 MiB"));
    fixture.sh("rm big; for f in bad*; do echo 2 > $f; done");
    assert!(refusal().contains("`bad\\xff` cannot be part of a change: its name is not UTF-8"));
}

#[test]
fn a_project_of_many_folders_is_listed_whole() {
    // With long names the index is large, and the folders are listed while it is read.
    for top in ["d".to_owned(), vec!["d".repeat(240); 3].join("/")] {
        let fixture = Fixture::folder(&[]);
        (0..300).for_each(|n| fixture.write(&format!("{top}{}/e{n}/f", n % 7), "1"));
        let edits = "echo 2 > @1/e1/f; rm -r @2/e2 @3/e3; ln -s e10 @3/e3; mkdir @4/n; touch @4/e4/g @4/n/f";
        fixture.sh(&format!("{COMMIT}; {}", edits.replace('@', &top)));
        assert_eq!(
            fixture.uncommitted().join(", ").replace(&top, "d"),
            "M d1/e1/f, D d2/e2/f, A d3/e3, D d3/e3/f, A d4/e4/g, A d4/n/f"
        );
        let (project, last) = (fixture.open(BaselineSource::Disk, Form::Layered), format!("{top}5/e299/f"));
        fixture.write(&last, "2");
        assert_eq!((project.files().len(), project.moved().unwrap()), (301, vec![last]));
    }
}
