//! Other changes that the caller of `verify` brings, to be compared with its own.

use super::merge::merged;
use crate::run::reader::Reader;
use crate::run::{Flow, Run};
use crate::text::clip;
use crate::{Change, Contract, Event, Fault, Mode, Outcome, Stage, Status, StoredChange, codes};

const NAME_BYTES: usize = 300;

impl Run {
    /// Adds a change, which is against the baseline, to be proven and compared with the one that [`Self::judge`] is
    /// then given. Only a run of `verify` takes rivals.
    pub fn add_rival(&mut self, name: &str, change: &Change) -> Result<(), Fault> {
        if self.state.task.mode != Mode::Verify || !self.state.attempts.is_empty() {
            let message = "only `verify` takes rivals, and before it judges its change";
            return Err(Fault::invalid(codes::WRONG_MODE, message));
        }
        if self.state.candidate_count() >= Contract::MAX_CANDIDATES {
            let message =
                format!("a run takes at most {} rivals; leave some out", Contract::MAX_CANDIDATES - 1);
            return Err(Fault::invalid(codes::BAD_CONTRACT, message));
        }
        let name = clip(&self.world.redactor.redact(name), NAME_BYTES);
        let change = (self.project.callers_change(change))
            .map_err(|fault| Fault { message: format!("{name}: {}", fault.message), ..fault })?;
        self.emit(Event::RivalBrought { name, change: StoredChange::save(&change, &*self.world.store)? })
    }

    /// Judges the form of `rival` that is open, or proposes the next.
    pub(super) fn try_rival(&mut self, rival: &Change) -> Flow {
        let mut forms = self.forms_of_rival(rival)?.into_iter();
        if let Some(last) = self.state.attempts.last() {
            forms.find(|form| form.digest() == last.change.digest());
        }
        let (open, next) = (self.state.open_attempt().map(|attempt| attempt.iteration), forms.next());
        if open.is_some() {
            match self.judge_open_attempt() {
                Err(stop) if stop.status == Status::Handoff && next.is_some() => {}
                judged => return judged,
            }
        }
        let next = next.ok_or_else(|| Outcome::new(Status::Rejected, Vec::new()))?;
        self.record(Stage::Repair, open.unwrap_or(self.state.next_iteration()), next.into())
    }

    /// The diffs that may stand for `rival`, best first. Where only the tests of the caller's change show the failure,
    /// a rival has to pass those: beside its own, or else in place of its own edits to their files.
    fn forms_of_rival(&self, rival: &Change) -> Result<Vec<Change>, Fault> {
        let baseline = self.state.reproduced()?;
        let shown_by = baseline.added_tests.load(&*self.world.store)?;
        let own = Reader::new(self)?.split(rival);
        let mut without_own = rival.clone();
        let mut takes_a_name = false;
        for (path, file) in shown_by.files() {
            let Some(edited) = own.tests.get(path) else { continue };
            takes_a_name |= baseline.failing.iter().any(|test| super::merge::brings(edited, &test.name));
            let source = own.source.get(path).map_or(&file.before, |source| &source.after);
            without_own.set(path, file.before.clone(), source.clone());
        }
        let beside = merged(rival, &shown_by).filter(|_| !takes_a_name);
        let mut forms: Vec<Change> = beside.into_iter().chain(merged(&without_own, &shown_by)).collect();
        forms.dedup();
        Ok(if forms.is_empty() { vec![rival.clone()] } else { forms })
    }
}
