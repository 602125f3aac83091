//! The names that code binds, imports and uses.

use std::collections::{HashMap, HashSet};

use super::{File, Node, Resolver};
use crate::lang::Kind;
use crate::words::{among, first_part};

/// A name that an import binds. A glob's name is `*`.
#[derive(Clone)]
pub(crate) struct Import {
    pub name: String,
    /// What it stands for, such as `unittest.mock.patch` or `node:assert.equal`.
    pub origin: String,
}

impl Import {
    pub fn new(name: &str, origin: String) -> Self {
        Import { name: name.to_owned(), origin }
    }
}

impl<'a> Node<'a> {
    /// The module that a `require(...)` at the start of a chain loads.
    pub fn required(self) -> Option<String> {
        let library = self.library();
        let loads = |link: &Self| {
            link.callee().is_some_and(|name| among(name.text(), library.loading_functions))
                || among(link.method(), library.loading_methods)
        };
        std::iter::successors(Some(self), |node| node.inward()).find(loads)?.args().first()?.string_value()
    }

    /// What a statement imports; nothing if it is no import.
    pub fn imports(self) -> Vec<Import> {
        self.lang().imports(self)
    }

    /// Whether a statement does nothing but import names.
    pub fn is_import(self) -> bool {
        let only_loads = |(_, value): (Node, Node)| {
            value.required().is_some() && value.walk().filter(|part| part.is_call()).count() == 1
        };
        !self.imports().is_empty()
            && (!self.is(Kind::Variables)
                || self.children().all(|part| part.assignment().is_some_and(only_loads)))
    }

    /// Every import in a node.
    pub fn all_imports(self) -> Vec<Import> {
        self.walk().filter(|node| node.parent().is_some_and(Node::is_block)).flat_map(Node::imports).collect()
    }

    /// The plain names in an assignment's target or a pattern.
    pub fn pattern_names(self) -> Vec<Self> {
        let is_other = |node: Self| {
            node.member().is_some()
                || node.indexing().is_some()
                || matches!(node.place(), "type" | "key" | "right")
        };
        if self.member().is_some() || self.indexing().is_some() {
            return Vec::new();
        }
        self.walk_outside(is_other).filter(|node| node.is_name() && node.text() != "_").collect()
    }

    pub fn parameter_names(self) -> Vec<&'a str> {
        let lists =
            self.tokens().filter(|child| matches!(child.place(), "parameters" | "parameter" | "receiver"));
        let is_other = |node: Self| matches!(node.place(), "type" | "value" | "right" | "key");
        lists
            .flat_map(|list| list.walk_outside(is_other))
            .filter(|node| node.is_name())
            .map(Node::text)
            .collect()
    }

    /// The names that a statement binds in the scope that it stands in, each with the node that binds it.
    pub fn bound_names(self) -> Vec<(String, Self)> {
        let opens_scope = |node: Self| node.is_function() || node.is_class() || node.is(Kind::Module);
        let is_hidden = |node: Self| node.parent().is_some_and(opens_scope);
        let mut found = Vec::new();
        for node in self.walk_outside(is_hidden) {
            let imports = if node.parent().is_some_and(Node::is_block) { node.imports() } else { Vec::new() };
            found.extend(imports.into_iter().map(|import| (import.name, node)));
            let names = node.lang().bound_target(node).map(Node::pattern_names).unwrap_or_default();
            found.extend(names.into_iter().map(|name| (name.text().to_owned(), node)));
            if node.field("name").is_some() && !node.is(Kind::BindsNoName) {
                found.extend(node.name().map(|name| (name.to_owned(), node)));
            }
        }
        found
    }

    /// Whether a name stands for a variable, function or type, rather than a member or a label.
    pub fn is_reference(self) -> bool {
        self.is(Kind::Reference)
            && self.parent().is_none_or(|parent| {
                let is_label = parent.is(Kind::KeywordArgument) && self.place() == "name";
                let in_path = parent.is(Kind::ImportPath);
                !is_label && !in_path && parent.member().is_none_or(|(_, name)| name != self)
            })
    }

    /// Whether a name is being declared here, as a variable, parameter, function or import.
    pub fn is_declared_here(self) -> bool {
        let Some(parent) = self.parent() else { return false };
        let holder = if parent.is(Kind::ExpressionList) { parent } else { self };
        let declares =
            |outer: Self| outer.is(Kind::LocalDeclaration) && among(holder.place(), "left pattern");
        (self.place() == "name" && parent.member().is_none() && !parent.is(Kind::KeywordArgument))
            || self.place() == "parameter"
            || parent.is(Kind::DeclaresNames)
            || holder.parent().is_some_and(declares)
    }

    /// Whether a node declares a name, taking its first few uses as the likely places.
    pub fn declares_name(self, name: &str) -> bool {
        self.uses_of(name).take(50).any(Node::is_declared_here)
    }

    /// Whether this is a declaration of variables that has the word `static`.
    pub fn is_static(self) -> bool {
        self.is(Kind::Variables) && self.tokens().any(|part| part.text() == "static")
    }

    /// Whether a chain starts at `self` or `this`, or at a plain name that is a field of each object of its class.
    pub fn is_of_own_object(self) -> bool {
        let root = self.chain_root();
        let is_field = |name: Self| {
            let member = name.statement();
            name.is_declared_here()
                && member.is(Kind::Variables)
                && !member.is_static()
                && member.ancestors().nth(1).is_some_and(Node::is_class)
        };
        among(root.text(), "self this")
            || (root.semantics().members_are_in_scope
                && root.file.root().uses_of(root.text()).take(50).any(is_field))
    }

    /// Whether the file gives this name no meaning of its own.
    pub fn is_global(self) -> bool {
        !self.file.root().declares_name(self.text())
    }

    /// Every name that a node refers to.
    pub fn references(self) -> impl Iterator<Item = &'a str> {
        self.walk().filter(|node| node.is_reference()).map(|node| node.text().trim_end_matches('!'))
    }
}

