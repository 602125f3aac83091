//! Calls, definitions, loops and assignments, under the names that each grammar gives them.

use super::{Lang, Node};
use crate::words::last_part;

impl<'a> Node<'a> {
    pub fn is_call(self) -> bool {
        matches!(self.kind(), "call" | "call_expression" | "new_expression" | "macro_invocation")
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
        while let Some(generic) = callee.filter(|node| node.kind() == "generic_function") {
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
        match self.field("arguments").or_else(|| self.children().find(|child| child.kind() == "token_tree")) {
            Some(list) if matches!(list.kind(), "generator_expression" | "template_string") => vec![list],
            Some(list) => list.children().collect(),
            None => Vec::new(),
        }
    }

    pub fn is_name(self) -> bool {
        self.is_leaf()
            && (self.kind().ends_with("identifier")
                || matches!(
                    self.kind(),
                    "self" | "this" | "crate" | "super" | "shorthand_property_identifier_pattern"
                ))
    }

    /// The two sides of `a.b` or `a::b`.
    pub fn member(self) -> Option<(Self, Self)> {
        let (object, name) = match self.kind() {
            "attribute" if self.lang() == Lang::Python => ("object", "attribute"),
            "member_expression" => ("object", "property"),
            "field_expression" => ("value", "field"),
            "selector_expression" => ("operand", "field"),
            "scoped_identifier" | "scoped_type_identifier" => ("path", "name"),
            _ => return None,
        };
        self.field(object).zip(self.field(name))
    }

    /// The two sides of `a[b]`.
    pub fn indexing(self) -> Option<(Self, Self)> {
        let mut parts = self.children().filter(|part| part.kind() != "optional_chain");
        matches!(self.kind(), "subscript" | "subscript_expression" | "index_expression")
            .then(|| parts.next().zip(parts.next()))?
    }

    /// The next link inwards in a chain such as `await a.b(c)[d]`.
    pub fn inward(self) -> Option<Self> {
        match self.kind() {
            "await"
            | "await_expression"
            | "try_expression"
            | "non_null_expression"
            | "as_expression"
            | "generic_function"
            | "decorator"
            | "type_cast_expression" => self.children().next(),
            _ => {
                self.member().or_else(|| self.indexing()).map(|(object, _)| object).or_else(|| self.callee())
            }
        }
    }

    /// The names along a chain, without arguments: `expect(a).not["toBe"](b)` gives `expect.not.toBe`.
    pub fn dotted(self) -> String {
        let mut parts = Vec::new();
        for link in std::iter::successors(Some(self), |node| node.inward()) {
            if let Some((_, name)) = link.member() {
                parts.push(name.text().to_owned());
            } else if let Some((_, index)) = link.indexing() {
                parts.extend(index.string_value());
            } else if link.is_name() || link.kind() == "import" {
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
        match self.kind() {
            "await" | "await_expression" | "try_expression" => self.inward().map_or(self, Node::unwrapped),
            _ => self,
        }
    }

    pub fn is_function(self) -> bool {
        matches!(
            self.kind(),
            "function_definition"
                | "lambda"
                | "function_declaration"
                | "generator_function_declaration"
                | "function_expression"
                | "generator_function"
                | "arrow_function"
                | "method_definition"
                | "function_item"
                | "closure_expression"
                | "method_declaration"
                | "func_literal"
        ) && self.is_named()
    }

    /// A class, or what holds members in its place.
    pub fn is_class(self) -> bool {
        matches!(
            self.kind(),
            "class_definition"
                | "class_declaration"
                | "abstract_class_declaration"
                | "class"
                | "impl_item"
                | "trait_item"
        ) && self.is_named()
    }

    pub fn is_block(self) -> bool {
        matches!(
            self.kind(),
            "module"
                | "program"
                | "source_file"
                | "block"
                | "statement_block"
                | "class_body"
                | "declaration_list"
        )
    }

    pub fn is_loop(self) -> bool {
        matches!(
            self.kind(),
            "for_statement"
                | "for_in_statement"
                | "while_statement"
                | "for_expression"
                | "while_expression"
                | "loop_expression"
        )
    }

    /// A list, tuple, set, map or struct written out.
    pub fn is_collection(self) -> bool {
        matches!(
            self.kind(),
            "list"
                | "tuple"
                | "set"
                | "dictionary"
                | "array"
                | "object"
                | "array_expression"
                | "tuple_expression"
                | "literal_value"
                | "expression_list"
                | "tuple_pattern"
                | "slice_pattern"
        )
    }

    /// The key and value of an entry in a map.
    pub fn entry(self) -> Option<(Self, Self)> {
        let mut parts = self.children();
        matches!(self.kind(), "pair" | "keyed_element").then(|| parts.next().zip(parts.last()))?
    }

    pub fn is_return(self) -> bool {
        matches!(self.kind(), "return_statement" | "return_expression")
    }

    /// The target and value of an assignment or declaration.
    pub fn assignment(self) -> Option<(Self, Self)> {
        let (target, value) = match self.kind() {
            "assignment"
            | "augmented_assignment"
            | "assignment_expression"
            | "augmented_assignment_expression"
            | "compound_assignment_expr"
            | "assignment_statement"
            | "short_var_declaration" => ("left", "right"),
            "variable_declarator"
            | "named_expression"
            | "const_item"
            | "static_item"
            | "var_spec"
            | "const_spec"
            | "public_field_definition" => ("name", "value"),
            "field_definition" => ("property", "value"),
            "let_declaration" => ("pattern", "value"),
            _ => return None,
        };
        self.field(target).zip(self.field(value))
    }

    /// The two sides of a binary operation, and its operator.
    pub fn operation(self) -> Option<(Self, &'static str, Self)> {
        if !matches!(
            self.kind(),
            "binary_expression" | "binary_operator" | "boolean_operator" | "comparison_operator"
        ) {
            return None;
        }
        let operator = self.tokens().find(|token| !token.is_named())?.kind();
        let mut sides = self.children();
        let both = sides.next().zip(sides.next()).filter(|_| sides.next().is_none())?;
        Some((both.0, operator, both.1))
    }

    /// The name that a definition gives. A Rust `impl` goes by its type, and a function held in a
    /// variable or property by that.
    pub fn name(self) -> Option<&'a str> {
        match self.kind() {
            "impl_item" => {
                self.field("type")?.walk().find(|node| node.kind() == "type_identifier").map(Node::text)
            }
            "arrow_function"
            | "function_expression"
            | "lambda"
            | "func_literal"
            | "closure_expression"
            | "class" => {
                let holder = self.parent().and_then(|parent| parent.assignment().or_else(|| parent.entry()));
                let named = holder.map(|(target, _)| last_part(target.text()).trim_matches(['"', '\'']));
                self.field("name").map(Node::text).or(named)
            }
            "struct_item"
            | "enum_item"
            | "union_item"
            | "mod_item"
            | "type_item"
            | "macro_definition"
            | "type_spec"
            | "type_alias"
            | "interface_declaration"
            | "enum_declaration"
            | "type_alias_declaration"
            | "internal_module"
            | "function_signature_item" => self.field("name").map(Node::text),
            _ if self.is_function() || self.is_class() => self.field("name").map(Node::text),
            _ => None,
        }
    }

    /// The type that a Go method belongs to.
    pub fn go_receiver(self) -> Option<&'a str> {
        self.field("receiver")?.walk().find(|node| node.kind() == "type_identifier").map(Node::text)
    }

    /// The names of the definitions around a node, itself included, such as `Desk.renew`.
    pub fn scope_name(self) -> String {
        let mut names = Vec::new();
        for node in self.and_ancestors() {
            names.extend(node.name().map(str::to_owned).or_else(|| node.title()));
            names.extend(node.go_receiver().map(str::to_owned));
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
        matches!(self.kind(), "decorator" | "attribute_item" | "inner_attribute_item")
    }

    /// Decorators and attributes.
    pub fn decorators(self) -> impl Iterator<Item = Self> {
        self.children().take_while(|child| child.is_decorator())
    }

    /// A decorator's or attribute's name, such as `pytest.mark.skip` or `tokio.test`.
    pub fn decorator_name(self) -> String {
        let inner = self.children().next();
        let path = if self.lang() == Lang::Rust {
            inner.and_then(|attribute| attribute.children().next())
        } else {
            inner
        };
        path.map(Node::dotted).unwrap_or_default()
    }

    /// What a function or branch gives back: its `return` values and its final expression.
    pub fn results(self) -> Vec<Self> {
        let body = if self.is_function() { self.field("body").unwrap_or(self) } else { self };
        let returns = body.walk_outside(Node::is_function).filter(|node| node.is_return());
        let mut found: Vec<Self> = returns.filter_map(|node| node.children().next()).collect();
        if !body.is_block() && !body.is_return() {
            found.push(body);
        } else if self.lang() == Lang::Rust {
            let ends_statement =
                |last: &Self| self.file.slice(last.range().end..body.range().end).starts_with(';');
            found.extend(body.children().last().filter(|last| !last.is_return() && !ends_statement(last)));
        }
        found
    }
}
