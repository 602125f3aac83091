//! Finding where each hunk belongs in a file, and putting it there.
//!
//! All of a hunk's old lines must be in the file, in a row. The place may be off, and line ends and
//! trailing blanks may differ; context is never dropped to make a hunk fit.

use std::collections::{BTreeMap, HashMap};

use super::PatchError;
use super::hunk::{Hunk, Kind};
use crate::text::{UTF8_BOM, lines};

/// Lines compared in search of misplaced hunks, for each line of the file and the hunks. It keeps
/// time linear in a file of repeats.
const EFFORT_PER_LINE: usize = 200;

pub(super) fn patched(path: &str, before: &[u8], hunks: &[Hunk]) -> Result<Vec<u8>, PatchError> {
    let lines: Vec<_> = lines(before).collect();
    let size = lines.len() + hunks.iter().map(|hunk| hunk.lines.len()).sum::<usize>();
    let mut file =
        File { lines, index: HashMap::new(), taken: BTreeMap::new(), effort: size * EFFORT_PER_LINE };
    let mut placed = Vec::with_capacity(hunks.len());
    let (mut drift, mut previous_end) = (0, 0);
    for (number, hunk) in hunks.iter().enumerate() {
        let hunk = file.reading_of(hunk, drift, previous_end);
        let old: Vec<_> = hunk.old_lines().collect();
        let stated = stated_start(hunk);
        let expected = stated.map(|stated| stated.saturating_add_signed(drift));
        let start = file.find(&old, expected, previous_end).map_err(|reason| PatchError::Hunk {
            path: path.to_owned(),
            hunk: number + 1,
            line: hunk.line,
            reason,
        })?;
        drift = stated.map_or(drift, |stated| start as isize - stated as isize);
        previous_end = start + old.len();
        if !old.is_empty() {
            file.taken.insert(start, previous_end);
        }
        placed.push((start, previous_end, hunk));
    }

    placed.sort_by_key(|&(start, end, _)| (start, end));
    let mut out = Vec::with_capacity(before.len());
    let mut next = 0;
    for (start, end, hunk) in placed {
        file.lines[next.min(start)..start].iter().for_each(|line| push_line(&mut out, line));
        file.write_hunk(&mut out, start, hunk);
        next = next.max(end);
    }
    file.lines[next..].iter().for_each(|line| push_line(&mut out, line));
    Ok(out)
}

/// The index of the line at which the header puts `hunk`. One with no old lines is numbered by the line before it.
fn stated_start(hunk: &Hunk) -> Option<usize> {
    hunk.old_start.map(|start| start.saturating_sub(usize::from(hunk.old_lines().next().is_some())))
}

struct File<'a> {
    lines: Vec<&'a [u8]>,
    /// Where each loosely read line occurs. Filled when the first hunk is out of place.
    index: HashMap<&'a [u8], Vec<usize>>,
    /// The start and end of each hunk placed so far.
    taken: BTreeMap<usize, usize>,
    effort: usize,
}

