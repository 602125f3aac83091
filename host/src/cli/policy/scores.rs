//! What `policy eval` found: the totals, the confusion table, the misses and the differences.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::Report;
use crate::report::counted;

/// How the text shows an answer or a label that has no class.
const NO_CLASS: &str = "(none)";
/// With more classes than this, the table would be too wide, and its cells are listed.
const MAX_COLUMNS: usize = 16;

/// What a list of classifiers said of one log.
#[derive(Debug, Default, Serialize)]
pub(super) struct Answer {
    pub class: Option<String>,
    /// Which of the list answered, if any did.
    pub classifier: Option<String>,
    pub summary: String,
    pub class_is_right: bool,
    /// `None` where the label gives no lines.
    pub cause_is_quoted: Option<bool>,
    /// How a policy failed.
    pub error: Option<String>,
}

#[derive(Debug, Serialize)]
pub(super) struct Marked {
    pub file: String,
    pub label: Option<String>,
    pub also: Vec<Option<String>>,
    pub cause_lines: Vec<usize>,
    pub answer: Answer,
    /// That of the policy which it is compared with.
    pub other: Option<Answer>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
struct Share {
    right: usize,
    of: usize,
}

#[derive(Debug, Serialize)]
struct Score {
    class: Share,
    cause: Share,
}

#[derive(Debug, Serialize)]
struct AnsweredBy {
    /// `None` for the logs that nobody answered.
    classifier: Option<String>,
    #[serde(flatten)]
    score: Score,
}

#[derive(Debug, Serialize)]
struct Cell {
    label: Option<String>,
    answer: Option<String>,
    logs: usize,
}

#[derive(Debug, Serialize)]
struct Against {
    policy: String,
    #[serde(flatten)]
    score: Score,
    /// The files on which only the scored policy is right, by class or cause, and loses neither.
    better: Vec<String>,
    /// Those on which it loses a class or a cause.
    worse: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(super) struct Evaluated {
    /// The scored policy, and then those after it.
    policies: Vec<String>,
    #[serde(flatten)]
    score: Score,
    /// How many logs the scored policy gave no answer to.
    abstained: usize,
    /// How many ended with no class, whoever answered.
    no_class: usize,
    /// On how many a policy failed.
    errors: usize,
    answered_by: Vec<AnsweredBy>,
    confusion: Vec<Cell>,
    against: Option<Against>,
    logs: Vec<Marked>,
    /// Why the command exits 1.
    problems: Vec<String>,
}

impl Score {
    fn of<'a>(answers: impl Iterator<Item = &'a Answer> + Clone) -> Self {
        Self {
            class: Share::of(answers.clone().map(|answer| answer.class_is_right)),
            cause: Share::of(answers.filter_map(|answer| answer.cause_is_quoted)),
        }
    }
}

impl Share {
    fn of(marks: impl Iterator<Item = bool>) -> Self {
        marks.fold(Self::default(), |sum, mark| Self { right: sum.right + usize::from(mark), of: sum.of + 1 })
    }
}

impl Answer {
    fn lacks_something_of(&self, other: &Self) -> bool {
        (other.class_is_right && !self.class_is_right) || other.cause_is_quoted > self.cause_is_quoted
    }
}

impl Marked {
    fn is_worse(&self) -> bool {
        self.other.as_ref().is_some_and(|other| self.answer.lacks_something_of(other))
    }

    fn is_better(&self) -> bool {
        !self.is_worse() && self.other.as_ref().is_some_and(|other| other.lacks_something_of(&self.answer))
    }
}

impl Evaluated {
    pub(super) fn new(policies: Vec<String>, other: Option<String>, logs: Vec<Marked>) -> Self {
        let answers = logs.iter().map(|log| &log.answer);
        let given = answers.clone().filter(|answer| answer.error.is_none());
        let answered_by = policies.iter().cloned().map(Some).chain([None]).map(|classifier| AnsweredBy {
            score: Score::of(given.clone().filter(|answer| answer.classifier == classifier)),
            classifier,
        });
        let mut cells: BTreeMap<_, usize> = BTreeMap::new();
        for log in logs.iter().filter(|log| log.answer.error.is_none()) {
            *cells.entry((log.label.clone(), log.answer.class.clone())).or_default() += 1;
        }
        let files = |is_one: fn(&Marked) -> bool| {
            logs.iter().filter(|log| is_one(log)).map(|log| log.file.clone()).collect()
        };
        let against = other.map(|policy| Against {
            policy,
            score: Score::of(logs.iter().filter_map(|log| log.other.as_ref())),
            better: files(Marked::is_better),
            worse: files(Marked::is_worse),
        });
        let errors = logs.len() - given.clone().count();
        Self {
            score: Score::of(answers),
            abstained: given.clone().filter(|answer| answer.classifier.as_ref() != policies.first()).count(),
            no_class: given.clone().filter(|answer| answer.class.is_none()).count(),
            errors,
            answered_by: answered_by.collect(),
            confusion: cells
                .into_iter()
                .map(|((label, answer), logs)| Cell { label, answer, logs })
                .collect(),
            against,
            problems: Vec::from_iter(
                (errors > 0).then(|| format!("a policy failed on {}", counted(errors, "log"))),
            ),
            policies,
            logs,
        }
    }

