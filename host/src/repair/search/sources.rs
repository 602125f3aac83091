//! The code that is searched, and finding it by the paths that tools print.

use std::collections::HashMap;
use std::ops::Range;

use mendgate_engine::{Bench, Change, Entry, Fault, FileMode, RepairRequest};
use mendgate_syntax::{Program, Role, role_of};

use super::clues;

const MAX_FILES: usize = 2000;
const MAX_BYTES: usize = 8 << 20;
/// A larger file is generated or bundled.
const MAX_FILE_BYTES: usize = 512 << 10;
const FOREIGN_FOLDERS: [&str; 4] = ["node_modules", "site-packages", "vendor", ".cargo"];

/// A file, and a part of it.
pub(super) type PartId = (usize, usize);

pub(super) struct SourceFile {
    pub path: String,
    pub entry: Entry,
    pub program: Program,
    /// Whether it is product code within the scope.
    pub may_change: bool,
}

pub(super) struct Sources {
    pub files: Vec<SourceFile>,
    folder: String,
    by_path: HashMap<String, usize>,
}

impl Sources {
    /// Reads the files that the failure names, then those of the folder that commands run in.
    pub fn read(request: &RepairRequest, bench: &dyn Bench) -> Result<Self, Fault> {
        let mut paths = bench.files()?;
        paths.retain(|path| Program::reads(path) && !is_foreign(path));
        let listed: HashMap<&str, usize> = paths.iter().map(String::as_str).zip(0..).collect();
        let printed = clues::places(request);
        let named =
            printed.iter().filter_map(|place| resolve(&request.folder, place.path, |path| listed.get(path)));
        let named: Vec<&String> = named.map(|&at| &paths[at]).collect();

        let inside =
            |path: &&String| request.folder.is_empty() || path.starts_with(&format!("{}/", request.folder));
        let mut others: Vec<&String> = paths.iter().filter(inside).collect();
        let shared = |a: &str, b: &str| a.split('/').zip(b.split('/')).take_while(|(a, b)| a == b).count();
        others.sort_by_cached_key(|path| std::cmp::Reverse(named.first().map(|first| shared(first, path))));

        let mut sources = Self { files: Vec::new(), folder: request.folder.clone(), by_path: HashMap::new() };
        let mut bytes = 0;
        for path in named.iter().copied().chain(others) {
            if sources.files.len() >= MAX_FILES || bytes >= MAX_BYTES {
                break;
            }
            if sources.by_path.contains_key(path) {
                continue;
            }
            let is_code =
                |entry: &Entry| entry.mode != FileMode::Symlink && entry.bytes.len() <= MAX_FILE_BYTES;
            let Some(entry) = bench.read(path)?.filter(is_code) else { continue };
            let Some(program) = Program::parse(path, &entry.bytes) else { continue };
            bytes += entry.bytes.len();
            sources.by_path.insert(path.clone(), sources.files.len());
            let may_change = role_of(path) == Role::Source && bench.may_change(path);
            sources.files.push(SourceFile { path: path.clone(), entry, program, may_change });
        }
        Ok(sources)
    }

    /// The file that a tool means by `printed`.
    pub fn find(&self, printed: &str) -> Option<usize> {
        // A Java stack frame has the file's name alone.
        let by_name = || {
            let mut named =
                (0..self.files.len()).filter(|at| self.files[*at].path.rsplit('/').next() == Some(printed));
            named.next().filter(|_| named.next().is_none())
        };
        resolve(&self.folder, printed, |path| self.by_path.get(path).copied()).or_else(by_name)
    }
}

impl SourceFile {
    /// The change that gives this file other bytes.
    pub fn becomes(&self, bytes: impl Into<std::sync::Arc<[u8]>>) -> Change {
        let mut change = Change::default();
        let after = Entry { bytes: bytes.into(), mode: self.entry.mode };
        change.set(&self.path, Some(self.entry.clone()), Some(after));
        change
    }
}

pub(super) fn splice(bytes: &[u8], range: &Range<usize>, text: &str) -> Vec<u8> {
    [&bytes[..range.start], text.as_bytes(), &bytes[range.end..]].concat()
}

fn is_foreign(path: &str) -> bool {
    path.ends_with(".min.js") || path.split('/').any(|part| FOREIGN_FOLDERS.contains(&part))
}

/// A relative path starts at `folder` or at one above it, as cargo's do. An absolute one is known by its end.
fn resolve<T>(folder: &str, printed: &str, look_up: impl Fn(&str) -> Option<T>) -> Option<T> {
    let printed = printed.trim_start_matches("file://");
    if is_foreign(printed) {
        return None;
    }
    if printed.starts_with('/') {
        return printed.match_indices('/').find_map(|(at, _)| look_up(&printed[at + 1..]));
    }
    let above: Vec<&str> = folder.split('/').filter(|part| !part.is_empty()).collect();
    (0..=above.len()).rev().find_map(|depth| {
        let mut parts = above[..depth].to_vec();
        for part in printed.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()?),
                part => parts.push(part),
            }
        }
        look_up(&parts.join("/"))
    })
}
