//! Follows commands through scripts, makefiles and package scripts without running any.

mod programs;
mod script;
mod tasks;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use self::script::Function;
use self::values::Value;
pub(crate) use self::values::{ROOT, UNKNOWN};
use crate::Lookup;
use crate::cmake::BuildRole;
use crate::command::{find_tool, is_coverage};
use crate::paths::{glob, join};
use crate::plan::{FileUse, GatePlan, Step};

// The limits for one gate. Reaching one is a gap in the plan.
const MAX_COMMANDS: usize = 5000;
const MAX_BYTES: usize = 16 << 20;
const MAX_FILE_BYTES: usize = 1 << 20;
/// Scripts, functions and tasks inside one another.
const MAX_CALLS: usize = 12;
/// Those, and the blocks and substitutions in them.
const MAX_DEPTH: usize = 64;
const MAX_WILDCARDS: usize = 200;
const MAX_GAPS: usize = 20;

pub(crate) struct Walker<'a> {
    read: Lookup<'a>,
    listing: BTreeSet<&'a str>,
    plan: GatePlan,
    pub steps: Vec<Step>,
    spent: Spent,
    /// The commands being followed, each with its folder, so that one which starts itself is followed once.
    calls: Vec<(String, Vec<String>)>,
    /// The variables and files that some script compares with what it expects.
    compared: BTreeSet<String>,
    /// Each file that was run or printed, in order. Those of a substitution are where its value came from.
    touched: Vec<String>,
    /// Each sourced file, and the script that sources it.
    sourced: Vec<(String, Option<String>)>,
    /// How many checks were met. A script that adds to this is no mere program under test.
    checks: usize,
    /// How many commands were met that may look at the project. A script that adds none can check nothing.
    looks: usize,
}

#[derive(Default)]
struct Spent {
    commands: usize,
    bytes: usize,
    wildcards: usize,
    depth: usize,
}

/// What a shell knows at one point of a script.
#[derive(Clone, Default)]
struct Shell {
    folder: String,
    previous_folder: String,
    variables: BTreeMap<String, Rc<Value>>,
    functions: BTreeMap<String, Rc<Function>>,
    /// `$0`, `$1` and so on.
    arguments: Rc<[Value]>,
    /// The script whose text is being followed.
    file: Option<String>,
    /// What the last command printed, if that is known.
    printed: Option<String>,
    /// Whether what runs here is the program under test, or is run by it.
    is_examined: bool,
    /// Whether a script, recipe or package script lies between the gate and here.
    is_indirect: bool,
    /// Whether what runs here is left out of the steps.
    is_silent: bool,
}

impl Shell {
    fn silent(&self) -> Self {
        Self { is_silent: true, ..self.clone() }
    }

    /// The path from the project's root for a word of a command, unless the word is not known.
    fn locate(&self, word: &str) -> Option<String> {
        match word.strip_prefix(ROOT) {
            _ if word.is_empty() || word.contains(['$', '`', '\n']) => None,
            Some(rest) => Some(join("", rest.trim_start_matches('/'))),
            None => Some(join(&self.folder, word)),
        }
    }
}

impl<'a> Walker<'a> {
    pub fn new(files: &'a [String], read: Lookup<'a>) -> Self {
        Self {
            read,
            listing: files.iter().map(String::as_str).collect(),
            plan: GatePlan::default(),
            steps: Vec::new(),
            spent: Spent::default(),
            calls: Vec::new(),
            compared: BTreeSet::new(),
            touched: Vec::new(),
            sourced: Vec::new(),
            checks: 0,
            looks: 0,
        }
    }

    pub fn gate(&mut self, argv: &[String], folder: &str) {
        self.plan.has_gates = true;
        self.spent = Spent::default();
        self.compared.clear();
        self.command(argv, &Shell { folder: join("", folder), ..Shell::default() });
    }

    pub fn finish(mut self) -> GatePlan {
        // A sourced file whose functions are not under test is there to set things up.
        for (path, by) in std::mem::take(&mut self.sourced) {
            let is_part_of_product = by.and_then(|by| self.plan.use_of(&by)) == Some(FileUse::UnderTest);
            if !self.plan.files.contains_key(&path) {
                self.spent = Spent::default();
                self.mark(&path, if is_part_of_product { FileUse::UnderTest } else { FileUse::Settings });
            }
        }
        self.plan
    }

