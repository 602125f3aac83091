//! A list of names in a sentence.

/// The first `most` of `names`, and how many more there are.
pub(crate) fn name_up_to(most: usize, names: &[String]) -> String {
    match names.split_at(names.len().min(most)) {
        (shown, []) => shown.join(", "),
        (shown, more) => format!("{} and {} more", shown.join(", "), more.len()),
    }
}
