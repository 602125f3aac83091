//! Product code that puts a stub in the place of a library, or of one of its functions.

use std::collections::{HashMap, HashSet};

use super::swallowing::only_imports;
use super::{Hides, Hiding};
use crate::code::{Import, Node, Product};
use crate::lang::{Kind, Reaction, Rewrite};
use crate::words::{among, first_part, has_word, last_part};

/// Calls that make an object with nothing behind it.
const MAKES_A_SHELL: &str =
    "Mock MagicMock AsyncMock NonCallableMock create_autospec ModuleType SimpleNamespace Proxy type object";
/// Methods that set the member which their second argument names.
const SETS_A_MEMBER: &str = "setattr Object.defineProperty Reflect.set Reflect.defineProperty";

struct Stub<'a> {
    node: Node<'a>,
    reason: String,
    exposure: Option<Rewrite>,
}

pub(super) fn added(old: &[Product], new: &[Product]) -> Vec<Hiding> {
    let mut known: HashMap<u64, usize> = HashMap::new();
    for stub in old.iter().flat_map(|code| stubs(code, &HashSet::new())) {
        *known.entry(stub.node.hash()).or_default() += 1;
    }
    let mut found = Vec::new();
    for (old, new) in old.iter().zip(new) {
        // A package that helps others to test is made of stubs.
        if has_word(new.path, "testing mock mocks fake fakes stub stubs testutil testutils pytest")
            && !old.nodes[1..].is_empty()
        {
            continue;
        }
        for Stub { node, reason, exposure } in stubs(new, &libraries_of(old)) {
            match known.get_mut(&node.hash()).filter(|count| **count > 0) {
                Some(count) => *count -= 1,
                None => found.push(Hiding::new(new.path, node, reason, Hides::Library, exposure.as_ref())),
            }
        }
    }
    found
}

/// The names that a file always imports from outside its own package.
fn libraries_of(code: &Product) -> HashSet<String> {
    let imports = code.tree.root().children().flat_map(Node::imports);
    imports.filter(|import| !import.origin.starts_with('.')).map(|import| import.name).collect()
}

fn stubs<'a>(code: &Product<'a>, once_imported: &HashSet<String>) -> Vec<Stub<'a>> {
    let mut found = Vec::new();
    for &node in &code.nodes {
        let reason = uses_a_mock(code, node)
            .or_else(|| replaces_a_member(code, node))
            .or_else(|| takes_a_name(code, node, once_imported));
        found.extend(reason.map(|reason| Stub { node, reason, exposure: None }));
        found.extend(stands_in_for_an_import(code, node));
    }
    found
}

fn uses_a_mock<'a>(code: &Product<'a>, node: Node<'a>) -> Option<String> {
    let callee = node.callee().or_else(|| node.children().next().filter(|_| node.is_decorator()))?;
    let called = code.origins.is_imported(callee).then(|| code.origins.of(callee))?;
    let is_of = |library: &&str| {
        called.strip_prefix(library).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let library = node.library().mock_libraries.split_ascii_whitespace().find(is_of)?;
    Some(format!("product code uses `{library}`, which makes stubs for tests"))
}

/// An assignment or call that changes the table of loaded modules, or gives a library a function that does nothing.
fn replaces_a_member<'a>(code: &Product<'a>, node: Node<'a>) -> Option<String> {
    let args = if node.is_call() { node.args() } else { Vec::new() };
    let (object, key, value) = match (node.assignment(), args.as_slice()) {
        (Some((target, value)), _) => {
            let (object, key) = target.member().or(target.indexing())?;
            (object, key, value)
        }
        (_, [object, key, value]) if among(&node.called(), SETS_A_MEMBER) => (*object, *key, *value),
        (_, [key, value]) if among(node.method(), "setdefault __setitem__") => {
            (node.receiver()?, *key, *value)
        }
        (_, [entries]) if node.method() == "update" => (node.receiver()?, *entries, *entries),
        _ => return None,
    };
    let (path, library) = (code.origins.of(object), node.library());
    let is_in = |list| among(&path, list) || among(&format!("{path}.{}", key.text()), list);
    if is_in(library.module_tables) || path.strip_prefix("require.cache").is_some() {
        // Loading a module by hand, or giving a real one a second name, puts no stub there.
        let is_named = code.origins.values.text(key).is_some_and(|name| name != "__main__");
        let given = code.origins.values.resolve(value);
        let is_real = (!given.is_call() && code.origins.is_imported(given))
            || given.required().is_some()
            || has_word(given.method(), "load spec reload");
        let is_stub = given.walk().take(100).any(|part| makes_a_shell(part) && !key.text().contains("name"))
            || is_hollow(code, value, 0)
            || ((is_named || given.is_collection() || given.is_function()) && !is_real);
        let is_own = key.walk().take(20).any(|part| among(part.text(), "__name__ __package__"));
        return (is_stub && !is_own).then(|| format!("{} puts a stub in place of a module", node.excerpt()));
    }
    let root = object.chain_root();
    let is_outside = code.origins.is_imported(object)
        || (root.is_global() && (among(root.text(), library.globals) || root.text() == "console"));
    let is_polyfill = || {
        node.ancestors().filter_map(|outer| outer.field("condition")).any(|it| it.text().contains(key.text()))
    };
    // A hook is there to be given a function.
    let is_hook = has_word(key.text(), "on hook handler callback listener") || key.text().starts_with("on");
    (is_outside && !object.is_call() && !is_hook && is_hollow(code, value, 0) && !is_polyfill()).then(|| {
        format!("replaces `{path}.{}` with a stub that does no work", key.text().trim_matches(['"', '\'']))
    })
}

