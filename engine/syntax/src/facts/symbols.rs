//! The definitions of a file with their signatures, and which of them a change touched.

use std::collections::{BTreeMap, HashSet};

use mendgate_policy::{Parameter, Signature, Symbol};

use crate::changed::Changed;
use crate::code::{File, Lang, Node};
use crate::words::{clip, folder, last_part, squeeze, stem};

const MAX_SIGNATURE_CHARS: usize = 500;

struct Definition {
    kind: &'static str,
    line: u32,
    signature: Signature,
    /// Of the signature's tokens, so that a new layout is no change.
    hashes: Vec<u64>,
}

/// The symbols whose signature was added, removed or changed.
pub(super) fn changed(file: &Changed) -> Vec<Symbol> {
    let Some((before, after)) = file.trees() else { return Vec::new() };
    let (mut old, new) = (Collector::run(file, before), Collector::run(file, after));
    let mut symbols = Vec::new();
    let mut push = |name: &str, before: Option<&Definition>, after: Option<&Definition>| {
        if let Some(latest) = after.or(before) {
            let [before, after] =
                [before, after].map(|side| side.map(|definition| definition.signature.clone()));
            symbols.push(Symbol {
                name: name.to_owned(),
                kind: latest.kind.to_owned(),
                line: latest.line,
                before,
                after,
            });
        }
    };
    for (name, definitions) in &new {
        // Overloads and conditional definitions share a name: those that stayed cancel out.
        let mut earlier = old.remove(name).unwrap_or_default();
        let mut fresh = Vec::new();
        for definition in definitions {
            let is_same = |other: &Definition| {
                other.hashes == definition.hashes && other.signature.public == definition.signature.public
            };
            match earlier.iter().take(100).position(is_same) {
                Some(at) => drop(earlier.remove(at)),
                None => fresh.push(definition),
            }
        }
        (0..earlier.len().max(fresh.len()))
            .for_each(|at| push(name, earlier.get(at), fresh.get(at).copied()));
    }
    for (name, definitions) in &old {
        definitions.iter().for_each(|definition| push(name, Some(definition), None));
    }
    symbols.sort_by_key(|symbol| symbol.line);
    symbols
}

struct Collector<'a> {
    file: &'a Changed<'a>,
    /// `__all__` or a module's exports, where the file lists them.
    exported: Option<HashSet<String>>,
    found: BTreeMap<String, Vec<Definition>>,
}

/// The definition that others are nested in.
#[derive(Clone, Copy)]
struct Owner<'a> {
    name: &'a str,
    public: bool,
    /// Whether members are as public as their owner without saying so, as in a trait or an enum.
    shares_visibility: bool,
}

impl<'a> Collector<'a> {
    fn run(file: &'a Changed<'a>, tree: &'a File) -> BTreeMap<String, Vec<Definition>> {
        let mut collector = Collector { file, exported: listed_exports(tree), found: BTreeMap::new() };
        let is_private = |part: &str| part.starts_with('_') && !part.starts_with("__");
        let public = match tree.lang {
            Lang::Python => !folder(file.path).split('/').any(is_private) && !is_private(stem(file.path)),
            Lang::Go => {
                !folder(file.path).split('/').any(|part| part == "internal")
                    && !tree
                        .root()
                        .children()
                        .any(|node| node.kind() == "package_clause" && node.text().ends_with(" main"))
            }
            Lang::Rust => stem(file.path) != "main" && !file.path.contains("src/bin/"),
            _ => true,
        };
        collector.visit(tree.root(), Owner { name: "", public, shares_visibility: false });
        collector.found
    }

    fn visit(&mut self, container: Node<'a>, owner: Owner) {
        for node in container.children().filter(|node| !self.file.is_inline_test(*node)) {
            match describe(node, owner) {
                Some((name, kind, inner)) => self.define(node, inner, &name, kind, owner),
                None if node.kind() == "impl_item" => self.visit_impl(node, owner),
                None if node.is_function() || node.is_call() || node.assignment().is_some() => {}
                None => self.visit(node, owner),
            }
            if owner.name.is_empty() {
                self.re_exports(node, owner);
            }
        }
    }

