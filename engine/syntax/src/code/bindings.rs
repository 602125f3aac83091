//! The names that code binds, imports and uses.

use std::collections::{HashMap, HashSet};

use super::{File, Lang, Node, Resolver};
use crate::words::{among, first_part, last_part};

/// A name that an import binds. A glob's name is `*`.
#[derive(Clone)]
pub(crate) struct Import {
    pub name: String,
    /// What it stands for, such as `unittest.mock.patch` or `node:assert.equal`.
    pub origin: String,
}

impl<'a> Node<'a> {
    /// The module that a `require(...)` at the start of a chain loads.
    pub fn required(self) -> Option<String> {
        let loads = |link: &Self| {
            link.callee().is_some_and(|name| matches!(name.text(), "require" | "import" | "__import__"))
                || link.method() == "import_module"
        };
        std::iter::successors(Some(self), |node| node.inward()).find(loads)?.args().first()?.string_value()
    }

    /// What a statement imports; nothing if it is no import.
    pub fn imports(self) -> Vec<Import> {
        let mut found = Vec::new();
        let mut add = |name: &str, origin: String| found.push(Import { name: name.to_owned(), origin });
        match self.kind() {
            "import_statement" | "import_from_statement" | "future_import_statement"
                if self.lang() == Lang::Python =>
            {
                let module =
                    self.field("module_name").map(|name| format!("{}.", name.text())).unwrap_or_default();
                for item in self.children().filter(|item| item.place() != "module_name") {
                    match item.field("name").zip(item.field("alias")) {
                        Some((name, alias)) => add(alias.text(), format!("{module}{}", name.text())),
                        None => add(first_part(item.text()), format!("{module}{}", first_part(item.text()))),
                    }
                }
            }
            "import_statement" => {
                let module = self.literals().find_map(|(node, _)| node.string_value()).unwrap_or_default();
                let clause = self.children().find(|child| !child.is_string());
                for name in clause.into_iter().flat_map(Node::walk).filter(|node| node.is_name()) {
                    match name.parent().filter(|parent| parent.kind() == "import_specifier") {
                        Some(item) if item.field("alias").is_some_and(|alias| alias != name) => {}
                        Some(item) => add(
                            name.text(),
                            format!("{module}.{}", item.field("name").unwrap_or(name).text()),
                        ),
                        None => add(name.text(), module.clone()),
                    }
                }
            }
            "lexical_declaration" | "variable_declaration" => {
                for (target, value) in self.children().filter_map(Node::assignment) {
                    let Some(module) = value.required() else { continue };
                    let path = format!("{module}{}", value.dotted().trim_start_matches(|c| c != '.'));
                    for name in target.pattern_names() {
                        let key = name.parent().and_then(|pair| pair.field("key")).unwrap_or(name);
                        add(
                            name.text(),
                            if name == target { path.clone() } else { format!("{path}.{}", key.text()) },
                        );
                    }
                }
            }
            "use_declaration" => use_paths(self.field("argument").unwrap_or(self), "", &mut add),
            "extern_crate_declaration" => {
                let origin = self.field("name").map_or("", Node::text);
                add(self.field("alias").map_or(origin, Node::text), origin.to_owned());
            }
            "import_declaration" | "import_spec" | "import_spec_list" => {
                for spec in self.walk().filter(|node| node.kind() == "import_spec") {
                    let path = spec.field("path").and_then(Node::string_value).unwrap_or_default();
                    let name = spec.field("name").map_or(crate::words::file_name(&path), Node::text);
                    add(if name == "." { "*" } else { name }, path.clone());
                }
            }
            _ => {}
        }
        found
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
        let opens_scope = |node: Self| node.is_function() || node.is_class() || node.kind() == "mod_item";
        let is_hidden = |node: Self| node.parent().is_some_and(opens_scope);
        let mut found = Vec::new();
        for node in self.walk_outside(is_hidden) {
            let imports = if node.parent().is_some_and(Node::is_block) { node.imports() } else { Vec::new() };
            found.extend(imports.into_iter().map(|import| (import.name, node)));
            let target = match node.kind() {
                "for_statement" | "for_in_statement" | "for_in_clause" | "range_clause" => node.field("left"),
                "for_expression" | "let_declaration" | "let_condition" => node.field("pattern"),
                "variable_declarator" | "var_spec" => node.field("name"),
                "as_pattern_target" | "delete_statement" => Some(node),
                _ => node.assignment().map(|(target, _)| target),
            };
            let is_import = node.lang().is_script()
                && node.assignment().is_some_and(|(_, value)| value.required().is_some());
            let names = target.filter(|_| !is_import).map(Node::pattern_names).unwrap_or_default();
            found.extend(names.into_iter().map(|name| (name.text().to_owned(), node)));
            if node.field("name").is_some()
                && !matches!(node.kind(), "function_expression" | "method_declaration")
            {
                found.extend(node.name().map(|name| (name.to_owned(), node)));
            }
        }
        found
    }

    /// Whether a name stands for a variable, function or type, rather than a member or a label.
    pub fn is_reference(self) -> bool {
        matches!(self.kind(), "identifier" | "type_identifier" | "shorthand_property_identifier")
            && self.parent().is_none_or(|parent| {
                let is_label = parent.kind() == "keyword_argument" && self.place() == "name";
                let in_path = matches!(parent.kind(), "dotted_name" | "attribute_item");
                !is_label && !in_path && parent.member().is_none_or(|(_, name)| name != self)
            })
    }

    /// Whether a name is being declared here, as a variable, parameter, function or import.
    pub fn is_declared_here(self) -> bool {
        let Some(parent) = self.parent() else { return false };
        let holder = if parent.kind() == "expression_list" { parent } else { self };
        let declares = |outer: Self| {
            among(outer.kind(), "short_var_declaration let_declaration")
                && among(holder.place(), "left pattern")
        };
        (self.place() == "name" && parent.member().is_none() && parent.kind() != "keyword_argument")
            || self.place() == "parameter"
            || among(
                parent.kind(),
                "parameters formal_parameters required_parameter object_pattern import_clause dotted_name",
            )
            || holder.parent().is_some_and(declares)
    }

    /// Whether a node declares a name, taking its first few uses as the likely places.
    pub fn declares_name(self, name: &str) -> bool {
        self.uses_of(name).take(50).any(Node::is_declared_here)
    }

    /// Every name that a node refers to.
    pub fn references(self) -> impl Iterator<Item = &'a str> {
        self.walk().filter(|node| node.is_reference()).map(|node| node.text().trim_end_matches('!'))
    }
}

fn use_paths(node: Node, prefix: &str, add: &mut impl FnMut(&str, String)) {
    let joined = |path: Option<Node>| format!("{prefix}{}", path.map(Node::dotted).unwrap_or_default());
    match node.kind() {
        "use_list" => node.children().for_each(|item| use_paths(item, prefix, add)),
        "scoped_use_list" => {
            let prefix = format!("{}.", joined(node.field("path")));
            node.field("list").into_iter().for_each(|list| use_paths(list, &prefix, add));
        }
        "use_as_clause" => add(node.field("alias").map_or("", Node::text), joined(node.field("path"))),
        "use_wildcard" => add("*", joined(node.children().next())),
        _ => {
            let path = joined(Some(node));
            let path = path.trim_end_matches(".self");
            add(last_part(path), path.to_owned());
        }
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
            (path, start) = (format!("{}{rest}", value.dotted()), value);
        }
        path.trim_start_matches("node:").to_owned()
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
