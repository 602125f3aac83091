//! How near each function is to the clues: what the failing tests call, what that calls, and so on.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::clues::Clues;
use super::sources::{PartId, Sources};

/// What is left of a part's nearness after one more call.
const DECAY: f64 = 0.7;
/// The nearness of code to which nothing points. Calls are followed by name alone, so it may still run.
pub(super) const FAR: f64 = 0.04;

/// From [`FAR`] to 1, for the parts that are nearer than [`FAR`].
pub(super) fn nearness(sources: &Sources, clues: &Clues<'_>) -> BTreeMap<PartId, f64> {
    let mut named: HashMap<&str, Vec<PartId>> = HashMap::new();
    let mut inside: HashMap<PartId, Vec<PartId>> = HashMap::new();
    for (file, source) in sources.files.iter().enumerate() {
        for (at, part) in source.program.parts().iter().enumerate() {
            named.entry(&part.name).or_default().push((file, at));
            if let Some(parent) = part.parent.filter(|_| !part.is_test) {
                inside.entry((file, parent)).or_default().push((file, at));
            }
        }
    }
    // A name that many parts have says less of each.
    let called = |name: &str, nearness: f64| {
        let parts = named.get(name).map_or(&[][..], Vec::as_slice);
        let share = nearness / (parts.len() as f64).sqrt();
        parts.iter().map(move |&part| (part, share))
    };

    let mut queue = Queue::default();
    queue.extend(clues.tests.iter().map(|&test| (test, 0.8)));
    for (&(file, line), &weight) in &clues.lines {
        queue.extend([((file, sources.files[file].program.part_at(line)), weight)]);
    }
    for (name, share) in &clues.telling {
        queue.extend(called(name, share.sqrt()));
    }
    for word in &clues.words {
        queue.extend(called(word, 0.5).chain(called(word.trim_start_matches("test_"), 0.7)));
    }

    let mut found = BTreeMap::new();
    while let Some(((file, at), nearness)) = queue.pop() {
        if found.contains_key(&(file, at)) {
            continue;
        }
        found.insert((file, at), nearness);
        let part = &sources.files[file].program.parts()[at];
        part.uses.iter().for_each(|name| queue.extend(called(name, nearness * DECAY)));
        // Constructors, operators and fixtures are called without being named.
        let members = inside.get(&(file, at)).into_iter().flatten();
        queue.extend(members.map(|&member| (member, nearness * if at == 0 { 0.3 } else { 0.5 })));
        queue.extend(part.parent.map(|parent| ((file, parent), nearness * 0.4)));
    }
    found
}

/// Gives the nearest part first. The bits of positive floats sort as the floats do.
#[derive(Default)]
struct Queue(BTreeSet<(u64, PartId)>);

impl Queue {
    fn extend(&mut self, parts: impl IntoIterator<Item = (PartId, f64)>) {
        let near = parts.into_iter().filter(|(_, nearness)| *nearness > FAR);
        self.0.extend(near.map(|(part, nearness)| (nearness.to_bits(), part)));
    }

    fn pop(&mut self) -> Option<(PartId, f64)> {
        self.0.pop_last().map(|(bits, part)| (part, f64::from_bits(bits)))
    }
}
