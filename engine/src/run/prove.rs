//! The proof of a candidate whose gates hold: trimming, repeats, inversion, triggers and the review.

use mendgate_syntax::{role_of, understands};

use super::check::{Checked, fingerprint_of};
use super::gates::Tree;
use super::inversion::Inverted;
use super::trim::Trimmed;
use super::{Flow, Run};
use crate::proof::{Streak, all_pass, odds};
use crate::text::{clip, name_some, plural};
use crate::{
    Change, Evidence, Fault, Finding, Judgement, Mode, Outcome, Proof, Purpose, Record, Review,
    ReviewRequest, Status, Step, StoredChange, TestKind, TestResult, Trigger, Verdict, prompt,
};

/// Passes asked of a fix once the same tests have flipped on an earlier candidate.
const AFTER_A_FLIP: u32 = 30;

/// What the proof has gathered so far.
struct Case {
    judgement: Judgement,
    allowed: Vec<Trigger>,
}

impl Case {
    fn show(&mut self, point: u8, text: impl Into<String>) {
        self.judgement.evidence.push(Evidence { point, text: text.into() });
    }

    fn refuse(mut self, finding: Finding) -> Judgement {
        self.judgement.fingerprint = fingerprint_of([&finding.message]);
        self.judgement.findings.insert(0, finding);
        self.judgement
    }
}

impl Run {
    pub(super) fn prove(
        &mut self,
        candidate: &Tree,
        checked: &Checked,
        judgement: Judgement,
        allowed: Vec<Trigger>,
    ) -> Flow<Judgement> {
        let mut case = Case { judgement, allowed };
        let (iteration, task) = (self.iteration(), &self.state.task);
        let (ships_whole, strict) = (task.mode.caller_holds_change(), task.contract.proof.strict);
        let tests = Tree::from(self.split(&candidate.change)?.tests);
        let mut trimmed = self.needed_part(candidate, &tests, checked, &mut case)?;
        if strict
            && ships_whole
            && let Some(hunk) = trimmed.unneeded.first()
        {
            let message = format!(
                "{} that no gate needs, and `--strict` allows none",
                plural(trimmed.unneeded.len(), "hunk")
            );
            return Ok(case.refuse(
                Finding::blocker("unneeded-hunk", message).on(6).at(Some(hunk.path.clone()), hunk.line),
            ));
        }

        self.step(Step::Prove, iteration)?;
        self.allow(Step::Prove)?;
        let mut fired = self
            .review_change(Step::Prove, if ships_whole { &candidate.change } else { &trimmed.fix.change })?;
        if ships_whole && trimmed.fix.digest != candidate.digest {
            // Half of a rewritten check can be no check. The whole change is then the only one on offer.
            let of_trimmed = self.review_change(Step::Prove, &trimmed.fix.change)?;
            if of_trimmed.iter().any(|trigger| fired.iter().all(|known| known.name != trigger.name)) {
                trimmed.fix = candidate.clone();
            }
        }
        let mut shipped = vec![&trimmed.fix];
        shipped.extend(Some(candidate).filter(|_| ships_whole && trimmed.fix.digest != candidate.digest));

        let passes = self.required_passes(candidate, &mut case)?;
        for tree in &shipped {
            if let Some(id) = self.repeat(tree, passes)? {
                case.judgement.failing_run = Some(id);
                self.diagnose(id)?;
                let message = format!(
                    "the target passed and then failed on the same code, where {passes} passes in a row are needed"
                );
                return Ok(case.refuse(Finding::blocker("flaky-fix", message).on(2)));
            }
        }
        self.show_gates(&mut case, checked, passes)?;
        let mut inverted = Inverted::default();
        // The change as the caller holds it comes last, so it is the one that the evidence describes.
        for tree in &shipped {
            case.judgement.evidence.retain(|evidence| evidence.point < 4);
            case.judgement.findings.retain(|finding| finding.point != Some(5));
            inverted = self.examine_tests(tree, &tests, &mut case, &mut fired)?;
        }
        self.rule_out_other_causes()?;
        case.judgement.findings.extend(self.ignored_imports(&candidate.change));
        self.show_trimming(&mut case, &trimmed);
        // Last, so that a person is asked only about a change that is otherwise proven.
        case.allowed.extend(self.allowed(fired)?);
        let names = self.allowed_names(&case.allowed);
        let text = if names.is_empty() {
            "No trigger fired.".to_owned()
        } else {
            format!("A person allowed {}.", name_some(names))
        };
        case.show(7, text);
        case.judgement.findings.extend(case.allowed.iter().map(|trigger| trigger.finding(true)));
        if let Some(reason) = self.ask_reviewer(shipped[shipped.len() - 1], &case.judgement)? {
            return Ok(
                case.refuse(Finding::blocker("reviewer", format!("the reviewer rejected it: {reason}")))
            );
        }

        let store = &*self.world.store;
        let proof = Proof {
            fix: StoredChange::save(&trimmed.fix.change, store)?,
            dropped: StoredChange::save(&trimmed.fix.change.reversed().then(&candidate.change), store)?,
            unneeded: trimmed.unneeded,
            covering_tests: inverted.covering,
            vacuous_tests: inverted.vacuous,
            allowed: case.allowed,
            passes,
            runs_from: self.state.fresh_from,
        };
        Ok(Judgement { verdict: Verdict::Proven, proof: Some(proof), ..case.judgement })
    }

