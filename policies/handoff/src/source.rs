//! One side of a changed file in full, for the context that a hunk lacks. It is read only if a rule asks.

use std::cell::OnceCell;
use std::ops::Range;

use crate::text::{clip, indent, is_comment};

/// A larger file is judged without its context.
const MAX_BYTES: u64 = 16 << 20;
const MAX_LINE_BYTES: usize = 300;
const MAX_DEPTH: usize = 8;

pub struct Source {
    name: String,
    text: OnceCell<String>,
    lines: OnceCell<Vec<Placed>>,
}

struct Placed {
    range: Range<usize>,
    /// The nearest line above that is indented less; 0 if there is none.
    parent: u32,
}

impl Source {
    pub fn new(side: &str, path: &str) -> Self {
        Self { name: format!("{side}:{path}"), text: OnceCell::new(), lines: OnceCell::new() }
    }

    pub fn size(&self) -> u64 {
        mendgate_policy::size(&self.name).unwrap_or(0)
    }

    pub fn text(&self) -> &str {
        let read = || (self.size() <= MAX_BYTES).then(|| mendgate_policy::read_text(&self.name)).flatten();
        self.text.get_or_init(|| read().unwrap_or_default()).trim_start_matches('\u{feff}')
    }

    /// Makes the file read as empty.
    pub fn withhold(&self) {
        self.text.get_or_init(String::new);
    }

    fn placed(&self, number: u32) -> Option<&Placed> {
        self.lines.get_or_init(|| place(self.text())).get((number as usize).checked_sub(1)?)
    }

    /// The start of a line, from 1; empty if there is none.
    pub fn line(&self, number: u32) -> &str {
        let line = self.placed(number).and_then(|line| self.text().get(line.range.clone()));
        clip(line.unwrap_or_default(), MAX_LINE_BYTES).trim_ascii_end()
    }

    /// The lines that open the blocks around a line, innermost first, judging by indentation.
    pub fn headers(&self, number: u32) -> impl Iterator<Item = (u32, &str)> {
        let parent = |number: &u32| Some(self.placed(*number)?.parent).filter(|&parent| parent > 0);
        std::iter::successors(parent(&number), parent).take(MAX_DEPTH).map(|at| (at, self.line(at)))
    }

    /// The first lines of the block that a line opens.
    pub fn body(&self, number: u32) -> impl Iterator<Item = &str> {
        let depth = indent(self.line(number));
        let lines = (1..=8).map(move |offset| self.line(number.saturating_add(offset)));
        let continues =
            move |line: &&str| indent(line) > depth || line.trim_ascii_start().starts_with([')', '{']);
        lines.filter(|line| !line.is_empty()).take_while(continues)
    }
}

fn place(text: &str) -> Vec<Placed> {
    let (mut lines, mut start) = (Vec::new(), 0);
    let mut open: Vec<(usize, u32)> = Vec::new();
    for (line, number) in text.split('\n').zip(1..) {
        let code = line.trim_ascii();
        // A line that closes a long header, such as `) -> bool:`, belongs to that header.
        if code.is_empty() || code.starts_with(')') || is_comment(code) {
            lines.push(Placed {
                range: start..start + line.len(),
                parent: open.last().map_or(0, |top| top.1),
            });
        } else {
            // YAML may put a list's items at the depth of its key.
            let depth = indent(line) + usize::from(code.starts_with("- "));
            while open.pop_if(|top| top.0 >= depth).is_some() {}
            lines.push(Placed {
                range: start..start + line.len(),
                parent: open.last().map_or(0, |top| top.1),
            });
            open.push((depth, number));
        }
        start += line.len() + 1;
    }
    lines
}

/// For a TOML or INI file: the `[section]` that each line is in, by line number less one.
pub fn sections(text: &str) -> Vec<&str> {
    let mut section = "";
    let of_line = |line| {
        if let Some((name, _)) = str::strip_prefix(line, '[').and_then(|rest| rest.split_once(']')) {
            section = clip(name.trim_start_matches('[').trim(), MAX_LINE_BYTES);
        }
        section
    };
    text.lines().map(of_line).collect()
}
