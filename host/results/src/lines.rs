//! Watches which changed statements one run of a command runs.
//!
//! The watchers in `reporters/lines` share two files. `files` has a row for each changed file: its offset in `seen`, its
//! statements' places and its path. `seen` has a byte for each fact, which a watcher sets and none clears: for Python
//! and then Node, that a process went unwatched; for each file, the [`FLAGS`] and then that each statement ran. So
//! the command can say nothing of a line that was not asked about.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use mendgate_diff::ChangedCode;
use mendgate_files::Folder;

use crate::inject::{Reporter, reporters};
use crate::paths::file_name;

const MAX_FILES: usize = 200;
const MAX_STATEMENTS: usize = 10_000;
/// Setting a breakpoint takes time in proportion to those that its function has already.
const JAVASCRIPT_WEIGHT: usize = 10;
const LANGUAGES: usize = 2;
/// It was loaded; it was run in a way that could not be followed; another file of its folder was loaded.
const FLAGS: usize = 3;
const WATCHERS: &[Reporter] = reporters!["lines/sitecustomize.py", "lines/watch.py", "lines/watch.cjs"];

/// What a run showed of one changed file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sight {
    /// It was loaded, and nothing on these changed lines ran.
    Loaded(Vec<u32>),
    /// Files beside it were loaded, and it was not.
    Unused,
    /// Nothing of its folder was seen. The command may run a build of it.
    Unseen,
    /// It may have run unwatched.
    Unsure,
}

/// The watching of changed code during a [`Probe`](crate::Probe)'s run.
pub struct Watch<'a> {
    /// Each file, with its offset in `seen` if it is watched.
    files: Vec<(&'a ChangedCode, Option<usize>)>,
    size: usize,
    scratch: Folder,
}

impl<'a> Watch<'a> {
    /// Adds the watchers to the probe's `scratch` folder. `root` is the project's, as the command sees it.
    pub fn prepare(scratch: &Path, root: &Path, code: &'a [ChangedCode]) -> io::Result<Self> {
        let mut watch = Self { files: Vec::new(), size: LANGUAGES, scratch: Folder::open(scratch)? };
        let (mut rows, mut statements) = (Vec::new(), 0);
        for file in code {
            let path = root.join(&file.path);
            let weight = file.statements.len() * if is_python(file) { 1 } else { JAVASCRIPT_WEIGHT };
            let fits = rows.len() < MAX_FILES && statements + weight <= MAX_STATEMENTS;
            let path = path.to_str().filter(|path| fits && !path.contains(char::is_control));
            watch.files.push((file, path.map(|_| watch.size)));
            let Some(path) = path else { continue };
            let places: Vec<String> = (file.statements.iter())
                .map(|at| format!("{} {} {} {}", at.start.0, at.start.1, at.end.0, at.end.1))
                .collect();
            rows.push(format!("{}\t{}\t{path}\n", watch.size, places.join(",")));
            statements += weight;
            watch.size += FLAGS + places.len();
        }
        if !rows.is_empty() {
            let folder = watch.scratch.make_folder("lines")?;
            WATCHERS.iter().try_for_each(|(path, text)| folder.write(file_name(path), text))?;
            folder.write("files", rows.concat())?;
            folder.write("seen", vec![0; watch.size])?;
        }
        Ok(watch)
    }

    /// What was seen of each file, once the command and all that it started have ended.
    pub fn finish(self) -> Vec<(&'a str, Sight)> {
        let seen = self.scratch.folder("lines").and_then(|folder| folder.read("seen", self.size));
        let seen = seen.ok().filter(|seen| seen.len() == self.size);
        let sight_of = |file, offset: Option<usize>| Some(sight(file, seen.as_ref()?, offset?));
        let files = self.files.into_iter();
        files.map(|(file, at)| (file.path.as_str(), sight_of(file, at).unwrap_or(Sight::Unsure))).collect()
    }
}

fn is_python(file: &ChangedCode) -> bool {
    Path::new(&file.path).extension().is_some_and(|extension| extension == "py")
}

fn sight(file: &ChangedCode, seen: &[u8], offset: usize) -> Sight {
    let is_set = |at: usize| seen[at] != 0;
    let [loaded, unsure, neighbour_loaded] = [0, 1, 2].map(|flag| is_set(offset + flag));
    let lines = |ran: bool| -> BTreeSet<u32> {
        let statements = file.statements.iter().zip(offset + FLAGS..).filter(|(_, at)| is_set(*at) == ran);
        statements.flat_map(|(statement, _)| &statement.lines).copied().collect()
    };
    let unrun: Vec<u32> = lines(false).difference(&lines(true)).copied().collect();
    if (unsure || is_set(usize::from(!is_python(file)))) && !unrun.is_empty() {
        Sight::Unsure
    } else if loaded {
        Sight::Loaded(unrun)
    } else if neighbour_loaded {
        Sight::Unused
    } else {
        Sight::Unseen
    }
}
