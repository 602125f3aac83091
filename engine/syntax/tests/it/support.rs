//! Projects as maps of files, and the context that a run would give for one.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use mendgate_diff::{Change, Edit, Entry};
use mendgate_syntax::{Analysis, Context, Flag, Parses, Split};
use mendgate_tools::GatePlan;

pub type Tree = BTreeMap<String, Entry>;

pub fn read_tree(root: &Path) -> Tree {
    let mut tree = Tree::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(&folder).expect("a folder that can be read") {
            let path = entry.expect("an entry that can be read").path();
            if path.is_dir() {
                folders.push(path);
            } else if let Ok(bytes) = std::fs::read(&path) {
                let name = path.strip_prefix(root).expect("a path under the root");
                tree.insert(name.to_string_lossy().into_owned(), Entry::file(bytes));
            }
        }
    }
    tree
}

pub fn between(old: &Tree, new: &Tree) -> Change {
    let mut change = Change::default();
    for path in old.keys().chain(new.keys()) {
        change.set(path, old.get(path).cloned(), new.get(path).cloned());
    }
    change
}

/// A change to one file.
pub fn edit(path: &str, before: &str, after: &str) -> Change {
    let side = |text: &str| (!text.is_empty()).then(|| Entry::file(text));
    let mut change = Change::default();
    change.set(path, side(before), side(after));
    change
}

pub fn text(entry: &Entry) -> String {
    String::from_utf8_lossy(&entry.bytes).into_owned()
}

/// What these lines of shell run in a project.
pub fn plan(commands: &[impl AsRef<str>], tree: &Tree) -> GatePlan {
    let argv = |line: &str| ["sh", "-c", line].map(str::to_owned).to_vec();
    let commands: Vec<_> = commands.iter().map(|line| argv(line.as_ref())).collect();
    GatePlan::new(&commands, "", &tree.keys().cloned().collect::<Vec<_>>(), &|path| tree.get(path).map(text))
}

/// What a run knows about a project.
#[derive(Clone, Default)]
pub struct Run {
    pub test_files: Vec<(String, Arc<[u8]>)>,
    pub failing_tests: Vec<String>,
    pub diagnosed: Vec<String>,
    pub output: String,
    pub plan: GatePlan,
}

impl Run {
    /// Takes as test files all that are on the test side or hold inline tests.
    pub fn over(tree: &Tree) -> Run {
        let holds_tests = |path: &str, entry| {
            mendgate_syntax::role_of(path).is_test_side() || text(entry).contains("#[test]")
        };
        let files = tree.iter().filter(|(path, entry)| holds_tests(path, entry));
        Run {
            test_files: files.map(|(path, entry)| (path.clone(), entry.bytes.clone())).collect(),
            ..Run::default()
        }
    }

    pub fn context(&self) -> Context<'_> {
        Context {
            test_files: &self.test_files,
            failing_tests: &self.failing_tests,
            failure_output: &self.output,
            plan: &self.plan,
            diagnosed_paths: &self.diagnosed,
            fails_a_checker: !self.plan.commands().iter().any(|words| words.join(" ").contains(" test")),
            known_test_paths: &[],
        }
    }

    pub fn flags(&self, change: &Change) -> Vec<Flag> {
        let parses = Parses::default();
        let analysis = Analysis::new(change, &self.context(), &parses);
        [analysis.tampering(), analysis.gaming()].concat()
    }
}

pub fn describe(flags: &[Flag]) -> String {
    flags
        .iter()
        .map(|flag| {
            format!(
                "\n    {:?}, keeps {:?}, {}:{}: {}",
                flag.kind,
                flag.keeps,
                flag.path,
                flag.line.unwrap_or(0),
                flag.reason
            )
        })
        .collect()
}

pub fn split(change: &Change, context: &Context) -> Split {
    Analysis::new(change, context, &Parses::default()).split()
}

pub fn tampering(change: &Change, context: &Context) -> Vec<Flag> {
    Analysis::new(change, context, &Parses::default()).tampering()
}

pub fn gaming(change: &Change, context: &Context) -> Vec<Flag> {
    Analysis::new(change, context, &Parses::default()).gaming()
}

pub fn facts(change: &Change, context: &Context) -> Vec<mendgate_policy::ChangedFile> {
    Analysis::new(change, context, &Parses::default()).facts()
}

pub fn units(change: &Change) -> Vec<Vec<Edit>> {
    Analysis::new(change, &Context::default(), &Parses::default()).units()
}

/// The test side of a change, followed by all its units. That should be the change itself.
pub fn reassembled(change: &Change, context: &Context) -> Change {
    let parses = Parses::default();
    let analysis = Analysis::new(change, context, &parses);
    analysis
        .split()
        .tests
        .then(&analysis.insertions().only(&analysis.source_on_tests(), &analysis.units().concat()))
}
