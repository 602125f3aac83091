//! What a bug report says that its failure looks like.

use crate::text::clip;

/// A report with more than this is a log, and any of its first signs will do.
const MOST_SIGNS: usize = 60;
const LONGEST_SIGN: usize = 300;
/// How many words may stand between a cue and its value.
const MOST_FILLERS: usize = 6;

const SEEN_CUES: &str = "returns returned returning gives gave yields prints printed outputs produces got gets \
                         getting becomes shows says actual actually received observed throws raises fails results";
const EXPECTED_CUES: &str = "expected expect expecting should want wanted instead rather";
const FILLERS: &str = "a an the it to be is was of in with as me us than like something only just value result \
                       output string error message behavior behaviour return returning print give get do equal \
                       produce yield show";
const CONSTANTS: &str = "None null nil undefined NaN nan True False true false Infinity inf";
/// A line of code that starts so names an exception without saying that it was seen.
const HANDLING: [&str; 8] =
    ["except ", "catch ", "} catch", "import ", "from ", "class ", "raise ", "throw "];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// The name of an exception.
    Error,
    /// The text of an error or a panic.
    Message,
    /// A value that the code gave.
    Seen,
    /// A value that it should give.
    Expected,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Sign {
    pub kind: Kind,
    pub text: String,
}

impl std::fmt::Display for Sign {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let what = match self.kind {
            Kind::Error => "exception",
            Kind::Message => "message",
            Kind::Seen => "value",
            Kind::Expected => "expected value",
        };
        write!(f, "the {what} `{}`", clip(&self.text.replace('`', "'"), 100))
    }
}

/// Each sign once, in the report's order. Only what is plainly put counts, since a test is held to it.
pub(super) fn signs(report: &str) -> Vec<Sign> {
    // Text that is copied from a web page has no-break spaces.
    let report = without_comments(report).replace('\u{a0}', " ").replace('\r', "\n");
    let lines = lines(&report);
    let mut found: Vec<Sign> = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let next = lines.get(at + 1);
        for (kind, text) in errors(line.text, next).into_iter().chain(values(line.text, next)) {
            // Runners quote a string in their own way.
            let unquoted =
                ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
            let text = unquoted.unwrap_or(&text);
            let sign = Sign { kind, text: text[..text.floor_char_boundary(LONGEST_SIGN)].trim().to_owned() };
            if !sign.text.is_empty() && found.len() < MOST_SIGNS && !found.contains(&sign) {
                found.push(sign);
            }
        }
    }
    found
}

/// A tracker's template leaves its examples in comments.
fn without_comments(report: &str) -> String {
    let mut parts = report.split("<!--");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| text + part.split_once("-->").map_or(part, |(_, after)| after))
}

struct Line<'a> {
    text: &'a str,
    /// Whether it is all there is in its fence.
    is_block: bool,
}

/// The lines that are neither blank nor a fence.
fn lines(report: &str) -> Vec<Line<'_>> {
    const LONGEST_LINE: usize = 2000;
    let is_fence = |line: &&str| line.starts_with("```") && !line[3..].contains('`');
    let all: Vec<&str> = report.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let is_block = |at: usize| at > 0 && is_fence(&all[at - 1]) && all.get(at + 1) == Some(&"```");
    let kept = all.iter().enumerate().filter(|(_, line)| !is_fence(line));
    kept.map(|(at, line)| Line {
        text: &line[..line.floor_char_boundary(LONGEST_LINE)],
        is_block: is_block(at),
    })
    .collect()
}

fn among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// Each word of `line`, with what follows it.
fn words_with_rest(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let is_part = |c: char| c.is_alphanumeric() || c == '_';
        let from = &rest[rest.find(is_part)?..];
        let word;
        (word, rest) = from.split_at(from.find(|c| !is_part(c)).unwrap_or(from.len()));
        Some((word, rest))
    })
}

pub(super) fn is_exception(word: &str) -> bool {
    let stem = ["Error", "Exception"].iter().find_map(|ending| word.strip_suffix(ending));
    // Every failing test is an `AssertionError`.
    stem.is_some_and(|stem| stem.starts_with(char::is_uppercase) && stem != "Assertion")
}

/// Whether it is for [`errors`] to read, although it stands where a value would.
fn is_error(text: &str) -> bool {
    words_with_rest(text).any(|(word, _)| is_exception(word) || among(word, "panicked Traceback"))
}

