//! Removes what CI services add to each line of a log.

use std::borrow::Cow;

use crate::output::plain;

/// Whether the log that starts like this is stamped throughout, and not just by a program's own logging.
pub(super) fn are_on_most_lines(start: &[u8]) -> bool {
    let (mut all, mut stamped) = (0, 0);
    let mut count = |line: &str| {
        // Jenkins leaves its own lines unstamped.
        all += usize::from(!line.trim().is_empty() && !line.starts_with("[Pipeline] "));
        stamped += usize::from(strip(line).is_some());
    };
    // A progress bar redraws itself after a carriage return, with no new stamp.
    let line_end = if start.contains(&b'\n') { b'\n' } else { b'\r' };
    for line in start.split(|byte| *byte == line_end) {
        count(&plain(line));
    }
    // GitHub and Azure stamp only the first line of a message that has several.
    let first = plain(&start[..start.len().min(40)]);
    stamped * 4 > all * 3
        || after_pattern(first.trim_start_matches('\u{feff}'), "0000-00-00T00:00:00.0000000Z ").is_some()
}

/// The line after its timestamp, as GitHub, GitLab, Azure, Jenkins, TeamCity and `ts` write one.
pub(super) fn strip(line: &str) -> Option<&str> {
    // `gh run view --log` puts the job and the step first.
    let rest = after_stamp(line)
        .or_else(|| after_stamp(line.splitn(3, '\t').nth(2)?.trim_start_matches('\u{feff}')))?;
    // GitLab numbers its streams.
    let streams = ["00O ", "00E ", "00O+", "00E+"];
    Some(streams.iter().find_map(|stream| after_pattern(rest, stream)).unwrap_or(rest))
}

fn after_stamp(line: &str) -> Option<&str> {
    let bracketed = line.strip_prefix('[');
    let text = bracketed.unwrap_or(line);
    let dates = ["0000-00-00T", "0000-00-00 ", "0000/00/00 ", "Aaa 00 ", ""];
    let rest = dates.iter().find_map(|date| after_pattern(after_pattern(text, date)?, "00:00:00"))?;
    let rest = rest
        .strip_prefix(['.', ','])
        .map_or(rest, |fraction| fraction.trim_start_matches(|c: char| c.is_ascii_digit()));
    let zones = ["Z", "+00:00", "-00:00", "+0000", "-0000", " UTC"];
    let rest = zones.iter().find_map(|zone| after_pattern(rest, zone)).unwrap_or(rest);
    let rest = if bracketed.is_some() {
        rest.strip_prefix(']').map(|rest| rest.strip_prefix(':').unwrap_or(rest))?
    } else {
        rest
    };
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix([' ', '\t']) }
}

/// In a pattern, `0` is any digit, and `A` and `a` are any letter of that case.
fn after_pattern<'a>(text: &'a str, pattern: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(pattern.len())?;
    let matches = start.bytes().zip(pattern.bytes()).all(|(byte, wanted)| match wanted {
        b'0' => byte.is_ascii_digit(),
        b'A' => byte.is_ascii_uppercase(),
        b'a' => byte.is_ascii_lowercase(),
        _ => byte == wanted,
    });
    matches.then_some(rest)
}

/// Removes colour whose escape character a pager or a browser has spelt out.
pub(super) fn without_spelt_colour(line: &str) -> Cow<'_, str> {
    let Some(spelling) = ["^[[", "␛["].into_iter().find(|spelling| line.contains(spelling)) else {
        return Cow::Borrowed(line);
    };
    let is_colour =
        |rest: &str| rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').starts_with('m');
    if !line.split(spelling).skip(1).all(is_colour) {
        return Cow::Borrowed(line);
    }
    Cow::Owned(plain(line.replace(spelling, "\x1b[").as_bytes()).into_owned())
}

/// Travis hides its marks behind a carriage return. Where a download has lost that, the mark starts Travis's next line.
pub(super) fn without_travis_mark(line: &str) -> &str {
    let is_marked = line.starts_with("travis_time:") || line.starts_with("travis_fold:");
    let own =
        ["The command \"", "$ "].iter().filter(|_| is_marked).filter_map(|start| line.find(start)).min();
    &line[own.unwrap_or(0)..]
}
