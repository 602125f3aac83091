//! Any program that prints TAP.

use mendgate_tools::Tool;

use super::Runner;
use super::node::Totals;
use crate::run::Run;
use crate::text::Reader;
use crate::text::scan::{indent, leading_number, number, take, without_duration};
use crate::{Counts, Outcome, TestResult};

const MAX_DEPTH: usize = 32;
/// How much of a parent's name goes into the ids of its subtests.
const MAX_TITLE_BYTES: usize = 100;

pub(super) struct Tap;

impl Runner for Tap {
    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader::new()))
    }
}

/// Reads the Test Anything Protocol, versions 12 to 14, which `node --test` speaks too.
struct TextReader {
    tap: Run,
    node: Run,
    stream: Stream,
}

/// One producer's output.
struct Stream {
    run: Run,
    /// The script that `prove` named.
    file: String,
    has_version: bool,
    planned: Option<u64>,
    points: u64,
    /// The depth of each result that has no parent yet, and the index at which its family starts.
    orphans: Vec<(usize, usize)>,
    in_yaml: bool,
    /// Whether the next line of YAML is the message.
    message_follows: bool,
    totals: Totals,
    /// The comment that names the present test. tape writes one, since its points are assertions whose names repeat.
    heading: Option<String>,
}

impl Stream {
    fn new() -> Self {
        Self {
            run: Run::new(Tool::Tap),
            file: String::new(),
            has_version: false,
            planned: None,
            points: 0,
            orphans: Vec::new(),
            in_yaml: false,
            message_follows: false,
            totals: Totals::default(),
            heading: None,
        }
    }

    fn is_done(&self) -> bool {
        self.planned.is_some_and(|planned| self.points >= planned)
    }

    /// Comments are headings if the first comes between the version and the first point, with the plan still to come.
    fn comment(&mut self, text: &str) {
        let is_first = self.has_version && self.run.results.is_empty() && !text.starts_with("Subtest");
        if self.planned.is_none() && (is_first || self.heading.is_some()) {
            self.heading = Some(text[..text.floor_char_boundary(2 * MAX_TITLE_BYTES)].to_owned());
        }
    }

    /// Subtests come before their parent, and take its name when it arrives.
    fn point(&mut self, depth: usize, passed: bool, rest: &str) {
        self.points += u64::from(depth == 0);
        let (position, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        let (description, directive) = split_directive(rest);
        let description = description.trim();
        let description =
            description.strip_prefix("- ").unwrap_or(description).replace("\\#", "#").replace("\\\\", "\\");
        let name = if matches!(description.as_str(), "" | "-") {
            self.heading.clone().unwrap_or_else(|| format!("test {position}"))
        } else {
            without_duration(&description).to_owned()
        };
        let is_excused = directive
            .get(..4)
            .is_some_and(|word| word.eq_ignore_ascii_case("skip") || word.eq_ignore_ascii_case("todo"));
        let outcome = if is_excused {
            Outcome::Skipped
        } else if passed {
            Outcome::Passed
        } else {
            Outcome::Failed
        };

        if !self.run.reserve(depth * MAX_TITLE_BYTES) {
            return;
        }
        let mut family = self.run.results.len();
        while let Some((_, start)) = self.orphans.pop_if(|(inner, _)| *inner > depth) {
            family = start;
        }
        let title = &name[..name.floor_char_boundary(MAX_TITLE_BYTES)];
        for child in self.run.results.iter_mut().skip(family) {
            child.id = format!("{title} > {}", child.id);
        }
        let is_cut_off = outcome == Outcome::Failed && is_tapes_complaint(&name);
        self.run.cut_short |= is_cut_off;
        let result = if is_cut_off {
            TestResult::build(&name, &name)
        } else if let Some(heading) = self.heading.as_ref().filter(|heading| **heading != name) {
            TestResult::test(format!("{heading} > {name}"), heading, outcome)
        } else {
            TestResult::test(&name, &name, outcome)
        };
        if self.run.push(result).is_some() && self.orphans.last().is_none_or(|(outer, _)| *outer < depth) {
            self.orphans.push((depth, family));
        }
    }

    fn yaml(&mut self, text: &str) {
        self.in_yaml = text != "...";
        let Some(last) = self.run.results.last_mut() else { return };
        match text.split_once(": ") {
            _ if std::mem::take(&mut self.message_follows) => last.say(text),
            Some(("error" | "message", value)) if last.message.is_empty() => {
                self.message_follows = value.starts_with(['|', '>']);
                last.say(value.trim_matches(['\'', '"']));
            }
            _ => {}
        }
    }
}

/// Whether tape says that a test did not reach its end. Such a line is gone once the test does, and never passes.
fn is_tapes_complaint(name: &str) -> bool {
    name == "plan != count"
        || name.starts_with("test exited without ending")
        || (name.contains(" timed out after ") && name.ends_with("ms"))
}

/// Splits at the first `#` that follows a space and starts a known directive.
fn split_directive(text: &str) -> (&str, &str) {
    let is_known = |rest: &str| {
        rest.get(..4)
            .is_some_and(|word| ["skip", "todo", "time"].iter().any(|known| word.eq_ignore_ascii_case(known)))
    };
    let marks = text.match_indices('#').filter(|(at, _)| *at == 0 || text[..*at].ends_with(' '));
    let mut splits = marks.map(|(at, _)| (&text[..at], text[at + 1..].trim_start()));
    splits.find(|(_, rest)| is_known(rest)).unwrap_or((text, ""))
}

impl TextReader {
    fn new() -> Self {
        Self { tap: Run::new(Tool::Tap), node: Run::new(Tool::Node), stream: Stream::new() }
    }