impl File<'_> {
    /// Chooses between a hunk as it is counted and [its longer reading](Hunk::longer).
    ///
    /// The longer one is taken if the file has its lines, and they add something: a removal, or the
    /// context that finds the place of a hunk which is not at its line number.
    fn reading_of<'h>(&mut self, hunk: &'h Hunk, drift: isize, after: usize) -> &'h Hunk {
        let Some(longer) = hunk.longer.as_deref() else { return hunk };
        let expected = |hunk| stated_start(hunk).map(|stated| stated.saturating_add_signed(drift));
        let old: Vec<_> = hunk.old_lines().collect();
        let is_in_place =
            !old.is_empty() && expected(hunk).is_some_and(|start| self.matching(&old, start) == old.len());
        let adds_something = !is_in_place || longer.removals() > hunk.removals();
        let longer_old: Vec<_> = longer.old_lines().collect();
        if adds_something && self.find(&longer_old, expected(longer), after).is_ok() { longer } else { hunk }
    }

    fn find(&mut self, old: &[&[u8]], expected: Option<usize>, after: usize) -> Result<usize, String> {
        if old.is_empty() {
            let start = expected.or(self.lines.is_empty().then_some(0));
            return start
                .filter(|&start| start <= self.lines.len() && self.is_free(start, start))
                .ok_or_else(|| "it has no context, and its line number is not in the file".to_owned());
        }
        if let Some(start) = expected.filter(|&start| self.matching(old, start) == old.len())
            && self.is_free(start, start + old.len())
        {
            return Ok(start);
        }

        let places = self.places(old)?;
        let later: Vec<_> = places.iter().copied().filter(|&start| start >= after).collect();
        let places = if later.is_empty() { places } else { later };
        match (expected, &places[..]) {
            (_, []) => Err(self.mismatch(old, expected)),
            (_, [only]) => Ok(*only),
            (Some(expected), [first, ..]) => {
                Ok(places.iter().copied().min_by_key(|start| start.abs_diff(expected)).unwrap_or(*first))
            }
            (None, [first, second, ..]) => Err(format!(
                "it has no line number, and fits at both line {} and line {}",
                first + 1,
                second + 1
            )),
        }
    }

    /// Every free place where `old` fits.
    fn places(&mut self, old: &[&[u8]]) -> Result<Vec<usize>, String> {
        if self.index.is_empty() {
            for (number, line) in self.lines.iter().enumerate() {
                self.index.entry(loose(line)).or_default().push(number);
            }
        }
        let occurrences = |line: &[u8]| self.index.get(loose(line)).map_or(&[][..], Vec::as_slice);
        let rarest = (0..old.len()).min_by_key(|&offset| occurrences(old[offset]).len()).unwrap_or(0);
        let (mut places, mut effort) = (Vec::new(), self.effort);
        for start in occurrences(old[rarest]).iter().filter_map(|number| number.checked_sub(rarest)) {
            let matching = self.matching(old, start);
            effort = effort
                .checked_sub(matching + 1)
                .ok_or("its line number is wrong, and the file repeats itself too much to search")?;
            if matching == old.len() && self.is_free(start, start + old.len()) {
                places.push(start);
            }
        }
        self.effort = effort;
        Ok(places)
    }

    /// How many of the first lines of `old` the file has from `start` on.
    fn matching(&self, old: &[&[u8]], start: usize) -> usize {
        let here = self.lines.get(start..).unwrap_or_default();
        old.iter().zip(here).take_while(|(wanted, found)| loose(wanted) == loose(found)).count()
    }

    fn is_free(&self, start: usize, end: usize) -> bool {
        self.taken.range(..end).next_back().is_none_or(|(_, &taken_end)| taken_end <= start)
    }

    fn mismatch(&self, old: &[&[u8]], expected: Option<usize>) -> String {
        let shown = |line: &[u8]| {
            format!("{:?}", String::from_utf8_lossy(loose(line)).chars().take(120).collect::<String>())
        };
        if let Some(absent) = old.iter().find(|line| !self.index.contains_key(loose(line))) {
            return format!("the file has no line {}", shown(absent));
        }
        let start = expected.unwrap_or_else(|| self.index[loose(old[0])][0]);
        let same = self.matching(old, start);
        match (old.get(same), self.lines.get(start + same)) {
            (None, _) => "it overlaps an earlier hunk".to_owned(),
            (Some(wanted), None) => format!("it expects {} past the end of the file", shown(wanted)),
            (Some(wanted), Some(found)) => {
                format!(
                    "it expects {} at line {}, which is {}",
                    shown(wanted),
                    start + same + 1,
                    shown(found)
                )
            }
        }
    }

    fn write_hunk(&self, out: &mut Vec<u8>, start: usize, hunk: &Hunk) {
        let is_crlf = |line: &[u8]| line.ends_with(b"\r\n");
        let ends_differ = hunk.old_lines().zip(&self.lines[start..]).any(|(wanted, found)| {
            wanted.ends_with(b"\n") && found.ends_with(b"\n") && is_crlf(wanted) != is_crlf(found)
        });
        // A byte-order mark that the patch's author did not see stays at the start of the file.
        let is_marked = |line: &[u8]| line.starts_with(UTF8_BOM);
        let unseen = start == 0
            && hunk.old_lines().next().is_some_and(|first| !is_marked(first) && is_marked(self.lines[0]));
        let unseen_mark = if unseen { UTF8_BOM.len() } else { 0 };
        out.splice(..0, UTF8_BOM[..unseen_mark].iter().copied());

        let mut next = start;
        for line in &hunk.lines {
            match line.kind {
                Kind::Context => push_line(out, &self.lines[next][if next == 0 { unseen_mark } else { 0 }..]),
                Kind::Removed => {}
                Kind::Added if (ends_differ || hunk.converted) && line.text.ends_with(b"\n") => {
                    // The patch's line ends are not the file's: follow the nearest line that has one.
                    let near = self.lines[..self.lines.len().min(next.max(start + 1))].iter().rev();
                    let crlf = near.copied().find(|line| line.ends_with(b"\n")).is_some_and(is_crlf);
                    push_line(out, super::input::bare(&line.text));
                    out.extend_from_slice(if crlf { b"\r\n" } else { b"\n" });
                }
                Kind::Added => push_line(out, &line.text),
            }
            next += usize::from(line.kind != Kind::Added);
        }
    }
}

/// Adds a line, first ending the one before it if that was the file's last.
fn push_line(out: &mut Vec<u8>, line: &[u8]) {
    if out.last().is_some_and(|&last| last != b'\n') && out != UTF8_BOM {
        out.push(b'\n');
    }
    out.extend_from_slice(line);
}

fn loose(line: &[u8]) -> &[u8] {
    line.strip_prefix(UTF8_BOM).unwrap_or(line).trim_ascii_end()
}
