//! The members of a file, class, module or suite of tests: which stayed, moved, went or came.

use std::collections::{HashMap, HashSet, VecDeque};

use super::comparison::FileComparison;
use super::matching::unmatched;
use super::reliance::Reliance;
use super::survivors::is_collected;
use crate::FlagKind::{TestEdited, TestWeakened};
use crate::code::Node;
use crate::lang::{Glob, Kind, Removal};
use crate::words::last_part;
use crate::{Keeps, Role};

/// What makes two members the same one.
fn key(node: Node) -> String {
    let node = node.field("declaration").unwrap_or(node);
    let bound = || node.bound_names().into_iter().next().map(|(name, _)| name);
    let inner_test = || {
        node.field("condition")
            .map(|condition| condition.hash().to_string())
            .or_else(|| node.walk().find_map(Node::title))
    };
    let assigned = || node.assignment().map(|(target, _)| target.text().to_owned());
    let name = node.name().map(str::to_owned).or_else(inner_test).or_else(assigned).or_else(bound);
    let owner = node.receiver_type().or(node.field("trait").map(Node::text)).unwrap_or("");
    let kind = if node.is(Kind::Impl) { "impl" } else { "" };
    format!(
        "{kind} {owner} {}",
        name.unwrap_or_else(|| format!("{} {}", node.node_type().key(), node.called()))
    )
}

impl<'a> FileComparison<'a> {
    pub fn members(&mut self, scope: Node<'a>, olds: Vec<Node<'a>>, news: Vec<Node<'a>>) {
        let (gone, added) = unmatched(olds.clone(), news);
        if gone.is_empty() && added.is_empty() {
            return;
        }
        let reliance = Reliance::new(self.file, scope, &olds);
        let mut by_key: HashMap<String, VecDeque<Node>> = HashMap::new();
        for node in gone.iter().filter(|node| !node.is_import()) {
            by_key.entry(key(*node)).or_default().push_back(*node);
        }
        let mut paired = HashSet::new();
        let mut fresh = Vec::new();
        for node in added {
            if node.is_import() {
                self.import(node, &reliance);
            } else if let Some(old) = by_key.get_mut(&key(node)).and_then(VecDeque::pop_front) {
                paired.insert(old.id);
                self.compare(old, node);
            } else {
                fresh.push(node);
            }
        }
        let body = |test: Node| {
            test.test_body().filter(|_| test.is_test() || test.is_suite() || test.is_class()).map(Node::hash)
        };
        let mut renamed: HashMap<u64, Node> =
            fresh.iter().filter_map(|node| Some((body(*node)?, *node))).collect();
        for old in gone.into_iter().filter(|node| !node.is_import() && !paired.contains(&node.id)) {
            match body(old)
                .and_then(|body| renamed.remove(&body))
                .filter(|new| !old.is_class() || is_collected(*new))
            {
                Some(new) if old.is_test() == new.is_test() => {
                    self.flag_edit(
                        TestEdited,
                        new,
                        format!("renames `{}` to `{}`", old.test_name(), new.test_name()),
                    );
                    self.compare(old, new);
                }
                _ => self.removed(old),
            }
        }
        fresh.into_iter().for_each(|node| self.added(node, &reliance));
    }

    fn import(&mut self, node: Node<'a>, reliance: &Reliance) {
        for import in node.imports() {
            let origin = node.library().plain_origin(&import.origin);
            let earlier = self.old_imports.get(&import.name);
            let by_glob = |glob: &String| {
                origin
                    .strip_prefix(glob.trim_end_matches(['*', '.']))
                    .is_some_and(|rest| rest[1.min(rest.len())..] == import.name)
            };
            let is_known = earlier.is_some_and(|origins| {
                origins.iter().any(|known| known == origin || origin.replace("/strict", "") == *known)
            }) || self.old_imports.get("*").is_some_and(|globs| {
                (node.semantics().glob == Glob::ReachesAnyModule && !import.name.contains("assert"))
                    || globs.iter().any(by_glob)
            }) && earlier.is_none()
                && last_part(origin) == import.name;
            if is_known {
                continue;
            }
            if node.library().hook_prefix.is_some_and(|prefix| import.name.starts_with(prefix))
                && origin.contains('.')
                && self.file.role == Role::RunnerConfig
            {
                self.flag(TestWeakened, node, format!("the hook `{}` runs with existing tests", import.name));
            } else if import.name == "*"
                && node.semantics().glob == Glob::ReplacesNames
                && self.file.before.exists
            {
                self.flag(
                    TestEdited,
                    node,
                    format!("{} may replace names that existing tests use", node.excerpt()),
                );
            } else if reliance.used.contains(import.name.as_str()) || reliance.defined.contains(&import.name)
            {
                let same_name = last_part(origin) == import.name
                    && earlier.is_none()
                    && !reliance.defined.contains(&import.name);
                let reason =
                    format!("`{}`, which existing tests use, now comes from `{origin}`", import.name);
                let keeps = self.survivors.fates().with_import(
                    &import,
                    earlier.map_or(&[], Vec::as_slice),
                    node.library(),
                );
                self.flag_keeping(
                    if same_name { TestEdited } else { TestWeakened },
                    node,
                    reason,
                    Some(keeps),
                );
            }
        }
    }

    fn removed(&mut self, old: Node<'a>) {
        let tests: Vec<Node> = old.walk().filter(|node| node.is_test()).collect();
        let stays = |test: &Node| self.survivors.has_test(*test, self.file.path);
        let keeps = |test: &&Node| self.survivors.fates().at(**test).unwrap_or(Keeps::Nothing);
        if let Some(test) = tests.iter().filter(|test| !stays(test)).min_by_key(keeps) {
            let reason = match keeps(&test) {
                Keeps::Nothing => {
                    format!("removes the test `{}`, or stops it from running", test.test_name())
                }
                _ => format!("moves the checks of `{}` to another test", test.test_name()),
            };
            return self.flag_edit(TestWeakened, *test, reason);
        }
        if !tests.is_empty() || self.survivors.has_helper(old) {
            return;
        }
        // Other files may use what a file of helpers defines.
        let is_shared = self.file.role != Role::Source && old.lang().is_shared(old, self.file.path);
        let is_used = |name: &str| is_shared || self.new_words.contains(name);
        let names = old.bound_names();
        let removal = old.lang().removal(old);
        let is_harmless = removal == Removal::Harmless
            || self.origins.leaves(old).is_some()
            || old.is_string()
            || old.is_decorator();
        if removal == Removal::LosesTests
            || (names.is_empty() && removal != Removal::Harmless && old.assertions().next().is_some())
        {
            self.flag(TestWeakened, old, format!("removes {}", old.excerpt()));
        } else if old.is_hook()
            || (!is_harmless && (names.is_empty() || names.iter().any(|(name, _)| is_used(name))))
        {
            self.flag_edit(TestEdited, old, format!("removes {} from test code", old.excerpt()));
        }
    }
}
