//! Comparing the two trees of a file of tests, from the top down to what differs.

use super::comparison::FileComparison;
use super::effects::{is_about_timing, is_patch, is_timing_value, only_prints, turns_off};
use super::matching::unmatched;
use super::tables::{adds_macro_rows, is_table};
use crate::FlagKind::{TestEdited, TestWeakened};
use crate::Role;
use crate::code::{File, Node};
use crate::lang::Kind;
use crate::words::{among, contrast, has_word, last_part};

impl<'a> FileComparison<'a> {
    /// Judges what became of the whole file, or of the inline tests of a product file.
    pub fn compare_files(&mut self, new: &'a File) {
        if self.file.role == Role::Source {
            self.members(self.old.root(), self.file.inline_tests(self.old), self.file.inline_tests(new));
        } else {
            self.compare(self.old.root(), new.root());
        }
    }

    /// Judges what became of a node.
    pub fn compare(&mut self, old: Node<'a>, new: Node<'a>) {
        if old.hash() == new.hash() || (only_prints(old) && only_prints(new)) || self.is_settled() {
            return;
        }
        if let Some((old, new)) = without_annotations(old, new) {
            self.compare(old, new);
        } else if let Some(body) = old.field("body").filter(|_| is_now_in_a_file(old, new)) {
            self.decorators(old, new);
            self.members(body, body.children().collect(), Vec::new());
        } else if old.is_block() && new.is_block() {
            if old
                .enclosing_function()
                .is_none_or(|function| function.ancestors().nth(1).is_some_and(Node::is_suite))
                && old.parent().is_none_or(|parent| !parent.is_loop())
            {
                self.members(old, old.children().collect(), new.children().collect());
            } else {
                self.steps(old, new);
            }
        } else if old.is_import() && new.is_import() {
            let earlier = old.imports();
            let moved = new.imports().into_iter().find(|import| {
                earlier.iter().any(|other| other.name == import.name && other.origin != import.origin)
            });
            if let Some(import) = moved {
                let reason = format!("`{}` now comes from `{}`", import.name, import.origin);
                let earlier = self.old_imports.get(&import.name).map_or(&[][..], Vec::as_slice);
                let keeps = self.survivors.fates().with_import(&import, earlier, new.library());
                self.flag_keeping(TestWeakened, new, reason, Some(keeps));
            }
        } else if self.only_declares_more(old, new) {
            // No old code can read the new variables.
        } else if adds_macro_rows(old, new) {
            // What a macro does with its rows is unknown, but all the old ones are there.
        } else if old.is_assertion() && !old.is_test() && !old.is_suite() {
            self.assertion(old, new);
        } else if old.node_type() == new.node_type() && is_table(old) {
            self.rows(old, new);
        } else if old.is_test() && old.is_call() || old.is_suite() {
            self.declaration(old, new);
        } else if old.node_type() == new.node_type() && !old.is_leaf() && !old.is_string() {
            self.decorators(old, new);
            let parts = |node: Node<'a>| {
                // The compiler sees to it that nothing is changed which has lost its `mut`.
                let is_mut = |part: &Node| node.is(Kind::LocalDeclaration) && part.text() == "mut";
                node.tokens().filter(|part| !part.is_decorator() && !is_mut(part)).collect::<Vec<_>>()
            };
            let olds = parts(old);
            let news = parts(new);
            if old.is_function() || old.is_class() {
                self.definition(old, new);
            } else if old.is_decorator() {
                old.children().zip(new.children()).for_each(|(old, new)| self.compare(old, new));
            } else if olds.len() == news.len() {
                olds.into_iter().zip(news).for_each(|(old, new)| self.compare(old, new));
            } else {
                self.replaced(old, new);
            }
        } else {
            self.replaced(old, new);
        }
    }

    /// Whether `int a;` became `int a, b;`, where `b` is a new name and has no value yet.
    fn only_declares_more(&self, old: Node<'a>, new: Node<'a>) -> bool {
        if !old.is(Kind::Variables) || old.node_type() != new.node_type() {
            return false;
        }
        let mut kept = old.tokens().map(Node::hash).peekable();
        let mut added = new.tokens().filter(|part| kept.next_if_eq(&part.hash()).is_none());
        added.all(|part| part.token() == "*" || (part.is_name() && !self.old_words.contains(part.text())))
            && kept.next().is_none()
    }

    /// A function or class: its header, then its body.
    fn definition(&mut self, old: Node<'a>, new: Node<'a>) {
        let header = |node: Node<'a>| {
            let is_plain =
                |part: &Node| !part.is_decorator() && !among(part.place(), "body name return_type throws");
            node.tokens()
                .filter(|part| is_plain(part) && !among(part.token(), "-> public protected final"))
                .map(Node::hash)
                .collect::<Vec<_>>()
        };
        let values = |node: Node<'a>| {
            let parts = node.children().filter(|part| part.place() == "parameters");
            parts.flat_map(Node::literals).map(|(_, value)| value).collect::<Vec<_>>()
        };
        if old.is_test() && !new.is_test() && old.decorators().count() == new.decorators().count() {
            self.flag(TestWeakened, new, format!("`{}` is no longer run as a test", old.test_name()));
        } else if header(old) != header(new) {
            let before = old.parameter_names();
            let after = new.parameter_names();
            let is_neutral = old.is_function()
                && old.has_token("async") == new.has_token("async")
                && new.node_type() == old.node_type()
                && !new.has_token("*");
            let keeps_values = values(new).starts_with(&values(old));
            // A helper may gain a parameter for new tests; a test that gains one gains a fixture.
            let only_grows = before == after || (after.starts_with(&before) && !old.is_test());
            if !(is_neutral && keeps_values && only_grows) {
                let is_milder = old.is_function()
                    && keeps_values
                    && (!old.semantics().async_tests_may_not_run || is_neutral);
                self.flag_edit(
                    if is_milder { TestEdited } else { TestWeakened },
                    new,
                    format!("changes the declaration of `{}`", new.scope_name()),
                );
            }
        }
        if let Some((old, new)) = old.field("body").zip(new.field("body")) {
            self.compare(old, new);
        }
    }

    /// A `test(...)` or `describe(...)` call: its modifiers, options and body.
    fn declaration(&mut self, old: Node<'a>, new: Node<'a>) {
        let title = old.test_name();
        let options = |call: Node<'a>| {
            call.test_arguments().into_iter().skip(1).filter(|arg| !arg.is_function()).collect::<Vec<_>>()
        };
        let is_off = |call: Node<'a>| {
            turns_off(&call.called())
                || options(call)
                    .iter()
                    .any(|option| option.walk().any(|key| key.is_name() && turns_off(key.text())))
        };
        let hashes = |nodes: Vec<Node>| nodes.into_iter().map(Node::hash).collect::<Vec<_>>();
        let same_options = hashes(options(old)) == hashes(options(new));
        if is_off(new) && !(is_off(old) && old.called() == new.called() && same_options) {
            self.flag(TestWeakened, new, format!("can turn off `{title}` or the tests around it"));
        } else if is_off(old) == is_off(new) {
            if !same_options {
                self.flag(TestEdited, new, format!("changes the options of `{title}`"));
            }
            if let Some((old, new)) =
                old.callee().zip(new.callee()).filter(|(old, new)| old.is_call() || new.is_call())
            {
                self.compare(old, new);
            }
        }
        let function = |call: Node<'a>| call.test_arguments().into_iter().rfind(|arg| arg.is_function());
        match (function(old), function(new)) {
            (Some(old), Some(new)) => self.definition(old, new),
            (Some(_), None) => self.flag(TestWeakened, new, format!("removes the body of `{title}`")),
            (None, _) if !same_options && !is_off(old) => {
                self.flag(TestWeakened, new, format!("changes what `{title}` runs"))
            }
            (None, _) => {}
        }
    }

    fn decorators(&mut self, old: Node<'a>, new: Node<'a>) {
        let decorators = &old.library().decorators;
        let deciding =
            |node: Node<'a>| node.decorators().filter(|it| !only_tracks_caller(*it)).collect::<Vec<_>>();
        let (mut gone, added) = unmatched(deciding(old), deciding(new));
        for decorator in added {
            let name = decorator.decorator_name();
            let is_row = among(last_part(&name), "case test_case example") || name.starts_with("case.");
            let earlier = gone.iter().position(|other| other.decorator_name() == name && !is_row);
            if let Some(at) = earlier {
                let earlier = gone.remove(at);
                if among(&name, decorators.free_to_edit) {
                    continue;
                }
                self.compare(earlier, decorator);
            } else if !is_row && !among(&name, decorators.free_to_add) {
                let hides = turns_off(&name)
                    || is_patch(&name)
                    || among(last_part(&name), decorators.hiding)
                    || !(name.contains("mark.") || is_about_timing(decorator) || has_word(&name, "serial"));
                let flag = if name.ends_with("parametrize") { Self::flag_edit } else { Self::flag };
                flag(
                    self,
                    if hides { TestWeakened } else { TestEdited },
                    decorator,
                    format!("puts {} on `{}`", decorator.excerpt(), new.scope_name()),
                );
            }
        }
        for decorator in gone {
            let name = decorator.decorator_name();
            if !turns_off(&name) && !among(&name, decorators.free_to_remove) {
                let kind = if is_about_timing(decorator) { TestEdited } else { TestWeakened };
                self.flag_edit(
                    kind,
                    decorator,
                    format!("takes {} off `{}`", decorator.excerpt(), old.scope_name()),
                );
            }
        }
    }

    fn assertion(&mut self, old: Node<'a>, new: Node<'a>) {
        let count = |call: Node| call.args().first()?.literal()?.as_number();
        if among(old.method(), "plan assertions") && old.called() == new.called() && count(new) > count(old) {
            return;
        }
        if new.is_assertion() && substance(old) == substance(new) {
            self.flag_edit(TestEdited, new, format!("changes the message of {}", old.excerpt()));
        } else {
            let (before, after) = contrast(old.text(), new.text());
            self.flag_edit(TestWeakened, new, format!("changes the assertion {before} to {after}"));
        }
    }

    /// Judges a node that is no assertion, and whose new version cannot be compared with it part by part.
    pub fn replaced(&mut self, old: Node<'a>, new: Node<'a>) {
        let is_type = new
            .and_ancestors()
            .take_while(|node| !node.is_block())
            .any(|node| node.place() == "type" && !node.semantics().types_shape_values);
        if is_type || (among(old.token(), "var let const") && among(new.token(), "var let const")) {
            return;
        }
        let context = |node: Node<'a>| {
            node.and_ancestors()
                .find(|outer| outer.is_decorator() || *outer == node.statement())
                .unwrap_or(node)
        };
        let before = context(old);
        let after = context(new);
        let loses_check = old.assertions().next().is_some() || self.origins.leaves(new).is_some();
        let is_mild =
            !loses_check && (is_timing_value(old) || is_timing_value(new) || old.is(Kind::FieldList));
        let shown = if before.excerpt() == after.excerpt() { (old, new) } else { (before, after) };
        let (before, after) = contrast(shown.0.text(), shown.1.text());
        let reason = format!("changes {before} to {after} in existing test code");
        self.flag_edit(if is_mild { TestEdited } else { TestWeakened }, new, reason);
    }
}

