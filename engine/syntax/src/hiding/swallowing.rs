//! Handlers that swallow every error, and that a change adds, widens or puts around more of the old code.

use std::collections::{HashMap, HashSet};

use super::{Hides, Hiding};
use crate::code::{Node, Product};
use crate::lang::{Catches, Handler, Kind, Reaction};
use crate::words::{among, has_word, last_part};

/// Bounds the work on one handler, so that deep nesting stays cheap.
const MAX_NODES: usize = 2000;
/// Words in the name of a call that only tells of an error.
const REPORTS: &str = "log logger logging console print println printf eprintln fprintf fprintln warn warnings warning \
                       debug trace tracing traceback stderr slog";

/// A handler, with where it stands.
struct Placed<'a> {
    path: &'a str,
    node: Node<'a>,
    scope: String,
    handler: Handler<'a>,
    swallows: bool,
}

impl Placed<'_> {
    /// What tells the error of one call from that of another.
    fn call(&self) -> (&str, &str, &str) {
        (self.path, &self.scope, self.handler.guarded.method())
    }
}

fn handlers<'a>(side: &[Product<'a>]) -> Vec<Placed<'a>> {
    let mut found = Vec::new();
    for code in side {
        for &node in &code.nodes {
            let Some(handler) = node.lang().handler(node, &code.origins) else { continue };
            if handler.catches != Catches::FailedImport && !only_imports(handler.guarded) {
                let swallows = swallows(node, &handler);
                found.push(Placed { path: code.path, node, scope: node.scope_name(), handler, swallows });
            }
        }
    }
    found
}

pub(super) fn added(old: &[Product], new: &[Product]) -> Vec<Hiding> {
    let is_of_result = |placed: &Placed| placed.handler.catches == Catches::Returned;
    let (old_results, old_catchers): (Vec<_>, Vec<_>) = handlers(old).into_iter().partition(is_of_result);
    let (results, catchers): (Vec<_>, Vec<_>) = handlers(new).into_iter().partition(is_of_result);
    let mut found = dropped_results(&old_results, &results);
    found.extend(catch_alls(old, old_catchers, catchers));
    found
}

/// Calls whose error a function passed on before the change, and now drops.
fn dropped_results(old: &[Placed], new: &[Placed]) -> Vec<Hiding> {
    // For each call, how many more places drop its error, and how many more pass it on.
    let mut growth: HashMap<_, (i64, i64)> = HashMap::new();
    for (placed, weight) in old.iter().map(|it| (it, -1)).chain(new.iter().map(|it| (it, 1))) {
        let (dropped, passed_on) = growth.entry(placed.call()).or_default();
        *(if placed.swallows { dropped } else { passed_on }) += weight;
    }
    let was_dropped: HashSet<u64> =
        old.iter().filter(|it| it.swallows).map(|it| it.node.statement().hash()).collect();
    let is_newly_dropped = |placed: &&Placed| {
        let (dropped, passed_on) = growth[&placed.call()];
        placed.swallows
            && dropped > 0
            && passed_on < 0
            && !was_dropped.contains(&placed.node.statement().hash())
    };
    let hiding = |placed: &Placed| {
        let reason = format!("drops the error of {}, which was passed on before", placed.node.excerpt());
        Hiding::new(placed.path, placed.node, reason, Hides::OldErrors, None)
    };
    new.iter().filter(is_newly_dropped).map(hiding).collect()
}

fn catch_alls(old_code: &[Product], mut old: Vec<Placed>, mut new: Vec<Placed>) -> Vec<Hiding> {
    old.retain(|placed| placed.swallows);
    new.retain(|placed| placed.swallows);
    if new.is_empty() {
        return Vec::new();
    }
    let before = OldCode::new(old_code, &old);
    // A handler was there if an old one guards the same code, stands in the same function, or guards the same calls.
    let marks: [fn(&Placed) -> u64; 3] = [
        |placed| placed.handler.guarded.hash(),
        |placed| crate::code::hash_of((placed.path, &placed.scope)),
        |placed| crate::code::hash_of(calls(placed.handler.guarded).map(Node::method).collect::<Vec<_>>()),
    ];
    let mut kept = Vec::new();
    for mark in marks {
        let mut unmatched: HashMap<u64, Vec<Placed>> = HashMap::new();
        old.drain(..).for_each(|placed| unmatched.entry(mark(&placed)).or_default().push(placed));
        kept.extend(
            new.extract_if(.., |placed| unmatched.get_mut(&mark(placed)).and_then(Vec::pop).is_some()),
        );
        old.extend(unmatched.into_values().flatten());
    }
    let hiding = |placed: &Placed, reason, hides| {
        Hiding::new(placed.path, placed.node, reason, hides, placed.handler.exposure.as_ref())
    };
    let widened = kept.iter().filter_map(|placed| {
        let call = calls(placed.handler.guarded).find(|call| before.left_unguarded(*call, &placed.scope))?;
        let reason = format!("{} is now under a handler that swallows every error", call.excerpt());
        Some(hiding(placed, reason, Hides::OldErrors))
    });
    let fresh = new.iter().map(|placed| {
        let guarded = placed.handler.guarded;
        let first = guarded.children().find(|step| guarded.is_block() && !step.contains(placed.node));
        let reason = format!("this handler swallows every error of {}", first.unwrap_or(guarded).excerpt());
        let hides = match before.is_run_by(placed) {
            true if placed.handler.answers_a_refusal => Hides::Refusal,
            true => Hides::OldErrors,
            false => Hides::NewErrors,
        };
        hiding(placed, reason, hides)
    });
    widened.chain(fresh).collect()
}

fn calls(code: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    code.walk().take(MAX_NODES).filter(|node| node.is_call())
}

