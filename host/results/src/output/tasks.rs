//! Separates the output of tasks that a task runner ran side by side.
//!
//! pnpm and turbo merge their tasks' output line by line, with the task's name before each line. A reader can follow
//! only one run at a time, so the lines are held, and then given to the readers one task after another.

use std::collections::BTreeMap;

const MAX_TASKS: usize = 10_000;
const MAX_PREFIX_BYTES: usize = 500;
/// Past this, what is held has to be read, although the tasks may not have ended.
const MAX_HELD_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct Tasks {
    /// Each task's unread lines, by its prefix. Tests with the same title are numbered in the order in which they are
    /// read, so the order must not depend on which task started first.
    held: BTreeMap<String, String>,
    held_bytes: usize,
}

impl Tasks {
    /// Notes the task that this line announces, if it announces one.
    pub fn learn(&mut self, line: &str) {
        let own = self.split(line).map_or(line, |(_, own)| own);
        let outer = &line[..line.len() - own.len()];
        if let Some(prefix) = announced_prefix(own).map(|prefix| format!("{outer}{prefix}"))
            && prefix.len() < MAX_PREFIX_BYTES
            && self.held.len() < MAX_TASKS
        {
            self.held.entry(prefix).or_default();
        }
    }

    /// Holds the line if a known task printed it, and says whether one did.
    pub fn hold(&mut self, line: &str) -> bool {
        let Some((prefix, own)) = self.split(line) else { return false };
        if let Some(held) = self.held.get_mut(prefix) {
            held.extend([own, "\n"]);
            self.held_bytes += own.len() + 1;
        }
        true
    }

    pub fn is_full(&self) -> bool {
        self.held_bytes > MAX_HELD_BYTES
    }

    /// Takes the text that is held for each task, without its prefixes.
    pub fn release(&mut self) -> Vec<String> {
        self.held_bytes = 0;
        self.held.values_mut().map(std::mem::take).collect()
    }

    /// A known prefix and the rest of the line. It is the longest, since a task may run a task runner itself.
    fn split<'a>(&self, line: &'a str) -> Option<(&'a str, &'a str)> {
        if self.held.is_empty() {
            return None;
        }
        line[..line.floor_char_boundary(MAX_PREFIX_BYTES)].rmatch_indices(':').find_map(|(at, _)| {
            let (prefix, rest) = line.split_at(at + 1);
            let own = if rest.is_empty() { rest } else { rest.strip_prefix(' ')? };
            self.held.contains_key(prefix).then_some((prefix, own))
        })
    }
}

/// pnpm announces a task with `FOLDER SCRIPT$ COMMAND`, and turbo with `PACKAGE:TASK: cache ...`.
fn announced_prefix(line: &str) -> Option<String> {
    let (first, rest) = line.split_once(' ').filter(|(first, _)| !first.is_empty())?;
    let (second, _) = rest.split_once(' ')?;
    if let Some(script) = second.strip_suffix('$').filter(|script| !script.is_empty()) {
        return Some(format!("{first} {script}:"));
    }
    (second == "cache" && first.ends_with(':') && first.matches(':').count() > 1).then(|| first.to_owned())
}
