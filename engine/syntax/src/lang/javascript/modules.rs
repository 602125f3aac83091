//! What a file imports and exports, as an ES module or with `require` and `exports`.

use std::collections::HashSet;

use crate::code::{File, Import, Node};
use crate::lang::declared::{Declared, variable};
use crate::words::last_part;

pub(super) fn imports(statement: Node) -> Vec<Import> {
    let mut found = Vec::new();
    if statement.kind() == "import_statement" {
        let module = statement.literals().find_map(|(node, _)| node.string_value()).unwrap_or_default();
        let clause = statement.children().find(|child| !child.is_string());
        for name in clause.into_iter().flat_map(Node::walk).filter(|node| node.is_name()) {
            let origin = match name.parent().filter(|parent| parent.kind() == "import_specifier") {
                Some(item) if item.field("alias").is_some_and(|alias| alias != name) => continue,
                Some(item) => format!("{module}.{}", item.field("name").unwrap_or(name).text()),
                None => module.clone(),
            };
            found.push(Import::new(name.text(), origin));
        }
    } else if matches!(statement.kind(), "lexical_declaration" | "variable_declaration") {
        for (target, value) in statement.children().filter_map(Node::assignment) {
            let Some(module) = value.required() else { continue };
            let path = format!("{module}{}", value.dotted().trim_start_matches(|c| c != '.'));
            for name in target.pattern_names() {
                let key = name.parent().and_then(|pair| pair.field("key")).unwrap_or(name);
                let origin = if name == target { path.clone() } else { format!("{path}.{}", key.text()) };
                found.push(Import::new(name.text(), origin));
            }
        }
    }
    found
}

pub(super) fn is_export_target(node: Node) -> bool {
    node.assignment().is_some_and(|(target, _)| {
        let path = target.dotted();
        path.starts_with("exports.") || path.starts_with("module.exports")
    })
}

/// What an assignment to `exports` or to a prototype declares.
pub(super) fn assigned_member(node: Node, is_member: bool) -> Option<Declared> {
    let (target, value) = node.assignment()?;
    let path = target.dotted();
    if let Some((class, method)) = path.split_once(".prototype.") {
        return Some(Declared::new(&format!("{class}.{method}"), "method", value));
    }
    if !is_export_target(node) || (path == "module.exports" && value.is_name()) {
        return None;
    }
    let name = if path == "module.exports" { "default" } else { last_part(&path) };
    Some(if name == "default" && value.kind() == "object" {
        Declared { members: Some(value), ..Declared::new(name, variable(is_member), value) }
    } else {
        Declared::assigned(name, node, value, is_member)
    })
}

/// The names in `export { ... }`, `export default` or `module.exports`.
pub(super) fn listed_exports(file: &File) -> Option<HashSet<String>> {
    let mut names: Option<HashSet<String>> = None;
    for node in file.root().walk_outside(|node| node.is_function() || node.is_class()) {
        let is_list = node.kind() == "export_statement"
            && node.field("declaration").is_none()
            && node.field("source").is_none();
        if is_list || is_export_target(node) {
            let outside_bodies =
                node.assignment().map_or(node, |(_, value)| value).walk_outside(Node::is_block);
            let listed = outside_bodies.filter(|name| name.is_reference()).map(|name| name.text().to_owned());
            names.get_or_insert_default().extend(listed);
        }
    }
    let mut names = names?;
    // The methods of an exported constructor function are exported with it.
    for (target, _) in file.root().children().filter_map(Node::assignment) {
        if let Some((class, method)) = target.dotted().split_once(".prototype.")
            && names.contains(class)
            && !method.starts_with('_')
        {
            names.insert(format!("{class}.{method}"));
        }
    }
    Some(names)
}

pub(super) fn re_exports(statement: Node, listed: Option<&HashSet<String>>) -> Vec<String> {
    let imported = statement.imports().into_iter().map(|import| import.name);
    let mut names: Vec<String> =
        imported.filter(|name| listed.is_some_and(|names| names.contains(name))).collect();
    if let Some(source) = statement.field("source").filter(|_| statement.kind() == "export_statement") {
        let specifiers = statement.walk().filter(|part| part.kind() == "export_specifier");
        names.extend(specifiers.filter_map(|part| part.children().last()).map(|name| name.text().to_owned()));
        names.extend(statement.has_token("*").then(|| format!("* from {}", source.text())));
    }
    names
}
