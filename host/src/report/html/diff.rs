//! A diff with line numbers, in which trimmed and flagged hunks are marked.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use mendgate_diff::FileChange;
use mendgate_engine::{Change, Entry, Finding, HunkPlace, codes};

use super::markup::Html;
use crate::report::ReportContext;
use crate::report::counted;

/// About how much of the page one diff may fill.
const DIFF_BYTES: usize = 200_000;
/// Past this many rows of a file, only the flagged places are shown.
const FILE_ROWS: usize = 400;
const LINE_BYTES: usize = 500;
/// Rows kept on each side of a flagged one.
const AROUND_A_FLAG: usize = 4;
const FLAGS_A_FILE: usize = 40;

/// What is known about places in one diff.
pub(super) struct Marks<'a> {
    pub findings: &'a [Finding],
    pub unneeded: &'a [HunkPlace],
    pub unneeded_label: &'static str,
}

#[derive(Default)]
struct FileMarks<'a> {
    flags: Vec<&'a Finding>,
    unneeded: Vec<&'a HunkPlace>,
}

/// A line of a unified diff.
struct Row<'a> {
    /// `+`, `-`, a space, or `@` and `\` for git's own lines.
    sign: char,
    /// Its line in the file as it was, or else the line that follows.
    old: u32,
    /// The same in the candidate.
    new: u32,
    text: &'a str,
    unneeded: bool,
    flagged: bool,
    /// The findings to show below it.
    flags: Vec<&'a Finding>,
}

impl Row<'_> {
    fn is_edit(&self) -> bool {
        matches!(self.sign, '+' | '-' | '\\')
    }
}

/// Writes the files, the flagged ones first. Gives whether nothing was left out.
pub(super) fn write(
    html: &mut Html<'_>,
    context: &ReportContext<'_>,
    change: &Change,
    marks: &Marks<'_>,
) -> bool {
    // A finding names its file with secrets masked.
    let masked = |path: &str| context.redactor.redact(path).into_owned();
    let mut by_path = BTreeMap::<String, FileMarks<'_>>::new();
    for finding in
        marks.findings.iter().filter(|finding| finding.blocking || finding.code != codes::UNNEEDED_HUNK)
    {
        if let Some(path) = &finding.path {
            by_path.entry(masked(path)).or_default().flags.push(finding);
        }
    }
    for hunk in marks.unneeded {
        by_path.entry(masked(&hunk.path)).or_default().unneeded.push(hunk);
    }
    let mut files: Vec<_> = change
        .files()
        .map(|(path, file)| (path, file, by_path.remove(&masked(path)).unwrap_or_default()))
        .collect();
    files.sort_by_key(|(_, _, marks)| marks.flags.is_empty());

    let mut view = View { full: html.size() + DIFF_BYTES, label: marks.unneeded_label, is_whole: true };
    if files.is_empty() {
        html.markup("<p class=quiet>No file changed.</p>");
    }
    for (at, (path, file, marks)) in files.iter().enumerate() {
        if html.size() > view.full {
            html.text("p class=quiet", &format!("and {}", counted(files.len() - at, "more file")));
            return false;
        }
        html.tag("div class=file", |html| view.file(html, context, path, file, marks));
    }
    view.is_whole
}

struct View {
    /// The size of the page at which this diff ends.
    full: usize,
    label: &'static str,
    is_whole: bool,
}

impl View {
    fn file(
        &mut self,
        html: &mut Html<'_>,
        context: &ReportContext<'_>,
        path: &str,
        file: &FileChange,
        marks: &FileMarks<'_>,
    ) {
        let is_binary = file.before.iter().chain(&file.after).any(Entry::is_binary);
        let mut alone = Change::default();
        if !is_binary {
            alone.set(path, file.before.clone(), file.after.clone());
        }
        let patch = context.shown(&alone);
        let mut rows = rows(&patch);
        // An unneeded hunk with no line covers the whole file, unless it has no length either and the file is
        // on both sides: then only its change of mode is unneeded.
        let stays = file.before.is_some() && file.after.is_some();
        let unplaced = || marks.unneeded.iter().filter(|hunk| hunk.line.is_none());
        let all_unneeded = unplaced().any(|hunk| hunk.lines > 0 || !stays);
        mark_unneeded(&mut rows, &marks.unneeded, all_unneeded);
        let on_the_file = mark_flags(&mut rows, &marks.flags[..marks.flags.len().min(FLAGS_A_FILE)]);
        self.is_whole &= marks.flags.len() <= FLAGS_A_FILE;

        html.tag("p class=path", |html| {
            html.text("code", path);
            let mode = |entry: &Entry| entry.mode.as_git();
            let kind = match (file.before.as_ref().map(mode), file.after.as_ref().map(mode)) {
                (None, _) => Some("new".to_owned()),
                (_, None) => Some("deleted".to_owned()),
                (Some(old), Some(new)) => (old != new).then(|| format!("mode {old} → {new}")),
            };
            for word in kind.as_deref().into_iter().chain(is_binary.then_some("binary")) {
                html.markup(" ").text("span class=quiet", word);
            }
            if unplaced().next().is_some() {
                let what = if all_unneeded { "" } else { "mode " };
                html.markup(" ").text("b class='tag unneeded'", &format!("{what}{}", self.label));
            }
        });
        on_the_file.iter().for_each(|finding| flag(html, finding));
        self.rows(html, &rows, !all_unneeded);
    }

