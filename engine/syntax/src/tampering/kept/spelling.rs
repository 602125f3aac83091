//! Test code spelt as the values, product names and operators that it is made of.
//!
//! The test's own names are left out: a variable is spelt as its value, and a helper as its result. So two
//! ways of arranging one check are spelt alike.

use std::collections::HashSet;

use super::Reading;
use super::members::{NodeKey, TestCode, key_of};
use crate::code::{Node, hash_of};
use crate::lang::Kind;
use crate::tampering::effects::is_patch;
use crate::tampering::tables::is_table;
use crate::words::{among, last_part};

/// How many variables and helpers are followed, one inside the other.
const MAX_FOLLOWED: usize = 6;

/// Stands for a table of cases, whose rows are compared one by one.
pub(super) const ROWS: Atom = Atom::Sign("rows");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Atom<'a> {
    Value(u64),
    /// Something that the test code does not define.
    Name(&'a str),
    Sign(&'static str),
    /// A kind of node that means something by itself, such as a list.
    Form(u64),
    /// A parameter or a loop's variable.
    Hole(&'a str),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Word<'a> {
    pub atom: Atom<'a>,
    /// Numbers the argument that it is in, if the product changed the declaration of what is called.
    pub argument: Option<usize>,
}

/// What a name stands for.
enum Binding<'a> {
    /// The value of an assignment, whose target has the name at `target`.
    Assigned {
        target: Node<'a>,
        binder: Node<'a>,
        value: Node<'a>,
    },
    Function(Node<'a>),
    Parameter,
    LoopVariable,
    Outside,
}

/// An argument of the helper whose result is being spelt.
struct Given<'a> {
    name: &'a str,
    words: Vec<Word<'a>>,
    is_used: bool,
}

pub(super) struct Speller<'a, 'r> {
    code: &'r TestCode<'a>,
    reading: &'r Reading<'a>,
    words: Vec<Word<'a>>,
    argument: Option<usize>,
    given: Vec<Given<'a>>,
    followed: usize,
    /// Where blocks, assertions and tables are put in place of being spelt.
    set_aside: Option<Vec<Node<'a>>>,
    /// The statements whose values were spelt in place of a name.
    pub inlined: HashSet<NodeKey>,
}

impl<'a, 'r> Speller<'a, 'r> {
    pub fn new(code: &'r TestCode<'a>, reading: &'r Reading<'a>) -> Self {
        let (words, given, inlined) = Default::default();
        Speller { code, reading, words, argument: None, given, followed: 0, set_aside: None, inlined }
    }

    /// All of some nodes.
    pub fn whole(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) -> Vec<Word<'a>> {
        let outer = std::mem::take(&mut self.words);
        nodes.into_iter().for_each(|node| self.spell(node));
        std::mem::replace(&mut self.words, outer)
    }

    /// A statement without the blocks, assertions and tables in it, and those.
    pub fn head(&mut self, statement: Node<'a>) -> (Vec<Word<'a>>, Vec<Node<'a>>) {
        self.set_aside = Some(Vec::new());
        let words = self.whole([statement]);
        (words, self.set_aside.take().unwrap_or_default())
    }

    /// The function of the test code that a call calls.
    pub fn helper(&self, call: Node<'a>) -> Option<Node<'a>> {
        let callee = call.callee()?;
        let Some((object, name)) = callee.member() else {
            return match self.binding(Some(callee).filter(|callee| callee.is_name())?) {
                Binding::Function(function) => Some(function),
                _ => None,
            };
        };
        let is_own = among(object.text(), object.library().own_objects);
        self.code.definition(name.text(), call).filter(|method| is_own && method.is_function())
    }

    /// Whether a node checks something by itself, and not through a helper that can be read.
    pub fn is_check(&self, node: Node<'a>) -> bool {
        let expects_error = || node.children().take(1).any(|header| header.assertions().next().is_some());
        let node = node.unwrapped();
        (node.is_assertion() && !node.is_test() && !node.is_suite() && self.helper(node).is_none())
            || (node.is(Kind::With) && expects_error())
    }

    fn push(&mut self, atom: Atom<'a>) {
        self.words.push(Word { atom, argument: self.argument });
    }

    fn spell(&mut self, node: Node<'a>) {
        if !self.reading.spend(1) || self.is_set_aside(node) || self.is_ignored(node) {
            return;
        }
        if let Some(value) = node.literal() {
            self.push(Atom::Value(hash_of((value, node.is_string() && node.string_prefix().contains('b')))));
        } else if node.is_name() {
            self.name(node);
        } else if let Some((object, name)) = node.member() {
            self.member(object, name);
        } else if node.is_call() && !node.is(Kind::Macro) {
            self.call(node);
        } else if node.is_leaf() && !node.is_collection() && !node.is_block() {
            self.push(Atom::Value(node.hash()));
        } else {
            self.parts(node);
        }
    }

    fn is_set_aside(&mut self, node: Node<'a>) -> bool {
        let is_head = self.set_aside.is_some() && self.followed == 0;
        let has_rows = (is_head || self.followed > 0) && has_rows(node);
        if has_rows {
            self.push(ROWS);
        }
        let is_aside =
            has_rows || (is_head && (node.is_block() || node.is_decorator() || self.is_check(node)));
        if let Some(aside) = self.set_aside.as_mut().filter(|_| is_aside && is_head) {
            aside.push(node);
        }
        is_aside
    }

    /// Types that make no value, and the names that a statement declares.
    fn is_ignored(&self, node: Node<'a>) -> bool {
        let Some(parent) = node.parent() else { return false };
        let is_type = matches!(node.place(), "type" | "return_type" | "result" | "receiver")
            && !parent.is(Kind::TypedCollection)
            && !parent.is(Kind::Transparent);
        let is_cast = parent.is(Kind::Transparent)
            && parent.has_token("as")
            && node.is_named()
            && node.place().is_empty()
            && parent.children().next() != Some(node);
        let is_target = node.lang().bound_target(parent) == Some(node)
            && (node.text() == "_" || !node.pattern_names().is_empty() && !reassigns(parent));
        let is_own_name = node.place() == "name" && parent.name().is_some();
        is_type || is_cast || is_target || is_own_name || node.is(Kind::FieldList) || node.text() == "mut"
    }

    fn parts(&mut self, node: Node<'a>) {
        let has_operator = node.is_any(&[
            Kind::Operation,
            Kind::Unary,
            Kind::Bounds,
            Kind::CompoundAssign,
            Kind::MacroArguments,
            Kind::Increment,
        ]) || (node.is(Kind::Assign)
            && node.field("operator").is_some_and(|sign| sign.token() != "="));
        let is_list = node.is_collection() || node.is(Kind::Indexing);
        let made = node
            .parent()
            .filter(|_| node.place() == "body")
            .and_then(|literal| literal.field("type").or(literal.field("name")).filter(|_| !node.is_block()));
        let is_altered = made.is_some_and(|made| self.reading.interface.altered.contains(last_name(made)));
        if is_list || node.is_any(&[Kind::Awaited, Kind::Spread]) && !node.is(Kind::ReturnsError) {
            self.push(Atom::Form(node.node_type().key()));
        }
        for part in node.tokens() {
            let is_pointer = node.is(Kind::Unary) && among(part.token(), "* &");
            if matches!(part.place(), "parameters" | "parameter") {
                let defaults = part.children().filter_map(|each| each.field("value").or(each.field("right")));
                defaults.for_each(|value| self.spell(value));
            } else if part.is_named() {
                self.spell_argument(part, is_altered);
            } else if has_operator && !is_pointer {
                self.push(Atom::Sign(part.token()));
            }
        }
        if is_list {
            self.push(Atom::Sign("end"));
        }
    }

    fn spell_argument(&mut self, node: Node<'a>, is_altered: bool) {
        let outer = self.argument;
        self.argument = outer.or(is_altered.then_some(self.words.len()));
        self.spell(node);
        self.argument = outer;
    }

    fn name(&mut self, name: Node<'a>) {
        let is_key = name.parent().and_then(Node::entry).is_some_and(|(key, _)| key == name);
        if is_key && name.semantics().bare_key != crate::lang::BareKey::Variable || !name.is_reference() {
            return self.push(Atom::Name(name.text()));
        }
        if among(name.text(), name.library().own_objects) {
            return;
        }
        match self.binding(name) {
            Binding::Assigned { target, binder, value } if self.followed < MAX_FOLLOWED => {
                self.inlined.insert(key_of(binder.statement()));
                self.follow(value);
                // One of several results is told by its key or its position.
                let all = binder.assignment().map(|(all, _)| all.pattern_names()).unwrap_or_default();
                match all.iter().position(|other| *other == target) {
                    _ if !target.is(Kind::Variable) => self.push(Atom::Name(target.text())),
                    Some(1) => self.push(Atom::Sign("second")),
                    Some(2..) => self.push(Atom::Sign("later")),
                    _ => {}
                }
            }
            Binding::Function(function) if self.followed < 2 => self.follow(function),
            Binding::Outside => self.push(Atom::Name(name.text())),
            _ => match self.given.iter_mut().find(|given| given.name == name.text()) {
                Some(given) => {
                    given.is_used = true;
                    let (words, outer) = (given.words.clone(), self.argument);
                    if self.reading.spend(words.len()) {
                        let placed =
                            words.into_iter().map(|word| Word { argument: outer.or(word.argument), ..word });
                        self.words.extend(placed);
                    }
                }
                None => self.push(Atom::Hole(name.text())),
            },
        }
    }

    fn follow(&mut self, node: Node<'a>) {
        self.followed += 1;
        self.spell(node);
        self.followed -= 1;
    }

    fn member(&mut self, object: Node<'a>, name: Node<'a>) {
        let root = std::iter::successors(Some(object), |alias| {
            match alias.is_name().then(|| self.binding(*alias))? {
                Binding::Assigned { value, .. } if value.is_name() => Some(value),
                _ => None,
            }
        });
        let root = root.take(MAX_FOLLOWED).last().filter(|root| root.is_name());
        if root.is_some_and(|root| matches!(self.binding(root), Binding::LoopVariable))
            && self.is_column(name)
        {
            return self.push(Atom::Hole(name.text()));
        }
        if !self.is_module(object) {
            self.spell(object);
        }
        self.push(Atom::Name(name.text()));
    }

    /// Whether the file gives this name to a field of its own.
    fn is_column(&self, name: Node<'a>) -> bool {
        let is_field = |used: Node| {
            used.parent().and_then(Node::entry).is_some_and(|(key, _)| key == used)
                || used.ancestors().take(2).any(|outer| outer.is(Kind::FieldList))
        };
        name.file.root().uses_of(name.text()).take(200).any(is_field)
    }

    /// Whether a chain only says which module something comes from.
    fn is_module(&self, path: Node<'a>) -> bool {
        let root = path.chain_root();
        if among(path.text(), path.library().assertion_libraries) && path.semantics().members_are_in_scope {
            return true;
        }
        let is_imported = self.code.origins(root).is_some_and(|origins| origins.of_name(root).is_some());
        path.walk().all(|part| {
            part.member().is_some() || part.is_name() && !part.text().contains(char::is_uppercase)
        }) && (among(root.text(), "crate super")
            || is_imported && matches!(self.binding(root), Binding::Outside))
    }

    fn call(&mut self, call: Node<'a>) {
        let args = if call.is_test() { call.test_arguments() } else { call.args() };
        if let Some(helper) = self.helper(call).filter(|_| self.followed < MAX_FOLLOWED) {
            return self.result_of(helper, args);
        }
        call.callee().into_iter().chain(call.field("type_arguments")).for_each(|part| self.spell(part));
        let is_altered = self.reading.interface.altered.contains(call.method());
        let patches = is_patch(&call.called());
        let has_title = call.is_test() || call.is_suite() || call.method() == "subTest";
        for (at, arg) in args.into_iter().enumerate() {
            if patches && at < 2 && arg.is_string() {
                self.push(Atom::Name(last_part(arg.text().trim_matches(['"', '\'']))));
            } else if at > 0 || !has_title || arg.is_function() {
                self.spell_argument(arg, is_altered);
            }
        }
    }

    /// What a helper returns for these arguments, and then the arguments that play no part in that.
    fn result_of(&mut self, helper: Node<'a>, args: Vec<Node<'a>>) {
        let mut names = helper.parameter_names();
        names.retain(|name| !among(name, helper.library().own_objects));
        let mut given = Vec::new();
        for (at, arg) in args.into_iter().enumerate() {
            let named = arg.field("name").zip(arg.field("value")).filter(|_| arg.is(Kind::KeywordArgument));
            let by_position = (names.get(at).copied().unwrap_or(""), arg);
            let (name, value) = named.map_or(by_position, |(name, value)| (name.text(), value));
            given.push(Given { name, words: self.whole([value]), is_used: false });
        }
        let outer = std::mem::replace(&mut self.given, given);
        if let Some(result) = helper.results().pop().filter(|result| !result.is_assertion()) {
            self.follow(result);
        }
        let given = std::mem::replace(&mut self.given, outer);
        self.words.extend(given.into_iter().filter(|given| !given.is_used).flat_map(|given| given.words));
    }

    fn binding(&self, name: Node<'a>) -> Binding<'a> {
        let outermost = name.ancestors().filter(|outer| outer.is_function() || outer.is_loop()).last();
        let scope = outermost.unwrap_or_else(|| name.statement());
        // A comprehension binds its names after it uses them.
        let is_in_time = |used: &Node| {
            used.id < name.id || used.ancestors().take(3).any(|outer| outer.is(Kind::Comprehension))
        };
        let uses: Vec<Node> =
            scope.uses_of(name.text()).filter(|_| self.reading.spend(1)).filter(is_in_time).collect();
        if let Some(local) = uses.into_iter().rev().find_map(|used| bound_at(used, Some(name))) {
            return local;
        }
        let Some(member) = self.code.definition(name.text(), name) else { return Binding::Outside };
        if member.parent().and_then(Node::parent).is_some_and(Node::is_class)
            || member.receiver_type().is_some()
        {
            return Binding::Outside;
        }
        member.uses_of(name.text()).next().and_then(|used| bound_at(used, None)).unwrap_or(Binding::Outside)
    }
}

/// What a name stands for from `used` on, if it is bound there in a way that `reader` sees.
fn bound_at<'a>(used: Node<'a>, reader: Option<Node>) -> Option<Binding<'a>> {
    let sees = |scope: Option<Node>| reader.zip(scope).is_none_or(|(reader, scope)| scope.contains(reader));
    let parent = used.parent()?;
    if used.place() == "name" && parent.is_function() {
        return (sees(parent.enclosing_function()) && !parent.is_test()).then_some(Binding::Function(parent));
    }
    let mut header = used.and_ancestors().take(4).take_while(|outer| !outer.is_function());
    if let Some(list) = header.find(|outer| matches!(outer.place(), "parameters" | "parameter" | "receiver"))
    {
        let function = list.parent().filter(|function| function.parameter_names().contains(&used.text()));
        return (function.is_some() && sees(function)).then_some(Binding::Parameter);
    }
    let binds = |outer: &Node| {
        outer
            .lang()
            .bound_target(*outer)
            .is_some_and(|all| all.contains(used) && all.pattern_names().contains(&used))
    };
    let binder = used.ancestors().take(4).find(binds).filter(|binder| sees(binder.enclosing_function()))?;
    match binder.assignment() {
        _ if binder.is_any(&[Kind::Loop, Kind::RangeClause]) => {
            sees(binder.statement().into()).then_some(Binding::LoopVariable)
        }
        _ if binder.is(Kind::Comprehension) => sees(binder.parent()).then_some(Binding::LoopVariable),
        Some(_) if reader.is_some_and(|reader| binder.contains(reader)) => None,
        Some((_, value)) if value.is_function() => Some(Binding::Function(value)),
        Some((_, value)) if !binder.is(Kind::CompoundAssign) => {
            Some(Binding::Assigned { target: used, binder, value })
        }
        _ => Some(Binding::Parameter),
    }
}

/// Whether an assignment is to a name that is declared elsewhere, and so perhaps by the product.
pub(super) fn reassigns(node: Node) -> bool {
    node.is(Kind::CompoundAssign) || (node.is(Kind::Assign) && node.semantics().has_block_scope)
}

fn has_rows(node: Node) -> bool {
    (node.is_collection() || node.is(Kind::RowArguments))
        && node.children().next().is_some()
        && is_table(node)
}

fn last_name(path: Node<'_>) -> &str {
    path.walk().filter(|part| part.is_name()).last().map_or("", Node::text)
}