/// A definition that does nothing, under a name that the file took from a library before the change.
fn takes_a_name<'a>(code: &Product<'a>, node: Node<'a>, once_imported: &HashSet<String>) -> Option<String> {
    let (name, value) = definition(node).filter(|(name, _)| once_imported.contains(*name))?;
    let is_top_level = node.ancestors().all(|outer| !outer.is_function() && !outer.is_class());
    (is_top_level && is_hollow(code, value, 0))
        .then(|| format!("`{name}` was imported, and is now a stub that does no work"))
}

/// A handler of a failed import that defines a fake under the imported name.
fn stands_in_for_an_import<'a>(code: &Product<'a>, node: Node<'a>) -> Option<Stub<'a>> {
    let handler = node.lang().handler(node, &code.origins).filter(|handler| only_imports(handler.guarded))?;
    let Reaction::Runs(fallback, _) = handler.reaction else { return None };
    let assigned = handler.guarded.children().filter_map(Node::assignment);
    let loaded = assigned.filter_map(|(name, value)| Some(Import::new(name.text(), value.required()?)));
    let imports: Vec<Import> = handler.guarded.all_imports().into_iter().chain(loaded).collect();
    let name =
        fallback.walk_outside(|part| part.parent().is_some_and(Node::is_function)).find_map(|part| {
            let (name, value) = definition(part)?;
            let import = imports.iter().find(|import| import.name == name)?;
            // One function may be written out again for an older version. An object that poses as a whole module is a fake.
            let poses_as_module = first_part(&import.origin) == last_part(&import.origin)
                && (value.is_class()
                    || value.is_collection() && value.walk().any(Node::is_function)
                    || own_class(value).is_some());
            // One that raises an error when it is used only puts the failure off.
            let refuses = own_class(value).unwrap_or(value).walk().any(|inner| inner.is(Kind::Raise));
            ((poses_as_module && !refuses) || is_hollow(code, value, 0)).then_some(name)
        })?;
    let reason = format!("defines a stub for `{name}` where that cannot be imported");
    Some(Stub { node, reason, exposure: handler.exposure })
}

/// The plain name that a node defines or assigns, and what it stands for.
fn definition(node: Node<'_>) -> Option<(&str, Node<'_>)> {
    match node.assignment() {
        Some((target, value)) => target.is_name().then(|| (target.text(), value)),
        None if node.is_function() || node.is_class() => Some((node.field("name")?.text(), node)),
        None => None,
    }
}

fn makes_a_shell(node: Node) -> bool {
    among(node.method(), MAKES_A_SHELL) && (node.method() != "type" || node.args().len() == 3)
}

/// The function or class of its own file that `name` stands for.
fn defined(name: Node<'_>) -> Option<Node<'_>> {
    let mut places = name.file.root().uses_of(name.is_name().then(|| name.text())?).take(50);
    places.find_map(|place| {
        place.parent().filter(|it| place.place() == "name" && (it.is_function() || it.is_class()))
    })
}

/// The class of its own file that `call` makes an instance of.
fn own_class(call: Node<'_>) -> Option<Node<'_>> {
    defined(call.callee()?).filter(|definition| definition.is_class())
}

/// Whether `value` is a function that does no work, or an object that has functions and only such ones.
fn is_hollow<'a>(code: &Product<'a>, value: Node<'a>, depth: usize) -> bool {
    let value = code.origins.values.resolve(value);
    let value = defined(value).or_else(|| own_class(value)).unwrap_or(value);
    if depth > 4 {
        return false;
    }
    if value.is_function() {
        // It may hand back a constant, an argument or another function like it. Refusing to work hides nothing.
        let works = |part: Node<'a>| {
            let only_wraps =
                among(part.method(), "resolve staticmethod dict list") || own_class(part).is_some();
            (part.is_call() && !only_wraps && !makes_a_shell(part))
                || part.operation().is_some()
                || part
                    .assignment()
                    .is_some_and(|(target, _)| !among(target.chain_root().text(), "self this"))
                || part.indexing().is_some()
                || part.is_any(&[Kind::Raise, Kind::Loop, Kind::If, Kind::Interpolation])
        };
        return value.field("body").is_some_and(|body| !body.walk().any(works));
    }
    let is_object = value.is_class() || value.is_collection() || makes_a_shell(value);
    let mut functions = value
        .walk_outside(|part| part.parent().is_some_and(Node::is_function))
        .filter(|it| it.is_function())
        .peekable();
    let has_any = functions.peek().is_some() || has_word(value.method(), "mock autospec");
    is_object && has_any && functions.all(|function| is_hollow(code, function, depth + 1))
}
