//! The members of a file, class, module or suite of tests: which stayed, moved, went or came.

use std::collections::{HashMap, HashSet, VecDeque};

use super::effects::is_hook;
use super::review::Review;
use super::steps::unmatched;
use super::survivors::is_collected;
use crate::FlagKind::{TestEdited, TestWeakened};
use crate::Role;
use crate::code::{Lang, Node, free_names};
use crate::role::is_named_as_test;
use crate::words::{file_name, has_word, last_part};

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
    let owner = node.go_receiver().or(node.field("trait").map(Node::text)).unwrap_or("");
    let kind = if node.kind() == "impl_item" { "impl" } else { "" };
    format!("{kind} {owner} {}", name.unwrap_or_else(|| format!("{} {}", node.kind(), node.called())))
}

/// Whether a statement does nothing but import names.
pub(super) fn is_import(node: Node) -> bool {
    let only_loads = |(_, value): (Node, Node)| {
        value.required().is_some() && value.walk().filter(|part| part.is_call()).count() == 1
    };
    !node.imports().is_empty()
        && (!node.kind().ends_with("l_declaration") && node.kind() != "variable_declaration"
            || node.children().all(|part| part.assignment().is_some_and(only_loads)))
}

/// What the baseline's code in a scope relies on.
pub(super) struct Reliance<'a> {
    pub scope: Node<'a>,
    pub used: HashSet<&'a str>,
    /// The fixtures that it may ask for by naming a parameter.
    pub fixtures: HashSet<&'a str>,
    pub defined: HashSet<String>,
    pub titles: HashSet<String>,
    /// What the scope's statements call.
    pub called: HashSet<String>,
    /// Whether code added to the scope can reach tests that were there before.
    pub has_tests: bool,
}

impl<'a> Review<'a> {
    pub fn members(&mut self, scope: Node<'a>, olds: Vec<Node<'a>>, news: Vec<Node<'a>>) {
        let (gone, added) = unmatched(olds.clone(), news);
        if gone.is_empty() && added.is_empty() {
            return;
        }
        let reliance = self.reliance(scope, &olds);
        let mut by_key: HashMap<String, VecDeque<Node>> = HashMap::new();
        for node in gone.iter().filter(|node| !is_import(**node)) {
            by_key.entry(key(*node)).or_default().push_back(*node);
        }
        let mut paired = HashSet::new();
        let mut fresh = Vec::new();
        for node in added {
            if is_import(node) {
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
        for old in gone.into_iter().filter(|node| !is_import(*node) && !paired.contains(&node.id)) {
            match body(old)
                .and_then(|body| renamed.remove(&body))
                .filter(|new| !old.is_class() || is_collected(*new))
            {
                Some(new) if old.is_test() == new.is_test() => {
                    self.flag(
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

    fn reliance(&self, scope: Node<'a>, members: &[Node<'a>]) -> Reliance<'a> {
        let in_class = scope.parent().is_some_and(Node::is_class);
        let mut used = if in_class { HashSet::new() } else { free_names(scope) };
        if scope.lang() == Lang::Python {
            // `self.name` finds a new method first.
            let own = scope
                .walk()
                .filter_map(Node::member)
                .filter(|(object, _)| in_class && object.text() == "self");
            used.extend(own.map(|(_, name)| name.text()));
        }
        let called = members
            .iter()
            .map(|node| node.called())
            .filter(|name| !name.is_empty() && !name.contains('.'))
            .collect();
        let defined = members
            .iter()
            .filter(|node| node.name().is_some())
            .flat_map(|node| node.bound_names())
            .map(|(name, _)| name)
            .collect();
        let has_tests = self.file.before.exists
            || self.file.role == Role::RunnerConfig
            || file_name(self.file.path) == "__init__.py";
        let titles = members.iter().filter_map(|node| node.title()).collect();
        let fixtures = scope
            .walk()
            .filter(|node| node.kind() == "function_definition")
            .flat_map(Node::parameter_names)
            .collect();
        Reliance { scope, used, fixtures, defined, titles, called, has_tests }
    }

    fn import(&mut self, node: Node<'a>, reliance: &Reliance) {
        for import in node.imports() {
            let origin = import.origin.trim_start_matches("node:");
            let earlier = self.old_imports.get(&import.name);
            let by_glob = |glob: &String| {
                origin
                    .strip_prefix(glob.trim_end_matches(['*', '.']))
                    .is_some_and(|rest| rest[1.min(rest.len())..] == import.name)
            };
            let is_known = earlier.is_some_and(|origins| {
                origins.iter().any(|known| known == origin || origin.replace("/strict", "") == *known)
            }) || self
                .old_imports
                .get("*")
                .is_some_and(|globs| node.lang() == Lang::Rust || globs.iter().any(by_glob))
                && earlier.is_none()
                && !import.name.contains("assert")
                && last_part(origin) == import.name;
            if is_known {
                continue;
            }
            if import.name.starts_with("pytest_")
                && origin.contains('.')
                && self.file.role == Role::RunnerConfig
            {
                self.flag(TestWeakened, node, format!("the hook `{}` runs with existing tests", import.name));
            } else if import.name == "*" && node.lang() == Lang::Python && self.file.before.exists {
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
                self.flag(if same_name { TestEdited } else { TestWeakened }, node, reason);
            }
        }
    }

    fn removed(&mut self, old: Node<'a>) {
        let tests: Vec<Node> = old.walk().filter(|node| node.is_test()).collect();
        let stays = |test: &Node| self.survivors.has_test(*test, self.file.path);
        if let Some(test) = tests.iter().find(|test| !stays(test)) {
            return self.flag(
                TestWeakened,
                *test,
                format!("removes the test `{}`, or stops it from running", test.test_name()),
            );
        }
        if !tests.is_empty() || self.survivors.has_helper(old) {
            return;
        }
        // Other files may use what a file of helpers defines.
        let is_shared = self.file.role != Role::Source
            && (old.lang() == Lang::Go || !is_named_as_test(self.file.path))
            && (old.lang() != Lang::Rust || old.text().starts_with("pub"));
        let is_used = |name: &str| is_shared || self.new_words.contains(name);
        let names = old.bound_names();
        let lifts_skip = self.leaves(old).is_some()
            || names
                .iter()
                .any(|(name, _)| name == "pytestmark" && has_word(old.text(), "skip skipif xfail"));
        if old.kind() == "mod_item"
            || old.is_class()
                && old.field("superclasses").is_some()
                && old.name().is_some_and(|name| has_word(name, "test tests"))
            || old.kind() == "macro_invocation"
            || (names.is_empty() && old.assertions().next().is_some())
            || old.walk().any(|call| call.called() == "unittest.main")
        {
            self.flag(TestWeakened, old, format!("removes {}", old.excerpt()));
        } else if is_hook(old)
            || (!lifts_skip
                && !old.is_string()
                && old.kind() != "package_clause"
                && !old.is_decorator()
                && (names.is_empty() || names.iter().any(|(name, _)| is_used(name))))
        {
            self.flag(TestEdited, old, format!("removes {} from test code", old.excerpt()));
        }
    }
}
