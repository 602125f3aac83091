//! The definitions of a file with their signatures, and which of them a change touched.

use std::collections::{BTreeMap, HashSet};

use mendgate_policy::{Signature, Symbol};

use crate::changed::Changed;
use crate::code::{File, Node};
use crate::lang::Kind;
use crate::lang::declared::{Declared, MAX_SIGNATURE_CHARS, type_text};
use crate::words::{clip, squeeze};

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
    let mut old = Collector::run(file, before);
    let new = Collector::run(file, after);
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
struct Container<'a> {
    name: &'a str,
    public: bool,
    /// Whether members are as public as their owner without saying so, as in a trait or an enum.
    shares_visibility: bool,
}

impl<'a> Collector<'a> {
    fn run(file: &'a Changed<'a>, tree: &'a File) -> BTreeMap<String, Vec<Definition>> {
        let mut collector =
            Collector { file, exported: tree.lang.listed_exports(tree), found: BTreeMap::new() };
        let public = tree.lang.is_public_file(file.path, tree);
        collector.visit(tree.root(), Container { name: "", public, shares_visibility: false });
        collector.found
    }

    fn visit(&mut self, container: Node<'a>, owner: Container) {
        for node in container.children().filter(|node| !self.file.is_inline_test(*node)) {
            let is_in_module = container.parent().is_some_and(|holder| holder.is(Kind::Module));
            match node.lang().declared(node, !owner.name.is_empty() && !is_in_module) {
                Some(declared) => self.define(node, declared, owner),
                None if node.is(Kind::Impl) => self.visit_impl(node, owner),
                None if node.is_function() || node.is_call() || node.assignment().is_some() => {}
                None => self.visit(node, owner),
            }
            if owner.name.is_empty() {
                self.re_exports(node, owner);
            }
        }
    }

    fn visit_impl(&mut self, node: Node<'a>, owner: Container) {
        let name = qualified(owner.name, node.name().unwrap_or(""));
        let declared = self.found.get(&name).and_then(|definitions| definitions.first());
        let public = declared.map_or(owner.public, |definition| definition.signature.public);
        if let Some(body) = node.field("body") {
            self.visit(
                body,
                Container { name: &name, public, shares_visibility: node.field("trait").is_some() },
            );
        }
    }

    fn define(&mut self, node: Node<'a>, declared: Declared<'a>, owner: Container) {
        let Declared { name, kind, inner, members, shares_visibility } = declared;
        let receiver = node.receiver_type();
        let public = owner.public && self.is_public(node, &name, owner);
        let name = qualified(receiver.unwrap_or(owner.name), &name);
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
        let parameters = inner.lang().parameters(inner, kind == "method");
        let text = node.file.slice(start..end);
        let mut hashes: Vec<u64> = header
            .map(|leaf| leaf.parent().filter(|parent| parent.is_string()).unwrap_or(leaf).hash())
            .collect();
        hashes.extend(inner.field("parameters").map(Node::hash));
        hashes.extend([u64::from(inner.has_token("async")), u64::from(value.is_some() && kind == "field")]);
        let returns = inner
            .field("return_type")
            .or_else(|| inner.field("result"))
            .or_else(|| node.field("type").filter(|_| members.is_none() || kind == "field"));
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
            self.visit(members, Container { name: &name, public, shares_visibility });
        }
    }

    fn is_public(&self, node: Node, name: &str, owner: Container) -> bool {
        let listed =
            self.exported.as_ref().filter(|_| owner.name.is_empty()).map(|names| names.contains(name));
        owner.shares_visibility || node.lang().is_public(node, name, owner.name.is_empty(), listed)
    }

    /// Records the names that a file passes on from others.
    fn re_exports(&mut self, node: Node<'a>, owner: Container) {
        for name in node.lang().re_exports(node, self.file.path, self.exported.as_ref()) {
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
