//! `use`, `mod`, and the `cfg` that keeps an item for tests.

use crate::code::{File, Import, Node};
use crate::words::{among, file_name, folder, last_part, pattern};

/// Adds the names that the tree of a `use` brings in.
pub(super) fn use_paths(node: Node, prefix: &str, found: &mut Vec<Import>) {
    let joined = |path: Option<Node>| format!("{prefix}{}", path.map(Node::dotted).unwrap_or_default());
    match node.kind() {
        "use_list" => node.children().for_each(|item| use_paths(item, prefix, found)),
        "scoped_use_list" => {
            let prefix = format!("{}.", joined(node.field("path")));
            node.field("list").into_iter().for_each(|list| use_paths(list, &prefix, found));
        }
        "use_as_clause" => {
            found.push(Import::new(node.field("alias").map_or("", Node::text), joined(node.field("path"))))
        }
        "use_wildcard" => found.push(Import::new("*", joined(node.children().next()))),
        _ => {
            let path = joined(Some(node));
            let path = path.trim_end_matches(".self");
            found.push(Import::new(last_part(path), path.to_owned()));
        }
    }
}

/// Whether an attribute is `cfg(test)` or `cfg(all(test, ...))`.
pub(super) fn requires_test(attribute: Node) -> bool {
    let without_spaces = || attribute.text().split_whitespace().collect::<String>();
    attribute.decorator_name() == "cfg"
        && pattern!(r"^#!?\[cfg\((?:(?:doc)?test\)|all\((?:(?:[^(),]+|[a-z]+\([^()]*\)),)*test[,)])")
            .is_match(&without_spaces())
}

pub(super) fn is_for_tests(file: &File) -> bool {
    file.root().children().any(|item| item.kind() == "inner_attribute_item" && requires_test(item))
}

/// Where the modules that the file at `path` declares are kept.
pub(super) fn module_folder(path: &str) -> &str {
    let owns_folder = among(file_name(path), "lib.rs main.rs mod.rs");
    if owns_folder { folder(path) } else { path.trim_end_matches(".rs") }
}

pub(super) fn test_only_paths(path: &str, file: &File) -> Vec<String> {
    let modules = file.root().children().filter(|item| item.kind() == "mod_item" && item.is_test_item());
    let names = modules.filter(|item| item.field("body").is_none()).filter_map(Node::name);
    let paths = names.flat_map(|name| [".rs", "/"].map(|end| format!("{}/{name}{end}", module_folder(path))));
    paths.map(|path| path.trim_start_matches('/').to_owned()).collect()
}