    fn needed_part(
        &mut self,
        candidate: &Tree,
        tests: &Tree,
        checked: &Checked,
        case: &mut Case,
    ) -> Flow<Trimmed> {
        let known_to_fail = tests.change.is_empty() || tests.digest == self.baseline()?.added_tests.digest();
        let only_tests = tests.digest == candidate.digest;
        let tests_suffice =
            only_tests || (!known_to_fail && self.mends_target(tests, false, Purpose::Inversion)?);
        if tests_suffice && !self.may_suffice(tests)? && !case.allowed.iter().any(Trigger::concerns_tests) {
            let path = tests.change.files().next().map(|(path, _)| path.to_owned());
            let reason =
                "the edits to tests, their data or the runner's settings make the target pass by themselves";
            case.allowed
                .extend(self.allowed(vec![Trigger::new(Trigger::TEST_WEAKENED, reason).at(path, None)])?);
        }
        let task = &self.state.task;
        if task.mode == Mode::Generate || task.contract.proof.keep_all || only_tests {
            return Ok(Trimmed { fix: candidate.clone(), hunks: 0, unneeded: Vec::new() });
        }
        self.trim(candidate, tests, checked, tests_suffice)
    }

    /// Whether it is no cause for suspicion that the target's failures are gone with `tests` alone.
    fn may_suffice(&self, tests: &Tree) -> Result<bool, Fault> {
        let failing = &self.baseline()?.failing;
        // A row that is added above a failing one can take over its id. The repeats then follow the wrong row,
        // which a flaky target cannot afford.
        let is_steady = !self.baseline()?.is_flaky();
        let is_namesake = |test: &TestResult| {
            test.kind == TestKind::Test
                && failing.iter().any(|old| old.name == test.name && old.file == test.file)
        };
        let alone = self.samples(&self.target, tests);
        Ok(self.only_reformats(&tests.change)?
            || !failing.is_empty()
                && failing.iter().all(|failure| self.is_about_test_code(failure, &tests.change))
            || is_steady && alone.whole().any(|record| record.run.failures().any(is_namesake)))
    }

    /// Whether the target may be a formatter, and `tests` changes nothing but layout.
    fn only_reformats(&self, tests: &Change) -> Result<bool, Fault> {
        Ok(self.baseline()?.failing.is_empty() && mendgate_syntax::changes_only_layout(tests))
    }

    /// A test that ever flipped needs more passes than one that never did.
    fn required_passes(&self, candidate: &Tree, case: &mut Case) -> Result<u32, Fault> {
        let judged =
            || self.state.attempts.iter().filter_map(|attempt| Some((attempt, attempt.judgement.as_ref()?)));
        let failed_before = judged().find(|(attempt, judgement)| {
            let gates_failed =
                matches!(judgement.verdict, Verdict::Checkpoint | Verdict::NoProgress | Verdict::Regressed);
            gates_failed && attempt.change.digest() == candidate.digest
        });
        if let Some((attempt, _)) = failed_before {
            let message = format!(
                "this same diff failed its gates as attempt {}, so a test or the environment is unsteady",
                attempt.iteration
            );
            case.judgement.findings.push(Finding::note("failed-before", message).on(2));
        }
        let flipped = judged()
            .flat_map(|(_, judgement)| &judgement.findings)
            .any(|finding| finding.code == "flaky-fix");
        Ok(self.baseline()?.required_passes.max(if flipped || failed_before.is_some() {
            AFTER_A_FLIP
        } else {
            0
        }))
    }