    fn mark(&mut self, path: &str, used: FileUse) {
        if path.contains(['*', '?']) {
            let is_known =
                |(known, its): &(globset::GlobMatcher, FileUse)| known.glob().glob() == path && *its >= used;
            if !self.plan.wildcards.iter().any(is_known)
                && let Some(pattern) = self.wildcard(path)
            {
                self.plan.wildcards.push((pattern, used));
            }
        } else {
            let known = self.plan.files.entry(path.to_owned()).or_insert(used);
            *known = used.max(*known);
        }
    }

    /// Notes that adding or deleting the file would change what runs.
    fn probe(&mut self, path: String) {
        if path.contains('*') {
            self.mark(&path, FileUse::Settings);
        } else if !path.is_empty() {
            let exists = self.exists(&path);
            self.plan.probed.insert(path, exists);
        }
    }

    fn gap(&mut self, what: &str) {
        if self.plan.gaps.len() < MAX_GAPS {
            self.plan.gaps.insert(what[..what.floor_char_boundary(200)].replace(ROOT, "."));
        }
    }

    fn step(&mut self, words: &[String], shell: &Shell) {
        if !shell.is_silent {
            self.steps.push(Step {
                tool: find_tool(words).map(|(tool, _)| tool),
                program: words.first().cloned().unwrap_or_default(),
                measures_coverage: words.iter().any(|word| is_coverage(word)),
                folder: shell.folder.clone(),
                build_role: BuildRole::of(words).and_then(|role| role.located(|path| shell.locate(path))),
            });
        }
    }

    /// Counts one command of this size against the limits, and says whether it is within them.
    fn spend(&mut self, bytes: usize) -> bool {
        self.spent.commands += 1;
        self.spent.bytes += bytes;
        let fits = self.has_room();
        if !fits {
            self.gap("more commands than are followed");
        }
        fits
    }

    fn has_room(&self) -> bool {
        self.spent.commands <= MAX_COMMANDS && self.spent.bytes <= MAX_BYTES && self.spent.depth < MAX_DEPTH
    }

    /// Follows a command, unless it is already being followed or lies too deep. Says whether it did.
    fn call(&mut self, words: &[String], folder: &str, follow: impl FnOnce(&mut Self) -> bool) -> bool {
        let call = (folder.to_owned(), words.to_vec());
        if self.calls.contains(&call) {
            return false;
        }
        if self.calls.len() == MAX_CALLS {
            self.gap("scripts nested deeper than are followed");
            return false;
        }
        self.calls.push(call);
        let followed = follow(self);
        self.calls.pop();
        followed
    }

    fn text_of(&mut self, path: &str) -> Option<String> {
        let text = self.has_room().then(|| (self.read)(path)).flatten()?;
        if text.len() > MAX_FILE_BYTES {
            self.gap(&format!("`{path}`, which is too large"));
            return None;
        }
        self.spend(text.len()).then(|| text.trim_start_matches('\u{feff}').to_owned())
    }

    /// Whether the project has a file or folder at the path.
    fn exists(&self, path: &str) -> bool {
        let inside = format!("{path}/");
        self.listing.contains(path)
            || self.listing.range(inside.as_str()..).next().is_some_and(|next| next.starts_with(&inside))
    }

    /// The project's file that a word of a command names.
    fn file_named(&self, word: &str, shell: &Shell) -> Option<String> {
        shell.locate(word).filter(|path| self.listing.contains(path.as_str()))
    }

    fn wildcard(&mut self, path: &str) -> Option<globset::GlobMatcher> {
        self.spent.wildcards += 1;
        let pattern = (self.spent.wildcards <= MAX_WILDCARDS).then(|| glob(path)).flatten();
        if pattern.is_none() {
            self.gap(&format!("the files that match `{path}`"));
        }
        pattern
    }

    /// The project's files that match a path with wildcards.
    fn matching(&mut self, path: &str) -> Vec<String> {
        let Some(pattern) = path.contains(['*', '?']).then(|| self.wildcard(path)).flatten() else {
            return Vec::new();
        };
        self.listing.iter().filter(|file| pattern.is_match(file)).map(|file| (*file).to_owned()).collect()
    }
}
