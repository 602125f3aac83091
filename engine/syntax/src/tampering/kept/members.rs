//! One side of a change's test code, as tests and the helpers that they reach.

use std::collections::{HashMap, HashSet};

use crate::Role;
use crate::changed::Changed;
use crate::code::{File, Node, Origins};
use crate::lang::Kind;

/// A test that reaches more helpers than this is not followed further.
const MAX_PARTS: usize = 60;

/// Tells a node from all others, in any file.
pub(super) type NodeKey = (usize, usize);

pub(super) fn key_of(node: Node) -> NodeKey {
    (std::ptr::from_ref(node.file).addr(), node.id)
}

/// What a file, class, module or suite holds: a test, a loop that makes tests, a helper or a value.
pub(super) struct Member<'a> {
    pub path: &'a str,
    pub node: Node<'a>,
    /// The same for the same member on both sides.
    pub key: String,
    pub is_test: bool,
    /// The names in it, in order.
    mentions: Vec<&'a str>,
}

#[derive(Default)]
pub(super) struct TestCode<'a> {
    pub members: Vec<Member<'a>>,
    by_name: HashMap<String, Vec<usize>>,
    /// For each scope, its members that run for all of its tests.
    setup: HashMap<NodeKey, Vec<usize>>,
    origins: HashMap<NodeKey, Origins<'a>>,
    repeats: HashMap<String, usize>,
}

impl<'a> TestCode<'a> {
    pub fn new(files: &'a [Changed<'a>], side: fn((&'a File, &'a File)) -> &'a File) -> Self {
        let mut code = TestCode::default();
        for file in files {
            let Some(tree) = file.trees().map(side) else { continue };
            let members = match file.role {
                Role::Source => file.inline_tests(tree),
                Role::Test | Role::RunnerConfig => tree.root().children().collect(),
                Role::TestData | Role::Doc => Vec::new(),
            };
            if !members.is_empty() {
                code.origins.insert(key_of(tree.root()), Origins::new(tree));
            }
            members.into_iter().for_each(|node| code.add(file.path, node));
        }
        code
    }

    fn add(&mut self, path: &'a str, node: Node<'a>) {
        let is_test = node.walk().any(Node::is_test);
        let is_scope = node.is_suite() || node.is(Kind::Module) || (node.is_class() && is_test);
        if let Some(body) = node.test_body().filter(|body| is_scope && body.is_block()) {
            return body.children().for_each(|member| self.add(path, member));
        }
        if node.is_import() {
            return;
        }
        let at = self.members.len();
        let mut names: Vec<String> = node.bound_names().into_iter().map(|(name, _)| name).collect();
        names.extend(node.name().map(str::to_owned));
        names.dedup();
        let label = match node.walk().find(|inner| inner.is_test()) {
            Some(test) => test.scope_name(),
            None => format!("{} {} {}", node.scope_name(), names.join(" "), node.called()),
        };
        let key = format!("{path} {label}");
        let repeat = self.repeats.entry(key.clone()).or_default();
        *repeat += 1;
        let key = format!("{key} {repeat}");
        if !is_test {
            let runs_for_all =
                node.is_hook() || (names.is_empty() && node.semantics().statements_run_on_load);
            if let Some(scope) = node.parent().filter(|_| runs_for_all) {
                self.setup.entry(key_of(scope)).or_default().push(at);
            }
            names.into_iter().for_each(|name| self.by_name.entry(name).or_default().push(at));
        }
        let mut seen = HashSet::new();
        let mentions = node.walk().filter(|name| name.is_name()).map(Node::text);
        let mentions = mentions.filter(|name| seen.insert(*name)).collect();
        self.members.push(Member { path, node, key, is_test, mentions });
    }

    pub fn origins(&self, node: Node) -> Option<&Origins<'a>> {
        self.origins.get(&key_of(node.file.root()))
    }

    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// Every member that defines `name`.
    pub fn definitions(&self, name: &str) -> impl Iterator<Item = Node<'a>> {
        self.by_name.get(name).into_iter().flatten().map(|at| self.members[*at].node)
    }

    /// The member that `name` means at `place`: the nearest in its file, or one that another file shares.
    pub fn definition(&self, name: &str, place: Node) -> Option<Node<'a>> {
        self.position(name, place).map(|at| self.members[at].node)
    }

    fn position(&self, name: &str, place: Node) -> Option<usize> {
        let nearness = |at: &usize| {
            let Member { node, path, .. } = &self.members[*at];
            let scope = node.parent()?;
            if std::ptr::eq(node.file, place.file) {
                return Some(if scope.contains(place) { 2 + scope.id } else { 1 });
            }
            (scope.parent().is_none() && node.lang().is_shared(*node, path)).then_some(0)
        };
        let known = self.by_name.get(name)?.iter().take(MAX_PARTS);
        known.filter_map(|at| Some((nearness(at)?, *at))).max().map(|(_, at)| at)
    }

    /// A member, then the hooks around it, then the helpers and values that those name.
    pub fn parts(&self, at: usize) -> Vec<Node<'a>> {
        let mut found = vec![at];
        if self.members[at].is_test {
            let around = self.members[at].node.ancestors().filter_map(|scope| self.setup.get(&key_of(scope)));
            found.extend(around.flatten().take(MAX_PARTS / 2));
        }
        let mut next = 0;
        while let Some(member) = found.get(next).map(|at| &self.members[*at]) {
            for named in member.mentions.iter().filter_map(|name| self.position(name, member.node)) {
                if found.len() < MAX_PARTS && !found.contains(&named) {
                    found.push(named);
                }
            }
            next += 1;
        }
        found.into_iter().map(|at| self.members[at].node).collect()
    }
}