/// The names that code in `scope` takes from that scope or from further out.
pub(crate) fn free_names(scope: Node<'_>) -> HashSet<&str> {
    let mut locals: HashMap<usize, HashSet<String>> = HashMap::new();
    let mut free = HashSet::new();
    for name in scope.walk().filter(|node| node.is_reference()) {
        let text = name.text().trim_end_matches('!');
        let defines = name.place() == "name" && name.parent().is_some_and(|parent| parent.name().is_some());
        let mut inner = name.ancestors().take_while(|node| *node != scope).filter(|node| node.is_function());
        let mut binds = |function: Node| {
            let bound = locals.entry(function.id).or_insert_with(|| {
                let body = function.field("body").map(Node::bound_names).unwrap_or_default();
                let parameters = function.parameter_names().into_iter().map(str::to_owned);
                body.into_iter().map(|(name, _)| name).chain(parameters).collect()
            });
            bound.contains(text)
        };
        if !defines && !free.contains(text) && !inner.any(&mut binds) {
            free.insert(text);
        }
    }
    free
}

/// Spells names by where they come from, so that an alias hides nothing.
pub(crate) struct Origins<'a> {
    imported: HashMap<String, String>,
    pub values: Resolver<'a>,
}

impl<'a> Origins<'a> {
    pub fn new(file: &'a File) -> Self {
        let imported =
            file.root().all_imports().into_iter().map(|import| (import.name, import.origin)).collect();
        Origins { imported, values: Resolver::new(file) }
    }

    /// A chain with its first name replaced by what was imported: `env["A"]` may give `os.environ.A`.
    pub fn of(&self, node: Node<'a>) -> String {
        let mut path = node.dotted();
        let mut start = node;
        for _ in 0..3 {
            let rest = path.trim_start_matches(|c| c != '.');
            if let Some(origin) = start.required().or_else(|| self.imported.get(first_part(&path)).cloned()) {
                path = format!("{origin}{rest}");
                break;
            }
            let is_alias =
                |value: &Node| value.is_name() || value.member().is_some() || value.required().is_some();
            let Some(value) = self.values.value_of(start.chain_root()).filter(is_alias) else { break };
            path = format!("{}{rest}", value.dotted());
            start = value;
        }
        node.library().plain_origin(&path).to_owned()
    }

    /// What a plain name was imported as.
    pub fn of_name(&self, name: Node) -> Option<&str> {
        self.imported.get(name.is_reference().then(|| name.text())?).map(String::as_str)
    }

    /// Whether a chain starts at something imported.
    pub fn is_imported(&self, node: Node<'a>) -> bool {
        let start = self.values.resolve(node.chain_root());
        node.required().is_some()
            || [node.chain_root(), start].iter().any(|name| self.imported.contains_key(name.text()))
    }
}