    fn visit_impl(&mut self, node: Node<'a>, owner: Owner) {
        let name = qualified(owner.name, node.name().unwrap_or(""));
        let declared = self.found.get(&name).and_then(|definitions| definitions.first());
        let public = declared.map_or(owner.public, |definition| definition.signature.public);
        if let Some(body) = node.field("body") {
            self.visit(body, Owner { name: &name, public, shares_visibility: node.field("trait").is_some() });
        }
    }

    /// Records `node`, whose parameters or members are those of `inner`.
    fn define(&mut self, node: Node<'a>, inner: Node<'a>, name: &str, kind: &'static str, owner: Owner) {
        let receiver = node.go_receiver();
        let public = owner.public
            && receiver.is_none_or(|name| name.starts_with(char::is_uppercase))
            && self.is_public(node, name, owner);
        let name = qualified(receiver.unwrap_or(owner.name), name);
        let members = inner
            .field("body")
            .or_else(|| inner.field("type").filter(|_| node.kind() == "type_spec" && has_members(inner)));
        let members =
            members.or(Some(inner).filter(|inner| inner.kind() == "object" && name.starts_with("default")));
        let value = node
            .assignment()
            .map(|(_, value)| value)
            .filter(|value| *value != inner || !inner.is_function() && !inner.is_class());
        let end = members.or(value).map_or(node.range().end, |body| body.range().start);
        let start = node
            .tokens()
            .find(|token| !token.is_decorator())
            .map_or(node.range().start, |token| token.range().start);
        let header = node.walk().filter(|part| part.is_leaf() && (start..end).contains(&part.range().start));
        let (parameters, text) = (parameters(inner, kind == "method"), node.file.slice(start..end));
        let mut hashes: Vec<u64> = header
            .map(|leaf| leaf.parent().filter(|parent| parent.is_string()).unwrap_or(leaf).hash())
            .collect();
        hashes.extend(inner.field("parameters").map(Node::hash));
        hashes.extend([u64::from(inner.has_token("async")), u64::from(value.is_some() && kind == "field")]);
        let returns = inner
            .field("return_type")
            .or_else(|| inner.field("result"))
            .or_else(|| node.field("type").filter(|_| members.is_none()));
        hashes.extend(returns.map(Node::hash));
        let text =
            clip(squeeze(text).trim_end_matches([':', '=', '>', ';', ' ']), MAX_SIGNATURE_CHARS).to_owned();
        let text = if text.matches('<').count() > text.matches('>').count() {
            squeeze(clip(node.file.slice(start..end), MAX_SIGNATURE_CHARS))
        } else {
            text
        };
        let signature = Signature { text, public, parameters, returns: returns.map(type_text) };
        if kind != "module" {
            let line = node.file.line_at(start);
            self.found.entry(name.clone()).or_default().push(Definition { kind, line, signature, hashes });
        }
        if let Some(members) = members.filter(|_| !inner.is_function()) {
            let shares_visibility = matches!(node.kind(), "trait_item" | "enum_item" | "enum_variant");
            self.visit(members, Owner { name: &name, public, shares_visibility });
        }
    }

    fn is_public(&self, node: Node, name: &str, owner: Owner) -> bool {
        let listed =
            self.exported.as_ref().filter(|_| owner.name.is_empty()).map(|names| names.contains(name));
        let modifier = |kind: &str| node.children().find(|child| child.kind() == kind).map(Node::text);
        match node.lang() {
            Lang::Python => {
                listed.unwrap_or(!name.starts_with('_') || (name.ends_with("__") && !owner.name.is_empty()))
            }
            Lang::Go => name.starts_with(char::is_uppercase),
            Lang::Rust => {
                owner.shares_visibility
                    || modifier("visibility_modifier") == Some("pub")
                    || node.decorators().any(|attribute| attribute.decorator_name() == "macro_export")
            }
            _ if owner.name.is_empty() => {
                listed == Some(true)
                    || node
                        .ancestors()
                        .any(|above| above.kind() == "export_statement" || is_export_target(above))
                    || is_export_target(node)
            }
            _ => !name.starts_with(['_', '#']) && modifier("accessibility_modifier") != Some("private"),
        }
    }

