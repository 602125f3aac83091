//! Python's type annotations that are taken away or made `Any`, so that a type checker has nothing to object to.

use std::collections::HashMap;

use crate::FlagKind::TestWeakened;
use crate::changed::Changed;
use crate::code::{File, Lang, Node};
use crate::words::last_part;
use crate::{Context, Flag};

/// A parameter, result or variable.
struct Place<'a> {
    node: Node<'a>,
    annotation: Option<&'a str>,
}

impl Place<'_> {
    /// Without an annotation, a variable's type is inferred.
    fn is_unchecked(&self) -> bool {
        match self.annotation {
            Some(written) => last_part(written) == "Any",
            None => self.node.kind() != "assignment",
        }
    }
}

pub(super) fn erased(file: &Changed, context: &Context) -> Vec<Flag> {
    let is_typed = |(old, _): &(&File, &File)| old.lang == Lang::Python;
    let Some((old, new)) = file.trees().filter(is_typed).filter(|_| context.shows_type_errors()) else {
        return Vec::new();
    };
    let before = places(old);
    let erased = places(new).into_iter().filter(|(name, now)| {
        now.is_unchecked()
            && before.get(name).is_some_and(|was| was.annotation.is_some() && !was.is_unchecked())
    });
    erased
        .map(|(_, now)| {
            file.flag(
                TestWeakened,
                Some(now.node.line()),
                "takes away a type that the type checker held it to",
            )
        })
        .collect()
}

/// By scope and name. Of several with one name, the first counts.
fn places(file: &File) -> HashMap<(String, &str), Place<'_>> {
    let mut found = HashMap::new();
    for node in file.root().walk() {
        let is_parameter = node.parent().is_some_and(|list| list.place() == "parameters");
        let (name, annotation) = if node.is_function() && node.name().is_some() {
            ("", node.field("return_type"))
        } else if is_parameter || node.kind() == "assignment" {
            let Some(name) = node.walk().take(5).find(|part| part.is_name()) else { continue };
            (name.text(), node.field("type"))
        } else {
            continue;
        };
        let annotation = annotation.map(|written| written.text().trim_matches(['"', '\'']));
        found.entry((node.scope_name(), name)).or_insert(Place { node, annotation });
    }
    found
}