    pub(super) fn held_to(mut self, min_accuracy: Option<f64>, loses_nothing: bool) -> Self {
        let Share { right, of } = self.score.class;
        if let Some(least) = min_accuracy.filter(|least| (right as f64) * 100.0 < least * of as f64) {
            self.problems.push(format!("the class is right for less than {least}% of the logs"));
        }
        if let Some(other) = self.against.as_ref().filter(|other| loses_nothing && !other.worse.is_empty()) {
            self.problems.push(format!(
                "it is worse than {} on {}",
                other.policy,
                counted(other.worse.len(), "log")
            ));
        }
        self
    }

    fn write_misses(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Marked { file, label, cause_lines, answer, .. } in &self.logs {
            if let Some(error) = &answer.error {
                writeln!(f, "FAIL  {file}: {error}")?;
                continue;
            }
            let by = answer.classifier.as_deref().unwrap_or("nobody");
            if !answer.class_is_right {
                writeln!(f, "miss  {file}: {}, labelled {} [{by}]", name(&answer.class), name(label))?;
            }
            if answer.cause_is_quoted == Some(false) {
                let lines: Vec<String> = cause_lines.iter().map(ToString::to_string).collect();
                writeln!(f, "miss  {file}: the evidence has no line of {} [{by}]", lines.join(", "))?;
            }
            if !answer.class_is_right || answer.cause_is_quoted == Some(false) {
                writeln!(f, "        {:.200}", answer.summary.lines().next().unwrap_or_default())?;
            }
        }
        Ok(())
    }

    fn write_differences(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for log in &self.logs {
            let Some(other) = &log.other else { continue };
            let word = match (log.is_better(), log.is_worse()) {
                (true, _) => "better",
                (_, true) => "worse",
                _ if log.answer.class != other.class => "differs",
                _ => continue,
            };
            writeln!(f, "{word:7} {}: {}; the other: {other}", log.file, log.answer)?;
        }
        Ok(())
    }

    fn write_confusion(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let classes: BTreeSet<_> =
            self.confusion.iter().flat_map(|cell| [&cell.label, &cell.answer]).collect();
        if classes.len() > MAX_COLUMNS {
            let mut confused = self.confusion.iter().filter(|cell| cell.label != cell.answer);
            return confused.try_for_each(|cell| {
                writeln!(f, "{:5} labelled {}, answered {}", cell.logs, name(&cell.label), name(&cell.answer))
            });
        }
        const CORNER: &str = "label \\ answer";
        let width = classes.iter().map(|class| name(class).chars().count()).fold(CORNER.len(), usize::max);
        let letters = || ('a'..).zip(&classes);
        let heads: String = letters().map(|(letter, _)| format!(" {letter:>4}")).collect();
        writeln!(f, "  {CORNER:width$}{heads}")?;
        for (letter, label) in letters() {
            write!(f, "{letter} {:width$}", name(label))?;
            for answer in &classes {
                match self.confusion.iter().find(|cell| (&cell.label, &cell.answer) == (label, answer)) {
                    Some(cell) => write!(f, " {:4}", cell.logs)?,
                    None => write!(f, " {:>4}", ".")?,
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }

    fn write_totals(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.policies.join(", then "), self.score)?;
        let answered = self.answered_by.iter().filter(|by| by.score.class.of > 0);
        for (place, by) in self
            .answered_by
            .iter()
            .enumerate()
            .filter(|_| self.policies.len() > 1 || answered.clone().count() > 1)
        {
            match &by.classifier {
                _ if place == 0 => writeln!(f, "  its own answers: {}", by.score)?,
                _ if by.score.class.of == 0 => {}
                Some(later) => writeln!(f, "  left to {later}: {}", by.score)?,
                None => writeln!(f, "  left unanswered: {}", by.score)?,
            }
        }
        writeln!(
            f,
            "  it abstained on {}; {} ended with no class",
            counted(self.abstained, "log"),
            self.no_class
        )?;
        if let Some(Against { policy, score, better, worse }) = &self.against {
            writeln!(f, "against {policy}: {score}")?;
            writeln!(f, "  better on {}, worse on {}", counted(better.len(), "log"), worse.len())?;
        }
        self.problems.iter().try_for_each(|problem| writeln!(f, "FAIL: {problem}"))
    }
}

fn name(class: &Option<String>) -> &str {
    class.as_deref().unwrap_or(NO_CLASS)
}

impl Report for Evaluated {
    fn succeeded(&self) -> bool {
        self.problems.is_empty()
    }
}

impl fmt::Display for Evaluated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [Self::write_misses, Self::write_differences, Self::write_confusion, Self::write_totals];
        let parts = parts.map(|write| fmt::from_fn(|f| write(self, f)).to_string());
        f.write_str(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"))
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let class = if self.error.is_some() { "an error" } else { name(&self.class) };
        let cause = self
            .cause_is_quoted
            .map_or("", |is_quoted| if is_quoted { " with the cause" } else { " without the cause" });
        write!(f, "{class}{cause}")
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.class.of, self.cause.of) {
            (0, _) => write!(f, "none"),
            (_, 0) => write!(f, "class {}", self.class),
            _ => write!(f, "class {}, cause {}", self.class, self.cause),
        }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} ({}%)", self.right, self.of, self.right * 100 / self.of.max(1))
    }
}
