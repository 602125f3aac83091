//! Cuts output down to a size, for a prompt or a report.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use super::sieve::{RANKS, find_telling, shape};

const GAP: &str = "[...]\n";
const LINES_BEFORE: usize = 6;
const LINES_AFTER: usize = 10;

/// Cuts `text` to at most `max_bytes`, keeping the lines that speak of a failure, their surroundings, the end
/// and the start, in that order of priority. `[...]` marks what is left out.
pub fn excerpt(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let lines: Vec<&str> = text.lines().collect();
    let all = 0..lines.len();
    let telling: [Vec<usize>; RANKS] = std::array::from_fn(|rank| {
        let mut shapes = HashSet::new();
        let is_telling = |line: &[u8]| find_telling(rank, line).is_some();
        let found = all.clone().filter(|index| is_telling(lines[*index].as_bytes()));
        found.filter(|index| shapes.insert(shape(lines[*index].as_bytes()))).collect()
    });
    let width = (max_bytes / 4).max(120).min(max_bytes.saturating_sub(3 * GAP.len()));
    let mut choice =
        Choice { lines: &lines, width, chosen: BTreeMap::new(), room: max_bytes.saturating_sub(GAP.len()) };
    let around = |at: &usize| {
        (at.saturating_sub(LINES_BEFORE)..*at).rev().chain(*at..(at + LINES_AFTER).min(lines.len()))
    };

    choice.take(telling[0].iter().copied(), (max_bytes / 3).max(width + 2 * GAP.len()));
    choice.take(all.clone().rev(), max_bytes / 8);
    choice.take(telling[0].iter().flat_map(around), max_bytes / 3);
    choice.take(telling[1].iter().copied(), max_bytes / 4);
    choice.take(all.clone(), max_bytes / 16);
    choice.take(telling.iter().flatten().flat_map(around), max_bytes);
    choice.take(all.rev(), max_bytes);

    if choice.chosen.is_empty() {
        return text[..text.floor_char_boundary(max_bytes)].to_owned();
    }
    let (mut excerpt, mut next) = (String::new(), 0);
    for (index, line) in choice.chosen {
        excerpt.extend([if index > next { GAP } else { "" }, &line, "\n"]);
        next = index + 1;
    }
    if next < lines.len() {
        excerpt.push_str(GAP);
    }
    excerpt
}

struct Choice<'a> {
    lines: &'a [&'a str],
    width: usize,
    chosen: BTreeMap<usize, Cow<'a, str>>,
    room: usize,
}

impl Choice<'_> {
    /// Chooses lines until one does not fit in `share`.
    fn take(&mut self, indices: impl Iterator<Item = usize>, share: usize) {
        let mut share = share.min(self.room);
        for index in indices {
            if self.chosen.contains_key(&index) {
                continue;
            }
            let line = clip(self.lines[index], self.width);
            let has_neighbour =
                [index.wrapping_sub(1), index + 1].iter().any(|next| self.chosen.contains_key(next));
            let cost = line.len() + 1 + if has_neighbour { 0 } else { GAP.len() };
            if cost > share {
                return;
            }
            share -= cost;
            self.room -= cost;
            self.chosen.insert(index, line);
        }
    }
}

/// At most `width` bytes of a line, around its most telling word.
fn clip(line: &str, width: usize) -> Cow<'_, str> {
    if line.len() <= width {
        return Cow::Borrowed(line);
    }
    let width = width.saturating_sub(2 * "...".len());
    let at = (0..RANKS).find_map(|rank| find_telling(rank, line.as_bytes())).unwrap_or(0);
    let start = line.floor_char_boundary(at.saturating_sub(width / 3));
    let end = line.floor_char_boundary(start + width);
    let mark = |is_cut| if is_cut { "..." } else { "" };
    Cow::Owned([mark(start > 0), &line[start..end], mark(end < line.len())].concat())
}