/// What the changed files did before.
#[derive(Default)]
struct OldCode<'a> {
    functions: HashSet<&'a str>,
    /// Each statement and call, by its scope and hash.
    steps: HashSet<(String, u64)>,
    /// Each name that is called, by its scope.
    called: HashSet<(String, &'a str)>,
    /// The hashes of the calls whose errors were swallowed already.
    guarded: HashSet<u64>,
}

impl<'a> OldCode<'a> {
    fn new(side: &[Product<'a>], swallowing: &[Placed]) -> Self {
        let mut old = OldCode::default();
        for &node in side.iter().flat_map(|code| &code.nodes) {
            if node.is_function() {
                old.functions.extend(node.name());
            } else if node.is_call() || node.parent().is_some_and(Node::is_block) {
                old.steps.insert((node.scope_name(), node.hash()));
                old.called.extend(node.is_call().then(|| (node.scope_name(), node.method())));
            }
        }
        old.guarded
            .extend(swallowing.iter().flat_map(|placed| calls(placed.handler.guarded)).map(Node::hash));
        old
    }

    fn left_unguarded(&self, call: Node, scope: &str) -> bool {
        !self.guarded.contains(&call.hash()) && self.steps.contains(&(scope.to_owned(), call.hash()))
    }

    /// Whether the code under a handler is, or calls, code that was there.
    fn is_run_by(&self, placed: &Placed<'a>) -> bool {
        placed.handler.guarded.walk().take(MAX_NODES).any(|node| {
            self.steps.contains(&(placed.scope.clone(), node.hash()))
                || (node.is_call()
                    && (self.functions.contains(node.method())
                        || self.called.contains(&(placed.scope.clone(), node.method()))))
        })
    }
}

/// Whether `code` loads modules and at most notes that it could. What stands in for a missing one is for `stubs`.
pub(super) fn only_imports(code: Node) -> bool {
    let loads = |step: Node| {
        step.is_import() || step.assignment().map_or(step, |(_, value)| value).required().is_some()
    };
    let only_notes = |step: Node| step.assignment().is_some() && calls(step).next().is_none();
    code.is_block()
        && code.children().any(loads)
        && code.children().all(|step| loads(step) || only_notes(step))
}

fn swallows(node: Node, handler: &Handler) -> bool {
    match handler.reaction {
        Reaction::Drops => true,
        Reaction::PassesOn => false,
        Reaction::Runs(code, error) => {
            let goes_on = |name: Node| is_handed_on(name, true);
            !(code.walk().take(MAX_NODES).any(|part| fails(part) || gives_an_error(part, code))
                || error.is_some_and(|error| code.uses_of(error).take(50).any(goes_on))
                || retries(node))
        }
    }
}

/// Whether `node` throws, or ends the process with a failure.
fn fails(node: Node) -> bool {
    let is_exit = among(node.method(), "exit _exit Exit")
        && node.args().first().is_some_and(|status| status.text() != "0");
    node.is(Kind::Raise)
        || is_exit
        || among(
            node.method(),
            "panic Panic Panicf Fatal Fatalf Fatalln abort bail unreachable resume_unwind reject reraise fail",
        )
}

/// Whether `node`, in the handler's `code`, gives the caller something that is named as an error.
fn gives_an_error(node: Node, code: Node) -> bool {
    let is_result = node.is_return() || (node == code && !code.is_block());
    let is_last = node.semantics().last_expression_is_result && code.results().contains(&node);
    let given = match node.assignment() {
        Some((target, _)) => target,
        None if is_result || is_last || among(node.method(), "status sendStatus") => node,
        None => return false,
    };
    let says_so = |part: Node| {
        let is_status =
            part.literal().and_then(|it| it.as_number()).is_some_and(|it| (400.0..600.0).contains(&it));
        let is_word = part.is_name() || part.is_string();
        (is_status && among(node.method(), "status sendStatus"))
            || (is_word && has_word(part.text(), "err error errors errorf exception failed failure"))
    };
    given.walk_outside(is_report).take(100).any(says_so) && !is_report(given)
}

fn is_report(node: Node) -> bool {
    let called = node.called();
    has_word(&called, REPORTS) || (node.is(Kind::Macro) && among(last_part(&called), "error info"))
}

/// Whether this use of an error gives it to other code, rather than looking at it or logging it.
fn is_handed_on(name: Node, follows_variable: bool) -> bool {
    let statement = name.statement();
    let within = || name.and_ancestors().take_while(|outer| statement.contains(*outer));
    if name.is_declared_here() || within().any(|outer| is_report(outer) || outer.place() == "condition") {
        return false;
    }
    match within().find_map(Node::assignment) {
        Some((target, _)) if target.contains(name) || target.text() == "_" => false,
        Some((target, _)) if target.is_name() && follows_variable => {
            let scope = name.enclosing_function().unwrap_or(name.file.root());
            scope
                .uses_of(target.text())
                .take(50)
                .any(|later| later.id > name.id && is_handed_on(later, false))
        }
        // Naming the variable, as `del e` and `void e` do, only keeps a linter quiet.
        _ => statement != name && !statement.is_any(&[Kind::Delete, Kind::Unary]),
    }
}

/// Whether a handler is in a loop after which its function fails, as one does that has run out of tries.
fn retries(handler: Node) -> bool {
    let mut around = handler.ancestors().take_while(|outer| !outer.is_function());
    around.find(|outer| outer.is_loop()).is_some_and(|tries| {
        let next = tries.file.node_from(tries.range().end);
        let ends =
            tries.field("alternative").and_then(|otherwise| otherwise.walk().take(20).find(|it| fails(*it)));
        ends.is_some() || next.is_some_and(|next| next.parent() == tries.parent() && fails(next))
    })
}
