//! Trees in memory and on disk, and random ones.
#![allow(clippy::unwrap_used, reason = "a helper's failure is the test's")]

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use mendgate_diff::{Change, Entry, Mode, Patch, PatchError};

pub type Tree = BTreeMap<String, Entry>;

pub fn tree(files: &[(&str, &str)]) -> Tree {
    files.iter().map(|(path, text)| (path.to_string(), Entry::file(text))).collect()
}

pub fn between(old: &Tree, new: &Tree) -> Change {
    let mut change = Change::default();
    for path in old.keys().chain(new.keys()) {
        change.set(path, old.get(path).cloned(), new.get(path).cloned());
    }
    change
}

pub fn patched(old: &Tree, patch: impl AsRef<[u8]>) -> Result<Tree, PatchError> {
    let change = Patch::parse(patch.as_ref())?.apply(|path| old.get(path).cloned())?;
    let mut new = old.clone();
    for (path, file) in change.files() {
        match &file.after {
            Some(entry) => new.insert(path.to_owned(), entry.clone()),
            None => new.remove(path),
        };
    }
    Ok(new)
}

/// Runs a shell script in `dir`, and gives its output.
pub fn sh(dir: &Path, script: &str) -> Vec<u8> {
    let output = Command::new("sh")
        .args(["-ec", script])
        .current_dir(dir)
        .envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")])
        .envs(["AUTHOR", "COMMITTER"].map(|who| (format!("GIT_{who}_NAME"), "A")))
        .envs(["AUTHOR", "COMMITTER"].map(|who| (format!("GIT_{who}_EMAIL"), "a@example.invalid")))
        .output()
        .unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Makes `dir` hold just `tree`, and its `.git`.
pub fn write(dir: &Path, tree: &Tree) {
    fs::create_dir_all(dir).unwrap();
    for entry in fs::read_dir(dir).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != ".git") {
        fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path())).unwrap();
    }
    for (path, entry) in tree {
        let path = dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if entry.mode == Mode::Symlink {
            symlink(OsStr::from_bytes(&entry.bytes), path).unwrap();
        } else {
            fs::write(&path, &entry.bytes).unwrap();
            let mode = if entry.mode == Mode::Executable { 0o755 } else { 0o644 };
            fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        }
    }
}

pub fn read(dir: &Path) -> Tree {
    let (mut tree, mut pending) = (Tree::new(), vec![dir.to_owned()]);
    while let Some(path) = pending.pop() {
        let metadata = path.symlink_metadata().unwrap();
        let (bytes, mode) = if metadata.is_dir() {
            let inside = fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path());
            pending.extend(inside.filter(|path| !path.ends_with(".git")));
            continue;
        } else if metadata.is_symlink() {
            (fs::read_link(&path).unwrap().as_os_str().as_bytes().to_vec(), Mode::Symlink)
        } else {
            let executable = metadata.permissions().mode() & 0o100 != 0;
            (fs::read(&path).unwrap(), if executable { Mode::Executable } else { Mode::File })
        };
        let name = path.strip_prefix(dir).unwrap().to_str().unwrap();
        tree.insert(name.to_owned(), Entry { bytes: bytes.into(), mode });
    }
    tree
}

const PATHS: [&str; 13] = [
    "a",
    "a/x",
    "b/x",
    "b/a/x",
    "src/lib.rs",
    "two words.txt",
    "d e/f b/g",
    "é.txt",
    "q\"t",
    "tab\tname",
    "nl\nname",
    "-",
    "end ",
];
/// Lines that look like a patch's own, or that a careless reader would change.
const LINES: [&[u8]; 24] = [
    b"one\n",
    b"two\n",
    b"three\n",
    b"two \n",
    b"two\r\n",
    b"\n",
    b"\r\n",
    b" \n",
    b"-- a/x\n",
    b"++ b/x\n",
    b"- \n",
    b"-\n",
    b"--\n",
    b"@@ -1 +1 @@\n",
    b"diff --git a/x b/x\n",
    b"\\ No newline at end of file\n",
    b"```\n",
    b"\xef\xbb\xbfmarked\n",
    b"\xef\xbb\xbf",
    b"\xff\xfe not UTF-8\n",
    b"\x1b[1m--- red\x1b[m\n",
    b"2.47.0\n",
    b"no end",
    b"bare\r",
];

fn random_entry(rng: &mut Rng, near: Option<&Entry>) -> Entry {
    let mode = [Mode::File, Mode::File, Mode::File, Mode::Executable][rng.usize(..4)];
    let start = near.map_or(&[][..], |entry| &entry.bytes);
    let bytes = match rng.u8(..12) {
        0 => return Entry { bytes: [&b"a"[..], b"../x y"][rng.usize(..2)].into(), mode: Mode::Symlink },
        1 => [start, &[0], &(0..rng.usize(..300)).map(|_| rng.u8(..)).collect::<Vec<_>>()].concat(),
        2 => Vec::new(),
        _ => {
            let mut lines: Vec<_> = start.split_inclusive(|&byte| byte == b'\n').collect();
            for _ in 0..rng.usize(..if near.is_some() { 5 } else { 40 }) {
                let at = rng.usize(..=lines.len());
                if at < lines.len() && near.is_some() && rng.bool() {
                    lines.remove(at);
                } else {
                    lines.insert(at, LINES[rng.usize(..LINES.len())]);
                }
            }
            lines.concat()
        }
    };
    Entry { bytes: bytes.into(), mode }
}

/// A tree that is some edits, moves, additions and deletions away from `near`.
pub fn random_tree(rng: &mut Rng, near: &Tree) -> Tree {
    let mut tree = Tree::new();
    for path in PATHS {
        let old = near.get(path);
        let entry = match rng.u8(..8) {
            0 => None,
            1 => near.get(PATHS[rng.usize(..PATHS.len())]).cloned(),
            2 => old.cloned(),
            _ => Some(random_entry(rng, old)),
        };
        if path != "a/x" || !tree.contains_key("a") {
            tree.extend(entry.filter(|_| path != "a" || rng.bool()).map(|entry| (path.to_owned(), entry)));
        }
    }
    tree
}

pub fn random_pair(seed: u64) -> (Tree, Tree) {
    let mut rng = Rng::with_seed(seed);
    let old = random_tree(&mut rng, &Tree::new());
    let new = random_tree(&mut rng, &old);
    (old, new)
}