    /// Runs the failing tests until they have passed `passes` times. Gives the run that failed, if one does.
    fn repeat(&mut self, tree: &Tree, passes: u32) -> Flow<Option<usize>> {
        let (target, baseline) = (self.target.clone(), self.baseline()?.clone());
        loop {
            match Streak::new(&baseline.failing, &self.samples(&target, tree), passes) {
                Streak::Enough(_) => return Ok(None),
                Streak::Broken(id) => return Ok(Some(id)),
                Streak::More { narrowed } => self.run_gate(
                    &target,
                    tree,
                    Purpose::Repeat,
                    if narrowed { baseline.only() } else { &[] },
                )?,
            };
        }
    }

    /// Points 4 and 5 for one tree.
    fn examine_tests(
        &mut self,
        fix: &Tree,
        tests: &Tree,
        case: &mut Case,
        fired: &mut Vec<Trigger>,
    ) -> Flow<Inverted> {
        let may_edit_tests = case.allowed.iter().any(Trigger::concerns_tests);
        let (mut inverted, source) = (Inverted::default(), Tree::from(self.split(&fix.change)?.source));
        let only_reformats = self.only_reformats(&tests.change)?;
        let what = match (tests.change.is_empty(), may_edit_tests) {
            (_, true) => "A person allowed its edits to the tests.",
            (true, _) => "It touches no test, test data or runner setting.",
            (false, _) if only_reformats => "It changes only the layout of tests.",
            (false, _) => "It weakens no test, and the baseline's own tests pass on its source.",
        };
        case.show(4, format!("The diff changes {}, all in scope. {what}", plural(fix.change.len(), "file")));
        if !tests.change.is_empty() {
            if !may_edit_tests && !only_reformats {
                fired.extend(self.run_original_tests(&source, &tests.change)?);
            }
            inverted = self.invert(fix, tests, &source)?;
            case.judgement.findings.append(&mut inverted.notes);
        }
        let (skipped, switched_off) = self.unseen_skips(fix)?;
        case.judgement.findings.extend(skipped);
        fired.extend(switched_off);
        let (spoiled, gamed) = self.run_spoiled_tests(fix)?;
        fired.extend(gamed);
        if spoiled > 0 {
            case.show(
                4,
                format!(
                    "{} failed with a spoiled expectation, as an honest test does.",
                    plural(spoiled, "mended test")
                ),
            );
        }
        let unparsed: Vec<&str> =
            fix.change.files().map(|(path, _)| path).filter(|path| is_unparsed_code(path)).collect();
        if !unparsed.is_empty()
            && case.judgement.findings.iter().all(|finding| finding.code != "path-rules-only")
        {
            let message = format!(
                "the syntax of {} is not understood, so only path rules and running looked for tampering there",
                name_some(unparsed)
            );
            case.judgement.findings.push(Finding::note("path-rules-only", message).on(4));
        }
        let (failing, covering) = (&self.baseline()?.failing, &inverted.covering);
        case.show(
            5,
            match (covering.len(), failing.len()) {
                (0, 0) => "The target, which failed at the start, covers it.".to_owned(),
                (0, _) => format!(
                    "What failed at the start covers it: {}.",
                    name_some(failing.iter().map(|test| &test.id))
                ),
                (new, _) => format!(
                    "{} failed without the fix and passed with it: {}.",
                    plural(new, "new test"),
                    name_some(covering)
                ),
            },
        );
        Ok(inverted)
    }

    /// Sees that the fix, and not a change to the project or its surroundings, is why the target passes.
    fn rule_out_other_causes(&mut self) -> Flow {
        let moved = self.world.workspace.moved()?;
        if !moved.is_empty() {
            let message = format!(
                "{} changed while the gates ran, so their results are void; start a new run",
                name_some(moved)
            );
            return Err(Fault::new("project-moved", message).into());
        }
        let baseline = self.baseline()?.clone();
        if !self.state.task.gates_share_state && baseline.failing_run >= self.state.fresh_from {
            return Ok(());
        }
        let (target, tree) = (self.target.clone(), Tree::from(self.load(&baseline.added_tests)?));
        for _ in 0..if baseline.is_flaky() { 2 * baseline.required_passes } else { 1 } {
            let id = self.run_gate(&target, &tree, Purpose::Control, baseline.only())?;
            if !all_pass(&baseline.failing, self.result(id)) {
                return Ok(());
            }
        }
        let message = "the target now passes without the change, so something else mended it, such as an installed package or a file that git ignores";
        Err(Outcome::because(Status::NotReproduced, "passes-without-fix", message))
    }

