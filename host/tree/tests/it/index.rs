//! Git's index in each of its forms.

use mendgate_tree::{BaselineSource, Form, Project, TreeError};

use crate::support::{Fixture, summary};

#[test]
fn every_form_of_index_gives_the_same_change_with_either_hash() {
    let forms = [
        "git update-index --index-version 2",
        "git update-index --index-version 4",
        "git config splitIndex.maxPercentChange 100; git update-index --split-index",
        "git config splitIndex.maxPercentChange 100; git update-index --index-version 4 --split-index",
        "git config index.threads 4; git config index.recordOffsetTable true; git update-index --index-version 4",
        "git config index.skipHash true; git update-index --untracked-cache --force-write-index; git status",
        "git sparse-checkout set in",
        "git sparse-checkout set --sparse-index in; git ls-files --sparse | grep -qx out/",
        "git worktree add -q ../linked; rm -r in out; mv .git ../repository; echo gitdir: ../repository > .git; git checkout -q .",
    ];
    for (hash, form) in ["sha1", "sha256"].into_iter().flat_map(|hash| forms.map(|form| (hash, form))) {
        let files = ["in/staged", "in/edited", "in/removed", "in/same", "out/deep/b", "out/c"];
        let fixture = Fixture::folder(&files.map(|path| (path, "1\n")));
        fixture.sh(&format!(
            "git init -q --object-format={hash}; echo '*.o' > .gitignore; git add -A; git commit -qm c; {form}
             cd in; echo 2 > staged; echo 2 > edited; echo 2 > forced.o; echo 2 > intended; touch stray.o
             git add -f staged forced.o; git add -N intended; git rm -q removed"
        ));
        let expected = ["M in/edited", "A in/forced.o", "A in/intended", "D in/removed", "M in/staged"];
        assert_eq!(fixture.uncommitted(), expected, "{hash}: {form}");
        // Only the index tells that the ignored file is tracked.
        assert!(
            fixture.open(BaselineSource::Disk, Form::Layered).files().contains(&"in/forced.o"),
            "{hash}: {form}"
        );
    }
}

#[test]
fn a_file_that_the_index_describes_is_not_read() {
    // Its committed version needs a filter, so any doubt about the file would be an error.
    let fixture = Fixture::folder(&[(".gitattributes", "secret filter=rot\n"), ("secret", "plain\n")]);
    fixture.sh("git init -q; for s in clean smudge; do git config filter.rot.$s 'tr a-z n-za-m'; done
                git add -A; git commit -qm c; git update-index --index-version 4 --split-index");
    assert_eq!(summary(fixture.open(BaselineSource::Head, Form::Layered).working_change()), [""; 0]);
}

#[test]
fn a_damaged_index_is_an_error() {
    let fixture = Fixture::repository(&[("a", ""), ("d/b", "")]);
    let path = fixture.root.join(".git/index");
    let whole = std::fs::read(&path).unwrap();
    let open = || Project::open(&fixture.root, &BaselineSource::Disk, &fixture.options(Form::Layered));
    for damaged in [&[][..], &whole[..11], &whole[..70], &whole[..whole.len() - 1], &[0xff; 200]] {
        std::fs::write(&path, damaged).unwrap();
        assert!(matches!(open(), Err(TreeError::Damaged { .. })), "{} bytes", damaged.len());
    }
    std::fs::write(&path, whole).unwrap();
    fixture.sh("git update-index --split-index; rm .git/sharedindex.*");
    assert!(matches!(open(), Err(TreeError::Damaged { .. })));
}
