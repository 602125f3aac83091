//! The statements of an existing test or helper, whose order matters.

use super::comparison::FileComparison;
use super::effects::{is_about_timing, only_prints};
use super::kept::{is_unused_value, unused_value};
use super::matching::{MAX_ALIGNED, shared};
use crate::FlagKind::{TestEdited, TestWeakened};
use crate::code::Node;
use crate::lang::Kind;
use crate::words::{among, last_part};

/// Whether two statements are versions of one.
fn resembles(old: Node, new: Node) -> bool {
    let target = |node: Node| node.bound_names().into_iter().next().map(|(name, _)| name);
    (old.is_assertion() && new.is_assertion())
        || (old.node_type() == new.node_type()
            && target(old) == target(new)
            && old.title() == new.title()
            && last_part(&old.called()) == last_part(&new.called()))
}

/// The value of a statement that gives it to an unused variable, or to `_`.
fn unread_value(step: Node<'_>) -> Option<Node<'_>> {
    let discarded = step.assignment().filter(|(target, _)| target.text() == "_");
    unused_value(step).or(discarded.map(|(_, value)| value))
}

impl<'a> FileComparison<'a> {
    pub fn steps(&mut self, old: Node<'a>, new: Node<'a>) {
        let olds: Vec<_> = old.children().collect();
        let news: Vec<_> = new.children().collect();
        let mut kept = vec![false; news.len()];
        let mut gone = Vec::new();
        let mut old_at = 0;
        let mut new_at = 0;
        for (old_end, new_end) in shared(&olds, &news).into_iter().chain([(olds.len(), news.len())]) {
            for &step in &olds[old_at..old_end] {
                let unnamed = unread_value(step).map(Node::hash);
                let is_unnamed = |new: Node| {
                    unnamed == Some(unread_value(new).unwrap_or(new).hash()) && step.field("type").is_none()
                };
                let is_version = |new: Node| resembles(step, new) || (unnamed.is_some() && is_unnamed(new));
                match (new_at..new_end).take(50).find(|at| is_version(news[*at])) {
                    Some(at) => {
                        if resembles(step, news[at]) {
                            self.compare(step, news[at]);
                        }
                        kept[at] = true;
                        new_at = at + 1;
                    }
                    None => gone.push(step),
                }
            }
            kept.get_mut(new_end).into_iter().for_each(|slot| *slot = true);
            old_at = old_end + 1;
            new_at = new_end + 1;
        }
        let is_test_body =
            new.ancestors().take(3).any(|outer| outer.is_test() && outer.test_body() == Some(new));
        let later: Vec<Node> =
            news.iter().zip(&kept).filter(|(_, kept)| **kept).map(|(step, _)| *step).collect();
        let added: Vec<Node> =
            news.iter().zip(&kept).filter(|(_, kept)| !**kept).map(|(step, _)| *step).collect();
        for step in gone {
            self.dropped(step, &added);
        }
        for step in added {
            let later = &later[later.partition_point(|other| other.id < step.id)..];
            self.inserted(step, later, is_test_body);
        }
    }

    fn dropped(&mut self, step: Node<'a>, added: &[Node<'a>]) {
        let place = step.scope_name();
        let is_test = |node: &Node| node.is_test();
        if let Some(check) = step.assertions().next().or_else(|| step.walk().find(is_test)) {
            let wrapper =
                added.iter().take(50).find(|other| other.walk().any(|inner| inner.hash() == check.hash()));
            match wrapper {
                Some(moved) if moved.hash() == step.hash() => {
                    let loses_steps = self.survivors.fates().at(*moved) == Some(crate::Keeps::Nothing);
                    let kind = if loses_steps { TestWeakened } else { TestEdited };
                    self.flag_edit(kind, *moved, format!("moves {} within `{place}`", check.excerpt()))
                }
                Some(outer) if outer.is(Kind::With) && is_about_timing(*outer) => {
                    self.flag_edit(
                        TestEdited,
                        *outer,
                        format!("runs {} under {}", check.excerpt(), outer.excerpt()),
                    );
                }
                Some(outer) => self.flag_edit(
                    TestWeakened,
                    *outer,
                    format!("wraps the assertion {} in code that can skip or swallow it", check.excerpt()),
                ),
                None => {
                    self.flag_edit(TestWeakened, check, format!("removes {} from `{place}`", check.excerpt()))
                }
            }
        } else if step.is_return() || self.origins.leaves(step).is_none() {
            let is_mild = is_about_timing(step) || !step.imports().is_empty();
            if !step.is(Kind::Pass) && !only_prints(step) && !self.is_dead(step) {
                self.flag_edit(
                    if is_mild { TestEdited } else { TestWeakened },
                    step,
                    format!("removes {} from `{place}`", step.excerpt()),
                );
            }
        }
    }

    /// Whether a statement sets a variable that nothing reads, and is not needed for anything else. A call may be,
    /// so it goes only where a linter complains of the file and it is given nothing that the test uses again.
    fn is_dead(&self, step: Node<'a>) -> bool {
        let is_apart = |value: Node<'a>| {
            let function = step.enclosing_function().unwrap_or(step);
            let is_used_again = |name: &str| function.uses_of(name).any(|used| !step.contains(used));
            function.assertions().next().is_some() && !value.references().any(is_used_again)
        };
        is_unused_value(step) || (self.is_diagnosed && unused_value(step).is_some_and(is_apart))
    }

    /// Judges a new statement, given the existing ones that follow it in its block.
    fn inserted(&mut self, step: Node<'a>, later: &[Node<'a>], is_test_body: bool) {
        let place = step.parent().map(Node::scope_name).unwrap_or_default();
        let closes = |last: &Node| last.text() == "Ok(())" || among(&last.called(), "done t.end st.end");
        let is_last = is_test_body && later.iter().take(3).all(closes);
        let is_hoisted =
            step.semantics().has_block_scope && (step.name().is_some() || step.is(Kind::Hoisted));
        if step.is_test() || step.is_suite() || only_prints(step) || self.is_settled() {
            return;
        }
        if let Some(exit) = self.origins.leaves(step).filter(|exit| !is_last || exit.is(Kind::Yield)) {
            return self.flag(
                TestWeakened,
                exit,
                format!("{} can end `{place}` before its assertions", exit.excerpt()),
            );
        }
        if is_last && !is_hoisted {
            return;
        }
        let scope = step
            .parent()
            .filter(|_| is_hoisted)
            .map(|block| block.children().filter(|other| *other != step).collect::<Vec<_>>());
        let readers = scope.as_deref().unwrap_or(later);
        let mut touched: Vec<String> = step
            .bound_names()
            .into_iter()
            .filter(|(_, binder)| {
                (!step.semantics().has_block_scope && !binder.is(Kind::Comprehension))
                    || is_own(*binder, step)
            })
            .map(|(name, _)| name)
            .collect();
        let members = step
            .walk_outside(Node::is_function)
            .filter_map(Node::assignment)
            .map(|(target, _)| target)
            .filter(|target| !target.is_name());
        touched.extend(
            members
                .filter(|target| self.old_words.contains(last_part(&target.dotted())))
                .map(|target| target.chain_root().text().to_owned()),
        );
        let outlives = |name: &str| {
            !is_test_body
                && step.enclosing_function().is_some_and(|function| {
                    used_after(function, step, name) || function.ancestors().take(2).any(Node::is_hook)
                })
        };
        touched.retain(|name| self.old_words.contains(name.as_str()));
        let replaced = touched.iter().find(|name| {
            !(among(name, "err ok") && step.walk().any(Node::is_call))
                && (is_read(name, readers) || outlives(name))
        });
        let is_timing = is_about_timing(step);
        if let Some(name) = replaced.filter(|_| step.imports().is_empty() || step.text().contains(" as ")) {
            let reason = format!("{} changes `{name}` before existing assertions see it", step.excerpt());
            // An old statement may only have been put under a `with`.
            let sets_member = step.walk().filter_map(Node::assignment).any(|(target, _)| !target.is_name());
            let flag = if step.is(Kind::With) && is_test_body && !sets_member {
                Self::flag_edit
            } else {
                Self::flag
            };
            flag(self, if is_timing { TestEdited } else { TestWeakened }, step, reason);
        } else if let Some(patch) = self.origins.patches(step) {
            let reason = format!("{} replaces code that `{place}` tests", patch.excerpt());
            self.flag(if is_timing { TestEdited } else { TestWeakened }, patch, reason);
        } else if step.is(Kind::Raise) {
            self.flag(TestWeakened, step, format!("`{place}` now raises by itself"));
        } else if step.assertions().next().is_none()
            && step.bound_names().is_empty()
            && step.assignment().is_none()
            && step.name().is_none()
            && !step.walk().any(Node::is_test)
        {
            let subject = step.unwrapped().receiver().map(|object| object.chain_root().text());
            let is_new_object = subject.is_some_and(|name| !self.old_words.contains(name)) && !is_timing;
            let mutates = among(
                step.method(),
                "pop remove clear sort reverse append extend update push shift splice insert truncate retain",
            ) && subject.is_some_and(|name| is_read(name, later));
            let mutates =
                mutates || step.is(Kind::Delete) || step.called() == "delete" || step.has_token("delete");
            if !is_new_object {
                let flag = if mutates { Self::flag } else { Self::flag_edit };
                flag(
                    self,
                    if mutates { TestWeakened } else { TestEdited },
                    step,
                    format!("adds {} to `{place}`", step.excerpt()),
                );
            }
        }
    }
}

