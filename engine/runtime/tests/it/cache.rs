//! Compiled code on disk.

#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mendgate_runtime::types::{BudgetAction, BudgetRequest};
use mendgate_runtime::{DiskCache, Role, Runtime, Sources};

use crate::guest::{LIMITS, policy, stores};

/// A runtime as a new process would have it.
fn restart(dir: &Path) -> Runtime {
    Runtime::new(Some(Arc::new(DiskCache::open(dir)))).unwrap()
}

fn stalling() -> Vec<u8> {
    policy(Role::Budget, "", &stores(&[(0, 2)]))
}

fn action(dir: &Path, bytes: &[u8]) -> BudgetAction {
    let policy = restart(dir).load("p.wasm", bytes, Role::Budget, "{}", LIMITS).unwrap();
    policy.decide(&BudgetRequest::default(), &Sources::new()).answer.unwrap().action
}

fn entries(dir: &Path) -> Vec<PathBuf> {
    fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// A cache that holds the code of [`stalling`], and that entry.
fn warm() -> (tempfile::TempDir, PathBuf, PathBuf) {
    let home = tempfile::tempdir().unwrap();
    let dir = home.path().join("cache/code");
    assert!(!restart(&dir).is_compiled(&stalling()));
    assert_eq!(action(&dir, &stalling()), BudgetAction::Stalled);
    let [entry] = entries(&dir).try_into().unwrap();
    (home, dir, entry)
}

#[test]
fn code_is_compiled_once_and_kept_private() {
    let (_home, dir, entry) = warm();
    let before = fs::metadata(&entry).unwrap();
    assert!(restart(&dir).is_compiled(&stalling()));
    assert_eq!(action(&dir, &stalling()), BudgetAction::Stalled);
    assert_eq!(fs::metadata(&entry).unwrap().ino(), before.ino(), "it was written again");
    assert_eq!((fs::metadata(&dir).unwrap().mode() & 0o777, before.mode() & 0o777), (0o700, 0o600));
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let (_home, dir, entry) = warm();
    let whole = fs::read(&entry).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 3] ^= 1;
    for damaged in [&[], &whole[..3], &whole[..whole.len() / 2], &flipped, &vec![0; whole.len()]] {
        fs::write(&entry, damaged).unwrap();
        assert_eq!(action(&dir, &stalling()), BudgetAction::Stalled);
        assert!(fs::read(&entry).unwrap() == whole);
    }
}

#[test]
fn an_entry_under_another_name_is_not_run() {
    let (_home, dir, entry) = warm();
    let proceeding = policy(Role::Budget, "", "");
    assert_eq!(action(&dir, &proceeding), BudgetAction::Proceed);
    fs::rename(entries(&dir).iter().find(|other| **other != entry).unwrap(), &entry).unwrap();
    assert_eq!(action(&dir, &stalling()), BudgetAction::Stalled);
}

#[test]
fn what_others_could_write_is_not_used() {
    let (_home, dir, entry) = warm();
    fs::set_permissions(&entry, Permissions::from_mode(0o660)).unwrap();
    assert!(!restart(&dir).is_compiled(&stalling()));

    fs::remove_file(&entry).unwrap();
    fs::set_permissions(&dir, Permissions::from_mode(0o1777)).unwrap();
    assert!(!DiskCache::open(&dir).is_trusted());
    assert_eq!(action(&dir, &stalling()), BudgetAction::Stalled);
    assert!(entries(&dir).is_empty());
}

#[test]
fn a_cache_that_cannot_be_made_only_costs_time() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(action(&file.path().join("cache"), &stalling()), BudgetAction::Stalled);
}

#[test]
fn runtimes_that_fill_it_at_once_leave_one_entry() {
    let (home, bytes) = (tempfile::tempdir().unwrap(), stalling());
    let dir = home.path().join("cache");
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(action(&dir, &bytes), BudgetAction::Stalled));
        }
    });
    assert_eq!(entries(&dir).len(), 1);
}
