//! The step that compares the proven candidates, and ranks them.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use mendgate_syntax::Split;

use super::merge::changed_lines;
use crate::proof::Tree;
use crate::run::reader::Reader;
use crate::run::{Flow, Run};
use crate::text::clip;
use crate::{
    Disagreement, Event, Fault, Finding, Mode, SecondOpinion, Status, Step, StoredChange, TestedFix, codes,
};

const TEXT_BYTES: usize = 400;
const DOUBTS: usize = 3;

/// A proven candidate.
pub(super) struct Entrant {
    pub number: u32,
    pub fix: Tree,
    pub source: Tree,
    pub tests: Tree,
    /// Its fix with the tests that hold it to its answers in the disagreements so far.
    pub tested: Option<Tree>,
}

/// What one way of comparing showed.
#[derive(Default)]
pub(super) struct Seen {
    /// On how many inputs or tests all gave the same answer.
    pub agreed: u32,
    pub disagreements: Vec<Disagreement>,
    /// Differences that are too weak to stop for.
    pub doubts: Vec<Disagreement>,
    /// Why it had nothing to compare.
    pub why_none: Option<String>,
}

impl Seen {
    /// Keeps `found` if it tells two candidates apart that no earlier one does, and says whether it did.
    pub fn keep_if_new(&mut self, found: Disagreement) -> bool {
        let known: BTreeSet<_> = self.disagreements.iter().flat_map(pairs_apart).collect();
        let is_new = !known.is_superset(&pairs_apart(&found));
        self.disagreements.extend(is_new.then_some(found));
        is_new
    }
}

fn pairs_apart(found: &Disagreement) -> BTreeSet<(u32, u32)> {
    let all = || {
        let sides = found.answers.iter().enumerate();
        sides.flat_map(|(side, answer)| answer.candidates.iter().map(move |number| (side, *number)))
    };
    all().flat_map(|(side, one)| all().filter(move |it| it.0 != side).map(move |it| (one, it.1))).collect()
}

impl Run {
    pub(super) fn compare(&mut self) -> Flow {
        let mut entrants = self.entrants()?;
        let (mut by_inputs, mut by_tests) = (Seen::default(), Seen::default());
        let (proven, asked) = (entrants.len(), self.state.candidate_count());
        let why_none = if proven == 1 {
            Some("there is no second fix".to_owned())
        } else if entrants.iter().all(|entrant| entrant.source == entrants[0].source) {
            Some("they make the same change to the source".to_owned())
        } else {
            match self.run_against_each_other(&mut entrants, &mut by_inputs, &mut by_tests) {
                Ok(()) if by_inputs.agreed + by_tests.agreed > 0 => None,
                Ok(()) => {
                    let reasons =
                        [&by_tests, &by_inputs].into_iter().filter_map(|seen| seen.why_none.clone());
                    let reasons = reasons.reduce(|first, second| format!("{first}; {second}"));
                    Some(reasons.unwrap_or_else(|| "they gave the same answer to nothing".to_owned()))
                }
                // The proofs stand, and so does a disagreement that was seen in time.
                Err(stop) if stop.status == Status::Exhausted => {
                    (by_inputs.agreed, by_tests.agreed) = (0, 0);
                    let reason = stop.findings.first().map_or("", |finding| &finding.message);
                    Some(format!("the budget ended before the comparison did ({reason})"))
                }
                Err(stop) => return Err(stop),
            }
        };

        let mut opinion = SecondOpinion {
            ranking: Vec::new(),
            agreed_inputs: by_inputs.agreed,
            agreed_tests: by_tests.agreed,
            disagreements: by_inputs
                .disagreements
                .into_iter()
                .chain(by_tests.disagreements)
                .map(bounded)
                .collect(),
            findings: Vec::new(),
        };
        if let Some(why) = why_none.filter(|_| opinion.disagreements.is_empty()) {
            let verb = if proven == 1 { "is" } else { "are" };
            let message =
                format!("{proven} of {asked} candidates {verb} proven, and none was compared: {why}");
            opinion.findings.push(Finding::note(codes::NOT_COMPARED, message));
        }
        let doubts = by_inputs.doubts.into_iter().take(1).chain(by_tests.doubts).take(DOUBTS).map(bounded);
        opinion.findings.extend(doubts.map(|doubt| {
            let message = format!("the proven fixes may differ on {}", doubt.in_words(proven));
            Finding::note(codes::FIXES_MAY_DIFFER, message).at(doubt.path, doubt.line)
        }));
        opinion.ranking = ranking(&entrants, &opinion.disagreements, self.state.task.mode);
        self.world.redactor.redact_fields(&mut opinion)?;

        let mut tested_fixes = Vec::new();
        for Entrant { number, tested, .. } in entrants {
            let saved =
                tested.map(|tree| StoredChange::save(&tree.change, &*self.world.store)).transpose()?;
            tested_fixes.extend(saved.map(|change| TestedFix { candidate: number, change }));
        }
        Ok(self.emit(Event::Compared { opinion: Box::new(opinion), tested_fixes })?)
    }

    fn entrants(&self) -> Result<Vec<Entrant>, Fault> {
        let (reader, mut entrants) = (Reader::new(self)?, Vec::new());
        for number in self.state.proven_candidates() {
            let Some(fix) = self.state.fix_of(number) else { continue };
            let fix = fix.load(&*self.world.store)?;
            let Split { tests, source } = reader.split(&fix);
            entrants.push(Entrant {
                number,
                fix: fix.into(),
                source: source.into(),
                tests: tests.into(),
                tested: None,
            });
        }
        Ok(entrants)
    }

    fn run_against_each_other(
        &mut self,
        entrants: &mut [Entrant],
        by_inputs: &mut Seen,
        by_tests: &mut Seen,
    ) -> Flow {
        let latest = self.state.next_iteration() - 1;
        self.step(Step::Compare, latest)?;
        self.ask_budget(Step::Compare)?;
        self.swap_tests(entrants, by_tests)?;
        self.try_near_inputs(entrants, by_inputs)
    }
}

fn bounded(mut found: Disagreement) -> Disagreement {
    let answers = found.answers.iter_mut().map(|shared| &mut shared.answer);
    answers.chain([&mut found.input]).for_each(|text| *text = clip(text, TEXT_BYTES));
    found
}

/// The caller's own change, then the answer that most give, then the smallest diff. The source counts before the
/// tests, so that no fix loses for having brought some.
fn ranking(entrants: &[Entrant], disagreements: &[Disagreement], mode: Mode) -> Vec<u32> {
    let mut ranked: Vec<&Entrant> = entrants.iter().collect();
    ranked.sort_by_cached_key(|Entrant { number, fix, source, .. }| {
        let votes: Vec<usize> = disagreements.iter().map(|found| found.votes_for(*number)).collect();
        let is_callers_own = mode == Mode::Verify && *number == 1;
        (
            !is_callers_own,
            Reverse(votes),
            changed_lines(&source.change),
            changed_lines(&fix.change),
            fix.change.to_patch().len(),
        )
    });
    ranked.into_iter().map(|entrant| entrant.number).collect()
}
