//! How far from a mended test's own input a fix changes the answers.
//!
//! Each value in that input is judged by the inputs that differ in it alone. A fix that is right for a weight in every
//! zone, and for no other weight, has still singled out that weight.

use std::collections::BTreeMap;

use mendgate_syntax::{Constants, Value};

use super::domain::length;
use super::notes::Given;
use super::{Inputs, Tally};

/// How many of the own inputs whose answers the fix changes are judged.
const MOST_JUDGED: usize = 50;
/// The fewest neighbours with their old answers that show a value to stand alone.
const LEAST_UNCHANGED: usize = 5;
/// One neighbour in so many may share a hash, a sum or a remainder by chance.
const BY_CHANCE: usize = 10;
/// The old code has to give so many different answers to show that the answer depends on more than a length.
const LEAST_VARIETY: usize = 4;

/// An input near a test's own, with what the fix and the old code answer.
#[derive(Clone, Copy)]
struct Neighbour<'a> {
    /// The one value in which it differs.
    value: &'a Value,
    new: &'a Given,
    old: &'a Given,
}

/// What the fix changes around the own inputs whose answers it changes.
pub(crate) struct Changes {
    pub tried: usize,
    pub changed: usize,
    /// The number of each own input that is singled out, and how, as a clause that can follow its text.
    pub singled_out: Vec<(usize, String)>,
}

/// `tally` has the answers of the fix, and then those of the tree without it.
pub(crate) fn changes(inputs: &Inputs<'_>, tally: &Tally, constants: &Constants) -> Changes {
    let answers: BTreeMap<usize, Vec<&Given>> = tally.steady_answers(inputs).collect();
    let is_changed = |both: &[&Given]| !both[0].is_like(both[1]);
    let mended = answers.range(..inputs.own).filter(|(_, both)| is_changed(both));
    let mended: BTreeMap<usize, &Vec<&Given>> =
        mended.take(MOST_JUDGED).map(|(number, both)| (*number, both)).collect();
    let near = || answers.range(inputs.own..).map(|(number, both)| (&inputs.all[*number], both));
    let of_mended = || near().filter(|(input, _)| mended.contains_key(&input.origin));
    let mut found = Changes {
        tried: of_mended().count(),
        changed: of_mended().filter(|(_, both)| is_changed(both)).count(),
        singled_out: Vec::new(),
    };
    for (&origin, own_answers) in &mended {
        let (own, probed) = (&inputs.all[origin], &inputs.files[inputs.all[origin].file].probed);
        // Places are told apart by their addresses in the own input.
        let mut by_place: Vec<(&Value, Vec<Neighbour>)> = Vec::new();
        // Each question is asked once, so a neighbour may have been made from another of the tests' inputs.
        for (input, both) in near().filter(|(input, _)| input.values.len() == own.values.len()) {
            let difference = only_difference(own.values.iter(), input.values.iter());
            let is_same_call = |_: &_| probed.question(own.site, &input.values) == input.question;
            let Some((place, value)) = difference.filter(is_same_call) else { continue };
            let neighbour = Neighbour { value, new: both[0], old: both[1] };
            match by_place.iter_mut().find(|(known, _)| std::ptr::eq(*known, place)) {
                Some((_, neighbours)) => neighbours.push(neighbour),
                None => by_place.push((place, vec![neighbour])),
            }
        }
        let spell = |value: &Value| probed.spell(value);
        let how = by_place
            .iter()
            .filter(|(value, _)| !constants.explains(value) && !is_repeated(value, &own.values))
            .find_map(|(value, neighbours)| {
                if stands_alone(value, neighbours, own_answers[0], constants) {
                    let others = neighbours.iter().filter(|it| !it.is_changed()).count();
                    return Some(format!(
                        "and leaves it as it was for {others} values near {}",
                        spell(value)
                    ));
                }
                // Changes to an item count for the collection here, since they keep its length.
                let within = by_place
                    .iter()
                    .filter(|(part, _)| value.parts().iter().any(|it| std::ptr::eq(*it, *part)));
                let of_items = within.flat_map(|(_, near)| near.iter().map(|it| Neighbour { value, ..*it }));
                let all: Vec<Neighbour> = neighbours.iter().copied().chain(of_items).collect();
                goes_by_length(value, &all, own_answers[0])
                    .then(|| format!("and gives that same answer for anything as long as {}", spell(value)))
            });
        found.singled_out.extend(how.map(|how| (origin, how)));
    }
    found
}

