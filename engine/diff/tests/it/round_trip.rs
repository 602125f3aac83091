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
fn any_lines_can_be_set_apart_and_the_edits_still_make_the_change() {
    let mut set_apart = 0;
    for seed in 0..300 {
        let (old, new) = random_pair(seed);
        let (change, mut rng) = (between(&old, &new), fastrand::Rng::with_seed(seed));
        let mut insertions = mendgate_diff::Insertions::default();
        for (path, _) in change.files() {
            (0..3).map(|_| rng.usize(..9)).for_each(|start| insertions.push(path, start..start + start % 3));
        }
        let edits = insertions.edits(&change);
        assert_eq!(insertions.only(&change, &edits), change, "seed {seed}");
        edits.iter().for_each(|edit| drop(insertions.only(&change, std::slice::from_ref(edit))));
        set_apart += usize::from(edits != change.edits());
    }
    assert!(set_apart > 50, "{set_apart}");
}

#[test]
fn edits_are_kept_one_by_one() {
    let change = between(&tree(&[("f", "a\nb\nc\n")]), &tree(&[("f", "A\nb\nC\n")]));
    let edits = change.edits();
    assert_eq!(edits.iter().map(|edit| edit.old.clone()).collect::<Vec<_>>(), [0..1, 2..3]);
    assert_eq!(change.only(&edits[1..]).get("f").unwrap().after, Some(Entry::file("a\nb\nC\n")));
    assert_ne!(change.digest(), change.only(&edits[1..]).digest());
}