    /// Records the names that a file passes on from others.
    fn re_exports(&mut self, node: Node<'a>, owner: Owner) {
        let passes_on = |name: &str| match node.lang() {
            Lang::Python => self.exported.as_ref().map_or(
                stem(self.file.path) == "__init__"
                    && !name.starts_with('_')
                    && node.kind() == "import_from_statement",
                |names| names.contains(name),
            ),
            Lang::Rust => {
                node.children().any(|child| child.kind() == "visibility_modifier" && child.text() == "pub")
            }
            _ => self.exported.as_ref().is_some_and(|names| names.contains(name)),
        };
        let mut names: Vec<String> =
            node.imports().into_iter().map(|import| import.name).filter(|name| passes_on(name)).collect();
        if node.kind() == "export_statement" && node.field("source").is_some() {
            let specifiers = node.walk().filter(|part| part.kind() == "export_specifier");
            names.extend(
                specifiers.filter_map(|part| part.children().last()).map(|name| name.text().to_owned()),
            );
            names.extend(
                node.field("source")
                    .filter(|_| node.has_token("*"))
                    .map(|source| format!("* from {}", source.text())),
            );
        }
        for name in names {
            let signature = Signature { text: name.clone(), public: owner.public, ..Signature::default() };
            self.found.entry(name).or_default().push(Definition {
                kind: "export",
                line: node.line(),
                signature,
                hashes: Vec::new(),
            });
        }
    }
}

fn qualified(owner: &str, name: &str) -> String {
    if owner.is_empty() { name.to_owned() } else { format!("{owner}.{name}") }
}

fn has_members(spec: Node) -> bool {
    spec.field("type").is_some_and(|kind| matches!(kind.kind(), "struct_type" | "interface_type"))
}

/// A definition's name and kind, and the node that holds its parameters or members.
fn describe<'a>(node: Node<'a>, owner: Owner) -> Option<(String, &'static str, Node<'a>)> {
    let is_member = !owner.name.is_empty()
        && node.parent().and_then(Node::parent).is_none_or(|holder| holder.kind() != "mod_item");
    let callable = if is_member || node.go_receiver().is_some() { "method" } else { "function" };
    let of_value = |value: Node| match () {
        () if value.is_function() => callable,
        () if value.is_class() => "class",
        () if is_member && !matches!(node.kind(), "const_item") => "field",
        () => "constant",
    };
    let named = |kind| Some((node.field("name")?.text().to_owned(), kind, node));
    match node.kind() {
        "impl_item" | "variable_declarator" if !node.imports().is_empty() || node.kind() == "impl_item" => {
            None
        }
        "mod_item" | "internal_module" => named("module"),
        "enum_variant" | "enum_assignment" => named("variant"),
        "property_identifier" if node.parent()?.kind() == "enum_body" => {
            Some((node.text().to_owned(), "variant", node))
        }
        "field_declaration" | "property_signature" => named("field"),
        "function_signature"
        | "function_signature_item"
        | "method_signature"
        | "abstract_method_signature"
        | "method_elem" => named(callable),
        "macro_definition" => Some((node.name()?.to_owned(), "function", node.field("name")?))
            .map(|(name, kind, _)| (name, kind, node)),
        "const_spec" | "var_spec" => named("constant"),
        "trait_item" => named("type"),
        "assignment" | "public_field_definition" if node.assignment().is_none() => Some((
            node.field("left").or(node.field("name"))?.text().to_owned(),
            if is_member { "field" } else { "constant" },
            node,
        )),
        _ if node.is_function() || node.is_class() => {
            let is_default = node.parent().is_some_and(|parent| parent.kind() == "export_statement");
            let name = node.field("name").map(Node::text).or(is_default.then_some("default"))?;
            Some((name.to_owned(), if node.is_class() { "class" } else { callable }, node))
        }
        _ if node.name().is_some() => named("type"),
        _ => {
            let (target, value) = node.assignment()?;
            let path = target.dotted();
            let name = match path.split_once(".prototype.") {
                Some((class, method)) => return Some((format!("{class}.{method}"), "method", value)),
                None if path == "module.exports" && value.is_name() => return None,
                None if path == "module.exports" => "default",
                None if is_export_target(node) => last_part(&path),
                None if target.is_name()
                    && value.required().is_none()
                    && !node.kind().contains("augmented") =>
                {
                    &path
                }
                None => return None,
            };
            let holds_members = value.is_function() || value.is_class() || name == "default";
            Some((name.to_owned(), of_value(value), if holds_members { value } else { node }))
        }
    }
}