    fn close(&mut self, is_node: bool) {
        let Stream { mut run, file, has_version, planned, points, totals, .. } =
            std::mem::replace(&mut self.stream, Stream::new());
        // Without a version or a plan, a line that starts with `ok` is just a line.
        if !has_version && planned.is_none() && !is_node {
            return;
        }
        run.cut_short |= planned != Some(points);
        run.names_passes = true;
        run.end(totals.counts().unwrap_or_else(|| Counts::of(&run.results)));
        for test in run.results.iter_mut().filter(|_| !file.is_empty()) {
            test.id = format!("{file}::{}", test.id);
            test.file = Some(file.clone());
        }
        if is_node { self.node.absorb(run) } else { self.tap.absorb(run) }
    }
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        let (depth, text) = (indent(line).div_ceil(4).min(MAX_DEPTH), line.trim_start());
        let point = text
            .strip_prefix("ok")
            .map(|rest| (true, rest))
            .or_else(|| text.strip_prefix("not ok").map(|rest| (false, rest)));
        if self.stream.in_yaml && (depth > 0 || line.is_empty()) {
            return self.stream.yaml(text);
        }
        self.stream.in_yaml = false;
        if let Some((passed, rest)) =
            point.filter(|(_, rest)| rest.is_empty() || (rest.starts_with(' ') && !rest.starts_with("  \t")))
        {
            if self.stream.is_done() && rest.is_empty() && !self.stream.file.is_empty() {
                // prove's own verdict on the script.
                return self.close(false);
            }
            if self.stream.is_done() && rest.split_whitespace().next() == Some("1") {
                self.close(false);
            }
            self.stream.point(depth, passed, rest.trim_start());
        } else if let Some((position, rest)) = line.strip_prefix("skip ").and_then(leading_number)
            && position == self.stream.points + 1
        {
            // testem's own word, which its plan counts.
            self.stream.point(0, true, &format!("{position} {rest} # skip"));
        } else if text == "---" && depth > 0 {
            self.stream.in_yaml = !self.stream.run.results.is_empty();
        } else if text.starts_with("Bail out!") {
            self.stream.run.cut_short = true;
        } else if depth > 0 {
        } else if let Some(planned) =
            line.strip_prefix("1..").and_then(|rest| number(rest.split(' ').next()?))
        {
            if self.stream.planned.is_some() {
                self.close(false);
            }
            self.stream.planned = Some(planned);
        } else if line.starts_with("TAP version ") {
            if self.stream.has_version || self.stream.planned.is_some() || self.stream.file.is_empty() {
                self.close(false);
            }
            self.stream.has_version = true;
        } else if let Some(comment) = line.strip_prefix("# ") {
            self.stream.comment(comment);
            if self.stream.planned.is_some() && self.stream.totals.line(comment) {
                self.close(true);
            }
        } else if let Some((file, dots)) = line.split_once(' ').filter(|_| line.ends_with(".."))
            && dots.bytes().all(|byte| byte == b'.')
            && file.contains('.')
            && file.len() < 256
        {
            self.close(false);
            file.clone_into(&mut self.stream.file);
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        self.close(false);
        self.tap.number_repeats();
        self.node.number_repeats();
        vec![take(&mut self.tap), take(&mut self.node)]
    }
}