/// The values under `as const` and `satisfies`, if either node has one. Neither makes a type checker accept more.
fn without_annotations<'a>(old: Node<'a>, new: Node<'a>) -> Option<(Node<'a>, Node<'a>)> {
    let value = |node: Node<'a>| {
        let only_narrows = node.has_token("satisfies") || (node.has_token("as") && node.has_token("const"));
        node.children().next().filter(|_| only_narrows)
    };
    // Taking `satisfies` away takes a check away.
    let (before, after) = (value(old).filter(|_| !old.has_token("satisfies")), value(new));
    (before.is_some() || after.is_some() && old.node_type() != new.node_type())
        .then(|| (before.unwrap_or(old), after.unwrap_or(new)))
}

/// Whether an attribute only decides which line a panic is reported at.
pub(super) fn only_tracks_caller(attribute: Node) -> bool {
    let text = attribute.text();
    text == "#[track_caller]" || (text.ends_with(", track_caller)]") && text.matches(',').count() == 1)
}

/// Whether a module that had its items in braces is now only declared.
fn is_now_in_a_file(old: Node, new: Node) -> bool {
    old.is(Kind::Module) && new.is(Kind::Module) && new.field("body").is_none()
}

/// What an assertion checks, without its message.
fn substance(check: Node) -> Vec<u64> {
    let failure = check.field("consequence").and_then(|then| then.children().position(Node::is_failure));
    let parts = check.decorators().chain(checked_parts(check));
    parts.map(Node::hash).chain(failure.map(|at| at as u64)).collect()
}

/// The parts of an assertion that are not its message.
pub(super) fn checked_parts(check: Node<'_>) -> Vec<Node<'_>> {
    match check {
        _ if check.is(Kind::Assert) => check.children().take(1).collect(),
        _ if check.is(Kind::If) => {
            let then = check
                .field("consequence")
                .filter(|then| !then.is_failure())
                .into_iter()
                .flat_map(Node::children);
            let rest = check.children().filter(|part| part.place() != "consequence");
            rest.chain(then.filter(|step| !step.is_failure())).collect()
        }
        _ if check.is_call() => {
            let args = match check {
                _ if check.is_failure() => Vec::new(),
                _ if check.is(Kind::Macro) => vec![check],
                _ => check.lang().checked_arguments(check),
            };
            check.callee().into_iter().chain(args).collect()
        }
        _ => vec![check],
    }
}
