use mendgate_diff::{Change, Entry};

use crate::support::{between, patched, random_pair, read, sh, tree, write};

#[test]
fn a_written_patch_reads_back_exactly() {
    for seed in 0..1500 {
        let (old, new) = random_pair(seed);
        let patch = between(&old, &new).to_patch();
        let change = patched(&old, &patch).map(|result| between(&new, &result));
        assert_eq!(change, Ok(Change::default()), "seed {seed}");
    }
}

#[test]
fn git_applies_a_written_patch_exactly() {
    let dir = tempfile::tempdir().unwrap();
    let project = dir.path().join("project");
    for seed in 0..60 {
        let (old, new) = random_pair(seed);
        write(&project, &old);
        std::fs::write(dir.path().join("patch"), between(&old, &new).to_patch()).unwrap();
        sh(&project, "git init -q; git apply --whitespace=nowarn ../patch");
        assert_eq!(between(&new, &read(&project)), Change::default(), "seed {seed}");
    }
}

#[test]
fn all_edits_make_the_change_and_any_part_of_them_is_a_patch() {
    for seed in 0..300 {
        let (old, new) = random_pair(seed);
        let change = between(&old, &new);
        let mut edits = change.edits();
        assert_eq!(change.only(&edits), change, "seed {seed}");

        let mut rng = fastrand::Rng::with_seed(seed);
        edits.retain(|_| rng.bool());
        let part = change.only(&edits);
        if !part.is_empty() {
            assert_eq!(between(&old, &patched(&old, part.to_patch()).unwrap()), part, "seed {seed}");
        }
        assert_eq!(change.then(&change.reversed()), Change::default());
    }
}

#[test]
fn edits_are_kept_one_by_one() {
    let change = between(&tree(&[("f", "a\nb\nc\n")]), &tree(&[("f", "A\nb\nC\n")]));
    let edits = change.edits();
    assert_eq!(edits.iter().map(|edit| edit.old.clone()).collect::<Vec<_>>(), [0..1, 2..3]);
    assert_eq!(change.only(&edits[1..]).get("f").unwrap().after, Some(Entry::file("a\nb\nC\n")));
    assert_ne!(change.digest(), change.only(&edits[1..]).digest());
}