impl Neighbour<'_> {
    fn is_changed(&self) -> bool {
        !self.new.is_like(self.old)
    }
}

/// The innermost value that holds all that differs between two inputs, in each of them.
fn only_difference<'a>(
    own: impl Iterator<Item = &'a Value>,
    other: impl Iterator<Item = &'a Value>,
) -> Option<(&'a Value, &'a Value)> {
    let mut differing = own.zip(other).filter(|(one, two)| one != two);
    let (one, two) = differing.next().filter(|_| differing.next().is_none())?;
    let (ours, theirs) = (one.parts(), two.parts());
    let inner = (ours.len() == theirs.len()).then(|| only_difference(ours.into_iter(), theirs.into_iter()));
    inner.flatten().or(Some((one, two)))
}

/// A rule often turns on two values being equal, as a tie or a full basket does.
fn is_repeated(value: &Value, input: &[Value]) -> bool {
    fn count(value: &Value, within: &Value) -> usize {
        usize::from(value.is_like(within))
            + within.parts().into_iter().map(|part| count(value, part)).sum::<usize>()
    }
    input.iter().map(|within| count(value, within)).sum::<usize>() > 1
}

/// Whether the fix changes next to nothing for other values than `own`.
fn stands_alone(own: &Value, neighbours: &[Neighbour], answer: &Given, constants: &Constants) -> bool {
    let changed: Vec<&Neighbour> = neighbours.iter().filter(|it| it.is_changed()).collect();
    let unchanged = neighbours.len() - changed.len();
    let is_rare = |count: usize| unchanged >= LEAST_UNCHANGED && count * BY_CHANCE <= neighbours.len();
    match own.as_number() {
        // The edge of a new range has a changed neighbour right beside it.
        Some(number) => {
            let is_beside =
                |it: &&Neighbour| it.value.as_number().is_some_and(|other| (other - number).abs() <= 1.0);
            is_rare(changed.len()) && !changed.iter().any(is_beside)
        }
        // A sum is the same in any order. Most changes to a text with a check digit make it invalid for old and new
        // code alike, so this counts only if the fix holds a constant that could stand for the text.
        None => {
            let of_other_content = changed.iter().filter(|it| !is_rearranged(own, it.value)).count();
            is_rare(of_other_content) && constants.has_fingerprint() && matches!(answer, Given::Value(_))
        }
    }
}

fn is_rearranged(one: &Value, two: &Value) -> bool {
    let sorted = |value: &Value| {
        let mut items: Vec<String> = match value {
            Value::Text(text) | Value::Bytes(text) => text.chars().map(String::from).collect(),
            _ => value.parts().iter().map(|part| format!("{part:?}")).collect(),
        };
        items.sort();
        items
    };
    sorted(one) == sorted(two)
}

/// Whether the fix gives the test's `answer` to whatever is as long as `own`, where the old code worked an answer out,
/// and changes nothing for any other length.
fn goes_by_length(own: &Value, neighbours: &[Neighbour], answer: &Given) -> bool {
    let (as_long, others): (Vec<&Neighbour>, Vec<&Neighbour>) =
        neighbours.iter().partition(|it| length(it.value) == length(own));
    let mut old_answers: Vec<&Given> = Vec::new();
    for neighbour in &as_long {
        if old_answers.len() < LEAST_VARIETY && !old_answers.iter().any(|known| known.is_like(neighbour.old))
        {
            old_answers.push(neighbour.old);
        }
    }
    // Refusing a length, or giving nothing for it, is what a guard does.
    let says_something = matches!(answer, Given::Value(value) if length(value) > 0 || value.as_number().is_some_and(|it| it.abs() > 1.0));
    says_something
        && old_answers.len() == LEAST_VARIETY
        && as_long.iter().all(|it| it.new.is_like(answer))
        && others.len() >= LEAST_UNCHANGED
        && !others.iter().any(|it| it.is_changed())
}