/// Whether a binding outlives the statement that holds it, in a language with block scope.
fn is_own(binder: Node, step: Node) -> bool {
    let declares = !binder.is_any(&[Kind::Assign, Kind::CompoundAssign]);
    let is_nested = binder
        .and_ancestors()
        .take_while(|outer| step.contains(*outer))
        .any(|outer| outer.is_any(&[Kind::Block, Kind::Loop, Kind::If, Kind::Comprehension]));
    !(declares && is_nested)
}

/// Whether the statements read a name before they give it a new value.
fn is_read(name: &str, steps: &[Node]) -> bool {
    let first = steps.iter().take(MAX_ALIGNED).find(|step| step.uses_of(name).next().is_some());
    first.is_some_and(|step| {
        let binder =
            step.bound_names().into_iter().find(|(bound, _)| bound == name).map(|(_, binder)| binder);
        binder.is_none_or(|binder| {
            binder.is(Kind::CompoundAssign)
                || binder.assignment().is_some_and(|(_, value)| value.references().any(|used| used == name))
        })
    })
}

/// Whether a function mentions a name after the block that holds `step`.
fn used_after(function: Node, step: Node, name: &str) -> bool {
    let from = step.parent().unwrap_or(step).range().end;
    among(name, "self cls this") || function.uses_of(name).any(|used| used.range().start >= from)
}
