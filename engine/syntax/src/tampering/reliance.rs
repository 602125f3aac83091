//! The names in a scope of tests that new code could take over.

use std::collections::HashSet;

use crate::Role;
use crate::changed::Changed;
use crate::code::{Node, free_names};
use crate::lang::Kind;
use crate::words::{among, file_name};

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

impl<'a> Reliance<'a> {
    pub fn new(file: &Changed, scope: Node<'a>, members: &[Node<'a>]) -> Reliance<'a> {
        let in_class = scope.parent().is_some_and(Node::is_class);
        let mut used = if in_class && !scope.semantics().members_are_in_scope {
            HashSet::new()
        } else {
            free_names(scope)
        };
        // `self.name` finds a new method first.
        let is_own = |object: Node| in_class && among(object.text(), scope.library().own_objects);
        let own = scope.walk().filter_map(Node::member).filter(|(object, _)| is_own(*object));
        used.extend(own.map(|(_, name)| name.text()));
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
        let has_tests = file.before.exists
            || file.role == Role::RunnerConfig
            || among(file_name(file.path), scope.library().package_files);
        let titles = members.iter().filter_map(|node| node.title()).collect();
        let fixtures = scope
            .walk()
            .filter(|node| node.is(Kind::TakesFixtures))
            .flat_map(Node::parameter_names)
            .collect();
        Reliance { scope, used, fixtures, defined, titles, called, has_tests }
    }
}
