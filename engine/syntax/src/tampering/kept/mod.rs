//! How much of each old test a change keeps, wherever it moves the test and however it arranges it.
//!
//! The rules beside this folder find what was edited. This says whether an edit still asks for the same.

mod claims;
mod interface;
mod matching;
mod members;
mod spelling;

use std::cell::{Cell, OnceCell};
use std::collections::{HashMap, HashSet};

use crate::changed::Changed;
use crate::code::{Import, Node};
use crate::lang::Library;
use crate::words::{among, first_part, last_part};
use crate::{Keeps, Succession, TestName};
use claims::{Claims, Part};
pub(super) use claims::{is_unused_value, unused_value};
use interface::Interface;
use members::{NodeKey, TestCode, key_of};

/// How many nodes and words are looked at for one change. Tests that are left over count as not kept.
const MAX_STEPS: usize = 10_000_000;

/// What became of a change's old tests.
#[derive(Default)]
pub(crate) struct Fates {
    /// For each member of either side, the least that is kept of an old test which it is a part of.
    parts: HashMap<NodeKey, Keeps>,
    /// The same for each name that test code imports or defines, were it to come from somewhere else.
    names: HashMap<String, Keeps>,
    pub successions: Vec<Succession>,
}

struct Reading<'a> {
    interface: Interface<'a>,
    steps_left: Cell<usize>,
}

impl Reading<'_> {
    /// Whether there were this many steps left.
    fn spend(&self, steps: usize) -> bool {
        self.steps_left.set(self.steps_left.get().saturating_sub(steps));
        self.steps_left.get() > 0
    }
}

impl Fates {
    pub fn new<'a>(files: &'a [Changed<'a>]) -> Self {
        let reading = Reading { interface: Interface::new(files), steps_left: Cell::new(MAX_STEPS) };
        let (before, after) = (TestCode::new(files, |(old, _)| old), TestCode::new(files, |(_, new)| new));
        let mut fates = Fates::default();
        fates.follow_tests(&before, &after, &reading);
        fates.follow_names(&before, &after, &reading.interface);
        fates
    }