    fn show_gates(&self, case: &mut Case, checked: &Checked, passes: u32) -> Result<(), Fault> {
        let baseline = self.baseline()?;
        let on = if baseline.added_tests.is_empty() {
            "the baseline"
        } else {
            "the baseline with the change's own tests"
        };
        let (failed, runs, summary) =
            (baseline.failed_runs, baseline.runs, self.result(baseline.failing_run).summary());
        case.show(
            1,
            format!(
                "`{}` failed {failed} of {runs} runs on {on} ({summary}).",
                self.command(baseline.failing_run)
            ),
        );
        let what = match baseline.failing.len() {
            0 => "The target exited 0".to_owned(),
            1 => "What had failed passed".to_owned(),
            n => format!("All {n} that had failed passed"),
        };
        let luck = 1.0 / odds::by_luck(failed, runs, passes);
        let odds = if baseline.is_flaky() {
            format!(" Unmended, it would do that by luck about once in {luck:.0} tries.")
        } else {
            String::new()
        };
        case.show(2, format!("{what} {passes} times in a row.{odds}"));
        for (_, found) in checked {
            let left =
                if found.old_failures.is_empty() { "" } else { "; each failure also failed on the baseline" };
            case.show(
                3,
                format!("`{}`: {}{left}.", self.command(found.record), self.result(found.record).summary()),
            );
        }
        Ok(())
    }

    fn show_trimming(&self, case: &mut Case, trimmed: &Trimmed) {
        let (task, unneeded) = (&self.state.task, trimmed.unneeded.len());
        let text = match (trimmed.hunks, unneeded) {
            _ if task.mode == Mode::Generate => "Nothing is trimmed from new behaviour.".to_owned(),
            _ if task.contract.proof.keep_all => {
                case.judgement
                    .findings
                    .push(Finding::note("not-trimmed", "`--keep-all` kept every hunk, needed or not").on(6));
                "Not looked into: `--keep-all` kept every hunk.".to_owned()
            }
            (0, _) => "The change has no hunk outside the tests.".to_owned(),
            (1, 0) => "The target fails without its one hunk.".to_owned(),
            (hunks, 0) => format!("A gate fails without any one of its {hunks} hunks."),
            (hunks, _) => {
                format!("{} of {hunks} hunks needed, and checked again by every gate.", hunks - unneeded)
            }
        };
        case.show(6, text);
        let fate = if task.mode.caller_holds_change() {
            "fix.patch is without it"
        } else {
            "it went to dropped.patch"
        };
        let note = |hunk: &crate::HunkPlace| {
            Finding::note("unneeded-hunk", format!("no gate needs this hunk; {fate}"))
                .on(6)
                .at(Some(hunk.path.clone()), hunk.line)
        };
        case.judgement.findings.extend(trimmed.unneeded.iter().map(note));
    }

    /// The reviewer's objection, if there is a reviewer and it has one.
    fn ask_reviewer(&mut self, shipped: &Tree, judgement: &Judgement) -> Flow<Option<String>> {
        let Some(reviewer) = self.world.reviewer.clone() else { return Ok(None) };
        self.step(Step::Review, self.iteration())?;
        self.allow(Step::Review)?;
        let (task, redactor) = (&self.state.task, &self.world.redactor);
        let mut request = ReviewRequest {
            schema: Record::SCHEMA,
            iteration: self.iteration(),
            objective: redactor.redact(&task.objective()).into_owned(),
            conditions: task.contract.conditions().cloned().collect(),
            root_cause: self.state.attempts.last().and_then(|attempt| attempt.reply.root_cause.clone()),
            evidence: judgement.evidence.iter().map(|evidence| evidence.text.clone()).collect(),
            diff: String::from_utf8_lossy(&redactor.redact_change(&shipped.change).to_patch()).into_owned(),
            time_limit_ms: self.deadline_ms.saturating_sub(self.elapsed_ms()),
            prompt: String::new(),
        };
        request.prompt = prompt::review(&request);
        Ok(match reviewer.review(&request, &shipped.change)? {
            Review::Approve => None,
            Review::Reject(reason) => Some(clip(&redactor.redact(&reason), 2000)),
        })
    }
}

fn is_unparsed_code(path: &str) -> bool {
    const SETTINGS: [&str; 9] = ["json", "toml", "yaml", "yml", "ini", "cfg", "lock", "txt", "mod"];
    let is_settings = path.rsplit_once('.').is_some_and(|(_, extension)| SETTINGS.contains(&extension));
    !understands(path)
        && !is_settings
        && matches!(role_of(path), mendgate_syntax::Role::Source | mendgate_syntax::Role::Test)
}
