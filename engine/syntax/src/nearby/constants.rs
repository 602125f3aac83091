//! The constants on which changed code may turn.

use std::collections::HashSet;

use super::Value;
use crate::code::{File, Literal, Resolver};

/// The numbers and texts on the lines of `after` that `before` lacks, and those that names there stand for.
pub fn constants_in_change(path: &str, before: &[u8], after: &[u8]) -> Vec<Value> {
    let Some(file) = File::parse(path, after) else { return Vec::new() };
    let (before, resolver) = (String::from_utf8_lossy(before), Resolver::new(&file));
    let old: HashSet<&str> = before.lines().map(str::trim).collect();
    let lines = file.text.lines().zip(1..);
    let new: HashSet<u32> = lines.filter(|(line, _)| !old.contains(line.trim())).map(|(_, at)| at).collect();
    let changed = file.root().walk().filter(|node| new.contains(&node.line()));
    let value = |literal: Literal| match literal {
        Literal::Text(text) => Some(Value::Text(text)),
        number => number.as_number().map(Value::Float),
    };
    changed.filter_map(|node| resolver.resolve(node).literal()).filter_map(value).collect()
}