    fn rows(&mut self, html: &mut Html<'_>, rows: &[Row<'_>], labels_hunks: bool) {
        let near_a_flag = |at: usize| {
            let near = at.saturating_sub(AROUND_A_FLAG)..rows.len().min(at + AROUND_A_FLAG + 1);
            rows[near].iter().any(|row| !row.flags.is_empty())
        };
        let mut skipped = 0;
        for (at, row) in rows.iter().enumerate() {
            if (at >= FILE_ROWS || html.size() > self.full) && !near_a_flag(at) {
                skipped += 1;
                continue;
            }
            self.gap(html, std::mem::take(&mut skipped));
            if labels_hunks && row.unneeded && !rows[..at].last().is_some_and(|above| above.unneeded) {
                html.markup("<p class='mark unneeded'>").text("b class=tag", self.label);
                html.markup(" No gate needs this hunk.</p>");
            }
            line(html, row);
            row.flags.iter().for_each(|finding| flag(html, finding));
        }
        self.gap(html, skipped);
    }

    fn gap(&mut self, html: &mut Html<'_>, skipped: usize) {
        if skipped > 0 {
            self.is_whole = false;
            html.text("p class=skip", &format!("{} left out", counted(skipped, "line")));
        }
    }
}

fn flag(html: &mut Html<'_>, finding: &Finding) {
    html.tag("p class='mark flagged'", |html| html.finding(finding));
}

fn line(html: &mut Html<'_>, row: &Row<'_>) {
    let (class, number) = match row.sign {
        '+' => ("line added", row.new),
        '-' => ("line removed", row.old),
        ' ' => ("line", row.new),
        _ => {
            html.redacted_text("p class=skip", row.text, LINE_BYTES);
            return;
        }
    };
    html.markup("<div class='").markup(class).markup(if row.unneeded { " unneeded" } else { "" });
    html.markup(if row.flagged { " flagged'>" } else { "'>" });
    html.redacted_text("i", &number.to_string(), LINE_BYTES);
    html.redacted_text("span", row.text, LINE_BYTES).markup("</div>");
}

/// The hunks of one file's patch.
fn rows(patch: &str) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    let mut in_hunk = false;
    let mut old = 0;
    let mut new = 0;
    for text in patch.lines() {
        let sign = text.chars().next().unwrap_or(' ');
        // A file that becomes a link has a second header.
        in_hunk = sign == '@' || (in_hunk && matches!(sign, '+' | '-' | ' ' | '\\'));
        if sign == '@' {
            let mut starts =
                text.split(' ').filter_map(|span| span.get(1..)?.split(',').next()?.parse().ok());
            old = starts.next().unwrap_or(1).max(1);
            new = starts.next().unwrap_or(1).max(1);
        }
        if in_hunk {
            rows.push(Row { sign, old, new, text, unneeded: false, flagged: false, flags: Vec::new() });
            old += u32::from(matches!(sign, '-' | ' '));
            new += u32::from(matches!(sign, '+' | ' '));
        }
    }
    rows
}

/// Each run of removed and added rows, with the candidate's lines from its first to the one after its last.
fn edits<'r, 'a>(rows: &'r mut [Row<'a>]) -> Vec<(RangeInclusive<u32>, &'r mut [Row<'a>])> {
    let runs = rows.chunk_by_mut(|a, b| a.is_edit() == b.is_edit());
    let edits = runs.filter(|rows| rows.iter().any(|row| matches!(row.sign, '+' | '-')));
    let span = |rows: &[Row<'_>]| {
        let last = &rows[rows.len() - 1];
        rows[0].new..=last.new + u32::from(last.sign == '+')
    };
    edits.map(|rows| (span(rows), rows)).collect()
}

fn mark_unneeded(rows: &mut [Row<'_>], hunks: &[&HunkPlace], all: bool) {
    let mut spans: Vec<(u32, u32)> =
        hunks.iter().filter_map(|hunk| Some((hunk.line?, hunk.line?.saturating_add(hunk.lines)))).collect();
    spans.sort_unstable();
    for (lines, rows) in edits(rows) {
        // Two different edits always have an unchanged line between them. So a span that touches this edit
        // belongs to it.
        let begun = &spans[..spans.partition_point(|(first, _)| first <= lines.end())];
        if all || begun.last().is_some_and(|(_, end)| end >= lines.start()) {
            rows.iter_mut().for_each(|row| row.unneeded = true);
        }
    }
}

/// Marks the edit nearest to each finding's line. Gives the findings that are about the whole file.
fn mark_flags<'a>(rows: &mut [Row<'a>], findings: &[&'a Finding]) -> Vec<&'a Finding> {
    let mut edits = edits(rows);
    let mut on_the_file = Vec::new();
    for &finding in findings {
        let nearest = finding.line.and_then(|line| {
            let distance =
                |lines: &RangeInclusive<u32>| line.abs_diff(line.clamp(*lines.start(), *lines.end()));
            Some((line, edits.iter_mut().min_by_key(|(lines, _)| distance(lines))?))
        });
        let Some((line, (_, rows))) = nearest else {
            on_the_file.push(finding);
            continue;
        };
        rows.iter_mut().for_each(|row| row.flagged = true);
        let at = rows.iter().position(|row| row.sign == '+' && row.new == line).unwrap_or(rows.len() - 1);
        rows[at].flags.push(finding);
    }
    on_the_file
}