    fn follow_tests<'a>(&mut self, before: &TestCode<'a>, after: &TestCode<'a>, reading: &Reading<'a>) {
        let parts =
            |code: &TestCode<'a>| (0..code.members.len()).map(|at| code.parts(at)).collect::<Vec<_>>();
        let (old_parts, new_parts) = (parts(before), parts(after));
        let by_key: HashMap<&str, usize> =
            after.members.iter().map(|member| member.key.as_str()).zip(0..).collect();
        let namesake = |at: usize| by_key.get(before.members[at].key.as_str()).copied();
        let hashes = |parts: &[Node]| parts.iter().map(|part| part.hash()).collect::<Vec<_>>();
        let is_untouched =
            |at: usize| namesake(at).is_some_and(|new| hashes(&old_parts[at]) == hashes(&new_parts[new]));
        let (untouched, mut edited): (Vec<usize>, Vec<usize>) =
            (0..old_parts.len()).partition(|at| is_untouched(*at));
        // A helper is judged with the tests that use it. Those in other files are out of sight.
        let tests = || (0..old_parts.len()).filter(|at| before.members[*at].is_test);
        let reached: HashSet<NodeKey> =
            tests().flat_map(|at| &old_parts[at]).map(|part| key_of(*part)).collect();
        edited.retain(|at| {
            let member = &before.members[*at];
            member.is_test || (namesake(*at).is_some() && !reached.contains(&key_of(member.node)))
        });
        // A test that is still there has the first right to its own checks.
        edited.sort_by_key(|at| namesake(*at).is_none());

        let settled: HashSet<usize> = untouched.into_iter().filter_map(namesake).collect();
        let others: Vec<usize> =
            (0..new_parts.len()).filter(|at| after.members[*at].is_test && !settled.contains(at)).collect();
        let mut taken: HashSet<usize> = edited.iter().filter_map(|at| namesake(*at)).collect();
        let mut by_body: HashMap<u64, Vec<usize>> = HashMap::new();
        let body = |member: Node| member.test_body().unwrap_or(member).hash();
        others.iter().for_each(|at| by_body.entry(body(after.members[*at].node)).or_default().push(*at));
        let read: Vec<OnceCell<Claims>> = new_parts.iter().map(|_| OnceCell::new()).collect();
        let claims = |at: usize| {
            read[at].get_or_init(|| Claims::new(after.members[at].path, &new_parts[at], after, reading))
        };
        let mut used = HashSet::new();
        for at in edited {
            let (member, own) = (&before.members[at], namesake(at));
            let mut judge = || {
                let old =
                    reading.spend(1).then(|| Claims::new(member.path, &old_parts[at], before, reading))?;
                let twins = by_body.get(&body(member.node)).into_iter().flatten();
                let fresh = twins.chain(&others).copied().filter(|new| own.is_none() && !taken.contains(new));
                let mut likely = own.into_iter().chain(fresh).take_while(|_| reading.spend(1));
                if let Some(new) = likely.find(|new| reading.is_adapted(&old, claims(*new))) {
                    taken.insert(new);
                    reading.heirs(&old, &[(new, claims(new))], &mut used);
                    return Some((Keeps::Everything, vec![new]));
                }
                // A helper that checks nothing makes input, for tests that are out of sight.
                if !member.is_test && old.of(Part::Check).next().is_none() {
                    return None;
                }
                let elsewhere = others.iter().copied().filter(|new| member.is_test && Some(*new) != own);
                let pool = own.into_iter().chain(elsewhere).take_while(|_| reading.spend(1));
                let pool: Vec<_> = pool.map(|new| (new, claims(new))).collect();
                Some((Keeps::Checks, reading.heirs(&old, &pool, &mut used)?.into_iter().collect()))
            };
            let (keeps, heirs) = judge().filter(|_| reading.spend(1)).unwrap_or((Keeps::Nothing, Vec::new()));
            let new = heirs.iter().chain(&own).flat_map(|new| &new_parts[*new]);
            for part in old_parts[at].iter().chain(new) {
                self.parts
                    .entry(key_of(*part))
                    .and_modify(|least| *least = keeps.min(*least))
                    .or_insert(keeps);
            }
            let heirs: Vec<TestName> =
                heirs.iter().filter_map(|new| names_of(&after.members[*new]).next()).collect();
            self.successions.extend(names_of(member).map(|test| Succession {
                test,
                keeps,
                heirs: heirs.clone(),
            }));
        }
    }

    fn follow_names(&mut self, before: &TestCode, after: &TestCode, interface: &Interface) {
        self.names.extend(interface.altered.iter().map(|name| ((*name).to_owned(), Keeps::Everything)));
        for name in after.defined_names() {
            let body = |definition: Node| definition.field("declaration").unwrap_or(definition).hash();
            let old: HashSet<u64> = before.definitions(name).map(body).collect();
            let has_moved = after.definitions(name).all(|new| old.contains(&body(new)));
            self.names.insert(name.to_owned(), if has_moved { Keeps::Everything } else { Keeps::Nothing });
        }
    }

    /// What is kept of the old tests that `node`, of either side, is a part of.
    pub fn at(&self, node: Node) -> Option<Keeps> {
        node.and_ancestors().find_map(|outer| self.parts.get(&key_of(outer)).copied())
    }

    /// The least that is kept of the tests in a class, module or suite.
    pub fn within(&self, scope: Node) -> Option<Keeps> {
        scope.walk().filter(|node| node.is_test()).filter_map(|test| self.at(test)).min()
    }

    /// What tests keep when a name that they use, and took from `earlier`, is now this import.
    pub fn with_import(&self, import: &Import, earlier: &[String], library: &Library) -> Keeps {
        let known =
            [import.name.as_str(), last_part(&import.origin)].map(|name| self.names.get(name).copied());
        let package = first_part(&import.origin);
        let is_same_thing = |was: &String| {
            let is_near = first_part(was) == package || among(package, library.common_modules);
            // A relative path has no first part, and its last may be the file's extension.
            is_near && (last_part(was) == last_part(&import.origin) || package.is_empty())
        };
        let may_be_looser = among(package, library.assertion_libraries) && !import.origin.contains("mock");
        let is_moved = !may_be_looser && !earlier.is_empty() && earlier.iter().all(is_same_thing);
        known.into_iter().flatten().min().unwrap_or(if is_moved { Keeps::Checks } else { Keeps::Nothing })
    }
}

/// The outermost tests in a member.
fn names_of<'m>(member: &'m members::Member) -> impl Iterator<Item = TestName> + 'm {
    let is_nested = |node: Node| node.parent().is_some_and(Node::is_test);
    let tests = member.node.walk_outside(is_nested).filter(|node| node.is_test());
    tests.map(|test| TestName { path: member.path.to_owned(), name: steady_name(test) })
}

/// A test's name or title, up to the first part that is filled in when it runs.
pub(super) fn steady_name(test: Node) -> String {
    let Some(title) = test.test_arguments().first().copied().filter(|_| test.is_call()) else {
        return test.test_name();
    };
    let written =
        title.string_value().or_else(|| title.is_string().then(|| title.text().trim_matches('`').to_owned()));
    let written = written.unwrap_or_default();
    written.split(['%', '$']).next().unwrap_or_default().to_owned()
}