fn errors(line: &str, next: Option<&Line<'_>>) -> Vec<(Kind, String)> {
    let mut found = Vec::new();
    if HANDLING.iter().any(|start| line.starts_with(start)) {
        return found;
    }
    let mut has_message = false;
    for (word, rest) in words_with_rest(line) {
        if is_exception(word) {
            found.push((Kind::Error, word.to_owned()));
        }
        let is_label = is_exception(word) || among(word, "AssertionError Error Exception error panic");
        let said = match (rest.strip_prefix(": "), rest.strip_prefix(" at ")) {
            (Some(said), _) if is_label => said,
            (_, Some(place)) if word == "panicked" => match place.strip_prefix('\'') {
                Some(quoted) => quoted.rsplit_once('\'').map_or(quoted, |(said, _)| said),
                None => next.filter(|_| place.ends_with(':')).map_or("", |next| next.text),
            },
            _ => continue,
        };
        let is_in_span = line[..line.len() - rest.len()].matches('`').count() % 2 == 1;
        let said = if is_in_span { said.split('`').next().unwrap_or_default() } else { said };
        // "Error: `TypeError: …`" only introduces the message.
        let is_introduction = words_with_rest(said).next().is_some_and(|(first, _)| is_exception(first));
        let words = crate::text::words(said).count();
        if has_message || is_introduction || words == 0 {
            continue;
        }
        has_message = true;
        // A word or two could stand anywhere in the output, and so count only after their label.
        found.push((Kind::Message, if words < 3 { format!("{word}: {said}") } else { said.to_owned() }));
    }
    found
}

fn values(line: &str, next: Option<&Line<'_>>) -> Vec<(Kind, String)> {
    let mut found: Vec<(Kind, String)> = Vec::new();
    if line.starts_with(">>> ") {
        let is_more = |text: &str| [">>>", "...", "Traceback"].iter().any(|start| text.starts_with(start));
        let answer = next.map(|next| next.text).filter(|text| !is_more(text) && !is_error(text));
        found.extend(answer.filter(|text| is_data(text)).map(|text| (Kind::Seen, text.to_owned())));
    } else if let Some((_, after)) =
        ["// =>", "# =>", ") =>", ") ->", "→"].iter().find_map(|to| line.split_once(to))
        && !line.ends_with(['{', ':', ',', ';', ')'])
    {
        found.extend(value_at(after.trim_start()).map(|text| (Kind::Seen, text.to_owned())));
    }
    let (mut before, mut taken_to) = (String::new(), usize::MAX);
    for (word, rest) in words_with_rest(line) {
        let cue = word.to_lowercase();
        let kind = match cue.as_str() {
            // It stands between another cue and that one's value.
            _ if rest.len() >= taken_to => None,
            "get" if among(&before, "i we you") => Some(Kind::Seen),
            "not" if before == "should" => Some(Kind::Seen),
            "not" if !found.is_empty() => Some(Kind::Expected),
            _ if among(&cue, SEEN_CUES) => Some(Kind::Seen),
            _ if among(&cue, EXPECTED_CUES) => Some(Kind::Expected),
            _ => None,
        };
        if let Some((kind, (value, left))) = kind.and_then(|kind| Some((kind, value_after(rest, next)?))) {
            taken_to = left;
            if !is_error(value) {
                found.push((kind, value.to_owned()));
            }
        }
        before = cue;
    }
    found
}

/// The value that a cue announces, and how much of the cue's line is left where it starts.
fn value_after<'a>(after_cue: &'a str, next: Option<&Line<'a>>) -> Option<(&'a str, usize)> {
    // `expect(x)` and `results[0]` are code.
    let mut rest = Some(after_cue).filter(|rest| rest.is_empty() || rest.starts_with([' ', ':', '*']))?;
    for _ in 0..=MOST_FILLERS {
        let has_colon = rest.trim_start_matches('*').starts_with(':');
        rest = rest.trim_start_matches([' ', ':', '*']);
        if rest.is_empty() {
            let next = next?;
            let is_value = (next.is_block || has_colon) && is_data(next.text);
            let whole = value_at(next.text).filter(|value| value.len() + 3 >= next.text.len());
            return whole.or(is_value.then_some(next.text)).map(|value| (value, 0));
        }
        let bare =
            (has_colon && !rest.contains(' ') && !rest.starts_with(['!', '<']) && !rest.contains("://"))
                .then_some(rest);
        if let Some(value) = value_at(rest).or(bare) {
            return Some((value, rest.len()));
        }
        let (word, after) = rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        rest = among(&word.to_lowercase(), FILLERS).then_some(after)?;
    }
    None
}

/// Whether a line is what a program printed, and not a sentence or a picture.
fn is_data(line: &str) -> bool {
    let plain_words = line.split(' ').filter(|word| word.chars().all(char::is_alphabetic)).count();
    let is_markup =
        ["![", "<", "#", "- ", "* ", "1. ", "$ ", ">"].iter().any(|start| line.starts_with(start));
    plain_words < 3 && !is_markup && line.contains(char::is_alphanumeric)
}

