//! The reasons of a handoff, each with the lines that it is about.

use mendgate_diff::Edit;
use mendgate_engine::{Change, Entry, Finding};

use super::markdown::{Page, coded, text};
use super::text::clipped;
use super::{ReportContext, counted};

/// The rest are folded. None is left out, since an approval covers them all.
const OPEN_REASONS: usize = 8;
const LINES_A_SIDE: usize = 8;
const LINE_BYTES: usize = 240;

pub(super) fn write(page: &mut Page, context: &ReportContext<'_>, reasons: &[&Finding], change: &Change) {
    if reasons.is_empty() {
        return;
    }
    page.heading(if context.result.triggers.is_empty() {
        "To decide once that is mended"
    } else {
        "To decide"
    });
    let (open, rest) = reasons.split_at(reasons.len().min(OPEN_REASONS));
    let change = context.redactor.redact_change(change);
    let mut quoted = Vec::new();
    for reason in open {
        page.paragraph(&format!("- {} {}", text(&format!("`{}`", reason.code)), text(&reason.to_string())));
        if let Some(lines) = lines_at(reason, &change).filter(|lines| !quoted.contains(lines)) {
            page.block("diff", &lines);
            quoted.push(lines);
        }
    }
    page.folded(&counted(rest.len(), "more reason"), |page| {
        page.list(rest.iter().copied().map(coded));
    });
}

/// The removed and added lines at the place of `finding`, if that is in an edit of a text file.
pub(crate) fn lines_at(finding: &Finding, change: &Change) -> Option<String> {
    let path = finding.path.as_deref()?;
    let file =
        change.get(path).filter(|file| !file.before.iter().chain(&file.after).any(Entry::is_binary))?;
    let mut alone = Change::default();
    alone.set(path, file.before.clone(), file.after.clone());
    let edits = alone.edits();
    let (edit, offset) = match (finding.line.map(|line| line.saturating_sub(1) as usize), &edits[..]) {
        (None, [only]) => (only, 0),
        (None, _) => return None,
        (Some(line), _) => place_of(line, &edits)?,
    };
    let side = |sign: char, entry: &Option<Entry>, range: &std::ops::Range<usize>| {
        let content = entry.as_ref().map(|entry| String::from_utf8_lossy(&entry.bytes)).unwrap_or_default();
        let skipped = offset.saturating_sub(1).min(range.len().saturating_sub(LINES_A_SIDE));
        let count = (range.len() - skipped).min(LINES_A_SIDE);
        let lines = content.trim_start_matches('\u{feff}').lines().skip(range.start + skipped).take(count);
        let gap = |is_there: bool| is_there.then(|| format!("{sign}…\n"));
        let lines = lines.map(|line| format!("{sign}{}\n", clipped(line, LINE_BYTES)));
        gap(skipped > 0)
            .into_iter()
            .chain(lines)
            .chain(gap(skipped + count < range.len()))
            .collect::<String>()
    };
    Some(side('-', &file.before, &edit.old) + &side('+', &file.after, &edit.new))
        .filter(|lines| !lines.is_empty())
}

/// The edit that holds `line`, and how far into it that is. A finding about removed code gives its line as it was,
/// or the line that follows it now.
fn place_of(line: usize, edits: &[Edit]) -> Option<(&Edit, usize)> {
    let added =
        || edits.iter().find(|edit| edit.new.contains(&line)).map(|edit| (edit, line - edit.new.start));
    let removed =
        || edits.iter().find(|edit| edit.old.contains(&line)).map(|edit| (edit, line - edit.old.start));
    let beside =
        || edits.iter().find(|edit| (edit.new.start..=edit.new.end).contains(&line)).map(|edit| (edit, 0));
    added().or_else(removed).or_else(beside)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quoted(before: &str, after: &str, line: Option<u32>) -> Option<String> {
        let mut change = Change::default();
        change.set("a", Some(Entry::file(before)), Some(Entry::file(after)));
        let mut finding = Finding::blocker(mendgate_engine::Trigger::TEST_WEAKENED, "");
        (finding.path, finding.line) = (Some("a".to_owned()), line);
        lines_at(&finding, &change)
    }

    #[test]
    fn a_reason_quotes_the_edit_at_its_line_and_no_other() {
        let (before, after) = ("a\nb\nc\nd\ne\nf\n", "A\nb\nc\nd\nE\nf\n");
        assert_eq!(quoted(before, after, Some(5)).unwrap(), "-e\n+E\n");
        assert_eq!((quoted(before, after, Some(3)), quoted(before, after, None)), (None, None));
        assert_eq!(quoted(before, "a\nb\nf\n", Some(4)).unwrap(), "-c\n-d\n-e\n");
        assert_eq!(quoted("\u{feff}a\r\n", "\u{feff}b\r\n", None).unwrap(), "-a\n+b\n");
        assert_eq!(quoted("a\n", "\0b\n", Some(1)), None);
    }

    #[test]
    fn a_long_edit_is_cut_around_the_line() {
        let after: String = (1..=100).map(|number| format!("{number}\n")).collect();
        assert_eq!(quoted("", &after, Some(50)).unwrap(), "+…\n+49\n+50\n+51\n+52\n+53\n+54\n+55\n+56\n+…\n");
    }
}
