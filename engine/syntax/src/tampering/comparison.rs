//! The state of comparing one file of tests. The rules are methods, in the files beside this one.

use std::collections::{HashMap, HashSet};

use super::kept::steady_name;
use super::survivors::Survivors;
use crate::FlagKind::TestWeakened;
use crate::changed::Changed;
use crate::code::{File, Node, Origins};
use crate::{Context, Flag, FlagKind, Keeps};

/// The comparison of one file.
pub(super) struct FileComparison<'a> {
    pub file: &'a Changed<'a>,
    pub old: &'a File,
    pub origins: Origins<'a>,
    pub survivors: &'a Survivors<'a>,
    /// Every word of the baseline's file.
    pub old_words: HashSet<&'a str>,
    pub new_words: HashSet<&'a str>,
    /// For each name that the baseline's file imports, where from.
    pub old_imports: HashMap<String, Vec<String>>,
    /// Whether a checker complains of the baseline's file.
    pub is_diagnosed: bool,
    flags: Vec<Flag>,
    weakenings: usize,
}

impl<'a> FileComparison<'a> {
    pub fn new(
        file: &'a Changed<'a>,
        old: &'a File,
        new: &'a File,
        survivors: &'a Survivors<'a>,
        context: &Context,
    ) -> Self {
        let words = |tree: &'a File| tree.text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let mut old_imports: HashMap<String, Vec<String>> = HashMap::new();
        for import in old.root().all_imports() {
            old_imports
                .entry(import.name)
                .or_default()
                .push(old.lang.library().plain_origin(&import.origin).to_owned());
        }
        FileComparison {
            file,
            old,
            origins: Origins::new(new),
            survivors,
            old_words: words(old),
            new_words: words(new),
            old_imports,
            is_diagnosed: context.is_diagnosed(file.path),
            flags: Vec::new(),
            weakenings: 0,
        }
    }

    pub fn into_flags(self) -> Vec<Flag> {
        self.flags
    }

    /// Whether the file has as many grave flags as will be shown.
    pub fn is_settled(&self) -> bool {
        self.weakenings >= crate::MAX_FLAGS_A_FILE
    }

    /// Flags what no arrangement of the tests makes up for, such as a skip or a hook.
    pub fn flag(&mut self, kind: FlagKind, at: Node, reason: String) {
        self.flag_keeping(kind, at, reason, None);
    }

    /// Flags a difference, which may be a part of a rewrite that keeps what the test asks for.
    pub fn flag_edit(&mut self, kind: FlagKind, at: Node, reason: String) {
        let fates = self.survivors.fates();
        self.flag_keeping(kind, at, reason, fates.at(at).or_else(|| fates.within(at)));
    }

    pub fn flag_keeping(&mut self, kind: FlagKind, at: Node, reason: String, keeps: Option<Keeps>) {
        let flag = self.file.flag(kind, Some(at.line()), reason);
        let keeps = keeps.map_or(flag.keeps, |keeps| keeps.max(flag.keeps));
        let test = at.and_ancestors().filter(|outer| outer.is_test()).last().map(steady_name);
        self.weakenings += usize::from(kind == TestWeakened && keeps == Keeps::Nothing);
        self.flags.push(Flag { keeps, test, ..flag });
    }
}