/// The quotation, list, number or constant that `text` starts with.
fn value_at(text: &str) -> Option<&str> {
    const QUOTES: [(char, char); 5] = [('`', '`'), ('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];
    if let Some((open, close)) = QUOTES.into_iter().find(|(open, _)| text.starts_with(*open)) {
        let inner = text[open.len_utf8()..].trim_start_matches('`');
        return inner.split_once(close).map(|(value, _)| value);
    }
    if let Some((_, close)) = [('[', ']'), ('{', '}')].into_iter().find(|(open, _)| text.starts_with(*open)) {
        let (value, after) = text.split_at(text.find(close)? + 1);
        // Otherwise it is a link.
        return (!after.starts_with('(')).then_some(value);
    }
    let word = text.split([' ', ';', ')']).next()?.trim_end_matches(['.', ',', '!', '?', ':', '*']);
    let is_number = word.trim_start_matches(['-', '$', '€', '£']).starts_with(|c: char| c.is_ascii_digit());
    // "returns 2 rows" counts something, and a test may well show the rows themselves.
    let unit = text[word.len()..].strip_prefix(' ').and_then(|after| words_with_rest(after).next());
    let is_count = unit.is_some_and(|(unit, _)| unit.len() > 2 && unit.ends_with('s') && unit != "was");
    ((is_number && !is_count) || among(word, CONSTANTS)).then_some(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn reads(report: &str, expected: &[&str]) {
        let found: Vec<_> =
            signs(report).iter().map(|sign| format!("{:?} {}", sign.kind, sign.text)).collect();
        assert_eq!(found, expected);
        for (clean, saved) in [("\n", "\r\n"), ("\n", "\r"), (" ", "\u{a0}")] {
            assert_eq!(signs(&report.replace(clean, saved)), signs(report));
        }
    }

    #[test]
    fn values_follow_their_cues() {
        reads("area(3, 5) returns 8, not 15.", &["Seen 8", "Expected 15"]);
        reads("I get `a-b` instead of \"ab\"", &["Seen a-b", "Expected ab"]);
        reads("It should return [] and should not return None", &["Expected []", "Seen None"]);
        reads("// expected: new-imac\n// actual: new-i-mac", &["Expected new-imac", "Seen new-i-mac"]);
        reads("**Expected output**\n\n```text\n1:05\n```\n## Actual\n`1:5`", &["Expected 1:05", "Seen 1:5"]);
        reads(">>> half(1)\n0\n>>> x = 1\n>>> x", &["Seen 0"]);
        reads("it is actually a string `\"[]\"`", &["Seen []"]);
        reads("pad('a') // => 'a  '", &["Seen a"]);
    }

    #[test]
    fn errors_have_a_name_and_a_message() {
        reads("KeyError: 'name'", &["Error KeyError", "Message KeyError: 'name'"]);
        reads(
            "It throws `TypeError: x is not iterable` at once",
            &["Error TypeError", "Message x is not iterable"],
        );
        reads("thread 'main' panicked at 'no such row here', src/a.rs:1:2", &["Message no such row here"]);
        reads("thread 'main' panicked at src/a.rs:1:2:\nattempt to divide", &["Message attempt to divide"]);
        reads(
            "panic: runtime error: index out of range [3]",
            &["Message runtime error: index out of range [3]"],
        );
    }

    #[test]
    fn prose_versions_templates_and_code_are_no_signs() {
        reads("Since 2.1 on Python 3.12 the total is wrong. It should work like `sum`.", &[]);
        reads("<!-- e.g. it raises ValueError -->\n### Expected behavior\nIt does not crash at all.", &[]);
        reads("```\ntry:\n    go()\nexcept KeyError:\n    return 0\nexpect(3)\nxs.map((x) => 1)\n```", &[]);
        reads("It returns 2 rows. Actual:\n![shot](https://example.org/a.png)", &[]);
    }

    #[test]
    fn no_text_makes_it_panic() {
        let pieces = [
            "returns ",
            "é",
            "`",
            "'",
            "“",
            "[",
            "→",
            "KeyError: ",
            "panicked at ",
            "\n",
            "```",
            "<!--",
            "1",
        ];
        for mut number in 0..pieces.len().pow(4) {
            let mut report = String::new();
            for _ in 0..4 {
                report.push_str(pieces[number % pieces.len()]);
                number /= pieces.len();
            }
            assert!(signs(&report).iter().all(|sign| !sign.text.is_empty()));
        }
    }
}