fn is_export_target(node: Node) -> bool {
    node.lang().is_script()
        && node.assignment().is_some_and(|(target, _)| {
            let path = target.dotted();
            path.starts_with("exports.") || path.starts_with("module.exports")
        })
}

/// The names in `__all__`, `export { ... }`, `export default` or `module.exports`.
fn listed_exports(file: &File) -> Option<HashSet<String>> {
    let mut names: Option<HashSet<String>> = None;
    for node in file.root().walk_outside(|node| node.is_function() || node.is_class()) {
        let value = node.assignment().map(|(_, value)| value);
        if file.lang == Lang::Python {
            let extends = node.receiver().is_some_and(|list| list.text() == "__all__");
            if extends || node.assignment().is_some_and(|(target, _)| target.text() == "__all__") {
                names.get_or_insert_default().extend(node.literals().map(|(_, name)| name.to_string()));
            }
        } else if node.kind() == "export_statement"
            && node.field("declaration").is_none()
            && node.field("source").is_none()
            || is_export_target(node)
        {
            let outside_bodies = value.unwrap_or(node).walk_outside(|inner| inner.is_block());
            names
                .get_or_insert_default()
                .extend(outside_bodies.filter(|name| name.is_reference()).map(|name| name.text().to_owned()));
        }
    }
    // The methods of an exported constructor function are exported with it.
    if let Some(names) = &mut names {
        let targets = file.root().children().filter_map(Node::assignment).map(|(target, _)| target.dotted());
        let methods = targets.filter_map(|path| {
            path.split_once(".prototype.")
                .filter(|(class, method)| names.contains(*class) && !method.starts_with('_'))
                .map(|(class, method)| format!("{class}.{method}"))
        });
        let methods: Vec<String> = methods.collect();
        names.extend(methods);
    }
    names
}

fn type_text(node: Node) -> String {
    clip(&squeeze(node.text().trim_start_matches(':')), MAX_SIGNATURE_CHARS).to_owned()
}

/// A function's parameters, without the receiver.
fn parameters(function: Node, is_method: bool) -> Vec<Parameter> {
    let list: Vec<Node> = match function.field("parameters") {
        Some(list) => list.children().collect(),
        None => function.field("parameter").into_iter().collect(),
    };
    let mut found = Vec::new();
    let mut by_keyword = false;
    for (at, node) in list.into_iter().enumerate() {
        let is_receiver =
            at == 0 && is_method && function.lang() == Lang::Python && matches!(node.text(), "self" | "cls");
        by_keyword |= node.kind() == "keyword_separator";
        if is_receiver
            || matches!(node.kind(), "self_parameter" | "keyword_separator" | "positional_separator")
        {
            continue;
        }
        let variadic = node.text().starts_with(['*', '.']) && function.lang() != Lang::Go
            || node.kind().starts_with("variadic");
        let kind = if variadic {
            "variadic"
        } else if by_keyword {
            "keyword"
        } else {
            "positional"
        };
        by_keyword |= variadic && function.lang() == Lang::Python;
        let optional = variadic
            || node.field("value").is_some()
            || matches!(node.kind(), "assignment_pattern" | "optional_parameter");
        let mut names: Vec<Node> =
            node.tokens().filter(|part| matches!(part.place(), "name" | "pattern" | "left")).collect();
        if names.is_empty() {
            names.push(if node.kind() == "typed_parameter" {
                node.children().next().unwrap_or(node)
            } else {
                node
            });
        }
        found.extend(names.into_iter().map(|name| Parameter {
            name: type_text(name).trim_start_matches(['*', '.']).to_owned(),
            kind: kind.to_owned(),
            annotation: node.field("type").map(type_text),
            optional,
        }));
    }
    found
}
