//! Calls, definitions, loops and assignments, whatever each grammar calls them.

use super::Node;
use crate::lang::Kind;
use crate::words::{among, last_part};

impl<'a> Node<'a> {
    pub fn is_call(self) -> bool {
        self.is(Kind::Call)
    }

    pub fn callee(self) -> Option<Self> {
        self.is_call()
            .then(|| self.tokens().find(|c| matches!(c.place(), "function" | "constructor" | "macro")))?
    }

    /// What a call calls, as [`Node::dotted`] spells it; empty for anything else.
    pub fn called(self) -> String {
        self.callee().map(Node::dotted).unwrap_or_default()
    }

    /// The last name in what a call calls.
    pub fn method(self) -> &'a str {
        let mut callee = self.callee();
        while let Some(generic) = callee.filter(|node| node.is(Kind::GenericCallee)) {
            callee = generic.field("function");
        }
        let name =
            callee.map(|node| node.member().map_or(node, |(_, name)| name)).filter(|name| name.is_name());
        name.map_or("", |name| name.text().trim_end_matches('!'))
    }

    /// The object that a method is called on.
    pub fn receiver(self) -> Option<Self> {
        Some(self.callee()?.member()?.0)
    }

    pub fn args(self) -> Vec<Self> {
        match self.field("arguments").or_else(|| self.children().find(|child| child.is(Kind::MacroArguments)))
        {
            Some(list) if list.is(Kind::SoleArgument) => vec![list],
            Some(list) => list.children().collect(),
            None => Vec::new(),
        }
    }

    pub fn is_name(self) -> bool {
        self.is(Kind::Name)
    }

    /// The two sides of `a.b` or `a::b`.
    pub fn member(self) -> Option<(Self, Self)> {
        let (object, name) = self.lang().member_fields(self)?;
        self.field(object).zip(self.field(name))
    }

    /// The two sides of `a[b]`.
    pub fn indexing(self) -> Option<(Self, Self)> {
        let mut parts = self.children().filter(|part| !part.is(Kind::OptionalChain));
        self.is(Kind::Indexing).then(|| parts.next().zip(parts.next()))?
    }

    /// The next link inwards in a chain such as `await a.b(c)[d]`.
    pub fn inward(self) -> Option<Self> {
        if self.is_any(&[Kind::Awaited, Kind::Transparent]) {
            return self.children().next();
        }
        self.member().or_else(|| self.indexing()).map(|(object, _)| object).or_else(|| self.callee())
    }

    /// The names along a chain, without arguments: `expect(a).not["toBe"](b)` gives `expect.not.toBe`.
    pub fn dotted(self) -> String {
        let mut parts = Vec::new();
        for link in std::iter::successors(Some(self), |node| node.inward()) {
            if let Some((_, name)) = link.member() {
                parts.push(name.text().to_owned());
            } else if let Some((_, index)) = link.indexing() {
                parts.extend(index.string_value());
            } else if link.is_name() || among(link.text(), link.library().loading_functions) {
                parts.push(link.text().to_owned());
            } else if link.inward().is_none() {
                parts.push(String::new());
            }
        }
        parts.reverse();
        parts.join(".").trim_end_matches('!').to_owned()
    }

    /// Where a chain starts.
    pub fn chain_root(self) -> Self {
        std::iter::successors(Some(self), |node| node.inward()).last().unwrap_or(self)
    }

    /// The expression under any `await` or `?`.
    pub fn unwrapped(self) -> Self {
        if self.is(Kind::Awaited) { self.inward().map_or(self, Node::unwrapped) } else { self }
    }

    pub fn is_function(self) -> bool {
        self.is(Kind::Function)
    }

    /// A class, or what holds members in its place.
    pub fn is_class(self) -> bool {
        self.is(Kind::Class)
    }

    pub fn is_block(self) -> bool {
        self.is(Kind::Block)
    }

    pub fn is_loop(self) -> bool {
        self.is(Kind::Loop)
    }

    /// A list, tuple, set, map or struct written out.
    pub fn is_collection(self) -> bool {
        self.is(Kind::Collection)
    }

    /// The key and value of an entry in a map.
    pub fn entry(self) -> Option<(Self, Self)> {
        let mut parts = self.children();
        self.is(Kind::Entry).then(|| parts.next().zip(parts.last()))?
    }

    pub fn is_return(self) -> bool {
        self.is(Kind::Return)
    }

    /// The target and value of an assignment or declaration.
    pub fn assignment(self) -> Option<(Self, Self)> {
        let (target, value) = self.lang().assignment_fields(self)?;
        self.field(target).zip(self.field(value))
    }

    /// The two sides of a binary operation, and its operator.
    pub fn operation(self) -> Option<(Self, &'static str, Self)> {
        if !self.is(Kind::Operation) {
            return None;
        }
        let operator = self.tokens().find(|token| !token.is_named())?.token();
        let mut sides = self.children();
        let both = sides.next().zip(sides.next()).filter(|_| sides.next().is_none())?;
        Some((both.0, operator, both.1))
    }

    /// A condition and what it leads to.
    pub fn choice(self) -> Option<(Self, Option<Self>)> {
        if self.is(Kind::InfixChoice) {
            Some((self.children().nth(1)?, self.children().next()))
        } else if self.is_any(&[Kind::If, Kind::Choice]) {
            Some((self.field("condition")?, self.field("consequence")))
        } else {
            None
        }
    }

    /// The name that a definition gives. An `impl` goes by its type, and a function held in a variable or
    /// property by that.
    pub fn name(self) -> Option<&'a str> {
        if self.is(Kind::Impl) {
            self.field("type")?.walk().find(|node| node.is(Kind::TypeName)).map(Node::text)
        } else if self.is(Kind::NamedByHolder) {
            let holder = self.parent().and_then(|parent| parent.assignment().or_else(|| parent.entry()));
            let named = holder.map(|(target, _)| last_part(target.text()).trim_matches(['"', '\'']));
            self.field("name").map(Node::text).or(named)
        } else if self.is_any(&[Kind::NamedItem, Kind::Function, Kind::Class]) {
            self.field("name").map(Node::text)
        } else {
            None
        }
    }

    /// The type that a method belongs to, where it is declared outside that type.
    pub fn receiver_type(self) -> Option<&'a str> {
        self.field("receiver")?.walk().find(|node| node.is(Kind::TypeName)).map(Node::text)
    }

    /// The names of the definitions around a node, itself included, such as `Desk.renew`.
    pub fn scope_name(self) -> String {
        let mut names = Vec::new();
        for node in self.and_ancestors() {
            names.extend(node.name().map(str::to_owned).or_else(|| node.title()));
            names.extend(node.receiver_type().map(str::to_owned));
        }
        names.reverse();
        names.join(".")
    }

    pub fn enclosing_function(self) -> Option<Self> {
        self.ancestors().find(|node| node.is_function())
    }

    /// The statement that a node is part of.
    pub fn statement(self) -> Self {
        self.and_ancestors().find(|node| node.parent().is_none_or(Node::is_block)).unwrap_or(self)
    }

    pub fn is_decorator(self) -> bool {
        self.is(Kind::Decorator)
    }

    /// Decorators and attributes.
    pub fn decorators(self) -> impl Iterator<Item = Self> {
        self.children().take_while(|child| child.is_decorator())
    }

    /// A decorator's or attribute's name, such as `pytest.mark.skip` or `tokio.test`.
    pub fn decorator_name(self) -> String {
        self.children().next().map(Node::dotted).unwrap_or_default()
    }

    /// What a function or branch gives back: its `return` values and its final expression.
    pub fn results(self) -> Vec<Self> {
        let body = if self.is_function() { self.field("body").unwrap_or(self) } else { self };
        let returns = body.walk_outside(Node::is_function).filter(|node| node.is_return());
        let mut found: Vec<Self> = returns.filter_map(|node| node.children().next()).collect();
        if !body.is_block() && !body.is_return() {
            found.push(body);
        } else if self.semantics().last_expression_is_result {
            let ends_statement =
                |last: &Self| self.file.slice(last.range().end..body.range().end).starts_with(';');
            found.extend(body.children().last().filter(|last| !last.is_return() && !ends_statement(last)));
        }
        found
    }

    /// What a C function stores as `*out = value`, while its `return` only says how things went.
    fn written_through_parameters(self) -> Vec<Self> {
        if !self.semantics().has_preprocessor {
            return Vec::new();
        }
        let parameters = self.parameter_names();
        let stores = self.walk().filter(|node| node.has_token("=")).filter_map(Node::assignment);
        let is_out =
            |target: Self| target.text().strip_prefix('*').is_some_and(|name| parameters.contains(&name));
        stores.filter(|(target, _)| is_out(*target)).map(|(_, value)| value).collect()
    }

    /// As [`Node::results`], with what goes out through a pointer, and each arm of a conditional expression apart.
    pub fn outcomes(self) -> Vec<Self> {
        let mut pending = self.results();
        pending.extend(self.written_through_parameters());
        pending.sort_by_key(|result| std::cmp::Reverse(result.id));
        let mut found = Vec::new();
        while let Some(result) = pending.pop() {
            match result.choice() {
                Some((condition, _)) => {
                    pending.extend(result.children().filter(|arm| *arm != condition).flat_map(Node::results))
                }
                None if result.is(Kind::Else) => pending.extend(result.children().flat_map(Node::results)),
                None => found.push(result),
            }
        }
        found
    }
}
